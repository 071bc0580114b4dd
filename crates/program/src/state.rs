//! Which fields may start with other values in a class than in its parent.
//!
//! Blind spot: a constructor that changes a field's value through another field that holds the same object.

use std::collections::BTreeMap;

use crate::change::Pair;
use crate::lineage::Ancestor;
use crate::lookup::{MemberRef, View, members};
use crate::model::{Forwarding, Kind, Receiver};
use crate::reach::{Field, Reach};

/// Each part holds a reason for users.
#[derive(Default)]
pub struct Construction {
    /// It does more than pass the arguments on.
    differs: Option<String>,
    /// Any field may differ.
    unknown: Option<String>,
    fields: BTreeMap<Field, String>,
}

impl Construction {
    pub fn of(pair: &Pair) -> Construction {
        let mut construction = Construction { unknown: pair.doubt(), ..Construction::default() };
        for ancestor in pair.unshared() {
            match ancestor {
                Ancestor::Source(class) => {
                    members(class).for_each(|member| construction.unshared(pair, &member))
                }
                Ancestor::Foreign { interface: true, .. } => {}
                Ancestor::Foreign { name, .. } => {
                    construction.give_up(&format!("the source of `{name}` was not found"))
                }
            }
        }
        for (member, place) in
            pair.child.patches.iter().filter(|patch| !pair.parent.patches.contains(patch))
        {
            match member {
                Some(name) if name != "__init__" && name != "__new__" => {
                    construction.set([Field::named(name)], format!("set at {place}"))
                }
                _ => construction.give_up(&format!("the class is changed at {place}")),
            }
        }
        construction.shared(pair);
        construction
    }

    /// `reach` is a call's, in the child.
    pub fn affects(&self, reach: &Reach, names_class: bool) -> Option<String> {
        if (reach.creates || names_class) && self.differs.is_some() {
            return self.unknown.clone().or(self.differs.clone());
        }
        if let Some((field, why)) =
            reach.read.iter().find_map(|field| self.fields.get_key_value(field))
        {
            return Some(format!("reads `{}`, which is {why}", field.name));
        }
        let may_read =
            reach.creates || names_class || reach.opaque.is_some() || !reach.read.is_empty();
        let hidden = || {
            reach
                .opaque
                .as_ref()
                .filter(|_| !self.fields.is_empty())
                .map(|why| format!("not known: {why}"))
        };
        self.unknown.clone().filter(|_| may_read).or_else(hidden)
    }

    fn give_up(&mut self, why: &str) {
        self.unknown.get_or_insert_with(|| format!("not known: {why}"));
    }

    fn set(&mut self, fields: impl IntoIterator<Item = Field>, why: String) {
        for field in fields {
            self.differs.get_or_insert_with(|| format!("`{}` is {why}", field.name));
            self.fields.entry(field).or_insert_with(|| why.clone());
        }
    }

    /// Marks all that a member may set when it runs in `view`.
    fn run(&mut self, view: &View, member: &MemberRef, why: String) {
        let reach = Reach::of(view, Some(member), &member.body);
        reach.opaque.iter().for_each(|why| self.give_up(why));
        let declared =
            (member.kind == Kind::Field).then(|| Field::declared_by(member, view.language));
        self.set(declared.into_iter().chain(reach.changed), why);
    }

    fn unshared(&mut self, pair: &Pair, member: &MemberRef) {
        if member.is_code() || member.starts_blank {
            return;
        }
        let (in_child, place) =
            (pair.child.classes().any(|class| *class == member.class), member.place());
        self.run(
            if in_child { pair.child } else { pair.parent },
            member,
            format!("set at {place}"),
        );
        if member.kind == Kind::Field {
            return;
        }
        if !matches!(member.forwarding, Forwarding::Parameters { does_more: false, .. }) {
            self.differs.get_or_insert_with(|| format!("construction does more at {place}"));
        }
        if member.kind == Kind::Constructor && !(in_child && forwards(pair.child, member)) {
            let why = format!("set by a constructor that the one at {place} does not plainly call");
            self.differs.get_or_insert_with(|| {
                format!("the constructor at {place} does not plainly call the inherited one")
            });
            for inherited in
                pair.parent.classes().flat_map(members).filter(|it| it.kind == Kind::Constructor)
            {
                self.run(pair.parent, &inherited, why.clone());
            }
            if let Some(Ancestor::Foreign { name, .. }) =
                pair.parent.lineage.iter().find(|it| is_foreign_class(it))
            {
                self.give_up(&format!("`{name}` may be given other arguments at {place}"));
            }
        }
    }

