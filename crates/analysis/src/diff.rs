//! The function Diff: what a child keeps, modifies, adds and removes of a parent (sections 8.5 and 9.3 of Barbey's
//! thesis).
//!
//! It errs towards "modified": axioms are compared as they are written, unless the child is a subtype. The side of
//! the implementation is for the caller to fill in, and counts as modified until then.

mod likeness;

use std::collections::BTreeSet;

use pertinent_spec::{Arc, Axiom, ClassId, Method, MethodId, MethodKind, PlaceId, Spec};

use crate::{classify, reached_methods};
use likeness::Likeness;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    Removed,
    Kept,
    /// With the reason.
    Modified(String),
    Added,
}

/// A public method of either class, other than one that creates.
#[derive(Clone, Debug)]
pub struct MethodDiff {
    /// In the child, if that has the method.
    pub name: String,
    pub parent: Option<MethodId>,
    pub child: Option<MethodId>,
    pub interface: Change,
    pub semantics: Change,
    pub implementation: Change,
    /// The parent's tests of it may still hold, though its semantics is modified.
    pub is_extension: bool,
    /// A place that it reads, and that the child's specification fills otherwise at the start.
    pub restarted: Option<PlaceId>,
    /// Why its code may start from another state in the child.
    pub unsettled: Option<String>,
    /// What its code reads and writes in the child. `None` if it has code of which that is not known.
    pub fields: Option<BTreeSet<String>>,
}

/// A creation method of the parent, and the child's that stands for it with any further parameters last.
#[derive(Clone, Debug)]
pub struct Creation {
    pub parent: MethodId,
    pub child: MethodId,
    /// The child's places that it fills otherwise than the parent's does. `None` if it differs in more than that.
    pub differing: Option<Vec<PlaceId>>,
    /// It has the same assumptions and refusals.
    pub keeps_contract: bool,
    /// Its code does more than to pass its arguments on.
    pub is_rewritten: bool,
}

#[derive(Clone, Debug)]
pub struct Diff {
    pub parent: ClassId,
    pub child: ClassId,
    pub methods: Vec<MethodDiff>,
    pub creations: Vec<Creation>,
    /// Why no test can have run on the parent, if none can.
    pub untested: Option<String>,
}

fn axioms_behind(spec: &Spec, method: MethodId) -> impl Iterator<Item = &Axiom> {
    let reached = reached_methods(spec, [method]).into_iter();
    reached.flat_map(|own| &spec.methods[own].axioms).map(|&axiom| &spec.axioms[axiom])
}

fn is_compared(method: &Method) -> bool {
    method.public && method.kind != MethodKind::Creation && !method.implicit
}

/// Settles the semantics of methods by their axioms.
struct Axioms<'a> {
    spec: &'a Spec,
    likeness: &'a Likeness<'a>,
    /// The child's methods and transitions that have other axioms than the parent's, or no counterpart.
    redefined: Vec<MethodId>,
    /// The child's places from which a token can come to a changed transition, each with that transition.
    feeding: Vec<(PlaceId, MethodId)>,
}

impl<'a> Axioms<'a> {
    fn compare(spec: &'a Spec, likeness: &'a Likeness, parent: ClassId, child: ClassId) -> Self {
        let is_kept = |&(old, new): &(MethodId, MethodId)| {
            likeness.same_axioms(&spec.methods[old].axioms, &spec.methods[new].axioms)
                && same_contract(spec, likeness, old, new)
        };
        let (old_kept, kept): (Vec<_>, Vec<_>) =
            likeness.methods.iter().copied().filter(is_kept).unzip();
        let of_kind = |class: ClassId, wanted: fn(MethodKind) -> bool| {
            spec.classes[class]
                .methods
                .iter()
                .copied()
                .filter(move |&method| wanted(spec.methods[method].kind))
        };
        let redefined: Vec<MethodId> = of_kind(child, |kind| kind != MethodKind::Creation)
            .filter(|method| !kept.contains(method))
            .collect();
        let transitions = |class| of_kind(class, |kind| kind == MethodKind::Transition);
        let taken = |transition| {
            axioms_behind(spec, transition).flat_map(|axiom| &axiom.pre).map(|arc| arc.place)
        };
        let mut feeding = Vec::new();
        for transition in transitions(child) {
            if reached_methods(spec, [transition]).iter().any(|reached| redefined.contains(reached))
            {
                feeding.extend(taken(transition).map(|place| (place, transition)));
            }
        }
        for transition in transitions(parent).filter(|transition| !old_kept.contains(transition)) {
            let places = likeness
                .places
                .iter()
                .filter(|(old, _)| taken(transition).any(|place| place == *old));
            feeding.extend(places.map(|&(_, place)| (place, transition)));
        }
        let mut axioms = Axioms { spec, likeness, redefined, feeding };
        let mut others: Vec<MethodId> = transitions(child).collect();
        while let Some((at, fed)) =
            others.iter().enumerate().find_map(|(at, &own)| Some((at, axioms.feeds(own)?)))
        {
            axioms.feeding.extend(taken(others.swap_remove(at)).map(|place| (place, fed)));
        }
        axioms
    }

