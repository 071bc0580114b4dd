//! Chooses the values and the methods of the two kinds of walk: short tours, and long walks.
//!
//! Each walk draws its own settings, since no one setting suits every fault. Few values make keys
//! collide and many make a collection grow, frequent observation finds a fault at once, and rare
//! observation lets a program put its work off. In each list of choices, one that is repeated is
//! more likely.

use pertinent_analysis::search::Move;
use pertinent_semantics::{Palette, Run, Situation};
use pertinent_spec::{ClassId, MethodId, MethodKind};

use super::{Walk, WalkHistory};
use crate::plan::Planner;
use crate::plan::arguments::ArgumentStyle;

/// One creation in so many may be refused. That is rare, since the walk needs its objects.
const CREATION_REFUSAL_ODDS: usize = 8;

/// The methods that are drawn for one step of a tour, of which it calls the one in the least seen
/// order. More would make every tour follow the same greedy route.
const TOUR_CANDIDATES: usize = 3;

/// The mutators that a long walk tries in turn for growing, since it cannot tell which ones add.
const GROWTH_TRIES: usize = 4;

impl WalkHistory {
    /// How often a method has followed the last one, and the last two. Twice counts as often.
    fn familiarity(&self, last_methods: [Option<MethodId>; 2], method: MethodId) -> [u32; 2] {
        method_orders(last_methods, method)
            .map(|order| self.method_orders.get(&order).copied().unwrap_or(0).min(2))
    }
}

/// The pair and the triple that a method makes with the last two.
fn method_orders(
    [older, newer]: [Option<MethodId>; 2],
    method: MethodId,
) -> [[Option<MethodId>; 3]; 2] {
    [[None, newer, Some(method)], [older, newer, Some(method)]]
}

impl Planner<'_, '_> {
    /// Takes 4 to 15 steps with few and small values, in orders that have been seen least.
    pub(super) fn tour(&mut self, walk: &mut Walk, history: &mut WalkHistory) -> Run<()> {
        self.style = self.tour_style();
        walk.observation_odds = self.pick(&[1, 2, 3, 8]);
        self.create_objects(&mut walk.draft)?;
        let methods = self.weighted_methods(&[1, 2, 2, 3]);

        // A profile says how often each method comes, which a choice among several would blur.
        let candidates = if self.participants.weights.is_empty() { TOUR_CANDIDATES } else { 1 };
        let steps = 4 + self.picker.below(12);
        for _ in 0..steps {
            let drawn = (0..candidates).filter_map(|_| self.picker.one_of(&methods).copied());
            let least_seen =
                drawn.min_by_key(|&method| history.familiarity(walk.last_methods, method));
            let Some(method) = least_seen else { break };
            for order in method_orders(walk.last_methods, method) {
                *history.method_orders.entry(order).or_default() += 1;
            }
            self.take_step(walk, method, history)?;
        }
        Ok(())
    }

    fn tour_style(&mut self) -> ArgumentStyle {
        let few_keys = self.few_values(&[2, 3, 3, 4, 6]);
        let few_sizes = self.few_values(&[3, 4, 6]);
        let creation = if self.picker.one_in(6) { Palette::Varied } else { few_sizes };
        let first = if self.picker.one_in(5) { Palette::Varied } else { few_keys };
        let very_few = self.few_values(&[2, 3]);
        let later = self.pick(&[few_keys, few_keys, very_few, Palette::Varied]);
        let reuse_in_8 = self.pick(&[1, 2, 4]);
        ArgumentStyle { creation, first, later, reuse_in_8, items_below: 4 }
    }

    /// Grows the state by about `2^power` calls of one mutator, and then mixes other methods in.
    pub(super) fn long_walk(
        &mut self,
        walk: &mut Walk,
        power: u32,
        history: &mut WalkHistory,
    ) -> Run<()> {
        let size = 1 << power;
        self.style = self.growing_style(power);
        self.create_objects(&mut walk.draft)?;
        self.grow(walk, size, history)?;

        let phases = 1 + self.picker.below(3);
        for _ in 0..phases {
            self.style.reuse_in_8 = self.pick(&[1, 3, 3, 6]);
            walk.observation_odds = self.pick(&[1, 2, 4, 12]);
            walk.refusal_odds = 4;

            // With some mutators left out and others far ahead, the size drifts instead of
            // hovering.
            let methods = self.weighted_methods(&[0, 0, 1, 1, 2, 4, 10]);
            let steps = 4 + self.picker.below(size + 8);
            for _ in 0..steps {
                let Some(&method) = self.picker.one_of(&methods) else { break };
                self.take_step(walk, method, history)?;
            }
        }
        Ok(())
    }

