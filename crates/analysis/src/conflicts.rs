//! Looks for two equations of one operation that apply to the same arguments and give different results.
//!
//! In CASL both hold, so the specification has no model, and so it is if evaluation falsifies any other axiom. In
//! CO-OPN/2 the first wins, which is meant where the later one covers all that the earlier one does. Each finding is
//! confirmed on ground values; where the search finds nothing, nothing is proved.

use pertinent_semantics::instance::{application, equation};
use pertinent_semantics::{Concrete, Engine, Model};
use pertinent_spec::{Equation, Freedom, FunctionId, Head, Spec, Term, Theorem, Value, Variable};
use pertinent_syntax::{Code, Diagnostic, Span};
use rustc_hash::FxHashSet;

use crate::theorems::{STEPS, counterexample, fails_for};
use crate::unify::Unifier;

/// Earlier equations that each one is compared with, and overlaps that are searched for one operation.
const COMPARED: usize = 64;

/// An error for each contradiction in CASL, and a warning for each doubtful overlap in CO-OPN/2.
pub fn check_equations(model: &Model) -> Vec<Diagnostic> {
    let spec = model.spec;
    let (mut found, mut blamed) = (Vec::new(), FxHashSet::default());
    for id in spec.functions.ids().filter(|&id| spec.modules[spec.functions[id].module].in_project)
    {
        let equations = &spec.functions[id].equations;
        let pairs = (0..equations.len())
            .flat_map(|later| (later.saturating_sub(COMPARED)..later).map(move |at| (at, later)));
        let pairs = pairs.filter(|&(at, later)| {
            spec.in_project(equations[at].span) || spec.in_project(equations[later].span)
        });
        let overlaps = pairs.filter_map(|(at, later)| {
            Some((at, later, Overlap::of(spec, id, &equations[at], &equations[later])?))
        });
        for (at, later, overlap) in overlaps
            .filter(|(.., overlap)| !overlap.results[0].same(&overlap.results[1]))
            .take(COMPARED)
        {
            let spans = [equations[at].span, equations[later].span];
            if !spans.iter().all(|span| blamed.contains(span))
                && let Some(diagnostic) = conflict(model, id, (at, later), &overlap)
            {
                blamed.extend(spans);
                found.push(diagnostic);
            }
        }
    }
    false_laws(model, &mut blamed, &mut found);
    found.sort_by_key(|diagnostic| diagnostic.span);
    found
}

/// Where two equations both apply, over the variables of both.
struct Overlap {
    /// It claims that the results are equal.
    agreement: Theorem,
    arguments: Vec<Term>,
    results: [Term; 2],
    /// How many of the conditions are the earlier equation's, if the later one's patterns take in all of its own.
    within: Option<usize>,
}

impl Overlap {
    fn of(
        spec: &Spec,
        function: FunctionId,
        earlier: &Equation,
        later: &Equation,
    ) -> Option<Overlap> {
        let (count, function) = (earlier.variables.len(), &spec.functions[function]);
        let leaf = |at: usize, own: &Variable| Term::leaf(Head::Variable(at), own.sort, own.span);
        let apart =
            |term: &Term| term.substituted(&|at| Some(leaf(count + at, &later.variables[at])));
        let patterns: Vec<Term> = later.arguments.iter().map(apart).collect();
        let unifier =
            Unifier::of(spec, count + later.variables.len(), &earlier.arguments, &patterns)?;
        let theirs: Vec<Term> = later.conditions.iter().map(apart).collect();
        let conditions: Vec<Term> = earlier
            .conditions
            .iter()
            .chain(&unifier.rest)
            .chain(&theirs)
            .map(|own| unifier.applied(own))
            .collect();
        let arguments: Vec<Term> =
            earlier.arguments.iter().map(|own| unifier.applied(own)).collect();
        let results = [&earlier.right, &apart(&later.right)].map(|own| unifier.applied(own));
        let is_unchanged = arguments.iter().zip(&earlier.arguments).all(|(new, old)| new.same(old));

        // Only the variables that are left get values.
        let mut left: Vec<usize> =
            conditions.iter().chain(&arguments).chain(&results).flat_map(Term::variables).collect();
        left.sort_unstable();
        left.dedup();
        let old =
            |at: usize| earlier.variables.get(at).unwrap_or_else(|| &later.variables[at - count]);
        let packed = |term: &Term| {
            term.substituted(&|at| Some(leaf(left.binary_search(&at).ok()?, old(at))))
        };
        let results = results.each_ref().map(packed);
        let agreement = Theorem {
            module: function.module,
            label: None,
            variables: left.iter().map(|&at| old(at).clone()).collect(),
            conditions: conditions.iter().map(packed).collect(),
            claim: Term {
                head: Head::Equal(function.result),
                arguments: results.to_vec(),
                sort: spec.boolean,
                span: later.span,
            },
            span: later.span,
        };
        let within = is_unchanged.then_some(earlier.conditions.len());
        Some(Overlap {
            agreement,
            arguments: arguments.iter().map(packed).collect(),
            results,
            within,
        })
    }

