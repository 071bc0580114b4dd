//! Looks for a formula that tells a subtype from its supertype, on the supertype's methods alone (definition 31 of
//! Barbey's thesis).
//!
//! Two systems that differ only in the class of one object are stepped side by side, breadth first and with unknown
//! arguments. Where one can do what the other cannot, the calls get values, and the bisimulation game is played along
//! them on the concrete step. So a formula that is found is right, and one that is not found may be beyond the bound.
//! The same search proposes the calls on which the subtype's contract may be the weaker.

mod contract;

use std::collections::VecDeque;

use pertinent_semantics::symbolic::{Bounds, Store, Sym, SymbolicEngine, explore};
use pertinent_semantics::{Call, FormulaTest, Model, Namer, Picker, Run, State, is_anonymous};
use pertinent_spec::{ClassId, MethodId, MethodKind, ObjectId, Synchronisation, Value};
use pertinent_syntax::formula::{Formula, Then};
use rustc_hash::FxHashSet;

use crate::search::{Move, moves, objects_in};
use crate::{Diff, Offer, Participants};
pub use contract::{Breach, Exceptions};

const WORK: u64 = 60_000;
/// Calls in a sequence. Finite systems may need many, and the others run out of work long before.
const DEEPEST: usize = 64;

/// For the supertype, then for the subtype.
type Both<T> = [T; 2];

#[derive(Clone, Debug, Default)]
pub struct Compared {
    /// One formula as each class has it, with its truth there.
    pub difference: Option<Both<FormulaTest>>,
    /// Calls as each class has them, on the last of which the subtype promises less.
    pub breach: Option<(Both<FormulaTest>, Breach)>,
    /// No sequence of up to this many calls tells the two apart.
    pub depth: usize,
    /// Nor does any longer one.
    pub is_exhaustive: bool,
}

impl Compared {
    /// What shows that the claim is false, as each class has it.
    pub fn refutation(&self) -> Option<&Both<FormulaTest>> {
        let assumed = self.breach.as_ref().filter(|(_, breach)| *breach == Breach::Assumes);
        self.difference.as_ref().or(assumed.map(|(tests, _)| tests))
    }

    /// Looks for a breach along some calls, and keeps it if it says more than the one that is known.
    pub fn follow(&mut self, model: &Model, trace: &[Both<Call>]) {
        let Some((count, breach)) = contract::breach(model, trace) else { return };
        if self
            .breach
            .as_ref()
            .is_none_or(|(_, known)| *known != Breach::Assumes && breach == Breach::Assumes)
        {
            let mut shortest = trace[..count].to_vec();
            // Later calls need the objects that earlier ones create.
            for at in (0..count - 1)
                .rev()
                .filter(|&at| model.spec.methods[trace[at][0].method].kind != MethodKind::Creation)
            {
                let shorter = [&shortest[..at], &shortest[at + 1..]].concat();
                if contract::breach(model, &shorter)
                    .is_some_and(|own| own == (shorter.len(), breach.clone()))
                {
                    shortest = shorter;
                }
            }
            let found = tests(model, &Formula::sequence(shortest)).map(|tests| (tests, breach));
            self.breach = found.or(self.breach.take());
        }
    }
}

/// A formula, and the side on which it alone holds.
type Difference = (Formula<Both<Call>>, usize);

/// What both systems have been through.
#[derive(Clone, Default)]
struct Past {
    named: Vec<(ObjectId, ClassId)>,
    methods: Vec<MethodId>,
}

struct Pair {
    states: Both<State<Sym>>,
    store: Store,
    past: Past,
    /// From where the search began.
    path: Vec<Both<Call<Sym>>>,
}

/// A call that both sides can make, with the states after it.
type Matched = (Both<Call<Sym>>, Both<State<Sym>>);

/// One call on both sides, on one symbolic path.
#[derive(Default)]
struct Stepped {
    matched: Vec<Matched>,
    /// Calls that only one side can make.
    unmatched: Vec<Both<Call<Sym>>>,
    /// A call on which the subtype seems to promise less.
    suspect: Option<Both<Call<Sym>>>,
    is_exact: bool,
}

struct Game<'m> {
    model: &'m Model<'m>,
    diff: &'m Diff,
    participants: Participants,
    picker: Picker,
    work: u64,
    compared: Compared,
}

