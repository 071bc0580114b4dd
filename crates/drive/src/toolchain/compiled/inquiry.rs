//! Settles the questions about a binding in as few runs of the compiler as it can.
//!
//! A *question* is how to write one call or name, and has a list of *candidates*. A *round* is one
//! run of the compiler, which tries candidates for all the open questions at once.
//!
//! Some questions are *premises* of the others. A call's code needs the members of enumerations,
//! and the creations from which the types of objects are inferred. So each round assumes the best
//! candidate that is left for every premise, and a verdict on a call counts only if the
//! assumptions before it have survived that round.

use pertinent_binding::protocol::{Description, Member, MemberKind};
use pertinent_binding::source::text::unbalanced;
use pertinent_binding::{Binding, Config, Language, convention, operations};
use pertinent_semantics::Model;
use pertinent_spec::{ClassId, MethodId, Spec};
use pertinent_syntax::Diagnostic;

use super::questions::{self, Candidate, Question, Topic};
use super::{CompileError, Compiler, CompilerTrial, DriverPlan, ErrorGrade};
use crate::errors::{Errors, set_up_error};

pub(super) struct Inquiry<'i> {
    spec: &'i Spec,
    /// The plan as it is with the best remaining candidate for every question.
    pub plan: DriverPlan,
    /// The premises come first, each after those that it needs.
    questions: Vec<Question>,
    premise_count: usize,
}

/// One candidate in a round, by its question's position and its position within that question.
pub(super) struct Attempt {
    question: usize,
    candidate: usize,
}

impl<'i> Inquiry<'i> {
    /// The questions about some classes, none of which has been put to the compiler yet.
    pub(super) fn new(
        model: &Model<'i>,
        config: &Config,
        language: Language,
        classes: &[ClassId],
        compiler: &dyn Compiler,
    ) -> Result<Self, Errors> {
        let spec = model.spec;
        let described: Vec<_> =
            classes.iter().map(|&class| (class, provisional_description(spec, class))).collect();
        let binding = Binding::resolve(model, config, language, &described, &[])?;
        check_brackets(&binding)?;
        let plan = DriverPlan::new(model, config, binding);

        let about_call =
            |definition: usize| questions::about_call(model, config, &plan, definition, compiler);
        let mut questions = questions::about_members(&plan, config);
        questions.extend(plan.defining_creations.iter().copied().map(about_call));
        let premise_count = questions.len();
        questions.extend(plan.ordinary_calls().map(about_call));
        questions.extend(questions::about_exceptions(&plan, compiler));

        let mut inquiry = Inquiry { spec, plan, questions, premise_count };
        inquiry.assume_best_candidates();
        Ok(inquiry)
    }

    /// Writes the best remaining candidate for every question into the plan.
    fn assume_best_candidates(&mut self) {
        let binding = &mut self.plan.binding;
        for description in binding.descriptions.values_mut() {
            description.members.clear();
        }
        for question in &self.questions {
            // A question with no candidate left still needs some source until it is reported.
            let assumed = &question.candidates[question.best().unwrap_or(0)];
            match (&question.topic, &assumed.trial) {
                (&Topic::Call { definition, .. }, CompilerTrial::Call(snippet)) => {
                    self.plan.snippets[definition] = *snippet.clone();
                }
                (Topic::Exception(name), CompilerTrial::Exception(full_name)) => {
                    binding.exception_names.insert(name.clone(), full_name.clone());
                }
                (_, CompilerTrial::Member { enumeration, name }) => {
                    let member =
                        Member { kind: MemberKind::Static, signature: None, incidental: false };
                    let description = binding.descriptions.entry(enumeration.clone()).or_default();
                    description.members.insert(name.clone(), member);
                }
                _ => {}
            }
        }
    }

    /// The candidates for the next run of the compiler, or `None` once all is settled.
    pub(super) fn next_round(&self) -> Option<Vec<Attempt>> {
        let mut round = Vec::new();
        for (index, question) in self.questions.iter().enumerate() {
            // A wrong premise wastes the whole round, and a trial of an exception costs little.
            let is_urgent =
                index < self.premise_count || matches!(question.topic, Topic::Exception(_));
            for candidate in question.to_try_next(is_urgent) {
                round.push(Attempt { question: index, candidate });
            }
        }
        if round.is_empty() { None } else { Some(round) }
    }

    pub(super) fn trials(&self, round: &[Attempt]) -> Vec<&CompilerTrial> {
        let trial_of = |attempt: &Attempt| {
            &self.questions[attempt.question].candidates[attempt.candidate].trial
        };
        round.iter().map(trial_of).collect()
    }

    /// Records the first error, if any, of each attempt in a round. Fails if that leaves a premise
    /// with no candidate, since no later verdict could then be trusted.
    pub(super) fn record(
        &mut self,
        round: &[Attempt],
        errors: Vec<Option<CompileError>>,
    ) -> Result<(), Errors> {
        let assumed: Vec<Option<usize>> = self.premises().iter().map(Question::best).collect();
        for (attempt, error) in round.iter().zip(errors) {
            let mut earlier_premises = self.questions[..attempt.question].iter().zip(&assumed);
            let assumptions_held =
                earlier_premises.all(|(premise, &assumed)| premise.best() == assumed);
            let question = &mut self.questions[attempt.question];
            let needs_premises = matches!(question.topic, Topic::Call { .. });
            if assumptions_held || !needs_premises {
                question.record(attempt.candidate, error);
            }
        }
        self.assume_best_candidates();

        match self.premises().iter().find(|premise| premise.best().is_none()) {
            Some(unanswerable) => Err(vec![self.explain_failure(unanswerable)]),
            None => Ok(()),
        }
    }

