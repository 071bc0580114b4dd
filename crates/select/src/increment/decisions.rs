//! Decides what each method of a child class needs, by the decision tables 8 and 12 to 14 of
//! Barbey's thesis.
//!
//! A method whose code may have changed needs the parent's tests to be run again. One whose
//! interface or semantics has changed needs new tests. Each decision keeps its reason, for the
//! reports.

use pertinent_analysis::{Change, Diff, MethodDiff, is_observer};
use pertinent_semantics::{FormulaTest, Model, Picker};
use pertinent_spec::{MethodId, MethodKind, Spec};

use crate::transfer::{Obstacle, transfer};

/// Some methods of the child, each with why a test that calls it must run.
#[derive(Default)]
pub(super) struct Reasons(Vec<(MethodId, String)>);

impl Reasons {
    /// Adds a method, unless it has a reason already. `why` is a sentence without its subject.
    pub(super) fn add(&mut self, spec: &Spec, method: MethodId, why: &str) {
        if !self.contains(method) {
            self.0.push((method, format!("`{}` {why}", spec.methods[method].name)));
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn contains(&self, method: MethodId) -> bool {
        self.for_method(method).is_some()
    }

    pub(super) fn methods(&self) -> impl Iterator<Item = MethodId> {
        self.0.iter().map(|&(method, _)| method)
    }

    /// The reason of the first call in a test that has one.
    pub(super) fn for_test(&self, test: &FormulaTest) -> Option<&str> {
        test.calls().find_map(|call| self.for_method(call.method))
    }

    fn for_method(&self, wanted: MethodId) -> Option<&str> {
        self.0.iter().find(|&&(method, _)| method == wanted).map(|(_, reason)| reason.as_str())
    }
}

pub(super) struct Decisions<'a> {
    model: &'a Model<'a>,
    diff: &'a Diff,
    /// The methods for which the parent's tests are run again.
    pub needs_rerun: Reasons,
    /// The methods that get new tests.
    pub needs_new: Reasons,
}

impl<'a> Decisions<'a> {
    pub(super) fn of(model: &'a Model<'a>, diff: &'a Diff) -> Self {
        let spec = model.spec;
        let mut needs_rerun = Reasons::default();
        let mut needs_new = Reasons::default();
        for compared in &diff.methods {
            // A method with no axioms is never called.
            let Some(method) = compared.child else { continue };
            if spec.methods[method].cases().is_empty() {
                continue;
            }
            if let Some(why) = why_new_tests(spec, compared) {
                needs_new.add(spec, method, &why);
            }
            if let Some(why) = why_rerun(compared) {
                needs_rerun.add(spec, method, &why);
            }
        }

        for method in spec.callable(diff.child) {
            let mut creations = diff.creations.iter();
            let is_like_parents =
                creations.any(|creation| creation.child == method && creation.differing.is_some());
            if spec.methods[method].kind == MethodKind::Creation && !is_like_parents {
                needs_new.add(spec, method, "has the effect of no creation method of the parent");
            }
        }
        Decisions { model, diff, needs_rerun, needs_new }
    }

    /// A test of the parent as the child has it, or why it does not apply there. If its verdict
    /// changes, the methods that it calls need new tests.
    pub(super) fn carry_over(
        &mut self,
        test: &FormulaTest,
        picker: &mut Picker,
    ) -> Result<FormulaTest, String> {
        let spec = self.model.spec;
        if let Some(reason) = test.calls().find_map(|call| self.why_call_is_void(call.method)) {
            return Err(reason);
        }

        let on_child =
            transfer(self.model, self.diff, test, picker).map_err(|obstacle| match obstacle {
                Obstacle::NoCounterpart(method) => {
                    format!("`{}` has no counterpart", spec.methods[method].name)
                }
                Obstacle::ChildDoesNotFit => "no object of the child fits in it".to_owned(),
                Obstacle::Undefined => {
                    "it makes a call that the child has no contract for".to_owned()
                }
            })?;
        if on_child.expected == test.expected {
            return Ok(on_child);
        }

        // Something has changed that the axioms do not show, and any of the calls may be the cause.
        for call in on_child.calls() {
            let method = &spec.methods[call.method];
            if method.class == self.diff.child && method.kind != MethodKind::Creation {
                let why = "is in a test of the parent that has another verdict here";
                self.needs_new.add(spec, call.method, why);
            }
        }
        Err("it has another verdict in the child's specification".to_owned())
    }

    /// Why a test that calls this method of the parent says nothing of the child, if that is so.
    fn why_call_is_void(&self, method: MethodId) -> Option<String> {
        let spec = self.model.spec;
        let name = &spec.methods[method].name;
        if let Some(compared) = self.diff.methods.iter().find(|diff| diff.parent == Some(method))
            && let Some(why) = why_tests_are_void(spec, compared)
        {
            return Some(format!("`{name}` {why}"));
        }

        let mut creations = self.diff.creations.iter();
        let has_other_effect =
            creations.any(|creation| creation.parent == method && creation.differing.is_none());
        has_other_effect.then(|| format!("`{name}` has another effect"))
    }

    /// The reason to run a test that only creates and observes, if it uses a creation method of the
    /// child that is not simply the parent's.
    pub(super) fn as_test_of_creation(&self, test: &FormulaTest) -> Option<String> {
        let spec = self.model.spec;
        let (creations, later_calls): (Vec<MethodId>, Vec<MethodId>) = test
            .calls()
            .map(|call| call.method)
            .partition(|&method| spec.methods[method].kind == MethodKind::Creation);
        let changed = creations.into_iter().find(|&method| {
            spec.methods[method].class == self.diff.child && !self.only_forwards(method)
        })?;

        let only_observes = later_calls.into_iter().all(|method| is_observer(spec, method));
        only_observes.then(|| format!("`{}` is the child's own", spec.methods[changed].name))
    }

    /// Does a creation method of the child only pass its arguments on to one of the parent's?
    fn only_forwards(&self, method: MethodId) -> bool {
        let parameters = |method: MethodId| self.model.spec.methods[method].parameters.len();
        self.diff.creations.iter().any(|creation| {
            creation.child == method
                && !creation.is_rewritten
                && parameters(creation.parent) == parameters(method)
        })
    }
}

/// Why the parent's tests of a method say nothing of the child, if that is so.
fn why_tests_are_void(spec: &Spec, method: &MethodDiff) -> Option<String> {
    if let Change::Modified(why) = &method.semantics
        && !method.is_extension
    {
        return Some(why.clone());
    }
    let place = &spec.places[method.differing_initial_place?].name;
    Some(format!("reads `{place}`, which starts otherwise"))
}

fn why_new_tests(spec: &Spec, method: &MethodDiff) -> Option<String> {
    match (&method.interface, &method.semantics) {
        (Change::Added, _) => Some("is added".to_owned()),
        (_, Change::Modified(why)) | (Change::Modified(why), _) => Some(why.clone()),
        _ => why_tests_are_void(spec, method),
    }
}

fn why_rerun(method: &MethodDiff) -> Option<String> {
    match (&method.implementation, &method.why_code_starts_otherwise) {
        // The parent has no tests of a method that it lacks.
        _ if method.parent.is_none() => None,
        (Change::Kept, None) => None,
        (Change::Modified(why), _) | (Change::Kept, Some(why)) => {
            Some(format!("may run otherwise: {why}"))
        }
        (Change::Added | Change::Removed, _) => Some("has code in only one of the two".to_owned()),
    }
}
