//! The behavioural half of a specification: classes as algebraic Petri nets.
//!
//! The state of an object is the *tokens*, which are values, that lie in its *places*. An *axiom*
//! says when a call of a method can *fire*: which tokens it takes, which calls on other objects it
//! needs, and which tokens it puts. A call for which no axiom can fire must be refused.

use pertinent_syntax::Span;

use crate::{
    AxiomId, ClassId, FunctionId, MethodId, MethodKind, ModuleId, PlaceId, SortId, Synchronisation,
    Term, Variable,
};

/// A class, with copies of all the methods and places that it inherits.
#[derive(Clone, Debug)]
pub struct Class {
    pub name: String,
    pub module: ModuleId,
    pub span: Span,
    /// The sort of its objects.
    pub sort: SortId,
    /// Whether it can have objects: it is not abstract, generic or a parameter.
    pub concrete: bool,
    /// Whether it is an `Object` module, which has one static object and no creation.
    pub singleton: bool,
    /// Whether it stands for an opaque sort, which has no generators. Only a program makes the
    /// values of such a sort, so they are treated as objects with no methods.
    pub opaque: bool,
    /// The data type that it stands for, if no text declares the class.
    pub data_type: Option<DataType>,
    /// The classes that it names under `Inherit`.
    pub parents: Vec<ClassId>,
    /// Its methods of every kind, transitions included.
    pub methods: Vec<MethodId>,
    pub places: Vec<PlaceId>,
    /// The tokens that a new object has.
    pub initial: Vec<Arc>,
}

impl Class {
    /// A class with no parents and no members, which cannot have objects yet.
    pub(crate) fn new(name: String, module: ModuleId, span: Span, sort: SortId) -> Class {
        Class {
            name,
            module,
            span,
            sort,
            concrete: false,
            singleton: false,
            opaque: false,
            data_type: None,
            parents: Vec::new(),
            methods: Vec::new(),
            places: Vec::new(),
            initial: Vec::new(),
        }
    }
}

/// A module of equations that is tested through a class which is made for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataType {
    pub module: ModuleId,
    /// The sort whose values are the program's objects. With none, every value passes to and from
    /// the program as plain data.
    pub sort: Option<SortId>,
}

/// What gives a method its meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MethodMeaning {
    /// Its axioms do, as for every method that a text declares.
    #[default]
    Axioms,
    /// It performs an operation of a data type.
    Operation(FunctionId),
    /// It tells whether its object equals another.
    Equality,
    /// It tells whether its object has the same hash as another.
    Hash,
}

impl MethodMeaning {
    /// The operation that the method performs, if it performs one.
    pub fn operation(self) -> Option<FunctionId> {
        if let MethodMeaning::Operation(function) = self { Some(function) } else { None }
    }
}

/// A `Subtype` clause between two classes.
#[derive(Clone, Copy, Debug)]
pub struct SubtypeClaim {
    pub subtype: ClassId,
    pub supertype: ClassId,
    pub span: Span,
}

/// An object that a module declares, and that exists from the start.
#[derive(Clone, Debug)]
pub struct StaticObject {
    pub name: String,
    pub class: ClassId,
    pub span: Span,
}

/// A method, a creation, a destruction or a transition. It has no result: a parameter plays that
/// part.
#[derive(Clone, Debug)]
pub struct Method {
    pub name: String,
    pub class: ClassId,
    pub span: Span,
    pub kind: MethodKind,
    pub parameters: Vec<SortId>,
    pub public: bool,
    /// Whether it is the `create` or `destroy` that a class has without declaring it.
    pub implicit: bool,
    pub meaning: MethodMeaning,
    pub axioms: Vec<AxiomId>,
    /// Its entries under `Assume`. If there are any, only the calls that one of them describes have
    /// a contract.
    pub assumptions: Vec<AxiomId>,
    /// Its entries under `Refusals`, which say what a refused call raises.
    pub refusals: Vec<AxiomId>,
}

impl Method {
    /// Is it listed under `Refusals`, with no axiom? Then the calls that an entry describes must be
    /// refused, and no other call has a contract.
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

    /// Whether it is the `destroy` that a class has without declaring it.
    pub(crate) fn is_implicit_destruction(&self) -> bool {
        self.implicit && self.kind == MethodKind::Destruction
    }
}

/// A part of an object's state, which holds any number of tokens.
#[derive(Clone, Debug)]
pub struct Place {
    pub name: String,
    pub class: ClassId,
    pub span: Span,
    /// The sort of a token: a tuple if it has several components.
    pub sort: SortId,
    pub components: Vec<SortId>,
}

/// A token that an axiom takes, reads or puts, or that a new object has.
#[derive(Clone, Debug)]
pub struct Arc {
    pub place: PlaceId,
    pub token: Term,
    /// Whether it is written `?place token`, so that the token is read and left there.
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
    /// The variables of all its terms. The first is [`Axiom::SELF`].
    pub variables: Vec<Variable>,
    pub arguments: Vec<Term>,
    pub conditions: Vec<Term>,
    pub synchronisation: Option<Synchronisation<Request>>,
    /// The tokens that it takes or reads.
    pub pre: Vec<Arc>,
    /// The tokens that it puts.
    pub post: Vec<Arc>,
    /// The name of the exception, for an entry under `Refusals`.
    pub raises: Option<String>,
    pub span: Span,
}

impl Axiom {
    /// The variable that stands for the object itself.
    pub const SELF: usize = 0;

    /// The calls of the synchronisation, in written order.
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
