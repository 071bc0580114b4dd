//! `pertinent graph`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::ValueEnum;
use pertinent_analysis::{Offer, Participants, Space};
use pertinent_reactive::System;
use pertinent_report::counted;
use pertinent_report::picture::{Net, StateSpace};
use pertinent_session::Refusal;
use pertinent_session::files::shown;
use pertinent_session::project::{Project, class_named};
use pertinent_spec::{ClassId, Spec};
use pertinent_syntax::{Code, Diagnostic, listing};
use serde_json::json;

use crate::destination::Replacing;
use crate::output::{Format, Outcome, Printed, Status};
use crate::reactive::Loaded;

const BOUND: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Kind {
    Svg,
    Dot,
    Aut,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder, a pertinent.toml or one specification file
    #[arg(default_value = ".")]
    pub path: PathBuf,
    /// The class to draw, with those that it calls; repeatable [default: all]
    #[arg(long, value_name = "CLASS")]
    focus: Vec<String>,
    /// Draw the states that the class can reach, and not its net
    #[arg(long)]
    states: bool,
    /// The most states to draw; implies --states [default: 20]
    #[arg(long, value_name = "N")]
    bound: Option<NonZeroUsize>,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    replacing: Replacing,
    /// The format; `aut` implies --states [default: by the file's extension, else svg]
    #[arg(long, value_enum, value_name = "KIND")]
    to: Option<Kind>,
}

/// The number of states in the header of an `.aut` text that starts as a picture does.
fn counted_states(text: &str) -> Option<usize> {
    let counts = text.lines().next()?.strip_prefix("des (0, ")?.strip_suffix(')')?;
    counts.split_once(", ")?.1.parse().ok()
}

impl Arguments {
    fn kind(&self) -> Result<Kind, Diagnostic> {
        let Some(extension) =
            self.output.as_ref().and_then(|path| path.extension()).filter(|_| self.to.is_none())
        else {
            return Ok(self.to.unwrap_or(Kind::Svg));
        };
        let extension = extension.to_string_lossy();
        Kind::from_str(&extension.to_lowercase().replace("gv", "dot"), true).map_err(|_| {
            Diagnostic::new(
                Code::Input,
                None,
                format!("a picture cannot be written as `.{extension}`"),
            )
            .help("end the name in `.svg`, `.dot` or `.aut`")
        })
    }

    fn bound(&self) -> usize {
        self.bound.map_or(BOUND, usize::from)
    }

    /// An `.aut` file has no mark, so it passes for now. Whether it is an earlier picture shows when this one is drawn.
    fn check_output(&self, spec: &Spec) -> Result<(), Diagnostic> {
        let Some(path) = &self.output else { return Ok(()) };
        let is_aut = self.kind()? == Kind::Aut;
        let may_be_picture = |existing: &str| is_aut && counted_states(existing).is_some();
        self.replacing.destination(path).recognising(&may_be_picture).check(&spec.sources)
    }

    /// `system` is the transition system that is drawn, if it is one.
    fn deliver(
        &self,
        spec: &Spec,
        system: Option<&System>,
        text: String,
        what: &str,
        diagnostics: Vec<Diagnostic>,
        format: Format,
    ) -> Result<Outcome, Refusal> {
        if let Some(path) = &self.output {
            let is_earlier_picture = |existing: &str| match system.zip(counted_states(existing)) {
                Some((system, bound)) => existing == StateSpace::of_system(system, bound).aut(),
                None => existing == text,
            };
            self.replacing
                .destination(path)
                .recognising(&is_earlier_picture)
                .write(&spec.sources, &text)?;
        }
        let (file, inline) =
            (self.output.as_deref().map(shown), self.output.is_none().then_some(text));
        let remarks =
            file.as_ref().map(|file| format!("wrote {what} to {file}\n")).unwrap_or_default();
        let result = match format {
            Format::Json => Printed::Json(json!({ "file": file, "picture": inline })),
            Format::Text => Printed::Text(inline.unwrap_or_default()),
        };
        Ok(Outcome { status: Status::Pass, result, diagnostics, remarks })
    }

    fn deliver_states(
        &self,
        spec: &Spec,
        system: Option<&System>,
        space: &StateSpace,
        diagnostics: Vec<Diagnostic>,
        format: Format,
    ) -> Result<Outcome, Refusal> {
        let text = match self.kind()? {
            Kind::Svg => space.svg(),
            Kind::Dot => space.dot(),
            Kind::Aut => space.aut(),
        };
        let (states, edges, is_cut) = space.size();
        let mut outcome = self.deliver(
            spec,
            system,
            text,
            &format!("{} and {}", counted(states, "state"), counted(edges, "event")),
            diagnostics,
            format,
        )?;
        outcome.remarks.extend(is_cut.then_some("there are more states than `--bound` allows\n"));
        Ok(outcome)
    }
}

pub fn run_on_system(
    loaded: &Loaded,
    arguments: &Arguments,
    spec: &Spec,
    format: Format,
) -> Result<Outcome, Refusal> {
    arguments.check_output(spec)?;
    arguments.deliver_states(
        spec,
        Some(&loaded.system),
        &StateSpace::of_system(&loaded.system, arguments.bound()),
        loaded.project.warnings.clone(),
        format,
    )
}

pub fn run(arguments: &Arguments, spec: &mut Spec, format: Format) -> Result<Outcome, Refusal> {
    let (kind, project) = (arguments.kind()?, Project::load(&arguments.path, spec, true)?);
    arguments.check_output(spec)?;
    let mut classes = arguments
        .focus
        .iter()
        .map(|name| class_named(spec, name, None))
        .collect::<Result<Vec<ClassId>, _>>()?;
    if classes.is_empty() {
        // Clients come first, above what they call.
        classes = Vec::from_iter(spec.concrete_classes()).into_iter().rev().collect();
    }
    let refusal = |message: &str, help: String| {
        Err(Diagnostic::new(Code::Input, None, message).help(help).into())
    };
    let wants_states = arguments.states || arguments.bound.is_some() || kind == Kind::Aut;
    match classes[..] {
        [] => {
            refusal("there is no class to draw", "a data type has no net and no states".to_owned())
        }
        _ if !wants_states => {
            let net = Net::of(spec, &classes);
            arguments.deliver(
                spec,
                None,
                if kind == Kind::Svg { net.svg() } else { net.dot() },
                "the net",
                project.warnings,
                format,
            )
        }
        [class] if !spec.classes[class].concrete => refusal(
            "an abstract class has no objects of its own, and so no states",
            "name a class that inherits from it".to_owned(),
        ),
        [class] => {
            let model = project.model(spec)?;
            let space = Space::of(
                &model,
                &Participants::of(spec, class, &Offer::everything(spec)),
                arguments.bound(),
            );
            let space = StateSpace::of_class(spec, &space.map_err(|stop| stop.diagnostic())?);
            let is_sample = spec.classes[class].methods.iter().any(|&own| model.inputs(own) > 0)
                && !space.size().2;
            let mut outcome =
                arguments.deliver_states(spec, None, &space, project.warnings, format)?;
            outcome.remarks.extend(
                is_sample.then_some("only a few arguments were tried, so there may be more\n"),
            );
            Ok(outcome)
        }
        _ => refusal(
            "a state space is that of one class",
            format!(
                "give `--focus` one of {}",
                listing(classes.iter().map(|&class| &spec.classes[class].name))
            ),
        ),
    }
}
