//! Chooses the CASL laws that are used as rewrite rules, from left to right.
//!
//! A *law* is an axiom of the form `conditions => claim`. It can be a rule if its left side applies
//! an operation to *patterns*, which are built of constructors and variables, and if that binds all
//! its variables. A law between constructor terms is never chosen.
//!
//! Any law is true in either direction, so the choice never makes a value wrong. It aims at
//! termination, and leaves out a law such as `x + y = y + x` that plainly loops. It does not prove
//! termination: a loop that is missed ends at the limit on steps.

use rustc_hash::{FxHashMap, FxHashSet};

use super::theory::StatementId;
use crate::{FunctionId, Head, Primitive, SortShape, Spec, Term, Theorem, Value, deep, schedule};

/// A law as `conditions => function (patterns) = right`.
pub(super) struct Oriented<'a> {
    pub function: FunctionId,
    /// Whether the left side is `def function (patterns)`, so that the rule says where the function
    /// is defined.
    pub is_domain: bool,
    pub patterns: &'a [Term],
    conditions: &'a [Term],
    pub right: Term,
}

impl Oriented<'_> {
    /// Every subterm of the conditions and of the right side.
    fn evaluated_subterms(&self) -> impl Iterator<Item = &Term> {
        self.conditions.iter().chain([&self.right]).flat_map(Term::subterms)
    }

    /// Whether a term is written just as one of the rule's patterns.
    fn has_pattern(&self, term: &Term) -> bool {
        self.patterns.iter().any(|pattern| pattern.same(term))
    }
}

/// Reads a law as a rule, if it has the form of one.
pub(super) fn orient<'a>(spec: &Spec, law: &'a Theorem) -> Option<Oriented<'a>> {
    let (left, right) = sides(spec, &law.claim);
    let is_domain = left.head == Head::Defined;
    let application = if is_domain { &left.arguments[0] } else { left };

    let id = application.function()?;
    let function = &spec.functions[id];
    let patterns = &application.arguments[..];
    // A total function is defined everywhere, and a native one needs no rules.
    let needs_rules = if is_domain { function.partial } else { function.primitive.is_none() };
    let is_definable = needs_rules && !function.generator && spec.is_casl(function.module);
    if !is_definable || !patterns.iter().all(|pattern| is_pattern(spec, pattern)) {
        return None;
    }

    let rule = schedule::equation(
        spec,
        law.variables.len(),
        &function.arguments,
        patterns,
        &law.conditions,
        &right,
    );
    if rule.chosen().next().is_some() {
        return None;
    }
    Some(Oriented { function: id, is_domain, patterns, conditions: &law.conditions, right })
}

/// A claim as an equation whose left side is not a negation. `p` is `p = true`, and `not p = q` is
/// `p = not q`.
fn sides<'a>(spec: &Spec, claim: &'a Term) -> (&'a Term, Term) {
    let truth = |truth| spec.truth_term(truth, claim.span);
    let (left, right) = if claim.is_equation() {
        (&claim.arguments[0], claim.arguments[1].clone())
    } else {
        (claim, truth(true))
    };
    if left.primitive(spec) != Some(Primitive::Not) {
        return (left, right);
    }

    let negated_right = if right.same(&truth(true)) {
        truth(false)
    } else {
        Term { arguments: vec![right], ..left.clone() }
    };
    (&left.arguments[0], negated_right)
}

fn is_pattern(spec: &Spec, term: &Term) -> bool {
    term.subterms()
        .all(|part| part.is_variable() || part.is_constant() || part.applies_generator(spec))
}

/// Whether some values could be instances of both rows of terms. It may say so wrongly, but never
/// wrongly denies it.
pub(super) fn may_overlap(spec: &Spec, first: &[Term], second: &[Term]) -> bool {
    first.iter().zip(second).all(|(first, second)| match (&first.head, &second.head) {
        (Head::Constant(first), Head::Constant(second)) => first == second,
        (Head::Constant(constant), _) if second.applies_generator(spec) => {
            may_build(spec, second, constant)
        }
        (_, Head::Constant(constant)) if first.applies_generator(spec) => {
            may_build(spec, first, constant)
        }
        _ if first.applies_generator(spec) && second.applies_generator(spec) => {
            first.head == second.head
                && deep(|| may_overlap(spec, &first.arguments, &second.arguments))
        }
        _ => true,
    })
}

/// Whether the application of a generator could be a constant. All that is ruled out is that
/// `suc(n)` is the least number.
fn may_build(spec: &Spec, application: &Term, constant: &Value) -> bool {
    match spec.sorts[application.sort].shape {
        SortShape::Numeric { least } => least.map(i128::from) != constant.as_i128(),
        _ => true,
    }
}

