//! `pertinent init`

use std::path::Path;

use pertinent_drive::Deadline;
use pertinent_explore::{Contract, Stage, Subject};
use pertinent_report::{counted, skeleton};
use pertinent_session::Refusal;
use pertinent_session::files;
use pertinent_session::project::CONFIG;
use pertinent_session::project::located;
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic, Sources};
use serde_json::json;

use crate::exploring::{self, WARNING};
use crate::output::{Format, Outcome, Printed, Status};

/// Enough to see the refusals and the results of most methods.
const CALLS: usize = 5_000;

#[derive(clap::Args)]
#[command(after_help = WARNING)]
pub struct Arguments {
    #[command(flatten)]
    subject: exploring::Arguments,
}

fn check_absent(name: &str) -> Result<(), Diagnostic> {
    if Path::new(name).symlink_metadata().is_err() {
        return Ok(());
    }
    Err(Diagnostic::new(
        Code::Input,
        None,
        format!("`{name}` is there already, and nothing was written"),
    )
    .help("run `init` in another folder, with `--path` for the code, and copy over what you need"))
}

fn is_readable(specification: &str) -> bool {
    let mut sources = Sources::default();
    let file = sources.add("", specification);
    !Spec::load(sources, &[file]).1.iter().any(Diagnostic::is_error)
}

pub fn run(
    Arguments { subject }: &Arguments,
    sources: &mut Sources,
    format: Format,
) -> Result<Outcome, Refusal> {
    check_absent(CONFIG)?;
    let target = subject.target(sources, &subject.path, &subject.dependency)?;
    let mut session = subject.session(&target, located(sources, "CLASS", &subject.class), &[])?;
    let survey = session.survey().clone();
    let contracts = Contract::ALL.map(|(contract, ..)| contract).to_vec();
    let options = subject.options(&survey, contracts, Some(CALLS))?;
    let exploration =
        subject.explore(&mut Stage::new(&mut session, None), &options, &Deadline::default())?;
    let named = |is_taken| skeleton(&survey, &exploration.usage, &target, &subject.class, is_taken);
    let skeleton = named(!is_readable(&named(false).specification));
    let name = format!("{}.coopn", skeleton.stem);
    check_absent(&name)?;
    files::create(Path::new(&name), &skeleton.specification)?;
    files::create(Path::new(CONFIG), &skeleton.config)
        .inspect_err(|_| _ = std::fs::remove_file(&name))?;
    let result = match format {
        Format::Json => {
            Printed::Json(json!({ "written": [&name, CONFIG], "methods": skeleton.methods }))
        }
        Format::Text => Printed::Text(format!(
            "wrote {name}, with {}, and {CONFIG}\ngive a method an axiom there, then run `pertinent test`\n",
            counted(skeleton.methods.len(), "method")
        )),
    };
    Ok(Outcome { status: Status::Pass, result, diagnostics: Vec::new(), remarks: String::new() })
}
