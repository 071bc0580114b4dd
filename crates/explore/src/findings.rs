//! Keeps the violations of contracts that a search has confirmed, each once, and reports them.
//!
//! A violation is *doubtful* if it is an exception that could come from a wrong guess at a type, or
//! from something that containment has denied. A doubtful one is listed apart and fails no run. The
//! search goes on looking for a sure one to take its place.

use pertinent_binding::Language;
use pertinent_binding::protocol::{ExceptionKind, Raised, SourcePosition};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::call::{Guess, followed_by, has_guesses};
use crate::case::ContractCase;
use crate::contract::ContractRule;
use crate::reply::is_same_exception;
use crate::shrink::{confirm, shrink};
use crate::{
    Contract, ContractRole, ContractViolation, ExploredCall, ExploredReply, Fallible, Runner,
};

/// So many suspicions of one kind are looked into. Each costs runs outside the budget, and one that
/// has come to nothing this often is likely to do so again.
const MOST_ATTEMPTS: usize = 4;
/// The search stops looking into suspicions after so many violations, more than a user would read.
const MOST_VIOLATIONS: usize = 30;

/// What tells one violation from another during the search.
#[derive(Clone, PartialEq, Eq, Hash)]
struct ViolationKey {
    contract: Contract,
    /// The operation of the last call, where that matters.
    operation: Option<usize>,
    /// The type and the place of the last call's exception, where that matters.
    exception: Option<(String, Option<SourcePosition>)>,
}

