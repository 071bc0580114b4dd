//! Looks for a formula that tells a subtype from its supertype, on the supertype's methods alone
//! (definition 31 of Barbey's thesis).
//!
//! Two systems that differ only in the class of one object, the two *sides*, are stepped together,
//! breadth first and with unknown arguments. Where one side can do what the other cannot, the calls
//! get values, and the bisimulation game is played along them on the concrete step. So a formula
//! that is found is right, and one that is not found may be beyond the bound.
//!
//! The same search proposes the calls on which the subtype's contract may be the weaker, which is
//! a *breach*.

mod contract;
mod game;
mod lockstep;

use pertinent_semantics::{Call, FormulaTest, Model, Namer};
use pertinent_spec::{MethodKind, Synchronisation};
use pertinent_syntax::formula::Formula;

use crate::Diff;
pub use contract::{Breach, Exceptions};
use game::Game;

/// Something of each side: the supertype's first, then the subtype's.
type Both<T> = [T; 2];

/// The indices of the sides in a [`Both`].
const SUPERTYPE: usize = 0;
const SUBTYPE: usize = 1;
const SIDES: Both<usize> = [SUPERTYPE, SUBTYPE];

/// What a comparison of a subtype with its supertype has found.
#[derive(Clone, Debug, Default)]
pub struct SubtypeComparison {
    /// A formula that holds on one side only, as each side spells it and with its truth there.
    pub difference: Option<Both<FormulaTest>>,
    /// Calls, as each side spells them, on the last of which the subtype promises less.
    pub breach: Option<(Both<FormulaTest>, Breach)>,
    /// No sequence of up to this many calls tells the two sides apart.
    pub depth: usize,
    /// No longer sequence tells them apart either.
    pub is_exhaustive: bool,
}

impl SubtypeComparison {
    /// The tests that show the subtype claim to be false, if there are any.
    pub fn refutation(&self) -> Option<&Both<FormulaTest>> {
        match (&self.difference, &self.breach) {
            (Some(tests), _) | (None, Some((tests, Breach::Assumes))) => Some(tests),
            _ => None,
        }
    }

    /// Looks for a breach along some calls. It replaces a known breach only if it refutes the claim
    /// and the known one does not.
    pub fn look_for_breach(&mut self, model: &Model, trace: &[Both<Call>]) {
        let Some((length, breach)) = contract::first_breach(model, trace) else { return };
        let is_worth_keeping = match &self.breach {
            None => true,
            Some((_, known)) => *known != Breach::Assumes && breach == Breach::Assumes,
        };
        if !is_worth_keeping {
            return;
        }

        let shortest = shorten(model, &trace[..length], &breach);
        if let Some(tests) = tests_of(model, &Formula::sequence(shortest)) {
            self.breach = Some((tests, breach));
        }
    }
}

/// Compares the child of a [`Diff`] with its parent, starting from each pair of creation methods
/// that the `Diff` has.
pub fn compare<'m>(model: &'m Model<'m>, diff: &'m Diff) -> SubtypeComparison {
    let starts = model.engine().start().unwrap_or_default();
    let Some(start) = starts.first() else { return SubtypeComparison::default() };

    let mut game = Game::new(model, diff);
    let result = game.search_from_start(start);
    let tests = result.difference.and_then(|difference| tests_of(model, &difference.formula));
    SubtypeComparison {
        difference: tests.filter(|[supertype, subtype]| supertype.expected != subtype.expected),
        breach: game.compared.breach,
        depth: result.depth,
        is_exhaustive: result.is_exhaustive,
    }
}

/// Drops each call without which the trace still ends in the same breach.
fn shorten(model: &Model, trace: &[Both<Call>], breach: &Breach) -> Vec<Both<Call>> {
    let mut shortest = trace.to_vec();
    for index in (0..trace.len() - 1).rev() {
        // Later calls need the objects that earlier ones create.
        if model.spec.methods[trace[index][SUPERTYPE].method].kind == MethodKind::Creation {
            continue;
        }
        let mut shorter = shortest.clone();
        shorter.remove(index);
        if contract::first_breach(model, &shorter) == Some((shorter.len(), breach.clone())) {
            shortest = shorter;
        }
    }
    shortest
}

/// A formula as a test on each side, with its truth by the concrete step.
fn tests_of(model: &Model, formula: &Formula<Both<Call>>) -> Option<Both<FormulaTest>> {
    let spec = model.spec;
    let mut namer = Namer::default();
    for [call, _] in formula.all_events() {
        if call.object == namer.next(spec) {
            namer.name(spec, spec.methods[call.method].class);
        }
    }

    let test_on = |side: usize| {
        let formula = formula.map(|calls| Synchronisation::Call(calls[side].clone()));
        let expected = model.satisfies(&formula).ok()?;
        Some(FormulaTest::new(formula, expected, namer.names.clone()))
    };
    Some([test_on(SUPERTYPE)?, test_on(SUBTYPE)?])
}
