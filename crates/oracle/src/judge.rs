//! Runs one script on the program, and judges each reply.
//!
//! Calls go out in batches. A batch ends at the first call that the specification lets go more than one way,
//! since what may be called next depends on how it went. It also ends before a call that rests on an assumption,
//! which an earlier fault may have made false.

use std::collections::VecDeque;

use pertinent_semantics::instance::Instance;
use pertinent_semantics::{Call, Firing, Model, Run, State, Stop, Test, is_anonymous};
use pertinent_spec::{AxiomId, MethodId, MethodKind, ObjectId, Spec, Value};
use pertinent_syntax::Diagnostic;
use rustc_hash::FxHashSet;

use crate::handles::Handles;
use crate::ownership::moves;
use crate::script::{Line, scripts, siblings};
use crate::skim::Skim;
use crate::{Answer, Observed, Reply, Subject};

/// States that are tracked at once. A script stops where it would pass that, since no call could be judged.
const TRACKED: usize = 256;

/// A call that was made.
#[derive(Clone, Debug)]
pub struct Made {
    /// With its inputs alone.
    pub call: Call<Option<Value>>,
    pub reply: Reply,
    /// The event that the specification allows here, and whether it fires or is refused.
    pub event: (Call, bool),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    /// It refused a call that the specification allows.
    Refused,
    /// It did not refuse a call for which the specification allows no result.
    Accepted,
    WrongResult,
    /// It refused, but not in the way that is listed.
    WrongRefusal,
    /// It raised an exception that is no refusal.
    Raised,
    Crashed,
}

/// What the specification allows for one call, in the states that it may be in.
#[derive(Clone, Debug, Default)]
pub struct Allowed {
    pub firings: Vec<Firing>,
    /// The states in which the call is refused.
    pub refusing: Vec<State>,
    /// The entries under `Refusals` that apply.
    pub refusals: Vec<AxiomId>,
    /// In some state none applies, so that what the binding lists is a refusal.
    pub as_listed: bool,
    /// Every firing is known.
    pub complete: bool,
    pub before: Vec<State>,
}

#[derive(Clone, Debug)]
pub(crate) enum Ending {
    Passed,
    Failed(Fault, Box<Allowed>),
    TimedOut,
    /// The specification gave no answer.
    Unresolved(Box<Stop>),
}

/// The calls of one run on one set of objects.
#[derive(Clone, Debug)]
pub struct Trace {
    pub made: Vec<Made>,
    pub names: Vec<String>,
    pub(crate) ending: Ending,
    /// A call went another allowed way than the test had it, or could not be made.
    pub(crate) diverted: bool,
    /// For a test of a data type that did not pass.
    pub observed: Option<Box<Observed>>,
}

impl Trace {
    /// A test that makes the same calls.
    pub fn test(&self, model: &Model) -> Test {
        if let Some(Observed { instance, .. }) = self.observed.as_deref() {
            let claim = instance.observations(model.spec).into_iter().next().unwrap_or(instance.claim.clone());
            return Test::of_instance(Instance { claim, contexts: Vec::new(), ..instance.clone() });
        }
        let test = Test::of_calls(self.made.iter().map(|made| made.event.clone()).collect(), self.names.clone());
        Test { expected: model.satisfies(&test.formula).unwrap_or(test.expected), ..test }
    }
}

/// A call as it goes if the program does what the test has in mind.
#[derive(Clone, Debug)]
pub struct Rehearsed {
    pub call: Call<Option<Value>>,
    /// `None` if it is refused.
    pub results: Option<Vec<Value>>,
    pub allowed: Allowed,
}

/// The runs that a test makes of a right program, each on new objects. `subject` is asked only how it is called.
pub fn rehearse<S: Subject>(model: &Model, subject: &mut S, test: &Test) -> Run<Vec<Vec<Rehearsed>>> {
    let (mut runs, mut pending) = (Vec::new(), VecDeque::from(scripts(&test.formula)));
    while let Some(script) = pending.pop_front() {
        let mut judge = Judge::new(model, subject, &test.names);
        runs.push(judge.rehearse(&script)?);
        pending.extend(judge.deferred);
    }
    Ok(runs)
}

