//! What only running the program tells about its binding: which operations change their argument in place, and whether
//! a class has an equality and a hash of its own.

use pertinent_binding::{Config, InPlace};
use pertinent_drive::Program;
use pertinent_oracle::{Reply, Subject, in_place};
use pertinent_semantics::instance::undefined_in;
use pertinent_semantics::{Call, Model, Test};
use pertinent_spec::{FunctionId, MethodKind, MethodMeaning, ObjectId, Term, Value};
use pertinent_syntax::Diagnostic;
use pertinent_syntax::suite::{HypothesisKind, StatedHypothesis};

use crate::Refusal;

/// Terms that are run for one operation. A single one might raise before it comes to that.
const TRIES: usize = 4;

/// The program with its calls for operations that return nothing made to give their argument, if any might.
pub fn with_changes_in_place<'a>(
    model: &Model,
    config: &Config,
    tests: &[Test],
    start: impl Fn(&Config) -> Result<Program<'a>, Vec<Diagnostic>>,
) -> Result<Option<Program<'a>>, Refusal> {
    let (spec, language) = (model.spec, config.target.as_ref().map(|target| target.language));
    let mut samples: Vec<(FunctionId, Term)> = Vec::new();
    let instances = tests
        .iter()
        .filter_map(|test| test.instance())
        .filter(|_| language.is_some_and(|language| language.in_place_probe.is_some()));
    for claim in instances.flat_map(|instance| instance.observations(spec)) {
        for (function, term) in claim.subterms().filter_map(|term| Some((term.function()?, term))) {
            let tried = || samples.iter().filter(|(own, _)| *own == function);
            // Where it is undefined, to return nothing may be a refusal.
            let is_claimed = undefined_in(spec, &claim).is_none();
            if spec.may_change_argument(function)
                && is_claimed
                && tried().count() < TRIES
                && tried().all(|(_, own)| !own.same(term))
                && !model.is_unspecified(term, true)
            {
                samples.push((function, term.clone()));
            }
        }
    }
    let (mut config, mut found) = (config.clone(), Vec::new());
    while !samples.is_empty() {
        config.in_place = InPlace { known: found.clone(), is_open: true };
        let program = start(&config)?;
        let mut more =
            in_place(model, &mut program.driver(model), samples.iter().map(|(_, term)| term))?;
        more.retain(|method| {
            !found.contains(method)
                && samples.iter().any(|&(function, _)| spec.method_for(function) == Some(*method))
        });
        if more.is_empty() {
            break;
        }
        found.append(&mut more);
    }
    config.in_place = InPlace { known: found, is_open: false };
    Ok((!config.in_place.known.is_empty()).then(|| start(&config)).transpose()?)
}

/// Unbinds the comparisons of each class of which two objects created alike are not equal, and returns a line about it.
pub fn keep_own_comparisons(
    model: &Model,
    program: &mut Program,
    tests: &[Test],
) -> Result<Vec<StatedHypothesis>, Diagnostic> {
    let (spec, mut lacking, mut lines) = (model.spec, Vec::new(), Vec::new());
    for class in spec
        .concrete_classes()
        .filter(|&class| spec.comparison(class, MethodMeaning::Equality).is_some())
    {
        let creates = |call: &&Call| {
            (spec.methods[call.method].class, spec.methods[call.method].kind)
                == (class, MethodKind::Creation)
        };
        let is_alone = |call: &&Call| call.objects().count() == 1;
        let Some(creation) = tests
            .iter()
            .filter(|test| test.expected())
            .flat_map(Test::calls)
            .filter(creates)
            .find(is_alone)
        else {
            continue;
        };
        let [one, other] = [0, 1].map(|at| ObjectId((spec.objects.count() + at) as u32));
        let answer = |method| -> Result<Option<bool>, Diagnostic> {
            let created = |object| Call { object, ..creation.map(|_, value| Some(value.clone())) };
            let calls = [
                created(one),
                created(other),
                Call { object: one, method, arguments: vec![Some(Value::Object(other)), None] },
            ];
            let mut driver = program.driver(model);
            driver.begin(false)?;
            let replies = driver.perform(
                &calls[..if program.binding.methods.contains_key(&method) { 3 } else { 0 }],
            )?;
            driver.end()?;
            Ok(if let Some(Ok(Reply::Returned(answer))) = replies.get(2) {
                Some(*answer == [spec.truth(true)])
            } else {
                None
            })
        };
        let [equality, hash] = [MethodMeaning::Equality, MethodMeaning::Hash]
            .map(|meaning| spec.comparison(class, meaning));
        if equality.map(answer).transpose()?.flatten() != Some(true) {
            lacking.extend([equality, hash]);
            lines.push(HypothesisKind::Assumed.that(format!(
                "`{}` has no equality of its own, so only observers compare its objects",
                spec.classes[class].name
            )));
        } else if hash.map(answer).transpose()?.flatten().is_none() {
            // A hash that raises is no hash, but one that differs is a fault.
            lacking.push(hash);
        }
    }
    program.binding.methods.retain(|method, _| !lacking.contains(&Some(*method)));
    Ok(lines)
}
