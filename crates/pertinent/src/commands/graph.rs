//! `pertinent graph` draws classes as a net, or the states that a class or a transition system can
//! reach.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::ValueEnum;
use pertinent_analysis::{Participants, ReachableStates, TestScope};
use pertinent_reactive::System;
use pertinent_report::counted;
use pertinent_report::picture::{Net, StateSpace};
use pertinent_session::InputErrors;
use pertinent_session::files::shown;
use pertinent_session::project::{Project, class_named};
use pertinent_spec::{ClassId, Spec};
use pertinent_syntax::{Diagnostic, listing};
use serde_json::json;

use crate::destination::Replacing;
use crate::output::{CommandOutput, Format, Status, bad_input};
use crate::reactive::LoadedSystem;

/// How many states are drawn by default. A picture of more is hard to read.
const DEFAULT_BOUND: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum FileKind {
    Svg,
    Dot,
    Aut,
}

#[derive(clap::Args)]
pub struct GraphArguments {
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
    to: Option<FileKind>,
}

/// A picture that is ready to be written.
struct Picture<'a> {
    text: String,
    /// What it shows, as in "wrote the net to a file".
    description: String,
    /// Lines for standard error about what it may lack.
    caveats: String,
    /// The transition system that it shows, if it shows one.
    system: Option<&'a System>,
}

impl Picture<'_> {
    fn of_net(net: &Net, kind: FileKind) -> Self {
        let text = if kind == FileKind::Svg { net.svg() } else { net.dot() };
        Picture { text, description: "the net".to_owned(), caveats: String::new(), system: None }
    }

    fn of_states(space: &StateSpace, kind: FileKind) -> Self {
        let text = match kind {
            FileKind::Svg => space.svg(),
            FileKind::Dot => space.dot(),
            FileKind::Aut => space.aut(),
        };
        let (states, edges, is_cut) = space.size();
        let description = format!("{} and {}", counted(states, "state"), counted(edges, "event"));
        let caveats = if is_cut { "there are more states than `--bound` allows\n" } else { "" };
        Picture { text, description, caveats: caveats.to_owned(), system: None }
    }

    /// Is a file's text an earlier picture of the same thing? An `.aut` file has no mark, so that
    /// is the only way to know that pertinent wrote it.
    fn was_drawn_as(&self, existing: &str) -> bool {
        match (self.system, state_count_in_header(existing)) {
            // The earlier picture may have had another bound.
            (Some(system), Some(bound)) => existing == StateSpace::of_system(system, bound).aut(),
            _ => existing == self.text,
        }
    }
}

/// The number of states in the header of an `.aut` text, if the text starts as a picture does.
fn state_count_in_header(text: &str) -> Option<usize> {
    let counts = text.lines().next()?.strip_prefix("des (0, ")?.strip_suffix(')')?;
    let (_transitions, states) = counts.split_once(", ")?;
    states.parse().ok()
}

pub fn run(
    arguments: &GraphArguments,
    spec: &mut Spec,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    let kind = arguments.kind()?;
    let project = Project::load(&arguments.path, spec, true)?;
    arguments.check_output(spec)?;
    let classes = arguments.classes(spec)?;

    let wants_states = arguments.states || arguments.bound.is_some() || kind == FileKind::Aut;
    let picture = if wants_states {
        states_of_class(&project, spec, only_class(spec, &classes)?, arguments.bound(), kind)?
    } else {
        Picture::of_net(&Net::of(spec, &classes), kind)
    };
    arguments.deliver(spec, picture, project.warnings, format)
}

pub fn run_on_system(
    loaded: &LoadedSystem,
    arguments: &GraphArguments,
    spec: &Spec,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    arguments.check_output(spec)?;
    let space = StateSpace::of_system(&loaded.system, arguments.bound());
    let picture =
        Picture { system: Some(&loaded.system), ..Picture::of_states(&space, arguments.kind()?) };
    arguments.deliver(spec, picture, loaded.project.warnings.clone(), format)
}

