//! Sorts the methods of a class into constructors, mutators and observers, and into groups by the state that
//! they touch (section 6.2 of Barbey's thesis).

use pertinent_spec::{Axiom, ClassId, Equality, MethodId, MethodKind, PlaceId, Spec, Term};
use pertinent_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Debug, Default)]
pub struct Classification {
    pub constructors: Vec<MethodId>,
    pub mutators: Vec<MethodId>,
    pub observers: Vec<MethodId>,
    /// The methods that only refuse.
    pub refused: Vec<MethodId>,
    /// Methods of different groups share no place, not even through other objects.
    pub groups: Vec<Vec<MethodId>>,
}

/// The given methods and all that they synchronise with, at any depth and in any subtype.
pub fn reached_methods(spec: &Spec, from: impl IntoIterator<Item = MethodId>) -> Vec<MethodId> {
    let mut reached: Vec<MethodId> = from.into_iter().collect();
    let mut seen: FxHashSet<MethodId> = reached.iter().copied().collect();
    let mut at = 0;
    while let Some(&method) = reached.get(at) {
        reached.extend(callees(spec, method).filter(|&callee| seen.insert(callee)));
        at += 1;
    }
    reached
}

/// Where all the rules are written that can bear on a call of a method: axioms, initial tokens and equations.
pub fn rules_behind(spec: &Spec, method: MethodId) -> Vec<Span> {
    let (mut methods, mut classes) = (reached_methods(spec, [method]), Vec::new());
    while let Some(class) =
        methods.iter().map(|&own| spec.methods[own].class).find(|class| !classes.contains(class))
    {
        classes.push(class);
        let own = spec.classes[class].methods.iter().copied();
        let transitions = own.filter(|&own| {
            spec.methods[own].kind == MethodKind::Transition && !methods.contains(&own)
        });
        methods = reached_methods(spec, methods.iter().copied().chain(transitions));
    }
    let axioms = methods
        .iter()
        .map(|&own| &spec.methods[own])
        .flat_map(|own| [&own.axioms, &own.assumptions, &own.refusals]);
    let axioms: Vec<&Axiom> = axioms.flatten().map(|&axiom| &spec.axioms[axiom]).collect();
    let initial = || classes.iter().flat_map(|&class| &spec.classes[class].initial);
    let mut spans: Vec<Span> =
        axioms.iter().map(|axiom| axiom.span).chain(initial().map(|arc| arc.span)).collect();
    let mut terms: Vec<&Term> = axioms
        .iter()
        .flat_map(|axiom| axiom.terms())
        .chain(initial().map(|arc| &arc.token))
        .collect();
    let operation =
        if let pertinent_spec::MethodMeaning::Operation(function) = spec.methods[method].meaning {
            Some(function)
        } else {
            None
        };
    spans.extend(
        operation
            .iter()
            .flat_map(|&function| &spec.functions[function].equations)
            .map(|equation| equation.span),
    );
    let mut seen = FxHashSet::default();
    while let Some(term) = terms.pop() {
        let equality = if let Equality::Declared(function) = spec.sorts[term.sort].equality {
            Some(function)
        } else {
            None
        };
        let functions =
            term.function().into_iter().chain(equality).filter(|&function| seen.insert(function));
        for equation in functions.flat_map(|function| &spec.functions[function].equations) {
            spans.push(equation.span);
            terms.extend(
                equation.arguments.iter().chain(&equation.conditions).chain([&equation.right]),
            );
        }
        terms.extend(&term.arguments);
    }
    spans
}

fn callees(spec: &Spec, method: MethodId) -> impl Iterator<Item = MethodId> {
    let requests =
        spec.methods[method].axioms.iter().flat_map(|&axiom| spec.axioms[axiom].requests());
    requests.flat_map(move |request| {
        let is_self = request.receiver.head == pertinent_spec::Head::Variable(Axiom::SELF);
        // In an inherited axiom, the object itself may still have the parent's type.
        let sort = if is_self {
            spec.classes[spec.methods[method].class].sort
        } else {
            request.receiver.sort
        };
        let types = spec.subsorts(sort).take(if is_self { 1 } else { usize::MAX });
        types.filter_map(move |sort| match spec.sorts[sort].shape {
            pertinent_spec::Shape::Object(class) => spec.dispatch(class, request.method),
            _ => None,
        })
    })
}

