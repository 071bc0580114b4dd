//! Tries one axiom: checks its guards, takes tokens, synchronises with other methods, puts tokens.
//!
//! A *guard* is any step that can fail. Where a step can succeed in several ways, each becomes a
//! *branch*, which runs the remaining steps and adds its firings to `out`. An engine that probes
//! goes on after the first guard that fails, a *miss*, to learn whether that guard is the only one.

use std::borrow::Cow;
use std::ops::Range;

use pertinent_spec::schedule::{self, RuleArgument, RulePattern, RuleStep};
use pertinent_spec::{Axiom, AxiomId, ClassId, MethodKind, ObjectId, SortId, Value, deep};
use pertinent_syntax::Span;

use super::{Withheld, rests_before};
use crate::engine::Bindings;
use crate::equality::Sameness;
use crate::model::given_mask;
use crate::{AxiomAttempt, Domain, Engine, Firing, Run, State, Stop, limits};

/// The fuel for a guard after another has failed. The failed guard may have been what kept this one
/// from running away, so it gets only a small part of an event's budget.
const STEPS_AFTER_A_MISS: u64 = 20_000;
/// How many tokens can be copied for one step of fuel.
const TOKENS_PER_STEP: u64 = 8;
/// How many entries in a list of fired axioms can be copied for one step of fuel.
const AXIOMS_PER_STEP: u64 = 64;

/// What an axiom is tried for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AxiomUse {
    Fire,
    /// The axiom is an assumption or a refusal, so only whether it applies matters. Its results are
    /// not computed.
    Describe,
}

/// What all the branches of one try of an axiom share.
struct AxiomTry<'a, V> {
    id: AxiomId,
    axiom: &'a Axiom,
    object: ObjectId,
    /// The call's arguments, with `None` for each result.
    given: &'a [Option<V>],
    /// Where the marks of this try start in [`Engine::marks`].
    first_mark: usize,
    usage: AxiomUse,
}

/// A token that a branch has matched, and that is still in the branch's state.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    position: usize,
    /// Whether the token is only read, and so stays on its place.
    is_read: bool,
}

/// One way to match a token with a pattern.
struct TokenMatch<V> {
    bindings: Bindings<V>,
    /// `None` for a token that the domain made up. See [`Domain::any_token`].
    claim: Option<Claim>,
}

/// One way through the steps of an axiom, so far.
#[derive(Clone)]
struct Branch<'a, V: Clone> {
    bindings: Bindings<V>,
    /// The state is copied only when it must change, since most branches fail before that.
    state: Cow<'a, State<V>>,
    claims: Vec<Claim>,
    /// The axioms that the branch's synchronisations have fired.
    fired: Vec<AxiomId>,
    withheld: Withheld<V>,
    /// The guard that failed, if the engine probes and one has.
    missed: Option<Span>,
    /// The stop of a guard that had no value. It matters only if no other guard fails.
    stuck: Option<Box<Stop>>,
}

impl<'a, V: Clone + Ord> Branch<'a, V> {
    fn new(bindings: Bindings<V>, state: Cow<'a, State<V>>) -> Self {
        Branch {
            bindings,
            state,
            claims: Vec::new(),
            fired: Vec::new(),
            withheld: Withheld::new(),
            missed: None,
            stuck: None,
        }
    }

    fn has_claimed(&self, position: usize) -> bool {
        self.claims.iter().any(|claim| claim.position == position)
    }

    /// Removes the claimed tokens from the state, and marks as touched those that are only read.
    fn settle_claims(&mut self) {
        self.claims.sort();
        let state = self.state.to_mut();
        // Going backwards keeps the earlier positions valid.
        for claim in self.claims.drain(..).rev() {
            if claim.is_read {
                state.tokens[claim.position].since = state.clock;
            } else {
                state.tokens.remove(claim.position);
            }
        }
    }
}

type Firings<V> = Vec<Firing<V>>;

