//! Which fields may start with other values in a class than in its parent.
//!
//! A field differs if code that only one of the classes has may set it while an object is made, or
//! if shared code sets it after meeting something else that differs.
//!
//! Blind spot: a constructor that changes a field's value through another field that holds the same
//! object.

use std::collections::BTreeMap;

use super::pair::ClassPair;
use super::reach::{CodeReach, FieldKey};
use super::view::ObjectView;
use crate::hierarchy::{Ancestor, MemberRef, VariableRef};
use crate::model::forwarding::{Forwarding, PlainCall};
use crate::model::{MemberKind, UseReceiver};
use crate::names::among;

/// How the making of an object differs between two classes. Each string is a reason for users.
#[derive(Default)]
pub struct ConstructionDiff {
    /// Why construction does more than pass the arguments on.
    does_more: Option<String>,
    /// Why any field at all may differ.
    unknown: Option<String>,
    /// The fields that may differ, and how each is set.
    fields: BTreeMap<FieldKey, String>,
}

impl ConstructionDiff {
    pub fn of(pair: ClassPair) -> ConstructionDiff {
        let mut diff = ConstructionDiff { unknown: pair.doubt(), ..ConstructionDiff::default() };
        for ancestor in pair.unshared_ancestors() {
            match ancestor {
                Ancestor::Source(class) => {
                    for member in class.members() {
                        diff.add_unshared_member(pair, member);
                    }
                }
                Ancestor::Foreign(base) if base.is_interface => {}
                Ancestor::Foreign(base) => {
                    diff.mark_unknown(&format!("the source of `{}` was not found", base.name));
                }
            }
        }
        diff.add_patches(pair);
        diff.add_shared_members(pair);
        diff
    }

    /// Why a call with this reach in the child may start from other state. `names_class` says
    /// whether the call is made on the class, and so may create an object.
    pub fn effect_on(&self, reach: &CodeReach, names_class: bool) -> Option<String> {
        let may_create = reach.creates || names_class;
        if may_create && self.does_more.is_some() {
            return self.unknown.clone().or_else(|| self.does_more.clone());
        }
        for field in &reach.read {
            if let Some(reason) = self.fields.get(field) {
                return Some(format!("reads `{}`, which is {reason}", field.name));
            }
        }

        let may_read_state = may_create || reach.opaque.is_some() || !reach.read.is_empty();
        if may_read_state && self.unknown.is_some() {
            return self.unknown.clone();
        }
        if self.fields.is_empty() {
            return None;
        }
        reach.opaque.as_ref().map(|reason| format!("not known: {reason}"))
    }

    fn mark_unknown(&mut self, reason: &str) {
        self.unknown.get_or_insert_with(|| format!("not known: {reason}"));
    }

    fn mark_does_more(&mut self, reason: String) {
        self.does_more.get_or_insert(reason);
    }

    fn mark_field(&mut self, field: FieldKey, reason: &str) {
        self.mark_does_more(format!("`{}` is {reason}", field.name));
        self.fields.entry(field).or_insert_with(|| reason.to_owned());
    }