    /// Does the later equation apply wherever the earlier one does, as far as a search shows?
    fn is_general_case(&self, model: &Model) -> bool {
        let Some((given, asked)) =
            self.within.map(|count| self.agreement.conditions.split_at(count))
        else {
            return false;
        };
        // A condition with a variable of its own asks whether some value exists, which a counterexample cannot deny.
        let known: Vec<usize> =
            self.arguments.iter().chain(given).flat_map(Term::variables).collect();
        asked.iter().filter(|claim| claim.variables().all(|own| known.contains(&own))).all(
            |claim| {
                let implication = Theorem {
                    conditions: given.to_vec(),
                    claim: claim.clone(),
                    ..self.agreement.clone()
                };
                counterexample(model, &implication).is_none()
            },
        )
    }
}

fn conflict(
    model: &Model,
    id: FunctionId,
    (at, later): (usize, usize),
    overlap: &Overlap,
) -> Option<Diagnostic> {
    let (spec, function) = (model.spec, &model.spec.functions[id]);
    let is_ordered = !spec.is_casl(function.module);
    // An equation that is never used has a warning of its own.
    let is_unused = || {
        let (first, second) = (&function.equations[at], &function.equations[later]);
        first.conditions.is_empty()
            && Overlap::of(spec, id, second, first).is_some_and(|own| own.within.is_some())
    };
    if is_ordered && (is_unused() || overlap.is_general_case(model)) {
        return None;
    }
    let bindings: Vec<Option<Value>> =
        counterexample(model, &overlap.agreement)?.into_iter().map(Some).collect();
    let value = |term: &Term| Engine::new(model, Concrete, STEPS).evaluate(term, &bindings).ok();
    let arguments = overlap.arguments.iter().map(value).collect::<Option<Vec<Value>>>()?;
    let [first, second] =
        overlap.results.each_ref().map(|own| Some(spec.operand(function.result, &value(own)?).0));
    let (first, second) = first.zip(second)?;
    if is_ordered
        && function.equations[..at].iter().any(|before| applies(model, id, before, &arguments))
    {
        return None;
    }
    let operands: Vec<_> = arguments
        .iter()
        .zip(&function.arguments)
        .map(|(own, &sort)| spec.operand(sort, own))
        .collect();
    let mut call = String::new();
    spec.write_application(&mut call, id, &operands);
    let (earlier, later) = (function.equations[at].span, function.equations[later].span);
    Some(if is_ordered {
        Diagnostic::new(Code::Overlap, later, format!("two equations apply to `{call}`, with different results"))
            .label(format!("this one gives `{second}`"))
            .related(earlier, format!("this one gives `{first}`, and is used"))
            .help("add a condition to one of them, or an equation before both for the case that they share")
    } else {
        let module = &spec.modules[function.module].name;
        Diagnostic::new(
            Code::Inconsistent,
            later,
            format!("`{module}` is inconsistent: two axioms disagree on `{call}`"),
        )
        .label(format!("this one gives `{second}`"))
        .related(earlier, format!("this one gives `{first}`"))
        .help("the axioms of CASL have no order, so no program satisfies both; add a premise to one of them")
    })
}

