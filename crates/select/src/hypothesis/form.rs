//! A form: a formula whose events are all chosen, and whose only variables are values and objects.

use pertinent_semantics::{Model, Namer};
use pertinent_spec::{Head, MethodId, MethodKind, Request, SortId, Spec, Term, Variable};
use pertinent_syntax::formula::{Formula, Then};
use rustc_hash::FxHashMap;

use super::generate::Letters;
use super::problem::{Problem, class_of};
use super::tree::{Slot, Tree};

#[derive(Clone, Debug)]
pub(super) enum Action {
    /// `fires` says that only its firing is of interest.
    Event {
        request: Request,
        fires: bool,
    },
    Reach(usize),
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    /// The step before it on its path.
    pub after: Option<usize>,
    pub action: Action,
}

#[derive(Clone, Debug)]
pub(super) struct Form {
    /// Its events are positions in `steps`.
    pub formula: Formula<usize>,
    /// In written order.
    pub steps: Vec<Step>,
    pub variables: Vec<Variable>,
}

/// Is a parameter a result with an opaque value, or an object which some axiom creates, so that a test cannot supply it?
pub(super) fn hands_out(model: &Model, method: MethodId, at: usize) -> bool {
    let (spec, sort) = (model.spec, model.spec.methods[method].parameters[at]);
    let creates = |request: &&Request| {
        spec.methods[request.method].kind == MethodKind::Creation
            && spec.is_subsort(request.receiver.sort, sort)
    };
    let is_created = || {
        class_of(spec, sort).is_some()
            && spec.axioms.iter().any(|axiom| axiom.requests().iter().any(creates))
    };
    let is_opaque =
        || spec.sorts_within(&[sort]).into_iter().any(|part| spec.opaque_class(part).is_some());
    at >= model.inputs(method) && (is_created() || is_opaque())
}

struct Builder<'a> {
    spec: &'a Spec,
    problem: &'a Problem,
    letters: &'a Letters,
    steps: Vec<Step>,
    variables: Vec<Variable>,
    /// A slot that a concatenation has copied is the same event each time.
    made: FxHashMap<Slot, Request>,
    /// The objects that generated events take as arguments.
    passed: Vec<usize>,
}

impl Form {
    /// The forms of a generated formula. An object that an event takes is a new one, or one that came before.
    pub(super) fn all(spec: &Spec, problem: &Problem, tree: &Tree, letters: &Letters) -> Vec<Form> {
        let variables = problem.vocabulary.variables.clone();
        let mut builder = Builder {
            spec,
            problem,
            letters,
            steps: Vec::new(),
            variables,
            made: FxHashMap::default(),
            passed: Vec::new(),
        };
        let formula = builder.formula(tree, None);
        let mut forms = vec![Form { formula, steps: builder.steps, variables: builder.variables }];
        for object in builder.passed {
            let variants = |form: Form| {
                let earlier = form.objects_before(spec, object);
                let others: Vec<Form> = earlier
                    .into_iter()
                    .map(|other| form.clone().with_instead(object, other))
                    .collect();
                std::iter::once(form).chain(others)
            };
            forms = forms.into_iter().flat_map(variants).collect();
        }
        forms
    }

