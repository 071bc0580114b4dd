//! The default plan, which spends a budget of calls on each class in this order:
//!
//! 1. a short test for each goal, which ends by observing the state ([`reach`], [`observe`]);
//! 2. after each, calls that would expose a wrong state which no observer shows ([`expose`]);
//! 3. the same tests with objects of each subtype, if those are asked for ([`substitute`]);
//! 4. tests of what each axiom writes to a place that no observer shows ([`writes`]);
//! 5. short tours and long walks, with the calls that are left ([`walk`]).
//!
//! Each of those modules adds methods to the [`Planner`]. They extend a *draft*, which is the
//! [`Situation`] of a test under construction, and try calls out on a cheap *scratch copy* of it.
//! Effort is measured as *work*, a count of evaluation steps, and never as time, so that a seed
//! gives one suite.
//!
//! The plan does not know which parameters the program takes and which it returns. It treats as
//! results the trailing ones that the axioms determine, and also tries wrong values for them, in
//! case they are inputs. Those cost no call if they are results, so a run never makes more calls
//! than the budget.

mod arguments;
mod boundaries;
mod call;
mod climb;
mod distinguish;
mod evaluate;
mod expose;
mod novelty;
mod observe;
pub(crate) mod pairs;
mod reach;
mod revoke;
mod substitute;
mod walk;
mod walker;
mod writes;
mod wrong_states;

use pertinent_analysis::{Participants, TestScope};
use pertinent_semantics::{Concrete, Engine, FormulaTest, Model, Picker, Run, Situation, Test};
use pertinent_spec::{AxiomId, Value};
use pertinent_syntax::Diagnostic;
use pertinent_syntax::suite::{Annotation, HypothesisKind, StatedHypothesis};
use tracing::debug;

use crate::coverage::describe_goal;
use crate::{Coverage, GoalStatus, Selection, SelectionOptions};
use arguments::ArgumentStyle;
use call::{CallStatistics, GoalWatch};
use expose::ExposureHistory;
use observe::Observation;
use reach::GoalPath;
pub use walker::Walker;

/// The most calls in one test, which keeps its formula within the limit on nesting.
const LONGEST_TEST: usize = 600;

/// Selects tests for each class of the focus, within a budget of calls that they share.
pub fn default_plan(model: &Model, options: &SelectionOptions) -> Result<Selection, Diagnostic> {
    plan_with(model, options, Persistence::UntilAxiomsFire)
}

/// What must be true of a program for a pass of these planned tests to mean that it is correct.
pub fn plan_hypotheses<'t>(tests: impl IntoIterator<Item = &'t Test>) -> Vec<StatedHypothesis> {
    let longest = tests.into_iter().map(|test| test.calls().count()).max().unwrap_or(0);
    vec![
        HypothesisKind::Uniformity.that(
            "a call that is right for the tested values of a case is right for all its values",
        ),
        HypothesisKind::Regularity.that(format!(
            "a class that is right on the tested sequences, of up to {longest} calls, is right on \
             all"
        )),
    ]
}

/// How long the search for goals goes on once it has stopped finding any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Persistence {
    /// For as long as some axiom has not fired, and there is work left.
    UntilAxiomsFire,
    /// Only briefly, for a caller that expects some axioms to be out of reach.
    Brief,
}

pub(crate) fn plan_with(
    model: &Model,
    options: &SelectionOptions,
    persistence: Persistence,
) -> Result<Selection, Diagnostic> {
    let mut selection = Selection::default();
    let mut calls_left = options.max_calls;
    for (index, &class) in options.focus.iter().enumerate() {
        let participants = Participants::of(model.spec, class, &options.scope);
        let picker = Picker::new(options.seed, index as u64);
        let mut planner = Planner::new(model, &participants, picker, &mut selection);
        planner.persistence = persistence;

        // What one class leaves unused is shared among the later ones.
        let budget = calls_left / (options.focus.len() - index);
        calls_left -= planner.plan(&options.scope, budget).map_err(|stop| stop.diagnostic())?;
    }
    selection.hypotheses = plan_hypotheses(&selection.tests);
    Ok(selection)
}

/// Builds the tests of one class.
pub(crate) struct Planner<'m, 's> {
    pub model: &'m Model<'m>,
    pub participants: &'m Participants,
    /// The source of every random choice. The order of its draws decides the suite.
    pub picker: Picker,
    /// Receives the tests, and the calls that the specification had no answer for.
    pub selection: &'s mut Selection,
    engine: Engine<'m, Concrete>,
    /// The work of the concrete steps so far.
    work: u64,
    /// How many calls have passed a limit of evaluation.
    runaways: usize,
    persistence: Persistence,
    /// Where a running test stands, if the search is to go on from there and not from the start.
    origin: Option<Situation>,
    /// How the current test picks its values.
    style: ArgumentStyle,
    /// The value that the next guessed call must have as its first argument.
    forced_first_argument: Option<Value>,
    statistics: CallStatistics,
    watch: GoalWatch,
    exposures: ExposureHistory,
}

