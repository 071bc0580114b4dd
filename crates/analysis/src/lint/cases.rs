//! Finds arguments to which no equation of an operation applies.

use pertinent_semantics::symbolic::{Bounds, Store, Sym, explore};
use pertinent_semantics::{Model, Picker, Stop};
use pertinent_spec::{AxiomId, FunctionId, Method};
use pertinent_syntax::ast::Modifier;
use pertinent_syntax::{Code, Diagnostic};

use crate::{Contracts, rules_behind};

pub(super) fn missing_cases(model: &Model, warnings: &mut Vec<Diagnostic>) {
    let spec = model.spec;
    for id in spec.functions.ids() {
        let function = &spec.functions[id];
        let module = &spec.modules[function.module];
        let is_promised = module.modifier == Modifier::Parameter
            || module.modifier == Modifier::Abstract
            || spec.is_casl(function.module)
            || function.is_named("=") && function.equations.is_empty();
        if function.generator
            || function.primitive.is_some()
            || function.partial
            || is_promised
            || !module.in_project
            || !spec.in_project(function.span)
        {
            continue;
        }
        let name = function.name();
        let warning = if function.equations.is_empty() {
            Some(
                Diagnostic::new(
                    Code::MissingCase,
                    function.span,
                    format!("`{name}` has no equations"),
                )
                .help("define it under `Axioms`, or move it under `Generators`"),
            )
        } else if is_guarded_by_assumptions(model, id) {
            None
        } else {
            uncovered(model, id).map(|example| {
                Diagnostic::new(
                    Code::MissingCase,
                    function.span,
                    format!("no equation of `{name}` applies to `{example}`"),
                )
                .help("add the case, or declare the operation with `->?` if it is meant to be partial")
            })
        };
        warnings.extend(warning);
    }
}

/// Do only methods with assumptions use an operation, and is no call found that they allow and that gets stuck?
fn is_guarded_by_assumptions(model: &Model, id: FunctionId) -> bool {
    let spec = model.spec;
    if spec.methods.iter().all(|method| method.assumptions.is_empty()) {
        return false;
    }
    let equation = spec.functions[id].equations[0].span;
    let users: Vec<_> = spec
        .methods
        .ids()
        .filter(|&method| rules_behind(spec, method).contains(&equation))
        .collect();
    let contracts = Contracts::new(model);
    let may_get_stuck = |&case: &AxiomId| {
        contracts.attempts(case).stops.iter().any(|stop| matches!(*stop.value, Stop::Stuck { .. }))
    };
    let is_guarded = |method: &Method| {
        !method.assumptions.is_empty()
            && !method.axioms.iter().chain(&method.refusals).any(may_get_stuck)
    };
    !users.is_empty() && users.iter().all(|&method| is_guarded(&spec.methods[method]))
}

fn uncovered(model: &Model, id: FunctionId) -> Option<String> {
    let (spec, function) = (model.spec, &model.spec.functions[id]);
    let tried = explore(
        model,
        &Store::default(),
        Bounds { runs: 64, steps: 5_000, ..Bounds::default() },
        |engine| {
            let arguments = function
                .arguments
                .iter()
                .map(|&sort| engine.fresh(sort))
                .collect::<Result<Vec<Sym>, _>>()?;
            let applies = engine.applies(id, arguments.clone())?;
            engine.require(!applies).map(|()| arguments)
        },
    );
    let mut picker = Picker::new(0, 0);
    picker.cautious = true;
    let values = tried
        .leaves
        .iter()
        .find_map(|leaf| leaf.store.ground(model, &leaf.value, &mut picker, &[]))?;
    let operands: Vec<(String, bool)> = values
        .iter()
        .zip(&function.arguments)
        .map(|(value, &sort)| spec.operand(sort, value))
        .collect();
    let mut example = String::new();
    spec.write_application(&mut example, id, &operands);
    Some(example)
}
