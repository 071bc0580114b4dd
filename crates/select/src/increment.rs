//! Selects only what a child needs beyond its parent's tests, by the decision tables 8 and 12 to 14 of Barbey's thesis.
//!
//! The parent's suite is selected under the same hypotheses. Each of its tests is evaluated on the child, and is then
//! dropped or reused. The child's own suite gives the new tests. Whatever that would leave untested counts as new.

mod widen;

use pertinent_analysis::{Change, Diff, MethodDiff, is_observer, reached_methods};
use pertinent_semantics::{FormulaTest, Model, Picker, Test};
use pertinent_spec::{ClassId, MethodId, MethodKind, Spec};
use pertinent_syntax::Diagnostic;
use pertinent_syntax::suite::{Annotation, Origin};

use crate::transfer::{Obstacle, transfer};
use crate::{Options, Selection, Status, measure};

/// The walks of a plan get at least one part in so many of its budget.
const LEAST_SHARE: usize = 4;

/// How the tests of a child came from those of its parent.
#[derive(Clone, Debug)]
pub struct Increment {
    pub parent: ClassId,
    pub child: ClassId,
    pub reused: usize,
    pub new: usize,
    /// The parent's tests that are not run on the child, each with the reason.
    pub dropped: Vec<(FormulaTest, String)>,
}

/// Selects a suite for one class. The hypotheses are the same on each call.
pub type Selector<'a> = &'a dyn Fn(&Options) -> Result<Selection, Diagnostic>;

/// Methods of the child, each with why a test that calls it must run.
#[derive(Default)]
struct Reasons(Vec<(MethodId, String)>);

impl Reasons {
    fn add(&mut self, spec: &Spec, method: MethodId, why: &str) {
        if self.of(method).is_none() {
            self.0.push((method, format!("`{}` {why}", spec.methods[method].name)));
        }
    }

    fn of(&self, method: MethodId) -> Option<&String> {
        self.0.iter().find(|(own, _)| *own == method).map(|(_, why)| why)
    }

    fn for_test(&self, test: &FormulaTest) -> Option<&String> {
        test.calls().find_map(|call| self.of(call.method))
    }

    fn methods(&self) -> impl Iterator<Item = MethodId> {
        self.0.iter().map(|&(method, _)| method)
    }
}

/// Why the parent's tests of a method say nothing of the child.
fn invalidated(spec: &Spec, own: &MethodDiff) -> Option<String> {
    match (&own.semantics, own.restarted) {
        (Change::Modified(why), _) if !own.is_extension => Some(why.clone()),
        (_, Some(place)) => {
            Some(format!("reads `{}`, which starts otherwise", spec.places[place].name))
        }
        _ => None,
    }
}

struct Tables<'a> {
    model: &'a Model<'a>,
    diff: &'a Diff,
    /// The parent's tests of these are run again.
    rerun: Reasons,
    /// These get tests of their own.
    fresh: Reasons,
}

impl<'a> Tables<'a> {
    fn of(model: &'a Model<'a>, diff: &'a Diff) -> Self {
        let (spec, mut rerun, mut fresh) = (model.spec, Reasons::default(), Reasons::default());
        for own in &diff.methods {
            let Some(method) = own.child.filter(|&method| !spec.methods[method].cases().is_empty())
            else {
                continue;
            };
            let is_new = match (&own.interface, &own.semantics) {
                (Change::Added, _) => Some("is added".to_owned()),
                (_, Change::Modified(why)) | (Change::Modified(why), _) => Some(why.clone()),
                _ => invalidated(spec, own),
            };
            let is_other_code = match (&own.implementation, &own.unsettled) {
                (Change::Modified(why), _) | (Change::Kept, Some(why)) => {
                    Some(format!("may run otherwise: {why}"))
                }
                (Change::Kept, None) => None,
                _ => Some("has code in only one of the two".to_owned()),
            };
            is_new.iter().for_each(|why| fresh.add(spec, method, why));
            is_other_code
                .iter()
                .filter(|_| own.parent.is_some())
                .for_each(|why| rerun.add(spec, method, why));
        }
        for method in spec.callable(diff.child) {
            let starts_alike =
                diff.creations.iter().any(|own| own.child == method && own.differing.is_some());
            if spec.methods[method].kind == MethodKind::Creation && !starts_alike {
                fresh.add(spec, method, "has the effect of no creation method of the parent");
            }
        }
        Tables { model, diff, rerun, fresh }
    }

