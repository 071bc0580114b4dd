//! Writes a report as one HTML page that needs no other file.
//!
//! Text from the specification or the program cannot become markup: it goes through `escaped`, or
//! as JSON to a script that only sets `textContent`. The tests go to that script, which makes rows
//! of a few hundred at a time, so that a large suite does not make the page slow.

mod source;

use std::fmt::Write;

use pertinent_syntax::{Diagnostic, Sources, Span};
use serde_json::{Value as Json, json};

use super::text::{finding_text, summary_text};
use super::verdict_name;
use crate::picture::escaped;
use crate::provenance::GENERATOR;
use crate::result::{
    Account, CaseStatus, CoverageCase, Picture, Report, RunResult, TestResult, TestStatus,
};
use crate::{Style, counted, render};

/// The content security policy. The page may load nothing, and has only its inline parts.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// What the page shows, gathered from all the runs of a report.
struct Page<'a> {
    report: &'a Report,
    sources: &'a Sources,
    summary: String,
    /// The findings as the terminal shows them. The first line of each is its headline.
    findings: Vec<String>,
    /// For each finding, the main piece of the specification that it contradicts, with a label.
    contradicted: Vec<(Span, String)>,
    hypotheses: Vec<&'a str>,
    /// The `tests` of each case are positions in `test_rows`.
    cases: Vec<CoverageCase>,
    /// The cells of each test's row.
    test_rows: Vec<Json>,
}

