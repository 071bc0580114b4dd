//! What the source under test says: how a subclass differs from its parent, which code a call can run, and its mutants,
//! anomalies and obligations of coverage.
//!
//! A reader for each language fills in one model, and the analyses are written once over that. Nothing is run.
//! Where an answer cannot be known, it is the one that has more tests run.

mod anomalies;
mod cache;
mod change;
mod coverage;
mod fingerprint;
mod flow;
mod forwarding;
mod java;
mod javascript;
mod lineage;
mod lookup;
mod model;
mod mutants;
mod outline;
mod python;
mod reach;
mod resolve;
mod sources;
mod state;
mod tree;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use anomalies::Anomaly;
use cache::Cache;
use change::Pair;
pub use coverage::{CRITERIA, CallSet, Coupling, Obligation, Probed};
use fingerprint::Program;
use flow::Flows;
use lookup::View;
use model::{Body, CLASS, SELF};
pub use mutants::{Mutant, OPERATORS};
use outline::Outline;
pub use outline::{Extent, Place, Scope, Text};
use reach::Reach;
use sources::{Dependency, Sources};
use state::Construction;
use tree::Tree;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    Java,
    JavaScript,
}

/// How the code that a call runs differs in a class from its parent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    Removed,
    Kept,
    /// With a short reason for users, which starts with "not known" if the code may well be the same.
    Modified(String),
    Added,
}

/// The source of a project. Files are read when they are first needed, and only once.
///
/// Classes are spelt as `implementation` is in `pertinent.toml`, and calls are a binding's templates.
pub struct Codebase {
    sources: Sources,
    views: Cache<String, Option<Arc<View>>>,
    constructions: Cache<(String, String), Arc<Construction>>,
    programs: Cache<BTreeSet<Dependency>, Option<Arc<Program>>>,
}

impl Codebase {
    /// `folder` is the project's, and `roots` are the entries of `path` under `[target]`. `libraries` are further
    /// places that imports resolve in: Python's `sys.path`, or Java's jars. All are absolute.
    pub fn read(
        language: Language,
        folder: &Path,
        roots: &[PathBuf],
        libraries: &[PathBuf],
    ) -> Codebase {
        Codebase {
            sources: Sources::new(language, folder, roots, libraries),
            views: Cache::default(),
            constructions: Cache::default(),
            programs: Cache::default(),
        }
    }

    /// Keeps the files that `is_output` accepts from counting as data in a fingerprint.
    pub fn ignoring_outputs(mut self, is_output: fn(&Path) -> bool) -> Codebase {
        self.sources.is_output = is_output;
        self
    }

    /// How the code that a call runs differs in `child` from `parent`. Constructors and initialisers play no part.
    pub fn change(&self, parent: &str, child: &str, call: &str) -> Change {
        if parent == child {
            return Change::Kept;
        }
        self.compare(parent, child, call, |pair, body| pair.change(body))
            .unwrap_or_else(Change::Modified)
    }

    /// Why the call may start from other state in `child`: it reads something that a changed constructor,
    /// initialiser or class attribute sets. A call that creates has a reason unless `child` only passes the
    /// arguments on.
    pub fn changed_state(&self, parent: &str, child: &str, call: &str) -> Option<String> {
        if parent == child {
            return None;
        }
        let reason = self.compare(parent, child, call, |pair, body| {
            let construction = self
                .constructions
                .get((parent.into(), child.into()), || Construction::of(pair).into());
            construction.affects(&Reach::of(pair.child, None, body), call.contains("$class"))
        });
        reason.unwrap_or_else(Some)
    }

    /// The fields that a call reads or writes at any depth, if that can be known.
    pub fn fields(&self, implementation: &str, call: &str) -> Option<BTreeSet<String>> {
        let view = self.view(implementation)?;
        let reach = Reach::of(&view, None, &self.body(call)?);
        let known = reach.opaque.is_none() && !reach.creates && reach.missing(&view).is_none();
        known.then(|| reach.read.into_iter().chain(reach.changed).map(|field| field.name).collect())
    }

    /// A hash that changes whenever any code that the call could run changes, or `None` when in doubt.
    ///
    /// It leaves out the language's own library, and jars.
    pub fn fingerprint(&self, implementation: &str, call: &str) -> Option<u128> {
        let source = source_of(call);
        let entries = fingerprint::entries(&self.sources, implementation, &source)?;
        let program = self
            .programs
            .get(entries.clone(), || Program::load(&self.sources, entries).map(Arc::new))?;
        Some(program.fingerprint(implementation, &source))
    }

    /// The files of a Java or Python project, and the part of them that the methods below are about.
    pub fn extent(&self, scope: &Scope) -> Extent {
        Extent::of(&self.sources, scope)
    }

    pub fn mutants(&self, extent: &Extent, operators: &[&str]) -> Vec<Mutant> {
        Outline::with(&self.sources, extent, |outline| mutants::all(outline, operators))
    }

    pub fn analyze(&self, extent: &Extent) -> (Vec<Anomaly>, Vec<Coupling>) {
        Outline::with(&self.sources, extent, |outline| {
            let flows = Flows::of(outline);
            (anomalies::all(&flows), coverage::couplings(&flows))
        })
    }

    /// Source that writes what it does to files in `folder` whose names end in `.events`, an event a line.
    pub fn instrument(&self, extent: &Extent, folder: &Path) -> Probed {
        Outline::with(&self.sources, extent, |outline| {
            coverage::instrument(&Flows::of(outline), folder)
        })
    }

    fn compare<T>(
        &self,
        parent: &str,
        child: &str,
        call: &str,
        with: impl FnOnce(&Pair, &Body) -> T,
    ) -> Result<T, String> {
        let view = |name: &str| {
            self.view(name)
                .ok_or_else(|| format!("not known: the source of `{name}` was not found"))
        };
        let (parent, child) = (view(parent)?, view(child)?);
        let body = self.body(call).ok_or("not known: the call could not be parsed")?;
        Ok(with(&Pair { parent: &parent, child: &child }, &body))
    }

    fn view(&self, implementation: &str) -> Option<Arc<View>> {
        self.views
            .get(implementation.into(), || View::of(&self.sources, implementation).map(Arc::new))
    }

    fn body(&self, call: &str) -> Option<Body> {
        let (language, source) = (self.sources.language, source_of(call));
        Some(match language {
            Language::Python => python::call(Tree::parse(language, &source)?.root()),
            Language::Java => java::call(Tree::parse(language, &format!("{source};"))?.root()),
            Language::JavaScript => javascript::call(Tree::parse(language, &source)?.root()),
        })
    }
}

/// A template with its `$` names made into identifiers.
fn source_of(call: &str) -> String {
    let piece = |text: &str| {
        text.replace("$self", SELF).replace("$class", CLASS).replace('$', "pertinent_")
    };
    call.trim().split("$$").map(piece).collect::<Vec<_>>().join("$")
}
