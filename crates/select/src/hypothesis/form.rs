//! A *form*: a formula whose events are all chosen, and whose only variables are values and
//! objects.
//!
//! Its events are kept as a list of *steps*, each of which knows the step before it on its path. A
//! variable is known by its position among the form's variables.

use pertinent_semantics::{Model, Namer};
use pertinent_spec::{Head, MethodId, MethodKind, Request, SortId, Spec, Term, Variable};
use pertinent_syntax::formula::{Formula, Then};
use rustc_hash::FxHashMap;

use super::generate::{Letter, Letters};
use super::problem::{Problem, WrittenEvent, class_of};
use super::tree::{EventSlot, Tree};

#[derive(Clone, Debug)]
pub(super) struct Form {
    /// The formula, whose events are positions in `steps`.
    pub formula: Formula<usize>,
    /// The steps, in written order.
    pub steps: Vec<FormStep>,
    pub variables: Vec<Variable>,
}

#[derive(Clone, Debug)]
pub(super) struct FormStep {
    /// The step before this one on its path.
    pub after: Option<usize>,
    pub action: StepAction,
}

#[derive(Clone, Debug)]
pub(super) enum StepAction {
    /// A call. If it `must_fire`, only its firing is of interest, and it splits no subdomain.
    Event { request: Request, must_fire: bool },
    /// The `reach` condition with this position must hold. The formula does not show it.
    Reach(usize),
}

impl FormStep {
    pub(super) fn request(&self) -> Option<&Request> {
        match &self.action {
            StepAction::Event { request, .. } => Some(request),
            StepAction::Reach(_) => None,
        }
    }

    /// The variables of the step's event: those of its receiver, and then those of its arguments.
    fn variables(&self) -> Vec<usize> {
        let Some(request) = self.request() else { return Vec::new() };
        let terms = std::iter::once(&request.receiver).chain(&request.arguments);
        terms.flat_map(Term::variables).collect()
    }
}

impl Form {
    /// The forms of a generated formula, whose slots hold `letters`. They differ in the objects
    /// that generated events take as arguments: each is a new object, or one that came before.
    pub(super) fn all(spec: &Spec, problem: &Problem, tree: &Tree, letters: &Letters) -> Vec<Form> {
        let mut builder = FormBuilder {
            spec,
            problem,
            letters,
            steps: Vec::new(),
            variables: problem.vocabulary.variables.clone(),
            generated: FxHashMap::default(),
            passed_objects: Vec::new(),
        };
        let formula = builder.formula(tree, None);

        let mut forms = vec![Form { formula, steps: builder.steps, variables: builder.variables }];
        for object in builder.passed_objects {
            for form in std::mem::take(&mut forms) {
                let variants: Vec<Form> = (form.objects_before(spec, object).into_iter())
                    .map(|earlier| form.with_argument_replaced(object, earlier))
                    .collect();
                forms.push(form);
                forms.extend(variants);
            }
        }
        forms
    }

    /// The steps on the path that leads to a step, the nearest first.
    fn steps_before(&self, step: usize) -> impl Iterator<Item = &FormStep> {
        let previous = |step: &FormStep| Some(&self.steps[step.after?]);
        std::iter::successors(previous(&self.steps[step]), move |&step| previous(step))
    }

    /// The objects that could stand for `object`, because they are in use where it first appears.
    fn objects_before(&self, spec: &Spec, object: usize) -> Vec<usize> {
        let Some(first) = self.steps.iter().position(|step| step.variables().contains(&object))
        else {
            return Vec::new();
        };
        let step = &self.steps[first];
        let mut earlier: Vec<usize> =
            self.steps_before(first).flat_map(FormStep::variables).collect();

        // The receiver of a creation does not exist until the event is over.
        let mut in_same_event = step.variables().into_iter().take_while(|&used| used != object);
        if step.request().is_some_and(|request| is_creation(spec, request)) {
            in_same_event.next();
        }
        earlier.extend(in_same_event);

        let sort = self.variables[object].sort;
        earlier.retain(|&used| spec.is_subsort(self.variables[used].sort, sort));
        earlier.sort();
        earlier.dedup();
        earlier
    }

    /// A copy of the form in which each argument that is the variable `old` is the variable `new`.
    fn with_argument_replaced(&self, old: usize, new: usize) -> Form {
        let mut form = self.clone();
        for step in &mut form.steps {
            let StepAction::Event { request, .. } = &mut step.action else { continue };
            for argument in &mut request.arguments {
                if argument.head == Head::Variable(old) {
                    argument.head = Head::Variable(new);
                }
            }
        }
        form
    }

    /// The objects that some path uses before it creates them or is handed them.
    pub(super) fn unbuilt(&self, model: &Model) -> Vec<usize> {
        let mut unbuilt = Vec::new();
        for (position, step) in self.steps.iter().enumerate() {
            let Some(request) = step.request() else { continue };
            for variable in needed_terms(model, request).into_iter().flat_map(Term::variables) {
                let is_object = class_of(model.spec, self.variables[variable].sort).is_some();
                if is_object
                    && !unbuilt.contains(&variable)
                    && !self.steps_before(position).any(|step| step.variables().contains(&variable))
                {
                    unbuilt.push(variable);
                }
            }
        }
        unbuilt
    }

    /// The form as text, with the names of its variables.
    pub(super) fn text(&self, spec: &Spec) -> String {
        let mut out = String::new();
        self.formula.write(&mut out, &mut |&step, out| {
            if let Some(request) = self.steps[step].request() {
                out.push_str(&self.event_text(spec, request));
            }
        });
        out
    }

