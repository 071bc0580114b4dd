//! Confirms a violation on new objects, and makes it short. The result is locally minimal.

use crate::call::{around, only};
use crate::collaborators::calls_collaborator;
use crate::contract::Case;
use crate::stage::{Played, Stage, Tried};
use crate::{Argument, Contract, Reply};

/// Runs in which a violation must show alike, since chance or the clock could give it once.
const CONFIRMATIONS: usize = 4;
/// Candidates that are tried, and for a crash, each of which costs a process.
const RUNS: usize = 1_500;
const CRASHES: usize = 12;

fn run(stage: &mut Stage, case: &Case) -> Tried<Option<Played>> {
    if calls_collaborator(&stage.survey, &case.calls) {
        return Ok(None);
    }
    let objects: Vec<usize> =
        case.calls[case.start()..].iter().flat_map(|call| call.slots()).collect();
    let played = stage.play(0, &case.calls, &objects)?;
    Ok(case.is_broken_by(&stage.survey, &played).then_some(played))
}

/// A run that breaks the rule, if every one does so in the same way.
pub(crate) fn confirm(stage: &mut Stage, case: &Case) -> Tried<Option<Played>> {
    if case.is_exempt(&stage.survey) { Ok(None) } else { repeated_breach(stage, case) }
}

/// The same, for calls that the contract is known to apply to.
pub(crate) fn repeated_breach(stage: &mut Stage, case: &Case) -> Tried<Option<Played>> {
    let Some(first) = run(stage, case)? else { return Ok(None) };
    let alike = |own: &[Reply], other: &[Reply]| {
        own.iter().zip(other).all(|(own, other)| own.repeats(other))
    };
    for _ in 1..if case.rule.contract() == Contract::Crash { 1 } else { CONFIRMATIONS } {
        let Some(again) = run(stage, case)? else { return Ok(None) };
        // A hash may come from an address. What is compared with another class must not vary at all.
        let is_compared = matches!(
            case.rule.contract(),
            Contract::Against | Contract::CopyEqual | Contract::CopyIndependent
        );
        if is_compared
            && !(alike(&first.replies, &again.replies)
                && alike(&first.references, &again.references))
        {
            return Ok(None);
        }
    }
    Ok(Some(first))
}

/// The case without some of the calls before its rule's, unless those need them.
fn without(case: &Case, is_dropped: impl Fn(usize) -> bool) -> Option<Case> {
    let (calls, positions) = only(&case.calls, |at| at >= case.start() || !is_dropped(at));
    positions[case.start()..].iter().all(Option::is_some).then_some(Case { rule: case.rule, calls })
}

fn shorter(case: &Case) -> Vec<Case> {
    let (start, mut all) = (case.start(), Vec::new());
    let joined = around(&case.calls, case.calls.len() - 1).1;
    all.extend(without(case, |at| joined[at].is_none()));
    for size in
        std::iter::successors(Some(start.div_ceil(2)), |&size| (size > 1).then_some(size / 2))
            .filter(|&size| size > 0)
    {
        all.extend(
            (0..start)
                .step_by(size)
                .rev()
                .filter_map(|from| without(case, |at| (from..from + size).contains(&at))),
        );
    }
    for (at, call) in case.calls[..start].iter().enumerate() {
        // What two equal objects both have must go from both.
        let is_like = |other: usize| {
            (case.calls[other].operation, &case.calls[other].arguments)
                == (call.operation, &call.arguments)
        };
        all.extend(without(case, is_like));
        let is_first = |own: usize| {
            !(0..own).any(|at| is_like(at) && case.calls[at].receiver == case.calls[own].receiver)
        };
        all.extend(without(case, |own| is_like(own) && is_first(own)));
        all.extend(
            (at + 1..start)
                .filter(|&other| start <= 24 || is_like(other))
                .filter_map(|other| without(case, |own| own == at || own == other)),
        );
        // An object may stand in for one that was made from it.
        for earlier in call.slots() {
            let calls = case
                .calls
                .iter()
                .map(|own| own.renumbered(|slot| if slot == at { earlier } else { slot }));
            all.extend(without(&Case { rule: case.rule, calls: calls.collect() }, |own| own == at));
        }
    }
    all.retain(|own| own.calls.len() < case.calls.len());
    all
}

