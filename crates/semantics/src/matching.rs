//! Matches values with patterns, and checks the conditions of rules.
//!
//! A match writes the variables that it binds into `bindings`, and may have written some of them
//! when it fails. In a symbolic domain, looking at a value is a decision of the path.

use pertinent_spec::schedule::{self, RulePattern, RuleStep};
use pertinent_spec::{Comparison, Primitive, SortId, SortShape, Term, Value, deep};
use pertinent_syntax::Span;

use crate::engine::Bindings;
use crate::equality::Sameness;
use crate::{DecisionMark, Domain, Engine, Run};

impl<D: Domain> Engine<'_, D> {
    /// Performs a step that only tests or binds, and returns whether it succeeded. Any other step
    /// succeeds.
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

    /// Matches `terms` with `values` of the given `sorts`, and tests `conditions`. Some of their
    /// variables may be bound already. The match fails if a variable stays free.
    pub fn match_all(
        &mut self,
        sorts: &[SortId],
        terms: &[Term],
        values: &[D::Value],
        conditions: &[Term],
        bindings: &mut Bindings<D::Value>,
    ) -> Run<bool> {
        let bound = bindings.iter().map(Option::is_some).collect();
        let rule = schedule::matching(self.spec, bound, sorts, terms, conditions);

        // The rule may need temporaries after the caller's variables.
        let variables = bindings.len();
        bindings.resize(rule.slots, None);
        let mut holds = rule.chosen().next().is_none();
        for (pattern, value) in rule.patterns.iter().zip(values) {
            holds = holds && self.matches(pattern, value, bindings, Sameness::Equality)?;
        }
        for step in &rule.steps {
            holds = holds && self.check(step, bindings)?;
        }
        bindings.truncate(variables);
        Ok(holds)
    }

    pub(crate) fn matches(
        &mut self,
        pattern: &RulePattern,
        value: &D::Value,
        bindings: &mut Bindings<D::Value>,
        sameness: Sameness,
    ) -> Run<bool> {
        match pattern {
            RulePattern::Bind(variable) => {
                bindings[*variable] = Some(value.clone());
                Ok(true)
            }
            RulePattern::Equal(sort, term) => {
                let expected = self.evaluate(term, bindings)?;
                self.is_expected(*sort, term.span, value, &expected, sameness)
            }
            RulePattern::Construct(generator, parts) => {
                let revealed = D::reveal(self, value)?;
                let value = revealed.as_ref().unwrap_or(value);
                if D::generator(value) != Some(*generator) {
                    return Ok(false);
                }
                for (index, part) in parts.iter().enumerate() {
                    let argument = D::argument(value, index);
                    // A variable takes the argument itself, which saves a copy.
                    if let RulePattern::Bind(variable) = part {
                        bindings[*variable] = Some(argument);
                    } else if !deep(|| self.matches(part, &argument, bindings, sameness))? {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            RulePattern::Offset { offset, subtracted, least, inner } => {
                let offset = self.evaluate(offset, bindings)?;
                match self.without_offset(value, &offset, *subtracted, *least)? {
                    Some(rest) => deep(|| self.matches(inner, &rest, bindings, sameness)),
                    None => Ok(false),
                }
            }
            RulePattern::Within(sort, inner) => match self.within(value, *sort)? {
                Some(value) => self.matches(inner, &value, bindings, sameness),
                None => Ok(false),
            },
        }
    }

    /// Whether `value` matches the pattern at `site`, which has no new variable and has the value
    /// `expected`.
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
            let compared = || DecisionMark::Compared {
                site,
                sort,
                left: value.clone(),
                right: expected.clone(),
            };
            self.mark(site, compared);
        }
        self.equal_at(sort, site, value, expected)
    }

    /// The number that `offset` was added to, or subtracted from, to give `value`. Gives `None` if
    /// that number would be below `least`.
    pub(crate) fn without_offset(
        &mut self,
        value: &D::Value,
        offset: &D::Value,
        subtracted: bool,
        least: Option<i64>,
    ) -> Run<Option<D::Value>> {
        let inverse = if subtracted { Primitive::Add } else { Primitive::Subtract };
        let rest = D::arithmetic(self, inverse, value, offset)?;
        if let Some(least) = least
            && !D::compare(self, Comparison::AtLeast, &rest, &Self::number(least))?
        {
            return Ok(None);
        }
        Ok(Some(rest))
    }

    /// The value, with its outermost form decided, if it belongs to `sort`.
    pub(crate) fn within(&mut self, value: &D::Value, sort: SortId) -> Run<Option<D::Value>> {
        let value = D::reveal(self, value)?.unwrap_or_else(|| value.clone());
        Ok(self.belongs(&value, sort)?.then_some(value))
    }

    /// Whether a value whose outermost form is decided belongs to `sort`.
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

        // The value is a number, so the first numeric subsort decides.
        for subsort in spec.subsorts(sort) {
            if let SortShape::Numeric { least } = spec.sorts[subsort].shape {
                let Some(least) = least else { return Ok(true) };
                return D::compare(self, Comparison::AtLeast, value, &Self::number(least));
            }
        }
        Ok(false)
    }
}
