//! Summaries: what one call does to the fields of an object of a given class, at any depth.
//!
//! A *definition* gives a field a value or changes that in place, and a *use* reads it. The same
//! method can have another summary for each class, since the calls in it dispatch differently.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::walk::FlowWalk;
use super::{AccessId, AccessKind, AccessTime, CallId, FieldSlot, Flows, Routine};
use crate::hierarchy::ClassRef;

/// A definition of a field, and a use that its value can reach.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct DefUse {
    pub definition: AccessId,
    pub used: AccessId,
}

#[derive(Default)]
pub struct FlowSummary<'h> {
    /// Every access that the call can make.
    pub accesses: BTreeSet<AccessId>,
    /// Each further call on the object, with a routine that it may run.
    pub calls: BTreeSet<(CallId, Routine<'h>)>,
    /// The uses that may see a value from before the call.
    pub exposed_uses: BTreeSet<AccessId>,
    /// The exposed uses that may be the call's first access to their field.
    pub first_uses: BTreeSet<AccessId>,
    /// The exposed uses that no definition within the call can reach.
    pub unset_uses: BTreeSet<AccessId>,
    /// The definitions that may stand when the call returns.
    pub last_definitions: BTreeSet<AccessId>,
    /// The fields that the call has defined whenever it returns.
    pub always_defined: BTreeSet<FieldSlot<'h>>,
    /// The fields that the call has defined or used whenever it returns.
    pub always_accessed: BTreeSet<FieldSlot<'h>>,
    /// The pairs whose definition and use are both within the call.
    pub pairs: BTreeSet<DefUse>,
    pub can_return: bool,
    /// Whether the call may do more than is listed here.
    pub is_opaque: bool,
}

impl<'h> FlowSummary<'h> {
    /// The summary of code that returns at once.
    fn idle() -> FlowSummary<'h> {
        FlowSummary { can_return: true, ..FlowSummary::default() }
    }

    /// The summary of code that makes one access.
    pub(super) fn of_access(
        access: AccessId,
        slot: FieldSlot<'h>,
        kind: AccessKind,
    ) -> FlowSummary<'h> {
        let mut summary = FlowSummary::idle();
        summary.accesses.insert(access);
        summary.always_accessed.insert(slot);
        match kind {
            AccessKind::Definition => {
                summary.last_definitions.insert(access);
                summary.always_defined.insert(slot);
            }
            AccessKind::Use => {
                summary.exposed_uses.insert(access);
                summary.first_uses.insert(access);
                summary.unset_uses.insert(access);
            }
        }
        summary
    }
}

impl<'h> Flows<'h> {
    /// What a routine does to an object of a class. A recursive call is taken to do nothing.
    pub fn summary(
        &self,
        class: ClassRef<'h>,
        routine: impl Into<Routine<'h>>,
    ) -> Rc<FlowSummary<'h>> {
        let routine = routine.into();
        if routine.method().is_some_and(|method| !method.has_body()) {
            return Rc::new(FlowSummary { is_opaque: true, ..FlowSummary::idle() });
        }
        match self.summaries.borrow().get(&(class, routine)) {
            Some(Some(known)) => return known.clone(),
            Some(None) => return Rc::new(FlowSummary::idle()),
            None => {}
        }

        self.summaries.borrow_mut().insert((class, routine), None);
        let summary = Rc::new(FlowWalk::summarise(self, class, routine));
        self.summaries.borrow_mut().insert((class, routine), Some(summary.clone()));
        summary
    }

    /// Each definition with each use that it can reach on an object of a class, by any sequence of
    /// calls of its methods.
    pub fn def_use_pairs(&self, class: ClassRef<'h>) -> BTreeSet<DefUse> {
        let mut pairs = BTreeSet::new();
        let mut last_definitions = BTreeSet::<AccessId>::new();
        let mut exposed_uses = BTreeSet::<AccessId>::new();
        for constructor in self.constructors(class) {
            let summary = self.summary(class, constructor);
            pairs.extend(&summary.pairs);
            last_definitions.extend(&summary.last_definitions);
        }
        for method in self.entry_points(class) {
            let summary = self.summary(class, method);
            pairs.extend(&summary.pairs);
            last_definitions.extend(&summary.last_definitions);
            exposed_uses.extend(&summary.exposed_uses);
        }

        // Any method can be called after any other, or after any constructor.
        for &definition in &last_definitions {
            for &used in &exposed_uses {
                if self.slot(definition) == self.slot(used) {
                    pairs.insert(DefUse { definition, used });
                }
            }
        }

        pairs.retain(|pair| self.can_be_probed(pair.definition));
        pairs
    }

    fn can_be_probed(&self, definition: AccessId) -> bool {
        let access = &self.accesses[definition];
        // Nothing flows from an inlined constant at run time, and a probe would make it no
        // constant.
        let is_inlined =
            access.slot.declaration().is_some_and(|field| self.language.flow.is_inlined(field));
        !is_inlined && !matches!(access.time, AccessTime::Generated)
    }
}
