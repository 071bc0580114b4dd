//! Fires the axioms of one method: takes tokens, synchronises, and puts tokens.
//!
//! Every choice of axiom, token and alternative is followed, so the result is the set of all firings. A firing
//! works on its own copy of the state, and one that fails leaves no trace. The rules are those of section 2.2.3
//! of Barbey, *Test Selection for Specification-Based Unit Testing of Object-Oriented Software Based on Formal
//! Specifications*.

use std::borrow::Cow;

use pertinent_spec::schedule::{self, Argument, Pattern, RuleStep};
use pertinent_spec::{
    Axiom, AxiomId, ClassId, MethodId, MethodKind, MethodMeaning, ObjectId, SortId, Spec, Value,
    deep,
};
use pertinent_syntax::Span;

use crate::engine::{Bindings, limit};
use crate::model::given_mask;
use crate::rewrite::Sameness;
use crate::{Attempt, Domain, Engine, Run, State, Stop, Token, limits};

/// Steps for a guard after another has failed, which may have been what kept it from running away.
const STEPS_AFTER_A_MISS: u64 = 20_000;

/// One way in which a call can happen.
#[derive(Clone, Debug)]
pub struct Firing<V = Value> {
    pub state: State<V>,
    pub arguments: Vec<V>,
    /// The method's own axiom, then those of its synchronisations and of the transitions that followed.
    pub fired: Vec<AxiomId>,
}

impl<V: Ord> Firing<V> {
    /// How many values of opaque sorts there have been.
    pub fn opaque_values(&self, spec: &Spec) -> usize {
        self.state.objects().filter(|&(_, class)| spec.classes[class].opaque).count()
    }
}

/// The tokens that the open `//` hold back from their later operands, each with the clock at its start.
#[derive(Clone)]
pub(crate) struct Withheld<V>(Vec<(u32, Vec<Token<V>>)>);

impl<V: Ord> Withheld<V> {
    pub(crate) fn new() -> Self {
        Withheld(Vec::new())
    }

    /// Performs `Split`, `Next` or `Join`. No operand of `//` sees a token that an earlier one has touched.
    pub(crate) fn bracket(&mut self, step: &RuleStep, state: &mut State<V>) {
        match (step, self.0.last_mut()) {
            (RuleStep::Split, _) => {
                self.0.push((state.clock.0, Vec::new()));
                state.clock.0 += 1;
            }
            (RuleStep::Next, Some((start, tokens))) => {
                tokens.extend(state.tokens.extract_if(.., |token| token.since.0 > *start))
            }
            _ => self
                .0
                .pop()
                .into_iter()
                .flat_map(|(_, tokens)| tokens)
                .for_each(|token| state.insert(token)),
        }
    }
}

/// Operands of `//` happen at once, so the system comes to rest only after all of them.
pub(crate) fn rests_before(next: Option<&RuleStep>) -> bool {
    !matches!(next, Some(RuleStep::Next | RuleStep::Join))
}

/// What stays the same during one try of an axiom.
struct Try<'a, V> {
    id: AxiomId,
    axiom: &'a Axiom,
    object: ObjectId,
    given: &'a [Option<V>],
    /// Where its marks start.
    marks: usize,
    /// It is an assumption or a refusal, so only whether it applies matters.
    describes: bool,
}

#[derive(Clone)]
struct Frame<'a, V: Clone> {
    bindings: Bindings<V>,
    state: Cow<'a, State<V>>,
    /// Positions of tokens in `state` that are claimed, each with whether it is only read.
    taken: Vec<(usize, bool)>,
    fired: Vec<AxiomId>,
    withheld: Withheld<V>,
    missed: Option<Span>,
    /// A guard had no value. That matters only if no other guard fails.
    stuck: Option<Box<Stop>>,
}

impl<V: Clone + Ord> Frame<'_, V> {
    /// The state without the claimed tokens.
    fn settle(&mut self) -> &mut State<V> {
        self.taken.sort();
        let state = self.state.to_mut();
        for (at, read) in self.taken.drain(..).rev() {
            if read { state.tokens[at].since = state.clock } else { drop(state.tokens.remove(at)) }
        }
        state
    }
}

type Firings<V> = Vec<Firing<V>>;

