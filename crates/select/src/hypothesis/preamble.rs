//! Finds calls that put objects in a wanted state: for `reach`, and for the objects that a form only uses.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use pertinent_analysis::search::{Move, Node, Search};
use pertinent_analysis::{is_observer, statics_behind, types_within};
use pertinent_semantics::symbolic::{Bounds, Store, Sym, explore};
use pertinent_semantics::{Call, Run, State};
use pertinent_spec::{
    ClassId, Head, MethodId, MethodKind, ObjectId, Request, Term, Value, Variable,
};
use pertinent_syntax::{Code, Diagnostic};

use super::FormContext;
use super::decompose::{Decomposition, SubdomainLabel, World, bind, identity, require_reached};
use super::form::{Form, fresh_variable};
use super::generate::FormulaGenerator;
use super::problem::{Problem, ROOT, WrittenEvent, class_of};
use super::tree::{EventSlot, Tree};

/// Preambles that are tried for one form: if it is known which subdomains there can be, and if it is not.
const PREAMBLES: [usize; 2] = [150, 40];
const PREAMBLE_WORK: u64 = 200_000;
const REACH_WORK: u64 = 3_000_000;
const REACH_BREADTH: usize = 1_000;

/// The subdomains of a form, each with the shortest preamble that was found for it.
#[derive(Default)]
pub(super) struct Built {
    pub subdomains: BTreeMap<SubdomainLabel, (Vec<Call<Sym>>, Vec<World>)>,
    /// Subdomains that objects in some state would have, and that no preamble was found for.
    pub unbuilt: Vec<SubdomainLabel>,
    pub cut: bool,
    pub stops: Vec<pertinent_semantics::Stop>,
}

impl Built {
    fn add(&mut self, preamble: &[&Call<Sym>], decomposition: Decomposition) {
        self.cut |= decomposition.cut;
        self.stops.extend(decomposition.stops);
        for (label, worlds) in decomposition.subdomains {
            self.subdomains
                .entry(label)
                .or_insert_with(|| (preamble.iter().copied().cloned().collect(), worlds));
        }
    }
}

/// An object that a preamble may create: its variable, and its class.
pub(super) type Role = (usize, ClassId);

