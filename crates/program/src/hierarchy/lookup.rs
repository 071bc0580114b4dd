//! Which members a name can mean on an object, given the classes to look in.
//!
//! Every question goes through one search. It walks a lineage from the nearest class to the
//! farthest, and keeps each wanted member that no member of a nearer class hides.
//!
//! Blind spot: the types of arguments are not known, so the overloads that take the same number of
//! arguments are all found together.

use super::{Ancestor, ClassRef, FieldRef, Lineage, MemberRef, MethodRef};
use crate::model::{Base, MemberKind, UseKind};
use crate::names::last_name;

/// What a search finds.
#[derive(Default)]
pub struct Candidates<'h> {
    /// The members, the nearest first.
    pub members: Vec<MemberRef<'h>>,
    /// The ancestors without source that come before the first member, and so are asked first.
    pub foreign: Vec<&'h Base>,
}

/// How sure a search must be that one member hides another.
#[derive(Clone, Copy)]
enum Hiding {
    /// The signatures are the same. A selection of tests needs this, since it must miss no code.
    Certain,
    /// The one member looks like an override of the other. Reports and mutants need this, since
    /// they should not be about code that cannot run.
    Likely,
}

impl Hiding {
    fn hides(self, nearer: MemberRef, farther: MemberRef) -> bool {
        if nearer.name != farther.name {
            return false;
        }
        let has_same_signature = nearer.signature == farther.signature;
        match self {
            Hiding::Certain => has_same_signature,
            // The code of its class still reaches a bound member.
            Hiding::Likely if farther.is_bound => false,
            Hiding::Likely => {
                let methods = nearer.as_method().zip(farther.as_method());
                has_same_signature || methods.is_some_and(|(lower, upper)| lower.overrides(upper))
            }
        }
    }
}

impl<'h> Lineage<'h> {
    fn search(self, hiding: Hiding, is_wanted: impl Fn(MemberRef<'h>) -> bool) -> Candidates<'h> {
        let mut found = Candidates::default();
        for ancestor in self.iter() {
            match ancestor {
                Ancestor::Foreign(base) if found.members.is_empty() => found.foreign.push(base),
                Ancestor::Foreign(_) => {}
                Ancestor::Source(class) => {
                    // The members of one class do not hide each other.
                    let nearer_count = found.members.len();
                    for member in class.members().filter(|&member| is_wanted(member)) {
                        let nearer_members = &found.members[..nearer_count];
                        if !nearer_members.iter().any(|&nearer| hiding.hides(nearer, member)) {
                            found.members.push(member);
                        }
                    }
                }
            }
        }
        found
    }

    /// Searches among the members that are written as methods.
    fn search_methods(self, is_wanted: impl Fn(MemberRef<'h>) -> bool) -> Vec<MethodRef<'h>> {
        // Where any value can be called, a class attribute takes the place of an inherited method.
        let attributes_hide = !self.hierarchy.frontend().objects.members_are_declared;
        let takes_part = |member: MemberRef| {
            member.as_method().is_some()
                || (attributes_hide && member.as_field().is_some_and(|field| field.is_static))
        };
        let found = self.search(Hiding::Likely, |member| is_wanted(member) && takes_part(member));
        found.members.into_iter().filter_map(MemberRef::as_method).collect()
    }

    /// Whether a member can be meant by a use of this kind, whatever its name.
    fn fits(self, member: MemberRef<'h>, kind: UseKind) -> bool {
        if !self.hierarchy.frontend().objects.members_are_declared {
            return true;
        }
        match kind {
            UseKind::Call(_) if member.kind != MemberKind::Method => false,
            UseKind::Call(None) => true,
            UseKind::Call(Some(count)) => self.accepts_arguments(member, count),
            UseKind::Read | UseKind::Share | UseKind::Write => member.kind == MemberKind::Field,
        }
    }

    fn accepts_arguments(self, method: MemberRef<'h>, count: usize) -> bool {
        let parameter_count = method.parameters.len();
        if count == parameter_count {
            return true;
        }
        if count + 1 < parameter_count {
            return false;
        }

        // An override may take an array where the inherited method takes any number of arguments.
        let is_variadic_original = |inherited: MemberRef| {
            inherited.name == method.name
                && inherited.parameters.len() == parameter_count
                && inherited.is_variadic()
        };
        method.is_variadic()
            || self.after(method.class).is_some_and(|rest| rest.members().any(is_variadic_original))
    }

    /// The members of all the classes, hidden or not.
    pub fn members(self) -> impl Iterator<Item = MemberRef<'h>> {
        self.classes().flat_map(ClassRef::members)
    }

    /// The written methods of all the classes, hidden or not.
    pub fn methods(self) -> impl Iterator<Item = MethodRef<'h>> {
        self.members().filter_map(MemberRef::as_method)
    }

    /// The nearest written field of a name.
    pub fn field(self, name: &str) -> Option<FieldRef<'h>> {
        self.classes().find_map(|class| class.declared_field(name))
    }

    /// All that a use of `name` may mean. `user` is the class whose code has the use, if any.
    pub fn lookup(self, user: Option<ClassRef>, name: &str, kind: UseKind) -> Candidates<'h> {
        let is_accessible =
            |member: MemberRef| !member.is_bound || user.is_none_or(|user| user.is_a(member.class));
        let mut found = self.search(Hiding::Certain, |member| {
            member.name == name && self.fits(member, kind) && is_accessible(member)
        });

        // These members are dropped only now, because they still hide the members behind them.
        let objects = &self.hierarchy.frontend().objects;
        found.members.retain(|member| match member.kind {
            MemberKind::Method | MemberKind::Getter => kind != UseKind::Write,
            MemberKind::Setter => kind == UseKind::Write,
            MemberKind::Constructor => objects.constructor_method.is_some(),
            MemberKind::Field | MemberKind::Initialiser => true,
        });
        // An interface gives an object methods, but no fields.
        found.foreign.retain(|base| !base.is_interface || kind.is_call());
        found
    }

