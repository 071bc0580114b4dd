//! The testing history behind `test --changed`: a key for each test that has passed.
//!
//! A key is a hash of the test and of all that its outcome rests on: the axioms and equations that it can reach, its
//! calls in the binding, the code that those can run, and the tools and libraries around that. So a test is skipped
//! only if it has passed with all of these as they are now. One with no key always runs.
//!
//! A test that fails though it has a recorded pass shows a change that no key sees. Then no pass is trusted.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::Hash;
use std::path::PathBuf;

use pertinent_analysis::rules_behind;
use pertinent_binding::Template;
use pertinent_semantics::Test;
use pertinent_spec::{ClassId, MethodId};
use pertinent_syntax::{Code, Diagnostic};
use serde_json::{Value as Json, json};
use xxhash_rust::xxh3::Xxh3;

use crate::bench::Bench;
use crate::files::{self, shown};
use crate::project::Project;

const VERSION: u64 = 1;
const FILE: &str = "history.json";
/// The most recently used keys that are kept.
const KEPT: usize = 200_000;

pub type Key = u128;

/// The bits of a key that stand for the flags, so that the rest is the same under any.
const SETTINGS: Key = u32::MAX as Key;

fn hash(parts: impl Hash) -> Key {
    let mut hasher = Xxh3::new();
    parts.hash(&mut hasher);
    hasher.digest128()
}

/// The key of each selected test. `settings` are the flags that bear on a verdict.
pub fn keys(bench: &Bench, settings: impl Hash) -> Vec<Option<Key>> {
    let (spec, binding, surroundings) =
        (bench.model.spec, &bench.program.binding, bench.program.surroundings());
    let source =
        surroundings.as_ref().and_then(|own| crate::code::codebase(&bench.program, &own.libraries));
    let piece = |class: ClassId, template: &Template, definition: usize| {
        let real = binding.classes.iter().find(|own| own.class == class);
        // Where the source is not read, the surroundings have the whole compiled program.
        let code = source
            .as_ref()
            .zip(real)
            .map(|(source, own)| source.fingerprint(&own.implementation, &template.to_string()));
        Some(hash((
            serde_json::to_string(&binding.definitions[definition].value).ok()?,
            code.map_or(Some(0), |code| code)?,
        )))
    };
    let fixtures: Option<Vec<Key>> = binding
        .before
        .iter()
        .chain(&binding.after)
        .map(|own| piece(own.class, &own.template, own.definition))
        .collect();
    let tolerance = bench.model.tolerance().to_bits();
    let shared = surroundings.zip(fixtures).map(|(own, fixtures)| {
        hash((env!("CARGO_PKG_VERSION"), own.stamp, fixtures, &binding.imports, tolerance))
    });
    let of_method = |method: MethodId| {
        let rules: Vec<String> =
            rules_behind(spec, method).into_iter().map(|span| spec.sources.excerpt(span)).collect();
        let bound = binding.methods.get(&method).map_or(Some(0), |own| {
            let call = piece(spec.methods[method].class, &own.template, own.definition)?;
            Some(hash((call, &own.exceptions, own.atomic)))
        });
        Some(hash((rules, bound?)))
    };
    let (mut known, settings) = (HashMap::new(), hash(settings) & SETTINGS);
    let key = |test: &Test| {
        let methods = test
            .methods(spec)
            .into_iter()
            .map(|method| *known.entry(method).or_insert_with(|| of_method(method)));
        let methods = methods.collect::<Option<BTreeSet<Key>>>()?;
        Some(
            (hash((shared?, test.formula_text(spec), test.expected(), methods)) & !SETTINGS)
                | settings,
        )
    };
    bench.selection.tests.iter().map(key).collect()
}

/// What a run has shown.
#[derive(Default)]
pub struct Results {
    pub passed: Vec<Key>,
    /// All that are to run again.
    pub doubtful: HashSet<Key>,
    /// Those of them that found a fault.
    pub failed: Vec<Key>,
}

pub struct History {
    path: PathBuf,
    /// The most recently used first.
    passed: Vec<Key>,
    /// A later release has written it, and it is left as it is.
    is_newer: bool,
}

fn parse(json: &Json) -> Option<Vec<Key>> {
    let keys = json["passed"].as_array().filter(|_| json["version"] == VERSION)?;
    keys.iter().map(|key| Key::from_str_radix(key.as_str()?, 16).ok()).collect()
}

impl History {
    /// A history that cannot be read is empty, and comes with a warning.
    pub fn read(project: &Project) -> (History, Option<Diagnostic>) {
        let path = project.kept(FILE);
        let json: Json = std::fs::read(&path)
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default();
        let (passed, is_newer) =
            (parse(&json), json["version"].as_u64().is_some_and(|version| version > VERSION));
        let warning = (passed.is_none() && path.exists()).then(|| {
            let (what, help) = match is_newer {
                true => ("is from a later release", "upgrade pertinent, or delete the file"),
                false => ("is damaged", "nothing needs doing: this run writes it anew"),
            };
            Diagnostic::new(
                Code::History,
                None,
                format!("`{}` {what}, so every test runs", shown(&path)),
            )
            .help(help)
        });
        (History { path, passed: passed.unwrap_or_default(), is_newer }, warning)
    }

    pub fn exists(project: &Project) -> bool {
        project.kept(FILE).exists()
    }

    pub fn passed(&self) -> HashSet<Key> {
        self.passed.iter().copied().collect()
    }

    /// Brings the stored history up to date, which another shard may have added to since it was first read.
    pub fn record(
        project: &Project,
        Results { passed, doubtful, failed }: Results,
    ) -> Result<(), Diagnostic> {
        let (History { path, passed: earlier, is_newer }, mut seen) =
            (History::read(project).0, doubtful);
        if is_newer {
            return Ok(());
        }
        let failed: HashSet<Key> = failed.into_iter().map(|key| key & !SETTINGS).collect();
        let is_trusted = earlier.iter().all(|key| !failed.contains(&(key & !SETTINGS)));
        let keys = passed
            .into_iter()
            .chain(earlier)
            .filter(|&key| is_trusted && seen.insert(key))
            .take(KEPT);
        let json = json!({ "version": VERSION, "passed": keys.map(|key| format!("{key:032x}")).collect::<Json>() });
        project.prepare_to_keep();
        files::write(&path, &format!("{json:#}\n"))
    }
}
