//! Pictures, as SVG that needs no other program and as DOT: a class as a net, and a state space.
//!
//! Labels lie on level stubs beside their nodes, where no two can overlap. Only the curves between stubs may cross.

mod net;
mod space;

use std::borrow::Cow;
use std::fmt::Write;

use crate::provenance::WRITTEN;

pub use net::Net;
pub use space::StateSpace;

/// The width of a character, and the distance between lines.
const CHARACTER: f64 = 7.3;
const LINE: f64 = 18.0;
/// Characters of a label, beyond which the rest is only in its tooltip.
const LONGEST: usize = 44;

const STYLE: &str = ".picture text{font:12px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace;fill:#1c2330}\
.picture .name{font-weight:bold}.picture .faint{fill:#5d6675}.picture .end{text-anchor:end}.picture .middle{text-anchor:middle}\
.picture path{fill:none;stroke:#1c2330;stroke-width:1.1}.picture path:hover{stroke:#0a58ca;stroke-width:3}\
.picture marker path{fill:#1c2330;stroke:none}.picture #grey path{fill:#9aa1ad}.picture .sync{stroke:#9aa1ad;stroke-width:2.5}\
.picture .uses{stroke-dasharray:2 4}\
.picture .white{fill:#fff;stroke:#1c2330}.picture .class{fill:#f5f7fa;stroke:#1c2330}.picture .black{fill:#1c2330}\
.picture .grey{fill:#9aa1ad}.picture .adt{fill:#dfe2e8}.picture .open{stroke-dasharray:5 3}";

/// Text for HTML or XML, which has no way to write most control characters.
pub(crate) fn escaped(text: &str) -> String {
    let is_unwritable = |own: char| {
        (own.is_control() && !matches!(own, '\n' | '\t')) || matches!(own, '\u{fffe}' | '\u{ffff}')
    };
    quick_xml::escape::escape(text.replace(is_unwritable, "\u{fffd}")).into_owned()
}

fn shortened(text: &str) -> Cow<'_, str> {
    text.char_indices()
        .nth(LONGEST)
        .map_or(text.into(), |(at, _)| format!("{}…", &text[..at]).into())
}

/// That of the widest.
fn width<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> f64 {
    texts.into_iter().map(|text| shortened(text.as_ref()).chars().count()).max().unwrap_or(0) as f64
        * CHARACTER
}

/// A string of DOT.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

type Point = (f64, f64);

#[derive(Default)]
struct Canvas {
    /// Shapes cover the lines, and text covers both.
    background: String,
    lines: String,
    shapes: String,
}

impl Canvas {
    /// `y` is that of its middle.
    fn text(&mut self, (x, y): Point, class: &str, text: &str) {
        let (short, y) = (shortened(text), y + 4.0);
        let tip =
            if short == text { String::new() } else { format!("<title>{}</title>", escaped(text)) };
        _ = writeln!(
            self.shapes,
            r#"<text x="{x:.0}" y="{y:.0}" class="{class}">{}{tip}</text>"#,
            escaped(&short)
        );
    }

    fn rectangle(&mut self, (x, y): Point, (width, height): Point, class: &str) {
        _ = writeln!(
            self.shapes,
            r#"<rect x="{x:.0}" y="{y:.0}" width="{width:.0}" height="{height:.0}" rx="2" class="{class}"/>"#
        );
    }

    /// `heads` are the markers at its start and at its end, if they are not empty.
    fn path(&mut self, course: &str, class: &str, heads: [&str; 2], tip: &str) {
        let markers = ["start", "end"].into_iter().zip(heads).filter(|(_, head)| !head.is_empty());
        let markers: String =
            markers.map(|(end, head)| format!(r#" marker-{end}="url(#{head})""#)).collect();
        _ = writeln!(
            self.lines,
            r#"<path d="{course}" class="{class}"{markers}><title>{}</title></path>"#,
            escaped(tip)
        );
    }

    fn finish(self, (width, height): Point, title: &str) -> String {
        let marker = |id| {
            format!(
                r#"<marker id="{id}" viewBox="0 0 10 10" refX="9" refY="5" markerWidth="9" markerHeight="9" markerUnits="userSpaceOnUse" orient="auto-start-reverse"><path d="M0 1L10 5L0 9z"/></marker>"#
            )
        };
        let size = format!(r#"width="{width:.0}" height="{height:.0}""#);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"picture\" role=\"img\" aria-label=\"{}\" {size} viewBox=\"0 0 {width:.0} {height:.0}\">\n\
             <!-- {WRITTEN} -->\n\
             <style>{STYLE}</style><defs>{}{}</defs><rect {size} fill=\"#fff\"/>\n{}{}{}</svg>\n",
            escaped(title),
            marker("black"),
            marker("grey"),
            self.background,
            self.lines,
            self.shapes
        )
    }
}

/// Level as far as `turn`, then a curve that arrives level.
fn course((x, y): Point, turn: f64, (to_x, to_y): Point) -> String {
    let pull = ((to_x - turn).abs() / 2.0).min(70.0);
    format!(
        "M{x:.0} {y:.0}H{turn:.0}C{:.0} {y:.0} {:.0} {to_y:.0} {to_x:.0} {to_y:.0}",
        turn + pull,
        to_x - pull
    )
}
