//! Generated source that knows where each of its lines came from, and what a compiler said of it.

use pertinent_binding::protocol::Shape;
use pertinent_binding::{Binding, Target};
use pertinent_syntax::{Diagnostic, Span};
use serde::{Deserialize, Serialize};

use crate::connection::set_up_error;
use crate::toolchain::{Advice, Errors};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Origin {
    #[default]
    Frame,
    /// A line that brings a name into scope.
    Import(String),
    /// The type of a class's objects.
    Class(usize),
    Definition(usize),
    Trial(usize),
    /// What a trial rests on, which another trial is about.
    Premise,
}

/// How much a complaint says about what is wrong with a call, the most first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Grade {
    Plain,
    /// It may be about the way in which the driver passes a value.
    Vague,
    /// The member takes another number of arguments.
    Arity,
    /// There is no such member.
    Absent,
}

/// An error of the compiler's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Complaint {
    /// Of the generated source, from 1.
    pub line: Option<usize>,
    /// In the user's code.
    pub place: Option<String>,
    pub message: String,
    pub help: Option<String>,
    pub grade: Grade,
}

impl Complaint {
    /// `what` does not compile. `help` serves where the compiler has none.
    pub fn diagnostic(&self, span: Span, what: &str, help: &str) -> Diagnostic {
        let place = self.place.as_ref().map(|place| format!(" (at {place})")).unwrap_or_default();
        let help = self.help.as_deref().unwrap_or(help);
        set_up_error(span, format!("{what} does not compile: {}{place}", self.message)).help(help)
    }

    pub fn of_program(&self, span: Span) -> Diagnostic {
        self.diagnostic(span, "the program", "correct it there")
    }
}

#[derive(Default)]
pub struct Listing {
    pub text: String,
    origins: Vec<Origin>,
}

/// Where the binding names something that it imports.
fn import_span(name: &str, binding: &Binding, target: &Target) -> Span {
    let names =
        |shape: &Shape| serde_json::to_string(shape).is_ok_and(|shape| shape.contains(name));
    let (listed, mut definitions) =
        (target.imports.iter().find(|own| own.value == name), binding.definitions.iter());
    let implemented =
        binding.classes.iter().find(|class| class.implementation == name).map(|class| class.span);
    let used =
        definitions.find(|own| own.value.parameters.iter().chain(&own.value.result).any(names));
    listed.map(|own| own.span).or(implemented).or(used.map(|own| own.span)).unwrap_or(target.span)
}

impl Listing {
    pub fn add(&mut self, origin: &Origin, text: impl AsRef<str>) {
        for line in text.as_ref().split('\n') {
            self.text.extend([line, "\n"]);
            self.origins.push(origin.clone());
        }
    }

    pub fn frame(&mut self, text: impl AsRef<str>) {
        self.add(&Origin::Frame, text);
    }

    pub fn append(&mut self, other: Listing) {
        self.text += &other.text;
        self.origins.extend(other.origins);
    }

    pub fn lines(&self) -> usize {
        self.origins.len()
    }

    /// Gives another origin to all but so many lines.
    pub fn blame_from(&mut self, lines: usize, origin: &Origin) {
        self.origins[lines..].fill(origin.clone());
    }

    fn origin(&self, complaint: &Complaint) -> &Origin {
        complaint
            .line
            .and_then(|line| self.origins.get(line.checked_sub(1)?))
            .unwrap_or(&Origin::Frame)
    }

    /// The complaints that no choice of calls can mend, one for each place.
    pub fn errors(
        &self,
        complaints: &[Complaint],
        binding: &Binding,
        target: &Target,
        advice: &Advice,
    ) -> Errors {
        let mut errors = Errors::new();
        for (at, complaint) in complaints.iter().enumerate() {
            let error = match self.origin(complaint) {
                Origin::Import(_) if complaint.place.is_some() => {
                    return vec![complaint.of_program(target.span)];
                }
                // Later ones follow from the first.
                Origin::Frame if at == 0 => return vec![complaint.of_program(target.span)],
                Origin::Frame | Origin::Trial(_) | Origin::Premise => continue,
                Origin::Import(name) => {
                    let message = format!("cannot find `{name}`: {}", complaint.message);
                    let help = complaint.help.clone().unwrap_or_else(|| advice.implementation());
                    set_up_error(import_span(name, binding, target), message).help(help)
                }
                &Origin::Class(class) => complaint.diagnostic(
                    binding.classes[class].span,
                    "the type of this class",
                    &advice.implementation(),
                ),
                &Origin::Definition(at) => {
                    let definition = &binding.definitions[at];
                    let source = definition.value.source.trim();
                    let what = if source.contains('\n') {
                        "this".to_owned()
                    } else {
                        format!("`{source}`")
                    };
                    complaint.diagnostic(
                        definition.span,
                        &what,
                        "correct it; what it names goes under `imports`",
                    )
                }
            };
            errors.extend(errors.iter().all(|earlier| earlier.span != error.span).then_some(error));
        }
        errors
    }

    /// For each of so many trials, its first complaint.
    pub fn verdicts(
        &self,
        complaints: Vec<Complaint>,
        trials: usize,
        binding: &Binding,
        target: &Target,
        advice: &Advice,
    ) -> Result<Vec<Option<Complaint>>, Errors> {
        let (errors, mut verdicts) =
            (self.errors(&complaints, binding, target, advice), vec![None; trials]);
        for complaint in complaints {
            if let &Origin::Trial(at) = self.origin(&complaint) {
                verdicts[at].get_or_insert(complaint);
            }
        }
        if errors.is_empty() { Ok(verdicts) } else { Err(errors) }
    }
}
