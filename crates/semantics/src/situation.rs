//! Where a test stands: the states that the specification could be in, the names of the objects, and the calls so far.
//!
//! Selection extends a situation with calls that it chooses, each checked on the concrete step. The oracle extends
//! one with what the program has done, and the simulator with what the user types.

use pertinent_spec::{AxiomId, ClassId, MethodKind, ObjectId, Shape, Spec, Value};

use crate::{Call, Firing, FormulaTest, Model, Namer, Outcome, Picker, Run, State, is_anonymous};

/// The other states that are followed while calls are chosen.
const POSSIBLE_STATES: usize = 12;

#[derive(Clone)]
pub struct Situation {
    /// One state that the calls can lead to. Further calls are chosen for it.
    pub state: State,
    /// The other states that a program could be in after them.
    others: Vec<State>,
    /// Each with whether it happens, or is refused.
    pub calls: Vec<(Call, bool)>,
    /// The live objects that the test can name.
    pub named: Vec<(ObjectId, ClassId)>,
    pub namer: Namer,
    /// Objects that a call has handed out: what a symbolic path calls each, and its name here.
    aliases: Vec<(ObjectId, ObjectId)>,
    /// Every call so far could go only one way.
    pub determined: bool,
}

/// What the specification does with a call that is added.
pub enum Added {
    Fired(Vec<AxiomId>),
    Refused,
    /// No test may make the call, or its outcome is unknown, so it was left out.
    Omitted,
}

impl Situation {
    /// Before any call. `statics` are the static objects that the test may name.
    pub fn new(model: &Model, statics: &[(ObjectId, ClassId)]) -> Run<Self> {
        let mut states = model.engine().start()?;
        let (determined, state) = (states.len() == 1, states.swap_remove(0));
        Ok(Situation {
            state,
            others: states,
            calls: Vec::new(),
            named: statics.to_vec(),
            namer: Namer::default(),
            aliases: Vec::new(),
            determined,
        })
    }

    /// All that the specification could be in.
    pub fn states(&self) -> impl Iterator<Item = &State> {
        std::iter::once(&self.state).chain(&self.others)
    }

    pub fn state_count(&self) -> usize {
        1 + self.others.len()
    }

    /// Could the program be in so many states that further calls would check little?
    pub fn is_blurred(&self) -> bool {
        self.others.len() >= POSSIBLE_STATES
    }

    /// A copy to try calls on, which has forgotten all but its last few and so makes no test.
    pub fn sketch(&self) -> Self {
        Situation {
            state: self.state.clone(),
            others: Vec::new(),
            calls: self.calls[self.calls.len().saturating_sub(4)..].to_vec(),
            named: self.named.clone(),
            namer: self.namer.clone(),
            aliases: Vec::new(),
            ..*self
        }
    }

    /// The objects of a class that the test can name.
    pub fn objects_of(&self, class: ClassId) -> impl Iterator<Item = ObjectId> {
        self.named
            .iter()
            .filter(move |&&(_, named_class)| named_class == class)
            .map(|&(object, _)| object)
    }

    /// The identity that the next object to be created will have.
    pub fn next_object(&self, model: &Model) -> ObjectId {
        self.namer.next(model.spec)
    }

    /// Adds a call whose outcome is known, with the states that it can have led to. With none, they stay as they are.
    pub fn record(&mut self, spec: &Spec, call: Call, fires: bool, states: Vec<State>) {
        let mut states = states.into_iter();
        if let Some(first) = states.next() {
            (self.state, self.others) = (first, states.collect());
        }
        self.determined &= self.others.is_empty();
        for object in call.objects() {
            let Some(class) = self.state.class_of(object) else { continue };
            while self.namer.next(spec) <= object && !is_anonymous(object) {
                self.namer.name(spec, class);
            }
            if !self.named.contains(&(object, class)) {
                self.named.push((object, class));
            }
        }
        self.named.retain(|&(object, _)| self.state.class_of(object).is_some());
        self.calls.push((call, fires));
    }

    /// A call of a symbolic path, with its objects as this test names them.
    pub fn localised(&mut self, model: &Model, call: &Call<Option<Value>>) -> Call<Option<Value>> {
        if model.spec.methods[call.method].kind == MethodKind::Creation {
            self.aliases.retain(|&(theirs, _)| theirs != call.object);
            self.aliases.push((call.object, self.next_object(model)));
        }
        let mut local = |object| {
            self.aliases
                .iter()
                .find(|(theirs, _)| *theirs == object)
                .map_or(object, |&(_, ours)| ours)
        };
        Call {
            object: local(call.object),
            ..call.map(|_, value| value.as_ref().map(|value| value.map_objects(&mut local)))
        }
    }

    pub fn try_call(&self, model: &Model, call: &Call<Option<Value>>) -> Run<Outcome> {
        model.engine().step(&self.state, call)
    }

