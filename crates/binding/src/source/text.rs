//! What the dialects share: the case of names, quoting, and the layout of the user's statements.

pub fn snake_case(name: &str) -> String {
    let characters: Vec<char> = name.chars().collect();
    let mut snake = String::new();
    for (at, &character) in characters.iter().enumerate() {
        let after = |test: fn(char) -> bool| at > 0 && test(characters[at - 1]);
        let ends_acronym = after(char::is_uppercase)
            && characters.get(at + 1).is_some_and(|next| next.is_lowercase());
        if character.is_uppercase() && (after(char::is_lowercase) || ends_acronym) {
            snake.push('_');
        }
        snake.extend(if character.is_alphanumeric() { character } else { '_' }.to_lowercase());
    }
    snake
}

pub fn pascal_case(snake: &str) -> String {
    let capital = |word: &str| -> String {
        word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect()
    };
    snake.split('_').map(capital).collect()
}

pub fn camel_case(snake: &str) -> String {
    snake
        .split_once('_')
        .map_or(snake.to_owned(), |(first, rest)| format!("{first}{}", pascal_case(rest)))
}

/// Text in double quotes. `escape` spells each character that is not printable ASCII, a letter or a digit.
pub fn quoted(text: &str, escape: impl Fn(char) -> String) -> String {
    let spelt = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        '\n' => "\\n".to_owned(),
        _ if matches!(character, ' '..='~') || character.is_alphanumeric() => character.to_string(),
        _ => escape(character),
    };
    format!("\"{}\"", text.chars().map(spelt).collect::<String>())
}

/// Text in double quotes for Java or JavaScript. Java would read `\u000d` as the end of its line.
pub fn utf16_quoted(text: &str) -> String {
    quoted(
        text,
        |character| if character == '\r' { "\\r".to_owned() } else { utf16_escaped(character) },
    )
}

pub fn utf16_escaped(character: char) -> String {
    character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect()
}

/// Source as the statements before its last, and the last. Statements end at `;` or at one of `ends`.
pub fn split_last<'s>(source: &'s str, ends: &[char]) -> (&'s str, &'s str) {
    let (mut depth, mut quote, mut escaped, mut start) = (0, None, false, 0);
    for (at, character) in source.char_indices() {
        match (character, quote) {
            _ if escaped => escaped = false,
            ('\\', _) => escaped = true,
            (_, Some(open)) => quote = quote.filter(|_| character != open),
            ('"' | '\'' | '`', _) => quote = Some(character),
            ('(' | '[' | '{', _) => depth += 1,
            (')' | ']' | '}', _) => depth -= 1,
            _ if depth == 0 && (character == ';' || ends.contains(&character)) => {
                start = source.len() - source[at + 1..].trim_start().len();
            }
            _ => {}
        }
    }
    source.split_at(start)
}

/// Source without the indentation that all its lines share, the blank lines in it, and a last `;`.
pub fn dedented(source: &str) -> String {
    let lines = || source.lines().filter(|line| !line.trim().is_empty());
    let margin = lines()
        .map(|line| line.len() - line.trim_start_matches([' ', '\t']).len())
        .min()
        .unwrap_or(0);
    lines()
        .map(|line| line[margin..].trim_end())
        .collect::<Vec<_>>()
        .join("\n")
        .trim_end_matches(';')
        .to_owned()
}

/// The items, each written by `write`, with commas between them.
pub fn separated<T>(items: impl IntoIterator<Item = T>, write: impl FnMut(T) -> String) -> String {
    items.into_iter().map(write).collect::<Vec<_>>().join(", ")
}

/// A bracket or a double quote that has no partner, in source with C's comments and literals.
pub fn unbalanced(source: &str) -> Option<char> {
    let (mut open, mut rest) = (Vec::new(), source.chars());
    while let Some(character) = rest.next() {
        let after = rest.as_str();
        match (character, open.last()) {
            ('\\', _) => _ = rest.next(),
            ('"', Some('"')) | (')', Some('(')) | (']', Some('[')) | ('}', Some('{')) => {
                _ = open.pop()
            }
            (_, Some('"')) => {}
            ('/', _) if after.starts_with('/') => _ = rest.find(|&next| next == '\n'),
            ('/', _) if after.starts_with('*') => {
                rest = after.split_once("*/").unwrap_or_default().1.chars()
            }
            ('\'', _) if after.chars().nth(1) == Some('\'') && !after.starts_with('\\') => {
                _ = rest.nth(1)
            }
            ('"' | '(' | '[' | '{', _) => open.push(character),
            (')' | ']' | '}', _) => return Some(character),
            _ => {}
        }
    }
    open.pop()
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