impl Report {
    /// The report as a page. It must have been made with
    /// [`Detail::Page`](crate::result::Detail::Page).
    pub fn html(&self, sources: &Sources, diagnostics: &[Diagnostic]) -> String {
        let mut page = Page {
            report: self,
            sources,
            summary: String::new(),
            findings: Vec::new(),
            contradicted: Vec::new(),
            hypotheses: Vec::new(),
            cases: Vec::new(),
            test_rows: Vec::new(),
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

impl CaseStatus {
    /// The word that the page shows for the status, which is also its CSS class.
    fn name(self) -> &'static str {
        match self {
            CaseStatus::Infeasible => "infeasible",
            CaseStatus::Covered => "covered",
            CaseStatus::NotReached => "unreached",
            CaseStatus::Failed => "failed",
        }
    }
}

/// HTML for a text in which backquotes enclose source.
fn with_code(text: &str) -> String {
    let mut html = String::new();
    for (index, part) in text.split('`').enumerate() {
        let is_code = index % 2 == 1;
        if is_code {
            _ = write!(html, "<code>{}</code>", escaped(part));
        } else {
            html += &escaped(part);
        }
    }
    html
}

/// The cells of a test's row, in the order that the page's script expects.
fn test_row(run: &RunResult, test: &TestResult) -> Json {
    let (status, reason) = match &test.status {
        TestStatus::Passed => ("passed", ""),
        TestStatus::Failed => ("failed", ""),
        TestStatus::Undecided(reason) => ("undecided", reason.as_str()),
        TestStatus::NotJudged(reason) => ("unjudged", reason.as_str()),
        TestStatus::NotRun(reason) => ("skipped", reason.as_str()),
    };
    let mut about = vec![run.title.as_deref().unwrap_or_default(), &test.about, reason];
    about.retain(|part| !part.is_empty());
    json!([test.number, status, about.join("; "), test.formula])
}

impl<'a> Page<'a> {
    fn add(&mut self, run: &'a RunResult) {
        let prefix = run.title.as_ref().map(|title| format!("{title}: ")).unwrap_or_default();
        _ = write!(self.summary, "{prefix}{}", summary_text(run));

        for finding in run.findings().into_iter().filter(|finding| !finding.is_minor) {
            let text = finding_text(finding, self.sources, Style::Plain);
            self.findings.push(format!("{prefix}{text}"));
            // A file with a contradicted piece is shown in full, and the text of a transition
            // system may be far too long for a page.
            if !matches!(run.account, Account::Reactive(_)) {
                self.contradicted.extend(finding.places.first().cloned());
            }
        }

        for hypothesis in run.hypotheses() {
            if !self.hypotheses.contains(&hypothesis.as_str()) {
                self.hypotheses.push(hypothesis);
            }
        }

        let first_row = self.test_rows.len();
        self.cases.extend(run.cases.iter().map(|case| CoverageCase {
            description: format!("{prefix}{}", case.description),
            reason: case.reason.clone(),
            tests: case.tests.iter().map(|position| first_row + position).collect(),
            ..*case
        }));
        self.test_rows.extend(run.tests.iter().map(|test| test_row(run, test)));
    }

    fn findings_html(&self) -> String {
        let mut html = String::new();
        for text in &self.findings {
            let (headline, details) = text.split_once('\n').unwrap_or((text, ""));
            let headline = escaped(headline);
            let details = escaped(details.trim_matches('\n'));
            _ = writeln!(html, "<article><h3>{headline}</h3><pre>{details}</pre></article>");
        }
        html
    }

    fn warnings_html(&self, diagnostics: &[Diagnostic]) -> String {
        let mut html = String::new();
        for diagnostic in diagnostics {
            let text = render(self.sources, diagnostic, Style::Plain);
            _ = writeln!(html, "<pre>{}</pre>", escaped(&text));
        }
        html
    }

    fn hypotheses_html(&self) -> String {
        if self.hypotheses.is_empty() {
            return String::new();
        }
        let items: String =
            self.hypotheses.iter().map(|text| format!("<li>{}\n", with_code(text))).collect();
        format!("<p>A pass means that the program is right if these hold.<ul>{items}</ul>")
    }

    /// A table of the cases that have one of some statuses, or nothing if there is no such case.
    fn cases_html(&self, statuses: [CaseStatus; 2], last_heading: &str) -> String {
        let mut rows = String::new();
        for (index, case) in self.cases.iter().enumerate() {
            if statuses.contains(&case.status) {
                rows += &self.case_row(index, case);
            }
        }
        if rows.is_empty() {
            return String::new();
        }
        format!(
            "<table class=\"cases\"><thead><tr><th>Status<th>Case<th>Where<th>{last_heading}\
             <tbody>\n{rows}</table>"
        )
    }

    fn case_row(&self, index: usize, case: &CoverageCase) -> String {
        let status = case.status.name();
        let description = with_code(&case.description);
        let place = match case.span {
            Some(span) => {
                let line = self.sources.locate(span).line;
                format!(r##"<a href="#line-{}-{line}">line {line}</a>"##, span.file.index())
            }
            None => String::new(),
        };
        let tests = if case.tests.is_empty() {
            escaped(&case.reason)
        } else {
            let count = counted(case.tests.len(), "test");
            format!(r##"<a href="#tests" data-case="{index}">{count}</a>"##)
        };
        format!(
            "<tr id=\"case-{index}\"><td><span class=\"{status}\">{status}</span>\
             <td>{description}<td>{place}<td>{tests}\n"
        )
    }

    fn pictures_html(&self) -> String {
        let figure = |Picture { caption, svg }: &Picture| {
            format!("<figure><figcaption>{caption}</figcaption>{svg}</figure>")
        };
        self.report.pictures.iter().map(figure).collect()
    }

    /// The JSON that the page's script reads.
    fn script_data(&self) -> String {
        let cases: Vec<Json> =
            self.cases.iter().map(|case| json!([case.description, case.tests])).collect();
        let data = json!({ "tests": self.test_rows, "cases": cases });
        // A `</script>` inside a string would end the element that holds the data.
        data.to_string().replace('<', "\\u003c")
    }

    fn html(&self, diagnostics: &[Diagnostic]) -> String {
        use CaseStatus::{Covered, Failed, Infeasible, NotReached};
        let sections = [
            ("failures", "Failures", self.findings_html()),
            ("warnings", "Warnings", self.warnings_html(diagnostics)),
            ("specification", "Specification", source::coloured(self)),
            ("hypotheses", "Hypotheses", self.hypotheses_html()),
            ("unreached", "Not reached", self.cases_html([Infeasible, NotReached], "Why")),
            ("cases", "Cases", self.cases_html([Covered, Failed], "Tests")),
            ("picture", "Picture", self.pictures_html()),
            ("tests", "Tests", include_str!("html/tests.html").to_owned()),
        ];

        let mut links = String::new();
        let mut body = String::new();
        for (id, title, content) in sections {
            if !content.is_empty() {
                _ = write!(links, r##"<a href="#{id}">{title}</a>"##);
                _ = writeln!(body, "<section id=\"{id}\"><h2>{title}</h2>\n{content}</section>");
            }
        }

        let verdict = verdict_name(self.report.verdict());
        format!(
            "<!doctype html>\n\
             <html lang=\"en\"><meta charset=\"utf-8\">\
             <meta name=\"viewport\" content=\"width=device-width\">\n\
             {GENERATOR}\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
             <title>{verdict_in_capitals}: {title}</title>\n\
             <style>{style}</style>\n\
             <nav>{links}<input id=\"filter\" type=\"search\" \
             placeholder=\"Filter cases and tests\" aria-label=\"Filter cases and tests\"></nav>\n\
             <main><header><h1><span class=\"{verdict}\">{verdict_in_capitals}</span> {title}</h1>\
             <pre>{summary}</pre></header>\n\
             {body}</main>\n\
             <script id=\"data\" type=\"application/json\">{data}</script>\n\
             <script type=\"module\">{script}</script></html>\n",
            verdict_in_capitals = verdict.to_uppercase(),
            title = escaped(&self.report.subject),
            summary = escaped(&self.summary),
            style = include_str!("html/page.css"),
            data = self.script_data(),
            script = include_str!("html/page.mjs"),
        )
    }
}
