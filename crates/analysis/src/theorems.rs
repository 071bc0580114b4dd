//! Looks for counterexamples to theorems, by narrowing and then among seeded random values.
//!
//! A theorem that survives is not proved. One that is refuted is false, since the concrete rewriter
//! confirms each counterexample.

use pertinent_semantics::symbolic::{ExplorationBounds, Store, explore};
use pertinent_semantics::{Concrete, Domain, Engine, Model, Picker, Run};
use pertinent_spec::{Spec, Theorem, Value};
use pertinent_syntax::ast::Modifier;
use pertinent_syntax::{Code, Diagnostic};

/// The symbolic paths that are followed for one theorem, and also its random samples. Most false
/// theorems fail on small values, and `check` pays this for every true one.
const SAMPLES: usize = 100;

/// The steps for evaluating a claim on ground values. A claim that needs more is not refuted.
pub(crate) const STEPS: u64 = 20_000;

/// How many theorems were tried, and an error for each that is false.
pub fn check_theorems(model: &Model) -> (usize, Vec<Diagnostic>) {
    let spec = model.spec;
    let mut tried = 0;
    let mut errors = Vec::new();
    for theorem in spec.theorems.iter().filter(|theorem| is_checked(spec, theorem)) {
        tried += 1;
        if let Some(values) = counterexample(model, theorem) {
            errors.push(false_theorem(spec, theorem, &values));
        }
    }
    (tried, errors)
}

/// A theorem is checked if its module is effective or abstract, and is not from CASL's library.
fn is_checked(spec: &Spec, theorem: &Theorem) -> bool {
    let module = &spec.modules[theorem.module];
    matches!(module.modifier, Modifier::Effective | Modifier::Abstract)
        && (module.in_project || !spec.is_casl(theorem.module))
}

fn false_theorem(spec: &Spec, theorem: &Theorem, values: &[Value]) -> Diagnostic {
    let name = match &theorem.label {
        Some(label) => format!("theorem `{label}`"),
        None => "this theorem".to_owned(),
    };
    let message = format!("{name} is false in `{}`", spec.modules[theorem.module].name);
    Diagnostic::new(Code::FalseTheorem, theorem.span, message)
        .label(describe_counterexample(spec, theorem, values))
        .help("correct the theorem or the equations; `pertinent eval` shows the value of each side")
}

/// Says for which values a theorem fails. It is empty if the theorem has no variables.
pub(crate) fn describe_counterexample(spec: &Spec, theorem: &Theorem, values: &[Value]) -> String {
    let assignments: Vec<String> = theorem
        .variables
        .iter()
        .zip(values)
        .map(|(variable, value)| format!("{} = {}", variable.name, spec.show(variable.sort, value)))
        .collect();
    if assignments.is_empty() {
        return String::new();
    }
    format!("it fails for {}", assignments.join(", "))
}

/// Values of a theorem's variables for which its conditions hold and its claim does not.
pub(crate) fn counterexample(model: &Model, theorem: &Theorem) -> Option<Vec<Value>> {
    let mut picker = Picker::new(0, 0);
    picker.cautious = true;
    by_narrowing(model, theorem, &mut picker).or_else(|| by_sampling(model, theorem, &mut picker))
}

fn by_narrowing(model: &Model, theorem: &Theorem, picker: &mut Picker) -> Option<Vec<Value>> {
    let bounds = ExplorationBounds { runs: SAMPLES, steps: STEPS / 40, narrowing: 4 };
    let failing_paths = explore(model, &Store::default(), bounds, |engine| {
        let unknowns = theorem.variables.iter().map(|variable| engine.fresh(variable.sort));
        let unknowns = unknowns.collect::<Run<Vec<_>>>()?;
        let fails = fails(engine, theorem, &unknowns)?;
        engine.require(fails)?;
        Ok(unknowns)
    });
    failing_paths
        .leaves
        .iter()
        .filter_map(|path| path.store.ground(model, &path.value, picker, &[]))
        .find(|values| is_confirmed(model, theorem, values))
}

fn by_sampling(model: &Model, theorem: &Theorem, picker: &mut Picker) -> Option<Vec<Value>> {
    let rounds = if theorem.variables.is_empty() { 1 } else { SAMPLES };
    (0..rounds)
        .filter_map(|round| sample(model, theorem, picker, round))
        .find(|values| is_confirmed(model, theorem, values))
}

/// A random value for each variable. The first half of the rounds keep to small structures, so that
/// a counterexample is easy to read.
fn sample(
    model: &Model,
    theorem: &Theorem,
    picker: &mut Picker,
    round: usize,
) -> Option<Vec<Value>> {
    let sizes = if round < SAMPLES / 2 { 5 } else { 17 };
    let mut values = Vec::new();
    for sort in theorem.variables.iter().map(|variable| variable.sort) {
        if model.spec.sorts[sort].is_numeric() {
            values.push(picker.number_of(model, sort, model.range(sort), true));
        } else {
            picker.forget();
            values.push(picker.value(model, sort, round % sizes, &[])?);
        }
    }
    Some(values)
}

fn is_confirmed(model: &Model, theorem: &Theorem, values: &[Value]) -> bool {
    fails(&mut Engine::new(model, Concrete, STEPS), theorem, values) == Ok(true)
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