impl ViolationKey {
    fn of(case: &ContractCase, last_reply: &ExploredReply) -> ViolationKey {
        let contract = case.contract();
        let raised = if contract == Contract::Against { None } else { last_reply.raised() };

        let goes_by_operation =
            matches!(contract, Contract::Crash | Contract::Invariant | Contract::Against)
                || raised.is_some_and(|raised| raised.place.is_none());
        ViolationKey {
            contract,
            operation: goes_by_operation.then_some(case.last_call().operation),
            exception: raised.map(|raised| (raised.r#type.clone(), raised.place.clone())),
        }
    }
}

/// A violation that has been confirmed and shrunk.
struct Confirmed {
    key: ViolationKey,
    case: ContractCase,
    last_reply: ExploredReply,
}

/// What several violations have in common if one fault explains them. Only the first is reported.
#[derive(PartialEq)]
enum RootCause {
    /// One exception can break several contracts.
    Exception {
        r#type: String,
        place: SourcePosition,
    },
    /// Several observers can show the one wrong state that these operations have led to.
    State(Vec<usize>),
    Call {
        contract: Contract,
        operation: usize,
    },
}

impl Confirmed {
    fn root_cause(&self) -> RootCause {
        let case = &self.case;
        let contract = case.contract();
        let set_up = &case.calls[..case.start()];

        if contract == Contract::Against {
            if case.last_call().arguments.is_empty() && set_up.len() > 1 {
                return RootCause::State(set_up.iter().map(|call| call.operation).collect());
            }
        } else if let Some(Raised { r#type, place: Some(place), .. }) = self.last_reply.raised() {
            return RootCause::Exception { r#type: r#type.clone(), place: place.clone() };
        }
        RootCause::Call { contract, operation: case.last_call().operation }
    }
}

/// Evidence that a guess is right: some call has returned after it was made.
#[derive(PartialEq, Eq, Hash)]
struct WorkingGuess {
    /// The operation that has returned, and how many objects it was passed.
    returning_operation: usize,
    passed_objects: usize,
    /// The operation whose argument was guessed.
    guessed_operation: usize,
    guess: Guess,
}

impl WorkingGuess {
    /// What the return of `last` would show, for each guess in some calls.
    fn all<'c>(
        calls: impl Iterator<Item = &'c ExploredCall>,
        last: &ExploredCall,
    ) -> impl Iterator<Item = WorkingGuess> {
        let returning_operation = last.operation;
        let passed_objects = last.passed().count();
        calls.flat_map(move |call| {
            call.guesses.iter().map(move |guess| WorkingGuess {
                returning_operation,
                passed_objects,
                guessed_operation: call.operation,
                guess: guess.clone(),
            })
        })
    }
}

/// The violations to report, each list with its shortest listing first.
#[derive(Default)]
pub(crate) struct ReportedViolations {
    pub findings: Vec<ContractViolation>,
    pub doubts: Vec<ContractViolation>,
}

pub(crate) struct Violations {
    unchecked: Vec<Contract>,
    /// The program may then lack a connection or a file that it counts on.
    was_denied_in_loading: bool,
    /// How often each kind of suspicion has been looked into.
    attempts: FxHashMap<ViolationKey, usize>,
    confirmed: Vec<Confirmed>,
    working_guesses: FxHashSet<WorkingGuess>,
    /// The numbers of items at which the contract about lengths has held.
    right_lengths: FxHashSet<usize>,
}

impl Violations {
    pub fn new(unchecked: &[Contract], was_denied_in_loading: bool) -> Self {
        Violations {
            unchecked: unchecked.to_vec(),
            was_denied_in_loading,
            attempts: FxHashMap::default(),
            confirmed: Vec::new(),
            working_guesses: FxHashSet::default(),
            right_lengths: FxHashSet::default(),
        }
    }

    pub fn checks(&self, contract: Contract) -> bool {
        !self.unchecked.contains(&contract)
    }

    /// The violations that are not doubtful.
    fn sure(&self) -> impl Iterator<Item = &Confirmed> {
        self.confirmed.iter().filter(|violation| !self.is_doubtful(violation))
    }

    /// How many violations are not doubtful.
    pub fn count(&self) -> usize {
        self.sure().count()
    }

    /// Does a violation that is not doubtful end in this very exception?
    pub fn include_exception(&self, raised: &Raised) -> bool {
        let mut exceptions = self.sure().filter_map(|violation| violation.last_reply.raised());
        exceptions.any(|known| is_same_exception(known, raised))
    }

    /// Notes that a call has returned after the sequence `before`.
    pub fn note_success(&mut self, before: &[ExploredCall], call: &ExploredCall) {
        self.working_guesses.extend(WorkingGuess::all(before.iter().chain([call]), call));
    }

    pub fn note_right_length(&mut self, item_count: usize) {
        self.right_lengths.insert(item_count);
    }

    fn is_doubtful(&self, Confirmed { case, last_reply, .. }: &Confirmed) -> bool {
        let exception = last_reply.exception_kind();
        let is_failure = exception.is_some() || case.contract() == Contract::Crash;
        if self.was_denied_in_loading && is_failure {
            return true;
        }
        // The reference has had the same guesses.
        if !has_guesses(&case.calls) || case.contract() == Contract::Against {
            return false;
        }

        match exception {
            None | Some(ExceptionKind::Slip) => false,
            Some(ExceptionKind::Type | ExceptionKind::Resource) => true,
            Some(_) => !self.have_guesses_worked(case),
        }
    }

    /// Has a call like the case's last one returned after each of the case's guesses?
    fn have_guesses_worked(&self, case: &ContractCase) -> bool {
        WorkingGuess::all(case.calls.iter(), case.last_call()).all(|needed| {
            // A list or a function may have stood in for an object of a class that does more.
            let guessed = &needed.guess.r#type;
            let is_scalar = guessed.parts().is_empty() && !guessed.holds_objects();
            is_scalar && self.working_guesses.contains(&needed)
        })
    }

    /// Looks into calls that seem to break a rule, unless that would bring nothing new. Returns
    /// whether it has run any calls, so that the live objects are gone.
    pub fn investigate(
        &mut self,
        runner: &mut Runner,
        case: ContractCase,
        last_reply: &ExploredReply,
    ) -> Fallible<bool> {
        let key = ViolationKey::of(&case, last_reply);
        if !self.is_worth_investigating(&key, &case) || case.is_exempt(&runner.survey) {
            return Ok(false);
        }
        *self.attempts.entry(key.clone()).or_default() += 1;

        // The calls that confirm and shrink do not count against the budget of the search.
        let calls_of_search = runner.calls;
        if let Some(run) = confirm(runner, &case)? {
            let shortest = shrink(runner, case.clone(), &run)?;
            // Chance may have led the shrinking astray.
            let (case, mut run) = match confirm(runner, &shortest)? {
                Some(shorter_run) => (shortest, shorter_run),
                None => (case, run),
            };
            let last_reply = run.replies.pop().unwrap_or_default();
            self.confirmed.retain(|doubtful| doubtful.key != key);
            self.confirmed.push(Confirmed { key, case, last_reply });
        }
        runner.calls = calls_of_search;
        Ok(true)
    }

    fn is_worth_investigating(&self, key: &ViolationKey, case: &ContractCase) -> bool {
        let is_settled = self
            .confirmed
            .iter()
            .any(|violation| violation.key == *key && !self.is_doubtful(violation));

        // An exception with no guess before it can settle a doubt, so it gets further attempts.
        let could_settle = key.exception.is_some() && !has_guesses(&case.calls);
        let most_attempts = if could_settle { 2 * MOST_ATTEMPTS } else { MOST_ATTEMPTS };
        let attempts = self.attempts.get(key).copied().unwrap_or(0);

        !is_settled
            && attempts < most_attempts
            && self.checks(key.contract)
            && self.count() < MOST_VIOLATIONS
    }

    /// Spells one violation for each root cause, unless a new process does not show it.
    pub fn report(&self, runner: &mut Runner, language: Language) -> Fallible<ReportedViolations> {
        // Of violations with one cause the first is kept, so the plainest go first.
        let mut violations: Vec<&Confirmed> = self.confirmed.iter().collect();
        violations.sort_by_key(|Confirmed { case, .. }| {
            let has_arguments = !case.calls[case.start()].arguments.is_empty();
            (has_arguments, case.calls.len())
        });

        let has_denials = !runner.denials.is_empty();
        let is_difference = |violation: &Confirmed| violation.case.contract() == Contract::Against;
        if has_denials || self.confirmed.iter().any(is_difference) {
            runner.restart();
        }

        let mut reported = ReportedViolations::default();
        let mut causes = Vec::new();
        let mut differences = Vec::new();
        for violation in violations {
            let case = &violation.case;
            // A denied call may have left a module or a class in a state that is not its fault.
            if has_denials && confirm(runner, case)?.is_none() {
                continue;
            }
            if is_difference(violation) {
                if !recurs(runner, violation)? || follows_from(runner, case, &differences)? {
                    continue;
                }
                differences.push(case);
            }
            if self.may_be_no_length(runner, case) {
                continue;
            }

            let is_doubtful = self.is_doubtful(violation);
            let cause = (is_doubtful, violation.root_cause());
            if causes.contains(&cause) {
                continue;
            }
            causes.push(cause);

            let list = if is_doubtful { &mut reported.doubts } else { &mut reported.findings };
            list.push(ContractViolation::of(runner, language, case, &violation.last_reply)?);
        }

        for list in [&mut reported.findings, &mut reported.doubts] {
            list.sort_by_key(|finding| (finding.listing.lines.len(), finding.contract));
        }
        Ok(reported)
    }

    /// Is the case about operations that are only named like a length? They may count something
    /// else, such as a capacity, unless they have been right for two different numbers of items.
    fn may_be_no_length(&self, runner: &Runner, case: &ContractCase) -> bool {
        if !matches!(case.rule, ContractRule::Length(_)) {
            return false;
        }
        let lengths = &case.calls[case.start()..case.calls.len() - 1];
        let is_only_named = |call: &ExploredCall| {
            runner.survey.operations[call.operation].protocol == Some(ContractRole::Size)
        };
        lengths.iter().all(is_only_named) && self.right_lengths.len() < 2
    }
}

/// Does a difference from the reference come again, with the same last reply? What comes of an
/// address is the same all through one process, and so passes for a difference there.
fn recurs(runner: &mut Runner, violation: &Confirmed) -> Fallible<bool> {
    let Some(run) = confirm(runner, &violation.case)? else { return Ok(false) };
    Ok(run.replies.last().is_some_and(|again| again.repeats(&violation.last_reply)))
}

/// Is the state already wrong before a case's last call, in the way of a known difference? Such a
/// difference ends in a call that spoils an object, and an observer that shows this.
fn follows_from(
    runner: &mut Runner,
    case: &ContractCase,
    known_differences: &[&ContractCase],
) -> Fallible<bool> {
    let set_up = &case.calls[..case.start()];
    for known in known_differences {
        let [.., spoiler, observer] = &known.calls[..] else { continue };
        let like_spoiler = set_up.iter().rfind(|call| call.operation == spoiler.operation);
        let Some(spoilt) = like_spoiler.and_then(|call| call.receiver) else { continue };
        if !case.last_call().uses(spoilt) || !observer.arguments.is_empty() {
            continue;
        }

        let observation = ExploredCall { receiver: Some(spoilt), ..observer.clone() };
        let observed = ContractCase { rule: case.rule, calls: followed_by(set_up, &observation) };
        if confirm(runner, &observed)?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}
