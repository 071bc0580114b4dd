//! Finds the places in the specification that a failure contradicts.
//!
//! The failing call is evaluated again with *probing* on. The engine then records an
//! [`AxiomAttempt`] for each axiom that it tries, with the comparisons that it made and the guard
//! that failed. Only the first of the possible states is explained.

use pertinent_semantics::{AxiomAttempt, DecisionMark, Firing, Model};
use pertinent_spec::{AxiomId, Head, MethodId, MethodMeaning, Term, Value};
use pertinent_syntax::Span;

use crate::{Failure, Fault};

/// How many axioms of a method are pointed at for a refusal. Each takes a few lines of a report.
const SHOWN_AXIOMS: usize = 3;

/// A piece of the specification, and what it says about a call.
#[derive(Clone, Debug)]
pub struct LabelledSpan {
    pub span: Span,
    pub label: String,
}

fn reason(span: Span, label: impl Into<String>) -> LabelledSpan {
    LabelledSpan { span, label: label.into() }
}

/// The pieces of the specification that the last call of a failure contradicts, the main piece
/// first. A method with a built-in meaning, such as an equality, has none.
pub fn explain(model: &Model, failure: &Failure) -> Vec<LabelledSpan> {
    let spec = model.spec;
    let Some(last) = failure.trace.made.last() else { return Vec::new() };
    if spec.methods[last.call.method].meaning != MethodMeaning::Axioms {
        return Vec::new();
    }

    let mut engine = model.engine();
    engine.probing = true;
    let attempts = match engine.step(&failure.allowed.before[0], &last.call) {
        Ok(outcome) => outcome.attempts,
        Err(_) => Vec::new(),
    };

    let mut reasons = match failure.allowed.firings.first() {
        Some(firing) => vec![why_allowed(model, failure.fault, firing, &attempts)],
        None => why_it_must_be_refused(model, failure, last.call.method, &attempts),
    };
    if failure.fault == Fault::WrongResult
        && let Some(axiom) = last_change(model, failure)
    {
        reasons.push(reason(spec.axioms[axiom].span, "the last change of state before it"));
    }
    reasons.dedup_by_key(|reason| reason.span);
    reasons
}

/// The axiom by which a call fires. If the program would not do the call, and a condition only just
/// holds, that condition is the likelier place of an off-by-one fault.
fn why_allowed(
    model: &Model,
    fault: Fault,
    firing: &Firing,
    attempts: &[AxiomAttempt<Value>],
) -> LabelledSpan {
    let axiom_id = firing.fired[0];
    let axiom = &model.spec.axioms[axiom_id];
    if fault == Fault::WrongResult {
        return reason(axiom.span, "this gives the result");
    }

    let is_boundary_of_condition = |comparison: &NumberComparison| {
        comparison.is_on_boundary
            && axiom.conditions.iter().any(|condition| condition.span.contains(comparison.site))
    };
    let boundary = attempts
        .iter()
        .find(|attempt| attempt.axiom == axiom_id && attempt.missed.is_none())
        .and_then(|attempt| comparisons(model, attempt).find(is_boundary_of_condition));
    match boundary {
        Some(NumberComparison { site, values, .. }) => {
            reason(site, format!("holds on its boundary, with {values}"))
        }
        None => reason(axiom.span, "this allows the call"),
    }
}

/// Why a call must be refused, and how, if the program has refused it in the wrong way.
fn why_it_must_be_refused(
    model: &Model,
    failure: &Failure,
    method: MethodId,
    attempts: &[AxiomAttempt<Value>],
) -> Vec<LabelledSpan> {
    let spec = model.spec;
    let mut guards = why_refused(model, method, attempts);
    if failure.fault != Fault::WrongRefusal || failure.allowed.refusals.is_empty() {
        return guards;
    }

    // Beside an entry under `Refusals`, it adds nothing that a whole axiom cannot fire.
    let axioms = &spec.methods[method].axioms;
    guards.retain(|guard| axioms.iter().all(|&axiom| spec.axioms[axiom].span != guard.span));

    let mut reasons = Vec::new();
    for &refusal in &failure.allowed.refusals {
        reasons.push(reason(spec.axioms[refusal].span, "this says how the call is refused"));
    }
    reasons.extend(guards);
    reasons
}

