//! Selects only the tests that a child class needs beyond those that have run on its parent.
//!
//! The parent's suite is selected under the same hypotheses. Each of its tests is evaluated on the
//! child, and is then *dropped* or *reused*. The *new* tests come from a suite for the child
//! itself. A method that the reused tests would leave untested gets new tests too.

mod decisions;
mod widen;

use pertinent_analysis::{Diff, reached_methods};
use pertinent_semantics::{FormulaTest, Model, Picker, Test};
use pertinent_spec::{ClassId, MethodId, MethodKind};
use pertinent_syntax::Diagnostic;
use pertinent_syntax::suite::{Annotation, TestOrigin};
use tracing::debug;

use crate::{GoalStatus, Selection, SelectionOptions, measure};
use decisions::{Decisions, Reasons};

/// The walks of a plan get at least one part in so many of its budget. A fault in one changed
/// method often shows only among calls of the others, so a small change still needs long tests.
const LEAST_SHARE: usize = 4;

/// How the tests of a child came from those of its parent.
#[derive(Clone, Debug)]
pub struct Increment {
    pub parent: ClassId,
    pub child: ClassId,
    /// How many of the parent's tests are run on the child.
    pub reused: usize,
    /// How many tests were selected for the child itself.
    pub new: usize,
    /// The parent's tests that are not run on the child, each with the reason.
    pub dropped: Vec<(FormulaTest, String)>,
}

/// Selects a suite for one class. The hypotheses are the same on each call.
pub type Selector<'a> = &'a dyn Fn(&SelectionOptions) -> Result<Selection, Diagnostic>;

/// The tests for the child of a [`Diff`]. `inherited` is the parent's suite, and `select` selects
/// the child's. With `is_plan`, both are default plans, and the child's tests keep to a share of
/// `options.max_calls`.
pub fn increment(
    model: &Model,
    diff: &Diff,
    inherited: &Selection,
    options: &SelectionOptions,
    select: Selector,
    is_plan: bool,
) -> Result<Selection, Diagnostic> {
    let mut builder = IncrementBuilder {
        model,
        diff,
        is_plan,
        budget: if is_plan { options.max_calls } else { usize::MAX },
        decisions: Decisions::of(model, diff),
        picker: Picker::new(options.seed, 0),
        tests: Vec::new(),
        calls: 0,
    };
    let dropped = builder.reuse_tests(inherited);
    let reused = builder.tests.len();
    let mut selection = if builder.needs_new_tests() {
        builder.add_new_tests(options, select)?
    } else {
        Selection { tests: Vec::new(), ..inherited.clone() }
    };

    let new = builder.tests.len() - reused;
    debug!(reused, new, dropped = dropped.len(), "selected the increment of a child");
    selection.increments =
        vec![Increment { parent: diff.parent, child: diff.child, reused, new, dropped }];
    selection.tests = builder.tests.into_iter().map(Test::from).collect();
    narrow_coverage(model, diff, &builder.decisions, &mut selection);
    Ok(selection)
}

/// The most calls that the tests may have in all, once one more test is added.
#[derive(Clone, Copy)]
struct CallLimits {
    /// If that test is for a goal. Those come first, and may go beyond the share of the walks.
    for_goal: usize,
    for_walk: usize,
}

struct IncrementBuilder<'a> {
    model: &'a Model<'a>,
    diff: &'a Diff,
    is_plan: bool,
    /// The most calls in all. Only a plan has a limit.
    budget: usize,
    decisions: Decisions<'a>,
    picker: Picker,
    /// The reused tests, and then the new ones.
    tests: Vec<FormulaTest>,
    /// How many calls those make.
    calls: usize,
}

