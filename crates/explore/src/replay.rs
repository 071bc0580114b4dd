//! Runs the stored sequences of an earlier exploration in place of a search, and judges each by its contract.

use pertinent_syntax::Diagnostic;

use crate::collaborators::calls_collaborator;
use crate::contract::{Case, Rule};
use crate::shrink::repeated_breach;
use crate::stage::{Stage, Tried};
use crate::stored::{Misfit, Stored};
use crate::{Contract, Exploration, Finding, Options, Outcome, Progress, Reply, Stall};

#[derive(Default)]
pub struct Replayed {
    /// The sequences that were run, and those that were not.
    pub sequences: usize,
    pub left_out: usize,
    /// For sequences that should have been run and could not be, the ends of sentences that say why.
    pub obstacles: Vec<String>,
}

/// What came of one sequence.
enum Ending {
    Kept,
    Broken(Finding),
    Stalled(Stall),
    /// Its contract does not apply, or the user has turned off that or one of its calls.
    LeftOut,
    Obstacle(String),
}

/// It goes on while `may_go_on` holds. The exploration has no states, and no usage of operations.
pub fn replay(
    stage: &mut Stage,
    options: &Options,
    stored: &Stored,
    may_go_on: &dyn Fn() -> bool,
) -> Result<(Exploration, Replayed), Diagnostic> {
    let (mut exploration, mut replayed, mut calls) =
        (Exploration::default(), Replayed::default(), 0);
    for sequence in &stored.sequences {
        let ending = match sequence.case(&stage.survey) {
            _ if !may_go_on() => Ending::LeftOut,
            Err(Misfit::ContractGone) => Ending::LeftOut,
            Err(Misfit::Obstacle(obstacle)) => Ending::Obstacle(obstacle),
            Ok(case) => run(stage, options, &case, &mut calls)?,
        };
        if matches!(ending, Ending::LeftOut | Ending::Obstacle(_)) {
            replayed.left_out += 1;
        } else {
            replayed.sequences += 1;
            exploration.contracts.push(sequence.rule.contract());
        }
        match ending {
            Ending::Broken(finding) => exploration.findings.push(finding),
            Ending::Stalled(stall) => exploration.stalls.push(stall),
            Ending::Obstacle(obstacle) if !replayed.obstacles.contains(&obstacle) => {
                replayed.obstacles.push(obstacle)
            }
            _ => {}
        }
    }
    exploration.contracts.sort();
    exploration.contracts.dedup();
    exploration.progress = Progress { calls, states: 0, findings: exploration.findings.len() };
    exploration.denials = stage.denials.clone();
    exploration.denied_in_loading = stage.denied_in_loading();
    Ok((exploration, replayed))
}

/// It adds the calls of the sequence to `calls`, but not those that confirm and spell a failure.
fn run(stage: &mut Stage, options: &Options, case: &Case, calls: &mut usize) -> Tried<Ending> {
    let contract = case.rule.contract();
    if options.without.contains(&contract)
        || case.calls.iter().any(|call| options.excluded.contains(&call.operation))
    {
        return Ok(Ending::LeftOut);
    }
    if let Some(obstacle) = obstacle(stage, case) {
        return Ok(Ending::Obstacle(obstacle));
    }
    let replies = stage.play(0, &case.calls, &[])?.replies;
    *calls += case.calls.len();
    let fatal = replies.iter().position(Reply::is_fatal);
    if let Some(position) = fatal {
        let (made, reply) = (case.calls[..=position].to_vec(), &replies[position]);
        if !matches!(reply.outcome, Outcome::Ended(_, true))
            || options.without.contains(&Contract::Crash)
        {
            return Ok(Ending::Stalled(Stall::of(stage, options.language, made, reply)?));
        }
        let crash = Case { rule: Rule::Call(Contract::Crash), calls: made };
        return Ok(Ending::Broken(Finding::of(stage, options.language, &crash, reply)?));
    }
    let was_denied = replies.iter().any(|reply| matches!(reply.outcome, Outcome::Denied(_)));
    if was_denied || stage.is_lost {
        return Ok(Ending::Obstacle(
            "a call was denied something, or the process ended after it".to_owned(),
        ));
    }
    match repeated_breach(stage, case)?.and_then(|mut played| played.replies.pop()) {
        Some(last) => Ok(Ending::Broken(Finding::of(stage, options.language, case, &last)?)),
        None => Ok(Ending::Kept),
    }
}

fn obstacle(stage: &Stage, case: &Case) -> Option<String> {
    if case.rule.contract() == Contract::Against && !stage.has_reference() {
        return Some("there is no `--against` to compare with".to_owned());
    }
    if calls_collaborator(&stage.survey, &case.calls) {
        return Some("it would call a collaborator".to_owned());
    }
    let unshared = case.calls.iter().find(|call| !stage.is_shared(call.operation))?;
    Some(format!("the reference lacks {}", stage.survey.qualified(unshared.operation)))
}
