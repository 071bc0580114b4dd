//! Turns a test's formula into *scripts*: sequences of calls that together visit all its paths.
//!
//! A formula branches at `and`. A branch that is a single event is an *aside*: it is made on the
//! same objects as the rest of the script, unless it would change them. Any other branch needs a
//! script of its own, which replays the calls before the `and` on new objects.

use pertinent_semantics::{Call, Event};
use pertinent_spec::Synchronisation;
use pertinent_syntax::formula::{Formula, Then};

/// One call of a script.
#[derive(Clone, Copy, Debug)]
pub struct ScriptLine<'t> {
    pub call: &'t Call,
    /// The next line starts from the state before this call, and not from the state after it.
    pub aside: bool,
}

/// The scripts of a formula, depth first and from left to right.
pub fn scripts(formula: &Formula<Event>) -> Vec<Vec<ScriptLine<'_>>> {
    let mut scripts = Vec::new();
    // Each entry is the start of a script, with the formula that continues it.
    let mut pending = vec![(Vec::new(), formula)];

    while let Some((mut script, formula)) = pending.pop() {
        for event in &formula.events {
            script.extend(calls_of(event).map(|call| ScriptLine { call, aside: false }));
        }

        let branches = formula.branches();
        let mut paths = Vec::new();
        for branch in branches {
            if branches.len() > 1
                && let Some(event) = lone_event(branch)
            {
                script.extend(calls_of(event).map(|call| ScriptLine { call, aside: true }));
            } else {
                paths.push(branch);
            }
        }

        let Some((&first_path, other_paths)) = paths.split_first() else {
            // Nothing follows the last aside, so it may change what it likes.
            if let Some(last) = script.last_mut() {
                last.aside = false;
            }
            scripts.push(script);
            continue;
        };

        // The asides are made once, in the script of the first path.
        for &path in other_paths.iter().rev() {
            let replayed = script.iter().copied().filter(|line| !line.aside).collect();
            pending.push((replayed, path));
        }
        pending.push((script, first_path));
    }
    scripts
}

fn calls_of(event: &Event) -> impl Iterator<Item = &Call> {
    Synchronisation::calls(event).into_iter()
}

/// The event of a formula that has just one, under any number of negations.
fn lone_event(mut formula: &Formula<Event>) -> Option<&Event> {
    let mut found = None;
    loop {
        for event in &formula.events {
            if found.is_some() {
                return None;
            }
            found = Some(event);
        }
        match &formula.then {
            Then::Not(negated) => formula = negated,
            Then::True => return found,
            _ => return None,
        }
    }
}

/// The later lines that start from the same state as the line at `position`. Each of them comes
/// straight after an aside.
pub(crate) fn siblings<'s, 't>(
    script: &'s [ScriptLine<'t>],
    position: usize,
) -> impl Iterator<Item = &'s ScriptLine<'t>> {
    let neighbours = script[position..].windows(2);
    neighbours.take_while(|pair| pair[0].aside).map(|pair| &pair[1])
}
