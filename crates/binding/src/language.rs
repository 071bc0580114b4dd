//! The languages that a program can be in.

use crate::source::{Dialect, cpp, java, node, python, rust};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    Python,
    Java,
    Node,
    Rust,
    Cpp,
    /// Any program that speaks the protocol.
    Command,
}

/// Each with its name in `pertinent.toml`, then other names that people give it.
const NAMES: [(Language, &[&str]); 6] = [
    (Language::Python, &["python", "python3"]),
    (Language::Java, &["java"]),
    (Language::Node, &["node", "javascript", "js", "nodejs"]),
    (Language::Rust, &["rust"]),
    (Language::Cpp, &["cpp", "c++"]),
    (Language::Command, &["command"]),
];

impl Language {
    pub fn named(name: &str) -> Option<Language> {
        let is_called = |names: &[&str]| names.iter().any(|own| own.eq_ignore_ascii_case(name));
        NAMES.iter().find(|(_, names)| is_called(names)).map(|&(language, _)| language)
    }

    pub fn names() -> impl Iterator<Item = &'static str> + Clone {
        NAMES.iter().map(|(_, names)| names[0])
    }

    pub fn name(self) -> &'static str {
        NAMES[self as usize].1[0]
    }

    /// Are methods and variables written in `camelCase`?
    pub fn prefers_camel_case(self) -> bool {
        matches!(self, Language::Java | Language::Node)
    }

    /// Can a specification play a class for a program in this language?
    pub fn has_stubs(self) -> bool {
        !matches!(self, Language::Rust | Language::Cpp)
    }

    pub fn dialect(self) -> &'static dyn Dialect {
        match self {
            Language::Python | Language::Command => &python::Python,

            Language::Java => &java::Java,
            Language::Node => &node::Node,

            Language::Rust => &rust::Rust,
            Language::Cpp => &cpp::Cpp,
        }
    }
}
