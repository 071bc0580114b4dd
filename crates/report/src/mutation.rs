//! What became of the mutants: as text, as JSON, and in the format of mutation-testing-elements.

use std::collections::BTreeMap;
use std::fmt::Write;

use pertinent_program::{Extent, Mutant};
use serde_json::{Value as Json, json};
use similar::TextDiff;

use crate::counted;

/// Lines of a diff around the change.
const CONTEXT: usize = 2;

/// The names are those of mutation-testing-elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    Pending,
    Killed,
    Timeout,
    Survived,
    /// The tests never load its file.
    NoCoverage,
    /// It is equivalent, for this reason.
    Ignored(&'static str),
    CompileError,
}

pub struct MutationReport<'a> {
    pub extent: &'a Extent,
    pub language: &'a str,
    pub mutants: Vec<(&'a Mutant, Fate)>,
    pub seconds: f64,
    /// A command to which an identifier can be added, to mark that mutant.
    pub marking: String,
}

impl Fate {
    fn name(&self) -> &'static str {
        match self {
            Fate::Pending => "Pending",
            Fate::Killed => "Killed",
            Fate::Timeout => "Timeout",
            Fate::Survived => "Survived",
            Fate::NoCoverage => "NoCoverage",
            Fate::Ignored(_) => "Ignored",
            Fate::CompileError => "CompileError",
        }
    }

    fn reason(&self) -> Option<&'static str> {
        if let Fate::Ignored(reason) = self { Some(reason) } else { None }
    }
}

impl MutationReport<'_> {
    fn count(&self, names: &[&str]) -> usize {
        self.mutants.iter().filter(|(_, fate)| names.contains(&fate.name())).count()
    }

    fn compiled(&self) -> impl Iterator<Item = &(&Mutant, Fate)> {
        self.mutants.iter().filter(|(_, fate)| *fate != Fate::CompileError)
    }

    fn tally(&self) -> (usize, usize) {
        (
            self.count(&["Killed", "Timeout"]),
            self.count(&["Killed", "Timeout", "Survived", "NoCoverage"]),
        )
    }

    /// `None` if no mutant counts.
    pub fn score(&self) -> Option<f64> {
        let (detected, all) = self.tally();
        (all > 0).then(|| detected as f64 / all as f64)
    }

    fn diff(&self, mutant: &Mutant) -> String {
        let text = &self.extent.texts[mutant.file];
        let source = mutant.source(text);
        let diff = TextDiff::from_lines(&text.source, &source);
        diff.unified_diff()
            .context_radius(CONTEXT)
            .missing_newline_hint(false)
            .to_string()
            .replace("\r\n", "\n")
    }

    /// Its identifier, its place and what it is.
    pub fn heading(&self, mutant: &Mutant) -> String {
        let text = &self.extent.texts[mutant.file];
        let member =
            if mutant.member.is_empty() { String::new() } else { format!(" in {}", mutant.member) };
        format!(
            "{}  {}:{}{member}: {}, {}",
            mutant.id,
            text.label,
            text.position(mutant.range.start).0,
            mutant.operator,
            mutant.description()
        )
    }

    pub fn text(&self) -> String {
        let (mut out, mut unloaded) = (String::new(), BTreeMap::<&str, usize>::new());
        for (mutant, fate) in self.compiled() {
            match fate {
                Fate::Pending => _ = writeln!(out, "{}", self.heading(mutant)),
                Fate::Survived => {
                    _ = writeln!(out, "SURVIVED {}\n{}", self.heading(mutant), self.diff(mutant))
                }
                Fate::NoCoverage => {
                    *unloaded.entry(&self.extent.texts[mutant.file].label).or_default() += 1
                }
                _ => {}
            }
        }
        for (file, count) in unloaded {
            _ = writeln!(out, "NOT LOADED {file}, with {}\n", counted(count, "mutant"));
        }
        let others = [
            ("Timeout", "by hanging"),
            ("Ignored", "equivalent"),
            ("CompileError", "left out for not compiling"),
        ];
        let others = others.map(|(name, what)| {
            Some(self.count(&[name]))
                .filter(|&count| count > 0)
                .map(|count| format!("{count} {what}"))
        });
        let others = others.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let others = if others.is_empty() { others } else { format!(" ({others})") };
        let (detected, all) = self.tally();
        _ = match (100 * detected).checked_div(all) {
            Some(percent) => {
                writeln!(
                    out,
                    "score {percent}%: {detected} of {} detected{others}",
                    counted(all, "mutant")
                )
            }
            None => writeln!(out, "{}{others}", counted(self.count(&["Pending"]), "mutant")),
        };
        if self.count(&["Survived"]) > 0 {
            _ = writeln!(
                out,
                "add a test for each survivor, or if it behaves as the original does: {} ID",
                self.marking
            );
        }
        out
    }

    pub fn json(&self) -> Json {
        let mutant = |(mutant, fate): &(&Mutant, Fate)| {
            let text = &self.extent.texts[mutant.file];
            json!({
                "id": mutant.id, "operator": mutant.operator, "description": mutant.description(), "status": fate.name(),
                "reason": fate.reason(), "file": text.label, "line": text.position(mutant.range.start).0,
                "member": mutant.member, "diff": self.diff(mutant),
            })
        };
        let mutants: Vec<Json> = self.compiled().map(mutant).collect();
        json!({ "score": self.score(), "mutants": mutants, "uncompiled": self.count(&["CompileError"]), "seconds": self.seconds })
    }

    pub fn elements(&self) -> Json {
        let mut files = BTreeMap::<usize, Vec<Json>>::new();
        for (mutant, fate) in self.compiled() {
            let [start, end] = [mutant.range.start, mutant.range.end].map(|at| {
                let (line, column) = self.extent.texts[mutant.file].position(at);
                json!({ "line": line, "column": column })
            });
            let own = files.entry(mutant.file).or_default().push_mut(json!({
                "id": mutant.id, "mutatorName": mutant.operator, "description": mutant.description(),
                "replacement": mutant.replacement, "location": { "start": start, "end": end }, "status": fate.name(),
            }));
            fate.reason().into_iter().for_each(|reason| own["statusReason"] = json!(reason));
        }
        let file = |(file, mutants): (usize, Vec<Json>)| {
            let text = &self.extent.texts[file];
            (
                text.label.clone(),
                json!({ "language": self.language, "source": text.source, "mutants": mutants }),
            )
        };
        json!({
            "schemaVersion": "2",
            "thresholds": { "high": 80, "low": 60 },
            "framework": { "name": "pertinent", "version": env!("CARGO_PKG_VERSION") },
            "files": files.into_iter().map(file).collect::<Json>(),
        })
    }
}
