//! The source of a call, with placeholders for what varies from one call to the next.
//!
//! The placeholders are `$class`, `$self`, and `$1`, `$2` and so on for the parameters. `$$` is a
//! dollar sign. The text between them is in the program's language, and is never parsed: the
//! questions that are asked of it here are answered from a few neighbouring characters.

use std::fmt;

use crate::source::text::is_word_character;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    /// `$$`
    Dollar,
    /// `$class`
    Class,
    /// `$self`
    Receiver,
    /// A parameter by its position from 0, so `$1` is parameter 0.
    Parameter(usize),
}

/// Source with placeholders. A [`Piece::Text`], which may be empty, stands on each side of every
/// placeholder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template(Vec<Piece>);

/// The placeholder for the parameter at a position from 0.
pub fn placeholder(position: usize) -> String {
    format!("${}", position + 1)
}

impl Template {
    /// Parses the source of a call that has `parameters` parameters. The error is the first
    /// placeholder that stands for nothing. A `$` that no name follows is plain text.
    pub fn parse(source: &str, parameters: usize) -> Result<Template, String> {
        let mut pieces = Vec::new();
        for (index, stretch) in source.split("$$").enumerate() {
            if index > 0 {
                pieces.push(Piece::Dollar);
            }
            let mut fragments = stretch.split('$');
            pieces.push(Piece::Text(fragments.next().unwrap_or_default().to_owned()));
            for fragment in fragments {
                let (name, text) = split_placeholder_name(fragment);
                pieces.push(parse_placeholder(name, parameters)?);
                pieces.push(Piece::Text(text.to_owned()));
            }
        }
        Ok(Template(pieces))
    }

    /// Adopts a driver's spelling of the template, if it has sent one that parses.
    ///
    /// A driver numbers only the parameters that are passed, so `is_result` says which of the
    /// method's parameters it has skipped.
    pub(crate) fn respell(&mut self, driver_source: Option<&str>, is_result: &[bool]) {
        let Some(driver_source) = driver_source else { return };
        let inputs: Vec<usize> =
            (0..is_result.len()).filter(|&position| !is_result[position]).collect();
        let Ok(mut respelt) = Template::parse(driver_source, inputs.len()) else { return };
        for piece in &mut respelt.0 {
            if let Piece::Parameter(position) = piece {
                *position = inputs[*position];
            }
        }
        *self = respelt;
    }

    pub(crate) fn mentions(&self, piece: &Piece) -> bool {
        self.0.contains(piece)
    }

    /// Plain source, in which `parameter` gives the source for the parameter at each position.
    pub fn fill(
        &self,
        class: &str,
        receiver: &str,
        parameter: impl FnMut(usize) -> String,
    ) -> String {
        self.write("$", class, receiver, parameter)
    }

    /// Like [`Template::fill`], but no parentheses are added. It is for a driver's description of
    /// an explored call, which has those that it needs, and no `$class`.
    pub fn fill_verbatim(&self, receiver: &str, arguments: &[String]) -> String {
        let pieces = self.0.iter().map(|piece| match piece {
            Piece::Text(text) => text.as_str(),
            Piece::Dollar => "$",
            Piece::Class => "$class",
            Piece::Receiver => receiver,
            Piece::Parameter(position) => &arguments[*position],
        });
        pieces.collect()
    }

    /// The source of a template, in which `parameter` and `receiver` give the new placeholders.
    pub(crate) fn rewritten(
        &self,
        receiver: &str,
        parameter: impl FnMut(usize) -> String,
    ) -> String {
        self.write("$$", "$class", receiver, parameter)
    }

