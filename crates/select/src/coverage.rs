//! The account of a suite: each goal of its classes is covered, proved infeasible, or not reached.

use pertinent_analysis::{Contracts, guards, least_tokens, reached_methods};
use pertinent_semantics::symbolic::{Store, Sym, explore};
use pertinent_semantics::{Call, Event, FormulaTest, Mark, Model, Outcome, Run, State, Test};
use pertinent_solver::Answer;
use pertinent_spec::schedule::RuleStep;
use pertinent_spec::{
    AxiomId, ClassId, Comparison, Equation, Head, MethodId, MethodKind, Primitive, Shape, Spec,
    Synchronisation, Term, Value, deep,
};
use pertinent_syntax::Span;
use pertinent_syntax::formula::Formula;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::feasibility::{Feasibility, PROOF};
use crate::goals::{self, Goal};

mod ledger;

pub use ledger::{Ledger, OpenGoals};

/// Possible states that are followed through a test.
const FOLLOWED: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Axiom,
    Refusal,
    Boundary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Covered,
    Infeasible,
    NotReached,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub kind: Kind,
    pub status: Status,
    pub class: ClassId,
    pub description: String,
    pub span: Span,
    pub goal: Goal,
}

#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub entries: Vec<Entry>,
    /// The account of what the tests were selected for, unless that is these goals.
    pub tally: Option<Tally>,
}

/// How the subdomains of a hypothesis, or the goals of a criterion, ended.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// What is counted, in the plural.
    pub what: &'static str,
    pub covered: usize,
    pub infeasible: usize,
    pub unresolved: usize,
    /// The first of those that are unresolved.
    pub examples: Vec<String>,
}

impl Tally {
    const EXAMPLES: usize = 100;

    /// Counts one more as covered, and adds it to what the covering test has `tallied`.
    pub(crate) fn cover(&mut self, tallied: &mut Vec<String>, description: String) {
        self.covered += 1;
        tallied.push(description);
    }

    pub(crate) fn leave_unresolved(&mut self, description: impl FnOnce() -> String) {
        self.unresolved += 1;
        self.examples.extend((self.examples.len() < Self::EXAMPLES).then(description));
    }

    pub(crate) fn add(&mut self, other: Tally) {
        self.covered += other.covered;
        self.infeasible += other.infeasible;
        self.unresolved += other.unresolved;
        self.examples.extend(other.examples.into_iter().take(Self::EXAMPLES - self.examples.len()));
    }
}

impl Coverage {
    pub fn count(&self, kind: Option<Kind>, status: Status) -> usize {
        self.entries
            .iter()
            .filter(|entry| entry.status == status && kind.is_none_or(|kind| entry.kind == kind))
            .count()
    }

    /// Reads back the goals of stored tests, of which a suite file has only the descriptions.
    pub fn read_goals(&self, tests: &mut [Test]) {
        let goals: FxHashMap<&str, Goal> =
            self.entries.iter().map(|entry| (&*entry.description, entry.goal)).collect();
        for test in tests {
            let Test::Formula(test) = test else { continue };
            test.goal = test
                .annotations
                .iter()
                .find_map(|annotation| goals.get(annotation.as_goal()?).copied());
        }
    }

    pub(crate) fn open(&self) -> impl Iterator<Item = Goal> {
        self.entries
            .iter()
            .filter(|entry| entry.status == Status::NotReached)
            .map(|entry| entry.goal)
    }

