//! Overrides and declarations that leave an ancestor's state behind: `state-definition`, `visibility` and
//! `hidden-variable`.

use super::{Anomaly, Search};
use crate::flow::{Moment, Routine, Slot, Summary, Target, storing};
use crate::outline::{Invocation, Place, Role};
use crate::python::is_target;
use crate::tree::{Node, among};

impl<'a> Search<'_, '_, 'a> {
    /// What a method is there to define, on an object of its own class. A query that fills a cache defines nothing.
    fn duties(&self, method: usize) -> Vec<usize> {
        let own = &self.flows.outline.methods[method];
        let Some(summary) = own.class.map(|class| self.flows.summary(class, method)) else {
            return Vec::new();
        };
        let mut returns = own
            .body
            .map(Node::descendants)
            .unwrap_or_default()
            .into_iter()
            .filter(|it| it.kind() == "return_statement");
        let is_query = returns.any(|it| it.children().iter().any(|value| value.text() != own.this));
        summary
            .last
            .iter()
            .copied()
            .filter(|&at| !is_query || summary.defined.contains(&self.flows.accesses[at].slot))
            .collect()
    }

    /// Is it certain that a call returns and leaves a field as it was? An object that it reads could be changed unseen.
    fn leaves(&self, summary: &Summary, slot: Slot) -> bool {
        let outline = self.flows.outline;
        let declared = slot
            .owner
            .and_then(|owner| outline.field(&[owner], slot.name))
            .and_then(|at| outline.fields[at].variable.declared);
        let is_value = declared.is_some_and(|it| {
            among("integral_type floating_point_type boolean_type", it.kind())
                || it.text() == "String"
        });
        let touch = if is_value {
            self.definition(summary, slot)
        } else {
            self.among(&summary.accesses, slot)
        };
        summary.can_return && !summary.is_opaque && touch.is_none()
    }

