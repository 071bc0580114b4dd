//! The ancestors of a class, in the order in which members are looked for.
//!
//! Python's order is the C3 linearisation. In Java, classes come before interfaces, and an interface before those
//! that it extends.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::Language;
use crate::resolve::{ClassRef, Resolver};
use crate::sources::Sources;
use crate::tree::{among, last_name};

const MAX_DEPTH: usize = 100;

#[derive(Clone, PartialEq)]
pub enum Ancestor {
    Source(ClassRef),
    /// One whose source was not found, and which may have any member.
    Foreign {
        name: String,
        interface: bool,
    },
}

impl Ancestor {
    pub fn class(&self) -> Option<&ClassRef> {
        match self {
            Ancestor::Source(class) => Some(class),
            Ancestor::Foreign { .. } => None,
        }
    }
}

/// Whether a base from the language's own library has no code that calls a subclass's members of other names.
pub fn is_inert(name: &str) -> bool {
    among(
        "object ABC Generic Protocol Object Serializable Cloneable Comparable AutoCloseable Closeable",
        last_name(name),
    )
}

#[derive(Default)]
pub struct Lineages {
    /// `None` while it is being worked out, so that a cycle has no lineage.
    known: HashMap<(PathBuf, usize), Option<Vec<Ancestor>>>,
}

impl Lineages {
    pub fn get(&self, class: &ClassRef) -> &[Ancestor] {
        self.known.get(&class.key()).and_then(Option::as_deref).unwrap_or_default()
    }

    pub fn work_out(
        &mut self,
        sources: &Sources,
        class: &ClassRef,
        depth: usize,
    ) -> Option<Vec<Ancestor>> {
        if let Some(known) = self.known.get(&class.key()) {
            return known.clone();
        }
        self.known.insert(class.key(), None);
        let mut lines = Vec::new();
        for base in &class.bases {
            match Resolver::new(sources).base(class, &base.name) {
                Some(found) if sources.is_standard(&found.file.path) && is_inert(&base.name) => {}
                Some(_) if depth == MAX_DEPTH => return None,
                Some(found) => lines.push(self.work_out(sources, &found, depth + 1)?),
                None if is_inert(&base.name) => {}
                None => lines.push(vec![Ancestor::Foreign {
                    name: base.name.clone(),
                    interface: base.interface,
                }]),
            }
        }
        let mut lineage = vec![Ancestor::Source(class.clone())];
        lineage.extend(if sources.language == Language::Python {
            c3(lines)?
        } else {
            classes_first(&lines.concat())
        });
        self.known.insert(class.key(), Some(lineage.clone()));
        Some(lineage)
    }
}

fn c3(mut lines: Vec<Vec<Ancestor>>) -> Option<Vec<Ancestor>> {
    lines.push(lines.iter().map(|line| line[0].clone()).collect());
    let mut merged = Vec::new();
    loop {
        lines.retain(|line| !line.is_empty());
        if lines.is_empty() {
            return Some(merged);
        }
        let next = lines
            .iter()
            .map(|line| &line[0])
            .find(|head| lines.iter().all(|line| !line[1..].contains(head)))?
            .clone();
        lines.iter_mut().for_each(|line| line.retain(|it| *it != next));
        merged.push(next);
    }
}

fn classes_first(all: &[Ancestor]) -> Vec<Ancestor> {
    let last = all.iter().enumerate().filter(|(at, it)| !all[at + 1..].contains(it));
    let mut lineage: Vec<_> = last.map(|(_, it)| it.clone()).collect();
    lineage.sort_by_key(|ancestor| match ancestor {
        Ancestor::Source(class) => u8::from(class.interface),
        Ancestor::Foreign { interface, .. } => 2 * u8::from(*interface),
    });
    lineage
}