impl<D: Domain> Engine<'_, D> {
    /// Adds to `out` the firings of axiom `id` on `object`. In `given`, `None` stands for a result.
    pub(crate) fn try_axiom(
        &mut self,
        state: &State<D::Value>,
        object: ObjectId,
        id: AxiomId,
        given: &[Option<D::Value>],
        usage: AxiomUse,
        out: &mut Firings<D::Value>,
    ) -> Run<()> {
        let spec = self.spec;
        let axiom = &spec.axioms[id];

        // There is a rule for each alternative of the axiom's synchronisation.
        for rule in self.model.rules(id, given_mask(given.iter().map(Option::is_some))) {
            self.spend(|| (spec.methods[axiom.method].name.clone(), axiom.span))?;

            // A rule finds the call's arguments in the slots after the axiom's variables.
            let mut bindings = vec![None; rule.slots];
            bindings[Axiom::SELF] = Some(D::constant(&Value::Object(object)));
            bindings[axiom.variables.len()..][..given.len()].clone_from_slice(given);

            let tried = AxiomTry { id, axiom, object, given, first_mark: self.marks.len(), usage };
            self.follow(&tried, &rule.steps, Branch::new(bindings, Cow::Borrowed(state)), out)?;
        }
        Ok(())
    }

    /// Runs `steps` on a branch, and then drops the marks that the branch left.
    fn follow(
        &mut self,
        tried: &AxiomTry<D::Value>,
        steps: &[RuleStep],
        branch: Branch<D::Value>,
        out: &mut Firings<D::Value>,
    ) -> Run<()> {
        let marks = self.marks.len();
        let result = deep(|| self.run_steps(tried, steps, branch, out));
        self.marks.truncate(marks);
        result
    }

    fn run_steps(
        &mut self,
        tried: &AxiomTry<D::Value>,
        steps: &[RuleStep],
        mut branch: Branch<D::Value>,
        out: &mut Firings<D::Value>,
    ) -> Run<()> {
        for (index, step) in steps.iter().enumerate() {
            let rest = &steps[index + 1..];
            match step {
                RuleStep::Test { guard, .. } | RuleStep::Match { guard, .. } => {
                    let holds = self
                        .tolerantly(&mut branch, |engine, bindings| engine.check(step, bindings))?;
                    if holds == Some(false) && !self.survives_miss(&mut branch, *guard) {
                        return Ok(());
                    }
                }
                RuleStep::Take { place, pattern, read, guard } => {
                    let made_up = D::any_token(self, self.spec.places[*place].sort)?;
                    let positions = branch.state.on(tried.object, *place);
                    if made_up.is_none()
                        && self.take_only_token(&positions, pattern, *read, &mut branch)
                    {
                        continue;
                    }

                    let matches =
                        self.match_tokens(made_up, positions, pattern, *read, &mut branch)?;
                    if matches.is_empty() && !self.survives_miss(&mut branch, *guard) {
                        return Ok(());
                    }
                    self.follow_matches(tried, rest, matches, &mut branch, out)?;
                }
                // What follows a miss has no effect, and a call might recur for ever without its
                // guard.
                _ if branch.missed.is_some() => {}
                _ if branch.stuck.is_some() => break,
                RuleStep::Call(call) => {
                    let rests = rests_before(rest.first());
                    let branches = self.synchronise(call, rests, &mut branch)?;
                    if branches.is_empty() && self.survives_miss(&mut branch, call.guard) {
                        continue;
                    }
                    for after_call in branches {
                        self.follow(tried, rest, after_call, out)?;
                    }
                    return Ok(());
                }
                RuleStep::Split | RuleStep::Next | RuleStep::Join => {
                    branch.settle_claims();
                    branch.withheld.bracket(step, branch.state.to_mut());
                    if matches!(step, RuleStep::Join) && rests_before(rest.first()) {
                        return self.follow_at_rest(tried, rest, &branch, out);
                    }
                }
                RuleStep::Choose(variables) => {
                    let is_unbound = |&(slot, _): &(usize, SortId)| branch.bindings[slot].is_none();
                    let unbound: Vec<_> = variables.iter().copied().filter(is_unbound).collect();
                    if let Some((slot, class)) = self.opaque_variable(&unbound) {
                        // This step runs again, for the other variables.
                        let steps = &steps[index..];
                        return self.follow_opaque_values(tried, steps, &branch, slot, class, out);
                    }
                    if !unbound.is_empty() {
                        return self.follow_choices(tried, rest, &branch, &unbound, out);
                    }
                }
            }
        }
        self.finish(tried, branch, out)
    }

    /// Notes that `guard` failed. Returns whether the branch goes on regardless, which it does when
    /// the engine probes and no other guard has failed.
    fn survives_miss(&self, branch: &mut Branch<D::Value>, guard: Span) -> bool {
        self.probing && *branch.missed.get_or_insert(guard) == guard
    }

    /// Runs `evaluate` on the branch's bindings. Where another guard may be the reason why it has
    /// no answer, the result is `None` rather than a stop.
    fn tolerantly<T>(
        &mut self,
        branch: &mut Branch<D::Value>,
        evaluate: impl FnOnce(&mut Self, &mut Bindings<D::Value>) -> Run<T>,
    ) -> Run<Option<T>> {
        let has_missed = branch.missed.is_some();
        let reserve = if has_missed { self.fuel.saturating_sub(STEPS_AFTER_A_MISS) } else { 0 };
        self.fuel -= reserve;
        let result = evaluate(self, &mut branch.bindings);
        self.fuel += reserve;

        match result {
            Ok(value) => Ok(Some(value)),
            Err(stop) if has_missed && *stop != Stop::Infeasible => Ok(None),
            Err(stop) if matches!(*stop, Stop::Stuck { .. } | Stop::Unbound) => {
                branch.stuck.get_or_insert(stop);
                Ok(None)
            }
            Err(stop) => Err(stop),
        }
    }

    /// The quick way to take a token: most places hold one, which a variable takes with nothing to
    /// decide. Returns whether that was the case.
    #[inline]
    fn take_only_token(
        &mut self,
        positions: &Range<usize>,
        pattern: &RulePattern,
        is_read: bool,
        branch: &mut Branch<D::Value>,
    ) -> bool {
        let RulePattern::Bind(variable) = *pattern else { return false };
        let position = positions.start;
        if positions.len() != 1 || branch.has_claimed(position) {
            return false;
        }
        self.fuel = self.fuel.saturating_sub(1);
        branch.bindings[variable] = Some(branch.state.tokens[position].value.clone());
        branch.claims.push(Claim { position, is_read });
        true
    }

    /// Matches `pattern` with the token that the domain has `made_up`, if any, and with each
    /// different token at `positions` that is not claimed.
    fn match_tokens(
        &mut self,
        made_up: Option<D::Value>,
        positions: Range<usize>,
        pattern: &RulePattern,
        is_read: bool,
        branch: &mut Branch<D::Value>,
    ) -> Run<Vec<TokenMatch<D::Value>>> {
        let mut matches = Vec::new();
        if let Some(value) = made_up
            && let Some(bindings) = self.match_token(pattern, &value, branch)?
        {
            matches.push(TokenMatch { bindings, claim: None });
        }

        // Equal tokens are neighbours, and would give the same firings.
        let mut previous = None;
        for position in positions {
            let value = branch.state.tokens[position].value.clone();
            if branch.has_claimed(position) || previous.as_ref() == Some(&value) {
                continue;
            }
            self.fuel = self.fuel.saturating_sub(1);
            if let Some(bindings) = self.match_token(pattern, &value, branch)? {
                matches.push(TokenMatch { bindings, claim: Some(Claim { position, is_read }) });
            }
            previous = Some(value);
        }
        Ok(matches)
    }

    /// The branch's bindings after matching a token, unless the match surely fails.
    fn match_token(
        &mut self,
        pattern: &RulePattern,
        value: &D::Value,
        branch: &mut Branch<D::Value>,
    ) -> Run<Option<Bindings<D::Value>>> {
        let mut bindings = branch.bindings.clone();
        let matched = self.tolerantly(branch, |engine, _| {
            engine.matches(pattern, value, &mut bindings, Sameness::Equality)
        })?;
        Ok(if matched == Some(false) { None } else { Some(bindings) })
    }

    /// Runs `rest` on a copy of the branch for each match but the last. The branch itself takes the
    /// last match, which saves a copy, and the caller goes on with it.
    fn follow_matches(
        &mut self,
        tried: &AxiomTry<D::Value>,
        rest: &[RuleStep],
        mut matches: Vec<TokenMatch<D::Value>>,
        branch: &mut Branch<D::Value>,
        out: &mut Firings<D::Value>,
    ) -> Run<()> {
        let Some(last) = matches.pop() else { return Ok(()) };
        for TokenMatch { bindings, claim } in matches {
            let mut copy = Branch { bindings, ..branch.clone() };
            copy.claims.extend(claim);
            self.follow(tried, rest, copy, out)?;
        }
        branch.bindings = last.bindings;
        branch.claims.extend(last.claim);
        Ok(())
    }

    /// Lets internal transitions fire, and runs `rest` from each stable state.
    fn follow_at_rest(
        &mut self,
        tried: &AxiomTry<D::Value>,
        rest: &[RuleStep],
        branch: &Branch<D::Value>,
        out: &mut Firings<D::Value>,
    ) -> Run<()> {
        let so_far =
            Firing { fired: branch.fired.clone(), ..Firing::idle(branch.state.as_ref().clone()) };
        for Firing { state, fired, .. } in self.stabilise(so_far, None)? {
            let rested = Branch { state: Cow::Owned(state), fired, ..branch.clone() };
            self.follow(tried, rest, rested, out)?;
        }
        Ok(())
    }

    /// The slot and class of the first variable of an opaque sort, unless the domain chooses such
    /// values itself.
    fn opaque_variable(&self, variables: &[(usize, SortId)]) -> Option<(usize, ClassId)> {
        if D::has_any_object(self) {
            return None;
        }
        variables.iter().find_map(|&(slot, sort)| Some((slot, self.spec.opaque_class(sort)?)))
    }

    /// Runs `steps` with a new value of an opaque class in `slot`, and then with each value of that
    /// class that there has been.
    fn follow_opaque_values(
        &mut self,
        tried: &AxiomTry<D::Value>,
        steps: &[RuleStep],
        branch: &Branch<D::Value>,
        slot: usize,
        class: ClassId,
        out: &mut Firings<D::Value>,
    ) -> Run<()> {
        let mut with_new = branch.clone();
        let state = with_new.state.to_mut();
        let new = state.next_anonymous();
        state.add_object(new, class);
        with_new.bindings[slot] = Some(D::constant(&Value::Object(new)));
        self.follow(tried, steps, with_new, out)?;

        for (known, known_class) in branch.state.objects() {
            if known_class == class {
                let mut with_known = branch.clone();
                with_known.bindings[slot] = Some(D::constant(&Value::Object(known)));
                self.follow(tried, steps, with_known, out)?;
            }
        }
        Ok(())
    }

    /// Runs `rest` with each list of values that the domain chooses for `variables`.
    fn follow_choices(
        &mut self,
        tried: &AxiomTry<D::Value>,
        rest: &[RuleStep],
        branch: &Branch<D::Value>,
        variables: &[(usize, SortId)],
        out: &mut Firings<D::Value>,
    ) -> Run<()> {
        // The domain can solve only the conditions that come next, which do not touch the state.
        let is_condition =
            |step: &&RuleStep| matches!(step, RuleStep::Test { .. } | RuleStep::Match { .. });
        let conditions = &rest[..rest.iter().take_while(is_condition).count()];
        let objects = branch.state.objects().collect();

        for values in D::choose(self, variables, conditions, &branch.bindings, objects)? {
            let mut chosen = branch.clone();
            for (&(slot, _), value) in variables.iter().zip(values) {
                chosen.bindings[slot] = Some(value);
            }
            self.follow(tried, rest, chosen, out)?;
        }
        Ok(())
    }

    /// Makes the call of a synchronisation, and returns a branch for each firing whose results
    /// match the call's patterns. `rests` says whether the callee comes to rest afterwards.
    fn synchronise<'a>(
        &mut self,
        call: &schedule::RuleCall,
        rests: bool,
        branch: &mut Branch<'a, D::Value>,
    ) -> Run<Vec<Branch<'a, D::Value>>> {
        let method = &self.spec.methods[call.method];
        branch.settle_claims();

        let mut given = Vec::new();
        for argument in &call.arguments {
            given.push(match argument {
                RuleArgument::Input(term) => Some(self.evaluate(term, &branch.bindings)?),
                RuleArgument::Output(_) => None,
            });
        }
        let receiver = match &call.receiver {
            RuleArgument::Input(term) => self.evaluate(term, &branch.bindings)?,
            // The call creates its receiver.
            RuleArgument::Output(_) => {
                match D::any_results(self, &[self.spec.classes[method.class].sort])? {
                    Some(mut made_up) => made_up.remove(0),
                    None => D::constant(&Value::Object(branch.state.to_mut().next_anonymous())),
                }
            }
        };

        let mut branches = Vec::new();
        for firing in self.callee_firings(&branch.state, &receiver, call, given, rests)? {
            let mut bindings = branch.bindings.clone();
            if !self.match_results(call, &receiver, &firing.arguments, &mut bindings)? {
                continue;
            }
            self.fuel = self.fuel.saturating_sub(firing.fired.len() as u64 / AXIOMS_PER_STEP);
            self.spend(|| (method.name.clone(), call.guard))?;

            branches.push(Branch {
                fired: branch.fired.iter().copied().chain(firing.fired).collect(),
                withheld: branch.withheld.clone(),
                ..Branch::new(bindings, Cow::Owned(firing.state))
            });
        }
        Ok(branches)
    }

    /// The firings of the method that a synchronisation calls. If the domain ignores callees, there
    /// is one firing, with made-up results.
    fn callee_firings(
        &mut self,
        state: &State<D::Value>,
        receiver: &D::Value,
        call: &schedule::RuleCall,
        given: Vec<Option<D::Value>>,
        rests: bool,
    ) -> Run<Firings<D::Value>> {
        let sorts = &self.spec.methods[call.method].parameters;
        if let Some(mut arguments) = D::any_results(self, sorts)? {
            for (argument, input) in arguments.iter_mut().zip(given) {
                if let Some(input) = input {
                    *argument = input;
                }
            }
            return Ok(vec![Firing { arguments, ..Firing::idle(state.clone()) }]);
        }

        let Some(&Value::Object(object)) = D::as_ground(receiver) else { return Ok(Vec::new()) };
        let firings = self.invoke(state, object, call.method, &given)?;
        if !rests {
            return Ok(firings);
        }
        let mut rested = Vec::new();
        for firing in firings {
            rested.extend(self.stabilise(firing, Some(object))?);
        }
        Ok(rested)
    }

    /// Matches the receiver and arguments of a callee's firing with the call's output patterns.
    fn match_results(
        &mut self,
        call: &schedule::RuleCall,
        receiver: &D::Value,
        arguments: &[D::Value],
        bindings: &mut Bindings<D::Value>,
    ) -> Run<bool> {
        let pairs = call.arguments.iter().zip(arguments);
        for (argument, value) in std::iter::once((&call.receiver, receiver)).chain(pairs) {
            if let RuleArgument::Output(pattern) = argument
                && !self.matches(pattern, value, bindings, Sameness::Equality)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Ends a branch that has run all its steps. It computes the results, records the attempt, and
    /// adds a firing unless a guard failed.
    fn finish(
        &mut self,
        tried: &AxiomTry<D::Value>,
        mut branch: Branch<D::Value>,
        out: &mut Firings<D::Value>,
    ) -> Run<()> {
        let mut arguments = tried.given.to_vec();
        for (argument, term) in arguments.iter_mut().zip(&tried.axiom.arguments) {
            if argument.is_none() && tried.usage == AxiomUse::Fire {
                *argument = self
                    .tolerantly(&mut branch, |engine, bindings| engine.evaluate(term, bindings))?;
            }
        }

        if branch.missed.is_some() {
            self.record_attempt(tried, branch.missed, &arguments);
            return Ok(());
        }
        if let Some(stuck) = branch.stuck.take() {
            return Err(stuck);
        }

        branch.settle_claims();
        let mut state = branch.state.into_owned();
        for arc in &tried.axiom.post {
            let token = self.evaluate(&arc.token, &branch.bindings)?;
            state.put(tried.object, arc.place, token);
        }
        self.record_attempt(tried, None, &arguments);

        let method = &self.spec.methods[tried.axiom.method];
        if method.kind == MethodKind::Destruction {
            state.destroy(tried.object);
        }
        self.fuel = self.fuel.saturating_sub(state.tokens.len() as u64 / TOKENS_PER_STEP);
        if state.tokens.len() > limits::TOKENS {
            let limit = limits::TOKENS as u64;
            return Err(Stop::limit("tokens", limit, method.name.clone(), tried.axiom.span));
        }

        let mut fired = branch.fired;
        fired.insert(0, tried.id);
        out.push(Firing { state, arguments: arguments.into_iter().flatten().collect(), fired });
        Ok(())
    }

    /// Records how a branch ended, if the engine probes.
    fn record_attempt(
        &mut self,
        tried: &AxiomTry<D::Value>,
        missed: Option<Span>,
        arguments: &[Option<D::Value>],
    ) {
        if self.probing {
            self.attempts.push(AxiomAttempt {
                axiom: tried.id,
                missed,
                marks: self.marks[tried.first_mark..].to_vec(),
                arguments: arguments.to_vec(),
                outermost: self.active.len() <= 1 && self.stabilising == 0,
            });
        }
    }
}
