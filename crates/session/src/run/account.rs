//! What a run has covered, and where that falls short of what a pass must mean.
//!
//! The calls that were judged go into a `Ledger`, which works out the goals that they reach. That
//! costs about as much as to run them. So it is put off until something needs the goals, and is
//! never done for a run that has gone just as its plan foresaw.

use std::collections::{BTreeMap, BTreeSet};

use pertinent_oracle::{Adherence, Shortfall, Summary, TestOutcome, TraceEnding};
use pertinent_select::{Coverage, GoalStatus, Ledger, Walker};
use pertinent_semantics::{Call, Model, Test};
use pertinent_spec::MethodId;

use super::one_test::TestRun;
use super::walk::Guidance;

/// What a pass must mean, beyond that nothing has failed.
pub struct Demands<'a> {
    /// Each method with axioms must have succeeded, as the default plan means it to.
    pub every_method: bool,
    /// Each goal must have been reached, unless it is proved infeasible. This is `--strict`.
    pub every_goal: bool,
    /// The tests that a shard or `--changed` has left out. What they would reach is not missed.
    pub left_out: &'a [&'a Test],
    /// Given a test and the calls that the program really made of it, says whether those calls
    /// still meet the purposes that the test was selected for.
    pub is_served: &'a dyn Fn(&Test, &Test) -> bool,
}

/// Judged calls whose goals are not in the ledger yet.
enum PendingEntry<'t> {
    /// The calls were exactly those of this test.
    AsForeseen(&'t Test),
    /// The calls, each with whether it happened.
    Otherwise(Vec<(Call, bool)>),
}

pub(super) struct CoverageAccount<'a> {
    model: &'a Model<'a>,
    tests: &'a [Test],
    ledger: Ledger<'a>,
    pending: Vec<PendingEntry<'a>>,
    /// How many tests have passed just as they were foreseen.
    foreseen_count: usize,
    /// For each test, whether the program has been judged on what the test was selected for.
    is_judged: Vec<bool>,
    /// The methods that have succeeded in tests that went otherwise than foreseen.
    succeeded: BTreeSet<MethodId>,
    /// How many searches walks have made since the run last reached a goal.
    vain_searches: usize,
    /// How many goals were open when guidance was last given.
    last_open_count: usize,
}