/// The one class whose states are to be drawn.
fn only_class(spec: &Spec, classes: &[ClassId]) -> Result<ClassId, Diagnostic> {
    let &[class] = classes else {
        let names = listing(classes.iter().map(|&class| &spec.classes[class].name));
        let help = format!("give `--focus` one of {names}");
        return Err(bad_input("a state space is that of one class", help));
    };
    if !spec.classes[class].concrete {
        let message = "an abstract class has no objects of its own, and so no states";
        return Err(bad_input(message, "name a class that inherits from it"));
    }
    Ok(class)
}

fn states_of_class(
    project: &Project,
    spec: &Spec,
    class: ClassId,
    bound: usize,
    kind: FileKind,
) -> Result<Picture<'static>, InputErrors> {
    let model = project.model(spec)?;
    let participants = Participants::of(spec, class, &TestScope::everything(spec));
    let space =
        ReachableStates::of(&model, &participants, bound).map_err(|stop| stop.diagnostic())?;
    let mut picture = Picture::of_states(&StateSpace::of_class(spec, &space), kind);

    let has_inputs = spec.classes[class].methods.iter().any(|&method| model.inputs(method) > 0);
    if has_inputs && picture.caveats.is_empty() {
        picture.caveats += "only a few arguments were tried, so there may be more\n";
    }
    Ok(picture)
}

impl GraphArguments {
    fn kind(&self) -> Result<FileKind, Diagnostic> {
        if let Some(kind) = self.to {
            return Ok(kind);
        }
        let Some(extension) = self.output.as_ref().and_then(|path| path.extension()) else {
            return Ok(FileKind::Svg);
        };
        let extension = extension.to_string_lossy();
        match extension.to_lowercase().as_str() {
            "svg" => Ok(FileKind::Svg),
            "dot" | "gv" => Ok(FileKind::Dot),
            "aut" => Ok(FileKind::Aut),
            _ => Err(bad_input(
                format!("a picture cannot be written as `.{extension}`"),
                "end the name in `.svg`, `.dot` or `.aut`",
            )),
        }
    }

    fn bound(&self) -> usize {
        self.bound.map_or(DEFAULT_BOUND, usize::from)
    }

    /// The classes to draw. There is at least one.
    fn classes(&self, spec: &Spec) -> Result<Vec<ClassId>, Diagnostic> {
        if !self.focus.is_empty() {
            return self.focus.iter().map(|name| class_named(spec, name, None)).collect();
        }
        let mut classes: Vec<ClassId> = spec.concrete_classes().collect();
        if classes.is_empty() {
            let help = "a data type has no net and no states";
            return Err(bad_input("there is no class to draw", help));
        }
        // Clients come first, so that they are drawn above what they call.
        classes.reverse();
        Ok(classes)
    }

    /// Checks the output before the work. An `.aut` file passes for now, since whether it is an
    /// earlier picture shows only once the new one is drawn.
    fn check_output(&self, spec: &Spec) -> Result<(), Diagnostic> {
        let Some(path) = &self.output else { return Ok(()) };
        let is_aut = self.kind()? == FileKind::Aut;
        let may_be_picture = |existing: &str| is_aut && state_count_in_header(existing).is_some();
        self.replacing.destination(path).recognising(&may_be_picture).check(&spec.sources)
    }

    /// Writes a picture to the output file, or else makes it the result.
    fn deliver(
        &self,
        spec: &Spec,
        picture: Picture,
        diagnostics: Vec<Diagnostic>,
        format: Format,
    ) -> Result<CommandOutput, InputErrors> {
        let mut remarks = String::new();
        let mut inline_text = None;
        if let Some(path) = &self.output {
            let is_earlier_picture = |existing: &str| picture.was_drawn_as(existing);
            let destination = self.replacing.destination(path).recognising(&is_earlier_picture);
            destination.write(&spec.sources, &picture.text)?;
            remarks = format!("wrote {} to {}\n", picture.description, shown(path));
        } else {
            inline_text = Some(picture.text);
        }
        remarks += &picture.caveats;

        let result = format.choose(
            || json!({ "file": self.output.as_deref().map(shown), "picture": inline_text }),
            || inline_text.clone().unwrap_or_default(),
        );
        Ok(CommandOutput { status: Status::Pass, result, diagnostics, remarks })
    }
}
