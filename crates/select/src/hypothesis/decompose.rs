//! Splits a form into subdomains: for each event on a path, which axioms fire, or that none can.
//!
//! The symbolic step splits more finely than that, so a subdomain is a group of symbolic worlds that made the
//! same choices. Events after one that cannot fire are unconstrained, and conjuncts split independently.

use std::collections::BTreeMap;
use std::sync::Arc;

use pertinent_semantics::symbolic::{Bounds, Store, Sym, SymbolicEngine, explore};
use pertinent_semantics::{Call, Mark, Outcome, Run, State, is_anonymous};
use pertinent_spec::{AxiomId, ClassId, Head, MethodId, ObjectId, Request, Spec, Term, Value};
use pertinent_syntax::Span;

use super::Context;
use super::form::{Action, Form, hands_out};
use super::problem::{Reach, class_of};

/// Worlds that are kept for one subdomain.
const WORLDS: usize = 64;
/// Subdomains of one form.
const SUBDOMAINS: usize = 20_000;
const BOUNDS: Bounds = Bounds { runs: 400, steps: 100_000, narrowing: 6 };

/// One decision on the way to a subdomain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Choice {
    /// The event of a step fires this axiom of its method, or with `None` cannot fire.
    Event {
        step: usize,
        method: MethodId,
        refused: bool,
        axiom: Option<AxiomId>,
    },
    /// An axiom of a synchronisation or of a transition.
    Inner(AxiomId),
    /// When unfolding: the one guard that keeps an axiom from firing.
    Missed(Span),
    Opened {
        site: Span,
        case: usize,
        cases: usize,
    },
}

pub(super) type Label = Vec<Choice>;

#[derive(Clone, Debug)]
pub(super) struct World {
    pub store: Store,
    /// For each variable of the form, once an event that is reached has needed it.
    pub bindings: Vec<Option<Sym>>,
    pub start: Arc<State<Sym>>,
    /// For each step so far, the state after it if it happened.
    pub states: Vec<Option<Arc<State<Sym>>>>,
}

#[derive(Debug, Default)]
pub(super) struct Decomposition {
    pub subdomains: BTreeMap<Label, Vec<World>>,
    /// A bound was reached, so that a subdomain which is missing may still be feasible.
    pub cut: bool,
    /// The specification gave no answer on some path.
    pub stops: Vec<pertinent_semantics::Stop>,
}

/// The identity of the object that a variable of a form names.
pub(super) fn identity(spec: &Spec, variable: usize) -> ObjectId {
    ObjectId((spec.objects.count() + variable) as u32)
}

/// The choices that one firing, or with `None` a refusal, stands for.
pub(super) fn choices<V>(
    spec: &Spec,
    step: usize,
    method: MethodId,
    outcome: &Outcome<V>,
    fired: Option<&[AxiomId]>,
) -> Label {
    let mut label = vec![Choice::Event {
        step,
        method,
        refused: fired.is_none(),
        axiom: fired.map(|fired| fired[0]),
    }];
    let mut inner: Vec<AxiomId> = Vec::new();
    for &axiom in fired.iter().flat_map(|fired| &fired[1..]) {
        inner.extend((!inner.contains(&axiom)).then_some(axiom));
    }
    label.extend(inner.into_iter().map(Choice::Inner));
    for attempt in &outcome.attempts {
        let opened = attempt.marks.iter().filter_map(|mark| {
            if let Mark::Opened { site, case, cases } = *mark {
                Some((site, Choice::Opened { site, case, cases }))
            } else {
                None
            }
        });
        match (fired, attempt.missed) {
            (Some(fired), None) if fired.contains(&attempt.axiom) => {
                label.extend(opened.map(|(_, choice)| choice))
            }
            (None, Some(guard)) if attempt.outermost => {
                label.push(Choice::Missed(guard));
                // The other guards hold, and how they do is no part of the refusal.
                let is_elsewhere = |site: Span| {
                    !guard.contains(site) && spec.axioms[attempt.axiom].span.contains(site)
                };
                label.extend(
                    opened.filter(|&(site, _)| !is_elsewhere(site)).map(|(_, choice)| choice),
                );
            }
            _ => {}
        }
    }
    label
}

