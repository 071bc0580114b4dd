//! The flags of selection, which `select`, `test` and `export` share, and the strategies that they come to.

pub mod access;
mod bindings;
mod profile;
pub mod reactive;
pub mod reports;
pub mod source;
pub mod tests;
pub mod trial;

use std::path::Path;
use std::sync::Arc;

use pertinent_analysis::{descends, is_subtype};
use pertinent_binding::{Plan, SUBTYPES, SYNTHESES};
use pertinent_purpose::Way;
use pertinent_select::data::Observing;
use pertinent_select::purpose::Aim;
use pertinent_select::{Criterion, Hypothesis, Options, Splitting};
use pertinent_semantics::Model;
use pertinent_session::Refusal;
use pertinent_session::project::{CONFIG, MAX_CALLS, Project, class_named};
use pertinent_session::strategy::{Method, Parent, Strategy};
use pertinent_session::{code, purposes};
use pertinent_spec::{ClassId, MethodMeaning, Spec};
use pertinent_syntax::{Code, Diagnostic, Sources, Span, listing};

use crate::progress::StandardError;

#[derive(clap::Args)]
#[command(next_help_heading = "Selection")]
#[group(skip)]
pub struct Flags {
    /// The class or data type to test [default: every bound class, else every class]
    #[arg(long, value_name = "CLASS")]
    pub focus: Vec<String>,
    /// Take the other flags from a [plans.NAME] table of pertinent.toml
    #[arg(long, value_name = "NAME")]
    plan: Option<String>,
    /// Test exactly the formulas f that satisfy a constraint, once for each subdomain
    #[arg(long = "where", value_name = "CONSTRAINT", conflicts_with = "cover")]
    constraint: Option<String>,
    /// A short suite that covers `axioms`, `states`, `transitions`, `switch=N` or `pairs`; or `size=N` or `terms=N` of a data type
    #[arg(long, value_name = "CRITERION")]
    cover: Option<String>,
    /// A test that meets a purpose, such as 'push(3) ... pop', or an .aut or .purposes file; repeatable
    #[arg(long, value_name = "TEXT|FILE", conflicts_with_all = ["constraint", "cover"])]
    purpose: Vec<String>,
    /// With --purpose: the shortest test, a random one, or all the ways to meet it [default: shortest]
    #[arg(long, value_parser = SYNTHESES)]
    synthesis: Option<String>,
    /// With --where, or --cover on a data type: open conditions, or one operation, into their cases to a depth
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
    /// An operational profile: how often the default plan's walks call a method, where the others have 1; repeatable
    #[arg(long, value_name = "METHOD=N")]
    weight: Vec<String>,
    /// Where a type is needed, pass objects of one class, of all its subtypes, or of those that differ [default: one]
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

fn invalid(span: Option<Span>, message: String, help: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::Input, span, message).help(help)
}

impl Flags {
    fn named_plan(&self, project: &Project) -> Result<Plan, Diagnostic> {
        let Some(name) = &self.plan else { return Ok(Plan::default()) };
        let names = || project.config.plans.iter().map(|plan| &plan.name);
        project.config.plans.iter().find(|plan| plan.name == *name).cloned().ok_or_else(|| {
            invalid(
                None,
                format!("{CONFIG} has no plan `{name}`"),
                format!("add a [plans.{name}] table; its plans are {}", listing(names())),
            )
            .suggest(name, names())
        })
    }

