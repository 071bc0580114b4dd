//! Tests that pin down what a class does today. Each is run in several processes, and says only what they agree on.
//!
//! The tests run uncontained in the user's suite, so none is kept that has used a file or the network.

mod draft;
mod omissions;
mod rehearsals;

use pertinent_binding::Language;
use pertinent_syntax::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::stage::Stage;
use crate::{Argument, Call, Exploration, Line};
use draft::Draft;
pub use omissions::{Obstacle, Omissions, Omitted, Reason};
use rehearsals::Rehearsals;
pub use rehearsals::WITHOUT_VARIABLES;

/// Further runs of a test that changes an object by a call whose results vary, since what follows may hang on chance.
const RERUNS: usize = 24;
/// An operation whose results differ in more than one of so many calls is never asserted.
const STEADY: usize = 20;

#[derive(Clone, Debug)]
pub enum Assertion {
    /// Only that it returns.
    Returns,
    /// That an expression, which makes the call, equals another.
    Gives(String, String),
    Raises(String),
}

#[derive(Clone, Debug)]
pub struct Regression {
    /// The operation that it is about.
    pub operation: String,
    pub lines: Vec<(Line, Assertion)>,
}

/// `is_fleeting` says whether a literal is of this day, which every run would agree on. `is_private` says whether a
/// text tells of this machine or its user.
pub fn regressions(
    stage: &mut Stage,
    exploration: &Exploration,
    language: Language,
    is_fleeting: &dyn Fn(&str) -> bool,
    is_private: &dyn Fn(&str) -> bool,
) -> Result<(Vec<Regression>, Omissions), Diagnostic> {
    stage.dismiss_reference();
    let (mut seen, mut drafts) = (FxHashSet::default(), Vec::new());
    for sample in exploration.samples.iter().filter(|&sample| seen.insert(sample)) {
        drafts.extend(Draft::of(stage, exploration, sample)?);
    }
    let (private, mut drafts): (Vec<Draft>, Vec<Draft>) =
        drafts.into_iter().partition(|draft| draft.passes_private_text(is_private));
    let mut omissions = Omissions::default();
    for draft in private {
        omissions.add(Reason::PrivateText, stage.survey.qualified(draft.subject().operation));
    }
    let mut rehearsals = Rehearsals::new(stage, language, omissions);
    if let Some(obstacle) = rehearsals.run(&mut drafts)? {
        return Ok((Vec::new(), Omissions { obstacle: Some(obstacle), ..Omissions::default() }));
    }
    drafts.retain(|draft| !draft.ends_in_fault(exploration));
    let mut counts = FxHashMap::<usize, (usize, usize)>::default();
    for (draft, at) in
        drafts.iter().flat_map(|draft| (0..draft.calls.len()).map(move |at| (draft, at)))
    {
        let (calls, varying) = counts.entry(draft.calls[at].operation).or_default();
        (*calls, *varying) = (*calls + 1, *varying + usize::from(draft.varies(at)));
    }
    let is_erratic = |call: &Call| {
        counts[&call.operation].1 > 0 && exploration.usage[call.operation].changes > 0
    };
    for draft in drafts.iter_mut().filter(|draft| draft.sample().iter().any(is_erratic)) {
        for _ in 0..RERUNS {
            let (lines, _) = rehearsals.play(draft)?;
            draft.runs.push(lines);
        }
    }
    let omissions = rehearsals.omissions;
    drafts.sort_by_key(|draft| (draft.subject().operation, draft.sampled));
    let finished = |draft: Draft| {
        // The order of a few strings in a set can come out the same in every run.
        let has_text = draft
            .calls
            .iter()
            .flat_map(Call::leaves)
            .any(|own| matches!(own, Argument::Text(_) | Argument::Bytes(_)));
        draft.finished(stage, &|operation, literal| {
            let (calls, varying) = counts[&operation];
            let is_steady = varying == 0 || (varying * STEADY <= calls && !has_text);
            let holds_text = literal.contains(['"', '\'']);
            is_steady && !is_fleeting(literal) && !(holds_text && is_private(literal))
        })
    };
    Ok((drafts.into_iter().filter_map(finished).collect(), omissions))
}
