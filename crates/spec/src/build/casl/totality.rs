//! Tells whether a term is sure to have a value, whatever its variables are.
//!
//! It is if each operation in it has unconditional equations whose patterns cover all arguments,
//! and the same holds of all that those equations evaluate. The test for covering splits a matrix
//! of patterns by constructor, as a compiler does to check that a `match` is exhaustive.
//!
//! The answer may be a wrong "no", which only costs a needless guard on a condition. Termination is
//! assumed, and not checked.

use rustc_hash::FxHashSet;

use crate::{Equality, Freedom, FunctionId, Head, Primitive, SortId, Spec, Term, Value, deep};

/// How many cases are looked at, for one operation, before the answer is "no". Their number can be
/// exponential in the number of arguments, and giving up early only costs a guard.
const MAX_CASES: usize = 2_000;

/// The patterns of one equation that are still to be looked at. `None` matches any value.
type PatternRow<'t> = Vec<Option<&'t Term>>;

impl Spec {
    pub(super) fn always_has_value(&self, term: &Term) -> bool {
        self.has_value_assuming(term, &mut FxHashSet::default())
    }

    /// `visited` has the operations that were met already. They are assumed to be total, which ends
    /// the recursion.
    fn has_value_assuming(&self, term: &Term, visited: &mut FxHashSet<FunctionId>) -> bool {
        term.subterms().all(|part| match part.head {
            // In a sort that is not free, nothing may say whether two values are equal.
            Head::Equal(sort) | Head::Differ(sort) => {
                self.sorts[sort].equality == Equality::Identity
            }
            Head::Defined => false,
            Head::Apply(function) => self.is_total(function, visited),
            Head::Variable(_) | Head::Constant(_) | Head::If => true,
        })
    }

    fn is_total(&self, id: FunctionId, visited: &mut FxHashSet<FunctionId>) -> bool {
        let function = &self.functions[id];
        if function.generator || function.primitive.is_some() || !visited.insert(id) {
            return !function.partial;
        }

        // An equation with a condition or a repeated variable may fail where its patterns match.
        let rows: Vec<PatternRow> = function
            .equations
            .iter()
            .filter(|equation| equation.conditions.is_empty() && is_linear(&equation.arguments))
            .map(|equation| equation.arguments.iter().map(Some).collect())
            .collect();
        let mut cases_left = MAX_CASES;
        if !self.covers(&function.arguments, &rows, &mut cases_left) {
            return false;
        }

        let mut evaluated =
            function.equations.iter().flat_map(|equation| equation.evaluated_terms());
        evaluated.all(|term| deep(|| self.has_value_assuming(term, visited)))
    }

    /// Whether every list of values of these sorts matches some row of patterns.
    fn covers(&self, sorts: &[SortId], rows: &[PatternRow], cases_left: &mut usize) -> bool {
        *cases_left = cases_left.saturating_sub(1);
        if rows.is_empty() || *cases_left == 0 {
            return false;
        }
        let Some((&first_sort, later_sorts)) = sorts.split_first() else { return true };

        let sort = &self.sorts[first_sort];
        let generators_give_all = sort.freedom != Freedom::Loose
            && sort.subsorts.is_empty()
            && !sort.generators.is_empty();
        let is_split = rows.iter().any(|row| !matches_any(row[0], first_sort));
        if !generators_give_all || !is_split {
            // Only the rows that take any value in the first column can be relied on.
            let general = rows.iter().filter(|row| matches_any(row[0], first_sort));
            let rest: Vec<PatternRow> = general.map(|row| row[1..].to_vec()).collect();
            return deep(|| self.covers(later_sorts, &rest, cases_left));
        }

        sort.generators.iter().all(|&generator| {
            let sorts = [&self.functions[generator].arguments, later_sorts].concat();
            let rows: Vec<PatternRow> =
                rows.iter().filter_map(|row| self.specialise(row, generator, first_sort)).collect();
            deep(|| self.covers(&sorts, &rows, cases_left))
        })
    }

    /// A row for the case that the first value, of `sort`, is built by `generator`: its first
    /// pattern is replaced by those of the generator's arguments. There is none if the row cannot
    /// match such a value.
    fn specialise<'t>(
        &self,
        row: &PatternRow<'t>,
        generator: FunctionId,
        sort: SortId,
    ) -> Option<PatternRow<'t>> {
        let mut specialised = match row[0] {
            first if matches_any(first, sort) => {
                vec![None; self.functions[generator].arguments.len()]
            }
            Some(pattern) if self.is_built_by(pattern, generator) => {
                pattern.arguments.iter().map(Some).collect()
            }
            _ => return None,
        };
        specialised.extend(&row[1..]);
        Some(specialised)
    }

    /// Whether a generator is at the root of a pattern. The least number of a sort stands there as
    /// a constant.
    fn is_built_by(&self, pattern: &Term, generator: FunctionId) -> bool {
        match self.functions[generator].primitive {
            Some(Primitive::Numeral(least))
                if pattern.head == Head::Constant(Value::Small(least)) =>
            {
                true
            }
            _ => pattern.function() == Some(generator),
        }
    }
}

/// Whether a pattern matches every value of a sort. A variable of a subsort does not.
fn matches_any(pattern: Option<&Term>, sort: SortId) -> bool {
    pattern.is_none_or(|pattern| pattern.is_variable() && pattern.sort == sort)
}

/// Whether no variable stands twice in some patterns.
fn is_linear(patterns: &[Term]) -> bool {
    let mut seen = FxHashSet::default();
    patterns.iter().flat_map(Term::variables).all(|variable| seen.insert(variable))
}
