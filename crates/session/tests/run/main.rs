//! The oracle and the loop, on programs that are functions of this test.

mod fake;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use fake::{Fake, Methods, Object, Outcome};
use pertinent_analysis::TestScope;
use pertinent_drive::Deadline;
use pertinent_oracle::{Halt, RunOptions, Summary, Verdict};
use pertinent_select::{GoalStatus, SelectionOptions, default_plan};
use pertinent_semantics::{Model, Ranges};
use pertinent_session::Progress;
use pertinent_session::run::{Demands, SuiteRun};
use pertinent_spec::Spec;
use pertinent_syntax::Sources;

const TANK: &str = "Class Tank; Interface Methods fill _ , level _ : natural;
    Body Places litres : natural; Initial litres 0;
    Axioms l + n <= 100 => fill (n) : litres l -> litres l + n; level (l) : ?litres l; End Tank;";

/// The program makes up a number for each locker that it rents out.
const LOCKERS: &str = "Class Lockers; Interface Methods rent _ , vacate _ : natural;
    Body Places rented : set (natural); Initial rented {};
    Axioms n < 100000 & not (n in s) => rent (n) : rented s -> rented add (s, n);
      n in s => vacate (n) : rented s -> rented remove (s, n); End Lockers;";

/// The program names a price, and the boundary of `pay` lies at twice that.
const STALL: &str = "Class Stall; Interface Methods quote _ , pay _ : natural;
    Body Places idle; price : natural; Initial idle;
    Axioms p < 100000 => quote (p) : idle -> price p;
      n >= 2 * p => pay (n) : price p -> idle;
    End Stall;";

/// The program chooses a side, and shows it only when it is asked.
const COIN: &str = "Class Coin; Interface Methods toss; side _ : natural; collect;
    Body Places ready; landed : natural; Initial ready;
    Axioms heads: toss : ready -> landed 1; tails: toss : ready -> landed 0;
      side (s) : ?landed s; collect : landed 1 -> ready; End Coin;";

/// Keeps the failures that a run announces as it finds them.
#[derive(Default)]
struct Announcements(Mutex<Vec<String>>);

impl Progress for Announcements {
    fn update(&self, _: Option<(usize, usize)>, _: &dyn Fn() -> String) {}

    fn announce(&self, line: String) {
        self.0.lock().unwrap().push(line);
    }

    fn clear(&self) {}
}

/// How a run departs from the defaults.
#[derive(Default)]
struct Conditions {
    seed: u64,
    more_jobs: usize,
    is_strict: bool,
    interrupt_after: Option<usize>,
}

/// What a test can check of a run.
struct Seen {
    summary: Summary,
    not_reached: Vec<String>,
    /// The methods of each failure's calls.
    failures: Vec<String>,
    shortfalls: Vec<String>,
    announced: Vec<String>,
    exchanges: usize,
}