    /// A changed transition that a method of the child can set off.
    fn feeds(&self, method: MethodId) -> Option<MethodId> {
        let is_put_back = |axiom: &Axiom, arc: &Arc| {
            axiom.pre.iter().any(|own| own.place == arc.place && own.token.same(&arc.token))
        };
        let mut put = axioms_behind(self.spec, method)
            .flat_map(|axiom| axiom.post.iter().filter(move |arc| !is_put_back(axiom, arc)));
        put.find_map(|arc| self.feeding.iter().find(|(place, _)| *place == arc.place))
            .map(|&(_, fed)| fed)
    }

    fn change(&self, old: MethodId, new: MethodId) -> Change {
        let (spec, name) = (self.spec, |method: MethodId| &self.spec.methods[method].name);
        let altered = || {
            reached_methods(spec, [new])
                .into_iter()
                .find(|reached| self.redefined.contains(reached))
        };
        let reason =
            if !self.likeness.same_axioms(&spec.methods[old].axioms, &spec.methods[new].axioms) {
                "has other axioms".to_owned()
            } else if self.redefined.contains(&new) {
                OTHER_CONTRACT.to_owned()
            } else if let Some(other) = altered() {
                format!("synchronises with `{}`, which is redefined", name(other))
            } else if let Some(transition) = self.feeds(new) {
                format!("sets off the transition `{}`, which has changed", name(transition))
            } else {
                return Change::Kept;
            };
        Change::Modified(reason)
    }
}

const OTHER_CONTRACT: &str = "has other assumptions or refusals";
const WIDER: &str = "takes more values";

fn same_contract(spec: &Spec, likeness: &Likeness, old: MethodId, new: MethodId) -> bool {
    let (old, new) = (&spec.methods[old], &spec.methods[new]);
    likeness.same_axioms(&old.assumptions, &new.assumptions)
        && likeness.same_axioms(&old.refusals, &new.refusals)
}

fn creation(
    spec: &Spec,
    likeness: &Likeness,
    old: MethodId,
    child: ClassId,
    is_subtype: bool,
) -> Option<Creation> {
    let wanted = &spec.methods[old];
    let fitting = spec.callable(child).filter_map(|new| {
        let own = &spec.methods[new];
        let fits = own.kind == MethodKind::Creation
            && own.parameters.len() >= wanted.parameters.len()
            && wanted
                .parameters
                .iter()
                .zip(&own.parameters)
                .all(|(&old, &new)| likeness.accepts(old, new));
        let is_namesake =
            own.name == wanted.name && own.parameters.len() == wanted.parameters.len();
        let differing = match fits.then_some(is_namesake && is_subtype)? {
            true => Some(Vec::new()),
            false => likeness.creation_differences(old, new),
        };
        let rank = (!is_namesake, differing.as_ref().map(Vec::len), own.parameters.len());
        let keeps_contract = same_contract(spec, likeness, old, new);
        let creation =
            Creation { parent: old, child: new, differing, keeps_contract, is_rewritten: true };
        (is_namesake || creation.differing.is_some()).then_some((rank, creation))
    });
    fitting.min_by_key(|(rank, _)| *rank).map(|(_, creation)| creation)
}

