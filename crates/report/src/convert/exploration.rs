//! The result of exploring a class, or of replaying what that has found. Each contract counts as a test.

use std::collections::BTreeSet;
use std::path::Path;

use pertinent_binding::source::Expression;
use pertinent_binding::{Denial, Language};
use pertinent_explore::{
    self as explore, Contract, Exploration, Line, Operation, Replayed, Reply, Stall, Survey,
};
use pertinent_oracle::{Halt, Verdict};

use super::INTERRUPTED;
use crate::counted;
use crate::printable::on_one_line;
use crate::result::{
    Account, Denied, Detail, ExplorationAccount, Finding, Kind, Listing, Outcome, Report, Run,
    Sequence, Step, TestResult, Violation,
};

/// Operations whose denials get a line of the summary.
const SHOWN_DENIALS: usize = 5;
/// The position of the class under test among the survey's types.
const CLASS: usize = 0;

pub struct ExplorationRun<'a> {
    pub exploration: &'a Exploration,
    /// If stored sequences took the place of the search.
    pub replayed: Option<&'a Replayed>,
    pub survey: &'a Survey,
    pub language: Language,
    /// The operations that were left out on purpose, and those that the reference lacks.
    pub excluded: &'a [usize],
    pub unshared: &'a [usize],
    /// Where paths are shown from.
    pub folder: &'a Path,
    /// How many regression tests were written, if they were asked for.
    pub exported: Option<usize>,
    pub is_interrupted: bool,
    pub seconds: f64,
}

impl Report {
    pub fn of_exploration(run: &ExplorationRun, detail: Detail) -> Report {
        let subject = run.survey.short_name(CLASS).to_owned();
        Report { subject, runs: vec![run.result(detail)], replay: None, pictures: Vec::new() }
    }
}

