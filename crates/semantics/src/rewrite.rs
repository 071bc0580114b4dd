//! Evaluates terms innermost first, with the first equation that applies.
//!
//! `if` and the library's `and`, `or` and `implies` evaluate only what they need. The terms of
//! axioms and tests are walked here. Those of equations are compiled, and `machine` runs them, but
//! it makes its decisions through the same functions. `bindings` holds the value of each variable,
//! and a `site` is where something is written.

use pertinent_spec::{FunctionId, Head, Primitive, SortId, Term, Value, deep};
use pertinent_syntax::Span;

use crate::{DecisionMark, Domain, Engine, Run, Stop};

/// How many levels of a term are evaluated between two checks of the native stack. A check leaves
/// room for far more levels than this.
const LEVELS_PER_STACK_CHECK: usize = 16;

impl<D: Domain> Engine<'_, D> {
    pub(crate) fn number(number: i64) -> D::Value {
        D::constant(&Value::Small(number))
    }

    #[inline]
    pub(crate) fn boolean(&self, truth: bool) -> D::Value {
        D::constant(&self.spec.truth(truth))
    }

    /// The normal form of a term.
    pub fn evaluate(&mut self, term: &Term, bindings: &[Option<D::Value>]) -> Run<D::Value> {
        match &term.head {
            Head::Variable(variable) => {
                bindings[*variable].clone().ok_or_else(|| Box::new(Stop::Unbound))
            }
            Head::Constant(value) => Ok(D::constant(value)),
            _ => {
                self.depth += 1;
                let value = if self.depth.is_multiple_of(LEVELS_PER_STACK_CHECK) {
                    deep(|| self.evaluate_compound(term, bindings))
                } else {
                    self.evaluate_compound(term, bindings)
                };
                self.depth -= 1;
                value
            }
        }
    }

    fn evaluate_compound(&mut self, term: &Term, bindings: &[Option<D::Value>]) -> Run<D::Value> {
        match term.head {
            Head::Apply(function) => match self.spec.functions[function].primitive {
                Some(primitive) => self.evaluate_primitive(primitive, term, bindings),
                None => {
                    let arguments = self.evaluate_all(&term.arguments, bindings)?;
                    self.apply(function, arguments, term.span)
                }
            },
            Head::If => {
                let condition = self.evaluate(&term.arguments[0], bindings)?;
                let branch = if self.branches(term.span, &condition)? { 1 } else { 2 };
                self.evaluate(&term.arguments[branch], bindings)
            }
            Head::Equal(sort) | Head::Differ(sort) => {
                let left = self.evaluate(&term.arguments[0], bindings)?;
                let right = self.evaluate(&term.arguments[1], bindings)?;
                let are_equal = self.equation(sort, term.span, left, right)?;
                let negated = matches!(term.head, Head::Differ(_));
                Ok(self.boolean(are_equal != negated))
            }
            Head::Defined => {
                let is_defined = self.is_defined(&term.arguments[0], bindings)?;
                Ok(self.boolean(is_defined))
            }
            Head::Variable(_) | Head::Constant(_) => self.evaluate(term, bindings),
        }
    }

    /// The truth of `Def term`.
    fn is_defined(&mut self, term: &Term, bindings: &[Option<D::Value>]) -> Run<bool> {
        let stuck = match self.evaluate(term, bindings) {
            Ok(_) => return Ok(true),
            Err(stop) if matches!(*stop, Stop::Stuck { .. }) => stop,
            Err(stop) => return Err(stop),
        };

        // In CASL, a term with no value is undefined only where the axioms say so.
        let Some(definedness) = self.spec.definedness(term) else { return Ok(false) };
        match self.holds(&definedness, bindings) {
            Ok(false) => Ok(false),
            Err(stop) if !matches!(*stop, Stop::Stuck { .. }) => Err(stop),
            _ => Err(stuck),
        }
    }

    fn evaluate_primitive(
        &mut self,
        primitive: Primitive,
        term: &Term,
        bindings: &[Option<D::Value>],
    ) -> Run<D::Value> {
        let operands = &term.arguments;
        match primitive {
            Primitive::Numeral(number) => Ok(Self::number(number)),
            Primitive::Not => {
                let truth = self.holds(&operands[0], bindings)?;
                Ok(self.boolean(!truth))
            }
            Primitive::And | Primitive::Or | Primitive::Implies => {
                let left = self.evaluate(&operands[0], bindings)?;
                let truth = match self.shortcut(primitive, term.span, &left)? {
                    Some(truth) => truth,
                    None => self.holds(&operands[1], bindings)?,
                };
                Ok(self.boolean(truth))
            }
            _ => {
                let left = self.evaluate(&operands[0], bindings)?;
                let right = match operands.get(1) {
                    Some(right) => Some(self.evaluate(right, bindings)?),
                    None => None,
                };
                self.calculate(primitive, term, left, right)
            }
        }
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

    /// Whether a boolean term evaluates to `true`.
    pub fn holds(&mut self, condition: &Term, bindings: &[Option<D::Value>]) -> Run<bool> {
        let value = self.evaluate(condition, bindings)?;
        self.is_true(&value)
    }

    #[inline]
    pub(crate) fn is_true(&mut self, value: &D::Value) -> Run<bool> {
        let revealed = D::reveal(self, value)?;
        let generator = D::generator(revealed.as_ref().unwrap_or(value));
        Ok(generator == Some(self.spec.truth_generator(true)))
    }

    /// Decides and records whether an `if` takes its first branch.
    #[inline]
    pub(crate) fn branches(&mut self, site: Span, condition: &D::Value) -> Run<bool> {
        let truth = self.is_true(condition)?;
        self.mark(site, || DecisionMark::Case { site, truth });
        self.open_branch(site, truth);
        Ok(truth)
    }

    /// The value of `and`, `or` or `implies`, if its left operand settles it.
    #[inline]
    pub(crate) fn shortcut(
        &mut self,
        connective: Primitive,
        site: Span,
        left: &D::Value,
    ) -> Run<Option<bool>> {
        let left = self.is_true(left)?;
        self.open_branch(site, left);
        Ok(match (connective, left) {
            (Primitive::And, false) => Some(false),
            (Primitive::Or, true) | (Primitive::Implies, false) => Some(true),
            _ => None,
        })
    }

    /// The stop for an application that has no value. An argument that is not ground shows as `..`.
    #[cold]
    pub(crate) fn stuck(
        &self,
        function: FunctionId,
        arguments: &[D::Value],
        span: Span,
    ) -> Box<Stop> {
        let spell = |(value, &sort): (&D::Value, &SortId)| match D::as_ground(value) {
            Some(value) => self.spec.operand(sort, value),
            None => ("..".to_owned(), false),
        };
        let sorts = &self.spec.functions[function].arguments;
        let operands: Vec<_> = arguments.iter().zip(sorts).map(spell).collect();

        let mut application = String::new();
        self.spec.write_application(&mut application, function, &operands);
        Box::new(Stop::Stuck { application, span })
    }
}
