//! What the compiler must be asked about a binding, with the answers that are worth trying.
//!
//! A [`Question`] is how to write one call, one member of an enumeration or one exception. Its
//! [`Candidate`] answers are in order of preference, and the first that compiles settles it.

use pertinent_binding::source::text::{camel_case, pascal_case, snake_case};
use pertinent_binding::{
    Config, Crossing, FixtureObject, Located, ValueForm, convention, operations,
};
use pertinent_semantics::Model;
use pertinent_spec::{MethodId, ObjectId};
use pertinent_syntax::Span;

use super::calls::{CallLister, PossibleCall};
use super::plan::cartesian_product;
use super::{CompileError, Compiler, CompilerTrial, DriverPlan, ErrorGrade, Snippet};

/// The most combinations of ways to pass the values of one call that are tried. Their number grows
/// exponentially with the parameters, and each one is a function for the compiler to check.
const MOST_PASSING_COMBINATIONS: usize = 24;
/// With more values than this in a call, the receiver included, there are too many combinations
/// even to list. Only those in which all values go the same way are then tried.
const MOST_VALUES_TO_COMBINE: usize = 6;
/// How many of those uniform combinations are tried.
const UNIFORM_COMBINATIONS: usize = 4;

pub(super) struct Question {
    pub topic: Topic,
    /// Where to point the error if no candidate compiles.
    pub span: Span,
    /// The best first. There is at least one that is not a guess.
    pub candidates: Vec<Candidate>,
}

/// What a question is about.
pub(super) enum Topic {
    Call {
        /// The position of the call's definition in the binding.
        definition: usize,
        /// `None` for source that runs before a test.
        method: Option<MethodId>,
        /// The key under which a description is to give the call. `None` if the user wrote it.
        key: Option<String>,
    },
    /// The member of an enumeration for a constant of the specification.
    Member { enumeration: String, constant: String },
    /// The full name of an exception, which the user has written like this.
    Exception(String),
}

/// One possible answer to a question.
pub(super) struct Candidate {
    pub trial: CompilerTrial,
    /// Even if it compiles, it is only worth suggesting to the user.
    pub is_guess: bool,
    verdict: CompilerVerdict,
}

enum CompilerVerdict {
    Untried,
    Accepted,
    Rejected(CompileError),
}

impl Candidate {
    fn new(trial: CompilerTrial) -> Self {
        Candidate { trial, is_guess: false, verdict: CompilerVerdict::Untried }
    }

    /// The source of the call, or the name. Candidates with one source differ only in how they
    /// pass their values.
    pub(super) fn source(&self) -> &str {
        match &self.trial {
            CompilerTrial::Call(snippet) => &snippet.definition.source,
            CompilerTrial::Member { name, .. } | CompilerTrial::Exception(name) => name,
        }
    }

    /// Why the compiler has rejected the candidate, if it has.
    pub(super) fn error(&self) -> Option<&CompileError> {
        match &self.verdict {
            CompilerVerdict::Rejected(error) => Some(error),
            _ => None,
        }
    }

    fn is_untried(&self) -> bool {
        matches!(self.verdict, CompilerVerdict::Untried)
    }
}

impl Question {
    /// The position of the best candidate that the compiler has not rejected.
    pub(super) fn best(&self) -> Option<usize> {
        self.candidates.iter().position(|candidate| candidate.error().is_none())
    }

    /// The positions of the candidates to try next. There are none once the question is settled.
    ///
    /// The first candidate is usually right, so it goes alone unless the question `is_urgent`.
    /// Then each source is tried once. Only a source that is found to exist is tried with its
    /// other ways to pass values.
    pub(super) fn to_try_next(&self, is_urgent: bool) -> Vec<usize> {
        let candidates = &self.candidates;
        let Some(best) = self.best().filter(|&best| candidates[best].is_untried()) else {
            return Vec::new();
        };
        if best == 0 && !is_urgent {
            return vec![0];
        }

        let is_worth_trying = |&index: &usize| {
            let source = candidates[index].source();
            let is_first_with_source = index == 0 || candidates[index - 1].source() != source;
            let has_source_been_tried =
                || candidates.iter().any(|known| known.source() == source && !known.is_untried());
            candidates[index].is_untried() && (is_first_with_source || has_source_been_tried())
        };
        // Nothing after an accepted candidate can be preferred to it.
        let accepted = candidates
            .iter()
            .position(|candidate| matches!(candidate.verdict, CompilerVerdict::Accepted));
        (best..accepted.unwrap_or(candidates.len())).filter(is_worth_trying).collect()
    }

    /// Records the compiler's verdict on a candidate. With no `error`, it was accepted.
    pub(super) fn record(&mut self, index: usize, error: Option<CompileError>) {
        let Some(error) = error else {
            self.candidates[index].verdict = CompilerVerdict::Accepted;
            return;
        };
        // No way to pass the values mends a member that is missing, or that takes another number.
        if matches!(error.grade, ErrorGrade::Arity | ErrorGrade::Absent) {
            let source = self.candidates[index].source().to_owned();
            for candidate in &mut self.candidates {
                if candidate.is_untried() && candidate.source() == source {
                    candidate.verdict = CompilerVerdict::Rejected(error.clone());
                }
            }
        }
        self.candidates[index].verdict = CompilerVerdict::Rejected(error);
    }
}

