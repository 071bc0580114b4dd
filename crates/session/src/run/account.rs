//! What a run has covered, and where that falls short of what a pass must mean.
//!
//! To work out the goals of a call costs about as much as to run it. So that is put off until something needs them,
//! and is never done for a run that has gone just as its plan foresaw.

use std::collections::BTreeSet;

use pertinent_oracle::{Course, Ending, Shortfall, Summary, TestOutcome};
use pertinent_select::{Coverage, Ledger, Status, Walker};
use pertinent_semantics::{Call, Model, Test};
use pertinent_spec::MethodId;

use super::exercise::Exercised;
use super::walk::Guidance;

/// What a pass must mean, beyond that nothing has failed.
pub struct Demands<'a> {
    /// Each method with axioms has succeeded, as the default plan means it to.
    pub every_method: bool,
    pub every_goal: bool,
    /// The tests that a shard or `--changed` has left out. What they would reach is not missed.
    pub left_out: &'a [&'a Test],
    /// Would the second test, which is what the program made of the first, still serve the purposes of that?
    pub is_served: &'a dyn Fn(&Test, &Test) -> bool,
}

/// Judged calls whose goals are not in the ledger yet.
enum Unentered<'t> {
    AsForeseen(&'t Test),
    Otherwise(Vec<(Call, bool)>),
}

pub(super) struct Account<'a> {
    model: &'a Model<'a>,
    tests: &'a [Test],
    ledger: Ledger<'a>,
    unentered: Vec<Unentered<'a>>,
    /// How many tests have passed, just as they were foreseen.
    as_foreseen: usize,
    /// For each test, whether the program has been judged on what that was selected for.
    is_judged: Vec<bool>,
    /// Of the runs that have gone otherwise than foreseen.
    succeeded: BTreeSet<MethodId>,
    vain_searches: usize,
    /// How many goals were open when the last wave began.
    were_open: usize,
}

