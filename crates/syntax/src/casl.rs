//! CASL libraries as trees, after the CASL Summary (CoFI, 2004).
//!
//! Each definition is parsed on its own, so an error costs only that one. A formula becomes a [`Phrase`] in the
//! words of CO-OPN/2, fully bracketed, so that one reader resolves the terms of both languages.

mod basic;
mod cursor;
mod formula;
mod lexer;
mod library;
mod structure;

use std::fmt;

use crate::ast::Part;
use crate::{Diagnostic, Name, Phrase, Span};
pub use formula::{MEMBER, SORTED, left_out};
pub use library::parse;

/// The name of a sort, an operation or a predicate, such as `__+__` or `List[Elem]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Id {
    pub parts: Vec<Part>,
    pub components: Vec<Id>,
}

impl Id {
    /// How it is written with so many arguments. The components join the last keyword.
    pub fn notation(&self, arguments: usize) -> Vec<Part> {
        let mut parts = self.parts.clone();
        if let Some(Part::Keyword(last)) = parts.iter_mut().rfind(|part| **part != Part::Operand)
            && !self.components.is_empty()
        {
            *last += &format!(
                "[{}]",
                self.components.iter().map(Id::to_string).collect::<Vec<_>>().join(",")
            );
        }
        if !parts.contains(&Part::Operand) {
            parts.extend(std::iter::repeat_n(Part::Operand, arguments));
        }
        parts
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.notation(0).iter().try_for_each(|part| match part {
            Part::Keyword(keyword) => f.write_str(keyword),
            Part::Operand => f.write_str("__"),
        })
    }
}

/// A name where it is written.
#[derive(Clone, Debug)]
pub struct Named {
    pub id: Id,
    pub span: Span,
}

#[derive(Debug, Default)]
pub struct Library {
    pub name: Option<String>,
    pub downloads: Vec<Download>,
    pub definitions: Vec<Definition>,
    pub precedence: Precedence,
    /// Those that lie in no definition.
    pub errors: Vec<Diagnostic>,
}

/// `from library get theirs |-> ours`
#[derive(Debug)]
pub struct Download {
    pub library: Name,
    pub items: Vec<(Name, Name)>,
}

/// What `%prec`, `%left_assoc` and `%right_assoc` say, by the keywords of infix operators.
#[derive(Clone, Debug, Default)]
pub struct Precedence {
    /// Pairs of a looser and a tighter operator.
    pub looser: Vec<(String, String)>,
    pub left: Vec<String>,
    pub right: Vec<String>,
}

#[derive(Debug)]
pub struct Definition {
    pub name: Name,
    pub is_view: bool,
    pub text: Result<Generic, Diagnostic>,
}

/// A specification with its parameters, if it has any. For a view, the target and the fitting.
#[derive(Debug)]
pub struct Generic {
    pub parameters: Vec<Structure>,
    pub given: Vec<Structure>,
    pub body: Structure,
    pub fitting: Vec<Mapping>,
}

#[derive(Debug)]
pub enum Structure {
    Basic(Vec<Item>),
    Reference(Name, Vec<Argument>),
    Union(Vec<Structure>),
    /// The parts between `then`, each with whether it is marked `%implies`.
    Extension(Vec<(Structure, bool)>),
    Renaming(Box<Structure>, Vec<Mapping>),
    Hiding(Box<Structure>, Vec<Mapping>),
    Revealing(Box<Structure>, Vec<Mapping>),
    Local(Box<Structure>, Box<Structure>),
    Free(Box<Structure>),
    /// It sees nothing of what is in scope.
    Closed(Box<Structure>),
}

impl Structure {
    /// Its items, if it is one basic specification.
    pub fn as_basic(&self) -> Option<&[Item]> {
        match self {
            Structure::Basic(items) => Some(items),
            Structure::Union(parts) if parts.len() == 1 => parts[0].as_basic(),
            Structure::Extension(parts) if parts.len() == 1 => parts[0].0.as_basic(),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub enum Argument {
    Fitted(Structure, Vec<Mapping>, Span),
    View(Name, Vec<Argument>),
}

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
    pub from: Named,
    pub profile: Option<Profile>,
    pub to: Option<Named>,
}

#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub arguments: Vec<Named>,
    /// A predicate has none.
    pub result: Option<Named>,
    pub partial: bool,
}

#[derive(Debug)]
pub enum Item {
    Sort(Named),
    Subsort(Named, Named),
    /// `sort = { x : base . formula }`, where the sentence has the one variable.
    Subset(Named, Sentence),
    Operation(Operation),
    Types(Vec<Datatype>),
    FreeTypes(Vec<Datatype>),
    Generated(Vec<Item>),
    Variables(Vec<(Name, Named)>),
    Axiom(Sentence),
}

/// An operation or a predicate.
#[derive(Debug)]
pub struct Operation {
    pub name: Named,
    pub profile: Profile,
    /// Its variables are the parameters, and its phrase is the right side.
    pub definition: Option<Sentence>,
    /// The phrase of a `unit` is its term.
    pub attributes: Vec<(Attribute, Sentence)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attribute {
    Associative,
    Commutative,
    Idempotent,
    Unit,
}

#[derive(Debug)]
pub struct Datatype {
    pub sort: Named,
    pub constructors: Vec<Constructor>,
    pub subsorts: Vec<Named>,
}

#[derive(Debug)]
pub struct Constructor {
    pub name: Named,
    pub components: Vec<Component>,
    pub partial: bool,
}

#[derive(Debug)]
pub struct Component {
    pub sort: Named,
    /// With whether it is partial.
    pub selector: Option<(Named, bool)>,
}

#[derive(Clone, Debug)]
pub struct Sentence {
    pub variables: Vec<(Name, Named)>,
    /// The error is a warning that names a construct outside the subset.
    pub phrase: Result<Phrase, Diagnostic>,
    pub label: Option<String>,
    pub implied: bool,
    pub span: Span,
}
