//! Writes a report as text for a terminal.
//!
//! JUnit XML and the page show findings and summaries in the same words. Long lists are cut, so
//! that the summary stays in view, and each cut says that JSON has the rest.

use std::fmt::Write;

use pertinent_oracle::{Halt, Verdict};
use pertinent_syntax::Sources;

use super::verdict_name;
use crate::printable::shortened;
use crate::result::{Finding, FindingKind, Listing, Report, RunResult};
use crate::{Style, counted, excerpts};

/// How many faults are printed, and likewise how many findings that are no fault.
const SHOWN_FINDINGS: usize = 10;
/// How many calls of one finding are printed. From a longer listing, the middle is left out.
const SHOWN_CALLS: usize = 80;
/// How many of the printed calls are from the start. Most are from the end, where the fault is.
const SHOWN_FIRST_CALLS: usize = SHOWN_CALLS / 4;
/// How many of the last lines of a traceback, and of the program's output, are printed.
const SHOWN_LINES: usize = 20;
/// The comments beside calls line up, except beside a call of this width or more, which would push
/// them all far to the right.
const WIDE_CALL: usize = 48;

impl Report {
    /// The findings and the summary of each run, and then the command that replays the failures.
    pub fn text(&self, sources: &Sources, style: Style) -> String {
        let mut out = String::new();
        let has_several_runs = self.runs.len() > 1;
        for run in &self.runs {
            write_run(&mut out, run, sources, style);
            if has_several_runs {
                out.push('\n');
            }
        }
        if has_several_runs {
            self.write_overall_verdict(&mut out);
        }
        if let Some(replay) = &self.replay {
            _ = writeln!(out, "replay: {replay}");
        }
        out
    }

    fn write_overall_verdict(&self, out: &mut String) {
        let verdict = verdict_name(self.verdict()).to_uppercase();
        _ = write!(out, "{verdict}  {}", counted(self.runs.len(), "run"));

        let failing_runs = self.runs.iter().filter(|run| run.verdict == Verdict::Fail);
        let titles: Vec<&str> = failing_runs.filter_map(|run| run.title.as_deref()).collect();
        if !titles.is_empty() {
            _ = write!(out, ", with faults in {}", titles.join("; "));
        }
        out.push('\n');
    }
}

fn write_run(out: &mut String, run: &RunResult, sources: &Sources, style: Style) {
    if let Some(title) = &run.title {
        _ = writeln!(out, "== {title}");
    }

    let (faults, mut others): (Vec<_>, Vec<_>) =
        run.findings().into_iter().partition(|finding| finding.is_fault());
    others.retain(|finding| !finding.is_minor);
    // Later timeouts are nearly always the same hang again.
    others.dedup_by(|later, earlier| {
        later.kind == FindingKind::Timeout && earlier.kind == FindingKind::Timeout
    });
    for findings in [faults, others] {
        for finding in findings.iter().take(SHOWN_FINDINGS) {
            out.push_str(&finding_text(finding, sources, style));
        }
        if findings.len() > SHOWN_FINDINGS {
            let hidden = findings.len() - SHOWN_FINDINGS;
            _ = writeln!(out, "and {hidden} more, which `--format json` lists\n");
        }
    }

    out.push_str(&summary_text(run));
    for line in &run.footnotes {
        _ = writeln!(out, "{line}");
    }
}

/// The verdict, with what was run and what that covers.
pub(super) fn summary_text(run: &RunResult) -> String {
    let ending = match run.halt {
        Some(Halt::Interrupted) => "interrupted after ",
        Some(Halt::OutOfTime) => "out of time after ",
        None => "",
    };
    let verdict = verdict_name(run.verdict).to_uppercase();
    let mut out = format!("{verdict}  {}, {ending}{:.2} s\n", run.figures.join(", "), run.seconds);
    for line in run.undecided.iter().chain(&run.notes) {
        _ = writeln!(out, "{line}");
    }
    out
}

/// The text of a finding. Its first line is the headline, and it ends with a blank line.
pub(super) fn finding_text(finding: &Finding, sources: &Sources, style: Style) -> String {
    let label = match finding.kind {
        FindingKind::Failure => "FAIL",
        FindingKind::Flaky => "FLAKY",
        FindingKind::Timeout => "TIMEOUT",
        FindingKind::Stall => "STALL",
        FindingKind::Inconclusive => "INCONCLUSIVE",
    };
    let mut out = format!("{label}  {}\n\n", finding.headline);
    write_listing(&mut out, &finding.listing);
    out.push('\n');

    let listing_end = out.len();
    for remark in &finding.remarks {
        _ = writeln!(out, "{remark}");
    }
    if !finding.places.is_empty() {
        let places: Vec<_> =
            finding.places.iter().map(|(span, label)| (*span, label.as_str())).collect();
        _ = writeln!(out, "{}", excerpts(sources, &places, style));
    }
    if !is_traceback_in_remarks(finding) {
        write_program_text(&mut out, "traceback, outermost first:", &finding.traceback.join("\n"));
    }
    write_program_text(&mut out, "the program printed:", &finding.printed);

    let has_text_after_listing = out.len() > listing_end;
    if has_text_after_listing {
        out.push('\n');
    }
    out
}

/// Writes the set-up and the calls, each call with a comment that says what it did.
fn write_listing(out: &mut String, Listing { comment, setup, lines }: &Listing) {
    for line in setup.iter().flat_map(|statement| statement.lines()) {
        _ = writeln!(out, "    {line}");
    }

    let hidden_count = lines.len().saturating_sub(SHOWN_CALLS);
    let hidden = SHOWN_FIRST_CALLS..SHOWN_FIRST_CALLS + hidden_count;
    let widths = lines.iter().map(|line| line.text.chars().count());
    let width = widths.filter(|&width| width < WIDE_CALL).max().unwrap_or(0);

    for (position, line) in lines.iter().enumerate() {
        if !hidden.contains(&position) {
            let text = line.text.replace('\n', "\n    ");
            if let (Some(comment), Some(happened)) = (comment, &line.happened) {
                _ = writeln!(out, "    {text:<width$}    {comment} {happened}");
            } else {
                _ = writeln!(out, "    {text}");
            }
        } else if position == hidden.start {
            let gap = match comment {
                Some(comment) => format!("{comment} ... {}", counted(hidden_count, "call")),
                None => format!("... {}", counted(hidden_count, "event")),
            };
            _ = writeln!(out, "    {gap}, which `--format json` lists");
        }
    }
}

/// A traceback of one frame adds nothing to a remark that names its place.
fn is_traceback_in_remarks(finding: &Finding) -> bool {
    let [frame] = &finding.traceback[..] else { return false };
    let place = frame.rsplit_once(" in ").map_or(frame.as_str(), |(place, _)| place);
    finding.remarks.iter().any(|remark| remark.ends_with(place))
}

/// Writes the end of a text that came from the program, unless it is blank.
fn write_program_text(out: &mut String, heading: &str, text: &str) {
    let lines: Vec<&str> = text.trim_end().lines().collect();
    if lines.is_empty() {
        return;
    }

    _ = writeln!(out, "{heading}");
    let hidden = lines.len().saturating_sub(SHOWN_LINES);
    if hidden > 0 {
        _ = writeln!(out, "    ... {}, which `--format json` lists", counted(hidden, "line"));
    }
    for line in &lines[hidden..] {
        _ = writeln!(out, "    {}", shortened(&line.replace('\t', "    ")));
    }
}
