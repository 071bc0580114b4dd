//! Chooses the laws that are used from left to right.
//!
//! Any law is true in either direction, so the choice never makes a value wrong. It aims at termination, and does not
//! prove it: a loop that is missed ends at the limit on steps. A law between constructor terms is never chosen.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{FunctionId, Head, Primitive, Spec, Term, Theorem, deep, schedule};

/// A law as `function (arguments) = right`, or as the same for where the function is defined.
pub(super) struct Oriented<'a> {
    pub function: FunctionId,
    pub is_domain: bool,
    pub arguments: &'a [Term],
    pub right: Term,
}

fn is_pattern(spec: &Spec, term: &Term) -> bool {
    term.subterms().all(|part| match part.head {
        Head::Variable(_) | Head::Constant(_) => true,
        Head::Apply(function) => spec.functions[function].generator,
        _ => false,
    })
}

pub(super) fn oriented<'a>(spec: &Spec, law: &'a Theorem) -> Option<Oriented<'a>> {
    let truth = |truth| Term::leaf(Head::Constant(spec.truth(truth)), spec.boolean, law.claim.span);
    let (mut left, mut right) = match law.claim.head {
        Head::Equal(_) => (&law.claim.arguments[0], law.claim.arguments[1].clone()),
        _ => (&law.claim, truth(true)),
    };
    if left.primitive(spec) == Some(Primitive::Not) {
        right = if right.same(&truth(true)) {
            truth(false)
        } else {
            Term { arguments: vec![right], ..left.clone() }
        };
        left = &left.arguments[0];
    }
    let is_domain = left.head == Head::Defined;
    left = if is_domain { &left.arguments[0] } else { left };
    let (function, arguments) = (left.function()?, &left.arguments[..]);
    let own = &spec.functions[function];
    let is_open = if is_domain { own.partial } else { own.primitive.is_none() };
    let binds = || {
        schedule::equation(
            spec,
            law.variables.len(),
            &own.arguments,
            arguments,
            &law.conditions,
            &right,
        )
        .chosen()
        .next()
        .is_none()
    };
    (is_open
        && !own.generator
        && spec.is_casl(own.module)
        && arguments.iter().all(|own| is_pattern(spec, own))
        && binds())
    .then_some(Oriented { function, is_domain, arguments, right })
}

/// Could some values be instances of both rows of terms? It may say so wrongly.
pub(super) fn may_meet(spec: &Spec, one: &[Term], other: &[Term]) -> bool {
    let constructs =
        |term: &Term| term.function().is_some_and(|function| spec.functions[function].generator);
    one.iter().zip(other).all(|(one, other)| match (&one.head, &other.head) {
        (Head::Constant(one), Head::Constant(other)) => one == other,
        (Head::Constant(number), _) if constructs(other) => is_successor(spec, number, other),
        (_, Head::Constant(number)) if constructs(one) => is_successor(spec, number, one),
        _ if constructs(one) && constructs(other) => {
            one.head == other.head && deep(|| may_meet(spec, &one.arguments, &other.arguments))
        }
        _ => true,
    })
}

fn is_successor(spec: &Spec, number: &crate::Value, term: &Term) -> bool {
    !matches!(spec.sorts[term.sort].shape, crate::Shape::Numeric { least } if least.map(i128::from) == number.as_i128())
}

fn is_instance<'t>(pattern: &Term, term: &'t Term, bound: &mut FxHashMap<usize, &'t Term>) -> bool {
    match pattern.head {
        Head::Variable(variable) => bound.entry(variable).or_insert(term).same(term),
        _ => {
            pattern.head == term.head
                && pattern
                    .arguments
                    .iter()
                    .zip(&term.arguments)
                    .all(|(own, part)| deep(|| is_instance(own, part, bound)))
        }
    }
}

