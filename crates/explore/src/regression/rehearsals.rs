//! Runs the drafts in several processes, and takes out each call that touches the world outside.
//!
//! One *rehearsal* runs all the drafts in one process, as a test runner would. The first rehearsal
//! is repeated until no call needs taking out. So nothing that such a call has left in the process,
//! such as the content of a file, can reach a test. The later rehearsals differ in their settings
//! and in the order of the drafts, so that whatever depends on those shows as a difference.

use pertinent_binding::Language;
use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::Draft;
use super::{Obstacle, OmissionReason, Omissions};
use crate::listing::{Occasion, spell};
use crate::{
    BackgroundActivity, Contact, ExploredCall, Fallible, OperationRole, Runner, SpeltCall,
};

/// Each takes a process and a run of all the drafts, and has settings of its own.
const REHEARSALS: usize = 5;
/// The number of the rehearsal whose process lacks the user's environment variables.
pub const WITHOUT_VARIABLES: usize = 4;
/// How often one rehearsal may be started. Each attempt can uncover a further call to take out.
const MOST_ATTEMPTS: usize = 8;

pub(super) struct Rehearsals<'r, 'p> {
    runner: &'r mut Runner<'p>,
    language: Language,
    /// The number of the rehearsal in hand, from 1.
    number: usize,
    /// The operations that no test may call, since what they do does not show at each call.
    banned: FxHashMap<usize, OmissionReason>,
    pub omissions: Omissions,
}

/// The calls to take out of a draft.
struct Objection {
    /// There is at least one.
    positions: Vec<usize>,
    reason: OmissionReason,
}

/// What becomes of a draft that has an objection.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Remedy {
    /// It goes on without the calls, if the tested call is not among them.
    Shorten,
    LeaveOut,
}

impl<'r, 'p> Rehearsals<'r, 'p> {
    pub fn new(runner: &'r mut Runner<'p>, language: Language, omissions: Omissions) -> Self {
        Rehearsals { runner, language, number: 1, banned: FxHashMap::default(), omissions }
    }

    /// Leaves the drafts that can be tests, each with its runs. With an obstacle, none can.
    pub fn run(&mut self, drafts: &mut Vec<Draft>) -> Fallible<Option<Obstacle>> {
        if let Some(obstacle) = self.first_rehearsal(drafts)? {
            return Ok(Some(obstacle));
        }
        let first_order: FxHashMap<Vec<ExploredCall>, usize> =
            drafts.iter().map(|draft| draft.sample().to_vec()).zip(0..).collect();

        for number in 2..=REHEARSALS {
            self.number = number;
            // In another order, what one test leaves behind for the next shows as a difference.
            let shift = drafts.len() / REHEARSALS * (number - 2);
            drafts.reverse();
            drafts.rotate_left(shift);
            if let Some(obstacle) = self.later_rehearsal(drafts)? {
                return Ok(Some(obstacle));
            }
        }

        // The order of the tests in a file follows that of the samples.
        drafts.sort_by_key(|draft| first_order[draft.sample()]);
        // The last rehearsal may have banned an operation that earlier drafts call.
        for draft in std::mem::take(drafts) {
            match self.banned_calls(&draft) {
                Some(objection) => self.omit(&draft, &objection),
                None => drafts.push(draft),
            }
        }
        Ok(None)
    }

    /// Adds so many more runs to a draft that has passed its rehearsals.
    pub fn rerun(&mut self, draft: &mut Draft, times: usize) -> Fallible<()> {
        for _ in 0..times {
            let (lines, _) = self.run_as_test(draft, draft.calls.len())?;
            draft.runs.push(lines);
        }
        Ok(())
    }

    /// Shortens the drafts until one process has run them all with no objection.
    fn first_rehearsal(&mut self, drafts: &mut Vec<Draft>) -> Fallible<Option<Obstacle>> {
        for attempt in 1..=MOST_ATTEMPTS {
            let loading = self.restart()?;
            if let Some(effect) = loading.effect {
                return Ok(Some(Obstacle::Loading(effect)));
            }
            if loading.is_busy {
                return Ok(Some(Obstacle::BusyAfterLoading));
            }

            for draft in drafts.iter_mut() {
                draft.runs.clear();
            }
            let is_last = attempt == MOST_ATTEMPTS;
            let remedy = if is_last { Remedy::LeaveOut } else { Remedy::Shorten };
            let had_objection = self.rehearse_all(drafts, remedy)?;
            if had_objection && !is_last {
                continue;
            }

            let Some(effect) = self.runner.program().end_process() else { break };
            let known_bans = self.banned.len();
            if self.is_idle_process_harmless()? {
                self.ban_exit_handlers(drafts)?;
            }
            if is_last || self.banned.len() == known_bans {
                return Ok(Some(Obstacle::Ending(effect)));
            }
        }
        Ok(None)
    }

