//! Works out the key under which the history records that a test has passed.
//!
//! A key is a hash of the test and of all that its outcome rests on. That is the axioms and
//! equations that it can reach, its calls in the binding, the code that those calls can run, and
//! the tools and libraries around that code. Where any of those is not known, the test has no key,
//! and always runs.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use pertinent_analysis::rules_behind;
use pertinent_binding::{Binding, Template};
use pertinent_drive::Surroundings;
use pertinent_program::Codebase;
use pertinent_semantics::Test;
use pertinent_spec::{ClassId, MethodId, Spec};
use xxhash_rust::xxh3::Xxh3;

use crate::bound_suite::BoundSuite;
use crate::code_diff::codebase;

pub type TestKey = u128;

/// The bits of a key that stand for the flags. The other bits are the same under any flags, so that
/// a failure under some flags can be matched with a pass under others.
const SETTINGS_BITS: TestKey = u32::MAX as TestKey;

pub(super) fn without_settings(key: TestKey) -> TestKey {
    key & !SETTINGS_BITS
}

fn hash(parts: impl Hash) -> u128 {
    let mut hasher = Xxh3::new();
    parts.hash(&mut hasher);
    hasher.digest128()
}

/// The key of each test of a suite. `settings` are the flags that bear on a verdict.
pub fn keys(suite: &BoundSuite, settings: impl Hash) -> Vec<Option<TestKey>> {
    let tests = &suite.selection.tests;
    let Some(surroundings) = suite.program.surroundings() else { return vec![None; tests.len()] };
    let mut hasher = DependencyHasher {
        spec: suite.model.spec,
        binding: &suite.program.binding,
        code: codebase(&suite.program, &surroundings.libraries),
        by_method: HashMap::new(),
    };
    let Some(shared) = hasher.shared_by_all_tests(&surroundings, suite.model.tolerance()) else {
        return vec![None; tests.len()];
    };

    let settings_bits = hash(settings) & SETTINGS_BITS;
    let key = |test| Some(without_settings(hasher.test(test, shared)?) | settings_bits);
    tests.iter().map(key).collect()
}

/// Hashes what tests depend on. Each method gives `None` where some of that is not known.
struct DependencyHasher<'a> {
    spec: &'a Spec,
    binding: &'a Binding,
    /// The program's source, in a language whose source is read.
    code: Option<Codebase>,
    by_method: HashMap<MethodId, Option<u128>>,
}

impl DependencyHasher<'_> {
    /// The hash of the tools, the set-up and the tear-down.
    fn shared_by_all_tests(&self, surroundings: &Surroundings, tolerance: f64) -> Option<u128> {
        let mut fixtures = Vec::new();
        for statement in self.binding.before.iter().chain(&self.binding.after) {
            fixtures.push(self.call(statement.class, &statement.template, statement.definition)?);
        }
        let release = env!("CARGO_PKG_VERSION");
        let imports = &self.binding.imports;
        Some(hash((release, &surroundings.stamp, fixtures, imports, tolerance.to_bits())))
    }

    fn test(&mut self, test: &Test, shared: u128) -> Option<u128> {
        let mut methods = BTreeSet::new();
        for method in test.methods(self.spec) {
            if !self.by_method.contains_key(&method) {
                self.by_method.insert(method, self.method(method));
            }
            methods.insert(self.by_method[&method]?);
        }
        Some(hash((shared, test.formula_text(self.spec), test.expected(), methods)))
    }

    /// The hash of what the specification says of a method, and of how it is called.
    fn method(&self, method: MethodId) -> Option<u128> {
        let spans = rules_behind(self.spec, method).into_iter();
        let rules: Vec<String> = spans.map(|span| self.spec.sources.excerpt(span)).collect();
        let binding = match self.binding.methods.get(&method) {
            Some(bound) => {
                let class = self.spec.methods[method].class;
                let call = self.call(class, &bound.template, bound.definition)?;
                hash((call, &bound.exceptions, bound.atomic))
            }
            None => 0,
        };
        Some(hash((rules, binding)))
    }

    /// The hash of a call as the driver gets it, and of the code that the call can run.
    fn call(&self, class: ClassId, template: &Template, definition: usize) -> Option<u128> {
        let sent = serde_json::to_string(&self.binding.definitions[definition].value).ok()?;
        let bound_class = self.binding.classes.iter().find(|bound| bound.class == class);
        let fingerprint = match (&self.code, bound_class) {
            (Some(code), Some(bound)) => {
                code.fingerprint(&bound.implementation, &template.to_string())?
            }
            // Where the source is not read, the surroundings hold the whole compiled program.
            _ => 0,
        };
        Some(hash((sent, fingerprint)))
    }
}
