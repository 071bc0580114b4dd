//! Keeps the tests of a data type within the bounds on values, as `admissible` keeps those of a class.

use pertinent_spec::{Head, MethodKind, Shape, Term, Value, deep};

use crate::Model;
use crate::instance::{Instance, constant};

impl<'m> Model<'m> {
    /// Is each argument and result in a ground term within its bounds, as far as the axioms give it a value? The
    /// numbers in a value of an implemented sort count too, since the program must store them.
    pub fn is_within_bounds(&'m self, term: &Term) -> bool {
        (self.ranges.sorts.is_empty() && self.ranges.parameters.is_empty()) || self.bounded(term).is_some()
    }

    /// The observations of an instance that pass no bound, each with the position of its context.
    pub fn bounded_observations(&'m self, instance: &Instance) -> Vec<(usize, Term)> {
        let may_start = instance.premises.iter().all(|premise| self.is_within_bounds(&instance.ground(premise)));
        let all = instance.observations(self.spec).into_iter().enumerate();
        all.filter(|(_, claim)| may_start && self.is_within_bounds(claim)).collect()
    }

    /// The value of a term, if it has one. `None` once a bound is passed.
    fn bounded(&'m self, term: &Term) -> Option<Option<Value>> {
        let (spec, mut engine) = (self.spec, self.engine());
        let mut values = term.arguments.iter().map(|part| deep(|| self.bounded(part))).collect::<Option<Vec<_>>>()?;
        // Taking the values of its parts keeps the work in proportion to the term.
        let known = |(part, value): (&Term, &Option<Value>)| {
            value.clone().map_or_else(|| part.clone(), |value| constant(part.sort, value))
        };
        let value = match &term.head {
            Head::Constant(value) => Some(value.clone()),
            head => {
                let arguments = term.arguments.iter().zip(&values).map(known).collect();
                self.value_of(&Term { head: head.clone(), arguments, ..*term }).ok().flatten()
            }
        };
        let Some((function, method)) = term.function().and_then(|own| Some((own, spec.method_for(own)?))) else {
            return Some(value);
        };
        let fits = if spec.methods[method].kind == MethodKind::Creation {
            value.as_ref().map_or(Ok(true), |value| engine.value_in_range(term.sort, value))
        } else {
            spec.receiver_of(function).map(|at| values.remove(at));
            values.push(value.clone());
            Ok(true)
        };
        // An object stands for a value of an implemented sort, which has been checked where it was built.
        let is_plain = |at: usize| !matches!(spec.sorts[spec.methods[method].parameters[at]].shape, Shape::Object(_));
        let plain = values.iter().enumerate().map(|(at, value)| value.as_ref().filter(|_| is_plain(at)));
        (fits == Ok(true) && engine.arguments_in_range(method, plain) == Ok(true)).then_some(value)
    }
}
