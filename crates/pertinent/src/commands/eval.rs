//! `pertinent eval`

use std::path::PathBuf;

use pertinent_semantics::{FormulaTest, Model, Run, limits};
use pertinent_session::Refusal;
use pertinent_session::project::{Project, module_named};
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic, formula, lex};
use serde_json::{Value as Json, json};

use crate::output::{Format, Outcome, Printed, Status};

/// Generators and numbers in a value that is printed.
const PRINTED: usize = 10_000_000;

#[derive(clap::Args)]
pub struct Arguments {
    /// A term such as "2 + 3", or a formula such as "<c.create(7)> <c.withdraw(5)> T"
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// A folder, a pertinent.toml or one specification file
    #[arg(default_value = ".")]
    pub path: PathBuf,
    /// The class of objects whose class is not written, or the module in whose scope a term is read
    #[arg(long, value_name = "MODULE")]
    focus: Vec<String>,
    /// The equations and conditions that a term may take
    #[arg(long, value_name = "N", default_value_t = limits::TERM_STEPS)]
    max_steps: u64,
}

pub fn run(arguments: &Arguments, spec: &mut Spec, format: Format) -> Result<Outcome, Refusal> {
    let project = Project::load(&arguments.path, spec, false)?;
    let file = spec.sources.add("<command line>", &arguments.text);
    let (whole, mut errors) = (spec.sources.whole(file), Vec::new());
    let tokens = lex(&spec.sources, whole, &mut errors);
    if !errors.is_empty() {
        return Err(Refusal(errors));
    }
    let answer: Run<Json> = if formula::is_formula(&tokens) {
        let focus = project.focus(spec, &arguments.focus)?;
        let open = spec.read_formula(&formula::parse(&tokens, whole)?, &focus)?;
        let model = Model::new(spec, Default::default());
        let truth = FormulaTest::ground(&model, &open, true)?
            .and_then(|test| model.satisfies(&test.formula));
        truth.map(|truth| json!({ "value": truth.to_string(), "sort": null }))
    } else {
        let scopes = arguments
            .focus
            .iter()
            .map(|name| module_named(spec, name, None))
            .collect::<Result<Vec<_>, _>>()?;
        let term = match scopes.into_iter().rfind(|&module| spec.modules[module].class.is_none()) {
            Some(module) => spec.read_term_in(module, &tokens, whole)?,
            None => spec.read_term(&tokens, whole)?,
        };
        let value = Model::new(spec, Default::default()).normal_form(&term, arguments.max_steps);
        if value.as_ref().is_ok_and(|value| !value.is_smaller_than(PRINTED)) {
            let message =
                format!("the value has more parts than the limit of {PRINTED} that are printed");
            return Err(Diagnostic::new(Code::Limit, whole, message)
                .help("evaluate a part of it, or its size")
                .into());
        }
        value.map(|value| json!({ "value": spec.show(term.sort, &value), "sort": spec.sorts[term.sort].name }))
    };
    let (status, result, diagnostics) = match answer {
        Ok(answer) if format == Format::Json => (Status::Pass, Printed::Json(answer), Vec::new()),
        Ok(answer) => (
            Status::Pass,
            Printed::Text(format!("{}\n", answer["value"].as_str().unwrap_or_default())),
            Vec::new(),
        ),
        Err(stop) => (
            if stop.is_runaway() { Status::Error } else { Status::Undecided },
            Printed::Text(String::new()),
            vec![stop.diagnostic()],
        ),
    };
    let refusals = project.warnings.into_iter().filter(|warning| warning.code == Code::Refused);
    Ok(Outcome {
        status,
        result,
        diagnostics: refusals.chain(diagnostics).collect(),
        remarks: String::new(),
    })
}
