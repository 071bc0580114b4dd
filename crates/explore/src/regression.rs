//! Makes regression tests, which pin down what a class does today.
//!
//! Each sample of the search becomes a *draft*, which is *rehearsed*: run in several processes as
//! the exported test would be. A test asserts only what all of its rehearsals agree on.
//!
//! The tests run uncontained in the user's suite, so none is kept that has used a file or the
//! network. A value that varies only rarely can still get into one.

mod draft;
mod omissions;
mod rehearsals;

use pertinent_binding::Language;
use pertinent_syntax::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Exploration, ExploredCall, Fallible, Runner, SpeltCall};
use draft::Draft;
pub use omissions::{Obstacle, OmissionReason, Omissions, Omitted};
use rehearsals::Rehearsals;
pub use rehearsals::WITHOUT_VARIABLES;

/// The further runs of a test that changes an object by a call whose results vary. What follows
/// such a call may hang on chance, and so agree in the few rehearsals by luck.
const RERUNS: usize = 24;
/// An operation whose results vary in more than one of so many calls is never asserted.
const CALLS_PER_VARIATION: usize = 20;

/// What a test says of one call.
#[derive(Clone, Debug)]
pub enum Assertion {
    /// Only that it returns.
    Returns,
    /// That the first expression, which makes the call, equals the second.
    Gives(String, String),
    /// That it raises the exception which this source names.
    Raises(String),
}

#[derive(Clone, Debug)]
pub struct Regression {
    /// The name of the operation that the test is about.
    pub operation: String,
    pub lines: Vec<(SpeltCall, Assertion)>,
}

/// How the results of one operation have varied between rehearsals, over all drafts.
#[derive(Clone, Copy, Default)]
struct Variation {
    calls: usize,
    varying_calls: usize,
}

/// The tests, and why other sequences have not become tests.
///
/// `is_fleeting` says whether a literal is of this day, which every rehearsal would agree on.
/// `is_private` says whether a text tells of this machine or its user.
pub fn regressions(
    runner: &mut Runner,
    exploration: &Exploration,
    language: Language,
    is_fleeting: &dyn Fn(&str) -> bool,
    is_private: &dyn Fn(&str) -> bool,
) -> Result<(Vec<Regression>, Omissions), Diagnostic> {
    runner.drop_reference();
    let mut omissions = Omissions::default();
    let mut drafts = Vec::new();
    for draft in draft_samples(runner, exploration)? {
        if draft.passed_texts().any(is_private) {
            let operation = runner.survey.qualified(draft.tested_call().operation);
            omissions.add(OmissionReason::PrivateText, operation);
        } else {
            drafts.push(draft);
        }
    }

    let mut rehearsals = Rehearsals::new(runner, language, omissions);
    if let Some(obstacle) = rehearsals.run(&mut drafts)? {
        return Ok((Vec::new(), Omissions { obstacle: Some(obstacle), ..Omissions::default() }));
    }
    drafts.retain(|draft| !draft.ends_in_fault(exploration));

    let variations = count_variations(&drafts);
    let changes_by_chance = |call: &ExploredCall| {
        variations[&call.operation].varying_calls > 0
            && exploration.usage[call.operation].changes > 0
    };
    for draft in &mut drafts {
        if draft.sample().iter().any(changes_by_chance) {
            rehearsals.rerun(draft, RERUNS)?;
        }
    }
    let omissions = rehearsals.omissions;

    drafts.sort_by_key(|draft| (draft.tested_call().operation, draft.sample_length));
    let mut tests = Vec::new();
    for draft in &drafts {
        // The order of a few strings in a set can come out the same in every run.
        let may_agree_by_luck = draft.passed_texts().next().is_some();
        let may_assert = |operation: usize, literal: &str| {
            let Variation { calls, varying_calls } = variations[&operation];
            let varies_seldom = varying_calls * CALLS_PER_VARIATION <= calls;
            let is_steady = varying_calls == 0 || (varies_seldom && !may_agree_by_luck);

            let holds_text = literal.contains(['"', '\'']);
            is_steady && !is_fleeting(literal) && !(holds_text && is_private(literal))
        };
        tests.extend(draft.to_test(&runner.survey, &may_assert));
    }
    Ok((tests, omissions))
}

/// A draft for each distinct sample that can have one.
fn draft_samples(runner: &mut Runner, exploration: &Exploration) -> Fallible<Vec<Draft>> {
    let mut seen = FxHashSet::default();
    let mut drafts = Vec::new();
    for sample in &exploration.samples {
        if seen.insert(sample) {
            drafts.extend(Draft::of(runner, exploration, sample)?);
        }
    }
    Ok(drafts)
}

/// The variation of each operation that the drafts call, by its position.
fn count_variations(drafts: &[Draft]) -> FxHashMap<usize, Variation> {
    let mut variations = FxHashMap::<usize, Variation>::default();
    for draft in drafts {
        for (position, call) in draft.calls.iter().enumerate() {
            let variation = variations.entry(call.operation).or_default();
            variation.calls += 1;
            if draft.result_varies(position) {
                variation.varying_calls += 1;
            }
        }
    }
    variations
}
