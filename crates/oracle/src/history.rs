//! Shows a failure that needs earlier tests, as when objects share state, by joining those tests into one.
//!
//! The joined calls are judged as any test is, on objects that the specification keeps apart.

use std::borrow::Cow;
use std::collections::VecDeque;

use pertinent_semantics::{Call, Model, Namer};
use pertinent_spec::ObjectId;

use crate::failure::symptom;
use crate::replayer::{Replayer, replay};
use crate::shrink::CallShrinker;
use crate::{Subject, Trace};

/// Runs that are remembered.
const KEPT: usize = 16;

/// The last runs up to the first that failed.
#[derive(Default)]
pub struct History<'t> {
    runs: VecDeque<Vec<Cow<'t, Call>>>,
    has_failed: bool,
}

impl<'t> History<'t> {
    /// Adds the runs of one test.
    pub fn record(&mut self, runs: Vec<Vec<Cow<'t, Call>>>, failed: bool) {
        if !self.has_failed {
            self.runs.extend(runs);
            self.runs.drain(..self.runs.len().saturating_sub(KEPT));
            self.has_failed = failed;
        }
    }

    /// The last `count` runs as one, with new objects for each.
    fn joined(&self, model: &Model, count: usize) -> (Vec<Call>, Vec<String>) {
        let (spec, mut namer, mut calls) = (model.spec, Namer::default(), Vec::new());
        for run in self.runs.iter().skip(self.runs.len().saturating_sub(count)) {
            let mut renamed: Vec<(ObjectId, ObjectId)> =
                spec.objects.ids().map(|object| (object, object)).collect();
            for call in run {
                let mut rename = |object: ObjectId| {
                    let known = renamed.iter().find(|(old, _)| *old == object).map(|&(_, new)| new);
                    known.unwrap_or_else(|| {
                        let new = namer.name(spec, spec.methods[call.method].class);
                        renamed.push((object, new));
                        new
                    })
                };
                calls.push(Call {
                    object: rename(call.object),
                    ..call.map(|_, value| value.map_objects(&mut rename))
                });
            }
        }
        (calls, namer.names)
    }

    /// Short calls that fail time after time in a new process, if the remembered runs hold any.
    pub(crate) fn reproduce<S: Subject>(&self, model: &Model, subject: &mut S) -> Option<Trace> {
        let mut replayer = Replayer::new(model, subject, true, 1);
        let joined_failure = [2, 4, KEPT].into_iter().find_map(|count| {
            let (calls, names) = self.joined(model, count);
            replayer.failure(&calls, &names)
        })?;
        let best = CallShrinker::keeping_symptom(&mut replayer, joined_failure).shrink();
        // A program that merely varies can fail once by chance.
        for _ in 0..3 {
            let again = replay(model, subject, &best.calls(), &best.names, true).ok()?;
            if symptom(&again) != symptom(&best) || again.made.len() != best.made.len() {
                return None;
            }
        }
        Some(best)
    }
}
