//! Pairs the places and methods of a parent with those of a child, and tells whether two axioms are
//! written alike under that pairing. Variables may have other names.
//!
//! Throughout, `old` is of the parent and `new` is of the child.

use pertinent_spec::{
    Arc, Axiom, AxiomId, ClassId, Head, MethodId, MethodKind, PlaceId, SortId, Spec,
    Synchronisation, Term,
};

use crate::descends;

/// What corresponds to what, between a parent and a child.
pub(super) struct Correspondence<'s> {
    spec: &'s Spec,
    pub parent: ClassId,
    pub child: ClassId,
    /// The child inherits from the parent. What it inherits keeps its span in the source, whatever
    /// it is renamed to.
    inherits: bool,
    /// Each method or transition of the parent that the child has too, with the child's. Creation
    /// methods are not among them.
    pub methods: Vec<(MethodId, MethodId)>,
    /// Each place of the parent that the child has too, with the child's.
    pub places: Vec<(PlaceId, PlaceId)>,
}

impl<'s> Correspondence<'s> {
    pub(super) fn of(spec: &'s Spec, parent: ClassId, child: ClassId) -> Self {
        let inherits = descends(spec, child, parent);
        let mut pairs = Correspondence {
            spec,
            parent,
            child,
            inherits,
            methods: Vec::new(),
            places: Vec::new(),
        };
        for &old in &spec.classes[parent].places {
            if let Some(new) = pairs.place_for(old) {
                pairs.places.push((old, new));
            }
        }
        for &old in &spec.classes[parent].methods {
            if spec.methods[old].kind != MethodKind::Creation
                && let Some(new) = pairs.method_for(old)
            {
                pairs.methods.push((old, new));
            }
        }
        pairs
    }

    /// The child's place that is inherited from one of the parent's, or else has its name.
    fn place_for(&self, old: PlaceId) -> Option<PlaceId> {
        let places = &self.spec.places;
        let candidates = || self.spec.classes[self.child].places.iter().copied();
        if self.inherits
            && let Some(inherited) = candidates().find(|&new| places[new].span == places[old].span)
        {
            return Some(inherited);
        }
        candidates().find(|&new| places[new].name == places[old].name)
    }

    /// The child's method that is inherited from one of the parent's or has its name, and that
    /// accepts its arguments. One with the same sorts is preferred, and then one with the same
    /// name.
    fn method_for(&self, old: MethodId) -> Option<MethodId> {
        let methods = &self.spec.methods;
        let wanted = &methods[old];
        let fits = |&new: &MethodId| {
            let method = &methods[new];
            let is_inherited = self.inherits && method.span == wanted.span;
            method.kind == wanted.kind
                && pairwise(&wanted.parameters, &method.parameters, |&old, &new| {
                    self.accepts(old, new)
                })
                && (method.name == wanted.name || is_inherited)
        };
        let candidates = self.spec.classes[self.child].methods.iter().copied().filter(fits);
        candidates.min_by_key(|&new| (self.widens(old, new), methods[new].name != wanted.name))
    }

    /// Are two sorts the same, once the child's type has taken the place of the parent's?
    fn same_sort(&self, old: SortId, new: SortId) -> bool {
        let spec = self.spec;
        let parent_type = spec.classes[self.parent].sort;
        let child_type = spec.classes[self.child].sort;
        if old == new || (old, new) == (parent_type, child_type) {
            return true;
        }

        // A list of the parent's objects, for example, corresponds to a list of the child's.
        let holds = |outer, inner| spec.sorts_within(&[outer]).contains(&inner);
        spec.sorts[old].role == spec.sorts[new].role
            && holds(old, parent_type)
            && holds(new, child_type)
    }

    /// Does the child's sort take every value of the parent's?
    pub(super) fn accepts(&self, old: SortId, new: SortId) -> bool {
        self.same_sort(old, new) || self.spec.is_subsort(old, new)
    }

    /// Does the child's method take more values than its counterpart?
    pub(super) fn widens(&self, old: MethodId, new: MethodId) -> bool {
        let methods = &self.spec.methods;
        let mut sorts = methods[old].parameters.iter().zip(&methods[new].parameters);
        sorts.any(|(&old, &new)| !self.same_sort(old, new))
    }

    /// Do two methods have the same assumptions and refusals?
    pub(super) fn same_contract(&self, old: MethodId, new: MethodId) -> bool {
        let [old, new] = [old, new].map(|method| &self.spec.methods[method]);
        self.same_axioms(&old.assumptions, &new.assumptions)
            && self.same_axioms(&old.refusals, &new.refusals)
    }

    /// Are two lists of axioms written alike, in the same order?
    pub(super) fn same_axioms(&self, old: &[AxiomId], new: &[AxiomId]) -> bool {
        let axioms = &self.spec.axioms;
        pairwise(old, new, |&old, &new| self.same_axiom(&axioms[old], &axioms[new]))
    }

    fn same_axiom(&self, old: &Axiom, new: &Axiom) -> bool {
        if self.inherits && old.span == new.span {
            return true;
        }
        let mut matcher = AxiomMatcher::new(self, Some([old, new]));
        old.raises == new.raises
            && matcher.same_terms(&old.arguments, &new.arguments)
            && matcher.same_terms(&old.conditions, &new.conditions)
            && matcher.same_synchronisation(old, new)
            && matcher.same_arcs(&old.pre, &new.pre)
            && matcher.same_arcs(&old.post, &new.post)
    }

