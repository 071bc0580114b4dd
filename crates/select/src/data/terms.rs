//! Ground terms, at random or all up to a size, and the tests of terms against their normal forms.

use pertinent_semantics::Palette;
use pertinent_semantics::instance::{Instance, application, equation, term_of};
use pertinent_spec::{FunctionId, Head, SortId, Spec, Term, deep};

use super::laws::{Law, as_asked};
use super::{MOST, Selector};

/// Random values for one axiom or shape, before it counts as unresolved.
pub(super) const TRIES: usize = 40;

/// The terms of a sort with at most `size` of these operations. Each argument of an observable sort is a variable.
pub(super) fn shapes(
    spec: &Spec,
    operations: &[FunctionId],
    sort: SortId,
    size: usize,
) -> Vec<Term> {
    let tops = operations.iter().filter(|&&function| spec.functions[function].result == sort);
    tops.flat_map(|&top| shapes_under(spec, operations, top, size)).take(MOST + 1).collect()
}

fn shapes_under(spec: &Spec, operations: &[FunctionId], top: FunctionId, size: usize) -> Vec<Term> {
    let count =
        |terms: &[Term]| terms.iter().flat_map(Term::subterms).filter_map(Term::function).count();
    let mut rows: Vec<Vec<Term>> = if size > 0 { vec![Vec::new()] } else { Vec::new() };
    for &sort in &spec.functions[top].arguments {
        let longer = |row: Vec<Term>| {
            let options = match spec.class_for(sort) {
                Some(_) => deep(|| shapes(spec, operations, sort, size - 1 - count(&row))),
                None => vec![Term::leaf(Head::Variable(0), sort, spec.functions[top].span)],
            };
            options.into_iter().map(move |option| [&row[..], &[option]].concat())
        };
        rows = rows.into_iter().flat_map(longer).take(MOST + 1).collect();
    }
    rows.into_iter().map(|row| application(spec, top, row)).collect()
}

