//! Lineages: a class followed by its ancestors, in the order in which members are looked for.
//!
//! An ancestor whose source was not found is *foreign*, and may have any member. Standard bases
//! that add no behaviour, such as `object`, are left out.

use super::{ClassRef, Hierarchy};
use crate::frontend::all_frontends;
use crate::model::Base;
use crate::names::{among, bare_type, last_name};
use crate::resolve::ClassResolver;

/// How long a chain of bases may be. Linking recurses along the chain, so this bounds the stack.
/// Real hierarchies are far shallower.
const MAX_DEPTH: usize = 100;

/// How a language orders the ancestors of a class.
#[derive(Clone, Copy)]
pub enum Linearisation {
    /// The order of Barrett and others, *A monotonic superclass linearization for Dylan*.
    C3,
    /// Classes come before interfaces, and an interface before the interfaces that it extends.
    ClassesFirst,
}

/// An entry of a lineage, as the hierarchy stores it.
#[derive(Clone, PartialEq)]
pub(super) enum Link {
    /// The id of a class.
    Source(usize),
    Foreign(Base),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum LinkState {
    NotTried,
    /// The bases form a cycle, go too deep, or have no consistent order.
    Failed,
    Linked,
}

/// An entry of a lineage.
#[derive(Clone, Copy, PartialEq)]
pub enum Ancestor<'h> {
    Source(ClassRef<'h>),
    Foreign(&'h Base),
}

impl<'h> Ancestor<'h> {
    pub fn class(self) -> Option<ClassRef<'h>> {
        match self {
            Ancestor::Source(class) => Some(class),
            Ancestor::Foreign(_) => None,
        }
    }
}

/// The lineage of a class, or a part of it.
#[derive(Clone, Copy)]
pub struct Lineage<'h> {
    pub(super) hierarchy: &'h Hierarchy,
    pub(super) links: &'h [Link],
}

impl<'h> Lineage<'h> {
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Ancestor<'h>> {
        self.links.iter().map(move |link| match link {
            Link::Source(id) => Ancestor::Source(ClassRef::new(self.hierarchy, *id)),
            Link::Foreign(base) => Ancestor::Foreign(base),
        })
    }

    /// The entries that have source.
    pub fn classes(self) -> impl DoubleEndedIterator<Item = ClassRef<'h>> {
        self.iter().filter_map(Ancestor::class)
    }

    /// The entries that have no source.
    pub fn foreign(self) -> impl Iterator<Item = &'h Base> {
        self.links.iter().filter_map(|link| match link {
            Link::Source(_) => None,
            Link::Foreign(base) => Some(base),
        })
    }

    pub fn contains(self, class: ClassRef) -> bool {
        self.classes().any(|entry| entry == class)
    }

    /// The part that follows a class, or `None` if the class is not in this lineage.
    pub fn after(self, class: ClassRef) -> Option<Lineage<'h>> {
        let position = self.iter().position(|entry| entry.class() == Some(class))?;
        Some(Lineage { links: &self.links[position + 1..], ..self })
    }

    /// Whether an entry without source may have code that uses the object.
    pub fn has_foreign_code(self) -> bool {
        self.foreign().any(|base| !is_inert(bare_type(&base.name)))
    }
}

/// Whether a name is that of a standard base which has no code that calls a subclass's members.
/// The names of all the languages count in each, and stored fingerprints depend on that.
fn is_inert(name: &str) -> bool {
    all_frontends().iter().any(|frontend| among(frontend.objects.inert_bases, last_name(name)))
}

impl Hierarchy {
    /// Works out the lineage of a class, adding the files of its ancestors, and says whether that
    /// succeeded. `depth` counts the subclasses that are waiting for the result.
    pub(super) fn link(&mut self, id: usize, depth: usize) -> bool {
        if self.classes[id].state == LinkState::NotTried {
            // A cycle comes back to the class while it is marked as failed, and so fails.
            self.classes[id].state = LinkState::Failed;
            if let Some(ancestors) = self.ordered_ancestors(id, depth) {
                self.classes[id].lineage.extend(ancestors);
                self.classes[id].state = LinkState::Linked;
            }
        }
        self.classes[id].state == LinkState::Linked
    }

    fn ordered_ancestors(&mut self, id: usize, depth: usize) -> Option<Vec<Link>> {
        let subclass = ClassRef::new(self, id).location();

        let mut base_lineages = Vec::new();
        for base in &subclass.class().bases {
            let Some(location) = ClassResolver::new(&self.sources).base(&subclass, &base.name)
            else {
                if !is_inert(&base.name) {
                    base_lineages.push(vec![Link::Foreign(base.clone())]);
                }
                continue;
            };
            if self.sources.imports.is_standard(&location.file.path) && is_inert(&base.name) {
                continue;
            }
            let base_id = self.add_class(&location);
            if depth == MAX_DEPTH || !self.link(base_id, depth + 1) {
                return None;
            }
            base_lineages.push(self.classes[base_id].lineage.clone());
        }

        match self.frontend().objects.linearisation {
            Linearisation::C3 => merge_c3(base_lineages),
            Linearisation::ClassesFirst => Some(self.classes_first(&base_lineages.concat())),
        }
    }

    /// Orders the concatenated lineages of some bases by [`Linearisation::ClassesFirst`].
    fn classes_first(&self, links: &[Link]) -> Vec<Link> {
        // Keeping the last of each repeated entry puts an interface after all that extend it.
        let mut ordered = Vec::new();
        for (position, link) in links.iter().enumerate() {
            if !links[position + 1..].contains(link) {
                ordered.push(link.clone());
            }
        }

        ordered.sort_by_key(|link| match link {
            Link::Source(id) if ClassRef::new(self, *id).is_interface => 1,
            Link::Foreign(base) if base.is_interface => 2,
            _ => 0,
        });
        ordered
    }
}

/// Merges the lineages of some bases into an order that agrees with each of them, and with the
/// order of the bases. `None` if there is no such order.
fn merge_c3(mut lists: Vec<Vec<Link>>) -> Option<Vec<Link>> {
    let bases = lists.iter().map(|lineage| lineage[0].clone()).collect();
    lists.push(bases);

    let mut merged = Vec::new();
    loop {
        lists.retain(|list| !list.is_empty());
        if lists.is_empty() {
            return Some(merged);
        }

        let is_in_no_tail = |head: &&Link| lists.iter().all(|list| !list[1..].contains(head));
        let next = lists.iter().map(|list| &list[0]).find(is_in_no_tail)?.clone();
        for list in &mut lists {
            list.retain(|link| *link != next);
        }
        merged.push(next);
    }
}
