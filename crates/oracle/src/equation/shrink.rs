//! Makes a failing test of a data type smaller, with fewer operations and plainer constants.
//!
//! Such a test is an [`Instance`]: an axiom with ground terms for its variables, or a term that is
//! claimed to equal its normal form. Only the variables' terms and the observing contexts change,
//! so each candidate is still a consequence of the axioms. The result is locally minimal.

use pertinent_semantics::Model;
use pertinent_semantics::instance::{Instance, constant, term_of};
use pertinent_shrink::{Pass, Shrinker, to_fixed_point};
use pertinent_spec::{Head, Term, deep};

use crate::failure::symptom;
use crate::simpler::simpler;
use crate::{Reply, Subject, Trace, equation};

/// How many candidates are run for one failure. The budget counts runs and not time, so that the
/// same failure always gives the same report.
const RUNS: usize = 600;
/// The budget where each candidate needs a new process, which costs far more than its calls.
const ISOLATED_RUNS: usize = RUNS / 20;
/// How many of the innermost, and of the outermost, subterms are tried in the place of a term. All
/// of them would make the candidates of a long term grow with the square of its length.
const SUBTERMS_AT_EACH_END: usize = 2;

/// The smallest run found that has the symptom of `failure`. With `isolated`, each candidate runs
/// in a new process.
pub(crate) fn shrink<S: Subject>(
    model: &Model,
    subject: &mut S,
    failure: Trace,
    isolated: bool,
) -> Trace {
    let mut shrinker = InstanceShrinker {
        model,
        subject,
        isolated,
        best: failure,
        cost: 0,
        budget: if isolated { ISOLATED_RUNS } else { RUNS },
        has_setup_error: false,
    };
    let passes = [
        Pass::Generate(InstanceShrinker::with_smaller_terms),
        Pass::Generate(InstanceShrinker::with_simpler_constants),
    ];
    to_fixed_point(&mut shrinker, &passes);
    shrinker.best
}

struct InstanceShrinker<'a, 'm, S> {
    model: &'m Model<'m>,
    subject: &'a mut S,
    isolated: bool,
    /// The smallest failure so far.
    best: Trace,
    /// What the runs so far have cost, out of `budget`.
    cost: usize,
    budget: usize,
    /// After an error of the set-up, the failure stands as it is.
    has_setup_error: bool,
}

impl<S: Subject> Shrinker for InstanceShrinker<'_, '_, S> {
    type Candidate = Instance;

    fn accepts(&mut self, candidate: Instance) -> bool {
        if self.is_spent() {
            return false;
        }
        let Some(original) = self.best_instance() else { return false };
        let Some(candidate) = confirmed(self.model, original, candidate) else { return false };
        let Ok((trace, _)) = equation::run(self.model, self.subject, &candidate, self.isolated)
        else {
            self.has_setup_error = true;
            return false;
        };

        // A hang takes the whole time limit of a call, so it is charged as the whole budget.
        let has_hung = trace.made.last().is_some_and(|made| made.reply == Reply::TimedOut);
        self.cost += if has_hung { RUNS } else { 1 };

        let is_accepted = self.cost <= self.budget && symptom(&trace) == symptom(&self.best);
        if is_accepted {
            self.best = trace;
        }
        is_accepted
    }

    fn is_spent(&self) -> bool {
        self.cost > self.budget || self.has_setup_error || self.subject.is_past_grace()
    }
}

impl<S> InstanceShrinker<'_, '_, S> {
    fn best_instance(&self) -> Option<&Instance> {
        self.best.observed.as_ref().map(|observed| &observed.instance)
    }

    /// Candidates in which one term has fewer operations.
    fn with_smaller_terms(&self) -> Vec<Instance> {
        let Some(instance) = self.best_instance() else { return Vec::new() };

        let mut candidates = Vec::new();
        for (index, term) in free_terms(instance).enumerate() {
            for smaller in smaller_terms(term) {
                let mut candidate = instance.clone();
                if let Some(term) = free_terms_mut(&mut candidate).nth(index) {
                    *term = smaller;
                }
                candidates.push(candidate);
            }
        }
        candidates
    }

