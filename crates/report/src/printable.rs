//! Makes text from the program under test safe to show.
//!
//! Such text must not send commands to a terminal, nor break out of its line.

/// How many characters [`shortened`] keeps, so that one huge line cannot bury a report.
const LONGEST_LINE: usize = 200;

/// Whether a character is a control character, or changes the direction of the text after it.
fn is_unsafe(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The whole text as one line, for a comment beside a call.
pub(crate) fn on_one_line(text: &str) -> String {
    text.replace(is_unsafe, " ")
}

/// The start of a line, with a visible mark in place of each unsafe character.
pub(crate) fn shortened(line: &str) -> String {
    let start: String = line.chars().take(LONGEST_LINE).collect();
    let ellipsis = if start.len() < line.len() { "…" } else { "" };
    start.replace(is_unsafe, "\u{fffd}") + ellipsis
}
