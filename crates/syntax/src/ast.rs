//! The tree of a CO-OPN/2 module.

use crate::{Name, Phrase, Span};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ModuleKind {
    #[default]
    Adt,
    Class,
    Object,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Modifier {
    #[default]
    Effective,
    Abstract,
    Generic,
    Parameter,
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub name: String,
    /// Where the name stands in the header.
    pub span: Span,
    pub kind: ModuleKind,
    pub modifier: Modifier,
    /// The names in declarations that were dropped for a syntax error. An error about one is only an echo.
    pub dropped: Vec<String>,
    /// The parameter modules of a generic module.
    pub parameters: Vec<Name>,
    pub parents: Vec<Parent>,
    pub uses: Vec<Name>,
    pub sorts: Vec<SortDecl>,
    /// Pairs of a subsort or subtype and its supersort or supertype.
    pub subsorts: Vec<(SortExpr, SortExpr)>,
    pub functions: Vec<FunctionDecl>,
    pub type_name: Option<Name>,
    pub objects: Vec<(Name, Option<SortExpr>)>,
    pub methods: Vec<MethodDecl>,
    pub places: Vec<PlaceDecl>,
    /// One token each, as `balance 20`.
    pub initial: Vec<Phrase>,
    pub clauses: Vec<Clause>,
    pub variables: Vec<(Name, SortExpr)>,
}

/// An `Inherit` or `As` clause with what qualifies it.
#[derive(Clone, Debug)]
pub struct Parent {
    pub name: Name,
    /// The actual parameters after `As`, each a module or a sort; `None` for `Inherit`.
    pub actuals: Option<Vec<SortExpr>>,
    pub morphism: Vec<(Notation, Notation)>,
    pub renames: Vec<(Notation, Notation)>,
    pub redefined: Vec<Notation>,
    pub undefined: Vec<Notation>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Keyword(String),
    Operand,
}

/// How something is written, as `_ + _`, `take _ from _` or `balance`.
#[derive(Clone, Debug)]
pub struct Notation {
    pub parts: Vec<Part>,
    pub span: Span,
}

/// The keywords of a notation, without its operands: `+`, `take from`.
pub fn keywords(parts: &[Part]) -> impl Iterator<Item = &str> {
    parts.iter().filter_map(|part| match part {
        Part::Keyword(keyword) => Some(keyword.as_str()),
        Part::Operand => None,
    })
}

impl Notation {
    pub fn name(&self) -> String {
        keywords(&self.parts).collect::<Vec<_>>().join(" ")
    }

    pub fn operands(&self) -> usize {
        self.parts.iter().filter(|part| **part == Part::Operand).count()
    }
}

/// `natural`, `list (item)`, or a tuple `(key, natural)`, which has no name.
#[derive(Clone, Debug)]
pub struct SortExpr {
    pub name: Option<String>,
    pub arguments: Vec<SortExpr>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct SortDecl {
    pub name: Name,
    pub alias_of: Option<SortExpr>,
    pub public: bool,
}

#[derive(Clone, Debug)]
pub struct FunctionDecl {
    pub notation: Notation,
    pub arguments: Vec<SortExpr>,
    pub result: SortExpr,
    pub generator: bool,
    /// Declared with `->?`.
    pub partial: bool,
    pub public: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MethodKind {
    Creation,
    Method,
    Destruction,
    /// Fires by itself whenever it can.
    Transition,
}

#[derive(Clone, Debug)]
pub struct MethodDecl {
    pub name: Name,
    pub parameters: Vec<SortExpr>,
    pub kind: MethodKind,
    pub public: bool,
}

#[derive(Clone, Debug)]
pub struct PlaceDecl {
    pub name: Name,
    pub components: Vec<SortExpr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClauseKind {
    Axiom,
    Theorem,
    Assumption,
    Refusal,
}

/// `label: conditions => body`
#[derive(Clone, Debug)]
pub struct Clause {
    pub kind: ClauseKind,
    pub label: Option<Name>,
    /// The pieces between `&`.
    pub conditions: Vec<Phrase>,
    pub body: Body,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Body {
    /// An equation, a `Def` formula, or in a theorem any condition.
    Algebraic(Phrase),
    Behavioural(Box<Behaviour>),
}

/// `event With synchronisation : precondition -> postcondition Raises refusal`
#[derive(Clone, Debug)]
pub struct Behaviour {
    pub event: Call,
    pub synchronisation: Option<Synchronisation<Call>>,
    pub pre: Vec<Phrase>,
    pub post: Vec<Phrase>,
    pub raises: Option<Name>,
}

/// `object:Class.method (arguments)`, where all but the method may be missing.
#[derive(Clone, Debug)]
pub struct Call {
    pub object: Option<Name>,
    pub class: Option<Name>,
    pub method: Name,
    pub arguments: Phrase,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operator {
    Alternative,
    Simultaneity,
    Sequence,
}

impl Operator {
    /// From the loosest to the tightest.
    pub const ALL: [Operator; 3] =
        [Operator::Alternative, Operator::Simultaneity, Operator::Sequence];

    pub fn symbol(self) -> &'static str {
        match self {
            Operator::Alternative => "+",
            Operator::Simultaneity => "//",
            Operator::Sequence => "..",
        }
    }
}

/// Calls joined by `..`, `//` and `+`. Later phases put their own kind of call in it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Synchronisation<C> {
    Call(C),
    Join(Operator, Vec<Synchronisation<C>>),
}

impl<C> Synchronisation<C> {
    /// The calls in written order.
    pub fn calls(&self) -> Vec<&C> {
        match self {
            Synchronisation::Call(call) => vec![call],
            Synchronisation::Join(_, parts) => parts.iter().flat_map(Self::calls).collect(),
        }
    }

    pub fn try_map<D, E>(
        &self,
        f: &mut impl FnMut(&C) -> Result<D, E>,
    ) -> Result<Synchronisation<D>, E> {
        Ok(match self {
            Synchronisation::Call(call) => Synchronisation::Call(f(call)?),
            Synchronisation::Join(operator, parts) => Synchronisation::Join(
                *operator,
                parts.iter().map(|part| part.try_map(f)).collect::<Result<_, _>>()?,
            ),
        })
    }

    pub fn map<D>(&self, mut f: impl FnMut(&C) -> D) -> Synchronisation<D> {
        let Ok(mapped) = self.try_map(&mut |call| Ok::<_, std::convert::Infallible>(f(call)));
        mapped
    }
}
