//! What a run should cover in the source, and the rewritten source that records what it did cover.
//!
//! A *criterion* is a kind of thing to cover, and an *obligation* is one such thing. A *probe* is a
//! call that is added to the source and writes an *event* when it runs. An obligation is met once
//! one of its events is in the record.

mod obligations;
mod probes;

use std::collections::{BTreeSet, HashSet};

use crate::extent::SourceLine;
use crate::flow::{CallId, CouplingSequence, Flows};
pub use probes::InstrumentedSource;
pub(crate) use probes::{ProbePlan, Rewriter, instrument};

/// The name of each criterion, and what it asks for.
pub const CRITERIA: [(&str, &str); 7] = [
    ("du-pairs", "each definition of a field with each use that it reaches"),
    ("ACS", "each coupling sequence"),
    ("APC", "each coupling sequence with each class"),
    ("ACDU", "each last definition with each first use in a coupling sequence"),
    ("APDU", "each of those with each class"),
    ("throws", "each explicit throw"),
    ("handlers", "each exception handler"),
];

/// One thing that a run should cover.
pub struct Obligation {
    /// One of the names in [`CRITERIA`].
    pub criterion: &'static str,
    pub description: String,
    pub places: Vec<SourceLine>,
    /// Any one of these lines in the record of a run meets the obligation.
    events: Vec<String>,
}

impl Obligation {
    /// `record` has the lines that the probes wrote.
    pub fn is_met(&self, record: &HashSet<&str>) -> bool {
        self.events.iter().any(|event| record.contains(event.as_str()))
    }
}

/// A coupling sequence: two calls on one variable, of which the second can use what the first
/// defined.
pub struct Coupling {
    /// The method that has the calls.
    pub method: String,
    pub variable: String,
    /// The fields through which the calls are coupled.
    pub fields: BTreeSet<String>,
    pub calls: [CallSet; 2],
}

/// A call, and its polymorphic call set.
pub struct CallSet {
    pub name: String,
    pub place: SourceLine,
    /// The methods that the call can run, over all the classes that its variable can hold.
    pub targets: BTreeSet<String>,
}

/// The coupling sequences of the subject, as users see them.
pub(crate) fn couplings(flows: &Flows) -> Vec<Coupling> {
    flows.coupling_sequences().iter().map(|sequence| describe(flows, sequence)).collect()
}

fn describe<'h>(flows: &Flows<'h>, sequence: &CouplingSequence<'h>) -> Coupling {
    let fields = sequence.paths.iter().map(|(_, pair)| flows.slot(pair.definition).name.into());
    Coupling {
        method: sequence.variable.method.qualified_name(),
        variable: sequence.variable.name.into(),
        fields: fields.collect(),
        calls: sequence.calls.map(|call| call_set(flows, sequence, call)),
    }
}

fn call_set<'h>(flows: &Flows<'h>, sequence: &CouplingSequence<'h>, call: CallId) -> CallSet {
    let call = &flows.calls[call];
    let callees = sequence.family.iter().flat_map(|&class| flows.callees(class, call));
    CallSet {
        name: call.name.into(),
        place: SourceLine { file: sequence.variable.method.file_position, line: call.node.line() },
        targets: callees.filter_map(|callee| Some(callee.method()?.qualified_name())).collect(),
    }
}
