//! Whether two classes have the same axioms, as they are written. Variables may have other names.

use pertinent_spec::{
    Arc, Axiom, AxiomId, ClassId, Head, MethodId, MethodKind, PlaceId, SortId, Spec,
    Synchronisation, Term,
};

use crate::descends;

/// What corresponds to what, between a parent and a child.
pub(super) struct Likeness<'s> {
    spec: &'s Spec,
    parent: ClassId,
    child: ClassId,
    inherits: bool,
    /// Those that create aside.
    pub methods: Vec<(MethodId, MethodId)>,
    pub places: Vec<(PlaceId, PlaceId)>,
}

/// Two axioms under comparison, with the variables that have been paired.
struct Pairing<'a> {
    likeness: &'a Likeness<'a>,
    axioms: Option<[&'a Axiom; 2]>,
    /// A variable may range over more values in the child.
    widens: bool,
    variables: Vec<(usize, usize)>,
}

fn all_alike<T>(old: &[T], new: &[T], mut alike: impl FnMut(&T, &T) -> bool) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(old, new)| alike(old, new))
}

impl<'s> Likeness<'s> {
    pub(super) fn of(spec: &'s Spec, parent: ClassId, child: ClassId) -> Self {
        let inherits = descends(spec, child, parent);
        let mut likeness =
            Likeness { spec, parent, child, inherits, methods: Vec::new(), places: Vec::new() };
        let (old, new) = (&spec.classes[parent], &spec.classes[child]);
        // What is inherited keeps its place in the source, whatever it is renamed to.
        for &place in &old.places {
            let (wanted, others) = (&spec.places[place], || new.places.iter().copied());
            let twin = others().find(|&other| inherits && spec.places[other].span == wanted.span);
            let twin =
                twin.or_else(|| others().find(|&other| spec.places[other].name == wanted.name));
            likeness.places.extend(twin.map(|twin| (place, twin)));
        }
        for &method in
            old.methods.iter().filter(|&&method| spec.methods[method].kind != MethodKind::Creation)
        {
            let wanted = &spec.methods[method];
            let fitting = new.methods.iter().copied().filter(|&other| {
                let other = &spec.methods[other];
                other.kind == wanted.kind
                    && all_alike(&wanted.parameters, &other.parameters, |&old, &new| {
                        likeness.accepts(old, new)
                    })
                    && (other.name == wanted.name || inherits && other.span == wanted.span)
            });
            let twin = fitting.min_by_key(|&other| {
                (likeness.widens(method, other), spec.methods[other].name != wanted.name)
            });
            likeness.methods.extend(twin.map(|twin| (method, twin)));
        }
        likeness
    }

    /// Is it the same sort, where the child's type has taken the place of the parent's?
    fn same_sort(&self, old: SortId, new: SortId) -> bool {
        let spec = self.spec;
        let (parent, child) = (spec.classes[self.parent].sort, spec.classes[self.child].sort);
        let holds = |sort, own| spec.sorts_within(&[sort]).contains(&own);
        old == new
            || (old, new) == (parent, child)
            || (spec.sorts[old].role == spec.sorts[new].role
                && holds(old, parent)
                && holds(new, child))
    }

    pub(super) fn accepts(&self, old: SortId, new: SortId) -> bool {
        self.same_sort(old, new) || self.spec.is_subsort(old, new)
    }

    /// Does the child's method take more values than its counterpart?
    pub(super) fn widens(&self, old: MethodId, new: MethodId) -> bool {
        let mut sorts =
            self.spec.methods[old].parameters.iter().zip(&self.spec.methods[new].parameters);
        sorts.any(|(&old, &new)| !self.same_sort(old, new))
    }

