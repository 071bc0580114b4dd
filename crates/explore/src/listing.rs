//! Writes a sequence as source, with what each of its calls did.
//!
//! The sequence is run once more, and the driver describes each call: as a template, with its
//! arguments and its result as data. The variables are named here, and the language's dialect
//! spells the literals.
//!
//! To *spell* is to write as source. A call's *handle* is its position in the sequence, by which
//! later calls name its result. The *survey* lists the program's types and operations.

use pertinent_binding::protocol::{CallDescription, ShapedContent, WireText};
use pertinent_binding::source::text::{camel_case, snake_case};
use pertinent_binding::source::{LiteralScope, Literals};
use pertinent_binding::{Language, Template};

use crate::reply::Comparison;
use crate::{
    Batch, CallEnding, ExploredCall, ExploredReply, Fallible, OperationRole, Runner, Survey,
};

/// One call of a sequence, whose replies have their source and their text.
#[derive(Clone, Debug)]
pub struct SpeltCall {
    /// The variable for its result, if a later call uses that.
    pub variable: Option<String>,
    pub reply: ExploredReply,
    /// The reply of the *reference*, another class to compare with, if there is one.
    pub reference: Option<ExploredReply>,
}

#[derive(Clone, Debug, Default)]
pub struct SpeltSequence {
    pub lines: Vec<SpeltCall>,
    /// The position of the first line whose result matters. The lines before it only set up.
    pub judged: usize,
}

impl SpeltSequence {
    /// The listing of a sequence that went wrong. `last_reply` is what the last call did. If that
    /// call ended the process or timed out, it is not made again.
    pub(crate) fn of(
        runner: &mut Runner,
        language: Language,
        calls: &[ExploredCall],
        judged: usize,
        last_reply: &ExploredReply,
    ) -> Fallible<SpeltSequence> {
        let types = result_types(runner, calls)?;
        let is_fatal = last_reply.is_fatal();
        let occasion = if is_fatal { Occasion::FatalFailure } else { Occasion::Failure };

        let mut lines = spell(runner, language, calls, &types, occasion)?;
        if is_fatal && let Some(last) = lines.last_mut() {
            last.reply.outcome = last_reply.outcome.clone();
        }
        Ok(SpeltSequence { lines, judged })
    }
}

/// What a sequence is spelt for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Occasion {
    RegressionTest,
    Failure,
    /// The last call would not come back, so it is only spelt.
    FatalFailure,
}

