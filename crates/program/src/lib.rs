//! Static analyses of the source under test, in Python, Java or JavaScript. Nothing is run.
//!
//! [`Codebase`] is the entry point. Beneath it, the crate has three layers:
//!
//! 1. `sources` parses each file once, and the language's reader fills in the one `model` of it.
//! 2. `resolve` and `hierarchy` link the files: they find the class that a name stands for, and
//!    the members that a use can mean.
//! 3. The analyses are written once over the hierarchy: `change`, `fingerprint`, `mutants`, `flow`,
//!    `anomalies` and `coverage`.
//!
//! What is particular to a language lies in its folder, and `frontend` lists what a folder must
//! supply. Where an answer cannot be known, the crate gives the answer that has more tests run.

#![expect(
    clippy::mutable_key_type,
    reason = "a handle is compared by its position, and never by the caches that it points to"
)]

mod anomalies;
mod cache;
mod change;
mod coverage;
mod edit;
mod extent;
mod fingerprint;
mod flow;
mod frontend;
mod hierarchy;
mod java;
mod javascript;
mod model;
mod mutants;
mod names;
mod python;
mod resolve;
mod sources;
mod tree;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use anomalies::Anomaly;
use change::ChangeAnalysis;
pub use change::CodeChange;
pub use coverage::{CRITERIA, CallSet, Coupling, InstrumentedSource, Obligation};
pub use extent::{Extent, SourceLine, SourceText, SubjectScope};
use fingerprint::Fingerprints;
use flow::Flows;
pub use frontend::SourceLanguage;
use hierarchy::{ExtentIndex, Hierarchy};
pub use mutants::{Mutant, OPERATORS};
use sources::ProjectSources;

/// The source of a project. Each file is parsed when it is first needed, and only once.
///
/// The methods take classes spelt as `implementation` is in `pertinent.toml`, and calls written as
/// a binding's templates, such as `$self.push($1)`.
pub struct Codebase {
    sources: Arc<ProjectSources>,
    changes: ChangeAnalysis,
    fingerprints: Fingerprints,
}

impl Codebase {
    /// `folder` is the project's folder, and `roots` are the entries of `path` under `[target]`.
    /// `libraries` are further places that imports resolve in: Python's `sys.path`, or Java's jars.
    /// All the paths are absolute.
    pub fn read(
        language: SourceLanguage,
        folder: &Path,
        roots: &[PathBuf],
        libraries: &[PathBuf],
    ) -> Codebase {
        let sources = Arc::new(ProjectSources::new(language.frontend(), folder, roots, libraries));
        Codebase {
            changes: ChangeAnalysis::new(sources.clone()),
            fingerprints: Fingerprints::new(sources.clone()),
            sources,
        }
    }

    /// Keeps the files that `is_output` accepts from counting as data in a fingerprint.
    pub fn ignoring_outputs(mut self, is_output: fn(&Path) -> bool) -> Codebase {
        self.fingerprints.is_output = is_output;
        self
    }

    /// How the code that a call runs differs in `child` from `parent`. Constructors and
    /// initialisers play no part.
    pub fn change(&self, parent: &str, child: &str, call: &str) -> CodeChange {
        self.changes.change(parent, child, call)
    }

    /// Why the call may start from other state in `child`: it reads something that a changed
    /// constructor, initialiser or class attribute sets. A call that creates an object has a reason
    /// unless `child` only passes the arguments on.
    pub fn changed_state(&self, parent: &str, child: &str, call: &str) -> Option<String> {
        self.changes.changed_state(parent, child, call)
    }

    /// The fields that a call reads or writes at any depth, if they can be known.
    pub fn fields(&self, implementation: &str, call: &str) -> Option<BTreeSet<String>> {
        self.changes.fields(implementation, call)
    }

    /// A hash that changes whenever any code that the call could run changes, or `None` when in
    /// doubt. It leaves out the language's standard library, and jars.
    pub fn fingerprint(&self, implementation: &str, call: &str) -> Option<u128> {
        self.fingerprints.of_call(implementation, call)
    }

    /// The files of the project, and the part of them that the methods below are about.
    pub fn extent(&self, scope: &SubjectScope) -> Extent {
        Extent::of(&self.sources, scope)
    }

    /// The mutants that the named [`OPERATORS`] make of the subject, in the order of the source.
    pub fn mutants(&self, extent: &Extent, operators: &[&str]) -> Vec<Mutant> {
        let hierarchy = Hierarchy::of_extent(&self.sources, extent);
        mutants::all(&ExtentIndex::new(&hierarchy, extent), operators)
    }

    /// The anomalies and the coupling sequences of the subject. There are none in JavaScript, whose
    /// data flow is not followed.
    pub fn analyze(&self, extent: &Extent) -> (Vec<Anomaly>, Vec<Coupling>) {
        let hierarchy = Hierarchy::of_extent(&self.sources, extent);
        let index = ExtentIndex::new(&hierarchy, extent);
        match Flows::of(&index) {
            Some(flows) => (anomalies::all(&flows), coverage::couplings(&flows)),
            None => (Vec::new(), Vec::new()),
        }
    }

    /// Rewrites the source so that it records what it does. The record is an event a line, in files
    /// of `folder` whose names end in `.events`. JavaScript gets no probes and no obligations.
    pub fn instrument(&self, extent: &Extent, folder: &Path) -> InstrumentedSource {
        let hierarchy = Hierarchy::of_extent(&self.sources, extent);
        let index = ExtentIndex::new(&hierarchy, extent);
        match Flows::of(&index) {
            Some(flows) => coverage::instrument(&flows, folder),
            None => InstrumentedSource::default(),
        }
    }
}
