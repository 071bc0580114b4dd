//! `pertinent init`: explores a class briefly, and writes `pertinent.toml` and a *skeleton*, which
//! is a specification with methods and no axioms. It overwrites nothing.

use std::path::Path;

use pertinent_drive::Deadline;
use pertinent_explore::{Contract, Runner};
use pertinent_report::{counted, skeleton};
use pertinent_session::InputErrors;
use pertinent_session::files;
use pertinent_session::project::{CONFIG, located};
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic, Sources};
use serde_json::json;

use crate::exploring::{ExploringFlags, WARNING};
use crate::output::{CommandOutput, Format, Printed, Status};

/// Enough to see the refusals and the results of most methods. No fault is looked for, so it need
/// not be as many as for `explore`.
const DEFAULT_CALLS: usize = 5_000;

#[derive(clap::Args)]
#[command(after_help = WARNING)]
pub struct InitArguments {
    #[command(flatten)]
    exploring: ExploringFlags,
}

pub fn run(
    InitArguments { exploring: flags }: &InitArguments,
    sources: &mut Sources,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    check_absent(CONFIG)?;
    let target = flags.target(sources, &flags.path, &flags.dependency)?;
    let mut program = flags.start_driver(&target, located(sources, "CLASS", &flags.class), &[])?;
    let mut runner = Runner::new(&mut program, None);

    let unchecked_contracts = Contract::ALL.to_vec();
    let options = flags.options(&runner.survey, unchecked_contracts, DEFAULT_CALLS)?;
    let usage = flags.explore(&mut runner, &options, &Deadline::default())?.usage;

    // The class's name may be that of a module of the library, which shows as an error.
    let draw_up = |is_taken| skeleton(&runner.survey, &usage, &target, &flags.class, is_taken);
    let is_name_taken = has_errors(&draw_up(false).specification);
    let skeleton = draw_up(is_name_taken);

    let name = format!("{}.coopn", skeleton.stem);
    check_absent(&name)?;
    files::create(Path::new(&name), &skeleton.specification)?;
    if let Err(error) = files::create(Path::new(CONFIG), &skeleton.config) {
        // Either both files are written, or neither.
        _ = std::fs::remove_file(&name);
        return Err(error.into());
    }

    let result = match format {
        Format::Json => {
            Printed::Json(json!({ "written": [&name, CONFIG], "methods": skeleton.methods }))
        }
        Format::Text => Printed::Text(format!(
            "wrote {name}, with {}, and {CONFIG}\n\
             give a method an axiom there, then run `pertinent test`\n",
            counted(skeleton.methods.len(), "method")
        )),
    };
    Ok(CommandOutput {
        status: Status::Pass,
        result,
        diagnostics: Vec::new(),
        remarks: String::new(),
    })
}

/// A link that leads nowhere counts as a file.
fn check_absent(name: &str) -> Result<(), Diagnostic> {
    if Path::new(name).symlink_metadata().is_err() {
        return Ok(());
    }
    let message = format!("`{name}` is there already, and nothing was written");
    Err(Diagnostic::new(Code::Input, None, message).help(
        "run `init` in another folder, with `--path` for the code, and copy over what you need",
    ))
}

fn has_errors(specification: &str) -> bool {
    let mut sources = Sources::default();
    let file = sources.add("", specification);
    let (_, diagnostics) = Spec::load(sources, &[file]);
    diagnostics.iter().any(Diagnostic::is_error)
}