/// A question for each constant that crosses as a member of an enumeration.
pub(super) fn about_members(plan: &DriverPlan, config: &Config) -> Vec<Question> {
    let mut pending: Vec<ValueForm> =
        plan.binding.methods.values().flat_map(|method| method.forms()).collect();
    let mut members = Vec::new();
    while let Some(form) = pending.pop() {
        if let Crossing::Names { constants, enumeration: Some(enumeration) } = form.crossing {
            members.extend(constants.iter().map(|(_, name)| (enumeration.clone(), name.clone())));
        }
        pending.extend(form.parts());
    }
    members.sort();
    members.dedup();

    let spans = plan.binding.types(config);
    let mut questions = Vec::new();
    for (enumeration, constant) in members {
        let candidates = member_spellings(&constant).map(|name| {
            Candidate::new(CompilerTrial::Member { enumeration: enumeration.clone(), name })
        });
        questions.push(Question {
            span: spans.get(&enumeration).copied().flatten().unwrap_or_default(),
            topic: Topic::Member { enumeration, constant },
            candidates: candidates.into(),
        });
    }
    questions
}

/// For `on-hold`: `OnHold`, `ON_HOLD`, `kOnHold`, `on_hold_`, `on_hold` and `onHold`.
fn member_spellings(constant: &str) -> [String; 6] {
    let snake = snake_case(constant);
    [
        pascal_case(&snake),
        snake.to_uppercase(),
        format!("k{}", pascal_case(&snake)),
        format!("{snake}_"),
        snake.clone(),
        camel_case(&snake),
    ]
}

/// A question for each exception that the compiler can look for.
pub(super) fn about_exceptions(plan: &DriverPlan, compiler: &dyn Compiler) -> Vec<Question> {
    let mut questions = Vec::new();
    for Located { value: name, span } in &plan.binding.exceptions {
        let full_names = compiler.exception_names(&plan.binding, name);
        if full_names.is_empty() {
            continue;
        }
        let trials = full_names.into_iter().map(CompilerTrial::Exception);
        questions.push(Question {
            topic: Topic::Exception(name.clone()),
            span: *span,
            candidates: trials.map(Candidate::new).collect(),
        });
    }
    questions
}

/// The question of how to write the definition at a position.
pub(super) fn about_call(
    model: &Model,
    config: &Config,
    plan: &DriverPlan,
    definition: usize,
    compiler: &dyn Compiler,
) -> Question {
    let spec = model.spec;
    let binding = &plan.binding;
    let snippet = &plan.snippets[definition];
    let lister = CallLister { model, language: binding.language, compiler };
    let bound_method = binding.methods.iter().find(|(_, bound)| bound.definition == definition);
    let method = bound_method.map(|(&id, _)| id);
    let fixture = binding.before.iter().find(|fixture| fixture.definition == definition);
    let has_written_expression = |id: ObjectId| {
        let object = &spec.objects[id];
        let table = config.class(spec, object.class);
        table.is_some_and(|table| table.objects.contains_key(&object.name))
    };

    let (key, calls) = if let Some(id) = method
        && let Some(function) = spec.methods[id].meaning.operation()
        && !config.gives_call(spec, function)
    {
        (Some(operations::key(function)), lister.for_operation(function, snippet))
    } else if let Some((&id, bound)) = bound_method
        && !bound.explicit
    {
        (Some(convention::key(&spec.methods[id])), lister.for_method(id, snippet))
    } else if let Some(FixtureObject::Given(object)) = fixture.and_then(|fixture| fixture.object)
        && !has_written_expression(object)
    {
        (Some(spec.objects[object].name.clone()), lister.for_singleton(snippet))
    } else {
        // The user wrote the source, so only the passing of its values is open.
        (None, vec![PossibleCall { snippet: snippet.clone(), is_guess: false }])
    };

    let mut candidates = Vec::new();
    for PossibleCall { snippet, is_guess } in calls {
        for passing in passing_combinations(&compiler.passing_counts(&snippet)) {
            let trial = CompilerTrial::Call(Box::new(Snippet { passing, ..snippet.clone() }));
            candidates.push(Candidate { is_guess, ..Candidate::new(trial) });
        }
    }
    let span = binding.definitions[definition].span;
    Question { topic: Topic::Call { definition, method, key }, span, candidates }
}

/// The combinations of ways to pass a call's values that are worth trying, the plainest first.
/// `counts` has the number of ways for the receiver, and then for each parameter.
fn passing_combinations(counts: &[usize]) -> Vec<Vec<usize>> {
    let mut combinations: Vec<Vec<usize>> = if counts.len() > MOST_VALUES_TO_COMBINE {
        let uniform = |way: usize| counts.iter().map(|count| way.min(count - 1)).collect();
        (0..UNIFORM_COMBINATIONS).map(uniform).collect()
    } else {
        cartesian_product(counts.iter().map(|&count| (0..count).collect()))
    };
    combinations.sort_by_key(|ways| ways.iter().sum::<usize>());
    combinations.truncate(MOST_PASSING_COMBINATIONS - 1);

    // However many are cut, a plain receiver is still tried with the last way for every parameter.
    let mut last_resort: Vec<usize> = counts.iter().map(|count| count - 1).collect();
    last_resort[0] = 0;
    if !combinations.contains(&last_resort) {
        combinations.push(last_resort);
    }
    combinations
}
