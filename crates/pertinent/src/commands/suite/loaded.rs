//! A stored suite with its tests and purposes, all read against one specification.
//!
//! Purposes are either *given* on the command line, or *recorded* in the suite above its tests. The
//! specification may have changed since the suite was written, so a test or a recorded purpose that
//! no longer reads is kept, as an error. A test is named by its index in the suite.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use pertinent_purpose::Purpose;
use pertinent_session::purposes;
use pertinent_syntax::{Diagnostic, Sources};
use serde_json::{Value as Json, json};

use super::SuiteSpecification;
use super::text::SuiteText;

pub(super) struct LoadedSuite<'a, S: SuiteSpecification> {
    pub specification: &'a S,
    pub text: SuiteText,
    /// A test for each entry of the text.
    pub tests: Vec<Result<S::Test, Diagnostic>>,
    pub purposes: SuitePurposes<S::Purpose>,
    pub warnings: Vec<Diagnostic>,
}

pub(super) struct SuitePurposes<P> {
    pub given: Vec<P>,
    /// Each purpose that the suite records, once. They are read only if none is given.
    pub recorded: Vec<Result<P, Diagnostic>>,
    /// For each test, the indices of its purposes among the recorded ones.
    pub of_tests: Vec<Vec<usize>>,
}

impl SuitePurposes<Purpose> {
    /// Reads the purposes as far as that takes no specification.
    pub fn read(
        given_texts: &[String],
        suite: &SuiteText,
        sources: &mut Sources,
        project_folder: &Path,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Self, Diagnostic> {
        let mut given = Vec::new();
        for text in given_texts {
            given.extend(purposes::read(sources, text, None, project_folder, warnings)?);
        }
        let mut recorded = Vec::new();
        let mut of_tests = vec![Vec::new(); suite.entries.len()];
        if !given.is_empty() {
            return Ok(SuitePurposes { given, recorded, of_tests });
        }

        // A text may be the path of a file with several purposes, so it stands for a range of them.
        let mut indices_by_text: HashMap<&String, Range<usize>> = HashMap::new();
        for (entry, indices) in suite.entries.iter().zip(&mut of_tests) {
            for (text, span) in &entry.purposes {
                if !indices_by_text.contains_key(text) {
                    let first = recorded.len();
                    let read =
                        purposes::read(sources, text, Some(*span), project_folder, warnings)?;
                    recorded.extend(read.into_iter().map(Ok));
                    indices_by_text.insert(text, first..recorded.len());
                }
                indices.extend(indices_by_text[text].clone());
            }
        }
        Ok(SuitePurposes { given, recorded, of_tests })
    }

    /// Reads the purposes against the specification. Only a given one must fit it.
    pub fn resolve<P>(
        self,
        mut resolve: impl FnMut(Purpose) -> Result<P, Diagnostic>,
    ) -> Result<SuitePurposes<P>, Diagnostic> {
        Ok(SuitePurposes {
            given: self.given.into_iter().map(&mut resolve).collect::<Result<_, _>>()?,
            recorded: self.recorded.into_iter().map(|purpose| resolve(purpose?)).collect(),
            of_tests: self.of_tests,
        })
    }
}

impl<S: SuiteSpecification> LoadedSuite<'_, S> {
    pub fn sources(&self) -> &Sources {
        self.specification.sources()
    }

    pub fn purpose_name<'p>(&self, purpose: &'p S::Purpose) -> &'p String {
        &self.specification.purpose(purpose).name
    }

    /// A test as `select` shows it, with its line, its purposes and whether it conforms.
    pub fn test_json(&self, index: usize, conforms: Option<bool>) -> Json {
        let entry = &self.text.entries[index];
        let mut json = match &self.tests[index] {
            Ok(test) => self.specification.json(test),
            Err(_) => unreadable_test_json(self.sources().slice(entry.span)),
        };
        json["line"] = json!(self.sources().locate(entry.span).line);
        json["conforms"] = json!(conforms);
        json["purposes"] = entry.purposes.iter().map(|(text, _)| text.as_str()).collect();
        json
    }
}

/// As much of a test's JSON as its bare text tells.
fn unreadable_test_json(text: &str) -> Json {
    let (formula, verdict) = text.rsplit_once(',').unwrap_or((text, ""));
    let expected = !verdict.trim().eq_ignore_ascii_case("false");
    json!({ "formula": formula.trim(), "expected": expected, "events": [], "origin": "new" })
}