    /// The goals of a class, none of them covered yet.
    pub(crate) fn of(model: &Model, class: ClassId) -> Coverage {
        let spec = model.spec;
        let (least, contracts) = (least_tokens(spec), Contracts::new(model));
        let own = spec.callable(class).chain(model.transitions(class).iter().copied());
        let mut methods: Vec<MethodId> = reached_methods(spec, own)
            .into_iter()
            .filter(|&method| spec.methods[method].class == class)
            .collect();
        methods.sort();
        let (mut entries, mut in_operations, mut negative) =
            (Vec::new(), Vec::new(), FxHashSet::default());
        // The goals that some axiom may reach. It is unknown if an exploration was cut short.
        let mut possible_anywhere = Some(FxHashSet::default());
        // The boundaries in operations that a call with a contract may reach.
        let mut within_contract = FxHashSet::default();
        for &id in methods.iter().flat_map(|&method| &spec.methods[method].axioms) {
            let (axiom, method) = (&spec.axioms[id], spec.axioms[id].method);
            let (inputs, public) = (model.inputs(method), spec.methods[method].public);
            let given = (1 << inputs) - 1;
            let mut goals = vec![(Kind::Axiom, Goal::Fires(id), axiom.span, false)];
            if public {
                goals.extend(guards(model, &least, id, given).into_iter().map(
                    |(guard, by_state)| (Kind::Refusal, Goal::Misses(id, guard), guard, by_state),
                ));
                for parameter in 0..inputs {
                    let ends = goals::ends(model, method, parameter).into_iter();
                    goals.extend(ends.map(|value| {
                        (
                            Kind::Boundary,
                            Goal::End { axiom: id, parameter, value },
                            axiom.arguments[parameter].span,
                            false,
                        )
                    }));
                }
            }
            let terms = evaluated_terms(model, id, given);
            let sites = boundaries(model, terms.iter().copied());
            negative.extend(below_zero(spec, &terms));
            goals.extend(sites.into_iter().map(|(site, difference)| {
                (Kind::Boundary, Goal::Boundary { axiom: Some(id), site, difference }, site, false)
            }));
            let behind = operations_behind(spec, terms);
            negative.extend(below_zero(spec, &behind));
            let sites_behind = boundaries(model, behind);

            let unsteered = unsteered(model, id, given);
            goals.retain(|&(kind, _, span, _)| {
                kind == Kind::Axiom || !unsteered.iter().any(|guard| guard.contains(span))
            });
            let feasibility = Feasibility::of(model, &contracts, id);
            for (kind, goal, span, by_state) in goals {
                let is_negative = matches!(goal, Goal::Boundary { site, difference, .. } if negative.contains(&(site, difference)));
                let may_be = feasibility.allows(goal, by_state);
                let status =
                    if may_be && !is_negative { Status::NotReached } else { Status::Infeasible };
                entries.push(Entry {
                    kind,
                    status,
                    class,
                    description: describe(spec, goal),
                    span,
                    goal,
                });
            }
            for (site, difference) in sites_behind {
                in_operations.push((site, difference));
                if !feasibility.is_outside_contract(Goal::Boundary {
                    axiom: None,
                    site,
                    difference,
                }) {
                    within_contract.insert((site, difference));
                }
            }
            possible_anywhere =
                possible_anywhere.zip(feasibility.possible()).map(|(mut all, possible)| {
                    all.extend(possible);
                    all
                });
        }
        for method in spec
            .callable(class)
            .map(|method| &spec.methods[method])
            .filter(|method| method.only_refuses())
        {
            for &refusal in &method.refusals {
                let may_apply =
                    Feasibility::of(model, &contracts, refusal).allows(Goal::Fires(refusal), false);
                let status = if may_apply { Status::NotReached } else { Status::Infeasible };
                let (goal, span) = (Goal::of_case(spec, refusal), spec.axioms[refusal].span);
                entries.push(Entry {
                    kind: Kind::Refusal,
                    status,
                    class,
                    description: describe(spec, goal),
                    span,
                    goal,
                });
            }
        }
        in_operations.sort();
        in_operations.dedup();
        entries.extend(in_operations.into_iter().map(|(site, difference)| {
            let goal = Goal::Boundary { axiom: None, site, difference };
            let status =
                if possible_anywhere.as_ref().is_none_or(|possible| possible.contains(&goal))
                    && within_contract.contains(&(site, difference))
                    && !negative.contains(&(site, difference))
                    && !is_ruled_out(model, site, difference)
                {
                    Status::NotReached
                } else {
                    Status::Infeasible
                };
            Entry {
                kind: Kind::Boundary,
                status,
                class,
                description: describe(spec, goal),
                span: site,
                goal,
            }
        }));
        Coverage { entries, tally: None }
    }

