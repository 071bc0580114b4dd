//! Finds the firings of one call of a method, before internal transitions follow it.
//!
//! A *firing* is one way in which a call can happen. Every choice of axiom, token and alternative
//! is followed, so the result is the set of all firings. A firing works on a separate copy of the
//! state, and one that fails leaves no trace. This module chooses the axioms to try, and `axiom`
//! runs the steps of each. In `given`, the arguments of a call, `None` stands for a result.
//!
//! The rules are those of section 2.2.3 of Barbey, *Test Selection for Specification-Based Unit
//! Testing of Object-Oriented Software Based on Formal Specifications*.

mod axiom;
mod simultaneous;

use std::borrow::Cow;

use pertinent_spec::{AxiomId, Method, MethodId, MethodKind, MethodMeaning, ObjectId, Spec, Value};

use crate::{AxiomAttempt, Domain, Engine, Run, State, Stop, limits};
pub(crate) use axiom::AxiomUse;
pub(crate) use simultaneous::{Withheld, rests_before};

/// One way in which a call can happen.
#[derive(Clone, Debug)]
pub struct Firing<V = Value> {
    /// The state after the call.
    pub state: State<V>,
    /// All the call's arguments, results included.
    pub arguments: Vec<V>,
    /// The axiom of the called method, then those of its synchronisations and of the transitions
    /// that followed.
    pub fired: Vec<AxiomId>,
}

impl<V: Ord> Firing<V> {
    /// A state as a firing in which nothing has happened yet.
    pub(crate) fn idle(state: State<V>) -> Self {
        Firing { state, arguments: Vec::new(), fired: Vec::new() }
    }

    /// How many values of opaque sorts there have been.
    pub fn opaque_values(&self, spec: &Spec) -> usize {
        self.state.objects().filter(|&(_, class)| spec.classes[class].opaque).count()
    }
}

impl<D: Domain> Engine<'_, D> {
    /// All firings of a call, before the system comes to rest.
    pub(crate) fn invoke(
        &mut self,
        state: &State<D::Value>,
        object: ObjectId,
        called: MethodId,
        given: &[Option<D::Value>],
    ) -> Run<Vec<Firing<D::Value>>> {
        let spec = self.spec;
        let mut state = Cow::Borrowed(state);
        if spec.methods[called].kind == MethodKind::Creation {
            if state.knows(object) {
                return Ok(Vec::new());
            }
            self.create(state.to_mut(), object, spec.methods[called].class)?;
        }

        let Some(class) = state.class_of(object) else { return Ok(Vec::new()) };
        let Some(id) = spec.dispatch(class, called) else { return Ok(Vec::new()) };
        let method = &spec.methods[id];
        if matches!(method.meaning, MethodMeaning::Equality | MethodMeaning::Hash) {
            return self.compare_objects(&state, object, id, given);
        }
        if self.active.len() > limits::CALL_DEPTH {
            let limit = limits::CALL_DEPTH as u64;
            return Err(Stop::limit("nested calls", limit, method.name.clone(), method.span));
        }

        let is_outermost = self.active.is_empty() && self.stabilising == 0;
        let only = if is_outermost { self.only } else { None };
        let axioms = match &only {
            Some(axiom) => std::slice::from_ref(axiom),
            None => &method.axioms[..],
        };

        self.active.push((object, class));
        let firings = self.fire_method(&state, object, method, axioms, given);
        self.active.pop();
        firings
    }

    /// Checks that the method's contract covers the call, and tries `axioms`.
    fn fire_method(
        &mut self,
        state: &State<D::Value>,
        object: ObjectId,
        method: &Method,
        axioms: &[AxiomId],
        given: &[Option<D::Value>],
    ) -> Run<Vec<Firing<D::Value>>> {
        if !method.assumptions.is_empty()
            && self.applicable(state, object, &method.assumptions, given)?.is_empty()
        {
            self.outside_contract = true;
        }
        if self.outside_contract && self.keeps_to_contracts {
            self.partial = true;
            return Ok(Vec::new());
        }
        if method.only_refuses() {
            let is_described = self.try_refusals(state, object, &method.refusals, given)?;
            self.outside_contract |= !is_described;
            return Ok(Vec::new());
        }

        let mut firings = Vec::new();
        for &axiom in axioms {
            self.try_axiom(state, object, axiom, given, AxiomUse::Fire, &mut firings)?;
        }
        Ok(firings)
    }

    /// Whether one of the `entries` of a method that only refuses describes a call. When probing,
    /// each entry that does is recorded as an attempt that missed.
    fn try_refusals(
        &mut self,
        state: &State<D::Value>,
        object: ObjectId,
        entries: &[AxiomId],
        given: &[Option<D::Value>],
    ) -> Run<bool> {
        let earlier_attempts = self.attempts.len();
        let mut described = Vec::new();
        for &entry in entries {
            self.try_axiom(state, object, entry, given, AxiomUse::Describe, &mut described)?;
        }

        for attempt in self.attempts.split_off(earlier_attempts) {
            if attempt.missed.is_none() && entries.contains(&attempt.axiom) {
                let missed = Some(self.spec.axioms[attempt.axiom].span);
                self.attempts.push(AxiomAttempt { missed, ..attempt });
            }
        }
        Ok(!described.is_empty())
    }

    /// The `clauses`, which are assumptions or refusals, that describe a call. No attempt is
    /// recorded for them.
    pub(crate) fn applicable(
        &mut self,
        state: &State<D::Value>,
        object: ObjectId,
        clauses: &[AxiomId],
        given: &[Option<D::Value>],
    ) -> Run<Vec<AxiomId>> {
        let was_probing = std::mem::replace(&mut self.probing, false);
        let mut firings = Vec::new();
        let tried = clauses.iter().try_for_each(|&clause| {
            self.try_axiom(state, object, clause, given, AxiomUse::Describe, &mut firings)
        });
        self.probing = was_probing;
        tried?;

        let mut describing: Vec<AxiomId> = firings.iter().map(|firing| firing.fired[0]).collect();
        describing.dedup();
        Ok(describing)
    }
}
