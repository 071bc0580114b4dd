//! A report as one page that needs nothing else.
//!
//! All text goes through `escaped`, or as JSON to a script that only sets `textContent`. Tests are such data, and a
//! few hundred at a time become rows.

mod source;

use std::fmt::Write;

use pertinent_syntax::{Diagnostic, Sources, Span};
use serde_json::{Value as Json, json};

use super::text::{finding_text, summary_text};
use super::verdict_name;
use crate::picture::escaped;
use crate::provenance::GENERATOR;
use crate::result::{Account, Case, Outcome, Picture, Report, Run, Shade};
use crate::{Style, counted, render};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// The runs of a report, gathered into one list of each thing.
struct Page<'a> {
    report: &'a Report,
    sources: &'a Sources,
    summary: String,
    /// As the terminal has them, each with a headline.
    failures: Vec<String>,
    /// What they contradict.
    blamed: Vec<(Span, String)>,
    hypotheses: Vec<&'a str>,
    /// Their tests are positions among the page's tests.
    cases: Vec<Case>,
    /// The cells of each test's row.
    tests: Vec<Json>,
}

impl Report {
    /// It needs [`Detail::Page`](crate::result::Detail::Page).
    pub fn html(&self, sources: &Sources, diagnostics: &[Diagnostic]) -> String {
        let mut page = Page {
            report: self,
            sources,
            summary: String::new(),
            failures: Vec::new(),
            blamed: Vec::new(),
            hypotheses: Vec::new(),
            cases: Vec::new(),
            tests: Vec::new(),
        };
        for run in &self.runs {
            page.add(run);
        }
        if let Some(replay) = &self.replay {
            _ = write!(page.summary, "replay: {replay}");
        }
        page.html(diagnostics)
    }
}

impl Shade {
    fn name(self) -> &'static str {
        ["infeasible", "covered", "unreached", "failed"][self as usize]
    }
}

/// Text in which backquotes enclose source.
fn with_code(text: &str) -> String {
    let part = |(at, part)| {
        if at % 2 == 0 { escaped(part) } else { format!("<code>{}</code>", escaped(part)) }
    };
    text.split('`').enumerate().map(part).collect()
}

/// The word by which the page's script knows an outcome, and the reason for the outcome.
fn outcome_words(outcome: &Outcome) -> (&'static str, Option<&str>) {
    match outcome {
        Outcome::Passed => ("passed", None),
        Outcome::Failed => ("failed", None),
        Outcome::Undecided(reason) => ("undecided", Some(reason)),
        Outcome::NotJudged(reason) => ("unjudged", Some(reason)),
        Outcome::NotRun(reason) => ("skipped", Some(reason)),
    }
}

impl<'a> Page<'a> {
    fn add(&mut self, run: &'a Run) {
        let prefix = run.title.as_ref().map(|title| format!("{title}: ")).unwrap_or_default();
        _ = write!(self.summary, "{prefix}{}", summary_text(run));
        for finding in run.findings().into_iter().filter(|finding| !finding.is_minor) {
            self.failures
                .push(format!("{prefix}{}", finding_text(finding, self.sources, Style::Plain)));
            // The text of a transition system may be far too long for a page.
            if !matches!(run.account, Account::Reactive(_)) {
                self.blamed.extend(finding.places.first().cloned());
            }
        }
        for hypothesis in run.hypotheses() {
            if !self.hypotheses.contains(&hypothesis.as_str()) {
                self.hypotheses.push(hypothesis);
            }
        }
        let first_test = self.tests.len();
        self.cases.extend(run.cases.iter().map(|case| Case {
            description: format!("{prefix}{}", case.description),
            reason: case.reason.clone(),
            tests: case.tests.iter().map(|position| first_test + position).collect(),
            ..*case
        }));
        for test in &run.tests {
            let (outcome, reason) = outcome_words(&test.outcome);
            let parts = [run.title.as_deref(), Some(&test.about), reason];
            let about: Vec<&str> =
                parts.into_iter().flatten().filter(|part| !part.is_empty()).collect();
            self.tests.push(json!([test.number, outcome, about.join("; "), test.formula]));
        }
    }

