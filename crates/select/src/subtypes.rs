//! Tests `Subtype` claims. Bisimulation covers all short sequences; the default plan of each class, evaluated on the
//! other, reaches the boundaries that lie further off.
//!
//! A claim that survives is not proved. One that is refuted is false: the concrete step evaluates its formula on both.

use pertinent_analysis::bisimulation::{self, Breach, Compared, Exceptions};
use pertinent_analysis::{Change, Diff, MethodDiff, Offer};
use pertinent_semantics::{Event, FormulaTest, Model, Picker, Test};
use pertinent_spec::{Claim, Spec};
use pertinent_syntax::formula::{Formula, Then};
use pertinent_syntax::{Code, Diagnostic};

use crate::Options;
use crate::plan::planned;
use crate::transfer::{on_child, transfer, verdict};

/// For the plan of each class.
const CALLS: usize = 1_500;

#[derive(Clone, Debug)]
pub struct Checked {
    pub claim: Claim,
    /// `None` if no two objects start alike, so that there is nothing to compare.
    pub compared: Option<Compared>,
    /// Planned tests on which the two agree.
    pub tests: usize,
}

pub fn check_claim(model: &Model, claim: Claim) -> Checked {
    let spec = model.spec;
    // Creation methods of one signature are events like any other. Others are compared only if they have one effect.
    let starting_alike = |parent, child| {
        let mut diff = Diff::between(spec, parent, child, true);
        diff.creations.retain(|own| own.differing.as_ref().is_some_and(Vec::is_empty));
        diff
    };
    let (down, up) = (
        starting_alike(claim.supertype, claim.subtype),
        starting_alike(claim.subtype, claim.supertype),
    );
    if down.creations.is_empty() {
        return Checked { claim, compared: None, tests: 0 };
    }
    // An heir that only adds methods behaves as its parent does until one of those is called.
    let written = Diff::between(spec, claim.supertype, claim.subtype, false);
    let is_kept = |own: &MethodDiff| {
        own.parent.is_none() || (own.semantics == Change::Kept && own.restarted.is_none())
    };
    if written.methods.iter().all(is_kept)
        && written.creations.iter().all(|own| own.differing.is_some() && own.keeps_contract)
        && model.transitions(claim.subtype).is_empty()
        && model.transitions(claim.supertype).is_empty()
    {
        return Checked {
            claim,
            compared: Some(Compared { is_exhaustive: true, ..Compared::default() }),
            tests: 0,
        };
    }
    let (mut compared, mut tests) = (bisimulation::compare(model, &down), 0);
    if compared.refutation().is_none() && !compared.is_exhaustive {
        let planned = plan(model, &down);
        compared.difference = by_plan(model, &down, &planned, &mut tests).or_else(|| {
            by_plan(model, &up, &plan(model, &up), &mut tests).map(|[lower, upper]| [upper, lower])
        });
        if model
            .spec
            .methods
            .iter()
            .any(|own| !own.assumptions.is_empty() || !own.refusals.is_empty())
        {
            planned.iter().for_each(|test| follow(model, &down, test, &mut compared));
        }
    }
    Checked { claim, compared: Some(compared), tests }
}

/// The plan of the parent of a Diff, on the methods that the child has too.
fn plan(model: &Model, diff: &Diff) -> Vec<FormulaTest> {
    let unshared = diff
        .methods
        .iter()
        .filter(|own| own.semantics == Change::Removed)
        .filter_map(|own| own.parent);
    let offer = Offer { left_out: unshared.collect(), ..Offer::everything(model.spec) };
    let options = Options {
        focus: vec![diff.parent],
        offer,
        seed: 0,
        max_calls: CALLS,
        observing: Default::default(),
    };
    // Some axioms may need the methods that are left out.
    planned(model, &options, options.offer.left_out.is_empty())
        .map(|selection| selection.tests.into_iter().filter_map(Test::into_formula).collect())
        .unwrap_or_default()
}

/// Looks for a breach of the parent's contract along each way through one of its tests.
fn follow(model: &Model, diff: &Diff, test: &FormulaTest, compared: &mut Compared) {
    let Ok(other) = on_child(model, diff, test, &mut Picker::new(0, 0)) else { return };
    let [upper, lower] = [&test.formula, &other].map(paths);
    for (at, (own, other)) in upper.iter().zip(&lower).enumerate() {
        if upper.get(at + 1).is_none_or(|next| !next.starts_with(own)) {
            let calls = own.iter().zip(other).map_while(|events| match events {
                (Event::Call(own), Event::Call(other)) => Some([own.clone(), other.clone()]),
                _ => None,
            });
            compared.follow(model, &calls.collect::<Vec<_>>());
        }
    }
}

