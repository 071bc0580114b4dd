//! Seeded properties of synthesis and of the four relations, on small random systems.

mod random;
mod running;

use pertinent_purpose::{Purpose, Reference, Synthesis, Way};
use pertinent_reactive::cover::{TourCriterion, cover};
use pertinent_reactive::{Budget, GraphTest, Mark, SILENCE, Synthesiser, System, case};
use pertinent_syntax::Sources;

use random::{Dice, Model, sequences};

fn synthesiser(system: &System) -> Synthesiser<'_> {
    Synthesiser { system, budget: Budget::DEFAULT }
}

fn trace(events: &[&str]) -> GraphTest {
    GraphTest::trace(events.iter().map(|&event| event.into()), true)
}

/// Do the events meet the purpose? Silence counts only for a purpose that names it.
fn meets(events: &[&str], purpose: &Purpose) -> bool {
    let seen = events.iter().filter(|&&event| event != SILENCE || purpose.name.contains(SILENCE));
    purpose.is_met_by(seen, |pattern, event| pattern.matches_label(event))
}

/// A random system and a random purpose for each of the first seeds.
fn cases(count: u64) -> impl Iterator<Item = (u64, Model, Purpose)> {
    (0..count).map(|seed| {
        let mut dice = Dice::new(seed);
        (seed, dice.model(), dice.purpose())
    })
}

#[test]
fn the_relations_obey_their_laws_and_agree_with_a_naive_account() {
    let traces = sequences(3);
    let mut refining = 0;
    for (seed, model, purpose) in cases(200) {
        let system = model.system();
        let reference = synthesiser(&system);
        let is_consistent = reference.consistent(&purpose).unwrap().unwrap();
        for events in &traces {
            let test = trace(events);
            let conforms = reference.conforms(&test).unwrap();
            let weakly = reference.weakly_refines(&test, &purpose).unwrap();
            assert_eq!(
                (conforms, weakly),
                (model.has(events), meets(events, &purpose)),
                "seed {seed}: {events:?}"
            );

            let amended = reference.amended(&test);
            assert!(
                amended.iter().all(|amended| model.has(&amended.events())),
                "seed {seed}: {events:?}"
            );
            assert!(!conforms || amended.as_ref() == Some(&test), "seed {seed}: {events:?}");

            let refines = reference.refines(&test, &purpose).unwrap();
            assert_eq!(refines, conforms && weakly && is_consistent, "seed {seed}: {events:?}");
            if refines {
                refining += 1;
            }
        }
    }
    assert!(refining > 500, "{refining}");
}

#[test]
fn the_shortest_test_is_as_short_as_any() {
    let traces = sequences(4);
    for (seed, model, purpose) in cases(300) {
        let least =
            traces.iter().find(|events| meets(events, &purpose) && model.has(events)).map(Vec::len);
        let found =
            synthesiser(&model.system()).test(&purpose, Way::Shortest, 0).found(&purpose).ok();
        assert_eq!(
            found.map(|test| test.events().len()).filter(|&length| length <= 4),
            least,
            "seed {seed}"
        );
    }
}

#[test]
fn each_way_gives_a_test_that_refines_and_survives_its_file() {
    let mut lengths = [0; 3];
    for (seed, model, purpose) in cases(1_000) {
        let system = model.system();
        let reference = synthesiser(&system);
        for (way, length) in [Way::Shortest, Way::Random, Way::Graph].into_iter().zip(&mut lengths)
        {
            let Synthesis::Found(test) = reference.test(&purpose, way, seed) else {
                assert_eq!(reference.consistent(&purpose).unwrap(), Some(false), "seed {seed}");
                continue;
            };
            *length += test.events().len();

            let mut text = Vec::new();
            let mut sources = Sources::default();
            let mut warnings = Vec::new();
            case::write(&reference.completed(test.clone()).unwrap(), &mut text).unwrap();
            let file = sources.add("case.aut", str::from_utf8(&text).unwrap());
            let (stored, _) = case::read(&sources, file, &mut warnings).unwrap();
            assert_eq!((stored.events(), warnings), (test.events(), Vec::new()), "seed {seed}");
            assert!(
                [test, stored].iter().all(|test| reference.refines(test, &purpose).unwrap()),
                "seed {seed}"
            );
        }
    }
    assert!(lengths[0] > 500 && lengths[1] > lengths[0] && lengths[2] == lengths[0], "{lengths:?}");
}

#[test]
fn a_complete_graph_passes_exactly_the_traces_that_first_meet_the_purpose() {
    let traces = sequences(3);
    for (seed, model, purpose) in cases(200) {
        let Synthesis::Found(graph) = synthesiser(&model.system()).test(&purpose, Way::Graph, 0)
        else {
            continue;
        };
        for events in traces.iter().filter(|events| !events.is_empty()) {
            let step = |node, event: &&str| {
                Some(graph.steps(node).iter().find(|step| *step.label == **event)?.to)
            };
            let passes =
                events.iter().try_fold(0, step).is_some_and(|end| graph.mark(end) == Mark::Pass);
            let is_first = meets(events, &purpose) && !meets(&events[..events.len() - 1], &purpose);
            assert_eq!(passes, is_first && model.has(events), "seed {seed}: {events:?}");
        }
    }
}

#[test]
fn tours_are_the_tests_of_their_purposes_and_take_every_transition() {
    for (seed, model, _) in cases(400) {
        let system = model.system();
        for criterion in [TourCriterion::States, TourCriterion::Switch(0), TourCriterion::Switch(1)]
        {
            let cover = cover(&system, criterion, Budget::DEFAULT);
            assert_eq!(cover.unresolved, 0, "seed {seed}");
            let label = |event| system.label(event).unwrap();
            let traces: Vec<Vec<_>> = cover
                .tours
                .iter()
                .map(|tour| tour.test.events().into_iter().map(label).collect())
                .collect();
            assert_eq!(
                cover.reached(&system, |tour| Some(&traces[tour])),
                cover.planned,
                "seed {seed}"
            );
            let mut taken = Vec::new();
            for tour in &cover.tours {
                let purpose = random::purpose(&tour.purpose);
                assert_eq!(
                    synthesiser(&system).test(&purpose, Way::Shortest, 0).found(&purpose).unwrap(),
                    tour.test
                );
                let mut states = model.closure([0].into());
                for event in tour.test.events() {
                    taken.extend(states.iter().map(|&state| (state, event)));
                    states = model.after(&states, event);
                }
            }

            if criterion == TourCriterion::Switch(0) {
                for state in model.reachable() {
                    for (label, _) in model.moves(state).filter(|&(label, _)| label != "i") {
                        assert!(taken.contains(&(state, label)), "seed {seed}");
                    }
                }
            }
        }
    }
}

#[test]
fn a_graph_that_needs_too_many_sets_is_undecided_and_a_trace_needs_none() {
    // The set of states records which of the last eight inputs were `a`.
    let mut model = Model(vec![(0, "?a", 0), (0, "?b", 0), (0, "?a", 1), (8, "!x", 0)]);
    model.0.extend((1..8).flat_map(|from| [(from, "?a", from + 1), (from, "?b", from + 1)]));
    let (system, purpose) = (model.system(), random::purpose("!x"));
    let bounded = Synthesiser { system: &system, budget: Budget(200) };
    assert!(matches!(bounded.test(&purpose, Way::Graph, 0), Synthesis::Undecided(_)));
    let shortest = bounded.test(&purpose, Way::Shortest, 0).found(&purpose).unwrap();
    assert_eq!(shortest.events().len(), 9);
}
