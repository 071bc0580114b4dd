//! `pertinent purposes` lists test purposes that together meet a coverage criterion. A purpose is
//! *consistent* if some test can meet it. The others are listed as comments.

use std::collections::HashSet;
use std::path::PathBuf;

use pertinent_purpose::{Purpose, Reference};
use pertinent_reactive::cover::{Cover, cover};
use pertinent_report::counted;
use pertinent_report::provenance::{WRITTEN, is_laid_out_as_purposes};
use pertinent_select::purpose::{ClassPurpose, ClassReference, generate};
use pertinent_session::InputErrors;
use pertinent_session::project::Project;
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic, Sources};
use serde_json::json;

use crate::destination::Replacing;
use crate::flags::Setting;
use crate::flags::reactive::read_criterion;
use crate::output::{CommandOutput, Format, Status, bad_input};
use crate::reactive::{LoadedSystem, refuse_class_flags};

#[derive(clap::Args)]
pub struct PurposesArguments {
    /// A folder, a pertinent.toml or one specification file
    #[arg(default_value = ".")]
    pub path: PathBuf,
    /// `methods`, `axioms`, `refusals`, `transitions` or `switch=N`; for an .aut, `states`,
    /// `transitions` or `switch=N`; repeatable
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

struct ListedPurpose {
    text: String,
    /// It is `None` if the search for a test came to its bound.
    is_consistent: Option<bool>,
}

impl ListedPurpose {
    /// Its line in a `.purposes` file.
    fn line(&self) -> String {
        let text = &self.text;
        match self.is_consistent {
            Some(true) => format!("{text}\n"),
            Some(false) => format!(";; inconsistent: {text}\n"),
            None => format!(";; undecided: {text}\n"),
        }
    }
}

pub fn run(
    arguments: &PurposesArguments,
    spec: &mut Spec,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    let project = Project::load(&arguments.path, spec, true)?;
    arguments.check_output(&spec.sources)?;
    let options = project.options(spec, &arguments.focus)?;
    let mut warnings = project.warnings.clone();

    let mut class_purposes: Vec<ClassPurpose> = Vec::new();
    for criterion in &arguments.cover {
        let texts = generate(spec, &options.focus, criterion).map_err(|help| {
            bad_input(format!("there are no purposes for `--cover {criterion}`"), help)
        })?;
        for text in texts {
            if class_purposes.iter().all(|class_purpose| class_purpose.automaton.name != text) {
                let file = spec.sources.add("<purpose>", &text);
                let purpose = Purpose::of_text(&spec.sources, spec.sources.whole(file))?;
                class_purposes.push(ClassPurpose::read(spec, purpose, &options, &mut warnings)?);
            }
        }
    }

    let classes = ClassReference { model: &project.model(spec)?, options: &options };
    let mut purposes = Vec::new();
    for class_purpose in class_purposes {
        let is_consistent = classes.consistent(&class_purpose)?;
        purposes.push(ListedPurpose { text: class_purpose.automaton.name, is_consistent });
    }
    arguments.deliver(&spec.sources, &purposes, warnings, format)
}

/// The purposes of a transition system are its tours, which are consistent as they are made.
pub fn run_on_system(
    loaded: &LoadedSystem,
    arguments: &PurposesArguments,
    sources: &Sources,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    refuse_class_flags(&[("--focus", !arguments.focus.is_empty())])?;
    arguments.check_output(sources)?;

    let mut warnings = loaded.project.warnings.clone();
    let mut purposes = Vec::new();
    let mut seen = HashSet::new();
    for name in &arguments.cover {
        let criterion = read_criterion(Setting::of_flag(name))?;
        let Cover { tours, unresolved, .. } =
            cover(&loaded.system, criterion, loaded.synthesiser().budget);
        for tour in tours {
            if seen.insert(tour.purpose.clone()) {
                purposes.push(ListedPurpose { text: tour.purpose, is_consistent: Some(true) });
            }
        }

        if unresolved > 0 {
            let goals = counted(unresolved, "goal");
            let message = format!("`--cover {name}` reached its bound, with at least {goals} left");
            let warning = Diagnostic::new(Code::Unanswered, None, message);
            warnings.push(warning.help("`--max-states` raises the bound"));
        }
    }
    arguments.deliver(sources, &purposes, warnings, format)
}

impl PurposesArguments {
    /// Checks the output before the work. A list with no mark passes for now, and is replaced only
    /// if it turns out to be the very list that is generated.
    fn check_output(&self, inputs: &Sources) -> Result<(), Diagnostic> {
        let Some(path) = &self.output else { return Ok(()) };
        self.replacing.destination(path).recognising(&is_laid_out_as_purposes).check(inputs)
    }

    /// Writes the purposes to the output file, or else makes them the result.
    fn deliver(
        &self,
        sources: &Sources,
        purposes: &[ListedPurpose],
        diagnostics: Vec<Diagnostic>,
        format: Format,
    ) -> Result<CommandOutput, InputErrors> {
        let texts_with = |is_consistent: Option<bool>| -> Vec<&String> {
            let matching = purposes.iter().filter(|purpose| purpose.is_consistent == is_consistent);
            matching.map(|purpose| &purpose.text).collect()
        };
        let consistent = texts_with(Some(true));
        let inconsistent = texts_with(Some(false));
        let undecided = texts_with(None);

        let mut list: String = purposes.iter().map(ListedPurpose::line).collect();
        // A file with nothing but comments could not be given to `--purpose`.
        if let Some(path) = &self.output
            && !consistent.is_empty()
        {
            let is_same_list = |existing: &str| existing == list;
            let destination = self.replacing.destination(path).recognising(&is_same_list);
            destination.write(sources, &format!(";; {WRITTEN}\n{list}"))?;
            list.clear();
        }

        let json = || {
            json!({
                "purposes": consistent,
                "inconsistent": inconsistent,
                "undecided": undecided,
            })
        };
        Ok(CommandOutput {
            status: if consistent.is_empty() { Status::Undecided } else { Status::Pass },
            result: format.choose(json, || list),
            diagnostics,
            remarks: format!(
                "{}   inconsistent {}   undecided {}\n",
                counted(consistent.len(), "purpose"),
                inconsistent.len(),
                undecided.len()
            ),
        })
    }
}
