//! Invents numbers and texts.
//!
//! Most are few and small, so that calls often meet the same value: a key that was put is then
//! looked up. The others are the literals of the class's own code and their neighbours, or values
//! that the sequence has already used.

use pertinent_semantics::Picker;
use serde_json::Value as Json;

use crate::Survey;
use crate::call::Argument;

/// A number may be a size or a count of rounds, so a larger one could take much memory or time.
const LARGEST: f64 = 100_000.0;
/// In bytes. A longer text of the class's code is a message, and no value.
const LONGEST_TEXT: usize = 40;
/// About so many of the latest values can be used again. With more, each would seldom recur.
const REMEMBERED: usize = 24;
/// A returned integer up to this size is taken for a count or an index.
const LARGEST_COUNT: i64 = 64;

/// The small texts, the commonest first.
const WORDS: [&str; 6] = ["a", "b", "c", "A", "d", "ab"];
/// What longer texts are put together from: letters, digits, and separators that code may split at.
const PIECES: [&str; 16] =
    ["", "a", "b", "Z", "0", "1", "2", "10", " ", ".", ",", "-", "_", "=", ":", "é"];

pub(crate) struct ValueSource {
    /// The literals of the class's code.
    integers: Vec<i64>,
    floats: Vec<f64>,
    strings: Vec<String>,
    /// The numbers and texts that the calls of this sequence have taken and given.
    seen: Vec<Argument>,
    /// How many different small integers, and small texts, there are in this sequence.
    spread: usize,
}

/// One of the choices, all being equally likely.
pub(crate) fn any_of<T: Clone>(picker: &mut Picker, choices: &[T]) -> T {
    choices[picker.below(choices.len())].clone()
}

/// Could a text name a file outside the scratch folder, or another machine?
fn could_escape(text: &str) -> bool {
    text.starts_with(['/', '\\', '~'])
        || text.contains("..")
        || text.contains("://")
        || text.contains(":\\")
}

impl ValueSource {
    pub fn new(survey: &Survey) -> Self {
        let is_modest = |number: &&f64| number.abs() <= LARGEST;
        let is_short = |text: &&String| text.len() <= LONGEST_TEXT;
        ValueSource {
            integers: survey.integers.iter().filter(is_modest).map(|&whole| whole as i64).collect(),
            floats: survey.floats.iter().filter(is_modest).copied().collect(),
            strings: survey.strings.iter().filter(is_short).cloned().collect(),
            seen: Vec::new(),
            spread: 4,
        }
    }

    /// Forgets the values of the last sequence. A narrow spread makes values meet, and now and
    /// then a wide one lets a container grow.
    pub fn begin_sequence(&mut self, picker: &mut Picker) {
        self.spread = any_of(picker, &[3, 4, 4, 6, 10, 40]);
        self.seen.clear();
    }

    pub fn remember(&mut self, value: &Argument) {
        let is_reusable = match value {
            Argument::Integer(number) => (*number as f64).abs() <= LARGEST,
            Argument::Text(text) => text.len() <= LONGEST_TEXT,
            Argument::Float(_) => true,
            _ => false,
        };
        if is_reusable && !self.seen.contains(value) {
            let forgotten = self.seen.len().saturating_sub(REMEMBERED);
            self.seen.drain(..forgotten);
            self.seen.push(value.clone());
        }
    }

    /// Only a small count is worth passing back. Any other result may be a time or a generated id,
    /// which would make one seed give different calls.
    pub fn remember_result(&mut self, view: &Json) {
        if let Some(count) = view.as_i64()
            && (-LARGEST_COUNT..=LARGEST_COUNT).contains(&count)
        {
            self.remember(&Argument::Integer(count));
        }
    }

    /// One time in three, a remembered value of some kind.
    fn reuse(&self, picker: &mut Picker, fits: impl Fn(&Argument) -> bool) -> Option<&Argument> {
        let fitting: Vec<&Argument> = self.seen.iter().filter(|value| fits(value)).collect();
        let chosen = *picker.one_of(&fitting)?;
        picker.one_in(3).then_some(chosen)
    }

