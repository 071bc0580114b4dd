//! Anomalies, couplings and structural coverage, each with the lines that it is about.

use std::fmt::Write;

use pertinent_program::{Anomaly, CRITERIA, CallSet, Coupling, Extent, Obligation, Place};
use serde_json::{Value as Json, json};

use crate::counted;

fn location(extent: &Extent, place: &Place) -> String {
    format!("{}:{}", extent.texts[place.file].label, place.line)
}

fn quoted(extent: &Extent, place: &Place) -> String {
    format!("  {}  {}", location(extent, place), extent.texts[place.file].line(place.line))
}

fn place_json(extent: &Extent, place: &Place) -> Json {
    let text = &extent.texts[place.file];
    json!({ "file": text.label, "line": place.line, "source": text.line(place.line) })
}

fn joined<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    names.into_iter().map(String::as_str).collect::<Vec<_>>().join(", ")
}

pub struct AnalysisReport<'a> {
    pub extent: &'a Extent,
    pub anomalies: &'a [Anomaly],
    pub couplings: &'a [Coupling],
}

impl AnalysisReport<'_> {
    pub fn text(&self, with_couplings: bool) -> String {
        let mut out = String::new();
        for Anomaly { kind, class, message, places, calls, .. } in self.anomalies {
            _ = writeln!(out, "{kind} in {class}: {message}");
            places.iter().for_each(|(place, what)| {
                _ = writeln!(out, "  {}  {what}", location(self.extent, place))
            });
            _ = writeln!(out, "  to see it: {}\n", calls.join("; "));
        }
        for Coupling { method, variable, fields, calls } in
            self.couplings.iter().filter(|_| with_couplings)
        {
            _ = writeln!(out, "coupling in {method}, through {} of `{variable}`", joined(fields));
            for CallSet { name, place, targets } in calls {
                _ = writeln!(
                    out,
                    "  {}  {variable}.{name} runs {}",
                    location(self.extent, place),
                    joined(targets)
                );
            }
            out.push('\n');
        }
        let files = self.extent.texts.iter().filter(|text| text.is_subject()).count();
        let anomalies = if self.anomalies.len() == 1 { "anomaly" } else { "anomalies" };
        _ = writeln!(
            out,
            "{} {anomalies} and {} in {}",
            self.anomalies.len(),
            counted(self.couplings.len(), "coupling sequence"),
            counted(files, "file")
        );
        out
    }

    pub fn json(&self) -> Json {
        let noted = |(place, what): &(Place, String)| {
            let mut own = place_json(self.extent, place);
            own["what"] = json!(what);
            own
        };
        let anomaly = |Anomaly { kind, class, field, message, places, calls }: &Anomaly| json!({ "kind": kind, "class": class, "field": field, "message": message, "places": Json::from_iter(places.iter().map(noted)), "calls": calls });
        let call = |CallSet { name, place, targets }: &CallSet| json!({ "name": name, "place": place_json(self.extent, place), "targets": targets });
        let coupling = |Coupling { method, variable, fields, calls }: &Coupling| json!({ "method": method, "variable": variable, "fields": fields, "calls": Json::from_iter(calls.iter().map(call)) });
        json!({ "anomalies": Json::from_iter(self.anomalies.iter().map(anomaly)), "couplings": Json::from_iter(self.couplings.iter().map(coupling)) })
    }
}

pub struct CoverageReport<'a> {
    pub extent: &'a Extent,
    pub criteria: &'a [&'a str],
    /// Each with whether it is met.
    pub obligations: Vec<(&'a Obligation, bool)>,
}

impl CoverageReport<'_> {
    /// Each criterion's name and meaning, how many obligations it has, and those that are not met.
    fn criteria(&self) -> impl Iterator<Item = (&str, &str, usize, Vec<&Obligation>)> {
        CRITERIA.into_iter().filter(|(name, _)| self.criteria.contains(name)).map(
            |(name, meaning)| {
                let own = self.obligations.iter().filter(|(own, _)| own.criterion == name);
                (
                    name,
                    meaning,
                    own.clone().count(),
                    own.filter(|(_, is_met)| !is_met).map(|(own, _)| *own).collect(),
                )
            },
        )
    }

    pub fn text(&self) -> String {
        let (mut out, mut table) = (String::new(), String::new());
        for (name, meaning, total, missed) in self.criteria() {
            if total == 0 && !self.obligations.is_empty() {
                continue;
            }
            for Obligation { description, places, .. } in &missed {
                _ = writeln!(out, "NOT COVERED ({name}) {description}");
                places.iter().for_each(|place| _ = writeln!(out, "{}", quoted(self.extent, place)));
                out.push('\n');
            }
            _ = writeln!(
                table,
                "{name:<8}  {:>11}  {meaning}",
                format!("{} of {total}", total - missed.len())
            );
        }
        out + &table
    }

    pub fn json(&self) -> Json {
        let obligation = |own: &Obligation| json!({ "description": own.description, "places": Json::from_iter(own.places.iter().map(|place| place_json(self.extent, place))) });
        let criterion = |(name, _, total, missed): (&str, _, usize, Vec<&Obligation>)| json!({ "name": name, "total": total, "covered": total - missed.len(), "uncovered": Json::from_iter(missed.into_iter().map(obligation)) });
        json!({ "criteria": Json::from_iter(self.criteria().map(criterion)) })
    }
}
