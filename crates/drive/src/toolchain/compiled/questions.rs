//! What must be asked of the compiler about a binding, with the answers that are worth trying.

use pertinent_analysis::is_observer;
use pertinent_binding::protocol::{Role, Shape};
use pertinent_binding::source::text::{camel_case, pascal_case, snake_case};
use pertinent_binding::{Binding, Config, Crossing, Form, Located, convention};
use pertinent_semantics::Model;
use pertinent_spec::{MethodId, MethodKind, ObjectId};
use pertinent_syntax::Span;

use super::{Compiler, Complaint, Plan, Snippet, Trial, operations, product};

/// Ways to pass the values of one call that are tried.
const MOST_CHOICES: usize = 24;

/// Names for one thing in different libraries. A member that has another of them is only suggested.
const SYNONYMS: [&str; 9] = [
    "size len length count",
    "put insert set store insert_or_assign",
    "get at lookup",
    "contains has member contains_key count",
    "delete remove erase",
    "push add append enqueue push_back insert",
    "pop dequeue pop_front pop_back",
    "peek top first front",
    "empty is_empty",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Create,
    Destroy,
    Call,
    /// The one object of an `Object` module.
    Static,
}

/// A call that the binding leaves to the convention.
pub struct Wanted<'w> {
    pub purpose: Purpose,
    /// In snake case.
    pub name: &'w str,
    /// The names that it may have in the program.
    pub spellings: &'w [String],
    pub snippet: &'w Snippet,
}

impl Wanted<'_> {
    /// The lists of arguments, where each object is written after one of some prefixes.
    pub fn arguments(&self, prefixes: &[&str]) -> Vec<String> {
        let written = |(at, classes): (usize, &Vec<usize>)| {
            let prefixes = if classes.is_empty() { &[""] } else { prefixes };
            prefixes.iter().map(|prefix| format!("{prefix}${}", at + 1)).collect()
        };
        product(self.snippet.classes.iter().enumerate().map(written))
            .iter()
            .map(|all| all.join(", "))
            .collect()
    }

    /// Does it take nothing, and give something?
    pub fn only_gives(&self) -> bool {
        self.snippet.classes.is_empty() && self.snippet.definition.result.is_some()
    }

    pub fn is_size(&self) -> bool {
        self.only_gives() && ["size", "len", "length"].contains(&self.name)
    }

    pub fn is_contents(&self) -> bool {
        self.only_gives()
            && ["items", "elements", "entries", "iter", "to_list", "contents"].contains(&self.name)
    }
}

pub enum Subject {
    /// A definition, with its method. If the convention gives its call, that has this key in a description.
    Call {
        definition: usize,
        method: Option<MethodId>,
        key: Option<String>,
    },
    /// A constant of an enumeration.
    Member(String),
    Exception(String),
}

pub struct Answer {
    pub trial: Trial,
    /// It is only worth a suggestion.
    pub is_guess: bool,
    /// `None` until the compiler has seen it.
    pub verdict: Option<Result<(), Complaint>>,
}

pub struct Question {
    pub subject: Subject,
    pub span: Span,
    /// The best first. There is at least one.
    pub answers: Vec<Answer>,
}

fn answer(trial: Trial) -> Answer {
    Answer { trial, is_guess: false, verdict: None }
}

pub fn members(plan: &Plan, config: &Config) -> Vec<Question> {
    let mut forms: Vec<Form> =
        plan.binding.methods.values().flat_map(|method| method.forms()).collect();
    let mut constants = Vec::new();
    while let Some(form) = forms.pop() {
        if let Crossing::Names { constants: own, enumeration: Some(enumeration) } = form.crossing {
            constants.extend(own.iter().map(|(_, name)| (enumeration.clone(), name.clone())));
        }
        forms.extend(form.parts());
    }
    constants.sort();
    constants.dedup();
    let spans = plan.binding.types(config);
    let question = |(enumeration, constant): (String, String)| {
        let snake = snake_case(&constant);
        let (pascal, camel, upper) =
            (pascal_case(&snake), camel_case(&snake), snake.to_uppercase());
        let names =
            [pascal.clone(), upper, format!("k{pascal}"), format!("{snake}_"), snake, camel];
        let answers = names.map(|name| answer(Trial::Member(enumeration.clone(), name))).into();
        let span = spans.get(&enumeration).copied().flatten().unwrap_or_default();
        Question { subject: Subject::Member(constant), span, answers }
    };
    constants.into_iter().map(question).collect()
}

