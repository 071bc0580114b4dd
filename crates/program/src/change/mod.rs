//! How a class differs from its parent, as seen from one call of a binding.
//!
//! `view` looks members up on an object of one class, and `reach` follows a call through them.
//! `pair` compares what the call runs in two classes, and `construction` compares the state that it
//! starts from. This file finds the classes, and remembers what is costly to work out.

mod construction;
mod pair;
mod reach;
mod view;

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::cache::Cache;
use crate::hierarchy::Hierarchy;
use crate::model::{BodySummary, call_source};
use crate::sources::ProjectSources;
use construction::ConstructionDiff;
use pair::ClassPair;
use reach::CodeReach;
use view::Implementation;

/// How the code that a call runs differs in a class from its parent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CodeChange {
    Removed,
    Kept,
    /// The short reason is for users. It starts with "not known" if the code may well be the same.
    Modified(String),
    Added,
}

/// The names of a parent and of a child.
type PairKey = (String, String);

/// Answers questions about classes as `pertinent.toml` spells them, and a binding's templates.
pub struct ChangeAnalysis {
    sources: Arc<ProjectSources>,
    implementations: Cache<String, Option<Arc<Implementation>>>,
    /// A hierarchy that has both classes of a pair, so that their members can be compared.
    hierarchies: Cache<PairKey, Arc<Hierarchy>>,
    constructions: Cache<PairKey, Arc<ConstructionDiff>>,
}

impl ChangeAnalysis {
    pub fn new(sources: Arc<ProjectSources>) -> ChangeAnalysis {
        ChangeAnalysis {
            sources,
            implementations: Cache::default(),
            hierarchies: Cache::default(),
            constructions: Cache::default(),
        }
    }

    /// How the code that a call runs differs in `child` from `parent`.
    pub fn change(&self, parent: &str, child: &str, call: &str) -> CodeChange {
        if parent == child {
            return CodeChange::Kept;
        }
        let compared = self.compare(parent, child, call, |pair, body| pair.change(body));
        compared.unwrap_or_else(CodeChange::Modified)
    }

    /// Why a call may start from other state in `child` than in `parent`, if it may.
    pub fn changed_state(&self, parent: &str, child: &str, call: &str) -> Option<String> {
        if parent == child {
            return None;
        }
        let compared = self.compare(parent, child, call, |pair, body| {
            let key = (parent.into(), child.into());
            let diff = self.constructions.get(key, || Arc::new(ConstructionDiff::of(pair)));
            let names_class = call.contains("$class");
            diff.effect_on(&CodeReach::of_call(pair.child, body), names_class)
        });
        compared.unwrap_or_else(Some)
    }

    /// The fields that a call reads or writes at any depth, if they can be known.
    pub fn fields(&self, implementation: &str, call: &str) -> Option<BTreeSet<String>> {
        let implementation = self.implementation(implementation)?;
        let view = implementation.view_in(&implementation.hierarchy)?;
        let reach = CodeReach::of_call(view, &self.read_call(call)?);
        if reach.opaque.is_some() || reach.creates || reach.missing_member(view).is_some() {
            return None;
        }
        Some(reach.read.into_iter().chain(reach.changed).map(|field| field.name).collect())
    }

    /// Runs `comparison` on two classes and a call. The error says why that was not possible.
    fn compare<T>(
        &self,
        parent_name: &str,
        child_name: &str,
        call: &str,
        comparison: impl FnOnce(ClassPair, &BodySummary) -> T,
    ) -> Result<T, String> {
        let not_found = |name: &str| format!("not known: the source of `{name}` was not found");
        let parent = self.implementation(parent_name).ok_or_else(|| not_found(parent_name))?;
        let child = self.implementation(child_name).ok_or_else(|| not_found(child_name))?;
        let body = self.read_call(call).ok_or("not known: the call could not be parsed")?;

        let hierarchy = self.hierarchies.get((parent_name.into(), child_name.into()), || {
            Arc::new(Hierarchy::of_classes(&self.sources, [&parent.location, &child.location]))
        });
        let pair = ClassPair {
            parent: parent.view_in(&hierarchy).ok_or_else(|| not_found(parent_name))?,
            child: child.view_in(&hierarchy).ok_or_else(|| not_found(child_name))?,
        };
        Ok(comparison(pair, &body))
    }

    fn implementation(&self, name: &str) -> Option<Arc<Implementation>> {
        let find = || Implementation::find(&self.sources, name).map(Arc::new);
        self.implementations.get(name.into(), find)
    }

    fn read_call(&self, template: &str) -> Option<BodySummary> {
        (self.sources.frontend.read_call)(&call_source(template))
    }
}
