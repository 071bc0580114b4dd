//! What the shrinker may put in the place of a value, or of two calls.

use pertinent_semantics::{Call, Model};
use pertinent_spec::{Chain, FunctionId, MethodId, Role, Shape, SortId, Spec, Value};

use crate::Made;

fn items_of(chain: Chain, value: &Value) -> Vec<Vec<Value>> {
    chain.items(value).into_iter().map(<[Value]>::to_vec).collect()
}

/// The inputs of a call as items of a collection, if they are such a collection, one item or the parts of one.
fn as_items(
    spec: &Spec,
    call: &Call<Option<Value>>,
    sort: SortId,
    chain: Chain,
) -> Option<Vec<Vec<Value>>> {
    let inputs = call.arguments.iter().zip(&spec.methods[call.method].parameters);
    let (values, sorts): (Vec<Value>, Vec<SortId>) =
        inputs.filter_map(|(value, &sort)| Some((value.clone()?, sort))).unzip();
    match spec.item_sorts(chain) {
        _ if sorts == [sort] => Some(items_of(chain, &values[0])),
        item if sorts == item => Some(vec![values]),
        &[item] if !values.is_empty() => {
            let builds = |&own: &FunctionId| {
                spec.functions[own].arguments == sorts && spec.functions[own].equations.is_empty()
            };
            spec.generators(item)
                .find(builds)
                .map(|generator| vec![vec![Value::construct(generator, values)]])
        }
        _ => None,
    }
}

/// Calls that pass in one collection what two calls passed: either of them, or one of a method that takes only that.
pub(crate) fn gatherings(model: &Model, first: &Made, second: &Made) -> Vec<Call> {
    let (spec, call) = (model.spec, &first.event.0);
    let takes_one = |method: &&MethodId| {
        spec.methods[**method].parameters.len() == 1
            && ![call.method, second.call.method].contains(method)
    };
    let others = spec.classes[spec.methods[call.method].class].methods.iter().filter(takes_one);
    let others = others.map(|&method| Call {
        object: call.object,
        method,
        arguments: vec![Value::Small(0)],
    });
    let mut all = Vec::new();
    for host in [call.clone(), second.event.0.clone()].into_iter().chain(others) {
        for (at, &sort) in
            spec.methods[host.method].parameters.iter().enumerate().take(model.inputs(host.method))
        {
            let Shape::Chain(chain) = spec.sorts[sort].shape else { continue };
            let passed = |made: &Made| match made.call.arguments.get(at) {
                Some(Some(value)) if made.call.method == host.method => {
                    Some(items_of(chain, value))
                }
                _ => as_items(spec, &made.call, sort, chain),
            };
            let Some(items) =
                passed(first).zip(passed(second)).map(|(one, other)| [one, other].concat())
            else {
                continue;
            };
            if (0..items.len()).all(|at| !repeats_a_key(model, sort, &items, at, &items[at])) {
                let mut gathered = host.clone();
                gathered.arguments[at] = chain.fold(items, Value::construct);
                all.push(gathered);
            }
        }
    }
    all
}

/// Would `item`, at one position of a set or a map, have the key of another?
fn repeats_a_key(
    model: &Model,
    sort: SortId,
    items: &[Vec<Value>],
    at: usize,
    item: &[Value],
) -> bool {
    let own = &model.spec.sorts[sort];
    let (Shape::Chain(chain), Some(Role::Set | Role::Map)) = (own.shape, own.role) else {
        return false;
    };
    let is_same = |other: &[Value]| {
        model.engine().same(model.spec.item_sorts(chain)[0], &other[0], &item[0]) != Ok(false)
    };
    items.iter().enumerate().any(|(position, other)| position != at && is_same(other))
}

/// Values of the same sort that are plainer, the plainest first.
pub(crate) fn simpler(model: &Model, sort: SortId, value: &Value) -> Vec<Value> {
    let (spec, own) = (model.spec, &model.spec.sorts[sort]);
    if let Some(number) = value.as_i128().filter(|_| own.is_numeric()) {
        let origin = if own.role == Some(Role::Character) { 'a' as i128 } else { 0 };
        let distance = number.saturating_sub(origin);
        let mut nearer: Vec<i128> = Vec::new();
        // A fraction tries whole numbers first.
        for unit in model
            .precision(sort)
            .map(|precision| precision.one())
            .into_iter()
            .chain([model.step(sort)])
        {
            let count = distance / unit;
            let halved = std::iter::successors(Some(count / 2), |&step| Some(step / 2))
                .take_while(|&step| step != 0);
            let counts =
                [0, 1, 2].into_iter().chain(halved.map(|step| count - step)).chain([count]);
            nearer.extend(
                counts
                    .map(|count| count * unit)
                    .filter(|near| near.unsigned_abs() < distance.unsigned_abs()),
            );
            if model.precision(sort).is_some() && distance % unit == 0 {
                break;
            }
        }
        nearer.extend(distance.checked_neg().filter(|_| distance < 0));
        nearer.dedup();
        return nearer
            .into_iter()
            .map(|near| origin + near)
            .filter(|&near| model.range(sort).contains(near))
            .map(Value::number)
            .collect();
    }
    let Some((generator, parts)) = value
        .as_construction()
        .filter(|(generator, _)| spec.functions[*generator].equations.is_empty())
    else {
        return Vec::new();
    };
    let with_simpler_part = |sorts: &[SortId], parts: &[Value]| -> Vec<Vec<Value>> {
        let each = (0..parts.len()).flat_map(|at| {
            simpler(model, sorts[at], &parts[at])
                .into_iter()
                .take(4)
                .map(move |simple| (at, simple))
        });
        each.map(|(at, simple)| [&parts[..at], &[simple], &parts[at + 1..]].concat()).collect()
    };
    let Shape::Chain(chain) = own.shape else {
        return with_simpler_part(&spec.functions[generator].arguments, parts)
            .into_iter()
            .map(|parts| Value::construct(generator, parts))
            .collect();
    };
    let items = items_of(chain, value);
    let with = |at: usize, item: &[Vec<Value>]| {
        chain.fold([&items[..at], item, &items[at + 1..]].concat(), Value::construct)
    };
    let mut all: Vec<Value> = (0..items.len().min(32)).map(|at| with(at, &[])).collect();
    let sorts = spec.item_sorts(chain);
    for at in 0..items.len().min(8) {
        let simple = with_simpler_part(sorts, &items[at])
            .into_iter()
            .filter(|item| !repeats_a_key(model, sort, &items, at, item));
        all.extend(simple.map(|item| with(at, &[item])));
    }
    all
}
