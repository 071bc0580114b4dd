//! Walks: calls chosen one by one and checked on the specification, for faults that no single goal shows.
//!
//! A *tour* is short, has few and small values, and prefers the orders of methods that have been seen least. So
//! tours meet the pairs and triples of axioms that write and then read a place, with equal and unequal arguments.
//! A *long* walk is for faults of representation: it first grows a size around a power of two, then churns with a
//! random subset of the methods.

use std::hash::BuildHasher;

use pertinent_semantics::{Added, FormulaTest, Palette, Run, Situation};
use pertinent_spec::{AxiomId, MethodId, MethodKind, ObjectId, PlaceId, Value};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Planner;
use super::arguments::Style;
use super::observe::Care;
use super::revoke::Revocations;
use crate::Coverage;

/// Calls in one test, which keeps its formula within the limit on nesting.
pub(super) const LONGEST: usize = 600;
/// Parts in all that the calls of a walk pass and return, and in its state. Larger tests are slow and unreadable, and
/// would not fit in a method of Java.
const BULK: usize = 8_000;
/// Walks in a row that may come to nothing before the plan stops.
const FRUITLESS: usize = 50;
/// Long walks take these powers of two in turn. The large ones are few, since each costs many calls.
const POWERS: [u32; 24] = [2, 3, 5, 2, 4, 3, 2, 3, 6, 2, 3, 4, 2, 3, 5, 2, 3, 4, 2, 3, 2, 4, 3, 7];

/// What walks have met so far.
#[derive(Default)]
struct Seen {
    /// How often a method has followed two others, and one other.
    orders: FxHashMap<[Option<MethodId>; 3], u32>,
    /// Hashes of the sequences of axioms on one place.
    uses: FxHashSet<u64>,
    revocations: Revocations,
}

/// The last two axioms that wrote a place, and the position of the last one's call.
type Writers = ([Option<AxiomId>; 2], usize);

/// One walk under way.
struct Walk {
    draft: Situation,
    /// The most calls that it may have.
    most: usize,
    /// It observes after one change in so many, if the change is nothing new.
    pause: usize,
    /// One call in so many may be one that is refused.
    refusals: usize,
    writers: FxHashMap<(ObjectId, PlaceId), Writers>,
    past: [Option<MethodId>; 2],
    /// How many of its calls have been measured, and their parts.
    measured: (usize, usize),
}

impl Walk {
    fn is_over(&mut self) -> bool {
        let (Situation { calls, state, .. }, (count, parts)) = (&self.draft, &mut self.measured);
        if *count < calls.len() {
            *parts +=
                Value::size(calls[*count..].iter().flat_map(|(call, _)| &call.arguments), BULK);
            *count = calls.len();
            if *parts + super::size(state, BULK) >= BULK {
                self.most = 0;
            }
        }
        calls.len() >= self.most || self.draft.is_blurred()
    }
}

