//! A sample of the concrete states of a class, each sorted into an *abstract state* by the axioms
//! that it enables.
//!
//! To *expand* a state is to find its edges: the solver gives a call for every path of every
//! method, and one for each boundary on that path. Only so many concrete states of each abstract
//! one are expanded, so an abstract state or transition can be missed.

use pertinent_analysis::Participants;
use pertinent_analysis::search::{
    Frontier, Move, NamedObjects, pruned_moves, to_symbolic, try_move,
};
use pertinent_semantics::symbolic::{ExplorationBounds, Leaf, Store, Sym, explore};
use pertinent_semantics::{Added, Call, Firing, Model, Picker, Run, Situation, State};
use pertinent_spec::{AxiomId, MethodKind, ObjectId};
use rustc_hash::FxHashMap;

use crate::calls::{OpenCall, ground_inputs, without_results};

/// The concrete states that are expanded at first for each abstract one. Several are needed, since
/// only some of them lie next to another abstract state, but there may be endlessly many.
const EXPANDED_PER_STATE: usize = 12;

/// The most states that are expanded in all, and the symbolic work after which no further one is.
/// The first bounds a class with many abstract states, and the second one with costly axioms.
const MOST_EXPANDED: usize = 1_500;
const WORK: u64 = 3_000_000;

/// The calls of one method from one state, unless it has more paths than this, and the firings of
/// one call. It leaves room for a few boundaries, and keeps the graph narrow enough to go deep.
const CALLS_PER_METHOD: usize = 8;

/// The symbolic runs for one method in one state. They are few, since every method is run in every
/// state, just to find the abstract state.
const RUNS_PER_METHOD: usize = 48;

/// The index of the vertex before any call.
pub(super) const START: usize = 0;

/// The axioms that the object under test can fire. `None` while it, or one of the objects that its
/// methods need, does not exist.
pub(super) type AbstractState = Option<Vec<AxiomId>>;

/// An axiom of the object under test, between two abstract states.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Transition {
    pub before: AbstractState,
    pub axiom: AxiomId,
    pub after: AbstractState,
}

/// A call that fires, between the indices of two vertices.
#[derive(Clone)]
pub(super) struct Edge {
    pub from: usize,
    pub to: usize,
    pub call: Call,
    /// The called method's axiom, then those that it sets off.
    pub fired: Vec<AxiomId>,
    /// It is a call of the object under test, or its creation.
    is_on_subject: bool,
}

/// A concrete state.
pub(super) struct Vertex {
    /// The first calls that were found to lead here.
    pub draft: Situation,
    pub abstract_state: AbstractState,
    pub edges: Vec<Edge>,
    is_expanded: bool,
}

/// One symbolic path on which a call fires.
struct FiringPath {
    call: Call<Option<Sym>>,
    /// The called method's axiom in each firing.
    axioms: Vec<AxiomId>,
}

pub(super) struct StateGraph<'m> {
    model: &'m Model<'m>,
    participants: &'m Participants,
    picker: Picker,
    pub vertices: Vec<Vertex>,
    indices: FxHashMap<(State, NamedObjects), usize>,
    expansions: usize,
    /// The symbolic work so far.
    work: u64,
}

impl<'m> StateGraph<'m> {
    /// Explores breadth first from the start, and from the states along some `paths`.
    pub(super) fn explore(
        model: &'m Model<'m>,
        participants: &'m Participants,
        picker: Picker,
        paths: &[Situation],
    ) -> Run<Self> {
        let mut graph = StateGraph {
            model,
            participants,
            picker,
            vertices: Vec::new(),
            indices: FxHashMap::default(),
            expansions: 0,
            work: 0,
        };
        graph.vertex_for(Situation::new(model, &participants.statics)?);
        for path in paths {
            graph.add_path(path);
        }
        graph.expand_breadth_first();
        Ok(graph)
    }

    /// Adds the calls of a draft that fire, as far as each has an edge.
    fn add_path(&mut self, path: &Situation) {
        let mut vertex = START;
        for (call, _) in path.calls.iter().filter(|(_, fires)| *fires) {
            let has_same_results = |firing: &Firing| firing.arguments == call.arguments;
            let targets =
                self.add_edges(vertex, &without_results(self.model, call), has_same_results);
            let Some(&target) = targets.first() else { return };
            vertex = target;
        }
    }

    fn expand_breadth_first(&mut self) {
        let mut frontier = Frontier::default();
        let mut queued = 0;
        // The visits so far, by abstract state and number of objects. Counting the objects keeps
        // apart the stages of setting up, which all have no abstract state.
        let mut visits: FxHashMap<(AbstractState, usize), usize> = FxHashMap::default();
        loop {
            for new_vertex in queued..self.vertices.len() {
                frontier.push(new_vertex);
            }
            queued = self.vertices.len();
            let Some(index) = frontier.pop() else { return };

            let vertex = &self.vertices[index];
            let key = (vertex.abstract_state.clone(), vertex.draft.named.len());
            let count = visits.entry(key).or_default();
            *count += 1;
            if *count <= EXPANDED_PER_STATE {
                self.expand(index);
            }
        }
    }

    /// Has every state that was met been expanded?
    pub(super) fn is_closed(&self) -> bool {
        self.vertices.iter().all(|vertex| vertex.is_expanded)
    }

    /// The transition of an edge. A call on another object has none, nor has one in setting up.
    pub(super) fn transition(&self, edge: &Edge) -> Option<Transition> {
        let before = &self.vertices[edge.from].abstract_state;
        let after = &self.vertices[edge.to].abstract_state;
        if !edge.is_on_subject || (before.is_none() && after.is_none()) {
            return None;
        }
        Some(Transition { before: before.clone(), axiom: edge.fired[0], after: after.clone() })
    }