/// Chooses the laws that become rules, and gives each with its function. Of several rules that
/// would loop together, the last is left out.
pub(super) fn choose_rules<'a>(
    spec: &Spec,
    laws: impl Iterator<Item = (StatementId, &'a Theorem)>,
) -> Vec<(StatementId, FunctionId)> {
    let mut chosen = Vec::new();
    let mut graph = IdleCallGraph::default();
    for (statement, law) in laws {
        let Some(rule) = orient(spec, law) else { continue };
        if rule.is_domain {
            if asks_itself(&rule) {
                continue;
            }
        } else {
            let idle_calls = idle_calls(spec, &rule);
            if graph.leads_back(spec, &rule, &idle_calls) || always_repeats(spec, &rule) {
                continue;
            }
            let node = ChosenRule { patterns: rule.patterns, idle_calls };
            graph.rules.entry(rule.function).or_default().push(node);
        }
        chosen.push((statement, rule.function));
    }
    chosen
}

/// The rules that are chosen so far, by their functions. An idle call of one rule leads to each
/// rule that may match it.
#[derive(Default)]
struct IdleCallGraph<'a> {
    rules: FxHashMap<FunctionId, Vec<ChosenRule<'a>>>,
}

struct ChosenRule<'a> {
    patterns: &'a [Term],
    idle_calls: Vec<Term>,
}

impl IdleCallGraph<'_> {
    /// Whether the idle calls of a new rule can come back to that rule, directly or through idle
    /// calls of the chosen ones.
    fn leads_back(&self, spec: &Spec, rule: &Oriented, idle_calls: &[Term]) -> bool {
        let mut pending: Vec<&Term> = idle_calls.iter().collect();
        let mut visited = FxHashSet::default();
        while let Some(call) = pending.pop() {
            let Some(function) = call.function() else { continue };
            if function == rule.function && may_overlap(spec, rule.patterns, &call.arguments) {
                return true;
            }

            let Some(rules) = self.rules.get(&function) else { continue };
            for (index, next) in rules.iter().enumerate() {
                if may_overlap(spec, next.patterns, &call.arguments)
                    && visited.insert((function, index))
                {
                    pending.extend(&next.idle_calls);
                }
            }
        }
        false
    }
}

/// The *idle* calls of a rule, which come no closer to an end: each of their arguments is one of
/// the rule's patterns, or a constant.
fn idle_calls(spec: &Spec, rule: &Oriented) -> Vec<Term> {
    let is_idle = |argument: &Term| {
        let is_ground = argument.variables().next().is_none() && is_pattern(spec, argument);
        rule.has_pattern(argument) || is_alias_of_pattern(rule, argument) || is_ground
    };
    rule.evaluated_subterms()
        .filter(|call| call.applies_operation(spec) && call.arguments.iter().all(is_idle))
        .cloned()
        .collect()
}

/// Whether a term is a variable that a condition equates with one of the rule's patterns.
fn is_alias_of_pattern(rule: &Oriented, term: &Term) -> bool {
    let equates_them = |condition: &Term| {
        condition.is_equation()
            && condition.arguments.iter().any(|side| side.same(term))
            && condition.arguments.iter().any(|side| rule.has_pattern(side))
    };
    term.is_variable() && rule.conditions.iter().any(equates_them)
}

/// Whether a rule always leads to an instance of its left side, as `f(x) = f(g(x))` does.
fn always_repeats(spec: &Spec, rule: &Oriented) -> bool {
    // Only the first condition is sure to be evaluated.
    let mut calls = Vec::new();
    collect_certain_calls(spec, rule.conditions.first().unwrap_or(&rule.right), &mut calls);

    calls.into_iter().any(|call| {
        call.function() == Some(rule.function)
            && are_instances(rule.patterns, &call.arguments, &mut FxHashMap::default())
    })
}

/// Adds the applications in a term that are evaluated whatever the values are.
fn collect_certain_calls<'t>(spec: &Spec, term: &'t Term, calls: &mut Vec<&'t Term>) {
    if term.function().is_some() {
        calls.push(term);
    }

    let is_lazy = term.head == Head::If
        || matches!(
            term.primitive(spec),
            Some(Primitive::And | Primitive::Or | Primitive::Implies)
        );
    let evaluated = if is_lazy { &term.arguments[..1] } else { &term.arguments[..] };
    for argument in evaluated {
        deep(|| collect_certain_calls(spec, argument, calls));
    }
}

/// Whether some terms are what the patterns become when each variable is replaced by a term.
/// `bound` has the replacements so far.
fn are_instances<'t>(
    patterns: &[Term],
    terms: &'t [Term],
    bound: &mut FxHashMap<usize, &'t Term>,
) -> bool {
    patterns.iter().zip(terms).all(|(pattern, term)| match pattern.head {
        Head::Variable(variable) => bound.entry(variable).or_insert(term).same(term),
        _ => {
            pattern.head == term.head
                && deep(|| are_instances(&pattern.arguments, &term.arguments, bound))
        }
    })
}

/// Whether a rule for `def f(..)` needs `def f(..)` of the same patterns, in any order.
fn asks_itself(rule: &Oriented) -> bool {
    let mut questions = rule.evaluated_subterms().filter(|term| term.head == Head::Defined);
    questions.any(|question| {
        let asked = &question.arguments[0];
        asked.function() == Some(rule.function)
            && asked.arguments.iter().all(|argument| rule.has_pattern(argument))
    })
}
