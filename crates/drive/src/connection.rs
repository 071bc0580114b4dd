//! One driver process: starting it, the handshake, and the requests that set it up.
//!
//! A *driver* makes calls on the program under test, and speaks the protocol of `docs/protocol.md`.
//! It runs in an *enclosure*, which keeps it from harming the machine. A connection whose process
//! has crashed or hung stays closed, and the caller then starts a new one.

use std::path::{Path, PathBuf};
use std::time::Duration;

use pertinent_binding::protocol::{
    self, Defined, Definition, DefinitionProblem, DefinitionRole, Description, DriverError, Hello,
    Request,
};
use pertinent_binding::{Binding, Located, TargetConfig, Template, placeholder};
use pertinent_syntax::{Code, Diagnostic, Span};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use crate::containment::{Containment, Enclosure, Incidents, no_private_folder};
use crate::errors::{Errors, garbled, set_up_error, show_place};
use crate::process::{LineKind, Process, Silence};
use crate::toolchain::{Launch, LaunchSettings, Toolchain};

/// The least time that is allowed for importing and setting up, however short the limit on a call.
/// A large library can take many seconds to load, and only a hang costs the whole wait.
pub(crate) const SET_UP_TIME: Duration = Duration::from_secs(60);

/// All that it takes to start a driver.
#[derive(Clone, Copy)]
pub(crate) struct Starter<'a> {
    pub toolchain: &'a dyn Toolchain,
    pub target: &'a TargetConfig,
    /// The project's folder, made absolute.
    pub folder: &'a Path,
    pub containment: &'a Containment,
}

pub(crate) struct Connection {
    /// `None` once the driver has crashed or hung.
    process: Option<Process>,
    enclosure: Enclosure,
    /// Explains an operation that the enclosure has denied. It is `None` when exploring, where a
    /// denial is not an error.
    containment: Option<Containment>,
    /// The driver has ended by itself, with a status other than 0.
    pub(crate) has_crashed: bool,
    /// What the process had printed when it crashed or hung.
    last_printed: String,
    capabilities: Vec<String>,
    /// The project's folder, made absolute.
    folder: PathBuf,
    /// How long the driver may take over one request of the set-up.
    pub(crate) patience: Duration,
}

/// How to word the error if a request of the set-up fails.
#[derive(Clone, Copy)]
struct ErrorContext<'a> {
    span: Option<Span>,
    /// The name that the request asks about, for a "did you mean" hint. It may be empty.
    name: &'a str,
    help: &'a str,
}

impl Starter<'_> {
    /// Starts a driver, and has it import what the target lists. `timeout` is the limit on a call.
    pub fn open(self, timeout: Duration) -> Result<Connection, Diagnostic> {
        self.start(timeout)?.import(self.target)
    }

    /// As [`Starter::open`], with nothing imported.
    pub fn start(self, timeout: Duration) -> Result<Connection, Diagnostic> {
        let enclosure = self.containment.enclosure().map_err(|error| no_private_folder(&error))?;
        let launch = self.toolchain.launch(&LaunchSettings::of(&enclosure));
        self.start_in(enclosure, launch, timeout)
    }

    /// As [`Starter::start`], with an enclosure and a command that the caller has prepared.
    pub fn start_in(
        self,
        enclosure: Enclosure,
        launch: Launch,
        timeout: Duration,
    ) -> Result<Connection, Diagnostic> {
        let named_program = self.target.executable.as_ref().or(self.target.command.first());
        let span = named_program.map_or(self.target.span, |name| name.span);
        let help = self.toolchain.advice().install;
        let search_path: Vec<String> = launch
            .path
            .iter()
            .map(|folder| enclosure.path_inside(folder).to_string_lossy().into_owned())
            .collect();

        let program = launch.command.get_program().to_string_lossy().into_owned();
        let process = enclosure.spawn(launch.command, LineKind::Messages).map_err(|error| {
            set_up_error(span, format!("cannot start `{program}`: {error}")).help(help)
        })?;
        let containment =
            if self.containment.is_for_testing() { Some(self.containment.clone()) } else { None };
        let mut connection = Connection {
            process: Some(process),
            enclosure,
            containment,
            has_crashed: false,
            last_printed: String::new(),
            capabilities: Vec::new(),
            folder: self.folder.to_owned(),
            patience: timeout.max(SET_UP_TIME),
        };
        connection.greet(&search_path, ErrorContext { span: Some(span), name: "", help })?;
        Ok(connection)
    }
}

