//! The step of a whole system: an event, then internal transitions until none can fire.

use pertinent_spec::schedule::{self, Move};
use pertinent_spec::{
    AxiomId, ClassId, Comparison, MethodId, MethodKind, ObjectId, SortId, Synchronisation, Value,
    deep,
};
use rustc_hash::FxHashSet;

use crate::fire::{Withheld, rests_before};
use crate::{Attempt, Call, Domain, Engine, Firing, Range, Run, State, Stop, limits};

/// All that can come of one call in one state.
#[derive(Clone, Debug)]
pub struct Outcome<V = Value> {
    /// None means that the call is refused, if the outcome is `complete`.
    pub firings: Vec<Firing<V>>,
    /// There are no other firings.
    pub complete: bool,
    /// The call has a contract, keeps all values in their ranges, and does not turn on the rounding of a fraction.
    /// No test makes any other.
    pub admissible: bool,
    /// The first of those alone: every `Assume` that the call meets allows it.
    pub has_contract: bool,
    /// Why the axioms gave no answer to a call that has no contract. They need not give one.
    pub stop: Option<Box<Stop>>,
    /// Only when probing.
    pub attempts: Vec<Attempt<V>>,
}

impl<'m, D: Domain> Engine<'m, D> {
    pub(crate) fn create(
        &mut self,
        state: &mut State<D::Value>,
        object: ObjectId,
        class: ClassId,
    ) -> Run<()> {
        state.add_object(object, class);
        self.classes.push((object, class));
        for arc in &self.spec.classes[class].initial {
            let token = self.evaluate(&arc.token, &[])?;
            state.put(object, arc.place, token);
        }
        Ok(())
    }

    /// The states in which a test can start: the static objects, at rest.
    pub fn start(&mut self) -> Run<Vec<State<D::Value>>> {
        let mut state = State::default();
        for object in self.spec.objects.ids() {
            self.create(&mut state, object, self.spec.objects[object].class)?;
        }
        let rested =
            self.stabilise(Firing { state, arguments: Vec::new(), fired: Vec::new() }, None)?;
        Ok(rested.into_iter().map(|firing| firing.state).collect())
    }

    /// Makes one call. A missing argument is a result.
    pub fn step(
        &mut self,
        state: &State<D::Value>,
        call: &Call<Option<D::Value>>,
    ) -> Run<Outcome<D::Value>> {
        (self.partial, self.outside_contract, self.leaning.near) = (false, false, 0);
        self.classes.clear();
        self.classes.extend(state.objects());
        let (firings, stop) = match self.rested_firings(state, call) {
            Ok(firings) => (firings, None),
            Err(stop) if self.outside_contract && *stop != Stop::Infeasible => {
                (Vec::new(), Some(stop))
            }
            Err(stop) => return Err(stop),
        };
        let has_contract = !self.outside_contract;
        let mut admissible = has_contract
            && self.arguments_in_range(call.method, call.arguments.iter().map(Option::as_ref))?;
        for firing in &firings {
            admissible = admissible && self.in_range(call.method, firing)?;
        }
        admissible = admissible && D::is_robust(self, state, call, &firings)?;
        Ok(Outcome {
            firings,
            complete: !self.partial && stop.is_none(),
            admissible,
            has_contract,
            stop,
            attempts: std::mem::take(&mut self.attempts),
        })
    }

    fn rested_firings(
        &mut self,
        state: &State<D::Value>,
        call: &Call<Option<D::Value>>,
    ) -> Run<Vec<Firing<D::Value>>> {
        let mut firings = Vec::new();
        for firing in self.invoke(state, call.object, call.method, &call.arguments)? {
            firings.extend(self.stabilise(firing, None)?);
        }
        Ok(firings)
    }

    /// The entries under `Refusals` that describe a call.
    pub fn refusals(
        &mut self,
        state: &State<D::Value>,
        call: &Call<Option<D::Value>>,
    ) -> Run<Vec<AxiomId>> {
        let (spec, mut state) = (self.spec, state.clone());
        if spec.methods[call.method].kind == MethodKind::Creation && !state.knows(call.object) {
            self.create(&mut state, call.object, spec.methods[call.method].class)?;
        }
        let method = state
            .class_of(call.object)
            .and_then(|class| spec.dispatch(class, call.method))
            .unwrap_or(call.method);
        self.applicable(&state, call.object, &spec.methods[method].refusals, &call.arguments)
    }

    /// The states after an event with `..`, `//` or `+`.
    pub(crate) fn compound_step(
        &mut self,
        state: &State<D::Value>,
        event: &Synchronisation<Call<Option<D::Value>>>,
    ) -> Run<Vec<State<D::Value>>> {
        self.classes.extend(state.objects());
        let mut reached = Vec::new();
        for moves in schedule::alternatives(event) {
            let mut ways = vec![(state.clone(), Withheld::new())];
            for (at, next) in moves.iter().enumerate() {
                let following = if let Some(Move::Bracket(step)) = moves.get(at + 1) {
                    Some(step)
                } else {
                    None
                };
                for (mut state, mut withheld) in std::mem::take(&mut ways) {
                    let (firings, rests) = match next {
                        Move::Call(call) => {
                            (self.invoke(&state, call.object, call.method, &call.arguments)?, true)
                        }
                        Move::Bracket(step) => {
                            withheld.bracket(step, &mut state);
                            (
                                vec![Firing { state, arguments: Vec::new(), fired: Vec::new() }],
                                matches!(step, schedule::RuleStep::Join),
                            )
                        }
                    };
                    for firing in firings {
                        let rested = if rests && rests_before(following) {
                            self.stabilise(firing, None)?
                        } else {
                            vec![firing]
                        };
                        ways.extend(
                            rested.into_iter().map(|firing| (firing.state, withheld.clone())),
                        );
                    }
                }
            }
            reached.extend(ways.into_iter().map(|(state, _)| state));
        }
        Ok(reached)
    }