impl<'m, D: Domain> Engine<'m, D> {
    /// All firings of a call, before the system comes to rest. A missing argument is a result.
    pub(crate) fn invoke(
        &mut self,
        state: &State<D::Value>,
        object: ObjectId,
        called: MethodId,
        given: &[Option<D::Value>],
    ) -> Run<Firings<D::Value>> {
        let spec = self.spec;
        let mut state = Cow::Borrowed(state);
        if spec.methods[called].kind == MethodKind::Creation {
            if state.knows(object) {
                return Ok(Vec::new());
            }
            self.create(state.to_mut(), object, spec.methods[called].class)?;
        }
        let Some((class, id)) =
            state.class_of(object).and_then(|class| Some((class, spec.dispatch(class, called)?)))
        else {
            return Ok(Vec::new());
        };
        let method = &spec.methods[id];
        if matches!(method.meaning, MethodMeaning::Equality | MethodMeaning::Hash) {
            return self.compare_objects(&state, object, id, given);
        }
        if self.active.len() > limits::CALL_DEPTH {
            return Err(limit(
                "nested calls",
                limits::CALL_DEPTH as u64,
                (method.name.clone(), method.span),
            ));
        }
        let only = self.only.filter(|_| self.active.is_empty() && self.stabilising == 0);
        self.active.push((object, class));
        let firings = (|| {
            if !method.assumptions.is_empty()
                && self.applicable(&state, object, &method.assumptions, given)?.is_empty()
            {
                self.outside_contract = true;
            }
            let mut firings = Vec::new();
            if self.outside_contract && self.keeps_to_contracts {
                self.partial = true;
                return Ok(firings);
            }
            if method.only_refuses() {
                let is_described = self.try_refusals(&state, object, &method.refusals, given)?;
                self.outside_contract |= !is_described;
                return Ok(firings);
            }
            for &axiom in only.as_ref().map_or(&method.axioms[..], std::slice::from_ref) {
                self.try_axiom(&state, object, axiom, given, false, &mut firings)?;
            }
            Ok(firings)
        })();
        self.active.pop();
        firings
    }

    /// Does one of the entries of a method that only refuses describe a call? When probing, each entry that does is
    /// recorded as an attempt that missed.
    fn try_refusals(
        &mut self,
        state: &State<D::Value>,
        object: ObjectId,
        entries: &[AxiomId],
        given: &[Option<D::Value>],
    ) -> Run<bool> {
        let earlier = self.attempts.len();
        let mut described = Vec::new();
        for &entry in entries {
            self.try_axiom(state, object, entry, given, true, &mut described)?;
        }
        for attempt in self.attempts.split_off(earlier) {
            if attempt.missed.is_none() && entries.contains(&attempt.axiom) {
                self.attempts.push(Attempt {
                    missed: Some(self.spec.axioms[attempt.axiom].span),
                    ..attempt
                });
            }
        }
        Ok(!described.is_empty())
    }

    /// Those of some assumptions or refusals that describe a call.
    pub(crate) fn applicable(
        &mut self,
        state: &State<D::Value>,
        object: ObjectId,
        clauses: &[AxiomId],
        given: &[Option<D::Value>],
    ) -> Run<Vec<AxiomId>> {
        let probing = std::mem::replace(&mut self.probing, false);
        let mut firings = Vec::new();
        let tried = clauses.iter().try_for_each(|&clause| {
            self.try_axiom(state, object, clause, given, true, &mut firings)
        });
        self.probing = probing;
        let mut found: Vec<AxiomId> = firings.iter().map(|firing| firing.fired[0]).collect();
        found.dedup();
        tried.map(|()| found)
    }

    pub(crate) fn try_axiom(
        &mut self,
        state: &State<D::Value>,
        object: ObjectId,
        id: AxiomId,
        given: &[Option<D::Value>],
        describes: bool,
        out: &mut Firings<D::Value>,
    ) -> Run<()> {
        let (spec, model) = (self.spec, self.model);
        let axiom = &spec.axioms[id];
        for rule in model.rules(id, given_mask(given.iter().map(Option::is_some))) {
            self.spend(|| (spec.methods[axiom.method].name.clone(), axiom.span))?;
            let mut bindings = vec![None; rule.slots];
            bindings[Axiom::SELF] = Some(D::constant(&Value::Object(object)));
            bindings[axiom.variables.len()..][..given.len()].clone_from_slice(given);
            let (taken, fired, withheld) = (Vec::new(), Vec::new(), Withheld::new());
            let frame = Frame {
                bindings,
                state: Cow::Borrowed(state),
                taken,
                fired,
                withheld,
                missed: None,
                stuck: None,
            };
            self.branch_off(
                &Try { id, axiom, object, given, marks: self.marks.len(), describes },
                &rule.steps,
                frame,
                out,
            )?;
        }
        Ok(())
    }

