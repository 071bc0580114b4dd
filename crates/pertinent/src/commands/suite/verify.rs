//! `pertinent suite verify` finds the tests that a change of the specification has outdated, and
//! with `--repair` replaces them.
//!
//! A test is outdated if it no longer *conforms*, so that the specification gives it another
//! verdict. It is also outdated if it conforms, but has *lost* a purpose that the suite records for
//! it.

use std::path::Path;

use pertinent_report::counted;
use pertinent_session::InputErrors;
use pertinent_session::files;
use pertinent_syntax::{Code, Diagnostic};
use serde_json::{Value as Json, json};

use super::SuiteSpecification;
use super::loaded::LoadedSuite;
use super::text::{EntryEdit, NewLine};
use crate::destination::Destination;
use crate::output::{CommandOutput, Format, Status};

/// How a test stands with today's specification.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Validity {
    Valid,
    Nonconforming,
    LostPurpose,
    /// The specification has no answer for it.
    Undecided,
}

impl Validity {
    fn name_in_json(self) -> &'static str {
        match self {
            Validity::Valid => "valid",
            Validity::Nonconforming => "nonconforming",
            Validity::LostPurpose => "lost-purpose",
            Validity::Undecided => "undecided",
        }
    }

    fn conforms(self) -> Option<bool> {
        match self {
            Validity::Valid | Validity::LostPurpose => Some(true),
            Validity::Nonconforming => Some(false),
            Validity::Undecided => None,
        }
    }

    fn is_outdated(self) -> bool {
        matches!(self, Validity::Nonconforming | Validity::LostPurpose)
    }
}

/// Something that is wrong with a test.
struct TestProblem {
    diagnostic: Diagnostic,
    /// The help that speaks of `--repair`. It is kept apart, since it is wrong once that has
    /// failed.
    repair_advice: Option<&'static str>,
}

impl TestProblem {
    fn plain(diagnostic: Diagnostic) -> TestProblem {
        TestProblem { diagnostic, repair_advice: None }
    }

    fn beyond_repair(self) -> TestProblem {
        TestProblem {
            diagnostic: self.diagnostic.label("this cannot be repaired, and is left as it is"),
            repair_advice: self.repair_advice.and(Some("edit or remove the test, or its purpose")),
        }
    }

    fn into_diagnostic(self) -> Diagnostic {
        match self.repair_advice {
            Some(advice) => self.diagnostic.help(advice),
            None => self.diagnostic,
        }
    }
}

/// A test that takes the place of an outdated one, with the names of the purposes that it is for.
struct Replacement<Test> {
    test: Test,
    purposes: Vec<String>,
}

/// What the command has found and done so far.
#[derive(Default)]
struct Verification {
    /// For each test that is left as it is, how it stands.
    unrepaired: Vec<Validity>,
    repaired_count: usize,
    edits: Vec<EntryEdit>,
    tests_json: Vec<Json>,
    /// The old and the new lines of each repair.
    repairs_text: String,
    diagnostics: Vec<Diagnostic>,
}

/// Verifies a suite. If `repair_path` is given, the outdated tests are replaced in that file.
pub(super) fn run<S: SuiteSpecification>(
    suite: &LoadedSuite<S>,
    repair_path: Option<&Path>,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    let sources = suite.sources();
    let destination = repair_path.map(|path| Destination::edited(path).in_place());
    if let Some(destination) = destination {
        destination.check(sources)?;
    }

    let mut verification =
        Verification { diagnostics: suite.warnings.clone(), ..Default::default() };
    for index in 0..suite.tests.len() {
        verification.add_test(suite, index, destination.is_some());
    }
    if let Some(destination) = destination
        && verification.repaired_count > 0
    {
        let text = suite.text.edited(sources, &verification.edits);
        suite.text.save(sources, &text, destination.path, destination)?;
    }

    let (status, summary) = verification.summary(repair_path);
    let Verification { tests_json, repairs_text, diagnostics, .. } = verification;
    let result =
        format.choose(|| json!({ "tests": tests_json }), || format!("{repairs_text}{summary}\n"));
    Ok(CommandOutput { status, result, diagnostics, remarks: String::new() })
}

impl Verification {
    /// Verifies the test with this index, and repairs it if that is wanted and can be done.
    fn add_test<S: SuiteSpecification>(
        &mut self,
        suite: &LoadedSuite<S>,
        index: usize,
        repairs: bool,
    ) {
        let (validity, mut problems) = assess(suite, index).unwrap_or_else(|cause| {
            let span = suite.text.entries[index].span;
            let warning =
                cause.recoded(Code::Unanswered).related(span, "while verifying this test");
            (Validity::Undecided, vec![TestProblem::plain(warning)])
        });
        let mut json = suite.test_json(index, validity.conforms());
        json["status"] = json!(validity.name_in_json());

        if repairs && validity.is_outdated() {
            match replacements(suite, index, validity) {
                Ok(replacements) => {
                    let new_json =
                        replacements.iter().map(|new| suite.specification.json(&new.test));
                    json["repaired"] = new_json.collect();
                    self.tests_json.push(json);
                    self.add_repair(suite, index, validity, replacements);
                    return;
                }
                Err(cause) => {
                    problems = problems.into_iter().map(TestProblem::beyond_repair).collect();
                    problems.extend(cause.map(TestProblem::plain));
                }
            }
        }

        // Tests that share a purpose would repeat what is wrong with it.
        let mut new: Vec<Diagnostic> =
            problems.into_iter().map(TestProblem::into_diagnostic).collect();
        new.retain(|diagnostic| !self.diagnostics.contains(diagnostic));
        self.diagnostics.extend(new);
        self.tests_json.push(json);
        self.unrepaired.push(validity);
        self.edits.push(EntryEdit::Keep(Vec::new()));
    }