impl FormContext<'_> {
    fn world(&self, variables: usize, state: State<Sym>, mut store: Store) -> World {
        store.facts = Some(Vec::new());
        World { store, bindings: vec![None; variables], start: Arc::new(state), states: Vec::new() }
    }

    fn starts(&self, variables: usize) -> Vec<World> {
        self.start
            .iter()
            .map(|state| {
                self.world(
                    variables,
                    state.map(|value| Sym::Ground(value.clone())),
                    Store::default(),
                )
            })
            .collect()
    }

    /// Adds, as variables, one object of each type that the methods of these objects take.
    fn helpers(&self, objects: &[Role], variables: &mut Vec<Variable>) -> Vec<Role> {
        let (spec, mut helpers) = (self.model.spec, Vec::<Role>::new());
        let mut pending: Vec<ClassId> = objects.iter().map(|&(_, class)| class).collect();
        while let Some(class) = pending.pop() {
            let parameters: Vec<_> = spec
                .callable(class)
                .flat_map(|method| spec.methods[method].parameters.clone())
                .collect();
            for needed in types_within(spec, &parameters)
                .into_iter()
                .filter_map(|sort| self.offer.classes_for(spec, sort).first().copied())
            {
                if !spec.classes[needed].singleton
                    && helpers.iter().all(|&(_, other)| other != needed)
                {
                    fresh_variable(spec, variables, spec.classes[needed].sort);
                    helpers.push((variables.len() - 1, needed));
                    pending.push(needed);
                }
            }
        }
        helpers
    }

    /// Queues what can follow a node: the creation of an object that it lacks, or a change to one that it has.
    fn extend(
        &self,
        search: &mut Search,
        node: &Arc<Node>,
        objects: &[(ObjectId, ClassId)],
        allowed: &dyn Fn(MethodId) -> bool,
    ) {
        let spec = self.model.spec;
        for &(object, class) in objects {
            let kind =
                if node.state.knows(object) { MethodKind::Method } else { MethodKind::Creation };
            for method in spec.callable(class).filter(|&method| {
                spec.methods[method].kind == kind && !is_observer(spec, method) && allowed(method)
            }) {
                let tried = search.attempt(node, Move { object, method }, None);
                search.extend(node, &tried, false);
            }
        }
    }

    /// Decomposes a form, with preambles for `objects`. The variables of any further objects are added to it.
    pub(super) fn build(&self, form: &mut Form, objects: &[Role]) -> Built {
        let (spec, mut built) = (self.model.spec, Built::default());
        if objects.is_empty() {
            built.add(&[], self.decompose(form, self.starts(form.variables.len())));
            return built;
        }
        let helpers = self.helpers(objects, &mut form.variables);
        let all: Vec<(ObjectId, ClassId)> = objects
            .iter()
            .chain(&helpers)
            .map(|&(variable, class)| (identity(spec, variable), class))
            .collect();
        let possible = self.in_any_state(form, &all[..objects.len()]);
        let starts =
            self.starts(0).into_iter().map(|world| (State::clone(&world.start), Store::default()));
        let mut search = Search::starting_at(self.model, starts, &[], PREAMBLE_WORK);
        for _ in 0..PREAMBLES[usize::from(possible.is_none())] {
            let wanted = possible.as_ref().is_none_or(|possible| {
                possible.iter().any(|label| !built.subdomains.contains_key(label))
            });
            let Some(node) = search.next_node().filter(|_| wanted) else { break };
            if all[..objects.len()].iter().all(|&(object, _)| node.state.knows(object)) {
                let world =
                    self.world(form.variables.len(), node.state.clone(), node.store.clone());
                built.add(&node.path(), self.decompose(form, vec![world]));
            }
            self.extend(&mut search, &node, &all, &|_| true);
        }
        built.cut = possible.is_none();
        built.unbuilt = possible
            .into_iter()
            .flatten()
            .filter(|label| !built.subdomains.contains_key(label))
            .collect();
        built
    }

    /// The subdomains that a form has when some objects may hold any tokens. That bounds what preambles can
    /// reach, provided that each place keeps its number of tokens and that nothing else has a part in it.
    fn in_any_state(
        &self,
        form: &Form,
        objects: &[(ObjectId, ClassId)],
    ) -> Option<Vec<SubdomainLabel>> {
        let spec = self.model.spec;
        let is_plain = |class: ClassId| {
            let methods =
                || spec.classes[class].methods.iter().map(|&method| &spec.methods[method]);
            let keeps_count = |place| {
                let initial =
                    spec.classes[class].initial.iter().filter(|arc| arc.place == place).count();
                methods().all(|method| {
                    let (before, after) = if method.kind == MethodKind::Creation {
                        (initial, self.least[place.0 as usize])
                    } else {
                        (0, 0)
                    };
                    method.axioms.iter().map(|&axiom| &spec.axioms[axiom]).all(|axiom| {
                        let count = |arcs: &[pertinent_spec::Arc]| {
                            arcs.iter().filter(|arc| arc.place == place && !arc.read).count()
                        };
                        before + count(&axiom.post) == after + count(&axiom.pre)
                    })
                })
            };
            let sorts: Vec<_> =
                spec.classes[class].places.iter().map(|&place| spec.places[place].sort).collect();
            spec.classes[class].places.iter().copied().all(keeps_count)
                && types_within(spec, &sorts).is_empty()
                && self.model.transitions(class).is_empty()
                && statics_behind(spec, spec.callable(class)).is_empty()
        };
        let ([start], true) =
            (&self.starts(0)[..], objects.iter().all(|&(_, class)| is_plain(class)))
        else {
            return None;
        };
        let tried = explore(self.model, &Store::default(), Bounds::default(), |engine| {
            let mut state = State::clone(&start.start);
            objects
                .iter()
                .try_for_each(|&(object, class)| {
                    engine.add_any_object(&mut state, object, class, &self.least)
                })
                .map(|()| state)
        });
        let decomposition = self.decompose(
            form,
            tried
                .leaves
                .into_iter()
                .map(|leaf| self.world(form.variables.len(), leaf.value, leaf.store))
                .collect(),
        );
        (tried.complete && !decomposition.cut)
            .then(|| decomposition.subdomains.into_keys().collect())
    }

    /// Defines the formula of one `reach` as a shortest sequence of events after which its condition can hold.
    pub(super) fn choose_reach(
        &self,
        problem: &mut Problem,
        index: usize,
    ) -> Result<(), Diagnostic> {
        let (spec, reach) = (self.model.spec, problem.vocabulary.reaches[index].clone());
        let name = problem.formulas[reach.formula].name.clone();
        let error = |message: String, help: &str| {
            Diagnostic::new(Code::Constraint, reach.condition.span, message).help(help)
        };
        let Some(prefix) = prefix_of(problem, reach.formula) else {
            return Err(error(
                format!("the events before `{}` are not fixed", name.text),
                "put only written events, or another `reach`, before it",
            ));
        };
        let mut form = Form::all(spec, problem, &prefix, &Vec::new()).swap_remove(0);
        let under_test: Vec<Role> = problem
            .under_test
            .iter()
            .filter_map(|object| Some((object.variables().next()?, class_of(spec, object.sort)?)))
            .collect();
        let helpers = self.helpers(&under_test, &mut form.variables);
        let statics = problem.under_test.iter().filter_map(|object| match &object.head {
            Head::Constant(Value::Object(object)) => Some((*object, spec.objects[*object].class)),
            _ => None,
        });
        let all: Vec<_> = under_test
            .iter()
            .chain(&helpers)
            .map(|&(variable, class)| (identity(spec, variable), class))
            .chain(statics)
            .collect();

        let worlds = self
            .decompose(&form, self.starts(form.variables.len()))
            .subdomains
            .into_values()
            .flatten();
        for world in worlds {
            let Some(state) = world.states.last().map_or(Some(&world.start), Option::as_ref) else {
                continue;
            };
            let named: Vec<_> = state
                .objects()
                .filter(|&(object, _)| !pertinent_semantics::is_anonymous(object))
                .collect();
            let mut search = Search::starting_at(
                self.model,
                std::iter::once((State::clone(state), world.store.clone())),
                &named,
                REACH_WORK,
            );
            search.breadth_first = REACH_BREADTH;
            while let Some(node) = search.next_node() {
                let reached =
                    explore(self.model, &node.store, Bounds::default(), |engine| -> Run<()> {
                        let mut bindings = world.bindings.clone();
                        bind(engine, &form.variables, [&reach.condition], &mut bindings)?;
                        require_reached(engine, &reach, &node.state, bindings)
                    });
                if !reached.leaves.is_empty() {
                    let candidate = self.with_reach(problem, index, &form.variables, &node.path());
                    // What else the constraint says of the formula must still be possible.
                    let mut generator = FormulaGenerator::new(spec, &candidate);
                    if problem.vocabulary.reaches.len() > index + 1
                        || generator.check_bounded().is_err()
                        || generator.prepare(0)
                    {
                        *problem = candidate;
                        return Ok(());
                    }
                }
                self.extend(&mut search, &node, &all, &|method| {
                    problem.allows(reach.formula, method)
                });
            }
        }
        Err(error(
            format!("no `{}` was found after which this holds", name.text),
            "check that the state can be reached; if it is far away, write the first events out",
        ))
    }

    fn with_reach(
        &self,
        problem: &Problem,
        index: usize,
        variables: &[Variable],
        path: &[&Call<Sym>],
    ) -> Problem {
        let (spec, mut problem) = (self.model.spec, problem.clone());
        let vocabulary = &mut problem.vocabulary;
        vocabulary.variables = variables.to_vec();
        let object =
            |object: ObjectId, sort| match (object.0 as usize).checked_sub(spec.objects.count()) {
                Some(variable) => variables
                    .get(variable)
                    .map(|own| Term::leaf(Head::Variable(variable), own.sort, own.span)),
                None => Some(Term::leaf(
                    Head::Constant(Value::Object(object)),
                    sort,
                    spec.objects[object].span,
                )),
            };
        let first = vocabulary.events.len();
        for call in path {
            let method = &spec.methods[call.method];
            let argument = |(value, &sort): (&Sym, _)| {
                let known = if let Sym::Ground(Value::Object(own)) = value {
                    object(*own, sort)
                } else {
                    None
                };
                known.unwrap_or_else(|| fresh_variable(spec, &mut vocabulary.variables, sort))
            };
            let arguments = call.arguments.iter().zip(&method.parameters).map(argument).collect();
            let receiver = object(call.object, spec.classes[method.class].sort);
            vocabulary.events.extend(receiver.map(|receiver| {
                let request =
                    Request { receiver, method: call.method, arguments, span: method.span };
                WrittenEvent { request, must_fire: true }
            }));
        }
        let slots = (first..vocabulary.events.len())
            .map(EventSlot::Written)
            .chain([EventSlot::Reach(index)]);
        let formula = vocabulary.reaches[index].formula;
        problem.formulas[formula].definition = Some(
            slots.rev().fold(Rc::new(Tree::True), |rest, slot| Rc::new(Tree::Next(slot, rest))),
        );
        problem
    }
}

/// The sequence that comes before a variable in `f`, unless it has a branch or a variable that is still free.
fn prefix_of(problem: &Problem, variable: usize) -> Option<Rc<Tree>> {
    /// Collects the slots before the variable. It breaks off with whether it has found it.
    fn walk(
        problem: &Problem,
        tree: &Tree,
        wanted: usize,
        slots: &mut Vec<EventSlot>,
    ) -> std::ops::ControlFlow<bool> {
        match tree {
            Tree::Variable(variable) => match &problem.formulas[*variable].definition {
                Some(definition) => return walk(problem, definition, wanted, slots),
                None => return std::ops::ControlFlow::Break(*variable == wanted),
            },
            Tree::And(..) => return std::ops::ControlFlow::Break(false),
            Tree::Next(slot, _) => slots.push(*slot),
            _ => {}
        }
        tree.children().try_for_each(|child| walk(problem, child, wanted, slots))
    }
    let mut slots = Vec::new();
    let found = walk(problem, &Tree::Variable(ROOT), variable, &mut slots).break_value()?;
    found.then(|| {
        slots
            .into_iter()
            .rev()
            .fold(Rc::new(Tree::True), |rest, slot| Rc::new(Tree::Next(slot, rest)))
    })
}