/// Selects the default plan of a specification, and runs it on a fake program.
fn run(specification: &str, methods: Methods, conditions: Conditions) -> Seen {
    let mut sources = Sources::default();
    let file = sources.add("test.coopn", specification);
    let (spec, diagnostics) = Spec::load(sources, &[file]);
    assert!(diagnostics.iter().all(|diagnostic| !diagnostic.is_error()), "{diagnostics:?}");
    let model = Model::new(&spec, Ranges::default());

    let options = SelectionOptions {
        focus: spec.concrete_classes().collect(),
        scope: TestScope::everything(&spec),
        seed: conditions.seed,
        max_calls: 1_000,
        observing: Default::default(),
    };
    let mut selection = default_plan(&model, &options).unwrap();

    let signal = Arc::new(AtomicBool::new(false));
    let progress = Announcements::default();
    let mut programs: Vec<Fake> =
        (0..=conditions.more_jobs).map(|_| Fake::new(&model, methods)).collect();
    programs[0].interruption = conditions.interrupt_after.map(|calls| (calls, Arc::clone(&signal)));

    let run = SuiteRun {
        model: &model,
        tests: &selection.tests,
        options: RunOptions { shrink: true, max_calls: options.max_calls, repeat: 1 },
        plan: Some(&options),
        demands: Demands {
            every_method: true,
            every_goal: conditions.is_strict,
            left_out: &[],
            is_served: &|_, _| true,
        },
        deadline: &Deadline::new(signal, None),
        progress: &progress,
    };
    let summary = run.on(&mut programs, &mut selection.coverage).unwrap();
    assert!(programs.iter().all(|program| program.open_tests == 0), "a test was not torn down");
    assert!(summary.calls <= options.max_calls);

    let missed =
        selection.coverage.entries.iter().filter(|entry| entry.status == GoalStatus::NotReached);
    let names = |failure: &pertinent_oracle::Failure| {
        let methods = failure.trace.made.iter().map(|made| &spec.methods[made.call.method]);
        let names: Vec<&str> = methods.map(|method| method.name.as_str()).collect();
        names.join(" ")
    };
    Seen {
        not_reached: missed.map(|entry| entry.description.clone()).collect(),
        failures: summary.failures.iter().map(names).collect(),
        shortfalls: summary.shortfalls.iter().map(ToString::to_string).collect(),
        announced: progress.0.lock().unwrap().clone(),
        exchanges: programs.iter().map(|program| program.exchanges).sum(),
        summary,
    }
}

fn tank(tank: &mut Object, method: &str, inputs: &[i128]) -> Outcome {
    match method {
        "fill" if tank.counter + inputs[0] > 100 => Outcome::Refuses,
        "fill" => {
            tank.counter += inputs[0];
            Outcome::Done
        }
        _ => Outcome::Gives(tank.counter),
    }
}

fn lockers(lockers: &mut Object, method: &str, inputs: &[i128]) -> Outcome {
    if method == "rent" {
        lockers.counter += 7;
        lockers.items.push(50_000 + lockers.counter);
        return Outcome::Gives(50_000 + lockers.counter);
    }
    let Some(position) = lockers.items.iter().position(|&number| number == inputs[0]) else {
        return Outcome::Refuses;
    };
    lockers.items.remove(position);
    Outcome::Done
}

fn stall(stall: &mut Object, method: &str, inputs: &[i128]) -> Outcome {
    match (method, stall.items.first()) {
        ("quote", None) => {
            stall.items.push(4_321);
            Outcome::Gives(4_321)
        }
        ("pay", Some(price)) if inputs[0] >= 2 * price => {
            stall.items.clear();
            Outcome::Done
        }
        _ => Outcome::Refuses,
    }
}

fn coin_that_lands_on(side: i128, coin: &mut Object, method: &str) -> Outcome {
    match (method, coin.items.first()) {
        ("toss", None) => coin.items.push(side),
        ("side", Some(&side)) => return Outcome::Gives(side),
        ("collect", Some(1)) => coin.items.clear(),
        _ => return Outcome::Refuses,
    }
    Outcome::Done
}

#[test]
fn foreseen_calls_travel_together_and_cover_what_was_planned() {
    let seen = run(TANK, tank, Conditions { is_strict: true, ..Conditions::default() });
    assert_eq!(seen.summary.verdict(), Verdict::Pass);
    assert_eq!(seen.not_reached, [""; 0]);
    assert!(
        seen.exchanges * 4 < seen.summary.tests,
        "{} exchanges for {} tests",
        seen.exchanges,
        seen.summary.tests
    );
}

#[test]
fn a_value_that_the_program_has_chosen_is_passed_back_to_it() {
    let never_vacates: Methods = |object, method, inputs| match method {
        "vacate" => Outcome::Refuses,
        _ => lockers(object, method, inputs),
    };
    let vacates_twice: Methods = |object, method, inputs| match lockers(object, method, inputs) {
        Outcome::Refuses if inputs[0] == 50_000 + object.counter && object.counter > 0 => {
            Outcome::Done
        }
        outcome => outcome,
    };
    for seed in 0..5 {
        let with_seed = || Conditions { seed, ..Conditions::default() };
        assert_eq!(run(LOCKERS, lockers, with_seed()).summary.verdict(), Verdict::Pass);
        assert_eq!(run(LOCKERS, never_vacates, with_seed()).failures, ["create rent vacate"]);
        assert_eq!(
            run(LOCKERS, vacates_twice, with_seed()).failures,
            ["create rent vacate vacate"]
        );
    }
}

