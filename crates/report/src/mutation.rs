//! What became of the mutants: as text, as JSON, and in the format of mutation-testing-elements.
//!
//! A mutant is the program with one small change. The tests *detect* it if they fail or hang on it,
//! and the score is the share of mutants that they detect. A mutant that is equivalent to the
//! program, or does not compile, does not count.

use std::collections::BTreeMap;
use std::fmt::Write;

use pertinent_program::{Extent, Mutant};
use serde_json::{Map, Value as Json, json};
use similar::TextDiff;

use crate::counted;

/// How many unchanged lines a diff shows on each side of a mutant's change.
const CONTEXT_LINES: usize = 2;

/// What became of one mutant. The variants have the names that mutation-testing-elements uses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MutantStatus {
    /// The mutant has not been run.
    Pending,
    /// A test failed on the mutant.
    Killed,
    /// The tests hung on the mutant.
    Timeout,
    /// All tests passed on the mutant.
    Survived,
    /// The tests never load the mutant's file.
    NoCoverage,
    /// The mutant is equivalent to the program, for this reason.
    Ignored(&'static str),
    CompileError,
}

impl MutantStatus {
    fn name(&self) -> &'static str {
        match self {
            MutantStatus::Pending => "Pending",
            MutantStatus::Killed => "Killed",
            MutantStatus::Timeout => "Timeout",
            MutantStatus::Survived => "Survived",
            MutantStatus::NoCoverage => "NoCoverage",
            MutantStatus::Ignored(_) => "Ignored",
            MutantStatus::CompileError => "CompileError",
        }
    }

    fn reason(&self) -> Option<&'static str> {
        if let MutantStatus::Ignored(reason) = self { Some(reason) } else { None }
    }
}

/// How many mutants have each status.
#[derive(Default)]
struct MutantCounts {
    pending: usize,
    killed: usize,
    timed_out: usize,
    survived: usize,
    not_loaded: usize,
    equivalent: usize,
    uncompiled: usize,
}

impl MutantCounts {
    fn detected(&self) -> usize {
        self.killed + self.timed_out
    }

    /// How many mutants count towards the score.
    fn scored(&self) -> usize {
        self.detected() + self.survived + self.not_loaded
    }

    /// The line with the score. If no mutant counts, it says how many have not been run.
    fn summary(&self) -> String {
        let mut line = match (100 * self.detected()).checked_div(self.scored()) {
            Some(percent) => {
                let scored = counted(self.scored(), "mutant");
                format!("score {percent}%: {} of {scored} detected", self.detected())
            }
            None => counted(self.pending, "mutant"),
        };

        let mut asides = Vec::new();
        for (count, words) in [
            (self.timed_out, "by hanging"),
            (self.equivalent, "equivalent"),
            (self.uncompiled, "left out for not compiling"),
        ] {
            if count > 0 {
                asides.push(format!("{count} {words}"));
            }
        }
        if !asides.is_empty() {
            _ = write!(line, " ({})", asides.join(", "));
        }
        line
    }
}

/// The result of `mutate`.
pub struct MutationReport<'a> {
    /// The source files that were mutated.
    pub extent: &'a Extent,
    pub language: &'a str,
    pub mutants: Vec<(&'a Mutant, MutantStatus)>,
    pub seconds: f64,
    /// The command that marks a mutant as equivalent, without the identifier at its end.
    pub marking: String,
}

