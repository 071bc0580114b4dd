//! The behavioural half of a specification: classes as algebraic nets.

use pertinent_syntax::Span;

use crate::{
    AxiomId, ClassId, FunctionId, MethodId, MethodKind, ModuleId, PlaceId, SortId, Synchronisation,
    Term, Variable,
};

#[derive(Clone, Debug)]
pub struct Class {
    pub name: String,
    pub module: ModuleId,
    pub span: Span,
    pub sort: SortId,
    /// It is neither abstract, generic nor a parameter.
    pub concrete: bool,
    /// It is an `Object` module: one static object, and no creation.
    pub singleton: bool,
    /// It stands for an opaque sort, whose values are like objects with no methods: only a program makes them.
    pub opaque: bool,
    pub data_type: Option<DataType>,
    pub parents: Vec<ClassId>,
    /// Transitions too.
    pub methods: Vec<MethodId>,
    pub places: Vec<PlaceId>,
    pub initial: Vec<Arc>,
}

/// A module of equations that is tested through a class of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataType {
    pub module: ModuleId,
    /// The sort whose values are the program's objects. With none, all values cross by their shapes.
    pub sort: Option<SortId>,
}

/// What gives a method its meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MethodMeaning {
    #[default]
    Axioms,
    /// It performs an operation of a data type.
    Operation(FunctionId),
    /// It tells whether its object equals another, or hashes as that one does.
    Equality,
    Hash,
}

impl MethodMeaning {
    pub fn operation(self) -> Option<FunctionId> {
        if let MethodMeaning::Operation(function) = self { Some(function) } else { None }
    }
}

/// A `Subtype` clause between two classes.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    pub subtype: ClassId,
    pub supertype: ClassId,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct StaticObject {
    pub name: String,
    pub class: ClassId,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Method {
    pub name: String,
    pub class: ClassId,
    pub span: Span,
    pub kind: MethodKind,
    pub parameters: Vec<SortId>,
    pub public: bool,
    /// The `create` or `destroy` that a class has without declaring it.
    pub implicit: bool,
    pub meaning: MethodMeaning,
    pub axioms: Vec<AxiomId>,
    /// If there are any, only the calls that one of them describes have a contract.
    pub assumptions: Vec<AxiomId>,
    pub refusals: Vec<AxiomId>,
}

impl Method {
    /// Is it listed under `Refusals`, with no axiom? Then the calls that an entry describes must be refused, and no
    /// other call has a contract.
    pub fn only_refuses(&self) -> bool {
        self.axioms.is_empty() && !self.refusals.is_empty()
    }

    /// What says how its calls end: the axioms, or the entries under `Refusals` if it only refuses.
    pub fn cases(&self) -> &[AxiomId] {
        if self.only_refuses() { &self.refusals } else { &self.axioms }
    }

    /// May some of its calls have no contract?
    pub fn has_partial_contract(&self) -> bool {
        !self.assumptions.is_empty() || self.only_refuses()
    }
}

#[derive(Clone, Debug)]
pub struct Place {
    pub name: String,
    pub class: ClassId,
    pub span: Span,
    /// The sort of a token: a tuple if it has several components.
    pub sort: SortId,
    pub components: Vec<SortId>,
}

/// A token on a place.
#[derive(Clone, Debug)]
pub struct Arc {
    pub place: PlaceId,
    pub token: Term,
    /// Written `?place token`: it is read and left there.
    pub read: bool,
    pub span: Span,
}

/// A call that an axiom synchronises with, or an event of a formula.
#[derive(Clone, Debug)]
pub struct Request {
    pub receiver: Term,
    pub method: MethodId,
    pub arguments: Vec<Term>,
    pub span: Span,
}

/// `conditions => method (arguments) With synchronisation : pre -> post`
#[derive(Clone, Debug)]
pub struct Axiom {
    pub label: Option<String>,
    pub method: MethodId,
    /// The first is [`Axiom::SELF`].
    pub variables: Vec<Variable>,
    pub arguments: Vec<Term>,
    pub conditions: Vec<Term>,
    pub synchronisation: Option<Synchronisation<Request>>,
    pub pre: Vec<Arc>,
    pub post: Vec<Arc>,
    /// For a refusal: the exception.
    pub raises: Option<String>,
    pub span: Span,
}

impl Axiom {
    /// The variable that stands for the object itself.
    pub const SELF: usize = 0;

    pub fn requests(&self) -> Vec<&Request> {
        self.synchronisation.as_ref().map(Synchronisation::calls).unwrap_or_default()
    }

    /// Every outermost term of the axiom.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        let requests = self
            .requests()
            .into_iter()
            .flat_map(|request| request.arguments.iter().chain([&request.receiver]));
        let tokens = self.pre.iter().chain(&self.post).map(|arc| &arc.token);
        self.arguments.iter().chain(&self.conditions).chain(requests).chain(tokens)
    }
}