impl IncrementBuilder<'_> {
    /// Adds the parent's tests that must run again on the child. Returns the others, each with why
    /// it is dropped.
    fn reuse_tests(&mut self, inherited: &Selection) -> Vec<(FormulaTest, String)> {
        // Carrying a test over can show that a method needs new tests, which changes the limits.
        let mut carried_over = Vec::new();
        for test in inherited.tests.iter().filter_map(Test::as_formula) {
            carried_over.push((test, self.decisions.carry_over(test, &mut self.picker)));
        }
        let has_lost_goal =
            carried_over.iter().any(|(test, on_child)| on_child.is_err() && is_for_a_goal(test));

        // The new tests need room for their goals too.
        let room = if self.decisions.needs_new.is_empty() { self.budget } else { self.budget / 2 };
        let for_walk = self.share_of_budget(&[&self.decisions.needs_rerun]).min(room);
        let limits = CallLimits { for_goal: room, for_walk };
        let mut dropped = Vec::new();
        for (test, on_child) in carried_over {
            if let Err(reason) = on_child.and_then(|on_child| self.reuse(on_child, limits)) {
                dropped.push((test.clone(), reason));
            }
        }

        self.make_up_for_dropped_tests(has_lost_goal);
        dropped
    }

    /// Adds a test of the parent as the child has it, or says why it is not run.
    fn reuse(&mut self, test: FormulaTest, limits: CallLimits) -> Result<(), String> {
        let reason = match &self.diff.untested {
            Some(why) => Some(format!("{why}, so this has not run yet")),
            None => self.reason_to_run(&test, &self.decisions.needs_rerun),
        };
        let Some(reason) = reason else {
            return Err("nothing that it calls has changed".to_owned());
        };
        if !self.spend_calls(&test, limits) {
            return Err("the changed methods have had their share of `--max-calls`".to_owned());
        }
        self.add(test, TestOrigin::Reused, reason);
        Ok(())
    }

    /// Asks for new tests of each method whose tests had to run again, if no reused test calls it.
    /// If the test of some goal does not apply to the child, it asks for them in any case.
    fn make_up_for_dropped_tests(&mut self, has_lost_goal: bool) {
        let spec = self.model.spec;
        for method in spec.callable(self.diff.child) {
            let must_run =
                self.diff.untested.is_some() || self.decisions.needs_rerun.contains(method);
            if !must_run || spec.methods[method].kind == MethodKind::Creation {
                continue;
            }
            let mut calls = self.tests.iter().flat_map(FormulaTest::calls);
            if has_lost_goal || !calls.any(|call| call.method == method) {
                let why = "may run otherwise, and the parent's tests of it do not all apply";
                self.decisions.needs_new.add(spec, method, why);
            }
        }
    }

    /// A plan also tests the parameters of creation that only the child has.
    fn needs_new_tests(&self) -> bool {
        let parameters = |method: MethodId| self.model.spec.methods[method].parameters.len();
        let mut creations = self.diff.creations.iter();
        let has_further_parameters =
            creations.any(|creation| parameters(creation.child) > parameters(creation.parent));
        !self.decisions.needs_new.is_empty() || (self.is_plan && has_further_parameters)
    }

    /// Selects a suite for the child, and adds those of its tests that are needed. Returns that
    /// selection without its tests.
    fn add_new_tests(
        &mut self,
        options: &SelectionOptions,
        select: Selector,
    ) -> Result<Selection, Diagnostic> {
        // A method that shares no state with the wanted ones is of no use in their tests. A
        // creation bears on all the state.
        let spec = self.model.spec;
        let wanted: Vec<MethodId> = self.decisions.needs_new.methods().collect();
        let is_about_creation = wanted.is_empty()
            || wanted.iter().any(|&method| spec.methods[method].kind == MethodKind::Creation);
        let unrelated =
            if is_about_creation { Vec::new() } else { self.diff.independent_of(spec, &wanted) };

        let mut options = options.clone();
        if self.is_plan {
            options.scope.left_out.extend(&unrelated);
        }
        let mut selection = select(&options)?;
        let selected = std::mem::take(&mut selection.tests).into_iter();
        let mut candidates = selected.filter_map(Test::into_formula).collect();
        drop_tests_of_unrelated(&mut candidates, &wanted, &unrelated);

        let changed = [&self.decisions.needs_rerun, &self.decisions.needs_new];
        let limits = CallLimits { for_goal: self.budget, for_walk: self.share_of_budget(&changed) };
        for mut test in candidates {
            if let Some(reason) = self.reason_to_run(&test, &self.decisions.needs_new)
                && self.spend_calls(&test, limits)
            {
                // A plan tries many values, but any other test stands alone for its subdomain.
                if !self.is_plan {
                    test = widen::beyond_parent(self.model, self.diff, test, &mut self.picker);
                }
                self.add(test, TestOrigin::New, reason);
            }
        }
        Ok(selection)
    }

    /// Why a test must run: it calls one of some methods, or is a plan's test of a changed
    /// creation.
    fn reason_to_run(&self, test: &FormulaTest, methods: &Reasons) -> Option<String> {
        match methods.for_test(test) {
            Some(reason) => Some(reason.to_owned()),
            None if self.is_plan => self.decisions.as_test_of_creation(test),
            None => None,
        }
    }

    /// Counts the calls of a test as spent, if they fit. Returns whether they do.
    fn spend_calls(&mut self, test: &FormulaTest, limits: CallLimits) -> bool {
        let limit = if is_for_a_goal(test) { limits.for_goal } else { limits.for_walk };
        let calls = self.calls + test.calls().count();
        if calls > limit {
            return false;
        }
        self.calls = calls;
        true
    }

    fn add(&mut self, mut test: FormulaTest, origin: TestOrigin, reason: String) {
        test.annotations.extend([Annotation::Origin(origin), Annotation::Reason(reason)]);
        self.tests.push(test);
    }

    /// The part of the budget that the `changed` methods have among all the child's. It is the
    /// whole budget if a creation has changed, or if the parent has not been tested.
    fn share_of_budget(&self, changed: &[&Reasons]) -> usize {
        let spec = self.model.spec;
        let is_changed = |&&method: &&MethodId| changed.iter().any(|set| set.contains(method));
        let (creations, methods): (Vec<MethodId>, Vec<MethodId>) = spec
            .callable(self.diff.child)
            .partition(|&method| spec.methods[method].kind == MethodKind::Creation);
        let has_changed_creation = creations.iter().any(|method| is_changed(&method));
        if !self.is_plan || self.diff.untested.is_some() || has_changed_creation {
            return self.budget;
        }

        let per_method = self.budget / methods.len().max(1);
        (per_method * methods.iter().filter(is_changed).count()).max(self.budget / LEAST_SHARE)
    }
}

