//! The program under test, behind its driver. A new driver starts whenever the last has crashed or hung.

use std::path::{Path, PathBuf};
use std::time::Duration;

use pertinent_binding::protocol::{self, Defined, Description, Hello, Invocation, Outcome, Request};
use pertinent_binding::{Binding, BoundMethod, Config, Located, Source, Statement, Target};
use pertinent_oracle::{Exception, Reply, Subject};
use pertinent_semantics::{Call, Model};
use pertinent_spec::{ClassId, MethodId, Spec, Value};
use pertinent_syntax::{Code, Diagnostic, Span};
use rustc_hash::FxHashSet;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use crate::launch;
use crate::process::{Process, Silence};

/// The least time that importing and setting up may take, however short the limit on a call.
const SET_UP: Duration = Duration::from_secs(60);
/// Calls in one request, so that little runs on after a fault.
const BATCH: usize = 256;

pub struct Program<'a> {
    spec: &'a Spec,
    target: &'a Target,
    folder: PathBuf,
    timeout: Duration,
    binding: Binding,
    process: Option<Process>,
    capabilities: Vec<String>,
    /// The process has run a test.
    used: bool,
    /// The next request to run calls is the first of its test.
    fresh: bool,
    /// Some call has crashed or hung, which is too costly to risk on calls that follow a fault.
    wary: bool,
    /// The methods whose call has returned, and so is spelt correctly.
    proven: FxHashSet<MethodId>,
}

fn set_up_error(span: impl Into<Option<Span>>, message: String) -> Diagnostic {
    Diagnostic::new(Code::Binding, span, message)
}

