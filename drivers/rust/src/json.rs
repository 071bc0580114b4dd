//! As much of JSON as the protocol needs.

use std::fmt::{self, Display, Write};
use std::iter::Peekable;
use std::str::Chars;

#[derive(Clone, Debug, PartialEq)]
pub enum Json {
    Null,
    Bool(bool),
    /// As it is written, so that no digit is lost.
    Number(String),
    Text(String),
    Array(Vec<Json>),
    Object(Vec<(String, Json)>),
}

type Input<'t> = Peekable<Chars<'t>>;

impl Json {
    pub fn parse(text: &str) -> Option<Json> {
        value(&mut text.chars().peekable())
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

    pub fn with(mut self, key: &str, value: Json) -> Json {
        if let Json::Object(entries) = &mut self {
            entries.retain(|(other, _)| other != key);
            entries.push((key.to_owned(), value));
        }
        self
    }

    /// `Null` if there is no such key.
    pub fn get(&self, key: &str) -> &Json {
        let Json::Object(entries) = self else { return &Json::Null };
        entries.iter().find(|(other, _)| other == key).map_or(&Json::Null, |(_, value)| value)
    }

    pub fn at(&self, position: usize) -> &Json {
        self.items().get(position).unwrap_or(&Json::Null)
    }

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

fn skip(input: &mut Input, expected: char) -> bool {
    while input.next_if(|next| next.is_whitespace()).is_some() {}
    input.next_if_eq(&expected).is_some()
}

fn sequence<T>(input: &mut Input, end: char, item: fn(&mut Input) -> Option<T>) -> Option<Vec<T>> {
    let mut items = Vec::new();
    while !skip(input, end) {
        items.push(item(input)?);
        skip(input, ',');
    }
    Some(items)
}

fn entry(input: &mut Input) -> Option<(String, Json)> {
    let key = skip(input, '"').then(|| string(input))??;
    Some((key, skip(input, ':').then(|| value(input))??))
}

fn value(input: &mut Input) -> Option<Json> {
    if skip(input, '"') {
        return string(input).map(Json::Text);
    } else if skip(input, '[') {
        return sequence(input, ']', value).map(Json::Array);
    } else if skip(input, '{') {
        return sequence(input, '}', entry).map(Json::Object);
    }
    let word: String =
        std::iter::from_fn(|| input.next_if(|&c| c.is_alphanumeric() || "+-.".contains(c)))
            .collect();
    match word.as_str() {
        "" => None,
        "null" => Some(Json::Null),
        "true" | "false" => Some(Json::Bool(word == "true")),
        _ => Some(Json::Number(word)),
    }
}

fn string(input: &mut Input) -> Option<String> {
    let mut units: Vec<u16> = Vec::new();
    loop {
        match input.next()? {
            '"' => return String::from_utf16(&units).ok(),
            '\\' => units.push(match input.next()? {
                'u' => u16::from_str_radix(&input.take(4).collect::<String>(), 16).ok()?,
                'b' => 8,
                't' => 9,
                'n' => 10,
                'f' => 12,
                'r' => 13,
                other => other as u16,
            }),
            other => units.extend_from_slice(other.encode_utf16(&mut [0; 2])),
        }
    }
}

fn quote(text: &str, f: &mut fmt::Formatter) -> fmt::Result {
    f.write_char('"')?;
    text.chars().try_for_each(|character| match character {
        '"' | '\\' | '\0'..='\x1f' => write!(f, "\\u{:04x}", character as u32),
        _ => f.write_char(character),
    })?;
    f.write_char('"')
}

impl Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let comma = |at: usize| if at > 0 { "," } else { "" };
        match self {
            Json::Null => f.write_str("null"),
            Json::Bool(truth) => write!(f, "{truth}"),
            Json::Number(digits) => f.write_str(digits),
            Json::Text(text) => quote(text, f),
            Json::Array(items) => {
                f.write_char('[')?;
                items
                    .iter()
                    .enumerate()
                    .try_for_each(|(at, item)| write!(f, "{}{item}", comma(at)))?;
                f.write_char(']')
            }
            Json::Object(entries) => {
                f.write_char('{')?;
                for (at, (key, value)) in entries.iter().enumerate() {
                    f.write_str(comma(at))?;
                    quote(key, f)?;
                    write!(f, ":{value}")?;
                }
                f.write_char('}')
            }
        }
    }
}