fn applies(model: &Model, id: FunctionId, equation: &Equation, arguments: &[Value]) -> bool {
    let (spec, span) = (model.spec, equation.span);
    let constant =
        |(value, &sort): (&Value, _)| Term::leaf(Head::Constant(value.clone()), sort, span);
    let arguments = arguments.iter().zip(&spec.functions[id].arguments).map(constant).collect();
    let ground =
        Equation { arguments, variables: Vec::new(), conditions: Vec::new(), ..equation.clone() };
    let ground = Equation {
        right: Term::leaf(Head::Constant(spec.truth(false)), spec.boolean, span),
        ..ground
    };
    Overlap::of(spec, id, &ground, equation).is_some_and(|overlap| {
        counterexample(model, &Theorem { claim: ground.right.clone(), ..overlap.agreement })
            .is_some()
    })
}

/// What follows from an equation between constructors: each operation gives its two sides the same result.
fn observed(spec: &Spec, law: &Theorem) -> Vec<Theorem> {
    let Head::Equal(sort) = law.claim.head else { return Vec::new() };
    let is_built = |term: &Term| {
        term.subterms().filter_map(Term::function).all(|own| spec.functions[own].generator)
    };
    if spec.sorts[sort].freedom == Freedom::Free || !law.claim.arguments.iter().all(is_built) {
        return Vec::new();
    }
    let mut claims = Vec::new();
    for id in spec.operations_in_reach(law.module) {
        let (function, known) = (&spec.functions[id], law.variables.len());
        let holes = function.arguments.iter().enumerate().filter(|&(_, &own)| own == sort);
        for (hole, _) in holes.filter(|_| !function.equations.is_empty()) {
            let others = function.arguments.iter().enumerate().filter(|&(at, _)| at != hole);
            let variable = |(at, &sort)| Variable {
                name: format!("argument {}", at + 1usize),
                sort,
                declared: false,
                span: law.span,
            };
            let variables: Vec<Variable> =
                law.variables.iter().cloned().chain(others.map(variable)).collect();
            let [left, right] = [0, 1].map(|side| {
                let leaf = |at: usize| Term::leaf(Head::Variable(at), variables[at].sort, law.span);
                let mut arguments: Vec<Term> = (known..variables.len()).map(leaf).collect();
                arguments.insert(hole, law.claim.arguments[side].clone());
                application(spec, id, arguments)
            });
            claims.push(Theorem { variables, claim: equation(spec, left, right), ..law.clone() });
        }
    }
    claims
}

/// The laws that are no equations, and that evaluation by the others makes false.
fn false_laws(model: &Model, blamed: &mut FxHashSet<Span>, found: &mut Vec<Diagnostic>) {
    let spec = model.spec;
    let equations = spec
        .functions
        .iter()
        .flat_map(|function| function.equations.iter().map(|own| (function.module, own)));
    let rules: FxHashSet<_> = equations
        .map(|(module, own)| {
            (module, own.span, own.arguments.iter().map(|own| own.span).collect::<Vec<_>>())
        })
        .collect();
    let is_rule = |law: &Theorem| {
        let mut sides = law.claim.subterms().take(3);
        sides.any(|side| {
            rules.contains(&(
                law.module,
                law.span,
                side.arguments.iter().map(|own| own.span).collect(),
            ))
        })
    };
    for law in spec.laws.iter().filter(|law| spec.modules[law.module].in_project && !is_rule(law)) {
        let mut claims = std::iter::once(law.clone()).chain(observed(spec, law));
        if !blamed.contains(&law.span)
            && let Some((values, claim)) =
                claims.find_map(|own| Some((counterexample(model, &own)?, own)))
        {
            let observer = claim
                .claim
                .arguments
                .first()
                .and_then(Term::function)
                .filter(|_| !claim.claim.same(&law.claim));
            let shown_by = observer
                .map(|own| format!(": `{}` tells its sides apart", spec.functions[own].name()));
            let name = law
                .label
                .as_ref()
                .map_or("this axiom".to_owned(), |label| format!("axiom `{label}`"));
            let message = format!(
                "`{}` is inconsistent: {name} contradicts the others",
                spec.modules[law.module].name
            );
            blamed.insert(law.span);
            found.push(
                Diagnostic::new(Code::Inconsistent, law.span, message)
                    .label(fails_for(spec, &claim, &values) + &shown_by.unwrap_or_default())
                    .help("no program satisfies them all; `pertinent eval` shows the value of each side"),
            );
        }
    }
}
