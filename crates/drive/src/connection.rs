//! One driver process: the handshake, and the requests that set it up.

use std::path::{Path, PathBuf};
use std::time::Duration;

use pertinent_binding::protocol::{self, Defined, Description, Hello, Request};
use pertinent_binding::{Binding, Located, Target, Template};
use pertinent_syntax::{Code, Diagnostic, Span};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use crate::containment::{Containment, Enclosure, Incidents, no_private_folder, original_path};
use crate::process::{Lines, Process, Silence};
use crate::toolchain::{Errors, Launch, LaunchSettings, Toolchain};

/// The least time that importing and setting up may take, however short the limit on a call.
pub(crate) const SET_UP: Duration = Duration::from_secs(60);

pub(crate) struct Connection {
    /// `None` once it has crashed or hung.
    process: Option<Process>,
    enclosure: Enclosure,
    /// `None` when exploring, where a denial is a refusal and no error.
    containment: Option<Containment>,
    /// It has ended by itself, with a status other than 0.
    pub(crate) has_crashed: bool,
    /// What the process had printed when it crashed or hung.
    last_printed: String,
    capabilities: Vec<String>,
    folder: PathBuf,
    /// For a request of the set-up.
    pub(crate) patience: Duration,
}

pub fn set_up_error(span: impl Into<Option<Span>>, message: String) -> Diagnostic {
    Diagnostic::new(Code::Binding, span, message)
}

pub(crate) fn garbled(error: &serde_json::Error) -> Diagnostic {
    set_up_error(None, format!("the driver's answer cannot be read: {error}"))
        .help("the program may be writing to a file descriptor that it does not own")
}

/// A place in the program, by a path that works from the current folder.
pub fn place(folder: &Path, place: &protocol::Place) -> String {
    let real = |path: PathBuf| path.canonicalize().unwrap_or(path);
    let (file, here) =
        (real(folder.join(original_path(place.file.as_ref()))), real(PathBuf::from(".")));
    format!("{}:{}", file.strip_prefix(here).unwrap_or(&file).display(), place.line)
}

/// All that it takes to start a driver.
#[derive(Clone, Copy)]
pub(crate) struct Starter<'a> {
    pub toolchain: &'a dyn Toolchain,
    pub target: &'a Target,
    /// The project's, made absolute.
    pub folder: &'a Path,
    pub containment: &'a Containment,
}

impl Starter<'_> {
    /// Starts a driver, and has it import what the target lists. `timeout` is for one call.
    pub fn open(self, timeout: Duration) -> Result<Connection, Diagnostic> {
        self.start(timeout)?.import(self.target)
    }

    /// As [`Starter::open`], with nothing imported.
    pub fn start(self, timeout: Duration) -> Result<Connection, Diagnostic> {
        let enclosure = self.containment.enclosure().map_err(|error| no_private_folder(&error))?;
        let launch = self.toolchain.launch(&LaunchSettings::of(&enclosure));
        self.start_in(enclosure, launch, timeout)
    }

    pub fn start_in(
        self,
        enclosure: Enclosure,
        launch: Launch,
        timeout: Duration,
    ) -> Result<Connection, Diagnostic> {
        let (target, help) = (self.target, self.toolchain.advice().install);
        let name = launch.command.get_program().to_string_lossy().into_owned();
        let span = target
            .executable
            .as_ref()
            .or(target.command.first())
            .map_or(target.span, |named| named.span);
        let path: Vec<String> = launch
            .path
            .iter()
            .map(|path| enclosure.path_inside(path).to_string_lossy().into_owned())
            .collect();
        let process = enclosure.spawn(launch.command, Lines::Messages).map_err(|error| {
            set_up_error(span, format!("cannot start `{name}`: {error}")).help(help)
        })?;
        let mut connection = Connection {
            process: Some(process),
            enclosure,
            containment: self.containment.is_for_testing().then(|| self.containment.clone()),
            has_crashed: false,
            last_printed: String::new(),
            capabilities: Vec::new(),
            folder: self.folder.to_owned(),
            patience: timeout.max(SET_UP),
        };
        let hello: Hello = connection.ask(
            &Request::Hello { protocol: protocol::VERSION, path: &path },
            span,
            "",
            help,
        )?;
        connection.capabilities = hello.capabilities;
        if hello.protocol != protocol::VERSION || !connection.can("objects") {
            let message = format!(
                "the driver does not speak version {} of the protocol in full",
                protocol::VERSION
            );
            return Err(set_up_error(span, message).help(help));
        }
        Ok(connection)
    }
}

