//! A run as one page that needs nothing else.
//!
//! All text goes through `escaped`, or as JSON to a script that only sets `textContent`. Tests are such data, and a
//! few hundred at a time become rows.

mod classes;
mod source;

use std::fmt::Write;

use pertinent_oracle::Verdict;
use pertinent_syntax::{Diagnostic, Sources, Span};
use serde_json::json;

use crate::picture::escaped;
use crate::provenance::GENERATOR;
use crate::run::verdict;
use crate::{Style, counted, render};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// How a piece of the specification fared. A later one takes the place of an earlier on the same text.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Shade {
    Infeasible,
    Covered,
    NotReached,
    Failed,
}

/// A goal or a subdomain.
pub(crate) struct Case {
    pub description: String,
    pub span: Option<Span>,
    pub shade: Shade,
    /// Why it has no test.
    pub reason: String,
    /// Positions among the page's tests.
    pub tests: Vec<usize>,
}

pub(crate) struct TestRow {
    pub number: usize,
    pub outcome: &'static str,
    pub about: String,
    pub formula: String,
}

pub(crate) struct Page<'a> {
    pub sources: &'a Sources,
    pub title: String,
    pub verdict: Verdict,
    pub summary: String,
    /// As the terminal has them, each with a headline.
    pub failures: Vec<String>,
    /// What they contradict.
    pub blamed: Vec<(Span, String)>,
    pub hypotheses: Vec<String>,
    pub cases: Vec<Case>,
    pub tests: Vec<TestRow>,
    /// Each with its caption.
    pub pictures: Vec<(&'static str, String)>,
}

impl Shade {
    fn name(self) -> &'static str {
        ["infeasible", "covered", "unreached", "failed"][self as usize]
    }
}

/// Text in which backquotes enclose source.
fn with_code(text: &str) -> String {
    let part = |(at, part)| if at % 2 == 0 { escaped(part) } else { format!("<code>{}</code>", escaped(part)) };
    text.split('`').enumerate().map(part).collect()
}

impl Page<'_> {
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
                count => format!(r##"<a href="#tests" data-case="{at}">{}</a>"##, counted(count, "test")),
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
            format!("<table class=\"cases\"><thead><tr><th>Status<th>Case<th>Where<th>{last}<tbody>\n{rows}</table>")
        }
    }

    pub(crate) fn html(&self, diagnostics: &[Diagnostic]) -> String {
        let hypotheses: String = self.hypotheses.iter().map(|text| format!("<li>{}\n", with_code(text))).collect();
        let warning = |own| format!("<pre>{}</pre>\n", escaped(&render(self.sources, own, Style::Plain)));
        let picture =
            |(caption, svg): &(&str, String)| format!("<figure><figcaption>{caption}</figcaption>{svg}</figure>");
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
                    format!("<p>A pass means that the program is right if these hold.<ul>{hypotheses}</ul>")
                },
            ),
            ("unreached", "Not reached", self.cases(|case| !is_reached(case), "Why")),
            ("cases", "Cases", self.cases(is_reached, "Tests")),
            ("picture", "Picture", self.pictures.iter().map(picture).collect()),
            ("tests", "Tests", include_str!("html/tests.html").to_owned()),
        ];
        let (mut links, mut body) = (String::new(), String::new());
        for (id, title, content) in sections.iter().filter(|(.., content)| !content.is_empty()) {
            _ = write!(links, r##"<a href="#{id}">{title}</a>"##);
            _ = writeln!(body, "<section id=\"{id}\"><h2>{title}</h2>\n{content}</section>");
        }
        let data = json!({
            "tests": Vec::from_iter(self.tests.iter().map(|test| json!([test.number, test.outcome, test.about, test.formula]))),
            "cases": Vec::from_iter(self.cases.iter().map(|case| json!([case.description, case.tests]))),
        });
        format!(
            "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">\n\
             {GENERATOR}\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n<title>{shout}: {title}</title>\n<style>{style}</style>\n\
             <nav>{links}<input id=\"filter\" type=\"search\" placeholder=\"Filter cases and tests\" aria-label=\"Filter cases and tests\"></nav>\n\
             <main><header><h1><span class=\"{verdict}\">{shout}</span> {title}</h1><pre>{summary}</pre></header>\n{body}</main>\n\
             <script id=\"data\" type=\"application/json\">{data}</script>\n<script type=\"module\">{script}</script></html>\n",
            verdict = verdict(self.verdict),
            shout = verdict(self.verdict).to_uppercase(),
            title = escaped(&self.title),
            summary = escaped(&self.summary),
            style = include_str!("html/page.css"),
            data = data.to_string().replace('<', "\\u003c"),
            script = include_str!("html/page.mjs"),
        )
    }
}
