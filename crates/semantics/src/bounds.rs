//! Keeps the tests of a data type within the bounds on values, as `CallOutcome::admissible` does
//! for a class.
//!
//! A program implements each operation of the data type as a method, so a term passes a bound when
//! an argument or result of such a method does. Values that the axioms leave open are not checked.

use pertinent_spec::{Head, MethodId, MethodKind, SortShape, Term, Value, deep};

use crate::Model;
use crate::instance::{Instance, constant};

/// Some value in a term is outside its bounds.
struct OutOfBounds;

impl<'m> Model<'m> {
    /// The observations of an instance that pass no bound, each with the position of its context.
    pub fn bounded_observations(&'m self, instance: &Instance) -> Vec<(usize, Term)> {
        let mut premises = instance.premises.iter();
        if !premises.all(|premise| self.is_within_bounds(&instance.ground(premise))) {
            return Vec::new();
        }
        let observations = instance.observations(self.spec).into_iter().enumerate();
        observations.filter(|(_, claim)| self.is_within_bounds(claim)).collect()
    }

    /// Whether each argument and result in a ground term is within its bounds. The numbers in a
    /// value of an implemented sort count too, since the program must store them.
    fn is_within_bounds(&'m self, term: &Term) -> bool {
        let has_no_bounds = self.ranges.sorts.is_empty() && self.ranges.parameters.is_empty();
        has_no_bounds || self.bounded_value(term).is_ok()
    }

    /// The value of a ground term, if the axioms give it one, with all its subterms checked.
    fn bounded_value(&'m self, term: &Term) -> Result<Option<Value>, OutOfBounds> {
        let mut operands = Vec::new();
        for argument in &term.arguments {
            operands.push(deep(|| self.bounded_value(argument))?);
        }
        let value = self.value_from_operands(term, &operands);

        let Some(function) = term.function() else { return Ok(value) };
        let Some(method) = self.spec.method_for(function) else { return Ok(value) };

        // Unless it creates an object, a method has the operands other than its receiver as
        // parameters, and then its result.
        let mut parameters = operands;
        if self.spec.methods[method].kind != MethodKind::Creation {
            if let Some(receiver) = self.spec.receiver_of(function) {
                parameters.remove(receiver);
            }
            parameters.push(value.clone());
        }

        let fits = value.as_ref().is_none_or(|value| self.can_build(value))
            && self.can_pass(method, parameters.iter().map(Option::as_ref));
        if fits { Ok(value) } else { Err(OutOfBounds) }
    }

    /// The value of a term whose arguments have the values in `operands`. Reusing those keeps the
    /// work in proportion to the term.
    fn value_from_operands(&'m self, term: &Term, operands: &[Option<Value>]) -> Option<Value> {
        if let Head::Constant(value) = &term.head {
            return Some(value.clone());
        }
        let evaluated = |(argument, operand): (&Term, &Option<Value>)| match operand {
            Some(value) => constant(argument.sort, value.clone()),
            None => argument.clone(),
        };
        let arguments = term.arguments.iter().zip(operands).map(evaluated).collect();
        self.value_of(&Term { head: term.head.clone(), arguments, ..*term }).ok().flatten()
    }

    /// Whether each known value is within the bounds of its parameter of `method`.
    fn can_pass<'v>(
        &'m self,
        method: MethodId,
        values: impl Iterator<Item = Option<&'v Value>>,
    ) -> bool {
        let sorts = &self.spec.methods[method].parameters;
        for (index, (&sort, value)) in sorts.iter().zip(values).enumerate() {
            let Some(value) = value else { continue };
            let fits = match self.spec.sorts[sort].shape {
                // An object is a value of an implemented sort, and is checked where it is built.
                SortShape::Object(_) => Ok(true),
                SortShape::Numeric { .. } => {
                    self.engine().number_in_range(self.separate_range(method, index), value)
                }
                _ => self.engine().value_in_range(sort, value),
            };
            if fits != Ok(true) {
                return false;
            }
        }
        true
    }

    /// Whether the program's generators would take all the parts of a value of an implemented sort.
    fn can_build(&'m self, value: &Value) -> bool {
        let Some((generator, parts)) = value.as_construction() else { return true };
        let Some(method) = self.spec.method_for(generator) else { return true };
        self.can_pass(method, parts.iter().map(Some))
            && parts.iter().all(|part| deep(|| self.can_build(part)))
    }
}
