//! Rehearses a test: works out how its calls go if the program does just what is written.
//!
//! An exported test expects this. The rehearsal uses the same follower and the same judge as a real
//! run, with the specification's results in place of a program's, so the two cannot disagree.

use std::collections::VecDeque;

use pertinent_semantics::{Call, FormulaTest, Model, Run};
use pertinent_spec::Value;

use crate::dialogue::MOST_STATES;
use crate::judge::{Expectation, Judge, hands_out_object};
use crate::{Allowed, CallingConvention, Follower, OpenCall, Tester, results_of, scripts};

/// A call as it goes if the program does what the test has in mind.
#[derive(Clone, Debug)]
pub struct RehearsedCall {
    pub call: OpenCall,
    /// What the call returns. This is `None` if the call is refused.
    pub results: Option<Vec<Value>>,
    /// Everything that the specification allows for the call.
    pub allowed: Allowed,
    /// The call with all its arguments, and whether it fires.
    pub event: (Call, bool),
}

/// The runs that a test makes of a right program, each on new objects.
pub fn rehearse(
    model: &Model,
    calling: &dyn CallingConvention,
    test: &FormulaTest,
) -> Run<Vec<Vec<RehearsedCall>>> {
    let mut runs = Vec::new();
    let mut pending_scripts = VecDeque::from(scripts(&test.formula));
    while let Some(script) = pending_scripts.pop_front() {
        let mut judge = Judge::new(model, &test.names)?;
        judge.lists_all_results = true;
        let mut follower = Follower::new(&script);

        runs.push(rehearse_script(&mut judge, &mut follower, calling)?);
        pending_scripts.extend(follower.deferred);
    }
    Ok(runs)
}

fn rehearse_script(
    judge: &mut Judge,
    follower: &mut Follower,
    calling: &dyn CallingConvention,
) -> Run<Vec<RehearsedCall>> {
    let mut calls = Vec::new();
    while judge.situation().state_count() <= MOST_STATES
        && let Some(expectation) = follower.propose(judge, calling)?
    {
        judge.commit(&expectation);
        let mut results = likely_results(&expectation);
        judge.suppose(&expectation, results.as_mut())?;

        let Some(event) = judge.situation().calls.last().cloned() else { break };
        let Expectation { call, allowed, may_spoil_object, .. } = expectation;
        calls.push(RehearsedCall { call, results, allowed, event });
        if may_spoil_object {
            break;
        }
    }
    Ok(calls)
}

/// The results that a call is taken to return, unless it must be refused.
///
/// They are the written results if those are allowed. A new object has no name yet, so it never
/// equals the written one, and results that hand out an object are therefore the next choice.
fn likely_results(Expectation { written, call, allowed, .. }: &Expectation) -> Option<Vec<Value>> {
    let firings = &allowed.firings;
    let as_written = firings.iter().find(|firing| firing.arguments == written.arguments);
    let with_new_object = || firings.iter().find(|firing| hands_out_object(firing));
    let chosen = as_written.or_else(with_new_object).or(firings.first())?;
    Some(results_of(call, &chosen.arguments))
}
