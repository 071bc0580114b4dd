//! Why sequences have not become regression tests.

use std::collections::{BTreeMap, BTreeSet};

use pertinent_binding::Denial;

/// Why one sequence was left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OmissionReason {
    /// A call has used a file, the network, another process or a fact of the machine.
    Contact,
    /// A thread, a finalizer or an exit handler was left with something to do.
    LaterWork,
    /// An argument tells of the machine.
    PrivateText,
}

/// What the program does outside any call, and so would do under any test. No test is written then.
#[derive(Clone, Debug)]
pub enum Obstacle {
    /// It has this effect outside its process as it loads.
    Loading(Denial),
    /// Loading leaves a thread or a timer with work in hand.
    BusyAfterLoading,
    /// It has this effect outside its process as that ends.
    Ending(Denial),
}

/// The sequences that were left out for one reason.
#[derive(Clone, Debug, Default)]
pub struct Omitted {
    pub sequences: usize,
    /// The names of the operations that were the cause.
    pub operations: BTreeSet<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Omissions {
    pub by_reason: BTreeMap<OmissionReason, Omitted>,
    pub obstacle: Option<Obstacle>,
}

impl Omissions {
    /// Counts one sequence, which was left out because of the operation with this name.
    pub(super) fn add(&mut self, reason: OmissionReason, operation: String) {
        let omitted = self.by_reason.entry(reason).or_default();
        omitted.sequences += 1;
        omitted.operations.insert(operation);
    }
}