/// What one step makes of a world on one path: the bindings, and each way that it can go.
type Advance = (Vec<Option<Sym>>, Vec<(Label, Option<State<Sym>>, Vec<(usize, Sym)>)>);

impl<'m> Context<'m> {
    pub(super) fn decompose(&self, form: &Form, worlds: Vec<World>) -> Decomposition {
        let mut found = Decomposition::default();
        let mut pending = vec![(Vec::new(), worlds)];
        while let Some((label, worlds)) = pending.pop() {
            let Some(step) = worlds.first().map(|world| world.states.len()) else { continue };
            if found.subdomains.len() == SUBDOMAINS {
                found.cut = true;
                break;
            }
            if step == form.steps.len() {
                found.subdomains.insert(label, worlds);
                continue;
            }
            let mut groups: BTreeMap<Label, Vec<World>> = BTreeMap::new();
            worlds
                .into_iter()
                .for_each(|world| self.advance(form, step, world, &mut groups, &mut found));
            pending.extend(
                groups
                    .into_iter()
                    .rev()
                    .map(|(choices, worlds)| ([&label[..], &choices[..]].concat(), worlds)),
            );
        }
        found
    }

    fn advance(
        &self,
        form: &Form,
        step: usize,
        mut world: World,
        groups: &mut BTreeMap<Label, Vec<World>>,
        found: &mut Decomposition,
    ) {
        let before = form.steps[step]
            .after
            .map_or(Some(&world.start), |after| world.states[after].as_ref())
            .cloned();
        let Some(before) = before else {
            world.states.push(None);
            return groups.entry(Vec::new()).or_default().push(world);
        };
        let tried = explore(self.model, &world.store, BOUNDS, |engine| {
            engine.domain.objects = before
                .objects()
                .filter(|&(object, class)| {
                    !is_anonymous(object) || self.model.spec.classes[class].opaque
                })
                .collect();
            match &form.steps[step].action {
                Action::Event { request, fires } => {
                    self.event(engine, form, step, request, *fires, &before, world.bindings.clone())
                }
                Action::Reach(reach) => {
                    let mut bindings = world.bindings.clone();
                    bind(
                        engine,
                        &form.variables,
                        [&self.vocabulary.reaches[*reach].condition],
                        &mut bindings,
                    )?;
                    require_reached(
                        engine,
                        &self.vocabulary.reaches[*reach],
                        &before,
                        bindings.clone(),
                    )?;
                    Ok((bindings, vec![(Vec::new(), Some(State::clone(&before)), Vec::new())]))
                }
            }
        });
        found.cut |= !tried.complete || !tried.stops.is_empty();
        found.stops.extend(tried.stops.into_iter().map(|leaf| *leaf.value).take(1));
        for leaf in tried.leaves {
            let (bindings, ways) = leaf.value;
            let mut store = Some(leaf.store);
            let last = ways.len().saturating_sub(1);
            for (at, (label, state, handed_out)) in ways.into_iter().enumerate() {
                let group = groups.entry(label).or_default();
                if group.len() == WORLDS {
                    found.cut = true;
                    continue;
                }
                let mut bindings = bindings.clone();
                handed_out
                    .into_iter()
                    .for_each(|(variable, object)| bindings[variable] = Some(object));
                let states = world.states.iter().cloned().chain([state.map(Arc::new)]).collect();
                let store =
                    if at == last { store.take() } else { store.clone() }.unwrap_or_default();
                group.push(World { store, bindings, start: Arc::clone(&world.start), states });
            }
        }
    }

