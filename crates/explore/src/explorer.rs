//! The search: takes up a sequence that reached something new, and extends it call by call.
//!
//! One such extension is a *round*. Its sequence is *live*: the driver holds its objects, so each
//! further call costs only itself. A call that is refused, or that changes nothing, is dropped from
//! the sequence again. If a dropped call may have changed something, the live objects are *stale*,
//! and are built anew before the next call.
//!
//! This file chooses the calls. `feedback` decides what follows from each, `probes` checks the
//! contracts of one object, and `comparisons` those between objects.

use pertinent_binding::protocol::Raised;
use pertinent_semantics::Picker;
use pertinent_syntax::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::arguments::{ArgumentChooser, weighted};
use crate::call::{Argument, Subsequence};
use crate::findings::Violations;
use crate::values::any_of;
use crate::{
    CLASS, Contract, ContractRole, Exploration, ExploredCall, ExploredReply, Fallible, Runner,
    SearchOptions, SearchProgress, Stall, Survey, SurveyedOperation, Usage,
};

/// The most calls in one sequence. A longer one reaches deeper states, but costs its whole length
/// each time that it is taken up.
const LONGEST_SEQUENCE: usize = 80;
/// The most sequences in each pool, which bounds the memory of a long search.
const POOL_SIZE: usize = 4_000;
/// How deep objects are made for the sake of one call: an argument, its own argument, and so on.
const DEEPEST_NESTING: usize = 3;
/// After so many rounds in a row with nothing new, the class counts as exhausted. A rare branch
/// takes many rounds to find, but a class with few states should not use up its whole budget.
const MOST_FRUITLESS_ROUNDS: usize = 2_000;
/// After so many hangs and crashes an operation is left alone, since each costs a new process.
const MOST_STALLS: usize = 2;
/// An operation with fewer calls is still untried: too little has been seen to judge it by.
const FEW_CALLS: usize = 8;
/// An operation that has not returned in more calls than this probably never will.
const MANY_CALLS: usize = 60;
/// With fewer states than this, the search is young, and half of its rounds start from nothing.
const FEW_STATES: usize = 200;
/// How often an object, or the objects for a call, are tried to be made before giving up.
const CREATION_ATTEMPTS: usize = 3;

/// An object that a sequence has made, and that later calls may use.
#[derive(Clone, Debug)]
pub(crate) struct LiveObject {
    pub handle: usize,
    /// The position of its type in the survey.
    pub r#type: usize,
    /// Its state after the last call, unless the driver cannot see all of that.
    pub digest: Option<String>,
    /// Another object may hold it as a key, so it must not change.
    pub is_frozen: bool,
    /// It was built to be an argument, so it gets no call.
    pub is_collaborator: bool,
}

/// Calls that have all returned, and the objects that they have made.
#[derive(Clone, Debug, Default)]
pub(crate) struct ExploredSequence {
    pub calls: Vec<ExploredCall>,
    pub objects: Vec<LiveObject>,
}

/// Why a sequence is worth extending.
#[derive(Clone, Copy)]
pub(crate) enum Novelty {
    /// It has led an object to a new state.
    State,
    /// An operation has done something new in it, or has taken a new branch. That is rarer.
    Behaviour,
}

/// A sequence whose last call did not come back, with what that call did.
pub(crate) struct StalledSequence {
    pub calls: Vec<ExploredCall>,
    pub reply: ExploredReply,
}

pub(crate) struct Explorer<'e, 'p> {
    pub runner: &'e mut Runner<'p>,
    options: &'e SearchOptions,
    /// Told of the progress, it says whether to go on.
    may_go_on: &'e mut dyn FnMut(SearchProgress) -> bool,
    is_stopped: bool,
    pub picker: Picker,
    pub chooser: ArgumentChooser,

    pub live: ExploredSequence,
    /// The driver's objects are no longer those of the live sequence.
    pub is_stale: bool,
    /// The calls of this round that failed for a wrong type, though their operations have worked.
    pub misfits: usize,