/// May an earlier fault have made a call of this method unsafe?
pub(crate) fn rests_on_assumption(spec: &Spec, method: MethodId) -> bool {
    let method = &spec.methods[method];
    let calls_others = method.axioms.iter().any(|&axiom| spec.axioms[axiom].synchronisation.is_some());
    method.has_partial_contract() || (calls_others && spec.methods.iter().any(|other| other.has_partial_contract()))
}

struct Planned<'t> {
    written: &'t Call,
    call: Call<Option<Value>>,
    allowed: Allowed,
    /// It can go only one way, so that the states after it are known already.
    foreseen: bool,
}

pub(crate) struct Judge<'a, 't, S> {
    model: &'a Model<'a>,
    subject: &'a mut S,
    states: Vec<State>,
    /// The states are all that the specification could be in.
    exact: bool,
    handles: Handles,
    /// Objects that calls have taken for good.
    moved: Vec<ObjectId>,
    made: Vec<Made>,
    diverted: bool,
    /// The script was given up, with too many states possible.
    pub cut_short: bool,
    /// Calls that may still be made.
    pub allowance: usize,
    /// Asides that need objects of their own.
    pub deferred: Vec<Vec<Line<'t>>>,
    /// See [`Test::foreseen`].
    pub foreseen: Option<&'t [bool]>,
    /// Calls that have been made and not yet judged, with their replies.
    early: VecDeque<(Call<Option<Value>>, Answer)>,
    /// No other call can be made.
    is_over: bool,
}

impl<'a, 't, S: Subject> Judge<'a, 't, S> {
    pub(crate) fn new(model: &'a Model<'a>, subject: &'a mut S, names: &[String]) -> Self {
        let (states, moved, made, deferred) = Default::default();
        Judge {
            model,
            subject,
            states,
            exact: true,
            handles: Handles::new(names),
            moved,
            made,
            diverted: false,
            cut_short: false,
            allowance: usize::MAX,
            deferred,
            foreseen: None,
            early: VecDeque::new(),
            is_over: false,
        }
    }

