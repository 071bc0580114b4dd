//! Runs the stored sequences of an earlier exploration in place of a search, and judges each by its
//! contract. The class may have changed since, so a sequence may no longer be possible.

use pertinent_syntax::Diagnostic;

use crate::case::ContractCase;
use crate::collaborators::calls_collaborator;
use crate::contract::ContractRule;
use crate::shrink::repeated_breach;
use crate::stored::{StoredCase, Unrestorable};
use crate::{
    CallEnding, Contract, ContractViolation, Exploration, ExploredCall, ExploredReply, Fallible,
    Runner, SearchOptions, Stall, StoredSequences,
};

/// What a replay has to say beside its findings.
#[derive(Default)]
pub struct Replayed {
    /// How many sequences were run.
    pub sequences: usize,
    /// How many were not, for whatever reason.
    pub left_out: usize,
    /// For sequences that should have been run and could not be, ends of sentences that say why.
    pub obstacles: Vec<String>,
}

/// What came of one sequence.
enum ReplayOutcome {
    /// It no longer breaks its contract.
    Passed,
    Broken(Box<ContractViolation>),
    Stalled(Stall),
    /// Its contract does not apply, or the user has turned off that or one of its calls.
    LeftOut,
    /// It could not be run, for this reason.
    Prevented(String),
}

/// Runs sequences while `may_go_on` holds. The exploration has no states, and no usage of
/// operations.
pub fn replay(
    runner: &mut Runner,
    options: &SearchOptions,
    stored: &StoredSequences,
    may_go_on: &dyn Fn() -> bool,
) -> Result<(Exploration, Replayed), Diagnostic> {
    let mut replayer = Replayer { runner, options, calls: 0 };
    let mut exploration = Exploration::default();
    let mut replayed = Replayed::default();

    for sequence in &stored.sequences {
        let outcome = if may_go_on() { replayer.replay(sequence)? } else { ReplayOutcome::LeftOut };
        if matches!(outcome, ReplayOutcome::LeftOut | ReplayOutcome::Prevented(_)) {
            replayed.left_out += 1;
        } else {
            replayed.sequences += 1;
            exploration.contracts.push(sequence.rule.contract());
        }

        match outcome {
            ReplayOutcome::Broken(finding) => exploration.findings.push(*finding),
            ReplayOutcome::Stalled(stall) => exploration.stalls.push(stall),
            ReplayOutcome::Prevented(reason) if !replayed.obstacles.contains(&reason) => {
                replayed.obstacles.push(reason);
            }
            _ => {}
        }
    }

    exploration.contracts.sort();
    exploration.contracts.dedup();
    exploration.progress.calls = replayer.calls;
    exploration.progress.findings = exploration.findings.len();
    exploration.denials = runner.denials.clone();
    exploration.denied_in_loading = runner.denied_in_loading();
    Ok((exploration, replayed))
}

struct Replayer<'r, 'p> {
    runner: &'r mut Runner<'p>,
    options: &'r SearchOptions,
    /// The calls of the sequences so far, without those that confirm and spell a failure.
    calls: usize,
}

impl Replayer<'_, '_> {
    fn replay(&mut self, stored: &StoredCase) -> Fallible<ReplayOutcome> {
        let case = match stored.restore(&self.runner.survey) {
            Ok(case) => case,
            Err(Unrestorable::ContractGone) => return Ok(ReplayOutcome::LeftOut),
            Err(Unrestorable::Because(reason)) => return Ok(ReplayOutcome::Prevented(reason)),
        };

        let is_excluded = |call: &ExploredCall| self.options.excluded.contains(&call.operation);
        if self.options.without.contains(&case.contract()) || case.calls.iter().any(is_excluded) {
            return Ok(ReplayOutcome::LeftOut);
        }
        match self.obstacle(&case) {
            Some(reason) => Ok(ReplayOutcome::Prevented(reason)),
            None => self.run(&case),
        }
    }

    /// Why a case cannot be run with today's flags, if it cannot.
    fn obstacle(&self, case: &ContractCase) -> Option<String> {
        let runner = &self.runner;
        if case.contract() == Contract::Against && !runner.has_reference() {
            return Some("there is no `--against` to compare with".to_owned());
        }
        if calls_collaborator(&runner.survey, &case.calls) {
            return Some("it would call a collaborator".to_owned());
        }
        let unshared = case.calls.iter().find(|call| !runner.is_shared(call.operation))?;
        Some(format!("the reference lacks {}", runner.survey.qualified(unshared.operation)))
    }

    fn run(&mut self, case: &ContractCase) -> Fallible<ReplayOutcome> {
        let replies = self.runner.run(&case.calls)?.replies;
        self.calls += case.calls.len();

        if let Some(position) = replies.iter().position(ExploredReply::is_fatal) {
            return self.crash_or_stall(case.calls[..=position].to_vec(), &replies[position]);
        }
        let was_denied = replies.iter().any(|reply| matches!(reply.outcome, CallEnding::Denied(_)));
        if was_denied || self.runner.is_lost {
            let reason = "a call was denied something, or the process ended after it";
            return Ok(ReplayOutcome::Prevented(reason.to_owned()));
        }

        let breaking_run = repeated_breach(self.runner, case)?;
        match breaking_run.as_ref().and_then(|run| run.replies.last()) {
            Some(last_reply) => self.broken(case, last_reply),
            None => Ok(ReplayOutcome::Passed),
        }
    }

    /// The outcome of calls whose last one has cost the process, whatever their contract was.
    fn crash_or_stall(
        &mut self,
        calls: Vec<ExploredCall>,
        last_reply: &ExploredReply,
    ) -> Fallible<ReplayOutcome> {
        if last_reply.is_crash() && !self.options.without.contains(&Contract::Crash) {
            let crash = ContractCase { rule: ContractRule::Call(Contract::Crash), calls };
            return self.broken(&crash, last_reply);
        }
        let stall = Stall::of(self.runner, self.options.language, calls, last_reply)?;
        Ok(ReplayOutcome::Stalled(stall))
    }

    fn broken(
        &mut self,
        case: &ContractCase,
        last_reply: &ExploredReply,
    ) -> Fallible<ReplayOutcome> {
        let finding = ContractViolation::of(self.runner, self.options.language, case, last_reply)?;
        Ok(ReplayOutcome::Broken(Box::new(finding)))
    }
}
