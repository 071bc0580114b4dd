//! Turns a formula into scripts: the sequences of calls that visit all its paths.
//!
//! A branch that is one event is an aside. It is made on the same objects as the rest, unless it would change
//! them. Any other branch of `and` replays its prefix on new objects.

use pertinent_semantics::{Call, Event};
use pertinent_spec::Synchronisation;
use pertinent_syntax::formula::{Formula, Then};

#[derive(Clone, Copy, Debug)]
pub struct Line<'t> {
    pub call: &'t Call,
    pub aside: bool,
}

fn lone_event(mut formula: &Formula<Event>) -> Option<&Event> {
    let mut events = Vec::new();
    loop {
        events.extend(formula.events.iter().take(2));
        match &formula.then {
            Then::Not(inner) if events.len() < 2 => formula = inner,
            Then::True if events.len() == 1 => return events.pop(),
            _ => return None,
        }
    }
}

fn lines(event: &Event, aside: bool) -> impl Iterator<Item = Line<'_>> {
    Synchronisation::calls(event).into_iter().map(move |call| Line { call, aside })
}

pub fn scripts(formula: &Formula<Event>) -> Vec<Vec<Line<'_>>> {
    let (mut scripts, mut pending) = (Vec::new(), vec![(Vec::new(), formula)]);
    while let Some((mut script, formula)) = pending.pop() {
        script.extend(formula.events.iter().flat_map(|event| lines(event, false)));
        let (asides, paths): (Vec<_>, Vec<_>) = formula
            .branches()
            .iter()
            .partition(|branch| formula.branches().len() > 1 && lone_event(branch).is_some());
        let prefix: Vec<Line> = if paths.len() > 1 {
            script.iter().copied().filter(|line| !line.aside).collect()
        } else {
            Vec::new()
        };
        script.extend(
            asides
                .iter()
                .filter_map(|branch| lone_event(branch))
                .flat_map(|event| lines(event, true)),
        );
        match paths.split_first() {
            Some((first, others)) => {
                pending.extend(others.iter().rev().map(|&other| (prefix.clone(), other)));
                pending.push((script, first));
            }
            None => {
                // Nothing follows the last aside, so it may change what it likes.
                script.last_mut().into_iter().for_each(|line| line.aside = false);
                scripts.push(script);
            }
        }
    }
    scripts
}

/// The later lines that start from the same state as one.
pub(crate) fn siblings<'s, 't>(
    script: &'s [Line<'t>],
    at: usize,
) -> impl Iterator<Item = &'s Line<'t>> {
    script[at + 1..]
        .iter()
        .scan(script[at].aside, |more, line| std::mem::replace(more, line.aside).then_some(line))
}