#[test]
fn a_boundary_that_follows_from_the_programs_choice_is_reached() {
    let wants_more: Methods = |object, method, inputs| match method {
        "pay" if inputs[0] == 8_642 => Outcome::Refuses,
        _ => stall(object, method, inputs),
    };
    for seed in 0..5 {
        let seen = run(STALL, stall, Conditions { seed, ..Conditions::default() });
        assert_eq!(seen.summary.verdict(), Verdict::Pass);
        // Only a price of 0 would lead there.
        assert_eq!(seen.not_reached, ["Stall.pay: argument 1 is 0, the end of its range"]);
        assert_eq!(
            run(STALL, wants_more, Conditions { seed, ..Conditions::default() }).failures,
            ["create quote pay"]
        );
    }
}

#[test]
fn an_axiom_that_the_program_never_chooses_is_not_covered() {
    let always_heads: Methods = |coin, method, _| coin_that_lands_on(1, coin, method);
    let seen = run(COIN, always_heads, Conditions::default());
    assert_eq!(seen.summary.verdict(), Verdict::Pass);
    assert!(
        seen.not_reached.contains(&"Coin.toss (tails) succeeds".to_owned()),
        "{:?}",
        seen.not_reached
    );
    assert!(
        !seen.not_reached.contains(&"Coin.toss (heads) succeeds".to_owned()),
        "{:?}",
        seen.not_reached
    );
    let strictly = run(COIN, always_heads, Conditions { is_strict: true, ..Conditions::default() });
    assert_eq!(strictly.summary.verdict(), Verdict::Undecided);
}

#[test]
fn a_method_that_never_succeeds_leaves_the_run_undecided() {
    let seen =
        run(COIN, |coin, method, _| coin_that_lands_on(0, coin, method), Conditions::default());
    assert_eq!(seen.summary.verdict(), Verdict::Undecided);
    assert_eq!(seen.shortfalls.len(), 1);
    assert!(
        seen.shortfalls[0].starts_with("Coin.collect never succeeded"),
        "{:?}",
        seen.shortfalls
    );
}

#[test]
fn the_number_of_processes_makes_no_difference() {
    for (specification, methods) in [(STALL, stall as Methods), (LOCKERS, lockers)] {
        let [alone, several] = [0, 2].map(|more_jobs| {
            run(specification, methods, Conditions { more_jobs, ..Conditions::default() })
        });
        let outline = |seen: Seen| {
            (seen.summary.calls, seen.summary.diverted, seen.summary.outcomes, seen.not_reached)
        };
        assert_eq!(outline(alone), outline(several));
    }
}

#[test]
fn an_interrupted_run_reports_what_it_has_found_and_claims_no_more() {
    let interrupted = || Conditions { interrupt_after: Some(1), ..Conditions::default() };
    let seen = run(TANK, tank, interrupted());
    assert_eq!(
        (seen.summary.verdict(), seen.summary.halt),
        (Verdict::Undecided, Some(Halt::Interrupted))
    );
    assert!(seen.summary.skipped > seen.summary.tests);

    let seen = run(TANK, |_, _, _| Outcome::Refuses, interrupted());
    assert_eq!(seen.summary.verdict(), Verdict::Fail);
    assert!(
        seen.announced
            .contains(&"found: Tank.fill refused a call that the specification allows".to_owned())
    );
}

#[test]
fn many_crashes_are_one_failure_and_stop_the_run() {
    let crashes: Methods = |object, method, inputs| match method {
        "level" => tank(object, method, inputs),
        _ => Outcome::Crashes,
    };
    let seen = run(TANK, crashes, Conditions::default());
    assert_eq!(seen.failures, ["create fill"]);
    assert!(seen.summary.skipped > 0);
}
