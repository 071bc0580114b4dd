//! `pertinent suite find` and `minimize` pick out the tests of a suite that serve some purposes.
//!
//! A test *serves* a purpose if it conforms to the specification and meets the purpose. Tests and
//! purposes are named throughout by their indices.

use std::cmp::Reverse;
use std::path::Path;

use pertinent_report::{counted, provenance};
use pertinent_session::InputErrors;
use pertinent_session::files;
use pertinent_syntax::{Code, Diagnostic, Sources};
use serde_json::{Value as Json, json};

use super::SuiteSpecification;
use super::loaded::LoadedSuite;
use super::text::{EntryEdit, SuiteText};
use crate::destination::Destination;
use crate::output::{CommandOutput, Format, Status, bad_input};

/// Which of some purposes each test of a suite serves.
struct Matches<'a, S: SuiteSpecification> {
    suite: &'a LoadedSuite<'a, S>,
    purposes: Vec<&'a S::Purpose>,
    /// For each test, the purposes that it serves.
    served: Vec<Vec<usize>>,
    /// For each test, whether it conforms. It is `None` where that is not known.
    conforms: Vec<Option<bool>>,
    problems: Vec<Diagnostic>,
}

impl<'a, S: SuiteSpecification> Matches<'a, S> {
    fn new(suite: &'a LoadedSuite<'a, S>, purposes: Vec<&'a S::Purpose>) -> Self {
        let mut matches = Matches {
            suite,
            purposes,
            served: vec![Vec::new(); suite.tests.len()],
            conforms: vec![None; suite.tests.len()],
            problems: suite.warnings.clone(),
        };
        for index in 0..suite.tests.len() {
            if let Err(cause) = matches.judge(index) {
                let warning = cause.recoded(Code::Unanswered).prefixed("a test is passed over: ");
                matches.problems.push(warning);
            }
        }
        matches
    }

    /// Finds the purposes that one test serves. An error says why that cannot be known.
    fn judge(&mut self, index: usize) -> Result<(), Diagnostic> {
        let specification = self.suite.specification;
        let test = self.suite.tests[index].as_ref().map_err(Diagnostic::clone)?;
        let conforms = specification.conforms(test)?;

        let mut met = Vec::new();
        for (purpose_index, purpose) in self.purposes.iter().enumerate() {
            let is_met = if conforms {
                specification.refines(test, purpose)?
            } else {
                specification.weakly_refines(test, purpose)?
            };
            if is_met {
                met.push(purpose_index);
            }
        }

        self.conforms[index] = Some(conforms);
        if conforms {
            self.served[index] = met;
        } else if !met.is_empty() {
            // A stale test is worth an error only if it has the events that were asked for.
            let span = self.suite.text.entries[index].span;
            let mut error =
                specification.objection(test, span).related(span, "otherwise it could serve");
            if let Some(advice) = S::REPAIR_ADVICE {
                error = error.help(advice);
            }
            self.problems.push(error);
        }
        Ok(())
    }

    fn purpose_name(&self, purpose: usize) -> &'a String {
        self.suite.purpose_name(self.purposes[purpose])
    }

    /// The purposes that no test serves.
    fn unserved(&self) -> Vec<usize> {
        let is_served = |purpose: &usize| self.served.iter().any(|served| served.contains(purpose));
        (0..self.purposes.len()).filter(|purpose| !is_served(purpose)).collect()
    }

    fn test_json(&self, index: usize) -> Json {
        let mut json = self.suite.test_json(index, self.conforms[index]);
        let names = self.served[index].iter().map(|&purpose| self.purpose_name(purpose).as_str());
        json["serves"] = names.collect();
        json
    }

    /// The outcome of a command that has picked out the tests `chosen`.
    fn outcome(
        self,
        chosen: &[usize],
        format: Format,
        text: impl FnOnce() -> String,
    ) -> CommandOutput {
        let unserved: Vec<&String> =
            self.unserved().into_iter().map(|purpose| self.purpose_name(purpose)).collect();
        let json = || {
            let tests: Json = chosen.iter().map(|&index| self.test_json(index)).collect();
            json!({ "tests": tests, "unserved": unserved })
        };
        let result = format.choose(json, text);

        let mut remarks = String::new();
        for name in unserved {
            remarks += &format!("no test serves `{name}`; `select --purpose` makes one\n");
        }
        remarks += &format!("{} of {}\n", chosen.len(), counted(self.served.len(), "test"));
        let status = Status::Pass.considering(&self.problems);
        CommandOutput { status, result, diagnostics: self.problems, remarks }
    }
}

/// Prints the tests that serve any of the given purposes.
pub(super) fn find<S: SuiteSpecification>(suite: &LoadedSuite<S>, format: Format) -> CommandOutput {
    let matches = Matches::new(suite, suite.purposes.given.iter().collect());
    let found: Vec<usize> =
        (0..suite.tests.len()).filter(|&index| !matches.served[index].is_empty()).collect();
    let text = || found.iter().map(|&index| suite.text.excerpt(suite.sources(), index)).collect();
    matches.outcome(&found, format, text)
}

/// Prints or writes a small set of the tests that serves all the purposes. `original` is the path
/// of the suite.
pub(super) fn minimize<S: SuiteSpecification>(
    suite: &LoadedSuite<S>,
    original: &Path,
    output: Option<Destination>,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    if let Some(destination) = output {
        check_output(destination, original, suite.sources())?;
    }
    let matches = Matches::new(suite, purposes_to_serve(suite)?);
    let unserved = matches.unserved();

    let event_count = |index: usize| match &suite.tests[index] {
        Ok(test) => suite.specification.event_count(test),
        Err(_) => 0,
    };
    let kept = small_cover(&matches.served, tests_that_must_stay(suite, &unserved), event_count);
    let text = suite.text.edited(suite.sources(), &edits_keeping(&matches, &kept));

    let printed = || if output.is_some() { String::new() } else { text.clone() };
    let mut outcome = matches.outcome(&kept, format, printed);
    if outcome.status == Status::Pass && !unserved.is_empty() {
        outcome.status = Status::Undecided;
    }
    if let Some(destination) = output {
        if outcome.status == Status::Pass {
            write_output(destination, original, suite.sources(), &suite.text, &text)?;
        } else {
            outcome.remarks += "nothing was written\n";
        }
    }
    Ok(outcome)
}