/// The guards that alone keep the axioms of a method from firing. If no single guard does, the
/// reasons are the axioms themselves.
pub fn why_refused(
    model: &Model,
    method: MethodId,
    attempts: &[AxiomAttempt<Value>],
) -> Vec<LabelledSpan> {
    let spec = model.spec;
    let guards: Vec<LabelledSpan> = attempts
        .iter()
        .filter(|attempt| attempt.outermost)
        .filter_map(|attempt| failed_guard(model, method, attempt))
        .take(SHOWN_AXIOMS)
        .collect();
    if !guards.is_empty() {
        return guards;
    }

    let axioms = spec.methods[method].axioms.iter().take(SHOWN_AXIOMS);
    axioms.map(|&axiom| reason(spec.axioms[axiom].span, "this cannot fire here")).collect()
}

/// The guard at which an attempt failed, if there is one.
fn failed_guard(
    model: &Model,
    method: MethodId,
    attempt: &AxiomAttempt<Value>,
) -> Option<LabelledSpan> {
    let guard = attempt.missed?;
    let axiom = &model.spec.axioms[attempt.axiom];

    Some(if model.spec.methods[method].only_refuses() {
        reason(guard, "this says that the call is refused")
    } else if axiom.pre.iter().any(|arc| arc.span == guard) {
        reason(guard, "there is no such token")
    } else if axiom.requests().iter().any(|request| request.span == guard) {
        reason(guard, "this call cannot happen")
    } else {
        match comparisons(model, attempt).find(|comparison| guard.contains(comparison.site)) {
            Some(comparison) => reason(guard, format!("does not hold, with {}", comparison.values)),
            None => reason(guard, "does not hold"),
        }
    })
}

/// A comparison of two numbers that is written in an axiom, as one attempt has made it.
struct NumberComparison {
    site: Span,
    /// Whether moving one side by one step would change the answer.
    is_on_boundary: bool,
    /// The value of each side that is not a constant, as in `n = 3 and limit = 3`.
    values: String,
}

/// The comparisons of an attempt, the last first.
fn comparisons(
    model: &Model,
    attempt: &AxiomAttempt<Value>,
) -> impl Iterator<Item = NumberComparison> {
    attempt.marks.iter().rev().filter_map(|mark| number_comparison(model, attempt.axiom, mark))
}

fn number_comparison(
    model: &Model,
    axiom: AxiomId,
    mark: &DecisionMark<Value>,
) -> Option<NumberComparison> {
    let spec = model.spec;
    let DecisionMark::Compared { site, sort, left, right } = mark else { return None };
    let mut terms = spec.axioms[axiom].terms().flat_map(Term::subterms);
    let term = terms.find(|term| term.span == *site && term.arguments.len() == 2)?;
    let operator = term.comparison(spec)?;
    let left = left.as_i128()?;
    let right = right.as_i128()?;

    let mut values = Vec::new();
    for (side, number) in term.arguments.iter().zip([left, right]) {
        if !matches!(side.head, Head::Constant(_)) {
            let value = spec.show(*sort, &Value::number(number));
            values.push(format!("{} = {value}", spec.sources.excerpt(side.span)));
        }
    }
    if values.is_empty() {
        return None;
    }

    let holds_for = |number: i128| operator.accepts(number.cmp(&right));
    let step = model.step(*sort);
    let neighbours = [left.saturating_sub(step), left.saturating_add(step)];
    let is_on_boundary = neighbours.into_iter().any(|near| holds_for(near) != holds_for(left));
    Some(NumberComparison { site: *site, is_on_boundary, values: values.join(" and ") })
}

/// The axiom of the last call before the failing call that changed the state, if it is written in
/// the specification.
fn last_change(model: &Model, failure: &Failure) -> Option<AxiomId> {
    let spec = model.spec;
    let (_, earlier_calls) = failure.trace.made.split_last()?;
    let mut state = model.engine().start().ok()?.into_iter().next()?;
    let mut last_change = None;

    for made in earlier_calls {
        if !made.fires() || spec.methods[made.call.method].axioms.is_empty() {
            continue;
        }
        let firing = model.perform(&state, made.full_call()).ok()?.firings.into_iter().next()?;

        // A call that only hands out an object renames it in the state, and that is no change.
        let axiom = &spec.axioms[firing.fired[0]];
        let only_reads = axiom.post.is_empty()
            && axiom.synchronisation.is_none()
            && axiom.pre.iter().all(|arc| arc.read);
        if firing.state != state && !only_reads {
            last_change = Some(firing.fired[0]);
        }
        state = firing.state;
    }
    last_change.filter(|&axiom| !spec.methods[spec.axioms[axiom].method].implicit)
}
