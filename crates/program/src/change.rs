//! Whether a call runs the same code in a class as in its parent.
//!
//! Each use that the call reaches in the parent is looked up in the child too. If all mean the same definitions, and
//! nothing on the way is hidden from view, the call is kept.
//!
//! Blind spots: what code outside the class does with another object of the class, or with one that a method returns.

use crate::lineage::Ancestor;
use crate::lookup::{Found, MemberRef, View};
use crate::model::{Access, Body, Receiver, Use};
use crate::reach::{Reach, Step};
use crate::tree::among;
use crate::{Change, Language};

/// What every object has, in one of the languages.
const UNIVERSAL: &str =
    "__eq__ __ne__ __hash__ __str__ __repr__ __format__ __bool__ equals hashCode toString valueOf";

pub struct Pair<'a> {
    pub parent: &'a View,
    pub child: &'a View,
}

impl Pair<'_> {
    pub fn change(&self, call: &Body) -> Change {
        if self.parent.lineage == self.child.lineage {
            return Change::Kept;
        }
        if let Some(doubt) = self.doubt() {
            return Change::Modified(doubt);
        }
        let reach = Reach::of(self.parent, None, call);
        let direct =
            reach.steps.iter().filter(|step| step.direct && !among(UNIVERSAL, &step.used.name));
        let presence: Vec<_> = direct
            .map(|step| (has(self.parent, &step.used), has(self.child, &step.used)))
            .collect();
        if presence.contains(&(Some(true), Some(false))) {
            return Change::Removed;
        }
        if presence.contains(&(Some(false), Some(true))) {
            return Change::Added;
        }
        let missing = || {
            reach
                .missing(self.parent)
                .map(|name| format!("not known: no definition of `{name}` was found"))
        };
        self.difference(&reach).or_else(missing).map_or(Change::Kept, Change::Modified)
    }

    pub fn descends(&self) -> bool {
        self.child.lineage.contains(&self.parent.lineage[0])
    }

    /// The ancestors that only one of the two has.
    pub fn unshared(&self) -> impl Iterator<Item = &Ancestor> {
        let all = self.child.lineage.iter().chain(&self.parent.lineage);
        all.filter(|it| !self.parent.lineage.contains(it) || !self.child.lineage.contains(it))
    }

    pub fn doubt(&self) -> Option<String> {
        let mut classes = self.unshared().filter_map(Ancestor::class);
        classes.find_map(|class| {
            Some(format!("not known: `{}` {}", class.name, class.doubt.as_ref()?))
        })
    }

    /// Why code that has this reach in the parent may do something else in the child.
    pub fn difference(&self, reach: &Reach) -> Option<String> {
        let differs = reach.steps.iter().find_map(|step| self.step(step));
        differs.or_else(|| Some(format!("not known: {}", reach.opaque.as_ref()?)))
    }

    fn step(&self, step: &Step) -> Option<String> {
        let (before, name) = (&step.found, &step.used.name);
        let after = self.child.lookup(step.owner.as_ref(), &step.used);
        let is_call = matches!(step.used.access, Access::Call(_));
        let is_field = !is_call && !before.has_code() && !after.has_code();
        if is_field && step.direct && !self.descends() {
            return Some("belongs to a class that does not descend from the other".into());
        }
        // What the parent lacks cannot have been meant on an object of its class.
        if *before == after || step.used.receiver == Receiver::Other && before.is_empty() {
            return None;
        }
        if let Some(base) = only_in_one(&before.foreign, &after.foreign) {
            return Some(format!(
                "not known: `{base}` may define `{name}`, and its source was not found"
            ));
        }
        let what = if let Some(place) = only_in_one(&before.patches, &after.patches) {
            format!("replaced at {place}")
        } else if is_field && (self.child.language != Language::Java || !step.direct) {
            return None;
        } else if let Some(member) = new_in(before, &after) {
            format!("{} at {}", if is_field { "hidden" } else { "overridden" }, member.place())
        } else if let Some(member) = only_in_one(&before.assigners, &after.assigners) {
            format!("assigned at {}", member.place())
        } else {
            "not inherited".into()
        };
        Some(match step.direct {
            true => what,
            false if what.starts_with("overridden") => {
                format!("calls `{name}`, which is overridden")
            }
            false => format!("uses `{name}`, which is {what}"),
        })
    }
}

fn new_in<'a>(before: &Found, after: &'a Found) -> Option<&'a MemberRef> {
    after.members.iter().find(|member| !before.members.contains(member))
}

fn only_in_one<'a, T: PartialEq>(left: &'a [T], right: &'a [T]) -> Option<&'a T> {
    right.iter().chain(left).find(|it| !left.contains(it) || !right.contains(it))
}

/// Whether a class has something concrete for a use to mean, if that can be known.
fn has(view: &View, used: &Use) -> Option<bool> {
    let found = view.lookup(None, used);
    if found.members.iter().any(|member| !member.is_abstract)
        || !view.assigners(&used.name).is_empty()
    {
        return Some(true);
    }
    let intercepts = |name: &str| among("__getattr__ __getattribute__", name);
    let members = || view.classes().flat_map(|class| &class.members);
    // Code that is hidden from view could set a field, and in Python or JavaScript so can the call.
    let may_be_set = view.language != Language::Java
        && found.members.is_empty()
        && (used.access == Access::Write
            || members()
                .any(|it| intercepts(&it.name) || !it.is_code() && it.body.opaque.is_some()));
    (found.foreign.is_empty() && found.patches.is_empty() && !may_be_set).then_some(false)
}
