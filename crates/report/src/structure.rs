//! Reports on the structure of the program's source, each with the lines that it is about.
//!
//! The analysis finds *anomalies*, which are likely faults in how a subclass overrides its parent,
//! and *couplings*, in which one call on an object sets fields that a later call reads. Structural
//! coverage says which *obligations* of a criterion the user's tests have met.

use std::fmt::Write;

use pertinent_program::{Anomaly, CRITERIA, CallSet, Coupling, Extent, Obligation, SourceLine};
use serde_json::{Value as Json, json};

use crate::counted;

/// A place as `file:line`.
fn location(extent: &Extent, place: &SourceLine) -> String {
    format!("{}:{}", extent.texts[place.file].label, place.line)
}

fn place_json(extent: &Extent, place: &SourceLine) -> Json {
    let file = &extent.texts[place.file];
    json!({ "file": file.label, "line": place.line, "source": file.line(place.line) })
}

fn joined<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names.into_iter().map(String::as_str).collect::<Vec<_>>().join(", ")
}

/// The anomalies and the couplings of some source files.
pub struct AnalysisReport<'a> {
    /// The source files.
    pub extent: &'a Extent,
    pub anomalies: &'a [Anomaly],
    pub couplings: &'a [Coupling],
}

impl AnalysisReport<'_> {
    /// Each anomaly, each coupling if `with_couplings`, and a line that counts both.
    pub fn text(&self, with_couplings: bool) -> String {
        let mut out = String::new();
        for anomaly in self.anomalies {
            self.write_anomaly(&mut out, anomaly);
        }
        if with_couplings {
            for coupling in self.couplings {
                self.write_coupling(&mut out, coupling);
            }
        }

        let anomalies = match self.anomalies.len() {
            1 => "1 anomaly".to_owned(),
            count => format!("{count} anomalies"),
        };
        let couplings = counted(self.couplings.len(), "coupling sequence");
        let file_count = self.extent.texts.iter().filter(|file| file.is_subject()).count();
        _ = writeln!(out, "{anomalies} and {couplings} in {}", counted(file_count, "file"));
        out
    }

    fn write_anomaly(&self, out: &mut String, anomaly: &Anomaly) {
        let Anomaly { kind, class, message, places, calls, .. } = anomaly;
        _ = writeln!(out, "{kind} in {class}: {message}");
        for (place, note) in places {
            _ = writeln!(out, "  {}  {note}", location(self.extent, place));
        }
        _ = writeln!(out, "  to see it: {}\n", calls.join("; "));
    }

    fn write_coupling(&self, out: &mut String, coupling: &Coupling) {
        let Coupling { method, variable, fields, calls } = coupling;
        _ = writeln!(out, "coupling in {method}, through {} of `{variable}`", joined(fields));
        for CallSet { name, place, targets } in calls {
            let location = location(self.extent, place);
            _ = writeln!(out, "  {location}  {variable}.{name} runs {}", joined(targets));
        }
        out.push('\n');
    }

    pub fn json(&self) -> Json {
        let anomalies = self.anomalies.iter().map(|anomaly| self.anomaly_json(anomaly));
        let couplings = self.couplings.iter().map(|coupling| self.coupling_json(coupling));
        json!({
            "anomalies": anomalies.collect::<Json>(),
            "couplings": couplings.collect::<Json>(),
        })
    }

    fn anomaly_json(&self, anomaly: &Anomaly) -> Json {
        let mut places = Vec::new();
        for (place, note) in &anomaly.places {
            let mut object = place_json(self.extent, place);
            object["what"] = json!(note);
            places.push(object);
        }
        json!({
            "kind": anomaly.kind,
            "class": anomaly.class,
            "field": anomaly.field,
            "message": anomaly.message,
            "places": places,
            "calls": anomaly.calls,
        })
    }

    fn coupling_json(&self, coupling: &Coupling) -> Json {
        let mut calls = Vec::new();
        for CallSet { name, place, targets } in &coupling.calls {
            let place = place_json(self.extent, place);
            calls.push(json!({ "name": name, "place": place, "targets": targets }));
        }
        json!({
            "method": coupling.method,
            "variable": coupling.variable,
            "fields": coupling.fields,
            "calls": calls,
        })
    }
}

/// The structural coverage that a run of the user's tests has reached.
pub struct CoverageReport<'a> {
    /// The source files.
    pub extent: &'a Extent,
    /// The names of the criteria that were asked for.
    pub criteria: &'a [&'a str],
    /// Each obligation, with whether the tests have met it.
    pub obligations: Vec<(&'a Obligation, bool)>,
}

/// How far one criterion is met.
struct CriterionCoverage<'a> {
    name: &'static str,
    meaning: &'static str,
    /// How many obligations are met.
    covered: usize,
    uncovered: Vec<&'a Obligation>,
}

impl CriterionCoverage<'_> {
    fn total(&self) -> usize {
        self.covered + self.uncovered.len()
    }
}

impl CoverageReport<'_> {
    fn by_criterion(&self) -> Vec<CriterionCoverage<'_>> {
        let mut criteria = Vec::new();
        for (name, meaning) in CRITERIA {
            if !self.criteria.contains(&name) {
                continue;
            }

            let mut coverage =
                CriterionCoverage { name, meaning, covered: 0, uncovered: Vec::new() };
            for &(obligation, is_met) in &self.obligations {
                if obligation.criterion != name {
                    continue;
                }
                if is_met {
                    coverage.covered += 1;
                } else {
                    coverage.uncovered.push(obligation);
                }
            }
            criteria.push(coverage);
        }
        criteria
    }

    /// Each obligation that is not met, and then a table with a row for each criterion.
    pub fn text(&self) -> String {
        let mut out = String::new();
        let mut table = String::new();
        for criterion in self.by_criterion() {
            // A criterion that asks for nothing gets no row, unless the table would then be empty.
            if criterion.total() == 0 && !self.obligations.is_empty() {
                continue;
            }

            let CriterionCoverage { name, meaning, covered, .. } = criterion;
            for Obligation { description, places, .. } in &criterion.uncovered {
                _ = writeln!(out, "NOT COVERED ({name}) {description}");
                for place in places {
                    let source = self.extent.texts[place.file].line(place.line);
                    _ = writeln!(out, "  {}  {source}", location(self.extent, place));
                }
                out.push('\n');
            }

            let counts = format!("{covered} of {}", criterion.total());
            _ = writeln!(table, "{name:<8}  {counts:>11}  {meaning}");
        }
        out + &table
    }

    pub fn json(&self) -> Json {
        let mut criteria = Vec::new();
        for criterion in self.by_criterion() {
            let uncovered =
                criterion.uncovered.iter().map(|obligation| self.obligation_json(obligation));
            criteria.push(json!({
                "name": criterion.name,
                "total": criterion.total(),
                "covered": criterion.covered,
                "uncovered": uncovered.collect::<Json>(),
            }));
        }
        json!({ "criteria": criteria })
    }

    fn obligation_json(&self, obligation: &Obligation) -> Json {
        let places = obligation.places.iter().map(|place| place_json(self.extent, place));
        json!({ "description": obligation.description, "places": places.collect::<Json>() })
    }
}