    fn branch_off(
        &mut self,
        this: &Try<D::Value>,
        steps: &[RuleStep],
        frame: Frame<D::Value>,
        out: &mut Firings<D::Value>,
    ) -> Run<()> {
        let marks = self.marks.len();
        let done = deep(|| self.run(this, steps, frame, out));
        self.marks.truncate(marks);
        done
    }

    /// Notes that a guard failed. Returns whether to go on regardless, to see if it is the only one.
    fn miss(&self, frame: &mut Frame<D::Value>, guard: Span) -> bool {
        self.probing && *frame.missed.get_or_insert(guard) == guard
    }

    /// Runs `f`. Where an earlier guard may be why it has no answer, that is `None` rather than an error.
    fn tolerantly<T>(
        &mut self,
        frame: &mut Frame<D::Value>,
        f: impl FnOnce(&mut Self, &mut Frame<D::Value>) -> Run<T>,
    ) -> Run<Option<T>> {
        let reserve =
            if frame.missed.is_some() { self.fuel.saturating_sub(STEPS_AFTER_A_MISS) } else { 0 };
        self.fuel -= reserve;
        let result = f(self, frame);
        self.fuel += reserve;
        match result {
            Ok(value) => Ok(Some(value)),
            Err(stop) if frame.missed.is_some() && *stop != Stop::Infeasible => Ok(None),
            Err(stop) if matches!(*stop, Stop::Stuck { .. } | Stop::Unbound) => {
                frame.stuck.get_or_insert(stop);
                Ok(None)
            }
            Err(stop) => Err(stop),
        }
    }

    fn run(
        &mut self,
        this: &Try<D::Value>,
        steps: &[RuleStep],
        mut frame: Frame<D::Value>,
        out: &mut Firings<D::Value>,
    ) -> Run<()> {
        for (at, step) in steps.iter().enumerate() {
            let rest = &steps[at + 1..];
            match step {
                RuleStep::Test { guard, .. } | RuleStep::Match { guard, .. } => {
                    let holds = self.tolerantly(&mut frame, |engine, frame| {
                        engine.check(step, &mut frame.bindings)
                    })?;
                    if holds == Some(false) && !self.miss(&mut frame, *guard) {
                        return Ok(());
                    }
                }
                RuleStep::Take { place, pattern, read, guard } => {
                    let (any, on) = (
                        D::any_token(self, self.spec.places[*place].sort)?,
                        frame.state.on(this.object, *place),
                    );
                    // Most places hold one token, which a variable takes with nothing to decide.
                    if let (Pattern::Bind(variable), None, 1) = (pattern, &any, on.len())
                        && frame.taken.iter().all(|&(taken, _)| taken != on.start)
                    {
                        self.fuel = self.fuel.saturating_sub(1);
                        frame.bindings[*variable] =
                            Some(frame.state.tokens[on.start].value.clone());
                        frame.taken.push((on.start, *read));
                        continue;
                    }
                    let mut ways = self.take(any, on, pattern, *read, &mut frame)?;
                    if ways.is_empty() && !self.miss(&mut frame, *guard) {
                        return Ok(());
                    }
                    let last = ways.pop();
                    for (bindings, token) in ways {
                        let taken = frame.taken.iter().copied().chain(token).collect();
                        self.branch_off(
                            this,
                            rest,
                            Frame { bindings, taken, ..frame.clone() },
                            out,
                        )?;
                    }
                    if let Some((bindings, token)) = last {
                        frame.bindings = bindings;
                        frame.taken.extend(token);
                    }
                }
                // What follows a miss has no effect, and a call might recur for ever without its guard.
                _ if frame.missed.is_some() => {}
                _ if frame.stuck.is_some() => break,
                RuleStep::Call(call) => {
                    let ways = self.synchronise(call, rests_before(rest.first()), &mut frame)?;
                    if !ways.is_empty() || !self.miss(&mut frame, call.guard) {
                        return ways
                            .into_iter()
                            .try_for_each(|way| self.branch_off(this, rest, way, out));
                    }
                }
                RuleStep::Split | RuleStep::Next | RuleStep::Join => {
                    frame.settle();
                    frame.withheld.bracket(step, frame.state.to_mut());
                    if matches!(step, RuleStep::Join) && rests_before(rest.first()) {
                        let rested = Firing {
                            state: frame.state.as_ref().clone(),
                            arguments: Vec::new(),
                            fired: frame.fired.clone(),
                        };
                        return self.stabilise(rested, None)?.into_iter().try_for_each(
                            |Firing { state, fired, .. }| {
                                self.branch_off(
                                    this,
                                    rest,
                                    Frame { state: Cow::Owned(state), fired, ..frame.clone() },
                                    out,
                                )
                            },
                        );
                    }
                }
                RuleStep::Choose(variables) => {
                    let open = variables
                        .iter()
                        .filter(|&&(variable, _)| frame.bindings[variable].is_none());
                    let variables: Vec<_> = open.copied().collect();
                    let opaque = |&(variable, sort): &(usize, SortId)| {
                        Some((variable, self.spec.opaque_class(sort)?))
                    };
                    if let Some((variable, class)) =
                        variables.iter().find_map(opaque).filter(|_| !D::has_any_object(self))
                    {
                        return self.choose_opaque(this, &steps[at..], frame, variable, class, out);
                    } else if variables.is_empty() {
                        continue;
                    }
                    let tests = rest
                        .iter()
                        .take_while(|step| {
                            matches!(step, RuleStep::Test { .. } | RuleStep::Match { .. })
                        })
                        .count();
                    for values in D::choose(
                        self,
                        &variables,
                        &rest[..tests],
                        &frame.bindings,
                        frame.state.objects().collect(),
                    )? {
                        let mut way = frame.clone();
                        variables.iter().zip(values).for_each(|(&(variable, _), value)| {
                            way.bindings[variable] = Some(value)
                        });
                        self.branch_off(this, rest, way, out)?;
                    }
                    return Ok(());
                }
            }
        }
        self.finish(this, frame, out)
    }

