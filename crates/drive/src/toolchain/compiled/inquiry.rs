//! Settles the questions about a binding in as few runs of the compiler as it can.
//!
//! Each round assumes the best answer that is left to every question. Calls rest on the names of members, and on the
//! creations that give objects their types, so a verdict counts only if those assumptions held in its round.

use pertinent_binding::protocol::{Description, Member, MemberKind};
use pertinent_binding::source::text::unbalanced;
use pertinent_binding::{Binding, Config, Language, convention, operations};
use pertinent_semantics::Model;
use pertinent_spec::{ClassId, MethodId, Spec};
use pertinent_syntax::Diagnostic;

use super::questions::{self, Answer, Question, Subject};
use super::{Compiler, Complaint, Grade, Plan, Trial};
use crate::connection::set_up_error;
use crate::toolchain::Errors;

pub(super) struct Inquiry<'i> {
    spec: &'i Spec,
    /// With the answers that are assumed.
    pub plan: Plan,
    /// Each comes after those that it rests on.
    questions: Vec<Question>,
    /// How many of them others rest on.
    premises: usize,
}

/// The positions of a question and of one of its answers.
type Round = Vec<(usize, usize)>;

impl Answer {
    fn source(&self) -> &str {
        match &self.trial {
            Trial::Call(snippet) => &snippet.definition.source,
            Trial::Member(_, name) | Trial::Exception(name) => name,
        }
    }

    fn complaint(&self) -> Option<&Complaint> {
        self.verdict.as_ref()?.as_ref().err()
    }
}

impl Question {
    /// The best answer that the compiler has not rejected.
    fn assumed(&self) -> Option<usize> {
        self.answers.iter().position(|answer| answer.complaint().is_none())
    }

    /// The answers to try next: the best alone, then each source once, then the other ways to pass its values.
    fn next(&self, is_premise: bool) -> Vec<usize> {
        let is_open = |&at: &usize| self.answers[at].verdict.is_none();
        let Some(best) = self.assumed().filter(is_open) else { return Vec::new() };
        let accepted =
            self.answers.iter().position(|answer| matches!(answer.verdict, Some(Ok(()))));
        let is_first =
            |at: usize| at == 0 || self.answers[at - 1].source() != self.answers[at].source();
        let is_found = |at: usize| {
            let is_same = |other: &&Answer| other.source() == self.answers[at].source();
            self.answers.iter().filter(is_same).any(|other| other.verdict.is_some())
        };
        let end = if best == 0 && !is_premise { 1 } else { accepted.unwrap_or(self.answers.len()) };
        (best..end).filter(is_open).filter(|&at| is_first(at) || is_found(at)).collect()
    }

    fn record(&mut self, at: usize, complaint: Option<Complaint>) {
        // No way to pass the values brings back a member that is missing.
        if let Some(complaint) =
            complaint.as_ref().filter(|complaint| complaint.grade >= Grade::Arity)
        {
            let source = self.answers[at].source().to_owned();
            let same = self.answers.iter_mut().filter(|answer| answer.source() == source);
            same.for_each(|answer| _ = answer.verdict.get_or_insert(Err(complaint.clone())));
        }
        self.answers[at].verdict = Some(complaint.map_or(Ok(()), Err));
    }
}

