//! Solves a constraint `reach(g, condition)`: it defines the formula `g` as a shortest sequence of
//! events after which the condition can hold.
//!
//! The search starts from the states after the events that come before `g`. It fixes only the
//! methods and objects of `g`, and leaves their arguments as new variables of the problem.

use std::ops::ControlFlow;
use std::rc::Rc;

use pertinent_analysis::search::{NamedObjects, SearchNode, StateSearch};
use pertinent_semantics::symbolic::{ExplorationBounds, Sym, explore};
use pertinent_semantics::{Call, State, is_anonymous};
use pertinent_spec::{Head, ObjectId, Request, SortId, Spec, Term, Value, Variable};
use pertinent_syntax::{Code, Diagnostic};

use super::ObjectVariable;
use crate::hypothesis::FormContext;
use crate::hypothesis::decompose::{World, bind, require_reached};
use crate::hypothesis::form::{Form, fresh_variable};
use crate::hypothesis::generate::FormulaGenerator;
use crate::hypothesis::problem::{Problem, ROOT, WrittenEvent, class_of};
use crate::hypothesis::tree::{EventSlot, Tree};

/// The work of the search from one start. It is large, since a `reach` is solved only once, and the
/// whole selection fails without it.
const WORK: u64 = 3_000_000;

/// The states that are visited strictly breadth first. They are many, since `reach` promises a
/// shortest sequence, and only after them does the search go for distant states.
const BREADTH_FIRST: usize = 1_000;

impl FormContext<'_> {
    /// Defines the formula of the problem's `reach` that has this index.
    pub(in crate::hypothesis) fn choose_reach(
        &self,
        problem: &mut Problem,
        index: usize,
    ) -> Result<(), Diagnostic> {
        let spec = self.model.spec;
        let reach = &problem.vocabulary.reaches[index];
        let name = &problem.formulas[reach.formula].name.text;
        let error =
            |message: String| Diagnostic::new(Code::Constraint, reach.condition.span, message);
        let Some(prefix) = prefix_of(problem, reach.formula) else {
            let help = "put only written events, or another `reach`, before it";
            return Err(error(format!("the events before `{name}` are not fixed")).help(help));
        };

        let mut form = Form::all(spec, problem, &prefix, &Vec::new()).swap_remove(0);
        let objects = self.objects_to_call(problem, &mut form.variables);
        let decomposition = self.decompose(&form, self.worlds_at_start(form.variables.len()));
        for world in decomposition.subdomains.into_values().flatten() {
            if let Some(solved) = self.reach_from(&world, problem, index, &form, &objects) {
                *problem = solved;
                return Ok(());
            }
        }

        let help =
            "check that the state can be reached; if it is far away, write the first events out";
        Err(error(format!("no `{name}` was found after which this holds")).help(help))
    }

    /// The objects under test and their suppliers. It adds a variable for each supplier.
    fn objects_to_call(&self, problem: &Problem, variables: &mut Vec<Variable>) -> NamedObjects {
        let spec = self.model.spec;
        let mut created: Vec<ObjectVariable> = Vec::new();
        let mut statics = Vec::new();
        for term in &problem.under_test {
            if let Head::Constant(Value::Object(object)) = term.head {
                statics.push((object, spec.objects[object].class));
            } else if let Some(variable) = term.variables().next()
                && let Some(class) = class_of(spec, term.sort)
            {
                created.push((variable, class));
            }
        }
        [self.with_suppliers(&created, variables), statics].concat()
    }

    /// The problem with one `reach` defined, if a search from the end of a world finds its events.
    /// The world is one way through the `prefix`, which is the form of the events before.
    fn reach_from(
        &self,
        world: &World,
        problem: &Problem,
        index: usize,
        prefix: &Form,
        objects: &NamedObjects,
    ) -> Option<Problem> {
        let spec = self.model.spec;
        // There is no state after an event that is refused.
        let state = match world.states.last() {
            Some(after_prefix) => after_prefix.as_ref()?,
            None => &world.start,
        };
        let named: Vec<_> = state.objects().filter(|&(object, _)| !is_anonymous(object)).collect();
        let start = (State::clone(state), world.store.clone());
        let mut search = StateSearch::starting_at(self.model, [start], &named, WORK);
        search.set_breadth_first(BREADTH_FIRST);

        let reach = &problem.vocabulary.reaches[index];
        let can_hold_at = |node: &SearchNode| {
            let paths = explore(self.model, &node.store, ExplorationBounds::default(), |engine| {
                let mut bindings = world.bindings.clone();
                bind(engine, &prefix.variables, [&reach.condition], &mut bindings)?;
                require_reached(engine, reach, &node.state, bindings)
            });
            !paths.leaves.is_empty()
        };

        while let Some(node) = search.next_node() {
            if can_hold_at(&node) {
                let candidate = with_reach(spec, problem, index, &prefix.variables, &node.path());
                if may_have_formulas(spec, &candidate, index) {
                    return Some(candidate);
                }
            }
            let is_allowed = |method| problem.allows(reach.formula, method);
            self.expand_preamble(&mut search, &node, objects, is_allowed);
        }
        None
    }
}

