//! The `construction` anomaly: an ancestor's constructor calls an override, which uses a field that
//! the subclass sets only later.
//!
//! A *use* reads a field, and a *definition* writes it. A *slot* identifies the field. A routine's
//! *summary* lists what a call of it does to fields, and is *opaque* if the call may do more.

use super::{Anomaly, ClassSearch};
use crate::extent::SourceLine;
use crate::flow::{AccessId, CallSite, CallTarget, FieldSlot, FlowSummary, Routine};
use crate::hierarchy::{ClassRef, MethodRef};
use crate::names::last_name;
use crate::tree::SyntaxNode;

/// A call from the code of a class that runs a method of a subclass.
struct DownCall<'f, 'h> {
    site: &'f CallSite<'h>,
    caller: ClassRef<'h>,
    callee: MethodRef<'h>,
}

impl<'f, 'h> ClassSearch<'f, 'h> {
    /// An anomaly for each use that comes too early while an object of the class is made.
    pub(super) fn early_uses(&self) -> Vec<Anomaly> {
        let mut anomalies = Vec::new();
        for constructor in self.flows.constructors(self.class) {
            for &used in &self.summary(constructor).unset_uses {
                anomalies.extend(self.early_use(constructor, used));
            }
        }
        anomalies
    }

    /// The anomaly, if any, for a use that no definition reaches while a constructor runs.
    fn early_use(&self, constructor: Routine<'h>, used: AccessId) -> Option<Anomaly> {
        let summary = self.summary(constructor);
        let slot = self.flows.slot(used);
        let user = self.flows.accesses[used].method?;

        let definitions_by_class = summary.last_definitions.iter().filter(|&&definition| {
            let access = &self.flows.accesses[definition];
            access.class == self.class && access.gives_value()
        });
        let late_definition = self.access_to(slot, definitions_by_class)?;

        // Where any code can add a field, the code that is not followed may have set this field.
        let may_be_set_unseen =
            summary.is_opaque && !self.class.frontend().objects.members_are_declared;
        if self.has_early_value(slot) || may_be_set_unseen || self.allows_for_unset(user, slot) {
            return None;
        }

        let DownCall { site, caller, callee } = self.down_call_to(used, &summary)?;
        let message = format!(
            "the constructor of `{}` calls `{}`, which reads `{}` before `{}` has set it",
            caller.name,
            callee.qualified_name(),
            slot.name,
            self.class.name
        );
        let call_place = SourceLine { file: caller.file_position(), line: site.node.line() };
        let places = vec![
            self.note_at_access(used),
            (call_place, format!("`{}` calls `{}`", caller.name, site.name)),
            self.note_at_access(late_definition),
        ];
        Some(self.anomaly("construction", slot, message, places, &[constructor]))
    }

    /// Whether a field can be read before the constructor sets it.
    fn has_early_value(&self, slot: FieldSlot<'h>) -> bool {
        let field = match slot.owner {
            Some(_) => slot.declaration(),
            None => self.class.lineage().field(slot.name),
        };
        field.is_some_and(|field| self.rules().has_value_before_construction(field))
    }

    /// Whether a method seems to allow for a field that has no value yet.
    fn allows_for_unset(&self, method: MethodRef, slot: FieldSlot) -> bool {
        method.body_nodes().into_iter().any(|node| {
            tests_flag(node, slot.name) || self.rules().guards_against_unset(node, slot.name)
        })
    }

    /// The call within a constructor by which an ancestor reaches the override that has a use.
    fn down_call_to(
        &self,
        used: AccessId,
        constructor: &FlowSummary<'h>,
    ) -> Option<DownCall<'f, 'h>> {
        constructor.calls.iter().find_map(|&(id, routine)| {
            let site = &self.flows.calls[id];
            let caller = site.class?;
            let callee = routine.method()?;
            let leads_to_use = site.target == CallTarget::This
                && callee.class?.ancestors().contains(caller)
                && self.summary(callee).unset_uses.contains(&used);
            leads_to_use.then_some(DownCall { site, caller, callee })
        })
    }
}

/// Whether a node branches on nothing but a field, as in `if (ready)` or `if (!this.ready)`.
fn tests_flag(node: SyntaxNode, field_name: &str) -> bool {
    if !node.is("if_statement ternary_expression") {
        return false;
    }
    let Some(condition) = node.field_of_kind("condition", "parenthesized_expression") else {
        return false;
    };
    last_name(condition.text().trim_matches(['(', ')', '!'])) == field_name
}
