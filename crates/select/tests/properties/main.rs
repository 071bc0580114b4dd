//! Seeded properties of selection, on classes that are generated at random.

mod purposes;

use pertinent_analysis::Offer;
use pertinent_select::{
    Criterion, Hypothesis, Options, Selection, Splitting, Status, cover, default_plan, measure,
    minimize,
};
use pertinent_semantics::{Call, FormulaTest, Model, Picker, Test, Unfolding};
use pertinent_spec::{ObjectId, Spec, Value};
use pertinent_syntax::Sources;

const RELATIONS: [&str; 6] = ["<", "<=", "=", "!=", ">=", ">"];

/// A class with a number, a list and a flag. Its methods have the same profiles whatever the seed.
fn class(seed: u64) -> String {
    let mut picker = Picker::new(seed, 0);
    let mut pick = |options: &[&str]| (*picker.one_of(options).unwrap()).to_owned();
    let mut axioms = String::new();
    for method in ["up", "up", "down"] {
        let side =
            ["x", "n", "n + x", "n - x", "x % 3", "x / 2", "2 * x", "length (s)", "sum (s) + x"];
        let mut conditions =
            vec![format!("{} {} {}", pick(&side), pick(&RELATIONS), pick(&["n", "4", "7", "25"]))];
        conditions.push(pick(&["true", "x in s", "not x in s", "(b or x > 5)", "x > 0"]));
        let number = pick(&["n + x", "n - x", "x", "n + 1", "if x > n then x else 0"]);
        let list = pick(&["s", "x ' s", "tail (s)", "remove (s, x)", "append (s, n)"]);
        let (conditions, flag) = (conditions.join(" & "), pick(&["b", "not b", "x > 3"]));
        axioms += &format!(
            "{conditions} => {method} (x) : count n, log s, flag b -> count {number}, log {list}, flag {flag};\n"
        );
    }
    format!(
        "Class C; Interface Creation create _ : natural; Methods up _ , down _ , get _ , top _ : natural;
         Body Places count : natural; log : list (natural); flag : boolean; Initial log []; flag false;
         Axioms create (n) : -> count n; {axioms} get (n) : ?count n; top (x) : ?log x ' s;
         Where n, x : natural; s : list (natural); b : boolean; End C;"
    )
}

fn load(text: &str) -> Spec {
    let mut sources = Sources::default();
    let file = sources.add("c.coopn", text);
    let (spec, diagnostics) = Spec::load(sources, &[file]);
    assert!(diagnostics.is_empty(), "{diagnostics:?}\n{text}");
    spec
}

fn options(spec: &Spec, seed: u64) -> Options {
    Options {
        focus: spec.concrete_classes().collect(),
        offer: Offer::everything(spec),
        seed,
        max_calls: 600,
        observing: Default::default(),
    }
}

fn under(spec: &mut Spec, constraint: &str, splitting: &Splitting) -> Selection {
    let (file, options) = (spec.sources.add("where", constraint), options(spec, 0));
    let hypothesis = Hypothesis::read(spec, spec.sources.whole(file), &options.focus).unwrap();
    let mut tests = Vec::new();
    let sink = &mut |test| {
        tests.push(test);
        Ok(())
    };
    let selection = hypothesis
        .select(&Model::new(spec, Default::default()), &options, splitting, sink)
        .unwrap();
    Selection { tests, ..selection }
}

fn passes(model: &Model, test: &Test) -> bool {
    test.conforms(model).unwrap()
}

/// The creation and some more calls, with small random arguments.
fn random_calls(spec: &Spec, picker: &mut Picker, methods: &[&str]) -> Vec<Call> {
    let call = |name: &&str| Call {
        object: ObjectId(0),
        method: spec.methods.ids().find(|&method| spec.methods[method].name == *name).unwrap(),
        arguments: vec![Value::Small(picker.below(30) as i64)],
    };
    ["create"].iter().chain(methods).map(call).collect()
}

#[test]
fn the_concrete_step_confirms_all_that_the_symbolic_step_proposes() {
    for seed in 0..6 {
        let spec = load(&class(seed));
        let model = Model::new(&spec, Default::default());
        let selection = default_plan(&model, &options(&spec, seed)).unwrap();
        assert_eq!(selection.disagreements, Vec::<String>::new(), "{}", class(seed));
        assert!(selection.tests.iter().all(|test| passes(&model, test)), "{}", class(seed));
        assert!(
            (1..=600)
                .contains(&selection.tests.iter().map(|test| test.calls().count()).sum::<usize>())
        );
    }
}

