//! `pertinent suite`: the tools that rest on the relations between tests, purposes and a specification.

mod classes;
mod retrieve;
mod stored;
pub mod systems;
mod verify;

use std::path::{Path, PathBuf};

use pertinent_purpose::{Purpose, Reference};
use pertinent_session::Refusal;
use pertinent_session::purposes;
use pertinent_spec::Spec;
use pertinent_syntax::{Diagnostic, FileId, Sources, Span};
use serde_json::{Value as Json, json};

use crate::destination::Replacing;
use crate::output::{Format, Outcome};
use stored::Stored;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    tool: Tool,
}

#[derive(clap::Subcommand)]
enum Tool {
    /// Check a stored suite against today's specification, and against its purposes
    Verify {
        #[command(flatten)]
        input: Input,
        /// Rewrite the tests that do not conform or have lost their purpose, and no others
        #[arg(long)]
        repair: bool,
    },
    /// Print the tests that serve a purpose
    Find {
        #[command(flatten)]
        input: Input,
        /// A purpose, or an .aut or .purposes file; repeatable
        #[arg(long, value_name = "TEXT|FILE", required = true)]
        purpose: Vec<String>,
    },
    /// Print a small set of the tests that serves all the purposes
    Minimize {
        #[command(flatten)]
        input: Input,
        /// A purpose, or an .aut or .purposes file; repeatable [default: those that the suite records]
        #[arg(long, value_name = "TEXT|FILE")]
        purpose: Vec<String>,
        /// Write the set to a file, which may be the suite itself
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        #[command(flatten)]
        replacing: Replacing,
    },
}

#[derive(clap::Args)]
struct Input {
    /// The suite
    file: PathBuf,
    /// A folder, a pertinent.toml or one specification file
    #[arg(default_value = ".")]
    path: PathBuf,
    /// The class of objects whose class is not written [default: every bound class, else every class]
    #[arg(long, value_name = "CLASS")]
    focus: Vec<String>,
}

/// What the tools need of a kind of specification, beyond the relations.
trait Keeper: Reference<Test: Clone> {
    fn sources(&self) -> &Sources;
    /// The test as a line of a suite.
    fn line(&self, test: &Self::Test) -> String;
    /// As `select` shows it.
    fn json(&self, test: &Self::Test) -> Json;
    fn events(&self, test: &Self::Test) -> usize;
    fn purpose<'p>(&self, purpose: &'p Self::Purpose) -> &'p Purpose;
    /// Why a test does not conform.
    fn objection(&self, test: &Self::Test, span: Span) -> Diagnostic;
    /// The help for an objection, if `--repair` is what to advise.
    const REPAIR_ADVICE: Option<&'static str> = None;
    /// A test that conforms, and is like this one, which does not.
    fn amended(&self, test: &Self::Test) -> Option<Self::Test>;

    /// A test for a purpose, in place of one that has lost it.
    fn regenerated(
        &self,
        purpose: &Self::Purpose,
        _old: Option<&Self::Test>,
    ) -> Result<Self::Test, Diagnostic> {
        self.synthesise(purpose)?.found(self.purpose(purpose))
    }
}

/// A suite and the purposes to hold it against, all read against one specification.
struct Material<T, P> {
    stored: Stored,
    /// One for each of the stored entries. An error says why a test no longer reads.
    tests: Vec<Result<T, Diagnostic>>,
    /// Those of the command line.
    given: Vec<P>,
    /// Each that the suite records, once. An error says why it no longer reads.
    recorded: Vec<Result<P, Diagnostic>>,
    /// For each entry, its purposes among those.
    owned: Vec<Vec<usize>>,
    warnings: Vec<Diagnostic>,
}

impl Arguments {
    pub fn path(&self) -> &Path {
        &self.tool.input().path
    }
}

impl Tool {
    fn input(&self) -> &Input {
        let (Tool::Verify { input, .. } | Tool::Find { input, .. } | Tool::Minimize { input, .. }) =
            self;
        input
    }

