//! Properties of the default plan, of its proofs of infeasibility, and of covering tours.

use pertinent_select::{Criterion, GoalStatus, SelectionOptions, cover, default_plan, measure};
use pertinent_semantics::{FormulaTest, Picker, Test};
use pertinent_spec::Spec;

use super::{all_conform, load, model_of, options, pick, random_calls, random_class};

#[test]
fn the_concrete_step_confirms_all_that_the_symbolic_step_proposes() {
    for seed in 0..6 {
        let text = random_class(seed);
        let spec = load(&text);
        let model = model_of(&spec);
        let options = options(&spec, seed);
        let selection = default_plan(&model, &options).unwrap();

        assert_eq!(selection.disagreements, Vec::<String>::new(), "{text}");
        assert!(all_conform(&model, &selection.tests), "{text}");
        let calls = selection.tests.iter().flat_map(Test::calls).count();
        assert!((1..=options.max_calls).contains(&calls));
    }
}

/// A test that creates an object and changes it three times, whether or not it can.
fn random_changes(spec: &Spec, picker: &mut Picker) -> Test {
    let methods = [(); 3].map(|()| pick(picker, &["up", "down"]));
    let calls = random_calls(spec, picker, &methods).into_iter().map(|call| (call, true));
    FormulaTest::of_calls(calls.collect(), vec!["c".into()]).into()
}

#[test]
fn no_goal_that_is_called_infeasible_can_be_reached() {
    let mut infeasible_in_all = 0;
    for seed in 0..40 {
        let text = random_class(seed);
        let spec = load(&text);
        let model = model_of(&spec);
        let focus = options(&spec, 0).focus;
        let mut picker = Picker::new(seed, 1);
        let tests: Vec<Test> = (0..150).map(|_| random_changes(&spec, &mut picker)).collect();

        // Measuring marks a goal as covered even if it was called infeasible.
        let infeasible_after =
            |tests| measure(&model, &focus, tests).count(None, GoalStatus::Infeasible);
        let claimed = infeasible_after(&[]);
        assert_eq!(infeasible_after(&tests), claimed, "{text}");
        infeasible_in_all += claimed;
    }
    assert!(infeasible_in_all > 0);
}

#[test]
fn a_tour_is_true_of_its_specification() {
    for seed in 0..2 {
        let spec = load(&random_class(seed));
        let model = model_of(&spec);
        let tests = cover(&model, &options(&spec, seed), Criterion::Switch(0)).unwrap().tests;

        assert!(!tests.is_empty());
        assert!(tests.iter().all(Test::expected));
        assert!(all_conform(&model, &tests));
    }
}

/// No method shows a place. Five strikes in a row bar the door until it is cleared, and the third
/// bar is for good.
const DOOR: &str = "Class Door; Interface Methods open _ : integer; clear; knock; answer;
    Body Places strikes, bars : integer; barred : boolean; knocks : natural;
    Initial strikes 0; bars 0; barred false; knocks 0;
    Axioms
      x = 4711 & b < 3 => open (x) : ?barred false, strikes s, bars b -> strikes 0, bars 0;
      x != 4711 & b < 3 & s < 4 => open (x) : ?barred false, ?bars b, strikes s -> strikes s + 1;
      x != 4711 & b < 3 & s >= 4 => open (x) :
        barred false, bars b, strikes s -> barred true, bars b + 1, strikes 0;
      clear : barred true -> barred false;
      k < 9 => knock : knocks k -> knocks k + 1;
      answer : knocks k -> knocks 0;
    End Door;";

#[test]
fn the_default_plan_exposes_wrong_resets_of_hidden_places() {
    let not_reset = DOOR.replace("-> strikes 0, bars 0", "-> strikes 0, bars b");
    let below_zero =
        DOOR.replace("knocks : natural", "knocks : integer").replace("-> knocks 0", "-> knocks -1");
    let faulty = [("not reset", load(&not_reset)), ("below zero", load(&below_zero))];

    let spec = load(DOOR);
    for seed in 0..8 {
        let options = SelectionOptions { max_calls: 900, ..options(&spec, seed) };
        let tests = default_plan(&model_of(&spec), &options).unwrap().tests;
        for (fault, faulty_spec) in &faulty {
            assert!(!all_conform(&model_of(faulty_spec), &tests), "seed {seed} misses `{fault}`");
        }
    }
}
