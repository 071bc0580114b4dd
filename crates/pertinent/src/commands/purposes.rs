//! `pertinent purposes`

use std::path::PathBuf;

use pertinent_purpose::{Purpose, Reference};
use pertinent_report::counted;
use pertinent_select::purpose::{Aim, Classes, generate};
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic};
use serde_json::json;

use crate::files;
use crate::output::{Format, Outcome, Printed, Refusal, Status};
use crate::project::Project;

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
}

/// The text of each purpose, with whether it is consistent, if that is known.
type Generated = Vec<(String, Option<bool>)>;

fn of_classes(arguments: &Arguments, spec: &mut Spec, warnings: &mut Vec<Diagnostic>) -> Result<Generated, Refusal> {
    let project = Project::load(&arguments.path, spec, true)?;
    let (options, mut aims) = (project.options(spec, &arguments.focus)?, Vec::<Aim>::new());
    warnings.clone_from(&project.warnings);
    for criterion in &arguments.cover {
        let texts = generate(spec, &options.focus, criterion).map_err(|help| {
            Diagnostic::new(Code::Input, None, format!("there are no purposes for `--cover {criterion}`")).help(help)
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
    let those =
        |wanted| generated.iter().filter(move |(_, own)| *own == wanted).map(|(text, _)| text).collect::<Vec<_>>();
    let [consistent, inconsistent, undecided] = [Some(true), Some(false), None].map(those);
    let line = |(text, is_consistent): &(String, _)| match is_consistent {
        Some(true) => format!("{text}\n"),
        Some(false) => format!(";; inconsistent: {text}\n"),
        None => format!(";; undecided: {text}\n"),
    };
    let mut text: String = generated.iter().map(line).collect();
    if let Some(path) = &arguments.output {
        files::write(path, &std::mem::take(&mut text))?;
    }
    let remarks = format!(
        "{}   inconsistent {}   undecided {}\n",
        counted(consistent.len(), "purpose"),
        inconsistent.len(),
        undecided.len()
    );
    let result = match format {
        Format::Json => {
            Printed::Json(json!({ "purposes": consistent, "inconsistent": inconsistent, "undecided": undecided }))
        }
        Format::Text => Printed::Text(text),
    };
    Ok(Outcome {
        status: if consistent.is_empty() { Status::Undecided } else { Status::Pass },
        result,
        diagnostics,
        remarks,
    })
}