/// Is what else the constraint says still possible, now that the `reach` with this index is
/// defined? That cannot be told while a later `reach` is open, or if the formulas are unbounded.
fn may_have_formulas(spec: &Spec, problem: &Problem, index: usize) -> bool {
    let mut generator = FormulaGenerator::new(spec, problem);
    let has_later_reach = index + 1 < problem.vocabulary.reaches.len();
    has_later_reach || generator.check_bounded().is_err() || generator.prepare(0)
}

/// The problem with the formula of one `reach` defined as the events of a path. `variables` are the
/// problem's, and those of the objects that the path may create.
fn with_reach(
    spec: &Spec,
    problem: &Problem,
    index: usize,
    variables: &[Variable],
    path: &[&Call<Sym>],
) -> Problem {
    let mut problem = problem.clone();
    let vocabulary = &mut problem.vocabulary;
    vocabulary.variables = variables.to_vec();

    let mut slots = Vec::new();
    for call in path {
        let method = &spec.methods[call.method];
        let mut arguments = Vec::new();
        for (value, &sort) in call.arguments.iter().zip(&method.parameters) {
            let object = match value {
                Sym::Ground(Value::Object(object)) => object_term(spec, variables, *object, sort),
                _ => None,
            };
            arguments.push(
                object.unwrap_or_else(|| fresh_variable(spec, &mut vocabulary.variables, sort)),
            );
        }

        let receiver_sort = spec.classes[method.class].sort;
        if let Some(receiver) = object_term(spec, variables, call.object, receiver_sort) {
            let request = Request { receiver, method: call.method, arguments, span: method.span };
            slots.push(EventSlot::Written(vocabulary.events.len()));
            vocabulary.events.push(WrittenEvent { request, must_fire: true });
        }
    }
    slots.push(EventSlot::Reach(index));

    let formula = vocabulary.reaches[index].formula;
    problem.formulas[formula].definition = Some(sequence_of(slots));
    problem
}

/// The term for a static object or for the object of a variable. Any other object has none.
fn object_term(
    spec: &Spec,
    variables: &[Variable],
    object: ObjectId,
    sort: SortId,
) -> Option<Term> {
    if let Some(declared) = spec.objects.get(object) {
        return Some(Term::leaf(Head::Constant(Value::Object(object)), sort, declared.span));
    }
    // The objects of variables are numbered after the static ones.
    let index = object.0 as usize - spec.objects.count();
    let variable = variables.get(index)?;
    Some(Term::leaf(Head::Variable(index), variable.sort, variable.span))
}

/// The formula that has these slots in a row, and then `T`.
fn sequence_of(slots: Vec<EventSlot>) -> Rc<Tree> {
    let last_first = slots.into_iter().rev();
    last_first.fold(Rc::new(Tree::True), |rest, slot| Rc::new(Tree::Next(slot, rest)))
}

/// Where a walk through the formula `f` stops.
enum PrefixEnd {
    AtWantedVariable,
    /// At a branch, or at another variable that has no definition yet.
    NotFixed,
}

/// The sequence of events that comes before a formula variable in `f`, if that is fixed.
fn prefix_of(problem: &Problem, variable: usize) -> Option<Rc<Tree>> {
    let mut slots = Vec::new();
    match collect_prefix(problem, &Tree::Variable(ROOT), variable, &mut slots) {
        ControlFlow::Break(PrefixEnd::AtWantedVariable) => Some(sequence_of(slots)),
        ControlFlow::Break(PrefixEnd::NotFixed) | ControlFlow::Continue(()) => None,
    }
}

fn collect_prefix(
    problem: &Problem,
    tree: &Tree,
    wanted: usize,
    slots: &mut Vec<EventSlot>,
) -> ControlFlow<PrefixEnd> {
    match tree {
        Tree::Variable(variable) => {
            return match &problem.formulas[*variable].definition {
                Some(definition) => collect_prefix(problem, definition, wanted, slots),
                None if *variable == wanted => ControlFlow::Break(PrefixEnd::AtWantedVariable),
                None => ControlFlow::Break(PrefixEnd::NotFixed),
            };
        }
        Tree::And(..) => return ControlFlow::Break(PrefixEnd::NotFixed),
        Tree::Next(slot, _) => slots.push(*slot),
        _ => {}
    }
    for child in tree.children() {
        collect_prefix(problem, child, wanted, slots)?;
    }
    ControlFlow::Continue(())
}
