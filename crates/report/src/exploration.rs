//! What exploring a class has found.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use pertinent_binding::source::Expression;
use pertinent_binding::{Denial, Language};
use pertinent_explore::{Contract, Exploration, Finding, Line, Listing, Outcome, Reply, Survey};
use pertinent_oracle::Verdict;
use serde_json::{Value as Json, json};

use crate::counted;
use crate::run::{verdict, write_calls};

const SHOWN: usize = 10;
/// Operations whose denials get a line of the summary.
const SHOWN_DENIALS: usize = 5;

pub struct ExplorationReport<'a> {
    pub exploration: &'a Exploration,
    pub survey: &'a Survey,
    pub language: Language,
    /// The operations that were left out on purpose, and those that the reference lacks.
    pub excluded: &'a [usize],
    pub unshared: &'a [usize],
    /// Where paths are shown from.
    pub folder: &'a Path,
    pub seconds: f64,
}

fn happened(reply: &Reply) -> String {
    let text = match &reply.outcome {
        Outcome::Returned(_) if reply.statement || reply.text.is_empty() => "returned normally".to_owned(),
        Outcome::Returned(_) => format!("returned {}", reply.text),
        Outcome::Raised(raised) if raised.message.is_empty() => format!("raised {}", raised.r#type),
        Outcome::Raised(raised) => format!("raised {}: {}", raised.r#type, raised.message),
        Outcome::Absent => "could not be made".to_owned(),
        Outcome::Ended(how, _) => format!("ended the process ({how})"),
        Outcome::TimedOut => "did not return in time".to_owned(),
        Outcome::Denied(denial) => format!("was kept from {denial}"),
    };
    // The program's text must not break out of its comment, nor steer the terminal.
    text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect()
}

/// The last replies of the program and of the reference, if the fault is that they differ.
fn diverging(finding: &Finding) -> Option<(&Reply, &Reply)> {
    let line = finding.listing.lines.last().filter(|_| finding.contract == Contract::Against)?;
    Some((&line.reply, line.reference.as_ref()?))
}

/// Where two results that print alike differ.
fn hidden_difference(finding: &Finding) -> Option<String> {
    let (own, other) = diverging(finding).filter(|(own, other)| own.text == other.text)?;
    pertinent_explore::difference(own.view()?, other.view()?).filter(|way| !way.is_empty())
}

impl ExplorationReport<'_> {
    pub fn verdict(&self) -> Verdict {
        let Exploration { findings, stalls, progress, .. } = self.exploration;
        match () {
            () if !findings.is_empty() => Verdict::Fail,
            () if !stalls.is_empty() || progress.states == 0 => Verdict::Undecided,
            () => Verdict::Pass,
        }
    }

    fn calls(&self, listing: &Listing) -> Vec<(String, Option<String>)> {
        let dialect = self.language.dialect();
        let line = |(at, Line { variable, reply, .. }): (usize, &Line)| {
            let call = Expression { source: reply.source.clone(), form: None, method: None };
            let source =
                variable.as_ref().map_or_else(|| dialect.statement(&call), |name| dialect.declaration(name, &call));
            let is_telling = (at >= listing.judged && variable.is_none()) || reply.view().is_none();
            (source, is_telling.then(|| happened(reply)))
        };
        listing.lines.iter().enumerate().map(line).collect()
    }

    fn place(&self, finding: &Finding) -> Option<String> {
        let place = finding.raised.as_ref()?.place.as_ref()?;
        let file = Path::new(&place.file);
        Some(format!("{}:{}", file.strip_prefix(self.folder).unwrap_or(file).display(), place.line))
    }

    fn expected(finding: &Finding) -> Option<String> {
        diverging(finding).map(|(_, reference)| happened(reference))
    }

    /// The operations of the class that were called and never returned, and those that were never called.
    fn missed(&self) -> [Vec<&str>; 2] {
        let operations = || self.survey.operations.iter().zip(&self.exploration.usage).enumerate();
        let is_due = |at: &usize| !self.excluded.contains(at) && !self.unshared.contains(at);
        let has_worked = |name: &str| {
            operations().any(|(_, (own, usage))| {
                own.owner == 0
                    && own.name == name
                    && (usage.returns > 0 || own.protocol.is_some() || own.name.starts_with("__"))
            })
        };
        [true, false].map(|was_called| {
            let missed = operations().filter(|(at, (own, usage))| {
                is_due(at) && own.owner == 0 && (usage.calls > 0) == was_called && !has_worked(&own.name)
            });
            let mut names: Vec<&str> = missed.map(|(_, (own, _))| own.name.as_str()).collect();
            names.dedup();
            names
        })
    }

    fn names(&self, operations: &[usize]) -> Vec<&str> {
        let own = operations.iter().map(|&at| &self.survey.operations[at]).filter(|own| own.owner == 0);
        let mut names: Vec<&str> = own.map(|own| own.name.as_str()).collect();
        names.dedup();
        names
    }

    /// The contracts that the class has the operations for.
    fn contracts(&self) -> Vec<&str> {
        self.exploration.contracts.iter().map(|contract| contract.name()).collect()
    }

    fn denied_calls(&self) -> usize {
        self.exploration.denials.values().sum()
    }

    /// The summary's account of what containment has prevented, with one example for each operation.
    fn write_denials(&self, out: &mut String) {
        let Exploration { denials, denied_in_loading, .. } = self.exploration;
        let mut examples: Vec<(String, &Denial)> = Vec::new();
        examples.extend(denied_in_loading.first().map(|denial| ("loading the class".to_owned(), denial)));
        for (operation, denial) in denials.keys() {
            let name = self.survey.qualified(*operation);
            if examples.iter().all(|(known, _)| *known != name) {
                examples.push((name, denial));
            }
        }
        if examples.is_empty() {
            return;
        }
        let all = denials.keys().map(|(_, denial)| denial).chain(denied_in_loading);
        let flags: BTreeSet<String> = all.map(|denial| format!("`{}`", denial.flag())).collect();
        let (count, flags) = (counted(self.denied_calls(), "call"), Vec::from_iter(flags).join(" and "));
        _ = writeln!(out, "denied: {count}, taken as refused; {flags} would allow more");
        for (name, denial) in examples.iter().take(SHOWN_DENIALS) {
            _ = writeln!(out, "  {name} was kept from {denial}");
        }
        if examples.len() > SHOWN_DENIALS {
            _ = writeln!(out, "  and {} more, which `--format json` lists", examples.len() - SHOWN_DENIALS);
        }
    }

    fn denials_json(&self) -> Json {
        let Exploration { denials, denied_in_loading, .. } = self.exploration;
        let entry = |operation: Option<String>, denial: &Denial, calls: usize| json!({ "operation": operation, "kept_from": denial.to_string(), "calls": calls });
        let in_loading = denied_in_loading.iter().map(|denial| entry(None, denial, 0));
        let in_calls = denials
            .iter()
            .map(|((operation, denial), calls)| entry(Some(self.survey.qualified(*operation)), denial, *calls));
        in_loading.chain(in_calls).collect()
    }

    pub fn text(&self) -> String {
        let (mut out, comment) = (String::new(), self.language.dialect().comment());
        let Exploration { findings, doubts, stalls, progress, .. } = self.exploration;
        for finding in findings.iter().take(SHOWN) {
            _ = writeln!(out, "FAIL  {} {}\n", finding.culprit, finding.contract.breach());
            write_calls(&mut out, comment, &self.calls(&finding.listing));
            out.push('\n');
            Self::expected(finding).into_iter().for_each(|expected| _ = writeln!(out, "the reference {expected}"));
            hidden_difference(finding).into_iter().for_each(|way| _ = writeln!(out, "the two differ in their `{way}`"));
            self.place(finding).into_iter().for_each(|place| _ = writeln!(out, "the exception was raised at {place}"));
            _ = writeln!(out, "contract: {}\n", finding.contract.name());
        }
        if findings.len() > SHOWN {
            _ = writeln!(out, "and {} more, which `--format json` lists\n", findings.len() - SHOWN);
        }
        for stall in stalls {
            _ = writeln!(
                out,
                "STALL  {} did not come back; if it is meant not to, leave it out with `--exclude`\n",
                stall.operation
            );
            write_calls(&mut out, comment, &self.calls(&stall.listing));
            out.push('\n');
        }
        _ = write!(out, "{}  {}", verdict(self.verdict()).to_uppercase(), counted(progress.states, "state"));
        _ = if findings.is_empty() { Ok(()) } else { write!(out, ", {}", counted(findings.len(), "fault")) };
        _ = writeln!(
            out,
            ", {}, {:.2} s\ncontracts: {}",
            counted(progress.calls, "call"),
            self.seconds,
            self.contracts().join(", ")
        );
        let [refused, uncalled] = self.missed();
        for (what, names) in [
            ("never returned", refused),
            ("never called", uncalled),
            ("not in the reference", self.names(self.unshared)),
        ] {
            _ = if names.is_empty() { Ok(()) } else { writeln!(out, "{what}: {}", names.join(", ")) };
        }
        self.write_denials(&mut out);
        if progress.states == 0 && self.denied_calls() == 0 {
            out.push_str("no object could be made: give the constructor's parameters types, or explore a subclass that fills them in\n");
        }
        if !doubts.is_empty() && !self.exploration.denied_in_loading.is_empty() {
            let count = counted(doubts.len(), "exception");
            _ = writeln!(out, "{count} may come of what was denied in loading; see `doubts` under `--format json`");
        } else if !doubts.is_empty() {
            let count = counted(doubts.len(), "exception");
            _ = writeln!(
                out,
                "{count} may come of a wrong guess at a type; declare the types, or see `doubts` under `--format json`"
            );
        }
        out
    }

    fn listing_json(&self, listing: &Listing) -> Json {
        let calls: Json = self.calls(listing).into_iter().map(|(call, _)| call).collect();
        let results: Json = listing.lines.iter().skip(listing.judged).map(|line| happened(&line.reply)).collect();
        json!({ "calls": calls, "results": results })
    }

    pub fn json(&self) -> Json {
        let Exploration { findings, doubts, stalls, progress, .. } = self.exploration;
        let finding = |finding: &Finding| {
            let mut object = self.listing_json(&finding.listing);
            (object["contract"], object["culprit"]) = (json!(finding.contract.name()), json!(finding.culprit));
            (object["expected"], object["place"]) = (json!(Self::expected(finding)), json!(self.place(finding)));
            object
        };
        let [refused, uncalled] = self.missed();
        json!({
            "calls": progress.calls,
            "states": progress.states,
            "contracts": self.contracts(),
            "failures": findings.iter().map(finding).collect::<Json>(),
            "doubts": doubts.iter().map(finding).collect::<Json>(),
            "stalls": stalls.iter().map(|stall| self.listing_json(&stall.listing)).collect::<Json>(),
            "denied": self.denied_calls(),
            "denials": self.denials_json(),
            "never_returned": refused,
            "never_called": uncalled,
            "not_in_reference": self.names(self.unshared),
        })
    }
}