    fn event_text(&self, spec: &Spec, request: &Request) -> String {
        let show = |term: &Term| match &term.head {
            Head::Variable(variable) => self.variables[*variable].name.clone(),
            Head::Constant(value) => spec.show(term.sort, value),
            _ => spec.sources.excerpt(term.span),
        };
        let called = format!("{}.{}", show(&request.receiver), spec.methods[request.method].name);
        if request.arguments.is_empty() {
            return called;
        }
        let arguments: Vec<String> = request.arguments.iter().map(show).collect();
        format!("{called}({})", arguments.join(", "))
    }
}

fn is_creation(spec: &Spec, request: &Request) -> bool {
    spec.methods[request.method].kind == MethodKind::Creation
}

/// The terms whose objects must exist before an event. Those are not the arguments that the event
/// hands out, nor the receiver that it creates.
fn needed_terms<'r>(model: &Model, request: &'r Request) -> Vec<&'r Term> {
    let mut needed = Vec::new();
    for (index, argument) in request.arguments.iter().enumerate() {
        let is_handed_out =
            matches!(argument.head, Head::Variable(_)) && hands_out(model, request.method, index);
        if !is_handed_out {
            needed.push(argument);
        }
    }
    if !is_creation(model.spec, request) {
        needed.push(&request.receiver);
    }
    needed
}

/// Whether a method's parameter at `index` is a result that a test cannot supply: an object of a
/// kind that some axiom creates, or something with an opaque value in it.
pub(super) fn hands_out(model: &Model, method: MethodId, index: usize) -> bool {
    if index < model.inputs(method) {
        return false;
    }
    let spec = model.spec;
    let sort = spec.methods[method].parameters[index];
    let creates_it = |request: &&Request| {
        is_creation(spec, request) && spec.is_subsort(request.receiver.sort, sort)
    };
    let is_created = class_of(spec, sort).is_some()
        && spec.axioms.iter().any(|axiom| axiom.requests().iter().any(creates_it));
    is_created
        || spec.sorts_within(&[sort]).into_iter().any(|part| spec.opaque_class(part).is_some())
}

/// Adds a variable of `sort`, and returns it as a term. Its name is one that no other variable has:
/// `v3` for a value, and the initial of its class for an object.
pub(super) fn fresh_variable(spec: &Spec, variables: &mut Vec<Variable>, sort: SortId) -> Term {
    let name = match class_of(spec, sort) {
        Some(class) => {
            let mut namer =
                Namer { names: variables.iter().map(|used| used.name.clone()).collect() };
            namer.name(spec, class);
            namer.names.pop()
        }
        None => {
            let is_value = |used: &&Variable| class_of(spec, used.sort).is_none() && !used.declared;
            let values = variables.iter().filter(is_value).count();
            let mut names = (values..).map(|number| format!("v{number}"));
            names.find(|name| variables.iter().all(|used| used.name != *name))
        }
    };
    let span = spec.sorts[sort].span;
    variables.push(Variable { name: name.unwrap_or_default(), sort, declared: false, span });
    Term::leaf(Head::Variable(variables.len() - 1), sort, span)
}

/// Turns a generated formula into a form, with a new variable for each generated argument.
struct FormBuilder<'a> {
    spec: &'a Spec,
    problem: &'a Problem,
    letters: &'a Letters,
    steps: Vec<FormStep>,
    variables: Vec<Variable>,
    /// The event of each generated slot. A slot that a concatenation has copied is the same event,
    /// with the same variables, each time.
    generated: FxHashMap<EventSlot, Request>,
    /// The variables for objects that generated events take as arguments.
    passed_objects: Vec<usize>,
}

impl FormBuilder<'_> {
    /// Adds the steps of `tree`, which follows the step `after`, and returns its formula.
    fn formula(&mut self, mut tree: &Tree, mut after: Option<usize>) -> Formula<usize> {
        let mut events = Vec::new();
        while let Tree::Next(slot, rest) = tree {
            let position = self.steps.len();
            let action = self.action(*slot);
            if matches!(action, StepAction::Event { .. }) {
                events.push(position);
            }
            self.steps.push(FormStep { after, action });
            after = Some(position);
            tree = rest;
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

    fn action(&mut self, slot: EventSlot) -> StepAction {
        match slot {
            EventSlot::Reach(reach) => StepAction::Reach(reach),
            EventSlot::Written(event) => {
                let WrittenEvent { request, must_fire } =
                    self.problem.vocabulary.events[event].clone();
                StepAction::Event { request, must_fire }
            }
            EventSlot::Open { variable, index } => {
                if !self.generated.contains_key(&slot) {
                    let request =
                        self.new_request(self.letters[variable][index].unwrap_or_default());
                    self.generated.insert(slot, request);
                }
                StepAction::Event { request: self.generated[&slot].clone(), must_fire: false }
            }
        }
    }

    /// The event of a letter, with a new variable for each argument.
    fn new_request(&mut self, letter: Letter) -> Request {
        let method = &self.spec.methods[letter.method];
        let mut arguments = Vec::new();
        for &sort in &method.parameters {
            if class_of(self.spec, sort).is_some() {
                self.passed_objects.push(self.variables.len());
            }
            arguments.push(fresh_variable(self.spec, &mut self.variables, sort));
        }
        let receiver = self.problem.under_test[letter.object].clone();
        Request { receiver, method: letter.method, arguments, span: method.span }
    }
}