impl<'a> CoverageAccount<'a> {
    /// The account before any test has run. `planned` is the coverage that the selection expects.
    pub fn new(model: &'a Model<'a>, tests: &'a [Test], planned: &Coverage) -> CoverageAccount<'a> {
        CoverageAccount {
            model,
            tests,
            ledger: Ledger::new(model, planned),
            pending: Vec::new(),
            foreseen_count: 0,
            is_judged: vec![false; tests.len()],
            succeeded: BTreeSet::new(),
            vain_searches: 0,
            last_open_count: 0,
        }
    }

    /// Adds the run of the test at a position of the suite.
    pub fn add(&mut self, position: usize, run: &TestRun, serves_purpose: bool) {
        let test = &self.tests[position];
        self.vain_searches += run.searches;
        self.is_judged[position] = match run.ending() {
            // A failure part of the way through a tour leaves the rest of the tour untried.
            Some(TraceEnding::Failed(..)) => test.tallied().len() <= 1,
            Some(_) => false,
            // Only a purpose can be met by calls other than the written ones.
            None if run.adherence == Adherence::Diverted => has_purposes(test) && serves_purpose,
            None => run.adherence < Adherence::Diverted && serves_purpose,
        };

        if run.fault.is_none() && run.adherence == Adherence::Foreseen {
            self.foreseen_count += 1;
            self.pending.push(PendingEntry::AsForeseen(test));
            return;
        }
        for judged in &run.judged_calls {
            let mut calls = Vec::with_capacity(judged.len());
            for (call, happened) in judged {
                if *happened {
                    self.succeeded.insert(call.method);
                }
                calls.push((call.clone().into_owned(), *happened));
            }
            self.pending.push(PendingEntry::Otherwise(calls));
        }
    }

    fn enter_pending(&mut self) {
        for entry in self.pending.drain(..) {
            match entry {
                PendingEntry::AsForeseen(test) => self.ledger.add_test(test),
                PendingEntry::Otherwise(calls) => self.ledger.add_calls(&calls),
            }
        }
    }

    /// What the next wave of tests is to know of the run so far.
    pub fn guidance<'w>(&mut self, walker: &'w Walker<'w>, seed: u64) -> Guidance<'w> {
        self.enter_pending();
        let open_goals = self.ledger.open_goals();
        if open_goals.len() < self.last_open_count {
            self.vain_searches = 0;
        }
        self.last_open_count = open_goals.len();
        Guidance { walker, open_goals, seed, vain_searches: self.vain_searches }
    }

    /// Turns the planned coverage into that of the run, and adds to the summary the demands that
    /// the run has fallen short of.
    pub fn close(mut self, coverage: &mut Coverage, summary: &mut Summary, demands: &Demands) {
        let planned = coverage.clone();
        let went_as_planned = !self.tests.is_empty()
            && self.foreseen_count == self.tests.len()
            && demands.left_out.is_empty();
        if !went_as_planned {
            self.enter_pending();
            self.ledger.settle(coverage);
        }
        self.settle_tally(coverage, &[], demands.left_out);

        // A failure is the verdict, whatever else the run has missed.
        if !summary.failures.is_empty() {
            return;
        }
        summary.shortfalls.extend(mostly_not_judged(summary));

        let credited = self.with_credit_for_left_out(coverage, &planned, demands);
        // A run of no calls has a plainer reason to be undecided.
        let has_tested = summary.calls > 0 || !demands.left_out.is_empty();
        if demands.every_method && has_tested {
            summary.shortfalls.extend(self.never_succeeded(&planned, &credited));
        }
        let missed = missed_goals(&credited, demands);
        if demands.every_goal && missed > 0 {
            summary.shortfalls.push(Shortfall::GoalsNotReached(missed));
        }
    }

    /// The coverage of the run as if the tests that were left out had passed too. Other shards and
    /// earlier runs answer for those.
    fn with_credit_for_left_out(
        &mut self,
        reached: &Coverage,
        planned: &Coverage,
        demands: &Demands,
    ) -> Coverage {
        let mut credited = reached.clone();
        if !demands.left_out.is_empty() && (demands.every_method || demands.every_goal) {
            for test in demands.left_out {
                self.ledger.add_test(test);
            }
            self.ledger.settle(&mut credited);
            credited.tally.clone_from(&planned.tally);
            self.settle_tally(&mut credited, demands.left_out, &[]);
        }
        credited
    }

    /// Makes the tally of a criterion count only the tests that were judged. Tests from outside the
    /// run can be counted as judged or as missed.
    fn settle_tally(&self, coverage: &mut Coverage, also_judged: &[&Test], also_missed: &[&Test]) {
        let Some(tally) = &mut coverage.tally else { return };
        let mut judged = also_judged.to_vec();
        let mut missed = also_missed.to_vec();
        for (test, &is_judged) in self.tests.iter().zip(&self.is_judged) {
            if is_judged {
                judged.push(test);
            } else {
                missed.push(test);
            }
        }
        tally.settle(&judged, &missed);
    }

    /// The methods of which no axiom has fired, though it is not proved that none can.
    fn never_succeeded(&self, planned: &Coverage, reached: &Coverage) -> Vec<Shortfall> {
        let methods_with = |coverage: &Coverage, status: GoalStatus| -> BTreeSet<MethodId> {
            let entries = coverage.entries.iter().filter(|entry| entry.status == status);
            entries.filter_map(|entry| entry.succeeding_method(self.model)).collect()
        };
        let planned_to_succeed = methods_with(planned, GoalStatus::Covered);
        let covered = methods_with(reached, GoalStatus::Covered);

        let mut shortfalls = Vec::new();
        for method in methods_with(reached, GoalStatus::NotReached) {
            if !covered.contains(&method) && !self.succeeded.contains(&method) {
                shortfalls.push(Shortfall::NeverSucceeded {
                    method: self.model.spec.method_name(method),
                    was_planned: planned_to_succeed.contains(&method),
                });
            }
        }
        shortfalls
    }
}

fn has_purposes(test: &Test) -> bool {
    test.annotations().iter().any(|annotation| annotation.as_purpose().is_some())
}

/// How many of the goals that the selection aimed at have not been reached.
fn missed_goals(coverage: &Coverage, demands: &Demands) -> usize {
    let not_reached = coverage.count(None, GoalStatus::NotReached);
    match &coverage.tally {
        None => not_reached,
        // The default plan has goals for its classes, and a tally for its data types.
        Some(tally) if demands.every_method => tally.unresolved + not_reached,
        Some(tally) => tally.unresolved,
    }
}

/// The shortfall of a run in which more than half of the tests could not be judged. It names the
/// commonest obstacle.
fn mostly_not_judged(summary: &Summary) -> Option<Shortfall> {
    let mut counts = BTreeMap::new();
    for outcome in &summary.outcomes {
        if let TestOutcome::NotJudged(obstacle) = outcome {
            *counts.entry(*obstacle).or_insert(0) += 1;
        }
    }
    let not_judged: usize = counts.values().sum();
    if 2 * not_judged <= summary.tests {
        return None;
    }
    let (obstacle, _) = counts.into_iter().max_by_key(|&(_, count)| count)?;
    Some(Shortfall::MostlyNotJudged { not_judged, tests: summary.tests, obstacle })
}
