//! The `type-use` anomaly: a subclass only adds methods, and a method that it inherits changes the
//! state that those rely on. The usual example is a stack that extends a vector.
//!
//! There are two ways to see it. In a *bypass*, the subclass keeps a *companion* field in step with
//! an inherited field, and an inherited method changes only the latter. In an *interleaving*, a
//! client calls an inherited method between two added methods, by way of the parent's type.

use super::{Anomaly, ClassSearch, FieldReader, note_in_method};
use crate::flow::{AccessId, CallSite, FieldSlot, Flows, VariableKey};
use crate::hierarchy::{ClassRef, MethodRef, VariableRef};
use crate::model::Visibility;

impl<'h> ClassSearch<'_, 'h> {
    /// Whether the class itself declares a method, and that overrides nothing.
    fn is_added(&self, method: MethodRef) -> bool {
        method.class == Some(self.class) && method.overridden().is_none()
    }

    /// At most one bypass for each inherited method that clients can call.
    pub(super) fn bypasses(&self) -> Vec<Anomaly> {
        let mut anomalies = Vec::new();
        for method in self.entry_points() {
            if method.class == Some(self.class) || method.visibility == Visibility::Protected {
                continue;
            }
            let summary = self.summary(method);
            let mut changes = summary.last_definitions.iter();
            anomalies.extend(changes.find_map(|&change| self.bypass(method, change)));
        }
        anomalies
    }

    /// The bypass, if the definition `change` in an inherited method leaves a companion behind.
    fn bypass(&self, inherited: MethodRef<'h>, change: AccessId) -> Option<Anomaly> {
        let changed = self.flows.slot(change);
        let inherited_summary = self.summary(inherited);

        let mut writers = self.entry_points();
        writers.retain(|&method| {
            method.class == Some(self.class) && self.defines(changed, &self.summary(method))
        });
        let writer = *writers.first()?;
        if inherited_summary.is_opaque || !writers.iter().all(|&method| self.is_added(method)) {
            return None;
        }
        // A method that only resets the two fields does not tie them together.
        let writer_summary = self.summary(writer);
        self.access_to(changed, &writer_summary.exposed_uses)?;

        for &definition in &writer_summary.last_definitions {
            let companion = self.flows.slot(definition);
            let is_left_behind = self.is_only_accessed_by_class(companion)
                && writers.iter().all(|&method| self.defines(companion, &self.summary(method)))
                && !self.touches(companion, &inherited_summary);
            if !is_left_behind {
                continue;
            }
            let Some(reader) = self.reader_of_both(companion, changed, writer) else { continue };
            let Some(update) = self.definition_of(companion, &writer_summary) else { continue };

            let message = format!(
                "`{}` keeps `{}` in step with `{}`, but the inherited `{}` changes only `{}`",
                self.class.name,
                companion.name,
                changed.name,
                inherited.qualified_name(),
                changed.name
            );
            let places = [reader.used, update, change].map(|access| self.note_at_access(access));
            let routines = [writer.into(), inherited.into(), reader.method.into()];
            return Some(self.anomaly("type-use", changed, message, places.into(), &routines));
        }
        None
    }

    fn is_only_accessed_by_class(&self, slot: FieldSlot<'h>) -> bool {
        self.flows.accesses.iter().all(|access| access.slot != slot || access.class == self.class)
    }

    /// An added method, other than `writer`, that reads a companion on the same line as the
    /// inherited field. Without such a line, the companion may be a mere count of calls.
    fn reader_of_both(
        &self,
        companion: FieldSlot<'h>,
        inherited: FieldSlot<'h>,
        writer: MethodRef<'h>,
    ) -> Option<FieldReader<'h>> {
        for method in self.entry_points() {
            if !self.is_added(method) || method == writer {
                continue;
            }
            for &used in &self.summary(method).exposed_uses {
                if self.flows.slot(used) == companion && self.is_read_beside(inherited, used) {
                    return Some(FieldReader { method, used });
                }
            }
        }
        None
    }

    /// Whether a field is read on the line of the access `anchor`, directly or through a call.
    fn is_read_beside(&self, slot: FieldSlot<'h>, anchor: AccessId) -> bool {
        let flows = self.flows;
        let Some(method) = flows.accesses[anchor].method else { return false };
        let summary = self.summary(method);
        let place = flows.place(anchor);

        let mut uses = summary.exposed_uses.iter();
        if uses.any(|&used| flows.slot(used) == slot && flows.place(used) == place) {
            return true;
        }
        summary.calls.iter().any(|&(call, callee)| {
            flows.calls[call].node.line() == place.line
                && self.access_to(slot, &self.summary(callee).exposed_uses).is_some()
        })
    }

    /// The method that a call runs on an object of the class, if there is exactly one.
    fn only_callee(&self, call: &CallSite<'h>) -> Option<MethodRef<'h>> {
        match self.flows.callees(self.class, call)[..] {
            [callee] => callee.method(),
            _ => None,
        }
    }

    /// The interleaving, if the calls `before` and `after` run added methods that share a field,
    /// and the call `between` runs an inherited method that changes it.
    fn interleaving(
        &self,
        before: &CallSite<'h>,
        between: &CallSite<'h>,
        after: &CallSite<'h>,
    ) -> Option<Anomaly> {
        let writer = self.only_callee(before)?;
        let inherited = self.only_callee(between)?;
        let reader = self.only_callee(after)?;
        if !self.is_added(writer) || !self.is_added(reader) || inherited.class == Some(self.class) {
            return None;
        }

        let written = self.summary(writer);
        let changed = self.summary(inherited);
        let read = self.summary(reader);
        let (change, used) = changed.last_definitions.iter().find_map(|&change| {
            let slot = self.flows.slot(change);
            self.access_to(slot, &written.last_definitions)?;
            Some((change, self.access_to(slot, &read.exposed_uses)?))
        })?;

        let slot = self.flows.slot(change);
        let message = format!(
            "between `{}` and `{}`, a `{}` is used as its parent, and `{}` changes the `{}` that \
             they share",
            before.name,
            after.name,
            self.class.name,
            inherited.qualified_name(),
            slot.name
        );
        let places = vec![
            note_in_method(between.method?, between.node, &format!("calls `{}`", between.name)),
            self.note_at_access(change),
            self.note_at_access(used),
        ];
        let routines = [writer.into(), inherited.into(), reader.into()];
        Some(self.anomaly("type-use", slot, message, places, &routines))
    }

    /// The first interleaving of `between` with some `calls` on the object. It counts as made at a
    /// byte offset of the method that has those calls.
    fn first_interleaving(
        &self,
        calls: &[&CallSite<'h>],
        between: &CallSite<'h>,
        offset: usize,
    ) -> Option<Anomaly> {
        let (earlier, later) =
            calls.split_at(calls.partition_point(|call| call.node.start() < offset));
        earlier.iter().find_map(|before| {
            later.iter().find_map(|after| self.interleaving(before, between, after))
        })
    }
}

/// A variable that is handed an object under the type of an ancestor of the object's class.
struct Upcast<'h> {
    variable: VariableKey<'h>,
    /// The byte offset at which the object is handed over.
    offset: usize,
}

