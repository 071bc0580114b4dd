//! Looks for two equations of one operation that apply to the same arguments and give different
//! results.
//!
//! In CASL both equations hold, so the specification has no model. In CO-OPN/2 the first one wins,
//! which is taken to be meant if the later one is a general case that covers it. Each finding is
//! confirmed on ground values. Where the search finds nothing, nothing is proved.

mod laws;
mod overlap;

use pertinent_semantics::{Concrete, Engine, Model};
use pertinent_spec::{Equation, FunctionId, Spec, Term, Value};
use pertinent_syntax::{Code, Diagnostic, Span};
use rustc_hash::FxHashSet;

use crate::theorems::{STEPS, counterexample};
use overlap::Overlap;

/// How many of the equations just before it each equation is compared with, and how many overlaps
/// are searched for one operation. That keeps the check from being quadratic in a long table.
const COMPARED: usize = 64;

/// An error for each contradiction in CASL, and a warning for each doubtful overlap in CO-OPN/2.
pub fn check_equations(model: &Model) -> Vec<Diagnostic> {
    let spec = model.spec;
    let mut diagnostics = Vec::new();
    // The axioms that some diagnostic already points at.
    let mut blamed: FxHashSet<Span> = FxHashSet::default();
    for id in spec.functions.ids() {
        let function = &spec.functions[id];
        if !spec.modules[function.module].in_project {
            continue;
        }
        for pair in overlapping_pairs(spec, id).take(COMPARED) {
            let spans = [pair.earlier, pair.later].map(|index| function.equations[index].span);
            if !spans.iter().all(|span| blamed.contains(span))
                && let Some(diagnostic) = conflict(model, id, &pair)
            {
                blamed.extend(spans);
                diagnostics.push(diagnostic);
            }
        }
    }

    laws::false_laws(model, &mut blamed, &mut diagnostics);
    diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    diagnostics
}

/// Two equations of one operation, by their indices, and where both apply.
struct OverlappingPair {
    earlier: usize,
    later: usize,
    overlap: Overlap,
}

/// The pairs of an operation's equations whose patterns overlap and whose results are not written
/// alike. At least one of each pair is in the project's text.
fn overlapping_pairs(spec: &Spec, id: FunctionId) -> impl Iterator<Item = OverlappingPair> {
    let equations = &spec.functions[id].equations;
    let pairs = (0..equations.len()).flat_map(|later| {
        (later.saturating_sub(COMPARED)..later).map(move |earlier| (earlier, later))
    });
    pairs.filter_map(move |(earlier, later)| {
        if !spec.in_project(equations[earlier].span) && !spec.in_project(equations[later].span) {
            return None;
        }
        let overlap = Overlap::of(spec, id, &equations[earlier], &equations[later])?;
        if overlap.results[0].same(&overlap.results[1]) {
            return None;
        }
        Some(OverlappingPair { earlier, later, overlap })
    })
}

/// The diagnostic for two overlapping equations, if values are found on which they disagree.
fn conflict(model: &Model, id: FunctionId, pair: &OverlappingPair) -> Option<Diagnostic> {
    let spec = model.spec;
    let function = &spec.functions[id];
    let earlier = &function.equations[pair.earlier];
    let later = &function.equations[pair.later];
    let overlap = &pair.overlap;

    // An equation that is never used gets a warning from the linter.
    let is_ordered = !spec.is_casl(function.module);
    if is_ordered && (shadows(spec, id, earlier, later) || overlap.is_general_case(model)) {
        return None;
    }

    let values = counterexample(model, &overlap.agreement)?;
    let bindings: Vec<Option<Value>> = values.into_iter().map(Some).collect();
    let evaluate = |term: &Term| Engine::new(model, Concrete, STEPS).evaluate(term, &bindings).ok();
    let arguments = overlap.arguments.iter().map(evaluate).collect::<Option<Vec<Value>>>()?;
    let (earlier_result, _) = spec.operand(function.result, &evaluate(&overlap.results[0])?);
    let (later_result, _) = spec.operand(function.result, &evaluate(&overlap.results[1])?);

    // An equation before both may settle the case that they share.
    let mut before_both = function.equations[..pair.earlier].iter();
    if is_ordered && before_both.any(|equation| overlap::applies(model, id, equation, &arguments)) {
        return None;
    }

    let call = show_application(spec, id, &arguments);
    let diagnostic = if is_ordered {
        let message = format!("two equations apply to `{call}`, with different results");
        Diagnostic::new(Code::Overlap, later.span, message)
            .label(format!("this one gives `{later_result}`"))
            .related(earlier.span, format!("this one gives `{earlier_result}`, and is used"))
            .help(
                "add a condition to one of them, or an equation before both for the case that they \
                 share",
            )
    } else {
        let module = &spec.modules[function.module].name;
        let message = format!("`{module}` is inconsistent: two axioms disagree on `{call}`");
        Diagnostic::new(Code::Inconsistent, later.span, message)
            .label(format!("this one gives `{later_result}`"))
            .related(earlier.span, format!("this one gives `{earlier_result}`"))
            .help(
                "the axioms of CASL have no order, so no program satisfies both; add a premise to \
                 one of them",
            )
    };
    Some(diagnostic)
}

/// Does the earlier equation apply wherever the later one's patterns match?
fn shadows(spec: &Spec, id: FunctionId, earlier: &Equation, later: &Equation) -> bool {
    earlier.conditions.is_empty()
        && Overlap::of(spec, id, later, earlier).is_some_and(|overlap| overlap.second_is_wider)
}

/// The text of an operation applied to some values.
pub(crate) fn show_application(spec: &Spec, id: FunctionId, arguments: &[Value]) -> String {
    let operands: Vec<_> = arguments
        .iter()
        .zip(&spec.functions[id].arguments)
        .map(|(value, &sort)| spec.operand(sort, value))
        .collect();
    let mut text = String::new();
    spec.write_application(&mut text, id, &operands);
    text
}