    /// Adds a call with its outcome. Among several firings, it takes one with new opaque values, if there is
    /// such, and then one of those that score highest.
    pub fn add(
        &mut self,
        model: &Model,
        call: &Call<Option<Value>>,
        outcome: Outcome,
        picker: &mut Picker,
        score: impl Fn(&Firing) -> usize,
    ) -> Run<Added> {
        let Outcome { mut firings, complete, admissible, attempts, .. } = outcome;
        if !admissible || (firings.is_empty() && !complete) {
            return Ok(Added::Omitted);
        }
        let has_rivals = firings.len() > 1;
        self.determined &= complete && !has_rivals;
        if firings.is_empty() {
            // The results that a near miss would have had keep the call refused for that one reason.
            let near = attempts
                .iter()
                .find(|attempt| attempt.outermost)
                .map(|attempt| attempt.arguments.clone());
            return self.add_refusal(model, call, near.unwrap_or_default(), picker);
        }
        if firings.len() > 1 {
            let score = |firing: &Firing| (firing.opaque_values(model.spec), score(firing));
            let best = firings.iter().map(score).max();
            firings.retain(|firing| Some(score(firing)) == best);
        }
        let firing =
            firings.swap_remove(if firings.len() > 1 { picker.below(firings.len()) } else { 0 });
        self.add_firing(model, call, firing, has_rivals)
    }

    pub fn add_refusal(
        &mut self,
        model: &Model,
        call: &Call<Option<Value>>,
        results: Vec<Option<Value>>,
        picker: &mut Picker,
    ) -> Run<Added> {
        let method = &model.spec.methods[call.method];
        let nameable = |value: &Value| {
            value.objects().iter().all(|object| self.named.iter().any(|(named, _)| named == object))
        };
        let mut arguments = Vec::new();
        for (at, (given, &sort)) in call.arguments.iter().zip(&method.parameters).enumerate() {
            let result = || results.get(at).cloned().flatten().filter(nameable);
            let value =
                given.clone().or_else(result).or_else(|| picker.value(model, sort, 0, &self.named));
            // An object in a result gets a name that nothing else has.
            let unborn = || {
                let classes = model.spec.sorts_within(&[sort]).into_iter().filter_map(|own| {
                    match model.spec.sorts[own].shape {
                        Shape::Object(class) => Some(class),
                        _ => None,
                    }
                });
                let unborn: Vec<_> =
                    classes.map(|class| (self.namer.name(model.spec, class), class)).collect();
                picker.value(model, sort, 0, &unborn)
            };
            let Some(value) = value.or_else(unborn) else { return Ok(Added::Omitted) };
            arguments.push(value);
        }
        let full = Call { object: call.object, method: call.method, arguments };
        if call.arguments.contains(&None) && !model.perform(&self.state, &full)?.admissible {
            return Ok(Added::Omitted);
        }
        if method.kind == MethodKind::Creation {
            self.namer.name(model.spec, method.class);
        }
        self.calls.push((full, false));
        Ok(Added::Refused)
    }

    /// Moves to the state of one firing of a call, and names the objects that the call makes or hands out. Returns the
    /// call with its results, unless one of those is an object that no longer exists.
    pub fn take(
        &mut self,
        spec: &Spec,
        call: &Call<Option<Value>>,
        firing: Firing,
    ) -> Option<Call> {
        let method = &spec.methods[call.method];
        let (mut full, mut state) = (
            Call { object: call.object, method: call.method, arguments: firing.arguments },
            firing.state,
        );
        if method.kind == MethodKind::Creation {
            self.named.push((self.namer.name(spec, method.class), method.class));
        }
        let mut handed_out = Vec::new();
        for object in full.objects().filter(|&object| is_anonymous(object)) {
            if handed_out.iter().all(|&(anonymous, _)| anonymous != object) {
                let class = state.class_of(object)?;
                let name = self.namer.name(spec, class);
                handed_out.push((object, name));
                self.named.push((name, class));
            }
        }
        if !handed_out.is_empty() {
            let mut rename = |object| {
                handed_out
                    .iter()
                    .find(|(anonymous, _)| *anonymous == object)
                    .map_or(object, |&(_, name)| name)
            };
            (full, state) =
                (full.map(|_, value| value.map_objects(&mut rename)), state.renamed(&mut rename));
            self.aliases.extend(handed_out);
        }
        self.state = state;
        self.named.retain(|&(object, _)| self.state.class_of(object).is_some());
        Some(full)
    }

    /// `has_rivals` says that the call could have fired in another way.
    fn add_firing(
        &mut self,
        model: &Model,
        call: &Call<Option<Value>>,
        mut firing: Firing,
        has_rivals: bool,
    ) -> Run<Added> {
        if !model.spec.methods[call.method].assumptions.is_empty() {
            let full = Call {
                object: call.object,
                method: call.method,
                arguments: firing.arguments.clone(),
            };
            if !model.perform(&self.state, &full)?.admissible {
                return Ok(Added::Omitted);
            }
        }
        let (before, fired) =
            (has_rivals.then(|| self.state.clone()), std::mem::take(&mut firing.fired));
        let Some(full) = self.take(model.spec, call, firing) else { return Ok(Added::Omitted) };
        for state in std::mem::take(&mut self.others).into_iter().chain(before) {
            for Firing { state, .. } in
                model.perform(&state, &full).into_iter().flat_map(|outcome| outcome.firings)
            {
                if !self.is_blurred() && state != self.state && !self.others.contains(&state) {
                    self.others.push(state);
                }
            }
        }
        self.calls.push((full, true));
        Ok(Added::Fired(fired))
    }

    /// The test, unless its truth is beyond the concrete step.
    pub fn finish(self, model: &Model) -> Option<FormulaTest> {
        let foreseen =
            self.determined.then(|| self.calls.iter().map(|(_, fires)| *fires).collect());
        let mut test =
            FormulaTest { foreseen, ..FormulaTest::of_calls(self.calls, self.namer.names) };
        // Another of the possible states may allow what this one refuses.
        if !self.determined && !test.expected {
            test.expected = model.satisfies(&test.formula).ok()?;
        }
        Some(test)
    }
}