impl MutationReport<'_> {
    fn counts(&self) -> MutantCounts {
        let mut counts = MutantCounts::default();
        for (_, status) in &self.mutants {
            match status {
                MutantStatus::Pending => counts.pending += 1,
                MutantStatus::Killed => counts.killed += 1,
                MutantStatus::Timeout => counts.timed_out += 1,
                MutantStatus::Survived => counts.survived += 1,
                MutantStatus::NoCoverage => counts.not_loaded += 1,
                MutantStatus::Ignored(_) => counts.equivalent += 1,
                MutantStatus::CompileError => counts.uncompiled += 1,
            }
        }
        counts
    }

    /// The mutants that compile. The others are only counted.
    fn compiled(&self) -> impl Iterator<Item = &(&Mutant, MutantStatus)> {
        self.mutants.iter().filter(|(_, status)| *status != MutantStatus::CompileError)
    }

    /// The share of the mutants that were detected, from 0 to 1, or `None` if no mutant counts.
    pub fn score(&self) -> Option<f64> {
        let counts = self.counts();
        if counts.scored() == 0 {
            return None;
        }
        Some(counts.detected() as f64 / counts.scored() as f64)
    }

    /// A mutant's change as a unified diff.
    fn diff(&self, mutant: &Mutant) -> String {
        let file = &self.extent.texts[mutant.file];
        let mutated = mutant.source(file);
        TextDiff::from_lines(&file.source, &mutated)
            .unified_diff()
            .context_radius(CONTEXT_LINES)
            .missing_newline_hint(false)
            .to_string()
            .replace("\r\n", "\n")
    }

    /// One line with a mutant's identifier, its place, and what it changes.
    pub fn heading(&self, mutant: &Mutant) -> String {
        let file = &self.extent.texts[mutant.file];
        let (line, _) = file.position(mutant.range.start);
        let mut place = format!("{}:{line}", file.label);
        if !mutant.member.is_empty() {
            _ = write!(place, " in {}", mutant.member);
        }
        format!("{}  {place}: {}, {}", mutant.id, mutant.operator, mutant.description())
    }

    /// The mutants that were not run or not detected, and then the score.
    pub fn text(&self) -> String {
        let mut out = String::new();
        let mut unloaded_files = BTreeMap::<&str, usize>::new();
        for (mutant, status) in self.compiled() {
            match status {
                MutantStatus::Pending => {
                    _ = writeln!(out, "{}", self.heading(mutant));
                }
                MutantStatus::Survived => {
                    _ = writeln!(out, "SURVIVED {}\n{}", self.heading(mutant), self.diff(mutant));
                }
                MutantStatus::NoCoverage => {
                    *unloaded_files.entry(&self.extent.texts[mutant.file].label).or_default() += 1;
                }
                _ => {}
            }
        }
        for (file, count) in unloaded_files {
            _ = writeln!(out, "NOT LOADED {file}, with {}\n", counted(count, "mutant"));
        }

        let counts = self.counts();
        _ = writeln!(out, "{}", counts.summary());
        if counts.survived > 0 {
            _ = writeln!(
                out,
                "add a test for each survivor, or if it behaves as the original does: {} ID",
                self.marking
            );
        }
        out
    }

    pub fn json(&self) -> Json {
        let mutants = self.compiled().map(|(mutant, status)| self.mutant_json(mutant, status));
        json!({
            "score": self.score(),
            "mutants": mutants.collect::<Json>(),
            "uncompiled": self.counts().uncompiled,
            "seconds": self.seconds,
        })
    }

    fn mutant_json(&self, mutant: &Mutant, status: &MutantStatus) -> Json {
        let file = &self.extent.texts[mutant.file];
        let (line, _) = file.position(mutant.range.start);
        json!({
            "id": mutant.id,
            "operator": mutant.operator,
            "description": mutant.description(),
            "status": status.name(),
            "reason": status.reason(),
            "file": file.label,
            "line": line,
            "member": mutant.member,
            "diff": self.diff(mutant),
        })
    }

    /// The report in the format of mutation-testing-elements, for that project's viewer.
    pub fn elements(&self) -> Json {
        let mut mutants_by_file = BTreeMap::<usize, Vec<Json>>::new();
        for (mutant, status) in self.compiled() {
            mutants_by_file.entry(mutant.file).or_default().push(self.element(mutant, status));
        }

        let mut files = Map::new();
        for (index, mutants) in mutants_by_file {
            let file = &self.extent.texts[index];
            let entry =
                json!({ "language": self.language, "source": file.source, "mutants": mutants });
            files.insert(file.label.clone(), entry);
        }

        json!({
            "schemaVersion": "2",
            "thresholds": { "high": 80, "low": 60 },
            "framework": { "name": "pertinent", "version": env!("CARGO_PKG_VERSION") },
            "files": files,
        })
    }

    /// One mutant in the format of mutation-testing-elements.
    fn element(&self, mutant: &Mutant, status: &MutantStatus) -> Json {
        let position = |offset| {
            let (line, column) = self.extent.texts[mutant.file].position(offset);
            json!({ "line": line, "column": column })
        };
        let mut element = json!({
            "id": mutant.id,
            "mutatorName": mutant.operator,
            "description": mutant.description(),
            "replacement": mutant.replacement,
            "location": {
                "start": position(mutant.range.start),
                "end": position(mutant.range.end),
            },
            "status": status.name(),
        });
        if let Some(reason) = status.reason() {
            element["statusReason"] = json!(reason);
        }
        element
    }
}
