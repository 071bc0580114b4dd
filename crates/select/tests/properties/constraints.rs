//! Properties of selection under a constraint, and of minimising what it selects.

use pertinent_select::{Hypothesis, Selection, Splitting, minimize};
use pertinent_semantics::{Call, Model, Picker, Test, Unfolding};
use pertinent_spec::{AxiomId, Spec};

use super::{all_conform, load, model_of, options, random_calls, random_class};

fn select_where(spec: &mut Spec, constraint: &str, splitting: &Splitting) -> Selection {
    let file = spec.sources.add("where", constraint);
    let options = options(spec, 0);
    let hypothesis = Hypothesis::read(spec, spec.sources.whole(file), &options.focus).unwrap();

    let mut tests = Vec::new();
    let sink = &mut |test| {
        tests.push(test);
        Ok(())
    };
    let selection = hypothesis.select(&model_of(spec), &options, splitting, sink).unwrap();
    Selection { tests, ..selection }
}

/// The sequences of axioms that some calls can fire, each as far as it goes.
fn axiom_paths(model: &Model, calls: &[Call]) -> Vec<Vec<AxiomId>> {
    let start = model.engine().start().unwrap().remove(0);
    let mut open = vec![(start, Vec::new())];
    let mut paths = Vec::new();
    for call in calls {
        for (state, path) in std::mem::take(&mut open) {
            let firings = model.perform(&state, call).unwrap().firings;
            if firings.is_empty() {
                paths.push(path.clone());
            }
            for firing in firings {
                open.push((firing.state, [path.clone(), firing.fired].concat()));
            }
        }
    }
    paths.extend(open.into_iter().map(|(_, path)| path));
    paths
}

#[test]
fn every_run_of_a_form_lies_in_a_subdomain_that_has_a_test() {
    let constraint = "shape(f, <c.create(v0)> <c.up(v1)> <c.down(v2)> <c.up(v3)> T)";
    for seed in 0..40 {
        let text = random_class(seed);
        let mut spec = load(&text);
        let selection = select_where(&mut spec, constraint, &Splitting::default());
        let model = model_of(&spec);
        assert_eq!(selection.coverage.tally.unwrap().unresolved, 0, "{text}");
        assert!(all_conform(&model, &selection.tests), "{text}");

        let mut tested_paths = Vec::new();
        for test in &selection.tests {
            let calls: Vec<Call> = test.calls().cloned().collect();
            tested_paths.extend(axiom_paths(&model, &calls));
        }
        let mut picker = Picker::new(seed, 2);
        for _ in 0..200 {
            let calls = random_calls(&spec, &mut picker, &["up", "down", "up"]);
            for path in axiom_paths(&model, &calls) {
                assert!(tested_paths.contains(&path), "{calls:?}\n{text}");
            }
        }
    }
}

#[test]
fn unfolding_and_boundaries_only_add_tests_that_are_right() {
    let constraint = "f = <c.create(v)> g & positive-sequence(g) & nb-events(g) = 2";
    let unfolding = Unfolding { depth: 2, operations: Vec::new() };
    let finely = Splitting { unfolding, boundaries: true };
    for seed in 0..20 {
        let text = random_class(seed);
        let mut spec = load(&text);
        let plain = select_where(&mut spec, constraint, &Splitting::default());
        let fine = select_where(&mut spec, constraint, &finely);

        assert!(fine.tests.len() > plain.tests.len());
        assert!(all_conform(&model_of(&spec), &fine.tests), "{text}");
        assert_eq!(fine.coverage.tally.unwrap().examples, Vec::<String>::new(), "{text}");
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
    let mut mutants = Vec::new();
    for (old, new) in swaps {
        for (offset, _) in text.match_indices(old) {
            mutants.push(format!("{}{new}{}", &text[..offset], &text[offset + old.len()..]));
        }
    }
    mutants
}

#[test]
fn minimising_changes_no_verdict_on_mutated_specifications() {
    // Events with their values written out repeat from test to test, so that many tests follow from
    // others.
    let constraints = [
        "f = <c.create(4)> g & nb-events(g) <= 2 & only(g, {up, get})",
        "f = <c.create(4)> T | g | <c.up(7)> h & nb-events(g) <= 1 & nb-events(h) <= 1 \
         & only(h, {down, get})",
        "f = not <c.create(4)> (g and not <c.up(5)> h) & nb-events(g) <= 1 & nb-events(h) <= 1",
    ];
    let [mut dropped, mut killed, mut survived] = [0; 3];
    for (seed, constraint) in (0..12).zip(constraints.iter().cycle()) {
        let text = random_class(seed);
        let tests = select_where(&mut load(&text), constraint, &Splitting::default()).tests;
        let formulas = tests.iter().filter_map(Test::as_formula).cloned().collect();
        let kept: Vec<Test> = minimize(formulas).into_iter().map(Test::from).collect();
        assert!(kept.iter().all(|test| tests.contains(test)));
        dropped += tests.len() - kept.len();

        for mutant in mutants(&text).into_iter().chain((100..106).map(random_class)) {
            let spec = load(&mutant);
            let model = model_of(&spec);
            let survives = all_conform(&model, &tests);
            assert_eq!(all_conform(&model, &kept), survives, "{constraint}\n{mutant}");
            if survives {
                survived += 1;
            } else {
                killed += 1;
            }
        }
    }

    // The property says nothing unless tests were dropped and both verdicts occurred.
    assert!(
        dropped > 100 && killed > 20 && survived > 20,
        "{dropped} dropped, {killed} killed, {survived} survived"
    );
}