impl<'m, 's> Planner<'m, 's> {
    pub(crate) fn new(
        model: &'m Model<'m>,
        participants: &'m Participants,
        picker: Picker,
        selection: &'s mut Selection,
    ) -> Self {
        Planner {
            model,
            participants,
            picker,
            selection,
            engine: model.engine(),
            work: 0,
            runaways: 0,
            persistence: Persistence::UntilAxiomsFire,
            origin: None,
            style: ArgumentStyle::default(),
            forced_first_argument: None,
            statistics: CallStatistics::default(),
            watch: GoalWatch::default(),
            exposures: ExposureHistory::default(),
        }
    }

    /// A short sequence of calls to each open goal for which one can be found.
    pub(crate) fn paths_to_goals(&mut self, coverage: &Coverage) -> Run<Vec<Situation>> {
        Ok(self.reach_goals(coverage)?.into_iter().map(|path| path.draft).collect())
    }

    /// Adds the tests of the class, and returns how many calls they make.
    fn plan(&mut self, scope: &TestScope, budget: usize) -> Run<usize> {
        let model = self.model;
        let class = &model.spec.classes[self.participants.focus].name;
        let mut coverage = Coverage::of(model, self.participants.focus);
        let is_left_out =
            |axiom: AxiomId| scope.left_out.contains(&model.spec.axioms[axiom].method);
        coverage.entries.retain(|entry| !entry.goal.axiom().is_some_and(is_left_out));
        debug!(class, budget, goals = coverage.entries.len(), "planning a class");

        let mut paths = self.reach_goals(&coverage)?;
        paths.sort_by_key(|path| (path.importance, path.draft.calls.len()));
        let mut calls_left = budget;
        let mut tests = self.goal_tests(&paths, &mut calls_left)?;
        debug!(tests = tests.len(), calls_left, "made the tests for goals");

        // Each further phase takes only a share of the calls, so that some remain for the walks.
        let starts: Vec<Situation> = paths.into_iter().map(|path| path.draft).collect();
        if scope.all_subtypes {
            let drafts = self.substitutions(&starts, calls_left / 2)?;
            calls_left -= calls_in(&drafts);
            debug!(tests = drafts.len(), calls_left, "made the tests with subtypes");
            tests.extend(drafts.into_iter().filter_map(|draft| draft.finish(model)));
        }

        let drafts = self.hidden_writes(&starts, calls_left * 2 / 3)?;
        calls_left -= calls_in(&drafts);
        debug!(tests = drafts.len(), calls_left, "made the tests of hidden writes");
        tests.extend(drafts.into_iter().filter_map(|draft| draft.finish(model)));

        coverage.add_tests(model, &tests);
        calls_left -= self.walks(&starts, calls_left, &mut coverage, &mut tests)?;
        for entry in coverage.entries.iter().filter(|entry| entry.status == GoalStatus::NotReached)
        {
            debug!(goal = entry.description, "no test reaches a goal");
        }
        debug!(class, tests = tests.len(), calls_left, work = self.work, "planned a class");

        self.selection.coverage.entries.append(&mut coverage.entries);
        self.selection.tests.extend(tests.into_iter().map(Test::from));
        Ok(budget - calls_left)
    }

    /// Makes a test of each path that fits in the calls that are left, and deducts its calls.
    fn goal_tests(&mut self, paths: &[GoalPath], calls_left: &mut usize) -> Run<Vec<FormulaTest>> {
        // Every goal gets its test before any calls go to exposing wrong states.
        let mut observed = Vec::new();
        for path in paths {
            let mut draft = path.draft.clone();
            self.observe(&mut draft, Observation::WithSolver)?;
            if draft.calls.len() <= *calls_left {
                *calls_left -= draft.calls.len();
                observed.push((path, draft));
            } else {
                let goal = || describe_goal(self.model.spec, path.goal);
                debug!(goal = goal(), "the budget of calls has no room for the test of a goal");
            }
        }

        let reserved_for_later = *calls_left / 2;
        let mut tests = Vec::new();
        for (path, mut draft) in observed {
            let length = draft.calls.len();
            self.expose(&mut draft, path.draft.calls.len(), *calls_left - reserved_for_later)?;
            *calls_left -= draft.calls.len() - length;
            if let Some(mut test) = draft.finish(self.model) {
                test.annotations =
                    vec![Annotation::Goal(describe_goal(self.model.spec, path.goal))];
                test.goal = Some(path.goal);
                tests.push(test);
            }
        }
        Ok(tests)
    }

    /// A draft with no calls.
    fn new_draft(&self) -> Run<Situation> {
        Situation::new(self.model, &self.participants.statics)
    }

    /// One of some choices, at random. A choice that is listed twice is twice as likely.
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.picker.below(choices.len())]
    }
}

fn calls_in(drafts: &[Situation]) -> usize {
    drafts.iter().map(|draft| draft.calls.len()).sum()
}