    /// The steps on the path to one, the nearest first.
    pub(super) fn before(&self, step: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.steps[step].after, |&step| self.steps[step].after)
    }

    pub(super) fn mentions(&self, step: usize) -> Vec<usize> {
        match &self.steps[step].action {
            Action::Event { request, .. } => [&request.receiver]
                .into_iter()
                .chain(&request.arguments)
                .flat_map(Term::variables)
                .collect(),
            Action::Reach(_) => Vec::new(),
        }
    }

    /// The objects that could stand for one, because they are in use where it is first mentioned.
    fn objects_before(&self, spec: &Spec, object: usize) -> Vec<usize> {
        let Some(first) = (0..self.steps.len()).find(|&step| self.mentions(step).contains(&object))
        else {
            return Vec::new();
        };
        let creates = matches!(&self.steps[first].action, Action::Event { request, .. } if spec.methods[request.method].kind == MethodKind::Creation);
        let same_event = self
            .mentions(first)
            .into_iter()
            .take_while(|&other| other != object)
            .skip(usize::from(creates));
        let mut earlier: Vec<usize> =
            self.before(first).flat_map(|step| self.mentions(step)).chain(same_event).collect();
        earlier.retain(|&other| {
            spec.is_subsort(self.variables[other].sort, self.variables[object].sort)
        });
        earlier.sort();
        earlier.dedup();
        earlier
    }

    fn with_instead(mut self, object: usize, other: usize) -> Form {
        for step in &mut self.steps {
            if let Action::Event { request, .. } = &mut step.action {
                request
                    .arguments
                    .iter_mut()
                    .filter(|term| term.head == Head::Variable(object))
                    .for_each(|term| term.head = Head::Variable(other));
            }
        }
        self
    }

    /// The objects that some path uses before it creates them or is handed them.
    pub(super) fn unbuilt(&self, model: &Model) -> Vec<usize> {
        let mut unbuilt = Vec::new();
        for (at, step) in self.steps.iter().enumerate() {
            let Action::Event { request, .. } = &step.action else { continue };
            let creates = model.spec.methods[request.method].kind == MethodKind::Creation;
            let is_result = |at: usize| {
                matches!(request.arguments[at].head, Head::Variable(_))
                    && hands_out(model, request.method, at)
            };
            let needed = (0..request.arguments.len())
                .filter(|&at| !is_result(at))
                .map(|at| &request.arguments[at])
                .chain((!creates).then_some(&request.receiver));
            for variable in needed
                .flat_map(Term::variables)
                .filter(|&variable| class_of(model.spec, self.variables[variable].sort).is_some())
            {
                if !unbuilt.contains(&variable)
                    && self.before(at).all(|step| !self.mentions(step).contains(&variable))
                {
                    unbuilt.push(variable);
                }
            }
        }
        unbuilt
    }

    /// The form as text, with its variables.
    pub(super) fn text(&self, spec: &Spec) -> String {
        let term = |term: &Term| match &term.head {
            Head::Variable(variable) => self.variables[*variable].name.clone(),
            Head::Constant(value) => spec.show(term.sort, value),
            _ => spec.sources.excerpt(term.span),
        };
        let mut out = String::new();
        self.formula.write(&mut out, &mut |&step, out| {
            if let Action::Event { request, .. } = &self.steps[step].action {
                out.push_str(&format!(
                    "{}.{}",
                    term(&request.receiver),
                    spec.methods[request.method].name
                ));
                if !request.arguments.is_empty() {
                    out.push_str(&format!(
                        "({})",
                        request.arguments.iter().map(term).collect::<Vec<_>>().join(", ")
                    ));
                }
            }
        });
        out
    }
}

/// Adds a variable with a name that no other has: `v3` for a value, and its class's initial for an object.
pub(super) fn fresh_variable(spec: &Spec, variables: &mut Vec<Variable>, sort: SortId) -> Term {
    let is_value =
        |variable: &&Variable| class_of(spec, variable.sort).is_none() && !variable.declared;
    let name = match class_of(spec, sort) {
        Some(class) => {
            let mut namer =
                Namer { names: variables.iter().map(|variable| variable.name.clone()).collect() };
            namer.name(spec, class);
            namer.names.pop()
        }
        None => (variables.iter().filter(is_value).count()..)
            .map(|count| format!("v{count}"))
            .find(|name| variables.iter().all(|other| other.name != *name)),
    };
    let span = spec.sorts[sort].span;
    variables.push(Variable { name: name.unwrap_or_default(), sort, declared: false, span });
    Term::leaf(Head::Variable(variables.len() - 1), sort, span)
}

impl Builder<'_> {
    fn formula(&mut self, mut tree: &Tree, mut after: Option<usize>) -> Formula<usize> {
        let mut events = Vec::new();
        while let Tree::Next(slot, rest) = tree {
            let action = self.action(*slot);
            events.extend(tree.event().map(|_| self.steps.len()));
            self.steps.push(Step { after, action });
            (tree, after) = (rest, Some(self.steps.len() - 1));
        }
        let then = match tree {
            Tree::Not(inner) => Then::Not(Box::new(self.formula(inner, after))),
            Tree::And(left, right) => {
                Then::And(vec![self.formula(left, after), self.formula(right, after)])
            }
            _ => Then::True,
        };
        Formula { events, then }
    }

    fn action(&mut self, slot: Slot) -> Action {
        let (variable, index) = match slot {
            Slot::Reach(reach) => return Action::Reach(reach),
            Slot::Written(event) => {
                let (request, fires) = self.problem.vocabulary.events[event].clone();
                return Action::Event { request, fires };
            }
            Slot::Open { variable, index } => (variable, index),
        };
        let request = self.made.entry(slot).or_insert_with(|| {
            let (object, method) = self.letters[variable][index].unwrap_or_default();
            let arguments: Vec<Term> = self.spec.methods[method]
                .parameters
                .iter()
                .map(|&sort| fresh_variable(self.spec, &mut self.variables, sort))
                .collect();
            self.passed.extend(
                arguments
                    .iter()
                    .filter(|term| class_of(self.spec, term.sort).is_some())
                    .flat_map(Term::variables),
            );
            Request {
                receiver: self.problem.under_test[object].clone(),
                method,
                arguments,
                span: self.spec.methods[method].span,
            }
        });
        Action::Event { request: request.clone(), fires: false }
    }
}