    /// The written methods that a call of `name` with `count` arguments is likely to run. `user` is
    /// the class whose code has the call, if any.
    pub fn callees(self, user: Option<ClassRef>, name: &str, count: usize) -> Vec<MethodRef<'h>> {
        let syntax = self.hierarchy.frontend().syntax;
        let name = syntax.lookup_name(name, user.map_or("", ClassRef::name));
        self.search_methods(|member| {
            member.name == name && self.fits(member, UseKind::Call(Some(count)))
        })
    }
}

impl<'h> ClassRef<'h> {
    /// The written methods and constructors that an object of this class has, the nearest first.
    pub fn visible_methods(self) -> Vec<MethodRef<'h>> {
        let inherits_constructors = self.frontend().objects.inherits_constructors;
        self.lineage().search_methods(|member| {
            member.kind != MemberKind::Constructor || member.class == self || inherits_constructors
        })
    }

    /// The written constructors that an object of this class can be made with.
    pub fn visible_constructors(self) -> Vec<MethodRef<'h>> {
        let mut methods = self.visible_methods();
        methods.retain(|method| method.is_constructor());
        methods
    }
}

impl<'h> MethodRef<'h> {
    /// The nearest method of an ancestor whose place this method takes.
    pub fn overridden(self) -> Option<MethodRef<'h>> {
        self.class?.ancestors().methods().find(|&inherited| self.overrides(inherited))
    }

    /// Whether this method would take the place of `inherited`, if it were in a subclass.
    fn overrides(self, inherited: MethodRef) -> bool {
        let is_alike = self.member.name == inherited.member.name
            && self.is_virtual
            && inherited.is_virtual
            && self.is(MemberKind::Setter) == inherited.is(MemberKind::Setter);
        if !is_alike || !self.frontend().objects.has_overloads {
            return is_alike;
        }

        let types = self.parameter_types();
        let inherited_types = inherited.parameter_types();
        types.len() == inherited_types.len()
            && types.iter().zip(&inherited_types).all(|(left, right)| may_be_same_type(left, right))
    }
}

fn may_be_same_type(left: &str, right: &str) -> bool {
    // A short name in capitals is taken for a type variable, which a subclass may fill in.
    let is_type_variable = |name: &str| name.len() <= 2 && name == name.to_uppercase();
    last_name(left) == last_name(right) || is_type_variable(left) || is_type_variable(right)
}
