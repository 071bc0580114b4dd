//! Looks for counterexamples to theorems, by narrowing and then among seeded random values.
//!
//! A theorem that survives is not proved. One that is refuted is false: the concrete rewriter confirms it.

use pertinent_semantics::symbolic::{Bounds, Store, explore};
use pertinent_semantics::{Concrete, Domain, Engine, Model, Picker, Run};
use pertinent_spec::{Spec, Theorem, Value, Variable};
use pertinent_syntax::ast::Modifier;
use pertinent_syntax::{Code, Diagnostic};

const SAMPLES: usize = 100;
pub(crate) const STEPS: u64 = 20_000;

/// How many theorems were tried, and an error for each that is false.
pub fn check_theorems(model: &Model) -> (usize, Vec<Diagnostic>) {
    let spec = model.spec;
    let is_tried = |theorem: &&Theorem| {
        let module = &spec.modules[theorem.module];
        matches!(module.modifier, Modifier::Effective | Modifier::Abstract)
            && (module.in_project || !spec.is_casl(theorem.module))
    };
    let theorems: Vec<&Theorem> = spec.theorems.iter().filter(is_tried).collect();
    let refuted = theorems.iter().filter_map(|theorem| {
        let values = counterexample(model, theorem)?;
        let name = theorem.label.as_ref().map_or("this theorem".to_owned(), |label| format!("theorem `{label}`"));
        Some(
            Diagnostic::new(
                Code::FalseTheorem,
                theorem.span,
                format!("{name} is false in `{}`", spec.modules[theorem.module].name),
            )
            .label(fails_for(spec, theorem, &values))
            .help("correct the theorem or the equations; `pertinent eval` shows the value of each side"),
        )
    });
    (theorems.len(), refuted.collect())
}

pub(crate) fn fails_for(spec: &Spec, theorem: &Theorem, values: &[Value]) -> String {
    let shown = |(variable, value): (&Variable, _)| {
        format!("{} = {}", variable.name, spec.show(variable.sort, value))
    };
    let shown: Vec<String> = theorem.variables.iter().zip(values).map(shown).collect();
    if shown.is_empty() { String::new() } else { format!("it fails for {}", shown.join(", ")) }
}

fn fails<D: Domain>(engine: &mut Engine<D>, theorem: &Theorem, values: &[D::Value]) -> Run<bool> {
    let bindings: Vec<Option<D::Value>> = values.iter().cloned().map(Some).collect();
    for condition in &theorem.conditions {
        if !engine.holds(condition, &bindings)? {
            return Ok(false);
        }
    }
    Ok(!engine.holds(&theorem.claim, &bindings)?)
}

pub(crate) fn counterexample(model: &Model, theorem: &Theorem) -> Option<Vec<Value>> {
    let sorts = || theorem.variables.iter().map(|variable| variable.sort);
    let tried = explore(
        model,
        &Store::default(),
        Bounds { runs: SAMPLES, steps: STEPS / 40, narrowing: 4 },
        |engine| {
            let values = sorts().map(|sort| engine.fresh(sort)).collect::<Run<Vec<_>>>()?;
            let fails = fails(engine, theorem, &values)?;
            engine.require(fails).map(|()| values)
        },
    );
    let mut picker = Picker::new(0, 0);
    picker.cautious = true;
    let confirmed = |values: &Vec<Value>| {
        fails(&mut Engine::new(model, Concrete, STEPS), theorem, values) == Ok(true)
    };
    let solved = tried
        .leaves
        .iter()
        .filter_map(|leaf| leaf.store.ground(model, &leaf.value, &mut picker, &[]))
        .find(confirmed);
    let mut sample = |round: usize| {
        let value = |sort| match model.spec.sorts[sort].is_numeric() {
            true => Some(picker.number_of(model, sort, model.range(sort), true)),
            false => {
                picker.forget();
                picker.value(model, sort, round % if round < SAMPLES / 2 { 5 } else { 17 }, &[])
            }
        };
        sorts().map(value).collect::<Option<Vec<Value>>>()
    };
    solved.or_else(|| {
        (0..if theorem.variables.is_empty() { 1 } else { SAMPLES })
            .filter_map(&mut sample)
            .find(confirmed)
    })
}
