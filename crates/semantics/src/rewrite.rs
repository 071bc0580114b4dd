//! Evaluates terms innermost first, with the first equation that applies, and matches patterns.
//!
//! `if` and the library's `and`, `or` and `implies` evaluate only what they need. The terms of axioms and tests are
//! walked here. Those of equations are compiled, and the machine that runs them makes its decisions here too.

use pertinent_spec::schedule::{Pattern, RuleStep};
use pertinent_spec::{
    Comparison, Equality, FunctionId, Head, Primitive, Role, Shape, SortId, Term, Value, deep,
};
use pertinent_syntax::Span;

use crate::engine::{Bindings, limit};
use crate::{Domain, Engine, Mark, Run, Stop};

/// Which equality a repeated variable or a constant in a pattern stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sameness {
    /// On the left of an equation, which may be defining `=` itself.
    Identity,
    /// The sort's `=`.
    Equality,
}

impl<'m, D: Domain> Engine<'m, D> {
    fn number(number: i64) -> D::Value {
        D::constant(&Value::Small(number))
    }

    #[inline]
    pub(crate) fn boolean(&self, truth: bool) -> D::Value {
        D::constant(&self.spec.truth(truth))
    }

    pub fn evaluate(&mut self, term: &Term, bindings: &[Option<D::Value>]) -> Run<D::Value> {
        match &term.head {
            Head::Variable(variable) => {
                bindings[*variable].clone().ok_or_else(|| Box::new(Stop::Unbound))
            }
            Head::Constant(value) => Ok(D::constant(value)),
            _ => {
                self.depth += 1;
                let value = if self.depth.is_multiple_of(16) {
                    deep(|| self.compound(term, bindings))
                } else {
                    self.compound(term, bindings)
                };
                self.depth -= 1;
                value
            }
        }
    }

    fn compound(&mut self, term: &Term, bindings: &[Option<D::Value>]) -> Run<D::Value> {
        let truth = match term.head {
            Head::Apply(function) => match self.spec.functions[function].primitive {
                Some(primitive) => return self.primitive(primitive, term, bindings),
                None => {
                    let arguments = self.evaluate_all(&term.arguments, bindings)?;
                    return self.apply(function, arguments, term.span);
                }
            },
            Head::If => {
                let condition = self.evaluate(&term.arguments[0], bindings)?;
                let branch = if self.branches(term.span, &condition)? { 1 } else { 2 };
                return self.evaluate(&term.arguments[branch], bindings);
            }
            Head::Equal(sort) | Head::Differ(sort) => {
                let (left, right) = (
                    self.evaluate(&term.arguments[0], bindings)?,
                    self.evaluate(&term.arguments[1], bindings)?,
                );
                self.equation(sort, term.span, left, right)? == matches!(term.head, Head::Equal(_))
            }
            Head::Defined => match self.evaluate(&term.arguments[0], bindings) {
                Err(stop) if matches!(*stop, Stop::Stuck { .. }) => {
                    // In CASL, a term with no value is undefined only where the axioms say so.
                    match self
                        .spec
                        .definedness(&term.arguments[0])
                        .map(|defined| self.holds(&defined, bindings))
                    {
                        None | Some(Ok(false)) => false,
                        Some(Err(other)) if !matches!(*other, Stop::Stuck { .. }) => {
                            return Err(other);
                        }
                        Some(_) => return Err(stop),
                    }
                }
                other => other.map(|_| true)?,
            },
            Head::Variable(_) | Head::Constant(_) => return self.evaluate(term, bindings),
        };
        Ok(self.boolean(truth))
    }

    pub(crate) fn evaluate_all(
        &mut self,
        terms: &[Term],
        bindings: &[Option<D::Value>],
    ) -> Run<Vec<D::Value>> {
        let mut values = Vec::with_capacity(terms.len());
        for term in terms {
            values.push(self.evaluate(term, bindings)?);
        }
        Ok(values)
    }

    pub fn holds(&mut self, condition: &Term, bindings: &[Option<D::Value>]) -> Run<bool> {
        let value = self.evaluate(condition, bindings)?;
        self.is_true(&value)
    }