pub fn exceptions(plan: &Plan, compiler: &dyn Compiler) -> Vec<Question> {
    let question = |Located { value: name, span }: &Located<String>| {
        let answers: Vec<_> = compiler
            .exceptions(&plan.binding, name)
            .into_iter()
            .map(Trial::Exception)
            .map(answer)
            .collect();
        (!answers.is_empty()).then(|| Question {
            subject: Subject::Exception(name.clone()),
            span: *span,
            answers,
        })
    };
    plan.binding.exceptions.iter().filter_map(question).collect()
}

/// A snippet with each choice of ways to pass its values, the plainest first.
fn variants(snippet: &Snippet, compiler: &dyn Compiler) -> impl Iterator<Item = Trial> {
    let counts = compiler.choices(snippet);
    // With many parameters, only those choices are made in which all go the same way.
    let mut all: Vec<Vec<usize>> = if counts.len() > 6 {
        (0..4).map(|way| counts.iter().map(|count| way.min(count - 1)).collect()).collect()
    } else {
        product(counts.iter().map(|&count| (0..count).collect()))
    };
    all.sort_by_key(|choices| choices.iter().sum::<usize>());
    all.truncate(MOST_CHOICES - 1);
    let last =
        counts.iter().enumerate().map(|(at, count)| if at == 0 { 0 } else { count - 1 }).collect();
    all.extend((!all.contains(&last)).then_some(last));
    all.into_iter().map(|choices| Trial::Call(Box::new(Snippet { choices, ..snippet.clone() })))
}

/// A snippet that passes all its parameters, with the later ones as its result.
fn with_inputs(snippet: &Snippet, inputs: usize) -> Snippet {
    let mut snippet = snippet.clone();
    let mut items = snippet.definition.parameters.split_off(inputs);
    snippet.definition.result =
        if items.len() > 1 { Some(Shape::Tuple { items }) } else { items.pop() };
    snippet.classes.truncate(inputs);
    if matches!(snippet.definition.result, Some(Shape::Option { .. })) {
        snippet.definition.sentinels.retain(|sentinel| !sentinel.is_null());
    }
    snippet
}

fn written_as(source: String, snippet: &Snippet, compiler: &dyn Compiler) -> Vec<Answer> {
    let mut snippet = snippet.clone();
    snippet.definition.source = source;
    variants(&snippet, compiler).map(answer).collect()
}

fn by_convention(wanted: &Wanted, compiler: &dyn Compiler) -> Vec<Answer> {
    compiler
        .candidates(wanted)
        .into_iter()
        .flat_map(|source| written_as(source, wanted.snippet, compiler))
        .collect()
}

fn method_answers(
    model: &Model,
    plan: &Plan,
    id: MethodId,
    snippet: &Snippet,
    compiler: &dyn Compiler,
) -> Vec<Answer> {
    let method = &model.spec.methods[id];
    let (count, determined) = (method.parameters.len(), model.inputs(id));
    let (purpose, inputs): (_, Vec<usize>) = match method.kind {
        MethodKind::Creation => (Purpose::Create, vec![count]),
        MethodKind::Destruction => (Purpose::Destroy, vec![count]),
        _ => (Purpose::Call, (determined..=count).chain((0..determined).rev()).collect()),
    };
    let (name, spellings) =
        (snake_case(&method.name), convention::spellings(&method.name, plan.binding.language));
    let name = name.trim_matches('_');
    let ask = |inputs: usize, spellings: &[String]| {
        by_convention(
            &Wanted { purpose, name, spellings, snippet: &with_inputs(snippet, inputs) },
            compiler,
        )
    };
    let mut answers: Vec<Answer> =
        inputs.iter().flat_map(|&inputs| ask(inputs, &spellings)).collect();
    let groups = SYNONYMS
        .iter()
        .filter(|group| purpose == Purpose::Call && group.split(' ').any(|own| own == name));
    let others: Vec<String> = groups
        .flat_map(|group| group.split(' '))
        .filter(|&own| own != name)
        .map(str::to_owned)
        .collect();
    if !others.is_empty() {
        answers.extend(
            ask(determined, &others).into_iter().map(|answer| Answer { is_guess: true, ..answer }),
        );
    }
    answers
}