impl<'i> Inquiry<'i> {
    pub(super) fn new(
        model: &Model<'i>,
        config: &Config,
        language: Language,
        classes: &[ClassId],
        compiler: &dyn Compiler,
    ) -> Result<Self, Errors> {
        let spec = model.spec;
        // With every parameter passed, the definitions have the shapes of all of them.
        let provisional = |&class: &ClassId| {
            let methods = spec.classes[class].methods.iter().map(|&method| &spec.methods[method]);
            let calls = methods.map(|own| {
                (convention::key(own), convention::applied("$class", own.parameters.len()))
            });
            let operations = spec.functions.ids().filter(|&own| spec.method_for(own).is_some());
            let calls =
                calls.chain(operations.map(|own| (operations::key(own), "$class()".to_owned())));
            (
                class,
                Description { instance: true, calls: calls.collect(), ..Description::default() },
            )
        };
        let binding = Binding::resolve(
            model,
            config,
            language,
            &classes.iter().map(provisional).collect::<Vec<_>>(),
            &[],
        )?;
        for definition in &binding.definitions {
            if let Some(bracket) = unbalanced(&definition.value.source) {
                let error = set_up_error(
                    definition.span,
                    format!("`{bracket}` has no partner in this source"),
                );
                return Err(vec![error.help("close each bracket and quote")]);
            }
        }
        let snippets = questions::snippets(model, config, &binding);
        let plan = Plan { founders: questions::founders(&snippets), binding, snippets };
        let call = |&at: &usize| questions::call(model, config, &plan, at, compiler);
        let mut questions = questions::members(&plan, config);
        questions.extend(plan.founders.iter().map(call));
        let premises = questions.len();
        let others = (0..plan.snippets.len())
            .filter(|at| !plan.founders.contains(at) && !plan.snippets[*at].is_statement());
        questions.extend(others.map(|at| call(&at)).chain(questions::exceptions(&plan, compiler)));
        let mut inquiry = Inquiry { spec, plan, questions, premises };
        inquiry.assume();
        Ok(inquiry)
    }

    fn assume(&mut self) {
        let binding = &mut self.plan.binding;
        binding.descriptions.values_mut().for_each(|description| description.members.clear());
        for question in &self.questions {
            match (&question.subject, &question.answers[question.assumed().unwrap_or(0)].trial) {
                (&Subject::Call { definition, .. }, Trial::Call(snippet)) => {
                    self.plan.snippets[definition] = *snippet.clone()
                }
                (Subject::Exception(name), Trial::Exception(full)) => {
                    _ = binding.exception_names.insert(name.clone(), full.clone())
                }
                (_, Trial::Member(enumeration, name)) => {
                    let members =
                        &mut binding.descriptions.entry(enumeration.clone()).or_default().members;
                    members.insert(
                        name.clone(),
                        Member { kind: MemberKind::Static, signature: None, incidental: false },
                    );
                }
                _ => {}
            }
        }
    }

    /// `None` once all is settled.
    pub(super) fn round(&self) -> Option<Round> {
        let next = |(at, question): (usize, &Question)| {
            let is_wide = at < self.premises || matches!(question.subject, Subject::Exception(_));
            question.next(is_wide).into_iter().map(move |answer| (at, answer))
        };
        Some(self.questions.iter().enumerate().flat_map(next).collect())
            .filter(|round: &Round| !round.is_empty())
    }

    pub(super) fn trials(&self, round: &Round) -> Vec<&Trial> {
        round
            .iter()
            .map(|&(question, answer)| &self.questions[question].answers[answer].trial)
            .collect()
    }

    pub(super) fn record(
        &mut self,
        round: &Round,
        verdicts: Vec<Option<Complaint>>,
    ) -> Result<(), Errors> {
        let assumed: Vec<_> =
            self.questions[..self.premises].iter().map(Question::assumed).collect();
        for (&(at, answer), complaint) in round.iter().zip(verdicts) {
            let held = self.questions[..at]
                .iter()
                .zip(&assumed)
                .all(|(premise, assumed)| premise.assumed() == *assumed);
            if held || !matches!(self.questions[at].subject, Subject::Call { .. }) {
                self.questions[at].record(answer, complaint);
            }
        }
        self.assume();
        let lost =
            self.questions[..self.premises].iter().find(|premise| premise.assumed().is_none());
        lost.map_or(Ok(()), |premise| Err(vec![self.error(premise)]))
    }

