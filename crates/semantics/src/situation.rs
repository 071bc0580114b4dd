//! Where a test stands: the states that the specification could be in, the names of the objects,
//! and the calls so far.
//!
//! Selection extends a situation with calls that it chooses, each checked on the concrete step. The
//! oracle extends a situation with what the program has done, and the simulator with what the user
//! types. In a call whose arguments are `Option`s, `None` stands for a result. An object that an
//! axiom creates is *anonymous* until a call hands it out, and it is then given a name.

use pertinent_spec::{AxiomId, ClassId, MethodKind, ObjectId, SortId, SortShape, Spec, Value};

use crate::{
    Call, CallOutcome, Firing, FormulaTest, Model, Namer, Picker, Run, State, is_anonymous,
};

/// The most other states that are followed while calls are chosen. Each new call is performed in
/// every one of them.
const POSSIBLE_STATES: usize = 12;
/// How many of the latest calls a scratch copy keeps, as context for choosing the next.
const CALLS_IN_A_COPY: usize = 4;

/// The calls of a test so far, and what they have led to.
#[derive(Clone)]
pub struct Situation {
    /// One state that the calls can lead to. Further calls are chosen for it.
    pub state: State,
    /// The other states that a program could be in after the calls.
    others: Vec<State>,
    /// Each call, with whether it happens or is refused.
    pub calls: Vec<(Call, bool)>,
    /// The live objects that the test can name.
    pub named: Vec<(ObjectId, ClassId)>,
    pub namer: Namer,
    /// For each object that a call has created or handed out, its identity on a symbolic path and
    /// its identity in this test.
    aliases: Vec<(ObjectId, ObjectId)>,
    /// Whether every call so far could go only one way.
    pub determined: bool,
}

/// What the specification does with a call that is added.
pub enum Added {
    /// The call happens, by these axioms.
    Fired(Vec<AxiomId>),
    Refused,
    /// No test may make the call, or its outcome is unknown, so it was left out.
    Omitted,
}

