//! The flags of selection, which `select` and `test` share, and the strategy that they come to.

use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

use pertinent_analysis::lint;
use pertinent_binding::Plan;
use pertinent_select::{
    Criterion, Hypothesis, Options, Selection, Sink, Splitting, assumptions, cover, default_plan, minimize,
};
use pertinent_semantics::{Model, Test};
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic, Span, listing};

use crate::output::Refusal;
use crate::project::{CONFIG, Project};

const MAX_CALLS: usize = 20_000;
/// Events in a suite that must be held whole, to be minimised, run or printed as JSON.
const HELD_EVENTS: usize = 5_000_000;

#[derive(clap::Args)]
#[command(next_help_heading = "Selection")]
#[group(skip)]
pub struct Flags {
    /// The class to test [default: every bound class, else every class]
    #[arg(long, value_name = "CLASS")]
    pub focus: Vec<String>,
    /// Take the other flags from a [plans.NAME] table of pertinent.toml
    #[arg(long, value_name = "NAME")]
    plan: Option<String>,
    /// Test exactly the formulas f that satisfy a constraint, once for each subdomain
    #[arg(long = "where", value_name = "CONSTRAINT", conflicts_with = "cover")]
    constraint: Option<String>,
    /// A short suite that covers `axioms`, `states`, `transitions` or `switch=N`
    #[arg(long, value_name = "CRITERION")]
    cover: Option<String>,
    /// With --where: open conditions, or one operation, into their cases to a depth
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
    /// Pass objects of one class where a type is needed, or of all its subtypes [default: one]
    #[arg(long, value_parser = ["one", "all"])]
    subtypes: Option<String>,
}

/// The flags that make no sense beside a stored suite.
pub const SELECTING: [&str; 9] =
    ["plan", "constraint", "cover", "unfold", "boundaries", "minimize", "seed", "max_calls", "subtypes"];

enum Method {
    Default,
    Where(Hypothesis, Splitting),
    Cover(Criterion),
}

pub struct Strategy {
    pub options: Options,
    method: Method,
    minimize: bool,
    ignored: Option<Diagnostic>,
}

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

    /// The strategy of the flags, and where they are silent of the named plan.
    pub fn strategy(&self, project: &Project, spec: &mut Spec) -> Result<Strategy, Refusal> {
        let plan = self.named_plan(project)?;
        let mut offer = project.config.offer(spec);
        offer.all_subtypes = self.subtypes.as_ref().map_or(plan.all_subtypes, |subtypes| subtypes == "all");
        let focus = project.focus(spec, if self.focus.is_empty() { &plan.focus } else { &self.focus })?;
        let options = Options {
            focus,
            offer,
            seed: self.seed.or(plan.seed).unwrap_or(0),
            max_calls: self.max_calls.or(plan.max_calls).unwrap_or(MAX_CALLS),
        };

        let mut splitting = Splitting { boundaries: self.boundaries || plan.boundaries, ..Splitting::default() };
        let unfolds = plan
            .unfold
            .iter()
            .map(|unfold| (&unfold.value, Some(unfold.span)))
            .chain(self.unfold.iter().map(|unfold| (unfold, None)));
        for (text, span) in unfolds {
            unfold(spec, text, span, &mut splitting)?;
        }
        let splits = splitting.boundaries || splitting.unfolding.opens_anything();
        let (constraint, criterion) = match (&self.constraint, &self.cover) {
            (None, None) => (
                plan.constraint.map(|text| (format!("<plans.{}.where>", plan.name), text)),
                plan.cover.map(|text| (text.value, Some(text.span))),
            ),
            (constraint, criterion) => (
                constraint.clone().map(|text| ("<--where>".to_owned(), text)),
                criterion.clone().map(|text| (text, None)),
            ),
        };
        let method = match (constraint, criterion) {
            (Some((name, text)), _) => {
                let file = spec.sources.add(name, &text);
                Method::Where(Hypothesis::read(spec, spec.sources.whole(file), &options.focus)?, splitting)
            }
            (None, Some((text, span))) => Method::Cover(
                text.parse().map_err(|help: String| invalid(span, format!("there is no criterion `{text}`"), help))?,
            ),
            (None, None) => Method::Default,
        };
        let ignored = (splits && !matches!(method, Method::Where(..))).then(|| {
            Diagnostic::new(Code::Ignored, None, "`--unfold` and `--boundaries` apply only to `--where`")
                .help("the default plan reaches cases and boundaries by itself")
        });
        Ok(Strategy { options, method, minimize: self.minimize || plan.minimize, ignored })
    }
}