    fn add_repair<S: SuiteSpecification>(
        &mut self,
        suite: &LoadedSuite<S>,
        index: usize,
        validity: Validity,
        replacements: Vec<Replacement<S::Test>>,
    ) {
        let span = suite.text.entries[index].span;
        let place = suite.sources().locate(span);
        let reason = validity.name_in_json().replace('-', " ");
        self.repairs_text += &format!("{place}: {reason}\n  - {}\n", suite.sources().slice(span));

        let mut new_lines = Vec::new();
        for Replacement { test, purposes } in replacements {
            let text = suite.specification.line(&test);
            self.repairs_text += &format!("  + {text}\n");
            new_lines.push(NewLine { purposes, text });
        }
        self.edits.push(EntryEdit::Replace(new_lines));
        self.repaired_count += 1;
    }

    /// The exit status, and the last line of the text.
    fn summary(&self, repair_path: Option<&Path>) -> (Status, String) {
        let count = |wanted| self.unrepaired.iter().filter(|&&validity| validity == wanted).count();
        let total = self.edits.len();
        let (status, verdict) = if self.unrepaired.iter().any(|validity| validity.is_outdated()) {
            (Status::Fault, "FAIL")
        } else if count(Validity::Undecided) > 0 || total == 0 {
            (Status::Undecided, "UNDECIDED")
        } else {
            (Status::Pass, "PASS")
        };

        let repaired = format!("repaired in {}", repair_path.map(files::shown).unwrap_or_default());
        let other_counts = [
            (count(Validity::Nonconforming), "not conforming"),
            (count(Validity::LostPurpose), "with a lost purpose"),
            (count(Validity::Undecided), "undecided"),
            (self.repaired_count, &repaired),
        ];
        let mut line =
            format!("{verdict}  {}: {} valid", counted(total, "test"), count(Validity::Valid));
        for (count, description) in other_counts {
            if count > 0 {
                line += &format!(", {count} {description}");
            }
        }
        (status, line)
    }
}

/// How the test with this index stands, and what is wrong with it. An error says why the
/// specification has no answer.
fn assess<S: SuiteSpecification>(
    suite: &LoadedSuite<S>,
    index: usize,
) -> Result<(Validity, Vec<TestProblem>), Diagnostic> {
    let specification = suite.specification;
    let span = suite.text.entries[index].span;
    let test = match &suite.tests[index] {
        Ok(test) => test,
        Err(cause) if matches!(cause.code, Code::Evaluation | Code::Limit) => {
            return Err(cause.clone());
        }
        Err(cause) => {
            let error =
                cause.clone().recoded(Code::StaleTest).prefixed("this test does not conform: ");
            return Ok((Validity::Nonconforming, vec![TestProblem::plain(error)]));
        }
    };
    if !specification.conforms(test)? {
        let diagnostic = specification.objection(test, span);
        let problem = TestProblem { diagnostic, repair_advice: S::REPAIR_ADVICE };
        return Ok((Validity::Nonconforming, vec![problem]));
    }

    let mut problems = Vec::new();
    for &purpose in &suite.purposes.of_tests[index] {
        match &suite.purposes.recorded[purpose] {
            Ok(purpose) if specification.refines(test, purpose)? => {}
            Ok(purpose) => {
                let name = suite.purpose_name(purpose);
                let message = format!("this test conforms, but no longer serves `{name}`");
                problems.push(TestProblem {
                    diagnostic: Diagnostic::new(Code::LostPurpose, span, message),
                    repair_advice: Some("`--repair` selects a new test for the purpose"),
                });
            }
            Err(cause) => {
                let error = cause.clone().recoded(Code::LostPurpose);
                problems.push(TestProblem::plain(error.prefixed("this purpose no longer fits: ")));
            }
        }
    }
    let validity = if problems.is_empty() { Validity::Valid } else { Validity::LostPurpose };
    Ok((validity, problems))
}

/// The tests that take the place of an outdated one. If none can, the error has the cause, unless
/// that has been reported already.
fn replacements<S: SuiteSpecification>(
    suite: &LoadedSuite<S>,
    index: usize,
    validity: Validity,
) -> Result<Vec<Replacement<S::Test>>, Option<Diagnostic>> {
    let specification = suite.specification;
    let old = suite.tests[index].as_ref().ok();
    let conforms = validity.conforms() == Some(true);

    // The least change keeps what the author wrote, so it is tried first.
    let nearest = match old {
        Some(old) if conforms => Some(old.clone()),
        Some(old) => specification.amended(old),
        None => None,
    };
    let mut replacements =
        Vec::from_iter(nearest.map(|test| Replacement { test, purposes: Vec::new() }));
    let recorded = &suite.purposes.of_tests[index];
    if recorded.is_empty() {
        return if replacements.is_empty() { Err(None) } else { Ok(replacements) };
    }

    for &purpose in recorded {
        let purpose = match &suite.purposes.recorded[purpose] {
            Ok(purpose) => purpose,
            // For a test that conforms, this cause is among its problems.
            Err(_) if conforms => return Err(None),
            Err(cause) => return Err(Some(cause.clone())),
        };
        let name = suite.purpose_name(purpose).clone();
        let serving = replacements
            .iter_mut()
            .find(|new| specification.refines(&new.test, purpose) == Ok(true));
        match serving {
            Some(new) => new.purposes.push(name),
            None => {
                let test = specification.regenerated(purpose, old)?;
                replacements.push(Replacement { test, purposes: vec![name] });
            }
        }
    }
    replacements.retain(|new| !new.purposes.is_empty());
    Ok(replacements)
}