    /// The child's places that two creation methods fill differently, or `None` if the methods
    /// differ in more than that. The child's method may have further parameters, and conditions
    /// that are only about those.
    pub(super) fn creation_differences(
        &self,
        old: MethodId,
        new: MethodId,
    ) -> Option<Vec<PlaceId>> {
        let spec = self.spec;
        let old_axioms = &spec.methods[old].axioms;
        let new_axioms = &spec.methods[new].axioms;
        if old_axioms.len() != new_axioms.len() {
            return None;
        }

        let mut differing = AxiomMatcher::new(self, None).differing_places(
            &spec.classes[self.parent].initial,
            &spec.classes[self.child].initial,
        );
        for (&old, &new) in old_axioms.iter().zip(new_axioms) {
            let [old, new] = [old, new].map(|axiom| &spec.axioms[axiom]);
            let (shared_arguments, further_arguments) = new.arguments.split_at(old.arguments.len());
            let further: Vec<usize> = further_arguments.iter().flat_map(Term::variables).collect();
            let mut shared_conditions = new.conditions.clone();
            shared_conditions
                .retain(|condition| condition.variables().any(|used| !further.contains(&used)));

            let mut matcher = AxiomMatcher::new(self, Some([old, new]));
            let differs_only_in_tokens = matcher.same_terms(&old.arguments, shared_arguments)
                && matcher.same_terms(&old.conditions, &shared_conditions)
                && matcher.same_synchronisation(old, new);
            if !differs_only_in_tokens {
                return None;
            }
            differing.extend(matcher.differing_places(&old.pre, &new.pre));
            differing.extend(matcher.differing_places(&old.post, &new.post));
        }
        Some(differing)
    }
}

/// Are two lists equally long, and alike at each position?
fn pairwise<T>(old: &[T], new: &[T], mut are_alike: impl FnMut(&T, &T) -> bool) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(old, new)| are_alike(old, new))
}

/// Compares the parts of two axioms, and pairs up their variables as it meets them.
struct AxiomMatcher<'a> {
    correspondence: &'a Correspondence<'a>,
    /// The parent's axiom and the child's. `None` for the tokens of `Initial` sections.
    axioms: Option<[&'a Axiom; 2]>,
    /// A variable may range over more values in the child.
    widens: bool,
    paired_variables: Vec<(usize, usize)>,
}

impl<'a> AxiomMatcher<'a> {
    fn new(correspondence: &'a Correspondence<'a>, axioms: Option<[&'a Axiom; 2]>) -> Self {
        let widens = axioms.is_some_and(|[old, new]| correspondence.widens(old.method, new.method));
        let paired_variables = vec![(Axiom::SELF, Axiom::SELF)];
        AxiomMatcher { correspondence, axioms, widens, paired_variables }
    }

    fn same_terms(&mut self, old: &[Term], new: &[Term]) -> bool {
        pairwise(old, new, |old, new| self.same_term(old, new))
    }

    fn same_term(&mut self, old: &Term, new: &Term) -> bool {
        let same_head = match (&old.head, &new.head) {
            (&Head::Variable(old), &Head::Variable(new)) => self.same_variable(old, new),
            // These heads carry a sort, which may be the parent's type or the child's.
            (Head::Equal(_), Head::Equal(_)) | (Head::Differ(_), Head::Differ(_)) => true,
            (old, new) => old == new,
        };
        same_head && self.same_terms(&old.arguments, &new.arguments)
    }

    /// Pairs two variables if both are new. Otherwise they must be paired with each other already.
    fn same_variable(&mut self, old: usize, new: usize) -> bool {
        let mut pairs = self.paired_variables.iter();
        if let Some(&pair) = pairs.find(|&&(left, right)| left == old || right == new) {
            return pair == (old, new);
        }
        self.paired_variables.push((old, new));

        let Some([old_axiom, new_axiom]) = self.axioms else { return false };
        let old_sort = old_axiom.variables[old].sort;
        let new_sort = new_axiom.variables[new].sort;
        if self.widens {
            self.correspondence.accepts(old_sort, new_sort)
        } else {
            self.correspondence.same_sort(old_sort, new_sort)
        }
    }

    fn same_arcs(&mut self, old: &[Arc], new: &[Arc]) -> bool {
        pairwise(old, new, |old, new| {
            old.read == new.read
                && self.correspondence.places.contains(&(old.place, new.place))
                && self.same_term(&old.token, &new.token)
        })
    }

    /// The child's places on which two lists of arcs differ, among those that the parent has too.
    fn differing_places(&mut self, old: &[Arc], new: &[Arc]) -> Vec<PlaceId> {
        let arcs_on = |place, arcs: &[Arc]| -> Vec<Arc> {
            arcs.iter().filter(|arc| arc.place == place).cloned().collect()
        };
        let mut differing = Vec::new();
        for &(old_place, new_place) in &self.correspondence.places {
            if !self.same_arcs(&arcs_on(old_place, old), &arcs_on(new_place, new)) {
                differing.push(new_place);
            }
        }
        differing
    }

    /// Do two axioms make corresponding calls, joined by the same operators?
    fn same_synchronisation(&mut self, old: &Axiom, new: &Axiom) -> bool {
        let operators = |axiom: &Axiom| {
            axiom.synchronisation.as_ref().map(|calls| Synchronisation::map(calls, |_| ()))
        };
        if operators(old) != operators(new) {
            return false;
        }
        pairwise(&old.requests(), &new.requests(), |old, new| {
            let same_method = old.method == new.method
                || self.correspondence.methods.contains(&(old.method, new.method));
            same_method
                && self.same_term(&old.receiver, &new.receiver)
                && self.same_terms(&old.arguments, &new.arguments)
        })
    }
}
