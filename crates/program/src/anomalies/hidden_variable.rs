//! The `hidden-variable` anomaly: a subclass declares a field again, and one routine sets only one
//! of the two fields while a method reads only the other.
//!
//! The ancestor's field is the *hidden* field, and the subclass's is the *hiding* field.

use std::collections::BTreeSet;

use super::{Anomaly, ClassSearch};
use crate::flow::{AccessTime, FieldSlot, Routine};
use crate::hierarchy::{ClassRef, MethodRef};

impl<'h> ClassSearch<'_, 'h> {
    /// At most one anomaly for each field that the class hides.
    pub(super) fn hidden_variables(&self) -> Vec<Anomaly> {
        let ancestors = self.class.ancestors();
        let slots = self.flows.accesses.iter().map(|access| access.slot);
        let inherited: BTreeSet<FieldSlot> = slots
            .filter(|slot| slot.owner.is_some_and(|owner| ancestors.contains(owner)))
            .collect();

        let anomaly_of = |hidden| self.hidden_variable(hidden, self.hiding_slot(hidden)?);
        inherited.into_iter().filter_map(anomaly_of).collect()
    }

    /// The field of this class that hides a field of an ancestor, if any code has it.
    pub(super) fn hiding_slot(&self, hidden: FieldSlot<'h>) -> Option<FieldSlot<'h>> {
        if hidden.owner? == self.class {
            return None;
        }
        let hiding = FieldSlot { owner: Some(self.class), name: hidden.name };
        self.flows.accesses.iter().any(|access| access.slot == hiding).then_some(hiding)
    }

    fn hidden_variable(&self, hidden: FieldSlot<'h>, hiding: FieldSlot<'h>) -> Option<Anomaly> {
        // The name of a private field may be used again by chance. It is no chance if an override
        // has the new field where the overridden method has the old.
        let is_private = hidden.declaration().is_none_or(|field| field.is_private);
        let exchanges_fields = |method: MethodRef<'h>| {
            method.overridden().is_some_and(|overridden| {
                self.touches(hidden, &self.summary_in_declaring_class(overridden))
                    && self.touches(hiding, &self.summary(method))
            })
        };
        if is_private && !self.entry_points().into_iter().any(exchanges_fields) {
            return None;
        }

        let by_method = self
            .set_alone_by_method(hiding, hidden)
            .or_else(|| self.set_alone_by_method(hidden, hiding));
        if by_method.is_some() || is_private {
            return by_method;
        }
        self.given_another_initial_value(hidden, hiding)
    }

    /// The anomaly, if a method sets the field `written` and certainly not the field `read`.
    fn set_alone_by_method(&self, written: FieldSlot<'h>, read: FieldSlot<'h>) -> Option<Anomaly> {
        self.entry_points().into_iter().find_map(|writer| {
            let summary = self.summary(writer);
            if summary.is_opaque || self.defines(read, &summary) {
                return None;
            }
            self.crossed_fields(writer.into(), written, read)
        })
    }

    /// The anomaly, if the subclass seems to declare the field only to give it another initial
    /// value, while the hidden field keeps the value of its declaration.
    fn given_another_initial_value(
        &self,
        hidden: FieldSlot<'h>,
        hiding: FieldSlot<'h>,
    ) -> Option<Anomaly> {
        let old_field = hidden.declaration()?;
        let new_field = hiding.declaration()?;
        // If the new field is declared with no value, then a constructor sets it.
        let is_plain = new_field.value().is_none_or(|value| self.rules().is_literal(value));
        if !is_plain || old_field.variable().value_text() == new_field.variable().value_text() {
            return None;
        }

        let constructor = *self.flows.constructors(self.class).first()?;
        let last = self.access_to(hidden, &self.summary(constructor).last_definitions)?;
        if !matches!(self.flows.accesses[last].time, AccessTime::Declared { .. }) {
            return None;
        }
        self.crossed_fields(constructor, hiding, hidden)
    }

    /// The anomaly, if `writer` sets the field `written`, and a method uses only the field `read`.
    fn crossed_fields(
        &self,
        writer: Routine<'h>,
        written: FieldSlot<'h>,
        read: FieldSlot<'h>,
    ) -> Option<Anomaly> {
        let definition = self.definition_of(written, &self.summary(writer))?;
        let reader = self.reader_of(read, |candidate| {
            writer != candidate.into() && !self.touches(written, &self.summary(candidate))
        })?;

        let message = format!(
            "there are two fields `{}`: `{}` sets that of `{}`, and `{}` reads that of `{}`",
            written.name,
            self.flows.member_name(definition),
            written.owner.map_or("", ClassRef::name),
            reader.method.qualified_name(),
            read.owner.map_or("", ClassRef::name),
        );
        let places = vec![self.note_at_access(definition), self.note_at_access(reader.used)];
        let routines = [writer, reader.method.into()];
        Some(self.anomaly("hidden-variable", written, message, places, &routines))
    }
}