    pub(crate) fn run(&mut self, script: &[Line<'t>], isolated: bool) -> Result<Trace, Diagnostic> {
        self.subject.begin(isolated)?;
        let ending = self.follow(script);
        let ended = self.subject.end();
        let ending = ending?;
        if let Some(doubt) = self.subject.doubt().filter(|_| matches!(ending, Ending::Failed(..))) {
            return Err(doubt);
        }
        // A fault may well leave too much in disorder for the tear-down.
        if matches!(ending, Ending::Passed) {
            ended?;
        }
        Ok(self.trace(ending))
    }

    /// Judges a run that has been made already, and whose objects are gone.
    pub(crate) fn review(
        &mut self,
        script: &[Line<'t>],
        skim: Skim,
        replies: Vec<Answer>,
    ) -> Result<Trace, Diagnostic> {
        (self.early, self.is_over) = (skim.calls.into_iter().zip(replies).collect(), true);
        let ending = self.follow(script)?;
        Ok(self.trace(ending))
    }

    fn trace(&mut self, ending: Ending) -> Trace {
        let (made, names) = (std::mem::take(&mut self.made), self.handles.namer.names.clone());
        Trace { made, names, ending, diverted: self.diverted, observed: None }
    }

    /// Makes foreseen calls for as long as each reply is the expected one, and returns whether all were. If not, the
    /// replies are left to be judged.
    fn skim(&mut self, skim: Skim<'t>) -> Result<bool, Diagnostic> {
        let (mut replies, mut is_plain) = (Vec::with_capacity(skim.calls.len()), skim.calls.len() <= self.allowance);
        while is_plain && replies.len() < skim.calls.len() {
            let (start, rest) = (replies.len(), &skim.calls[replies.len()..]);
            let most = rest.iter().take(self.subject.batch()).skip(1);
            let count = 1 + most.take_while(|call| !rests_on_assumption(self.model.spec, call.method)).count();
            replies.extend(self.subject.perform(&rest[..count])?);
            is_plain = skim.expects(self.model, start, &replies[start..]);
        }
        let answered = skim.calls.into_iter().zip(replies);
        if !is_plain {
            self.early = answered.collect();
            return Ok(false);
        }
        for ((call, reply), (written, fires)) in answered.zip(skim.events) {
            self.made.push(Made { call, reply: reply?, event: (written.clone(), fires) });
        }
        Ok(true)
    }

    /// The replies to some calls, of which the first may have been made already.
    fn perform(&mut self, calls: &[Call<Option<Value>>]) -> Result<Vec<Answer>, Diagnostic> {
        let early = self.early.drain(..calls.len().min(self.early.len()));
        let mut replies: Vec<_> = early.map(|(_, reply)| reply).collect();
        let has_stopped =
            self.is_over || matches!(replies.last(), Some(Err(_) | Ok(Reply::Crashed(_) | Reply::TimedOut)));
        if replies.len() < calls.len() && !has_stopped {
            replies.extend(self.subject.perform(&calls[replies.len()..])?);
        }
        Ok(replies)
    }

    fn follow(&mut self, script: &[Line<'t>]) -> Result<Ending, Diagnostic> {
        if let Some(skim) = self.foreseen.and_then(|fires| Skim::of(self.model, self.subject, script, fires))
            && self.skim(skim)?
        {
            return Ok(Ending::Passed);
        }
        match self.model.engine().start() {
            Ok(states) => self.states = states,
            Err(stop) => return Ok(Ending::Unresolved(stop)),
        }
        let mut next = 0;
        while next < script.len() {
            let mut batch = Vec::new();
            let planned = self.plan_batch(script, &mut next, &mut batch);
            let calls: Vec<_> = batch.iter().map(|planned: &Planned| self.handles.to_program(&planned.call)).collect();
            // No reply is ever put down to another call than its own.
            if calls.iter().zip(&self.early).any(|(call, (made, _))| call != made) {
                self.diverted = true;
                break;
            }
            for (planned, reply) in batch.into_iter().zip(self.perform(&calls)?) {
                match self.judge(planned, reply?) {
                    Ok(None) => {}
                    Ok(Some(ending)) => return Ok(ending),
                    Err(stop) => return Ok(Ending::Unresolved(stop)),
                }
            }
            if let Err(stop) = planned {
                return Ok(Ending::Unresolved(stop));
            }
        }
        Ok(Ending::Passed)
    }

    fn rehearse(&mut self, script: &[Line<'t>]) -> Run<Vec<Rehearsed>> {
        let (mut run, mut next) = (Vec::new(), 0);
        self.states = self.model.engine().start()?;
        while next < script.len() {
            let mut batch = Vec::new();
            self.plan_batch(script, &mut next, &mut batch)?;
            for planned in batch {
                let firings = &planned.allowed.firings;
                let is_written = |firing: &&Firing| firing.arguments == planned.written.arguments;
                let is_new = |firing: &&Firing| firing.arguments.iter().flat_map(Value::objects).any(is_anonymous);
                let chosen = firings.iter().find(is_written).or(firings.iter().find(is_new)).or(firings.first());
                let mut results: Option<Vec<Value>> = chosen.map(|firing| {
                    let open =
                        firing.arguments.iter().zip(&planned.call.arguments).filter(|(_, given)| given.is_none());
                    open.map(|(value, _)| value.clone()).collect()
                });
                if let Some(results) = &mut results {
                    let full = self.completed(&planned, results);
                    self.handles.forget_anonymous();
                    self.allows(&planned, &full)?;
                }
                run.push(Rehearsed { call: planned.call, results, allowed: planned.allowed });
            }
        }
        Ok(run)
    }

    /// The call with its results left open, on the method of the object's own class if that is bound.
    fn opened(&self, call: &Call) -> Option<Call<Option<Value>>> {
        let own = self.states[0].class_of(call.object).and_then(|class| self.model.spec.dispatch(class, call.method));
        let (method, results) =
            own.into_iter().chain([call.method]).find_map(|method| Some((method, self.subject.results(method)?)))?;
        Some(Call { method, ..call.map(|at, value| (!results[at]).then(|| self.handles.current(value))) })
    }

    fn can_be_made(&self, call: &Call<Option<Value>>) -> bool {
        let creates = self.model.spec.methods[call.method].kind == MethodKind::Creation;
        self.states.iter().all(|state| {
            let mut passed =
                call.arguments.iter().flatten().filter(|value| value.holds_objects()).flat_map(Value::objects);
            passed.all(|object| state.class_of(object).is_some())
                && if creates { !state.knows(call.object) } else { state.class_of(call.object).is_some() }
        })
    }

    fn plan_batch(&mut self, script: &[Line<'t>], next: &mut usize, batch: &mut Vec<Planned<'t>>) -> Run<()> {
        while let Some(&Line { call: written, aside }) =
            script.get(*next).filter(|_| batch.len() < self.subject.batch())
        {
            if self.states.len() > TRACKED {
                (*next, self.cut_short) = (script.len(), true);
                break;
            }
            if !batch.is_empty() && rests_on_assumption(self.model.spec, written.method) {
                break;
            }
            *next += 1;
            let Some(call) = self.opened(written).filter(|call| self.can_be_made(call)) else { continue };
            // Events that differ only in their results are one call.
            if call.arguments.contains(&None)
                && siblings(script, *next - 1).any(|line| self.opened(line.call).as_ref() == Some(&call))
            {
                continue;
            }
            let moves = moves(&call, &self.subject.passing(call.method), &self.moved);
            let Some((moves, allowed)) = moves.zip(self.allowed(&call)?) else {
                self.diverted = true;
                continue;
            };
            let mut involved = allowed.firings.iter().flat_map(|firing| &firing.arguments).flat_map(Value::objects);
            if !self.moved.is_empty() && involved.any(|object| self.moved.contains(&object)) {
                let method = &self.model.spec.methods[call.method];
                return Err(Box::new(Stop::Moved { method: method.name.clone(), span: method.span }));
            }
            let spoils = !allowed.refusing.is_empty() && !self.subject.survives_refusal(call.method);
            if aside
                && (spoils
                    || !moves.is_empty()
                    || !allowed.complete
                    || allowed.firings.iter().any(|firing| !allowed.before.contains(&firing.state)))
            {
                let prefix = script[..*next - 1].iter().copied().filter(|line| !line.aside);
                // Once the program has gone another way, this is not the call that the test had in mind.
                self.deferred
                    .extend((!self.diverted).then(|| prefix.chain([Line { call: written, aside: false }]).collect()));
                continue;
            }
            let hands_out = |firing: &Firing| {
                firing
                    .arguments
                    .iter()
                    .any(|value| value.holds_objects() && value.objects().into_iter().any(is_anonymous))
            };
            let foreseen = allowed.complete
                && allowed.firings.first().is_none_or(|first| {
                    allowed.refusing.is_empty()
                        && !hands_out(first)
                        && allowed.firings.iter().all(|other| other.arguments == first.arguments)
                })
                && (allowed.refusals.is_empty() || allowed.before.len() == 1);
            if foreseen && !allowed.firings.is_empty() {
                self.advance(&allowed.firings);
            }
            self.moved.extend(moves);
            batch.push(Planned { written, call, allowed, foreseen });
            self.allowance -= 1;
            if spoils || self.allowance == 0 {
                *next = script.len();
            }
            if !foreseen {
                break;
            }
        }
        Ok(())
    }

    fn advance(&mut self, firings: &[Firing]) {
        let mut seen = FxHashSet::default();
        self.states = firings
            .iter()
            .map(|firing| &firing.state)
            .filter(|&state| firings.len() == 1 || seen.insert(state))
            .cloned()
            .collect();
    }

    /// `None` if the call has no contract in one of the possible states.
    fn allowed(&self, call: &Call<Option<Value>>) -> Run<Option<Allowed>> {
        let mut allowed = Allowed { complete: true, before: self.states.clone(), ..Allowed::default() };
        for state in &self.states {
            let mut outcome = self.model.engine().step(state, call)?;
            if !outcome.admissible {
                return Ok(None);
            }
            if outcome.firings.is_empty() {
                let refusals = self.model.engine().refusals(state, call)?;
                allowed.as_listed |= refusals.is_empty();
                allowed.refusals.extend(refusals);
                allowed.refusing.push(state.clone());
            }
            allowed.complete &= outcome.complete;
            allowed.firings.append(&mut outcome.firings);
        }
        Ok(Some(allowed))
    }

    /// The call with what the program returned, its new objects named as the test names them and its fractions
    /// made exact.
    fn completed(&mut self, planned: &Planned, results: &mut [Value]) -> Call {
        let (model, allowed) = (self.model, &planned.allowed);
        let outputs = (0..planned.call.arguments.len()).filter(|&at| planned.call.arguments[at].is_none());
        for (at, value) in outputs.zip(results.iter_mut()) {
            let sort = model.spec.methods[planned.call.method].parameters[at];
            *value = model.snapped(sort, value, allowed.firings.iter().map(|firing| &firing.arguments[at]));
            if value.holds_objects() {
                *value =
                    self.handles.receive(model.spec, &allowed.before[0], sort, value, &planned.written.arguments[at]);
            }
        }
        let mut results = results.iter();
        planned.call.map(|at, given| {
            given.as_ref().or_else(|| results.next()).unwrap_or(&planned.written.arguments[at]).clone()
        })
    }

    /// Whether the specification allows a call with these results. If so, the states advance by them.
    fn allows(&mut self, planned: &Planned, full: &Call) -> Run<bool> {
        let (model, allowed) = (self.model, &planned.allowed);
        if planned.foreseen {
            let Some(expected) = allowed.firings.first() else { return Ok(false) };
            for ((actual, expected), &sort) in
                full.arguments.iter().zip(&expected.arguments).zip(&model.spec.methods[full.method].parameters)
            {
                if actual != expected && !model.engine().same(sort, actual, expected)? {
                    return Ok(false);
                }
            }
            return Ok(true);
        }
        let mut firings = Vec::new();
        for state in &allowed.before {
            let mut outcome = model.perform(state, full)?;
            self.exact &= outcome.complete;
            firings.append(&mut outcome.firings);
        }
        if !firings.is_empty() {
            self.advance(&firings);
        }
        Ok(!firings.is_empty())
    }

    fn judge(&mut self, planned: Planned, mut reply: Reply) -> Run<Option<Ending>> {
        let (spec, allowed) = (self.model.spec, &planned.allowed);
        let may_refuse = !allowed.refusing.is_empty();
        let mut happened = None;
        let fault = match &mut reply {
            Reply::TimedOut => None,
            Reply::Crashed(_) => Some(Fault::Crashed),
            Reply::Returned(results) => {
                let full = self.completed(&planned, results);
                happened = self.allows(&planned, &full)?.then_some(full);
                happened.is_none().then_some(if allowed.firings.is_empty() {
                    Fault::Accepted
                } else {
                    Fault::WrongResult
                })
            }
            Reply::Unfit(_) => Some(if allowed.firings.is_empty() { Fault::Accepted } else { Fault::WrongResult }),
            Reply::Declined(_) if may_refuse => (!allowed.as_listed).then_some(Fault::WrongRefusal),
            Reply::Declined(_) => Some(Fault::Refused),
            Reply::Raised(exception) => {
                let names = |refusals: &[AxiomId]| {
                    refusals.iter().any(|&refusal| {
                        spec.axioms[refusal].raises.as_ref().is_some_and(|name| exception.matches.contains(name))
                    })
                };
                match (may_refuse, exception.listed || names(&spec.methods[planned.call.method].refusals)) {
                    (true, _) if names(&allowed.refusals) || (allowed.as_listed && exception.listed) => None,
                    (true, _) => Some(Fault::WrongRefusal),
                    (false, true) => Some(Fault::Refused),
                    (false, false) => Some(Fault::Raised),
                }
            }
        };
        if fault.is_none() && happened.is_none() && !planned.foreseen && may_refuse {
            self.states.clone_from(&allowed.refusing);
        }
        let written = Call { method: planned.call.method, ..planned.written.clone() };
        self.diverted |=
            !planned.foreseen && happened.as_ref().map_or(!allowed.firings.is_empty(), |full| *full != written);
        let event = match (happened, allowed.firings.first().filter(|_| fault.is_some() || !may_refuse)) {
            (Some(full), _) => (full, true),
            (None, Some(firing)) if !firing.arguments.iter().flat_map(Value::objects).any(is_anonymous) => {
                (Call { arguments: firing.arguments.clone(), ..written }, true)
            }
            (None, firing) => (written, firing.is_some()),
        };
        // With firings missing, only a result that was put to the specification itself is sure to be wrong.
        let is_certain = allowed.complete || !allowed.firings.is_empty() || matches!(reply, Reply::Returned(_));
        let timed_out = reply == Reply::TimedOut;
        self.made.push(Made { call: planned.call, reply, event });
        Ok(match fault {
            None => timed_out.then_some(Ending::TimedOut),
            Some(fault) if (self.exact && is_certain) || fault == Fault::Crashed => {
                Some(Ending::Failed(fault, Box::new(planned.allowed)))
            }
            Some(_) => Some(Ending::Unresolved(Box::new(Stop::TooManyChoices))),
        })
    }
}
