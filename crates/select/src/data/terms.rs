//! Ground terms, at random or all up to a size, and the tests that are made from them.
//!
//! A sort is *implemented* if the program has a type for it. The *size* of a term counts the
//! operations that the program performs for it. A *shape* is a term that has a hole, written as a
//! variable, for each value of a sort that is not implemented.

use pertinent_semantics::Palette;
use pertinent_semantics::instance::{Instance, application, equation, term_of};
use pertinent_spec::{FunctionId, Head, SortId, Spec, Term, Variable, deep};

use super::laws::{Law, as_asked};
use super::{EquationSelector, MAX_TESTS};

/// How many sets of random values are tried for one axiom or shape, before it counts as unresolved.
/// A try is cheap, and a condition such as an equality holds for only a few of them.
pub(super) const RANDOM_TRIES: usize = 40;

/// The shapes of a sort with at most `size` of these operations. The list ends just past
/// [`MAX_TESTS`].
pub(super) fn shapes(
    spec: &Spec,
    operations: &[FunctionId],
    sort: SortId,
    size: usize,
) -> Vec<Term> {
    let heads = operations.iter().filter(|&&function| spec.functions[function].result == sort);
    heads.flat_map(|&head| shapes_under(spec, operations, head, size)).take(MAX_TESTS + 1).collect()
}

/// As [`shapes`], for the shapes whose outermost operation is `head`.
fn shapes_under(
    spec: &Spec,
    operations: &[FunctionId],
    head: FunctionId,
    size: usize,
) -> Vec<Term> {
    if size == 0 {
        return Vec::new();
    }

    // The lists of arguments grow by one argument at a time.
    let mut lists: Vec<Vec<Term>> = vec![Vec::new()];
    for &sort in &spec.functions[head].arguments {
        let extended = |list: Vec<Term>| {
            let options = if spec.class_for(sort).is_some() {
                let used = list.iter().flat_map(Term::subterms).filter_map(Term::function).count();
                deep(|| shapes(spec, operations, sort, size - 1 - used))
            } else {
                vec![Term::leaf(Head::Variable(0), sort, spec.functions[head].span)]
            };
            options.into_iter().map(move |option| [&list[..], &[option]].concat())
        };
        lists = lists.into_iter().flat_map(extended).take(MAX_TESTS + 1).collect();
    }
    lists.into_iter().map(|arguments| application(spec, head, arguments)).collect()
}

/// Whether a shape is a normal form already, because it has only generators that nothing rewrites.
fn is_normal(spec: &Spec, shape: &Term) -> bool {
    let mut functions = shape.subterms().filter_map(Term::function).map(|id| &spec.functions[id]);
    functions.all(|function| function.generator && function.equations.is_empty())
}

/// A copy of `term` in which its subterms `first` and `second` have changed places. They are known
/// by address, since equal subterms elsewhere must stay.
fn exchanged(term: &Term, first: &Term, second: &Term) -> Term {
    if std::ptr::eq(term, first) {
        return second.clone();
    }
    if std::ptr::eq(term, second) {
        return first.clone();
    }
    let arguments = term.arguments.iter().map(|part| deep(|| exchanged(part, first, second)));
    Term { head: term.head.clone(), arguments: arguments.collect(), ..*term }
}

