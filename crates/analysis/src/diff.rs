//! The function Diff: what a child class keeps, modifies, adds and removes of a parent (sections
//! 8.5 and 9.3 of Barbey's thesis).
//!
//! Each method is compared on three levels: its interface, its semantics and its implementation.
//! The comparison errs towards "modified", since axioms are compared as they are written, unless
//! the child is a subtype. The implementation is for the caller to fill in, and counts as modified
//! until then. In this module and those below it, `old` is of the parent and `new` of the child.

mod correspondence;
mod redefinitions;

use std::collections::BTreeSet;

use pertinent_spec::{ClassId, MethodId, MethodKind, PlaceId, Spec};

use crate::classify;
use correspondence::Correspondence;
use redefinitions::{OTHER_CONTRACT, Redefinitions, places_read_by};

/// The reason for a change of a method whose parameters have wider sorts in the child.
const WIDER: &str = "takes more values";

/// What a child does with a method, on one level.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    Removed,
    Kept,
    /// The text gives the reason.
    Modified(String),
    Added,
}

/// The comparison of a public method of either class, other than a creation method.
#[derive(Clone, Debug)]
pub struct MethodDiff {
    /// Its name in the child, or in the parent if the child lacks it.
    pub name: String,
    pub parent: Option<MethodId>,
    pub child: Option<MethodId>,
    pub interface: Change,
    pub semantics: Change,
    pub implementation: Change,
    /// The parent's tests of the method may still hold, even if its semantics is modified.
    pub is_extension: bool,
    /// A place that the method reads, and that starts with other tokens in the child.
    pub differing_initial_place: Option<PlaceId>,
    /// Why the method's code may start from another state in the child.
    pub why_code_starts_otherwise: Option<String>,
    /// The fields that the method's code reads and writes in the child. `None` if that is unknown.
    pub fields: Option<BTreeSet<String>>,
}

/// A creation method of the parent, and the child's that stands for it. The child's may have
/// further parameters, which come last.
#[derive(Clone, Debug)]
pub struct CreationPair {
    pub parent: MethodId,
    pub child: MethodId,
    /// The child's places that the two methods fill differently. `None` if the methods differ in
    /// more than that.
    pub differing: Option<Vec<PlaceId>>,
    /// The two methods have the same assumptions and refusals.
    pub keeps_contract: bool,
    /// The child's code does more than pass its arguments on to the parent's.
    pub is_rewritten: bool,
}

#[derive(Clone, Debug)]
pub struct Diff {
    pub parent: ClassId,
    pub child: ClassId,
    /// The parent's methods, then those that the child adds.
    pub methods: Vec<MethodDiff>,
    pub creations: Vec<CreationPair>,
    /// Why no test can have run on the parent, if none can.
    pub untested: Option<String>,
}

impl Diff {
    /// With `is_subtype`, the child is taken to behave as the parent does on all the parent's
    /// methods.
    pub fn between(spec: &Spec, parent: ClassId, child: ClassId, is_subtype: bool) -> Diff {
        let correspondence = Correspondence::of(spec, parent, child);
        let comparer = ClassComparer {
            spec,
            correspondence: &correspondence,
            redefinitions: Redefinitions::of(spec, &correspondence),
            is_subtype,
        };

        let creations: Vec<CreationPair> = spec
            .callable(parent)
            .filter(|&method| spec.methods[method].kind == MethodKind::Creation)
            .filter_map(|old| comparer.creation(old))
            .collect();
        let methods = comparer.methods(&creations);

        let parent_class = &spec.classes[parent];
        let untested =
            (!parent_class.concrete).then(|| format!("`{}` is abstract", parent_class.name));
        Diff { parent, child, methods, creations, untested }
    }

    /// The child's method that stands for one of the parent's, if a test can call it.
    pub fn counterpart(&self, old: MethodId) -> Option<MethodId> {
        if let Some(creation) = self.creations.iter().find(|creation| creation.parent == old) {
            return Some(creation.child);
        }
        let mut methods = self.methods.iter();
        methods
            .find(|method| method.parent == Some(old) && method.semantics != Change::Removed)?
            .child
    }

    /// Could a client of the parent tell the child from it, by its specification or by its code?
    pub fn changes_inherited(&self) -> bool {
        let mut inherited = self.methods.iter().filter(|method| method.parent.is_some());
        inherited.any(|method| {
            method.interface != Change::Kept
                || method.semantics != Change::Kept
                || method.implementation != Change::Kept
                || method.differing_initial_place.is_some()
                || method.why_code_starts_otherwise.is_some()
        })
    }

    /// The child's methods that share no state with any of the given ones, in the specification or
    /// in the code, not even through other methods.
    pub fn independent_of(&self, spec: &Spec, methods: &[MethodId]) -> Vec<MethodId> {
        let mut independent_groups = classify(spec, self.child).groups;
        let mut dependent = methods.to_vec();
        while let Some(index) =
            independent_groups.iter().position(|group| self.any_share_a_field(group, &dependent))
        {
            dependent.append(&mut independent_groups.swap_remove(index));
        }
        independent_groups.concat()
    }

    fn any_share_a_field(&self, left: &[MethodId], right: &[MethodId]) -> bool {
        left.iter().any(|&left| right.iter().any(|&right| self.may_share_a_field(left, right)))
    }

