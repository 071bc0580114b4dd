//! Finds equations that are never used, because an earlier one applies wherever they would.

use pertinent_spec::{Equation, Head, Spec, Term, deep};
use pertinent_syntax::{Code, Diagnostic};

/// Earlier equations that each one is compared with.
const COMPARED: usize = 64;

pub(super) fn shadowed_equations(spec: &Spec, warnings: &mut Vec<Diagnostic>) {
    // The equations of CASL have no order.
    let is_ordered = |module| spec.modules[module].in_project && !spec.is_casl(module);
    for function in spec.functions.iter().filter(|function| is_ordered(function.module)) {
        let module = spec.modules[function.module].span;
        let is_own = |equation: &Equation| {
            equation.span.file == module.file && module.start < equation.span.start
        };
        for (at, later) in
            function.equations.iter().enumerate().filter(|(_, later)| spec.in_project(later.span))
        {
            let mut earlier = function.equations[..at].iter().rev().take(COMPARED);
            let Some(earlier) = earlier.find(|earlier| covers(spec, earlier, later)) else {
                continue;
            };
            let name = function.name();
            let help = if is_own(earlier) {
                "the first equation that applies is used, so put the special case first".to_owned()
            } else {
                format!("to replace the inherited equations, write `Redefine {name};`")
            };
            warnings.push(
                Diagnostic::new(
                    Code::UnusedEquation,
                    later.span,
                    format!("this equation of `{name}` is never used"),
                )
                .related(earlier.span, "this one applies first")
                .help(help),
            );
        }
    }
}

fn covers(spec: &Spec, earlier: &Equation, later: &Equation) -> bool {
    let mut seen = Vec::new();
    earlier.rule.steps.is_empty()
        && earlier
            .arguments
            .iter()
            .zip(&later.arguments)
            .all(|(general, special)| generalises(spec, general, special, &mut seen))
}

/// `seen` has the variables so far, since one that is repeated makes a condition.
fn generalises(spec: &Spec, general: &Term, special: &Term, seen: &mut Vec<usize>) -> bool {
    match general.head {
        Head::Variable(variable) => {
            let is_new = !seen.contains(&variable);
            seen.push(variable);
            is_new && spec.is_subsort(special.sort, general.sort)
        }
        _ => {
            let mut parts = general.arguments.iter().zip(&special.arguments);
            general.head == special.head
                && parts
                    .all(|(general, special)| deep(|| generalises(spec, general, special, seen)))
        }
    }
}
