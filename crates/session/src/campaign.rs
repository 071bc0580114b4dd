//! Tries mutants on several trials at once, after making sure that the trials can tell them from the program.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use pertinent_program::{Mutant, Text};
use pertinent_report::Fate;
use pertinent_syntax::{Code, Diagnostic};

use crate::Progress;
use crate::subject::{Subject, version};
use crate::trial::{Ending, Tests, Trial, Version};

/// A mutant hangs once it takes this many times as long as the program, and this much more.
const SLOWER: u32 = 3;
const SLACK: Duration = Duration::from_secs(1);

pub struct Campaign<'a> {
    pub subject: &'a Subject,
    pub tests: &'a Tests<'a>,
    /// Otherwise, mutants are only compiled.
    pub runs: bool,
    pub timeout: Option<Duration>,
    pub progress: &'a dyn Progress,
}

/// The results of some items, in their order. Each trial takes the next that is left, until one has an error.
fn share<'a, I: Sync, T: Send>(
    trials: &mut [Trial<'a>],
    items: &[I],
    job: impl Fn(&mut Trial<'a>, usize, &I) -> Result<T, Diagnostic> + Sync,
) -> Result<Vec<T>, Diagnostic> {
    let next = AtomicUsize::new(0);
    let work = |trial: &mut Trial<'a>| {
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
            .take_while(|&at| at < items.len());
        Vec::from_iter(turns.map(|at| {
            (at, job(trial, at, &items[at]).inspect_err(|_| next.store(items.len(), Relaxed)))
        }))
    };
    let done: BTreeMap<usize, _> = on_each(trials, work).into_iter().flatten().collect();
    done.into_values().collect()
}

fn on_each<'a, T: Send>(
    trials: &mut [Trial<'a>],
    job: impl Fn(&mut Trial<'a>) -> T + Sync,
) -> Vec<T> {
    std::thread::scope(|scope| {
        let start = |trial| {
            std::thread::Builder::new()
                .stack_size(crate::STACK)
                .spawn_scoped(scope, || job(trial))
                .ok()
        };
        let workers: Vec<_> = trials.iter_mut().filter_map(start).collect();
        workers
            .into_iter()
            .map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

impl<'a> Campaign<'a> {
    fn version(&self, mutant: &Mutant) -> Version {
        let (extent, plain) =
            (&self.subject.extent, |text: &Text| version(text, text.source.clone()));
        let dependents =
            mutant.dependents(extent).map(|texts| texts.into_iter().map(plain).collect());
        Version {
            files: vec![version(
                &extent.texts[mutant.file],
                mutant.source(&extent.texts[mutant.file]),
            )],
            dependents,
        }
    }

    /// Runs the unmutated program on every trial at once, as the mutants will be. Gives the time that it took.
    fn baseline(
        &self,
        trials: &mut Vec<Trial<'a>>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Duration, Diagnostic> {
        let subjects = self.subject.extent.texts.iter().filter(|text| text.is_subject());
        let plain = Version {
            files: subjects.map(|text| version(text, text.source.clone())).collect(),
            dependents: None,
        };
        let timed = |trial: &mut Trial| {
            let started = Instant::now();
            trial
                .run(&plain, self.timeout)?
                .required("the unmutated program")
                .map(|()| started.elapsed())
        };
        match on_each(trials, timed).into_iter().collect::<Result<Vec<_>, _>>() {
            Ok(times) => Ok(times.into_iter().max().unwrap_or_default()),
            Err(error) if trials.len() == 1 => Err(error),
            Err(_) => {
                trials.truncate(1);
                let (time, warning) = (
                    timed(&mut trials[0])?,
                    "the tests fail when they run side by side, so mutants are tried one at a time",
                );
                warnings.push(
                    Diagnostic::new(Code::Ignored, None, warning)
                        .help("give `--jobs 1`, or have each run use files and ports of its own"),
                );
                Ok(time)
            }
        }
    }

    /// The files that the tests pass without. If that is all of them, the tests must be finding the program elsewhere.
    fn unloaded(
        &self,
        trials: &mut [Trial<'a>],
        mutants: &[&Mutant],
        limit: Duration,
    ) -> Result<Vec<usize>, Diagnostic> {
        let mutation = self.subject.mutation;
        let files: BTreeSet<usize> = mutants
            .iter()
            .map(|own| own.file)
            .filter(|_| mutation.loads_files_on_demand || matches!(self.tests, Tests::Own { .. }))
            .collect();
        let broken = mutation.broken_source;
        let unloaded = share(trials, &Vec::from_iter(files), |trial, _, &file| {
            let files = vec![version(&self.subject.extent.texts[file], broken.to_owned())];
            Ok(matches!(
                trial.test(&Version { files, dependents: None }, Some(limit))?,
                Ending::Passed
            )
            .then_some(file))
        })?;
        let texts = self.subject.extent.texts.iter();
        let subjects =
            texts.filter(|text| text.is_subject() && !text.source.trim().is_empty()).count();
        if !unloaded.contains(&None) && unloaded.len() >= subjects.min(2) && !unloaded.is_empty() {
            let error = Diagnostic::new(
                Code::Baseline,
                None,
                "the tests pass even when the source is broken, so they do not use it",
            );
            return Err(
                error.help("have them build and load the source in the folder that they run in, by relative paths")
            );
        }
        Ok(unloaded.into_iter().flatten().collect())
    }

    pub fn run(
        &self,
        mutants: &[&Mutant],
        jobs: usize,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Fate>, Diagnostic> {
        let mut trials = (0..jobs.min(mutants.len()).max(1))
            .map(|_| self.tests.trial(self.subject))
            .collect::<Result<Vec<_>, _>>()?;
        let usual = self.baseline(&mut trials, warnings)?;
        let limit = self.timeout.unwrap_or(SLACK + usual * SLOWER);
        let unloaded =
            if self.runs { self.unloaded(&mut trials, mutants, limit)? } else { Vec::new() };
        share(&mut trials, mutants, |trial, at, mutant| {
            self.progress.update(Some((at, mutants.len())), &|| {
                format!("mutating: {at} of {}", mutants.len())
            });
            if unloaded.contains(&mutant.file) {
                return Ok(Fate::NoCoverage);
            }
            Ok(match trial.run(&self.version(mutant), Some(limit))? {
                Ending::Passed if self.runs => Fate::Survived,
                Ending::Passed => Fate::Pending,
                // The program as it is was denied nothing that mattered, so the mutant does something else.
                Ending::Failed(_) | Ending::Denied(_) => Fate::Killed,
                Ending::TimedOut => Fate::Timeout,
                Ending::Uncompiled(_) => Fate::CompileError,
            })
        })
    }
}