    /// The two pools of sequences to extend, one for each kind of novelty.
    with_new_state: Vec<ExploredSequence>,
    with_new_behaviour: Vec<ExploredSequence>,
    /// The hash of each state that an object has been in.
    pub states: FxHashSet<u64>,
    /// The shortest sequence for each behaviour, in the order in which they were first seen.
    pub samples: Vec<Vec<ExploredCall>>,
    /// For the hash of each behaviour, the position of its sample.
    pub behaviours: FxHashMap<u64, usize>,

    /// What has been seen of each operation.
    pub usage: Vec<Usage>,
    pub violations: Violations,
    /// One for each operation that has stalled.
    pub stalled: Vec<StalledSequence>,
    /// The exceptions that have seemed to break a contract, one from each place.
    pub suspect_exceptions: Vec<Raised>,
}

/// Explores until the calls are spent, nothing new comes, or `may_go_on` says no.
pub fn explore(
    runner: &mut Runner,
    options: &SearchOptions,
    may_go_on: &mut dyn FnMut(SearchProgress) -> bool,
) -> Result<Exploration, Diagnostic> {
    let mut explorer = Explorer::new(runner, options, may_go_on);
    let mut fruitless_rounds = 0;
    let mut calls_in_comparisons = 0;

    while fruitless_rounds < MOST_FRUITLESS_ROUNDS && explorer.affords(1) {
        let known = explorer.discoveries();
        let calls_before = explorer.runner.calls;

        // Comparing objects with each other gets a quarter of the calls.
        let is_comparison_due = calls_in_comparisons * 4 < calls_before;
        if is_comparison_due && explorer.compare_objects()? {
            calls_in_comparisons += explorer.runner.calls - calls_before + 1;
        } else {
            explorer.round()?;
        }

        fruitless_rounds = if explorer.discoveries() > known { 0 } else { fruitless_rounds + 1 };
    }
    explorer.finish()
}

/// What has come of choosing the receiver and the arguments for an operation.
enum Preparation {
    Ready(ExploredCall),
    /// An object of the type at this position should be made first.
    NeedsObject(usize),
    Impossible,
}

impl<'e, 'p> Explorer<'e, 'p> {
    fn new(
        runner: &'e mut Runner<'p>,
        options: &'e SearchOptions,
        may_go_on: &'e mut dyn FnMut(SearchProgress) -> bool,
    ) -> Self {
        let was_denied_in_loading = !runner.denied_in_loading().is_empty();
        Explorer {
            options,
            may_go_on,
            is_stopped: false,
            picker: Picker::new(options.seed, 0),
            chooser: ArgumentChooser::new(&runner.survey),
            live: ExploredSequence::default(),
            is_stale: false,
            misfits: 0,
            with_new_state: Vec::new(),
            with_new_behaviour: Vec::new(),
            states: FxHashSet::default(),
            samples: Vec::new(),
            behaviours: FxHashMap::default(),
            usage: vec![Usage::default(); runner.survey.operations.len()],
            violations: Violations::new(&options.without, was_denied_in_loading),
            stalled: Vec::new(),
            suspect_exceptions: Vec::new(),
            runner,
        }
    }

    fn progress(&self) -> SearchProgress {
        SearchProgress {
            calls: self.runner.calls,
            states: self.states.len(),
            findings: self.violations.count(),
        }
    }

    fn discoveries(&self) -> usize {
        self.states.len() + self.samples.len()
    }

    /// May the search make so many more calls? This is also where it reports its progress.
    pub fn affords(&mut self, calls: usize) -> bool {
        let progress = self.progress();
        self.is_stopped = self.is_stopped || !(self.may_go_on)(progress);
        !self.is_stopped && self.runner.calls.saturating_add(calls) <= self.options.max_calls
    }

    pub fn operation(&self, position: usize) -> &SurveyedOperation {
        &self.runner.survey.operations[position]
    }

    pub fn may_call(&self, operation: usize) -> bool {
        !self.options.excluded.contains(&operation)
            && self.runner.is_shared(operation)
            && self.usage[operation].stalls < MOST_STALLS
    }

    pub fn may_call_all(&self, calls: &[ExploredCall]) -> bool {
        calls.iter().all(|call| self.may_call(call.operation))
    }