impl Connection {
    /// What the program has touched or been denied since this was last asked.
    pub(crate) fn incidents(&mut self) -> Incidents {
        self.enclosure.incidents()
    }

    /// When testing, a denial is an error, since what the program did after it says nothing about the program.
    pub(crate) fn check_denials(&mut self) -> Result<(), Diagnostic> {
        let Some(containment) = &self.containment else { return Ok(()) };
        self.enclosure
            .incidents()
            .denials
            .first()
            .map_or(Ok(()), |denial| Err(containment.error(denial)))
    }

    /// Why a failure in this process may be containment's doing.
    pub(crate) fn doubt(&self) -> Option<Diagnostic> {
        self.enclosure.was_interrupted.then(|| {
            Diagnostic::new(
                Code::Denied,
                None,
                "a call failed after the program's alarm had interrupted a file operation",
            )
            .help("only under containment can it do that; have the handler restart system calls, or add `--unconfined`")
        })
    }

    /// The path by which the program finds a file of the project.
    pub(crate) fn path_inside(&self, path: &Path) -> PathBuf {
        self.enclosure.path_inside(path)
    }

    pub(crate) fn import(mut self, target: &Target) -> Result<Self, Diagnostic> {
        for Located { value: module, span } in &target.imports {
            let help = "check its name, and `path` under [target]";
            self.ask::<Json>(&Request::Import { module }, *span, module, help)?;
        }
        Ok(self)
    }

    /// Has the driver end as the program would by itself, with its exit handlers, and waits for that.
    pub(crate) fn end(&mut self, patience: Duration) {
        if let Some(mut process) = self.process.take() {
            process.close_input();
            _ = process.receive(patience);
        }
    }

    pub(crate) fn is_open(&self) -> bool {
        self.process.is_some()
    }

    pub(crate) fn can(&self, capability: &str) -> bool {
        self.capabilities.iter().any(|own| own == capability)
    }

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

    pub(crate) fn define(&mut self, binding: &Binding) -> Result<Defined, Errors> {
        let (definitions, exceptions) = (&binding.definitions, &binding.exceptions);
        let request = Request::Define {
            definitions: &definitions
                .iter()
                .map(|definition| &definition.value)
                .collect::<Vec<_>>(),
            exceptions: &exceptions.iter().map(|name| name.value.as_str()).collect::<Vec<_>>(),
        };
        let mut defined: Defined =
            self.ask(&request, None, "", "check pertinent.toml").map_err(|error| vec![error])?;
        let mut errors: Vec<Diagnostic> = Vec::new();
        for protocol::Problem { definition, exception, error } in
            std::mem::take(&mut defined.problems)
        {
            let error = if let Some(name) = exception.and_then(|at| exceptions.get(at)) {
                let help = "name an exception class; if the program loads its module late, list that under `imports`";
                self.diagnostic(error, Some(name.span), &name.value, help)
            } else {
                let definition = definition.and_then(|at| definitions.get(at));
                let help = definition.and_then(|own| in_place_advice(&own.value));
                let help =
                    help.as_deref().unwrap_or("correct the source, or the entry under [values]");
                self.diagnostic(error, definition.map(|own| own.span), "", help)
            };
            // One mistake under [values] spoils every call that uses the sort.
            errors.extend(
                errors.iter().all(|earlier| earlier.message != error.message).then_some(error),
            );
        }
        if errors.is_empty() { Ok(defined) } else { Err(errors) }
    }

    /// `name` is what was asked about, for a hint if that was not found.
    fn diagnostic(
        &self,
        error: protocol::DriverError,
        span: Option<Span>,
        name: &str,
        help: &str,
    ) -> Diagnostic {
        let (place, help) = match &error.place {
            Some(at) => (
                format!(" (at {})", place(&self.folder, at)),
                "the program failed as it was loaded; correct it there",
            ),
            None => (String::new(), help),
        };
        let last = name.rsplit(['.', ':', '#']).next().unwrap_or(name);
        set_up_error(span, format!("{}{place}", error.error)).help(help).suggest(last, error.known)
    }