    /// Goes on with a new value of an opaque sort for a variable, then with each that there has been.
    fn choose_opaque(
        &mut self,
        this: &Try<D::Value>,
        steps: &[RuleStep],
        frame: Frame<D::Value>,
        variable: usize,
        class: ClassId,
        out: &mut Firings<D::Value>,
    ) -> Run<()> {
        let known =
            frame.state.objects().filter(|&(_, own)| own == class).map(|(known, _)| Some(known));
        for known in std::iter::once(None).chain(known) {
            let mut way = frame.clone();
            let value = known.unwrap_or_else(|| {
                let new = way.state.to_mut().next_anonymous();
                way.state.to_mut().add_object(new, class);
                new
            });
            way.bindings[variable] = Some(D::constant(&Value::Object(value)));
            self.branch_off(this, steps, way, out)?;
        }
        Ok(())
    }

    /// The bindings for each different token that matches, with the claim on that token. See [`Domain::any_token`].
    #[allow(clippy::type_complexity)]
    fn take(
        &mut self,
        any: Option<D::Value>,
        positions: std::ops::Range<usize>,
        pattern: &Pattern,
        read: bool,
        frame: &mut Frame<D::Value>,
    ) -> Run<Vec<(Bindings<D::Value>, Option<(usize, bool)>)>> {
        let mut ways = Vec::new();
        let mut offer =
            |engine: &mut Self, frame: &mut Frame<D::Value>, value: &D::Value, claim| {
                let mut bindings = frame.bindings.clone();
                if engine.tolerantly(frame, |engine, _| {
                    engine.matches(pattern, value, &mut bindings, Sameness::Equality)
                })? != Some(false)
                {
                    ways.push((bindings, claim));
                }
                Run::Ok(())
            };
        if let Some(value) = any {
            offer(self, frame, &value, None)?;
        }
        let mut previous = None;
        for at in positions {
            let value = frame.state.tokens[at].value.clone();
            if !frame.taken.iter().any(|&(taken, _)| taken == at)
                && previous.as_ref() != Some(&value)
            {
                self.fuel = self.fuel.saturating_sub(1);
                offer(self, frame, &value, Some((at, read)))?;
                previous = Some(value);
            }
        }
        Ok(ways)
    }

