//! Confirms a violation of a contract on new objects, and makes it short.
//!
//! A *case* is a sequence of calls that ends in the calls of a rule. The calls before those are
//! its set-up. Shrinking drops calls of the set-up and simplifies arguments, for as long as the
//! same rule is broken. The result is locally minimal; a shorter violation may exist.

use pertinent_shrink::{Pass, Shrinker, chunks, to_fixed_point};
use pertinent_syntax::Diagnostic;

use crate::call::{Argument, Subsequence};
use crate::case::ContractCase;
use crate::collaborators::calls_collaborator;
use crate::{Batch, BatchResult, Contract, ExploredCall, ExploredReply, Fallible, Runner};

/// In how many runs a violation must show alike, since chance or the clock could give it once.
const CONFIRMATIONS: usize = 4;
/// How many candidates are tried for one violation. The budget counts runs and not time, so that
/// the same violation always gives the same report.
const RUNS: usize = 1_500;
/// The budget for a crash, where each candidate that still crashes costs a new process.
const RUNS_FOR_CRASH: usize = 12;
/// In a set-up of up to this many calls, every pair of calls is dropped in turn. A longer set-up
/// has too many pairs, so only pairs of like calls are dropped.
const SHORT_SETUP: usize = 24;

/// Runs a case once on new objects, and returns the run if it breaks the case's rule.
fn breaking_run(runner: &mut Runner, case: &ContractCase) -> Fallible<Option<BatchResult>> {
    if calls_collaborator(&runner.survey, &case.calls) {
        return Ok(None);
    }

    let rule_calls = &case.calls[case.start()..];
    let objects: Vec<usize> = rule_calls.iter().flat_map(|call| call.handles()).collect();
    let run = runner.play(Batch { calls: &case.calls, look: &objects, ..Batch::default() })?;
    Ok(case.is_broken_by(&runner.survey, &run).then_some(run))
}

/// A run that breaks the case's rule, if the rule applies and every run breaks it in the same way.
pub(crate) fn confirm(runner: &mut Runner, case: &ContractCase) -> Fallible<Option<BatchResult>> {
    if case.is_exempt(&runner.survey) { Ok(None) } else { repeated_breach(runner, case) }
}

/// Like [`confirm`], for calls that the contract is known to apply to.
pub(crate) fn repeated_breach(
    runner: &mut Runner,
    case: &ContractCase,
) -> Fallible<Option<BatchResult>> {
    let Some(first) = breaking_run(runner, case)? else { return Ok(None) };
    let contract = case.contract();
    if contract == Contract::Crash {
        return Ok(Some(first));
    }

    // Replies may vary in general, since a hash may come from an address. But replies that are
    // compared with those of a copy or of another class must not vary at all.
    let must_repeat =
        matches!(contract, Contract::Against | Contract::CopyEqual | Contract::CopyIndependent);
    for _ in 1..CONFIRMATIONS {
        let Some(again) = breaking_run(runner, case)? else { return Ok(None) };
        if must_repeat && !has_same_replies(&first, &again) {
            return Ok(None);
        }
    }
    Ok(Some(first))
}

/// Whether both the program and the reference have replied alike in two runs.
fn has_same_replies(first: &BatchResult, second: &BatchResult) -> bool {
    let all_repeat = |earlier: &[ExploredReply], later: &[ExploredReply]| {
        earlier.iter().zip(later).all(|(earlier, later)| earlier.repeats(later))
    };
    all_repeat(&first.replies, &second.replies) && all_repeat(&first.references, &second.references)
}

/// A shorter case that breaks the same rule. If `run`, which is that of `case`, ends in an
/// exception, the shorter case ends in one of the same type.
pub(crate) fn shrink(
    runner: &mut Runner,
    case: ContractCase,
    run: &BatchResult,
) -> Fallible<ContractCase> {
    let runs_left = if case.contract() == Contract::Crash { RUNS_FOR_CRASH } else { RUNS };
    let mut shrinker =
        CaseShrinker { runner, best: case, original_run: run, runs_left, setup_error: None };
    let passes: [Pass<CaseShrinker>; _] = [
        Pass::Generate(|this| with_fewer_calls(&this.best)),
        Pass::Generate(|this| with_fewer_arguments(this.runner, &this.best)),
        Pass::Generate(|this| with_simpler_values(&this.best)),
    ];
    to_fixed_point(&mut shrinker, &passes);

    match shrinker.setup_error {
        Some(error) => Err(error),
        None => Ok(shrinker.best),
    }
}