    /// Gives a vertex its edges, unless it has them or the budget is spent.
    pub(super) fn expand(&mut self, index: usize) {
        if self.vertices[index].is_expanded || self.expansions == MOST_EXPANDED || self.work > WORK
        {
            return;
        }
        self.vertices[index].is_expanded = true;
        self.expansions += 1;

        let model = self.model;
        let draft = self.vertices[index].draft.clone();
        let past = draft.calls.iter().map(|(call, _)| call.method);
        for mut next in pruned_moves(model.spec, self.participants, &draft.named, past) {
            // A draft also numbers the objects that calls have handed out.
            if model.spec.methods[next.method].kind == MethodKind::Creation {
                next.object = draft.next_object(model);
            }
            let paths = self.firing_paths(&draft, next);
            for (store, call) in cases_to_call(&paths) {
                self.picker.forget();
                if let Some(call) =
                    ground_inputs(model, call, &store, &draft.named, &mut self.picker)
                {
                    self.add_edges(index, &call, |_| true);
                }
            }
        }
    }

    /// The paths on which a move fires after a draft, with any inputs.
    fn firing_paths(&mut self, draft: &Situation, next: Move) -> Vec<Leaf<FiringPath>> {
        let model = self.model;
        let state = to_symbolic(&draft.state);
        let bounds = ExplorationBounds { runs: RUNS_PER_METHOD, ..ExplorationBounds::default() };
        let paths = explore(model, &Store::keeping_facts(), bounds, |engine| {
            let tried = try_move(engine, &state, &draft.named, next, model.inputs(next.method))?;
            let firings = &tried.outcome.firings;
            engine.require(tried.outcome.admissible && !firings.is_empty())?;
            let axioms = firings.iter().map(|firing| firing.fired[0]).collect();
            Ok(FiringPath { call: tried.call, axioms })
        });
        self.work += paths.work;
        paths.leaves
    }

    /// Adds an edge for each wanted firing of a call, and returns the vertices that they lead to.
    fn add_edges(
        &mut self,
        from: usize,
        call: &OpenCall,
        is_wanted: impl Fn(&Firing) -> bool,
    ) -> Vec<usize> {
        let model = self.model;
        let Ok(outcome) = self.vertices[from].draft.try_call(model, call) else {
            return Vec::new();
        };
        let mut targets = Vec::new();
        for firing in
            outcome.firings.iter().filter(|firing| is_wanted(firing)).take(CALLS_PER_METHOD)
        {
            let mut draft = self.vertices[from].draft.clone();
            let is_this_firing = |candidate: &Firing| {
                usize::from(candidate.state == firing.state && candidate.fired == firing.fired)
            };
            let added = draft.add(model, call, outcome.clone(), &mut self.picker, is_this_firing);
            let Ok(Added::Fired(fired)) = added else { continue };
            let Some((call, _)) = draft.calls.last().cloned() else { continue };

            // A creation has its object only afterwards, and a destruction only before.
            let subject = self.subject(&draft).or(self.subject(&self.vertices[from].draft));
            let is_on_subject = subject == Some(call.object);
            let to = self.vertex_for(draft);
            let edges = &mut self.vertices[from].edges;
            if !edges.iter().any(|edge| edge.to == to && edge.fired == fired) {
                edges.push(Edge { from, to, call, fired, is_on_subject });
            }
            targets.push(to);
        }
        targets
    }

    /// The index of the vertex for the state of a draft, which is added if it is new.
    fn vertex_for(&mut self, draft: Situation) -> usize {
        let key = (draft.state.clone(), draft.named.clone());
        if let Some(&index) = self.indices.get(&key) {
            return index;
        }
        let index = self.vertices.len();
        let abstract_state = self.abstract_state(&draft);
        self.vertices.push(Vertex { draft, abstract_state, edges: Vec::new(), is_expanded: false });
        self.indices.insert(key, index);
        index
    }

    fn abstract_state(&mut self, draft: &Situation) -> AbstractState {
        let spec = self.model.spec;
        let object = self.subject(draft)?;
        for participant in &self.participants.classes {
            if participant.most_objects > 0 && draft.objects_of(participant.class).next().is_none()
            {
                return None;
            }
        }

        let mut enabled = Vec::new();
        for method in spec.callable(self.participants.focus) {
            if spec.methods[method].kind != MethodKind::Creation {
                let paths = self.firing_paths(draft, Move { object, method });
                enabled.extend(paths.into_iter().flat_map(|path| path.value.axioms));
            }
        }
        enabled.sort();
        enabled.dedup();
        Some(enabled)
    }

    /// The object under test: the first of the focus that a draft has created, or the one object of
    /// a singleton class.
    fn subject(&self, draft: &Situation) -> Option<ObjectId> {
        let spec = self.model.spec;
        let focus = self.participants.focus;
        let is_singleton = spec.classes[focus].singleton;
        draft.objects_of(focus).find(|&object| is_singleton || spec.objects.get(object).is_none())
    }
}

/// The constraints under which a method is called: those of each path, and then, as far as there is
/// room, those of each path at one of its boundaries.
fn cases_to_call(paths: &[Leaf<FiringPath>]) -> Vec<(Store, &Call<Option<Sym>>)> {
    let mut cases: Vec<_> =
        paths.iter().map(|path| (path.store.clone(), &path.value.call)).collect();
    for path in paths {
        let Some(facts) = &path.store.facts else { continue };
        for fact in facts {
            for difference in fact.nearest() {
                if cases.len() >= CALLS_PER_METHOD {
                    return cases;
                }
                if let Some(store) = path.store.beside(fact, difference) {
                    cases.push((store, &path.value.call));
                }
            }
        }
    }
    cases
}
