//! Diagnostics and pieces of source, with the lines that they point at.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use pertinent_syntax::{Diagnostic, Sources, Span};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value as Json, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    Coloured,
}

impl Style {
    fn renderer(self) -> Renderer {
        if self == Style::Plain { Renderer::plain() } else { Renderer::styled() }
    }
}

/// Lines between two places beyond which each gets a snippet of its own.
const NEAR: usize = 40;

/// Snippets for labelled places, of which the first is the main one.
fn snippets<'a>(
    sources: &'a Sources,
    places: &[(Span, &'a str)],
) -> Vec<Snippet<'a, annotate_snippets::Annotation<'a>>> {
    let mut groups: Vec<Vec<(usize, Span, &str)>> = Vec::new();
    for (at, &(span, label)) in places.iter().enumerate() {
        let is_near = |group: &&mut Vec<(usize, Span, &str)>| {
            group[0].1.file == span.file
                && sources.locate(group[0].1).line.abs_diff(sources.locate(span).line) <= NEAR
        };
        match groups.iter_mut().find(is_near) {
            Some(group) => group.push((at, span, label)),
            None => groups.push(vec![(at, span, label)]),
        }
    }
    let snippet = |group: Vec<(usize, Span, &'a str)>| {
        let (start, end) = (
            group.iter().map(|(_, span, _)| span.start).min(),
            group.iter().map(|(_, span, _)| span.end).max(),
        );
        let lines = sources.lines_of(Span {
            file: group[0].1.file,
            start: start.unwrap_or(0),
            end: end.unwrap_or(0),
        });
        let annotations = group.into_iter().map(|(at, span, label)| {
            let kind = if at == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            kind.span((span.start - lines.start) as usize..(span.end - lines.start) as usize)
                .label(Some(label).filter(|label| !label.is_empty()))
        });
        Snippet::source(sources.slice(lines))
            .path(sources.name(lines.file))
            .line_start(sources.locate(lines).line)
            .annotations(annotations)
    };
    groups.into_iter().map(snippet).collect()
}

pub fn render(sources: &Sources, diagnostic: &Diagnostic, style: Style) -> String {
    let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
    let main = diagnostic.span.map(|span| (span, diagnostic.label.as_str()));
    let places: Vec<(Span, &str)> = main
        .into_iter()
        .chain(diagnostic.related.iter().map(|(span, label)| (*span, label.as_str())))
        .collect();
    let group =
        Group::with_title(level.primary_title(&diagnostic.message).id(diagnostic.code.name()))
            .elements(snippets(sources, &places))
            .elements(diagnostic.help.iter().map(|help| Level::HELP.message(help)));
    style.renderer().render(&[group])
}

/// Labelled places with no title.
pub fn excerpts(sources: &Sources, places: &[(Span, &str)], style: Style) -> String {
    style.renderer().render(&[Group::with_level(Level::ERROR).elements(snippets(sources, places))])
}

/// Where something is written. All three are null if it is written nowhere
#[derive(Clone, Default, Serialize, JsonSchema)]
pub(crate) struct Position {
    file: Option<String>,
    line: Option<usize>,
    column: Option<usize>,
}

impl Position {
    pub(crate) fn of(sources: &Sources, span: Option<Span>) -> Position {
        let Some(span) = span else { return Position::default() };
        let location = sources.locate(span);
        Position {
            file: Some(location.file),
            line: Some(location.line),
            column: Some(location.column),
        }
    }
}

/// A labelled place in an input
#[derive(Clone, Serialize, JsonSchema)]
pub struct Reason {
    label: String,
    #[serde(flatten)]
    position: Position,
}

impl Reason {
    pub(crate) fn all(sources: &Sources, places: &[(Span, String)]) -> Vec<Reason> {
        let reason = |(span, label): &(Span, String)| Reason {
            label: label.clone(),
            position: Position::of(sources, Some(*span)),
        };
        places.iter().map(reason).collect()
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Severity {
    Error,
    Warning,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct DiagnosticRecord<'a> {
    severity: Severity,
    code: &'a str,
    message: &'a str,
    label: &'a str,
    help: Option<&'a str>,
    related: Vec<Reason>,
    #[serde(flatten)]
    position: Position,
}

pub fn diagnostics_json(sources: &Sources, diagnostics: &[Diagnostic]) -> Json {
    let record = |diagnostic: &Diagnostic| {
        json!(DiagnosticRecord {
            severity: if diagnostic.is_error() { Severity::Error } else { Severity::Warning },
            code: diagnostic.code.name(),
            message: &diagnostic.message,
            label: &diagnostic.label,
            help: diagnostic.help.as_deref(),
            related: Reason::all(sources, &diagnostic.related),
            position: Position::of(sources, diagnostic.span),
        })
    };
    diagnostics.iter().map(record).collect()
}