/// Compares the child of a Diff with its parent, from each of the pairs of creation methods that it has.
pub fn compare<'m>(model: &'m Model<'m>, diff: &'m Diff) -> Compared {
    let spec = model.spec;
    let participants = Participants::of(spec, diff.parent, &Offer::everything(spec));
    let past = Past { named: participants.statics.clone(), methods: Vec::new() };
    let mut game = Game {
        model,
        diff,
        participants,
        picker: Picker::new(0, 0),
        work: WORK,
        compared: Compared::default(),
    };
    game.picker.cautious = true;
    let Some(start) = model.engine().start().ok().and_then(|states| states.into_iter().next())
    else {
        return Compared::default();
    };
    let (found, depth, is_exhaustive) = game.search([&start, &start], &past, DEEPEST);
    let difference = found.and_then(|(formula, _)| tests(model, &formula));
    let difference = difference.filter(|[upper, lower]| upper.expected != lower.expected);
    Compared { difference, depth, is_exhaustive, ..game.compared }
}

/// The formula on each side, with its truth by the reference semantics.
fn tests(model: &Model, formula: &Formula<Both<Call>>) -> Option<Both<FormulaTest>> {
    let (spec, mut namer) = (model.spec, Namer::default());
    for [call, _] in formula.all_events() {
        if call.object == namer.next(spec) {
            namer.name(spec, spec.methods[call.method].class);
        }
    }
    let [upper, lower] = [0, 1].map(|side| {
        let formula = formula.map(|calls| Synchronisation::Call(calls[side].clone()));
        let expected = model.satisfies(&formula).ok()?;
        Some(FormulaTest::new(formula, expected, namer.names.clone()))
    });
    Some([upper?, lower?])
}

impl<'m> Game<'m> {
    fn after<V>(&self, past: &Past, call: &Call<V>) -> Past {
        let (mut past, method) = (past.clone(), &self.model.spec.methods[call.method]);
        past.named
            .extend((method.kind == MethodKind::Creation).then_some((call.object, method.class)));
        past.methods.push(call.method);
        past
    }

    /// The method that the subtype's side calls. The first object of the supertype to be created is the one that differs.
    fn counterpart(&self, past: &Past, Move { object, method }: Move) -> Option<MethodId> {
        let spec = self.model.spec;
        let mut created = past.named.iter().filter(|&&(own, _)| spec.objects.get(own).is_none());
        let subject = created.find(|&&(_, class)| class == self.diff.parent).map(|&(own, _)| own);
        let is_subject = spec.methods[method].class == self.diff.parent
            && subject.map_or(spec.objects.get(object).is_none(), |subject| subject == object);
        let by_name = || {
            spec.dispatch(self.diff.child, method)
                .filter(|_| spec.methods[method].kind != MethodKind::Creation)
        };
        if is_subject { by_name().or_else(|| self.diff.counterpart(method)) } else { Some(method) }
    }

