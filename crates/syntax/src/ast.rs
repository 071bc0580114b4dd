//! The syntax tree of a CO-OPN/2 module.
//!
//! A module is an abstract data type (ADT), with sorts, functions and equations, or a class or
//! single object, whose state is a Petri net: its *places* hold *tokens*, which its methods take
//! and put.
//!
//! The tree records what was written. No name is resolved yet, and every term is still a
//! [`Phrase`], a run of lexical tokens.

use crate::{Name, Phrase, Span};

/// The keyword in a module's header: `ADT`, `Class` or `Object`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ModuleKind {
    #[default]
    Adt,
    Class,
    Object,
}

/// The keyword before a module's kind. An `Effective` module has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Modifier {
    #[default]
    Effective,
    Abstract,
    Generic,
    Parameter,
}

/// One module, with the declarations of its `Interface` and its `ClauseBody` together.
#[derive(Clone, Debug, Default)]
pub struct Module {
    pub name: String,
    /// Where the name stands in the header.
    pub span: Span,
    pub kind: ModuleKind,
    pub modifier: Modifier,
    /// The names in declarations that were dropped for a syntax error. A later error about such a
    /// name only repeats that syntax error.
    pub dropped: Vec<String>,
    /// The parameter modules of a generic module.
    pub parameters: Vec<Name>,
    pub parents: Vec<ParentClause>,
    /// The modules named under `Use`.
    pub uses: Vec<Name>,
    pub sorts: Vec<SortDecl>,
    /// Pairs of a subsort or subtype and its supersort or supertype.
    pub subsorts: Vec<(SortExpr, SortExpr)>,
    pub functions: Vec<FunctionDecl>,
    /// The name under `Type`, which a class gives to the sort of its objects.
    pub type_name: Option<Name>,
    /// The static objects, each with its type if that is written.
    pub objects: Vec<(Name, Option<SortExpr>)>,
    pub methods: Vec<MethodDecl>,
    pub places: Vec<PlaceDecl>,
    /// The initial marking. Each phrase is one token in its place, as `balance 20`.
    pub initial: Vec<Phrase>,
    pub clauses: Vec<Clause>,
    /// The variables declared under `Where`.
    pub variables: Vec<(Name, SortExpr)>,
}

/// An `Inherit` or `As` clause, with the sections that qualify it.
#[derive(Clone, Debug)]
pub struct ParentClause {
    pub name: Name,
    /// The actual parameters after `As`, each a module or a sort; `None` for `Inherit`.
    pub actuals: Option<Vec<SortExpr>>,
    /// Pairs of a name in a formal parameter and the name that replaces it.
    pub morphism: Vec<(Notation, Notation)>,
    /// Pairs of a name in the parent and its new name.
    pub renames: Vec<(Notation, Notation)>,
    /// The operations, methods and places whose equations, axioms or initial tokens are dropped.
    pub redefined: Vec<Notation>,
    /// What the module does not inherit.
    pub undefined: Vec<Notation>,
}

impl ParentClause {
    /// A clause that nothing qualifies yet.
    pub fn new(name: Name, actuals: Option<Vec<SortExpr>>) -> ParentClause {
        ParentClause {
            name,
            actuals,
            morphism: Vec::new(),
            renames: Vec::new(),
            redefined: Vec::new(),
            undefined: Vec::new(),
        }
    }
}

/// One piece of a [`Notation`]: a keyword, or the `_` that stands for an operand.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum NotationPart {
    Keyword(String),
    Operand,
}

/// How a function or a method is written, as `_ + _`, `take _ from _` or `balance`.
#[derive(Clone, Debug)]
pub struct Notation {
    pub parts: Vec<NotationPart>,
    pub span: Span,
}

/// The keywords of a notation, without its operands: `+`, `take from`.
pub fn keywords(parts: &[NotationPart]) -> impl Iterator<Item = &str> {
    parts.iter().filter_map(|part| match part {
        NotationPart::Keyword(keyword) => Some(keyword.as_str()),
        NotationPart::Operand => None,
    })
}

/// The number of `_` in a notation.
pub fn count_operands(parts: &[NotationPart]) -> usize {
    parts.iter().filter(|part| **part == NotationPart::Operand).count()
}