    fn write(
        &self,
        dollar: &str,
        class: &str,
        receiver: &str,
        mut parameter: impl FnMut(usize) -> String,
    ) -> String {
        let mut source = String::new();
        for (index, piece) in self.0.iter().enumerate() {
            match piece {
                Piece::Text(text) => source.push_str(text),
                Piece::Dollar => source.push_str(dollar),
                Piece::Class => source.push_str(class),
                Piece::Receiver => source.push_str(receiver),
                Piece::Parameter(position) => {
                    let value = parameter(*position);
                    if needs_parentheses(self.text_at(index - 1), &value, self.text_at(index + 1)) {
                        source.extend(["(", &value, ")"]);
                    } else {
                        source.push_str(&value);
                    }
                }
            }
        }
        source
    }

    /// The piece at an index if it is plain text, and otherwise an empty text.
    fn text_at(&self, index: usize) -> &str {
        match self.0.get(index) {
            Some(Piece::Text(text)) => text,
            _ => "",
        }
    }

    /// The plain text between the placeholders.
    fn texts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Text(text) => Some(text.as_str()),
            _ => None,
        })
    }

    /// The member that follows the first placeholder, if that is `$self`: `pop` in `$self.pop()`.
    pub(crate) fn member(&self) -> Option<&str> {
        let [_, Piece::Receiver, Piece::Text(text), ..] = &self.0[..] else { return None };
        text.strip_prefix('.').map(leading_word)
    }

    /// The parameter whose member is called, as in `$1.push($2)`, if there is no other statement.
    pub fn called_parameter(&self) -> Option<usize> {
        match &self.0[..] {
            [Piece::Text(before), Piece::Parameter(position), Piece::Text(after), ..]
                if before.is_empty()
                    && after.starts_with('.')
                    && !self.texts().any(|text| text.contains(';')) =>
            {
                Some(*position)
            }
            _ => None,
        }
    }

    /// The names that follow a dot, as `pop` does in `$self.pop()`.
    pub(crate) fn members(&self) -> impl Iterator<Item = &str> {
        let after_dots = self.texts().flat_map(|text| text.split('.').skip(1));
        after_dots.map(|text| leading_word(text.trim_start()))
    }

    /// The words that follow no dot, which a variable of the same name would hide.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        // The three dots that spread an argument do not make a member of the word after them.
        let texts = self.texts().flat_map(|text| text.split("..."));
        let is_separator = |character| !is_word_character(character) && character != '.';
        texts.flat_map(move |text| text.split(is_separator)).map(leading_word)
    }
}

impl fmt::Display for Template {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.rewritten("$self", placeholder))
    }
}

/// Splits what follows a `$` into a name, which is all digits or all letters, and the rest.
fn split_placeholder_name(fragment: &str) -> (&str, &str) {
    let end = if fragment.starts_with(|first: char| first.is_ascii_digit()) {
        fragment.find(|character: char| !character.is_ascii_digit())
    } else {
        fragment.find(|character: char| !character.is_alphabetic())
    };
    fragment.split_at(end.unwrap_or(fragment.len()))
}

fn parse_placeholder(name: &str, parameters: usize) -> Result<Piece, String> {
    match name {
        "" => Ok(Piece::Text("$".to_owned())),
        "class" => Ok(Piece::Class),
        "self" => Ok(Piece::Receiver),
        _ => match name.parse::<usize>() {
            Ok(number) if (1..=parameters).contains(&number) => Ok(Piece::Parameter(number - 1)),
            _ => Err(format!("${name}")),
        },
    }
}

/// Would a number change its meaning between these two texts, unless it is in parentheses?
fn needs_parentheses(before: &str, value: &str, after: &str) -> bool {
    // `5.real` and `-2 ** 2` would not mean what the template does.
    let is_number = value.starts_with(|first: char| first == '-' || first.is_ascii_digit());
    let binds_tightly = after.starts_with('.') || after.trim_start().starts_with("**");
    // Nor would `(Object) -2` and `--2`.
    let absorbs_minus = before.trim_end().ends_with([')', '-']);
    (is_number && binds_tightly) || (value.starts_with('-') && absorbs_minus)
}

/// The identifier that a text starts with, which may be empty.
fn leading_word(text: &str) -> &str {
    let end = text.find(|character| !is_word_character(character));
    &text[..end.unwrap_or(text.len())]
}
