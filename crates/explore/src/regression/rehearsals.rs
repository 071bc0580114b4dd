//! Runs the drafts in several processes, and takes out every call that has to do with the world outside.
//!
//! The first rehearsal is repeated until no call needs taking out. So nothing that such a call has left in the process,
//! such as the content of a file, can reach a test.

use pertinent_binding::{Denial, Language};
use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::Draft;
use super::{Obstacle, Omissions, Reason};
use crate::listing::{Occasion, spell};
use crate::stage::{Aftermath, Stage, Tried};
use crate::{Contact, Line, Role};

const REHEARSALS: usize = 5;
/// The number of the rehearsal whose process lacks the user's environment variables.
pub const WITHOUT_VARIABLES: usize = 4;
/// How often one rehearsal may be started.
const MOST_ATTEMPTS: usize = 8;

pub(super) struct Rehearsals<'r, 's> {
    stage: &'r mut Stage<'s>,
    language: Language,
    /// The number of the rehearsal in hand, from 1.
    number: usize,
    /// The operations that no test may call, since what they do does not show at each call.
    banned: FxHashMap<usize, Reason>,
    pub omissions: Omissions,
}

/// The calls to take out of a draft.
struct Objection {
    positions: Vec<usize>,
    reason: Reason,
}

/// The first call whose outcome is not what it was in the first rehearsal.
fn first_difference(draft: &Draft, lines: &[Line]) -> Option<usize> {
    let outcome = |line: &Line| {
        (line.reply.view().is_some(), line.reply.raised().map(|raised| raised.r#type.clone()))
    };
    draft.runs.first()?.iter().zip(lines).position(|(usual, line)| outcome(usual) != outcome(line))
}

impl<'r, 's> Rehearsals<'r, 's> {
    pub fn new(stage: &'r mut Stage<'s>, language: Language, omissions: Omissions) -> Self {
        Rehearsals { stage, language, number: 1, banned: FxHashMap::default(), omissions }
    }

    /// Starts a process, and says what the program did as it loaded.
    fn restart(&mut self) -> Tried<Aftermath> {
        self.stage.subject().restart_for_rehearsal(self.number);
        self.stage.subject().end_test()
    }

    /// Runs a draft as a test runner would.
    pub fn play(&mut self, draft: &Draft) -> Tried<(Vec<Line>, Aftermath)> {
        let lines = spell(self.stage, self.language, &draft.calls, &draft.types, Occasion::Test)?;
        Ok((lines, self.stage.subject().end_test()?))
    }

    fn banned_calls(&self, draft: &Draft) -> Option<Objection> {
        let reason_at =
            |position: usize| self.banned.get(&draft.calls[position].operation).copied();
        let positions: Vec<usize> =
            (0..draft.calls.len()).filter(|&position| reason_at(position).is_some()).collect();
        Some(Objection { reason: reason_at(*positions.first()?)?, positions })
    }

    /// The positions of the calls that have used a file, the network or a fact of the machine.
    fn contacts(&mut self, draft: &Draft, lines: &[Line]) -> Tried<Vec<usize>> {
        let mut positions = Vec::new();
        if lines.iter().all(|line| line.reply.contact == Contact::None) {
            return Ok(positions);
        }
        // A runtime loads its code only once, so what is read again is read by the program.
        let (again, _) = self.play(draft)?;
        for (position, (first, second)) in lines.iter().zip(&again).enumerate() {
            match (first.reply.contact, second.reply.contact) {
                (Contact::None | Contact::Read, Contact::None) => continue,
                // Any test of this operation may be the first in the user's suite.
                (Contact::Touched, Contact::None) => {
                    self.banned.insert(draft.calls[position].operation, Reason::Contact);
                }
                _ => {}
            }
            positions.push(position);
        }
        Ok(positions)
    }

    /// Runs a draft once more, and adds the run to it unless there is an objection.
    fn rehearse(&mut self, draft: &mut Draft) -> Tried<Option<Objection>> {
        if let Some(objection) = self.banned_calls(draft) {
            return Ok(Some(objection));
        }
        let (lines, aftermath) = self.play(draft)?;
        if aftermath.is_busy {
            let still_busy = lines.iter().rev().take_while(|line| line.reply.is_busy).count();
            let starter = draft.calls.get(lines.len() - still_busy).unwrap_or(draft.subject());
            self.banned.insert(starter.operation, Reason::LaterWork);
            self.restart()?;
            return Ok(self.banned_calls(draft));
        }
        let known_bans = self.banned.len();
        let positions = self.contacts(draft, &lines)?;
        if self.banned.len() > known_bans {
            // Another operation may fill the same cache, which shows only while that is empty.
            self.restart()?;
        }
        if !positions.is_empty() {
            return Ok(Some(Objection { positions, reason: Reason::Contact }));
        }
        if aftermath.effect.is_some() {
            return Ok(Some(Objection {
                positions: vec![draft.sampled - 1],
                reason: Reason::LaterWork,
            }));
        }
        draft.runs.push(lines);
        Ok(None)
    }

    /// Bans the operations that leave something to be done as the process ends. Each is tried in a process of its own.
    fn ban_exit_handlers(&mut self, drafts: &[Draft]) -> Tried<()> {
        let mut shortest_first: Vec<&Draft> = drafts.iter().collect();
        shortest_first.sort_by_key(|draft| draft.sampled);
        let mut harmless = FxHashSet::default();
        for draft in shortest_first {
            for length in 1..=draft.calls.len() {
                let operation = draft.calls[length - 1].operation;
                if self.banned.contains_key(&operation) {
                    break;
                }
                if harmless.contains(&operation) {
                    continue;
                }
                self.restart()?;
                spell(
                    self.stage,
                    self.language,
                    &draft.calls[..length],
                    &draft.types[..length],
                    Occasion::Test,
                )?;
                self.stage.subject().end_test()?;
                if self.stage.subject().end_process().is_some() {
                    self.banned.insert(operation, Reason::LaterWork);
                    break;
                }
                harmless.insert(operation);
            }
        }
        Ok(())
    }

    /// Runs each draft once, and returns whether all of them could stay as they were. With `may_shorten`, a draft
    /// goes on without the calls that were objected to. Otherwise it is left out.
    fn rehearse_each(&mut self, drafts: &mut Vec<Draft>, may_shorten: bool) -> Tried<bool> {
        let mut are_unchanged = true;
        let mut seen: FxHashSet<_> = drafts.iter().map(|draft| draft.sample().to_vec()).collect();
        for mut draft in std::mem::take(drafts) {
            let Some(Objection { positions, reason }) = self.rehearse(&mut draft)? else {
                drafts.push(draft);
                continue;
            };
            are_unchanged = false;
            seen.remove(draft.sample());
            match draft.without(&positions) {
                Some(shorter) if may_shorten => {
                    if seen.insert(shorter.sample().to_vec()) {
                        drafts.push(shorter);
                    }
                }
                _ => self
                    .omissions
                    .add(reason, self.stage.survey.qualified(draft.calls[positions[0]].operation)),
            }
        }
        Ok(are_unchanged)
    }

    /// The first rehearsal, which shortens the drafts until they are harmless.
    fn screen(&mut self, drafts: &mut Vec<Draft>) -> Tried<Option<Obstacle>> {
        for attempt in 1..=MOST_ATTEMPTS {
            let loading = self.restart()?;
            if let Some(effect) = loading.effect {
                return Ok(Some(Obstacle::Loading(effect)));
            }
            if loading.is_busy {
                return Ok(Some(Obstacle::BusyAfterLoading));
            }
            drafts.iter_mut().for_each(|draft| draft.runs.clear());
            let is_last = attempt == MOST_ATTEMPTS;
            if !self.rehearse_each(drafts, !is_last)? && !is_last {
                continue;
            }
            let Some(effect) = self.stage.subject().end_process() else { break };
            let known_bans = self.banned.len();
            if self.effect_of_idle_process()?.is_none() {
                self.ban_exit_handlers(drafts)?;
            }
            if is_last || self.banned.len() == known_bans {
                return Ok(Some(Obstacle::Ending(effect)));
            }
        }
        Ok(None)
    }

    fn effect_of_idle_process(&mut self) -> Tried<Option<Denial>> {
        self.restart()?;
        Ok(self.stage.subject().end_process())
    }

    /// Takes back the last run of each draft whose objects could not be made in it. A class that needs a variable
    /// still gets tests. Returns whether the errors named a variable, which the next process will have.
    fn forgive_constructors(&mut self, drafts: &mut [Draft]) -> bool {
        let mut has_learnt = false;
        for draft in drafts {
            let Some(lines) = draft.runs.pop() else { continue };
            let is_constructor = |position: usize| {
                position == 0
                    || self.stage.survey.operations[draft.calls[position].operation].role
                        == Role::Create
            };
            match first_difference(draft, &lines) {
                Some(position) if is_constructor(position) => {
                    if let Some(raised) = lines[position].reply.raised() {
                        has_learnt |= self.stage.subject().keep_variables_named_in(&raised.message);
                    }
                }
                _ => draft.runs.push(lines),
            }
        }
        has_learnt
    }

    /// Leaves the drafts that can be tests, each with its runs. With an obstacle, none can.
    pub fn run(&mut self, drafts: &mut Vec<Draft>) -> Tried<Option<Obstacle>> {
        if let Some(obstacle) = self.screen(drafts)? {
            return Ok(Some(obstacle));
        }
        // The order of the tests in a file follows that of the samples.
        let first_order: FxHashMap<_, _> =
            drafts.iter().map(|draft| draft.sample().to_vec()).zip(0_usize..).collect();
        for number in 2..=REHEARSALS {
            self.number = number;
            // In another order, what one test leaves behind for the next shows as a difference.
            let shift = drafts.len() / REHEARSALS;
            drafts.reverse();
            drafts.rotate_left(shift * (number - 2));
            for _ in 0..MOST_ATTEMPTS {
                if let Some(effect) = self.restart()?.effect {
                    return Ok(Some(Obstacle::Loading(effect)));
                }
                self.rehearse_each(drafts, false)?;
                if let Some(effect) = self.stage.subject().end_process() {
                    return Ok(Some(Obstacle::Ending(effect)));
                }
                if number != WITHOUT_VARIABLES || !self.forgive_constructors(drafts) {
                    break;
                }
            }
        }
        drafts.sort_by_key(|draft| first_order[draft.sample()]);
        for draft in std::mem::take(drafts) {
            match self.banned_calls(&draft) {
                Some(Objection { positions, reason }) => {
                    self.omissions.add(
                        reason,
                        self.stage.survey.qualified(draft.calls[positions[0]].operation),
                    );
                }
                None => drafts.push(draft),
            }
        }
        Ok(None)
    }
}