    /// For each entry, the positions of the tests that reach it.
    pub fn tests_of(&self, model: &Model, tests: &[Test]) -> Vec<Vec<usize>> {
        let (mut reaching, start) =
            (FxHashMap::<Goal, Vec<usize>>::default(), model.engine().start().unwrap_or_default());
        for (at, test) in tests.iter().enumerate() {
            let Test::Formula(test) = test else { continue };
            _ = follow(model, start.clone(), &test.formula, &mut |goal| {
                let own = reaching.entry(goal).or_default();
                own.extend((own.last() != Some(&at)).then_some(at));
            });
        }
        self.entries
            .iter()
            .map(|entry| reaching.get(&entry.goal).cloned().unwrap_or_default())
            .collect()
    }

    /// Marks what the tests cover.
    pub(crate) fn add_tests<'t>(
        &mut self,
        model: &Model,
        tests: impl IntoIterator<Item = &'t FormulaTest>,
    ) {
        let mut open: FxHashMap<Goal, Vec<usize>> = FxHashMap::default();
        for (at, entry) in
            self.entries.iter().enumerate().filter(|(_, entry)| entry.status != Status::Covered)
        {
            open.entry(entry.goal).or_default().push(at);
        }
        let Ok(start) = model.engine().start() else { return };
        for test in tests {
            if self.open().next().is_none() {
                break;
            }
            // A test that the specification cannot evaluate covers what it had reached by then.
            _ = follow(model, start.clone(), &test.formula, &mut |goal| {
                open.remove(&goal)
                    .into_iter()
                    .flatten()
                    .for_each(|at| self.entries[at].status = Status::Covered);
            });
        }
    }
}

/// The account of any tests for some classes.
pub fn measure(model: &Model, focus: &[ClassId], tests: &[Test]) -> Coverage {
    let mut coverage = Coverage {
        entries: focus.iter().flat_map(|&class| Coverage::of(model, class).entries).collect(),
        tally: None,
    };
    coverage.add_tests(model, tests.iter().filter_map(Test::as_formula));
    coverage
}

/// The call with the results that its method's axioms determine left open.
pub(crate) fn opened(model: &Model, call: &Call) -> Call<Option<Value>> {
    call.map(|at, value| Some(value.clone()).filter(|_| at < model.inputs(call.method)))
}

/// Reports the goals along each path of a formula, as far as its events can happen.
fn follow(
    model: &Model,
    mut states: Vec<State>,
    formula: &Formula<Event>,
    each: &mut dyn FnMut(Goal),
) -> Run<()> {
    for event in &formula.events {
        let Synchronisation::Call(call) = event else { return Ok(()) };
        let mut next = Vec::new();
        for state in &states {
            let mut engine = model.engine();
            engine.probing = true;
            let Outcome { mut firings, attempts, complete, .. } =
                engine.step(state, &opened(model, call))?;
            firings.retain(|firing| firing.arguments == call.arguments);
            if firings.is_empty() && (!complete || model.inputs(call.method) < call.arguments.len())
            {
                firings = model.perform(state, call)?.firings;
            }
            let fired: Vec<AxiomId> =
                firings.iter().flat_map(|firing| firing.fired.iter().copied()).collect();
            goals::reached(model, &attempts, &fired).into_iter().for_each(&mut *each);
            next.extend(firings.into_iter().map(|firing| firing.state));
        }
        next.dedup();
        next.truncate(FOLLOWED);
        states = next;
    }
    formula
        .branches()
        .iter()
        .try_for_each(|branch| deep(|| follow(model, states.clone(), branch, each)))
}

