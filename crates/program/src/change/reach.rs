//! The *reach* of some code: all that it does with an object of one class, through the members
//! that it calls at any depth.
//!
//! A member that is used on another object is followed too, as that object may be of the same
//! class.

use std::collections::{BTreeSet, VecDeque};

use super::view::{ObjectView, Resolution};
use crate::hierarchy::{ClassRef, MemberRef};
use crate::model::{BodySummary, MemberKind, MemberUse, UseKind, UseReceiver};

/// Identifies a field of an object.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct FieldKey {
    pub name: String,
    /// Where the field is declared, if a subclass's field of the same name would be another field.
    declared_at: Option<String>,
}

impl FieldKey {
    pub fn named(name: &str) -> FieldKey {
        FieldKey { name: name.into(), declared_at: None }
    }

    pub fn declared_by(field: MemberRef) -> FieldKey {
        let mut key = FieldKey::named(&field.name);
        if field.is_bound || field.class.frontend().objects.members_are_declared {
            key.declared_at = Some(format!("{} {}", field.class.name, field.place()));
        }
        key
    }
}

/// One use of a member, and what it means in the class.
pub struct ReachedUse<'h> {
    /// The class whose code has the use, if any.
    pub user: Option<ClassRef<'h>>,
    pub used: MemberUse,
    pub resolution: Resolution<'h>,
    /// Whether the use is written in a binding's call, on the object itself.
    pub is_direct: bool,
}

#[derive(Default)]
pub struct CodeReach<'h> {
    /// The uses, the nearest to the starting code first.
    pub uses: Vec<ReachedUse<'h>>,
    pub read: BTreeSet<FieldKey>,
    pub written: BTreeSet<FieldKey>,
    /// The fields that are written, or whose values may be changed in place.
    pub changed: BTreeSet<FieldKey>,
    /// Whether the code makes an object of the class.
    pub creates: bool,
    /// Why the code may do more than is listed here.
    pub opaque: Option<String>,
}

impl<'h> CodeReach<'h> {
    /// The reach of a binding's call.
    pub fn of_call(view: ObjectView<'h>, call: &BodySummary) -> CodeReach<'h> {
        CodeReach::explore(view, None, call)
    }

    pub fn of_member(view: ObjectView<'h>, member: MemberRef<'h>) -> CodeReach<'h> {
        CodeReach::explore(view, Some(member), &member.body)
    }

    /// Searches breadth first from `body`, which is that of `start`, or else of a binding's call.
    fn explore(
        view: ObjectView<'h>,
        start: Option<MemberRef<'h>>,
        body: &BodySummary,
    ) -> CodeReach<'h> {
        let mut reach = CodeReach::default();
        let mut seen = Vec::from_iter(start);
        let mut pending = VecDeque::from([(start, body)]);

        while let Some((member, body)) = pending.pop_front() {
            let known_count = reach.uses.len();
            reach.add_body(view, member, body);

            for ReachedUse { resolution, .. } in &reach.uses[known_count..] {
                for &next in resolution.members.iter().chain(&resolution.assigners) {
                    if next.kind != MemberKind::Field && !seen.contains(&next) {
                        seen.push(next);
                        pending.push_back((Some(next), &next.member.body));
                    }
                }
            }
        }

