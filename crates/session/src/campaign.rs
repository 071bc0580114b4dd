//! Runs the tests on each mutant, several at a time.
//!
//! Two checks come first, since a score would mean nothing without them. The tests must pass on the
//! unchanged program. And they must fail on source that is plainly broken, or else they are loading
//! the program from somewhere else.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use pertinent_program::Mutant;
use pertinent_report::MutantStatus;
use pertinent_syntax::{Code, Diagnostic};

use crate::source::{SourceUnderTest, unchanged, version};
use crate::trial::{SourceVersion, Trial, TrialResult, TrialTests};
use crate::{Progress, workers};

/// A mutant counts as hanging once it takes this many times as long as the unchanged program, plus
/// [`TIMEOUT_SLACK`]. A lower factor would blame mutants for a busy machine, and every mutant that
/// really hangs costs the whole wait.
const TIMEOUT_FACTOR: u32 = 3;
/// This covers the noise in timing tests that are very quick.
const TIMEOUT_SLACK: Duration = Duration::from_secs(1);

pub struct Campaign<'a> {
    pub source: &'a SourceUnderTest,
    pub tests: &'a TrialTests<'a>,
    /// If this is false, mutants are only compiled.
    pub runs_tests: bool,
    /// The user's limit for one mutant. With none, it follows from the unchanged program's time.
    pub timeout: Option<Duration>,
    pub progress: &'a dyn Progress,
}

impl<'a> Campaign<'a> {
    /// What became of each mutant, in their order. `jobs` is how many are tried at once.
    pub fn run(
        &self,
        mutants: &[&Mutant],
        jobs: usize,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<MutantStatus>, Diagnostic> {
        let mut trials = Vec::new();
        for _ in 0..jobs.min(mutants.len()).max(1) {
            trials.push(self.tests.trial(self.source)?);
        }

        let usual_time = self.time_unchanged_program(&mut trials, warnings)?;
        let limit = self.timeout.unwrap_or(TIMEOUT_SLACK + usual_time * TIMEOUT_FACTOR);
        let mut unused_files = Vec::new();
        if self.runs_tests {
            unused_files = self.files_that_tests_do_not_use(&mut trials, mutants, limit)?;
        }

        share_out(&mut trials, mutants, |trial, index, mutant| {
            let total = mutants.len();
            self.progress.update(Some((index, total)), &|| format!("mutating: {index} of {total}"));
            if unused_files.contains(&mutant.file) {
                return Ok(MutantStatus::NoCoverage);
            }
            Ok(match trial.run(&self.mutated(mutant), Some(limit))? {
                TrialResult::Passed if self.runs_tests => MutantStatus::Survived,
                TrialResult::Passed => MutantStatus::Pending,
                // The unchanged program was denied nothing that mattered, so a denial shows that
                // the mutant does something else.
                TrialResult::Failed(_) | TrialResult::Denied(_) => MutantStatus::Killed,
                TrialResult::TimedOut => MutantStatus::Timeout,
                TrialResult::Uncompiled(_) => MutantStatus::CompileError,
            })
        })
    }

    fn mutated(&self, mutant: &Mutant) -> SourceVersion {
        let extent = &self.source.extent;
        let text = &extent.texts[mutant.file];
        SourceVersion {
            files: vec![version(text, mutant.source(text))],
            dependents: mutant
                .dependents(extent)
                .map(|dependents| dependents.into_iter().map(unchanged).collect()),
        }
    }

    /// Runs the unchanged program on every trial at once, as the mutants will be run, and gives the
    /// longest time. If the tests pass only when they run alone, just one trial is kept.
    fn time_unchanged_program(
        &self,
        trials: &mut Vec<Trial<'a>>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Duration, Diagnostic> {
        let program = self.source.unchanged_version();
        let time_on = |trial: &mut Trial| -> Result<Duration, Diagnostic> {
            let started = Instant::now();
            trial.run(&program, self.timeout)?.required("the unmutated program")?;
            Ok(started.elapsed())
        };

        let times: Result<Vec<Duration>, _> =
            workers::on_each(trials, time_on).into_iter().collect();
        match times {
            Ok(times) => Ok(times.into_iter().max().unwrap_or_default()),
            Err(error) if trials.len() == 1 => Err(error),
            Err(_) => {
                trials.truncate(1);
                let time_alone = time_on(&mut trials[0])?;
                let message =
                    "the tests fail when they run side by side, so mutants are tried one at a time";
                let warning = Diagnostic::new(Code::Ignored, None, message)
                    .help("give `--jobs 1`, or have each run use files and ports of its own");
                warnings.push(warning);
                Ok(time_alone)
            }
        }
    }

    /// The indices of the mutated files that can be broken with no test failing.
    fn files_that_tests_do_not_use(
        &self,
        trials: &mut [Trial<'a>],
        mutants: &[&Mutant],
        limit: Duration,
    ) -> Result<Vec<usize>, Diagnostic> {
        let mutation = self.source.mutation;
        // A driver that compiles every file would fail on a broken one that no test uses.
        if !mutation.loads_files_on_demand && matches!(self.tests, TrialTests::Suites(_)) {
            return Ok(Vec::new());
        }

        let files: BTreeSet<usize> = mutants.iter().map(|mutant| mutant.file).collect();
        let files = Vec::from_iter(files);
        let results = share_out(trials, &files, |trial, _, &file| {
            let broken =
                version(&self.source.extent.texts[file], mutation.broken_source.to_owned());
            let program = SourceVersion { files: vec![broken], dependents: None };
            trial.run_unchecked(&program, Some(limit))
        })?;
        let mut unused = Vec::new();
        for (&file, result) in files.iter().zip(results) {
            if let TrialResult::Passed = result {
                unused.push(file);
            }
        }

        // If one file of several is chosen, it may really be unused. More than that is suspicious.
        let file_count =
            self.source.chosen_files().filter(|text| !text.source.trim().is_empty()).count();
        let uses_none = !unused.is_empty() && unused.len() == files.len();
        if uses_none && unused.len() >= file_count.min(2) {
            let message = "the tests pass even when the source is broken, so they do not use it";
            return Err(Diagnostic::new(Code::Baseline, None, message).help(
                "have them build and load the source in the folder that they run in, by relative \
                 paths",
            ));
        }
        Ok(unused)
    }
}

/// Does a job for each item, and gives the results in the items' order. Each trial takes the next
/// item that is left, until one of them meets an error.
fn share_out<'a, Item: Sync, Output: Send>(
    trials: &mut [Trial<'a>],
    items: &[Item],
    job: impl Fn(&mut Trial<'a>, usize, &Item) -> Result<Output, Diagnostic> + Sync,
) -> Result<Vec<Output>, Diagnostic> {
    let next_index = AtomicUsize::new(0);
    let take_items = |trial: &mut Trial<'a>| {
        let mut results = Vec::new();
        loop {
            let index = next_index.fetch_add(1, Relaxed);
            let Some(item) = items.get(index) else { return results };
            let result = job(trial, index, item);
            if result.is_err() {
                next_index.store(items.len(), Relaxed);
            }
            results.push((index, result));
        }
    };

    let by_index: BTreeMap<usize, _> =
        workers::on_each(trials, take_items).into_iter().flatten().collect();
    by_index.into_values().collect()
}
