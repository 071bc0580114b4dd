//! Converts the exploration of a class, or a replay of what an exploration found, into a report.
//!
//! Exploring needs no specification. It calls the class's operations in sequences, and checks
//! general *contracts*, such as that equal objects have equal hashes. With `--against`, a second
//! class is the *reference* whose replies must be the same. Each contract counts as one test.

use std::collections::BTreeSet;
use std::path::Path;

use pertinent_binding::Language;
use pertinent_binding::source::Expression;
use pertinent_explore::{
    self as explore, Contract, Exploration, ExploredReply, Replayed, SpeltCall, Stall, Survey,
    SurveyedOperation,
};
use pertinent_oracle::{Halt, Verdict};

use super::INTERRUPTED;
use crate::counted;
use crate::printable::on_one_line;
use crate::result::{
    Account, Denied, Detail, ExplorationAccount, Finding, FindingKind, Listing, ListingLine,
    Report, RunResult, Sequence, TestResult, TestStatus, Violation,
};

/// How many operations get a line of the summary for what they were denied. JSON lists them all.
const SHOWN_DENIALS: usize = 5;
/// The position of the class under test among the survey's types.
const CLASS: usize = 0;

/// Everything that the report of an exploration is made from.
pub struct ExplorationRun<'a> {
    pub exploration: &'a Exploration,
    /// What came of the stored sequences, if those took the place of the search.
    pub replayed: Option<&'a Replayed>,
    /// The types and the operations that the driver found in the program.
    pub survey: &'a Survey,
    pub language: Language,
    /// The operations that the user left out, as positions in the survey.
    pub excluded: &'a [usize],
    /// The operations that the reference lacks, as positions in the survey.
    pub unshared: &'a [usize],
    /// The folder that paths are shown relative to.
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