    /// Candidates in which one constant is simpler, wherever it occurs.
    fn with_simpler_constants(&self) -> Vec<Instance> {
        let Some(instance) = self.best_instance() else { return Vec::new() };

        let mut candidates = Vec::new();
        let mut seen: Vec<&Term> = Vec::new();
        for old in free_terms(instance).flat_map(Term::subterms) {
            let Head::Constant(value) = &old.head else { continue };
            if seen.iter().any(|earlier| earlier.sort == old.sort && earlier.same(old)) {
                continue;
            }
            seen.push(old);

            for simple_value in simpler(self.model, old.sort, value) {
                let new = constant(old.sort, simple_value);
                let mut candidate = instance.clone();
                for term in free_terms_mut(&mut candidate) {
                    *term = replaced(term, old, &new);
                }
                candidates.push(candidate);
            }
        }
        candidates
    }
}

/// The terms of an instance that are free to change: its variables' values, then its contexts.
fn free_terms(instance: &Instance) -> impl Iterator<Item = &Term> {
    instance.values.iter().map(|(_, value)| value).chain(&instance.contexts)
}

fn free_terms_mut(instance: &mut Instance) -> impl Iterator<Item = &mut Term> {
    instance.values.iter_mut().map(|(_, value)| value).chain(&mut instance.contexts)
}

/// The terms that result when a subterm takes the place of a term around it, of the same sort.
fn smaller_terms(term: &Term) -> Vec<Term> {
    // The variable of a context is the hole for the observed value, and must stay.
    let can_replace = |subterm: &&Term| {
        subterm.sort == term.sort && subterm.variables().count() == term.variables().count()
    };
    let mut smaller: Vec<Term> = term.subterms().skip(1).filter(can_replace).cloned().collect();
    smaller.reverse();
    if smaller.len() > 2 * SUBTERMS_AT_EACH_END {
        smaller.drain(SUBTERMS_AT_EACH_END..smaller.len() - SUBTERMS_AT_EACH_END);
    }

    for (index, argument) in term.arguments.iter().enumerate() {
        for smaller_argument in deep(|| smaller_terms(argument)) {
            let mut whole = term.clone();
            whole.arguments[index] = smaller_argument;
            smaller.push(whole);
        }
    }
    smaller
}

/// The term with `new` in the place of each occurrence of `old`.
fn replaced(term: &Term, old: &Term, new: &Term) -> Term {
    if term.sort == old.sort && term.same(old) {
        return new.clone();
    }
    let arguments = term.arguments.iter().map(|argument| deep(|| replaced(argument, old, new)));
    Term { head: term.head.clone(), arguments: arguments.collect(), ..*term }
}

/// The candidate, if the axioms say the same of it as they did of the original.
fn confirmed<'m>(
    model: &'m Model<'m>,
    original: &Instance,
    mut candidate: Instance,
) -> Option<Instance> {
    // An instance of no axiom claims that a term equals its normal form, which changes with it.
    if candidate.origin.is_none() {
        let (_, term) = candidate.values.first()?;
        let Ok(Some(normal_form)) = model.value_of(term) else { return None };
        candidate.claim.arguments[1] = term_of(model.spec, term.sort, &normal_form);
    }

    let is_confirmed = candidate.values.iter().all(|(_, term)| !model.is_unspecified(term, false))
        && observes_unspecified(model, &candidate) == observes_unspecified(model, original)
        && truth_values(model, &candidate) == truth_values(model, original);
    is_confirmed.then_some(candidate)
}

/// Whether any observation of an instance has a part that the axioms give no value.
fn observes_unspecified<'m>(model: &'m Model<'m>, instance: &Instance) -> bool {
    let observations = instance.observations(model.spec);
    observations.iter().any(|observation| model.is_unspecified(observation, true))
}

/// What the axioms say of each condition, premise, claim and observation of an instance.
fn truth_values<'m>(model: &'m Model<'m>, instance: &Instance) -> Vec<Option<bool>> {
    let formulas = instance.conditions.iter().chain(&instance.premises).chain([&instance.claim]);
    formulas
        .map(|formula| instance.ground(formula))
        .chain(instance.observations(model.spec))
        .map(|formula| model.truth_of(&formula))
        .collect()
}
