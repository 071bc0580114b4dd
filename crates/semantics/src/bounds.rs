//! Keeps the tests of a data type within the bounds on values, as `admissible` keeps those of a class.

use pertinent_spec::{Head, MethodId, MethodKind, Shape, Term, Value, deep};

use crate::Model;
use crate::instance::{Instance, constant};

impl<'m> Model<'m> {
    /// Is each argument and result in a ground term within its bounds, as far as the axioms give it a value? The
    /// numbers in a value of an implemented sort count too, since the program must store them.
    fn is_within_bounds(&'m self, term: &Term) -> bool {
        (self.ranges.sorts.is_empty() && self.ranges.parameters.is_empty())
            || self.bounded(term).is_some()
    }

    /// The observations of an instance that pass no bound, each with the position of its context.
    pub fn bounded_observations(&'m self, instance: &Instance) -> Vec<(usize, Term)> {
        let may_start = instance
            .premises
            .iter()
            .all(|premise| self.is_within_bounds(&instance.ground(premise)));
        let all = instance.observations(self.spec).into_iter().enumerate();
        all.filter(|(_, claim)| may_start && self.is_within_bounds(claim)).collect()
    }

    /// The value of a term, if it has one. `None` once a bound is passed.
    fn bounded(&'m self, term: &Term) -> Option<Option<Value>> {
        let spec = self.spec;
        let mut values = term
            .arguments
            .iter()
            .map(|part| deep(|| self.bounded(part)))
            .collect::<Option<Vec<_>>>()?;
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
        let Some((function, method)) =
            term.function().and_then(|own| Some((own, spec.method_for(own)?)))
        else {
            return Some(value);
        };
        if spec.methods[method].kind != MethodKind::Creation {
            spec.receiver_of(function).map(|at| values.remove(at));
            values.push(value.clone());
        }
        let is_stored = value.as_ref().is_none_or(|value| self.can_build(value));
        (is_stored && self.can_pass(method, values.iter().map(Option::as_ref))).then_some(value)
    }

    /// An object stands for a value of an implemented sort, which is checked where it is built.
    fn can_pass<'v>(
        &'m self,
        method: MethodId,
        values: impl Iterator<Item = Option<&'v Value>>,
    ) -> bool {
        let parameters = self.spec.methods[method].parameters.iter().zip(values).enumerate();
        parameters.filter_map(|(at, (&sort, value))| Some((at, sort, value?))).all(
            |(at, sort, value)| {
                let fits = match self.spec.sorts[sort].shape {
                    Shape::Object(_) => Ok(true),
                    Shape::Numeric { .. } => {
                        self.engine().number_in_range(self.own_range(method, at), value)
                    }
                    _ => self.engine().value_in_range(sort, value),
                };
                fits == Ok(true)
            },
        )
    }

    /// Would the program's own generators take all the parts of a value of an implemented sort?
    fn can_build(&'m self, value: &Value) -> bool {
        let Some((generator, parts)) = value.as_construction() else { return true };
        self.spec.method_for(generator).is_none_or(|method| {
            self.can_pass(method, parts.iter().map(Some))
                && parts.iter().all(|part| deep(|| self.can_build(part)))
        })
    }
}
