//! Looks for a law of CASL that evaluation by the other axioms makes false.
//!
//! A *law* is any axiom. Those that became rewrite rules hold by construction, and the others are
//! checked as theorems are. A false one means that the specification has no model.

use pertinent_semantics::Model;
use pertinent_semantics::instance::{application, equation};
use pertinent_spec::{Freedom, FunctionId, Head, Spec, Term, Theorem, Value, Variable};
use pertinent_syntax::{Code, Diagnostic, Span};
use rustc_hash::FxHashSet;

use crate::theorems::{counterexample, describe_counterexample};

/// Adds an error for each false law of the project that is not `blamed` already.
pub(super) fn false_laws(
    model: &Model,
    blamed: &mut FxHashSet<Span>,
    errors: &mut Vec<Diagnostic>,
) {
    let spec = model.spec;

    // A rule keeps the spans of the law that it came from, and of the arguments on its left side.
    let mut rules = FxHashSet::default();
    for function in spec.functions.iter() {
        for rule in &function.equations {
            rules.insert((function.module, rule.span, spans_of(&rule.arguments)));
        }
    }
    let is_rule = |law: &Theorem| {
        let mut outermost = law.claim.subterms().take(3);
        outermost.any(|term| rules.contains(&(law.module, law.span, spans_of(&term.arguments))))
    };

    for law in &spec.laws {
        if !spec.modules[law.module].in_project || is_rule(law) || blamed.contains(&law.span) {
            continue;
        }
        for consequence in std::iter::once(law.clone()).chain(observed_consequences(spec, law)) {
            if let Some(values) = counterexample(model, &consequence) {
                blamed.insert(law.span);
                errors.push(contradiction(spec, law, &consequence, &values));
                break;
            }
        }
    }
}

fn spans_of(terms: &[Term]) -> Vec<Span> {
    terms.iter().map(|term| term.span).collect()
}

/// What follows from an equation between constructor terms: each operation gives the same result
/// for its two sides. It is empty for any other law.
fn observed_consequences(spec: &Spec, law: &Theorem) -> Vec<Theorem> {
    let Head::Equal(sort) = law.claim.head else { return Vec::new() };
    let sides = law.claim.arguments.iter();
    let mut functions = sides.flat_map(Term::subterms).filter_map(Term::function);
    if spec.sorts[sort].freedom == Freedom::Free
        || !functions.all(|function| spec.functions[function].generator)
    {
        return Vec::new();
    }

    let mut consequences = Vec::new();
    for observer in spec.operations_in_reach(law.module) {
        let function = &spec.functions[observer];
        if function.equations.is_empty() {
            continue;
        }
        for (position, &parameter) in function.arguments.iter().enumerate() {
            if parameter == sort {
                consequences.push(observed_by(spec, law, observer, position));
            }
        }
    }
    consequences
}

/// The claim that an operation gives the same result with either side of a law as its argument at
/// `hole`, whatever its other arguments are.
fn observed_by(spec: &Spec, law: &Theorem, observer: FunctionId, hole: usize) -> Theorem {
    let mut variables = law.variables.clone();
    let mut other_arguments = Vec::new();
    for (position, &sort) in spec.functions[observer].arguments.iter().enumerate() {
        if position != hole {
            other_arguments.push(Term::leaf(Head::Variable(variables.len()), sort, law.span));
            let name = format!("argument {}", position + 1);
            variables.push(Variable { name, sort, declared: false, span: law.span });
        }
    }

    let [left, right] = [0, 1].map(|side| {
        let mut arguments = other_arguments.clone();
        arguments.insert(hole, law.claim.arguments[side].clone());
        application(spec, observer, arguments)
    });
    Theorem { variables, claim: equation(spec, left, right), ..law.clone() }
}

/// The error for a law of which a `consequence` is false for some values.
fn contradiction(
    spec: &Spec,
    law: &Theorem,
    consequence: &Theorem,
    values: &[Value],
) -> Diagnostic {
    let mut label = describe_counterexample(spec, consequence, values);
    if !consequence.claim.same(&law.claim)
        && let Some(observer) = consequence.claim.arguments.first().and_then(Term::function)
    {
        label += &format!(": `{}` tells its sides apart", spec.functions[observer].name());
    }

    let name = match &law.label {
        Some(label) => format!("axiom `{label}`"),
        None => "this axiom".to_owned(),
    };
    let module = &spec.modules[law.module].name;
    let message = format!("`{module}` is inconsistent: {name} contradicts the others");
    Diagnostic::new(Code::Inconsistent, law.span, message)
        .label(label)
        .help("no program satisfies them all; `pertinent eval` shows the value of each side")
}
