//! Seeded properties of selection, on classes that are generated at random.
//!
//! This file generates the classes and has the helpers. Each module tests one group of strategies.

mod constraints;
mod plan;
mod purposes;

use pertinent_analysis::TestScope;
use pertinent_select::SelectionOptions;
use pertinent_semantics::{Call, Model, Picker, Test};
use pertinent_spec::{ObjectId, Spec, Value};
use pertinent_syntax::Sources;

/// The text of a class with a number, a list and a flag. Its methods have the same signatures
/// whatever the seed, so a test of one such class can be evaluated on any other.
fn random_class(seed: u64) -> String {
    let mut picker = Picker::new(seed, 0);
    let axioms = ["up", "up", "down"].map(|method| random_axiom(&mut picker, method)).join("\n");
    format!(
        "Class C;
         Interface Creation create _ : natural; Methods up _ , down _ , get _ , top _ : natural;
         Body Places count : natural; log : list (natural); flag : boolean;
         Initial log []; flag false;
         Axioms create (n) : -> count n; {axioms} get (n) : ?count n; top (x) : ?log x ' s;
         Where n, x : natural; s : list (natural); b : boolean; End C;"
    )
}

/// An axiom with a comparison and one more condition, which writes all three places.
fn random_axiom(picker: &mut Picker, method: &str) -> String {
    let left_sides =
        ["x", "n", "n + x", "n - x", "x % 3", "x / 2", "2 * x", "length (s)", "sum (s) + x"];
    let left = pick(picker, &left_sides);
    let relation = pick(picker, &["<", "<=", "=", "!=", ">=", ">"]);
    let right = pick(picker, &["n", "4", "7", "25"]);
    let condition = pick(picker, &["true", "x in s", "not x in s", "(b or x > 5)", "x > 0"]);

    let count = pick(picker, &["n + x", "n - x", "x", "n + 1", "if x > n then x else 0"]);
    let log = pick(picker, &["s", "x ' s", "tail (s)", "remove (s, x)", "append (s, n)"]);
    let flag = pick(picker, &["b", "not b", "x > 3"]);
    format!(
        "{left} {relation} {right} & {condition} => {method} (x) : \
         count n, log s, flag b -> count {count}, log {log}, flag {flag};"
    )
}

fn pick<'a>(picker: &mut Picker, choices: &[&'a str]) -> &'a str {
    picker.one_of(choices).unwrap()
}

fn load(text: &str) -> Spec {
    let mut sources = Sources::default();
    let file = sources.add("c.coopn", text);
    let (spec, diagnostics) = Spec::load(sources, &[file]);
    assert!(diagnostics.is_empty(), "{diagnostics:?}\n{text}");
    spec
}

fn model_of(spec: &Spec) -> Model<'_> {
    Model::new(spec, Default::default())
}

fn options(spec: &Spec, seed: u64) -> SelectionOptions {
    SelectionOptions {
        focus: spec.concrete_classes().collect(),
        scope: TestScope::everything(spec),
        seed,
        max_calls: 600,
        observing: Default::default(),
    }
}

/// Does every test have the verdict that a specification gives it?
fn all_conform(model: &Model, tests: &[Test]) -> bool {
    tests.iter().all(|test| test.conforms(model).unwrap())
}

/// A call of a method of a random class on its first object, with a random number below `limit`.
fn random_call(spec: &Spec, picker: &mut Picker, name: &str, limit: usize) -> Call {
    let method = spec.methods.ids().find(|&method| spec.methods[method].name == name).unwrap();
    Call { object: ObjectId(0), method, arguments: vec![Value::Small(picker.below(limit) as i64)] }
}

/// The creation and then a call of each of some methods, with small random arguments.
fn random_calls(spec: &Spec, picker: &mut Picker, methods: &[&str]) -> Vec<Call> {
    ["create"].iter().chain(methods).map(|name| random_call(spec, picker, name, 30)).collect()
}