#[test]
fn no_goal_that_is_called_infeasible_can_be_reached() {
    let mut infeasible = 0;
    for seed in 0..40 {
        let spec = load(&class(seed));
        let (model, focus, mut picker) =
            (Model::new(&spec, Default::default()), options(&spec, 0).focus, Picker::new(seed, 1));
        let tests: Vec<Test> = (0..150)
            .map(|_| {
                let methods: Vec<&str> =
                    (0..3).map(|_| *picker.one_of(&["up", "down"]).unwrap()).collect();
                FormulaTest::of_calls(
                    random_calls(&spec, &mut picker, &methods)
                        .into_iter()
                        .map(|call| (call, true))
                        .collect(),
                    vec!["c".into()],
                )
                .into()
            })
            .collect();
        // Measuring marks a goal as covered even if it was called infeasible.
        let claimed = measure(&model, &focus, &[]).count(None, Status::Infeasible);
        assert_eq!(
            measure(&model, &focus, &tests).count(None, Status::Infeasible),
            claimed,
            "{}",
            class(seed)
        );
        infeasible += claimed;
    }
    assert!(infeasible > 0);
}

#[test]
fn every_run_of_a_form_lies_in_a_subdomain_that_has_a_test() {
    for seed in 0..40 {
        let mut spec = load(&class(seed));
        let selection = under(
            &mut spec,
            "shape(f, <c.create(v0)> <c.up(v1)> <c.down(v2)> <c.up(v3)> T)",
            &Splitting::default(),
        );
        let model = Model::new(&spec, Default::default());
        assert_eq!(selection.coverage.tally.unwrap().unresolved, 0, "{}", class(seed));
        assert!(selection.tests.iter().all(|test| passes(&model, test)), "{}", class(seed));

        // The sequences of axioms that some calls can fire, each as far as it goes.
        let paths = |calls: Vec<Call>| {
            let (mut open, mut ended) =
                (vec![(model.engine().start().unwrap().remove(0), Vec::new())], Vec::new());
            for call in &calls {
                for (state, path) in std::mem::take(&mut open) {
                    let firings = model.perform(&state, call).unwrap().firings;
                    ended.extend(firings.is_empty().then(|| path.clone()));
                    open.extend(
                        firings
                            .into_iter()
                            .map(|firing| (firing.state, [path.clone(), firing.fired].concat())),
                    );
                }
            }
            ended.into_iter().chain(open.into_iter().map(|(_, path)| path))
        };
        let tested: Vec<_> = selection
            .tests
            .iter()
            .flat_map(|test| paths(test.calls().cloned().collect()))
            .collect();
        let mut picker = Picker::new(seed, 2);
        for _ in 0..200 {
            let calls = random_calls(&spec, &mut picker, &["up", "down", "up"]);
            assert!(
                paths(calls.clone()).all(|path| tested.contains(&path)),
                "{calls:?}\n{}",
                class(seed)
            );
        }
    }
}

#[test]
fn unfolding_and_boundaries_only_add_tests_that_are_right() {
    for seed in 0..20 {
        let mut spec = load(&class(seed));
        let constraint = "f = <c.create(v)> g & positive-sequence(g) & nb-events(g) = 2";
        let plain = under(&mut spec, constraint, &Splitting::default());
        let fine = under(
            &mut spec,
            constraint,
            &Splitting {
                unfolding: Unfolding { depth: 2, operations: Vec::new() },
                boundaries: true,
            },
        );
        let model = Model::new(&spec, Default::default());
        assert!(fine.tests.len() > plain.tests.len());
        assert!(fine.tests.iter().all(|test| passes(&model, test)), "{}", class(seed));
        assert_eq!(fine.coverage.tally.unwrap().examples, Vec::<String>::new(), "{}", class(seed));
    }
}

#[test]
fn a_tour_is_true_of_its_specification() {
    for seed in 0..2 {
        let spec = load(&class(seed));
        let model = Model::new(&spec, Default::default());
        let selection = cover(&model, &options(&spec, seed), Criterion::Switch(0)).unwrap();
        assert!(
            !selection.tests.is_empty()
                && selection.tests.iter().all(|test| test.expected() && passes(&model, test))
        );
    }
}

