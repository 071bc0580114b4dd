//! Finds the place in the specification that a failure contradicts.

use pertinent_semantics::{Attempt, Mark, Model};
use pertinent_spec::{AxiomId, Head, MethodId, Term, Value};
use pertinent_syntax::Span;

use crate::{Failure, Fault};

/// A piece of the specification, and what it says about the failing call.
#[derive(Clone, Debug)]
pub struct Reason {
    pub span: Span,
    pub label: String,
}

fn reason(span: Span, label: &str) -> Reason {
    Reason { span, label: label.to_owned() }
}

/// The main reason first.
pub fn explain(model: &Model, failure: &Failure) -> Vec<Reason> {
    let (spec, allowed) = (model.spec, &failure.allowed);
    let Some(last) = failure.trace.made.last() else { return Vec::new() };
    if spec.methods[last.call.method].meaning != pertinent_spec::MethodMeaning::Axioms {
        return Vec::new();
    }
    let mut engine = model.engine();
    engine.probing = true;
    let attempts = engine
        .step(&allowed.before[0], &last.call)
        .map(|outcome| outcome.attempts)
        .unwrap_or_default();
    let mut reasons = Vec::new();
    if let Some(firing) = allowed.firings.first() {
        let axiom = firing.fired[0];
        let attempt =
            attempts.iter().find(|attempt| attempt.axiom == axiom && attempt.missed.is_none());
        let boundary = attempt.and_then(|attempt| {
            comparison(
                model,
                attempt,
                |site| {
                    spec.axioms[axiom]
                        .conditions
                        .iter()
                        .any(|condition| condition.span.contains(site))
                },
                true,
            )
        });
        reasons.push(match (failure.fault, boundary) {
            (Fault::WrongResult, _) => reason(spec.axioms[axiom].span, "this gives the result"),
            (_, Some((span, values))) => {
                reason(span, &format!("holds on its boundary, with {values}"))
            }
            _ => reason(spec.axioms[axiom].span, "this allows the call"),
        });
    } else {
        let named = allowed.refusals.iter().filter(|_| failure.fault == Fault::WrongRefusal);
        reasons.extend(named.map(|&refusal| {
            reason(spec.axioms[refusal].span, "this says how the call is refused")
        }));
        let why = why_refused(model, last.call.method, &attempts);
        let is_general = |own: &Reason| {
            spec.methods[last.call.method]
                .axioms
                .iter()
                .any(|&axiom| spec.axioms[axiom].span == own.span)
        };
        let is_named = !reasons.is_empty();
        reasons.extend(why.into_iter().filter(|own| !is_named || !is_general(own)));
    }
    if failure.fault == Fault::WrongResult {
        reasons
            .extend(last_change(model, failure).map(|axiom| {
                reason(spec.axioms[axiom].span, "the last change of state before it")
            }));
    }
    reasons.dedup_by_key(|reason| reason.span);
    reasons
}

/// The guards that alone keep the axioms of a method from firing, or else those axioms.
pub fn why_refused(model: &Model, method: MethodId, attempts: &[Attempt<Value>]) -> Vec<Reason> {
    let (spec, mut reasons) = (model.spec, Vec::new());
    for (attempt, guard) in attempts
        .iter()
        .filter(|attempt| attempt.outermost)
        .filter_map(|attempt| Some((attempt, attempt.missed?)))
        .take(3)
    {
        let is_token = spec.axioms[attempt.axiom].pre.iter().any(|arc| arc.span == guard);
        let is_call =
            spec.axioms[attempt.axiom].requests().iter().any(|request| request.span == guard);
        reasons.push(match comparison(model, attempt, |site| guard.contains(site), false) {
            _ if spec.methods[method].only_refuses() => {
                reason(guard, "this says that the call is refused")
            }
            _ if is_token => reason(guard, "there is no such token"),
            _ if is_call => reason(guard, "this call cannot happen"),
            Some((_, values)) => reason(guard, &format!("does not hold, with {values}")),
            None => reason(guard, "does not hold"),
        });
    }
    if reasons.is_empty() {
        let axioms = spec.methods[method].axioms.iter().take(3);
        reasons
            .extend(axioms.map(|&axiom| reason(spec.axioms[axiom].span, "this cannot fire here")));
    }
    reasons
}

/// The last comparison at a wanted site, if `on_boundary` only one whose sides are equal or adjacent.
fn comparison(
    model: &Model,
    attempt: &Attempt<Value>,
    wanted: impl Fn(Span) -> bool,
    on_boundary: bool,
) -> Option<(Span, String)> {
    let spec = model.spec;
    attempt.marks.iter().rev().find_map(|mark| {
        let Mark::Compared { site, sort, left, right } = mark else { return None };
        let term = spec.axioms[attempt.axiom]
            .terms()
            .flat_map(Term::subterms)
            .find(|term| term.span == *site && term.arguments.len() == 2)?;
        let (comparison, (left, right)) =
            (term.comparison(spec)?, left.as_i128().zip(right.as_i128())?);
        let holds = |left: i128| comparison.accepts(left.cmp(&right));
        let step = model.step(*sort);
        let is_edge =
            [-step, step].into_iter().any(|step| holds(left.saturating_add(step)) != holds(left));
        let sides = term
            .arguments
            .iter()
            .zip([left, right])
            .filter(|(side, _)| !matches!(side.head, Head::Constant(_)));
        let values: Vec<String> = sides
            .map(|(side, value)| {
                format!(
                    "{} = {}",
                    spec.sources.excerpt(side.span),
                    spec.show(*sort, &Value::number(value))
                )
            })
            .collect();
        (wanted(*site) && (is_edge || !on_boundary) && !values.is_empty())
            .then(|| (*site, values.join(" and ")))
    })
}

/// The axiom of the last call before the failing one that changed the state.
fn last_change(model: &Model, failure: &Failure) -> Option<AxiomId> {
    let mut state = model.engine().start().ok()?.into_iter().next()?;
    let mut changed = None;
    for made in failure
        .trace
        .made
        .split_last()?
        .1
        .iter()
        .filter(|made| made.event.1 && !model.spec.methods[made.call.method].axioms.is_empty())
    {
        let firing = model.perform(&state, &made.event.0).ok()?.firings.into_iter().next()?;
        // A call that only hands out an object renames it in the state.
        let axiom = &model.spec.axioms[firing.fired[0]];
        let only_reads = axiom.post.is_empty()
            && axiom.synchronisation.is_none()
            && axiom.pre.iter().all(|arc| arc.read);
        if firing.state != state && !only_reads {
            changed = Some(firing.fired[0]);
        }
        state = firing.state;
    }
    changed.filter(|&axiom| !model.spec.methods[model.spec.axioms[axiom].method].implicit)
}