    /// Enough different values to fill a collection of `2^power` items, and capacities near that.
    fn growing_style(&mut self, power: u32) -> ArgumentStyle {
        let size: usize = 1 << power;
        let powers = Palette::Powers { top: power + 1 };
        let near_size = Palette::Few { low: size as i128 - 1, count: 3 };
        let many = self.few_values(&[size, size + size / 2, 2 * size]);
        let few = self.few_values(&[2, 4]);

        let first = self.pick(&[Palette::Varied, many, many, powers]);
        let any_power = Palette::Powers { top: 7 };
        let creation = self.pick(&[near_size, near_size, powers, any_power, Palette::Varied]);
        let later = self.pick(&[first, Palette::Varied, few]);
        let items_below = self.pick(&[3, 4, 2 + size.min(16)]);
        ArgumentStyle { creation, first, later, reuse_in_8: 0, items_below }
    }

    /// Adds about `size` calls, of one mutator if that keeps changing the state.
    fn grow(&mut self, walk: &mut Walk, size: usize, history: &mut WalkHistory) -> Run<()> {
        walk.observation_odds = size;
        walk.refusal_odds = 16;
        let mutators = match self.participants.for_class(self.participants.focus) {
            Some(focus) => self.by_profile(&focus.mutators),
            None => Vec::new(),
        };
        let target = walk.draft.calls.len() + size + self.picker.below(3);

        // A method that changes nothing, or cannot go on, makes way for another. The fuller the
        // state is, the more often a value is there already, so the more idle calls are allowed.
        for _ in 0..GROWTH_TRIES {
            let Some(&method) = self.picker.one_of(&mutators) else { break };
            let mut idle_calls = 0;
            while walk.draft.calls.len() < target && idle_calls < 2 + walk.draft.calls.len() / 8 {
                let has_changed = self.take_step(walk, method, history)?;
                idle_calls = if has_changed { 0 } else { idle_calls + 1 };
            }
        }
        Ok(())
    }

    /// Consecutive numbers from near zero, as many as one of the `counts` says.
    fn few_values(&mut self, counts: &[usize]) -> Palette {
        let low = self.pick(&[0, 0, 1, 1, -1, -2]);
        Palette::Few { low, count: self.pick(counts) }
    }

    /// Creates the objects that a walk lacks. Of a class that is passed, it has from one object to
    /// one more than the search for goals uses.
    fn create_objects(&mut self, draft: &mut Situation) -> Run<()> {
        for participant in &self.participants.classes {
            let most = participant.most_objects;
            let wanted = if most > 1 { 1 + self.picker.below(most + 1) } else { most };

            // A creation may be refused, so each object gets two tries.
            for _ in 0..2 * wanted {
                if let Some(&method) = self.picker.one_of(&participant.creations)
                    && self.created_objects(draft, participant.class) < wanted
                {
                    let object = draft.next_object(self.model);
                    self.add_chosen(draft, Move { object, method }, CREATION_REFUSAL_ODDS)?;
                }
            }
        }
        Ok(())
    }

    /// How many objects of a class a draft can name, other than static ones.
    fn created_objects(&self, draft: &Situation, class: ClassId) -> usize {
        let statics = &self.model.spec.objects;
        draft.objects_of(class).filter(|&object| statics.get(object).is_none()).count()
    }

    /// The methods to draw from, each repeated as often as its weight says. Without an operational
    /// profile, each mutator of the focus gets one of the `mutator_weights`, and any other method
    /// is there once or not at all.
    fn weighted_methods(&mut self, mutator_weights: &[usize]) -> Vec<MethodId> {
        let participants = self.participants;
        let mut methods = Vec::new();
        for participant in &participants.classes {
            if !participants.weights.is_empty() {
                methods.extend(self.by_profile(&participant.mutators));
                methods.extend(self.by_profile(&participant.observers));
                continue;
            }

            for &method in participant.mutators.iter().chain(&participant.observers) {
                let destroys = self.model.spec.methods[method].kind == MethodKind::Destruction;
                let is_focus_mutator = participant.class == participants.focus
                    && !participant.observers.contains(&method);
                if is_focus_mutator && !destroys {
                    methods.extend(std::iter::repeat_n(method, self.pick(mutator_weights)));
                    continue;
                }

                // A destruction ends the walk of its object, and an observer with no inputs is
                // called by the observations anyway.
                let odds = if destroys || self.model.inputs(method) == 0 { 4 } else { 2 };
                if self.picker.one_in(odds) {
                    methods.push(method);
                }
            }
        }
        methods
    }

    /// Each method, repeated as often as the operational profile says.
    fn by_profile(&self, methods: &[MethodId]) -> Vec<MethodId> {
        let mut repeated = Vec::new();
        for &method in methods {
            let stated = self.participants.weights.iter().rfind(|&&(named, _)| named == method);
            let weight = stated.map_or(1, |&(_, weight)| weight);
            repeated.extend(std::iter::repeat_n(method, weight));
        }
        repeated
    }
}
