//! A sample of the concrete states of a class, each sorted into an abstract state by the axioms that it enables.
//!
//! From each state the solver gives a call for every path of every method, and one for each boundary on that
//! path. Only so many states of each kind are expanded, so an abstract state or transition can be missed.

use std::cell::Cell;
use std::collections::VecDeque;

use pertinent_analysis::Participants;
use pertinent_analysis::search::{Move, moves};
use pertinent_semantics::symbolic::{Bounds, Store, Sym, explore};
use pertinent_semantics::{Added, Call, Firing, Model, Picker, Run, Situation, State};
use pertinent_spec::{AxiomId, ClassId, MethodKind, ObjectId, Value};
use rustc_hash::FxHashMap;

use crate::coverage::opened;

/// Concrete states that are expanded at first for each abstract one, and in all.
const PER_STATE: usize = 12;
const EXPANDED: usize = 1_500;
/// The symbolic work after which no further state is expanded.
const WORK: u64 = 3_000_000;
/// Calls of one method from one state.
const CALLS: usize = 8;

/// The axioms of the object under test that can fire. `None` is the time before it and its helpers exist.
pub(super) type Abstract = Option<Vec<AxiomId>>;

#[derive(Clone)]
pub(super) struct Edge {
    pub call: Call,
    pub to: usize,
    pub fired: Vec<AxiomId>,
    /// It is a call of the object under test, or its creation.
    pub own: bool,
}

pub(super) struct Vertex {
    /// The first calls that were found to lead here.
    pub draft: Situation,
    pub state: Abstract,
    pub edges: Vec<Edge>,
    expanded: bool,
}

pub(super) struct Graph<'m> {
    model: &'m Model<'m>,
    participants: &'m Participants,
    picker: Picker,
    pub vertices: Vec<Vertex>,
    known: FxHashMap<(State, Vec<(ObjectId, ClassId)>), usize>,
    expansions: usize,
    work: Cell<u64>,
}

impl<'m> Graph<'m> {
    /// Explores from the start, and from along some paths that lead far.
    pub(super) fn explore(
        model: &'m Model<'m>,
        participants: &'m Participants,
        picker: Picker,
        paths: &[Situation],
    ) -> Run<Self> {
        let mut graph = Graph {
            model,
            participants,
            picker,
            vertices: Vec::new(),
            known: FxHashMap::default(),
            expansions: 0,
            work: Cell::new(0),
        };
        graph.vertex(Situation::new(model, &participants.statics)?);
        for path in paths {
            let fired = path.calls.iter().filter(|(_, fires)| *fires);
            _ = fired.into_iter().try_fold(0, |at, (call, _)| {
                graph
                    .follow(at, &opened(model, call), |firing| firing.arguments == call.arguments)
                    .first()
                    .copied()
            });
        }
        let (mut queue, mut queued) =
            (VecDeque::from_iter(0..graph.vertices.len()), graph.vertices.len());
        let mut turns: FxHashMap<(Abstract, usize), usize> = FxHashMap::default();
        while let Some(at) = queue.pop_front() {
            let turn = turns
                .entry((graph.vertices[at].state.clone(), graph.vertices[at].draft.named.len()))
                .or_default();
            *turn += 1;
            if *turn <= PER_STATE {
                graph.expand(at);
                queue.extend(
                    std::mem::replace(&mut queued, graph.vertices.len())..graph.vertices.len(),
                );
            }
        }
        Ok(graph)
    }

    /// Were all the states that were met expanded?
    pub(super) fn is_closed(&self) -> bool {
        self.vertices.iter().all(|vertex| vertex.expanded)
    }

    fn subject(&self, draft: &Situation) -> Option<ObjectId> {
        let of_focus = draft
            .named
            .iter()
            .filter(|&&(_, class)| class == self.participants.focus)
            .map(|&(object, _)| object);
        let is_singleton = self.model.spec.classes[self.participants.focus].singleton;
        of_focus
            .into_iter()
            .find(|&object| is_singleton || self.model.spec.objects.get(object).is_none())
    }