fn is_for_a_goal(test: &FormulaTest) -> bool {
    test.annotations.iter().any(|annotation| annotation.as_goal().is_some())
}

/// Drops the tests that call an `unrelated` method. A constraint may allow no other test of some
/// `wanted` method, and then its tests stay.
fn drop_tests_of_unrelated(
    tests: &mut Vec<FormulaTest>,
    wanted: &[MethodId],
    unrelated: &[MethodId],
) {
    let is_focused =
        |test: &FormulaTest| test.calls().all(|call| !unrelated.contains(&call.method));
    let focused_calls = tests.iter().filter(|test| is_focused(test)).flat_map(FormulaTest::calls);
    let served: Vec<MethodId> = focused_calls.map(|call| call.method).collect();
    let is_unserved = |method| wanted.contains(&method) && !served.contains(&method);
    tests.retain(|test| is_focused(test) || test.calls().any(|call| is_unserved(call.method)));
}

/// Narrows the coverage of a selection to the goals of the methods that are tested again.
fn narrow_coverage(model: &Model, diff: &Diff, decisions: &Decisions, selection: &mut Selection) {
    let spec = model.spec;
    let mut entries = measure(model, &[diff.child], &selection.tests).entries;
    if diff.untested.is_none() {
        let changed = decisions.needs_rerun.methods().chain(decisions.needs_new.methods());
        let retested = reached_methods(spec, changed);
        entries.retain(|entry| match entry.goal.axiom() {
            Some(axiom) => retested.contains(&spec.axioms[axiom].method),
            // A boundary in an operation belongs to no method, so it is listed only if it is met.
            None => entry.status == GoalStatus::Covered,
        });
    }
    selection.coverage.entries = entries;

    if let Some(tally) = &mut selection.coverage.tally
        && tally.what == "subdomains"
    {
        tally.covered = selection.tests.len();
    }
}