    /// The stable states that a firing leads to. While a method waits for `callee`, only that object and
    /// those of lower classes come to rest.
    pub(crate) fn stabilise(
        &mut self,
        firing: Firing<D::Value>,
        callee: Option<ObjectId>,
    ) -> Run<Vec<Firing<D::Value>>> {
        if firing.state.objects().all(|(_, class)| self.model.transitions(class).is_empty()) {
            return Ok(vec![firing]);
        }
        self.stabilising += 1;
        let rested = self.find_rest(firing, callee);
        self.stabilising -= 1;
        rested
    }

    fn find_rest(
        &mut self,
        firing: Firing<D::Value>,
        callee: Option<ObjectId>,
    ) -> Run<Vec<Firing<D::Value>>> {
        let (mut stable, mut seen, mut last) = (Vec::new(), FxHashSet::default(), None);
        let mut pending = vec![firing];
        while let Some(current) = pending.pop() {
            let next = self.transitions(&current.state, callee)?;
            if next.is_empty() {
                stable.push(current);
                continue;
            }
            for Firing { state, fired, .. } in next.into_iter().rev() {
                last = fired.first().copied();
                if seen.insert(state.clone()) {
                    // Which axioms fired matters, but not how often.
                    let fired = current.fired.iter().chain(fired.iter().filter(|axiom| {
                        !current.fired[current.fired.len().min(1)..].contains(axiom)
                    }));
                    pending.push(Firing {
                        state,
                        arguments: current.arguments.clone(),
                        fired: fired.copied().collect(),
                    });
                }
            }
            if seen.len() > limits::STATES {
                stable.clear();
                break;
            }
        }
        match last.filter(|_| stable.is_empty()).map(|axiom| &self.spec.axioms[axiom]) {
            Some(axiom) => Err(Box::new(Stop::Restless {
                transition: self.spec.methods[axiom.method].name.clone(),
                span: axiom.span,
            })),
            None => Ok(stable),
        }
    }

    /// The firings of internal transitions, in the lowest class that has any.
    fn transitions(
        &mut self,
        state: &State<D::Value>,
        callee: Option<ObjectId>,
    ) -> Run<Vec<Firing<D::Value>>> {
        let model = self.model;
        let may_move = |&(object, class): &(ObjectId, ClassId)| {
            let is_below = self.active.last().is_none_or(|&(_, caller)| class < caller);
            !model.transitions(class).is_empty()
                && (is_below || callee == Some(object))
                && self.active.iter().all(|&(busy, _)| busy != object)
        };
        let mut objects: Vec<(ObjectId, ClassId)> = state.objects().filter(may_move).collect();
        objects.sort_by_key(|&(_, class)| class);
        let mut firings = Vec::new();
        for alike in objects.chunk_by(|a, b| a.1 == b.1) {
            for &(object, class) in alike {
                for &transition in model.transitions(class) {
                    firings.extend(deep(|| self.invoke(state, object, transition, &[]))?);
                }
            }
            if !firings.is_empty() {
                break;
            }
        }
        Ok(firings)
    }

    fn in_range(&mut self, method: MethodId, firing: &Firing<D::Value>) -> Run<bool> {
        for token in firing.state.tokens().iter().filter(|_| !self.model.ranges.sorts.is_empty()) {
            if !self.value_in_range(self.spec.places[token.place].sort, &token.value)? {
                return Ok(false);
            }
        }
        self.arguments_in_range(method, firing.arguments.iter().map(Some))
    }

    fn arguments_in_range<'v>(
        &mut self,
        method: MethodId,
        arguments: impl Iterator<Item = Option<&'v D::Value>>,
    ) -> Run<bool>
    where
        D::Value: 'v,
    {
        let model = self.model;
        for (at, value) in arguments.enumerate().filter_map(|(at, value)| Some((at, value?))) {
            let own = model
                .ranges
                .parameters
                .get(&(method, at))
                .map_or(Ok(true), |&range| self.number_in_range(range, value))?;
            if !own
                || (!model.ranges.sorts.is_empty()
                    && !self.value_in_range(self.spec.methods[method].parameters[at], value)?)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(crate) fn number_in_range(&mut self, range: Range, number: &D::Value) -> Run<bool> {
        for (comparison, bound) in
            [(Comparison::AtLeast, range.min), (Comparison::AtMost, range.max)]
        {
            if let Some(bound) = bound
                && !D::compare(self, comparison, number, &D::constant(&Value::number(bound)))?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(crate) fn value_in_range(&mut self, sort: SortId, value: &D::Value) -> Run<bool> {
        if self.spec.sorts[sort].is_numeric() {
            return self
                .model
                .ranges
                .sorts
                .get(&sort)
                .map_or(Ok(true), |&range| self.number_in_range(range, value));
        }
        for (at, &part) in D::generator(value)
            .iter()
            .flat_map(|&generator| &self.spec.functions[generator].arguments)
            .enumerate()
        {
            if !deep(|| self.value_in_range(part, &D::argument(value, at)))? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