    /// Runs each draft once more. Only the rehearsal without variables is ever repeated.
    fn later_rehearsal(&mut self, drafts: &mut Vec<Draft>) -> Fallible<Option<Obstacle>> {
        for _ in 0..MOST_ATTEMPTS {
            if let Some(effect) = self.restart()?.effect {
                return Ok(Some(Obstacle::Loading(effect)));
            }
            self.rehearse_all(drafts, Remedy::LeaveOut)?;
            if let Some(effect) = self.runner.program().end_process() {
                return Ok(Some(Obstacle::Ending(effect)));
            }
            if self.number != WITHOUT_VARIABLES || !self.excuse_constructors(drafts) {
                break;
            }
        }
        Ok(None)
    }

    /// Starts a process, and says what the program did as it loaded.
    fn restart(&mut self) -> Fallible<BackgroundActivity> {
        self.runner.program().restart_for_rehearsal(self.number);
        self.runner.program().end_test()
    }

    /// Runs the first calls of a draft as a test runner would, and says what happened as it ended.
    fn run_as_test(
        &mut self,
        draft: &Draft,
        length: usize,
    ) -> Fallible<(Vec<SpeltCall>, BackgroundActivity)> {
        let (calls, types) = (&draft.calls[..length], &draft.types[..length]);
        let lines = spell(self.runner, self.language, calls, types, Occasion::RegressionTest)?;
        Ok((lines, self.runner.program().end_test()?))
    }

    /// Runs each draft once. Returns whether any had an objection.
    fn rehearse_all(&mut self, drafts: &mut Vec<Draft>, remedy: Remedy) -> Fallible<bool> {
        let mut had_objection = false;
        let mut samples: FxHashSet<Vec<ExploredCall>> =
            drafts.iter().map(|draft| draft.sample().to_vec()).collect();

        for mut draft in std::mem::take(drafts) {
            let Some(objection) = self.rehearse(&mut draft)? else {
                drafts.push(draft);
                continue;
            };
            had_objection = true;
            samples.remove(draft.sample());

            match draft.without(&objection.positions) {
                Some(shorter) if remedy == Remedy::Shorten => {
                    let is_distinct = samples.insert(shorter.sample().to_vec());
                    if is_distinct {
                        drafts.push(shorter);
                    }
                }
                _ => self.omit(&draft, &objection),
            }
        }
        Ok(had_objection)
    }

    fn omit(&mut self, draft: &Draft, objection: &Objection) {
        let culprit = &draft.calls[objection.positions[0]];
        self.omissions.add(objection.reason, self.runner.survey.qualified(culprit.operation));
    }

    /// Runs a draft once more, and adds the run to it unless there is an objection.
    fn rehearse(&mut self, draft: &mut Draft) -> Fallible<Option<Objection>> {
        if let Some(objection) = self.banned_calls(draft) {
            return Ok(Some(objection));
        }
        let (lines, after_test) = self.run_as_test(draft, draft.calls.len())?;

        if after_test.is_busy {
            // The call to blame is the first after which the program has stayed busy.
            let busy_lines = lines.iter().rev().take_while(|line| line.reply.is_busy).count();
            let starter = draft.calls.get(lines.len() - busy_lines).unwrap_or(draft.tested_call());
            self.banned.insert(starter.operation, OmissionReason::LaterWork);
            self.restart()?;
            return Ok(self.banned_calls(draft));
        }

        let known_bans = self.banned.len();
        let positions = self.calls_with_contact(draft, &lines)?;
        if self.banned.len() > known_bans {
            // Another operation may fill the same cache, which shows only while that is empty.
            self.restart()?;
        }
        if !positions.is_empty() {
            return Ok(Some(Objection { positions, reason: OmissionReason::Contact }));
        }

        if after_test.effect.is_some() {
            let positions = vec![draft.tested_position()];
            return Ok(Some(Objection { positions, reason: OmissionReason::LaterWork }));
        }
        draft.runs.push(lines);
        Ok(None)
    }

