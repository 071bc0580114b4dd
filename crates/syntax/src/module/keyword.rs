//! The keywords that open CO-OPN/2 modules and their sections, and guesses at misspelt ones.
//!
//! Every keyword is capitalised, so that `sort` and `type` are free as names.

use crate::ast::{ClauseKind, MethodKind, Modifier};
use crate::{Token, TokenKind};

/// A keyword, whichever of its spellings is used.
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

/// The other keywords inside a module, which have no plural.
const STRUCTURE: &[(&str, Keyword)] = &[
    ("Interface", Keyword::Interface),
    ("Body", Keyword::Body),
    ("Where", Keyword::Where),
    ("End", Keyword::End),
];

/// The keywords that start a module. `Object` does too, and is among the sections.
const HEADERS: &[(&str, Keyword)] = &[
    ("ADT", Keyword::Adt),
    ("Adt", Keyword::Adt),
    ("Class", Keyword::Class),
    ("Abstract", Keyword::Modifier(Modifier::Abstract)),
    ("Generic", Keyword::Modifier(Modifier::Generic)),
    ("Parameter", Keyword::Modifier(Modifier::Parameter)),
];

/// What other languages call the sections, each with the keyword that is meant.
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

/// The keyword that a word was probably meant to be.
pub(super) struct Correction {
    pub keyword: Keyword,
    /// The spelling to suggest.
    pub spelling: String,
}

impl Correction {
    fn to(spelling: String) -> Option<Correction> {
        Some(Correction { keyword: Keyword::spelt(&spelling)?, spelling })
    }

    /// The keyword that a word spells in another letter case.
    pub(super) fn of_case(word: &Token) -> Option<Correction> {
        if word.kind != TokenKind::Word {
            return None;
        }
        let headers = HEADERS.iter().map(|(spelling, _)| spelling.to_string());
        let mut spellings = Keyword::spellings().chain(headers);
        Correction::to(spellings.find(|spelling| spelling.eq_ignore_ascii_case(&word.text))?)
    }

    /// The keyword that the first word of a statement was meant to be, where `next` follows it.
    ///
    /// The word may also be a name, so it must look like a keyword: it stands alone on its line, or
    /// is capitalised. The more it looks like one, the more letters may be wrong.
    pub(super) fn of_spelling(word: &Token, next: &Token) -> Option<Correction> {
        // Before `With`, the word is the event of an axiom.
        if word.kind != TokenKind::Word || next.kind != TokenKind::Word || next.is("With") {
            return None;
        }
        let stands_alone = word.starts_line && next.starts_line;
        let is_capitalised =
            word.text.starts_with(char::is_uppercase) && word.text.len() >= 5 && !next.glued;
        let max_distance = match (stands_alone, is_capitalised) {
            (true, true) => 2,
            (false, true) => 1,
            (true, false) => 0,
            (false, false) => return None,
        };

        if stands_alone
            && let Some((_, meant)) = SYNONYMS.iter().find(|(synonym, _)| word.is(synonym))
        {
            return Correction::to(meant.to_string());
        }

        let written = word.text.to_lowercase();
        let distance = |spelling: &String| strsim::osa_distance(&spelling.to_lowercase(), &written);
        let nearest = Keyword::spellings().min_by_key(distance)?;
        if distance(&nearest) > max_distance {
            return None;
        }
        Correction::to(nearest)
    }
}

impl Keyword {
    /// The keyword that a token spells exactly.
    pub(super) fn of(token: &Token) -> Option<Keyword> {
        if token.kind != TokenKind::Word
            || !token.text.starts_with(|c: char| c.is_ascii_uppercase())
        {
            return None;
        }
        Keyword::spelt(&token.text)
    }

    fn spelt(word: &str) -> Option<Keyword> {
        let singular = word.strip_suffix('s').unwrap_or(word);
        look_up(SECTIONS, singular)
            .or_else(|| look_up(STRUCTURE, word))
            .or_else(|| look_up(HEADERS, word))
    }

    /// Every way to write a keyword that stands inside a module.
    pub(super) fn spellings() -> impl Iterator<Item = String> {
        let sections = SECTIONS
            .iter()
            .flat_map(|(spelling, _)| [spelling.to_string(), format!("{spelling}s")]);
        sections.chain(STRUCTURE.iter().map(|(spelling, _)| spelling.to_string()))
    }

    /// Whether the name of a module follows this keyword.
    pub(super) fn takes_module(self) -> bool {
        matches!(
            self,
            Keyword::Adt | Keyword::Class | Keyword::End | Keyword::Use | Keyword::Inherit
        )
    }

    /// Whether this opens a section that an ADT cannot have.
    pub(super) fn needs_class(self) -> bool {
        use ClauseKind::{Assumption, Refusal};
        use Keyword::{Clauses, Initial, Methods, Object, Place, Type};
        matches!(self, Type | Object | Methods(_) | Place | Initial | Clauses(Assumption | Refusal))
    }
}

fn look_up(table: &[(&str, Keyword)], word: &str) -> Option<Keyword> {
    table.iter().find(|(spelling, _)| *spelling == word).map(|&(_, keyword)| keyword)
}