    /// Might the code of two of the child's methods use the same field?
    fn may_share_a_field(&self, left: MethodId, right: MethodId) -> bool {
        let fields_of = |wanted| {
            let method = self.methods.iter().find(|method| method.child == Some(wanted))?;
            method.fields.as_ref()
        };
        match (fields_of(left), fields_of(right)) {
            (Some(left_fields), Some(right_fields)) => {
                left == right || !left_fields.is_disjoint(right_fields)
            }
            _ => true,
        }
    }
}

/// Compares the methods of a parent and a child.
struct ClassComparer<'a> {
    spec: &'a Spec,
    correspondence: &'a Correspondence<'a>,
    redefinitions: Redefinitions<'a>,
    is_subtype: bool,
}

impl ClassComparer<'_> {
    /// Pairs a creation method of the parent with the child's that is most like it: one with the
    /// same name, or else one that differs on the fewest places and has the fewest parameters.
    fn creation(&self, old: MethodId) -> Option<CreationPair> {
        let spec = self.spec;
        let old_method = &spec.methods[old];
        let mut candidates = Vec::new();
        for new in spec.callable(self.correspondence.child) {
            let new_method = &spec.methods[new];
            let mut sorts = old_method.parameters.iter().zip(&new_method.parameters);
            let fits = new_method.kind == MethodKind::Creation
                && new_method.parameters.len() >= old_method.parameters.len()
                && sorts.all(|(&old, &new)| self.correspondence.accepts(old, new));
            if !fits {
                continue;
            }

            let is_namesake = new_method.name == old_method.name
                && new_method.parameters.len() == old_method.parameters.len();
            let differing = if is_namesake && self.is_subtype {
                Some(Vec::new())
            } else {
                self.correspondence.creation_differences(old, new)
            };
            if !is_namesake && differing.is_none() {
                continue;
            }

            let rank =
                (!is_namesake, differing.as_ref().map(Vec::len), new_method.parameters.len());
            let keeps_contract = self.correspondence.same_contract(old, new);
            let creation = CreationPair {
                parent: old,
                child: new,
                differing,
                keeps_contract,
                is_rewritten: true,
            };
            candidates.push((rank, creation));
        }
        candidates.into_iter().min_by_key(|&(rank, _)| rank).map(|(_, creation)| creation)
    }

    fn methods(&self, creations: &[CreationPair]) -> Vec<MethodDiff> {
        let Correspondence { parent, child, .. } = *self.correspondence;
        let differing = creations.iter().filter_map(|creation| creation.differing.as_ref());
        let differing_places: Vec<PlaceId> = differing.flatten().copied().collect();

        let mut diffs = Vec::new();
        for old in self.compared_methods(parent) {
            let mut pairs = self.correspondence.methods.iter();
            diffs.push(
                match pairs.find(|&&(paired, new)| paired == old && self.is_compared(new)) {
                    Some(&(_, new)) => self.in_both(old, new, &differing_places),
                    None => MethodDiff { parent: Some(old), ..self.uniform(old, Change::Removed) },
                },
            );
        }
        for new in self.compared_methods(child) {
            if diffs.iter().all(|diff| diff.child != Some(new)) {
                diffs.push(MethodDiff { child: Some(new), ..self.uniform(new, Change::Added) });
            }
        }
        diffs
    }

    fn compared_methods(&self, class: ClassId) -> impl Iterator<Item = MethodId> {
        self.spec.classes[class].methods.iter().copied().filter(|&method| self.is_compared(method))
    }

    fn is_compared(&self, method: MethodId) -> bool {
        let method = &self.spec.methods[method];
        method.public && method.kind != MethodKind::Creation && !method.implicit
    }

    /// The same change on all three levels. The caller says which class has the method.
    fn uniform(&self, method: MethodId, change: Change) -> MethodDiff {
        MethodDiff {
            name: self.spec.methods[method].name.clone(),
            parent: None,
            child: None,
            interface: change.clone(),
            semantics: change.clone(),
            implementation: change,
            is_extension: false,
            differing_initial_place: None,
            why_code_starts_otherwise: None,
            fields: Some(BTreeSet::new()),
        }
    }

    /// Compares a method that both classes have. `differing_places` start with other tokens in the
    /// child.
    fn in_both(&self, old: MethodId, new: MethodId, differing_places: &[PlaceId]) -> MethodDiff {
        let widens = self.correspondence.widens(old, new);
        let mut places_read = places_read_by(self.spec, new);
        MethodDiff {
            parent: Some(old),
            child: Some(new),
            interface: if widens { Change::Modified(WIDER.to_owned()) } else { Change::Kept },
            semantics: self.change_of_semantics(old, new),
            implementation: Change::Modified("not known: the code was not read".to_owned()),
            is_extension: self.is_described(new) && (widens || self.is_subtype),
            differing_initial_place: places_read.find(|place| differing_places.contains(place)),
            ..self.uniform(new, Change::Kept)
        }
    }

    fn change_of_semantics(&self, old: MethodId, new: MethodId) -> Change {
        if self.is_described(old) && !self.is_described(new) {
            Change::Removed
        } else if !self.is_subtype || !self.is_described(old) {
            self.redefinitions.change(old, new)
        } else if self.correspondence.widens(old, new) {
            Change::Modified(WIDER.to_owned())
        } else if self.correspondence.same_contract(old, new) {
            Change::Kept
        } else {
            Change::Modified(OTHER_CONTRACT.to_owned())
        }
    }

    fn is_described(&self, method: MethodId) -> bool {
        !self.spec.methods[method].cases().is_empty()
    }
}