    /// The field of this class that hides one of an ancestor.
    fn hiding(&self, slot: Slot<'a>) -> Option<Slot<'a>> {
        let own = Slot { owner: Some(self.class), ..slot };
        (slot.owner.is_some() && own != slot && self.flows.accesses.iter().any(|it| it.slot == own))
            .then_some(own)
    }

    /// Are there signs that an override has its own way of doing what a definition did?
    fn is_deliberate(&self, method: usize, duty: usize) -> bool {
        let (flows, outline, slot) =
            (self.flows, self.flows.outline, self.flows.accesses[duty].slot);
        let (own, Some(above)) = (&outline.methods[method], outline.overridden(method)) else {
            return false;
        };
        let (ours, theirs) = (
            flows.summary(self.class, method),
            flows.summary(outline.methods[above].class.unwrap_or(self.class), above),
        );
        let sets_elsewhere = flows.accesses.iter().any(|it| {
            it.slot == slot
                && it.is_definition
                && it.class == self.class
                && it.method.is_some_and(|at| outline.methods[at].role != Role::Constructor)
        });
        // A part of the project that it works through may call back.
        let delegates = flows
            .calls
            .iter()
            .filter(|it| it.method == Some(method) && matches!(it.target, Target::Variable(_)))
            .any(|call| {
                let variable =
                    Invocation::of(call.node).and_then(|it| outline.variable(own, it.receiver?));
                variable.is_some_and(|it| {
                    own.variable(it.name, call.node.range().start).is_none()
                        && outline.class_of(own, it).is_some()
                })
            });
        // Other definitions are weaker evidence than a plain assignment that always happens.
        let node = flows.accesses[duty].node;
        let is_plain =
            theirs.defined.contains(&slot) && (is_target(node) || storing(node).is_some());
        let does_the_rest =
            theirs.last.iter().any(|&at| self.definition(&ours, flows.accesses[at].slot).is_some());
        delegates
            || (sets_elsewhere && (!is_plain || own.role == Role::Constructor))
            || (!is_plain && (does_the_rest || flows.accesses[duty].method != Some(above)))
    }

    fn forgotten(&self, method: usize, duty: usize) -> Option<Anomaly> {
        let (outline, slot) = (self.flows.outline, self.flows.accesses[duty].slot);
        let (own, summary) = (&outline.methods[method], self.flows.summary(self.class, method));
        let is_constructor = own.role == Role::Constructor;
        // An empty override, or one that only gives an answer, means to do nothing.
        let acts = is_constructor || !summary.last.is_empty();
        let is_replaced = !outline.is_java() && {
            let lineage = &outline.classes[self.class].lineage;
            !outline.callees(lineage, slot.name, 0).is_empty()
                || (is_constructor
                    && outline
                        .field(lineage, slot.name)
                        .is_some_and(|at| outline.fields[at].is_static))
        };
        if !acts
            || is_replaced
            || self.is_deliberate(method, duty)
            || !self.leaves(&summary, slot)
            || self.hiding(slot).is_some_and(|it| self.definition(&summary, it).is_some())
        {
            return None;
        }
        let is_inherited =
            |reader: usize| reader != method && !self.flows.summary(self.class, reader).is_opaque;
        let (reader, used) = self.reader(slot, is_inherited)?;
        let message = format!(
            "`{}` does not set `{}`, as the method that it overrides does, and `{}` reads it",
            outline.qualified(method),
            slot.name,
            outline.qualified(reader)
        );
        let places = vec![
            self.at_method(method, &format!("leaves `{}` as it was", slot.name)),
            self.at_access(duty),
            self.at_access(used),
        ];
        Some(self.anomaly("state-definition", slot, message, places, &[method, reader]))
    }

    /// A method calls the inherited one to set a private field, and one in between does not pass the call on.
    fn cut_off(&self, method: usize, between: usize) -> Option<Anomaly> {
        let (outline, summary) = (self.flows.outline, self.flows.summary(self.class, method));
        let is_upward = |at: usize| {
            self.flows.calls[at].method == Some(method)
                && self.flows.calls[at].target != Target::This
        };
        let &(call, _) =
            summary.calls.iter().find(|&&(at, callee)| callee == between && is_upward(at))?;
        let mut above =
            std::iter::successors(outline.overridden(between), |&it| outline.overridden(it))
                .flat_map(|it| self.duties(it));
        above.find_map(|duty| {
            let slot = self.flows.accesses[duty].slot;
            let is_private = outline
                .field(&[slot.owner?], slot.name)
                .is_none_or(|at| outline.fields[at].is_private);
            let (reader, used) = self
                .reader(slot, |it| it != method)
                .filter(|_| is_private && self.leaves(&summary, slot))?;
            let message = format!(
                "`{}` cannot reach `{}`, which sets the private `{}`: its call stops at `{}`",
                outline.qualified(method),
                self.flows.member(duty),
                slot.name,
                outline.qualified(between)
            );
            let place = Place {
                file: outline.methods[method].file,
                line: self.flows.calls[call].node.line(),
            };
            let upward =
                (place, format!("`{}` calls the inherited method", outline.qualified(method)));
            let places = vec![
                upward,
                self.at_method(between, "does not pass the call on"),
                self.at_access(duty),
                self.at_access(used),
            ];
            Some(self.anomaly("visibility", slot, message, places, &[method, reader]))
        })
    }

    pub(super) fn undefined_state(&self) -> Vec<Anomaly> {
        let outline = self.flows.outline;
        let found = |(method, _)| {
            let above = outline.overridden(method)?;
            let forgotten =
                self.duties(above).into_iter().find_map(|duty| self.forgotten(method, duty));
            forgotten.or_else(|| self.cut_off(method, above))
        };
        outline.methods_of(self.class).filter_map(found).collect()
    }

    /// One routine sets only one of two fields of the same name, and a method reads only the other.
    fn crossed(&self, writer: Routine, [written, read]: [Slot<'a>; 2]) -> Option<Anomaly> {
        let (flows, summary) = (self.flows, self.flows.summary(self.class, writer));
        let definition = self.definition(&summary, written)?;
        let is_misled = |it: usize| {
            it != writer && self.among(&flows.summary(self.class, it).accesses, written).is_none()
        };
        let (reader, used) = self.reader(read, is_misled)?;
        let [new, old] = [written, read]
            .map(|it| it.owner.map_or("", |owner| &flows.outline.classes[owner].name));
        let message = format!(
            "there are two fields `{}`: `{}` sets that of `{new}`, and `{}` reads that of `{old}`",
            written.name,
            flows.member(definition),
            flows.outline.qualified(reader)
        );
        Some(self.anomaly(
            "hidden-variable",
            written,
            message,
            vec![self.at_access(definition), self.at_access(used)],
            &[writer, reader],
        ))
    }

    fn hidden_variable(&self, hidden: Slot<'a>, own: Slot<'a>) -> Option<Anomaly> {
        let (flows, outline) = (self.flows, self.flows.outline);
        let [theirs, ours] = [hidden, own]
            .map(|it| outline.field(it.owner.as_slice(), it.name).map(|at| &outline.fields[at]));
        let is_private = theirs.is_none_or(|it| it.is_private);
        // A private namesake is a matter of chance, unless one method takes another's place to set or read it.
        let stands_in = |method: usize| {
            outline.overridden(method).is_some_and(|above| {
                let class = outline.methods[above].class.unwrap_or(self.class);
                self.among(&flows.summary(class, above).accesses, hidden).is_some()
                    && self.among(&flows.summary(self.class, method).accesses, own).is_some()
            })
        };
        if is_private && !flows.entries(self.class).into_iter().any(stands_in) {
            return None;
        }
        let alone = |writer: usize, [written, read]: [Slot<'a>; 2]| {
            let summary = flows.summary(self.class, writer);
            (!summary.is_opaque && self.definition(&summary, read).is_none())
                .then(|| self.crossed(writer, [written, read]))?
        };
        let by_method = [[own, hidden], [hidden, own]].into_iter().find_map(|slots| {
            flows.entries(self.class).into_iter().find_map(|it| alone(it, slots))
        });
        by_method.or_else(|| {
            let values = [theirs?, ours?].map(|it| it.variable.value.map(Node::text));
            // With no value of its own, it is a constructor that sets it.
            let is_literal = ours?
                .variable
                .value
                .is_none_or(|it| it.kind().ends_with("_literal") || among("true false", it.kind()));
            let constructor = *flows
                .constructors(self.class)
                .first()
                .filter(|_| !is_private && is_literal && values[0] != values[1])?;
            let is_declared =
                |at: usize| matches!(flows.accesses[at].moment, Moment::Declared { .. });
            self.among(&flows.summary(self.class, constructor).last, hidden)
                .filter(|&at| is_declared(at))?;
            self.crossed(constructor, [own, hidden])
        })
    }

    pub(super) fn hidden_variables(&self) -> Vec<Anomaly> {
        let ancestors = self.flows.outline.ancestors(self.class);
        let inherited = self
            .flows
            .accesses
            .iter()
            .map(|it| it.slot)
            .filter(|it| it.owner.is_some_and(|owner| ancestors.contains(&owner)));
        let slots: std::collections::BTreeSet<Slot> = inherited.collect();
        slots
            .into_iter()
            .filter_map(|hidden| self.hidden_variable(hidden, self.hiding(hidden)?))
            .collect()
    }
}
