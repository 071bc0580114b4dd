//! Finds the methods that library code can call without the project ever naming them.
//!
//! A base class, a decorator or a metaclass from a library may call any method of a class. Such a
//! class is *open*, and all its methods go into every fingerprint. For some well-known bases, the
//! methods that they call are listed instead.

use std::sync::Arc;

use crate::frontend::all_frontends;
use crate::hierarchy::{Ancestor, ClassRef, Hierarchy};
use crate::names::{among, last_name, words};
use crate::sources::{ParsedFile, ProjectSources};

/// Library types that call only certain methods of a subclass, besides the methods that every class
/// has. Both lists have spaces between their names.
pub struct Callbacks {
    pub bases: &'static str,
    pub methods: &'static str,
}

/// The names of the methods in `files` that a library may call.
pub fn called_by_libraries(
    sources: &Arc<ProjectSources>,
    files: &[Arc<ParsedFile>],
) -> Vec<String> {
    let hierarchy = Hierarchy::of_files(sources, files);
    let mut names = Vec::new();
    for (position, file) in files.iter().enumerate() {
        for class in hierarchy.classes_in(position) {
            add_callbacks(sources, class, &mut names);
        }

        // The model lacks some classes, such as a class made by an expression. Their bases are not
        // known, so they are open.
        for function in &file.digest().functions {
            if let Some(class_name) = function.class.strip_prefix('.')
                && file.module.classes.iter().all(|class| class.name != class_name)
            {
                names.push(function.name.clone());
            }
        }
    }
    names
}

fn add_callbacks(sources: &ProjectSources, class: ClassRef, names: &mut Vec<String>) {
    let rules = sources.frontend.fingerprints;
    let mut is_open = !class.is_linked();

    for ancestor in class.lineage().iter() {
        match ancestor {
            Ancestor::Source(base) if rules.has_only_visible_callbacks(&base.file().path) => {
                for member in base.members() {
                    names.extend(member.body.uses.iter().map(|used| used.name.clone()));
                }
            }
            Ancestor::Source(base) => {
                is_open |= sources.is_library(&base.file().path) || base.doubt.is_some();
            }
            Ancestor::Foreign(base) => match known_callbacks(last_name(&base.name)) {
                Some(methods) => names.extend(words(methods).map(String::from)),
                None => is_open = true,
            },
        }
    }

    if is_open {
        let dispatched = class.lineage().members().filter(|member| !member.is_bound);
        names.extend(dispatched.map(|member| member.name.clone()));
    }
}

/// The methods that a base of this simple name calls, if it is well known. The tables of all the
/// languages count in each, since they share names such as `Exception` and `Iterable`.
fn known_callbacks(base: &str) -> Option<&'static str> {
    let mut tables =
        all_frontends().into_iter().flat_map(|frontend| frontend.fingerprints.callbacks());
    Some(tables.find(|callbacks| among(callbacks.bases, base))?.methods)
}