/// Each method that adds a test returns whether the suite now has that test.
impl EquationSelector<'_> {
    /// The operations that build the values of implemented sorts. They are the generators, or all
    /// operations that give such a value if `sort` has no generators.
    pub(super) fn builders(&self, sort: SortId) -> Vec<FunctionId> {
        let spec = self.model.spec;
        let has_generators = spec.generators(sort).next().is_some();
        let builds = |&id: &FunctionId| {
            let function = &spec.functions[id];
            spec.class_for(function.result).is_some() && (function.generator || !has_generators)
        };
        self.operations.iter().copied().filter(builds).collect()
    }

    /// A term with about `size` of these operations, each within the cases that it is defined for.
    fn random_term(
        &mut self,
        operations: &[FunctionId],
        sort: SortId,
        size: usize,
    ) -> Option<Term> {
        let spec = self.model.spec;
        if spec.class_for(sort).is_none() {
            let value_size = self.picker.below(4);
            let value = self.picker.value(self.model, sort, value_size, &[])?;
            return Some(term_of(spec, sort, &value));
        }

        let head = self.random_head(operations, sort, size)?;
        let term = self.random_application(operations, head, size)?;
        let is_total_generator = spec.functions[head].generator && !spec.functions[head].partial;
        if is_total_generator || !self.model.is_unspecified(&term, false) {
            return Some(term);
        }
        // The operation is not defined here, but the value that it was applied to will do.
        term.arguments.into_iter().find(|part| part.sort == sort)
    }

    /// The outermost operation for a term of `sort`. If it can, it takes a value of an implemented
    /// sort exactly when `size` leaves room for one.
    fn random_head(
        &mut self,
        operations: &[FunctionId],
        sort: SortId,
        size: usize,
    ) -> Option<FunctionId> {
        let spec = self.model.spec;
        let suits_size = |&id: &FunctionId| {
            let mut sorts = spec.functions[id].arguments.iter();
            let recurs = sorts.any(|&part| spec.class_for(part).is_some());
            recurs == (size > 1)
        };

        let mut heads: Vec<FunctionId> =
            operations.iter().copied().filter(|&id| spec.functions[id].result == sort).collect();
        if heads.iter().any(suits_size) {
            heads.retain(suits_size);
        } else if size == 0 {
            return None;
        }

        // Generators come up twice as often, so that values grow.
        let generators: Vec<FunctionId> =
            heads.iter().copied().filter(|&id| spec.functions[id].generator).collect();
        heads.extend(generators);
        self.picker.one_of(&heads).copied()
    }

    /// Applies `head` to random terms. Its arguments of implemented sorts share the rest of `size`.
    fn random_application(
        &mut self,
        operations: &[FunctionId],
        head: FunctionId,
        size: usize,
    ) -> Option<Term> {
        let spec = self.model.spec;
        let sorts = &spec.functions[head].arguments;
        let mut sharers = sorts.iter().filter(|&&sort| spec.class_for(sort).is_some()).count();
        let mut size_left = size.saturating_sub(1);

        let mut arguments = Vec::new();
        for &sort in sorts {
            let mut share = 0;
            if spec.class_for(sort).is_some() {
                share = if sharers > 1 { self.picker.below(size_left + 1) } else { size_left };
                sharers -= 1;
                size_left -= share;
            }
            arguments.push(deep(|| self.random_term(operations, sort, share))?);
        }
        Some(application(spec, head, arguments))
    }

    /// Starts a test whose values often meet, or now and then a test whose values do not.
    fn pick_palette(&mut self, size: usize) {
        self.picker.forget();
        let low = [0, 0, 1, -1][self.picker.below(4)];
        let count = 2 + self.picker.below(2 + size / 2);
        self.picker.palette =
            if self.picker.one_in(5) { Palette::Varied } else { Palette::Few { low, count } };
    }

    /// A shape with random values in its holes.
    fn filled(&mut self, shape: &Term) -> Option<Term> {
        if let Head::Variable(_) = shape.head {
            return self.random_term(&[], shape.sort, 0);
        }
        let arguments =
            shape.arguments.iter().map(|part| self.filled(part)).collect::<Option<_>>()?;
        Some(Term { head: shape.head.clone(), arguments, ..*shape })
    }

    /// Adds an instance of an axiom whose values have about `size`. `given` has a shape for some of
    /// the variables.
    pub(super) fn add_random_instance(
        &mut self,
        law: &Law,
        size: usize,
        given: &[Option<Term>],
    ) -> bool {
        self.pick_palette(size);
        let mut values = Vec::new();
        for (variable, shape) in law.variables.iter().zip(given) {
            let value = self.random_value(variable, shape.as_ref(), size, &values);
            values.push(value);
        }
        self.picker.palette = Palette::Varied;

        let Some(values) = values.into_iter().collect() else { return false };
        self.add_instance(law, values, "")
    }

    /// A term for one variable of an axiom. `earlier` has the terms for the variables before it.
    fn random_value(
        &mut self,
        variable: &Variable,
        shape: Option<&Term>,
        size: usize,
        earlier: &[Option<Term>],
    ) -> Option<Term> {
        // Operations other than generators reach representations that generators may not.
        let operations = if self.picker.one_in(3) {
            self.operations.clone()
        } else {
            self.builders(variable.sort)
        };
        let size = 1 + size / 2 + self.picker.below(size.div_ceil(2) + 1);

        let is_compound_of_sort =
            |term: &&Term| term.sort == variable.sort && !term.arguments.is_empty();
        let preferred = match (shape, earlier.iter().flatten().find(is_compound_of_sort)) {
            (Some(shape), _) => self.filled(shape),
            (None, Some(sibling)) if self.picker.one_in(3) => self.shuffled(sibling),
            (None, _) => None,
        };
        preferred.or_else(|| self.random_term(&operations, variable.sort, size))
    }

    /// A term with two of its constants exchanged, which is often another way to build one value.
    fn shuffled(&mut self, term: &Term) -> Option<Term> {
        let mut constants: Vec<&Term> =
            term.subterms().filter(|part| matches!(part.head, Head::Constant(_))).collect();
        let first = *self.picker.one_of(&constants)?;
        constants.retain(|constant| constant.sort == first.sort && !constant.same(first));
        let second = *self.picker.one_of(&constants)?;

        let shuffled = exchanged(term, first, second);
        if self.model.is_unspecified(&shuffled, false) { None } else { Some(shuffled) }
    }

    /// Adds an instance in which each value of an implemented sort has exactly `size` generators.
    pub(super) fn add_instance_of_size(&mut self, law: &Law, size: usize) -> bool {
        self.pick_palette(size);
        let values: Option<Vec<Term>> = (law.variables.iter())
            .map(|variable| self.random_term(&self.builders(variable.sort), variable.sort, size))
            .collect();
        self.picker.palette = Palette::Varied;

        let Some(values) = values else { return false };
        self.add_instance(law, values, "")
    }

    /// Adds the test that a ground term equals its normal form, unless it is that form already.
    fn add_normal_form(&mut self, term: Term) -> bool {
        let spec = self.model.spec;
        let Ok(Some(value)) = self.model.value_of(&term) else { return false };
        let normal = term_of(spec, term.sort, &value);
        if normal.same(&term) {
            return false;
        }

        let operation = term.function().map(|id| spec.functions[id].name()).unwrap_or_default();
        // The term is the value of a variable, so that a failing test can shrink it.
        let variable = Term::leaf(Head::Variable(0), term.sort, term.span);
        let instance = Instance {
            class: self.class,
            origin: None,
            conditions: Vec::new(),
            premises: Vec::new(),
            claim: equation(spec, variable, normal),
            values: vec![(String::new(), term)],
            contexts: Vec::new(),
        };
        let Some(asked) = as_asked(self.model, instance, false) else { return false };
        self.add(asked, format!("the normal form of `{operation}`"))
    }

    /// Adds the test of the normal form of a random operation, whose arguments have about `size`.
    pub(super) fn add_random_term(&mut self, size: usize) -> bool {
        let spec = self.model.spec;
        let operations = self.operations.clone();
        self.pick_palette(size);

        // Most terms end in an observer. Its result needs no contexts, and so far fewer calls.
        let mut heads = operations.clone();
        if !self.picker.one_in(6) {
            heads.retain(|&head| spec.class_for(spec.functions[head].result).is_none());
        }
        let head = self.picker.one_of(&heads);
        let term = head.and_then(|&head| self.random_application(&operations, head, size + 1));
        self.picker.palette = Palette::Varied;

        let Some(term) = term else { return false };
        self.add_normal_form(term)
    }

    /// Adds and tallies one test for each shape of up to `size` that is not a normal form already.
    pub(super) fn cover_terms(&mut self, size: usize) {
        let spec = self.model.spec;
        let operations = self.operations.clone();
        for shape in operations.iter().flat_map(|&head| shapes_under(spec, &operations, head, size))
        {
            if self.tests.len() > MAX_TESTS {
                return;
            }
            if is_normal(spec, &shape) {
                continue;
            }
            if self.add_test_of_shape(&shape, size) {
                self.cover_by_last_test(format!("`{}`", spec.show_term(&shape)));
            } else {
                let description = || format!("`{}` has no normal form", spec.show_term(&shape));
                self.tally.leave_unresolved(description);
            }
        }
    }

    fn add_test_of_shape(&mut self, shape: &Term, size: usize) -> bool {
        for _ in 0..RANDOM_TRIES {
            self.pick_palette(size);
            if let Some(term) = self.filled(shape)
                && self.add_normal_form(term)
            {
                return true;
            }
        }
        false
    }
}