    /// A test of the parent as the child has it, or why it does not apply there.
    fn applied(&mut self, test: &FormulaTest, picker: &mut Picker) -> Result<FormulaTest, String> {
        let (spec, diff) = (self.model.spec, self.diff);
        for call in test.calls() {
            let name = &spec.methods[call.method].name;
            if let Some(why) = diff
                .methods
                .iter()
                .find(|own| own.parent == Some(call.method))
                .and_then(|own| invalidated(spec, own))
            {
                return Err(format!("`{name}` {why}"));
            }
            if diff.creations.iter().any(|own| own.parent == call.method && own.differing.is_none())
            {
                return Err(format!("`{name}` has another effect"));
            }
        }
        match transfer(self.model, diff, test, picker) {
            Ok(own) if own.expected == test.expected => Ok(own),
            Ok(own) => {
                // Something has changed that the axioms do not show, and any of these may be the cause.
                let lasting = own
                    .calls()
                    .map(|call| call.method)
                    .filter(|&method| spec.methods[method].kind != MethodKind::Creation);
                for method in lasting.filter(|&method| spec.methods[method].class == diff.child) {
                    self.fresh.add(
                        spec,
                        method,
                        "is in a test of the parent that has another verdict here",
                    );
                }
                Err("it has another verdict in the child's specification".to_owned())
            }
            Err(Obstacle::Lacks(method)) => {
                Err(format!("`{}` has no counterpart", spec.methods[method].name))
            }
            Err(Obstacle::NoPlace) => Err("no object of the child fits in it".to_owned()),
            Err(Obstacle::Undefined) => {
                Err("it makes a call that the child has no contract for".to_owned())
            }
        }
    }

    /// A test of little but creation, where the child's is not simply the parent's.
    fn tests_creation(&self, test: &FormulaTest) -> Option<String> {
        let spec = self.model.spec;
        let (creations, others): (Vec<_>, Vec<_>) = test
            .calls()
            .map(|call| call.method)
            .partition(|&method| spec.methods[method].kind == MethodKind::Creation);
        let is_plain = |method| {
            let count = |method: MethodId| spec.methods[method].parameters.len();
            self.diff.creations.iter().any(|own| {
                own.child == method && !own.is_rewritten && count(own.parent) == count(method)
            })
        };
        let changed = creations
            .into_iter()
            .find(|&method| spec.methods[method].class == self.diff.child && !is_plain(method))?;
        others
            .into_iter()
            .all(|method| is_observer(spec, method))
            .then(|| format!("`{}` is the child's own", spec.methods[changed].name))
    }

    /// The calls that walks get: the share that some methods have among all the child's.
    fn share(&self, budget: usize, reasons: &[&Reasons]) -> usize {
        let spec = self.model.spec;
        let mut lasting: Vec<MethodId> = spec.callable(self.diff.child).collect();
        let is_changed = |method: &MethodId| reasons.iter().any(|own| own.of(*method).is_some());
        let creations: Vec<_> = lasting
            .extract_if(.., |&mut method| spec.methods[method].kind == MethodKind::Creation)
            .collect();
        if self.diff.untested.is_some() || creations.iter().any(is_changed) {
            return budget;
        }
        let changed = lasting.iter().filter(|method| is_changed(method)).count();
        (budget / lasting.len().max(1) * changed).max(budget / LEAST_SHARE)
    }
}

fn is_for_a_goal(test: &FormulaTest) -> bool {
    test.annotations.iter().any(|annotation| annotation.as_goal().is_some())
}

fn marked(mut test: FormulaTest, origin: Origin, reason: String) -> FormulaTest {
    test.annotations.extend([Annotation::Origin(origin), Annotation::Reason(reason)]);
    test
}

/// The calls that a plan's tests may take. Those for goals come first, and may go beyond the share of walks.
struct Allowance {
    spent: usize,
    share: usize,
    budget: usize,
}

impl Allowance {
    fn takes(&mut self, test: &FormulaTest) -> bool {
        let spent = self.spent + test.calls().count();
        let fits = spent <= if is_for_a_goal(test) { self.budget } else { self.share };
        self.spent = if fits { spent } else { self.spent };
        fits
    }
}

