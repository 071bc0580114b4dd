//! Sorts the methods of a class into constructors, mutators and observers, and into groups by the
//! state that they touch (section 6.2 of Barbey's thesis). It also lists what a call depends on.
//!
//! It goes by the text of the axioms. So a method that changes a token to an equal value, written
//! in another way, counts as a mutator.

use pertinent_spec::{
    Axiom, ClassId, Equality, Head, MethodId, MethodKind, MethodMeaning, PlaceId, SortShape, Spec,
    Term,
};
use pertinent_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::partition::Partition;

/// The methods that a test can call on one class, by kind.
#[derive(Clone, Debug, Default)]
pub struct Classification {
    pub constructors: Vec<MethodId>,
    pub mutators: Vec<MethodId>,
    pub observers: Vec<MethodId>,
    /// The methods that only refuse.
    pub refused: Vec<MethodId>,
    /// The mutators and observers. Methods of different groups share no place, not even through
    /// other objects.
    pub groups: Vec<Vec<MethodId>>,
}

pub fn classify(spec: &Spec, class: ClassId) -> Classification {
    let mutators = mutators_behind(spec, spec.callable(class));
    let mut kinds = Classification { groups: groups(spec, class), ..Classification::default() };
    for id in spec.callable(class) {
        let method = &spec.methods[id];
        if method.only_refuses() {
            kinds.refused.push(id);
        } else if method.kind == MethodKind::Creation {
            kinds.constructors.push(id);
        } else if mutators.contains(&id) {
            kinds.mutators.push(id);
        } else {
            kinds.observers.push(id);
        }
    }
    kinds
}

/// Does a method, by the look of its axioms, leave every place as it was?
pub fn is_observer(spec: &Spec, method: MethodId) -> bool {
    !mutators_behind(spec, [method]).contains(&method)
}

/// The methods that may change a state, among the given methods and all that they reach.
pub(crate) fn mutators_behind(
    spec: &Spec,
    methods: impl IntoIterator<Item = MethodId>,
) -> FxHashSet<MethodId> {
    let mut pending = reached_methods(spec, methods);
    let mut callers: FxHashMap<MethodId, Vec<MethodId>> = FxHashMap::default();
    for &caller in &pending {
        for callee in callees(spec, caller) {
            callers.entry(callee).or_default().push(caller);
        }
    }

    // Start from the methods that change a state themselves, and go up through their callers.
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

fn puts_back_what_it_takes(axiom: &Axiom) -> bool {
    let mut unmatched: Vec<_> = axiom.post.iter().collect();
    for taken in axiom.pre.iter().filter(|arc| !arc.read) {
        let put_back = unmatched
            .iter()
            .position(|put| put.place == taken.place && put.token.same(&taken.token));
        let Some(index) = put_back else { return false };
        unmatched.swap_remove(index);
    }
    unmatched.is_empty()
}

/// The given methods and all that they synchronise with, at any depth and in any subtype.
pub fn reached_methods(spec: &Spec, from: impl IntoIterator<Item = MethodId>) -> Vec<MethodId> {
    let mut reached: Vec<MethodId> = from.into_iter().collect();
    let mut seen: FxHashSet<MethodId> = reached.iter().copied().collect();
    let mut next = 0;
    while let Some(&method) = reached.get(next) {
        reached.extend(callees(spec, method).filter(|&callee| seen.insert(callee)));
        next += 1;
    }
    reached
}

/// The methods that a method's axioms call directly, in each class that a receiver can have.
fn callees(spec: &Spec, caller: MethodId) -> impl Iterator<Item = MethodId> {
    let caller = &spec.methods[caller];
    let requests = caller.axioms.iter().flat_map(|&axiom| spec.axioms[axiom].requests());
    requests.flat_map(move |request| {
        // The object itself is of exactly the caller's class, though in an inherited axiom it may
        // still have the parent's type. A sort is the first of its own subsorts.
        let receiver_sorts = if request.receiver.head == Head::Variable(Axiom::SELF) {
            spec.subsorts(spec.classes[caller.class].sort).take(1)
        } else {
            spec.subsorts(request.receiver.sort).take(usize::MAX)
        };
        receiver_sorts.filter_map(move |sort| match spec.sorts[sort].shape {
            SortShape::Object(class) => spec.dispatch(class, request.method),
            _ => None,
        })
    })
}

/// The transitions of a class, which fire by themselves after a call.
pub(crate) fn transitions_of(spec: &Spec, class: ClassId) -> impl Iterator<Item = MethodId> {
    let methods = spec.classes[class].methods.iter().copied();
    methods.filter(|&method| spec.methods[method].kind == MethodKind::Transition)
}

/// The spans of all the rules that can bear on a call of a method: axioms, initial tokens and
/// equations.
pub fn rules_behind(spec: &Spec, method: MethodId) -> Vec<Span> {
    let (methods, classes) = methods_and_classes_behind(spec, method);
    let mut spans = Vec::new();
    let mut terms: Vec<&Term> = Vec::new();
    for method in methods.iter().map(|&method| &spec.methods[method]) {
        for &clause in method.axioms.iter().chain(&method.assumptions).chain(&method.refusals) {
            spans.push(spec.axioms[clause].span);
            terms.extend(spec.axioms[clause].terms());
        }
    }
    for arc in classes.iter().flat_map(|&class| &spec.classes[class].initial) {
        spans.push(arc.span);
        terms.push(&arc.token);
    }

    if let MethodMeaning::Operation(function) = spec.methods[method].meaning {
        spans.extend(spec.functions[function].equations.iter().map(|equation| equation.span));
    }
    spans.extend(equations_behind(spec, terms));
    spans
}

/// The methods and transitions that a call can set off, and their classes.
fn methods_and_classes_behind(spec: &Spec, called: MethodId) -> (Vec<MethodId>, Vec<ClassId>) {
    let mut methods = reached_methods(spec, [called]);
    let mut classes = Vec::new();
    loop {
        let mut owners = methods.iter().map(|&method| spec.methods[method].class);
        let Some(class) = owners.find(|class| !classes.contains(class)) else {
            return (methods, classes);
        };
        classes.push(class);
        let transitions = transitions_of(spec, class).filter(|method| !methods.contains(method));
        methods = reached_methods(spec, methods.iter().copied().chain(transitions));
    }
}

/// The spans of the equations that evaluating or comparing some terms can use.
fn equations_behind<'s>(spec: &'s Spec, mut terms: Vec<&'s Term>) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut seen = FxHashSet::default();
    while let Some(term) = terms.pop() {
        let equality = match spec.sorts[term.sort].equality {
            Equality::Declared(function) => Some(function),
            _ => None,
        };
        for function in [term.function(), equality].into_iter().flatten() {
            if !seen.insert(function) {
                continue;
            }
            for equation in &spec.functions[function].equations {
                spans.push(equation.span);
                terms.extend(&equation.arguments);
                terms.extend(&equation.conditions);
                terms.push(&equation.right);
            }
        }
        terms.extend(&term.arguments);
    }
    spans
}

