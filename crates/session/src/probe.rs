//! Finds out, by calling the program, two things that its signatures do not tell. One is which
//! operations of a data type change their argument in place. The other is whether a class has an
//! equality and a hash of its own.

use pertinent_binding::{Config, InPlace};
use pertinent_drive::Program;
use pertinent_oracle::{Reply, Subject, in_place};
use pertinent_semantics::instance::undefined_in;
use pertinent_semantics::{Call, Model, Test};
use pertinent_spec::{
    ClassId, FunctionId, MethodId, MethodKind, MethodMeaning, ObjectId, Spec, Term, Value,
};
use pertinent_syntax::Diagnostic;
use pertinent_syntax::suite::{HypothesisKind, StatedHypothesis};

use crate::InputErrors;

/// How many terms are run for one operation. A single one might raise before it comes to that
/// operation.
const SAMPLES_PER_OPERATION: usize = 4;

/// A term from the tests, whose outermost operation may change its argument in place.
struct Sample {
    operation: FunctionId,
    term: Term,
}

/// The program bound anew, if some operations turn out to change their argument and return nothing,
/// as Python's `list.append` does. Their calls are then made to give that argument as their value.
pub fn with_changes_in_place<'a>(
    model: &Model,
    config: &Config,
    tests: &[Test],
    start: impl Fn(&Config) -> Result<Program<'a>, Vec<Diagnostic>>,
) -> Result<Option<Program<'a>>, InputErrors> {
    // In the other languages, a signature says that an operation returns nothing.
    if config.target.as_ref().is_none_or(|target| target.language.in_place_probe.is_none()) {
        return Ok(None);
    }
    let samples = samples(model, tests);
    if samples.is_empty() {
        return Ok(None);
    }
    let is_sampled = |method: MethodId| {
        samples.iter().any(|sample| model.spec.method_for(sample.operation) == Some(method))
    };

    // A term gets past an inner operation only once that is bound rightly, so this is repeated.
    let mut config = config.clone();
    let mut known = Vec::new();
    loop {
        config.in_place = InPlace { known: known.clone(), is_being_probed: true };
        let program = start(&config)?;
        let terms = samples.iter().map(|sample| &sample.term);
        let mut found = in_place(model, &mut program.driver(model), terms)?;
        found.retain(|&method| !known.contains(&method) && is_sampled(method));
        if found.is_empty() {
            break;
        }
        known.append(&mut found);
    }

    if known.is_empty() {
        return Ok(None);
    }
    config.in_place = InPlace { known, is_being_probed: false };
    Ok(Some(start(&config)?))
}

/// The first few distinct terms of each operation that might change its argument.
fn samples(model: &Model, tests: &[Test]) -> Vec<Sample> {
    let spec = model.spec;
    let instances = tests.iter().filter_map(Test::instance);
    let mut samples: Vec<Sample> = Vec::new();
    for claim in instances.flat_map(|instance| instance.observations(spec)) {
        // Where a term is undefined, to return nothing may be a refusal.
        if undefined_in(spec, &claim).is_some() {
            continue;
        }
        for term in claim.subterms() {
            let Some(operation) = term.function() else { continue };
            let earlier = || samples.iter().filter(|sample| sample.operation == operation);
            if spec.may_change_argument(operation)
                && earlier().count() < SAMPLES_PER_OPERATION
                && !earlier().any(|sample| sample.term.same(term))
                && !model.is_unspecified(term, true)
            {
                samples.push(Sample { operation, term: term.clone() });
            }
        }
    }
    samples
}

/// Unbinds the equality and the hash of each class that has none of its own. Such a class is known
/// by this: two objects that are created alike are not equal. Returns a hypothesis for each.
pub fn unbind_missing_comparisons(
    model: &Model,
    program: &mut Program,
    tests: &[Test],
) -> Result<Vec<StatedHypothesis>, Diagnostic> {
    let spec = model.spec;
    let mut missing = Vec::new();
    let mut hypotheses = Vec::new();
    for class in spec.concrete_classes() {
        let Some(equality) = spec.comparison(class, MethodMeaning::Equality) else { continue };
        let Some(creation) = standalone_creation(spec, tests, class) else { continue };
        let hash = spec.comparison(class, MethodMeaning::Hash);

        if compare_twins(model, program, creation, equality)? != Some(true) {
            missing.push(equality);
            missing.extend(hash);
            hypotheses.push(HypothesisKind::Assumed.that(format!(
                "`{}` has no equality of its own, so only observers compare its objects",
                spec.classes[class].name
            )));
        } else if let Some(hash) = hash
            && compare_twins(model, program, creation, hash)?.is_none()
        {
            // A hash that raises is no hash. One that differs is a fault, which the tests will
            // show.
            missing.push(hash);
        }
    }
    program.binding.methods.retain(|method, _| !missing.contains(method));
    Ok(hypotheses)
}

/// A call in the tests that creates an object of the class, and needs no other object.
fn standalone_creation<'t>(spec: &Spec, tests: &'t [Test], class: ClassId) -> Option<&'t Call> {
    let mut calls = tests.iter().filter(|test| test.expected()).flat_map(Test::calls);
    calls.find(|call| {
        let method = &spec.methods[call.method];
        method.class == class && method.kind == MethodKind::Creation && call.objects().count() == 1
    })
}

/// Creates two objects by the same call, and returns what a comparison says of them. It is `None`
/// if the comparison is not bound, or gives no answer.
fn compare_twins(
    model: &Model,
    program: &Program,
    creation: &Call,
    comparison: MethodId,
) -> Result<Option<bool>, Diagnostic> {
    let first = ObjectId(model.spec.objects.count() as u32);
    let second = ObjectId(first.0 + 1);
    let create = |object| Call { object, ..creation.map(|_, value| Some(value.clone())) };

    let mut calls = Vec::new();
    if program.binding.methods.contains_key(&comparison) {
        // The last parameter is the result, which the program fills in.
        let arguments = vec![Some(Value::Object(second)), None];
        calls = vec![
            create(first),
            create(second),
            Call { object: first, method: comparison, arguments },
        ];
    }

    let mut driver = program.driver(model);
    driver.begin(false)?;
    let replies = driver.perform(&calls)?;
    driver.end()?;

    let [_, _, Ok(Reply::Returned(answer))] = &replies[..] else { return Ok(None) };
    Ok(Some(*answer == [model.spec.truth(true)]))
}
