//! Mutants: small changes to source that a good suite notices.
//!
//! An *operator* is a kind of change, and has a name of three letters. The class-level operators
//! are those of Ma, Kwon and Offutt, *Inter-class mutation operators for Java*. The modules here
//! hold the operators that several languages share. Each language's [`MutationRules`] say where
//! those apply, and add the operators that only it has.
//!
//! Types are known only roughly, so some mutants do not compile, and the caller leaves those out.

pub mod calls;
pub mod copies;
pub mod creation;
pub mod fields;
pub mod inheritance;
mod mutator;
pub mod statements;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use crate::extent::{Extent, SourceText};
use crate::hierarchy::{ClassRef, ExtentIndex};
use crate::names::words;
pub use mutator::{MAX_ALTERNATIVES, MutationRules, Mutator};

/// The name of each operator, and what it does.
pub const OPERATORS: [(&str, &str); 32] = [
    ("AMC", "access modifier changed"),
    ("HVD", "hiding variable deleted"),
    ("HVI", "hiding variable inserted"),
    ("OMD", "overriding method deleted"),
    ("OMM", "call of the overridden method moved"),
    ("OMR", "overridden method renamed"),
    ("SKR", "`super` removed"),
    ("PCD", "call of the parent's constructor deleted"),
    ("ATC", "actual type changed"),
    ("DTC", "declared type changed"),
    ("RTC", "reference of another type assigned"),
    ("PTC", "parameter type changed"),
    ("OMC", "overloading method made to call another"),
    ("OLD", "overloading method deleted"),
    ("AOC", "arguments exchanged"),
    ("ANC", "argument dropped"),
    ("TKD", "field taken for a local variable"),
    ("SMV", "field shared or no longer shared"),
    ("VID", "initial value deleted"),
    ("JDC", "constructor left to the language"),
    ("EOA", "copy and reference exchanged"),
    ("EOC", "equality and identity exchanged"),
    ("EAM", "another accessor called"),
    ("EMM", "another modifier called"),
    ("AOR", "arithmetic changed"),
    ("BOR", "bitwise operator changed"),
    ("ROR", "comparison changed"),
    ("LCR", "`and` and `or` exchanged"),
    ("NEG", "condition negated"),
    ("CON", "constant changed"),
    ("RET", "result changed"),
    ("SDL", "statement deleted"),
];

/// A replacement for one range of one file.
#[derive(Clone, Debug)]
pub struct Mutant {
    /// The name that users keep in `equivalent-mutants.txt`. It stays the same while the file's
    /// name, the member's name and the changed lines do.
    pub id: String,
    pub operator: &'static str,
    /// A position in [`Extent::texts`].
    pub file: usize,
    /// The method or class that the mutant is in. It is empty outside both.
    pub member: String,
    pub range: Range<usize>,
    pub replacement: String,
    /// The names whose declarations the mutant changes, where other files compile against those.
    redeclared: Vec<String>,
    /// Whether nothing in the project can tell the mutant from the original.
    pub is_idle: bool,
}

impl Mutant {
    /// What the mutant's operator does.
    pub fn description(&self) -> &'static str {
        let operator = OPERATORS.iter().find(|(name, _)| *name == self.operator);
        operator.map_or("", |(_, description)| description)
    }

    /// The whole source of the mutant's file, with the change made.
    pub fn source(&self, text: &SourceText) -> String {
        let Range { start, end } = self.range;
        [&text.source[..start], &self.replacement, &text.source[end..]].concat()
    }

    /// The other files that have to be compiled again. `None` if the mutant changes nothing that
    /// other code compiles against.
    pub fn dependents<'e>(&self, extent: &'e Extent) -> Option<Vec<&'e SourceText>> {
        if self.redeclared.is_empty() {
            return None;
        }
        let is_redeclared = |word: &str| self.redeclared.iter().any(|name| name == word);

        let mut dependents = Vec::new();
        for (file, text) in extent.texts.iter().enumerate() {
            if file != self.file && words(&text.source).any(is_redeclared) {
                dependents.push(text);
            }
        }
        Some(dependents)
    }

    /// Notes that the mutant changes the declaration of a member.
    pub(crate) fn redeclares(&mut self, class: ClassRef, member: &str) -> &mut Mutant {
        if class.frontend().objects.members_are_declared {
            self.redeclared = vec![class.short_name().into(), member.into()];
        }
        self
    }

    /// Hashes what identifies the mutant: its file, member and operator, and the lines that it
    /// changes. White space is left out, so that the identifier outlasts a new layout.
    fn identity_hash(&self, text: &SourceText) -> u64 {
        let source = &text.source;
        let Range { start, end } = self.range;
        let lines_start = source[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let lines_end = source[end..].find('\n').map_or(source.len(), |newline| end + newline);

        let parts = [
            &text.label,
            &self.member,
            self.operator,
            &source[lines_start..start],
            &self.replacement,
            &source[start..lines_end],
        ];
        let without_space: String = parts.join("\0").split_whitespace().collect();
        xxh3_64(without_space.as_bytes())
    }
}

/// The mutants that some operators make of the subject, in the order of the source.
pub(crate) fn all(index: &ExtentIndex, operators: &[&str]) -> Vec<Mutant> {
    let mut all = Vec::new();
    for (file, text) in index.subject_texts() {
        let mut mutants = Mutator::mutate_file(index, file);

        // If two operators make the same change, it belongs to the first.
        let mut seen = HashSet::new();
        mutants.retain(|mutant| {
            operators.contains(&mutant.operator)
                && text.is_subject_at(mutant.range.start)
                && text.source[mutant.range.clone()] != mutant.replacement
                && seen.insert((mutant.range.clone(), mutant.replacement.clone()))
        });
        mutants.sort_by_key(|mutant| mutant.range.start);

        // The same change to equal lines of one member has the same hash, so those are counted.
        let mut repeats = HashMap::<u64, u64>::new();
        for mutant in &mut mutants {
            mutant.member = index.member_name_at(file, mutant.range.start);
            let hash = mutant.identity_hash(text);
            let earlier_count = repeats.entry(hash).or_default();
            mutant.id = format!("{:08x}", hash.wrapping_add(*earlier_count) as u32);
            *earlier_count += 1;
        }
        all.append(&mut mutants);
    }
    all
}