    pub fn integer(&self, picker: &mut Picker) -> i64 {
        let reused = self.reuse(picker, |value| matches!(value, Argument::Integer(_)));
        if let Some(Argument::Integer(number)) = reused {
            return *number;
        }

        // A literal or a power of two is often a boundary, so its neighbours are tried too.
        let offset = any_of(picker, &[0, 0, 1, -1]);
        match picker.below(20) {
            0..=2 if !self.integers.is_empty() => any_of(picker, &self.integers) + offset,
            3 | 4 => -1 - picker.below(self.spread) as i64,
            5 => (4 << picker.below(5)) + offset,
            6 => picker.below(100) as i64,
            7 if picker.one_in(3) => picker.below(1_000) as i64,
            _ => picker.below(self.spread) as i64,
        }
    }

    pub fn float(&self, picker: &mut Picker) -> Argument {
        if let Some(reused) = self.reuse(picker, |value| matches!(value, Argument::Float(_))) {
            return reused.clone();
        }
        Argument::float(match picker.below(6) {
            0 if !self.floats.is_empty() => any_of(picker, &self.floats),
            // Most tenths have no exact binary form.
            1 | 2 => (1 + picker.below(9)) as f64 / 10.0,
            3 => self.integer(picker) as f64 + 0.5,
            _ => self.integer(picker) as f64,
        })
    }

    pub fn text(&self, picker: &mut Picker) -> String {
        let reused = self.reuse(picker, |value| matches!(value, Argument::Text(_)));
        let text = match (reused, picker.below(10)) {
            (Some(Argument::Text(prefix)), 0) => format!("{prefix}{}", self.piece(picker)),
            (Some(Argument::Text(text)), _) => text.clone(),
            (_, 0..=2) => self.piece(picker),
            (_, 3) => {
                let count = 2 + picker.below(4);
                (0..count).map(|_| self.piece(picker)).collect()
            }
            (_, 4) if picker.one_in(2) => self.separated_numbers(picker),
            _ => self.word(picker),
        };
        if could_escape(&text) { WORDS[0].to_owned() } else { text }
    }

    /// A string of the class's code, or one of the standard pieces.
    fn piece(&self, picker: &mut Picker) -> String {
        match picker.one_of(&self.strings) {
            Some(literal) if picker.one_in(2) => literal.clone(),
            _ => any_of(picker, &PIECES).to_owned(),
        }
    }

    /// A text such as a version, a time or a date.
    fn separated_numbers(&self, picker: &mut Picker) -> String {
        let separator = self.piece(picker);
        let count = 2 + picker.below(3);
        let numbers: Vec<String> = (0..count).map(|_| picker.below(12).to_string()).collect();
        numbers.join(&separator)
    }

    /// One of the sequence's few small texts.
    fn word(&self, picker: &mut Picker) -> String {
        let index = picker.below(self.spread);
        match WORDS.get(index) {
            Some(word) => (*word).to_owned(),
            None => format!("k{index}"),
        }
    }
}

/// A value close to another, which a careless equality might take for it.
pub(crate) fn near(value: &Argument, picker: &mut Picker) -> Argument {
    let direction = any_of(picker, &[1, 1, -1]);
    match value {
        Argument::Integer(number) if picker.one_in(3) => {
            Argument::Integer((number * 2).min(LARGEST as i64))
        }
        Argument::Integer(number) => Argument::Integer(number + direction),
        // The two zeros are equal, but their bits differ.
        Argument::Float(0) => Argument::float(-0.0),
        Argument::Float(bits) => {
            // One such distance lies within a usual tolerance, and twice that distance does not.
            let distance = any_of(picker, &[1.0, 0.4, 0.06, 6e-3, 6e-4, 6e-7, 6e-10]);
            Argument::float(f64::from_bits(*bits) + distance * direction as f64)
        }
        Argument::Text(text) if picker.one_in(3) => Argument::Text(format!("{text} ")),
        Argument::Text(text) if text.to_uppercase() != *text => Argument::Text(text.to_uppercase()),
        Argument::Text(text) => Argument::Text(text.to_lowercase()),
        _ => value.clone(),
    }
}
