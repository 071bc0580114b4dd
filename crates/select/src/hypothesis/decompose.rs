//! Splits a form into subdomains: for each event on a path, which axioms fire, or that none can.
//!
//! A *form* is a formula whose events, its *steps*, have variables for arguments. A *world* is one
//! symbolic path through the steps. The symbolic step splits more finely than subdomains do, so a
//! subdomain is a group of worlds that made the same *choices*. Events after one that cannot fire
//! are unconstrained, and conjuncts split independently.

use std::collections::BTreeMap;
use std::sync::Arc;

use pertinent_semantics::symbolic::{ExplorationBounds, Store, Sym, SymbolicEngine, explore};
use pertinent_semantics::{
    AxiomAttempt, Call, CallOutcome, DecisionMark, Run, State, Stop, is_anonymous,
};
use pertinent_spec::{AxiomId, Head, MethodId, ObjectId, Request, Spec, Term, Value, Variable};
use pertinent_syntax::Span;

use super::FormContext;
use super::form::{Form, StepAction, hands_out};
use super::problem::{ReachCondition, TokenVariable, class_of};

/// The most worlds that are kept for one subdomain. One gives a test, but a later step may be
/// feasible in only some of them. Dropping a world marks the decomposition as cut.
const MAX_WORLDS: usize = 64;
/// The most subdomains of one form. Their number grows exponentially with its events.
const MAX_SUBDOMAINS: usize = 20_000;
/// The bounds on exploring one step in one world. There are more runs than usual, since a path that
/// is missed leaves subdomains unresolved.
const STEP_BOUNDS: ExplorationBounds =
    ExplorationBounds { runs: 400, steps: 100_000, narrowing: 6 };

/// One decision on the way to a subdomain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Choice {
    /// The event of a step fires `axiom`, or with `None` is refused. The field `refused` repeats
    /// that, so that a refusal sorts after the firings.
    Event { step: usize, method: MethodId, refused: bool, axiom: Option<AxiomId> },
    /// An axiom of a synchronisation or of a transition fires too.
    Inner(AxiomId),
    /// When unfolding, the one guard that keeps an axiom from firing.
    Missed(Span),
    /// When unfolding, what is written at `site` has so many `cases`, and takes `case`.
    Opened { site: Span, case: usize, cases: usize },
}

impl Choice {
    /// The choice that a step fires `axiom`, or with `None` is refused.
    pub(super) fn event(step: usize, method: MethodId, axiom: Option<AxiomId>) -> Choice {
        Choice::Event { step, method, refused: axiom.is_none(), axiom }
    }
}

/// The choices that make a subdomain, in order.
pub(super) type SubdomainLabel = Vec<Choice>;

/// One symbolic path through the first steps of a form.
#[derive(Clone, Debug)]
pub(super) struct World {
    pub store: Store,
    /// The value of each variable of the form, once an event that is reached has needed it.
    pub bindings: Vec<Option<Sym>>,
    /// The state before the first step.
    pub start: Arc<State<Sym>>,
    /// For each step so far, the state after it, or `None` if it did not happen.
    pub states: Vec<Option<Arc<State<Sym>>>>,
}

/// The subdomains of a form, each with its worlds.
#[derive(Debug, Default)]
pub(super) struct Decomposition {
    pub subdomains: BTreeMap<SubdomainLabel, Vec<World>>,
    /// Whether a bound was reached, so that a subdomain which is missing may still be feasible.
    pub cut: bool,
    /// Why the specification gave no answer on some paths.
    pub stops: Vec<Stop>,
}

/// What one step does on one symbolic path.
struct StepResult {
    bindings: Vec<Option<Sym>>,
    /// There is one for each firing, or one for a refusal.
    continuations: Vec<Continuation>,
}

/// One way in which a step can go.
struct Continuation {
    choices: SubdomainLabel,
    /// The state after the step, unless it is refused.
    state: Option<State<Sym>>,
    /// The variables that receive results of the step, with their values.
    handed_out: Vec<(usize, Sym)>,
}