/// A snippet for each definition.
pub fn snippets(model: &Model, config: &Config, binding: &Binding) -> Vec<Snippet> {
    let (spec, offer) = (model.spec, config.offer(model.spec));
    let position = |class| binding.classes.iter().position(|bound| bound.class == class);
    let plain = |definition: &Located<_>| Snippet {
        definition: Clone::clone(&definition.value),
        class: 0,
        classes: Vec::new(),
        observes: false,
        choices: Vec::new(),
    };
    let mut snippets: Vec<Snippet> = binding.definitions.iter().map(plain).collect();
    for statement in binding.before.iter().chain(&binding.after) {
        snippets[statement.definition].class = position(statement.class).unwrap_or_default();
    }
    for (&id, bound) in &binding.methods {
        let (method, snippet) = (&spec.methods[id], &mut snippets[bound.definition]);
        let classes = |at: usize| match bound.crossings[at] {
            Crossing::Object(_) => offer
                .classes_for(spec, method.parameters[at])
                .into_iter()
                .filter_map(position)
                .collect(),
            _ => Vec::new(),
        };
        snippet.class = position(method.class).unwrap_or_default();
        snippet.classes =
            (0..bound.results.len()).filter(|&at| !bound.results[at]).map(classes).collect();
        snippet.observes = method.kind != MethodKind::Destruction
            && !method.only_refuses()
            && is_observer(spec, id);
    }
    snippets
}

/// See [`Plan::founders`].
pub fn founders(snippets: &[Snippet]) -> Vec<usize> {
    let mut founders: Vec<usize> = Vec::new();
    loop {
        let is_founded = |class: &usize| founders.iter().any(|&at| snippets[at].class == *class);
        let is_open = |snippet: &Snippet| {
            snippet.definition.role == Role::Create && !is_founded(&snippet.class)
        };
        let is_ready = |snippet: &Snippet| {
            is_open(snippet) && snippet.classes.iter().flatten().all(is_founded)
        };
        let Some(next) = snippets.iter().position(is_ready).or(snippets.iter().position(is_open))
        else {
            return founders;
        };
        founders.push(next);
    }
}

/// The question of how to write a definition.
pub fn call(
    model: &Model,
    config: &Config,
    plan: &Plan,
    definition: usize,
    compiler: &dyn Compiler,
) -> Question {
    let (spec, binding, snippet) = (model.spec, &plan.binding, &plan.snippets[definition]);
    let method = binding.methods.iter().find(|(_, bound)| bound.definition == definition);
    let statement = binding.before.iter().find(|statement| statement.definition == definition);
    let is_given = |object: ObjectId| {
        let object = &spec.objects[object];
        config
            .class(spec, object.class)
            .is_some_and(|class| class.objects.contains_key(&object.name))
    };
    let operation = method.and_then(|(&id, _)| spec.methods[id].meaning.operation());
    let (key, answers) = match (method, statement.and_then(|statement| statement.object)) {
        _ if let Some(function) =
            operation.filter(|&function| !config.gives_call(spec, function)) =>
        {
            let answers = |(source, is_guess)| {
                written_as(source, snippet, compiler)
                    .into_iter()
                    .map(move |own| Answer { is_guess, ..own })
            };
            let sources =
                operations::sources(spec, function, snippet, (binding.language, compiler));
            (
                Some(pertinent_binding::operations::key(function)),
                sources.into_iter().flat_map(answers).collect(),
            )
        }
        (Some((&id, bound)), _) if !bound.explicit => (
            Some(convention::key(&spec.methods[id])),
            method_answers(model, plan, id, snippet, compiler),
        ),
        (_, Some(pertinent_binding::FixtureObject::Given(object))) if !is_given(object) => {
            let wanted = Wanted { purpose: Purpose::Static, name: "", spellings: &[], snippet };
            (Some(spec.objects[object].name.clone()), by_convention(&wanted, compiler))
        }
        _ => (None, variants(snippet, compiler).map(answer).collect()),
    };
    let subject = Subject::Call { definition, method: method.map(|(&id, _)| id), key };
    Question { subject, span: binding.definitions[definition].span, answers }
}
