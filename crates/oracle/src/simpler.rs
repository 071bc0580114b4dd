//! What the shrinker may put in the place of a value, or of two calls.
//!
//! A number gets nearer to zero, a collection loses an item, and any structure gets a simpler part.
//! A collection (a list, set, bag or map) is a [`Chain`] of *items*. Each item is a list of values,
//! since an item of a map has both a key and a value.

use pertinent_semantics::{Call, Model};
use pertinent_shrink::halvings;
use pertinent_spec::{Chain, SortId, SortRole, SortShape, Spec, Value};

use crate::{MadeCall, OpenCall};

// Each simpler value costs a run of the program, so a large value gets only so many. The shrinker
// asks again after each success, and later items then come within reach.

/// How many of a collection's first items are each left out in turn.
const DROPPED_ITEMS: usize = 32;
/// How many of a collection's first items are each simplified in turn.
const SIMPLIFIED_ITEMS: usize = 8;
/// How many simpler values are tried for one part of a structure.
const VALUES_PER_PART: usize = 4;

/// Values of the same sort that are plainer than `value`, the plainest first.
pub(crate) fn simpler(model: &Model, sort: SortId, value: &Value) -> Vec<Value> {
    let spec = model.spec;
    if spec.sorts[sort].is_numeric()
        && let Some(number) = value.as_i128()
    {
        return simpler_numbers(model, sort, number);
    }

    let Some((generator, parts)) = value.as_construction() else { return Vec::new() };
    // With other parts, a generator that has equations might give a value that is not in normal
    // form.
    if !spec.functions[generator].equations.is_empty() {
        return Vec::new();
    }

    if let SortShape::Chain(chain) = spec.sorts[sort].shape {
        return simpler_collections(model, sort, chain, value);
    }
    let variants = with_one_simpler_part(model, &spec.functions[generator].arguments, parts);
    variants.into_iter().map(|parts| Value::construct(generator, parts)).collect()
}

/// Numbers nearer to zero, or characters nearer to `a`.
fn simpler_numbers(model: &Model, sort: SortId, number: i128) -> Vec<Value> {
    let origin =
        if model.spec.sorts[sort].role == Some(SortRole::Character) { 'a' as i128 } else { 0 };
    let offset = number.saturating_sub(origin);

    // A fraction tries whole numbers first, and one that is whole already stays so.
    let mut offsets = Vec::new();
    let mut is_whole_fraction = false;
    if let Some(precision) = model.precision(sort) {
        offsets.extend(smaller_multiples(offset, precision.one()));
        is_whole_fraction = offset % precision.one() == 0;
    }
    if !is_whole_fraction {
        offsets.extend(smaller_multiples(offset, model.step(sort)));
    }

    // Of two numbers of one size, the positive is the simpler.
    if offset < 0 {
        offsets.extend(offset.checked_neg());
    }
    offsets.dedup();

    let numbers = offsets.into_iter().map(|offset| origin + offset);
    numbers.filter(|&number| model.range(sort).contains(number)).map(Value::number).collect()
}

/// Multiples of `unit` that are smaller in size than `number`: 0, 1 and 2 units, then half of the
/// number, three quarters of it and so on, and last the number rounded towards zero.
fn smaller_multiples(number: i128, unit: i128) -> impl Iterator<Item = i128> {
    let units = number / unit;
    let approaching = halvings(units / 2).map(move |gap| units - gap);
    [0, 1, 2]
        .into_iter()
        .chain(approaching)
        .chain([units])
        .map(move |count| count * unit)
        .filter(move |multiple| multiple.unsigned_abs() < number.unsigned_abs())
}

/// Copies of the parts of a structure, in each of which one part is simpler.
fn with_one_simpler_part(model: &Model, sorts: &[SortId], parts: &[Value]) -> Vec<Vec<Value>> {
    let mut variants = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        for simple_part in simpler(model, sorts[index], part).into_iter().take(VALUES_PER_PART) {
            let mut variant = parts.to_vec();
            variant[index] = simple_part;
            variants.push(variant);
        }
    }
    variants
}

/// The collection without one of its items, and then with one item simpler.
fn simpler_collections(model: &Model, sort: SortId, chain: Chain, value: &Value) -> Vec<Value> {
    let items = items_of(chain, value);
    let mut collections = Vec::new();

    for index in 0..items.len().min(DROPPED_ITEMS) {
        let mut fewer = items.clone();
        fewer.remove(index);
        collections.push(chain.fold(fewer, Value::construct));
    }

    let item_sorts = model.spec.item_sorts(chain);
    for index in 0..items.len().min(SIMPLIFIED_ITEMS) {
        for simple_item in with_one_simpler_part(model, item_sorts, &items[index]) {
            let mut changed = items.clone();
            changed[index] = simple_item;
            if !has_repeated_key(model, sort, &changed, index) {
                collections.push(chain.fold(changed, Value::construct));
            }
        }
    }
    collections
}