impl<'m> FormContext<'m> {
    /// The subdomains of a form, when its first step is made in one of `worlds`.
    pub(super) fn decompose(&self, form: &Form, worlds: Vec<World>) -> Decomposition {
        let mut found = Decomposition::default();
        let mut pending = vec![(Vec::new(), worlds)];
        while let Some((label, worlds)) = pending.pop() {
            let Some(step) = worlds.first().map(|world| world.states.len()) else { continue };
            if found.subdomains.len() == MAX_SUBDOMAINS {
                found.cut = true;
                break;
            }
            if step == form.steps.len() {
                found.subdomains.insert(label, worlds);
                continue;
            }

            let mut groups = BTreeMap::new();
            for world in worlds {
                self.advance(form, step, world, &mut groups, &mut found);
            }
            // The first group goes on top of the stack, so that subdomains are found in order.
            for (choices, worlds) in groups.into_iter().rev() {
                pending.push(([&label[..], &choices[..]].concat(), worlds));
            }
        }
        found
    }

    /// Makes a step in one world, and adds each world that follows to the group of its choices.
    fn advance(
        &self,
        form: &Form,
        step: usize,
        mut world: World,
        groups: &mut BTreeMap<SubdomainLabel, Vec<World>>,
        found: &mut Decomposition,
    ) {
        let before = match form.steps[step].after {
            Some(previous) => world.states[previous].clone(),
            None => Some(Arc::clone(&world.start)),
        };
        // A step after a refusal is never reached, so it makes no choice.
        let Some(before) = before else {
            world.states.push(None);
            groups.entry(Vec::new()).or_default().push(world);
            return;
        };

        let explored = explore(self.model, &world.store, STEP_BOUNDS, |engine| {
            self.run_step(engine, form, step, &before, world.bindings.clone())
        });
        found.cut |= !explored.complete || !explored.stops.is_empty();
        found.stops.extend(explored.stops.into_iter().next().map(|leaf| *leaf.value));

        for leaf in explored.leaves {
            let StepResult { bindings, continuations } = leaf.value;
            let stores = std::iter::repeat_n(leaf.store, continuations.len());
            for (continuation, store) in continuations.into_iter().zip(stores) {
                let group = groups.entry(continuation.choices).or_default();
                if group.len() == MAX_WORLDS {
                    found.cut = true;
                    continue;
                }

                let mut bindings = bindings.clone();
                for (variable, value) in continuation.handed_out {
                    bindings[variable] = Some(value);
                }
                let after = continuation.state.map(Arc::new);
                let states = world.states.iter().cloned().chain([after]).collect();
                group.push(World { store, bindings, start: Arc::clone(&world.start), states });
            }
        }
    }

    /// Makes a step in the state `before`, on the engine's path.
    fn run_step(
        &self,
        engine: &mut SymbolicEngine<'m>,
        form: &Form,
        step: usize,
        before: &State<Sym>,
        mut bindings: Vec<Option<Sym>>,
    ) -> Run<StepResult> {
        // A fresh value may hold the objects that a test can name, and any opaque value so far.
        let classes = &self.model.spec.classes;
        let usable =
            before.objects().filter(|&(id, class)| !is_anonymous(id) || classes[class].opaque);
        engine.domain.objects = usable.collect();

        let continuations = match &form.steps[step].action {
            StepAction::Event { request, must_fire } => {
                let receivers = self.result_variables(request, &bindings);
                let call = symbolic_call(engine, form, request, &receivers, &mut bindings)?;
                self.run_event(engine, step, &call, *must_fire, before, &receivers)?
            }
            StepAction::Reach(index) => {
                let reach = &self.vocabulary.reaches[*index];
                bind(engine, &form.variables, [&reach.condition], &mut bindings)?;
                require_reached(engine, reach, before, bindings.clone())?;
                let state = Some(before.clone());
                vec![Continuation { choices: Vec::new(), state, handed_out: Vec::new() }]
            }
        };
        Ok(StepResult { bindings, continuations })
    }