    /// The paths of a call with any inputs, each with the axioms that it fires.
    fn paths(
        &self,
        draft: &Situation,
        Move { object, method }: Move,
    ) -> Vec<(Store, Call<Option<Sym>>, Vec<AxiomId>)> {
        let (model, state) = (self.model, draft.state.map(|value| Sym::Ground(value.clone())));
        let store = Store::keeping_facts();
        let tried = explore(model, &store, Bounds { runs: 48, ..Bounds::default() }, |engine| {
            engine.domain.objects.clone_from(&draft.named);
            let call = Call {
                object,
                method,
                arguments: engine.fresh_inputs(method, model.inputs(method))?,
            };
            let outcome = engine.step(&state, &call)?;
            engine.require(outcome.admissible && !outcome.firings.is_empty())?;
            Ok((call, outcome.firings.iter().map(|firing| firing.fired[0]).collect()))
        });
        self.work.set(self.work.get() + tried.work);
        tried.leaves.into_iter().map(|leaf| (leaf.store, leaf.value.0, leaf.value.1)).collect()
    }

    fn vertex(&mut self, draft: Situation) -> usize {
        let key = (draft.state.clone(), draft.named.clone());
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let (spec, participants) = (self.model.spec, self.participants);
        let is_set_up = participants.parts.iter().all(|part| {
            part.most == 0 || draft.named.iter().any(|&(_, class)| class == part.class)
        });
        let state = self.subject(&draft).filter(|_| is_set_up).map(|object| {
            let methods = spec
                .callable(participants.focus)
                .filter(|&method| spec.methods[method].kind != MethodKind::Creation);
            let mut enabled: Vec<AxiomId> = methods
                .flat_map(|method| self.paths(&draft, Move { object, method }))
                .flat_map(|(.., fired)| fired)
                .collect();
            enabled.sort();
            enabled.dedup();
            enabled
        });
        self.vertices.push(Vertex { draft, state, edges: Vec::new(), expanded: false });
        *self.known.entry(key).or_insert(self.vertices.len() - 1)
    }

    /// Adds an edge for each wanted firing of a call, and returns where they lead.
    fn follow(
        &mut self,
        from: usize,
        call: &Call<Option<Value>>,
        wanted: impl Fn(&Firing) -> bool,
    ) -> Vec<usize> {
        let Ok(outcome) = self.vertices[from].draft.try_call(self.model, call) else {
            return Vec::new();
        };
        let mut reached = Vec::new();
        for firing in outcome.firings.iter().filter(|firing| wanted(firing)).take(CALLS) {
            let mut draft = self.vertices[from].draft.clone();
            let Ok(Added::Fired(fired)) =
                draft.add(self.model, call, outcome.clone(), &mut self.picker, |other| {
                    usize::from(other.state == firing.state && other.fired == firing.fired)
                })
            else {
                continue;
            };
            let Some((call, _)) = draft.calls.last().cloned() else { continue };
            let own = self.subject(&draft).or(self.subject(&self.vertices[from].draft))
                == Some(call.object);
            let to = self.vertex(draft);
            if self.vertices[from].edges.iter().all(|edge| (edge.to, &edge.fired) != (to, &fired)) {
                self.vertices[from].edges.push(Edge { call, to, fired, own });
            }
            reached.push(to);
        }
        reached
    }

    /// Gives a vertex its edges, unless it has them or the budget is spent.
    pub(super) fn expand(&mut self, at: usize) {
        if self.vertices[at].expanded || self.expansions == EXPANDED || self.work.get() > WORK {
            return;
        }
        (self.vertices[at].expanded, self.expansions) = (true, self.expansions + 1);
        let (model, draft) = (self.model, self.vertices[at].draft.clone());
        for mut next in moves(
            model.spec,
            self.participants,
            &draft.named,
            draft.calls.iter().map(|(call, _)| call.method),
        ) {
            if model.spec.methods[next.method].kind == MethodKind::Creation {
                next.object = draft.next_object(self.model);
            }
            let paths = self.paths(&draft, next);
            let beside = paths.iter().flat_map(|(store, call, _)| {
                store
                    .facts
                    .iter()
                    .flatten()
                    .flat_map(|fact| {
                        fact.nearest()
                            .into_iter()
                            .filter_map(|difference| store.beside(fact, difference))
                    })
                    .map(move |store| (store, call))
            });
            let stores: Vec<_> = paths
                .iter()
                .map(|(store, call, _)| (store.clone(), call))
                .chain(beside)
                .take(CALLS.max(paths.len()))
                .collect();
            for (store, call) in stores {
                let inputs: Vec<Sym> = call.arguments.iter().flatten().cloned().collect();
                self.picker.forget();
                if let Some(mut values) =
                    store.ground(model, &inputs, &mut self.picker, &draft.named).map(Vec::into_iter)
                {
                    self.follow(at, &call.map(|_, _| values.next()), |_| true);
                }
            }
        }
    }
}