/// The local variables and the callees' parameters that are handed the object of `class` that is in
/// the variable `source`, and that have the type of an ancestor.
fn upcasts<'h>(flows: &Flows<'h>, source: VariableKey<'h>, class: ClassRef<'h>) -> Vec<Upcast<'h>> {
    let mut upcasts = Vec::new();
    let mut add_if_wider = |method: MethodRef<'h>, variable: VariableRef<'h>, offset: usize| {
        if method.class_of(variable).is_some_and(|declared| class.ancestors().contains(declared)) {
            upcasts
                .push(Upcast { variable: VariableKey { method, name: variable.name() }, offset });
        }
    };

    for local in source.method.locals() {
        if local.value_text() == Some(source.name)
            && let Some(value) = local.value()
        {
            add_if_wider(source.method, local, value.start());
        }
    }
    for call in source.method.invocations() {
        let position = call.arguments.iter().position(|argument| argument.text() == source.name);
        // The callee is known only if no other method has its name.
        if let Some(position) = position
            && let &[callee] = flows.index.methods_named(call.name.text())
            && let Some(parameter) = callee.parameters().nth(position)
        {
            add_if_wider(callee, parameter, call.arguments[position].start());
        }
    }
    upcasts
}

/// The interleavings in the methods of the subject.
pub fn in_clients(flows: &Flows) -> Vec<Anomaly> {
    let calls_by_variable = flows.calls_by_variable();
    let mut anomalies = Vec::new();
    for (&variable, calls) in &calls_by_variable {
        let client = variable.method;
        if calls.len() < 2 || !flows.index.is_subject(client.file_position, client.span.start) {
            continue;
        }
        let declaration = calls[0].receiver().and_then(|receiver| client.variable(receiver));
        let Some(class) = declaration.and_then(|declared| client.class_of(declared)) else {
            continue;
        };

        let search = ClassSearch { flows, class };
        for upcast in upcasts(flows, variable, class) {
            let Some(wider_calls) = calls_by_variable.get(&upcast.variable) else { continue };
            for between in wider_calls {
                // A call in another method happens when the object is handed to that method.
                let is_in_client = upcast.variable.method == client;
                let offset = if is_in_client { between.node.start() } else { upcast.offset };
                anomalies.extend(search.first_interleaving(calls, between, offset));
            }
        }
    }
    anomalies
}
