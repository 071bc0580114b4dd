//! Whether a call runs the same code in a class as in its parent.
//!
//! Each use of a member that the call reaches in the parent is looked up in the child too. If all
//! the uses mean the same definitions, and nothing on the way is hidden from view, the call is
//! kept.
//!
//! Blind spots: what code outside the class does with another object of the class, or with an
//! object that a method returns.

use super::CodeChange;
use super::reach::{CodeReach, ReachedUse};
use super::view::{ObjectView, Resolution};
use crate::frontend::all_frontends;
use crate::hierarchy::{Ancestor, MemberRef};
use crate::model::{BodySummary, MemberUse, UseKind, UseReceiver};
use crate::names::among;

/// Two classes of one hierarchy. The child need not really descend from the parent.
#[derive(Clone, Copy)]
pub struct ClassPair<'h> {
    pub parent: ObjectView<'h>,
    pub child: ObjectView<'h>,
}

/// Whether a class has something concrete for a use to mean.
#[derive(Clone, Copy, PartialEq)]
enum Presence {
    Present,
    Absent,
    Unknown,
}

impl<'h> ClassPair<'h> {
    pub fn change(self, call: &BodySummary) -> CodeChange {
        if self.parent.class == self.child.class {
            return CodeChange::Kept;
        }
        if let Some(doubt) = self.doubt() {
            return CodeChange::Modified(doubt);
        }

        let reach = CodeReach::of_call(self.parent, call);
        if let Some(change) = self.removal_or_addition(&reach) {
            return change;
        }
        if let Some(reason) = self.difference(&reach) {
            return CodeChange::Modified(reason);
        }
        match reach.missing_member(self.parent) {
            Some(name) => {
                CodeChange::Modified(format!("not known: no definition of `{name}` was found"))
            }
            None => CodeChange::Kept,
        }
    }

    /// The change, if the call names a member that only one of the two classes has.
    fn removal_or_addition(self, reach: &CodeReach) -> Option<CodeChange> {
        let mut change = None;
        for ReachedUse { used, is_direct, .. } in &reach.uses {
            if !is_direct || is_universal(&used.name) {
                continue;
            }
            match (presence(self.parent, used), presence(self.child, used)) {
                (Presence::Present, Presence::Absent) => return Some(CodeChange::Removed),
                (Presence::Absent, Presence::Present) => change = Some(CodeChange::Added),
                _ => {}
            }
        }
        change
    }

    /// The entries that are in only one of the two lineages, the child's first.
    pub fn unshared_ancestors(self) -> impl Iterator<Item = Ancestor<'h>> {
        let is_shared = move |ancestor: Ancestor| {
            [self.parent, self.child]
                .iter()
                .all(|view| view.lineage().iter().any(|entry| entry == ancestor))
        };
        let entries = self.child.lineage().iter().chain(self.parent.lineage().iter());
        entries.filter(move |&ancestor| !is_shared(ancestor))
    }

    /// Why a class that is in only one of the lineages may not be what its body says.
    pub fn doubt(self) -> Option<String> {
        self.unshared_ancestors().filter_map(Ancestor::class).find_map(|class| {
            let doubt = class.doubt.as_ref()?;
            Some(format!("not known: `{}` {doubt}", class.name))
        })
    }

    /// Why code that has this reach in the parent may do something else in the child.
    pub fn difference(self, reach: &CodeReach<'h>) -> Option<String> {
        if let Some(reason) = reach.uses.iter().find_map(|reached| self.use_difference(reached)) {
            return Some(reason);
        }
        reach.opaque.as_ref().map(|reason| format!("not known: {reason}"))
    }

    /// Why one use may mean something else in the child.
    fn use_difference(self, reached: &ReachedUse<'h>) -> Option<String> {
        let name = &reached.used.name;
        let before = &reached.resolution;
        let after = self.child.resolve(reached.user, &reached.used);

        let is_field = !reached.used.kind.is_call() && !before.has_code() && !after.has_code();
        if is_field && reached.is_direct && !self.child.class.is_a(self.parent.class) {
            return Some("belongs to a class that does not descend from the other".into());
        }
        // What the parent lacks cannot have been meant on an object of the parent's class.
        let is_for_unrelated_object =
            reached.used.receiver == UseReceiver::Other && before.is_empty();
        if *before == after || is_for_unrelated_object {
            return None;
        }
        if let Some(base) = in_only_one(&before.foreign, &after.foreign) {
            return Some(format!(
                "not known: `{base}` may define `{name}`, and its source was not found"
            ));
        }

        // A field that is declared again only has another initial value, unless it is a second
        // field and the call itself names it.
        let is_second_field = self.child.object_model().members_are_declared && reached.is_direct;
        let what_happened = if let Some(place) = in_only_one(&before.patches, &after.patches) {
            format!("replaced at {place}")
        } else if is_field && !is_second_field {
            return None;
        } else if let Some(member) = first_new_member(before, &after) {
            if is_field {
                format!("hidden at {}", member.place())
            } else if reached.is_direct {
                format!("overridden at {}", member.place())
            } else {
                return Some(format!("calls `{name}`, which is overridden"));
            }
        } else if let Some(member) = in_only_one(&before.assigners, &after.assigners) {
            format!("assigned at {}", member.place())
        } else {
            "not inherited".into()
        };

        if reached.is_direct {
            Some(what_happened)
        } else {
            Some(format!("uses `{name}`, which is {what_happened}"))
        }
    }
}

/// Whether every object has a member of this name, in any of the languages.
fn is_universal(name: &str) -> bool {
    all_frontends().iter().any(|frontend| among(frontend.objects.universal_members, name))
}

fn first_new_member<'h>(before: &Resolution<'h>, after: &Resolution<'h>) -> Option<MemberRef<'h>> {
    after.members.iter().copied().find(|member| !before.members.contains(member))
}

/// An entry that only one of two lists has. An entry of `after` is preferred.
fn in_only_one<'a, T: PartialEq>(before: &'a [T], after: &'a [T]) -> Option<&'a T> {
    after.iter().chain(before).find(|entry| !before.contains(entry) || !after.contains(entry))
}

fn presence(view: ObjectView, used: &MemberUse) -> Presence {
    let resolution = view.resolve(None, used);
    let is_concrete = resolution.members.iter().any(|member| !member.is_abstract);
    if is_concrete || !view.assigners(&used.name).is_empty() {
        return Presence::Present;
    }

    // A hook can supply any member, and a constructor that is hidden from view can set any field.
    let objects = view.object_model();
    let may_supply_it = |member: MemberRef| {
        objects.hooks.on_missing_read.contains(&member.name.as_str())
            || (!member.is_callable() && member.body.opaque.is_some())
    };
    let may_appear_later = !objects.members_are_declared
        && resolution.members.is_empty()
        && (used.kind == UseKind::Write || view.lineage().members().any(may_supply_it));

    if may_appear_later || !resolution.foreign.is_empty() || !resolution.patches.is_empty() {
        Presence::Unknown
    } else {
        Presence::Absent
    }
}