    fn step(
        &self,
        engine: &mut SymbolicEngine,
        pair: &Pair,
        object: ObjectId,
        methods: Both<MethodId>,
    ) -> Run<Stepped> {
        let (model, [old, new]) =
            (self.model, methods.map(|method| &self.model.spec.methods[method].parameters));
        engine.domain.objects.clone_from(&pair.past.named);
        let shared = engine.fresh_inputs(methods[0], contract::inputs(model, methods))?;
        let further =
            new[old.len()..].iter().map(|&sort| engine.fresh(sort)).collect::<Run<Vec<Sym>>>()?;
        let arguments = shared.iter().cloned().chain(further.iter().cloned().map(Some)).collect();
        let open = [
            Call { object, method: methods[0], arguments: shared },
            Call { object, method: methods[1], arguments },
        ];
        let upper = engine.step(&pair.states[0], &open[0])?;
        engine.require(upper.admissible)?;
        let lower = engine.step(&pair.states[1], &open[1])?;
        // The subtype's own parameters of creation are its own to refuse.
        engine.require(further.is_empty() || (lower.admissible && !lower.firings.is_empty()))?;

        let firings = || upper.firings.iter().chain(&lower.firings);
        // A new object has no name that both sides know it by.
        if firings().flat_map(|firing| &firing.arguments).flat_map(objects_in).any(is_anonymous) {
            return Ok(Stepped::default());
        }
        let calls = |arguments: &[Sym]| {
            let shared = &arguments[..old.len()];
            [(methods[0], shared.to_vec()), (methods[1], [shared, &further].concat())]
                .map(|(method, arguments)| Call { object, method, arguments })
        };
        let mut stepped =
            Stepped { is_exact: upper.complete && lower.complete, ..Stepped::default() };
        let mut is_suspect = !lower.has_contract;
        if !is_suspect
            && firings().next().is_none()
            && !model.spec.methods[methods[0]].refusals.is_empty()
        {
            let mut raised = |side: usize| {
                engine
                    .refusals(&pair.states[side], &open[side])
                    .map(|own| contract::exceptions(model.spec, &own))
            };
            is_suspect = contract::raises_other(&[raised(0)?, raised(1)?]);
        }
        if is_suspect {
            // A refused call has no results, so any will do to write it down.
            let filled = |(given, &sort): (&Option<Sym>, _)| {
                given.clone().map_or_else(|| engine.fresh(sort), Ok)
            };
            stepped.suspect = Some(match upper.firings.first() {
                Some(firing) => calls(&firing.arguments),
                None => calls(
                    &open[0].arguments.iter().zip(old).map(filled).collect::<Run<Vec<Sym>>>()?,
                ),
            });
        }
        let mut is_matched = vec![false; firings().count()];
        for (at, one) in upper.firings.iter().enumerate() {
            for (other_at, other) in lower.firings.iter().enumerate() {
                let mut same = true;
                for ((&sort, one), other) in new.iter().zip(&one.arguments).zip(&other.arguments) {
                    same = same && (one == other || engine.same(sort, one, other)?);
                }
                if same {
                    (is_matched[at], is_matched[upper.firings.len() + other_at]) = (true, true);
                    stepped
                        .matched
                        .push((calls(&one.arguments), [one.state.clone(), other.state.clone()]));
                }
            }
        }
        let unmatched = firings().zip(is_matched).filter(|(_, is_matched)| !is_matched);
        stepped.unmatched = unmatched.map(|(firing, _)| calls(&firing.arguments)).collect();
        Ok(stepped)
    }

    /// A difference within `deepest` calls. Otherwise how many calls are known to show none, and whether more would not.
    fn search(
        &mut self,
        start: Both<&State>,
        past: &Past,
        deepest: usize,
    ) -> (Option<Difference>, usize, bool) {
        let (model, states) =
            (self.model, start.map(|state| state.map(|value| Sym::Ground(value.clone()))));
        let mut pending = VecDeque::from([Pair {
            states,
            store: Store::default(),
            past: past.clone(),
            path: Vec::new(),
        }]);
        let (mut seen, mut clear) = (FxHashSet::default(), None::<usize>);
        while let Some(pair) = pending.pop_front() {
            let depth = pair.path.len();
            for next in moves(
                model.spec,
                &self.participants,
                &pair.past.named,
                pair.past.methods.iter().copied(),
            ) {
                if self.work == 0 || depth == deepest {
                    return (None, clear.unwrap_or(depth), false);
                }
                let Some(counterpart) = self.counterpart(&pair.past, next) else { continue };
                let tried = explore(model, &pair.store, Bounds::default(), |engine| {
                    self.step(engine, &pair, next.object, [next.method, counterpart])
                });
                self.work = self.work.saturating_sub(tried.work);
                let mut is_exact = tried.complete && tried.stops.is_empty();
                for leaf in tried.leaves {
                    let extended =
                        |calls| pair.path.iter().cloned().chain([calls]).collect::<Vec<_>>();
                    is_exact &= leaf.value.is_exact && leaf.value.unmatched.is_empty();
                    // A search within the game does not start where a client does.
                    if let Some(calls) = leaf.value.suspect.filter(|_| past.methods.is_empty()) {
                        let trace = self
                            .ground(&leaf.store, &extended(calls), &pair.past)
                            .unwrap_or_default();
                        self.work = self.work.saturating_sub(4 * trace.len() as u64);
                        self.compared.follow(model, &trace);
                        if self.compared.refutation().is_some() {
                            return (None, depth, false);
                        }
                        is_exact &= self.compared.breach.is_some();
                    }
                    for calls in leaf.value.unmatched {
                        let trace = self.ground(&leaf.store, &extended(calls), &pair.past);
                        if let Some(found) = trace.and_then(|trace| self.play(start, past, &trace))
                        {
                            return (Some(found), depth, false);
                        }
                    }
                    let expanded = |state: &State<Sym>| state.map(|value| leaf.store.expand(value));
                    for (calls, states) in leaf.value.matched {
                        let states = states.each_ref().map(expanded);
                        let tokens = || states.iter().flat_map(State::tokens);
                        self.work = self.work.saturating_sub(4 + (tokens().count() + depth) as u64);
                        let is_ground = tokens().all(|token| matches!(token.value, Sym::Ground(_)));
                        if states != pair.states.each_ref().map(expanded)
                            && (!is_ground || seen.insert(states.clone()))
                        {
                            let past = self.after(&pair.past, &calls[0]);
                            pending.push_back(Pair {
                                states,
                                store: leaf.store.clone(),
                                past,
                                path: extended(calls),
                            });
                        }
                    }
                }
                clear = clear.or((!is_exact).then_some(depth));
            }
            if pending.is_empty() {
                return (None, clear.unwrap_or(depth + 1), clear.is_none());
            }
        }
        (None, 0, false)
    }