    /// Marks every field that a member may set when it runs on an object of `view`.
    fn mark_fields_set_by<'h>(
        &mut self,
        view: ObjectView<'h>,
        member: MemberRef<'h>,
        reason: &str,
    ) {
        let reach = CodeReach::of_member(view, member);
        if let Some(opaque) = &reach.opaque {
            self.mark_unknown(opaque);
        }
        if member.kind == MemberKind::Field {
            self.mark_field(FieldKey::declared_by(member), reason);
        }
        for field in reach.changed {
            self.mark_field(field, reason);
        }
    }

    /// Takes in a member of a class that is in only one of the two lineages.
    fn add_unshared_member<'h>(&mut self, pair: ClassPair<'h>, member: MemberRef<'h>) {
        if member.is_callable() || member.starts_blank {
            return;
        }
        let place = member.place();
        let is_in_child = pair.child.class.is_a(member.class);
        let view = if is_in_child { pair.child } else { pair.parent };
        self.mark_fields_set_by(view, member, &format!("set at {place}"));
        if member.kind == MemberKind::Field {
            return;
        }

        if !matches!(&member.forwarding, Forwarding::Plain(call) if !call.does_more) {
            self.mark_does_more(format!("construction does more at {place}"));
        }
        if member.kind == MemberKind::Constructor && !(is_in_child && forwards(view, member)) {
            self.add_irregular_constructor(pair.parent, &place);
        }
    }

    /// The constructor at `place` may give the parent's constructors other arguments, or skip them.
    fn add_irregular_constructor(&mut self, parent: ObjectView, place: &str) {
        self.mark_does_more(format!(
            "the constructor at {place} does not plainly call the inherited one"
        ));

        let reason = format!("set by a constructor that the one at {place} does not plainly call");
        for inherited in parent.lineage().members() {
            if inherited.kind == MemberKind::Constructor {
                self.mark_fields_set_by(parent, inherited, &reason);
            }
        }
        if let Some(base) = parent.lineage().foreign().find(|base| !base.is_interface) {
            self.mark_unknown(&format!("`{}` may be given other arguments at {place}", base.name));
        }
    }

    /// Takes in the changes from outside a class's body that only the child has.
    fn add_patches(&mut self, pair: ClassPair) {
        let construction_members = pair.child.object_model().construction_members;
        for patch in pair.child.patches {
            if pair.parent.patches.contains(patch) {
                continue;
            }
            match &patch.member {
                Some(name) if !among(construction_members, name) => {
                    self.mark_field(FieldKey::named(name), &format!("set at {}", patch.place));
                }
                _ => self.mark_unknown(&format!("the class is changed at {}", patch.place)),
            }
        }
    }

    /// Takes in the constructors and initialisers that both classes inherit. Those differ if they
    /// call what is overridden, or read a field that differs.
    fn add_shared_members(&mut self, pair: ClassPair) {
        let mut unaffected = Vec::new();
        for member in pair.parent.lineage().members() {
            let uses_object = !member.body.uses.is_empty() || member.body.opaque.is_some();
            if pair.child.class.is_a(member.class) && !member.is_callable() && uses_object {
                unaffected.push((member, CodeReach::of_member(pair.parent, member)));
            }
        }

        // An affected member marks more fields, which may affect a member that was passed over.
        loop {
            let affected = unaffected.iter().enumerate().find_map(|(position, (_, reach))| {
                Some((position, self.why_affected(pair, reach)?))
            });
            let Some((position, reason)) = affected else { return };

            let (member, _) = unaffected.remove(position);
            let place = member.place();
            self.mark_does_more(format!("the code at {place} {reason}"));
            let how_set = format!("set by the code at {place} ({reason})");
            self.mark_fields_set_by(pair.parent, member, &how_set);
            self.mark_fields_set_by(pair.child, member, &how_set);
        }
    }

    /// Why shared code with this reach in the parent may do something else in the child.
    fn why_affected<'h>(&self, pair: ClassPair<'h>, reach: &CodeReach<'h>) -> Option<String> {
        if let Some(reason) = pair.difference(reach) {
            return Some(reason);
        }
        let differs =
            |field: &&FieldKey| self.fields.contains_key(field) && !reach.written.contains(field);
        let field = reach.read.iter().find(differs)?;
        Some(format!("reads `{}`", field.name))
    }
}

/// The constructors that `caller` reaches through a receiver: those of the first class that has
/// any. `None` if the receiver is no ancestor.
fn constructors_through<'h>(
    view: ObjectView<'h>,
    caller: MemberRef<'h>,
    receiver: &UseReceiver,
) -> Option<Vec<MemberRef<'h>>> {
    let scope = view.scope(Some(caller.class), receiver)?;
    let Some(class) = scope.classes().find(|class| class.has_constructor()) else {
        return Some(Vec::new());
    };
    Some(class.members().filter(|member| member.kind == MemberKind::Constructor).collect())
}

/// Whether the inherited constructor gets what it would get if it were called in the place of
/// `constructor`.
fn forwards<'h>(view: ObjectView<'h>, constructor: MemberRef<'h>) -> bool {
    let inherited =
        constructors_through(view, constructor, &UseReceiver::Super).unwrap_or_default();
    match &constructor.forwarding {
        Forwarding::Irregular => false,
        Forwarding::Generated => inherited.iter().all(|&callee| is_generated(callee)),
        Forwarding::Plain(call) => {
            let called = constructors_through(view, constructor, &call.receiver);
            called.as_ref() == Some(&inherited)
                && inherited.iter().all(|&callee| keeps_meaning(constructor, call, callee))
        }
    }
}

fn is_generated(constructor: MemberRef) -> bool {
    matches!(constructor.forwarding, Forwarding::Generated)
}

/// Whether each argument of `caller` means the same to `callee`, which it makes `call` to.
fn keeps_meaning(caller: MemberRef, call: &PlainCall, callee: MemberRef) -> bool {
    // The caller keeps an argument for itself that the callee would have taken.
    let callee_takes_more = callee.parameters.len() > call.count || is_generated(callee);
    if caller.parameters.len() > call.count && callee_takes_more {
        return false;
    }

    let has_same_defaults = (0..call.count).all(|position| {
        let default = default_at(caller, position);
        default.is_none() || default == default_at(callee, position)
    });
    let keywords_match_positions = call.keywords.iter().all(|(position, keyword)| {
        let parameter = callee.parameters.get(*position);
        parameter.is_some_and(|parameter| parameter.variable.name == *keyword)
    });
    has_same_defaults && keywords_match_positions
}

/// The text of the default of the parameter at a position, if there is one.
fn default_at(constructor: MemberRef<'_>, position: usize) -> Option<&str> {
    let parameter = constructor.member.parameters.get(position)?;
    VariableRef::new(constructor.class.file(), &parameter.variable).value_text()
}