/// A short formula on which the parent of a Diff and its child disagree, from the parent's plan.
fn by_plan(
    model: &Model,
    diff: &Diff,
    planned: &[FormulaTest],
    agreed: &mut usize,
) -> Option<[FormulaTest; 2]> {
    let on_both = |test: &FormulaTest, formula: Formula<Event>| {
        let expected = verdict(model, &formula)?;
        let own = FormulaTest::new(formula, expected, test.names.clone());
        let other = transfer(model, diff, &own, &mut Picker::new(0, 0)).ok()?;
        Some([own, other])
    };
    let differs = |[own, other]: &[FormulaTest; 2]| own.expected != other.expected;
    let (test, whole) = planned.iter().find_map(|test| {
        let both = on_both(test, test.formula.clone())?;
        *agreed += usize::from(!differs(&both));
        differs(&both).then_some((test, both))
    })?;
    let along = |events: Vec<Event>| on_both(test, Formula::sequence(events)).filter(differs);
    let Some(mut shortest) = paths(&test.formula).into_iter().find_map(along) else {
        return Some(whole);
    };
    for at in (0..shortest[0].formula.events.len()).rev() {
        let mut events = shortest[0].formula.events.clone();
        events.remove(at);
        shortest = along(events).unwrap_or(shortest);
    }
    Some(shortest)
}

/// The events that lead to each event of a formula, with that one last.
fn paths(formula: &Formula<Event>) -> Vec<Vec<Event>> {
    let (mut paths, mut pending) = (Vec::new(), vec![(Vec::new(), formula)]);
    while let Some((mut path, formula)) = pending.pop() {
        for event in &formula.events {
            path.push(event.clone());
            paths.push(path.clone());
        }
        pending.extend(formula.branches().iter().rev().map(|branch| (path.clone(), branch)));
    }
    paths
}

impl Checked {
    pub fn difference(&self) -> Option<&[FormulaTest; 2]> {
        self.compared.as_ref()?.refutation()
    }

    /// The error for a false claim, or the warning for one that was not tested or rests on the program.
    pub fn diagnostic(&self, spec: &Spec) -> Option<Diagnostic> {
        let [lower, upper] =
            [self.claim.subtype, self.claim.supertype].map(|class| &spec.classes[class].name);
        let Some(compared) = &self.compared else {
            let message = format!(
                "this claim is not tested: no creation method of `{lower}` has the effect of one of `{upper}`"
            );
            let help =
                format!("give `{lower}` one with the same name and parameters as one of `{upper}`");
            return Some(Diagnostic::new(Code::Uncompared, self.claim.span, message).help(help));
        };
        let Some([above, below]) = &compared.difference else {
            let ([_, below], breach) = compared.breach.as_ref()?;
            let calls = below.formula_text(spec);
            let named = |exceptions: &Exceptions| {
                let name = |own: &Option<String>| {
                    own.as_ref().map_or("any exception".to_owned(), |own| format!("`{own}`"))
                };
                exceptions.iter().map(name).collect::<Vec<_>>().join(" or ")
            };
            return Some(match breach {
                Breach::Assumes => {
                    let message = format!(
                        "`{lower}` is no subtype of `{upper}`: it assumes more in `{calls}`"
                    );
                    Diagnostic::new(Code::FalseSubtype, self.claim.span, message)
                        .label(format!("the last call has a contract in `{upper}`, and none in `{lower}`"))
                        .help(format!(
                            "widen the `Assume` of `{lower}` to all that `{upper}` allows, or drop the claim"
                        ))
                }
                Breach::Raises([above, below]) => {
                    let message = format!(
                        "`{lower}` may be no subtype of `{upper}`: it refuses otherwise in `{calls}`"
                    );
                    Diagnostic::new(Code::Uncompared, self.claim.span, message)
                        .label(format!("the last call raises {} in `{upper}`, and {} in `{lower}`", named(above), named(below)))
                        .help("name the same exception under `Refusals`, unless the program makes it a subclass of the other")
                }
            });
        };
        let is_plain = below.formula.then == Then::True;
        let label = match (is_plain, below.expected) {
            (true, true) => format!("`{lower}` allows these calls, and `{upper}` does not"),
            (true, false) => format!("`{upper}` allows these calls, and `{lower}` does not"),
            (false, _) => format!(
                "this is {} of `{lower}`, and {} of `{upper}`",
                below.expected, above.expected
            ),
        };
        let message = format!(
            "`{lower}` is no subtype of `{upper}`: they differ on `{}`",
            below.formula_text(spec)
        );
        let help = "correct the axioms, or drop the claim; `pertinent eval` shows the truth of the formula";
        Some(Diagnostic::new(Code::FalseSubtype, self.claim.span, message).label(label).help(help))
    }
}
