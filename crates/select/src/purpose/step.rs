//! How a call moves a purpose on, over ground and symbolic values alike.
//!
//! A *position* is the set of states that the purpose's automaton can be in, each with the values
//! that its variables have captured. A refused call changes nothing, so a purpose sees only the
//! refusals of the methods that it has `refused` patterns for.

use std::cmp::Reverse;

use pertinent_analysis::search::{Move, TriedMove, try_move};
use pertinent_purpose::{Position, Progress};
use pertinent_semantics::symbolic::{Sym, SymbolicEngine};
use pertinent_semantics::{Call, Domain, Engine, Model, Run, State};
use pertinent_spec::{AxiomId, ClassId, MethodId, MethodKind, ObjectId, Spec, Value};

use super::ClassPurpose;
use super::class_purpose::{CallPattern, Receiver};

/// The value of each variable of a purpose, as far as it has one.
pub(super) type Captured<V> = Vec<Option<V>>;

/// What the specification does with a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum CallStatus {
    /// The call fires, by this axiom if that is known.
    Fired(Option<AxiomId>),
    /// The call is refused, whatever its arguments after the first `given` ones are.
    Refused { given: usize },
}

/// A symbolic state, and the position to which the calls so far have taken the purpose.
#[derive(Clone, Copy)]
pub(super) struct ProductState<'a> {
    pub state: &'a State<Sym>,
    pub named: &'a [(ObjectId, ClassId)],
    pub position: &'a Position<Captured<Sym>>,
}

/// What came of a move on one symbolic path.
pub(super) struct ProductMove {
    /// A refused call has only the arguments that were given.
    pub call: Call<Sym>,
    pub outcome: CallStatus,
    pub state: State<Sym>,
    pub position: Position<Captured<Sym>>,
}

impl ProductMove {
    /// The class of each object that a test has created after this move, given those `before` it.
    pub(super) fn created_after(&self, spec: &Spec, before: &[ClassId]) -> Vec<ClassId> {
        let method = &spec.methods[self.call.method];
        let mut created = before.to_vec();
        if method.kind == MethodKind::Creation && matches!(self.outcome, CallStatus::Fired(_)) {
            created.push(method.class);
        }
        created
    }
}

impl ClassPurpose {
    /// The position of the purpose after one more call.
    pub(super) fn step<D: Domain>(
        &self,
        engine: &mut Engine<D>,
        from: &Position<Captured<D::Value>>,
        call: &Call<D::Value>,
        outcome: CallStatus,
    ) -> Run<Position<Captured<D::Value>>> {
        self.automaton.try_step(from, |pattern, captured| {
            for pattern in &self.call_patterns[pattern] {
                if is_about(engine.model, pattern, call, outcome)
                    && let Some(captured) = self.match_values(engine, pattern, call, captured)?
                {
                    return Ok(Some(captured));
                }
            }
            Ok(None)
        })
    }

    /// The captured values after a call, if its receiver and arguments match a pattern.
    fn match_values<D: Domain>(
        &self,
        engine: &mut Engine<D>,
        pattern: &CallPattern,
        call: &Call<D::Value>,
        captured: &Captured<D::Value>,
    ) -> Run<Option<Captured<D::Value>>> {
        let mut bindings = captured.clone();
        bindings.resize(self.variables.len(), None);
        let has_receiver = match pattern.receiver {
            Receiver::Any => true,
            Receiver::Static(object) => object == call.object,
            Receiver::Variable(variable) => {
                let receiver = D::constant(&Value::Object(call.object));
                *bindings[variable].get_or_insert(receiver.clone()) == receiver
            }
        };
        if !has_receiver {
            return Ok(None);
        }

        let CallPattern { method, arguments, conditions, .. } = pattern;
        let sorts = &engine.spec.methods[*method].parameters;
        if !engine.match_all(sorts, arguments, &call.arguments, conditions, &mut bindings)? {
            return Ok(None);
        }

        // Two names for receivers stand for two objects.
        let receivers: Vec<_> =
            self.receivers.iter().filter_map(|&variable| bindings[variable].as_ref()).collect();
        if (0..receivers.len()).any(|index| receivers[..index].contains(&receivers[index])) {
            return Ok(None);
        }

        // Only what a later pattern can ask about may keep two positions apart.
        for (value, &is_remembered) in bindings.iter_mut().zip(&self.is_remembered) {
            if !is_remembered {
                *value = None;
            }
        }
        while let Some(None) = bindings.last() {
            bindings.pop();
        }
        Ok(Some(bindings))
    }

    /// The refusals of a method that the purpose sees, each as its number of given arguments, the
    /// smallest first.
    pub(super) fn refusals(&self, model: &Model, method: MethodId) -> Vec<usize> {
        let mut counts: Vec<usize> = self
            .all_patterns()
            .filter(|pattern| pattern.refused && pattern.method == method)
            .map(|pattern| pattern.given_arguments(model))
            .collect();
        counts.sort_unstable();
        counts.dedup();
        counts
    }

    /// Makes a move with unknown inputs, and steps the purpose. Each firing and each refusal that
    /// the purpose sees gets a separate symbolic path, unless the purpose says to avoid it. It
    /// clears `is_exact` if some firings may have been left out.
    pub(super) fn advance(
        &self,
        engine: &mut SymbolicEngine,
        from: ProductState,
        next: Move,
        is_exact: &mut bool,
    ) -> Run<ProductMove> {
        let refusals = self.refusals(engine.model, next.method);
        let refusal = match engine.domain.fork(1 + refusals.len())? {
            0 => None,
            choice => Some(refusals[choice - 1]),
        };
        let given = refusal.unwrap_or(engine.model.inputs(next.method));
        let TriedMove { call, outcome } = try_move(engine, from.state, from.named, next, given)?;
        *is_exact &= outcome.complete;
        engine.require(outcome.admissible)?;

        let mut firings = outcome.firings;
        let (arguments, outcome, state) = if refusal.is_some() {
            engine.require(outcome.complete && firings.is_empty())?;
            let arguments = call.arguments.into_iter().flatten().collect();
            (arguments, CallStatus::Refused { given }, from.state.clone())
        } else {
            // A program seldom uses an opaque value again where it may make a new one.
            firings.sort_by_key(|firing| Reverse(firing.opaque_values(engine.spec)));
            let firing = firings.swap_remove(engine.domain.fork(firings.len())?);
            (firing.arguments, CallStatus::Fired(firing.fired.first().copied()), firing.state)
        };

        let call = Call { object: next.object, method: next.method, arguments };
        let position = self.step(engine, from.position, &call, outcome)?;
        engine.require(self.automaton.progress(&position) != Progress::Cut)?;
        Ok(ProductMove { call, outcome, state, position })
    }
}

/// Is a pattern about this method and this outcome, whatever the values are?
fn is_about<V>(model: &Model, pattern: &CallPattern, call: &Call<V>, outcome: CallStatus) -> bool {
    if pattern.method != call.method || pattern.arguments.len() > call.arguments.len() {
        return false;
    }
    match outcome {
        CallStatus::Fired(axiom) => {
            !pattern.refused && (pattern.axiom.is_none() || pattern.axiom == axiom)
        }
        CallStatus::Refused { given } => pattern.refused && given <= pattern.given_arguments(model),
    }
}
