//! The calls of a test as they go if the program does just what is written, which is what an exported test expects.

use std::collections::VecDeque;

use pertinent_semantics::{Call, Firing, FormulaTest, Model, Run};
use pertinent_spec::Value;

use crate::dialogue::TRACKED;
use crate::judge::{Expectation, Judge, hands_out_object};
use crate::{Allowed, Calling, Follower, Tester, scripts};

/// A call as it goes if the program does what the test has in mind.
#[derive(Clone, Debug)]
pub struct Rehearsed {
    pub call: Call<Option<Value>>,
    /// `None` if it is refused.
    pub results: Option<Vec<Value>>,
    pub allowed: Allowed,
    /// The call with all its arguments, and whether it happens.
    pub event: (Call, bool),
}

/// The written results if they are allowed, and else those with a new object, or any.
fn likely_results(Expectation { written, call, allowed, .. }: &Expectation) -> Option<Vec<Value>> {
    let is_written = |firing: &&Firing| firing.arguments == written.arguments;
    let firings = || allowed.firings.iter();
    let chosen = firings()
        .find(is_written)
        .or(firings().find(|firing| hands_out_object(firing)))
        .or(firings().next())?;
    let results = chosen.arguments.iter().zip(&call.arguments).filter(|(_, input)| input.is_none());
    Some(results.map(|(value, _)| value.clone()).collect())
}

/// The runs that a test makes of a right program, each on new objects.
pub fn rehearse(
    model: &Model,
    calling: &dyn Calling,
    test: &FormulaTest,
) -> Run<Vec<Vec<Rehearsed>>> {
    let (mut runs, mut pending) = (Vec::new(), VecDeque::from(scripts(&test.formula)));
    while let Some(script) = pending.pop_front() {
        let (mut judge, mut follower, mut run) =
            (Judge::new(model, &test.names)?, Follower::new(&script), Vec::new());
        judge.lists_all_results = true;
        while judge.situation().state_count() <= TRACKED
            && let Some(expectation) = follower.propose(&judge, calling)?
        {
            judge.commit(&expectation);
            let mut results = likely_results(&expectation);
            judge.suppose(&expectation, results.as_mut())?;
            let Some(event) = judge.situation().calls.last().cloned() else { break };
            run.push(Rehearsed {
                call: expectation.call,
                results,
                allowed: expectation.allowed,
                event,
            });
            if expectation.spoils {
                break;
            }
        }
        runs.push(run);
        pending.extend(follower.deferred);
    }
    Ok(runs)
}
