//! What a binding needs to know about the language of the program under test.
//!
//! This crate lists no languages. Each language's folder in the crate `languages` fills in a
//! [`Conventions`], and the rest of the tool passes it around as a [`Language`].

use std::fmt;
use std::ops::Deref;

use serde_json::Value as Json;

use crate::source::Dialect;

/// How programs in one language are named, called and compared.
pub struct Conventions {
    /// The value of `language` in `pertinent.toml`.
    pub name: &'static str,
    /// The other spellings that are accepted for `name`.
    pub aliases: &'static [&'static str],
    /// The language's name in a sentence.
    pub title: &'static str,
    /// Spells values and statements.
    pub dialect: &'static dyn Dialect,
    /// Methods and variables are usually written in `camelCase`.
    pub prefers_camel_case: bool,
    /// The driver can make stubs: objects whose calls the specification answers.
    pub has_stubs: bool,
    /// The toolchain fetches the libraries that `dependencies` lists under `[target]`.
    pub takes_dependencies: bool,
    /// The user supplies the driver, as `command` under `[target]`.
    pub takes_command: bool,
    /// The call that tests `$self` and `$1` for equality, if every class has one.
    pub equality_call: Option<&'static str>,
    /// The call that tests whether `$self` and `$1` have equal hashes, if every class has one.
    pub equal_hashes_call: Option<&'static str>,
    /// A call with no result still gives a value, which therefore cannot mean a refusal.
    pub every_call_has_value: bool,
    /// The value that means "nothing", as a sentinel of the protocol.
    pub nothing: fn() -> Json,
    /// An exception to suggest where the user must name one for a refusal.
    pub example_exception: &'static str,
    /// The source of a function that detects an operation which changes its argument in place.
    ///
    /// It takes the operation's result and the argument. It gives [`Conventions::nothing`] if the
    /// result cannot be the argument's new value, and otherwise gives the result. Only a language
    /// without static types needs one.
    pub in_place_probe: Option<&'static str>,
}

/// A language that a program can be in. It is cheap to copy, and derefs to its [`Conventions`].
#[derive(Clone, Copy)]
pub struct Language(pub &'static Conventions);

impl Language {
    /// The value of `language` in `pertinent.toml`.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// Is this the language's name or one of its aliases, in any case?
    pub fn is_called(self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
            || self.aliases.iter().any(|alias| alias.eq_ignore_ascii_case(name))
    }

    pub fn prefers_camel_case(self) -> bool {
        self.0.prefers_camel_case
    }

    pub fn dialect(self) -> &'static dyn Dialect {
        self.0.dialect
    }
}

impl Deref for Language {
    type Target = Conventions;

    fn deref(&self) -> &Conventions {
        self.0
    }
}

impl PartialEq for Language {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Language {}

impl fmt::Debug for Language {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name)
    }
}

/// The titles of some languages as a phrase, such as `A, B and C` for the conjunction `and`.
pub fn titles(languages: impl IntoIterator<Item = Language>, conjunction: &str) -> String {
    let titles: Vec<&str> = languages.into_iter().map(|language| language.title).collect();
    crate::source::text::enumerated(&titles, conjunction)
}