fn items_of(chain: Chain, collection: &Value) -> Vec<Vec<Value>> {
    chain.items(collection).into_iter().map(<[Value]>::to_vec).collect()
}

/// Whether the item at `index` of a set or a map may have the same key as another item.
fn has_repeated_key(model: &Model, sort: SortId, items: &[Vec<Value>], index: usize) -> bool {
    let sort = &model.spec.sorts[sort];
    let (SortShape::Chain(chain), Some(SortRole::Set | SortRole::Map)) = (sort.shape, sort.role)
    else {
        return false;
    };

    let key_sort = model.spec.item_sorts(chain)[0];
    let key = &items[index][0];
    items.iter().enumerate().any(|(position, item)| {
        position != index && model.engine().same(key_sort, &item[0], key) != Ok(false)
    })
}

/// Calls that pass in one collection all that two calls passed, as `extend([1, 2])` does for
/// `push(1)` and `push(2)`.
pub(crate) fn gatherings(model: &Model, first: &MadeCall, second: &MadeCall) -> Vec<Call> {
    let mut gatherings = Vec::new();
    for host in possible_hosts(model.spec, first, second) {
        for position in 0..host.arguments.len().min(model.inputs(host.method)) {
            if let Some(collection) = gathered_items(model, &host, position, [first, second]) {
                let mut call = host.clone();
                call.arguments[position] = collection;
                gatherings.push(call);
            }
        }
    }
    gatherings
}

/// The calls that might take the items of two calls: those two, and a call of each other method of
/// the class that has just one parameter.
fn possible_hosts(spec: &Spec, first: &MadeCall, second: &MadeCall) -> Vec<Call> {
    let first_call = first.full_call();
    let mut hosts = vec![first_call.clone(), second.full_call().clone()];

    for &method in &spec.classes[spec.methods[first_call.method].class].methods {
        let is_another = method != first_call.method && method != second.call.method;
        if is_another && spec.methods[method].parameters.len() == 1 {
            // The collection will replace this argument.
            let arguments = vec![Value::Small(0)];
            hosts.push(Call { object: first_call.object, method, arguments });
        }
    }
    hosts
}

/// A collection of the items that some calls passed, if the parameter of `host` at `position` is
/// for such a collection.
fn gathered_items(
    model: &Model,
    host: &Call,
    position: usize,
    calls: [&MadeCall; 2],
) -> Option<Value> {
    let spec = model.spec;
    let sort = spec.methods[host.method].parameters[position];
    let SortShape::Chain(chain) = spec.sorts[sort].shape else { return None };

    let mut items = Vec::new();
    for MadeCall { call, .. } in calls {
        if call.method == host.method
            && let Some(Some(collection)) = call.arguments.get(position)
        {
            items.extend(items_of(chain, collection));
        } else {
            items.extend(inputs_as_items(spec, call, sort, chain)?);
        }
    }

    if (0..items.len()).any(|index| has_repeated_key(model, sort, &items, index)) {
        return None;
    }
    Some(chain.fold(items, Value::construct))
}

/// The inputs of a call as items of a collection of `sort`. They may be such a collection, or one
/// item, or the fields of one item.
fn inputs_as_items(
    spec: &Spec,
    call: &OpenCall,
    sort: SortId,
    chain: Chain,
) -> Option<Vec<Vec<Value>>> {
    let arguments = call.arguments.iter().zip(&spec.methods[call.method].parameters);
    let (inputs, input_sorts): (Vec<Value>, Vec<SortId>) =
        arguments.filter_map(|(input, &sort)| Some((input.clone()?, sort))).unzip();

    let item_sorts = spec.item_sorts(chain);
    if input_sorts == [sort] {
        return Some(items_of(chain, &inputs[0]));
    }
    if input_sorts == item_sorts {
        return Some(vec![inputs]);
    }

    let &[item_sort] = item_sorts else { return None };
    if inputs.is_empty() {
        return None;
    }
    let generator = spec.generators(item_sort).find(|&generator| {
        let function = &spec.functions[generator];
        function.arguments == input_sorts && function.equations.is_empty()
    })?;
    Some(vec![vec![Value::construct(generator, inputs)]])
}
