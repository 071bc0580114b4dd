//! Generated source that knows where each of its lines came from, and the compiler's errors in it.
//!
//! The user never sees the generated file. So each error is traced through its line to an entry in
//! `pertinent.toml`, or to a *trial*: one way to write a call, which the compiler may reject.

use pertinent_binding::protocol::{Definition, WireShape};
use pertinent_binding::{Binding, Located, TargetConfig};
use pertinent_syntax::{Diagnostic, Span};
use serde::{Deserialize, Serialize};

use crate::errors::{Errors, set_up_error};
use crate::toolchain::Advice;

#[derive(Default)]
pub struct GeneratedSource {
    pub text: String,
    /// One for each line of the text.
    origins: Vec<LineOrigin>,
}

/// What a line of generated source is for. Classes, definitions and trials are known by position.
#[derive(Clone, Debug, PartialEq)]
pub enum LineOrigin {
    /// Fixed code that holds the rest together.
    Boilerplate,
    /// A line that brings this name into scope.
    Import(String),
    /// The type of a class's objects.
    Class(usize),
    Definition(usize),
    Trial(usize),
    /// Code that a trial needs, and that another trial is about. An error here is ignored.
    Premise,
}

/// An error that the compiler has reported.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CompileError {
    /// The line of the generated source, from 1.
    pub line: Option<usize>,
    /// The place in the user's code, if the error lies there.
    pub place: Option<String>,
    pub message: String,
    pub help: Option<String>,
    pub grade: ErrorGrade,
}

/// How much an error says about what is wrong with a call, the most telling first. When every way
/// to write a call is rejected, the user is shown the most telling error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ErrorGrade {
    /// The member exists, and the error says what else is wrong.
    Plain,
    /// The error may only be about the way in which the driver passes a value.
    Vague,
    /// The member takes another number of arguments.
    Arity,
    /// There is no such member.
    Absent,
}

impl GeneratedSource {
    /// Adds one or more lines.
    pub fn add(&mut self, origin: &LineOrigin, text: impl AsRef<str>) {
        for line in text.as_ref().split('\n') {
            self.text.extend([line, "\n"]);
            self.origins.push(origin.clone());
        }
    }

    pub fn add_boilerplate(&mut self, text: impl AsRef<str>) {
        self.add(&LineOrigin::Boilerplate, text);
    }

    pub fn append(&mut self, rest: GeneratedSource) {
        self.text += &rest.text;
        self.origins.extend(rest.origins);
    }

    /// The origin of an error's line. An error with no line counts as one in the boilerplate.
    fn origin_of(&self, error: &CompileError) -> &LineOrigin {
        let origin = error.line.and_then(|line| self.origins.get(line.checked_sub(1)?));
        origin.unwrap_or(&LineOrigin::Boilerplate)
    }

    /// For each of so many trials, its first error, or `None` if the compiler has accepted it.
    pub(super) fn first_error_of_each_trial(
        &self,
        errors: Vec<CompileError>,
        trials: usize,
    ) -> Vec<Option<CompileError>> {
        let mut first_errors = vec![None; trials];
        for error in errors {
            if let &LineOrigin::Trial(trial) = self.origin_of(&error) {
                first_errors[trial].get_or_insert(error);
            }
        }
        first_errors
    }
}

impl CompileError {
    /// Says that `what` does not compile. `help` serves where the compiler has given none.
    pub(super) fn diagnostic(&self, span: Span, what: &str, help: &str) -> Diagnostic {
        let mut message = format!("{what} does not compile: {}", self.message);
        if let Some(place) = &self.place {
            message += &format!(" (at {place})");
        }
        set_up_error(span, message).help(self.help.as_deref().unwrap_or(help))
    }

    /// The diagnostic for an error in the user's program.
    pub fn in_program(&self, span: Span) -> Diagnostic {
        self.diagnostic(span, "the program", "correct it there")
    }

    /// The diagnostic for an error in source that the user has written in `pertinent.toml`.
    pub(super) fn in_binding(&self, span: Span, source: &str) -> Diagnostic {
        let source = source.trim();
        let what = if source.contains('\n') { "this".to_owned() } else { format!("`{source}`") };
        self.diagnostic(span, &what, "correct it; what it names goes under `imports`")
    }
}

/// Points the compiler's errors at the entries of `pertinent.toml` that have caused them.
pub(super) struct ErrorReporter<'r> {
    pub binding: &'r Binding,
    pub target: &'r TargetConfig,
    pub advice: Advice,
}

impl ErrorReporter<'_> {
    /// Fails with the errors that no other choice of calls could mend, one for each entry.
    pub(super) fn check_outside_trials(
        &self,
        source: &GeneratedSource,
        errors: &[CompileError],
    ) -> Result<(), Errors> {
        let mut diagnostics = Errors::new();
        for (index, error) in errors.iter().enumerate() {
            let diagnostic = match source.origin_of(error) {
                // If the program itself does not compile, nothing else is worth reporting.
                LineOrigin::Import(_) if error.place.is_some() => {
                    return Err(vec![error.in_program(self.target.span)]);
                }
                LineOrigin::Boilerplate if index == 0 => {
                    return Err(vec![error.in_program(self.target.span)]);
                }
                // A later error in the boilerplate only follows from an earlier error.
                LineOrigin::Boilerplate | LineOrigin::Trial(_) | LineOrigin::Premise => continue,
                LineOrigin::Import(name) => {
                    let message = format!("cannot find `{name}`: {}", error.message);
                    let help = error.help.clone().unwrap_or_else(|| self.advice.implementation());
                    set_up_error(self.import_span(name), message).help(help)
                }
                &LineOrigin::Class(class) => error.diagnostic(
                    self.binding.classes[class].span,
                    "the type of this class",
                    &self.advice.implementation(),
                ),
                &LineOrigin::Definition(position) => {
                    let definition = &self.binding.definitions[position];
                    error.in_binding(definition.span, &definition.value.source)
                }
            };
            if diagnostics.iter().all(|earlier| earlier.span != diagnostic.span) {
                diagnostics.push(diagnostic);
            }
        }
        if diagnostics.is_empty() { Ok(()) } else { Err(diagnostics) }
    }

    /// The entry that makes the driver import a name: one under `imports`, an implementation, or a
    /// call whose values have that type.
    fn import_span(&self, name: &str) -> Span {
        if let Some(listed) = self.target.imports.iter().find(|import| import.value == name) {
            return listed.span;
        }
        if let Some(class) = self.binding.classes.iter().find(|class| class.implementation == name)
        {
            return class.span;
        }
        // A shape's JSON has the name of every type in it, at any depth.
        let mentions_type =
            |shape: &WireShape| serde_json::to_string(shape).is_ok_and(|json| json.contains(name));
        let uses_type = |definition: &&Located<Definition>| {
            let Definition { parameters, result, .. } = &definition.value;
            parameters.iter().chain(result).any(mentions_type)
        };
        match self.binding.definitions.iter().find(uses_type) {
            Some(definition) => definition.span,
            None => self.target.span,
        }
    }
}
