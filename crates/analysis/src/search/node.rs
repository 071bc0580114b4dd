//! A symbolic state with the calls that lead to it, and values for those calls.

use std::sync::Arc;

use pertinent_semantics::symbolic::{Store, Sym};
use pertinent_semantics::{Call, Model, Picker, State};
use pertinent_spec::{ClassId, ObjectId, Spec, Value};

use super::{Move, features, pruned_moves};
use crate::Participants;

/// The objects that a test can name, each with its class.
pub type NamedObjects = Vec<(ObjectId, ClassId)>;

/// A state that a search has reached. Nodes share the path that they have in common.
#[derive(Debug)]
pub struct SearchNode {
    /// The node before, and the call from there with all its arguments. A root has neither.
    pub predecessor: Option<(Arc<SearchNode>, Call<Sym>)>,
    pub state: State<Sym>,
    /// The constraints on the unknowns of the state and of the path.
    pub store: Store,
    pub named: NamedObjects,
    /// How many calls lead here.
    pub depth: usize,
}

/// Ground calls that lead to a node, and one more call from there.
pub struct Witness {
    pub path: Vec<Call>,
    /// Its results are left open.
    pub last: Call<Option<Value>>,
}

impl SearchNode {
    /// A node at which a search starts.
    pub fn root(state: State<Sym>, store: Store, named: NamedObjects) -> SearchNode {
        SearchNode { predecessor: None, state, store, named, depth: 0 }
    }

    /// The node after a move that had these `arguments` and led to `state`, on the path whose
    /// constraints are `store`.
    pub fn successor(
        self: &Arc<Self>,
        spec: &Spec,
        Move { object, method }: Move,
        arguments: &[Sym],
        state: &State<Sym>,
        store: Store,
    ) -> SearchNode {
        let arguments: Vec<Sym> = arguments.iter().map(|value| store.expand(value)).collect();
        let state = state.map(|value| store.expand(value));
        let named = named_after(spec, &self.named, object, &arguments, &state);
        let predecessor = Some((Arc::clone(self), Call { object, method, arguments }));
        SearchNode { predecessor, state, store, named, depth: self.depth + 1 }
    }

    /// Is this node in the same state as an ancestor? The ancestor has fewer constraints, so it can
    /// then do all that this node can.
    pub fn repeats(&self, ancestor: &SearchNode) -> bool {
        ancestor.named == self.named
            && ancestor.state.map(|value| self.store.expand(value)) == self.state
    }

    /// This node, its predecessor, and so on back to the root.
    pub fn ancestors(&self) -> impl Iterator<Item = &SearchNode> {
        std::iter::successors(Some(self), |node| {
            node.predecessor.as_ref().map(|(predecessor, _)| &**predecessor)
        })
    }

    /// The calls that lead here, in order.
    pub fn path(&self) -> Vec<&Call<Sym>> {
        let predecessors = self.ancestors().filter_map(|node| node.predecessor.as_ref());
        let mut calls: Vec<&Call<Sym>> = predecessors.map(|(_, call)| call).collect();
        calls.reverse();
        calls
    }

    /// The moves that are worth making from here.
    pub fn moves(&self, spec: &Spec, participants: &Participants) -> Vec<Move> {
        let past = self.path().into_iter().map(|call| call.method);
        pruned_moves(spec, participants, &self.named, past)
    }

    /// Picks values for the path and for one more call. They satisfy `store`, which must extend
    /// this node's store.
    pub fn witness(
        &self,
        model: &Model,
        store: &Store,
        last: &Call<Option<Sym>>,
        picker: &mut Picker,
    ) -> Option<Witness> {
        let inputs: Vec<Sym> = last.arguments.iter().flatten().cloned().collect();
        let (path, values) = self.ground(model, store, &inputs, picker)?;

        let mut values = values.into_iter();
        let last = last.map(|_, argument| if argument.is_some() { values.next() } else { None });
        Some(Witness { path, last })
    }

    /// Picks values for the path and for some `further` terms. They satisfy `store`, which must
    /// extend this node's store.
    pub fn ground(
        &self,
        model: &Model,
        store: &Store,
        further: &[Sym],
        picker: &mut Picker,
    ) -> Option<(Vec<Call>, Vec<Value>)> {
        let path = self.path();
        let arguments = path.iter().flat_map(|call| &call.arguments);
        let wanted: Vec<Sym> = arguments.chain(further).cloned().collect();
        picker.forget();
        let mut values = store.ground(model, &wanted, picker, &self.named)?.into_iter();

        let mut calls = Vec::with_capacity(path.len());
        for call in path {
            let arguments = values.by_ref().take(call.arguments.len()).collect();
            calls.push(Call { object: call.object, method: call.method, arguments });
        }
        Some((calls, values.collect()))
    }

    /// Hashes that summarise the state. One that a search has not seen before shows progress.
    pub fn features(&self) -> Vec<u64> {
        features::of_state(&self.state, self.named.len())
    }
}

/// The objects that a test can name after a call: those that it could name `before`, the receiver
/// and the objects in the arguments, as far as they exist in the new `state`.
pub fn named_after(
    spec: &Spec,
    before: &[(ObjectId, ClassId)],
    receiver: ObjectId,
    arguments: &[Sym],
    state: &State<Sym>,
) -> NamedObjects {
    let mut named = before.to_vec();
    for object in arguments.iter().flat_map(objects_in).chain([receiver]) {
        let is_static = spec.objects.get(object).is_some();
        let is_named = named.iter().any(|&(known, _)| known == object);
        if !is_static
            && !is_named
            && let Some(class) = state.class_of(object)
        {
            named.push((object, class));
        }
    }
    named.retain(|&(object, _)| state.class_of(object).is_some());
    named
}

/// A ground state as a symbolic one.
pub fn to_symbolic(state: &State) -> State<Sym> {
    state.map(|value| Sym::Ground(value.clone()))
}

/// Is there no unknown in any token of a state?
pub fn is_ground(state: &State<Sym>) -> bool {
    state.tokens().iter().all(|token| matches!(token.value, Sym::Ground(_)))
}

/// The objects in the known parts of a value.
pub(crate) fn objects_in(value: &Sym) -> Vec<ObjectId> {
    match value {
        Sym::Ground(value) => value.objects(),
        Sym::Node(node) => node.arguments.iter().flat_map(objects_in).collect(),
        _ => Vec::new(),
    }
}
