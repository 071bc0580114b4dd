//! `pertinent purposes`

use std::collections::HashSet;
use std::path::PathBuf;

use pertinent_purpose::{Purpose, Reference};
use pertinent_reactive::cover::{Cover, cover};
use pertinent_report::counted;
use pertinent_report::provenance::{WRITTEN, is_laid_out_as_purposes};
use pertinent_select::purpose::{Aim, Classes, generate};
use pertinent_session::Refusal;
use pertinent_session::project::Project;
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic, Sources};
use serde_json::json;

use crate::destination::Replacing;
use crate::flags::reactive::criterion;
use crate::output::{Format, Outcome, Printed, Status};
use crate::reactive::{Loaded, refuse_flags};

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder, a pertinent.toml or one specification file
    #[arg(default_value = ".")]
    pub path: PathBuf,
    /// `methods`, `axioms`, `refusals`, `transitions` or `switch=N`; for an .aut, `states`, `transitions` or `switch=N`; repeatable
    #[arg(long, value_name = "CRITERION", default_value = "transitions")]
    cover: Vec<String>,
    /// The class to cover [default: every bound class, else every class]
    #[arg(long, value_name = "CLASS")]
    focus: Vec<String>,
    /// Write them to a .purposes file, for `--purpose`
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    replacing: Replacing,
}

impl Arguments {
    /// A list with no mark passes for now. It is replaced only if it turns out to be the list that is generated.
    fn check_output(&self, inputs: &Sources) -> Result<(), Diagnostic> {
        let Some(path) = &self.output else { return Ok(()) };
        self.replacing.destination(path).recognising(&is_laid_out_as_purposes).check(inputs)
    }
}

/// The text of each purpose, with whether it is consistent, if that is known.
type Generated = Vec<(String, Option<bool>)>;

fn of_classes(
    arguments: &Arguments,
    spec: &mut Spec,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Generated, Refusal> {
    let project = Project::load(&arguments.path, spec, true)?;
    arguments.check_output(&spec.sources)?;
    let (options, mut aims) = (project.options(spec, &arguments.focus)?, Vec::<Aim>::new());
    warnings.clone_from(&project.warnings);
    for criterion in &arguments.cover {
        let texts = generate(spec, &options.focus, criterion).map_err(|help| {
            Diagnostic::new(
                Code::Input,
                None,
                format!("there are no purposes for `--cover {criterion}`"),
            )
            .help(help)
        })?;
        for text in texts {
            if aims.iter().all(|aim| aim.purpose.name != text) {
                let file = spec.sources.add("<purpose>", &text);
                let purpose = Purpose::of_text(&spec.sources, spec.sources.whole(file))?;
                aims.push(Aim::read(spec, purpose, &options, warnings)?);
            }
        }
    }
    let classes = Classes { model: &project.model(spec)?, options: &options };
    aims.into_iter().map(|aim| Ok((aim.purpose.name.clone(), classes.consistent(&aim)?))).collect()
}

pub fn run(arguments: &Arguments, spec: &mut Spec, format: Format) -> Result<Outcome, Refusal> {
    let mut diagnostics = Vec::new();
    let generated = of_classes(arguments, spec, &mut diagnostics)?;
    listed(arguments, &spec.sources, generated, diagnostics, format)
}

/// The purposes of a transition system are its tours, which are consistent as they are made.
pub fn run_on_system(
    loaded: &Loaded,
    arguments: &Arguments,
    sources: &Sources,
    format: Format,
) -> Result<Outcome, Refusal> {
    refuse_flags(&[("--focus", !arguments.focus.is_empty())], true)?;
    arguments.check_output(sources)?;
    let (mut generated, mut seen, mut diagnostics) =
        (Generated::new(), HashSet::new(), loaded.project.warnings.clone());
    for text in &arguments.cover {
        let Cover { tours, unresolved, .. } =
            cover(&loaded.system, criterion(text, None)?, loaded.synthesiser().budget);
        generated.extend(
            tours
                .into_iter()
                .filter(|tour| seen.insert(tour.purpose.clone()))
                .map(|tour| (tour.purpose, Some(true))),
        );
        diagnostics.extend((unresolved > 0).then(|| {
            let message = format!(
                "`--cover {text}` reached its bound, with at least {} left",
                counted(unresolved, "goal")
            );
            Diagnostic::new(Code::Unanswered, None, message).help("`--max-states` raises the bound")
        }));
    }
    listed(arguments, sources, generated, diagnostics, format)
}

fn listed(
    arguments: &Arguments,
    sources: &Sources,
    generated: Generated,
    diagnostics: Vec<Diagnostic>,
    format: Format,
) -> Result<Outcome, Refusal> {
    let those = |wanted| {
        generated
            .iter()
            .filter(move |(_, own)| *own == wanted)
            .map(|(text, _)| text)
            .collect::<Vec<_>>()
    };
    let [consistent, inconsistent, undecided] = [Some(true), Some(false), None].map(those);
    let line = |(text, is_consistent): &(String, _)| match is_consistent {
        Some(true) => format!("{text}\n"),
        Some(false) => format!(";; inconsistent: {text}\n"),
        None => format!(";; undecided: {text}\n"),
    };
    let mut text: String = generated.iter().map(line).collect();
    if let Some(path) = arguments.output.as_ref().filter(|_| !consistent.is_empty()) {
        let list = std::mem::take(&mut text);
        let is_same_list = |existing: &str| existing == list;
        let destination = arguments.replacing.destination(path).recognising(&is_same_list);
        destination.write(sources, &format!(";; {WRITTEN}\n{list}"))?;
    }
    let remarks = format!(
        "{}   inconsistent {}   undecided {}\n",
        counted(consistent.len(), "purpose"),
        inconsistent.len(),
        undecided.len()
    );
    let result = match format {
        Format::Json => Printed::Json(
            json!({ "purposes": consistent, "inconsistent": inconsistent, "undecided": undecided }),
        ),
        Format::Text => Printed::Text(text),
    };
    Ok(Outcome {
        status: if consistent.is_empty() { Status::Undecided } else { Status::Pass },
        result,
        diagnostics,
        remarks,
    })
}