    /// The calls of each class, or why some have none.
    pub(super) fn descriptions(&self) -> Result<Vec<Description>, Errors> {
        let (mut descriptions, mut errors) =
            (vec![Description::default(); self.plan.binding.classes.len()], Vec::new());
        for question in &self.questions {
            match (
                &question.subject,
                question.assumed().map(|at| &question.answers[at]).filter(|own| !own.is_guess),
            ) {
                (_, None) => errors.push(self.error(question)),
                (Subject::Call { definition, method, key: Some(key) }, Some(answer)) => {
                    let owner = method.and_then(|method| self.spec.owner_of(method));
                    let owner =
                        self.plan.binding.classes.iter().position(|own| Some(own.class) == owner);
                    let description =
                        &mut descriptions[owner.unwrap_or(self.plan.snippets[*definition].class)];
                    description.calls.insert(key.clone(), self.as_written(*method, answer));
                    description.instance |= method.is_none()
                        && !answer.source().ends_with("class()")
                        && !answer.source().ends_with("new()");
                }
                _ => {}
            }
        }
        if errors.is_empty() { Ok(descriptions) } else { Err(errors) }
    }

    /// An answer as `pertinent.toml` would give it.
    fn as_written(&self, method: Option<MethodId>, answer: &Answer) -> String {
        let function = method.and_then(|method| self.spec.methods[method].meaning.operation());
        function.map_or(answer.source().to_owned(), |own| {
            operations::from_method(self.spec, own, answer.source())
        })
    }

    /// Why a question has no answer.
    fn error(&self, question: &Question) -> Diagnostic {
        let rejected = question.answers.iter().filter(|answer| !answer.is_guess);
        let rejected = rejected.filter_map(|answer| Some((answer, answer.complaint()?)));
        let Some((answer, complaint)) = rejected.min_by_key(|(_, complaint)| complaint.grade)
        else {
            unreachable!("a question has an answer that is no guess")
        };
        let (span, source) = (question.span, answer.source().trim());
        let (definition, id) = match (&question.subject, &answer.trial) {
            (&Subject::Call { definition, method: Some(method), key: Some(_) }, _) => {
                (definition, method)
            }
            (Subject::Member(constant), Trial::Member(enumeration, _)) => {
                let error = set_up_error(
                    span,
                    format!(
                        "`{enumeration}` has no member for `{constant}`: {}",
                        complaint.message
                    ),
                );
                return error.help(
                    "each constant of the sort needs a member of its name, in any letter case",
                );
            }
            (Subject::Exception(name), _) => {
                let error = set_up_error(span, format!("cannot find the exception `{name}`"));
                return error
                    .help("name it with its namespace, and list its header under `imports`");
            }
            _ => {
                let what =
                    if source.contains('\n') { "this".to_owned() } else { format!("`{source}`") };
                return complaint.diagnostic(
                    span,
                    &what,
                    "correct it; what it names goes under `imports`",
                );
            }
        };
        let (method, source) = (&self.spec.methods[id], self.as_written(Some(id), answer));
        let (name, class) =
            (&method.name, &self.plan.binding.classes[self.plan.snippets[definition].class]);
        let table = format!("[bind.{}.calls]", self.spec.classes[class.class].name);
        let help = match (question.assumed(), &complaint.help) {
            (Some(guess), _) => {
                format!(
                    "give the call under {table}, as in `{}`",
                    convention::line(name, &self.as_written(Some(id), &question.answers[guess]))
                )
            }
            (None, Some(hint)) => {
                format!(
                    "{hint}{} or give the call under {table}",
                    if hint.ends_with('?') { "" } else { ";" }
                )
            }
            (None, None) => {
                format!("check `implementation` and `type`, or give the call under {table}")
            }
        };
        let error = if complaint.grade == Grade::Absent {
            set_up_error(
                span,
                format!("`{}` has nothing for the method `{name}`", class.implementation),
            )
            .label(&complaint.message)
        } else {
            complaint.diagnostic(span, &format!("`{source}`, the call for `{name}`,"), "")
        };
        error.related(method.span, "the method is declared here").help(help)
    }
}
