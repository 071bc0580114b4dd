//! Finds two axioms of a method that both fire for one call, with different outcomes.
//!
//! A short symbolic search proposes the calls, and the concrete step confirms them, so each warning
//! has a witness. An overlap in a distant state is missed.

use pertinent_semantics::symbolic::{Leaf, Sym};
use pertinent_semantics::{Call, Firing, Model, Namer, Picker, State};
use pertinent_spec::{Axiom, AxiomId, ClassId, Head, MethodId, Spec, Term};
use pertinent_syntax::{Code, Diagnostic};
use rustc_hash::FxHashSet;

use super::firing::may_match;
use super::is_written_under;
use crate::search::{Priority, SearchNode, StateSearch, TriedMove};
use crate::{Participants, TestScope, is_observer};

/// The work for the search of one class, and the states that it visits. Both are small, since
/// `check` spends them in full on every class that has no overlap.
const WORK: u64 = 60_000;
const STATES: usize = 200;

/// How many firings of one call are compared, each with each.
const FIRINGS_COMPARED: usize = 64;

/// Warns at most once for each method of a class.
pub(super) fn overlapping_axioms(
    model: &Model,
    class: ClassId,
    scope: &TestScope,
    warnings: &mut Vec<Diagnostic>,
) {
    let spec = model.spec;
    let mut candidates: FxHashSet<MethodId> =
        spec.callable(class).filter(|&method| spec.methods[method].axioms.len() > 1).collect();
    if candidates.is_empty() {
        return;
    }

    let participants = Participants::of(spec, class, scope);
    let Ok(mut search) = StateSearch::new(model, &participants.statics, WORK) else { return };
    while let Some(node) = search.next_node() {
        if candidates.is_empty() || search.turns() >= STATES {
            return;
        }
        for next in node.moves(spec, &participants) {
            if search.work == 0 {
                return;
            }
            let paths = search.expand(&node, next, Priority::Normal).leaves;
            if candidates.contains(&next.method)
                && let Some(warning) = paths.iter().find_map(|path| overlap_on(model, &node, path))
            {
                warnings.push(warning);
                candidates.remove(&next.method);
            }
        }
    }
}

/// The warning for one symbolic path of a move, if it shows an overlap that values confirm.
fn overlap_on(model: &Model, node: &SearchNode, path: &Leaf<TriedMove>) -> Option<Diagnostic> {
    let spec = model.spec;
    let TriedMove { call, outcome } = &path.value;
    if outcome.firings.len() < 2 {
        return None;
    }
    let observes = is_observer(spec, call.method);
    rival_firings::<Sym>(spec, &outcome.firings, observes)?;

    let mut picker = Picker::new(0, 0);
    picker.cautious = true;
    let witness = node.witness(model, &path.store, call, &mut picker)?;
    let state = first_state_after(model, &witness.path)?;
    let firings = model.engine().step(&state, &witness.last).ok()?.firings;
    let (first, second) = rival_firings(spec, &firings, observes)?;

    let mut calls = witness.path;
    calls.push(Call {
        object: call.object,
        method: call.method,
        arguments: first.arguments.clone(),
    });
    Some(overlap_warning(spec, call.method, &calls, [first.fired[0], second.fired[0]]))
}

/// The state after some calls, if each takes its first firing.
fn first_state_after(model: &Model, calls: &[Call]) -> Option<State> {
    let mut state = model.engine().start().ok()?.into_iter().next()?;
    for call in calls {
        state = model.perform(&state, call).ok()?.firings.into_iter().next()?.state;
    }
    Some(state)
}

/// Two firings of one call that are by different axioms and have different outcomes, and between
/// which the caller does not choose. `observes` says that the method is an observer.
fn rival_firings<'f, V: Ord>(
    spec: &Spec,
    firings: &'f [Firing<V>],
    observes: bool,
) -> Option<(&'f Firing<V>, &'f Firing<V>)> {
    for (index, later) in firings.iter().enumerate().take(FIRINGS_COMPARED) {
        for earlier in &firings[..index] {
            let axioms = [earlier.fired[0], later.fired[0]];
            if axioms[0] != axioms[1]
                && (earlier.state != later.state || earlier.arguments != later.arguments)
                && !caller_chooses(spec, axioms, observes)
            {
                return Some((earlier, later));
            }
        }
    }
    None
}

/// Do two axioms differ in an input? `set-mode (fast)` and `set-mode (slow)` are two calls, and not
/// two outcomes of one call.
fn caller_chooses(spec: &Spec, axioms: [AxiomId; 2], observes: bool) -> bool {
    let [first, second] = axioms.map(|axiom| &spec.axioms[axiom]);

    // The last argument may be a result, unless the method changes the state and nothing else
    // decides how.
    let last = first.arguments.len().saturating_sub(1);
    let is_last_an_input =
        !observes && (last == 0 || (is_unguarded(first) && is_unguarded(second)));

    (0..first.arguments.len()).any(|position| {
        let is_input = position < last || is_last_an_input;
        is_input && !may_match(spec, argument(first, position), argument(second, position))
    })
}

/// An argument of an axiom, or the constant that a condition sets it to.
fn argument(axiom: &Axiom, position: usize) -> &Term {
    constant_for(axiom, position).unwrap_or(&axiom.arguments[position])
}

/// The constant that a condition of an axiom equates an argument with.
fn constant_for(axiom: &Axiom, position: usize) -> Option<&Term> {
    let argument = &axiom.arguments[position];
    for condition in &axiom.conditions {
        let (Head::Equal(_), [left, right]) = (&condition.head, &condition.arguments[..]) else {
            continue;
        };
        for (side, opposite) in [(left, right), (right, left)] {
            if side.same(argument) && matches!(opposite.head, Head::Constant(_)) {
                return Some(opposite);
            }
        }
    }
    None
}

/// Has an axiom no conditions but those that set an argument to a constant?
fn is_unguarded(axiom: &Axiom) -> bool {
    let positions = 0..axiom.arguments.len();
    let constants = positions.filter_map(|position| constant_for(axiom, position));
    axiom.conditions.len() == constants.count()
}

/// Says that two axioms of a method can both fire at the last of some calls.
fn overlap_warning(
    spec: &Spec,
    method: MethodId,
    calls: &[Call],
    axioms: [AxiomId; 2],
) -> Diagnostic {
    let mut namer = Namer::default();
    for call in calls {
        if call.object == namer.next(spec) {
            namer.name(spec, spec.methods[call.method].class);
        }
    }
    let events: Vec<String> =
        calls.iter().map(|call| format!("<{}>", call.show(spec, &namer.names, false))).collect();

    let method = &spec.methods[method];
    let header = spec.classes[method.class].span;
    let [first, second] = axioms.map(|axiom| spec.axioms[axiom].span);
    let help = if is_written_under(header, second) && !is_written_under(header, first) {
        format!(
            "an heir's axioms add to those it inherits; to replace them, write `Redefine {};`",
            method.name
        )
    } else {
        "a program that does either will pass; if only one is right, make their conditions \
         exclusive"
            .to_owned()
    };

    let message = format!("two axioms of `{}` overlap, so it is nondeterministic", method.name);
    Diagnostic::new(Code::Overlap, second, message)
        .label(format!("both can fire at the end of {}", events.join(" ")))
        .related(first, "the other axiom")
        .help(help)
}
