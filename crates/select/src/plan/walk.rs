//! Walks: tests whose calls are chosen one by one at random and checked on the specification, for
//! faults that no single goal shows.
//!
//! There are two kinds, which get about the same number of calls. A *tour* is short, has few and
//! small values, and prefers the orders of methods that have been seen least. So tours meet the
//! pairs and triples of axioms that write and then read a place, with equal and unequal arguments.
//! A *long walk* is for faults of representation: it first grows a size to about a power of two,
//! and then goes on with a random subset of the methods.
//!
//! This module shares out the budget, [`kinds`] chooses the methods of each kind of walk, and
//! [`step`] adds one call with its observations.

mod kinds;
mod step;

use pertinent_semantics::{FormulaTest, Run, Situation};
use pertinent_spec::{MethodId, ObjectId, PlaceId, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use tracing::debug;

use super::evaluate::{RUNAWAYS, state_size};
use super::observe::Observation;
use super::revoke::RevocationTries;
use super::{LONGEST_TEST, Planner};
use crate::Coverage;
use step::PlaceWriters;

/// The most parts that a walk may have in all, in its arguments, its results and its state. A
/// larger test is slow and unreadable, and would not fit in a method of Java.
const LARGEST_WALK: usize = 8_000;

/// The walks in a row that may come to nothing before the plan stops. A tiny class soon has no new
/// tests, while in any other so many failures in a row are very unlikely.
const FRUITLESS_WALKS: usize = 50;

/// A walk of up to this many calls is compared with the earlier ones, and dropped if it repeats
/// one. A longer walk is unlikely to come twice, and is not worth remembering.
const SHORT_WALK: usize = 12;

/// Long walks grow to 2 to these powers, in turn. The large ones are few and come late, since each
/// costs many calls.
const POWERS: [u32; 24] = [2, 3, 5, 2, 4, 3, 2, 3, 6, 2, 3, 4, 2, 3, 5, 2, 3, 4, 2, 3, 2, 4, 3, 7];

/// What all the walks so far have met.
#[derive(Default)]
struct WalkHistory {
    /// How often tours have called three methods in a row. With `None` first, it counts two.
    method_orders: FxHashMap<[Option<MethodId>; 3], u32>,
    /// Hashes of each read of a place, together with the last writes to that place.
    data_flows: FxHashSet<u64>,
    revocations: RevocationTries,
}

/// One walk under way.
struct Walk {
    draft: Situation,
    most_calls: usize,
    /// After a change that is nothing new, it observes in one case out of so many.
    observation_odds: usize,
    /// One call in so many may be one that is refused.
    refusal_odds: usize,
    writers: FxHashMap<(ObjectId, PlaceId), PlaceWriters>,
    /// The methods of its last two steps, the older first.
    last_methods: [Option<MethodId>; 2],
    /// How many of its calls have been measured, and how many parts their arguments have.
    measured_calls: usize,
    measured_parts: usize,
}

impl Walk {
    fn new(draft: Situation, most_calls: usize) -> Walk {
        Walk {
            draft,
            most_calls,
            observation_odds: 1,
            refusal_odds: 3,
            writers: FxHashMap::default(),
            last_methods: [None; 2],
            measured_calls: 0,
            measured_parts: 0,
        }
    }

    /// Is the walk too long or too large to go on, or could the program be in too many states?
    fn is_over(&mut self) -> bool {
        let new_calls = &self.draft.calls[self.measured_calls..];
        if !new_calls.is_empty() {
            let arguments = new_calls.iter().flat_map(|(call, _)| &call.arguments);
            self.measured_parts += Value::size(arguments, LARGEST_WALK);
            self.measured_calls = self.draft.calls.len();
            if self.measured_parts + state_size(&self.draft.state, LARGEST_WALK) >= LARGEST_WALK {
                self.most_calls = 0;
            }
        }
        self.draft.calls.len() >= self.most_calls || self.draft.has_too_many_states()
    }
}

impl Planner<'_, '_> {
    /// Adds walks of at most `budget` calls in all to `tests`, and returns how many calls they
    /// make. Some go on from one of the `starts`. The goals that they reach are marked as covered.
    pub(super) fn walks(
        &mut self,
        starts: &[Situation],
        budget: usize,
        coverage: &mut Coverage,
        tests: &mut Vec<FormulaTest>,
    ) -> Run<usize> {
        self.watch.open = coverage.open().collect();
        self.statistics.solver_work = 0;
        self.statistics.calls_chosen = 0;

        let mut history = WalkHistory::default();
        let mut short_walks = FxHashSet::default();
        let mut tour_calls = 0;
        let mut long_walk_calls = 0;
        let mut long_walks = 0;
        let mut fruitless = 0;
        while tour_calls + long_walk_calls < budget
            && fruitless < FRUITLESS_WALKS
            && self.runaways < 2 * RUNAWAYS
        {
            let calls_left = budget - tour_calls - long_walk_calls;
            let mut walk = self.begin_walk(starts, budget, calls_left)?;

            // Once tours keep repeating themselves, only a long walk can be new.
            let is_long = tour_calls > long_walk_calls || fruitless > FRUITLESS_WALKS / 4;
            if is_long {
                self.long_walk(&mut walk, POWERS[long_walks % POWERS.len()], &mut history)?;
                long_walks += 1;
            } else {
                self.tour(&mut walk, &mut history)?;
            }
            let draft = self.end_walk(walk, calls_left)?;

            let calls = draft.calls.len();
            let is_new =
                calls > 1 && (calls > SHORT_WALK || short_walks.insert(draft.calls.clone()));
            let test = if is_new { draft.finish(self.model) } else { None };
            let Some(test) = test else {
                fruitless += 1;
                continue;
            };

            if std::mem::take(&mut self.watch.may_have_reached) {
                coverage.add_tests(self.model, [&test]);
                self.watch.open = coverage.open().collect();
            }
            tests.push(test);
            fruitless = 0;
            if is_long {
                long_walk_calls += calls;
            } else {
                tour_calls += calls;
            }
        }

        debug!(budget, tour_calls, long_walk_calls, fruitless, self.runaways, "made the walks");
        Ok(tour_calls + long_walk_calls)
    }

    /// A walk from the start of a test, or now and then from one of the `starts`.
    fn begin_walk(&mut self, starts: &[Situation], budget: usize, calls_left: usize) -> Run<Walk> {
        self.picker.forget();

        // The calls of a start are paid for again, so a long one is taken less often.
        let draft = if let Some(start) = self.picker.one_of(starts)
            && start.calls.len() < calls_left / 4
            && self.picker.one_in(3 + start.calls.len() / 4)
        {
            start.clone()
        } else {
            self.new_draft()?
        };

        // A small budget goes further as several walks than as one, but each needs room to move.
        let share = (budget / 8).min(LONGEST_TEST).max(draft.calls.len() + 20);
        Ok(Walk::new(draft, share.min(calls_left)))
    }

    /// Observes the state at the end of a walk, and cuts the walk to the calls that are left.
    fn end_walk(&mut self, walk: Walk, calls_left: usize) -> Run<Situation> {
        let mut draft = walk.draft;
        let observed_from = draft.calls.len();
        self.observe(&mut draft, Observation::Full)?;
        if self.picker.one_in(2) {
            self.expose(&mut draft, observed_from, calls_left.saturating_sub(observed_from))?;
        }

        // The last call must not be a wrong result whose right one is cut off.
        if draft.calls.len() > calls_left {
            let last_fired = draft.calls[..calls_left].iter().rposition(|(_, fires)| *fires);
            draft.calls.truncate(last_fired.map_or(0, |last| last + 1));
        }
        Ok(draft)
    }
}