    #[inline]
    pub(crate) fn is_true(&mut self, value: &D::Value) -> Run<bool> {
        let revealed = D::reveal(self, value)?;
        Ok(D::generator(revealed.as_ref().unwrap_or(value))
            == Some(self.spec.truth_generator(true)))
    }

    /// Does an `if` take its first branch?
    #[inline]
    pub(crate) fn branches(&mut self, site: Span, condition: &D::Value) -> Run<bool> {
        let truth = self.is_true(condition)?;
        self.mark(site, || Mark::Case { site, truth });
        self.open_branch(site, truth);
        Ok(truth)
    }

    /// The value of `and`, `or` or `implies`, if its left operand settles it.
    #[inline]
    pub(crate) fn shortcut(
        &mut self,
        primitive: Primitive,
        site: Span,
        left: &D::Value,
    ) -> Run<Option<bool>> {
        let left = self.is_true(left)?;
        self.open_branch(site, left);
        Ok((left == (primitive == Primitive::Or)).then_some(primitive != Primitive::And))
    }

    #[inline]
    pub(crate) fn equation(
        &mut self,
        sort: SortId,
        site: Span,
        left: D::Value,
        right: D::Value,
    ) -> Run<bool> {
        let truth = match self.spec.sorts[sort].equality {
            Equality::Declared(equality) => self.declared_equal(equality, &left, &right)?,
            _ => self.equal_at(sort, site, &left, &right)?,
        };
        let numeric = self.spec.sorts[sort].is_numeric();
        self.mark(site, || {
            if numeric {
                Mark::Compared { site, sort, left, right }
            } else {
                Mark::Case { site, truth }
            }
        });
        Ok(truth)
    }

    /// The sort's `=`, where the text at `site` asks for it.
    #[inline]
    fn equal_at(
        &mut self,
        sort: SortId,
        site: Span,
        left: &D::Value,
        right: &D::Value,
    ) -> Run<bool> {
        if self.model.precision(sort).is_some() {
            return self.compare_at(sort, site, Comparison::Equal, left, right);
        }
        self.equal(sort, left, right, Sameness::Equality)
    }

    #[inline]
    fn compare_at(
        &mut self,
        sort: SortId,
        site: Span,
        comparison: Comparison,
        left: &D::Value,
        right: &D::Value,
    ) -> Run<bool> {
        if self.model.precision(sort).is_none() {
            return D::compare(self, comparison, left, right);
        }
        if let Some(order) = self.lean(sort, site, left, right) {
            return Ok(comparison.accepts(order));
        }
        self.comparing = Some((sort, site));
        let truth = D::compare(self, comparison, left, right);
        self.comparing = None;
        truth
    }

    /// The library's `=` on ground sets, bags and maps, where sorting settles it. Its equations take quadratic time.
    fn equal_in_any_order(&self, sort: SortId, left: &Value, right: &Value) -> Option<bool> {
        let own = &self.spec.sorts[sort];
        let (Shape::Chain(chain), Some(Role::Set | Role::Bag | Role::Map)) = (own.shape, own.role)
        else {
            return None;
        };
        let [mut left, mut right] = [left, right].map(|value| chain.items(value));
        left.sort_unstable();
        right.sort_unstable();
        let is_plain = |&item: &SortId| {
            self.spec.sorts[item].equality == Equality::Identity
                && self.model.precision(item).is_none()
        };
        Some(left == right).filter(|&same| same || self.spec.item_sorts(chain).iter().all(is_plain))
    }

    fn declared_equal(
        &mut self,
        equality: FunctionId,
        left: &D::Value,
        right: &D::Value,
    ) -> Run<bool> {
        let sort = self.spec.functions[equality].arguments[0];
        let ground =
            D::as_ground(left).zip(D::as_ground(right)).filter(|_| self.unfolding.is_none());
        if let Some(same) =
            ground.and_then(|(left, right)| self.equal_in_any_order(sort, left, right))
        {
            return Ok(same);
        }
        self.depth += 1;
        let value = self.apply(
            equality,
            vec![left.clone(), right.clone()],
            self.spec.functions[equality].span,
        );
        self.depth -= 1;
        self.is_true(&value?)
    }

