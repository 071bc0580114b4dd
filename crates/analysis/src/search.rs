//! Searches the symbolic states that calls can lead to.
//!
//! The first states come breadth first, so that what is found there has a shortest path. After that most turns
//! go to states with something new in them, such as a longer list or a higher count, which lets the search
//! follow one method to a distant boundary. It is bounded by work, and seldom exhausts a system.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::sync::Arc;

use pertinent_semantics::symbolic::{Bounds, Exploration, Store, Sym, explore};
use pertinent_semantics::{Call, Model, Outcome, Picker, Run, State};
use pertinent_spec::{AxiomId, ClassId, Method, MethodId, MethodKind, ObjectId, Spec, Value};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::{Participants, types_within};

/// States that are taken strictly breadth first.
pub const BREADTH_FIRST: usize = 40;
/// Work after which only the first few paths of a method are followed, so that it cannot starve the others.
const GREEDY: u64 = 40_000;
/// Calls on one path.
pub const LONGEST_PATH: usize = 300;

/// A state, with the calls that lead to it.
#[derive(Debug)]
pub struct Node {
    /// The state before, and the call from it with all its arguments.
    pub from: Option<(Arc<Node>, Call<Sym>)>,
    pub state: State<Sym>,
    pub store: Store,
    /// The objects that a test can name here.
    pub named: Vec<(ObjectId, ClassId)>,
    pub depth: usize,
    id: usize,
}

/// A method to call, and the object to call it on or to create.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub object: ObjectId,
    pub method: MethodId,
}

/// A move with its symbolic inputs, and what comes of it on one path.
pub type Tried = (Call<Option<Sym>>, Outcome<Sym>);

/// Ground calls to a node, then one more whose results are left open.
pub struct Witness {
    pub path: Vec<Call>,
    pub last: Call<Option<Value>>,
}

impl Node {
    pub fn new(
        from: Option<(Arc<Node>, Call<Sym>)>,
        state: State<Sym>,
        store: Store,
        named: Named,
    ) -> Node {
        Node {
            depth: from.as_ref().map_or(0, |(before, _)| before.depth + 1),
            from,
            state,
            store,
            named,
            id: 0,
        }
    }

    pub fn ancestors(&self) -> impl Iterator<Item = &Node> {
        std::iter::successors(Some(self), |node| node.from.as_ref().map(|(parent, _)| &**parent))
    }

    /// The calls that lead here, in order.
    pub fn path(&self) -> Vec<&Call<Sym>> {
        let mut calls: Vec<&Call<Sym>> =
            self.ancestors().filter_map(|node| node.from.as_ref().map(|(_, call)| call)).collect();
        calls.reverse();
        calls
    }

    pub fn moves(&self, spec: &Spec, participants: &Participants) -> Vec<Move> {
        moves(spec, participants, &self.named, self.path().into_iter().map(|call| call.method))
    }

    /// Values for the path and for one more call that satisfy `store`, which extends this node's.
    pub fn witness(
        &self,
        model: &Model,
        store: &Store,
        last: &Call<Option<Sym>>,
        picker: &mut Picker,
    ) -> Option<Witness> {
        let given: Vec<Sym> = last.arguments.iter().flatten().cloned().collect();
        let (path, values) = self.ground(model, store, &given, picker)?;
        let mut values = values.into_iter();
        Some(Witness {
            path,
            last: last.map(|_, argument| argument.as_ref().and_then(|_| values.next())),
        })
    }

    /// Values for the path and for some `more` that satisfy `store`, which extends this node's.
    pub fn ground(
        &self,
        model: &Model,
        store: &Store,
        more: &[Sym],
        picker: &mut Picker,
    ) -> Option<(Vec<Call>, Vec<Value>)> {
        let path = self.path();
        let wanted: Vec<Sym> =
            path.iter().flat_map(|call| &call.arguments).chain(more).cloned().collect();
        picker.forget();
        let mut values = store.ground(model, &wanted, picker, &self.named)?.into_iter();
        let path = path.into_iter().map(|call| Call {
            object: call.object,
            method: call.method,
            arguments: values.by_ref().take(call.arguments.len()).collect(),
        });
        Some((path.collect(), values.collect()))
    }

    /// Hashes of how many tokens the state has, and of their shapes and sizes. One that is new shows progress.
    pub fn features(&self) -> Vec<u64> {
        let tokens = self.state.tokens();
        let places = tokens.chunk_by(|a, b| (a.object, a.place) == (b.object, b.place));
        let outline: Vec<_> = places
            .clone()
            .map(|alike| (alike[0].place, alike.len().min(2), outline(&alike[0].value, 1)))
            .collect();
        let mut features = vec![FxBuildHasher.hash_one((outline, self.named.len()))];
        features.extend(places.map(|alike| FxBuildHasher.hash_one((alike[0].place, alike.len()))));
        features.extend(
            tokens
                .iter()
                .map(|token| FxBuildHasher.hash_one((token.place, 0, magnitude(&token.value)))),
        );
        features
    }
}

