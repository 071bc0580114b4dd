//! `pertinent eval` prints the value of a term, or the truth of a formula, by the specification
//! alone.

use std::path::PathBuf;

use pertinent_semantics::{FormulaTest, Model, Run, limits};
use pertinent_session::InputErrors;
use pertinent_session::project::{Project, module_named};
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic, Span, Token, formula, lex};
use serde_json::json;

use crate::output::{CommandOutput, Format, Printed, Status};

/// How many generators and numbers a value may have, if it is to be printed. A value can share its
/// parts, so its text may be far larger than the memory that it takes.
const MOST_PRINTED_PARTS: usize = 10_000_000;

#[derive(clap::Args)]
pub struct EvalArguments {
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

struct Answer {
    value: String,
    /// A formula has no sort.
    sort: Option<String>,
}

pub fn run(
    arguments: &EvalArguments,
    spec: &mut Spec,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    let project = Project::load(&arguments.path, spec, false)?;
    let file = spec.sources.add("<command line>", &arguments.text);
    let span = spec.sources.whole(file);
    let mut errors = Vec::new();
    let tokens = lex(&spec.sources, span, &mut errors);
    if !errors.is_empty() {
        return Err(InputErrors(errors));
    }

    let answer = if formula::is_formula(&tokens) {
        truth_of_formula(arguments, &project, spec, &tokens, span)?
    } else {
        value_of_term(arguments, spec, &tokens, span)?
    };

    // Of the project's warnings, only those for what cannot be used bear on the answer.
    let mut diagnostics = project.warnings;
    diagnostics.retain(|warning| warning.code == Code::Refused);
    let (status, result) = match answer {
        Ok(Answer { value, sort }) => {
            let json = || json!({ "value": value, "sort": sort });
            (Status::Pass, format.choose(json, || format!("{value}\n")))
        }
        Err(stop) => {
            diagnostics.push(stop.diagnostic());
            let status = if stop.is_runaway() { Status::Error } else { Status::Undecided };
            (status, Printed::nothing())
        }
    };
    Ok(CommandOutput { status, result, diagnostics, remarks: String::new() })
}

/// The outer error is a mistake in the formula. The inner one says why it has no truth.
fn truth_of_formula(
    arguments: &EvalArguments,
    project: &Project,
    spec: &mut Spec,
    tokens: &[Token],
    span: Span,
) -> Result<Run<Answer>, Diagnostic> {
    let focus = project.focus(spec, &arguments.focus)?;
    let formula = spec.read_formula(&formula::parse(tokens, span)?, &focus)?;
    let model = Model::new(spec, Default::default());
    let test = FormulaTest::ground(&model, &formula, true)?;
    let truth = test.and_then(|test| model.satisfies(&test.formula));
    Ok(truth.map(|truth| Answer { value: truth.to_string(), sort: None }))
}

/// The outer error is a mistake in the term. The inner one says why it has no value.
fn value_of_term(
    arguments: &EvalArguments,
    spec: &mut Spec,
    tokens: &[Token],
    span: Span,
) -> Result<Run<Answer>, Diagnostic> {
    // The term is read in the scope of the last module in focus that is no class.
    let mut scope = None;
    for name in &arguments.focus {
        let module = module_named(spec, name, None)?;
        if spec.modules[module].class.is_none() {
            scope = Some(module);
        }
    }
    let term = match scope {
        Some(module) => spec.read_term_in(module, tokens, span)?,
        None => spec.read_term(tokens, span)?,
    };

    let value = match Model::new(spec, Default::default()).normal_form(&term, arguments.max_steps) {
        Ok(value) => value,
        Err(stop) => return Ok(Err(stop)),
    };
    if !value.is_smaller_than(MOST_PRINTED_PARTS) {
        let message = format!(
            "the value has more parts than the limit of {MOST_PRINTED_PARTS} that are printed"
        );
        let error = Diagnostic::new(Code::Limit, span, message);
        return Err(error.help("evaluate a part of it, or its size"));
    }
    let sort = spec.sorts[term.sort].name.clone();
    Ok(Ok(Answer { value: spec.show(term.sort, &value), sort: Some(sort) }))
}