/// The requests that set a driver up.
impl Connection {
    /// Says `hello`, and checks that the driver speaks the protocol.
    fn greet(&mut self, search_path: &[String], context: ErrorContext) -> Result<(), Diagnostic> {
        self.send(&[Request::Hello { protocol: protocol::VERSION, path: search_path }], 1);
        let hello = self.receive_hello(context);
        self.check_denials()?;
        let hello = hello?;

        self.capabilities = hello.capabilities;
        if hello.protocol != protocol::VERSION || !self.can("objects") {
            let version = protocol::VERSION;
            let message =
                format!("the driver does not speak version {version} of the protocol in full");
            return Err(set_up_error(context.span, message).help(context.help));
        }
        Ok(())
    }

    fn receive_hello(&mut self, context: ErrorContext) -> Result<Hello, Diagnostic> {
        // A start-up script can print before the driver has the channel to itself.
        loop {
            let line = self.receive_answer(context, context.help)?;
            if let Ok(hello) = serde_json::from_slice(&line) {
                return Ok(hello);
            }
        }
    }

    /// Does the driver have an optional capability?
    pub(crate) fn can(&self, capability: &str) -> bool {
        self.capabilities.iter().any(|supported| supported == capability)
    }

    /// Has the driver import the modules that the target lists.
    pub(crate) fn import(mut self, target: &TargetConfig) -> Result<Self, Diagnostic> {
        for Located { value: module, span } in &target.imports {
            let help = "check its name, and `path` under [target]";
            self.ask::<Json>(&Request::Import { module }, *span, module, help)?;
        }
        Ok(self)
    }

    /// Asks about a class or a type. If the driver cannot describe, any member is taken to exist.
    pub(crate) fn describe(
        &mut self,
        implementation: &str,
        span: Option<Span>,
        help: &str,
    ) -> Result<Description, Diagnostic> {
        if self.can("describe") {
            self.ask(&Request::Describe { implementation }, span, implementation, help)
        } else {
            Ok(Description { open: true, ..Description::default() })
        }
    }

    /// Gives the driver all of a binding's source. Each problem that it finds becomes an error.
    pub(crate) fn define(&mut self, binding: &Binding) -> Result<Defined, Errors> {
        let definitions: Vec<&Definition> =
            binding.definitions.iter().map(|definition| &definition.value).collect();
        let exceptions: Vec<&str> =
            binding.exceptions.iter().map(|name| name.value.as_str()).collect();
        let request = Request::Define { definitions: &definitions, exceptions: &exceptions };
        let mut defined: Defined =
            self.ask(&request, None, "", "check pertinent.toml").map_err(|error| vec![error])?;

        let mut errors = Errors::new();
        for problem in std::mem::take(&mut defined.problems) {
            let error = self.explain_problem(problem, binding);
            // One mistake under [values] spoils every call that uses the sort.
            if errors.iter().all(|earlier| earlier.message != error.message) {
                errors.push(error);
            }
        }
        if errors.is_empty() { Ok(defined) } else { Err(errors) }
    }

    /// Makes a request of the set-up, and waits for its answer. If that fails, the error points at
    /// `span` and gives `help`. `name` is what the request asks about, for a "did you mean" hint.
    pub(crate) fn ask<T: DeserializeOwned>(
        &mut self,
        request: &impl Serialize,
        span: impl Into<Option<Span>>,
        name: &str,
        help: &str,
    ) -> Result<T, Diagnostic> {
        self.send(&[request], 1);
        let line = self.receive_answer(
            ErrorContext { span: span.into(), name, help },
            "loading a module must not end the process; check what it runs at its top level",
        );
        // A denial is the likely cause of any other error, so it is reported first.
        self.check_denials()?;
        serde_json::from_slice(&line?).map_err(|error| garbled(&error))
    }

    /// The next line from the driver, unless the driver reports an error, hangs or ends.
    fn receive_answer(
        &mut self,
        context: ErrorContext,
        help_if_ended: &str,
    ) -> Result<Vec<u8>, Diagnostic> {
        match self.receive(self.patience) {
            Ok(line) => match serde_json::from_slice::<DriverError>(&line) {
                Ok(error) => Err(self.explain(error, context)),
                Err(_) => Ok(line),
            },
            Err(Silence::TimedOut) => {
                let seconds = self.patience.as_secs();
                let message = format!("the program did not load within {seconds} seconds");
                Err(set_up_error(context.span, message).help(context.help))
            }
            Err(Silence::Ended(how)) => {
                let message = format!("the program's process ended while loading ({how})");
                Err(set_up_error(context.span, message).help(help_if_ended))
            }
        }
    }

    fn explain_problem(&self, problem: DefinitionProblem, binding: &Binding) -> Diagnostic {
        if let Some(exception) = problem.exception.and_then(|index| binding.exceptions.get(index)) {
            let context = ErrorContext {
                span: Some(exception.span),
                name: &exception.value,
                help: "name an exception class; \
                       if the program loads its module late, list that under `imports`",
            };
            return self.explain(problem.error, context);
        }
        let definition = problem.definition.and_then(|index| binding.definitions.get(index));
        let advice = definition.and_then(|definition| in_place_advice(&definition.value));
        let context = ErrorContext {
            span: definition.map(|definition| definition.span),
            name: "",
            help: advice.as_deref().unwrap_or("correct the source, or the entry under [values]"),
        };
        self.explain(problem.error, context)
    }