/// The given purposes, or else the recorded ones, which must all still read.
fn purposes_to_serve<'a, S: SuiteSpecification>(
    suite: &'a LoadedSuite<S>,
) -> Result<Vec<&'a S::Purpose>, Diagnostic> {
    let mut purposes: Vec<&S::Purpose> = suite.purposes.given.iter().collect();
    for recorded in &suite.purposes.recorded {
        purposes.push(recorded.as_ref().map_err(Diagnostic::clone)?);
    }
    if purposes.is_empty() {
        return Err(bad_input(
            "the suite records no purpose, and none is given",
            "say what the tests are for with `--purpose`; `pertinent purposes` lists those of a \
             criterion",
        ));
    }
    Ok(purposes)
}

/// The tests that are kept whatever they serve, when a suite is minimised for its recorded
/// purposes.
fn tests_that_must_stay<S: SuiteSpecification>(
    suite: &LoadedSuite<S>,
    unserved: &[usize],
) -> Vec<usize> {
    let mut staying = Vec::new();
    if !suite.purposes.given.is_empty() {
        return staying;
    }
    for (index, recorded) in suite.purposes.of_tests.iter().enumerate() {
        // Nothing says what a test with no purpose is for. And a purpose that no test serves would
        // be lost with the test that records it.
        if recorded.is_empty() || recorded.iter().any(|purpose| unserved.contains(purpose)) {
            staying.push(index);
        }
    }
    staying
}

/// Adds to the `kept` tests until they serve every purpose that any test does, and sorts them.
///
/// This is the greedy method for set cover, so a smaller set may exist. It takes the test that
/// serves the most of the remaining purposes, and of several such the shortest.
fn small_cover(
    served: &[Vec<usize>],
    mut kept: Vec<usize>,
    event_count: impl Fn(usize) -> usize,
) -> Vec<usize> {
    let fixed_count = kept.len();
    let purpose_count = served.iter().flatten().max().map_or(0, |last| last + 1);
    let mut server_counts = vec![0; purpose_count];
    for &purpose in kept.iter().flat_map(|&test| &served[test]) {
        server_counts[purpose] += 1;
    }

    loop {
        let gain = |test: usize| {
            served[test].iter().filter(|&&purpose| server_counts[purpose] == 0).count()
        };
        let useful = (0..served.len()).filter(|&test| gain(test) > 0);
        let Some(best) = useful.min_by_key(|&test| (Reverse(gain(test)), event_count(test))) else {
            break;
        };
        for &purpose in &served[best] {
            server_counts[purpose] += 1;
        }
        kept.push(best);
    }

    // Later choices may have made an earlier one needless.
    for position in (fixed_count..kept.len()).rev() {
        let purposes = &served[kept[position]];
        if purposes.iter().all(|&purpose| server_counts[purpose] > 1) {
            kept.remove(position);
            for &purpose in purposes {
                server_counts[purpose] -= 1;
            }
        }
    }
    kept.sort_unstable();
    kept
}

/// The edits that drop all but the `kept` tests. A purpose that none of those records is recorded
/// on the first that serves it.
fn edits_keeping<S: SuiteSpecification>(matches: &Matches<S>, kept: &[usize]) -> Vec<EntryEdit> {
    let entries = &matches.suite.text.entries;
    let mut recorded: Vec<&String> =
        kept.iter().flat_map(|&index| &entries[index].purposes).map(|(text, _)| text).collect();

    let mut edits: Vec<EntryEdit> = entries.iter().map(|_| EntryEdit::Drop).collect();
    for &index in kept {
        let names = matches.served[index].iter().map(|&purpose| matches.purpose_name(purpose));
        let unrecorded: Vec<&String> = names.filter(|name| !recorded.contains(name)).collect();
        edits[index] = EntryEdit::Keep(unrecorded.iter().copied().cloned().collect());
        recorded.extend(unrecorded);
    }
    edits
}

/// Checks the output before the work. Release 0.1 left no mark on the set that it drew from a
/// person's suite. So any suite that records a purpose passes for now, and is replaced only if it
/// turns out to be the very set that is written.
fn check_output(
    destination: Destination,
    original: &Path,
    sources: &Sources,
) -> Result<(), Diagnostic> {
    if files::is_same(original, destination.path) {
        return destination.in_place().check(sources);
    }
    destination.recognising(&|existing| existing.contains(";;@ purpose ")).check(sources)
}

/// Writes the minimised suite. A copy is marked as pertinent's, and a suite that is minimised in
/// place stays its author's.
fn write_output(
    destination: Destination,
    original: &Path,
    sources: &Sources,
    suite: &SuiteText,
    minimised: &str,
) -> Result<(), Diagnostic> {
    if files::is_same(original, destination.path) {
        return suite.save(sources, minimised, original, destination.in_place());
    }
    let is_marked = provenance::is_ours(&mut minimised.as_bytes()).unwrap_or(false);
    let mark = if is_marked { String::new() } else { format!(";; {}\n\n", provenance::WRITTEN) };
    let is_same_set = |existing: &str| existing == minimised;
    suite.save(sources, &(mark + minimised), original, destination.recognising(&is_same_set))
}