/// The objects that a test can name in the state after a call.
pub fn named_after(
    spec: &Spec,
    before: &[(ObjectId, ClassId)],
    receiver: ObjectId,
    arguments: &[Sym],
    state: &State<Sym>,
) -> Named {
    let mut named = before.to_vec();
    for object in arguments.iter().flat_map(objects_in).chain([receiver]) {
        let is_new =
            named.iter().all(|&(other, _)| other != object) && spec.objects.get(object).is_none();
        named.extend(state.class_of(object).filter(|_| is_new).map(|class| (object, class)));
    }
    named.retain(|&(object, _)| state.class_of(object).is_some());
    named
}

/// What a test can do after calling the `past` methods. Creations that need no object come first and in one
/// order, since any other order leads to the same states.
pub fn moves(
    spec: &Spec,
    participants: &Participants,
    named: &[(ObjectId, ClassId)],
    past: impl Iterator<Item = MethodId>,
) -> Vec<Move> {
    let needs_objects =
        |method: MethodId| !types_within(spec, &spec.methods[method].parameters).is_empty();
    let past: Vec<&Method> = past.map(|method| &spec.methods[method]).collect();
    let created: Vec<ClassId> = past
        .iter()
        .filter(|method| method.kind == MethodKind::Creation)
        .map(|method| method.class)
        .collect();
    let has_focus = named.iter().any(|&(_, class)| class == participants.focus);
    let waits = participants
        .part(participants.focus)
        .is_some_and(|part| part.creations.iter().any(|&method| needs_objects(method)));
    let mut moves = Vec::new();
    for &(object, class) in named.iter().filter(|_| has_focus || waits) {
        if let Some(part) = participants.part(class) {
            let observers = part.observers.iter().filter(|_| class == participants.focus);
            moves.extend(
                part.mutators.iter().chain(observers).map(|&method| Move { object, method }),
            );
        }
    }
    for part in participants
        .parts
        .iter()
        .filter(|part| created.iter().filter(|&&class| class == part.class).count() < part.most)
    {
        let in_order = past
            .last()
            .is_none_or(|last| last.kind == MethodKind::Creation && last.class <= part.class);
        let object = ObjectId((spec.objects.count() + created.len()) as u32);
        let methods = part.creations.iter().filter(|&&method| {
            in_order || needs_objects(method) || (part.class == participants.focus && !has_focus)
        });
        moves.extend(methods.map(|&method| Move { object, method }));
    }
    moves
}

type Named = Vec<(ObjectId, ClassId)>;

pub struct Search<'m> {
    model: &'m Model<'m>,
    shallow: VecDeque<Arc<Node>>,
    novel: VecDeque<Arc<Node>>,
    /// For each node, whether it has been handed out.
    visited: Vec<bool>,
    turns: usize,
    /// The work that each method has taken.
    spent: FxHashMap<MethodId, u64>,
    features: FxHashSet<u64>,
    ground: FxHashSet<(State<Sym>, Named)>,
    /// How many nodes come strictly breadth first.
    pub breadth_first: usize,
    /// Work that is left.
    pub work: u64,
}

impl<'m> Search<'m> {
    /// A search from the start of a test.
    pub fn new(model: &'m Model<'m>, statics: &[(ObjectId, ClassId)], work: u64) -> Run<Self> {
        let lifted =
            |state: State| (state.map(|value| Sym::Ground(value.clone())), Store::default());
        Ok(Search::starting_at(
            model,
            model.engine().start()?.into_iter().map(lifted),
            statics,
            work,
        ))
    }

    pub fn starting_at(
        model: &'m Model<'m>,
        starts: impl Iterator<Item = (State<Sym>, Store)>,
        named: &[(ObjectId, ClassId)],
        work: u64,
    ) -> Self {
        let (shallow, novel, visited, features, ground) = Default::default();
        let mut search = Search {
            model,
            shallow,
            novel,
            visited,
            turns: 0,
            spent: FxHashMap::default(),
            features,
            ground,
            breadth_first: BREADTH_FIRST,
            work,
        };
        starts.for_each(|(state, store)| {
            search.add(Node::new(None, state, store, named.to_vec()), false)
        });
        search
    }

    /// How many nodes have been handed out.
    pub fn turns(&self) -> usize {
        self.turns
    }

    pub fn next_node(&mut self) -> Option<Arc<Node>> {
        while self.work > 0 {
            let by_novelty = self.turns >= self.breadth_first
                && !self.turns.is_multiple_of(4)
                && !self.novel.is_empty();
            let node = if by_novelty { self.novel.pop_front() } else { self.shallow.pop_front() }?;
            if !std::mem::replace(&mut self.visited[node.id], true) {
                self.turns += 1;
                return Some(node);
            }
        }
        None
    }