    /// Inherited constructors and initialisers differ if they call what is overridden, or read what differs.
    fn shared(&mut self, pair: &Pair) {
        let classes =
            pair.parent.classes().filter(|class| pair.child.classes().any(|it| it == *class));
        let starts = classes.flat_map(members).filter(|member| !member.is_code());
        let mut pending: Vec<_> =
            starts.map(|it| (Reach::of(pair.parent, Some(&it), &it.body), it)).collect();
        pending.retain(|(_, member)| !member.body.uses.is_empty() || member.body.opaque.is_some());
        loop {
            let next = pending.iter().enumerate().find_map(|(index, (reach, _))| {
                let stale = reach.read.iter().find(|field| {
                    self.fields.contains_key(field) && !reach.written.contains(field)
                });
                let hidden = reach
                    .opaque
                    .as_ref()
                    .filter(|_| !self.fields.is_empty())
                    .map(|_| "may read what differs".into());
                let reads = stale.map(|field| format!("reads `{}`", field.name)).or(hidden);
                Some((index, pair.difference(reach).or(reads)?))
            });
            let Some((index, why)) = next else { return };
            let (_, member) = pending.remove(index);
            self.differs.get_or_insert_with(|| format!("the code at {} {why}", member.place()));
            for view in [pair.parent, pair.child] {
                self.run(view, &member, format!("set by the code at {} ({why})", member.place()));
            }
        }
    }
}

fn is_foreign_class(ancestor: &Ancestor) -> bool {
    matches!(ancestor, Ancestor::Foreign { interface: false, .. })
}

/// The constructors of the first class that has any.
fn constructors(view: &View, member: &MemberRef, to: &Receiver) -> Option<Vec<MemberRef>> {
    let classes = view.scope(Some(&member.class), to)?.iter().filter_map(Ancestor::class);
    let mut each = classes
        .map(|class| members(class).filter(|it| it.kind == Kind::Constructor).collect::<Vec<_>>());
    Some(each.find(|found| !found.is_empty()).unwrap_or_default())
}

/// Whether the inherited constructor gets what it would if it were called in this one's place.
fn forwards(view: &View, member: &MemberRef) -> bool {
    let inherited = constructors(view, member, &Receiver::Super).unwrap_or_default();
    let (to, count, keywords) = match &member.forwarding {
        Forwarding::Other => return false,
        Forwarding::Generated => {
            return inherited.iter().all(|it| matches!(it.forwarding, Forwarding::Generated));
        }
        Forwarding::Parameters { to, count, keywords, .. } => (to, *count, keywords),
    };
    let same_meaning = |next: &MemberRef| {
        let at = |position: usize| next.parameters.get(position);
        let mut passed = member.parameters.iter().take(count).enumerate();
        let keeps_back = member.parameters.len() > count && next.parameters.len() > count;
        let generated = matches!(next.forwarding, Forwarding::Generated);
        !(keeps_back || generated && member.parameters.len() > count)
            && passed.all(|(position, own)| {
                own.default.is_none() || at(position).is_some_and(|it| it.default == own.default)
            })
            && keywords
                .iter()
                .all(|(position, keyword)| at(*position).is_some_and(|it| it.name == *keyword))
    };
    constructors(view, member, to).is_some_and(|called| called == inherited)
        && inherited.iter().all(same_meaning)
}