/// The text with one relation or operator changed, for each that it has.
fn mutants(text: &str) -> Vec<String> {
    let swaps = [
        (" < ", " <= "),
        (" <= ", " < "),
        (" > ", " >= "),
        (" >= ", " = "),
        (" = ", " != "),
        (" != ", " = "),
        (" + ", " - "),
        (" - ", " + "),
    ];
    let each = |(old, new): (&str, &str)| {
        text.match_indices(old)
            .map(|(at, _)| format!("{}{new}{}", &text[..at], &text[at + old.len()..]))
            .collect::<Vec<_>>()
    };
    swaps.into_iter().flat_map(each).collect()
}

#[test]
fn minimising_changes_no_verdict_on_mutated_specifications() {
    // Events with their values written out repeat from test to test, so that many tests follow from others.
    let constraints = [
        "f = <c.create(4)> g & nb-events(g) <= 2 & only(g, {up, get})",
        "f = <c.create(4)> T | g | <c.up(7)> h & nb-events(g) <= 1 & nb-events(h) <= 1 & only(h, {down, get})",
        "f = not <c.create(4)> (g and not <c.up(5)> h) & nb-events(g) <= 1 & nb-events(h) <= 1",
    ];
    let (mut dropped, mut killed, mut survived) = (0, 0, 0);
    for (seed, constraint) in (0..12).zip(constraints.iter().cycle()) {
        let text = class(seed);
        let tests = under(&mut load(&text), constraint, &Splitting::default()).tests;
        let formulas = tests.iter().filter_map(Test::as_formula).cloned().collect();
        let kept: Vec<Test> = minimize(formulas).into_iter().map(Test::from).collect();
        assert!(kept.iter().all(|test| tests.contains(test)));
        dropped += tests.len() - kept.len();
        for mutant in mutants(&text).into_iter().chain((100..106).map(class)) {
            let spec = load(&mutant);
            let model = Model::new(&spec, Default::default());
            let verdict = tests.iter().all(|test| passes(&model, test));
            assert_eq!(
                kept.iter().all(|test| passes(&model, test)),
                verdict,
                "{constraint}\n{mutant}"
            );
            *if verdict { &mut survived } else { &mut killed } += 1;
        }
    }
    assert!(
        dropped > 100 && killed > 20 && survived > 20,
        "{dropped} dropped, {killed} killed, {survived} survived"
    );
}

/// No method shows a place. Five strikes in a row bar the door until it is cleared, and the third bar is for good.
const DOOR: &str = "Class Door; Interface Methods open _ : integer; clear; knock; answer;
    Body Places strikes, bars : integer; barred : boolean; knocks : natural;
    Initial strikes 0; bars 0; barred false; knocks 0;
    Axioms
      x = 4711 & b < 3 => open (x) : ?barred false, strikes s, bars b -> strikes 0, bars 0;
      x != 4711 & b < 3 & s < 4 => open (x) : ?barred false, ?bars b, strikes s -> strikes s + 1;
      x != 4711 & b < 3 & s >= 4 => open (x) : barred false, bars b, strikes s -> barred true, bars b + 1, strikes 0;
      clear : barred true -> barred false;
      k < 9 => knock : knocks k -> knocks k + 1;
      answer : knocks k -> knocks 0;
    End Door;";

#[test]
fn the_default_plan_exposes_wrong_resets_of_hidden_places() {
    let not_reset = DOOR.replace("-> strikes 0, bars 0", "-> strikes 0, bars b");
    let below_zero =
        DOOR.replace("knocks : natural", "knocks : integer").replace("-> knocks 0", "-> knocks -1");
    let (spec, wrong) = (load(DOOR), [not_reset, below_zero].map(|text| load(&text)));
    for seed in 0..8 {
        let options = Options { max_calls: 900, ..options(&spec, seed) };
        let tests = default_plan(&Model::new(&spec, Default::default()), &options).unwrap().tests;
        for (at, wrong) in wrong.iter().enumerate() {
            let model = Model::new(wrong, Default::default());
            assert!(
                !tests.iter().all(|test| passes(&model, test)),
                "seed {seed} misses fault {at}"
            );
        }
    }
}