/// What a call did, for the comment beside it.
fn describe_reply(reply: &ExploredReply) -> String {
    use explore::CallEnding::{Absent, Denied, Ended, Raised, Returned, TimedOut};
    let description = match &reply.outcome {
        Returned(_) if reply.statement || reply.text.is_empty() => "returned normally".to_owned(),
        Returned(_) => format!("returned {}", reply.text),
        Raised(raised) if raised.message.is_empty() => format!("raised {}", raised.r#type),
        Raised(raised) => format!("raised {}: {}", raised.r#type, raised.message),
        Absent => "could not be made".to_owned(),
        Ended(how, _) => format!("ended the process ({how})"),
        TimedOut => "did not return in time".to_owned(),
        Denied(denial) => format!("was kept from {denial}"),
    };
    on_one_line(&description)
}

/// The last replies of the program and of the reference, if the fault is that they differ.
fn diverging_replies(
    finding: &explore::ContractViolation,
) -> Option<(&ExploredReply, &ExploredReply)> {
    if finding.contract != Contract::Against {
        return None;
    }
    let line = finding.listing.lines.last()?;
    Some((&line.reply, line.reference.as_ref()?))
}

/// The part in which the results of the program and of the reference differ, if they print alike.
fn hidden_difference(finding: &explore::ContractViolation) -> Option<String> {
    let (reply, reference) = diverging_replies(finding)?;
    if reply.text != reference.text {
        return None;
    }
    explore::difference(reply.view()?, reference.view()?).filter(|part| !part.is_empty())
}

/// The names of the operations that belong to the class under test. Overloads are named once.
fn names_in_class<'s>(operations: impl IntoIterator<Item = &'s SurveyedOperation>) -> Vec<String> {
    let of_class = operations.into_iter().filter(|operation| operation.owner == CLASS);
    let mut names: Vec<String> = of_class.map(|operation| operation.name.clone()).collect();
    names.dedup();
    names
}

impl ExplorationRun<'_> {
    fn result(&self, detail: Detail) -> RunResult {
        let account = self.account();
        let undecided = self.why_undecided();
        let verdict = if !account.failures.is_empty() {
            Verdict::Fail
        } else if !account.stalls.is_empty() || !undecided.is_empty() || self.has_made_no_object() {
            Verdict::Undecided
        } else {
            Verdict::Pass
        };

        RunResult {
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

    /// Why a run that has found no violation is still no pass.
    fn why_undecided(&self) -> Vec<String> {
        let mut reasons = Vec::new();
        if !self.exploration.findings.is_empty() {
            return reasons;
        }

        if self.is_interrupted {
            reasons.push(INTERRUPTED.to_owned());
        }
        if let Some(replayed) = self.replayed {
            for obstacle in &replayed.obstacles {
                reasons
                    .push(on_one_line(&format!("a sequence could not be run, since {obstacle}")));
            }
        }
        reasons
    }

    fn account(&self) -> ExplorationAccount {
        let Exploration { findings, doubts, stalls, progress, contracts, denials, .. } =
            self.exploration;
        let unshared = self.unshared.iter().map(|&index| &self.survey.operations[index]);
        let (never_returned, never_called) = self.operations_that_never_worked();

        ExplorationAccount {
            calls: progress.calls,
            states: progress.states,
            contracts: contracts.iter().map(|contract| contract.name()).collect(),
            failures: findings.iter().map(|finding| self.violation(finding)).collect(),
            doubts: doubts.iter().map(|finding| self.violation(finding)).collect(),
            stalls: stalls.iter().map(|stall| self.stall(stall)).collect(),
            denied: denials.values().sum(),
            denials: self.denials(),
            never_returned: names_in_class(never_returned),
            never_called: names_in_class(never_called),
            not_in_reference: names_in_class(unshared),
            exported: self.exported,
        }
    }

    /// The calls of a finding as source, with the results of the calls that a contract judges.
    fn sequence(
        &self,
        kind: FindingKind,
        headline: String,
        listing: &explore::SpeltSequence,
    ) -> Sequence {
        let mut lines = Vec::new();
        let mut results = Vec::new();
        for (position, line) in listing.lines.iter().enumerate() {
            let is_judged = position >= listing.judged;
            lines.push(self.listing_line(line, is_judged));
            if is_judged {
                results.push(describe_reply(&line.reply));
            }
        }

        let listing = Listing::of_calls(self.language.dialect().comment(), Vec::new(), lines);
        Sequence { finding: Finding::new(kind, headline, listing), results }
    }

    fn listing_line(
        &self,
        SpeltCall { variable, reply, .. }: &SpeltCall,
        is_judged: bool,
    ) -> ListingLine {
        let dialect = self.language.dialect();
        let call = Expression { source: reply.source.clone(), form: None, method: None };
        let text = match variable {
            Some(name) => dialect.declaration(name, &call),
            None => dialect.statement(&call),
        };

        let has_returned = reply.view().is_some();
        let is_worth_a_comment = !has_returned || (is_judged && variable.is_none());
        ListingLine { text, happened: is_worth_a_comment.then(|| describe_reply(reply)) }
    }

    fn violation(&self, found: &explore::ContractViolation) -> Violation {
        let contract = found.contract.name();
        let expected = diverging_replies(found).map(|(_, reference)| describe_reply(reference));
        let place = self.place_of_exception(found);

        let mut remarks = Vec::new();
        if let Some(expected) = &expected {
            remarks.push(format!("the reference {expected}"));
        }
        if let Some(part) = hidden_difference(found) {
            remarks.push(format!("the two differ in their `{part}`"));
        }
        if let Some(place) = &place {
            remarks.push(format!("the exception was raised at {place}"));
        }
        remarks.push(format!("contract: {contract}"));

        let headline = format!("{} {}", found.culprit, found.contract.breach());
        let mut sequence = self.sequence(FindingKind::Failure, headline, &found.listing);
        sequence.finding.name = contract.to_owned();
        sequence.finding.remarks = remarks;
        Violation { sequence, contract, culprit: found.culprit.clone(), expected, place }
    }

    /// The file and the line at which a violation's exception was raised, if it has one.
    fn place_of_exception(&self, found: &explore::ContractViolation) -> Option<String> {
        let place = found.raised.as_ref()?.place.as_ref()?;
        let file = Path::new(&place.file);
        let relative_file = file.strip_prefix(self.folder).unwrap_or(file);
        Some(format!("{}:{}", relative_file.display(), place.line))
    }

    fn stall(&self, Stall { operation, listing, .. }: &Stall) -> Sequence {
        let headline = format!(
            "{operation} did not come back; if it is meant not to, leave it out with `--exclude`"
        );
        let mut sequence = self.sequence(FindingKind::Stall, headline, listing);
        sequence.finding.name = "stall".to_owned();
        sequence
    }

    /// The operations that were called and never returned, and those that were never called.
    fn operations_that_never_worked(&self) -> (Vec<&SurveyedOperation>, Vec<&SurveyedOperation>) {
        let mut never_returned = Vec::new();
        let mut never_called = Vec::new();
        let operations = self.survey.operations.iter().zip(&self.exploration.usage);
        for (index, (operation, usage)) in operations.enumerate() {
            let is_left_out = self.excluded.contains(&index) || self.unshared.contains(&index);
            if is_left_out || self.counts_as_working(&operation.name) {
                continue;
            }
            if usage.calls > 0 {
                never_returned.push(operation);
            } else {
                never_called.push(operation);
            }
        }
        (never_returned, never_called)
    }

    /// Whether any overload of the class's method has returned. A special method, such as an
    /// equality or Python's `__iter__`, is never reported as one that did not work.
    fn counts_as_working(&self, name: &str) -> bool {
        let operations = self.survey.operations.iter().zip(&self.exploration.usage);
        let mut overloads =
            operations.filter(|(operation, _)| operation.owner == CLASS && operation.name == name);
        overloads.any(|(operation, usage)| {
            usage.returns > 0 || operation.protocol.is_some() || name.starts_with("__")
        })
    }

    /// What containment has prevented, first while the class was loading and then in calls.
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

    /// The parts of the summary line.
    fn figures(&self, account: &ExplorationAccount) -> Vec<String> {
        let mut figures = vec![match self.replayed {
            Some(replayed) => counted(replayed.sequences, "sequence"),
            None => counted(account.states, "state"),
        }];
        if !account.failures.is_empty() {
            figures.push(counted(account.failures.len(), "fault"));
        }
        if let Some(replayed) = self.replayed
            && replayed.left_out > 0
        {
            figures.push(format!("{} not run", replayed.left_out));
        }
        figures.push(counted(account.calls, "call"));
        figures
    }

    /// The lines under the summary line.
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

        // A denial or an interruption would be the likelier reason that there is no object.
        if self.has_made_no_object() && account.denied == 0 && !self.is_interrupted {
            notes.push(
                "no object could be made: give the constructor's parameters types, \
                 or explore a subclass that fills them in"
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

    /// Lines that say what containment has prevented, with one example for each operation.
    fn denial_notes(&self, account: &ExplorationAccount) -> Vec<String> {
        if account.denials.is_empty() {
            return Vec::new();
        }

        let Exploration { denials, denied_in_loading, .. } = self.exploration;
        let all_denials = denials.keys().map(|(_, denial)| denial).chain(denied_in_loading);
        let flags: BTreeSet<String> =
            all_denials.map(|denial| format!("`{}`", denial.flag())).collect();
        let flags = Vec::from_iter(flags).join(" and ");
        let count = counted(account.denied, "call");
        let mut notes =
            vec![format!("denied: {count}, taken as refused; {flags} would allow more")];

        let mut seen = BTreeSet::new();
        let examples: Vec<&Denied> =
            account.denials.iter().filter(|denied| seen.insert(&denied.operation)).collect();
        for Denied { operation, kept_from, .. } in examples.iter().take(SHOWN_DENIALS) {
            let operation = operation.as_deref().unwrap_or("loading the class");
            notes.push(format!("  {operation} was kept from {kept_from}"));
        }
        if examples.len() > SHOWN_DENIALS {
            let hidden = examples.len() - SHOWN_DENIALS;
            notes.push(format!("  and {hidden} more, which `--format json` lists"));
        }
        notes
    }

    /// One test for each failure and each stall, then one for each contract that is not broken.
    fn tests(&self, account: &ExplorationAccount) -> Vec<TestResult> {
        let mut tests = Vec::new();
        for failure in &account.failures {
            let finding = Some(&failure.sequence.finding);
            tests.push(self.test(tests.len(), failure.contract, TestStatus::Failed, finding));
        }
        for (stall, sequence) in self.exploration.stalls.iter().zip(&account.stalls) {
            let name = format!("{} comes back", stall.operation);
            let status = TestStatus::Undecided(sequence.finding.headline.clone());
            tests.push(self.test(tests.len(), &name, status, Some(&sequence.finding)));
        }
        for &contract in &account.contracts {
            if account.failures.iter().all(|failure| failure.contract != contract) {
                tests.push(self.test(tests.len(), contract, self.status_if_unbroken(), None));
            }
        }
        tests
    }

    /// The test at `position`. The tests with findings come first and in the order of the run's
    /// findings, so a test's position is also the position of its finding.
    fn test(
        &self,
        position: usize,
        name: &str,
        status: TestStatus,
        finding: Option<&Finding>,
    ) -> TestResult {
        let calls: Vec<&str> = match finding {
            Some(finding) => finding.listing.lines.iter().map(|line| line.text.as_str()).collect(),
            None => Vec::new(),
        };
        TestResult {
            number: position + 1,
            group: self.survey.short_name(CLASS).to_owned(),
            name: name.to_owned(),
            about: name.to_owned(),
            formula: calls.join("; "),
            status,
            finding: finding.is_some().then_some(position),
        }
    }

    /// The status of a contract of which no violation was found.
    fn status_if_unbroken(&self) -> TestStatus {
        if self.is_interrupted {
            TestStatus::NotJudged("the search was interrupted".to_owned())
        } else if self.has_made_no_object() {
            TestStatus::NotRun("no object could be made".to_owned())
        } else {
            TestStatus::Passed
        }
    }
}