impl<'m> Planner<'m, '_> {
    /// Adds walks of at most `budget` calls in all, some of them from where a goal was reached. Returns their calls.
    pub(super) fn walks(
        &mut self,
        starts: &[Situation],
        budget: usize,
        coverage: &mut Coverage,
        tests: &mut Vec<FormulaTest>,
    ) -> Run<usize> {
        let (mut spent, mut fruitless, mut long_walks) = ([0, 0], 0, 0);
        let (mut seen, mut short) = (Seen::default(), FxHashSet::default());
        (self.lessons.open, self.lessons.solving, self.lessons.calls) =
            (coverage.open().collect(), 0, 0);
        while let Some(left @ 1..) = budget.checked_sub(spent[0] + spent[1])
            && fruitless < FRUITLESS
            && self.runaways < 2 * super::RUNAWAYS
        {
            self.picker.forget();
            let start =
                self.picker.one_of(starts).filter(|start| start.calls.len() < left / 4).cloned();
            let start = start.filter(|start| self.picker.one_in(3 + start.calls.len() / 4));
            let draft =
                start.map_or_else(|| Situation::new(self.model, &self.participants.statics), Ok)?;
            // A small budget goes further as several walks than as one.
            let most = left.min((budget / 8).min(LONGEST).max(draft.calls.len() + 20));
            let (writers, past, measured) = Default::default();
            let mut walk = Walk { draft, most, pause: 1, refusals: 3, writers, past, measured };
            let is_long = spent[0] > spent[1] || fruitless > FRUITLESS / 4;
            if is_long {
                self.long_walk(&mut walk, POWERS[long_walks % POWERS.len()], &mut seen)?;
                long_walks += 1;
            } else {
                self.tour(&mut walk, &mut seen)?;
            }
            let Walk { mut draft, .. } = walk;
            let observed = draft.calls.len();
            self.observe(&mut draft, Care::Full)?;
            if self.picker.one_in(2) {
                self.expose(&mut draft, observed, left.saturating_sub(observed))?;
            }
            // The last call may not be a wrong result whose right one is cut off.
            if draft.calls.len() > left {
                draft.calls.truncate(
                    draft
                        .calls
                        .iter()
                        .take(left)
                        .rposition(|(_, fires)| *fires)
                        .map_or(0, |last| last + 1),
                );
            }
            let calls = draft.calls.len();
            let is_new = calls > 1 && (calls > 12 || short.insert(draft.calls.clone()));
            let Some(test) = draft.finish(self.model).filter(|_| is_new) else {
                fruitless += 1;
                continue;
            };
            if std::mem::take(&mut self.lessons.has_reached) {
                coverage.add_tests(self.model, [&test]);
                self.lessons.open = coverage.open().collect();
            }
            tests.push(test);
            (spent[usize::from(is_long)], fruitless) = (spent[usize::from(is_long)] + calls, 0);
        }
        Ok(spent[0] + spent[1])
    }

    fn few(&mut self, counts: &[usize]) -> Palette {
        Palette::Few {
            low: [0, 0, 1, 1, -1, -2][self.picker.below(6)],
            count: counts[self.picker.below(counts.len())],
        }
    }

    fn tour(&mut self, walk: &mut Walk, seen: &mut Seen) -> Run<()> {
        let (first, creation) = (self.few(&[2, 3, 3, 4, 6]), self.few(&[3, 4, 6]));
        self.style = Style {
            creation: if self.picker.one_in(6) { Palette::Varied } else { creation },
            first: if self.picker.one_in(5) { Palette::Varied } else { first },
            others: [first, first, self.few(&[2, 3]), Palette::Varied][self.picker.below(4)],
            reuse: [1, 2, 4][self.picker.below(3)],
            items: 4,
        };
        walk.pause = [1, 2, 3, 8][self.picker.below(4)];
        self.create(walk)?;
        let menu = self.menu(&[1, 2, 2, 3]);
        for _ in 0..4 + self.picker.below(12) {
            let [older, newer] = walk.past;
            let count = |method: &&MethodId| {
                let count = |order| seen.orders.get(&order).copied().unwrap_or(0);
                (
                    count([None, newer, Some(**method)]).min(2),
                    count([older, newer, Some(**method)]).min(2),
                )
            };
            // A profile says how often each method comes, which a choice among several would blur.
            let choices = if self.participants.weights.is_empty() { 3 } else { 1 };
            let Some(&method) =
                (0..choices).filter_map(|_| self.picker.one_of(&menu)).min_by_key(count)
            else {
                break;
            };
            for order in [[None, newer, Some(method)], [older, newer, Some(method)]] {
                *seen.orders.entry(order).or_default() += 1;
            }
            self.step(walk, method, seen)?;
        }
        Ok(())
    }

    fn long_walk(&mut self, walk: &mut Walk, power: u32, seen: &mut Seen) -> Run<()> {
        let (size, powers) = (1 << power, Palette::Powers { top: power + 1 });
        let (many, few) = (self.few(&[size, size + size / 2, 2 * size]), self.few(&[2, 4]));
        let around = Palette::Few { low: size as i128 - 1, count: 3 };
        let first = [Palette::Varied, many, many, powers][self.picker.below(4)];
        self.style = Style {
            creation: [around, around, powers, Palette::Powers { top: 7 }, Palette::Varied]
                [self.picker.below(5)],
            first,
            others: [first, Palette::Varied, few][self.picker.below(3)],
            reuse: 0,
            items: [3, 4, 2 + size.min(16)][self.picker.below(3)],
        };
        self.create(walk)?;
        (walk.pause, walk.refusals) = (size, 16);
        let mutators =
            self.participants.part(self.participants.focus).map_or(&[][..], |part| &part.mutators);
        let mutators = &self.weighted(mutators);
        let target = walk.draft.calls.len() + size + self.picker.below(3);
        // A method that changes nothing, or cannot go on, makes way for another.
        for _ in 0..4 {
            let Some(&method) = self.picker.one_of(mutators) else { break };
            let mut idle = 0;
            while walk.draft.calls.len() < target && idle < 2 + walk.draft.calls.len() / 8 {
                idle = if self.step(walk, method, seen)? { 0 } else { idle + 1 };
            }
        }
        for _ in 0..1 + self.picker.below(3) {
            self.style.reuse = [1, 3, 3, 6][self.picker.below(4)];
            (walk.pause, walk.refusals) = ([1, 2, 4, 12][self.picker.below(4)], 4);
            let menu = self.menu(&[0, 0, 1, 1, 2, 4, 10]);
            for _ in 0..4 + self.picker.below(size + 8) {
                let Some(&method) = self.picker.one_of(&menu) else { break };
                self.step(walk, method, seen)?;
            }
        }
        Ok(())
    }

    /// Creates the objects that a walk lacks.
    fn create(&mut self, walk: &mut Walk) -> Run<()> {
        let (spec, draft) = (self.model.spec, &mut walk.draft);
        for part in &self.participants.parts {
            let wanted =
                if part.most > 1 { 1 + self.picker.below(part.most + 1) } else { part.most };
            for _ in 0..2 * wanted {
                if let Some(&method) = self.picker.one_of(&part.creations)
                    && draft
                        .objects_of(part.class)
                        .filter(|&object| spec.objects.get(object).is_none())
                        .count()
                        < wanted
                {
                    self.call(draft, draft.next_object(self.model), method, 8)?;
                }
            }
        }
        Ok(())
    }

    /// Each method as often as the operational profile says.
    fn weighted<'a>(&self, methods: impl IntoIterator<Item = &'a MethodId>) -> Vec<MethodId> {
        let weight = |method| {
            self.participants
                .weights
                .iter()
                .rfind(|(own, _)| *own == method)
                .map_or(1, |(_, own)| *own)
        };
        methods
            .into_iter()
            .flat_map(|&method| std::iter::repeat_n(method, weight(method)))
            .collect()
    }

    /// The methods to pick from. With no profile, each of the focus's mutators is there as often as one of the
    /// weights says.
    fn menu(&mut self, weights: &[usize]) -> Vec<MethodId> {
        let (spec, participants, mut menu) = (self.model.spec, self.participants, Vec::new());
        if !participants.weights.is_empty() {
            return self.weighted(
                participants
                    .parts
                    .iter()
                    .flat_map(|part| part.mutators.iter().chain(&part.observers)),
            );
        }
        for part in &participants.parts {
            for &method in part.mutators.iter().chain(&part.observers) {
                let weight = match (
                    spec.methods[method].kind,
                    part.class == participants.focus,
                    part.observers.contains(&method),
                ) {
                    (MethodKind::Destruction, ..) => usize::from(self.picker.one_in(4)),
                    (_, true, false) => weights[self.picker.below(weights.len())],
                    _ => usize::from(self.picker.one_in(if self.model.inputs(method) > 0 {
                        2
                    } else {
                        4
                    })),
                };
                menu.extend(std::iter::repeat_n(method, weight));
            }
        }
        menu
    }

    /// Adds a call of a method, and looks at its effect as closely as it is new. Returns whether it changed the state.
    fn step(&mut self, walk: &mut Walk, method: MethodId, seen: &mut Seen) -> Run<bool> {
        let spec = self.model.spec;
        let receivers = walk.draft.objects_of(spec.methods[method].class).count();
        if walk.is_over() || receivers == 0 {
            return Ok(false);
        }
        let object = walk
            .draft
            .objects_of(spec.methods[method].class)
            .nth(self.picker.below(receivers))
            .unwrap_or_default();
        let before = walk.draft.state.clone();
        let allowed = self.allowed_before(&walk.draft, object, method, &seen.revocations)?;
        self.key = self.key_to_write_again(&walk.draft, object, method);
        let added = self.call(&mut walk.draft, object, method, walk.refusals);
        self.key = None;
        let axiom = match added? {
            Added::Omitted => return Ok(false),
            Added::Refused => None,
            Added::Fired(fired) => fired.first().copied(),
        };
        walk.past = [walk.past[1], Some(method)];
        let (draft, mut novelty) = (&mut walk.draft, [false; 2]);
        let (at, changed) = (draft.calls.len() - 1, draft.state != before);
        let Some(own) =
            axiom.or(spec.methods[method].axioms.first().copied()).map(|own| &spec.axioms[own])
        else {
            return Ok(changed);
        };
        for arc in &own.pre {
            let (writers, written) =
                walk.writers.get(&(object, arc.place)).copied().unwrap_or_default();
            let is_equal =
                draft.calls[written].0.arguments.first() == draft.calls[at].0.arguments.first();
            let pair = (method, axiom, arc.place, writers[1], is_equal, changed);
            novelty[0] |= seen.uses.insert(FxBuildHasher.hash_one(pair));
            novelty[1] |= seen.uses.insert(FxBuildHasher.hash_one((pair, writers[0])));
        }
        for arc in own.post.iter().filter(|_| changed) {
            let (writers, written) = walk.writers.entry((object, arc.place)).or_default();
            (*writers, *written) = ([writers[1], axiom], at);
        }
        if !changed && self.observes(method) {
            return Ok(false);
        }
        if let Some(call) = allowed.filter(|_| changed) {
            self.add_if_revoked(draft, method, &call, &mut seen.revocations)?;
        }
        if novelty[0] {
            self.observe(draft, Care::Full)?;
            self.expose(draft, at + 1, walk.most.saturating_sub(draft.calls.len()))?;
        } else if novelty[1] || self.picker.one_in(walk.pause) {
            self.observe(draft, Care::Glance)?;
        }
        Ok(changed)
    }
}