    #[allow(clippy::too_many_arguments)]
    fn event(
        &self,
        engine: &mut SymbolicEngine<'m>,
        form: &Form,
        step: usize,
        request: &Request,
        fires: bool,
        before: &State<Sym>,
        mut bindings: Vec<Option<Sym>>,
    ) -> Run<Advance> {
        let spec = self.model.spec;
        let result = |at: usize| match request.arguments[at].head {
            Head::Variable(variable)
                if bindings[variable].is_none() && hands_out(self.model, request.method, at) =>
            {
                Some(variable)
            }
            _ => None,
        };
        let results: Vec<Option<usize>> = (0..request.arguments.len()).map(result).collect();
        let inputs = request
            .arguments
            .iter()
            .zip(&results)
            .filter(|(_, result)| result.is_none())
            .map(|(term, _)| term);
        bind(engine, &form.variables, inputs.chain([&request.receiver]), &mut bindings)?;
        let mut arguments = Vec::new();
        for (term, result) in request.arguments.iter().zip(&results) {
            arguments.push(if result.is_some() {
                None
            } else {
                Some(engine.evaluate(term, &bindings)?)
            });
        }
        let call = Call {
            object: object_of(&engine.evaluate(&request.receiver, &bindings)?),
            method: request.method,
            arguments,
        };
        (engine.probing, engine.unfolding) =
            (self.unfolding.is_some() && !fires, self.unfolding.filter(|_| !fires));
        let outcome = engine.step(before, &call)?;
        engine.require(outcome.admissible)?;
        let method = before
            .class_of(call.object)
            .and_then(|class| spec.dispatch(class, call.method))
            .unwrap_or(call.method);
        let mut ways = Vec::new();
        for firing in &outcome.firings {
            let label = if fires {
                Vec::new()
            } else {
                choices(spec, step, method, &outcome, Some(&firing.fired))
            };
            let handed_out = results
                .iter()
                .zip(&firing.arguments)
                .filter_map(|(variable, object)| Some(((*variable)?, object.clone())))
                .collect();
            ways.push((label, Some(firing.state.clone()), handed_out));
        }
        if ways.is_empty() && !fires {
            ways.push((choices(spec, step, method, &outcome, None), None, Vec::new()));
        }
        Ok((bindings, ways))
    }
}

fn object_of(value: &Sym) -> ObjectId {
    if let Sym::Ground(Value::Object(object)) = value { *object } else { ObjectId::default() }
}

/// Gives each variable of some terms that has none yet its object, or a fresh value.
pub(super) fn bind<'t>(
    engine: &mut SymbolicEngine,
    variables: &[pertinent_spec::Variable],
    terms: impl IntoIterator<Item = &'t Term>,
    bindings: &mut [Option<Sym>],
) -> Run<()> {
    // A declared variable stands for a token in a `reach` condition.
    for variable in terms
        .into_iter()
        .flat_map(Term::variables)
        .filter(|&variable| !variables[variable].declared)
    {
        if bindings[variable].is_none() {
            let class: Option<ClassId> = class_of(engine.spec, variables[variable].sort);
            bindings[variable] = Some(match class {
                Some(_) => Sym::Ground(Value::Object(identity(engine.spec, variable))),
                None => engine.fresh(variables[variable].sort)?,
            });
        }
    }
    Ok(())
}

/// Ends the path unless some tokens of the state satisfy the condition.
pub(super) fn require_reached(
    engine: &mut SymbolicEngine,
    reach: &Reach,
    state: &State<Sym>,
    mut bindings: Vec<Option<Sym>>,
) -> Run<()> {
    for (variable, owner, place) in &reach.tokens {
        let object = match owner.head {
            Head::Variable(owner) if bindings[owner].is_none() => identity(engine.spec, owner),
            _ => object_of(&engine.evaluate(owner, &bindings)?),
        };
        // An object of a subtype has places of its own, with the same names.
        let spec = engine.spec;
        let tokens: Vec<_> = state
            .tokens()
            .iter()
            .filter(|token| {
                token.object == object
                    && spec.places[token.place].name == spec.places[*place].name
                    && spec.places[token.place].sort == spec.places[*place].sort
            })
            .collect();
        bindings[*variable] = Some(tokens[engine.domain.fork(tokens.len())?].value.clone());
    }
    let holds = engine.holds(&reach.condition, &bindings)?;
    engine.require(holds)
}
