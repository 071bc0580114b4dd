//! Pictures, as SVG that needs no other program and as DOT: a class as a net, and a state space.
//!
//! An arrow starts with a horizontal *stub* that carries its label, and then curves to its target.
//! The stubs of a node lie one above another, so no two labels can overlap; only curves may cross.
//! This file holds what both pictures share. Lengths are in pixels, and `y` grows downwards.

mod net;
mod space;

use std::borrow::Cow;
use std::fmt::Write;

use crate::provenance::WRITTEN;

pub use net::Net;
pub use space::StateSpace;

/// The width of a character in the 12-pixel monospaced font of [`STYLE`].
const CHARACTER_WIDTH: f64 = 7.3;
const LINE_HEIGHT: f64 = 18.0;
/// The space around a picture, and between its parts.
const MARGIN: f64 = 20.0;
/// How many characters of a label are drawn, since one long label widens a whole column. The full
/// text is in the label's tooltip.
const LONGEST_LABEL: usize = 44;

const STYLE: &str = "\
    .picture text{font:12px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace;fill:#1c2330}\
    .picture .name{font-weight:bold}\
    .picture .faint{fill:#5d6675}\
    .picture .end{text-anchor:end}\
    .picture .middle{text-anchor:middle}\
    .picture path{fill:none;stroke:#1c2330;stroke-width:1.1}\
    .picture path:hover{stroke:#0a58ca;stroke-width:3}\
    .picture marker path{fill:#1c2330;stroke:none}\
    .picture #grey path{fill:#9aa1ad}\
    .picture .sync{stroke:#9aa1ad;stroke-width:2.5}\
    .picture .uses{stroke-dasharray:2 4}\
    .picture .white{fill:#fff;stroke:#1c2330}\
    .picture .class{fill:#f5f7fa;stroke:#1c2330}\
    .picture .black{fill:#1c2330}\
    .picture .grey{fill:#9aa1ad}\
    .picture .adt{fill:#dfe2e8}\
    .picture .open{stroke-dasharray:5 3}";

/// A text escaped for HTML or XML. Most control characters cannot be written there at all, so they
/// become the replacement character.
pub(crate) fn escaped(text: &str) -> String {
    let is_unwritable = |character: char| match character {
        '\n' | '\t' => false,
        '\u{fffe}' | '\u{ffff}' => true,
        _ => character.is_control(),
    };
    quick_xml::escape::escape(text.replace(is_unwritable, "\u{fffd}")).into_owned()
}

/// As much of a label as is drawn.
fn shortened(label: &str) -> Cow<'_, str> {
    match label.char_indices().nth(LONGEST_LABEL) {
        Some((end, _)) => format!("{}…", &label[..end]).into(),
        None => label.into(),
    }
}

/// The width that the widest of some labels is drawn with.
fn widest<T: AsRef<str>>(labels: impl IntoIterator<Item = T>) -> f64 {
    let lengths = labels.into_iter().map(|label| shortened(label.as_ref()).chars().count());
    lengths.max().unwrap_or(0) as f64 * CHARACTER_WIDTH
}

/// A text as a quoted string of DOT.
fn dot_string(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

/// The coordinates `x` and `y`.
type Point = (f64, f64);
/// A width and a height.
type Size = (f64, f64);

/// The arrowheads at the two ends of a line, each given by its colour.
#[derive(Clone, Copy)]
struct Arrowheads {
    start: Option<&'static str>,
    end: Option<&'static str>,
}

impl Arrowheads {
    const BLACK_AT_END: Arrowheads = Arrowheads { start: None, end: Some("black") };
    const GREY_AT_END: Arrowheads = Arrowheads { start: None, end: Some("grey") };
}

/// An SVG picture in three layers, each of which covers the layers before it. Wherever a method
/// takes a `class`, that is a list of the CSS classes in [`STYLE`].
#[derive(Default)]
struct Canvas {
    background: String,
    lines: String,
    shapes: String,
}

impl Canvas {
    /// Draws a label whose middle is at the height `y`.
    fn text(&mut self, (x, y): Point, class: &str, label: &str) {
        let baseline = y + 4.0;
        let shown = shortened(label);
        let mut content = escaped(&shown);
        if shown != label {
            _ = write!(content, "<title>{}</title>", escaped(label));
        }
        _ = writeln!(
            self.shapes,
            r#"<text x="{x:.0}" y="{baseline:.0}" class="{class}">{content}</text>"#
        );
    }

    /// Draws a rectangle from its top left corner.
    fn rectangle(&mut self, (x, y): Point, (width, height): Size, class: &str) {
        _ = writeln!(
            self.shapes,
            "<rect x=\"{x:.0}\" y=\"{y:.0}\" width=\"{width:.0}\" height=\"{height:.0}\" \
             rx=\"2\" class=\"{class}\"/>"
        );
    }

    /// Draws a line, which `path` describes in SVG's notation.
    fn line(&mut self, path: &str, class: &str, arrowheads: Arrowheads, tooltip: &str) {
        _ = write!(self.lines, r#"<path d="{path}" class="{class}""#);
        if let Some(colour) = arrowheads.start {
            _ = write!(self.lines, r#" marker-start="url(#{colour})""#);
        }
        if let Some(colour) = arrowheads.end {
            _ = write!(self.lines, r#" marker-end="url(#{colour})""#);
        }
        _ = writeln!(self.lines, "><title>{}</title></path>", escaped(tooltip));
    }

    /// The whole picture as an `svg` element. `title` is for screen readers.
    fn finish(self, (width, height): Size, title: &str) -> String {
        let Canvas { background, lines, shapes } = self;
        let title = escaped(title);
        let size = format!(r#"width="{width:.0}" height="{height:.0}""#);
        let markers = arrowhead_marker("black") + &arrowhead_marker("grey");
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"picture\" role=\"img\" \
             aria-label=\"{title}\" {size} viewBox=\"0 0 {width:.0} {height:.0}\">\n\
             <!-- {WRITTEN} -->\n\
             <style>{STYLE}</style><defs>{markers}</defs><rect {size} fill=\"#fff\"/>\n\
             {background}{lines}{shapes}</svg>\n"
        )
    }
}

/// The definition of an arrowhead. [`STYLE`] colours it by its identifier.
fn arrowhead_marker(colour: &str) -> String {
    format!(
        "<marker id=\"{colour}\" viewBox=\"0 0 10 10\" refX=\"9\" refY=\"5\" markerWidth=\"9\" \
         markerHeight=\"9\" markerUnits=\"userSpaceOnUse\" orient=\"auto-start-reverse\">\
         <path d=\"M0 1L10 5L0 9z\"/></marker>"
    )
}

/// The path of an arrow: a stub as far right as `stub_end`, then a curve that arrives horizontally.
fn stub_and_curve((x, y): Point, stub_end: f64, (to_x, to_y): Point) -> String {
    let control_distance = ((to_x - stub_end).abs() / 2.0).min(70.0);
    let first_control = stub_end + control_distance;
    let second_control = to_x - control_distance;
    format!(
        "M{x:.0} {y:.0}H{stub_end:.0}\
         C{first_control:.0} {y:.0} {second_control:.0} {to_y:.0} {to_x:.0} {to_y:.0}"
    )
}
