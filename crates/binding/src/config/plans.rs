//! The tables `[plans.NAME]` of `pertinent.toml`: flags of selection under a name, so that a team
//! can keep its test hypotheses under version control.
//!
//! Each key means what the command-line flag of the same name does. Constraints, criteria and
//! purposes stay text here, and are parsed when the plan is used.

use super::Located;
use super::reader::{ConfigReader, TomlValue, elements};

/// The values of `subtypes`. A type is tried with one class, with each of its subtypes, or with
/// the subtypes that differ from the first class.
pub const SUBTYPES: [&str; 3] = ["one", "all", "changed"];
/// The values of `synthesis`, which says which of the tests that meet a purpose are wanted.
pub const SYNTHESES: [&str; 3] = ["shortest", "random", "graph"];

/// One table `[plans.NAME]`.
#[derive(Clone, Debug, Default)]
pub struct PlanConfig {
    pub name: String,
    /// The classes to test. With none, every bound class is tested.
    pub focus: Vec<String>,
    /// The key `where`: a constraint that selects the tests.
    pub constraint: Option<String>,
    /// A coverage criterion for the tests to meet.
    pub cover: Option<Located<String>>,
    /// The key `purpose`: scenarios for the tests to go through.
    pub purposes: Vec<Located<String>>,
    /// One of [`SYNTHESES`].
    pub synthesis: Option<String>,
    /// How far to split cases by unfolding the definitions of operations.
    pub unfold: Vec<Located<String>>,
    /// The boundaries of comparisons are tested too.
    pub boundaries: bool,
    /// Tests that follow from others are dropped.
    pub minimize: bool,
    pub seed: Option<u64>,
    /// The most calls that the default plan makes in all.
    pub max_calls: Option<usize>,
    /// How often the default plan's walks call each named method, where the others have 1.
    pub weights: Vec<(Located<String>, usize)>,
    /// One of [`SUBTYPES`].
    pub subtypes: Option<String>,
    /// A class that has been tested, so that only what differs from it needs testing.
    pub parent: Option<Located<String>>,
    /// For a data type: the most operations in a context that compares two values.
    pub contexts: Option<usize>,
    /// For a data type: the program's equality settles a premise that equates two values.
    pub own_equality: bool,
}

impl ConfigReader {
    /// Reads the table `[plans.NAME]`.
    pub(super) fn plan(&mut self, name: Located<String>, table: &TomlValue) -> PlanConfig {
        let [
            focus,
            constraint,
            cover,
            purpose,
            synthesis,
            unfold,
            boundaries,
            minimize,
            seed,
            max_calls,
            weights,
            subtypes,
            parent,
            contexts,
            own_equality,
        ] = self.keys(
            table,
            [
                "focus",
                "where",
                "cover",
                "purpose",
                "synthesis",
                "unfold",
                "boundaries",
                "minimize",
                "seed",
                "max-calls",
                "weights",
                "subtypes",
                "parent",
                "contexts",
                "own-equality",
            ],
        );

        if constraint.is_some() && cover.is_some() {
            self.error(name.span, "a plan has `where` or `cover`, not both", "make two plans");
        }
        if purpose.is_some() && (constraint.is_some() || cover.is_some()) {
            self.error(
                name.span,
                "a plan with `purpose` has no `where` or `cover`",
                "make two plans",
            );
        }

        PlanConfig {
            name: name.value,
            focus: focus.map(|classes| self.bare_strings(classes)).unwrap_or_default(),
            constraint: self.optional_string(constraint).map(|constraint| constraint.value),
            cover: self.optional_string(cover),
            purposes: self.strings_or_none(purpose),
            synthesis: self.one_of("synthesis", synthesis, SYNTHESES),
            unfold: unfold.map(|list| self.unfoldings(list)).unwrap_or_default(),
            boundaries: self.flag(boundaries).unwrap_or(false),
            minimize: self.flag(minimize).unwrap_or(false),
            seed: seed.and_then(|number| self.count(number)),
            max_calls: max_calls.and_then(|number| self.count(number)),
            weights: weights.map(|table| self.weights(table)).unwrap_or_default(),
            subtypes: self.one_of("subtypes", subtypes, SUBTYPES),
            parent: self.optional_string(parent),
            contexts: contexts.and_then(|number| self.count(number)),
            own_equality: self.flag(own_equality).unwrap_or(false),
        }
    }

    /// Reads a whole number that is not negative.
    fn count<T: TryFrom<i128>>(&mut self, value: &TomlValue) -> Option<T> {
        let number = self.integer(value)?;
        self.expect(value, T::try_from(number).ok(), "a number from 0 up", "100")
    }

    /// Reads the value of `key`, which must be one of three words.
    fn one_of(&mut self, key: &str, value: Option<&TomlValue>, words: [&str; 3]) -> Option<String> {
        let Located { value: word, span } = self.optional_string(value)?;
        if !words.contains(&word.as_str()) {
            let [first, second, third] = words;
            let help = format!("write {first:?}, {second:?} or {third:?}");
            self.error(span, format!("`{key}` cannot be `{word}`"), help);
        }
        Some(word)
    }

    /// Reads the entries of `unfold` as the flag would have them. A bare depth needs no quotes.
    fn unfoldings(&mut self, list: &TomlValue) -> Vec<Located<String>> {
        let read = |entry: &TomlValue| match entry.get_ref().as_integer() {
            Some(depth) => {
                Some(Located { value: depth.as_str().to_owned(), span: self.span(entry) })
            }
            None => self.string(entry),
        };
        elements(list).into_iter().filter_map(read).collect()
    }

    fn weights(&mut self, table: &TomlValue) -> Vec<(Located<String>, usize)> {
        let entries = self.entries(table).into_iter();
        entries.filter_map(|(name, weight)| Some((name, self.count(weight)?))).collect()
    }
}