    fn pairing<'a>(&'a self, axioms: Option<[&'a Axiom; 2]>) -> Pairing<'a> {
        let widens = axioms.is_some_and(|[old, new]| self.widens(old.method, new.method));
        Pairing { likeness: self, axioms, widens, variables: vec![(Axiom::SELF, Axiom::SELF)] }
    }

    pub(super) fn same_axioms(&self, old: &[AxiomId], new: &[AxiomId]) -> bool {
        all_alike(old, new, |&old, &new| {
            let (old, new) = (&self.spec.axioms[old], &self.spec.axioms[new]);
            let mut pairing = self.pairing(Some([old, new]));
            (self.inherits && old.span == new.span)
                || (old.raises == new.raises
                    && pairing.terms(&old.arguments, &new.arguments)
                    && pairing.terms(&old.conditions, &new.conditions)
                    && pairing.synchronisations(old, new)
                    && all_alike(&old.pre, &new.pre, |old, new| pairing.arc(old, new))
                    && all_alike(&old.post, &new.post, |old, new| pairing.arc(old, new)))
        })
    }

    /// The child's places that it fills otherwise than the parent does, or `None` if the two creation methods differ
    /// in more than that. The child's may have further parameters, with conditions of their own.
    pub(super) fn creation_differences(
        &self,
        old: MethodId,
        new: MethodId,
    ) -> Option<Vec<PlaceId>> {
        let spec = self.spec;
        let (old, new) = (&spec.methods[old], &spec.methods[new]);
        let mut differing = self
            .pairing(None)
            .differing(&spec.classes[self.parent].initial, &spec.classes[self.child].initial);
        let alike = all_alike(&old.axioms, &new.axioms, |&old, &new| {
            let (old, new) = (&spec.axioms[old], &spec.axioms[new]);
            let (shared, further) = new.arguments.split_at(old.arguments.len());
            let further: Vec<usize> = further.iter().flat_map(Term::variables).collect();
            let mut conditions = new.conditions.clone();
            conditions.retain(|condition| {
                !condition.variables().all(|variable| further.contains(&variable))
            });
            let mut pairing = self.pairing(Some([old, new]));
            let alike = pairing.terms(&old.arguments, shared)
                && pairing.terms(&old.conditions, &conditions)
                && pairing.synchronisations(old, new);
            differing.extend(pairing.differing(&old.pre, &new.pre));
            differing.extend(pairing.differing(&old.post, &new.post));
            alike
        });
        alike.then_some(differing)
    }
}

impl Pairing<'_> {
    fn terms(&mut self, old: &[Term], new: &[Term]) -> bool {
        all_alike(old, new, |old, new| self.term(old, new))
    }

    fn term(&mut self, old: &Term, new: &Term) -> bool {
        let heads = match (&old.head, &new.head) {
            (&Head::Variable(old), &Head::Variable(new)) => self.variable(old, new),
            (Head::Equal(_), Head::Equal(_)) | (Head::Differ(_), Head::Differ(_)) => true,
            (old, new) => old == new,
        };
        heads && self.terms(&old.arguments, &new.arguments)
    }

    fn variable(&mut self, old: usize, new: usize) -> bool {
        if let Some(&pair) = self.variables.iter().find(|pair| pair.0 == old || pair.1 == new) {
            return pair == (old, new);
        }
        self.variables.push((old, new));
        self.axioms.is_some_and(|axioms| {
            let (old, new) = (axioms[0].variables[old].sort, axioms[1].variables[new].sort);
            if self.widens {
                self.likeness.accepts(old, new)
            } else {
                self.likeness.same_sort(old, new)
            }
        })
    }

    fn arc(&mut self, old: &Arc, new: &Arc) -> bool {
        old.read == new.read
            && self.likeness.places.contains(&(old.place, new.place))
            && self.term(&old.token, &new.token)
    }

    /// The child's places, of those that the parent has too, on which two lists of arcs differ.
    fn differing(&mut self, old: &[Arc], new: &[Arc]) -> Vec<PlaceId> {
        let on = |arcs: &[Arc], place| {
            arcs.iter().filter(|arc| arc.place == place).cloned().collect::<Vec<_>>()
        };
        let places = self.likeness.places.iter();
        let differing = places.filter(|&&(theirs, ours)| {
            !all_alike(&on(old, theirs), &on(new, ours), |old, new| self.arc(old, new))
        });
        differing.map(|&(_, ours)| ours).collect()
    }

    fn synchronisations(&mut self, old: &Axiom, new: &Axiom) -> bool {
        let shape = |axiom: &Axiom| {
            axiom.synchronisation.as_ref().map(|calls| Synchronisation::map(calls, |_| ()))
        };
        shape(old) == shape(new)
            && all_alike(&old.requests(), &new.requests(), |old, new| {
                (old.method == new.method
                    || self.likeness.methods.contains(&(old.method, new.method)))
                    && self.term(&old.receiver, &new.receiver)
                    && self.terms(&old.arguments, &new.arguments)
            })
    }
}