    fn premises(&self) -> &[Question] {
        &self.questions[..self.premise_count]
    }

    /// A description of each class that has its accepted calls, or the errors for the questions
    /// that have no answer.
    pub(super) fn descriptions(&self) -> Result<Vec<Description>, Errors> {
        let classes = &self.plan.binding.classes;
        let mut descriptions = vec![Description::default(); classes.len()];
        let mut errors = Vec::new();
        for question in &self.questions {
            let best = question.best().map(|index| &question.candidates[index]);
            let Some(accepted) = best.filter(|candidate| !candidate.is_guess) else {
                errors.push(self.explain_failure(question));
                continue;
            };
            let Topic::Call { definition, method, key: Some(key) } = &question.topic else {
                continue;
            };

            // An operation that gives a value of one sort may be a method of another.
            let owner = method.and_then(|method| self.spec.owner_of(method));
            let owner = classes.iter().position(|bound| Some(bound.class) == owner);
            let class = owner.unwrap_or(self.plan.snippets[*definition].class);
            descriptions[class].calls.insert(key.clone(), self.as_written(*method, accepted));

            // If the one object of a module is reached with no constructor, it exists already.
            let source = accepted.source();
            let constructs = source.ends_with("class()") || source.ends_with("new()");
            if method.is_none() && !constructs {
                descriptions[class].instance = true;
            }
        }
        if errors.is_empty() { Ok(descriptions) } else { Err(errors) }
    }

    /// A candidate's source as `pertinent.toml` would give it.
    fn as_written(&self, method: Option<MethodId>, candidate: &Candidate) -> String {
        match method.and_then(|method| self.spec.methods[method].meaning.operation()) {
            Some(function) => operations::from_method(self.spec, function, candidate.source()),
            None => candidate.source().to_owned(),
        }
    }

    /// The error for a question whose candidates have all been rejected, apart from guesses.
    fn explain_failure(&self, question: &Question) -> Diagnostic {
        let serious = question.candidates.iter().filter(|candidate| !candidate.is_guess);
        let rejected = serious.filter_map(|candidate| Some((candidate, candidate.error()?)));
        let (candidate, error) = rejected
            .min_by_key(|(_, error)| error.grade)
            .expect("a question has a candidate that is no guess");

        let span = question.span;
        match &question.topic {
            &Topic::Call { definition, method: Some(method), key: Some(_) } => {
                self.explain_missing_call(question, definition, method, candidate, error)
            }
            Topic::Call { .. } => error.in_binding(span, candidate.source()),
            Topic::Member { enumeration, constant } => {
                let message =
                    format!("`{enumeration}` has no member for `{constant}`: {}", error.message);
                set_up_error(span, message).help(
                    "each constant of the sort needs a member of its name, in any letter case",
                )
            }
            Topic::Exception(name) => {
                set_up_error(span, format!("cannot find the exception `{name}`"))
                    .help("name it with its namespace, and list its header under `imports`")
            }
        }
    }

    /// The error for a method with no conventional call. `closest` had the most telling `error`.
    fn explain_missing_call(
        &self,
        question: &Question,
        definition: usize,
        id: MethodId,
        closest: &Candidate,
        error: &CompileError,
    ) -> Diagnostic {
        let method = &self.spec.methods[id];
        let name = &method.name;
        let class = &self.plan.binding.classes[self.plan.snippets[definition].class];
        let table = format!("[bind.{}.calls]", self.spec.classes[class.class].name);

        let help = if let Some(guess) = question.best() {
            let call = self.as_written(Some(id), &question.candidates[guess]);
            format!("give the call under {table}, as in `{}`", convention::line(name, &call))
        } else if let Some(hint) = &error.help {
            let punctuation = if hint.ends_with('?') { "" } else { ";" };
            format!("{hint}{punctuation} or give the call under {table}")
        } else {
            format!("check `implementation` and `type`, or give the call under {table}")
        };
        let diagnostic = if error.grade == ErrorGrade::Absent {
            let message = format!("`{}` has nothing for the method `{name}`", class.implementation);
            set_up_error(question.span, message).label(&error.message)
        } else {
            let call = self.as_written(Some(id), closest);
            error.diagnostic(question.span, &format!("`{call}`, the call for `{name}`,"), "")
        };
        diagnostic.related(method.span, "the method is declared here").help(help)
    }
}

/// A description under which any class can be bound before the compiler has been asked. Each
/// method's call passes every parameter, so that its definition has the shapes of them all.
fn provisional_description(spec: &Spec, class: ClassId) -> Description {
    let mut description = Description { instance: true, ..Description::default() };
    for &id in &spec.classes[class].methods {
        let method = &spec.methods[id];
        let call = convention::applied("$class", method.parameters.len());
        description.calls.insert(convention::key(method), call);
    }
    for function in spec.functions.ids().filter(|&function| spec.method_for(function).is_some()) {
        description.calls.insert(operations::key(function), "$class()".to_owned());
    }
    description
}

/// An unclosed bracket would make the compiler blame the generated code around it, so such source
/// is caught before it is compiled.
fn check_brackets(binding: &Binding) -> Result<(), Errors> {
    for definition in &binding.definitions {
        if let Some(bracket) = unbalanced(&definition.value.source) {
            let message = format!("`{bracket}` has no partner in this source");
            let error = set_up_error(definition.span, message);
            return Err(vec![error.help("close each bracket and quote")]);
        }
    }
    Ok(())
}
