//! Finds arguments to which no equation of an operation applies.

use pertinent_semantics::symbolic::{ExplorationBounds, Store, explore};
use pertinent_semantics::{Model, Picker, Run, Stop};
use pertinent_spec::{AxiomId, Function, FunctionId, Method, Spec};
use pertinent_syntax::ast::Modifier;
use pertinent_syntax::{Code, Diagnostic};

use crate::conflicts::show_application;
use crate::{Contracts, rules_behind};

pub(super) fn missing_cases(model: &Model, warnings: &mut Vec<Diagnostic>) {
    let spec = model.spec;
    for id in spec.functions.ids() {
        let function = &spec.functions[id];
        if !must_be_total(spec, function) {
            continue;
        }

        let name = function.name();
        if function.equations.is_empty() {
            let message = format!("`{name}` has no equations");
            let help = "define it under `Axioms`, or move it under `Generators`";
            warnings.push(Diagnostic::new(Code::MissingCase, function.span, message).help(help));
        } else if !is_guarded_by_assumptions(model, id)
            && let Some(example) = uncovered_application(model, id)
        {
            let message = format!("no equation of `{name}` applies to `{example}`");
            let help =
                "add the case, or declare the operation with `->?` if it is meant to be partial";
            warnings.push(Diagnostic::new(Code::MissingCase, function.span, message).help(help));
        }
    }
}

/// Is it an operation of the project whose equations should cover all its arguments?
fn must_be_total(spec: &Spec, function: &Function) -> bool {
    let module = &spec.modules[function.module];
    let may_be_left_open = matches!(module.modifier, Modifier::Parameter | Modifier::Abstract)
        || spec.is_casl(function.module)
        || (function.is_named("=") && function.equations.is_empty());
    let is_defined_by_equations = !function.generator && function.primitive.is_none();

    is_defined_by_equations
        && !function.partial
        && !may_be_left_open
        && module.in_project
        && spec.in_project(function.span)
}

/// Is an operation used only by methods with assumptions, and is no call found that those allow and
/// that gets stuck?
fn is_guarded_by_assumptions(model: &Model, id: FunctionId) -> bool {
    let spec = model.spec;
    if spec.methods.iter().all(|method| method.assumptions.is_empty()) {
        return false;
    }

    let equation = spec.functions[id].equations[0].span;
    let users: Vec<&Method> = spec
        .methods
        .ids()
        .filter(|&method| rules_behind(spec, method).contains(&equation))
        .map(|method| &spec.methods[method])
        .collect();
    let contracts = Contracts::new(model);
    !users.is_empty() && users.iter().all(|method| is_guarded(&contracts, method))
}

fn is_guarded(contracts: &Contracts, method: &Method) -> bool {
    let may_get_stuck = |&case: &AxiomId| {
        let stops = contracts.attempts(case).stops;
        stops.iter().any(|stop| matches!(*stop.value, Stop::Stuck { .. }))
    };
    !method.assumptions.is_empty()
        && !method.axioms.iter().chain(&method.refusals).any(may_get_stuck)
}

/// The text of an application of an operation to which none of its equations applies.
fn uncovered_application(model: &Model, id: FunctionId) -> Option<String> {
    let sorts = &model.spec.functions[id].arguments;
    let bounds = ExplorationBounds { runs: 64, steps: 5_000, ..ExplorationBounds::default() };
    let uncovered_paths = explore(model, &Store::default(), bounds, |engine| {
        let arguments = sorts.iter().map(|&sort| engine.fresh(sort)).collect::<Run<Vec<_>>>()?;
        let applies = engine.applies(id, arguments.clone())?;
        engine.require(!applies)?;
        Ok(arguments)
    });

    let mut picker = Picker::new(0, 0);
    picker.cautious = true;
    let mut paths = uncovered_paths.leaves.iter();
    let values = paths.find_map(|path| path.store.ground(model, &path.value, &mut picker, &[]))?;
    Some(show_application(model.spec, id, &values))
}