struct CaseShrinker<'r, 'p> {
    runner: &'r mut Runner<'p>,
    /// The smallest violation so far.
    best: ContractCase,
    original_run: &'r BatchResult,
    runs_left: usize,
    /// An error that is no fault of the program's class. It ends the shrinking.
    setup_error: Option<Diagnostic>,
}

impl CaseShrinker<'_, '_> {
    /// Whether a candidate breaks the rule, with the exception of the original run if there is one.
    fn fails_alike(&mut self, candidate: &ContractCase) -> Fallible<bool> {
        if candidate.is_exempt(&self.runner.survey) {
            return Ok(false);
        }
        let Some(run) = breaking_run(self.runner, candidate)? else { return Ok(false) };

        let exception_type = |run: &BatchResult| {
            let exception = run.replies.last().and_then(ExploredReply::raised)?;
            Some(exception.r#type.clone())
        };
        Ok(exception_type(&run) == exception_type(self.original_run))
    }
}

impl Shrinker for CaseShrinker<'_, '_> {
    type Candidate = ContractCase;

    fn accepts(&mut self, candidate: ContractCase) -> bool {
        if self.is_spent() {
            return false;
        }
        match self.fails_alike(&candidate) {
            Ok(true) => {
                self.runs_left -= 1;
                self.best = candidate;
                return true;
            }
            // A lost process may have hung, which costs the whole time limit of a call.
            Ok(false) if self.runner.is_lost => self.runs_left /= 2,
            Ok(false) => self.runs_left -= 1,
            Err(error) => self.setup_error = Some(error),
        }
        false
    }