/// The guards of an axiom that only bound a value which the program chooses, and which no test can steer.
fn unsteered(model: &Model, id: AxiomId, given: u64) -> Vec<Span> {
    let after_choice = model
        .rules(id, given)
        .iter()
        .flat_map(|rule| rule.steps.iter().skip_while(|step| !matches!(step, RuleStep::Choose(_))));
    after_choice
        .filter_map(
            |step| if let RuleStep::Test { guard, .. } = step { Some(*guard) } else { None },
        )
        .collect()
}

/// Is it proved that no arguments put a comparison in the conditions of an operation at this difference?
fn is_ruled_out(model: &Model, site: Span, difference: i8) -> bool {
    let spec = model.spec;
    let has_site = |equation: &Equation| {
        equation.conditions.iter().any(|condition| condition.span.contains(site))
    };
    let mut owners = spec
        .functions
        .ids()
        .filter(|&function| spec.functions[function].equations.iter().any(has_site))
        .peekable();
    owners.peek().is_some()
        && owners.all(|function| {
            let tried = explore(model, &Store::default(), PROOF, |engine| {
                engine.probing = true;
                engine.domain.unbounded = true;
                let arguments = spec.functions[function]
                    .arguments
                    .iter()
                    .map(|&sort| engine.fresh(sort))
                    .collect::<Run<Vec<_>>>()?;
                engine.applies(function, arguments).map(|_| engine.take_marks())
            });
            let avoids = |store: &Store, mark: &Mark<Sym>| match mark {
                Mark::Compared { site: own, sort, left, right } if *own == site => {
                    matches!(
                        store.with_difference(
                            left,
                            right,
                            i128::from(difference) * model.step(*sort)
                        ),
                        Err(Answer::Infeasible)
                    )
                }
                _ => true,
            };
            tried.complete
                && tried.stops.is_empty()
                && tried
                    .leaves
                    .iter()
                    .all(|leaf| leaf.value.iter().all(|mark| avoids(&leaf.store, mark)))
        })
}

/// The terms of an axiom that are evaluated, rather than matched, when these arguments are given.
fn evaluated_terms<'m>(model: &'m Model, id: AxiomId, given: u64) -> Vec<&'m Term> {
    let axiom = &model.spec.axioms[id];
    let steps =
        model.rules(id, given).iter().flat_map(|rule| &rule.steps).filter_map(|step| match step {
            RuleStep::Test { condition, .. } => Some(condition),
            RuleStep::Match { subject, .. } => Some(subject),
            _ => None,
        });
    let requests = axiom.requests().into_iter().flat_map(|request| &request.arguments);
    steps
        .chain(requests)
        .chain(&axiom.arguments)
        .chain(axiom.post.iter().map(|arc| &arc.token))
        .collect()
}

/// The terms in the equations of the project's operations that some terms apply, at any depth.
fn operations_behind<'s>(spec: &'s Spec, mut pending: Vec<&'s Term>) -> Vec<&'s Term> {
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    while let Some(term) = pending.pop() {
        for function in
            term.subterms().filter_map(Term::function).filter(|&function| seen.insert(function))
        {
            for equation in spec.functions[function]
                .equations
                .iter()
                .filter(|equation| spec.in_project(equation.span))
            {
                let tests = equation.rule.steps.iter().filter_map(|step| {
                    if let RuleStep::Test { condition, .. } = step { Some(condition) } else { None }
                });
                let known = found.len();
                found.extend(tests.chain([&equation.right]));
                pending.extend(&found[known..]);
            }
        }
    }
    found
}

/// Each comparison of numbers, with the differences that lie nearest to its boundary on both sides.
fn boundaries<'t>(model: &Model, terms: impl IntoIterator<Item = &'t Term>) -> Vec<(Span, i8)> {
    let nearest = |term: &Term| -> &'static [i8] {
        match term.comparison(model.spec) {
            Some(_) if !model.is_sharp(term.arguments[0].sort, term.span) => &[-1, 1],
            Some(Comparison::Less | Comparison::AtLeast) => &[0, -1],
            Some(Comparison::Greater | Comparison::AtMost) => &[0, 1],
            Some(Comparison::Equal) => &[0, -1, 1],
            None => &[],
        }
    };
    let subterms = terms.into_iter().flat_map(Term::subterms);
    let mut sites: Vec<(Span, i8)> = subterms
        .flat_map(|term| nearest(term).iter().map(|&difference| (term.span, difference)))
        .collect();
    sites.sort();
    sites.dedup();
    sites
}