impl Situation {
    /// The situation before any call. `statics` are the static objects that the test may name.
    pub fn new(model: &Model, statics: &[(ObjectId, ClassId)]) -> Run<Self> {
        let mut states = model.engine().start()?;
        let determined = states.len() == 1;
        let state = states.swap_remove(0);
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

    /// All the states that the specification could be in.
    pub fn states(&self) -> impl Iterator<Item = &State> {
        std::iter::once(&self.state).chain(&self.others)
    }

    pub fn state_count(&self) -> usize {
        1 + self.others.len()
    }

    /// Whether the program could be in so many states that further calls would check little.
    pub fn has_too_many_states(&self) -> bool {
        self.others.len() >= POSSIBLE_STATES
    }

    /// A cheap copy to try calls on. It has forgotten all but its last few calls, and so cannot be
    /// made into a test.
    pub fn scratch_copy(&self) -> Self {
        Situation {
            state: self.state.clone(),
            others: Vec::new(),
            calls: self.calls[self.calls.len().saturating_sub(CALLS_IN_A_COPY)..].to_vec(),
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

    /// Adds a call whose outcome is known, with the `states` that it can have led to. If there are
    /// none, the situation's states stay as they are.
    pub fn record(&mut self, spec: &Spec, call: Call, fires: bool, states: Vec<State>) {
        let mut states = states.into_iter();
        if let Some(first) = states.next() {
            self.state = first;
            self.others = states.collect();
        }
        self.determined &= self.others.is_empty();

        for object in call.objects() {
            let Some(class) = self.state.class_of(object) else { continue };
            // Names are found by position, so every identity up to this one needs a name.
            while self.namer.next(spec) <= object && !is_anonymous(object) {
                self.namer.name(spec, class);
            }
            if !self.named.contains(&(object, class)) {
                self.named.push((object, class));
            }
        }
        self.forget_destroyed();
        self.calls.push((call, fires));
    }

    fn forget_destroyed(&mut self) {
        self.named.retain(|&(object, _)| self.state.class_of(object).is_some());
    }

    /// A call of a symbolic path, with its objects as this test names them.
    pub fn localised(&mut self, model: &Model, call: &Call<Option<Value>>) -> Call<Option<Value>> {
        if model.spec.methods[call.method].kind == MethodKind::Creation {
            self.aliases.retain(|&(on_path, _)| on_path != call.object);
            self.aliases.push((call.object, self.next_object(model)));
        }
        let mut rename = |object| renamed(&self.aliases, object);
        let local = call.map(|_, value| value.as_ref().map(|value| value.map_objects(&mut rename)));
        Call { object: rename(call.object), ..local }
    }

    /// The outcome of a call in the chosen state. The situation does not change.
    pub fn try_call(&self, model: &Model, call: &Call<Option<Value>>) -> Run<CallOutcome> {
        model.engine().step(&self.state, call)
    }

    /// Adds a call with its outcome. Among several firings, it prefers those with the most opaque
    /// values, then those with the highest `score`, and then picks at random.
    pub fn add(
        &mut self,
        model: &Model,
        call: &Call<Option<Value>>,
        outcome: CallOutcome,
        picker: &mut Picker,
        score: impl Fn(&Firing) -> usize,
    ) -> Run<Added> {
        let CallOutcome { mut firings, complete, admissible, attempts, .. } = outcome;
        if !admissible || (firings.is_empty() && !complete) {
            return Ok(Added::Omitted);
        }
        let has_rivals = firings.len() > 1;
        self.determined &= complete && !has_rivals;

        if firings.is_empty() {
            // With the results of an axiom that only just failed, the call is refused for that one
            // reason.
            let near_miss = attempts.into_iter().find(|attempt| attempt.outermost);
            let results = near_miss.map(|attempt| attempt.arguments).unwrap_or_default();
            return self.add_refusal(model, call, results, picker);
        }

        if has_rivals {
            let rank = |firing: &Firing| (firing.opaque_values(model.spec), score(firing));
            let best = firings.iter().map(rank).max();
            firings.retain(|firing| Some(rank(firing)) == best);
        }
        let chosen = if firings.len() > 1 { picker.below(firings.len()) } else { 0 };
        self.add_firing(model, call, firings.swap_remove(chosen), has_rivals)
    }

    /// Adds a call that is refused. A test must write its results too, so each missing argument is
    /// taken from `results` if it can be, and is otherwise picked.
    pub fn add_refusal(
        &mut self,
        model: &Model,
        call: &Call<Option<Value>>,
        results: Vec<Option<Value>>,
        picker: &mut Picker,
    ) -> Run<Added> {
        let method = &model.spec.methods[call.method];
        let mut arguments = Vec::new();
        for (index, (given, &sort)) in call.arguments.iter().zip(&method.parameters).enumerate() {
            let argument = match (given, results.get(index)) {
                (Some(given), _) => Some(given.clone()),
                (None, Some(Some(result))) if self.can_name(result) => Some(result.clone()),
                (None, _) => self.pick_result(model, sort, picker),
            };
            let Some(argument) = argument else { return Ok(Added::Omitted) };
            arguments.push(argument);
        }

        let full = Call { object: call.object, method: call.method, arguments };
        if call.arguments.contains(&None) && !model.perform(&self.state, &full)?.admissible {
            return Ok(Added::Omitted);
        }
        // A refused creation still uses up a name.
        if method.kind == MethodKind::Creation {
            self.namer.name(model.spec, method.class);
        }
        self.calls.push((full, false));
        Ok(Added::Refused)
    }

    /// Whether the test has a name for every object in a value.
    fn can_name(&self, value: &Value) -> bool {
        value.objects().iter().all(|object| self.named.iter().any(|(named, _)| named == object))
    }

    /// A small value to write as the result of a refused call.
    fn pick_result(&mut self, model: &Model, sort: SortId, picker: &mut Picker) -> Option<Value> {
        if let Some(value) = picker.value(model, sort, 0, &self.named) {
            return Some(value);
        }

        // The value needs an object that the test lacks, which gets a name that nothing else has.
        let spec = model.spec;
        let mut uncreated = Vec::new();
        for inner in spec.sorts_within(&[sort]) {
            if let SortShape::Object(class) = spec.sorts[inner].shape {
                uncreated.push((self.namer.name(spec, class), class));
            }
        }
        picker.value(model, sort, 0, &uncreated)
    }

    /// Moves to the state of one firing of a call, and names the objects that the call makes or
    /// hands out. Returns the call with its results, unless a result is a destroyed object.
    pub fn take(
        &mut self,
        spec: &Spec,
        call: &Call<Option<Value>>,
        firing: Firing,
    ) -> Option<Call> {
        let method = &spec.methods[call.method];
        let mut full =
            Call { object: call.object, method: call.method, arguments: firing.arguments };
        let mut state = firing.state;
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
            let mut rename = |object| renamed(&handed_out, object);
            full = full.map(|_, value| value.map_objects(&mut rename));
            state = state.renamed(&mut rename);
            self.aliases.extend(handed_out);
        }

        self.state = state;
        self.forget_destroyed();
        Some(full)
    }

    /// Adds a call that fires. `has_rivals` says that it could have fired in another way.
    fn add_firing(
        &mut self,
        model: &Model,
        call: &Call<Option<Value>>,
        mut firing: Firing,
        has_rivals: bool,
    ) -> Run<Added> {
        // An assumption may speak of the results, which were open when the call was tried.
        if !model.spec.methods[call.method].assumptions.is_empty() {
            let arguments = firing.arguments.clone();
            let full = Call { object: call.object, method: call.method, arguments };
            if !model.perform(&self.state, &full)?.admissible {
                return Ok(Added::Omitted);
            }
        }

        let rivals_start = if has_rivals { Some(self.state.clone()) } else { None };
        let fired = std::mem::take(&mut firing.fired);
        let Some(full) = self.take(model.spec, call, firing) else { return Ok(Added::Omitted) };

        // Any firing with the same results leads to a state that the program could be in.
        for before in std::mem::take(&mut self.others).into_iter().chain(rivals_start) {
            let Ok(outcome) = model.perform(&before, &full) else { continue };
            for Firing { state, .. } in outcome.firings {
                if !self.has_too_many_states()
                    && state != self.state
                    && !self.others.contains(&state)
                {
                    self.others.push(state);
                }
            }
        }
        self.calls.push((full, true));
        Ok(Added::Fired(fired))
    }

    /// The test that makes the calls, unless the concrete step cannot work out its truth.
    pub fn finish(self, model: &Model) -> Option<FormulaTest> {
        let foreseen =
            self.determined.then(|| self.calls.iter().map(|(_, fires)| *fires).collect());
        let mut test = FormulaTest::of_calls(self.calls, self.namer.names);
        test.foreseen = foreseen;

        // Another of the possible states may allow what the chosen state refuses.
        if !self.determined && !test.expected {
            test.expected = model.satisfies(&test.formula).ok()?;
        }
        Some(test)
    }
}

/// The new identity of `object` among some pairs of old and new identities, or else the object.
fn renamed(renamings: &[(ObjectId, ObjectId)], object: ObjectId) -> ObjectId {
    match renamings.iter().find(|&&(old, _)| old == object) {
        Some(&(_, new)) => new,
        None => object,
    }
}