/// Adds `N` or `OP=N` to a splitting.
fn unfold(spec: &Spec, text: &str, span: Option<Span>, splitting: &mut Splitting) -> Result<(), Diagnostic> {
    let (name, depth) = text.rsplit_once('=').map_or((None, text), |(name, depth)| (Some(name.trim()), depth));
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
    let operations = || spec.functions.ids().filter(|&function| !spec.functions[function].generator);
    let known = splitting.unfolding.operations.len();
    splitting.unfolding.operations.extend(
        operations().filter(|&function| spec.functions[function].name() == name).map(|function| (function, depth)),
    );
    if splitting.unfolding.operations.len() == known {
        let error =
            invalid(span, format!("there is no operation `{name}` to unfold"), "name one that the specification uses");
        return Err(error.suggest(name, operations().map(|function| spec.functions[function].name())));
    }
    Ok(())
}

/// Shows on standard error that a long selection is going on.
struct Progress {
    next: Instant,
    tests: usize,
    shown: bool,
}

impl Progress {
    fn tick(&mut self) {
        self.tests += 1;
        if self.tests.is_multiple_of(64) && Instant::now() >= self.next {
            let mut errors = std::io::stderr();
            let (pause, end) =
                if errors.is_terminal() { (Duration::from_millis(200), '\r') } else { (Duration::from_secs(5), '\n') };
            _ = write!(errors, "selecting: {} tests so far{end}", self.tests);
            (self.next, self.shown) = (Instant::now() + pause, errors.is_terminal());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.shown {
            _ = write!(std::io::stderr(), "\x1b[K");
        }
    }
}

impl Strategy {
    pub fn is_default_plan(&self) -> bool {
        matches!(self.method, Method::Default)
    }

    /// The hypotheses, if they are known beforehand and the tests can be handed on as they come.
    pub fn streams(&self, spec: &Spec) -> Option<Vec<String>> {
        let Method::Where(hypothesis, splitting) = &self.method else { return None };
        (!self.minimize)
            .then(|| [hypothesis.statements(spec, splitting), assumptions(spec, &self.options.focus)].concat())
    }

    /// Selects. The tests of a constraint go to `sink`; any others are in the result.
    pub fn stream(&self, model: &Model, sink: Sink) -> Result<Selection, Diagnostic> {
        let mut selection = match &self.method {
            Method::Default => default_plan(model, &self.options)?,
            Method::Cover(criterion) => cover(model, &self.options, *criterion)?,
            Method::Where(hypothesis, splitting) => {
                let mut progress = Progress { next: Instant::now() + Duration::from_secs(1), tests: 0, shown: false };
                let mut counted = |test| {
                    progress.tick();
                    sink(test)
                };
                Selection {
                    hypotheses: hypothesis.statements(model.spec, splitting),
                    ..hypothesis.select(model, &self.options, splitting, &mut counted)?
                }
            }
        };
        selection.hypotheses.extend(assumptions(model.spec, &self.options.focus));
        Ok(selection)
    }

    pub fn select(&self, model: &Model) -> Result<Selection, Diagnostic> {
        let (mut tests, mut events) = (Vec::new(), 0);
        let mut selection = self.stream(model, &mut |test: Test| {
            events += test.calls().count();
            tests.push(test);
            if events <= HELD_EVENTS {
                return Ok(());
            }
            Err(Diagnostic::new(
                Code::Limit,
                None,
                format!("the suite has more events than the limit of {HELD_EVENTS} that are held at once"),
            )
            .help("narrow the constraint, or write the suite out with a plain `select -o FILE`"))
        })?;
        selection.tests.append(&mut tests);
        if self.minimize {
            selection.tests = minimize(selection.tests);
        }
        Ok(selection)
    }

    /// The warnings that bear on a selection: a slip in the specification can blame a correct program.
    pub fn warnings(&self, project: &Project, model: &Model, selection: &Selection) -> Vec<Diagnostic> {
        let slips = lint(model, false).into_iter().filter(|warning| warning.code != Code::MissingCase);
        let unanswered = selection
            .unanswered
            .iter()
            .map(|why| why.clone().recoded(Code::Unanswered).label("calls that come to this were left out"));
        let disagreements = selection.disagreements.iter().take(1).map(|calls| {
            Diagnostic::new(Code::Internal, None, format!("a proposed test was dropped, because {calls}"))
                .help("the suite is sound without it; please report this")
        });
        project
            .warnings
            .iter()
            .chain(&self.ignored)
            .cloned()
            .chain(slips)
            .chain(unanswered)
            .chain(disagreements)
            .collect()
    }

    /// Why a selection may be empty.
    pub fn no_tests(&self) -> &'static str {
        match self.method {
            _ if self.options.focus.is_empty() => "there is no class to test\n",
            Method::Where(..) => {
                "no test was selected: no formula satisfies the constraint, or none has a subdomain that was resolved\n"
            }
            Method::Cover(_) => "no test was selected: no call can be made\n",
            Method::Default => "no test was selected: no call can be made, or `--max-calls` is too small\n",
        }
    }
}
