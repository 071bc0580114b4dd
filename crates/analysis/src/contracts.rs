//! Proves facts about the calls that have a contract, which are those that one of a method's
//! `Assume` entries allows. A *clause* is an axiom or such an assumption.
//!
//! There are two kinds of proof. Each allows more than a real system can do, so what either rules
//! out cannot happen. [`Contracts::attempts`] runs the assumptions and an axiom on the same
//! arbitrary tokens. It follows the equations, and so gives up on a recursion such as `length (l)`.
//! [`Contracts::rule_out`] knows of an operation only that it is a function.

mod conditions;

use std::ops::RangeInclusive;

use pertinent_semantics::symbolic::{Exploration, ExplorationBounds, Store, Sym, explore};
use pertinent_semantics::{AxiomAttempt, Model};
use pertinent_spec::schedule::RuleStep;
use pertinent_spec::{AxiomId, MethodKind, PlaceId};

use crate::guards::most_tokens;
use crate::least_tokens;
pub use conditions::Circumstance;

/// The bounds of one proof. A proof needs every path, so it gets many runs. Its narrowing is
/// shallow, since a recursion that outlasts a few generators will outlast any number.
const PROOF: ExplorationBounds = ExplorationBounds { runs: 256, steps: 5_000, narrowing: 3 };

pub struct Contracts<'m> {
    model: &'m Model<'m>,
    /// For each place, a number of tokens that it always holds between calls.
    least: Vec<usize>,
}

impl<'m> Contracts<'m> {
    pub fn new(model: &'m Model<'m>) -> Self {
        Contracts { model, least: least_tokens(model.spec) }
    }

    /// Probes an axiom with each call that has a contract, in any state.
    pub fn attempts(&self, axiom: AxiomId) -> Exploration<Vec<AxiomAttempt<Sym>>> {
        let inputs = self.model.inputs(self.model.spec.axioms[axiom].method);
        let tokens = self.sees_one_state(axiom).then(|| self.token_counts(axiom));
        explore(self.model, &Store::default(), PROOF, |engine| {
            engine.try_within_contract(axiom, inputs, tokens.as_deref())
        })
    }

    /// Is it proved, from the conditions alone, that an axiom is never in a circumstance during a
    /// call that has a contract?
    pub fn rule_out(&self, axiom: AxiomId, circumstance: Circumstance) -> bool {
        let spec = self.model.spec;
        let mut single_places = Vec::new();
        if self.sees_one_state(axiom) {
            let places = spec.axioms[axiom].pre.iter().map(|arc| arc.place);
            single_places.extend(places.filter(|&place| most_tokens(spec, place) == Some(1)));
        }

        let paths = explore(self.model, &Store::default(), PROOF, |engine| {
            conditions::require_call(engine, axiom, circumstance, &single_places)
        });
        paths.complete && paths.stops.is_empty() && paths.leaves.is_empty()
    }

    /// Do an axiom and its method's assumptions take their tokens before any synchronisation can
    /// change them? Only then does [`Contracts::attempts`] show where a token is lacking.
    pub fn sees_one_state(&self, axiom: AxiomId) -> bool {
        let model = self.model;
        let spec = model.spec;
        let method = spec.axioms[axiom].method;
        let given = (1 << model.inputs(method)) - 1;
        let clauses = spec.methods[method].assumptions.iter().chain([&axiom]);
        clauses.flat_map(|&clause| model.rules(clause, given)).all(|rule| {
            let mut from_first_call =
                rule.steps.iter().skip_while(|step| !matches!(step, RuleStep::Call(_)));
            !from_first_call.any(|step| matches!(step, RuleStep::Take { .. }))
        })
    }

    /// For each place that an axiom or an assumption takes from, the numbers of tokens that a proof
    /// must try. Larger numbers add nothing: what happens in a state also happens with only the
    /// tokens that one assumption and the axiom have taken there.
    fn token_counts(&self, id: AxiomId) -> Vec<(PlaceId, RangeInclusive<usize>)> {
        let spec = self.model.spec;
        let method = &spec.methods[spec.axioms[id].method];
        let mut counts = Vec::new();
        for &place in &spec.classes[method.class].places {
            let taken_by = |clause: AxiomId| {
                spec.axioms[clause].pre.iter().filter(|arc| arc.place == place).count()
            };
            let by_assumption = method.assumptions.iter().map(|&clause| taken_by(clause)).max();
            let taken = taken_by(id) + by_assumption.unwrap_or(0);
            if taken == 0 {
                continue;
            }

            let most = most_tokens(spec, place).unwrap_or(taken).min(taken);
            // An object that is being created does not have the tokens of its creation yet.
            let least =
                if method.kind == MethodKind::Creation { 0 } else { self.least[place.0 as usize] };
            counts.push((place, least.min(most)..=most));
        }
        counts
    }
}
