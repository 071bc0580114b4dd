//! Finds equations that are never used, because an earlier one applies wherever they would.
//!
//! It compares patterns only, so it misses an earlier equation whose conditions always hold.

use pertinent_spec::{Equation, Function, Head, Spec, Term, deep};
use pertinent_syntax::{Code, Diagnostic};

use super::is_written_under;

/// How many of the equations just before it each equation is compared with. That keeps the check
/// from being quadratic in a long table.
const EQUATIONS_COMPARED: usize = 64;

pub(super) fn shadowed_equations(spec: &Spec, warnings: &mut Vec<Diagnostic>) {
    for function in spec.functions.iter() {
        // The equations of CASL have no order.
        if !spec.modules[function.module].in_project || spec.is_casl(function.module) {
            continue;
        }
        for (index, later) in function.equations.iter().enumerate() {
            let mut before = function.equations[..index].iter().rev().take(EQUATIONS_COMPARED);
            if spec.in_project(later.span)
                && let Some(earlier) = before.find(|earlier| covers(spec, earlier, later))
            {
                warnings.push(unused_equation(spec, function, earlier, later));
            }
        }
    }
}

fn unused_equation(
    spec: &Spec,
    function: &Function,
    earlier: &Equation,
    later: &Equation,
) -> Diagnostic {
    let name = function.name();
    let help = if is_written_under(spec.modules[function.module].span, earlier.span) {
        "the first equation that applies is used, so put the special case first".to_owned()
    } else {
        format!("to replace the inherited equations, write `Redefine {name};`")
    };
    let message = format!("this equation of `{name}` is never used");
    Diagnostic::new(Code::UnusedEquation, later.span, message)
        .related(earlier.span, "this one applies first")
        .help(help)
}

/// Has the earlier equation no conditions, and do its patterns match all that the later one's do?
fn covers(spec: &Spec, earlier: &Equation, later: &Equation) -> bool {
    let mut seen = Vec::new();
    let mut patterns = earlier.arguments.iter().zip(&later.arguments);
    earlier.rule.steps.is_empty()
        && patterns.all(|(general, special)| generalises(spec, general, special, &mut seen))
}

/// Does the `general` pattern match all that the `special` one does? `seen` has the variables of
/// the general patterns so far, since a variable that is repeated makes a condition.
fn generalises(spec: &Spec, general: &Term, special: &Term, seen: &mut Vec<usize>) -> bool {
    if let Head::Variable(variable) = general.head {
        let is_new = !seen.contains(&variable);
        seen.push(variable);
        return is_new && spec.is_subsort(special.sort, general.sort);
    }
    let mut parts = general.arguments.iter().zip(&special.arguments);
    general.head == special.head
        && parts.all(|(general, special)| deep(|| generalises(spec, general, special, seen)))
}