    /// The class's operations that have some part in the contracts, and that may be called.
    pub fn operations_with(&self, protocol: ContractRole) -> Vec<usize> {
        // A contract needs no reference, but after a call that only one side had made, the two
        // sides' handles would differ.
        let operations = self.runner.survey.operations_with(CLASS, protocol);
        operations.filter(|&operation| self.may_call(operation)).collect()
    }

    /// The operations that tell of an object of some type without changing it.
    pub fn observers(&self, owner: usize) -> Vec<usize> {
        let is_observer = |&position: &usize| {
            let operation = self.operation(position);
            operation.owner == owner
                && self.may_call(position)
                && self.usage[position].observes(operation)
        };
        (0..self.usage.len()).filter(is_observer).collect()
    }

    /// Has the driver hold the objects of the live sequence. Returns whether it does.
    pub fn refresh(&mut self) -> Fallible<bool> {
        if self.is_stale || self.runner.is_lost {
            self.is_stale = !self.rebuild()?;
        }
        Ok(!self.is_stale && !self.runner.is_lost)
    }

    /// Runs the live sequence again, if there would be a call left to extend it. Returns whether
    /// all of its calls have returned.
    fn rebuild(&mut self) -> Fallible<bool> {
        if !self.affords(self.live.calls.len() + 1) || !self.may_call_all(&self.live.calls) {
            return Ok(false);
        }
        let run = self.runner.run(&self.live.calls)?;
        Ok(run.replies.iter().all(ExploredReply::has_returned))
    }

    /// Keeps the live sequence, to be extended later. In a full pool it replaces another.
    pub fn keep(&mut self, novelty: Novelty) {
        let pool = match novelty {
            Novelty::State => &mut self.with_new_state,
            Novelty::Behaviour => &mut self.with_new_behaviour,
        };
        if pool.len() < POOL_SIZE {
            pool.push(self.live.clone());
        } else {
            pool[self.picker.below(POOL_SIZE)] = self.live.clone();
        }
    }

    /// One of the kept sequences. It is the shorter of two, since short ones are cheap to rebuild.
    pub fn pick_kept(&mut self) -> Option<ExploredSequence> {
        let prefers_behaviour = self.with_new_state.is_empty()
            || (self.picker.one_in(2) && !self.with_new_behaviour.is_empty());
        let pool = if prefers_behaviour { &self.with_new_behaviour } else { &self.with_new_state };

        let first = self.picker.one_of(pool)?;
        let second = self.picker.one_of(pool)?;
        let shorter = if second.calls.len() < first.calls.len() { second } else { first };
        Some(shorter.clone())
    }

    /// How much an operation deserves to be called, by what has been seen of it.
    fn worth(&self, position: usize) -> usize {
        let operation = self.operation(position);
        let usage = &self.usage[position];

        let worth =
            if operation.protocol == Some(ContractRole::Invariant) || !self.may_call(position) {
                0
            } else if usage.calls < FEW_CALLS {
                16
            } else if usage.returns == 0 && usage.calls > MANY_CALLS {
                2
            } else if !operation.has_receiver() {
                3
            } else if usage.changes > 0 {
                // Only a change leads to a new state.
                16
            } else if operation.parameters.is_empty() && operation.protocol.is_none() {
                3
            } else {
                5
            };
        if operation.owner == CLASS { 4 * worth } else { worth }
    }

    /// How often each operation is called in one round. Each round leaves some out and favours
    /// others, so that a few operations meet often.
    fn weights_for_round(&mut self) -> Vec<usize> {
        (0..self.usage.len())
            .map(|operation| self.worth(operation) * any_of(&mut self.picker, &[0, 1, 1, 1, 2, 6]))
            .collect()
    }

    /// Makes a kept sequence, or now and then an empty one, the live sequence.
    fn begin_round(&mut self) {
        let odds_of_empty = if self.states.len() < FEW_STATES { 2 } else { 5 };
        self.live = match self.pick_kept() {
            Some(kept) if !self.picker.one_in(odds_of_empty) => kept,
            _ => ExploredSequence::default(),
        };
        self.chooser.begin_sequence(&self.live.calls, &mut self.picker);
        self.is_stale = true;
        self.misfits = 0;
    }

