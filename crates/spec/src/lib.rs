//! Modules to one flat, checked specification. Internal to `pertinent`.
//!
//! [`Spec::load`] resolves names, sorts and mixfix notation, and expands inheritance and generics by copying,
//! so that no later phase sees them. A specification that came with errors is fit only for reporting them.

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
    Arc, Axiom, Claim, Class, DataType, Method, MethodMeaning, Place, Request, StaticObject,
};
pub use data::{
    Chain, Equality, Equation, Freedom, Function, Module, Primitive, Role, Shape, Sort, Theorem,
};
pub use pertinent_syntax::ast::{MethodKind, Operator, Synchronisation};
pub use read::OpenFormula;
pub use table::{
    AxiomId, ClassId, FunctionId, MethodId, ModuleId, ObjectId, PlaceId, SortId, Table,
};
pub use term::{Comparison, Head, Term, Variable};
pub use value::Value;

use pertinent_syntax::Sources;

/// Runs `f`, on a new segment of stack if this one is nearly used up. Every recursion over values uses it.
#[inline]
pub fn deep<T>(f: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 8 << 20, f)
}

#[derive(Default)]
pub struct Spec {
    pub sources: Sources,
    pub modules: Table<ModuleId, Module>,
    pub sorts: Table<SortId, Sort>,
    pub functions: Table<FunctionId, Function>,
    pub theorems: Vec<Theorem>,
    /// The axioms of CASL specifications as they are written, each with the module that states it. They have no order.
    /// Those that can be read from left to right are also among the equations of their functions.
    pub laws: Vec<Theorem>,
    /// The CASL specifications of the project that cannot be used. They do not keep the others from being used.
    pub refused: Vec<Refused>,
    /// A class comes after every class that it depends on.
    pub classes: Table<ClassId, Class>,
    pub claims: Vec<Claim>,
    pub methods: Table<MethodId, Method>,
    pub places: Table<PlaceId, Place>,
    /// Behavioural axioms, and also assumptions and refusals, which have the same form.
    pub axioms: Table<AxiomId, Axiom>,
    /// The static objects, which have the lowest identities.
    pub objects: Table<ObjectId, StaticObject>,
    pub boolean: SortId,
    /// The generators `false` and `true`.
    truth: [FunctionId; 2],
    /// The method of each operation that a program performs.
    operations: rustc_hash::FxHashMap<FunctionId, MethodId>,
    names: build::Names,
}

impl Spec {
    pub fn truth(&self, truth: bool) -> Value {
        Value::Atom(self.truth_generator(truth))
    }

    pub fn truth_generator(&self, truth: bool) -> FunctionId {
        self.truth[usize::from(truth)]
    }

    pub fn is_subsort(&self, lower: SortId, upper: SortId) -> bool {
        lower == upper || self.sorts[lower].supersorts.contains(&upper)
    }

    /// The sort and all those below it.
    pub fn subsorts(&self, sort: SortId) -> impl Iterator<Item = SortId> {
        std::iter::once(sort).chain(self.sorts[sort].subsorts.iter().copied())
    }

    /// The generators of a sort and of its subsorts, those of numerals aside.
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
        self.methods_named(class, &called.name).find(|&own| {
            let own = &self.methods[own];
            (own.kind, own.parameters.len()) == (called.kind, called.parameters.len())
                && called
                    .parameters
                    .iter()
                    .zip(&own.parameters)
                    .all(|(&given, &taken)| self.is_subsort(given, taken))
        })
    }

    /// The methods of a class that a test may call: public, and with an axiom or a refusal; or the operations
    /// of a data type.
    pub fn callable(&self, class: ClassId) -> impl Iterator<Item = MethodId> {
        self.classes[class].methods.iter().copied().filter(|&method| {
            let method = &self.methods[method];
            let has_meaning =
                !method.cases().is_empty() || matches!(method.meaning, MethodMeaning::Operation(_));
            method.public
                && has_meaning
                && !(method.implicit && method.kind == MethodKind::Destruction)
        })
    }
}
