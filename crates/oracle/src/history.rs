//! Shows a failure that needs earlier tests, as when objects share state, by joining those tests
//! into one.
//!
//! The joined calls are judged as any test is. Each earlier test gets new objects, which the
//! specification keeps apart, so any effect of one test on another shows as a fault.

use std::borrow::Cow;
use std::collections::VecDeque;

use pertinent_semantics::{Call, Model, Namer};
use pertinent_spec::{ObjectId, Spec};
use rustc_hash::FxHashMap;

use crate::failure::symptom;
use crate::replayer::{Replayer, replay};
use crate::shrink::CallShrinker;
use crate::{Subject, Trace};

/// How many runs are remembered. Each adds to the calls that must be shrunk, with a new process for
/// every candidate.
const REMEMBERED_RUNS: usize = 16;
/// How many of the last runs are joined, in turn. The fewest are the quickest to shrink.
const JOINED_RUNS: [usize; 3] = [2, 4, REMEMBERED_RUNS];
/// How often the shrunk calls must fail again, since a program that merely varies can fail once by
/// chance.
const CONFIRMATIONS: usize = 3;

/// The calls of the last runs, up to those of the first test that failed.
#[derive(Default)]
pub struct History<'t> {
    runs: VecDeque<Vec<Cow<'t, Call>>>,
    has_failed: bool,
}

impl<'t> History<'t> {
    /// Adds the runs of one test, unless an earlier test has failed.
    pub fn record(&mut self, runs: Vec<Vec<Cow<'t, Call>>>, failed: bool) {
        if self.has_failed {
            return;
        }
        self.runs.extend(runs);
        self.runs.drain(..self.runs.len().saturating_sub(REMEMBERED_RUNS));
        self.has_failed = failed;
    }

    /// Short calls that fail time after time in a new process, if the remembered runs hold any.
    pub(crate) fn reproduce<S: Subject>(&self, model: &Model, subject: &mut S) -> Option<Trace> {
        let mut replayer = Replayer::new(model, subject, 1).isolated();
        let joined_failure = JOINED_RUNS.into_iter().find_map(|count| {
            let (calls, names) = self.joined(model.spec, count);
            replayer.failure(&calls, &names)
        })?;
        let shortest = CallShrinker::keeping_symptom(&mut replayer, joined_failure).shrink();

        for _ in 0..CONFIRMATIONS {
            let again = replay(model, subject, &shortest.calls(), &shortest.names, true).ok()?;
            if symptom(&again) != symptom(&shortest) || again.made.len() != shortest.made.len() {
                return None;
            }
        }
        Some(shortest)
    }

    /// The calls of the last `count` runs as one run, and the names of its objects.
    fn joined(&self, spec: &Spec, count: usize) -> (Vec<Call>, Vec<String>) {
        let mut namer = Namer::default();
        let mut calls = Vec::new();
        for run in self.runs.iter().skip(self.runs.len().saturating_sub(count)) {
            // Static objects keep their identities, and every other object gets a new one.
            let mut renamed: FxHashMap<ObjectId, ObjectId> =
                spec.objects.ids().map(|object| (object, object)).collect();

            for call in run {
                let class = spec.methods[call.method].class;
                let mut rename =
                    |object| *renamed.entry(object).or_insert_with(|| namer.name(spec, class));
                calls.push(Call {
                    object: rename(call.object),
                    ..call.map(|_, value| value.map_objects(&mut rename))
                });
            }
        }
        (calls, namer.names)
    }
}