/// The applications that are evaluated whatever the values are.
fn certain_calls<'t>(spec: &Spec, term: &'t Term, calls: &mut Vec<&'t Term>) {
    let is_lazy = term.head == Head::If
        || matches!(
            term.primitive(spec),
            Some(Primitive::And | Primitive::Or | Primitive::Implies)
        );
    calls.extend(term.function().map(|_| term));
    term.arguments
        .iter()
        .take(if is_lazy { 1 } else { usize::MAX })
        .for_each(|own| deep(|| certain_calls(spec, own, calls)));
}

/// Does the rule always lead to an instance of its own left side?
fn repeats(spec: &Spec, rule: &Oriented, conditions: &[Term]) -> bool {
    let mut calls = Vec::new();
    certain_calls(spec, conditions.first().unwrap_or(&rule.right), &mut calls);
    calls.into_iter().filter(|call| call.function() == Some(rule.function)).any(|call| {
        let mut bound = FxHashMap::default();
        rule.arguments
            .iter()
            .zip(&call.arguments)
            .all(|(pattern, term)| is_instance(pattern, term, &mut bound))
    })
}

/// The calls that come no closer to an end: each argument is one of the rule's own, or a constant.
fn idle_calls(spec: &Spec, rule: &Oriented, conditions: &[Term]) -> Vec<Term> {
    let is_own = |term: &Term| rule.arguments.iter().any(|own| own.same(term));
    // A premise may give one of them another name.
    let is_alias = |term: &Term| {
        let mut equations = conditions.iter().filter(|own| matches!(own.head, Head::Equal(_)));
        matches!(term.head, Head::Variable(_))
            && equations.any(|own| {
                own.arguments.iter().any(|side| side.same(term)) && own.arguments.iter().any(is_own)
            })
    };
    let is_idle = |term: &Term| {
        is_own(term)
            || is_alias(term)
            || (term.variables().next().is_none() && is_pattern(spec, term))
    };
    let calls = conditions.iter().chain([&rule.right]).flat_map(Term::subterms);
    calls
        .filter(|call| {
            call.function().is_some_and(|own| !spec.functions[own].generator)
                && call.arguments.iter().all(is_idle)
        })
        .cloned()
        .collect()
}

/// The patterns of a rule, and its idle calls.
type Chosen<'a> = (&'a [Term], Vec<Term>);

/// Those of the numbered laws that become rules, each with its function. Of a circle, the last is left out.
pub(super) fn rules<'a>(
    spec: &Spec,
    laws: impl Iterator<Item = (usize, &'a Theorem)>,
) -> Vec<(usize, FunctionId)> {
    let mut chosen = Vec::new();
    let mut known: FxHashMap<FunctionId, Vec<Chosen>> = FxHashMap::default();
    for (number, law) in laws {
        let Some(rule) = oriented(spec, law) else { continue };
        if !rule.is_domain {
            let idle = idle_calls(spec, &rule, &law.conditions);
            let (mut pending, mut seen, mut circles): (Vec<&Term>, _, _) =
                (idle.iter().collect(), FxHashSet::default(), false);
            while let Some((function, call)) =
                pending.pop().and_then(|call| Some((call.function()?, &call.arguments)))
            {
                circles |= function == rule.function && may_meet(spec, rule.arguments, call);
                for (at, (patterns, next)) in known.get(&function).into_iter().flatten().enumerate()
                {
                    if may_meet(spec, patterns, call) && seen.insert((function, at)) {
                        pending.extend(next);
                    }
                }
            }
            if circles || repeats(spec, &rule, &law.conditions) {
                continue;
            }
            known.entry(rule.function).or_default().push((rule.arguments, idle));
        } else if law
            .conditions
            .iter()
            .chain([&rule.right])
            .flat_map(Term::subterms)
            .any(|term| asks_itself(term, &rule))
        {
            continue;
        }
        chosen.push((number, rule.function));
    }
    chosen
}

/// Is this `def` of the rule's function on its own arguments, in any order?
fn asks_itself(term: &Term, rule: &Oriented) -> bool {
    let is_own = |term: &Term| rule.arguments.iter().any(|own| own.same(term));
    term.head == Head::Defined
        && term.arguments[0].function() == Some(rule.function)
        && term.arguments[0].arguments.iter().all(is_own)
}