/// The surveyed type of each call's result, by which its variable is named. The last call is not
/// made, since it may not return, and no later call could use its result.
pub(crate) fn result_types(
    runner: &mut Runner,
    calls: &[ExploredCall],
) -> Fallible<Vec<Option<usize>>> {
    let replies = runner.run(&calls[..calls.len() - 1])?.replies;

    let mut types = Vec::new();
    for (call, reply) in calls.iter().zip(&replies) {
        let operation = &runner.survey.operations[call.operation];
        let created = (operation.role == OperationRole::Create).then_some(operation.owner);
        types.push(reply.r#type.or(created));
    }
    types.push(None);
    Ok(types)
}

/// Runs a sequence on new objects, and spells it. `types` has the type of each call's result.
pub(crate) fn spell(
    runner: &mut Runner,
    language: Language,
    calls: &[ExploredCall],
    types: &[Option<usize>],
    occasion: Occasion,
) -> Fallible<Vec<SpeltCall>> {
    let skips_last = occasion == Occasion::FatalFailure;
    let run = runner.play(Batch { calls, is_described: true, skips_last, ..Batch::default() })?;

    let survey = &runner.survey;
    let variables = name_variables(survey, language, calls, types, occasion);
    let speller = Speller {
        literals: language.dialect().literals().expect("an explored language spells literals"),
        scope: LiteralScope { variables: &variables, notes: &survey.notes },
    };

    let mut references = run.references.into_iter();
    let mut lines = Vec::new();
    for (handle, (call, reply)) in calls.iter().zip(run.replies).enumerate() {
        lines.push(SpeltCall {
            variable: is_used(calls, handle).then(|| variables[handle].clone()),
            reply: speller.spell(call, reply),
            reference: references.next().map(|reference| speller.spell(call, reference)),
        });
    }
    Ok(lines)
}

fn is_used(calls: &[ExploredCall], handle: usize) -> bool {
    calls[handle + 1..].iter().any(|call| call.uses(handle))
}

/// A variable for each call's result. An object that a later call uses is named after its type.
fn name_variables(
    survey: &Survey,
    language: Language,
    calls: &[ExploredCall],
    types: &[Option<usize>],
    occasion: Occasion,
) -> Vec<String> {
    // A variable must not hide a class. A test may also name a module, as it does for an exception.
    let visible_parts = if occasion == Occasion::RegressionTest { usize::MAX } else { 1 };
    let mut reserved: Vec<&str> = language.dialect().reserved().split_whitespace().collect();
    for surveyed in &survey.types {
        reserved.extend(surveyed.name.rsplit(['.', '$']).take(visible_parts));
    }

    let mut variables: Vec<String> = Vec::new();
    for (handle, r#type) in types.iter().enumerate() {
        let words = match r#type {
            Some(r#type) if is_used(calls, handle) => survey.short_name(*r#type),
            _ => "result",
        };
        let stem = variable_stem(words, language);

        // After `stack` comes `stack2`, but a reserved `list` gives way to `list1`.
        let mut number = if variables.contains(&stem) { 2 } else { 1 };
        let mut name = stem.clone();
        while variables.contains(&name) || reserved.contains(&name.as_str()) {
            name = format!("{stem}{number}");
            number += 1;
        }
        variables.push(name);
    }
    variables
}

fn variable_stem(words: &str, language: Language) -> String {
    let snake = snake_case(words);
    let snake = snake.trim_matches('_');
    if language.prefers_camel_case() { camel_case(snake) } else { snake.to_owned() }
}

/// Turns the descriptions of one sequence's calls into source.
struct Speller<'s> {
    literals: &'static dyn Literals,
    scope: LiteralScope<'s>,
}

impl Speller<'_> {
    /// The reply with its source, its text and its comparison, as far as the driver has described
    /// the call.
    fn spell(&self, call: &ExploredCall, mut reply: ExploredReply) -> ExploredReply {
        let Speller { literals, scope } = *self;
        let Some(description) = reply.description.take() else { return reply };
        let CallDescription { source, arguments, statement, actual, result, text } = *description;

        let receiver = call.receiver.map(|handle| scope.variable(handle)).unwrap_or_default();
        let arguments: Vec<String> =
            arguments.iter().map(|argument| literals.argument(argument, scope)).collect();
        let fill = |source: &str| match Template::parse(source, arguments.len()) {
            Ok(template) => template.fill_verbatim(&receiver, &arguments),
            // Only a user's invariant can have a placeholder that stands for nothing.
            Err(_) => source.replace("$self", &receiver),
        };

        reply.source = fill(&source);
        reply.statement = statement;
        reply.text = match &result {
            Some(result) => literals.shown(result, text.as_deref(), scope),
            None => text.unwrap_or_default(),
        };
        if let (Some(actual), Some(result)) = (actual, result)
            && let Some(expected) = literals.expected(&result, scope)
        {
            reply.comparison = Some(Comparison { actual: fill(&actual), expected });
        }

        // A test knows an exception that it cannot import by its name, as a string.
        if let CallEnding::Raised(raised) = &mut reply.outcome
            && raised.source.is_none()
        {
            let name = ShapedContent::String(WireText::WellFormed(raised.r#type.clone()));
            raised.source = Some(literals.argument(&name.into(), scope));
        }
        reply
    }
}
