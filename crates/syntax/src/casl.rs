//! The syntax tree of a CASL library, after the CASL Summary (CoFI, 2004).
//!
//! A *library* is a file of named *definitions*, each a specification or a view. A specification is
//! a [`Structure`], whose leaves are *basic specifications*: lists of declarations and axioms.
//!
//! Each definition is parsed separately, so an error costs only that definition. A formula becomes
//! a [`Phrase`] in the words of CO-OPN/2, fully bracketed, so that one reader resolves the terms of
//! both languages.

mod basic;
mod cursor;
mod formula;
mod lexer;
mod library;
mod structure;

use std::fmt;

use crate::ast::NotationPart;
use crate::{Diagnostic, Name, Phrase, Span};
pub use formula::{MEMBER, SORTED, left_out};
pub use library::parse;

/// The name of a sort, an operation or a predicate, such as `__+__` or `List[Elem]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Id {
    /// The keywords, and an operand for each `__`.
    pub parts: Vec<NotationPart>,
    /// The names in the square brackets of a compound name.
    pub components: Vec<Id>,
}

impl Id {
    /// The notation of a function that has this name and so many arguments.
    ///
    /// The components join the last keyword. A name with no `__` stands before its operands.
    pub fn notation(&self, arguments: usize) -> Vec<NotationPart> {
        let mut parts = self.parts.clone();
        let last_keyword = parts.iter_mut().rfind(|part| **part != NotationPart::Operand);
        if let Some(NotationPart::Keyword(last_keyword)) = last_keyword
            && !self.components.is_empty()
        {
            let components: Vec<String> = self.components.iter().map(Id::to_string).collect();
            *last_keyword += &format!("[{}]", components.join(","));
        }

        if !parts.contains(&NotationPart::Operand) {
            parts.extend(std::iter::repeat_n(NotationPart::Operand, arguments));
        }
        parts
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for part in self.notation(0) {
            match part {
                NotationPart::Keyword(keyword) => f.write_str(&keyword)?,
                NotationPart::Operand => f.write_str("__")?,
            }
        }
        Ok(())
    }
}

/// An [`Id`], and where it is written.
#[derive(Clone, Debug)]
pub struct SpannedId {
    pub id: Id,
    pub span: Span,
}

/// One file.
#[derive(Debug, Default)]
pub struct Library {
    /// The name after `library`.
    pub name: Option<String>,
    pub downloads: Vec<Download>,
    pub definitions: Vec<Definition>,
    pub precedence: Precedence,
    /// The errors that lie in no definition.
    pub errors: Vec<Diagnostic>,
}

/// `from library get items`
#[derive(Debug)]
pub struct Download {
    pub library: Name,
    pub items: Vec<DownloadItem>,
}

/// `remote |-> local`: a definition's name in the other library, and its name in this one.
#[derive(Debug)]
pub struct DownloadItem {
    pub remote: Name,
    pub local: Name,
}

/// What `%prec`, `%left_assoc` and `%right_assoc` say, by the keywords of infix operators.
#[derive(Clone, Debug, Default)]
pub struct Precedence {
    /// Pairs of a looser and a tighter operator.
    pub looser: Vec<(String, String)>,
    /// The operators that group to the left.
    pub left: Vec<String>,
    /// The operators that group to the right.
    pub right: Vec<String>,
}

/// `spec Name .. end` or `view Name .. end`.
#[derive(Debug)]
pub struct Definition {
    pub name: Name,
    pub is_view: bool,
    /// What follows the name, or the first error in that.
    pub body: Result<DefinitionBody, Diagnostic>,
}

/// `[parameters] given imports = structure`, where the parameters and imports may be missing.
#[derive(Debug)]
pub struct DefinitionBody {
    pub parameters: Vec<Structure>,
    pub given: Vec<Structure>,
    /// For a view, the specification after `to`.
    pub structure: Structure,
    /// For a view, the mappings after `=`. A specification has none.
    pub fitting: Vec<Mapping>,
}

/// A specification, as it is built from others.
#[derive(Debug)]
pub enum Structure {
    Basic(Vec<BasicItem>),
    /// A named specification, with an argument for each of its parameters.
    Reference(Name, Vec<FitArgument>),
    /// The parts between `and`.
    Union(Vec<Structure>),
    /// The parts between `then`.
    Extension(Vec<ExtensionPart>),
    /// `inner with mappings`
    Renaming(Box<Structure>, Vec<Mapping>),
    /// `inner hide symbols`
    Hiding(Box<Structure>, Vec<Mapping>),
    /// `inner reveal symbols`
    Revealing(Box<Structure>, Vec<Mapping>),
    /// `local hidden within body`
    Local(Box<Structure>, Box<Structure>),
    /// `free inner`
    Free(Box<Structure>),
    /// `closed inner`, which sees nothing of what is in scope.
    Closed(Box<Structure>),
}

