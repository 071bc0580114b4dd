//! What a class's own equality and hash may answer, which no axiom says (Doong and Frankl's ASTOOT, as section 3.3.2.1
//! of Barbey's thesis describes it).
//!
//! Objects with the same marking are equal, and hash alike. Objects that an observer tells apart are not equal.
//! For any others, both answers are right.

use pertinent_spec::{MethodId, MethodKind, MethodMeaning, ObjectId, SortId, Value};

use crate::{Domain, Engine, Firing, Run, State};

/// Parts of the two markings that are tried as the argument of an observer.
const ARGUMENTS: usize = 24;

impl<D: Domain> Engine<'_, D> {
    pub(crate) fn compare_objects(
        &mut self,
        state: &State<D::Value>,
        object: ObjectId,
        method: MethodId,
        given: &[Option<D::Value>],
    ) -> Run<Vec<Firing<D::Value>>> {
        let (Some(passed), answer) = (&given[0], &given[1]) else { return Ok(Vec::new()) };
        let Some(&Value::Object(other)) = D::as_ground(passed) else { return Ok(Vec::new()) };
        let answers: &[bool] = if self.have_one_marking(state, object, other)? {
            &[true]
        } else if self.spec.methods[method].meaning == MethodMeaning::Equality
            && self.are_told_apart(state, object, other)?
        {
            &[false]
        } else {
            &[false, true]
        };
        let answers = answers.iter().map(|&truth| self.boolean(truth));
        let firing = |answer| Firing {
            state: state.clone(),
            arguments: vec![passed.clone(), answer],
            fired: Vec::new(),
        };
        Ok(answers
            .filter(|own| answer.as_ref().is_none_or(|answer| answer == own))
            .map(firing)
            .collect())
    }

    fn have_one_marking(
        &mut self,
        state: &State<D::Value>,
        one: ObjectId,
        other: ObjectId,
    ) -> Run<bool> {
        let [left, right] = [one, other].map(|object| {
            state.tokens().iter().filter(|token| token.object == object).collect::<Vec<_>>()
        });
        let mut same = left.len() == right.len() && state.class_of(one) == state.class_of(other);
        for (left, right) in left.into_iter().zip(right) {
            same = same
                && left.place == right.place
                && self.same(self.spec.places[left.place].sort, &left.value, &right.value)?;
        }
        Ok(same)
    }

    /// The ground values of a sort within the tokens.
    fn parts_of_sort(&self, state: &State<D::Value>, wanted: SortId) -> Vec<Value> {
        let tokens = state.tokens().iter().filter_map(|token| {
            Some((self.spec.places[token.place].sort, D::as_ground(&token.value)?))
        });
        let (mut pending, mut found) = (tokens.collect::<Vec<_>>(), Vec::new());
        while let Some((sort, value)) = pending.pop().filter(|_| found.len() < ARGUMENTS) {
            found.extend((sort == wanted && !found.contains(value)).then(|| value.clone()));
            if let Some((generator, parts)) = value.as_construction() {
                pending.extend(self.spec.functions[generator].arguments.iter().copied().zip(parts));
            }
        }
        found
    }

    /// Does some call with at most one input leave both objects as they are, and give each another outcome?
    fn are_told_apart(
        &mut self,
        state: &State<D::Value>,
        one: ObjectId,
        other: ObjectId,
    ) -> Run<bool> {
        let (spec, Some(class)) = (self.spec, state.class_of(one)) else { return Ok(false) };
        for method in spec.callable(class).filter(|&own| {
            spec.methods[own].kind == MethodKind::Method
                && !spec.methods[own].has_partial_contract()
        }) {
            let sorts = &spec.methods[method].parameters;
            let inputs = match self.model.inputs(method) {
                0 => vec![None],
                1 => self
                    .parts_of_sort(state, sorts[0])
                    .iter()
                    .map(|value| Some(D::constant(value)))
                    .collect(),
                _ => Vec::new(),
            };
            for input in inputs {
                let given: Vec<_> = std::iter::once(input)
                    .chain(std::iter::repeat(None))
                    .take(sorts.len())
                    .collect();
                let (left, right) = (
                    self.invoke(state, one, method, &given)?,
                    self.invoke(state, other, method, &given)?,
                );
                let ([left], [right]) = (&left[..], &right[..]) else { continue };
                for ((&sort, one), other) in sorts.iter().zip(&left.arguments).zip(&right.arguments)
                {
                    if left.state == *state
                        && right.state == *state
                        && !self.same(sort, one, other)?
                    {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(false)
    }
}