impl<'a> Account<'a> {
    pub fn new(model: &'a Model<'a>, tests: &'a [Test], plan: &Coverage) -> Account<'a> {
        Account {
            model,
            tests,
            ledger: Ledger::new(model, plan),
            unentered: Vec::new(),
            as_foreseen: 0,
            is_judged: vec![false; tests.len()],
            succeeded: BTreeSet::new(),
            vain_searches: 0,
            were_open: 0,
        }
    }

    pub fn add(&mut self, position: usize, exercised: &Exercised, serves_purpose: bool) {
        let test = &self.tests[position];
        self.vain_searches += exercised.searches.0;
        self.is_judged[position] = match exercised.fault.as_ref().map(|trace| &trace.ending) {
            // A failure part of the way through a tour leaves the rest of it untried.
            Some(Ending::Failed(..)) => test.tallied().len() <= 1,
            Some(_) => false,
            None if exercised.course == Course::Diverted => {
                self.has_purposes(test) && serves_purpose
            }
            None => exercised.course < Course::Diverted && serves_purpose,
        };
        if exercised.fault.is_none() && exercised.course == Course::Foreseen {
            self.as_foreseen += 1;
            self.unentered.push(Unentered::AsForeseen(test));
            return;
        }
        for run in &exercised.runs {
            self.succeeded
                .extend(run.iter().filter(|(_, fires)| *fires).map(|(call, _)| call.method));
            let calls = run.iter().map(|(call, fires)| (call.clone().into_owned(), *fires));
            self.unentered.push(Unentered::Otherwise(calls.collect()));
        }
    }

    fn has_purposes(&self, test: &Test) -> bool {
        test.annotations().iter().any(|annotation| annotation.as_purpose().is_some())
    }

    fn enter_all(&mut self) {
        for unentered in self.unentered.drain(..) {
            match unentered {
                Unentered::AsForeseen(test) => self.ledger.add_test(test),
                Unentered::Otherwise(calls) => self.ledger.add_calls(&calls),
            }
        }
    }

    /// What the next wave of tests is to know.
    pub fn guidance<'w>(&mut self, walker: &'w Walker<'w>, seed: u64) -> Guidance<'w> {
        self.enter_all();
        let open_goals = self.ledger.open_goals();
        if open_goals.len() < std::mem::replace(&mut self.were_open, open_goals.len()) {
            self.vain_searches = 0;
        }
        Guidance { walker, open_goals, seed, vain_searches: self.vain_searches }
    }

    /// Makes the plan's coverage that of the run, and adds to the summary what the run has fallen short of.
    pub fn close(mut self, coverage: &mut Coverage, summary: &mut Summary, demands: &Demands) {
        let plan = coverage.clone();
        if self.as_foreseen < self.tests.len()
            || !demands.left_out.is_empty()
            || self.tests.is_empty()
        {
            self.enter_all();
            self.ledger.settle(coverage);
        }
        self.settle_tally(coverage, &[], demands.left_out);

        // Other shards and earlier runs answer for the tests that were left out.
        let mut excused = coverage.clone();
        if !demands.left_out.is_empty() && (demands.every_method || demands.every_goal) {
            demands.left_out.iter().for_each(|test| self.ledger.add_test(test));
            self.ledger.settle(&mut excused);
            excused.tally.clone_from(&plan.tally);
            self.settle_tally(&mut excused, demands.left_out, &[]);
        }
        if summary.failures.is_empty() {
            summary.shortfalls.extend(mostly_not_judged(summary));
            if demands.every_method && (summary.calls > 0 || !demands.left_out.is_empty()) {
                summary.shortfalls.extend(self.never_succeeded(&plan, &excused));
            }
            let not_reached = excused.count(None, Status::NotReached);
            let missed =
                excused.tally.as_ref().map_or(not_reached, |tally| match demands.every_method {
                    // The default plan has goals for its classes, and a tally for its data types.
                    true => tally.unresolved + not_reached,
                    false => tally.unresolved,
                });
            if demands.every_goal && missed > 0 {
                summary.shortfalls.push(Shortfall::GoalsNotReached(missed));
            }
        }
    }

    /// Counts the tests that were judged, and some others as judged or as missed.
    fn settle_tally(&self, coverage: &mut Coverage, also_judged: &[&Test], also_missed: &[&Test]) {
        let Some(tally) = &mut coverage.tally else { return };
        let (mut judged, mut missed) = (also_judged.to_vec(), also_missed.to_vec());
        for (test, &is_judged) in self.tests.iter().zip(&self.is_judged) {
            if is_judged { judged.push(test) } else { missed.push(test) }
        }
        tally.settle(&judged, &missed);
    }

    /// The methods of which no axiom has fired, though it is not proved that none can.
    fn never_succeeded(&self, plan: &Coverage, run: &Coverage) -> Vec<Shortfall> {
        let methods_with = |coverage: &Coverage, status: Status| -> BTreeSet<MethodId> {
            let entries = coverage.entries.iter().filter(|entry| entry.status == status);
            entries.filter_map(|entry| entry.succeeding_method(self.model)).collect()
        };
        let (planned, covered) =
            (methods_with(plan, Status::Covered), methods_with(run, Status::Covered));
        let mut missed = methods_with(run, Status::NotReached);
        missed.retain(|method| !covered.contains(method) && !self.succeeded.contains(method));
        let shortfall = |method| Shortfall::NeverSucceeded {
            method: self.model.spec.method_name(method),
            was_planned: planned.contains(&method),
        };
        missed.into_iter().map(shortfall).collect()
    }
}

fn mostly_not_judged(summary: &Summary) -> Option<Shortfall> {
    let obstacles: Vec<_> = summary
        .outcomes
        .iter()
        .filter_map(|outcome| {
            if let TestOutcome::NotJudged(obstacle) = outcome { Some(*obstacle) } else { None }
        })
        .collect();
    if 2 * obstacles.len() <= summary.tests {
        return None;
    }
    let mut kinds = obstacles.clone();
    kinds.sort();
    let commonest = kinds.chunk_by(|one, other| one == other).max_by_key(|same| same.len())?;
    Some(Shortfall::MostlyNotJudged {
        not_judged: obstacles.len(),
        tests: summary.tests,
        obstacle: commonest[0],
    })
}
