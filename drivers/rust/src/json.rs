//! Reads and writes as much of JSON as the driver protocol needs.
//!
//! The driver may use only the standard library. The parser is lenient, since all that it reads was
//! written by pertinent.

use std::fmt::{self, Display, Write};
use std::iter::Peekable;
use std::str::Chars;

#[derive(Clone, Debug, PartialEq)]
pub enum Json {
    Null,
    Bool(bool),
    /// A number as it is written, so that no digit is lost.
    Number(String),
    Text(String),
    Array(Vec<Json>),
    Object(Vec<(String, Json)>),
}

type Input<'t> = Peekable<Chars<'t>>;

impl Json {
    pub fn parse(text: &str) -> Option<Json> {
        parse_value(&mut text.chars().peekable())
    }

    pub fn object<const N: usize>(entries: [(&str, Json); N]) -> Json {
        Json::Object(entries.map(|(key, value)| (key.to_owned(), value)).into())
    }

    pub fn number(number: impl Display) -> Json {
        Json::Number(number.to_string())
    }

    pub fn string(text: impl Display) -> Json {
        Json::Text(text.to_string())
    }

    /// Sets a key of an object. Any other value stays as it is.
    pub fn with(mut self, key: &str, value: Json) -> Json {
        if let Json::Object(entries) = &mut self {
            entries.retain(|(name, _)| name != key);
            entries.push((key.to_owned(), value));
        }
        self
    }

    /// The value of a key, or `Null` if there is none.
    pub fn get(&self, key: &str) -> &Json {
        let Json::Object(entries) = self else { return &Json::Null };
        entries.iter().find(|(name, _)| name == key).map_or(&Json::Null, |(_, value)| value)
    }

    /// The item at a position, or `Null` if there is none.
    pub fn at(&self, position: usize) -> &Json {
        self.items().get(position).unwrap_or(&Json::Null)
    }

    /// The items of an array. Any other value has none.
    pub fn items(&self) -> &[Json] {
        match self {
            Json::Array(items) => items,
            _ => &[],
        }
    }

    /// The characters of a string or a number.
    pub fn text(&self) -> &str {
        match self {
            Json::Text(text) | Json::Number(text) => text,
            _ => "",
        }
    }
}

/// Skips white space, then consumes the next character if it is the expected one.
fn skip(input: &mut Input, expected: char) -> bool {
    while input.next_if(|next| next.is_whitespace()).is_some() {}
    input.next_if_eq(&expected).is_some()
}

/// Parses the items of an array or an object, up to the bracket `end`.
fn parse_sequence<T>(
    input: &mut Input,
    end: char,
    parse_item: fn(&mut Input) -> Option<T>,
) -> Option<Vec<T>> {
    let mut items = Vec::new();
    while !skip(input, end) {
        items.push(parse_item(input)?);
        skip(input, ',');
    }
    Some(items)
}

fn parse_entry(input: &mut Input) -> Option<(String, Json)> {
    if !skip(input, '"') {
        return None;
    }
    let key = parse_string(input)?;
    if !skip(input, ':') {
        return None;
    }
    Some((key, parse_value(input)?))
}

fn parse_value(input: &mut Input) -> Option<Json> {
    if skip(input, '"') {
        parse_string(input).map(Json::Text)
    } else if skip(input, '[') {
        parse_sequence(input, ']', parse_value).map(Json::Array)
    } else if skip(input, '{') {
        parse_sequence(input, '}', parse_entry).map(Json::Object)
    } else {
        parse_word(input)
    }
}

/// Parses a number, `true`, `false` or `null`.
fn parse_word(input: &mut Input) -> Option<Json> {
    let mut word = String::new();
    while let Some(character) =
        input.next_if(|&next| next.is_alphanumeric() || "+-.".contains(next))
    {
        word.push(character);
    }

    match word.as_str() {
        "" => None,
        "null" => Some(Json::Null),
        "true" => Some(Json::Bool(true)),
        "false" => Some(Json::Bool(false)),
        _ => Some(Json::Number(word)),
    }
}

/// Parses what follows an opening quote.
fn parse_string(input: &mut Input) -> Option<String> {
    // The text is gathered as UTF-16, so that two escapes can form a surrogate pair.
    let mut units: Vec<u16> = Vec::new();
    loop {
        match input.next()? {
            '"' => return String::from_utf16(&units).ok(),
            '\\' => units.push(parse_escape(input)?),
            character => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
        }
    }
}

/// Parses what follows a backslash, as a unit of UTF-16.
fn parse_escape(input: &mut Input) -> Option<u16> {
    let character = match input.next()? {
        'u' => return u16::from_str_radix(&input.take(4).collect::<String>(), 16).ok(),
        'b' => '\x08',
        't' => '\t',
        'n' => '\n',
        'f' => '\x0c',
        'r' => '\r',
        literal => literal,
    };
    Some(character as u16)
}

fn quote(text: &str, f: &mut fmt::Formatter) -> fmt::Result {
    f.write_char('"')?;
    for character in text.chars() {
        match character {
            '"' | '\\' | '\0'..='\x1f' => write!(f, "\\u{:04x}", character as u32)?,
            _ => f.write_char(character)?,
        }
    }
    f.write_char('"')
}

impl Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let separator = |index: usize| if index > 0 { "," } else { "" };
        match self {
            Json::Null => f.write_str("null"),
            Json::Bool(truth) => write!(f, "{truth}"),
            Json::Number(digits) => f.write_str(digits),
            Json::Text(text) => quote(text, f),
            Json::Array(items) => {
                f.write_char('[')?;
                for (index, item) in items.iter().enumerate() {
                    write!(f, "{}{item}", separator(index))?;
                }
                f.write_char(']')
            }
            Json::Object(entries) => {
                f.write_char('{')?;
                for (index, (key, value)) in entries.iter().enumerate() {
                    f.write_str(separator(index))?;
                    quote(key, f)?;
                    write!(f, ":{value}")?;
                }
                f.write_char('}')
            }
        }
    }
}