fn puts_back_what_it_takes(axiom: &Axiom) -> bool {
    let mut put: Vec<_> = axiom.post.iter().collect();
    let returned = axiom.pre.iter().filter(|arc| !arc.read).all(|taken| {
        put.iter()
            .position(|arc| arc.place == taken.place && arc.token.same(&taken.token))
            .map(|at| put.swap_remove(at))
            .is_some()
    });
    returned && put.is_empty()
}

/// Does the method, by the look of its axioms, leave every place as it was?
pub fn is_observer(spec: &Spec, method: MethodId) -> bool {
    !mutators_behind(spec, [method]).contains(&method)
}

/// Those of the given methods, and of all that they reach, that are no observers.
pub(crate) fn mutators_behind(
    spec: &Spec,
    methods: impl IntoIterator<Item = MethodId>,
) -> FxHashSet<MethodId> {
    let mut pending = reached_methods(spec, methods);
    let mut callers: FxHashMap<MethodId, Vec<MethodId>> = FxHashMap::default();
    for &caller in &pending {
        callees(spec, caller).for_each(|callee| callers.entry(callee).or_default().push(caller));
    }
    pending.retain(|&method| {
        let method = &spec.methods[method];
        method.kind != MethodKind::Method
            || !method.axioms.iter().all(|&axiom| puts_back_what_it_takes(&spec.axioms[axiom]))
    });
    let mut mutators = FxHashSet::default();
    while let Some(method) = pending.pop() {
        mutators.insert(method);
        pending.extend(callers.remove(&method).unwrap_or_default());
    }
    mutators
}

pub fn classify(spec: &Spec, class: ClassId) -> Classification {
    let (mut kinds, mutators) =
        (Classification::default(), mutators_behind(spec, spec.callable(class)));
    for method in spec.callable(class) {
        match spec.methods[method].kind {
            _ if spec.methods[method].only_refuses() => kinds.refused.push(method),
            MethodKind::Creation => kinds.constructors.push(method),
            _ if !mutators.contains(&method) => kinds.observers.push(method),
            _ => kinds.mutators.push(method),
        }
    }
    kinds.groups = groups(spec, class);
    kinds
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Member {
    Method(MethodId),
    Place(PlaceId),
}

/// Sets that are merged as links between their members turn up.
pub(crate) struct Partition<T>(FxHashMap<T, T>);

impl<T: Copy + Eq + std::hash::Hash> Partition<T> {
    pub(crate) fn new() -> Self {
        Partition(FxHashMap::default())
    }

    pub(crate) fn root(&mut self, member: T) -> T {
        let root = std::iter::successors(Some(member), |member| self.0.get(member).copied())
            .last()
            .unwrap_or(member);
        let mut next = member;
        while next != root {
            next = self.0.insert(next, root).unwrap_or(root);
        }
        root
    }

    pub(crate) fn join(&mut self, one: T, other: T) {
        let (one, other) = (self.root(one), self.root(other));
        if one != other {
            self.0.insert(one, other);
        }
    }
}

fn groups(spec: &Spec, class: ClassId) -> Vec<Vec<MethodId>> {
    let lasting = |method: &MethodId| spec.methods[*method].kind != MethodKind::Creation;
    let own = reached_methods(spec, spec.classes[class].methods.iter().copied().filter(lasting));
    let mut classes: Vec<ClassId> = own.iter().map(|&method| spec.methods[method].class).collect();
    classes.sort();
    classes.dedup();
    let others = classes
        .iter()
        .flat_map(|&class| &spec.classes[class].methods)
        .filter(|&&method| spec.methods[method].kind == MethodKind::Transition);
    let mut partition = Partition::new();
    for method in
        reached_methods(spec, own.iter().chain(others).copied()).into_iter().filter(lasting)
    {
        let arcs = spec.methods[method]
            .axioms
            .iter()
            .flat_map(|&axiom| spec.axioms[axiom].pre.iter().chain(&spec.axioms[axiom].post));
        for member in arcs
            .map(|arc| Member::Place(arc.place))
            .chain(callees(spec, method).filter(lasting).map(Member::Method))
        {
            partition.join(Member::Method(method), member);
        }
    }
    let (mut groups, mut index) = (Vec::<Vec<MethodId>>::new(), FxHashMap::default());
    for method in spec
        .callable(class)
        .filter(|method| lasting(method) && !spec.methods[*method].only_refuses())
    {
        let at = *index.entry(partition.root(Member::Method(method))).or_insert(groups.len());
        groups.resize(groups.len().max(at + 1), Vec::new());
        groups[at].push(method);
    }
    groups
}
