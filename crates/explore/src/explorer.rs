//! The search: takes up a sequence that reached a new state, and extends it call by call on the live objects.
//!
//! A call that is refused, or that changes nothing, is dropped from the sequence again. If a refused one may have
//! changed something, the objects are built anew.

use std::collections::BTreeMap;

use pertinent_binding::{Denial, Language};
use pertinent_semantics::Picker;
use pertinent_syntax::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::arguments::{Chooser, weighted};
use crate::call::around;
use crate::findings::Findings;
use crate::stage::{Stage, Tried};
use crate::survey::CLASS;
use crate::{Argument, Call, Contract, Finding, Protocol, Raised, Reply, Role, Stall, Usage};

/// Calls in one sequence, and sequences that are kept to be extended.
const LONGEST: usize = 80;
const POOL: usize = 4_000;
/// Objects that are made for the sake of one call, inside one another.
const NESTING: usize = 3;
/// Rounds in a row that may bring nothing new before the class counts as exhausted.
const FRUITLESS: usize = 2_000;
/// Hangs and crashes after which an operation is left alone.
pub(crate) const STALLS: usize = 2;

#[derive(Clone, Debug)]
pub struct Options {
    pub language: Language,
    pub seed: u64,
    pub max_calls: usize,
    /// Operations that are never called.
    pub excluded: Vec<usize>,
    pub without: Vec<Contract>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    pub calls: usize,
    pub states: usize,
    pub findings: usize,
}

#[derive(Default)]
pub struct Exploration {
    pub progress: Progress,
    /// Those that were checked.
    pub contracts: Vec<Contract>,
    pub findings: Vec<Finding>,
    /// Exceptions that would break a contract, if the guessed types were right.
    pub doubts: Vec<Finding>,
    pub stalls: Vec<Stall>,
    /// How often each operation was kept from each thing, and what the program was kept from as it loaded.
    pub denials: BTreeMap<(usize, Denial), usize>,
    pub denied_in_loading: Vec<Denial>,
    /// For each operation.
    pub usage: Vec<Usage>,
    /// Short sequences that together show all that was seen to happen.
    pub(crate) samples: Vec<Vec<Call>>,
    pub(crate) observers: Vec<usize>,
    /// Exceptions that a regression test should not expect.
    pub(crate) faults: Vec<Raised>,
}

#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub slot: usize,
    pub r#type: usize,
    pub digest: Option<String>,
    /// Another object may hold it as a key, so it must not change.
    pub is_frozen: bool,
    /// It was built to be an argument, so it gets no call.
    pub is_collaborator: bool,
}

/// Calls that have all returned, and the objects that they have made.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sequence {
    pub calls: Vec<Call>,
    pub objects: Vec<Object>,
}

pub(crate) struct Explorer<'e, 's> {
    pub stage: &'e mut Stage<'s>,
    pub options: &'e Options,
    pub picker: Picker,
    pub chooser: Chooser,
    pub findings: Findings,
    pub usage: Vec<Usage>,
    pub live: Sequence,
    /// The driver's objects are not those of `live` any more.
    pub is_stale: bool,
    pub pool: Vec<Sequence>,
    /// Those that showed a new behaviour, and not only a new state.
    pub elite: Vec<Sequence>,
    pub states: FxHashSet<u64>,
    /// The shortest sequence for each behaviour, in the order in which they were first seen.
    pub samples: Vec<Vec<Call>>,
    pub behaviours: FxHashMap<u64, usize>,
    pub stalled: Vec<(Vec<Call>, Reply)>,
    pub raised: Vec<Raised>,
    /// Calls of this round that failed for a wrong type, though their operations have worked.
    pub misfits: usize,
    /// Told of the progress, it says whether to go on.
    pub watch: &'e mut dyn FnMut(Progress) -> bool,
    is_stopped: bool,
}

/// Explores until the calls are spent, nothing new comes, or `watch` says no.
pub fn explore(
    stage: &mut Stage,
    options: &Options,
    watch: &mut dyn FnMut(Progress) -> bool,
) -> Result<Exploration, Diagnostic> {
    let (live, pool, elite, states, samples, behaviours, stalled, raised) = Default::default();
    let mut explorer = Explorer {
        picker: Picker::new(options.seed, 0),
        chooser: Chooser::new(&stage.survey),
        findings: Findings::new(&options.without, !stage.denied_in_loading().is_empty()),
        usage: vec![Usage::default(); stage.survey.operations.len()],
        is_stale: false,
        misfits: 0,
        is_stopped: false,
        stage,
        options,
        live,
        pool,
        elite,
        states,
        samples,
        behaviours,
        stalled,
        raised,
        watch,
    };
    let (mut fruitless, mut compared) = (0, 0);
    while fruitless < FRUITLESS && explorer.affords(1) {
        let (known, before) =
            (explorer.states.len() + explorer.samples.len(), explorer.stage.calls);
        // Comparing objects with each other gets a quarter of the calls.
        if compared * 4 < before && explorer.compare_objects()? {
            compared += explorer.stage.calls - before + 1;
        } else {
            explorer.round()?;
        }
        fruitless =
            if explorer.states.len() + explorer.samples.len() > known { 0 } else { fruitless + 1 };
    }
    explorer.finish()
}