impl Diff {
    /// With `is_subtype`, the child is taken to behave as the parent does on all the parent's methods.
    pub fn between(spec: &Spec, parent: ClassId, child: ClassId, is_subtype: bool) -> Diff {
        let likeness = Likeness::of(spec, parent, child);
        let axioms = Axioms::compare(spec, &likeness, parent, child);
        let creations = spec
            .callable(parent)
            .filter(|&method| spec.methods[method].kind == MethodKind::Creation);
        let creations: Vec<Creation> =
            creations.filter_map(|old| creation(spec, &likeness, old, child, is_subtype)).collect();
        let differing: Vec<PlaceId> =
            creations.iter().flat_map(|own| own.differing.iter().flatten()).copied().collect();
        let one_sided = |method: MethodId, change: Change| MethodDiff {
            name: spec.methods[method].name.clone(),
            parent: (change != Change::Added).then_some(method),
            child: (change != Change::Removed).then_some(method),
            interface: change.clone(),
            semantics: change.clone(),
            implementation: change,
            is_extension: false,
            restarted: None,
            unsettled: None,
            fields: Some(BTreeSet::new()),
        };
        let shared = |old: MethodId, new: MethodId| {
            let widens = likeness.widens(old, new);
            let has_axioms = [old, new].map(|method| !spec.methods[method].cases().is_empty());
            let semantics = match has_axioms {
                [true, false] => Change::Removed,
                [true, true] if is_subtype && widens => Change::Modified(WIDER.to_owned()),
                [true, true] if is_subtype && same_contract(spec, &likeness, old, new) => {
                    Change::Kept
                }
                [true, true] if is_subtype => Change::Modified(OTHER_CONTRACT.to_owned()),
                _ => axioms.change(old, new),
            };
            let mut read =
                axioms_behind(spec, new).flat_map(|axiom| &axiom.pre).map(|arc| arc.place);
            MethodDiff {
                parent: Some(old),
                interface: if widens { Change::Modified(WIDER.to_owned()) } else { Change::Kept },
                semantics,
                implementation: Change::Modified("not known: the code was not read".to_owned()),
                is_extension: has_axioms[1] && (widens || is_subtype),
                restarted: read.find(|place| differing.contains(place)),
                ..one_sided(new, Change::Added)
            }
        };
        let compared = |class: ClassId| {
            spec.classes[class]
                .methods
                .iter()
                .copied()
                .filter(|&method| is_compared(&spec.methods[method]))
        };
        let twin = |old| {
            likeness.methods.iter().find(|pair| pair.0 == old && is_compared(&spec.methods[pair.1]))
        };
        let mut methods: Vec<MethodDiff> = compared(parent)
            .map(|old| {
                twin(old)
                    .map_or_else(|| one_sided(old, Change::Removed), |&(_, new)| shared(old, new))
            })
            .collect();
        let added: Vec<MethodId> = compared(child)
            .filter(|&new| methods.iter().all(|own| own.child != Some(new)))
            .collect();
        methods.extend(added.into_iter().map(|new| one_sided(new, Change::Added)));
        let untested = (!spec.classes[parent].concrete)
            .then(|| format!("`{}` is abstract", spec.classes[parent].name));
        Diff { parent, child, methods, creations, untested }
    }

    /// The child's method that stands for one of the parent's, if a test can call it.
    pub fn counterpart(&self, method: MethodId) -> Option<MethodId> {
        let creation = self.creations.iter().find(|own| own.parent == method).map(|own| own.child);
        creation.or_else(|| {
            self.methods
                .iter()
                .find(|own| own.parent == Some(method) && own.semantics != Change::Removed)?
                .child
        })
    }

    /// Could a client of the parent tell the child from it, by its specification or by its code?
    pub fn changes_inherited(&self) -> bool {
        self.methods.iter().filter(|own| own.parent.is_some()).any(|own| {
            [&own.interface, &own.semantics, &own.implementation] != [&Change::Kept; 3]
                || own.restarted.is_some()
                || own.unsettled.is_some()
        })
    }

    /// The child's methods that share no state with any of these, in its specification or in its code.
    pub fn strangers(&self, spec: &Spec, methods: &[MethodId]) -> Vec<MethodId> {
        let (groups, mut close) = (classify(spec, self.child).groups, methods.to_vec());
        let fields = |method| {
            self.methods
                .iter()
                .find(|own| own.child == Some(method))
                .and_then(|own| own.fields.as_ref())
        };
        let mut strangers: Vec<Vec<MethodId>> = groups;
        let shares = |one: MethodId, other: MethodId| {
            one == other
                || fields(one).zip(fields(other)).is_none_or(|(one, other)| !one.is_disjoint(other))
        };
        while let Some(at) = strangers.iter().position(|group| {
            group.iter().any(|&one| close.iter().any(|&other| shares(one, other)))
        }) {
            close.append(&mut strangers.swap_remove(at));
        }
        strangers.concat()
    }
}