    /// Are two values equal by their sort's `=`?
    pub fn same(&mut self, sort: SortId, left: &D::Value, right: &D::Value) -> Run<bool> {
        self.equal(sort, left, right, Sameness::Equality)
    }

    pub(crate) fn equal(
        &mut self,
        sort: SortId,
        left: &D::Value,
        right: &D::Value,
        sameness: Sameness,
    ) -> Run<bool> {
        if left == right {
            return Ok(true);
        }
        match (self.spec.sorts[sort].equality, sameness) {
            (Equality::Declared(equality), Sameness::Equality) => {
                return self.declared_equal(equality, left, right);
            }
            (Equality::ByParts, Sameness::Equality) => {}
            (Equality::Open, Sameness::Equality) => {
                let identical = self.equal(sort, left, right, Sameness::Identity)?;
                return if identical { Ok(true) } else { Err(self.undecided(sort, [left, right])) };
            }
            _ => {
                if let Some(identical) = D::identical(self, sort, left, right)? {
                    return Ok(identical);
                }
            }
        }
        let left = D::reveal(self, left)?.unwrap_or_else(|| left.clone());
        let right = D::reveal(self, right)?.unwrap_or_else(|| right.clone());
        let generator = match (D::generator(&left), D::generator(&right)) {
            (None, None) => return Ok(D::identical(self, sort, &left, &right)? == Some(true)),
            (Some(one), Some(other))
                if self.spec.functions[one].result == self.spec.functions[other].result
                    && self.spec.functions[one].result != sort =>
            {
                return self.equal(self.spec.functions[one].result, &left, &right, sameness);
            }
            (Some(one), Some(other)) if one == other => one,
            _ => return Ok(false),
        };
        for (at, &part) in self.spec.functions[generator].arguments.iter().enumerate() {
            if !deep(|| {
                self.equal(part, &D::argument(&left, at), &D::argument(&right, at), sameness)
            })? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn primitive(
        &mut self,
        primitive: Primitive,
        term: &Term,
        bindings: &[Option<D::Value>],
    ) -> Run<D::Value> {
        let operands = &term.arguments;
        let truth = match primitive {
            Primitive::Numeral(number) => return Ok(Self::number(number)),
            Primitive::Not => !self.holds(&operands[0], bindings)?,
            Primitive::And | Primitive::Or | Primitive::Implies => {
                let left = self.evaluate(&operands[0], bindings)?;
                self.shortcut(primitive, term.span, &left)?
                    .map_or_else(|| self.holds(&operands[1], bindings), Ok)?
            }
            _ => {
                let left = self.evaluate(&operands[0], bindings)?;
                let right =
                    operands.get(1).map(|right| self.evaluate(right, bindings)).transpose()?;
                return self.calculate(primitive, term, left, right);
            }
        };
        Ok(self.boolean(truth))
    }

    #[inline]
    pub(crate) fn calculate(
        &mut self,
        primitive: Primitive,
        term: &Term,
        left: D::Value,
        right: Option<D::Value>,
    ) -> Run<D::Value> {
        let (site, sort, zero) = (term.span, term.arguments[0].sort, Self::number(0));
        let stuck = |engine: &Self, operands: &[D::Value]| {
            engine.stuck(term.function().unwrap_or_default(), operands, site)
        };
        let Some(right) = right else {
            return match (primitive, self.spec.sorts[term.sort].shape) {
                (Primitive::Successor, _) => {
                    D::arithmetic(self, Primitive::Add, &left, &Self::number(1))
                }
                (Primitive::Negate, _) => D::arithmetic(self, Primitive::Subtract, &zero, &left),
                (_, Shape::Numeric { least: Some(least) })
                    if D::compare(self, Comparison::Less, &left, &Self::number(least))? =>
                {
                    Err(stuck(self, &[left]))
                }
                _ => Ok(left),
            };
        };
        match primitive {
            Primitive::Compare(comparison) => {
                let truth = self.compare_at(sort, site, comparison, &left, &right)?;
                if truth && self.unfolding.is_some() {
                    self.open_comparison(term, comparison, &left, &right)?;
                }
                self.mark(site, || Mark::Compared { site, sort, left, right });
                Ok(self.boolean(truth))
            }
            Primitive::Monus => {
                self.mark(site, || Mark::Compared {
                    site,
                    sort,
                    left: left.clone(),
                    right: right.clone(),
                });
                if D::compare(self, Comparison::AtLeast, &left, &right)? {
                    D::arithmetic(self, Primitive::Subtract, &left, &right)
                } else {
                    Ok(zero)
                }
            }
            Primitive::Ratio
                if self.compare_at(sort, site, Comparison::Equal, &right, &zero)?
                    || right == zero =>
            {
                Err(stuck(self, &[left, right]))
            }
            Primitive::Divide { total } | Primitive::Modulo { total }
                if D::compare(self, Comparison::Equal, &right, &zero)? =>
            {
                match primitive {
                    _ if !total => Err(stuck(self, &[left, right])),
                    Primitive::Divide { .. } => Ok(zero),
                    _ => Ok(left),
                }
            }
            _ => D::arithmetic(self, primitive, &left, &right).map_err(|stop| match *stop {
                Stop::Limit { what, limit: most, .. } => {
                    limit(what, most, (self.spec.sources.excerpt(site), site))
                }
                _ => stop,
            }),
        }
    }

    /// Performs a step that only tests or binds. Any other succeeds.
    pub(crate) fn check(
        &mut self,
        step: &RuleStep,
        bindings: &mut Bindings<D::Value>,
    ) -> Run<bool> {
        match step {
            RuleStep::Test { condition, .. } => self.holds(condition, bindings),
            RuleStep::Match { subject, pattern, .. } => {
                let value = self.evaluate(subject, bindings)?;
                self.matches(pattern, &value, bindings, Sameness::Equality)
            }
            _ => Ok(true),
        }
    }

    /// Matches terms with values of the given sorts, and tests conditions. Some of their variables may be bound
    /// already, and it fails if one stays free.
    pub fn match_all(
        &mut self,
        sorts: &[SortId],
        terms: &[Term],
        values: &[D::Value],
        conditions: &[Term],
        bindings: &mut Bindings<D::Value>,
    ) -> Run<bool> {
        let (bound, count) = (bindings.iter().map(Option::is_some).collect(), bindings.len());
        let rule = pertinent_spec::schedule::matching(self.spec, bound, sorts, terms, conditions);
        bindings.resize(rule.slots, None);
        let mut holds = rule.chosen().next().is_none();
        for (pattern, value) in rule.patterns.iter().zip(values) {
            holds = holds && self.matches(pattern, value, bindings, Sameness::Equality)?;
        }
        for step in &rule.steps {
            holds = holds && self.check(step, bindings)?;
        }
        bindings.truncate(count);
        Ok(holds)
    }

    pub(crate) fn matches(
        &mut self,
        pattern: &Pattern,
        value: &D::Value,
        bindings: &mut Bindings<D::Value>,
        sameness: Sameness,
    ) -> Run<bool> {
        match pattern {
            Pattern::Bind(variable) => {
                bindings[*variable] = Some(value.clone());
                Ok(true)
            }
            Pattern::Equal(sort, term) => {
                let expected = self.evaluate(term, bindings)?;
                self.is_expected(*sort, term.span, value, &expected, sameness)
            }
            Pattern::Construct(generator, parts) => {
                let revealed = D::reveal(self, value)?;
                let value = revealed.as_ref().unwrap_or(value);
                if D::generator(value) != Some(*generator) {
                    return Ok(false);
                }
                for (at, part) in parts.iter().enumerate() {
                    let argument = D::argument(value, at);
                    match part {
                        Pattern::Bind(variable) => bindings[*variable] = Some(argument),
                        _ if deep(|| self.matches(part, &argument, bindings, sameness))? => {}
                        _ => return Ok(false),
                    }
                }
                Ok(true)
            }
            Pattern::Offset { offset, subtracted, least, inner } => {
                let offset = self.evaluate(offset, bindings)?;
                let Some(rest) = self.without_offset(value, &offset, *subtracted, *least)? else {
                    return Ok(false);
                };
                deep(|| self.matches(inner, &rest, bindings, sameness))
            }
            Pattern::Within(sort, inner) => self
                .within(value, *sort)?
                .map_or(Ok(false), |value| self.matches(inner, &value, bindings, sameness)),
        }
    }

    /// Does a value match a pattern that has no new variable?
    pub(crate) fn is_expected(
        &mut self,
        sort: SortId,
        site: Span,
        value: &D::Value,
        expected: &D::Value,
        sameness: Sameness,
    ) -> Run<bool> {
        if sameness == Sameness::Identity {
            return self.equal(sort, value, expected, sameness);
        }
        if self.probing && self.spec.sorts[sort].is_numeric() {
            self.mark(site, || Mark::Compared {
                site,
                sort,
                left: value.clone(),
                right: expected.clone(),
            });
        }
        self.equal_at(sort, site, value, expected)
    }

    /// The number that `offset` was added to, or subtracted from, unless that would be below `least`.
    pub(crate) fn without_offset(
        &mut self,
        value: &D::Value,
        offset: &D::Value,
        subtracted: bool,
        least: Option<i64>,
    ) -> Run<Option<D::Value>> {
        let rest = D::arithmetic(
            self,
            if subtracted { Primitive::Add } else { Primitive::Subtract },
            value,
            offset,
        )?;
        let fits = least.map_or(Ok(true), |least| {
            D::compare(self, Comparison::AtLeast, &rest, &Self::number(least))
        })?;
        Ok(fits.then_some(rest))
    }

    /// The value, revealed, if it is of a sort.
    pub(crate) fn within(&mut self, value: &D::Value, sort: SortId) -> Run<Option<D::Value>> {
        let value = D::reveal(self, value)?.unwrap_or_else(|| value.clone());
        Ok(self.belongs(&value, sort)?.then_some(value))
    }

    fn belongs(&mut self, value: &D::Value, sort: SortId) -> Run<bool> {
        let spec = self.spec;
        if let Some(generator) = D::generator(value) {
            return Ok(spec.is_subsort(spec.functions[generator].result, sort));
        }
        if let Some(Value::Object(object)) = D::as_ground(value) {
            return Ok(self.classes.iter().any(|&(id, class)| {
                id == *object && spec.is_subsort(spec.classes[class].sort, sort)
            }));
        }
        match spec
            .subsorts(sort)
            .map(|sort| spec.sorts[sort].shape)
            .find(|shape| matches!(shape, Shape::Numeric { .. }))
        {
            Some(Shape::Numeric { least: Some(least) }) => {
                D::compare(self, Comparison::AtLeast, value, &Self::number(least))
            }
            numeric => Ok(numeric.is_some()),
        }
    }

    #[cold]
    fn undecided(&self, sort: SortId, sides: [&D::Value; 2]) -> Box<Stop> {
        let sides = sides.map(|side| {
            D::as_ground(side).map_or("..".to_owned(), |value| self.spec.operand(sort, value).0)
        });
        Box::new(Stop::Stuck { application: sides.join(" = "), span: self.spec.sorts[sort].span })
    }

    #[cold]
    pub(crate) fn stuck(
        &self,
        function: FunctionId,
        arguments: &[D::Value],
        span: Span,
    ) -> Box<Stop> {
        let operand = |(value, &sort): (&D::Value, &SortId)| {
            D::as_ground(value)
                .map_or(("..".to_owned(), false), |value| self.spec.operand(sort, value))
        };
        let operands: Vec<(String, bool)> =
            arguments.iter().zip(&self.spec.functions[function].arguments).map(operand).collect();
        let mut application = String::new();
        self.spec.write_application(&mut application, function, &operands);
        Box::new(Stop::Stuck { application, span })
    }
}