    fn banned_calls(&self, draft: &Draft) -> Option<Objection> {
        let ban_at = |position: usize| self.banned.get(&draft.calls[position].operation).copied();
        let positions: Vec<usize> =
            (0..draft.calls.len()).filter(|&position| ban_at(position).is_some()).collect();
        let reason = ban_at(*positions.first()?)?;
        Some(Objection { positions, reason })
    }

    /// The positions of the calls that have used a file, the network or a fact of the machine.
    fn calls_with_contact(&mut self, draft: &Draft, lines: &[SpeltCall]) -> Fallible<Vec<usize>> {
        let mut positions = Vec::new();
        if lines.iter().all(|line| line.reply.contact == Contact::None) {
            return Ok(positions);
        }

        // A runtime loads its code only once, so what is read again is read by the program.
        let (again, _) = self.run_as_test(draft, draft.calls.len())?;
        for (position, (first, second)) in lines.iter().zip(&again).enumerate() {
            match (first.reply.contact, second.reply.contact) {
                (Contact::None | Contact::Read, Contact::None) => continue,
                // Only the first call has the contact, and any test may be the first in a suite.
                (Contact::Touched, Contact::None) => {
                    self.banned.insert(draft.calls[position].operation, OmissionReason::Contact);
                }
                _ => {}
            }
            positions.push(position);
        }
        Ok(positions)
    }

    /// Does a process that has only loaded the program end with no effect?
    fn is_idle_process_harmless(&mut self) -> Fallible<bool> {
        self.restart()?;
        Ok(self.runner.program().end_process().is_none())
    }

    /// Bans the operations that leave something to be done as the process ends. Each is tried in a
    /// process of its own, after calls that are known to be harmless.
    fn ban_exit_handlers(&mut self, drafts: &[Draft]) -> Fallible<()> {
        let mut shortest_first: Vec<&Draft> = drafts.iter().collect();
        shortest_first.sort_by_key(|draft| draft.sample_length);

        let mut harmless = FxHashSet::default();
        for draft in shortest_first {
            for (position, call) in draft.calls.iter().enumerate() {
                if self.banned.contains_key(&call.operation) {
                    break;
                }
                if harmless.contains(&call.operation) {
                    continue;
                }

                self.restart()?;
                self.run_as_test(draft, position + 1)?;
                if self.runner.program().end_process().is_some() {
                    self.banned.insert(call.operation, OmissionReason::LaterWork);
                    break;
                }
                harmless.insert(call.operation);
            }
        }
        Ok(())
    }

    /// Takes back the last run of each draft whose objects could not be made in it, so that a class
    /// which needs an environment variable still gets tests. Returns whether the errors have named
    /// a variable, which the next process will then have.
    fn excuse_constructors(&mut self, drafts: &mut [Draft]) -> bool {
        let mut has_new_variable = false;
        for draft in drafts {
            let Some(lines) = draft.runs.pop() else { continue };
            // The first call of a sequence makes an object, even if it is a static method.
            let makes_object = |position: usize| {
                let operation = &self.runner.survey.operations[draft.calls[position].operation];
                position == 0 || operation.role == OperationRole::Create
            };

            match first_difference(draft, &lines) {
                Some(position) if makes_object(position) => {
                    if let Some(raised) = lines[position].reply.raised() {
                        let program = self.runner.program();
                        has_new_variable |= program.keep_variables_named_in(&raised.message);
                    }
                }
                _ => draft.runs.push(lines),
            }
        }
        has_new_variable
    }
}

/// The position of the first call that has not returned or raised as it did in the first rehearsal.
fn first_difference(draft: &Draft, lines: &[SpeltCall]) -> Option<usize> {
    fn ending(line: &SpeltCall) -> (bool, Option<&String>) {
        (line.reply.has_returned(), line.reply.raised().map(|raised| &raised.r#type))
    }
    let usual_lines = draft.runs.first()?;
    usual_lines.iter().zip(lines).position(|(usual, line)| ending(usual) != ending(line))
}
