//! The specification's text for the page, with each piece in the colour of how it fared.
//!
//! A *highlight* is a span that a coverage case comes from, or that a failure contradicts. Spans
//! nest, as a condition does in its axiom. An inner highlight shows over an outer one, and a
//! contradicted piece shows over all others. Only files that have a highlight are shown.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use pertinent_syntax::{FileId, Span};

use super::Page;
use crate::picture::escaped;
use crate::result::CaseStatus;

struct Highlight {
    span: Span,
    /// The greatest status of all that is known of the span.
    status: CaseStatus,
    /// The position among the page's cases of the case that gave `status`. A failure has none.
    case: Option<usize>,
    /// The lines of the tooltip.
    notes: Vec<String>,
}

impl Highlight {
    /// Some text of the span, as a link to the highlight's case or to the failures.
    fn link(&self, text: &str) -> String {
        let target = match self.case {
            Some(index) => format!("case-{index}"),
            None => "failures".to_owned(),
        };
        let class = self.status.name();
        let tooltip = escaped(&self.notes.join("\n"));
        format!(r##"<a class="{class}" href="#{target}" title="{tooltip}">{}</a>"##, escaped(text))
    }
}

/// A legend and the coloured files, or nothing if there is no highlight.
pub(super) fn coloured(page: &Page) -> String {
    let highlights = highlights(page);
    if highlights.is_empty() {
        return String::new();
    }

    let legend =
        [CaseStatus::Covered, CaseStatus::Failed, CaseStatus::NotReached, CaseStatus::Infeasible]
            .map(|status| format!("<span class=\"{0}\">{0}</span>", status.name()));
    let mut html = format!("<p>{}\n", legend.join(" "));
    for in_file in highlights.chunk_by(|left, right| left.span.file == right.span.file) {
        html += &coloured_file(page, in_file[0].span.file, in_file);
    }
    html
}

/// One highlight for each span, file by file, and in the order in which they are painted.
fn highlights(page: &Page) -> Vec<Highlight> {
    let mut by_span = BTreeMap::<Span, Highlight>::new();
    let mut add = |span: Span, status: CaseStatus, case: Option<usize>, note: &str| {
        let highlight =
            by_span.entry(span).or_insert(Highlight { span, status, case, notes: Vec::new() });
        highlight.notes.push(format!("{}: {note}", status.name()));
        if status > highlight.status {
            highlight.status = status;
            highlight.case = case;
        }
    };

    for (index, case) in page.cases.iter().enumerate() {
        let Some(span) = case.span else { continue };
        // A failure is shown on what it contradicts, and not on all that its tests pass through.
        let status =
            if case.status == CaseStatus::Failed { CaseStatus::Covered } else { case.status };
        add(span, status, Some(index), &case.description);
    }
    for (span, label) in &page.contradicted {
        add(*span, CaseStatus::Failed, None, label);
    }

    let mut highlights: Vec<Highlight> = by_span.into_values().collect();
    highlights.sort_by_key(|Highlight { span, status, .. }| {
        (span.file, *status == CaseStatus::Failed, Reverse(span.range().len()))
    });
    highlights
}

/// One file, in which a later highlight paints over an earlier one.
fn coloured_file(page: &Page, file: FileId, highlights: &[Highlight]) -> String {
    let text = page.sources.text(file);
    let mut highlight_of_byte = vec![None; text.len()];
    for (index, highlight) in highlights.iter().enumerate() {
        highlight_of_byte[highlight.span.range()].fill(Some(index));
    }

    let mut html = format!("<h3>{}</h3><pre class=\"source\">", escaped(page.sources.name(file)));
    let mut line_start = 0;
    for (line, number) in text.trim_end().split('\n').zip(1..) {
        let line_end = line_start + line.len();

        // The indentation is left plain, even inside a span of several lines.
        let mut offset = line_end - line.trim_start().len();
        let indentation = escaped(&text[line_start..offset]);
        _ = write!(html, "<span id=\"line-{}-{number}\">{indentation}", file.index());

        for stretch in highlight_of_byte[offset..line_end].chunk_by(PartialEq::eq) {
            let words = &text[offset..offset + stretch.len()];
            html += &match stretch[0] {
                Some(index) => highlights[index].link(words),
                None => escaped(words),
            };
            offset += stretch.len();
        }

        html += "</span>\n";
        line_start = line_end + 1;
    }
    html + "</pre>\n"
}