    /// For each argument of an event, its variable if that has no value yet and receives a result
    /// that a test cannot supply.
    fn result_variables(&self, request: &Request, bindings: &[Option<Sym>]) -> Vec<Option<usize>> {
        let receiver_of = |(index, argument): (usize, &Term)| {
            let Head::Variable(variable) = argument.head else { return None };
            let is_result =
                bindings[variable].is_none() && hands_out(self.model, request.method, index);
            is_result.then_some(variable)
        };
        request.arguments.iter().enumerate().map(receiver_of).collect()
    }

    /// The ways in which the call of a step can go. `receivers` has the variable of each result.
    fn run_event(
        &self,
        engine: &mut SymbolicEngine<'m>,
        step: usize,
        call: &Call<Option<Sym>>,
        must_fire: bool,
        before: &State<Sym>,
        receivers: &[Option<usize>],
    ) -> Run<Vec<Continuation>> {
        let spec = self.model.spec;
        engine.unfolding = if must_fire { None } else { self.unfolding };
        engine.probing = engine.unfolding.is_some();
        let outcome = engine.step(before, call)?;
        engine.require(outcome.admissible)?;

        // An event that must fire only prepares a state, so how it fires makes no subdomain.
        let method = dispatched(spec, before, call.object, call.method);
        let choices_of = |fired: Option<&[AxiomId]>| {
            if must_fire { Vec::new() } else { choices(spec, step, method, &outcome, fired) }
        };

        let mut continuations = Vec::new();
        for firing in &outcome.firings {
            let results = receivers.iter().zip(&firing.arguments);
            continuations.push(Continuation {
                choices: choices_of(Some(&firing.fired)),
                state: Some(firing.state.clone()),
                handed_out: results.filter_map(|(&to, value)| Some((to?, value.clone()))).collect(),
            });
        }
        if continuations.is_empty() && !must_fire {
            let choices = choices_of(None);
            continuations.push(Continuation { choices, state: None, handed_out: Vec::new() });
        }
        Ok(continuations)
    }
}

/// The call of an event, with its inputs' variables bound. An argument that has a variable in
/// `receivers` is left open as a result.
fn symbolic_call(
    engine: &mut SymbolicEngine,
    form: &Form,
    request: &Request,
    receivers: &[Option<usize>],
    bindings: &mut [Option<Sym>],
) -> Run<Call<Option<Sym>>> {
    let arguments = || request.arguments.iter().zip(receivers);
    let inputs = arguments().filter(|(_, receiver)| receiver.is_none()).map(|(term, _)| term);
    bind(engine, &form.variables, inputs.chain([&request.receiver]), bindings)?;

    let mut values = Vec::new();
    for (term, receiver) in arguments() {
        values.push(match receiver {
            Some(_) => None,
            None => Some(engine.evaluate(term, bindings)?),
        });
    }
    let object = object_of(&engine.evaluate(&request.receiver, bindings)?);
    Ok(Call { object, method: request.method, arguments: values })
}

/// The method that runs when `called` is called on `object`, which may be of a subclass.
pub(super) fn dispatched<V: Ord>(
    spec: &Spec,
    state: &State<V>,
    object: ObjectId,
    called: MethodId,
) -> MethodId {
    state.class_of(object).and_then(|class| spec.dispatch(class, called)).unwrap_or(called)
}

