//! The marks by which pertinent knows the files that it wrote, and the one recogniser of them.
//!
//! A command replaces an existing file only if [`is_ours`] holds for it. A mark counts only in its
//! place, so a file that quotes or mentions one is not taken for ours. A byte order mark, other
//! line ends and a formatter's white space make no difference.
//!
//! A file that has no mark, because its format has no comments or because release 0.1 wrote it, is
//! known by its layout. A person's file that copies that layout exactly cannot be told apart.

mod automaton;

use std::io::{self, BufReader, Read};

use pertinent_syntax::suite::annotation;

/// The first comment of exported tests.
pub const EXPORTED: &str =
    "Written by `pertinent export` from a specification. Change that, and export again.";
/// The first comment of regression tests.
pub const EXPLORED: &str =
    "Written by `pertinent explore`. It asserts what the class did then, be that right or wrong.";
/// The first comment of a picture, of a list of purposes, and of a suite that does not have the
/// header of `select`.
pub const WRITTEN: &str = "Written by pertinent, which may replace this file.";
/// The mark in the head of a report's page.
pub(crate) const GENERATOR: &str = r#"<meta name="generator" content="pertinent">"#;

/// How many bytes at the start of a file are searched for a mark. That leaves room for a licence
/// above the mark, and does not read the whole of a large suite.
const START_BYTES: usize = 64 << 10;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Whether pertinent wrote this file.
pub fn is_ours(file: &mut dyn Read) -> io::Result<bool> {
    let mut bytes = Vec::new();
    (&mut *file).take(START_BYTES as u64).read_to_end(&mut bytes)?;
    let is_whole = bytes.len() < START_BYTES;
    let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes);

    // An `.aut` file can be told from a specification only by all its lines.
    if bytes.starts_with(automaton::START.as_bytes()) {
        return Ok(automaton::is_ours(BufReader::new(bytes.chain(file))));
    }

    let start = String::from_utf8_lossy(bytes);
    let dense_start = dense(&start);
    Ok(has_mark_in_first_comments(&start)
        || is_selected_suite(&start, is_whole)
        || is_saved_suite(&start)
        || is_purposes_with_remarks(&start)
        || is_junit(&dense_start)
        || is_page(&dense_start)
        || is_svg(&dense_start)
        || is_dot(&dense_start)
        || is_mutation_report(&dense_start))
}

/// The *dense* form of a text, which lacks what formatters change: white space, case, the kind of
/// quotes, and the slash of an empty tag. The recognisers of markup look only at this form.
fn dense(text: &str) -> String {
    let visible: String = text.split_whitespace().collect();
    visible.to_lowercase().replace('\'', "\"").replace("/>", ">")
}

/// The text of each line of the comments that stand before all else.
fn first_comments(text: &str) -> Vec<&str> {
    let mut comments = Vec::new();
    let mut is_in_block = false;
    for line in text.lines().map(str::trim) {
        let is_line_comment = ["#", "//", ";;"].iter().any(|opener| line.starts_with(opener));
        if is_in_block || line.starts_with("/*") {
            is_in_block = !line.contains("*/");
        } else if !line.is_empty() && !is_line_comment {
            break;
        }
        comments.push(line.trim_start_matches(['#', '/', '*', ';', ' ']));
    }
    comments
}

/// Whether some line of the first comments starts a mark. A tool may have put a licence above the
/// mark, or have wrapped the mark over several lines.
fn has_mark_in_first_comments(text: &str) -> bool {
    let comments = first_comments(text);
    let starts_with_mark = |lines: &[&str], mark: &str| {
        let mut words = lines.iter().flat_map(|line| line.split_whitespace());
        mark.split(' ').all(|word| words.next() == Some(word))
    };

    let mut first_lines = (0..comments.len()).filter(|&index| !comments[index].is_empty());
    first_lines.any(|index| {
        [EXPORTED, EXPLORED, WRITTEN].iter().any(|mark| starts_with_mark(&comments[index..], mark))
    })
}