/// The tests for the child of a Diff. `inherited` is the parent's suite. With `is_plan`, both are default plans, and
/// the child's tests keep to a share of `options.max_calls`.
pub fn increment(
    model: &Model,
    diff: &Diff,
    inherited: &Selection,
    options: &Options,
    select: Selector,
    is_plan: bool,
) -> Result<Selection, Diagnostic> {
    let (spec, mut tables, mut picker) =
        (model.spec, Tables::of(model, diff), Picker::new(options.seed, 0));
    let budget = if is_plan { options.max_calls } else { usize::MAX };
    let share = |tables: &Tables, reasons: &[&Reasons]| {
        if is_plan { tables.share(budget, reasons) } else { budget }
    };
    let parent_tests = || inherited.tests.iter().filter_map(Test::as_formula);
    let applied: Vec<_> = parent_tests().map(|test| tables.applied(test, &mut picker)).collect();
    // The child's own tests need room for their goals too.
    let room = if tables.fresh.0.is_empty() { budget } else { budget / 2 };
    let mut allowance =
        Allowance { spent: 0, share: share(&tables, &[&tables.rerun]).min(room), budget: room };
    let (mut tests, mut dropped, mut has_lost_goal) = (Vec::new(), Vec::new(), false);
    for (test, own) in parent_tests().zip(applied) {
        has_lost_goal |= own.is_err() && is_for_a_goal(test);
        let reused = own.and_then(|own| {
            let untested =
                diff.untested.as_ref().map(|why| format!("{why}, so this has not run yet"));
            let reason = untested.or_else(|| tables.rerun.for_test(&own).cloned());
            let reason = reason.or_else(|| tables.tests_creation(&own).filter(|_| is_plan));
            let reason = reason.ok_or("nothing that it calls has changed")?;
            allowance
                .takes(&own)
                .then(|| marked(own, Origin::Reused, reason))
                .ok_or("the changed methods have had their share of `--max-calls`".to_owned())
        });
        match reused {
            Ok(own) => tests.push(own),
            Err(why) => dropped.push((test.clone(), why)),
        }
    }
    for method in spec
        .callable(diff.child)
        .filter(|&method| spec.methods[method].kind != MethodKind::Creation)
    {
        let is_owed = diff.untested.is_some() || tables.rerun.of(method).is_some();
        if is_owed
            && (has_lost_goal
                || !tests.iter().flat_map(FormulaTest::calls).any(|call| call.method == method))
        {
            tables.fresh.add(
                spec,
                method,
                "may run otherwise, and the parent's tests of it do not all apply",
            );
        }
    }

    let (reused, mut selection) =
        (tests.len(), Selection { tests: Vec::new(), ..inherited.clone() });
    let has_further_parameters = |own: &pertinent_analysis::Creation| {
        spec.methods[own.parent].parameters.len() < spec.methods[own.child].parameters.len()
    };
    if !tables.fresh.0.is_empty() || (is_plan && diff.creations.iter().any(has_further_parameters))
    {
        let (mut options, fresh) = (options.clone(), tables.fresh.methods().collect::<Vec<_>>());
        let creates = fresh.is_empty()
            || fresh.iter().any(|&method| spec.methods[method].kind == MethodKind::Creation);
        let strangers = if creates { Vec::new() } else { diff.strangers(spec, &fresh) };
        options.offer.left_out.extend(strangers.iter().filter(|_| is_plan));
        selection = select(&options)?;
        let mut own: Vec<FormulaTest> = std::mem::take(&mut selection.tests)
            .into_iter()
            .filter_map(Test::into_formula)
            .collect();
        // A constraint may allow no test of a method but with strangers.
        let is_close =
            |test: &FormulaTest| test.calls().all(|call| !strangers.contains(&call.method));
        let served: Vec<MethodId> = own
            .iter()
            .filter(|test| is_close(test))
            .flat_map(FormulaTest::calls)
            .map(|call| call.method)
            .collect();
        own.retain(|test| {
            is_close(test)
                || test
                    .calls()
                    .any(|call| fresh.contains(&call.method) && !served.contains(&call.method))
        });
        allowance = Allowance {
            share: share(&tables, &[&tables.rerun, &tables.fresh]),
            budget,
            ..allowance
        };
        for test in own {
            let reason = tables
                .fresh
                .for_test(&test)
                .cloned()
                .or_else(|| tables.tests_creation(&test).filter(|_| is_plan));
            if let Some(reason) = reason.filter(|_| allowance.takes(&test)) {
                let test = if is_plan {
                    test
                } else {
                    widen::beyond_parent(model, diff, test, &mut picker)
                };
                tests.push(marked(test, Origin::New, reason));
            }
        }
    }
    let tests: Vec<Test> = tests.into_iter().map(Test::from).collect();
    account(&tables, &mut selection, &tests);
    let (parent, child) = (diff.parent, diff.child);
    selection.increments =
        vec![Increment { parent, child, reused, new: tests.len() - reused, dropped }];
    Ok(Selection { tests, ..selection })
}

/// Narrows the account of a selection to what is tested again.
fn account(tables: &Tables, selection: &mut Selection, tests: &[Test]) {
    let (spec, diff) = (tables.model.spec, tables.diff);
    let retested = reached_methods(spec, tables.rerun.methods().chain(tables.fresh.methods()));
    let mut entries = measure(tables.model, &[diff.child], tests).entries;
    entries.retain(|entry| match entry.goal.axiom() {
        _ if diff.untested.is_some() => true,
        Some(axiom) => retested.contains(&spec.axioms[axiom].method),
        None => entry.status == Status::Covered,
    });
    selection.coverage.entries = entries;
    selection
        .coverage
        .tally
        .iter_mut()
        .filter(|tally| tally.what == "subdomains")
        .for_each(|tally| tally.covered = tests.len());
}