fn happened(reply: &Reply) -> String {
    use explore::Outcome::{Absent, Denied, Ended, Raised, Returned, TimedOut};
    on_one_line(&match &reply.outcome {
        Returned(_) if reply.statement || reply.text.is_empty() => "returned normally".to_owned(),
        Returned(_) => format!("returned {}", reply.text),
        Raised(raised) if raised.message.is_empty() => format!("raised {}", raised.r#type),
        Raised(raised) => format!("raised {}: {}", raised.r#type, raised.message),
        Absent => "could not be made".to_owned(),
        Ended(how, _) => format!("ended the process ({how})"),
        TimedOut => "did not return in time".to_owned(),
        Denied(denial) => format!("was kept from {denial}"),
    })
}

/// The last replies of the program and of the reference, if the fault is that they differ.
fn diverging(finding: &explore::Finding) -> Option<(&Reply, &Reply)> {
    if finding.contract != Contract::Against {
        return None;
    }
    let line = finding.listing.lines.last()?;
    Some((&line.reply, line.reference.as_ref()?))
}

/// Where two results that print alike differ.
fn hidden_difference(finding: &explore::Finding) -> Option<String> {
    let (reply, reference) =
        diverging(finding).filter(|(reply, reference)| reply.text == reference.text)?;
    explore::difference(reply.view()?, reference.view()?).filter(|way| !way.is_empty())
}

/// The names of those operations that are the class's, each once.
fn names<'s>(operations: impl Iterator<Item = &'s Operation>) -> Vec<String> {
    let of_class = operations.filter(|operation| operation.owner == CLASS);
    let mut names: Vec<String> = of_class.map(|operation| operation.name.clone()).collect();
    names.dedup();
    names
}

impl ExplorationRun<'_> {
    fn result(&self, detail: Detail) -> Run {
        let (account, undecided) = (self.account(), self.why_undecided());
        let verdict = if !account.failures.is_empty() {
            Verdict::Fail
        } else if !account.stalls.is_empty() || !undecided.is_empty() || self.has_made_no_object() {
            Verdict::Undecided
        } else {
            Verdict::Pass
        };
        Run {
            title: None,
            verdict,
            halt: self.is_interrupted.then_some(Halt::Interrupted),
            undecided,
            seconds: self.seconds,
            figures: self.figures(&account),
            notes: self.notes(&account),
            footnotes: Vec::new(),
            tests: if detail >= Detail::Tests { self.tests(&account) } else { Vec::new() },
            cases: Vec::new(),
            account: Account::Exploration(account),
        }
    }

    fn has_made_no_object(&self) -> bool {
        self.replayed.is_none() && self.exploration.progress.states == 0
    }

    fn why_undecided(&self) -> Vec<String> {
        let mut reasons = Vec::new();
        if !self.exploration.findings.is_empty() {
            return reasons;
        }
        if self.is_interrupted {
            reasons.push(INTERRUPTED.to_owned());
        }
        let obstacles = self.replayed.iter().flat_map(|replayed| &replayed.obstacles);
        reasons.extend(obstacles.map(|obstacle| {
            on_one_line(&format!("a sequence could not be run, since {obstacle}"))
        }));
        reasons
    }

    fn account(&self) -> ExplorationAccount {
        let Exploration { findings, doubts, stalls, progress, contracts, denials, .. } =
            self.exploration;
        let (never_returned, never_called) = self.missed();
        ExplorationAccount {
            calls: progress.calls,
            states: progress.states,
            contracts: contracts.iter().map(|contract| contract.name()).collect(),
            failures: findings.iter().map(|finding| self.violation(finding)).collect(),
            doubts: doubts.iter().map(|finding| self.violation(finding)).collect(),
            stalls: stalls.iter().map(|stall| self.stall(stall)).collect(),
            denied: denials.values().sum(),
            denials: self.denials(),
            never_returned,
            never_called,
            not_in_reference: names(
                self.unshared.iter().map(|&operation| &self.survey.operations[operation]),
            ),
            exported: self.exported,
        }
    }

    fn sequence(&self, kind: Kind, headline: String, listing: &explore::Listing) -> Sequence {
        let dialect = self.language.dialect();
        let step = |(position, Line { variable, reply, .. }): (usize, &Line)| {
            let call = Expression { source: reply.source.clone(), form: None, method: None };
            let text = match variable {
                Some(name) => dialect.declaration(name, &call),
                None => dialect.statement(&call),
            };
            let is_telling =
                (position >= listing.judged && variable.is_none()) || reply.view().is_none();
            Step { text, happened: is_telling.then(|| happened(reply)) }
        };
        let steps = listing.lines.iter().enumerate().map(step).collect();
        Sequence {
            finding: Finding::new(
                kind,
                headline,
                Listing::of_calls(dialect.comment(), Vec::new(), steps),
            ),
            results: listing
                .lines
                .iter()
                .skip(listing.judged)
                .map(|line| happened(&line.reply))
                .collect(),
        }
    }

    fn violation(&self, found: &explore::Finding) -> Violation {
        let contract = found.contract.name();
        let expected = diverging(found).map(|(_, reference)| happened(reference));
        let place = found.raised.as_ref().and_then(|raised| raised.place.as_ref()).map(|place| {
            let file = Path::new(&place.file);
            format!("{}:{}", file.strip_prefix(self.folder).unwrap_or(file).display(), place.line)
        });
        let remarks = [
            expected.as_ref().map(|expected| format!("the reference {expected}")),
            hidden_difference(found).map(|way| format!("the two differ in their `{way}`")),
            place.as_ref().map(|place| format!("the exception was raised at {place}")),
            Some(format!("contract: {contract}")),
        ];
        let headline = format!("{} {}", found.culprit, found.contract.breach());
        let mut sequence = self.sequence(Kind::Failure, headline, &found.listing);
        sequence.finding.name = contract.to_owned();
        sequence.finding.remarks = remarks.into_iter().flatten().collect();
        Violation { sequence, contract, culprit: found.culprit.clone(), expected, place }
    }

    fn stall(&self, Stall { operation, listing, .. }: &Stall) -> Sequence {
        let headline = format!(
            "{operation} did not come back; if it is meant not to, leave it out with `--exclude`"
        );
        let mut sequence = self.sequence(Kind::Stall, headline, listing);
        sequence.finding.name = "stall".to_owned();
        sequence
    }

    /// The operations of the class that were called and never returned, and those that were never called.
    fn missed(&self) -> (Vec<String>, Vec<String>) {
        let operations = || self.survey.operations.iter().zip(&self.exploration.usage);
        let has_worked = |name: &str| {
            let mut overloads = operations()
                .filter(|(operation, _)| operation.owner == CLASS && operation.name == name);
            overloads.any(|(operation, usage)| {
                usage.returns > 0 || operation.protocol.is_some() || name.starts_with("__")
            })
        };
        let (mut called, mut uncalled) = (Vec::new(), Vec::new());
        for (position, (operation, usage)) in operations().enumerate() {
            let is_left_out =
                self.excluded.contains(&position) || self.unshared.contains(&position);
            if is_left_out || has_worked(&operation.name) {
                continue;
            }
            if usage.calls > 0 { called.push(operation) } else { uncalled.push(operation) }
        }
        (names(called.into_iter()), names(uncalled.into_iter()))
    }

    fn denials(&self) -> Vec<Denied> {
        let Exploration { denials, denied_in_loading, .. } = self.exploration;
        let in_loading = denied_in_loading.iter().map(|denial| Denied {
            operation: None,
            kept_from: denial.to_string(),
            calls: 0,
        });
        let in_calls = denials.iter().map(|((operation, denial), &calls)| Denied {
            operation: Some(self.survey.qualified(*operation)),
            kept_from: denial.to_string(),
            calls,
        });
        in_loading.chain(in_calls).collect()
    }

    fn figures(&self, account: &ExplorationAccount) -> Vec<String> {
        let mut figures = vec![match self.replayed {
            Some(replayed) => counted(replayed.sequences, "sequence"),
            None => counted(account.states, "state"),
        }];
        if !account.failures.is_empty() {
            figures.push(counted(account.failures.len(), "fault"));
        }
        if let Some(Replayed { left_out: count @ 1.., .. }) = self.replayed {
            figures.push(format!("{count} not run"));
        }
        figures.push(counted(account.calls, "call"));
        figures
    }

    fn notes(&self, account: &ExplorationAccount) -> Vec<String> {
        let mut notes = Vec::new();
        for (title, list) in [
            ("contracts", account.contracts.join(", ")),
            ("never returned", account.never_returned.join(", ")),
            ("never called", account.never_called.join(", ")),
            ("not in the reference", account.not_in_reference.join(", ")),
        ] {
            if !list.is_empty() {
                notes.push(format!("{title}: {list}"));
            }
        }
        notes.extend(self.denial_notes(account));
        if self.has_made_no_object() && account.denied == 0 && !self.is_interrupted {
            notes.push(
                "no object could be made: give the constructor's parameters types, or explore a subclass that fills them in"
                    .to_owned(),
            );
        }
        if !account.doubts.is_empty() {
            let explanation = if self.exploration.denied_in_loading.is_empty() {
                "a wrong guess at a type; declare the types, or see"
            } else {
                "what was denied in loading; see"
            };
            let count = counted(account.doubts.len(), "exception");
            notes.push(format!("{count} may come of {explanation} `doubts` under `--format json`"));
        }
        notes
    }

    /// What containment has prevented, with one example for each operation.
    fn denial_notes(&self, account: &ExplorationAccount) -> Vec<String> {
        if account.denials.is_empty() {
            return Vec::new();
        }
        let Exploration { denials, denied_in_loading, .. } = self.exploration;
        let all = denials.keys().map(|(_, denial)| denial).chain(denied_in_loading);
        let flags: BTreeSet<String> =
            all.map(|denial: &Denial| format!("`{}`", denial.flag())).collect();
        let (count, flags) = (counted(account.denied, "call"), Vec::from_iter(flags).join(" and "));
        let mut notes =
            vec![format!("denied: {count}, taken as refused; {flags} would allow more")];

        let mut seen = BTreeSet::new();
        let examples: Vec<&Denied> =
            account.denials.iter().filter(|denied| seen.insert(&denied.operation)).collect();
        for Denied { operation, kept_from, .. } in examples.iter().take(SHOWN_DENIALS) {
            notes.push(format!(
                "  {} was kept from {kept_from}",
                operation.as_deref().unwrap_or("loading the class")
            ));
        }
        if examples.len() > SHOWN_DENIALS {
            notes.push(format!(
                "  and {} more, which `--format json` lists",
                examples.len() - SHOWN_DENIALS
            ));
        }
        notes
    }

    /// One for each failure and each stall, in the order of the run's findings, then one for each unbroken contract.
    fn tests(&self, account: &ExplorationAccount) -> Vec<TestResult> {
        let mut tests = Vec::new();
        let mut add = |name: &str, outcome, finding: Option<&Finding>| {
            let calls = finding
                .iter()
                .flat_map(|finding| &finding.listing.steps)
                .map(|step| step.text.as_str());
            tests.push(TestResult {
                number: tests.len() + 1,
                group: self.survey.short_name(CLASS).to_owned(),
                name: name.to_owned(),
                about: name.to_owned(),
                formula: Vec::from_iter(calls).join("; "),
                outcome,
                finding: finding.is_some().then_some(tests.len()),
            });
        };
        for failure in &account.failures {
            add(failure.contract, Outcome::Failed, Some(&failure.sequence.finding));
        }
        for (stall, Sequence { finding, .. }) in self.exploration.stalls.iter().zip(&account.stalls)
        {
            add(
                &format!("{} comes back", stall.operation),
                Outcome::Undecided(finding.headline.clone()),
                Some(finding),
            );
        }
        for &contract in &account.contracts {
            if account.failures.iter().any(|failure| failure.contract == contract) {
                continue;
            }
            let outcome = if self.is_interrupted {
                Outcome::NotJudged("the search was interrupted".to_owned())
            } else if self.has_made_no_object() {
                Outcome::NotRun("no object could be made".to_owned())
            } else {
                Outcome::Passed
            };
            add(contract, outcome, None);
        }
        tests
    }
}