impl Notation {
    /// The keywords, with spaces between them.
    pub fn name(&self) -> String {
        keywords(&self.parts).collect::<Vec<_>>().join(" ")
    }

    /// The number of `_` in the notation.
    pub fn operands(&self) -> usize {
        count_operands(&self.parts)
    }
}

/// `natural`, `list (item)`, or a tuple `(key, natural)`, which has no name.
#[derive(Clone, Debug)]
pub struct SortExpr {
    pub name: Option<String>,
    pub arguments: Vec<SortExpr>,
    pub span: Span,
}

/// A declaration under `Sorts`: `name`, or `name = sort` for an alias.
#[derive(Clone, Debug)]
pub struct SortDecl {
    pub name: Name,
    pub alias_of: Option<SortExpr>,
    pub public: bool,
}

/// A declaration under `Generators` or `Operations`.
#[derive(Clone, Debug)]
pub struct FunctionDecl {
    pub notation: Notation,
    pub arguments: Vec<SortExpr>,
    pub result: SortExpr,
    pub generator: bool,
    /// Whether it is declared with `->?`, and so may be undefined on some arguments.
    pub partial: bool,
    pub public: bool,
}

/// The section that a method is declared in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MethodKind {
    Creation,
    Method,
    Destruction,
    /// Fires by itself whenever it can.
    Transition,
}

/// A declaration of a method of any [`MethodKind`].
#[derive(Clone, Debug)]
pub struct MethodDecl {
    pub name: Name,
    pub parameters: Vec<SortExpr>,
    pub kind: MethodKind,
    pub public: bool,
}

/// A declaration under `Places`. Each token of the place has one value for each component.
#[derive(Clone, Debug)]
pub struct PlaceDecl {
    pub name: Name,
    pub components: Vec<SortExpr>,
}

/// The section that a clause stands in: `Axioms`, `Theorems`, `Assume` or `Refusals`.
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
    pub body: ClauseBody,
    pub span: Span,
}

/// What follows the last `=>` of a clause.
#[derive(Clone, Debug)]
pub enum ClauseBody {
    /// An equation, a `Def` formula, or in a theorem any condition.
    Algebraic(Phrase),
    Behavioural(Box<Behaviour>),
}

/// `event With synchronisation : precondition -> postcondition Raises refusal`
#[derive(Clone, Debug)]
pub struct Behaviour {
    pub event: WrittenCall,
    pub synchronisation: Option<Synchronisation<WrittenCall>>,
    pub pre: Vec<Phrase>,
    pub post: Vec<Phrase>,
    pub raises: Option<Name>,
}

/// `object:Class.method (arguments)`, where all but the method may be missing.
#[derive(Clone, Debug)]
pub struct WrittenCall {
    pub object: Option<Name>,
    pub class: Option<Name>,
    pub method: Name,
    pub arguments: Phrase,
    pub span: Span,
}

/// How a synchronisation joins calls: either of them, all at once, or one after another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operator {
    Alternative,
    Simultaneity,
    Sequence,
}

impl Operator {
    /// The operators, from the loosest to the tightest.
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

/// Calls joined by `..`, `//` and `+`. `C` is a written [`WrittenCall`] here, and a resolved call
/// in later phases.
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

    /// The same shape with each call converted, in written order, up to the first error.
    pub fn try_map<D, E>(
        &self,
        convert: &mut impl FnMut(&C) -> Result<D, E>,
    ) -> Result<Synchronisation<D>, E> {
        Ok(match self {
            Synchronisation::Call(call) => Synchronisation::Call(convert(call)?),
            Synchronisation::Join(operator, parts) => Synchronisation::Join(
                *operator,
                parts.iter().map(|part| part.try_map(convert)).collect::<Result<_, _>>()?,
            ),
        })
    }

    /// The same shape with each call converted, in written order.
    pub fn map<D>(&self, mut convert: impl FnMut(&C) -> D) -> Synchronisation<D> {
        let Ok(mapped) = self.try_map(&mut |call| Ok::<_, std::convert::Infallible>(convert(call)));
        mapped
    }
}
