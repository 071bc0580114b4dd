//! Tries axioms on an arbitrary object, whose tokens and whose synchronisations' results are fresh.
//!
//! Such an object can do all that a reachable one can, and more. So these functions can show that
//! something never happens, but not that it does.
//!
//! An object's state is the *tokens*, or values, in its *places*. A *synchronisation* is a call
//! that an axiom makes. A *fresh* value is a new unknown. To *probe* is to go on past the first
//! guard that fails, and to record each [`AxiomAttempt`].

use std::ops::RangeInclusive;

use pertinent_spec::{AxiomId, ClassId, MethodId, ObjectId, PlaceId};

use super::{Sym, SymbolicEngine};
use crate::fire::AxiomUse;
use crate::model::is_given;
use crate::{AxiomAttempt, Run, State};

impl SymbolicEngine<'_> {
    /// Probes an axiom with any values for the first `inputs` parameters, any tokens and any
    /// results of its synchronisations. What cannot happen here cannot happen in any state.
    pub fn try_anywhere(&mut self, axiom: AxiomId, inputs: usize) -> Run<Vec<AxiomAttempt<Sym>>> {
        let method = self.spec.axioms[axiom].method;
        let object = self.probe_any_object(method);
        self.domain.ignores_tokens = true;
        let given = self.fresh_inputs(method, inputs)?;

        self.try_axiom(&State::default(), object, axiom, &given, AxiomUse::Fire, &mut Vec::new())?;
        Ok(std::mem::take(&mut self.attempts))
    }

    /// As [`Self::try_anywhere`], for the calls that the method's assumptions allow. With `tokens`,
    /// the assumptions and the axiom see one state, in which each of these places has a number of
    /// arbitrary tokens within its range.
    pub fn try_within_contract(
        &mut self,
        axiom: AxiomId,
        inputs: usize,
        tokens: Option<&[(PlaceId, RangeInclusive<usize>)]>,
    ) -> Run<Vec<AxiomAttempt<Sym>>> {
        let spec = self.spec;
        let method = spec.axioms[axiom].method;
        let object = self.probe_any_object(method);
        self.domain.ignores_tokens = tokens.is_none();
        let given = self.fresh_inputs(method, inputs)?;

        let mut state = State::default();
        for (place, counts) in tokens.unwrap_or_default() {
            let count = counts.start() + self.domain.fork(counts.clone().count())?;
            for _ in 0..count {
                state.put(object, *place, self.fresh(spec.places[*place].sort)?);
            }
        }

        let assumptions = &spec.methods[method].assumptions;
        let is_assumed = assumptions.is_empty()
            || !self.applicable(&state, object, assumptions, &given)?.is_empty();
        self.require(is_assumed)?;

        self.try_axiom(&state, object, axiom, &given, AxiomUse::Fire, &mut Vec::new())?;
        Ok(std::mem::take(&mut self.attempts))
    }

    /// Starts to probe a method, with any results of its synchronisations. Returns the object that
    /// the method is called on.
    fn probe_any_object(&mut self, method: MethodId) -> ObjectId {
        let spec = self.spec;
        let receiver = self.first_free_object();
        let statics = spec.objects.ids().map(|object| (object, spec.objects[object].class));
        self.domain.objects = statics.chain([(receiver, spec.methods[method].class)]).collect();
        self.domain.ignores_calls = true;
        self.probing = true;
        receiver
    }

    /// The first identifier after those of the static objects.
    fn first_free_object(&self) -> ObjectId {
        ObjectId(self.spec.objects.count() as u32)
    }

    /// Adds an object whose places hold arbitrary tokens. `tokens` has their number for each place
    /// of the specification.
    pub fn add_any_object(
        &mut self,
        state: &mut State<Sym>,
        object: ObjectId,
        class: ClassId,
        tokens: &[usize],
    ) -> Run<()> {
        let spec = self.spec;
        state.add_object(object, class);
        for &place in &spec.classes[class].places {
            for _ in 0..tokens[place.0 as usize] {
                state.put(object, place, self.fresh(spec.places[place].sort)?);
            }
        }
        Ok(())
    }

    /// Whether a method fires on an object as [`Self::add_any_object`] makes it. `given` has a bit
    /// for each argument that is an input. The method's synchronisations are taken to succeed.
    pub fn fires_with_any_tokens(
        &mut self,
        method: MethodId,
        given: u64,
        tokens: &[usize],
    ) -> Run<bool> {
        let spec = self.spec;
        let receiver = self.first_free_object();
        let class = spec.methods[method].class;
        self.domain.objects = vec![(receiver, class)];
        self.domain.ignores_calls = true;
        let mut state = State::default();
        self.add_any_object(&mut state, receiver, class, tokens)?;

        let mut arguments = self.fresh_inputs(method, usize::MAX)?;
        for (index, argument) in arguments.iter_mut().enumerate() {
            if !is_given(given, index) {
                *argument = None;
            }
        }

        let mut firings = Vec::new();
        for &axiom in &spec.methods[method].axioms {
            self.try_axiom(&state, receiver, axiom, &arguments, AxiomUse::Fire, &mut firings)?;
        }
        Ok(!firings.is_empty())
    }
}
