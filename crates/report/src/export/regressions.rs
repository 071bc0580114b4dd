//! Turns the regression tests of an explored class into the tests of an exported file.
//!
//! A regression test asserts what the class did when it was explored. Its calls and its values are
//! source in the program's language already, so there is nothing left to spell.

use pertinent_binding::source::Expression;
use pertinent_binding::{Binding, Language};
use pertinent_explore::{Assertion, Regression, SpeltCall, Survey};

use super::names::TakenNames;
use super::{ExportedTest, TestAction, names};

/// The position of the explored class among the survey's types.
const CLASS: usize = 0;

/// The tests, and a binding that holds only the imports and the exceptions that they need.
pub fn regression_tests<'b>(
    survey: &Survey,
    language: Language,
    regressions: &[Regression],
) -> (Binding, Vec<ExportedTest<'b>>) {
    let mut binding = Binding { notes: survey.notes.clone(), ..Binding::empty(language) };
    let mut taken_names = TakenNames::default();
    let mut cases = Vec::new();

    for Regression { operation, lines } in regressions {
        let mut actions = Vec::new();
        for (line, assertion) in lines {
            if let Assertion::Raises(exception) = assertion {
                binding.exception_names.insert(exception.clone(), exception.clone());
                binding.notes.exceptions.insert(exception.clone(), exception.clone());
            }
            actions.push(action(line, assertion));
        }

        let ends_in_exception = matches!(lines.last(), Some((_, Assertion::Raises(_))));
        let ending = if ends_in_exception { "raises" } else { "returns" };
        let about = names::one_line(&format!("{operation} {ending}"));
        cases.push(ExportedTest {
            name: names::unique_name(&about, "", &mut taken_names),
            class: survey.short_name(CLASS).to_owned(),
            about,
            setup: Vec::new(),
            actions,
            teardown: Vec::new(),
        });
    }
    (binding, cases)
}

/// The action that makes the call of one line, and asserts what the call did.
fn action<'b>(line: &SpeltCall, assertion: &Assertion) -> TestAction<'b> {
    let call = Expression { source: line.reply.source.clone(), form: None, method: None };
    match (&line.variable, assertion) {
        (_, Assertion::Raises(exception)) => {
            TestAction::Refuse { call, exceptions: vec![exception.clone()], sentinels: Vec::new() }
        }
        (Some(name), _) => TestAction::Keep { name: name.clone(), value: call },
        (None, Assertion::Gives(actual, expected)) => {
            TestAction::Is { actual: actual.clone(), expected: expected.clone() }
        }
        (None, Assertion::Returns) => TestAction::Run(call),
    }
}