    /// The strategies of the flags, and where they are silent of the named plan. There is one for the first
    /// implementation of every class, and one for each further implementation. There is always at least one.
    pub fn strategies(&self, project: &Project, spec: &mut Spec) -> Result<Vec<Strategy>, Refusal> {
        let plan = self.named_plan(project)?;
        let named = if self.focus.is_empty() { &plan.focus } else { &self.focus };
        project.declare_focus(spec, named)?;
        let mut focus = project.focus(spec, named)?;
        let parent = match (&self.parent, &plan.parent) {
            (Some(name), _) => Some(class_named(spec, name, None)?),
            (None, written) => written
                .as_ref()
                .map(|name| class_named(spec, &name.value, Some(name.span)))
                .transpose()?,
        };
        if let Some(parent) = parent.filter(|_| named.is_empty()) {
            focus.retain(|&class| {
                class == parent || descends(spec, class, parent) || is_subtype(spec, class, parent)
            });
        }
        let subtypes =
            self.subtypes.as_ref().or(plan.subtypes.as_ref()).map_or("one", String::as_str);
        let mut offer = project.config.offer(spec);
        offer.all_subtypes = subtypes != "one";
        let mut warnings = Vec::new();
        if subtypes == "changed" {
            offer.alike = alike(project, &project.model(spec)?, &offer.classes, &mut warnings);
        }
        offer.weights = profile::weights(spec, &offer.classes, &plan.weights, &self.weight)?;
        let purposes = self.purposes(&plan, &mut spec.sources, &project.folder, &mut warnings)?;
        if !purposes.is_empty() && parent.is_some() {
            let message = "`--parent` does not apply to purposes".to_owned();
            let help = match self.parent.is_some() && !self.purpose.is_empty() {
                true => "drop either `--parent` or `--purpose`",
                false => "drop either the parent or the purposes, from the flags or from the plan",
            };
            return Err(invalid(None, message, help).into());
        }
        let (seed, max_calls) = (
            self.seed.or(plan.seed).unwrap_or(0),
            self.max_calls.or(plan.max_calls).unwrap_or(MAX_CALLS),
        );
        let mut strategies = Vec::new();
        for (config, focus, title) in self.bindings(project, spec, &focus, parent, subtypes)? {
            let mut warnings = warnings.clone();
            let mut method = self.method(&plan, spec, &focus, &mut warnings)?;
            let depth = self
                .contexts
                .map(usize::from)
                .or(plan.contexts)
                .unwrap_or(Observing::default().depth);
            let (own_equality, unfolding) =
                (self.own_equality || plan.own_equality, self.splitting(&plan, spec)?.unfolding);
            let observing = Observing { depth, own_equality, unfolding };
            for &class in &focus {
                let is_data = spec.classes[class].data_type.is_some();
                let purposes: &[MethodMeaning] = match method {
                    Method::Cover(Criterion::Pairs) if !is_data => {
                        &[MethodMeaning::Equality, MethodMeaning::Hash]
                    }
                    _ if is_data && own_equality => &[MethodMeaning::Equality],
                    _ => &[],
                };
                purposes.iter().for_each(|&purpose| spec.add_comparison(class, purpose));
            }
            let parent = match parent {
                None => None,
                Some(class) => {
                    let mut alone =
                        |class| self.method(&plan, spec, &[class], &mut Vec::new()).ok();
                    let methods: Vec<_> =
                        focus.iter().filter_map(|&child| Some((child, alone(child)?))).collect();
                    let (method, model) = (alone(class), project.model(spec)?);
                    let diff = |(child, own)| {
                        (code::diff(project, &model, class, (child, &config), &mut warnings), own)
                    };
                    Some(Parent {
                        class,
                        method,
                        children: methods.into_iter().map(diff).collect(),
                    })
                }
            };
            let (options, minimize) = (
                Options { focus, offer: offer.clone(), seed, max_calls, observing },
                self.minimize || plan.minimize,
            );
            if !purposes.is_empty() {
                let aims = purposes
                    .iter()
                    .map(|purpose| Aim::read(spec, purpose.clone(), &options, &mut warnings));
                method = Method::Purposes(aims.collect::<Result<_, _>>()?, self.way(&plan));
            }
            for (is_ignored, message) in [
                (
                    self.synthesis.is_some() && purposes.is_empty(),
                    "`--synthesis` applies only to `--purpose`",
                ),
                (
                    !self.weight.is_empty() && !matches!(method, Method::Default),
                    "`--weight` applies only to the default plan",
                ),
            ] {
                warnings.extend(
                    is_ignored.then(|| {
                        Diagnostic::new(Code::Ignored, None, message).help("leave it out")
                    }),
                );
            }
            let progress = Arc::new(StandardError::new());
            strategies.push(Strategy {
                options,
                config,
                title,
                method,
                parent,
                minimize,
                warnings,
                progress,
            });
        }
        Ok(strategies)
    }