impl<'a> Program<'a> {
    /// Starts the driver and binds the classes, which all have an entry in `config`. `timeout` is for one call.
    pub fn start(
        model: &'a Model<'a>,
        config: &'a Config,
        target: &'a Target,
        folder: &Path,
        classes: &[ClassId],
        timeout: Duration,
    ) -> Result<Self, Vec<Diagnostic>> {
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
        if let Some(missing) = target.path.iter().find(|path| !folder.join(&path.value).exists()) {
            let error = set_up_error(missing.span, format!("there is no folder `{}`", missing.value));
            return Err(vec![error.help("a path is taken from the folder of pertinent.toml")]);
        }
        let mut program = Program {
            spec: model.spec,
            target,
            folder,
            timeout,
            binding: Binding::default(),
            process: None,
            capabilities: Vec::new(),
            used: false,
            fresh: true,
            wary: false,
            proven: FxHashSet::default(),
        };
        program.launch().map_err(|error| vec![error])?;
        let (mut described, mut errors) = (Vec::new(), Vec::new());
        for (&class, own) in classes.iter().filter_map(|class| Some((class, config.class(model.spec, *class)?))) {
            let Located { value: implementation, span } = &own.implementation;
            let help = "write `module.Class`, and check `path` and `executable` under [target]";
            match program.describe(implementation, Some(*span), help) {
                Ok(description) => described.push((class, description)),
                Err(error) if program.process.is_some() => errors.push(error),
                Err(error) => return Err(vec![error]),
            }
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        program.binding = Binding::resolve(model, config, &described)?;
        for (name, span) in program.binding.types(config) {
            let help = "write `module.Type`, for a type at the top of its module";
            let description = program.describe(&name, span, help);
            program.binding.descriptions.insert(name, description.map_err(|error| vec![error])?);
        }
        program.define()?;
        Ok(program)
    }

    pub fn binding(&self) -> &Binding {
        &self.binding
    }

    fn launch(&mut self) -> Result<(), Diagnostic> {
        let (target, command) = (self.target, launch::command(self.target, &self.folder));
        let (name, span) = (
            command.get_program().to_string_lossy().into_owned(),
            target.executable.as_ref().map(|executable| executable.span),
        );
        let help = "install Python 3.9 or later, or name it with `executable` under [target]";
        let mut process = Process::spawn(command)
            .map_err(|error| set_up_error(span, format!("cannot start `{name}`: {error}")).help(help))?;
        process.send(launch::preamble(target));
        self.process = Some(process);
        self.used = false;
        let path: Vec<String> =
            target.path.iter().map(|path| self.folder.join(&path.value).to_string_lossy().into_owned()).collect();
        let hello: Hello = self.ask(&Request::Hello { protocol: protocol::VERSION, path: &path }, span, "", help)?;
        self.capabilities = hello.capabilities;
        if hello.protocol != protocol::VERSION || !self.can("objects") {
            return Err(set_up_error(
                span,
                format!("the driver does not speak version {} of the protocol in full", protocol::VERSION),
            )
            .help(help));
        }
        for Located { value: module, span } in &target.imports {
            self.ask::<Json>(&Request::Import { module }, *span, module, "check its name, and `path` under [target]")?;
        }
        Ok(())
    }

    fn can(&self, capability: &str) -> bool {
        self.capabilities.iter().any(|own| own == capability)
    }

    fn describe(&mut self, implementation: &str, span: Option<Span>, help: &str) -> Result<Description, Diagnostic> {
        if self.can("describe") {
            self.ask(&Request::Describe { implementation }, span, implementation, help)
        } else {
            Ok(Description { open: true, ..Description::default() })
        }
    }

    fn define(&mut self) -> Result<(), Vec<Diagnostic>> {
        let (definitions, exceptions) = (self.binding.definitions.clone(), self.binding.exceptions.clone());
        let request = Request::Define {
            definitions: &definitions.iter().map(|definition| &definition.value).collect::<Vec<_>>(),
            exceptions: &exceptions.iter().map(|name| name.value.as_str()).collect::<Vec<_>>(),
        };
        let Defined { problems } = self.ask(&request, None, "", "check pertinent.toml").map_err(|error| vec![error])?;
        let mut errors: Vec<Diagnostic> = Vec::new();
        for protocol::Problem { definition, exception, error } in problems {
            let error = if let Some(name) = exception.and_then(|at| exceptions.get(at)) {
                let help = "name an exception class; if the program loads its module late, list that under `imports`";
                self.diagnostic(error, Some(name.span), &name.value, help)
            } else {
                let span = definition.and_then(|at| definitions.get(at)).map(|definition| definition.span);
                self.diagnostic(error, span, "", "correct the source, or the entry under [values]")
            };
            // One mistake under [values] spoils every call that uses the sort.
            errors.extend(errors.iter().all(|earlier| earlier.message != error.message).then_some(error));
        }
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }

    /// A place in the program, by a path that works from the current folder.
    fn place(&self, place: &protocol::Place) -> String {
        let real = |path: PathBuf| path.canonicalize().unwrap_or(path);
        let (file, here) = (real(self.folder.join(&place.file)), real(PathBuf::from(".")));
        format!("{}:{}", file.strip_prefix(here).unwrap_or(&file).display(), place.line)
    }

    /// `name` is what was asked about, for a hint if that was not found.
    fn diagnostic(&self, error: protocol::Error, span: Option<Span>, name: &str, help: &str) -> Diagnostic {
        let (place, help) = match &error.place {
            Some(place) => {
                (format!(" (at {})", self.place(place)), "the program failed as it was loaded; correct it there")
            }
            None => (String::new(), help),
        };
        let last = name.rsplit(['.', ':']).next().unwrap_or(name);
        set_up_error(span, format!("{}{place}", error.error)).help(help).suggest(last, error.known)
    }

    fn send(&mut self, request: &Request) {
        if let (Some(process), Ok(line)) = (&mut self.process, serde_json::to_vec(request)) {
            process.send(line);
        }
    }

    fn receive(&mut self, patience: Duration) -> Result<Vec<u8>, Silence> {
        let line = self
            .process
            .as_mut()
            .map_or(Err(Silence::Ended("it is not running".to_owned())), |process| process.receive(patience));
        line.inspect_err(|_| self.process = None)
    }

    /// The answer to a request of the set-up. `name` is what it asks about, for a hint if that is not found.
    fn ask<T: DeserializeOwned>(
        &mut self,
        request: &Request,
        span: impl Into<Option<Span>>,
        name: &str,
        help: &str,
    ) -> Result<T, Diagnostic> {
        let (span, patience) = (span.into(), self.timeout.max(SET_UP));
        self.send(request);
        loop {
            let line = self.receive(patience).map_err(|silence| match silence {
                Silence::TimedOut => {
                    set_up_error(span, format!("the program did not load within {} seconds", patience.as_secs()))
                        .help(help)
                }
                Silence::Ended(how) => set_up_error(span, format!("the program's process ended while loading ({how})"))
                    .help(if matches!(request, Request::Hello { .. }) {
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
                Err(_) if matches!(request, Request::Hello { .. }) => {}
                Err(error) => return Err(garbled(&error)),
            }
        }
    }

    /// The outcomes of some invocations, up to the first that the driver does not answer.
    fn invoke(
        &mut self,
        calls: &[Invocation],
        patience: Duration,
    ) -> Result<(Vec<Outcome>, Option<Silence>), Diagnostic> {
        let mut outcomes = Vec::with_capacity(calls.len());
        if !calls.is_empty() {
            let fresh = std::mem::take(&mut self.fresh);
            self.used = true;
            self.send(&Request::Run { fresh, calls });
        }
        for _ in calls {
            match self.receive(patience) {
                Ok(line) => outcomes.push(serde_json::from_slice(&line).map_err(|error| garbled(&error))?),
                Err(silence) => return Ok((outcomes, Some(silence))),
            }
        }
        Ok((outcomes, None))
    }

    fn run_statements(&mut self, statements: Vec<Statement>) -> Result<(), Diagnostic> {
        let invocation = |statement: &Statement| {
            Invocation(statement.definition, statement.object.map(|(object, _)| object.0), Vec::new())
        };
        let (outcomes, silence) =
            self.invoke(&statements.iter().map(invocation).collect::<Vec<_>>(), self.timeout.max(SET_UP))?;
        let raised = outcomes.iter().enumerate().find_map(|(at, outcome)| match outcome {
            Outcome::Raised(raised) => Some((at, format!("raised {}: {}", raised.r#type, raised.message))),
            _ => None,
        });
        let unanswered = silence.map(|silence| match silence {
            Silence::TimedOut => (outcomes.len(), "did not return".to_owned()),
            Silence::Ended(how) => (outcomes.len(), format!("ended the process ({how})")),
        });
        raised.or(unanswered).map_or(Ok(()), |(at, what)| {
            Err(set_up_error(statements[at].span, format!("this {what}"))
                .help("it runs around every test; the modules that it names go under `imports`"))
        })
    }

    fn misuse(&self, method: MethodId, raised: &protocol::Raised) -> Diagnostic {
        let (bound, own) = (&self.binding.methods[&method], &self.spec.methods[method]);
        let message = format!(
            "`{}`, the call for `{}`, is wrong: {}: {}",
            bound.template, own.name, raised.r#type, raised.message
        );
        let class = &self.spec.classes[own.class].name;
        set_up_error(bound.span, message).help(if bound.explicit {
            "correct it; the modules that it names go under `imports`".to_owned()
        } else if bound.crossings.iter().any(|crossing| !crossing.types().is_empty()) {
            format!("check the `type` and `fields` under [values], or give the call under [bind.{class}.calls]")
        } else {
            let line = self.binding.example_line(self.spec, method);
            format!("give the call under [bind.{class}.calls], as in `{line}`")
        })
    }

    fn reply(&self, method: MethodId, bound: &BoundMethod, outcome: Outcome) -> Result<Reply, Diagnostic> {
        Ok(match outcome {
            Outcome::Raised(raised) if raised.misuse && !self.proven.contains(&method) => {
                return Err(self.misuse(method, &raised));
            }
            Outcome::Raised(raised) => Reply::Raised(Exception {
                listed: bound.exceptions.iter().any(|name| raised.matches.contains(name)),
                place: raised.place.as_ref().map(|place| self.place(place)),
                name: raised.r#type,
                matches: raised.matches,
                message: raised.message,
            }),
            Outcome::Unfit(text) => Reply::Unfit(text),
            Outcome::Sentinel(at) => Reply::Declined(bound.sentinels.get(at).map(Source::literal).unwrap_or_default()),
            Outcome::Value(json) => {
                let crossings: Vec<_> = bound
                    .crossings
                    .iter()
                    .zip(&bound.results)
                    .filter(|(_, result)| **result)
                    .map(|(crossing, _)| crossing)
                    .collect();
                let parts = if crossings.len() > 1 {
                    json.as_array().map_or(&[][..], Vec::as_slice)
                } else {
                    std::slice::from_ref(&json)
                };
                let values: Option<Vec<Value>> =
                    crossings.iter().enumerate().map(|(at, crossing)| crossing.decode(parts.get(at)?)).collect();
                values.map_or_else(|| Reply::Unfit(Source::misfit(&crossings, &json)), Reply::Returned)
            }
        })
    }
}

fn garbled(error: &serde_json::Error) -> Diagnostic {
    set_up_error(None, format!("the driver's answer cannot be read: {error}"))
        .help("the program may be writing to a file descriptor that it does not own")
}

impl Subject for Program<'_> {
    fn results(&self, method: MethodId) -> Option<&[bool]> {
        self.binding.methods.get(&method).map(|bound| &bound.results[..])
    }

    fn survives_refusal(&self, method: MethodId) -> bool {
        self.binding.methods.get(&method).is_none_or(|bound| bound.atomic)
    }

    fn batch(&self) -> usize {
        if self.wary { 1 } else { BATCH }
    }

    fn begin(&mut self, isolated: bool) -> Result<(), Diagnostic> {
        if self.process.is_none() || (self.used && (isolated || !self.binding.unreset.is_empty())) {
            self.process.take().into_iter().for_each(Process::finish);
            self.launch()?;
            self.define().map_err(|mut errors| errors.swap_remove(0))?;
        }
        self.fresh = true;
        self.run_statements(self.binding.before.clone())
    }

    fn perform(&mut self, calls: &[Call<Option<Value>>]) -> Result<Vec<Result<Reply, Diagnostic>>, Diagnostic> {
        let invocation = |call: &Call<Option<Value>>| {
            let bound = &self.binding.methods[&call.method];
            let inputs = bound
                .crossings
                .iter()
                .zip(&call.arguments)
                .filter_map(|(crossing, value)| Some(crossing.encode(self.spec, value.as_ref()?)));
            Invocation(bound.definition, Some(call.object.0), inputs.collect())
        };
        let (outcomes, silence) = self.invoke(&calls.iter().map(invocation).collect::<Vec<_>>(), self.timeout)?;
        self.wary |= silence.is_some();
        let mut replies = Vec::with_capacity(calls.len());
        for (call, outcome) in calls.iter().zip(outcomes) {
            if !matches!(outcome, Outcome::Raised(_)) {
                self.proven.insert(call.method);
            }
            match self.reply(call.method, &self.binding.methods[&call.method], outcome) {
                Ok(reply) => replies.push(Ok(reply)),
                // It counts only if the calls before it were right, since it may lack an object that they owed.
                Err(error) => return Ok(replies.into_iter().chain([Err(error)]).collect()),
            }
        }
        replies.extend(
            silence.map(|silence| {
                Ok(if let Silence::Ended(how) = silence { Reply::Crashed(how) } else { Reply::TimedOut })
            }),
        );
        Ok(replies)
    }

    fn end(&mut self) -> Result<(), Diagnostic> {
        if self.process.is_none() { Ok(()) } else { self.run_statements(self.binding.after.clone()) }
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        self.process.take().into_iter().for_each(Process::finish);
    }
}
