//! The flags that several commands share. Those of selection are here, and the others are in the
//! modules below.
//!
//! Each flag of selection can also be set by a *plan*, which is a `[plans.NAME]` table of
//! `pertinent.toml`. Where both are given, the flag wins.

pub mod access;
mod implementations;
mod method;
pub mod reactive;
pub mod reports;
pub mod source;
mod strategies;
pub mod tests;
pub mod trial;
mod weights;

use std::path::Path;

use pertinent_binding::{Located, PlanConfig, SUBTYPES, SYNTHESES};
use pertinent_purpose::{Purpose, Way};
use pertinent_session::project::{CONFIG, Project};
use pertinent_session::purposes;
use pertinent_syntax::{Code, Diagnostic, Sources, Span, listing};

use crate::output::bad_input;

#[derive(clap::Args)]
#[command(next_help_heading = "Selection")]
#[group(skip)]
pub struct SelectionFlags {
    /// The class or data type to test [default: every bound class, else every class]
    #[arg(long, value_name = "CLASS")]
    pub focus: Vec<String>,
    /// Take the other flags from a [plans.NAME] table of pertinent.toml
    #[arg(long, value_name = "NAME")]
    plan: Option<String>,
    /// Test exactly the formulas f that satisfy a constraint, once for each subdomain
    #[arg(long = "where", value_name = "CONSTRAINT", conflicts_with = "cover")]
    constraint: Option<String>,
    /// A short suite that covers `axioms`, `states`, `transitions`, `switch=N` or `pairs`; or
    /// `size=N` or `terms=N` of a data type
    #[arg(long, value_name = "CRITERION")]
    cover: Option<String>,
    /// A test that meets a purpose, such as 'push(3) ... pop', or an .aut or .purposes file;
    /// repeatable
    #[arg(long, value_name = "TEXT|FILE", conflicts_with_all = ["constraint", "cover"])]
    purpose: Vec<String>,
    /// With --purpose: the shortest test, a random one, or all the ways to meet it [default:
    /// shortest]
    #[arg(long, value_parser = SYNTHESES)]
    synthesis: Option<String>,
    /// With --where, or --cover on a data type: open conditions, or one operation, into their cases
    /// to a depth
    #[arg(long, value_name = "N|OP=N")]
    unfold: Vec<String>,
    /// With --where: also test the nearest values on each side of each comparison
    #[arg(long)]
    boundaries: bool,
    /// Drop the tests that follow from others
    #[arg(long)]
    minimize: bool,
    /// The same seed gives the same suite [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The most calls that the default plan makes [default: 20000]
    #[arg(long, value_name = "N")]
    max_calls: Option<usize>,
    /// An operational profile: how often the default plan's walks call a method, where the others
    /// have 1; repeatable
    #[arg(long, value_name = "METHOD=N")]
    weight: Vec<String>,
    /// Where a type is needed, pass objects of one class, of all its subtypes, or of those that
    /// differ [default: one]
    #[arg(long, value_parser = SUBTYPES)]
    subtypes: Option<String>,
    /// The most operations in a context that compares two values of a data type [default: 4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    contexts: Option<u8>,
    /// Settle a premise that equates values of a data type by the program's own equality
    #[arg(long)]
    own_equality: bool,
    /// Test only what differs from this class, which has been tested
    #[arg(long, value_name = "CLASS")]
    parent: Option<String>,
    /// Of the implementations that a class is bound to, take only this one
    #[arg(long, value_name = "NAME")]
    pub implementation: Option<String>,
}

/// The flags that make no sense beside a stored suite.
pub const SELECTING: [&str; 13] = [
    "plan",
    "constraint",
    "cover",
    "purpose",
    "synthesis",
    "unfold",
    "boundaries",
    "minimize",
    "seed",
    "max_calls",
    "weight",
    "subtypes",
    "parent",
];

/// A setting from the command line or from a plan.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub text: &'a str,
    /// Where a plan has it. It is `None` for the command line.
    pub span: Option<Span>,
}

impl<'a> Setting<'a> {
    pub fn of_flag(text: &'a (impl AsRef<str> + ?Sized)) -> Self {
        Setting { text: text.as_ref(), span: None }
    }

    fn of_plan(located: &'a Located<String>) -> Self {
        Setting { text: &located.value, span: Some(located.span) }
    }

    /// The error for a mistake in this setting.
    fn error(self, message: String, help: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Code::Input, self.span, message).help(help)
    }
}

impl SelectionFlags {
    /// The plan of `--plan`. Without that flag it is a plan that sets nothing.
    fn named_plan(&self, project: &Project) -> Result<PlanConfig, Diagnostic> {
        let Some(name) = &self.plan else { return Ok(PlanConfig::default()) };
        let plans = &project.config.plans;
        if let Some(plan) = plans.iter().find(|plan| plan.name == *name) {
            return Ok(plan.clone());
        }
        let names: Vec<&String> = plans.iter().map(|plan| &plan.name).collect();
        let help = format!("add a [plans.{name}] table; its plans are {}", listing(&names));
        Err(bad_input(format!("{CONFIG} has no plan `{name}`"), help).suggest(name, names))
    }

    /// Do the flags choose how to select? If so, the plan's choice is ignored altogether.
    fn chooses_method(&self) -> bool {
        !self.purpose.is_empty() || self.constraint.is_some() || self.cover.is_some()
    }

    /// The text of `--cover`, or of the plan's `cover`.
    fn criterion<'a>(&'a self, plan: &'a PlanConfig) -> Option<Setting<'a>> {
        if self.chooses_method() {
            self.cover.as_ref().map(Setting::of_flag)
        } else {
            plan.cover.as_ref().map(Setting::of_plan)
        }
    }

    /// Reads the purposes of `--purpose`, or of the plan.
    fn purposes(
        &self,
        plan: &PlanConfig,
        sources: &mut Sources,
        project_folder: &Path,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Purpose>, Diagnostic> {
        let settings: Vec<Setting> = if self.chooses_method() {
            self.purpose.iter().map(Setting::of_flag).collect()
        } else {
            plan.purposes.iter().map(Setting::of_plan).collect()
        };
        let mut read = Vec::new();
        for Setting { text, span } in settings {
            read.extend(purposes::read(sources, text, span, project_folder, warnings)?);
        }
        Ok(read)
    }

    /// Which tests are wanted for a purpose.
    fn way(&self, plan: &PlanConfig) -> Way {
        match self.synthesis.as_deref().or(plan.synthesis.as_deref()) {
            Some("random") => Way::Random,
            Some("graph") => Way::Graph,
            _ => Way::Shortest,
        }
    }

    fn seed(&self, plan: &PlanConfig) -> u64 {
        self.seed.or(plan.seed).unwrap_or(0)
    }
}