    fn failures(&self) -> String {
        let failure = |text: &String| {
            let (headline, rest) = text.split_once('\n').unwrap_or((text, ""));
            format!(
                "<article><h3>{}</h3><pre>{}</pre></article>\n",
                escaped(headline),
                escaped(rest.trim_matches('\n'))
            )
        };
        self.failures.iter().map(failure).collect()
    }

    fn cases(&self, is_wanted: impl Fn(&Case) -> bool, last: &str) -> String {
        let mut rows = String::new();
        for (at, case) in self.cases.iter().enumerate().filter(|(_, case)| is_wanted(case)) {
            let place = case.span.map(|span| {
                let line = self.sources.locate(span).line;
                format!(r##"<a href="#line-{}-{line}">line {line}</a>"##, span.file.index())
            });
            let tests = match case.tests.len() {
                0 => escaped(&case.reason),
                count => {
                    format!(r##"<a href="#tests" data-case="{at}">{}</a>"##, counted(count, "test"))
                }
            };
            let (shade, description) = (case.shade.name(), with_code(&case.description));
            _ = writeln!(
                rows,
                r#"<tr id="case-{at}"><td><span class="{shade}">{shade}</span><td>{description}<td>{}<td>{tests}"#,
                place.unwrap_or_default()
            );
        }
        if rows.is_empty() {
            rows
        } else {
            format!(
                "<table class=\"cases\"><thead><tr><th>Status<th>Case<th>Where<th>{last}<tbody>\n{rows}</table>"
            )
        }
    }

    fn html(&self, diagnostics: &[Diagnostic]) -> String {
        let hypotheses: String =
            self.hypotheses.iter().map(|text| format!("<li>{}\n", with_code(text))).collect();
        let warning = |diagnostic| {
            format!("<pre>{}</pre>\n", escaped(&render(self.sources, diagnostic, Style::Plain)))
        };
        let picture = |Picture { caption, svg }: &Picture| {
            format!("<figure><figcaption>{caption}</figcaption>{svg}</figure>")
        };
        let is_reached = |case: &Case| matches!(case.shade, Shade::Covered | Shade::Failed);
        let sections = [
            ("failures", "Failures", self.failures()),
            ("warnings", "Warnings", diagnostics.iter().map(warning).collect()),
            ("specification", "Specification", source::coloured(self)),
            (
                "hypotheses",
                "Hypotheses",
                if hypotheses.is_empty() {
                    hypotheses
                } else {
                    format!(
                        "<p>A pass means that the program is right if these hold.<ul>{hypotheses}</ul>"
                    )
                },
            ),
            ("unreached", "Not reached", self.cases(|case| !is_reached(case), "Why")),
            ("cases", "Cases", self.cases(is_reached, "Tests")),
            ("picture", "Picture", self.report.pictures.iter().map(picture).collect()),
            ("tests", "Tests", include_str!("html/tests.html").to_owned()),
        ];
        let (mut links, mut body) = (String::new(), String::new());
        for (id, title, content) in sections.iter().filter(|(.., content)| !content.is_empty()) {
            _ = write!(links, r##"<a href="#{id}">{title}</a>"##);
            _ = writeln!(body, "<section id=\"{id}\"><h2>{title}</h2>\n{content}</section>");
        }
        let data = json!({
            "tests": self.tests,
            "cases": Vec::from_iter(self.cases.iter().map(|case| json!([case.description, case.tests]))),
        });
        format!(
            "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">\n\
             {GENERATOR}\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n<title>{shout}: {title}</title>\n<style>{style}</style>\n\
             <nav>{links}<input id=\"filter\" type=\"search\" placeholder=\"Filter cases and tests\" aria-label=\"Filter cases and tests\"></nav>\n\
             <main><header><h1><span class=\"{verdict}\">{shout}</span> {title}</h1><pre>{summary}</pre></header>\n{body}</main>\n\
             <script id=\"data\" type=\"application/json\">{data}</script>\n<script type=\"module\">{script}</script></html>\n",
            verdict = verdict_name(self.report.verdict()),
            shout = verdict_name(self.report.verdict()).to_uppercase(),
            title = escaped(&self.report.subject),
            summary = escaped(&self.summary),
            style = include_str!("html/page.css"),
            data = data.to_string().replace('<', "\\u003c"),
            script = include_str!("html/page.mjs"),
        )
    }
}
