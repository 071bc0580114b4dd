//! Turns parsed modules into one flat, checked specification, the [`Spec`]. This crate is internal
//! to `pertinent`.
//!
//! [`Spec::load`] resolves names, sorts and mixfix notation, and expands inheritance and generics
//! by copying, so that no later phase sees them. A specification that came with errors is fit only
//! for reporting them.
//!
//! A specification has two halves. The algebraic half has *sorts* (types), *generators* (their
//! constructors), *operations* and the equations that define those. The behavioural half has
//! classes, each a Petri net whose *axioms* say how a method takes tokens from places and puts
//! others there.

mod build;
mod class;
mod data;
pub mod decimal;
mod library;
mod limits;
mod print;
mod read;
pub mod schedule;
mod table;
mod term;
mod value;

pub use build::{FindLibrary, HASHES_AS, Refused, SAME_AS};
pub use class::{
    Arc, Axiom, Class, DataType, Method, MethodMeaning, Place, Request, StaticObject, SubtypeClaim,
};
pub use data::{
    Chain, Equality, Equation, Freedom, Function, Module, Primitive, Sort, SortRole, SortShape,
    Theorem,
};
pub use pertinent_syntax::ast::{MethodKind, Operator, Synchronisation};
pub use read::OpenFormula;
pub use table::{
    AxiomId, ClassId, FunctionId, MethodId, ModuleId, ObjectId, PlaceId, SortId, Table,
};
pub use term::{Comparison, Head, Term, Variable};
pub use value::Value;

use pertinent_syntax::Sources;

/// Runs `work`, on a new segment of stack if this one is nearly used up. Every recursion over
/// values uses it.
#[inline]
pub fn deep<T>(work: impl FnOnce() -> T) -> T {
    /// The stack that must be left, which has to cover all the frames up to the next call of
    /// `deep`.
    const RED_ZONE: usize = 256 << 10;
    /// The size of a new segment, large enough that a deep recursion seldom allocates.
    const SEGMENT: usize = 8 << 20;

    stacker::maybe_grow(RED_ZONE, SEGMENT, work)
}

/// A checked specification. Each kind of thing lies in one table, and is referred to by its index.
#[derive(Default)]
pub struct Spec {
    pub sources: Sources,
    pub modules: Table<ModuleId, Module>,
    pub sorts: Table<SortId, Sort>,
    pub functions: Table<FunctionId, Function>,
    pub theorems: Vec<Theorem>,
    /// The axioms of CASL specifications as they are written, each with the module that states it.
    /// They have no order. Those that can be read from left to right are also among the equations
    /// of their functions.
    pub laws: Vec<Theorem>,
    /// The CASL specifications of the project that cannot be used. They do not keep the others from
    /// being used.
    pub refused: Vec<Refused>,
    /// A class comes after every class that it depends on.
    pub classes: Table<ClassId, Class>,
    /// The `Subtype` clauses between classes.
    pub claims: Vec<SubtypeClaim>,
    pub methods: Table<MethodId, Method>,
    pub places: Table<PlaceId, Place>,
    /// Behavioural axioms, and also assumptions and refusals, which have the same form.
    pub axioms: Table<AxiomId, Axiom>,
    /// The static objects, which have the lowest identities.
    pub objects: Table<ObjectId, StaticObject>,
    /// The sort of every condition.
    pub boolean: SortId,
    /// The generators `false` and `true`, in that order.
    truth: [FunctionId; 2],
    /// The method of each operation that a program performs.
    operations: rustc_hash::FxHashMap<FunctionId, MethodId>,
    /// What is needed to resolve names, during loading and in terms that are read later.
    names: build::Names,
}

impl Spec {
    /// The value `true` or `false` of the specification.
    pub fn truth(&self, truth: bool) -> Value {
        Value::Atom(self.truth_generator(truth))
    }

    pub fn truth_generator(&self, truth: bool) -> FunctionId {
        self.truth[usize::from(truth)]
    }

    /// Whether every value of `lower` is a value of `upper`. A sort is a subsort of itself.
    pub fn is_subsort(&self, lower: SortId, upper: SortId) -> bool {
        lower == upper || self.sorts[lower].supersorts.contains(&upper)
    }

    /// Whether arguments of the `given` sorts can be passed for parameters of the `taken` sorts.
    pub(crate) fn are_subsorts(&self, given: &[SortId], taken: &[SortId]) -> bool {
        given.len() == taken.len()
            && given.iter().zip(taken).all(|(&given, &taken)| self.is_subsort(given, taken))
    }

    /// The sort and all its subsorts.
    pub fn subsorts(&self, sort: SortId) -> impl Iterator<Item = SortId> {
        std::iter::once(sort).chain(self.sorts[sort].subsorts.iter().copied())
    }

    /// The generators of a sort and of its subsorts. Sorts of numbers are left out, since their
    /// values are native.
    pub fn generators(&self, sort: SortId) -> impl Iterator<Item = FunctionId> {
        let sorts = self.subsorts(sort).map(|sort| &self.sorts[sort]);
        sorts.filter(|sort| !sort.is_numeric()).flat_map(|sort| sort.generators.iter().copied())
    }

    /// The classes that the project's files declare and that can have objects.
    pub fn concrete_classes(&self) -> impl Iterator<Item = ClassId> {
        self.classes.ids().filter(|&class| self.classes[class].concrete)
    }

    pub fn class_named(&self, name: &str) -> Option<ClassId> {
        self.classes.ids().find(|&class| self.classes[class].name == name)
    }

    /// The method of `class` that answers a call of `method`, which may belong to a supertype.
    pub fn dispatch(&self, class: ClassId, method: MethodId) -> Option<MethodId> {
        let called = &self.methods[method];
        if called.class == class {
            return Some(method);
        }
        self.methods_named(class, &called.name).find(|&candidate| {
            let candidate = &self.methods[candidate];
            candidate.kind == called.kind
                && self.are_subsorts(&called.parameters, &candidate.parameters)
        })
    }

    /// The methods of a class that a test may call. Each is public, and has an axiom or a refusal,
    /// or performs an operation of a data type. A `destroy` that the class does not declare is left
    /// out.
    pub fn callable(&self, class: ClassId) -> impl Iterator<Item = MethodId> {
        self.classes[class].methods.iter().copied().filter(|&method| {
            let method = &self.methods[method];
            let has_meaning =
                !method.cases().is_empty() || matches!(method.meaning, MethodMeaning::Operation(_));
            method.public && has_meaning && !method.is_implicit_destruction()
        })
    }
}