    fn ground(
        &mut self,
        store: &Store,
        path: &[Both<Call<Sym>>],
        past: &Past,
    ) -> Option<Vec<Both<Call>>> {
        // The subtype's call has all the arguments of the supertype's.
        let wanted: Vec<Sym> = path.iter().flat_map(|[_, call]| call.arguments.clone()).collect();
        self.picker.forget();
        let mut values =
            store.ground(self.model, &wanted, &mut self.picker, &past.named)?.into_iter();
        let ground = |calls: &Both<Call<Sym>>| {
            let own: Vec<Value> = values.by_ref().take(calls[1].arguments.len()).collect();
            calls.each_ref().map(|call| call.map(|at, _| own[at].clone()))
        };
        Some(path.iter().map(ground).collect())
    }

    /// Plays the game from two states, along calls after which some choice on one side has no match on the other.
    fn play(
        &mut self,
        states: Both<&State>,
        past: &Past,
        trace: &[Both<Call>],
    ) -> Option<Difference> {
        let (calls, rest) = trace.split_first()?;
        self.work = self.work.checked_sub(20)?;
        let [upper, lower] = [0, 1].map(|side| {
            let outcome = self
                .model
                .perform(states[side], &calls[side])
                .ok()
                .filter(|outcome| outcome.complete)?;
            let mut states: Vec<State> =
                outcome.firings.into_iter().map(|firing| firing.state).collect();
            states.dedup();
            Some(states)
        });
        let (next, past) = ([upper?, lower?], self.after(past, &calls[0]));
        let prefixed = |mut formula: Formula<Both<Call>>| {
            formula.events.insert(0, calls.clone());
            formula
        };
        if let ([upper], [lower]) = (&next[0][..], &next[1][..]) {
            return self
                .play([upper, lower], &past, rest)
                .map(|(formula, side)| (prefixed(formula), side));
        }
        // One side wins with a choice that it can tell from every choice of the other.
        let choices =
            [0, 1].into_iter().flat_map(|side| next[side].iter().map(move |state| (side, state)));
        choices.into_iter().find_map(|(side, state)| {
            let against = |other| {
                let pair = if side == 0 { [state, other] } else { [other, state] };
                let found =
                    self.play(pair, &past, rest).or_else(|| self.search(pair, &past, rest.len()).0);
                found.map(|(formula, own)| if own == side { formula } else { formula.negated() })
            };
            let mut parts = next[1 - side].iter().map(against).collect::<Option<Vec<_>>>()?;
            parts.sort();
            parts.dedup();
            let formula = match parts.len() {
                0 => Formula::sequence(Vec::new()),
                1 => parts.remove(0),
                _ => Formula { events: Vec::new(), then: Then::And(parts) },
            };
            Some((prefixed(formula), side))
        })
    }
}