    fn synchronise<'a>(
        &mut self,
        call: &schedule::Call,
        rests: bool,
        frame: &mut Frame<'a, D::Value>,
    ) -> Run<Vec<Frame<'a, D::Value>>> {
        let spec = self.spec;
        let method = &spec.methods[call.method];
        frame.settle();
        let mut given = Vec::new();
        for argument in &call.arguments {
            given.push(if let Argument::Input(term) = argument {
                Some(self.evaluate(term, &frame.bindings)?)
            } else {
                None
            });
        }
        let receiver = match &call.receiver {
            Argument::Input(term) => self.evaluate(term, &frame.bindings)?,
            Argument::Output(_) => {
                match D::any_results(self, &[spec.classes[method.class].sort])? {
                    Some(mut any) => any.remove(0),
                    None => D::constant(&Value::Object(frame.state.to_mut().next_anonymous())),
                }
            }
        };
        let mut firings = Vec::new();
        if let Some(mut arguments) = D::any_results(self, &method.parameters)? {
            arguments.iter_mut().zip(given).for_each(|(argument, given)| {
                *argument = given.unwrap_or_else(|| argument.clone())
            });
            firings.push(Firing {
                state: frame.state.as_ref().clone(),
                arguments,
                fired: Vec::new(),
            });
        } else if let Some(&Value::Object(object)) = D::as_ground(&receiver) {
            for firing in self.invoke(&frame.state, object, call.method, &given)? {
                if rests {
                    firings.extend(self.stabilise(firing, Some(object))?)
                } else {
                    firings.push(firing)
                }
            }
        }
        let mut ways = Vec::new();
        'firings: for Firing { state, arguments, fired } in firings {
            let mut bindings = frame.bindings.clone();
            for (argument, value) in [&call.receiver]
                .into_iter()
                .chain(&call.arguments)
                .zip([&receiver].into_iter().chain(&arguments))
            {
                if let Argument::Output(pattern) = argument
                    && !self.matches(pattern, value, &mut bindings, Sameness::Equality)?
                {
                    continue 'firings;
                }
            }
            self.fuel = self.fuel.saturating_sub(fired.len() as u64 / 64);
            self.spend(|| (method.name.clone(), call.guard))?;
            let (fired, withheld) =
                (frame.fired.iter().copied().chain(fired).collect(), frame.withheld.clone());
            ways.push(Frame {
                bindings,
                state: Cow::Owned(state),
                taken: Vec::new(),
                fired,
                withheld,
                missed: None,
                stuck: None,
            });
        }
        Ok(ways)
    }

    fn finish(
        &mut self,
        this: &Try<D::Value>,
        mut frame: Frame<D::Value>,
        out: &mut Firings<D::Value>,
    ) -> Run<()> {
        let mut arguments = this.given.to_vec();
        for (argument, term) in arguments
            .iter_mut()
            .zip(&this.axiom.arguments)
            .filter(|(argument, _)| argument.is_none() && !this.describes)
        {
            *argument = self
                .tolerantly(&mut frame, |engine, frame| engine.evaluate(term, &frame.bindings))?;
        }
        if frame.missed.is_none() {
            if let Some(stuck) = frame.stuck.take() {
                return Err(stuck);
            }
            frame.settle();
            for arc in &this.axiom.post {
                let token = self.evaluate(&arc.token, &frame.bindings)?;
                frame.state.to_mut().put(this.object, arc.place, token);
            }
        }
        if self.probing {
            let (marks, outermost) = (
                self.marks[this.marks..].to_vec(),
                self.active.len() <= 1 && self.stabilising == 0,
            );
            self.attempts.push(Attempt {
                axiom: this.id,
                missed: frame.missed,
                marks,
                arguments: arguments.clone(),
                outermost,
            });
        }
        if frame.missed.is_none() {
            let (mut state, method) =
                (frame.state.into_owned(), &self.spec.methods[this.axiom.method]);
            if method.kind == MethodKind::Destruction {
                state.destroy(this.object);
            }
            // Copying the state is work too.
            self.fuel = self.fuel.saturating_sub(state.tokens.len() as u64 / 8);
            if state.tokens.len() > limits::TOKENS {
                return Err(limit(
                    "tokens",
                    limits::TOKENS as u64,
                    (method.name.clone(), this.axiom.span),
                ));
            }
            frame.fired.insert(0, this.id);
            out.push(Firing {
                state,
                arguments: arguments.into_iter().flatten().collect(),
                fired: frame.fired,
            });
        }
        Ok(())
    }
}