/// `select` starts a suite with its version and its seed, and ends it with the count of unresolved
/// goals. The end can be checked only if `start` is the whole file.
fn is_selected_suite(start: &str, is_whole: bool) -> bool {
    let mut keys = start.lines().map(|line| annotation(line).map(|(key, _)| key));
    let has_header = keys.next() == Some(Some("version")) && keys.next() == Some(Some("seed"));
    has_header && (!is_whole || keys.any(|key| key == Some("unresolved")))
}

/// Release 0.1 saves a version, and then only tests that give the class of their first object.
fn is_saved_suite(start: &str) -> bool {
    let is_printed_test = |line: &str| {
        let first_object = line.strip_prefix('<').and_then(|event| event.split_once('.'));
        first_object.is_some_and(|(object, _)| object.contains(':')) && !line.contains(";;")
    };
    let lines: Vec<&str> = start.lines().collect();
    match &lines[..] {
        [";;@ version 1", tests @ ..] => {
            !tests.is_empty() && tests.iter().all(|line| is_printed_test(line))
        }
        _ => false,
    }
}

fn is_remark_on_purpose(line: &str) -> bool {
    line.starts_with(";; inconsistent: ") || line.starts_with(";; undecided: ")
}

/// Whether a text is laid out as the list that `purposes` prints. A person's list may be so too.
pub fn is_laid_out_as_purposes(text: &str) -> bool {
    let is_purpose =
        |line: &str| !line.is_empty() && line == line.trim() && !line.starts_with(";;");
    text.lines().all(|line| is_purpose(line) || is_remark_on_purpose(line))
}

/// Only its remarks show that a list with no mark is from `purposes`.
fn is_purposes_with_remarks(start: &str) -> bool {
    start.lines().any(is_remark_on_purpose) && is_laid_out_as_purposes(start)
}

/// The text from its first element on.
fn after_xml_declaration(dense_start: &str) -> &str {
    match dense_start.split_once("?>") {
        Some((declaration, rest)) if declaration.starts_with("<?xml") => rest,
        _ => dense_start,
    }
}

fn is_junit(dense_start: &str) -> bool {
    after_xml_declaration(dense_start).starts_with(r#"<testsuitesname="pertinent"tests="#)
}

/// A page has the generator's mark before its title. Release 0.1 is known by its policy and filter.
fn is_page(dense_start: &str) -> bool {
    let Some(rest) = dense_start.strip_prefix(r#"<!doctypehtml><htmllang="en">"#) else {
        return false;
    };
    let before_title = rest.split("<title>").next().unwrap_or(rest);
    let is_of_first_release = before_title.contains(r#"<metahttp-equiv="content-security-policy""#)
        && rest.contains(r#"<inputid="filter"type="search"placeholder="filtercasesandtests""#);
    before_title.contains(&dense(GENERATOR)) || is_of_first_release
}

/// A picture has the mark just inside its root. Release 0.1 is known by its class and arrowhead.
fn is_svg(dense_start: &str) -> bool {
    let Some((root, content)) = after_xml_declaration(dense_start).split_once('>') else {
        return false;
    };
    let is_of_first_release = root.contains(r#"class="picture"role="img""#)
        && content.contains(r#"<defs><markerid="black"viewbox="001010"refx="9""#);
    root.starts_with("<svg")
        && (content.starts_with(&dense(&format!("<!-- {WRITTEN} -->"))) || is_of_first_release)
}

/// A graph has the mark just inside its braces. Release 0.1 is known by its first attributes.
fn is_dot(dense_start: &str) -> bool {
    let Some((graph, body)) = dense_start.split_once('{') else { return false };
    let is_of_first_release = match graph {
        "digraphnet" => {
            body.starts_with("rankdir=lr;compound=true;subgraphcluster_")
                && (body.contains(r#"[shape=circle,label="",width=0.4,xlabel="#)
                    || body.contains(",style=filled,"))
        }
        "digraphstates" => body.starts_with(r#"rankdir=lr;node[shape=box];0[label="0"#),
        _ => return false,
    };
    body.starts_with(&dense(&format!("// {WRITTEN}"))) || is_of_first_release
}

/// A report for mutation-testing-elements names the framework that wrote it.
fn is_mutation_report(dense_start: &str) -> bool {
    dense_start.starts_with('{')
        && dense_start.contains(r#""schemaversion":"#)
        && dense_start.contains(r#""framework":{"name":"pertinent","version":"#)
}