    fn is_spent(&self) -> bool {
        self.runs_left == 0 || self.setup_error.is_some() || (self.runner.must_hurry)()
    }
}

/// The case without some calls of its set-up, and without the calls that need their results. There
/// is none if the rule's calls need them.
fn without(case: &ContractCase, is_dropped: impl Fn(usize) -> bool) -> Option<ContractCase> {
    let setup_length = case.start();
    let Subsequence { calls, positions: new_positions } =
        Subsequence::of(&case.calls, |index| index >= setup_length || !is_dropped(index));

    let keeps_rule_calls = new_positions[setup_length..].iter().all(Option::is_some);
    keeps_rule_calls.then_some(ContractCase { rule: case.rule, calls })
}

/// Candidates with a shorter set-up, the boldest first.
fn with_fewer_calls(case: &ContractCase) -> Vec<ContractCase> {
    let setup_length = case.start();
    let mut candidates = Vec::new();

    // Drop every call that shares no object with the last call, however indirectly.
    let connected = Subsequence::connected_to(&case.calls, case.calls.len() - 1).positions;
    candidates.extend(without(case, |index| connected[index].is_none()));

    for chunk in chunks(setup_length, setup_length.div_ceil(2)) {
        candidates.extend(without(case, |index| chunk.contains(&index)));
    }
    for position in 0..setup_length {
        candidates.extend(without_call_and_others(case, position));
        candidates.extend(with_result_bypassed(case, position));
    }

    candidates.retain(|candidate| candidate.calls.len() < case.calls.len());
    candidates
}

/// Candidates that drop the call at `position` together with other calls. Two objects stay equal
/// only if a call that both have had goes from both.
fn without_call_and_others(case: &ContractCase, position: usize) -> Vec<ContractCase> {
    let calls = &case.calls;
    let is_alike = |index: usize| {
        calls[index].operation == calls[position].operation
            && calls[index].arguments == calls[position].arguments
    };
    let is_first_on_its_object = |index: usize| {
        !(0..index)
            .any(|earlier| is_alike(earlier) && calls[earlier].receiver == calls[index].receiver)
    };

    let mut candidates = Vec::new();
    candidates.extend(without(case, is_alike));
    candidates.extend(without(case, |index| is_alike(index) && is_first_on_its_object(index)));

    let setup_length = case.start();
    for partner in position + 1..setup_length {
        if setup_length <= SHORT_SETUP || is_alike(partner) {
            candidates.extend(without(case, |index| index == position || index == partner));
        }
    }
    candidates
}

/// Candidates that drop the call at `position`, and use one of the objects that the call was given
/// wherever its result was used.
fn with_result_bypassed(case: &ContractCase, position: usize) -> Vec<ContractCase> {
    let mut candidates = Vec::new();
    for source in case.calls[position].handles() {
        let redirect = |handle| if handle == position { source } else { handle };
        let calls = case.calls.iter().map(|call| call.renumbered(redirect)).collect();
        candidates
            .extend(without(&ContractCase { rule: case.rule, calls }, |index| index == position));
    }
    candidates
}

/// Candidates in which one call leaves out its last argument, where that is optional.
fn with_fewer_arguments(runner: &Runner, case: &ContractCase) -> Vec<ContractCase> {
    let mut candidates = Vec::new();
    for (index, call) in case.calls.iter().enumerate() {
        let parameters = &runner.survey.operations[call.operation].parameters;
        if !call.arguments.is_empty() && parameters[call.arguments.len() - 1].optional {
            let mut candidate = case.clone();
            drop_last_argument(&mut candidate.calls[index]);
            candidates.push(candidate);
        }
    }
    candidates
}

fn drop_last_argument(call: &mut ExploredCall) {
    call.arguments.pop();
    // A call's arguments never end in an omitted one.
    while call.arguments.last() == Some(&Argument::Omitted) {
        call.arguments.pop();
    }
    call.guesses.retain(|guess| guess.parameter < call.arguments.len());
}

/// Candidates in which one value is simpler. It changes in all calls first, since what matters is
/// often that two values are equal, and then in each call alone.
fn with_simpler_values(case: &ContractCase) -> Vec<ContractCase> {
    let mut candidates = Vec::new();
    for old in distinct_values(case) {
        for new in simpler_values(&old) {
            let mut changed_everywhere = case.clone();
            for call in &mut changed_everywhere.calls {
                replace_value(call, &old, &new);
            }
            candidates.push(changed_everywhere.clone());

            for index in 0..case.calls.len() {
                let mut changed_once = case.clone();
                replace_value(&mut changed_once.calls[index], &old, &new);
                if changed_once != *case && changed_once != changed_everywhere {
                    candidates.push(changed_once);
                }
            }
        }
    }
    candidates
}

/// The arguments of a case and all their parts, each once, in the order in which they appear.
fn distinct_values(case: &ContractCase) -> Vec<Argument> {
    let mut values = Vec::new();
    for call in &case.calls {
        call.clone().change(&mut |value| {
            if !values.contains(value) {
                values.push(value.clone());
            }
        });
    }
    values
}

fn replace_value(call: &mut ExploredCall, old: &Argument, new: &Argument) {
    call.change(&mut |value| {
        if value == old {
            value.clone_from(new);
        }
    });
}

/// The values to try in the place of one value, the plainest first.
fn simpler_values(value: &Argument) -> Vec<Argument> {
    match value {
        Argument::Integer(number) => {
            // Of two numbers of one size, the positive is the simpler.
            let complexity = |number: i64| (number.abs(), number < 0);
            [0, 1, 2, number / 2, number - number.signum(), -number]
                .into_iter()
                .filter(|&simpler| complexity(simpler) < complexity(*number))
                .map(Argument::Integer)
                .collect()
        }
        Argument::Float(bits) => {
            let number = f64::from_bits(*bits);
            [0.0, 1.0, number.trunc()]
                .into_iter()
                .filter(|simpler| simpler.abs() < number.abs())
                .map(Argument::float)
                .collect()
        }
        Argument::Text(text) if !["a", "b", "c", ""].contains(&text.as_str()) => {
            let first_half: String = text.chars().take(text.chars().count() / 2).collect();
            ["a", "b", "c", &first_half].map(|simpler| Argument::Text(simpler.to_owned())).to_vec()
        }
        Argument::List(items) | Argument::Set(items) | Argument::Map(items) => {
            (0..items.len()).map(|index| without_item(value, index)).collect()
        }
        _ => Vec::new(),
    }
}

fn without_item(collection: &Argument, index: usize) -> Argument {
    let mut smaller = collection.clone();
    if let Some(items) = smaller.parts_mut() {
        items.remove(index);
    }
    smaller
}
