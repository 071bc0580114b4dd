//! A flat specification: sets of the draft's symbols and statements.

use std::collections::{BTreeMap, BTreeSet};

use pertinent_syntax::Span;

use crate::{Freedom, FunctionId, Primitive, Role, SortId};

#[derive(Clone, Default)]
pub(super) struct Theory {
    pub sorts: BTreeMap<SortId, (Span, Option<Role>)>,
    pub functions: BTreeMap<FunctionId, Declared>,
    /// Pairs of a subsort and its supersort.
    pub subsorts: BTreeSet<(SortId, SortId)>,
    pub generation: BTreeMap<SortId, Generation>,
    /// The sorts that a formula defines. Their values are of the base sort, so they stand in no profile.
    pub subsets: BTreeMap<SortId, Subset>,
    pub statements: BTreeSet<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Declared {
    pub span: Span,
    pub partial: bool,
    /// It is a total alternative of a `type`.
    pub constructor: bool,
    pub associative: bool,
    pub native: Option<Primitive>,
}

/// What a `free` or `generated` type says of its sort.
#[derive(Clone)]
pub(super) struct Generation {
    pub freedom: Freedom,
    pub constructors: Vec<FunctionId>,
    pub subsorts: Vec<SortId>,
}

#[derive(Clone, Copy)]
pub(super) struct Subset {
    pub base: SortId,
    /// The statement that holds of its members, unless that is outside the subset of CASL.
    pub guard: Option<usize>,
}

impl Theory {
    pub(super) fn add(&mut self, other: &Theory) {
        for (&sort, &(span, role)) in &other.sorts {
            let own = self.sorts.entry(sort).or_insert((span, role));
            own.1 = own.1.or(role);
        }
        other.functions.iter().for_each(|(&function, &declared)| self.declare(function, declared));
        other
            .generation
            .iter()
            .for_each(|(&sort, generation)| self.generate(sort, generation.clone()));
        self.subsorts.extend(&other.subsorts);
        other
            .subsets
            .iter()
            .for_each(|(&sort, &subset)| _ = self.subsets.entry(sort).or_insert(subset));
        self.statements.extend(&other.statements);
    }

    pub(super) fn with(&self, other: &Theory) -> Theory {
        let mut both = self.clone();
        both.add(other);
        both
    }

    pub(super) fn declare(&mut self, function: FunctionId, declared: Declared) {
        let own = self.functions.entry(function).or_insert(declared);
        own.partial &= declared.partial;
        own.constructor |= declared.constructor;
        own.associative |= declared.associative;
        own.native = own.native.or(declared.native);
    }

    /// Of several constraints on one sort, the first of the strongest gives it its generators.
    pub(super) fn generate(&mut self, sort: SortId, generation: Generation) {
        let is_stronger =
            |own: &Generation| own.freedom != Freedom::Free && generation.freedom == Freedom::Free;
        if self.generation.get(&sort).is_none_or(is_stronger) {
            self.generation.insert(sort, generation);
        }
    }

    /// The sort that holds the values of this one.
    pub(super) fn carrier(&self, sort: SortId) -> SortId {
        self.subsets.get(&sort).map_or(sort, |subset| subset.base)
    }

    pub(super) fn is_subsort(&self, lower: SortId, upper: SortId) -> bool {
        let (mut above, mut next) = (vec![lower], 0);
        while let Some(&sort) = above.get(next) {
            for &(_, higher) in self.subsorts.range((sort, SortId(0))..=(sort, SortId(u32::MAX))) {
                above.extend((!above.contains(&higher)).then_some(higher));
            }
            next += 1;
        }
        above.contains(&upper)
    }
}
