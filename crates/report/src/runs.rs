//! The outcome of a command that may have made several runs, one for each implementation of a class.

use std::fmt::Write;

use pertinent_oracle::Verdict;
use serde_json::{Value as Json, json};

use crate::{RunReport, Style, counted};

pub struct Runs<'a> {
    /// At least one.
    pub runs: Vec<RunReport<'a>>,
    /// The command that runs the failures again.
    pub replay: Option<String>,
}

impl Runs<'_> {
    pub fn verdict(&self) -> Verdict {
        let has = |verdict| self.runs.iter().any(|run| run.summary.verdict() == verdict);
        [Verdict::Fail, Verdict::Undecided].into_iter().find(|&verdict| has(verdict)).unwrap_or(Verdict::Pass)
    }

    pub fn text(&self, style: Style) -> String {
        let mut out = String::new();
        for run in &self.runs {
            run.title.iter().for_each(|title| _ = writeln!(out, "== {title}"));
            out.push_str(&run.text(style));
            out.extend((self.runs.len() > 1).then_some('\n'));
        }
        if self.runs.len() > 1 {
            let failing = self.runs.iter().filter(|run| run.summary.verdict() == Verdict::Fail);
            let failing: Vec<&str> = failing.filter_map(|run| run.title).collect();
            _ = write!(
                out,
                "{}  {}",
                crate::run::verdict(self.verdict()).to_uppercase(),
                counted(self.runs.len(), "run")
            );
            _ = if failing.is_empty() {
                writeln!(out)
            } else {
                writeln!(out, ", with faults in {}", failing.join("; "))
            };
        }
        self.replay.iter().for_each(|replay| _ = writeln!(out, "replay: {replay}"));
        out
    }

    /// The first run's, with the counts and the lists of all.
    pub fn json(&self) -> Json {
        let each: Vec<Json> = self.runs.iter().map(RunReport::json).collect();
        let mut all = each[0].clone();
        if each.len() == 1 {
            return all;
        }
        for key in ["tests", "calls", "failed", "diverted", "missed_purpose", "cut_short", "skipped", "unchanged"] {
            all[key] = json!(each.iter().filter_map(|run| run[key].as_u64()).sum::<u64>());
        }
        for key in ["failures", "timeouts", "increments"] {
            all[key] = each.iter().filter_map(|run| run[key].as_array()).flatten().cloned().collect();
        }
        if let Some(failures) = all["failures"].as_array_mut() {
            failures.sort_by_key(|failure| failure["calls"].as_array().map(Vec::len));
        }
        let outline = |(run, json): (&RunReport, &Json)| {
            let implementations: Vec<_> = run.binding.classes.iter().map(|class| &class.implementation).collect();
            json!({ "implementations": implementations, "verdict": json["verdict"], "tests": json["tests"], "calls": json["calls"] })
        };
        all["runs"] = self.runs.iter().zip(&each).map(outline).collect();
        all
    }
}