impl Selector<'_> {
    /// The operations that build the values of implemented sorts: their generators, or all that give one if `sort`
    /// has none.
    pub(super) fn builders(&self, sort: SortId) -> Vec<FunctionId> {
        let spec = self.model.spec;
        let is_generated = spec.generators(sort).next().is_some();
        let builds = |&function: &FunctionId| {
            let own = &spec.functions[function];
            spec.class_for(own.result).is_some() && (own.generator || !is_generated)
        };
        self.operations.iter().copied().filter(builds).collect()
    }

    /// A term with about `size` of these operations, none of them outside the cases that it is defined for.
    fn random_term(
        &mut self,
        operations: &[FunctionId],
        sort: SortId,
        size: usize,
    ) -> Option<Term> {
        let (model, spec) = (self.model, self.model.spec);
        if spec.class_for(sort).is_none() {
            let size = self.picker.below(4);
            return self
                .picker
                .value(model, sort, size, &[])
                .map(|value| term_of(spec, sort, &value));
        }
        let recurs = |function: FunctionId| {
            spec.functions[function].arguments.iter().any(|&part| spec.class_for(part).is_some())
        };
        let mut tops: Vec<FunctionId> =
            operations.iter().copied().filter(|&own| spec.functions[own].result == sort).collect();
        if tops.iter().any(|&own| recurs(own) == (size > 1)) {
            tops.retain(|&own| recurs(own) == (size > 1));
        } else if size == 0 {
            return None;
        }
        // Generators come up twice as often, so that values grow.
        tops.extend(tops.clone().into_iter().filter(|&own| spec.functions[own].generator));
        let top = *self.picker.one_of(&tops)?;
        let term = self.random_application(operations, top, size)?;
        let is_defined = spec.functions[top].generator && !spec.functions[top].partial
            || !model.is_unspecified(&term, false);
        if is_defined {
            Some(term)
        } else {
            term.arguments.into_iter().find(|part| part.sort == sort)
        }
    }

    fn random_application(
        &mut self,
        operations: &[FunctionId],
        top: FunctionId,
        size: usize,
    ) -> Option<Term> {
        let spec = self.model.spec;
        let sorts = &spec.functions[top].arguments;
        let (mut inner, mut left) = (
            sorts.iter().filter(|&&sort| spec.class_for(sort).is_some()).count(),
            size.saturating_sub(1),
        );
        let mut argument = |&sort: &SortId| {
            let is_inner = spec.class_for(sort).is_some();
            let share = if is_inner && inner > 1 { self.picker.below(left + 1) } else { left };
            (inner, left) = if is_inner { (inner - 1, left - share) } else { (inner, left) };
            deep(|| self.random_term(operations, sort, share))
        };
        Some(application(spec, top, sorts.iter().map(&mut argument).collect::<Option<_>>()?))
    }

    /// Picks values that often meet, or now and then ones that do not.
    fn pick_palette(&mut self, size: usize) {
        self.picker.forget();
        let few = Palette::Few {
            low: [0, 0, 1, -1][self.picker.below(4)],
            count: 2 + self.picker.below(2 + size / 2),
        };
        self.picker.palette = if self.picker.one_in(5) { Palette::Varied } else { few };
    }

    /// A shape with random values in its holes.
    fn filled(&mut self, shape: &Term) -> Option<Term> {
        match shape.head {
            Head::Variable(_) => self.random_term(&[], shape.sort, 0),
            _ => Some(Term {
                head: shape.head.clone(),
                arguments: shape
                    .arguments
                    .iter()
                    .map(|part| self.filled(part))
                    .collect::<Option<_>>()?,
                ..*shape
            }),
        }
    }

    pub(super) fn add_random_instance(
        &mut self,
        law: &Law,
        size: usize,
        given: &[Option<Term>],
    ) -> bool {
        self.pick_palette(size);
        let mut values = Vec::new();
        for (variable, given) in law.variables.iter().zip(given) {
            // Other operations than generators reach representations that those may not.
            let operations = if self.picker.one_in(3) {
                self.operations.clone()
            } else {
                self.builders(variable.sort)
            };
            let size = 1 + size / 2 + self.picker.below(size.div_ceil(2) + 1);
            let earlier = values
                .iter()
                .flatten()
                .find(|own: &&Term| own.sort == variable.sort && !own.arguments.is_empty())
                .cloned();
            let twin = earlier
                .filter(|_| given.is_none() && self.picker.one_in(3))
                .and_then(|own| self.shuffled(own));
            if twin.is_some() {
                values.push(twin);
                continue;
            }
            values.push(
                given
                    .as_ref()
                    .and_then(|shape| self.filled(shape))
                    .or_else(|| self.random_term(&operations, variable.sort, size)),
            );
        }
        self.picker.palette = Palette::Varied;
        values
            .into_iter()
            .collect::<Option<Vec<Term>>>()
            .is_some_and(|values| self.add_instance(law, values, ""))
    }

    /// A term with two of its constants exchanged, which is often another way to build the same value.
    fn shuffled(&mut self, term: Term) -> Option<Term> {
        fn exchanged(term: &Term, pair: [&Term; 2]) -> Term {
            let other =
                pair.iter().position(|own| std::ptr::eq(*own, term)).map(|at| pair[1 - at].clone());
            let arguments =
                || term.arguments.iter().map(|part| deep(|| exchanged(part, pair))).collect();
            other.unwrap_or_else(|| Term {
                head: term.head.clone(),
                arguments: arguments(),
                ..*term
            })
        }
        let mut constants: Vec<&Term> =
            term.subterms().filter(|part| matches!(part.head, Head::Constant(_))).collect();
        let one = *self.picker.one_of(&constants)?;
        constants.retain(|other| other.sort == one.sort && !other.same(one));
        Some(exchanged(&term, [one, self.picker.one_of(&constants)?]))
            .filter(|own| !self.model.is_unspecified(own, false))
    }

    /// An instance in which each value of an implemented sort has exactly so many generators.
    pub(super) fn add_instance_of_size(&mut self, law: &Law, size: usize) -> bool {
        self.pick_palette(size);
        let values = law
            .variables
            .iter()
            .map(|own| self.random_term(&self.builders(own.sort), own.sort, size))
            .collect::<Option<_>>();
        self.picker.palette = Palette::Varied;
        values.is_some_and(|values| self.add_instance(law, values, ""))
    }

    fn add_normal_form(&mut self, term: Term) -> bool {
        let (model, spec) = (self.model, self.model.spec);
        let Some(value) = model.value_of(&term).ok().flatten() else { return false };
        let normal = term_of(spec, term.sort, &value);
        if normal.same(&term) {
            return false;
        }
        let goal = format!(
            "the normal form of `{}`",
            term.function().map(|top| spec.functions[top].name()).unwrap_or_default()
        );
        let claim = equation(spec, Term::leaf(Head::Variable(0), term.sort, term.span), normal);
        let ((conditions, premises, contexts), values) =
            (Default::default(), vec![(String::new(), term)]);
        let instance = as_asked(
            model,
            Instance {
                class: self.class,
                origin: None,
                conditions,
                premises,
                claim,
                values,
                contexts,
            },
            false,
        );
        instance.is_some_and(|instance| self.add(instance, goal))
    }

    pub(super) fn add_random_term(&mut self, size: usize) -> bool {
        self.pick_palette(size);
        let (spec, operations) = (self.model.spec, self.operations.clone());
        // An observation needs no second side, so it takes far fewer calls.
        let mut tops = operations.clone();
        if !self.picker.one_in(6) {
            tops.retain(|&top| spec.class_for(spec.functions[top].result).is_none());
        }
        let term = self
            .picker
            .one_of(&tops)
            .and_then(|&top| self.random_application(&operations, top, size + 1));
        self.picker.palette = Palette::Varied;
        term.is_some_and(|term| self.add_normal_form(term))
    }

    /// One test for each shape of term that is not a normal form already.
    pub(super) fn cover_terms(&mut self, size: usize) {
        let (spec, operations) = (self.model.spec, self.operations.clone());
        let is_normal = |shape: &Term| {
            let mut functions = shape
                .subterms()
                .filter_map(Term::function)
                .map(|function| &spec.functions[function]);
            functions.all(|function| function.generator && function.equations.is_empty())
        };
        for shape in operations
            .iter()
            .flat_map(|&top| shapes_under(spec, &operations, top, size))
            .filter(|shape| !is_normal(shape))
        {
            let is_covered = self.tests.len() > MOST
                || (0..TRIES).any(|_| {
                    self.pick_palette(size);
                    self.filled(&shape).is_some_and(|term| self.add_normal_form(term))
                });
            if is_covered {
                self.cover_by_last_test(format!("`{}`", spec.show_term(&shape)));
            } else {
                self.tally.leave_unresolved(|| {
                    format!("`{}` has no normal form", spec.show_term(&shape))
                });
            }
        }
    }
}