    /// Makes a move with fresh inputs. With an axiom, it probes that axiom alone.
    pub fn attempt(
        &mut self,
        node: &Node,
        Move { object, method }: Move,
        probe: Option<AxiomId>,
    ) -> Exploration<Tried> {
        let model = self.model;
        let spent = self.spent.entry(method).or_default();
        let few = 4 + 2 * if probe.is_some() { 4 } else { model.spec.methods[method].axioms.len() };
        let bounds = Bounds {
            runs: if *spent > GREEDY { few } else { Bounds::default().runs },
            ..Bounds::default()
        };
        let tried = explore(model, &node.store, bounds, |engine| {
            (engine.probing, engine.only) = (probe.is_some(), probe);
            engine.keeps_to_contracts = true;
            engine.domain.objects.clone_from(&node.named);
            let call = Call {
                object,
                method,
                arguments: engine.fresh_inputs(method, model.inputs(method))?,
            };
            let outcome = engine.step(&node.state, &call)?;
            engine.require(outcome.admissible)?;
            Ok((call, outcome))
        });
        *spent += tried.work;
        self.work = self.work.saturating_sub(tried.work);
        tried
    }

    /// Queues the states that a move leads to. Those of a `promising` node get an early turn.
    pub fn extend(&mut self, node: &Arc<Node>, tried: &Exploration<Tried>, promising: bool) {
        for leaf in tried.leaves.iter().filter(|_| node.depth < LONGEST_PATH) {
            let (call, outcome) = &leaf.value;
            // A program seldom uses an opaque value again where it may make a new one.
            let newest =
                outcome.firings.iter().map(|firing| firing.opaque_values(self.model.spec)).max();
            for firing in outcome
                .firings
                .iter()
                .filter(|firing| Some(firing.opaque_values(self.model.spec)) == newest)
            {
                let state = firing.state.map(|value| leaf.store.expand(value));
                let arguments: Vec<Sym> =
                    firing.arguments.iter().map(|value| leaf.store.expand(value)).collect();
                let named =
                    named_after(self.model.spec, &node.named, call.object, &arguments, &state);
                // An ancestor with the same state has fewer constraints, so it can do all that this one can.
                let repeats = |earlier: &Node| {
                    earlier.named == named
                        && earlier.state.map(|value| leaf.store.expand(value)) == state
                };
                self.work = self.work.saturating_sub(4 + state.tokens().len() as u64);
                if !node.ancestors().take(4).any(repeats) {
                    let from = Some((
                        Arc::clone(node),
                        Call { object: call.object, method: call.method, arguments },
                    ));
                    self.add(Node::new(from, state, leaf.store.clone(), named), promising);
                }
            }
        }
    }

    fn add(&mut self, node: Node, promising: bool) {
        let tokens = node.state.tokens();
        if tokens.iter().all(|token| matches!(token.value, Sym::Ground(_)))
            && !self.ground.insert((node.state.clone(), node.named.clone()))
        {
            return;
        }
        let known = self.features.len();
        self.features.extend(node.features());
        let node = Arc::new(Node { id: self.visited.len(), ..node });
        self.visited.push(false);
        if self.features.len() > known || promising {
            self.novel.push_back(Arc::clone(&node));
        }
        self.shallow.push_back(node);
    }
}

pub(crate) fn objects_in(value: &Sym) -> Vec<ObjectId> {
    match value {
        Sym::Ground(value) => value.objects(),
        Sym::Node(node) => node.arguments.iter().flat_map(objects_in).collect(),
        _ => Vec::new(),
    }
}

/// The generators at the top of a value.
fn outline(value: &Sym, depth: usize) -> u64 {
    let (generator, arguments) = match value {
        Sym::Node(node) => (node.generator, node.arguments.clone()),
        Sym::Ground(value) => match value.as_construction() {
            Some((generator, arguments)) => {
                (generator, arguments.iter().cloned().map(Sym::Ground).collect())
            }
            None => return 0,
        },
        _ => return 0,
    };
    FxBuildHasher.hash_one((
        generator,
        arguments
            .iter()
            .filter(|_| depth > 0)
            .map(|argument| outline(argument, depth - 1))
            .collect::<Vec<_>>(),
    ))
}

/// How large a value is: a number itself, how many unknowns a sum has, how many parts a structure has.
fn magnitude(value: &Sym) -> u64 {
    const COUNTED: usize = 2_000;
    match value {
        Sym::Number(linear) => FxBuildHasher.hash_one((
            linear.terms().len(),
            if linear.terms().len() == 1 { linear.offset() } else { 0 },
        )),
        Sym::Ground(value) if value.as_construction().is_none() => FxBuildHasher.hash_one(value),
        _ => {
            let (mut parts, mut pending) = (0, vec![value.clone()]);
            let mut numbers = 0u64;
            while let Some(part) = pending.pop().filter(|_| parts < COUNTED) {
                parts += 1;
                match part {
                    Sym::Node(node) => pending.extend(node.arguments.iter().cloned()),
                    Sym::Ground(value) => match value.as_construction() {
                        Some((_, arguments)) => {
                            pending.extend(arguments.iter().cloned().map(Sym::Ground))
                        }
                        None => {
                            numbers = numbers.max(
                                value.as_i128().map_or(0, |number| number.unsigned_abs() as u64),
                            )
                        }
                    },
                    _ => {}
                }
            }
            // A count inside a small structure, such as a tuple, is progress too.
            FxBuildHasher.hash_one((parts, outline(value, 1), if parts < 8 { numbers } else { 0 }))
        }
    }
}