    /// Reads the purposes that the tool needs, as far as that takes no specification.
    fn material<T>(
        &self,
        sources: &mut Sources,
        project: &Path,
        file: FileId,
        tests: Vec<(Span, Result<T, Diagnostic>)>,
    ) -> Result<Material<T, Purpose>, Diagnostic> {
        let (spans, tests): (Vec<_>, Vec<_>) = tests.into_iter().unzip();
        let (stored, mut warnings, mut given) =
            (Stored::new(sources, file, spans), Vec::new(), Vec::new());
        if let Tool::Find { purpose, .. } | Tool::Minimize { purpose, .. } = self {
            for text in purpose {
                given.extend(purposes::read(sources, text, None, project, &mut warnings)?);
            }
        }
        let (mut known, mut recorded, mut owned) =
            (std::collections::HashMap::new(), Vec::new(), Vec::new());
        for entry in &stored.entries {
            let mut own = Vec::new();
            for (text, span) in entry.purposes.iter().filter(|_| given.is_empty()) {
                if !known.contains_key(text) {
                    let first = recorded.len();
                    recorded.extend(
                        purposes::read(sources, text, Some(*span), project, &mut warnings)?
                            .into_iter()
                            .map(Ok),
                    );
                    known.insert(text, first..recorded.len());
                }
                own.extend(known[text].clone());
            }
            owned.push(own);
        }
        Ok(Material { stored, tests, given, recorded, owned, warnings })
    }

    fn apply<K: Keeper>(
        &self,
        keeper: &K,
        material: Material<K::Test, K::Purpose>,
        format: Format,
    ) -> Result<Outcome, Refusal> {
        match self {
            Tool::Verify { input, repair } => {
                verify::run(keeper, material, repair.then_some(&input.file), format)
            }
            Tool::Find { .. } => retrieve::find(keeper, material, format),
            Tool::Minimize { input, output, replacing, .. } => {
                let output = output.as_deref().map(|path| replacing.destination(path));
                retrieve::minimize(keeper, material, &input.file, output, format)
            }
        }
    }
}

impl<T> Material<T, Purpose> {
    /// Reads the purposes against the specification. It may have changed under a recorded one, but not under a given one.
    fn resolved<P>(
        self,
        mut resolve: impl FnMut(Purpose, &mut Vec<Diagnostic>) -> Result<P, Diagnostic>,
    ) -> Result<Material<T, P>, Diagnostic> {
        let Material { stored, tests, given, recorded, owned, mut warnings } = self;
        let given = given
            .into_iter()
            .map(|purpose| resolve(purpose, &mut warnings))
            .collect::<Result<_, _>>()?;
        let recorded =
            recorded.into_iter().map(|purpose| resolve(purpose?, &mut warnings)).collect();
        Ok(Material { stored, tests, given, recorded, owned, warnings })
    }
}

impl<T, P> Material<T, P> {
    /// A test as `select` shows it, with its line and whether it conforms.
    fn json(&self, keeper: &impl Keeper<Test = T>, at: usize, conforms: Option<bool>) -> Json {
        let (entry, sources) = (&self.stored.entries[at], keeper.sources());
        let unread = |_| {
            let (formula, verdict) = sources
                .slice(entry.span)
                .rsplit_once(',')
                .unwrap_or((sources.slice(entry.span), ""));
            let expected = !verdict.trim().eq_ignore_ascii_case("false");
            json!({ "formula": formula.trim(), "expected": expected, "events": [], "origin": "new" })
        };
        let mut test = self.tests[at].as_ref().map_or_else(unread, |test| keeper.json(test));
        (test["line"], test["conforms"]) =
            (json!(sources.locate(entry.span).line), json!(conforms));
        test["purposes"] = entry.purposes.iter().map(|(text, _)| text.as_str()).collect();
        test
    }
}

pub fn run(arguments: &Arguments, spec: &mut Spec, format: Format) -> Result<Outcome, Refusal> {
    classes::run(&arguments.tool, spec, format)
}