        for class in view.lineage().classes() {
            if let Some(doubt) = &class.doubt {
                reach.mark_opaque(format!("`{}` {doubt}", class.name));
            }
        }
        reach
    }

    /// A member that the binding's call names, but that the class does not seem to have.
    pub fn missing_member(&self, view: ObjectView) -> Option<&str> {
        let is_missing = |reached: &&ReachedUse| {
            let MemberUse { name, kind, .. } = &reached.used;
            // A write creates its field, and the language has defaults for its special methods.
            let is_needed = *kind != UseKind::Write && !name.starts_with("__");
            reached.is_direct
                && is_needed
                && reached.resolution.is_empty()
                && view.assigners(name).is_empty()
        };
        Some(&self.uses.iter().find(is_missing)?.used.name)
    }

    fn mark_opaque(&mut self, reason: String) {
        self.opaque.get_or_insert(reason);
    }

    fn add_body(
        &mut self,
        view: ObjectView<'h>,
        member: Option<MemberRef<'h>>,
        body: &BodySummary,
    ) {
        self.creates |= body.creates;
        if let Some(reason) = &body.opaque {
            self.mark_opaque(match member {
                Some(member) => format!("the code at {} {reason}", member.place()),
                None => format!("the call {reason}"),
            });
        }
        for used in &body.uses {
            self.add_use(view, member.map(|member| member.class), used);
        }
    }

    fn add_use(&mut self, view: ObjectView<'h>, user: Option<ClassRef<'h>>, used: &MemberUse) {
        let resolution = view.resolve(user, used);
        let members_are_declared = view.object_model().members_are_declared;
        let is_on_object = used.receiver != UseReceiver::Other;
        let is_assigned = !members_are_declared
            && !resolution.has_code()
            && !view.assigners(&used.name).is_empty();
        let facts = UseFacts { used, resolution: &resolution, is_on_object, is_assigned };

        if let Some(field) = facts.field(members_are_declared) {
            self.add_field(field, used.kind);
        }
        if let Some(reason) = facts.doubt(members_are_declared) {
            self.mark_opaque(reason);
        }
        let hooks = facts.hooks(view);

        let is_direct = is_on_object && user.is_none();
        self.uses.push(ReachedUse { user, used: used.clone(), resolution, is_direct });
        for hook in hooks {
            let used = MemberUse::new(UseReceiver::This, hook, UseKind::Call(None));
            let resolution = view.resolve(None, &used);
            self.uses.push(ReachedUse { user: None, used, resolution, is_direct: false });
        }
    }

    fn add_field(&mut self, field: FieldKey, kind: UseKind) {
        if kind != UseKind::Read {
            self.changed.insert(field.clone());
        }
        if kind == UseKind::Write {
            self.written.insert(field);
        } else {
            self.read.insert(field);
        }
    }
}

/// What is known about one use, from which its consequences follow.
struct UseFacts<'u, 'h> {
    used: &'u MemberUse,
    resolution: &'u Resolution<'h>,
    /// Whether the use is on the code's object, and not on another object.
    is_on_object: bool,
    /// Whether the name is that of a field which exists because some member assigns to it.
    is_assigned: bool,
}

impl<'h> UseFacts<'_, 'h> {
    fn declared_field(&self) -> Option<MemberRef<'h>> {
        self.resolution.members.iter().copied().find(|member| member.kind == MemberKind::Field)
    }

    /// The field that is used, if the use may be that of a field.
    fn field(&self, members_are_declared: bool) -> Option<FieldKey> {
        if let Some(declared) = self.declared_field() {
            return Some(FieldKey::declared_by(declared));
        }
        // Where members must be declared, a name that no class can declare is that of a class or a
        // package.
        let may_be_undeclared_field = self.is_on_object
            && !self.used.kind.is_call()
            && self.resolution.members.is_empty()
            && (!members_are_declared || !self.resolution.foreign.is_empty());
        (self.is_assigned || may_be_undeclared_field).then(|| FieldKey::named(&self.used.name))
    }

    /// Why the use may run code that cannot be followed.
    fn doubt(&self, members_are_declared: bool) -> Option<String> {
        let name = &self.used.name;
        let is_call = self.used.kind.is_call();

        // Unless members are declared, even a read may run the code of a property.
        if let Some(base) = self.resolution.foreign.first()
            && self.is_on_object
            && !self.is_assigned
            && (is_call || !members_are_declared)
        {
            return Some(format!("`{name}` may come from `{base}`, whose source was not found"));
        }
        if let Some(place) = self.resolution.patches.first()
            && ((self.is_on_object && is_call) || self.resolution.has_code())
        {
            return Some(format!("`{name}` may be replaced at {place}"));
        }
        if let Some(field) = self.declared_field()
            && is_call
            && self.resolution.assigners.is_empty()
        {
            return Some(format!("`{name}` is given its value at {}", field.place()));
        }
        None
    }

    /// The special methods through which the class could intercept the use.
    fn hooks(&self, view: ObjectView) -> &'static [&'static str] {
        let hooks = &view.object_model().hooks;
        if !self.is_on_object {
            &[]
        } else if self.used.kind == UseKind::Write {
            hooks.on_write
        } else if self.resolution.members.is_empty() && !self.is_assigned {
            hooks.on_missing_read
        } else {
            hooks.on_read
        }
    }
}