fn simpler_values(value: &Argument) -> Vec<Argument> {
    let mut all = match value {
        Argument::Integer(own) => {
            let nearer = [0, 1, 2, own / 2, own - own.signum(), -own].into_iter();
            nearer
                .filter(|other| (other.abs(), *other < 0) < (own.abs(), *own < 0))
                .map(Argument::Integer)
                .collect()
        }
        Argument::Float(bits) => {
            let own = f64::from_bits(*bits);
            [0.0, 1.0, own.trunc()]
                .into_iter()
                .filter(|other| other.abs() < own.abs())
                .map(Argument::float)
                .collect()
        }
        Argument::Text(own) if !["a", "b", "c", ""].contains(&own.as_str()) => {
            let half = own.chars().take(own.chars().count() / 2).collect::<String>();
            ["a", "b", "c", &half].map(|other| Argument::Text(other.to_owned())).to_vec()
        }
        _ => Vec::new(),
    };
    if matches!(value, Argument::List(_) | Argument::Set(_) | Argument::Map(_)) {
        all.extend((0..value.parts().len()).map(|at| {
            let mut fewer = value.clone();
            fewer.parts_mut().map(|parts| parts.remove(at));
            fewer
        }));
    }
    all
}

fn simpler(stage: &Stage, case: &Case) -> Vec<Case> {
    let (mut all, mut values) = (Vec::new(), Vec::new());
    let changed = |at: usize, change: &dyn Fn(&mut crate::Call)| {
        let mut other = case.clone();
        change(&mut other.calls[at]);
        other
    };
    for (at, call) in case.calls.iter().enumerate() {
        let parameters = &stage.survey.operations[call.operation].parameters;
        if call.arguments.len().checked_sub(1).is_some_and(|last| parameters[last].optional) {
            all.push(changed(at, &|call| {
                while call.arguments.pop().is_some()
                    && call.arguments.last() == Some(&Argument::Omitted)
                {}
                call.guesses.retain(|(position, _)| *position < call.arguments.len());
            }));
        }
        call.clone()
            .change(&mut |value| values.extend((!values.contains(value)).then(|| value.clone())));
    }
    // First wherever a value stands, since what matters is often that two are equal.
    for (old, new) in
        values.iter().flat_map(|old| simpler_values(old).into_iter().map(move |new| (old, new)))
    {
        let replace = |call: &mut crate::Call| {
            call.change(&mut |value| {
                if value == old {
                    value.clone_from(&new)
                }
            })
        };
        let mut everywhere = case.clone();
        everywhere.calls.iter_mut().for_each(replace);
        let each = (0..case.calls.len())
            .map(|at| changed(at, &replace))
            .filter(|own| own != case && *own != everywhere);
        all.extend([everywhere.clone()].into_iter().chain(each));
    }
    all
}

/// A shorter case that breaks the same rule, and ends with the same kind of exception if it has one.
pub(crate) fn shrink(stage: &mut Stage, mut case: Case, played: &Played) -> Tried<Case> {
    let raised = |played: &Played| {
        played.replies.last().and_then(Reply::raised).map(|own| own.r#type.clone())
    };
    let mut left = if case.rule.contract() == Contract::Crash { CRASHES } else { RUNS };
    'progress: loop {
        for candidate in shorter(&case).into_iter().chain(simpler(stage, &case)) {
            if (stage.must_hurry)() {
                return Ok(case);
            }
            let is_same = left > 0
                && !candidate.is_exempt(&stage.survey)
                && run(stage, &candidate)?.is_some_and(|again| raised(&again) == raised(played));
            // A hang costs the whole limit on a call.
            left =
                left.saturating_sub(if stage.is_lost && !is_same { left.div_ceil(2) } else { 1 });
            if is_same {
                case = candidate;
                continue 'progress;
            }
        }
        return Ok(case);
    }
}
