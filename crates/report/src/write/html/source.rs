//! The specification's text, with each piece in the colour of how it fared. An inner piece shows over an outer one.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use pertinent_syntax::{FileId, Span};

use super::Page;
use crate::picture::escaped;
use crate::result::Shade;

/// What is known of one piece.
struct Piece {
    shade: Shade,
    notes: Vec<String>,
    case: Option<usize>,
}

fn file(page: &Page, file: FileId, pieces: &[(&Span, &Piece)]) -> String {
    let text = page.sources.text(file);
    let mut owners = vec![None; text.len()];
    pieces.iter().enumerate().for_each(|(at, (span, _))| owners[span.range()].fill(Some(at)));
    let (mut out, mut start) =
        (format!("<h3>{}</h3><pre class=\"source\">", escaped(page.sources.name(file))), 0);
    for (line, number) in text.trim_end().split('\n').zip(1..) {
        let mut at = start + line.len() - line.trim_start().len();
        _ = write!(
            out,
            "<span id=\"line-{}-{number}\">{}",
            file.index(),
            escaped(&text[start..at])
        );
        for run in owners[at..start + line.len()].chunk_by(PartialEq::eq) {
            let words = escaped(&text[at..at + run.len()]);
            _ = match run[0].map(|piece| pieces[piece].1) {
                Some(Piece { shade, notes, case }) => {
                    let target = case
                        .filter(|_| *shade != Shade::Failed)
                        .map_or("failures".to_owned(), |case| format!("case-{case}"));
                    write!(
                        out,
                        r##"<a class="{}" href="#{target}" title="{}">{words}</a>"##,
                        shade.name(),
                        escaped(&notes.join("\n"))
                    )
                }
                None => write!(out, "{words}"),
            };
            at += run.len();
        }
        out.push_str("</span>\n");
        start += line.len() + 1;
    }
    out + "</pre>\n"
}

pub(super) fn coloured(page: &Page) -> String {
    let cases = page.cases.iter().enumerate().filter_map(|(at, case)| {
        // A failure is shown on what it contradicts, and not on all that its tests pass through.
        let shade = if case.shade == Shade::Failed { Shade::Covered } else { case.shade };
        Some((case.span?, shade, &case.description, Some(at)))
    });
    let mut all = BTreeMap::<Span, Piece>::new();
    for (span, shade, note, case) in
        cases.chain(page.blamed.iter().map(|(span, label)| (*span, Shade::Failed, label, None)))
    {
        let piece = all.entry(span).or_insert(Piece { shade, notes: Vec::new(), case });
        piece.notes.push(format!("{}: {note}", shade.name()));
        if shade > piece.shade {
            (piece.shade, piece.case) = (shade, case);
        }
    }
    let mut pieces = Vec::from_iter(&all);
    pieces.sort_by_key(|(span, piece)| {
        (span.file, piece.shade == Shade::Failed, Reverse(span.range().len()))
    });
    let files: String = pieces
        .chunk_by(|one, next| one.0.file == next.0.file)
        .map(|own| file(page, own[0].0.file, own))
        .collect();
    let legend = [Shade::Covered, Shade::Failed, Shade::NotReached, Shade::Infeasible]
        .map(|shade| format!("<span class=\"{0}\">{0}</span>", shade.name()));
    if files.is_empty() { files } else { format!("<p>{}\n{files}", legend.join(" ")) }
}
