//! A *theory*: a CASL specification with its structure flattened, as sets of sorts, functions and
//! statements.
//!
//! The members are indices into the draft, which stores each symbol and statement once for all
//! libraries. So the same name is the same member in every theory, and the union of two
//! specifications is a union of sets. A theory adds what it says *about* each symbol, such as which
//! functions generate a sort.
//!
//! The sets are ordered, so that everything made from a theory is the same on each run.

use std::collections::{BTreeMap, BTreeSet};

use pertinent_syntax::Span;

use crate::{Freedom, FunctionId, Primitive, SortId, SortRole};

/// The position of a statement (an axiom or a claim) in the draft.
pub(super) type StatementId = usize;

/// A sort or a function. A predicate is a function whose result is a boolean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Symbol {
    Sort(SortId),
    Function(FunctionId),
}

#[derive(Clone, Default)]
pub(super) struct Theory {
    pub sorts: BTreeMap<SortId, SortFacts>,
    pub functions: BTreeMap<FunctionId, FunctionFacts>,
    /// Pairs of a subsort and its supersort, as they are declared.
    pub subsorts: BTreeSet<(SortId, SortId)>,
    /// The sorts that are `free` or `generated`.
    pub generation: BTreeMap<SortId, Generation>,
    /// The sorts that a formula defines. Their values are of the base sort, so they stand in no
    /// function's profile.
    pub subsets: BTreeMap<SortId, Subset>,
    pub statements: BTreeSet<StatementId>,
}

/// What a theory says of a sort.
#[derive(Clone, Copy)]
pub(super) struct SortFacts {
    /// Its first declaration.
    pub span: Span,
    /// Only a sort of the built-in library has a role.
    pub role: Option<SortRole>,
}

/// What a theory says of a function.
#[derive(Clone, Copy)]
pub(super) struct FunctionFacts {
    /// Its first declaration.
    pub span: Span,
    pub partial: bool,
    /// Whether it is a total alternative of a `type`.
    pub constructor: bool,
    pub associative: bool,
    /// What computes it, for an operation of the built-in library.
    pub native: Option<Primitive>,
}

/// What a `free` or `generated` type says of its sort: every value comes from these constructors or
/// subsorts.
#[derive(Clone)]
pub(super) struct Generation {
    pub freedom: Freedom,
    pub constructors: Vec<FunctionId>,
    pub subsorts: Vec<SortId>,
}

/// The definition `{ x : base . formula }` of a sort.
#[derive(Clone, Copy)]
pub(super) struct Subset {
    pub base: SortId,
    /// The formula, unless it is not read yet or is outside the subset of CASL that is read.
    pub guard: Option<StatementId>,
}

impl Theory {
    /// Makes this theory the union of itself and another.
    pub(super) fn add(&mut self, added: &Theory) {
        for (&sort, &facts) in &added.sorts {
            let merged = self.sorts.entry(sort).or_insert(facts);
            merged.role = merged.role.or(facts.role);
        }
        for (&function, &facts) in &added.functions {
            self.declare(function, facts);
        }
        for (&sort, generation) in &added.generation {
            self.generate(sort, generation.clone());
        }
        for (&sort, &subset) in &added.subsets {
            self.subsets.entry(sort).or_insert(subset);
        }
        self.subsorts.extend(&added.subsorts);
        self.statements.extend(&added.statements);
    }

    /// The union of this theory and another.
    pub(super) fn with(&self, added: &Theory) -> Theory {
        let mut union = self.clone();
        union.add(added);
        union
    }

    /// Adds a function. If it is there already, it gets the stronger of each pair of facts: it is
    /// partial only if every declaration says so.
    pub(super) fn declare(&mut self, function: FunctionId, facts: FunctionFacts) {
        let merged = self.functions.entry(function).or_insert(facts);
        merged.partial &= facts.partial;
        merged.constructor |= facts.constructor;
        merged.associative |= facts.associative;
        merged.native = merged.native.or(facts.native);
    }

    /// Says how a sort is generated. Of several such constraints, the first that is `free` counts,
    /// or else the first.
    pub(super) fn generate(&mut self, sort: SortId, generation: Generation) {
        let replaces = |earlier: &Generation| {
            earlier.freedom != Freedom::Free && generation.freedom == Freedom::Free
        };
        if self.generation.get(&sort).is_none_or(replaces) {
            self.generation.insert(sort, generation);
        }
    }

    pub(super) fn has(&self, symbol: Symbol) -> bool {
        match symbol {
            Symbol::Sort(sort) => self.sorts.contains_key(&sort),
            Symbol::Function(function) => self.functions.contains_key(&function),
        }
    }

    /// All the sorts, and then all the functions.
    pub(super) fn symbols(&self) -> impl Iterator<Item = Symbol> {
        let sorts = self.sorts.keys().copied().map(Symbol::Sort);
        sorts.chain(self.functions.keys().copied().map(Symbol::Function))
    }

    /// Whether a symbol is a sort that a formula defines.
    pub(super) fn is_subset(&self, symbol: Symbol) -> bool {
        matches!(symbol, Symbol::Sort(sort) if self.subsets.contains_key(&sort))
    }

    /// The sort that holds the values of a sort: its base if a formula defines it, and otherwise
    /// itself.
    pub(super) fn carrier(&self, sort: SortId) -> SortId {
        self.subsets.get(&sort).map_or(sort, |subset| subset.base)
    }

    /// Whether `lower` is `upper`, or lies below it through any number of declarations.
    pub(super) fn is_subsort(&self, lower: SortId, upper: SortId) -> bool {
        let mut reached = vec![lower];
        let mut next = 0;
        while let Some(&sort) = reached.get(next) {
            let pairs_of_sort = (sort, SortId(0))..=(sort, SortId(u32::MAX));
            for &(_, supersort) in self.subsorts.range(pairs_of_sort) {
                if !reached.contains(&supersort) {
                    reached.push(supersort);
                }
            }
            next += 1;
        }
        reached.contains(&upper)
    }
}
