//! The regression tests of an explored class, as the steps of exported tests.

use pertinent_binding::source::Expression;
use pertinent_binding::{Binding, Language};
use pertinent_explore::{Assertion, Line, Regression, Survey};
use rustc_hash::FxHashSet;

use super::{Case, Step, names};

/// The cases, and a binding that has only what a framework asks for of imports and exceptions.
pub fn regression_cases<'b>(
    survey: &Survey,
    language: Language,
    regressions: &[Regression],
) -> (Binding, Vec<Case<'b>>) {
    let (mut binding, mut taken) =
        (Binding { notes: survey.notes.clone(), ..Binding::empty(language) }, FxHashSet::default());
    let plain = |source: &String| Expression { source: source.clone(), form: None, method: None };
    let mut step =
        |(Line { variable, reply, .. }, assertion): &(Line, Assertion)| match (variable, assertion)
        {
            (_, Assertion::Raises(exception)) => {
                binding.exception_names.insert(exception.clone(), exception.clone());
                binding.notes.exceptions.insert(exception.clone(), exception.clone());
                Step::Refuse {
                    call: plain(&reply.source),
                    exceptions: vec![exception.clone()],
                    sentinels: Vec::new(),
                }
            }
            (Some(name), _) => Step::Keep { name: name.clone(), value: plain(&reply.source) },
            (None, Assertion::Gives(actual, expected)) => {
                Step::Is { actual: actual.clone(), expected: expected.clone() }
            }
            (None, Assertion::Returns) => Step::Run(plain(&reply.source)),
        };
    let class = survey.short_name(0);
    let case = |Regression { operation, lines }: &Regression| {
        let ending =
            if let Some((_, Assertion::Raises(_))) = lines.last() { "raises" } else { "returns" };
        let about = names::one_line(&format!("{operation} {ending}"));
        let (name, steps) =
            (names::name(&about, "", &mut taken), lines.iter().map(&mut step).collect());
        Case {
            name,
            class: class.to_owned(),
            about,
            setup: Vec::new(),
            steps,
            teardown: Vec::new(),
        }
    };
    let cases = regressions.iter().map(case).collect();
    (binding, cases)
}
