//! The anomalies in which an override leaves an ancestor's state behind.
//!
//! - `state-definition`: the override leaves out a field that the overridden method sets, and
//!   another method reads that field.
//! - `visibility`: the override calls the inherited method to set a private field, and a class in
//!   between does not pass the call on.
//!
//! A *duty* of a method is a definition of a field that the method is there to make.

use std::iter::successors;

use super::{Anomaly, ClassSearch, note_in_method};
use crate::flow::{AccessId, CallSite, CallTarget, FieldSlot, FlowSummary};
use crate::hierarchy::MethodRef;

impl<'h> ClassSearch<'_, 'h> {
    /// At most one anomaly for each override in the class.
    pub(super) fn faulty_overrides(&self) -> Vec<Anomaly> {
        let mut anomalies = Vec::new();
        for method in self.class.methods() {
            let Some(overridden) = method.overridden() else { continue };
            let mut duties = self.duties(overridden).into_iter();
            let forgotten = duties.find_map(|duty| self.forgotten_duty(method, overridden, duty));
            anomalies.extend(forgotten.or_else(|| self.cut_off_call(method, overridden)));
        }
        anomalies
    }

    /// The duties of a method, on an object of the class that declares it.
    fn duties(&self, method: MethodRef<'h>) -> Vec<AccessId> {
        let summary = self.summary_in_declaring_class(method);
        let mut duties = Vec::from_iter(summary.last_definitions.iter().copied());

        // A query that only sometimes sets a field is filling a cache.
        if returns_answer(method) {
            duties.retain(|&duty| summary.always_defined.contains(&self.flows.slot(duty)));
        }
        duties
    }

    /// Whether it is certain that a call returns, and leaves a field as it was.
    fn leaves_unchanged(&self, slot: FieldSlot<'h>, summary: &FlowSummary) -> bool {
        // An object that the call so much as reads could be changed unseen.
        let is_immutable = slot.declaration().is_some_and(|field| self.rules().is_immutable(field));
        let may_change =
            if is_immutable { self.defines(slot, summary) } else { self.touches(slot, summary) };
        summary.can_return && !summary.is_opaque && !may_change
    }

    /// The `state-definition` anomaly, if `method` does not do a duty of the method it overrides.
    fn forgotten_duty(
        &self,
        method: MethodRef<'h>,
        overridden: MethodRef<'h>,
        duty: AccessId,
    ) -> Option<Anomaly> {
        let slot = self.flows.slot(duty);
        let summary = self.summary(method);

        // An empty override, or an override that only gives an answer, means to do nothing.
        let acts = method.is_constructor() || !summary.last_definitions.is_empty();
        // Setting a second field of the same name is reported as `hidden-variable`.
        let sets_hiding_field =
            || self.hiding_slot(slot).is_some_and(|hiding| self.defines(hiding, &summary));
        if !acts
            || self.is_supplied_by_class(method, slot)
            || self.is_deliberate(method, overridden, duty)
            || !self.leaves_unchanged(slot, &summary)
            || sets_hiding_field()
        {
            return None;
        }

        let reader = self.reader_of(slot, |candidate| {
            candidate != method && !self.summary(candidate).is_opaque
        })?;
        let message = format!(
            "`{}` does not set `{}`, as the method that it overrides does, and `{}` reads it",
            method.qualified_name(),
            slot.name,
            reader.method.qualified_name()
        );
        let omission = format!("leaves `{}` as it was", slot.name);
        let places = vec![
            note_in_method(method, method.name_node(), &omission),
            self.note_at_access(duty),
            self.note_at_access(reader.used),
        ];
        let routines = [method.into(), reader.method.into()];
        Some(self.anomaly("state-definition", slot, message, places, &routines))
    }

    /// Whether `method` need not set a field, because the class has a property of its name, or a
    /// class attribute that serves as its initial value.
    fn is_supplied_by_class(&self, method: MethodRef, slot: FieldSlot<'h>) -> bool {
        if self.class.frontend().objects.members_are_declared {
            return false;
        }
        let lineage = self.class.lineage();
        let has_attribute = lineage.field(slot.name).is_some_and(|field| field.is_static);
        !lineage.callees(slot.owner, slot.name, 0).is_empty()
            || (method.is_constructor() && has_attribute)
    }

    /// Whether there are signs that `method` has another way of doing a duty of `overridden`.
    fn is_deliberate(
        &self,
        method: MethodRef<'h>,
        overridden: MethodRef<'h>,
        duty: AccessId,
    ) -> bool {
        let duty = &self.flows.accesses[duty];
        let new_summary = self.summary(method);
        let old_summary = self.summary_in_declaring_class(overridden);

        // An object of the project that the method works through may call back.
        let mut calls = self.flows.calls.iter();
        if calls.any(|call| call.method == Some(method) && is_on_collaborator(method, call)) {
            return true;
        }

        let is_set_by_another_method = self.flows.accesses.iter().any(|access| {
            access.slot == duty.slot
                && access.is_definition()
                && access.class == self.class
                && access.method.is_some_and(|setter| !setter.is_constructor())
        });
        // A plain assignment that always happens is the strongest evidence of a duty.
        if old_summary.always_defined.contains(&duty.slot) && self.rules().is_assigned(duty.node) {
            return is_set_by_another_method && method.is_constructor();
        }

        let mut old_definitions = old_summary.last_definitions.iter();
        let does_some_of_the_work =
            old_definitions.any(|&old| self.defines(self.flows.slot(old), &new_summary));
        is_set_by_another_method || does_some_of_the_work || duty.method != Some(overridden)
    }

    /// The `visibility` anomaly, if `method` calls the method `between` that it overrides, and that
    /// does not pass the call on to an ancestor's method which sets a private field.
    fn cut_off_call(&self, method: MethodRef<'h>, between: MethodRef<'h>) -> Option<Anomaly> {
        let summary = self.summary(method);
        let upward_call = summary.calls.iter().find_map(|&(id, callee)| {
            let call = &self.flows.calls[id];
            let is_upward = call.method == Some(method) && call.target != CallTarget::This;
            (is_upward && callee == between.into()).then_some(call)
        })?;

        let farther_methods = successors(between.overridden(), |farther| farther.overridden());
        for duty in farther_methods.flat_map(|farther| self.duties(farther)) {
            let slot = self.flows.slot(duty);
            if slot.owner.is_none() {
                continue;
            }
            let Some(reader) = self.reader_of(slot, |candidate| candidate != method) else {
                continue;
            };
            // A field that has an owner and no declaration is private by its name.
            let is_private = slot.declaration().is_none_or(|field| field.is_private);
            if !is_private || !self.leaves_unchanged(slot, &summary) {
                continue;
            }

            let message = format!(
                "`{}` cannot reach `{}`, which sets the private `{}`: its call stops at `{}`",
                method.qualified_name(),
                self.flows.member_name(duty),
                slot.name,
                between.qualified_name()
            );
            let places = vec![
                note_in_method(method, upward_call.node, "calls the inherited method"),
                note_in_method(between, between.name_node(), "does not pass the call on"),
                self.note_at_access(duty),
                self.note_at_access(reader.used),
            ];
            let routines = [method.into(), reader.method.into()];
            return Some(self.anomaly("visibility", slot, message, places, &routines));
        }
        None
    }
}

/// Whether a method returns a value other than its object.
fn returns_answer(method: MethodRef) -> bool {
    let returns = method.body_nodes().into_iter().filter(|node| node.is("return_statement"));
    returns
        .flat_map(|statement| statement.children())
        .any(|value| value.text() != method.self_name())
}

/// Whether a call in a method is made on a field that holds an object of the project.
fn is_on_collaborator<'h>(method: MethodRef<'h>, call: &CallSite<'h>) -> bool {
    if call.variable_name().is_none() {
        return false;
    }
    let Some(variable) = call.receiver().and_then(|receiver| method.variable(receiver)) else {
        return false;
    };
    let is_field = method.local_variable(variable.name(), call.node.start()).is_none();
    is_field && method.class_of(variable).is_some()
}