    fn round(&mut self) -> Fallible<()> {
        self.begin_round();
        let mut weights = self.weights_for_round();
        // A long sequence was costly to rebuild, so it gets more turns.
        let turns = 6 + self.picker.below(20) + self.live.calls.len() / 2;
        let mut repeats_left = 0;
        let mut repeatable = None;

        for turn in 0..turns {
            // If about half of the calls misfit, the object was probably made of the wrong things.
            let is_hopeless = 2 * self.misfits > turn + 4;
            if is_hopeless || !self.refresh()? || self.live.calls.len() >= LONGEST_SEQUENCE {
                break;
            }
            let lacks_object = self.live.objects.iter().all(|object| object.r#type != CLASS);
            if lacks_object && self.create(CLASS, DEEPEST_NESTING)? {
                continue;
            }

            repeats_left = if repeats_left > 0 { repeats_left - 1 } else { self.draw_repeats() };
            let next = if repeats_left > 0 && repeatable.is_some() {
                repeatable
            } else {
                let available = self.available(&weights);
                weighted(&mut self.picker, &available)
            };
            let Some(operation) = next else { break };

            let length_before = self.live.calls.len();
            if !self.may_call(operation) || !self.attempt(operation, DEEPEST_NESTING)? {
                weights[operation] /= 4;
            }
            let has_extended = self.live.calls.len() > length_before;
            repeatable = (has_extended || repeats_left > 0).then_some(operation);
        }
        Ok(())
    }

    /// How often to repeat one operation, which is mostly 0. Some faults take a size that only one
    /// call made again and again reaches.
    fn draw_repeats(&mut self) -> usize {
        let is_repeated = self.picker.one_in(24);
        let repeats = 3 + self.picker.below(20);
        if is_repeated { repeats } else { 0 }
    }

    /// Adds a new object of a type to the live sequence. Returns whether it could.
    fn create(&mut self, r#type: usize, nesting: usize) -> Fallible<bool> {
        let known_objects = self.live.objects.len();
        let weight = |position: usize| {
            let usage = &self.usage[position];
            if !self.operation(position).builds(r#type, usage) || !self.may_call(position) {
                return 0;
            }
            // A creation that has mostly returned is preferred.
            1 + 32 * (usage.returns + 1) / (usage.calls + 1)
        };
        let weights: Vec<usize> = (0..self.usage.len()).map(weight).collect();

        for _ in 0..CREATION_ATTEMPTS {
            if let Some(operation) = weighted(&mut self.picker, &weights)
                && nesting > 0
            {
                self.attempt(operation, nesting - 1)?;
            }
            if self.live.objects[known_objects..].iter().any(|object| object.r#type == r#type) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Calls an operation, after making the objects that it needs. Returns whether it was called.
    fn attempt(&mut self, operation: usize, nesting: usize) -> Fallible<bool> {
        for creations in 0..=CREATION_ATTEMPTS {
            let may_create = nesting > 0 && creations < CREATION_ATTEMPTS;
            match self.prepare(operation, may_create) {
                Preparation::NeedsObject(r#type) => {
                    self.create(r#type, nesting)?;
                }
                Preparation::Ready(call) if self.refresh()? && self.affords(1) => {
                    self.extend_with(call)?;
                    return Ok(true);
                }
                Preparation::Ready(_) | Preparation::Impossible => break,
            }
        }
        Ok(false)
    }

    fn prepare(&mut self, position: usize, may_create: bool) -> Preparation {
        let candidate = self.pick_receiver(position);
        let survey = &self.runner.survey;
        let operation = &survey.operations[position];
        let receiver = match candidate {
            _ if !operation.has_receiver() => None,
            Some(handle) => Some(handle),
            None => return Preparation::Impossible,
        };

        let mut supply = ObjectSupply {
            survey,
            objects: &self.live.objects,
            // An object that is passed to itself may never be done with itself. It can still be
            // compared with itself.
            excluded: if operation.protocol.is_none() { receiver } else { None },
            may_create,
            wanted: None,
        };
        let mut objects = |r#type, picker: &mut Picker| supply.pick(r#type, picker);
        let call = self.chooser.call(survey, position, receiver, &mut self.picker, &mut objects);

        match (supply.wanted, call) {
            (Some(r#type), _) => Preparation::NeedsObject(r#type),
            (None, Some(call)) => Preparation::Ready(call),
            (None, None) => Preparation::Impossible,
        }
    }

    /// A live object that can receive an operation. It is mostly the oldest, so that the state of
    /// one object gets somewhere.
    fn pick_receiver(&mut self, position: usize) -> Option<usize> {
        let operation = self.operation(position);
        let usage = &self.usage[position];
        let may_change = usage.changes > 0 || usage.calls < FEW_CALLS;
        let can_receive = |object: &&LiveObject| {
            object.can_receive(operation) && !(object.is_frozen && may_change)
        };
        let newest_first: Vec<usize> = self
            .live
            .objects
            .iter()
            .rev()
            .filter(can_receive)
            .map(|object| object.handle)
            .collect();

        if self.picker.one_in(3) {
            self.picker.one_of(&newest_first).copied()
        } else {
            newest_first.last().copied()
        }
    }

    /// Does the class have the operations that a contract is about, and is it checked?
    fn has_checked(&self, contract: Contract) -> bool {
        if !self.violations.checks(contract) {
            return false;
        }
        if contract == Contract::Against {
            return self.runner.has_reference();
        }
        let has = |&protocol: &ContractRole| !self.operations_with(protocol).is_empty();
        contract.needs().iter().all(|alternatives| alternatives.iter().any(has))
    }

    /// Spells the findings and the stalls, and gathers all that the search has learnt.
    fn finish(mut self) -> Fallible<Exploration> {
        // The calls that spell do not count.
        let progress = self.progress();
        let language = self.options.language;
        let reported = self.violations.report(self.runner, language)?;

        let mut stalls = Vec::new();
        for StalledSequence { calls, reply } in &self.stalled {
            let connected = Subsequence::connected_to(calls, calls.len() - 1);
            stalls.push(Stall::of(self.runner, language, connected.calls, reply)?);
        }

        let contracts =
            Contract::ALL.into_iter().filter(|&contract| self.has_checked(contract)).collect();
        let observers =
            (0..self.runner.survey.types.len()).flat_map(|owner| self.observers(owner)).collect();

        let mut samples = std::mem::take(&mut self.runner.covering_sequences);
        samples.append(&mut self.samples);
        samples.retain(|calls| calls.iter().all(|call| self.usage[call.operation].stalls == 0));

        let mut faults = self.suspect_exceptions;
        faults.retain(|raised| self.violations.include_exception(raised));

        Ok(Exploration {
            progress: SearchProgress { findings: reported.findings.len(), ..progress },
            contracts,
            findings: reported.findings,
            doubts: reported.doubts,
            stalls,
            denials: self.runner.denials.clone(),
            denied_in_loading: self.runner.denied_in_loading(),
            usage: self.usage,
            samples,
            observers,
            faults,
        })
    }
}

/// Gives live objects and constants as the arguments of one call, and notes what is lacking.
struct ObjectSupply<'s> {
    survey: &'s Survey,
    objects: &'s [LiveObject],
    /// The handle of an object that must not be passed.
    excluded: Option<usize>,
    may_create: bool,
    /// The first type of which a new object should be made. The call is then chosen again.
    wanted: Option<usize>,
}

impl ObjectSupply<'_> {
    fn pick(&mut self, r#type: usize, picker: &mut Picker) -> Option<Argument> {
        let constants = self.survey.types[r#type].constants.len();
        let fits =
            |object: &&LiveObject| object.r#type == r#type && Some(object.handle) != self.excluded;
        let handles: Vec<usize> =
            self.objects.iter().filter(fits).map(|object| object.handle).collect();

        let index = picker.below((handles.len() + constants).max(1));
        let found = match handles.get(index) {
            Some(&handle) => Some(Argument::Object(handle)),
            None if constants > 0 => {
                Some(Argument::Constant { owner: r#type, position: index - handles.len() })
            }
            None => None,
        };

        // While there are few objects to choose from, now and then one more is made.
        let has_few = constants == 0 && handles.len() < 3;
        let wants_new = found.is_none() || (has_few && picker.one_in(4));
        if !self.may_create {
            return found;
        }
        if wants_new {
            self.wanted.get_or_insert(r#type);
        }
        // The null only holds the place, since a call that wants an object is not made.
        found.or(Some(Argument::Null))
    }
}
