//! Invents numbers and texts: mostly few and small, so that they meet, and otherwise those of the class's own code.

use pertinent_semantics::Picker;
use serde_json::Value as Json;

use crate::{Argument, Survey};

/// A number may be a size or a count of rounds, so none is larger.
const LARGEST: f64 = 100_000.0;
const LONGEST_TEXT: usize = 40;
const REMEMBERED: usize = 24;
const WORDS: [&str; 6] = ["a", "b", "c", "A", "d", "ab"];
const PIECES: [&str; 16] =
    ["", "a", "b", "Z", "0", "1", "2", "10", " ", ".", ",", "-", "_", "=", ":", "é"];

pub(crate) struct Values {
    integers: Vec<i64>,
    floats: Vec<f64>,
    strings: Vec<String>,
    /// What the calls so far have taken and given.
    pub seen: Vec<Argument>,
    /// How many different small values there are.
    pub spread: usize,
}

/// Could it name a file outside the scratch folder, or another machine?
fn leads_away(text: &str) -> bool {
    text.starts_with(['/', '\\', '~'])
        || text.contains("..")
        || text.contains("://")
        || text.contains(":\\")
}

impl Values {
    pub fn new(survey: &Survey) -> Self {
        let modest = |numbers: &[f64]| {
            numbers.iter().copied().filter(|own| own.abs() <= LARGEST).collect::<Vec<_>>()
        };
        let strings =
            survey.strings.iter().filter(|own| own.len() <= LONGEST_TEXT).cloned().collect();
        let integers = modest(&survey.integers).into_iter().map(|own| own as i64).collect();
        Values { integers, floats: modest(&survey.floats), strings, seen: Vec::new(), spread: 4 }
    }

    pub fn remember(&mut self, value: &Argument) {
        let is_modest = match value {
            Argument::Integer(own) => (*own as f64).abs() <= LARGEST,
            Argument::Text(own) => own.len() <= LONGEST_TEXT,
            other => matches!(other, Argument::Float(_)),
        };
        if is_modest && !self.seen.contains(value) {
            self.seen.drain(..self.seen.len().saturating_sub(REMEMBERED));
            self.seen.push(value.clone());
        }
    }

    /// A small count or a short name is worth passing back. Anything else may be a time or a generated id, which
    /// would make one seed give different calls.
    pub fn remember_result(&mut self, view: &Json) {
        if let Some(count @ -64..=64) = view.as_i64() {
            self.remember(&Argument::Integer(count));
        }
    }

    fn again(&self, picker: &mut Picker, fits: impl Fn(&&Argument) -> bool) -> Option<Argument> {
        let fitting: Vec<&Argument> = self.seen.iter().filter(fits).collect();
        picker.one_of(&fitting).filter(|_| picker.one_in(3)).map(|&own| own.clone())
    }

    pub fn integer(&self, picker: &mut Picker) -> i64 {
        if let Some(Argument::Integer(seen)) =
            self.again(picker, |own| matches!(own, Argument::Integer(_)))
        {
            return seen;
        }
        let beside = [0, 0, 1, -1][picker.below(4)];
        match picker.below(20) {
            0..=2 if !self.integers.is_empty() => {
                self.integers[picker.below(self.integers.len())] + beside
            }
            3 | 4 => -1 - picker.below(self.spread) as i64,
            5 => (4 << picker.below(5)) + beside,
            6 => picker.below(100) as i64,
            7 if picker.one_in(3) => picker.below(1_000) as i64,
            _ => picker.below(self.spread) as i64,
        }
    }

    pub fn float(&self, picker: &mut Picker) -> Argument {
        self.again(picker, |own| matches!(own, Argument::Float(_))).unwrap_or_else(|| {
            Argument::float(match picker.below(6) {
                0 if !self.floats.is_empty() => self.floats[picker.below(self.floats.len())],
                1 | 2 => (1 + picker.below(9)) as f64 / 10.0,
                3 => self.integer(picker) as f64 + 0.5,
                _ => self.integer(picker) as f64,
            })
        })
    }

    pub fn text(&self, picker: &mut Picker) -> String {
        let piece =
            |picker: &mut Picker| match picker.one_of(&self.strings).filter(|_| picker.one_in(2)) {
                Some(own) => own.clone(),
                None => PIECES[picker.below(PIECES.len())].to_owned(),
            };
        let text =
            match (self.again(picker, |own| matches!(own, Argument::Text(_))), picker.below(10)) {
                (Some(Argument::Text(seen)), 0) => seen + &piece(picker),
                (Some(Argument::Text(seen)), _) => seen,
                (_, 0..=2) => piece(picker),
                (_, 3) => (0..2 + picker.below(4)).map(|_| piece(picker)).collect(),
                (_, 4) if picker.one_in(2) => {
                    let separator = piece(picker);
                    Vec::from_iter((0..2 + picker.below(3)).map(|_| picker.below(12).to_string()))
                        .join(&separator)
                }
                _ => match picker.below(self.spread) {
                    at if at < WORDS.len() => WORDS[at].to_owned(),
                    at => format!("k{at}"),
                },
            };
        if leads_away(&text) { WORDS[0].to_owned() } else { text }
    }

    /// A value close to another, which a careless equality might take for it.
    pub fn near(&self, value: &Argument, picker: &mut Picker) -> Argument {
        let step = [1, 1, -1][picker.below(3)];
        match value {
            Argument::Integer(own) if picker.one_in(3) => {
                Argument::Integer((own * 2).min(LARGEST as i64))
            }
            Argument::Integer(own) => Argument::Integer(own + step),
            Argument::Float(0) => Argument::float(-0.0),
            Argument::Float(bits) => {
                let size = [1.0, 0.4, 0.06, 6e-3, 6e-4, 6e-7, 6e-10][picker.below(7)];
                Argument::float(f64::from_bits(*bits) + size * step as f64)
            }
            Argument::Text(own) if picker.one_in(3) => Argument::Text(format!("{own} ")),
            Argument::Text(own) if own.to_uppercase() != *own => Argument::Text(own.to_uppercase()),
            Argument::Text(own) => Argument::Text(own.to_lowercase()),
            other => other.clone(),
        }
    }
}
