//! All that a piece of code does with an object of one class, through the members that it calls at any depth.
//!
//! A member that is used on another object is followed too, as that object may be of the same class.

use std::collections::{BTreeSet, VecDeque};

use crate::Language;
use crate::lookup::{Found, MemberRef, View};
use crate::model::{Access, Body, Kind, Receiver, Use};
use crate::resolve::ClassRef;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Field {
    pub name: String,
    /// Where it is declared, if a subclass's field of the same name would be another.
    declared: Option<String>,
}

impl Field {
    pub fn named(name: &str) -> Field {
        Field { name: name.into(), declared: None }
    }

    pub fn declared_by(member: &MemberRef, language: Language) -> Field {
        let distinct = member.bound || language == Language::Java;
        Field {
            name: member.name.clone(),
            declared: distinct.then(|| format!("{} {}", member.class.name, member.place())),
        }
    }
}

/// One use of a member, and what it means in the class.
pub struct Step {
    pub owner: Option<ClassRef>,
    pub used: Use,
    pub found: Found,
    /// Whether it is written in a binding's call, on the object itself.
    pub direct: bool,
}

#[derive(Default)]
pub struct Reach {
    /// The nearest first.
    pub steps: Vec<Step>,
    pub read: BTreeSet<Field>,
    pub written: BTreeSet<Field>,
    /// The fields that are written, or whose values may be changed in place.
    pub changed: BTreeSet<Field>,
    pub creates: bool,
    /// Why there may be more.
    pub opaque: Option<String>,
}

impl Reach {
    /// `member` is the one that has this body, and `None` for a binding's call.
    pub fn of(view: &View, member: Option<&MemberRef>, body: &Body) -> Reach {
        let mut reach = Reach::default();
        let mut seen: Vec<MemberRef> = member.into_iter().cloned().collect();
        let mut pending = VecDeque::from([member.cloned()]);
        while let Some(member) = pending.pop_front() {
            let (body, start) = (member.as_ref().map_or(body, |it| &it.body), reach.steps.len());
            reach.creates |= body.creates;
            if let Some(why) = &body.opaque {
                let who = member
                    .as_ref()
                    .map_or("the call".into(), |it| format!("the code at {}", it.place()));
                reach.give_up(format!("{who} {why}"));
            }
            for used in &body.uses {
                reach.step(view, member.as_ref().map(|it| &it.class), used);
            }
            for next in reach.steps[start..]
                .iter()
                .flat_map(|step| step.found.members.iter().chain(&step.found.assigners))
            {
                if next.kind != Kind::Field && !seen.contains(next) {
                    seen.push(next.clone());
                    pending.push_back(Some(next.clone()));
                }
            }
        }
        if let Some((class, doubt)) =
            view.classes().find_map(|class| Some((class, class.doubt.as_ref()?)))
        {
            reach.give_up(format!("`{}` {doubt}", class.name));
        }
        reach
    }

    /// A member that the call names, but that the class does not seem to have.
    pub fn missing(&self, view: &View) -> Option<&str> {
        let absent = |step: &&Step| {
            step.direct && step.found.is_empty() && view.assigners(&step.used.name).is_empty()
        };
        let expected =
            |step: &&Step| step.used.access != Access::Write && !step.used.name.starts_with("__");
        self.steps.iter().filter(absent).find(expected).map(|step| &*step.used.name)
    }

    fn give_up(&mut self, why: String) {
        self.opaque.get_or_insert(why);
    }

    fn step(&mut self, view: &View, owner: Option<&ClassRef>, used: &Use) {
        let (found, name) = (view.lookup(owner, used), &used.name);
        let (is_call, own) =
            (matches!(used.access, Access::Call(_)), used.receiver != Receiver::Other);
        let declared = found.members.iter().find(|member| member.kind == Kind::Field);
        let assigned = !found.has_code()
            && view.language != Language::Java
            && !view.assigners(name).is_empty();
        // In Java, a bare name that is not declared is that of a class or a package.
        let undeclared = own
            && !is_call
            && found.members.is_empty()
            && (view.language != Language::Java || !found.foreign.is_empty());
        if declared.is_some() || assigned || undeclared {
            let field = declared
                .map_or_else(|| Field::named(name), |it| Field::declared_by(it, view.language));
            if used.access != Access::Read {
                self.changed.insert(field.clone());
            }
            if used.access == Access::Write { &mut self.written } else { &mut self.read }
                .insert(field);
        }
        if let Some(base) = found
            .foreign
            .first()
            .filter(|_| own && !assigned && (is_call || view.language != Language::Java))
        {
            self.give_up(format!("`{name}` may come from `{base}`, whose source was not found"));
        }
        if let Some(place) = found.patches.first().filter(|_| own && is_call || found.has_code()) {
            self.give_up(format!("`{name}` may be replaced at {place}"));
        }
        if let Some(field) = declared.filter(|_| is_call && found.assigners.is_empty()) {
            self.give_up(format!("`{name}` is given its value at {}", field.place()));
        }
        let hooks: &[&str] = match used.access {
            _ if view.language != Language::Python || !own => &[],
            Access::Write => &["__setattr__", "__delattr__"],
            _ if found.members.is_empty() && !assigned => &["__getattribute__", "__getattr__"],
            _ => &["__getattribute__"],
        };
        self.steps.push(Step {
            owner: owner.cloned(),
            used: used.clone(),
            found,
            direct: own && owner.is_none(),
        });
        for &name in hooks {
            let used = Use {
                receiver: Receiver::This,
                name: name.into(),
                access: Access::Call(None),
                fallbacks: Vec::new(),
            };
            self.steps.push(Step {
                owner: None,
                found: view.lookup(None, &used),
                used,
                direct: false,
            });
        }
    }
}