/// What links methods into a group: they call the same method, or use the same place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum GroupMember {
    Method(MethodId),
    Place(PlaceId),
}

/// The mutators and observers of a class, in groups that share no state.
fn groups(spec: &Spec, class: ClassId) -> Vec<Vec<MethodId>> {
    let mut partition = link_by_shared_state(spec, class);
    let mut groups: Vec<Vec<MethodId>> = Vec::new();
    let mut group_of_root = FxHashMap::default();
    for id in spec.callable(class) {
        let method = &spec.methods[id];
        if method.kind == MethodKind::Creation || method.only_refuses() {
            continue;
        }
        let root = partition.root(GroupMember::Method(id));
        let index = *group_of_root.entry(root).or_insert(groups.len());
        if index == groups.len() {
            groups.push(Vec::new());
        }
        groups[index].push(id);
    }
    groups
}

/// Joins each method that a class can set off with its places and its callees. Creation methods are
/// left out, since one that fills every place would join them all.
fn link_by_shared_state(spec: &Spec, class: ClassId) -> Partition<GroupMember> {
    let is_not_creation = |method: &MethodId| spec.methods[*method].kind != MethodKind::Creation;
    let declared = spec.classes[class].methods.iter().copied();
    let called = reached_methods(spec, declared.filter(is_not_creation));

    let mut classes: Vec<ClassId> =
        called.iter().map(|&method| spec.methods[method].class).collect();
    classes.sort();
    classes.dedup();
    let transitions = classes.iter().flat_map(|&class| transitions_of(spec, class));
    let reached = reached_methods(spec, called.iter().copied().chain(transitions));

    let mut partition = Partition::new();
    for method in reached.into_iter().filter(is_not_creation) {
        for axiom in spec.methods[method].axioms.iter().map(|&axiom| &spec.axioms[axiom]) {
            for arc in axiom.pre.iter().chain(&axiom.post) {
                partition.join(GroupMember::Method(method), GroupMember::Place(arc.place));
            }
        }
        for callee in callees(spec, method).filter(is_not_creation) {
            partition.join(GroupMember::Method(method), GroupMember::Method(callee));
        }
    }
    partition
}