/// The choices of a step in which the axioms `fired`, or with `None` the call was refused.
pub(super) fn choices<V>(
    spec: &Spec,
    step: usize,
    method: MethodId,
    outcome: &CallOutcome<V>,
    fired: Option<&[AxiomId]>,
) -> SubdomainLabel {
    let Some(fired) = fired else { return refusal_choices(spec, step, method, outcome) };
    let mut label = vec![Choice::event(step, method, Some(fired[0]))];
    for &axiom in &fired[1..] {
        if !label.contains(&Choice::Inner(axiom)) {
            label.push(Choice::Inner(axiom));
        }
    }
    for attempt in &outcome.attempts {
        if attempt.missed.is_none() && fired.contains(&attempt.axiom) {
            label.extend(opened_cases(attempt, |_| true));
        }
    }
    label
}

fn refusal_choices<V>(
    spec: &Spec,
    step: usize,
    method: MethodId,
    outcome: &CallOutcome<V>,
) -> SubdomainLabel {
    let mut label = vec![Choice::event(step, method, None)];
    for attempt in outcome.attempts.iter().filter(|attempt| attempt.outermost) {
        let Some(guard) = attempt.missed else { continue };
        label.push(Choice::Missed(guard));

        // The axiom's other guards hold, and how they do is no part of the refusal.
        let axiom = spec.axioms[attempt.axiom].span;
        label.extend(opened_cases(attempt, |site| guard.contains(site) || !axiom.contains(site)));
    }
    label
}

/// The cases that unfolding opened during a try of an axiom, at the sites that are wanted.
fn opened_cases<V>(
    attempt: &AxiomAttempt<V>,
    is_wanted: impl Fn(Span) -> bool,
) -> impl Iterator<Item = Choice> {
    attempt.marks.iter().filter_map(move |mark| match *mark {
        DecisionMark::Opened { site, case, cases } if is_wanted(site) => {
            Some(Choice::Opened { site, case, cases })
        }
        _ => None,
    })
}

/// The identity of the object that a variable of a form names.
pub(super) fn identity(spec: &Spec, variable: usize) -> ObjectId {
    ObjectId((spec.objects.count() + variable) as u32)
}

/// The object that a value of a class type is.
fn object_of(value: &Sym) -> ObjectId {
    if let Sym::Ground(Value::Object(object)) = value { *object } else { ObjectId::default() }
}

/// Gives each unbound variable in `terms` its object, or a fresh value.
pub(super) fn bind<'t>(
    engine: &mut SymbolicEngine,
    variables: &[Variable],
    terms: impl IntoIterator<Item = &'t Term>,
    bindings: &mut [Option<Sym>],
) -> Run<()> {
    for index in terms.into_iter().flat_map(Term::variables) {
        // A declared variable stands for a token in a `reach` condition, and is bound there.
        let variable = &variables[index];
        if variable.declared || bindings[index].is_some() {
            continue;
        }
        bindings[index] = Some(match class_of(engine.spec, variable.sort) {
            Some(_) => Sym::Ground(Value::Object(identity(engine.spec, index))),
            None => engine.fresh(variable.sort)?,
        });
    }
    Ok(())
}

/// Ends the path unless some tokens of the state satisfy the condition of a `reach`.
pub(super) fn require_reached(
    engine: &mut SymbolicEngine,
    reach: &ReachCondition,
    state: &State<Sym>,
    mut bindings: Vec<Option<Sym>>,
) -> Run<()> {
    let spec = engine.spec;
    for TokenVariable { variable, owner, place } in &reach.tokens {
        let object = match owner.head {
            Head::Variable(owner) if bindings[owner].is_none() => identity(spec, owner),
            _ => object_of(&engine.evaluate(owner, &bindings)?),
        };

        // An object of a subtype has separate places, so they are matched by name and sort.
        let wanted = &spec.places[*place];
        let mut candidates = Vec::new();
        for token in state.tokens() {
            let held_on = &spec.places[token.place];
            if token.object == object && held_on.name == wanted.name && held_on.sort == wanted.sort
            {
                candidates.push(&token.value);
            }
        }
        bindings[*variable] = Some(candidates[engine.domain.fork(candidates.len())?].clone());
    }
    let holds = engine.holds(&reach.condition, &bindings)?;
    engine.require(holds)
}
