//! Compares what a command printed with the lines that a transcript expects, and mends those lines.
//!
//! In an expected line, `[..]` stands for any text, and a line `...` stands for any lines. Blank
//! lines and lines of progress count on neither side. A last line `[exit N]` is the status, which
//! no pattern stands for.

const ANY_TEXT: &str = "[..]";
const ANY_LINES: &str = "...";

/// How the lines start that show progress. They depend on the machine's speed.
const PROGRESS: [&str; 5] = ["exploring: ", "mutating: ", "testing: ", "found: ", "shrinking what"];

/// The lines of a command's output, apart from the line of its status.
struct Output<'t> {
    lines: Vec<&'t str>,
    status: Option<&'t str>,
}

impl<'t> Output<'t> {
    fn of(text: &'t str) -> Self {
        let is_progress = |line: &str| PROGRESS.iter().any(|start| line.starts_with(start));
        let mut lines: Vec<&str> =
            text.trim_end().lines().map(str::trim_end).filter(|line| !is_progress(line)).collect();
        let status = lines.pop_if(|line| line.starts_with("[exit "));
        Output { lines, status }
    }

    fn non_blank_lines(&self) -> Vec<&'t str> {
        self.lines.iter().copied().filter(|line| !line.is_empty()).collect()
    }
}

pub fn matches(expected: &str, printed: &str) -> bool {
    let expected = Output::of(expected);
    let printed = Output::of(printed);
    expected.status == printed.status
        && lines_match(&expected.non_blank_lines(), &printed.non_blank_lines())
}

fn line_matches(pattern: &str, line: &str) -> bool {
    let Some((prefix, rest_of_pattern)) = pattern.split_once(ANY_TEXT) else {
        return pattern == line;
    };
    let Some(rest) = line.strip_prefix(prefix) else { return false };
    (0..=rest.len())
        .filter(|&skipped| rest.is_char_boundary(skipped))
        .any(|skipped| line_matches(rest_of_pattern, &rest[skipped..]))
}

fn lines_match(patterns: &[&str], lines: &[&str]) -> bool {
    match (patterns, lines) {
        ([], _) => lines.is_empty(),
        ([ANY_LINES, rest @ ..], _) => {
            (0..=lines.len()).any(|skipped| lines_match(rest, &lines[skipped..]))
        }
        ([pattern, later_patterns @ ..], [line, later_lines @ ..]) => {
            line_matches(pattern, line) && lines_match(later_patterns, later_lines)
        }
        (_, []) => false,
    }
}

/// The lines to expect in place of `expected`, so that `printed` matches them.
pub fn updated(expected: &str, printed: &str) -> String {
    let expected = Output::of(expected);
    let printed = Output::of(printed);

    let patterns = expected.non_blank_lines();
    let mut lines = if lines_match(&patterns, &printed.non_blank_lines()) {
        expected.lines
    } else {
        merged(&patterns, &printed.lines)
    };
    while lines.last() == Some(&"") {
        lines.pop();
    }
    lines.extend(printed.status);
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}

/// The printed lines, but with the pattern in place of each line that one still matches.
fn merged<'t>(patterns: &[&'t str], lines: &[&'t str]) -> Vec<&'t str> {
    let mut merged = Vec::new();
    let mut unmatched_patterns = Vec::new();
    let mut rest = lines;
    for &pattern in patterns {
        let position = rest.iter().position(|line| line_matches(pattern, line));
        let Some(position) = position else {
            unmatched_patterns.push(pattern);
            continue;
        };
        merged.extend(gap(&unmatched_patterns, &rest[..position]));
        merged.push(pattern);
        unmatched_patterns.clear();
        rest = &rest[position + 1..];
    }
    merged.extend(gap(&unmatched_patterns, rest));
    merged
}

/// What to expect between two patterns that matched. A lone `...` stays. Anything else gives way to
/// the printed lines, so that a line which has changed shows in the diff.
fn gap<'t>(unmatched_patterns: &[&str], lines: &[&'t str]) -> Vec<&'t str> {
    if unmatched_patterns == [ANY_LINES] { vec![ANY_LINES] } else { lines.to_vec() }
}

#[test]
fn an_update_keeps_the_patterns_that_still_match() {
    let expected = "PASS  [..] tests\n...\nlast\nold line\n";
    let printed = "PASS  7 tests\none\ntwo\nlast\n\nnew line\n\n[exit 3]";

    let mended = updated(expected, printed);

    assert_eq!(mended, "PASS  [..] tests\n...\nlast\n\nnew line\n[exit 3]\n");
    assert!(matches(&mended, printed));
}

#[test]
fn no_pattern_stands_for_the_status() {
    assert!(!matches("...\n", "FAIL\n[exit 1]"));
    assert!(matches("...\n[exit 1]\n", "FAIL\n[exit 1]"));
}