impl Explorer<'_, '_> {
    fn progress(&self) -> Progress {
        Progress {
            calls: self.stage.calls,
            states: self.states.len(),
            findings: self.findings.count(),
        }
    }

    pub fn affords(&mut self, calls: usize) -> bool {
        let progress = self.progress();
        self.is_stopped = self.is_stopped || !(self.watch)(progress);
        !self.is_stopped && self.stage.calls.saturating_add(calls) <= self.options.max_calls
    }

    pub fn may_call(&self, operation: usize) -> bool {
        !self.options.excluded.contains(&operation)
            && self.stage.is_shared(operation)
            && self.usage[operation].stalls < STALLS
    }

    pub fn playing(&self, protocol: Protocol) -> Vec<usize> {
        // A contract needs no reference, but calls that only one side makes would part their slots.
        self.stage.survey.playing(CLASS, protocol).filter(|&own| self.may_call(own)).collect()
    }

    pub fn observers(&self, owner: usize) -> Vec<usize> {
        let operations = self.stage.survey.operations.iter().enumerate();
        let observers = operations.filter(|&(at, own)| {
            own.owner == owner && self.may_call(at) && self.usage[at].observes(own)
        });
        observers.map(|(at, _)| at).collect()
    }

    /// Has the driver hold the objects of the live sequence. Returns whether it does.
    pub fn refresh(&mut self) -> Tried<bool> {
        if std::mem::take(&mut self.is_stale) || self.stage.is_lost {
            self.is_stale = !self.affords(self.live.calls.len() + 1)
                || self.live.calls.iter().any(|call| !self.may_call(call.operation))
                || self
                    .stage
                    .play(0, &self.live.calls, &[])?
                    .replies
                    .iter()
                    .any(|reply| reply.view().is_none());
        }
        Ok(!self.is_stale && !self.stage.is_lost)
    }

    pub fn keep(&mut self, is_elite: bool) {
        let sequence = self.live.clone();
        match if is_elite { &mut self.elite } else { &mut self.pool } {
            kept if kept.len() < POOL => kept.push(sequence),
            kept => kept[self.picker.below(POOL)] = sequence,
        }
    }

    pub fn earlier(&mut self) -> Option<Sequence> {
        let kept = if self.pool.is_empty() || (self.picker.one_in(2) && !self.elite.is_empty()) {
            &self.elite
        } else {
            &self.pool
        };
        let pair = [(); 2].map(|()| self.picker.one_of(kept));
        pair.into_iter().flatten().min_by_key(|own| own.calls.len()).cloned()
    }

    /// How often each operation is called in one round. Many are left out, so that the others meet often.
    fn menu(&mut self) -> Vec<usize> {
        let weight = |at: usize| {
            let (own, usage) = (&self.stage.survey.operations[at], &self.usage[at]);
            let worth = match own.role {
                _ if own.protocol == Some(Protocol::Invariant) || !self.may_call(at) => 0,
                _ if usage.calls < 8 => 16,
                _ if usage.returns == 0 && usage.calls > 60 => 2,
                Role::Create | Role::Static => 3,
                _ if usage.changes > 0 => 16,
                _ if own.parameters.is_empty() && own.protocol.is_none() => 3,
                _ => 5,
            };
            if own.owner == CLASS { 4 * worth } else { worth }
        };
        let weights: Vec<usize> = (0..self.usage.len()).map(weight).collect();
        weights.into_iter().map(|own| own * [0, 1, 1, 1, 2, 6][self.picker.below(6)]).collect()
    }

