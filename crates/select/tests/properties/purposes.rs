//! The laws between tests, purposes and specifications.

use pertinent_purpose::{Purpose, Reference, Synthesis, Way};
use pertinent_select::purpose::{Aim, Classes, amended, select};
use pertinent_semantics::{Call, FormulaTest, Model, Picker, Test};
use pertinent_spec::{ObjectId, Spec, Value};

use super::{class, load, options};

fn purpose(picker: &mut Picker) -> String {
    let mut pick = |options: &[&str]| (*picker.one_of(options).unwrap()).to_owned();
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
    let joints = [" ... ", " . ", " | ", " . (not up)* . "];
    let (start, end) = (
        pick(&["", "", "^ create . "]),
        pick(&["", "", " avoid down", " avoid up#1", " avoid top(2)"]),
    );
    format!(
        "{start}{}{}{}{}{end}",
        pick(&events),
        pick(&["", "", "+", "{2}"]),
        pick(&joints),
        pick(&events)
    )
}

fn aim(spec: &mut Spec, text: &str) -> Aim {
    let (file, options, mut warnings) =
        (spec.sources.add("purpose", text), options(spec, 0), Vec::new());
    let purpose = Purpose::of_text(&spec.sources, spec.sources.whole(file)).unwrap();
    let aim = Aim::read(spec, purpose, &options, &mut warnings).unwrap();
    assert_eq!(warnings, [], "{text}");
    aim
}

/// Calls with small arguments, each marked as the specification has it, or now and then wrongly.
fn random_test(model: &Model, picker: &mut Picker) -> Test {
    let (spec, mut calls) = (model.spec, Vec::<(Call, bool)>::new());
    for turn in 0..2 + picker.below(4) {
        let name = if turn == 0 {
            "create"
        } else {
            *picker.one_of(&["up", "up", "down", "get", "top"]).unwrap()
        };
        let method = spec.methods.ids().find(|&method| spec.methods[method].name == name).unwrap();
        calls.push((
            Call {
                object: ObjectId(0),
                method,
                arguments: vec![Value::Small(picker.below(9) as i64)],
            },
            true,
        ));
        let happens =
            model.satisfies(&FormulaTest::of_calls(calls.clone(), Vec::new()).formula).unwrap();
        calls[turn].1 = happens != (turn > 0 && picker.one_in(12));
    }
    FormulaTest::of_calls(calls, vec!["c".into()]).into()
}

#[test]
fn the_relations_keep_their_laws() {
    let [mut refining, mut only_weakly, mut inconsistent] = [0; 3];
    for seed in 0..10 {
        let (mut spec, mut picker) = (load(&class(seed)), Picker::new(seed, 2));
        let aims = [(); 3].map(|()| aim(&mut spec, &purpose(&mut picker)));
        let (model, options) = (Model::new(&spec, Default::default()), options(&spec, seed));
        let tests: Vec<Test> = (0..80).map(|_| random_test(&model, &mut picker)).collect();
        let classes = Classes { model: &model, options: &options };
        for aim in &aims {
            let (name, synthesis) = (&aim.purpose.name, classes.synthesise(aim).unwrap());
            let found = if let Synthesis::Found(test) = &synthesis { Some(test) } else { None };
            inconsistent += usize::from(matches!(synthesis, Synthesis::Inconsistent(_)));
            assert!(found.is_none_or(|test| classes.refines(test, aim).unwrap()), "{name}");
            for test in tests.iter().chain(found) {
                let about = || {
                    format!(
                        "{name}\n{}, {}\n{}",
                        test.formula_text(&spec),
                        test.expected(),
                        class(seed)
                    )
                };
                let (conforms, weakly) =
                    (classes.conforms(test).unwrap(), classes.weakly_refines(test, aim).unwrap());
                if classes.refines(test, aim).unwrap() {
                    refining += 1;
                    assert!(conforms && weakly, "{}", about());
                    let shortest = found.unwrap_or_else(|| panic!("it is consistent: {}", about()));
                    assert!(shortest.calls().count() <= test.calls().count(), "{}", about());
                } else if conforms && weakly {
                    // The converse fails only where a test does not show what the purpose asks about.
                    only_weakly += 1;
                    assert!(
                        name.contains('#') || name.contains("refused") || !test.expected(),
                        "{}",
                        about()
                    );
                }
            }
        }
    }
    assert!(
        refining > 100 && only_weakly > 0 && inconsistent > 0,
        "{refining} {only_weakly} {inconsistent}"
    );
}

#[test]
fn random_tests_and_graphs_refine_their_purpose() {
    for seed in 0..3 {
        let mut spec = load(&class(seed));
        let aims = [aim(&mut spec, "(up | down) ... get")];
        let (model, options) = (Model::new(&spec, Default::default()), options(&spec, seed));
        let classes = Classes { model: &model, options: &options };
        for (way, least) in [(Way::Random, 1), (Way::Graph, 2)] {
            let tests = select(&model, &options, &aims, way).unwrap().tests;
            assert!(
                tests.len() >= least
                    && tests.iter().all(|test| classes.refines(test, &aims[0]).unwrap()),
                "{seed}"
            );
        }
    }
}

#[test]
fn an_amended_test_conforms_and_makes_the_same_calls() {
    for seed in 0..10 {
        let (before, after, mut picker) =
            (load(&class(seed)), load(&class(seed + 100)), Picker::new(seed, 3));
        let (old, new) =
            (Model::new(&before, Default::default()), Model::new(&after, Default::default()));
        for test in (0..30).map(|_| random_test(&old, &mut picker)) {
            let amended = amended(&new, &test).unwrap();
            assert!(amended.conforms(&new).unwrap());
            // It ends at a call that is now refused.
            let (kept, all) = (amended.methods(&after), test.methods(&before));
            assert!(if amended.expected() == test.expected() {
                kept == all
            } else {
                all.starts_with(&kept)
            });
        }
    }
}
