//! The laws between tests, purposes and specifications.

use pertinent_purpose::{Purpose, Reference, Synthesis, Way};
use pertinent_select::purpose::{ClassPurpose, ClassReference, amended, select};
use pertinent_semantics::{Call, FormulaTest, Model, Picker, Test};
use pertinent_spec::Spec;

use super::{load, model_of, options, pick, random_call, random_class};

/// The text of a purpose with two events, for any random class.
fn random_purpose(picker: &mut Picker) -> String {
    let events = [
        "up",
        "down",
        "up#1",
        "up#2(> 3)",
        "down(x)",
        "up(x)",
        "get(4)",
        "top",
        "refused up",
        "refused top",
        "_",
    ];
    let start = pick(picker, &["", "", "^ create . "]);
    let avoidance = pick(picker, &["", "", " avoid down", " avoid up#1", " avoid top(2)"]);
    let first = pick(picker, &events);
    let repetition = pick(picker, &["", "", "+", "{2}"]);
    let connective = pick(picker, &[" ... ", " . ", " | ", " . (not up)* . "]);
    let second = pick(picker, &events);
    format!("{start}{first}{repetition}{connective}{second}{avoidance}")
}

fn read_purpose(spec: &mut Spec, text: &str) -> ClassPurpose {
    let file = spec.sources.add("purpose", text);
    let automaton = Purpose::of_text(&spec.sources, spec.sources.whole(file)).unwrap();
    let options = options(spec, 0);
    let mut warnings = Vec::new();
    let purpose = ClassPurpose::read(spec, automaton, &options, &mut warnings).unwrap();
    assert_eq!(warnings, [], "{text}");
    purpose
}

/// Calls with small arguments. Each is marked as happening or as refused, as the specification has
/// it, or now and then wrongly.
fn random_test(model: &Model, picker: &mut Picker) -> Test {
    let mut calls: Vec<(Call, bool)> = Vec::new();
    let length = 2 + picker.below(4);
    for position in 0..length {
        let name = if position == 0 {
            "create"
        } else {
            pick(picker, &["up", "up", "down", "get", "top"])
        };
        calls.push((random_call(model.spec, picker, name, 9), true));

        let formula = FormulaTest::of_calls(calls.clone(), Vec::new()).formula;
        let happens = model.satisfies(&formula).unwrap();
        let is_marked_wrongly = position > 0 && picker.one_in(12);
        calls[position].1 = if is_marked_wrongly { !happens } else { happens };
    }
    FormulaTest::of_calls(calls, vec!["c".into()]).into()
}

/// How often each case of the laws has occurred, to show that they were not checked vacuously.
#[derive(Debug, Default)]
struct CaseCounts {
    refining: usize,
    only_weakly_refining: usize,
    inconsistent: usize,
}

/// Checks the laws for one purpose, on some tests and on the one that is synthesised for it.
fn check_laws(
    classes: &ClassReference,
    purpose: &ClassPurpose,
    tests: &[Test],
    class: &str,
    counts: &mut CaseCounts,
) {
    let name = &purpose.automaton.name;
    let synthesised = match classes.synthesise(purpose).unwrap() {
        Synthesis::Found(test) => {
            assert!(classes.refines(&test, purpose).unwrap(), "{name}");
            Some(test)
        }
        Synthesis::Inconsistent(_) => {
            counts.inconsistent += 1;
            None
        }
        Synthesis::Undecided(_) => None,
    };

    for test in tests.iter().chain(&synthesised) {
        let formula = test.formula_text(classes.model.spec);
        let case = format!("{name}\n{formula}, {}\n{class}", test.expected());
        let conforms_and_weakly_refines =
            classes.conforms(test).unwrap() && classes.weakly_refines(test, purpose).unwrap();
        if classes.refines(test, purpose).unwrap() {
            counts.refining += 1;
            assert!(conforms_and_weakly_refines, "{case}");
            let Some(shortest) = &synthesised else { panic!("it is consistent: {case}") };
            assert!(shortest.calls().count() <= test.calls().count(), "{case}");
        } else if conforms_and_weakly_refines {
            // The converse fails only where a test does not show what the purpose asks about.
            counts.only_weakly_refining += 1;
            let names_axiom_or_refusal = name.contains('#') || name.contains("refused");
            assert!(names_axiom_or_refusal || !test.expected(), "{case}");
        }
    }
}

#[test]
fn the_relations_keep_their_laws() {
    let mut counts = CaseCounts::default();
    for seed in 0..10 {
        let text = random_class(seed);
        let mut spec = load(&text);
        let mut picker = Picker::new(seed, 2);
        let purposes = [(); 3].map(|()| read_purpose(&mut spec, &random_purpose(&mut picker)));
        let model = model_of(&spec);
        let tests: Vec<Test> = (0..80).map(|_| random_test(&model, &mut picker)).collect();

        let classes = ClassReference { model: &model, options: &options(&spec, seed) };
        for purpose in &purposes {
            check_laws(&classes, purpose, &tests, &text, &mut counts);
        }
    }
    assert!(
        counts.refining > 100 && counts.only_weakly_refining > 0 && counts.inconsistent > 0,
        "{counts:?}"
    );
}

#[test]
fn random_tests_and_graphs_refine_their_purpose() {
    for seed in 0..3 {
        let mut spec = load(&random_class(seed));
        let purpose = read_purpose(&mut spec, "(up | down) ... get");
        let model = model_of(&spec);
        let options = options(&spec, seed);
        let classes = ClassReference { model: &model, options: &options };

        for (way, fewest_tests) in [(Way::Random, 1), (Way::Graph, 2)] {
            let tests =
                select(&model, &options, std::slice::from_ref(&purpose), way).unwrap().tests;
            assert!(tests.len() >= fewest_tests, "{seed}");
            assert!(tests.iter().all(|test| classes.refines(test, &purpose).unwrap()), "{seed}");
        }
    }
}

#[test]
fn an_amended_test_conforms_and_makes_the_same_calls() {
    for seed in 0..10 {
        let old_spec = load(&random_class(seed));
        let new_spec = load(&random_class(seed + 100));
        let old_model = model_of(&old_spec);
        let new_model = model_of(&new_spec);
        let mut picker = Picker::new(seed, 3);
        for _ in 0..30 {
            let test = random_test(&old_model, &mut picker);
            let amended = amended(&new_model, &test).unwrap();
            assert!(amended.conforms(&new_model).unwrap());

            let old_methods = test.methods(&old_spec);
            let new_methods = amended.methods(&new_spec);
            if amended.expected() == test.expected() {
                assert_eq!(new_methods, old_methods);
            } else {
                // It may end at a call that is now refused.
                assert!(old_methods.starts_with(&new_methods));
            }
        }
    }
}
