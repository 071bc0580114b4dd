//! Sequences as source. The driver spells each call, and the variables are named here.

use pertinent_binding::Language;
use pertinent_binding::source::text::{camel_case, snake_case};

use crate::stage::{Play, Played, Stage, Tried};
use crate::{Call, Reply, Role};

#[derive(Clone, Debug)]
pub struct Line {
    /// The variable for its result, if a later call uses that.
    pub variable: Option<String>,
    pub reply: Reply,
    /// That of the reference.
    pub reference: Option<Reply>,
}

#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub lines: Vec<Line>,
    /// The first of the lines whose results matter.
    pub judged: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Occasion {
    Test,
    Failure,
    /// The last call would not come back.
    Fatal,
}

/// Runs calls on new objects, and has them spelt. `types` has that of each result that a later call uses.
pub(crate) fn spell(
    stage: &mut Stage,
    language: Language,
    calls: &[Call],
    types: &[Option<usize>],
    occasion: Occasion,
) -> Tried<Vec<Line>> {
    let (survey, mut names) = (&stage.survey, Vec::<String>::new());
    // A test may name a module, as it does for an exception.
    let parts = if occasion == Occasion::Test { usize::MAX } else { 1 };
    let is_used =
        |at: usize| calls[at + 1..].iter().any(|call| call.slots().any(|slot| slot == at));
    for (at, own) in types.iter().enumerate() {
        let stem =
            snake_case(own.filter(|_| is_used(at)).map_or("result", |own| survey.short_name(own)));
        let stem = stem.trim_matches('_');
        let stem = if language.prefers_camel_case() { camel_case(stem) } else { stem.to_owned() };
        let is_free = |name: &String| {
            !names.contains(name)
                && language.dialect().reserved().split_whitespace().all(|word| word != name)
                && survey
                    .types
                    .iter()
                    .flat_map(|own| own.name.rsplit(['.', '$']).take(parts))
                    .all(|word| word != name)
        };
        let numbered =
            (1 + usize::from(names.contains(&stem))..).map(|count| format!("{stem}{count}"));
        names.extend(std::iter::once(stem.clone()).chain(numbered).find(is_free));
    }
    let Played { replies, references, .. } = stage.perform(Play {
        first: 0,
        calls,
        look: &[],
        names: Some(&names),
        unmade: occasion == Occasion::Fatal,
    })?;
    let mut references = references.into_iter();
    let line = |(at, (reply, name))| Line {
        variable: is_used(at).then_some(name),
        reply,
        reference: references.next(),
    };
    Ok(replies.into_iter().zip(names).enumerate().map(line).collect())
}

/// The type of each result. The last call is not made, since it may not return.
pub(crate) fn types(stage: &mut Stage, calls: &[Call]) -> Tried<Vec<Option<usize>>> {
    let replies = stage.play(0, &calls[..calls.len() - 1], &[])?.replies;
    let created = |call: &Call| {
        Some(&stage.survey.operations[call.operation]).filter(|own| own.role == Role::Create)
    };
    let types = calls
        .iter()
        .zip(&replies)
        .map(|(call, reply)| reply.r#type.or(created(call).map(|own| own.owner)));
    Ok(types.chain([None]).collect())
}

impl Listing {
    /// `last` is what the last call did. One that cost the process is not made again.
    pub(crate) fn of(
        stage: &mut Stage,
        language: Language,
        calls: &[Call],
        judged: usize,
        last: &Reply,
    ) -> Tried<Listing> {
        let types = types(stage, calls)?;
        let mut lines = spell(
            stage,
            language,
            calls,
            &types,
            if last.is_fatal() { Occasion::Fatal } else { Occasion::Failure },
        )?;
        if let Some(line) = lines.last_mut().filter(|_| last.is_fatal()) {
            line.reply.outcome = last.outcome.clone();
        }
        Ok(Listing { lines, judged })
    }
}
