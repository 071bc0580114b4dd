//! Makes a failing test of a data type smaller: fewer operations in its values and its context, and plainer constants.
//!
//! Each candidate is an instance of the same axiom, or a term with its own normal form. The result is locally minimal.

use pertinent_semantics::Model;
use pertinent_semantics::instance::{Instance, constant, term_of};
use pertinent_spec::{Head, Term, deep};

use crate::failure::symptom;
use crate::simpler::simpler;
use crate::{Subject, Trace, equation};

const RUNS: usize = 600;

/// The term with one of its parts in the place of a part around that one.
fn smaller(term: &Term) -> Vec<Term> {
    let mut all: Vec<Term> = term
        .subterms()
        .skip(1)
        .filter(|part| {
            part.sort == term.sort && part.variables().count() == term.variables().count()
        })
        .cloned()
        .collect();
    all.reverse();
    all.drain(all.len().min(2)..all.len().saturating_sub(2).max(all.len().min(2)));
    for (at, argument) in term.arguments.iter().enumerate() {
        for other in deep(|| smaller(argument)) {
            let mut whole = term.clone();
            whole.arguments[at] = other;
            all.push(whole);
        }
    }
    all
}

fn replaced(term: &Term, old: &Term, new: &Term) -> Term {
    if term.sort == old.sort && term.same(old) {
        return new.clone();
    }
    Term {
        head: term.head.clone(),
        arguments: term.arguments.iter().map(|part| deep(|| replaced(part, old, new))).collect(),
        ..*term
    }
}

/// The terms of an instance that are free to change.
fn free(instance: &mut Instance) -> impl Iterator<Item = &mut Term> {
    instance.values.iter_mut().map(|(_, value)| value).chain(&mut instance.contexts)
}

fn candidates(model: &Model, instance: &Instance) -> Vec<Instance> {
    let (terms, mut all): (Vec<Term>, _) =
        (free(&mut instance.clone()).map(|term| term.clone()).collect(), Vec::new());
    for (at, term) in terms.iter().enumerate() {
        all.extend(smaller(term).into_iter().map(|other| {
            let mut own = instance.clone();
            free(&mut own).skip(at).take(1).for_each(|term| *term = other.clone());
            own
        }));
    }
    let mut constants: Vec<&Term> = Vec::new();
    for part in terms.iter().flat_map(Term::subterms) {
        let Head::Constant(value) = &part.head else { continue };
        if constants.iter().any(|own| own.sort == part.sort && own.same(part)) {
            continue;
        }
        constants.push(part);
        all.extend(simpler(model, part.sort, value).into_iter().map(|simple| {
            let (mut own, simple) = (instance.clone(), constant(part.sort, simple));
            free(&mut own).for_each(|term| *term = replaced(term, part, &simple));
            own
        }));
    }
    all
}

/// The candidate, if the axioms hold it true as they did the original.
fn confirmed<'m>(
    model: &'m Model<'m>,
    original: &Instance,
    mut candidate: Instance,
) -> Option<Instance> {
    let spec = model.spec;
    if candidate.origin.is_none() {
        let term = &candidate.values.first()?.1;
        candidate.claim.arguments[1] = term_of(spec, term.sort, &model.value_of(term).ok()??);
    }
    let truths = |instance: &Instance| -> Vec<Option<bool>> {
        let conditions = instance
            .conditions
            .iter()
            .chain(&instance.premises)
            .chain([&instance.claim])
            .map(|term| instance.ground(term));
        conditions.chain(instance.observations(spec)).map(|term| model.truth_of(&term)).collect()
    };
    let has_gap = |instance: &Instance| {
        instance.observations(spec).iter().any(|claim| model.is_unspecified(claim, true))
    };
    let are_values = candidate.values.iter().all(|(_, value)| !model.is_unspecified(value, false));
    (are_values
        && has_gap(&candidate) == has_gap(original)
        && truths(&candidate) == truths(original))
    .then_some(candidate)
}

pub(crate) fn shrink<S: Subject>(
    model: &Model,
    subject: &mut S,
    mut best: Trace,
    isolated: bool,
) -> Trace {
    let mut runs = if isolated { RUNS - RUNS / 20 } else { 0 };
    'again: while let Some(instance) =
        best.observed.as_ref().map(|observed| observed.instance.clone())
    {
        for candidate in candidates(model, &instance)
            .into_iter()
            .filter_map(|own| confirmed(model, &instance, own))
        {
            if subject.is_past_grace() {
                break 'again;
            }
            // After an error of the set-up, the failure stands as it is.
            let Ok((trace, _)) = equation::run(model, subject, &candidate, isolated) else {
                break 'again;
            };
            runs += if matches!(
                trace.made.last().map(|made| &made.reply),
                Some(crate::Reply::TimedOut)
            ) {
                RUNS
            } else {
                1
            };
            if runs > RUNS {
                break 'again;
            }
            if symptom(&trace) == symptom(&best) {
                best = trace;
                continue 'again;
            }
        }
        break;
    }
    best
}