    fn round(&mut self) -> Tried<()> {
        let start = self
            .earlier()
            .filter(|_| !self.picker.one_in(if self.states.len() < 200 { 2 } else { 5 }))
            .unwrap_or_default();
        self.chooser.begin(&start.calls, &mut self.picker);
        (self.live, self.is_stale, self.misfits) = (start, true, 0);
        let (mut menu, mut repeats, mut last) = (self.menu(), 0, None);
        for turn in 0..6 + self.picker.below(20) + self.live.calls.len() / 2 {
            // The object was probably made of the wrong things.
            if 2 * self.misfits > turn + 4 || !self.refresh()? || self.live.calls.len() >= LONGEST {
                break;
            }
            if self.live.objects.iter().all(|object| object.r#type != CLASS)
                && self.create(CLASS, NESTING)?.is_some()
            {
                continue;
            }
            // Some faults take a size, which only one call made again and again reaches.
            repeats = if repeats > 0 {
                repeats - 1
            } else {
                usize::from(self.picker.one_in(24)) * (3 + self.picker.below(20))
            };
            let available = self.available(&menu);
            let Some(operation) =
                last.filter(|_| repeats > 0).or_else(|| weighted(&mut self.picker, &available))
            else {
                break;
            };
            let length = self.live.calls.len();
            if !self.may_call(operation) || !self.attempt(operation, NESTING)? {
                menu[operation] /= 4;
            }
            last = Some(operation).filter(|_| self.live.calls.len() > length || repeats > 0);
        }
        Ok(())
    }

    /// Makes a new object of a type, and returns its slot.
    fn create(&mut self, r#type: usize, nesting: usize) -> Tried<Option<usize>> {
        let known = self.live.objects.len();
        let weight = |(at, own): (usize, &crate::Operation)| {
            let usage = &self.usage[at];
            let makes = own.builds(r#type, usage);
            usize::from(makes && self.may_call(at))
                * (1 + 32 * (usage.returns + 1) / (usage.calls + 1))
        };
        let weights: Vec<usize> =
            self.stage.survey.operations.iter().enumerate().map(weight).collect();
        for _ in 0..3 {
            if let Some(operation) = weighted(&mut self.picker, &weights).filter(|_| nesting > 0) {
                self.attempt(operation, nesting - 1)?;
            }
            if let Some(object) =
                self.live.objects.iter().skip(known).rfind(|object| object.r#type == r#type)
            {
                return Ok(Some(object.slot));
            }
        }
        Ok(None)
    }

    /// Calls an operation, after making the objects that it needs. Returns whether it could be called.
    fn attempt(&mut self, operation: usize, nesting: usize) -> Tried<bool> {
        for is_last in [false, false, false, true] {
            let (survey, objects) = (&self.stage.survey, &self.live.objects);
            let own = &survey.operations[operation];
            let may_change = self.usage[operation].changes > 0 || self.usage[operation].calls < 8;
            let receivers = objects
                .iter()
                .rev()
                .filter(|object| object.can_receive(own) && !(object.is_frozen && may_change));
            let receivers: Vec<usize> = receivers.map(|object| object.slot).collect();
            // Mostly one object, so that its state gets somewhere.
            let receiver = if self.picker.one_in(3) {
                self.picker.one_of(&receivers)
            } else {
                receivers.last()
            }
            .copied();
            if own.has_receiver() && receiver.is_none() {
                return Ok(false);
            }
            let (receiver, mut wanted) = (receiver.filter(|_| own.has_receiver()), None);
            let mut find = |r#type: usize, picker: &mut Picker| {
                let constants = survey.types[r#type].constants.len();
                let fitting = objects
                    .iter()
                    .filter(|object| object.r#type == r#type)
                    .map(|object| object.slot);
                // An object that is passed to itself may never be done with itself.
                let fitting: Vec<usize> = fitting
                    .filter(|&slot| Some(slot) != receiver || own.protocol.is_some())
                    .collect();
                let at = picker.below((constants + fitting.len()).max(1));
                let found = fitting.get(at).copied().map(Argument::Slot).or_else(|| {
                    (constants > 0).then(|| Argument::Constant(r#type, at - fitting.len()))
                });
                let is_due =
                    found.is_none() || (constants == 0 && fitting.len() < 3 && picker.one_in(4));
                wanted = wanted.or((is_due && nesting > 0 && !is_last).then_some(r#type));
                found.or((!is_last && nesting > 0).then_some(Argument::Null))
            };
            let call =
                self.chooser.call(survey, (operation, receiver), &mut self.picker, &mut find);
            match (wanted, call) {
                (Some(r#type), _) => _ = self.create(r#type, nesting)?,
                (None, Some(call)) if self.refresh()? && self.affords(1) => {
                    return self.step(call).map(|()| true);
                }
                (None, _) => break,
            }
        }
        Ok(false)
    }

    fn finish(mut self) -> Tried<Exploration> {
        let (progress, language) = (self.progress(), self.options.language);
        let [findings, doubts] = self.findings.listed(self.stage, language)?;
        let mut stalls = Vec::new();
        for (calls, reply) in &self.stalled {
            stalls.push(Stall::of(self.stage, language, around(calls, calls.len() - 1).0, reply)?);
        }
        self.raised.retain(|raised| self.findings.explains(raised));
        let observers =
            (0..self.stage.survey.types.len()).flat_map(|owner| self.observers(owner)).collect();
        let mut samples =
            [std::mem::take(&mut self.stage.pioneers), std::mem::take(&mut self.samples)].concat();
        samples.retain(|calls| calls.iter().all(|call| self.usage[call.operation].stalls == 0));
        let progress = Progress { findings: findings.len(), ..progress };
        let applies = |contract: &Contract| match contract {
            Contract::Against => self.stage.has_reference(),
            _ => contract
                .needs()
                .iter()
                .all(|any| any.iter().any(|&own| !self.playing(own).is_empty())),
        };
        let contracts = Contract::ALL
            .iter()
            .map(|(own, ..)| *own)
            .filter(|own| self.findings.checks(*own))
            .filter(applies)
            .collect();
        Ok(Exploration {
            progress,
            contracts,
            findings,
            doubts,
            stalls,
            denials: self.stage.denials.clone(),
            denied_in_loading: self.stage.denied_in_loading(),
            usage: self.usage,
            samples,
            observers,
            faults: self.raised,
        })
    }
}