/// The boundaries that would need a natural number below 0.
fn below_zero(spec: &Spec, terms: &[&Term]) -> Vec<(Span, i8)> {
    let is_least = |side: &Term| match (spec.sorts[side.sort].shape, &side.head) {
        (Shape::Numeric { least: Some(least) }, Head::Constant(value)) => {
            *value == Value::Small(least)
        }
        (Shape::Numeric { least: Some(least) }, _) => {
            side.primitive(spec) == Some(Primitive::Numeral(least))
        }
        _ => false,
    };
    let comparisons = terms
        .iter()
        .flat_map(|term| term.subterms())
        .filter(|term| term.comparison(spec).is_some());
    comparisons
        .flat_map(|term| {
            term.arguments
                .iter()
                .zip([1, -1])
                .map(|(side, difference)| (side, (term.span, difference)))
        })
        .filter_map(|(side, boundary)| is_least(side).then_some(boundary))
        .collect()
}

/// An axiom by its method, with its class if `qualified`.
pub(crate) fn axiom_name(spec: &Spec, id: AxiomId, qualified: bool) -> String {
    let axiom = &spec.axioms[id];
    let method = &spec.methods[axiom.method];
    let name = if qualified {
        format!("{}.{}", spec.classes[method.class].name, method.name)
    } else {
        method.name.clone()
    };
    match (&axiom.label, method.cases().iter().position(|&other| other == id)) {
        (Some(label), _) => format!("{name} ({label})"),
        (None, Some(at)) if method.only_refuses() && method.refusals.len() > 1 => {
            format!("{name} (refusal {})", at + 1)
        }
        (None, Some(at)) if method.axioms.len() > 1 => format!("{name} (axiom {})", at + 1),
        _ => name,
    }
}

pub(crate) fn describe(spec: &Spec, goal: Goal) -> String {
    let text = |span| spec.sources.excerpt(span);
    let boundary = |site, difference| {
        let how = [
            "its left side one below its right",
            "both sides equal",
            "its left side one above its right",
        ][(difference + 1i8) as usize];
        format!("`{}` with {how}", text(site))
    };
    match goal {
        Goal::Fires(axiom)
            if spec.methods[spec.axioms[axiom].method].kind == MethodKind::Transition =>
        {
            format!("{} fires", axiom_name(spec, axiom, true))
        }
        Goal::Fires(axiom) => format!("{} succeeds", axiom_name(spec, axiom, true)),
        Goal::Misses(refusal, _) if goal.is_whole_case(spec) => {
            format!("{} is refused", axiom_name(spec, refusal, true))
        }
        Goal::Misses(axiom, guard) => {
            format!("{}: only `{}` fails", axiom_name(spec, axiom, true), text(guard))
        }
        Goal::Boundary { axiom: None, site, difference } => boundary(site, difference),
        Goal::Boundary { axiom: Some(axiom), site, difference }
        | Goal::Deciding { axiom, site, difference, .. } => {
            format!("{}: {}", axiom_name(spec, axiom, true), boundary(site, difference))
        }
        Goal::End { axiom, parameter, value } => {
            let sort = spec.methods[spec.axioms[axiom].method].parameters[parameter];
            let value = spec.show(sort, &pertinent_spec::Value::number(value));
            format!(
                "{}: argument {} is {value}, the end of its range",
                axiom_name(spec, axiom, true),
                parameter + 1
            )
        }
        Goal::Case { axiom, site, truth } => {
            format!(
                "{}: `{}`{}",
                axiom_name(spec, axiom, true),
                text(site),
                if truth { "" } else { " goes the other way" }
            )
        }
    }
}