    fn explain(&self, error: DriverError, context: ErrorContext) -> Diagnostic {
        let diagnostic = match &error.place {
            Some(place) => {
                let message = format!("{} (at {})", error.error, show_place(&self.folder, place));
                set_up_error(context.span, message)
                    .help("the program failed as it was loaded; correct it there")
            }
            None => set_up_error(context.span, error.error).help(context.help),
        };
        let unqualified_name = context.name.rsplit(['.', ':', '#']).next().unwrap_or_default();
        diagnostic.suggest(unqualified_name, error.known)
    }
}

/// The channel to the process.
impl Connection {
    pub(crate) fn is_open(&self) -> bool {
        self.process.is_some()
    }

    /// Sends some requests in one write. They should get `answers` lines in all.
    pub(crate) fn send(&mut self, requests: &[impl Serialize], answers: usize) {
        let lines: Result<Vec<_>, _> = requests.iter().map(serde_json::to_vec).collect();
        if let (Some(process), Ok(lines)) = (&mut self.process, lines) {
            process.send(lines.join(&b'\n'), answers);
        }
    }

    /// The driver's next line. If none comes in time, the connection is closed.
    pub(crate) fn receive(&mut self, patience: Duration) -> Result<Vec<u8>, Silence> {
        self.receive_unless(patience, &|| false)
    }

    /// As [`Connection::receive`], but the wait also times out once `gives_up` returns true.
    pub(crate) fn receive_unless(
        &mut self,
        patience: Duration,
        gives_up: &dyn Fn() -> bool,
    ) -> Result<Vec<u8>, Silence> {
        let Some(process) = &mut self.process else {
            return Err(Silence::Ended("it is not running".to_owned()));
        };
        let line = process.receive_unless(patience, gives_up);
        if line.is_err() {
            self.has_crashed = process.has_crashed;
            self.last_printed = process.stderr.text();
            self.process = None;
        }
        line
    }

    pub(crate) fn clear_printed(&mut self) {
        if let Some(process) = &mut self.process {
            process.stderr.clear();
        }
    }

    /// What the program has printed since [`Connection::clear_printed`].
    pub(crate) fn printed(&mut self) -> String {
        match &mut self.process {
            Some(process) => process.stderr.text(),
            None => self.last_printed.clone(),
        }
    }

    /// Has the driver end as the program would by itself, with its exit handlers, and waits for it.
    pub(crate) fn end(&mut self, patience: Duration) {
        if let Some(mut process) = self.process.take() {
            process.close_input();
            _ = process.receive(patience);
        }
    }
}

/// The driver's enclosure.
impl Connection {
    /// What the program has touched or been denied since this was last asked.
    pub(crate) fn incidents(&mut self) -> Incidents {
        self.enclosure.incidents()
    }

    /// When testing, fails if the program has been denied an operation. Whatever it did after that
    /// says nothing about how it would behave outside the enclosure.
    pub(crate) fn check_denials(&mut self) -> Result<(), Diagnostic> {
        let Some(containment) = &self.containment else { return Ok(()) };
        match self.enclosure.incidents().denials.first() {
            Some(denial) => Err(containment.error(denial)),
            None => Ok(()),
        }
    }

    /// A reason to suspect that the enclosure has caused a failure in this process.
    pub(crate) fn doubt(&self) -> Option<Diagnostic> {
        if !self.enclosure.was_interrupted {
            return None;
        }
        let message = "a call failed after the program's alarm had interrupted a file operation";
        Some(Diagnostic::new(Code::Denied, None, message).help(
            "only under containment can it do that; \
             have the handler restart system calls, or add `--unconfined`",
        ))
    }

    /// The path by which the program finds a file of the project.
    pub(crate) fn path_inside(&self, path: &Path) -> PathBuf {
        self.enclosure.path_inside(path)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if let Some(process) = self.process.take() {
            process.finish();
        }
    }
}

/// Advice for a definition that should give a new value of a data type, and is only a call on one
/// of its arguments. That call may well change the argument and return nothing.
fn in_place_advice(definition: &Definition) -> Option<String> {
    if definition.role != DefinitionRole::Create {
        return None;
    }
    let source = &definition.source;
    let template = Template::parse(source, definition.parameters.len()).ok()?;
    let receiver = placeholder(template.called_parameter()?);
    Some(format!(
        "if `{source}` changes its object in place, give its call as `{source}; {receiver}`"
    ))
}
