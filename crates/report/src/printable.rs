//! Makes text from the program under test safe to show. It must not steer a terminal, nor break out of its line.

/// Characters of one line that [`shortened`] keeps.
const LONGEST_LINE: usize = 200;

/// Is it a control character, or one that changes the direction of the text after it?
fn steers(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The whole text as one line, for a comment beside a call.
pub(crate) fn on_one_line(text: &str) -> String {
    text.replace(steers, " ")
}

/// The start of a line, with a visible mark in place of each character that could steer.
pub(crate) fn shortened(line: &str) -> String {
    let start: String = line.chars().take(LONGEST_LINE).collect();
    let ellipsis = if start.len() < line.len() { "…" } else { "" };
    start.replace(steers, "\u{fffd}") + ellipsis
}