impl Structure {
    /// Its items, if it is one basic specification.
    pub fn as_basic(&self) -> Option<&[BasicItem]> {
        match self {
            Structure::Basic(items) => Some(items),
            Structure::Union(parts) if parts.len() == 1 => parts[0].as_basic(),
            Structure::Extension(parts) if parts.len() == 1 => parts[0].structure.as_basic(),
            _ => None,
        }
    }
}

/// One of the specifications that `then` joins.
#[derive(Debug)]
pub struct ExtensionPart {
    pub structure: Structure,
    /// Whether it is marked `%implies`, so that its axioms are only claims.
    pub implied: bool,
}

/// An argument, in square brackets, of a generic specification.
#[derive(Debug)]
pub enum FitArgument {
    /// `specification fit mappings`, and where that stands.
    Fitted(Structure, Vec<Mapping>, Span),
    /// `view Name [arguments]`
    View(Name, Vec<FitArgument>),
}

/// The keyword before a name in a list of symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Sort,
    Operation,
    Predicate,
}

/// `kind from : profile |-> to`, where all but `from` may be missing.
#[derive(Clone, Debug)]
pub struct Mapping {
    pub kind: Option<SymbolKind>,
    pub from: SpannedId,
    pub profile: Option<Profile>,
    pub to: Option<SpannedId>,
}

/// The sorts of an operation or a predicate: `a * b -> c`.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub arguments: Vec<SpannedId>,
    /// The sort after the arrow. A predicate has none.
    pub result: Option<SpannedId>,
    pub partial: bool,
}

/// One declaration or axiom of a basic specification.
#[derive(Debug)]
pub enum BasicItem {
    Sort(SpannedId),
    /// `lower < upper`
    Subsort(SpannedId, SpannedId),
    /// `sort = { x : base . formula }`, where the sentence has the one variable `x`.
    Subset(SpannedId, Sentence),
    Operation(Operation),
    Types(Vec<Datatype>),
    FreeTypes(Vec<Datatype>),
    /// `generated { items }`
    Generated(Vec<BasicItem>),
    Variables(Vec<(Name, SpannedId)>),
    Axiom(Sentence),
}

/// An operation or a predicate.
#[derive(Debug)]
pub struct Operation {
    pub name: SpannedId,
    pub profile: Profile,
    /// The right side of `f (x : s) = term`. Its variables are the parameters.
    pub definition: Option<Sentence>,
    /// Each attribute with a sentence for its span and label. The phrase of a `unit` is its term.
    pub attributes: Vec<(Attribute, Sentence)>,
}

/// A law that a word states of a binary operation: `assoc`, `comm`, `idem` or `unit`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attribute {
    Associative,
    Commutative,
    Idempotent,
    Unit,
}

/// `sort ::= constructor | sort subsort | ..`
#[derive(Debug)]
pub struct Datatype {
    pub sort: SpannedId,
    pub constructors: Vec<Constructor>,
    pub subsorts: Vec<SpannedId>,
}

/// `name (components)`, with a `?` after it if it is partial.
#[derive(Debug)]
pub struct Constructor {
    pub name: SpannedId,
    pub components: Vec<Component>,
    pub partial: bool,
}

/// One argument of a constructor: `selector : sort`, or only the sort.
#[derive(Debug)]
pub struct Component {
    pub sort: SpannedId,
    pub selector: Option<Selector>,
}

/// The operation that takes a component back out of a value.
#[derive(Debug)]
pub struct Selector {
    pub name: SpannedId,
    /// Whether it is declared with `:?`.
    pub partial: bool,
}

/// A formula or a term, with the variables that are bound around it.
#[derive(Clone, Debug)]
pub struct Sentence {
    pub variables: Vec<(Name, SpannedId)>,
    /// The tokens, respelt. An error here is a warning that names a construct which is not read.
    pub phrase: Result<Phrase, Diagnostic>,
    /// The text of a `%(label)%`.
    pub label: Option<String>,
    /// Whether it is marked `%implied`: a claim to check, and not an axiom.
    pub implied: bool,
    pub span: Span,
}

impl Sentence {
    /// A sentence with no variables, tokens or annotations.
    pub fn empty(span: Span) -> Sentence {
        Sentence {
            variables: Vec::new(),
            phrase: Ok(Vec::new()),
            label: None,
            implied: false,
            span,
        }
    }
}
