//! What a class's equality and hash methods may answer, which no axiom says. The rule is that of
//! Doong and Frankl's ASTOOT, as section 3.3.2.1 of Barbey's thesis describes it.
//!
//! Objects with the same *marking*, the tokens on their places, are equal and hash alike. Objects
//! that an observer tells apart are not equal. For any other objects, both answers are right.

use pertinent_spec::{MethodId, MethodKind, MethodMeaning, ObjectId, SortId, Value};

use crate::{Domain, Engine, Firing, Run, State};

/// The most values that are tried as the argument of an observer. Each costs two calls, and too few
/// only means that both answers are allowed.
const MAX_OBSERVER_ARGUMENTS: usize = 24;

impl<D: Domain> Engine<'_, D> {
    /// The firings of an equality or hash method. `given` has the object that `receiver` is
    /// compared with, and perhaps the answer.
    pub(crate) fn compare_objects(
        &mut self,
        state: &State<D::Value>,
        receiver: ObjectId,
        method: MethodId,
        given: &[Option<D::Value>],
    ) -> Run<Vec<Firing<D::Value>>> {
        let Some(argument) = &given[0] else { return Ok(Vec::new()) };
        let Some(&Value::Object(compared)) = D::as_ground(argument) else { return Ok(Vec::new()) };

        let is_equality = self.spec.methods[method].meaning == MethodMeaning::Equality;
        let allowed: &[bool] = if self.have_same_marking(state, receiver, compared)? {
            &[true]
        } else if is_equality && self.are_told_apart(state, receiver, compared)? {
            &[false]
        } else {
            &[false, true]
        };

        let mut firings = Vec::new();
        for &truth in allowed {
            let answer = self.boolean(truth);
            if given[1].as_ref().is_none_or(|wanted| *wanted == answer) {
                let arguments = vec![argument.clone(), answer];
                firings.push(Firing { state: state.clone(), arguments, fired: Vec::new() });
            }
        }
        Ok(firings)
    }

    fn have_same_marking(
        &mut self,
        state: &State<D::Value>,
        first: ObjectId,
        second: ObjectId,
    ) -> Run<bool> {
        let tokens_of = |object| state.tokens().iter().filter(move |token| token.object == object);
        if tokens_of(first).count() != tokens_of(second).count()
            || state.class_of(first) != state.class_of(second)
        {
            return Ok(false);
        }
        for (left, right) in tokens_of(first).zip(tokens_of(second)) {
            let sort = self.spec.places[left.place].sort;
            if left.place != right.place || !self.same(sort, &left.value, &right.value)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether some call with at most one input leaves both objects as they are, and gives
    /// different results on them.
    fn are_told_apart(
        &mut self,
        state: &State<D::Value>,
        first: ObjectId,
        second: ObjectId,
    ) -> Run<bool> {
        let spec = self.spec;
        let Some(class) = state.class_of(first) else { return Ok(false) };
        for id in spec.callable(class) {
            let method = &spec.methods[id];
            if method.kind != MethodKind::Method || method.has_partial_contract() {
                continue;
            }
            for given in self.observer_arguments(state, id) {
                let on_first = self.invoke(state, first, id, &given)?;
                let on_second = self.invoke(state, second, id, &given)?;
                let ([left], [right]) = (&on_first[..], &on_second[..]) else { continue };
                if left.state != *state || right.state != *state {
                    continue;
                }

                let results = left.arguments.iter().zip(&right.arguments);
                for (&sort, (left, right)) in method.parameters.iter().zip(results) {
                    if !self.same(sort, left, right)? {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(false)
    }

    /// The lists of arguments with which `method` is tried as an observer. A result is `None`.
    fn observer_arguments(
        &self,
        state: &State<D::Value>,
        method: MethodId,
    ) -> Vec<Vec<Option<D::Value>>> {
        let sorts = &self.spec.methods[method].parameters;
        let with_input = |input: &Value| {
            let mut given = vec![None; sorts.len()];
            given[0] = Some(D::constant(input));
            given
        };
        match self.model.inputs(method) {
            0 => vec![vec![None; sorts.len()]],
            1 => self.values_in_tokens(state, sorts[0]).iter().map(with_input).collect(),
            _ => Vec::new(),
        }
    }

    /// Some distinct ground values of the `wanted` sort that occur within the state's tokens.
    fn values_in_tokens(&self, state: &State<D::Value>, wanted: SortId) -> Vec<Value> {
        let mut pending = Vec::new();
        for token in state.tokens() {
            if let Some(value) = D::as_ground(&token.value) {
                pending.push((self.spec.places[token.place].sort, value));
            }
        }

        let mut found = Vec::new();
        while found.len() < MAX_OBSERVER_ARGUMENTS
            && let Some((sort, value)) = pending.pop()
        {
            if sort == wanted && !found.contains(value) {
                found.push(value.clone());
            }
            if let Some((generator, parts)) = value.as_construction() {
                pending.extend(self.spec.functions[generator].arguments.iter().copied().zip(parts));
            }
        }
        found
    }
}
