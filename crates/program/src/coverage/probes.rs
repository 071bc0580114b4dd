//! Rewrites source so that it records what it does.
//!
//! This file decides what needs a probe, and applies the edits. Each language spells the probes,
//! as calls of a *runtime* from its folder in `drivers/`. A probe gives back the value that it is
//! passed, so it fits wherever that value did.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::{Obligation, obligations};
use crate::edit::{Edit, apply_edits};
use crate::flow::{CallId, CouplingSequence, FieldAccess, FieldSlot, Flows};
use crate::tree::SyntaxNode;

/// Source with probes in it, and what a run of it should cover.
#[derive(Default)]
pub struct InstrumentedSource {
    pub obligations: Vec<Obligation>,
    /// The new source of some texts of the extent, by their positions.
    pub sources: Vec<(usize, String)>,
    /// The path and the source of one more file that those need. Python's must exist on the disk.
    pub runtime: (PathBuf, String),
}

/// A throw or a handler of the subject.
pub struct ExceptionSite<'h> {
    /// The position of its file in the extent.
    pub file: usize,
    pub node: SyntaxNode<'h>,
}

/// What needs a probe.
pub struct ProbePlan<'f, 'h> {
    pub flows: &'f Flows<'h>,
    pub sequences: Vec<CouplingSequence<'h>>,
    /// A position here is the number that the site's probe reports.
    pub exception_sites: Vec<ExceptionSite<'h>>,
    /// The folder that the record is written to.
    pub folder: &'f Path,
}

/// An access to a field that needs a probe.
pub struct ProbedAccess<'f, 'h> {
    pub access: &'f FieldAccess<'h>,
    /// The start of the call of the runtime, up to its last argument, which is the object:
    /// `define(12, 3, `. The numbers are those of the access and of the field.
    pub open_call: String,
}

impl<'f, 'h> ProbePlan<'f, 'h> {
    /// Every access to a field through which some value can flow. Even an access that is in no pair
    /// needs a probe, since it may overwrite a definition.
    pub fn accesses(&self) -> Vec<ProbedAccess<'f, 'h>> {
        let slots = self.slots();
        let mut probed = Vec::new();
        for (id, access) in self.flows.accesses.iter().enumerate() {
            if let Ok(field_number) = slots.binary_search(&access.slot) {
                let function = if access.is_definition() { "define" } else { "use" };
                let open_call = format!("{function}({id}, {field_number}, ");
                probed.push(ProbedAccess { access, open_call });
            }
        }
        probed
    }

    /// The fields through which some value can flow, in order.
    fn slots(&self) -> Vec<FieldSlot<'h>> {
        let flows = self.flows;
        let mut slots = BTreeSet::new();
        for class in flows.index.subject_classes() {
            slots.extend(flows.def_use_pairs(class).iter().map(|pair| flows.slot(pair.used)));
        }
        for sequence in &self.sequences {
            slots.extend(sequence.paths.iter().map(|(_, pair)| flows.slot(pair.used)));
        }
        Vec::from_iter(slots)
    }

    /// The calls that are in a coupling sequence, each with the position of its file.
    pub fn coupled_calls(&self) -> BTreeMap<CallId, usize> {
        let mut calls = BTreeMap::new();
        for sequence in &self.sequences {
            let file = sequence.variable.method.file_position;
            calls.extend(sequence.calls.map(|call| (call, file)));
        }
        calls
    }

    /// The folder of the record, as a string literal that all the languages can read.
    pub fn quoted_folder(&self) -> String {
        serde_json::Value::from(self.folder.to_string_lossy()).to_string()
    }
}

/// Text to put before and after a node.
struct Wrap<'h> {
    node: SyntaxNode<'h>,
    before: String,
    after: String,
}

/// Gathers the text that is to be put around the nodes of each file.
#[derive(Default)]
pub struct Rewriter<'h> {
    wraps: BTreeMap<usize, Vec<Wrap<'h>>>,
}

impl<'h> Rewriter<'h> {
    /// Puts text around a node of the file at a position. Of two wraps around one node, the later
    /// goes outside.
    pub fn wrap(&mut self, file: usize, node: SyntaxNode<'h>, before: &str, after: &str) {
        let wrap = Wrap { node, before: before.to_owned(), after: after.to_owned() };
        self.wraps.entry(file).or_default().push(wrap);
    }

    /// The positions of the files that have a wrap so far.
    pub fn changed_files(&self) -> Vec<usize> {
        self.wraps.keys().copied().collect()
    }
}

/// A file's source with its wraps in place.
fn wrapped(source: &str, mut wraps: Vec<Wrap>) -> String {
    // Where several wraps meet at one position, the inner close first, and then the outer open
    // first.
    wraps.sort_by_key(|wrap| wrap.node.range().len());
    let closing = wraps.iter().map(|wrap| Edit::insert(wrap.node.end(), &wrap.after));
    let opening = wraps.iter().rev().map(|wrap| Edit::insert(wrap.node.start(), &wrap.before));
    apply_edits(source, 0..source.len(), closing.chain(opening).collect())
}

fn exception_sites<'h>(flows: &Flows<'h>) -> Vec<ExceptionSite<'h>> {
    let kinds = &flows.index.frontend().kinds;
    let mut sites = Vec::new();
    for (file, text) in flows.index.subject_texts() {
        for node in text.file.tree.root().descendants() {
            if (node.is(kinds.throw) || node.is(kinds.handler)) && text.is_subject_at(node.start())
            {
                sites.push(ExceptionSite { file, node });
            }
        }
    }
    sites
}

/// Adds probes that write their record to `folder`.
pub fn instrument(flows: &Flows, folder: &Path) -> InstrumentedSource {
    let sequences = flows.coupling_sequences();
    let plan = ProbePlan { flows, sequences, exception_sites: exception_sites(flows), folder };
    let obligations = obligations::list(&plan);

    let mut rewriter = Rewriter::default();
    let runtime = (flows.language.add_probes)(&plan, &mut rewriter);
    let rewrite =
        |(file, wraps): (usize, _)| (file, wrapped(&flows.index.texts[file].source, wraps));
    InstrumentedSource {
        obligations,
        sources: rewriter.wraps.into_iter().map(rewrite).collect(),
        runtime,
    }
}