    /// The purposes of the flags, or of the plan where the flags choose no way to select.
    pub fn purposes(
        &self,
        plan: &Plan,
        sources: &mut Sources,
        project: &Path,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<pertinent_purpose::Purpose>, Diagnostic> {
        let is_silent =
            self.purpose.is_empty() && self.constraint.is_none() && self.cover.is_none();
        let planned =
            plan.purposes.iter().filter(|_| is_silent).map(|text| (&text.value, Some(text.span)));
        let mut read = Vec::new();
        for (text, span) in self.purpose.iter().map(|text| (text, None)).chain(planned) {
            read.extend(purposes::read(sources, text, span, project, warnings)?);
        }
        Ok(read)
    }

    pub fn way(&self, plan: &Plan) -> Way {
        match self.synthesis.as_ref().or(plan.synthesis.as_ref()).map(String::as_str) {
            Some("random") => Way::Random,
            Some("graph") => Way::Graph,
            _ => Way::Shortest,
        }
    }

    fn splitting(&self, plan: &Plan, spec: &Spec) -> Result<Splitting, Diagnostic> {
        let mut splitting =
            Splitting { boundaries: self.boundaries || plan.boundaries, ..Splitting::default() };
        let unfolds = plan
            .unfold
            .iter()
            .map(|unfold| (&unfold.value, Some(unfold.span)))
            .chain(self.unfold.iter().map(|unfold| (unfold, None)));
        for (text, span) in unfolds {
            unfold(spec, text, span, &mut splitting)?;
        }
        Ok(splitting)
    }

    /// The way to select for some classes.
    fn method(
        &self,
        plan: &Plan,
        spec: &mut Spec,
        focus: &[ClassId],
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Method, Refusal> {
        let splitting = self.splitting(plan, spec)?;
        let (data, classes): (Vec<ClassId>, Vec<ClassId>) =
            focus.iter().partition(|&&class| spec.classes[class].data_type.is_some());
        let splits = splitting.boundaries || splitting.unfolding.opens_anything();
        let (constraint, criterion) = match (&self.constraint, &self.cover) {
            (None, None) if self.purpose.is_empty() => (
                plan.constraint.clone().map(|text| (format!("<plans.{}.where>", plan.name), text)),
                plan.cover.clone().map(|text| (text.value, Some(text.span))),
            ),
            (constraint, criterion) => (
                constraint.clone().map(|text| ("<--where>".to_owned(), text)),
                criterion.clone().map(|text| (text, None)),
            ),
        };
        let method = match (constraint, criterion) {
            (Some(_), _) if classes.is_empty() && !data.is_empty() => {
                return Err(invalid(
                    None,
                    "`--where` is for classes, and the focus has only data types".to_owned(),
                    "use `--cover axioms`, `size=N` or `terms=N`",
                )
                .into());
            }
            (Some((name, text)), _) => {
                let file = spec.sources.add(name, &text);
                Method::Where(
                    Hypothesis::read(spec, spec.sources.whole(file), &classes)?,
                    splitting,
                )
            }
            (None, Some((text, span))) => Method::Cover(text.parse().map_err(|help: String| {
                invalid(span, format!("there is no criterion `{text}`"), help)
            })?),
            (None, None) => Method::Default,
        };
        warnings.extend(
            (splits
                && !matches!(method, Method::Where(..))
                && (data.is_empty() || matches!(method, Method::Default)))
            .then(|| {
                Diagnostic::new(
                    Code::Ignored,
                    None,
                    "`--unfold` and `--boundaries` apply only to `--where`",
                )
                .help("the default plan reaches cases and boundaries by itself")
            }),
        );
        Ok(method)
    }
}

/// The pairs of a class and a subtype of it in which Diff finds nothing changed.
fn alike(
    project: &Project,
    model: &Model,
    classes: &[ClassId],
    warnings: &mut Vec<Diagnostic>,
) -> Vec<(ClassId, ClassId)> {
    let pairs = classes.iter().flat_map(|&upper| classes.iter().map(move |&lower| (upper, lower)));
    let mut is_changed = |upper, lower| {
        code::diff(project, model, upper, (lower, &project.config), warnings).changes_inherited()
    };
    pairs
        .filter(|&(upper, lower)| is_subtype(model.spec, lower, upper) && !is_changed(upper, lower))
        .collect()
}

/// Adds `N` or `OP=N` to a splitting.
fn unfold(
    spec: &Spec,
    text: &str,
    span: Option<Span>,
    splitting: &mut Splitting,
) -> Result<(), Diagnostic> {
    let (name, depth) =
        text.rsplit_once('=').map_or((None, text), |(name, depth)| (Some(name.trim()), depth));
    let depth = depth.trim().parse().map_err(|_| {
        invalid(
            span,
            format!("cannot unfold `{text}`"),
            "give a depth, as in `1`, or an operation with one, as in `length=2`",
        )
    })?;
    let Some(name) = name else {
        splitting.unfolding.depth = depth;
        return Ok(());
    };
    let operations =
        || spec.functions.ids().filter(|&function| !spec.functions[function].generator);
    let known = splitting.unfolding.operations.len();
    splitting.unfolding.operations.extend(
        operations()
            .filter(|&function| spec.functions[function].name() == name)
            .map(|function| (function, depth)),
    );
    if splitting.unfolding.operations.len() == known {
        let error = invalid(
            span,
            format!("there is no operation `{name}` to unfold"),
            "name one that the specification uses",
        );
        return Err(
            error.suggest(name, operations().map(|function| spec.functions[function].name()))
        );
    }
    Ok(())
}
