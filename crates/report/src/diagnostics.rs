//! Diagnostics and pieces of source, as text with the lines that they point at, and as JSON.
//!
//! A *place* is a span of an input file with a label. The doc comments of the types that derive
//! `JsonSchema` are descriptions in `docs/output.schema.json`.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use pertinent_syntax::{Diagnostic, Sources, Span};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value as Json, json};

/// Places that are more lines apart than this get a snippet each, with its own file name and line.
const NEARBY_LINES: usize = 40;

/// Whether text may have a terminal's colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    Coloured,
}

impl Style {
    fn renderer(self) -> Renderer {
        match self {
            Style::Plain => Renderer::plain(),
            Style::Coloured => Renderer::styled(),
        }
    }
}

/// A diagnostic with its code, the source that it points at, and its help.
pub fn render(sources: &Sources, diagnostic: &Diagnostic, style: Style) -> String {
    let mut places = Vec::new();
    if let Some(span) = diagnostic.span {
        places.push((span, diagnostic.label.as_str()));
    }
    places.extend(diagnostic.related.iter().map(|(span, label)| (*span, label.as_str())));

    let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
    let title = level.primary_title(&diagnostic.message).id(diagnostic.code.name());
    let group = Group::with_title(title)
        .elements(snippets(sources, &places))
        .elements(diagnostic.help.iter().map(|help| Level::HELP.message(help)));
    style.renderer().render(&[group])
}

/// The source of some places, with no title. The first place is the main one.
pub fn excerpts(sources: &Sources, places: &[(Span, &str)], style: Style) -> String {
    let group = Group::with_level(Level::ERROR).elements(snippets(sources, places));
    style.renderer().render(&[group])
}

/// A place that a snippet underlines.
struct Underline<'a> {
    span: Span,
    label: &'a str,
    kind: AnnotationKind,
}

/// One snippet for each cluster of places that lie near each other.
fn snippets<'a>(
    sources: &'a Sources,
    places: &[(Span, &'a str)],
) -> Vec<Snippet<'a, Annotation<'a>>> {
    let are_near = |first: Span, second: Span| {
        first.file == second.file
            && sources.locate(first).line.abs_diff(sources.locate(second).line) <= NEARBY_LINES
    };

    let mut clusters: Vec<Vec<Underline>> = Vec::new();
    for (index, &(span, label)) in places.iter().enumerate() {
        let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
        let underline = Underline { span, label, kind };
        match clusters.iter_mut().find(|cluster| are_near(cluster[0].span, span)) {
            Some(cluster) => cluster.push(underline),
            None => clusters.push(vec![underline]),
        }
    }
    clusters.into_iter().map(|cluster| snippet(sources, cluster)).collect()
}

/// The whole lines that hold some places of one file. There must be at least one place.
fn snippet<'a>(sources: &'a Sources, cluster: Vec<Underline<'a>>) -> Snippet<'a, Annotation<'a>> {
    let mut extent = cluster[0].span;
    for underline in &cluster {
        extent.start = extent.start.min(underline.span.start);
        extent.end = extent.end.max(underline.span.end);
    }
    let lines = sources.lines_of(extent);

    let annotations = cluster.into_iter().map(|Underline { span, label, kind }| {
        let range = (span.start - lines.start) as usize..(span.end - lines.start) as usize;
        let label = if label.is_empty() { None } else { Some(label) };
        kind.span(range).label(label)
    });
    Snippet::source(sources.slice(lines))
        .path(sources.name(lines.file))
        .line_start(sources.locate(lines).line)
        .annotations(annotations)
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
#[schemars(rename = "Reason")]
pub struct PlaceRecord {
    label: String,
    #[serde(flatten)]
    position: Position,
}

impl PlaceRecord {
    pub(crate) fn all(sources: &Sources, places: &[(Span, String)]) -> Vec<PlaceRecord> {
        let record = |(span, label): &(Span, String)| PlaceRecord {
            label: label.clone(),
            position: Position::of(sources, Some(*span)),
        };
        places.iter().map(record).collect()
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
    related: Vec<PlaceRecord>,
    #[serde(flatten)]
    position: Position,
}

/// The `diagnostics` array that the JSON of every command has.
pub fn diagnostics_json(sources: &Sources, diagnostics: &[Diagnostic]) -> Json {
    let record = |diagnostic: &Diagnostic| {
        json!(DiagnosticRecord {
            severity: if diagnostic.is_error() { Severity::Error } else { Severity::Warning },
            code: diagnostic.code.name(),
            message: &diagnostic.message,
            label: &diagnostic.label,
            help: diagnostic.help.as_deref(),
            related: PlaceRecord::all(sources, &diagnostic.related),
            position: Position::of(sources, diagnostic.span),
        })
    };
    diagnostics.iter().map(record).collect()
}
