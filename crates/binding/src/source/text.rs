//! Text handling that the dialects share: the case of names, quoting, and the layout of the
//! statements that a user has written.
//!
//! Nothing here parses a language. Brackets and quotes are only counted, which is enough for the
//! short calls of a binding.

/// `HTTPServer`, `httpServer` and `http-server` all become `http_server`.
pub fn snake_case(name: &str) -> String {
    let characters: Vec<char> = name.chars().collect();
    let mut snake = String::new();
    for (index, &character) in characters.iter().enumerate() {
        if character.is_uppercase() && index > 0 {
            let previous = characters[index - 1];
            let ends_acronym = previous.is_uppercase()
                && characters.get(index + 1).is_some_and(|next| next.is_lowercase());
            if previous.is_lowercase() || ends_acronym {
                snake.push('_');
            }
        }
        if character.is_alphanumeric() {
            snake.extend(character.to_lowercase());
        } else {
            snake.push('_');
        }
    }
    snake
}

/// `push_front` becomes `PushFront`.
pub fn pascal_case(snake: &str) -> String {
    let mut pascal = String::new();
    for word in snake.split('_') {
        let mut characters = word.chars();
        if let Some(initial) = characters.next() {
            pascal.extend(initial.to_uppercase());
        }
        pascal.push_str(characters.as_str());
    }
    pascal
}

/// `push_front` becomes `pushFront`.
pub fn camel_case(snake: &str) -> String {
    match snake.split_once('_') {
        Some((first, rest)) => format!("{first}{}", pascal_case(rest)),
        None => snake.to_owned(),
    }
}

/// Can a character be part of an identifier?
pub fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Text in double quotes. `escape` spells each character that is not printable ASCII, a letter or
/// a digit.
pub fn quoted(text: &str, escape: impl Fn(char) -> String) -> String {
    let spell = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        '\n' => "\\n".to_owned(),
        _ if matches!(character, ' '..='~') || character.is_alphanumeric() => character.to_string(),
        _ => escape(character),
    };
    format!("\"{}\"", text.chars().map(spell).collect::<String>())
}

/// Text in double quotes, for a language whose strings are UTF-16.
pub fn utf16_quoted(text: &str) -> String {
    quoted(text, |character| match character {
        // Java would read `\u000d` as the end of the line.
        '\r' => "\\r".to_owned(),
        _ => utf16_escaped(character),
    })
}

/// A character as one or two escapes of the form `\uXXXX`.
pub fn utf16_escaped(character: char) -> String {
    character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect()
}

/// Splits source into the statements before its last, and the last. A statement ends at a `;` or
/// at one of `ends`, outside all brackets and quotes.
pub fn split_last<'s>(source: &'s str, ends: &[char]) -> (&'s str, &'s str) {
    let mut depth = 0;
    let mut open_quote = None;
    let mut is_escaped = false;
    let mut last_start = 0;
    for (offset, character) in source.char_indices() {
        match character {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            _ if open_quote == Some(character) => open_quote = None,
            _ if open_quote.is_some() => {}
            '"' | '\'' | '`' => open_quote = Some(character),
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            _ if depth == 0 && (character == ';' || ends.contains(&character)) => {
                last_start = source.len() - source[offset + 1..].trim_start().len();
            }
            _ => {}
        }
    }
    source.split_at(last_start)
}

/// Source without the indentation that all its lines share, without blank lines, and without a
/// final `;`.
pub fn dedented(source: &str) -> String {
    let lines = source.lines().filter(|line| !line.trim().is_empty());
    let indentation = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let margin = lines.clone().map(indentation).min().unwrap_or(0);
    let trimmed: Vec<&str> = lines.map(|line| line[margin..].trim_end()).collect();
    trimmed.join("\n").trim_end_matches(';').to_owned()
}

/// The items, each written by `write`, with commas between them.
pub fn separated<T>(items: impl IntoIterator<Item = T>, write: impl FnMut(T) -> String) -> String {
    items.into_iter().map(write).collect::<Vec<_>>().join(", ")
}

/// Items in parentheses. A single item takes a comma, which tells a tuple from a bracketed value.
pub fn tuple(items: Vec<String>) -> String {
    format!("({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
}

/// Words as a phrase, such as `a, b or c` for the conjunction `or`.
pub fn enumerated(words: &[impl AsRef<str>], conjunction: &str) -> String {
    match words {
        [] => String::new(),
        [only] => only.as_ref().to_owned(),
        [earlier @ .., last] => {
            let earlier = separated(earlier, |word| word.as_ref().to_owned());
            format!("{earlier} {conjunction} {}", last.as_ref())
        }
    }
}

/// A bracket or a double quote that has no partner, in source with C's comments and literals.
pub fn unbalanced(source: &str) -> Option<char> {
    let mut open = Vec::new();
    let mut characters = source.chars();
    while let Some(character) = characters.next() {
        let rest = characters.as_str();
        match (character, open.last()) {
            ('\\', _) => {
                characters.next();
            }
            ('"', Some('"')) | (')', Some('(')) | (']', Some('[')) | ('}', Some('{')) => {
                open.pop();
            }
            (_, Some('"')) => {}
            ('/', _) if rest.starts_with('/') => characters = text_after(rest, "\n").chars(),
            ('/', _) if rest.starts_with('*') => characters = text_after(rest, "*/").chars(),
            // This is a literal such as `'('`. A lone `'` may start one of Rust's lifetimes.
            ('\'', _) if rest.chars().nth(1) == Some('\'') && !rest.starts_with('\\') => {
                characters.nth(1);
            }
            ('"' | '(' | '[' | '{', _) => open.push(character),
            (')' | ']' | '}', _) => return Some(character),
            _ => {}
        }
    }
    open.pop()
}

/// What follows the first occurrence of a marker, or nothing if the marker does not occur.
fn text_after<'t>(text: &'t str, marker: &str) -> &'t str {
    text.split_once(marker).map_or("", |(_, after)| after)
}
