//! Evaluates terms innermost first, with the first equation that applies, and matches patterns.
//!
//! `if` and the library's `and`, `or` and `implies` evaluate only what they need. A call in tail position
//! takes no stack.

use pertinent_spec::schedule::{Pattern, Step};
use pertinent_spec::{
    Comparison, Equality, Equation, FunctionId, Head, Primitive, Role, Shape, SortId, Term, Value, deep,
};
use pertinent_syntax::Span;

use crate::engine::{Bindings, limit};
use crate::{Domain, Engine, Mark, Run, Stop, limits};

/// Which equality a repeated variable or a constant in a pattern stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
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

    fn boolean(&self, truth: bool) -> D::Value {
        D::constant(&self.spec.truth(truth))
    }

    pub fn evaluate(&mut self, term: &Term, bindings: &[Option<D::Value>]) -> Run<D::Value> {
        match &term.head {
            Head::Variable(variable) => bindings[*variable].clone().ok_or_else(|| Box::new(Stop::Unbound)),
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
                let branch = self.branch(term, bindings)?;
                return self.evaluate(branch, bindings);
            }
            Head::Equal(sort) => self.equation(sort, term, bindings)?,
            Head::Differ(sort) => !self.equation(sort, term, bindings)?,
            Head::Defined => match self.evaluate(&term.arguments[0], bindings) {
                Err(stop) if matches!(*stop, Stop::Stuck { .. }) => false,
                other => other.map(|_| true)?,
            },
            Head::Variable(_) | Head::Constant(_) => return self.evaluate(term, bindings),
        };
        Ok(self.boolean(truth))
    }

    pub(crate) fn evaluate_all(&mut self, terms: &[Term], bindings: &[Option<D::Value>]) -> Run<Vec<D::Value>> {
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

    fn is_true(&mut self, value: &D::Value) -> Run<bool> {
        let revealed = D::reveal(self, value)?;
        Ok(D::generator(revealed.as_ref().unwrap_or(value)) == Some(self.spec.truth_generator(true)))
    }

    fn branch<'t>(&mut self, conditional: &'t Term, bindings: &[Option<D::Value>]) -> Run<&'t Term> {
        let truth = self.holds(&conditional.arguments[0], bindings)?;
        self.mark(conditional.span, || Mark::Case { site: conditional.span, truth });
        self.open_branch(conditional.span, truth);
        Ok(&conditional.arguments[if truth { 1 } else { 2 }])
    }

    fn equation(&mut self, sort: SortId, term: &Term, bindings: &[Option<D::Value>]) -> Run<bool> {
        let (left, right) =
            (self.evaluate(&term.arguments[0], bindings)?, self.evaluate(&term.arguments[1], bindings)?);
        let truth = match self.spec.sorts[sort].equality {
            Equality::Declared(equality) => self.declared_equal(equality, &left, &right)?,
            _ => self.equal_at(sort, term.span, &left, &right)?,
        };
        let (site, numeric) = (term.span, self.spec.sorts[sort].is_numeric());
        self.mark(
            site,
            || if numeric { Mark::Compared { site, sort, left, right } } else { Mark::Case { site, truth } },
        );
        Ok(truth)
    }

    /// The sort's `=`, where the text at `site` asks for it.
    #[inline]
    fn equal_at(&mut self, sort: SortId, site: Span, left: &D::Value, right: &D::Value) -> Run<bool> {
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
        let (Shape::Chain(chain), Some(Role::Set | Role::Bag | Role::Map)) = (own.shape, own.role) else { return None };
        let [mut left, mut right] = [left, right].map(|value| chain.items(value));
        left.sort_unstable();
        right.sort_unstable();
        let is_plain = |&item: &SortId| {
            self.spec.sorts[item].equality == Equality::Identity && self.model.precision(item).is_none()
        };
        Some(left == right).filter(|&same| same || self.spec.item_sorts(chain).iter().all(is_plain))
    }

    fn declared_equal(&mut self, equality: FunctionId, left: &D::Value, right: &D::Value) -> Run<bool> {
        let sort = self.spec.functions[equality].arguments[0];
        let ground = D::as_ground(left).zip(D::as_ground(right)).filter(|_| self.unfolding.is_none());
        if let Some(same) = ground.and_then(|(left, right)| self.equal_in_any_order(sort, left, right)) {
            return Ok(same);
        }
        let value = self.apply(equality, vec![left.clone(), right.clone()], self.spec.functions[equality].span)?;
        self.is_true(&value)
    }

    /// Are two values equal by their sort's `=`?
    pub fn same(&mut self, sort: SortId, left: &D::Value, right: &D::Value) -> Run<bool> {
        self.equal(sort, left, right, Sameness::Equality)
    }

    pub(crate) fn equal(&mut self, sort: SortId, left: &D::Value, right: &D::Value, sameness: Sameness) -> Run<bool> {
        if left == right {
            return Ok(true);
        }
        match (self.spec.sorts[sort].equality, sameness) {
            (Equality::Declared(equality), Sameness::Equality) => return self.declared_equal(equality, left, right),
            (Equality::ByParts, Sameness::Equality) => {}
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
            if !deep(|| self.equal(part, &D::argument(&left, at), &D::argument(&right, at), sameness))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn primitive(&mut self, primitive: Primitive, term: &Term, bindings: &[Option<D::Value>]) -> Run<D::Value> {
        let operands = &term.arguments;
        let truth = match primitive {
            Primitive::Numeral(number) => return Ok(Self::number(number)),
            Primitive::Not => !self.holds(&operands[0], bindings)?,
            Primitive::And | Primitive::Or | Primitive::Implies => {
                let left = self.holds(&operands[0], bindings)?;
                self.open_branch(term.span, left);
                if left == (primitive == Primitive::Or) {
                    primitive != Primitive::And
                } else {
                    self.holds(&operands[1], bindings)?
                }
            }
            _ => {
                let left = self.evaluate(&operands[0], bindings)?;
                let right = operands.get(1).map(|right| self.evaluate(right, bindings)).transpose()?;
                return self.calculate(primitive, term, left, right);
            }
        };
        Ok(self.boolean(truth))
    }

    fn calculate(
        &mut self,
        primitive: Primitive,
        term: &Term,
        left: D::Value,
        right: Option<D::Value>,
    ) -> Run<D::Value> {
        let (site, sort, zero) = (term.span, term.arguments[0].sort, Self::number(0));
        let stuck =
            |engine: &Self, operands: &[D::Value]| engine.stuck(term.function().unwrap_or_default(), operands, site);
        let Some(right) = right else {
            return match (primitive, self.spec.sorts[term.sort].shape) {
                (Primitive::Successor, _) => D::arithmetic(self, Primitive::Add, &left, &Self::number(1)),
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
                self.mark(site, || Mark::Compared { site, sort, left: left.clone(), right: right.clone() });
                if D::compare(self, Comparison::AtLeast, &left, &right)? {
                    D::arithmetic(self, Primitive::Subtract, &left, &right)
                } else {
                    Ok(zero)
                }
            }
            Primitive::Ratio if self.compare_at(sort, site, Comparison::Equal, &right, &zero)? || right == zero => {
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
                Stop::Limit { what, limit: most, .. } => limit(what, most, (self.spec.sources.excerpt(site), site)),
                _ => stop,
            }),
        }
    }

    /// Applies a function to values. `site` is where the application is written.
    pub fn apply(&mut self, id: FunctionId, arguments: Vec<D::Value>, site: Span) -> Run<D::Value> {
        let outer = self.applying.len();
        let value = self.reduce(id, arguments, site);
        self.applying.truncate(outer);
        value
    }

    fn reduce(&mut self, mut id: FunctionId, mut arguments: Vec<D::Value>, mut site: Span) -> Run<D::Value> {
        let spec = self.spec;
        let mut bindings = Vec::new();
        loop {
            let function = &spec.functions[id];
            let opened = self.enter(id);
            let Some(equation) = self.first_equation(id, &arguments, &mut bindings)? else {
                return if function.generator {
                    D::construct(id, arguments)
                } else {
                    Err(self.stuck(id, &arguments, site))
                };
            };
            let rule = || (equation.label.clone().unwrap_or_else(|| function.name()), equation.span);
            self.spend(rule)?;
            if self.depth > limits::RECURSION {
                return Err(limit("nested operations", limits::RECURSION as u64, rule()));
            }
            self.mark(equation.span, || Mark::Case { site: equation.span, truth: true });
            if opened {
                let case = function.equations.iter().position(|other| std::ptr::eq(other, equation)).unwrap_or(0);
                self.marks.push(Mark::Opened { site: function.span, case, cases: function.equations.len() });
            }
            let mut right = &equation.right;
            while right.head == Head::If {
                right = self.branch(right, &bindings)?;
            }
            let value = match right.function().filter(|&next| spec.functions[next].primitive.is_none()) {
                Some(next) => match self.evaluate_all(&right.arguments, &bindings) {
                    Ok(values) => {
                        (id, arguments, site) =
                            (next, values, if spec.in_project(right.span) { right.span } else { site });
                        continue;
                    }
                    Err(stop) => Err(stop),
                },
                None => self.evaluate(right, &bindings),
            };
            // Inside the library, the user's own call is the place to show.
            return value.map_err(|stop| match *stop {
                Stop::Stuck { span, .. } if !spec.in_project(span) => self.stuck(id, &arguments, site),
                _ => stop,
            });
        }
    }

    /// The first equation of a function that applies, with its variables left in `bindings`.
    pub fn first_equation(
        &mut self,
        function: FunctionId,
        arguments: &[D::Value],
        bindings: &mut Bindings<D::Value>,
    ) -> Run<Option<&'m Equation>> {
        'equations: for equation in &self.spec.functions[function].equations {
            bindings.clear();
            bindings.resize(equation.rule.slots, None);
            for (pattern, argument) in equation.rule.patterns.iter().zip(arguments) {
                if !self.matches(pattern, argument, bindings, Sameness::Identity)? {
                    continue 'equations;
                }
            }
            for step in &equation.rule.steps {
                // A condition can recur without ever applying an equation.
                self.spend(|| (self.spec.functions[function].name(), equation.span))?;
                if self.depth > limits::RECURSION {
                    return Err(limit(
                        "nested operations",
                        limits::RECURSION as u64,
                        (self.spec.functions[function].name(), equation.span),
                    ));
                }
                if !self.check(step, bindings)? {
                    continue 'equations;
                }
            }
            return Ok(Some(equation));
        }
        Ok(None)
    }

    /// Performs a step that only tests or binds. Any other succeeds.
    pub(crate) fn check(&mut self, step: &Step, bindings: &mut Bindings<D::Value>) -> Run<bool> {
        match step {
            Step::Test { condition, .. } => self.holds(condition, bindings),
            Step::Match { subject, pattern, .. } => {
                let value = self.evaluate(subject, bindings)?;
                self.matches(pattern, &value, bindings, Sameness::Equality)
            }
            _ => Ok(true),
        }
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
                if self.probing && sameness == Sameness::Equality && self.spec.sorts[*sort].is_numeric() {
                    self.mark(term.span, || Mark::Compared {
                        site: term.span,
                        sort: *sort,
                        left: value.clone(),
                        right: expected.clone(),
                    });
                }
                match sameness {
                    Sameness::Equality => self.equal_at(*sort, term.span, value, &expected),
                    Sameness::Identity => self.equal(*sort, value, &expected, sameness),
                }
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
                let rest = D::arithmetic(
                    self,
                    if *subtracted { Primitive::Add } else { Primitive::Subtract },
                    value,
                    &offset,
                )?;
                let fits = least
                    .map_or(Ok(true), |least| D::compare(self, Comparison::AtLeast, &rest, &Self::number(least)))?;
                Ok(fits && deep(|| self.matches(inner, &rest, bindings, sameness))?)
            }
            Pattern::Within(sort, inner) => {
                let value = D::reveal(self, value)?.unwrap_or_else(|| value.clone());
                Ok(self.belongs(&value, *sort)? && self.matches(inner, &value, bindings, sameness)?)
            }
        }
    }

    fn belongs(&mut self, value: &D::Value, sort: SortId) -> Run<bool> {
        let spec = self.spec;
        if let Some(generator) = D::generator(value) {
            return Ok(spec.is_subsort(spec.functions[generator].result, sort));
        }
        if let Some(Value::Object(object)) = D::as_ground(value) {
            return Ok(self
                .classes
                .iter()
                .any(|&(id, class)| id == *object && spec.is_subsort(spec.classes[class].sort, sort)));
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
    fn stuck(&self, function: FunctionId, arguments: &[D::Value], span: Span) -> Box<Stop> {
        let operand = |(value, &sort): (&D::Value, &SortId)| {
            D::as_ground(value).map_or(("..".to_owned(), false), |value| self.spec.operand(sort, value))
        };
        let operands: Vec<(String, bool)> =
            arguments.iter().zip(&self.spec.functions[function].arguments).map(operand).collect();
        let mut application = String::new();
        self.spec.write_application(&mut application, function, &operands);
        Box::new(Stop::Stuck { application, span })
    }
}