    pub(crate) fn send(&mut self, requests: &[impl Serialize], answers: usize) {
        let lines: Result<Vec<_>, _> = requests.iter().map(serde_json::to_vec).collect();
        if let (Some(process), Ok(lines)) = (&mut self.process, lines) {
            process.send(lines.join(&b'\n'), answers);
        }
    }

    pub(crate) fn receive(&mut self, patience: Duration) -> Result<Vec<u8>, Silence> {
        self.receive_unless(patience, &|| false)
    }

    pub(crate) fn receive_unless(
        &mut self,
        patience: Duration,
        gives_up: &dyn Fn() -> bool,
    ) -> Result<Vec<u8>, Silence> {
        let line = self
            .process
            .as_mut()
            .map_or(Err(Silence::Ended("it is not running".to_owned())), |process| {
                process.receive_unless(patience, gives_up)
            });
        if line.is_err()
            && let Some(mut process) = self.process.take()
        {
            (self.has_crashed, self.last_printed) = (process.has_crashed, process.printed.text());
        }
        line
    }

    pub(crate) fn clear_printed(&mut self) {
        if let Some(process) = &mut self.process {
            process.printed.clear();
        }
    }

    /// What the program has printed since [`Connection::clear_printed`].
    pub(crate) fn printed(&mut self) -> String {
        self.process
            .as_mut()
            .map_or_else(|| self.last_printed.clone(), |process| process.printed.text())
    }

    /// The answer to a request of the set-up. `name` is what it asks about, for a hint if that is not found.
    pub(crate) fn ask<T: DeserializeOwned>(
        &mut self,
        request: &Request,
        span: impl Into<Option<Span>>,
        name: &str,
        help: &str,
    ) -> Result<T, Diagnostic> {
        self.request(request, matches!(request, Request::Hello { .. }), span, name, help)
    }

    pub(crate) fn request<T: DeserializeOwned>(
        &mut self,
        request: &impl Serialize,
        is_hello: bool,
        span: impl Into<Option<Span>>,
        name: &str,
        help: &str,
    ) -> Result<T, Diagnostic> {
        self.send(&[request], 1);
        let answer = self.answer(is_hello, span.into(), name, help);
        self.check_denials().and(answer)
    }

    fn answer<T: DeserializeOwned>(
        &mut self,
        is_hello: bool,
        span: Option<Span>,
        name: &str,
        help: &str,
    ) -> Result<T, Diagnostic> {
        let patience = self.patience;
        loop {
            let line = self.receive(patience).map_err(|silence| match silence {
                Silence::TimedOut => set_up_error(
                    span,
                    format!("the program did not load within {} seconds", patience.as_secs()),
                )
                .help(help),
                Silence::Ended(how) => set_up_error(
                    span,
                    format!("the program's process ended while loading ({how})"),
                )
                .help(if is_hello {
                    help
                } else {
                    "loading a module must not end the process; check what it runs at its top level"
                }),
            })?;
            if let Ok(error) = serde_json::from_slice(&line) {
                return Err(self.diagnostic(error, span, name, help));
            }
            match serde_json::from_slice(&line) {
                Ok(answer) => return Ok(answer),
                // A start-up script can print before the driver has the channel to itself.
                Err(_) if is_hello => {}
                Err(error) => return Err(garbled(&error)),
            }
        }
    }
}

/// For an operation of a data type that is one call on an argument, and should give a new value.
fn in_place_advice(definition: &protocol::Definition) -> Option<String> {
    let source = &definition.source;
    if definition.role != protocol::Role::Create {
        return None;
    }
    let receiver =
        Template::parse(source, definition.parameters.len()).ok()?.called_parameter()? + 1;
    Some(format!(
        "if `{source}` changes its object in place, give its call as `{source}; ${receiver}`"
    ))
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.process.take().into_iter().for_each(Process::finish);
    }
}
