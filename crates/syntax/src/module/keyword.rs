//! The keywords that open modules and sections.

use crate::ast::{ClauseKind, MethodKind, Modifier};
use crate::{Kind, Token};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Keyword {
    Modifier(Modifier),
    Adt,
    Class,
    Object,
    Interface,
    Body,
    End,
    Use,
    Inherit,
    Rename,
    Morphism,
    Redefine,
    Undefine,
    Sort,
    Subsort,
    Generator,
    Operation,
    Type,
    Methods(MethodKind),
    Place,
    Initial,
    Clauses(ClauseKind),
    Where,
}

/// Keywords of sections, which may also be written with a final `s`.
const SECTIONS: &[(&str, Keyword)] = &[
    ("Object", Keyword::Object),
    ("Use", Keyword::Use),
    ("Inherit", Keyword::Inherit),
    ("Rename", Keyword::Rename),
    ("Morphism", Keyword::Morphism),
    ("Redefine", Keyword::Redefine),
    ("Undefine", Keyword::Undefine),
    ("Sort", Keyword::Sort),
    ("Subsort", Keyword::Subsort),
    ("Subtype", Keyword::Subsort),
    ("Generator", Keyword::Generator),
    ("Operation", Keyword::Operation),
    ("Type", Keyword::Type),
    ("Creation", Keyword::Methods(MethodKind::Creation)),
    ("Method", Keyword::Methods(MethodKind::Method)),
    ("Destruction", Keyword::Methods(MethodKind::Destruction)),
    ("Transition", Keyword::Methods(MethodKind::Transition)),
    ("Place", Keyword::Place),
    ("Initial", Keyword::Initial),
    ("Axiom", Keyword::Clauses(ClauseKind::Axiom)),
    ("Theorem", Keyword::Clauses(ClauseKind::Theorem)),
    ("Assume", Keyword::Clauses(ClauseKind::Assumption)),
    ("Refusal", Keyword::Clauses(ClauseKind::Refusal)),
];

const STRUCTURE: &[(&str, Keyword)] = &[
    ("Interface", Keyword::Interface),
    ("Body", Keyword::Body),
    ("Where", Keyword::Where),
    ("End", Keyword::End),
];

const HEADERS: &[(&str, Keyword)] = &[
    ("ADT", Keyword::Adt),
    ("Adt", Keyword::Adt),
    ("Class", Keyword::Class),
    ("Abstract", Keyword::Modifier(Modifier::Abstract)),
    ("Generic", Keyword::Modifier(Modifier::Generic)),
    ("Parameter", Keyword::Modifier(Modifier::Parameter)),
];

/// What other languages call the sections.
const SYNONYMS: &[(&str, &str)] = &[
    ("Attributes", "Places"),
    ("Constructor", "Creation"),
    ("Constructors", "Creation"),
    ("Equations", "Axioms"),
    ("Fields", "Places"),
    ("Functions", "Operations"),
    ("Init", "Initial"),
    ("Rules", "Axioms"),
    ("State", "Places"),
    ("Variables", "Places"),
];

impl Keyword {
    pub(super) fn of(token: &Token) -> Option<Keyword> {
        if token.kind != Kind::Word || !token.text.starts_with(|c: char| c.is_ascii_uppercase()) {
            return None;
        }
        let singular = token.text.strip_suffix('s').unwrap_or(&token.text);
        let section = SECTIONS.iter().find(|(spelling, _)| *spelling == singular);
        section
            .or_else(|| {
                STRUCTURE.iter().chain(HEADERS).find(|(spelling, _)| *spelling == token.text)
            })
            .map(|entry| entry.1)
    }

    pub(super) fn takes_module(self) -> bool {
        matches!(
            self,
            Keyword::Adt | Keyword::Class | Keyword::End | Keyword::Use | Keyword::Inherit
        )
    }

    pub(super) fn spellings() -> impl Iterator<Item = String> {
        let sections = SECTIONS
            .iter()
            .flat_map(|(spelling, _)| [spelling.to_string(), format!("{spelling}s")]);
        sections.chain(STRUCTURE.iter().map(|(spelling, _)| spelling.to_string()))
    }

    /// The keyword that a word spells in another letter case.
    pub(super) fn in_any_case(word: &Token) -> Option<(Keyword, String)> {
        let mut spellings =
            Keyword::spellings().chain(HEADERS.iter().map(|(spelling, _)| spelling.to_string()));
        let spelling = spellings.find(|spelling| spelling.eq_ignore_ascii_case(&word.text))?;
        Some((Keyword::of(&Token { text: spelling.clone(), ..word.clone() })?, spelling))
    }

    /// The keyword that a word at the start of a statement was meant to be. The word must stand alone on its
    /// line, or be capitalised and one letter off, since `sort` and `type` are free as names.
    pub(super) fn misspelt(word: &Token, next: &Token) -> Option<(Keyword, String)> {
        let alone = word.starts_line && next.starts_line;
        let capitalised =
            word.text.starts_with(char::is_uppercase) && word.text.len() >= 5 && !next.glued;
        if word.kind != Kind::Word
            || next.kind != Kind::Word
            || next.is("With")
            || !(alone || capitalised)
        {
            return None;
        }
        let reach = if capitalised { 1 + usize::from(alone) } else { 0 };
        let distance = |spelling: &String| {
            strsim::osa_distance(&spelling.to_lowercase(), &word.text.to_lowercase())
        };
        let synonym = SYNONYMS
            .iter()
            .find(|(other, _)| alone && word.is(other))
            .map(|(_, own)| own.to_string());
        let spelling = synonym.or_else(|| {
            Keyword::spellings().min_by_key(distance).filter(|own| distance(own) <= reach)
        })?;
        Some((Keyword::of(&Token { text: spelling.clone(), ..word.clone() })?, spelling))
    }
}
