//! States that a faulty program might be in instead of the right one: each has one small slip in one token.

use pertinent_semantics::{Model, Picker, State, Token};
use pertinent_spec::{PlaceId, Role, Shape, SortId, Value};

/// Tokens of one state that get slips.
const TOKENS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Slip {
    More,
    Less,
    /// Another constant, or no item where there should be one.
    Other,
    Lost,
    Order,
    /// The value from before the last call.
    Stale,
}

#[derive(Clone)]
pub(super) struct Variant {
    pub place: PlaceId,
    /// With the position of the token's component that has it.
    pub slip: (usize, Slip),
    pub state: State,
}

/// The slips in a value. Of a collection, one item gets them.
fn slips(model: &Model, sort: SortId, value: &Value, depth: usize) -> Vec<((usize, Slip), Value)> {
    let (spec, own) = (model.spec, &model.spec.sorts[sort]);
    if let Some(number) = value.as_i128() {
        let moved = [(Slip::More, model.step(sort)), (Slip::Less, -model.step(sort))].into_iter();
        let moved = moved.map(|(slip, step)| (slip, number.saturating_add(step)));
        return moved
            .filter(|&(_, own)| model.range(sort).contains(own))
            .map(|(slip, own)| ((0, slip), Value::number(own)))
            .collect();
    }
    let Some((generator, parts)) = value.as_construction().filter(|_| depth < 3) else {
        return Vec::new();
    };
    let in_parts =
        |sorts: &[SortId], parts: &[Value], skipped: usize| -> Vec<((usize, Slip), Vec<Value>)> {
            let mut found = Vec::new();
            for at in skipped..parts.len() {
                for ((inner, slip), changed) in slips(model, sorts[at], &parts[at], depth + 1) {
                    found.push((
                        (1 + at + 8 * inner, slip),
                        [&parts[..at], &[changed], &parts[at + 1..]].concat(),
                    ));
                }
            }
            found
        };
    if let Shape::Chain(chain) = own.shape {
        let items: Vec<Vec<Value>> =
            chain.items(value).into_iter().map(<[Value]>::to_vec).collect();
        let Some(last) = items.len().checked_sub(1) else { return Vec::new() };
        let with = |at: usize, item: &[Vec<Value>]| {
            chain.fold([&items[..at], item, &items[at + 1..]].concat(), Value::construct)
        };
        let mut found = vec![((0, Slip::Lost), with(last, &[]))];
        if last > 0 && !matches!(own.role, Some(Role::Set | Role::Bag | Role::Text)) {
            found.push((
                (0, Slip::Order),
                chain.fold([&items[last..], &items[..last]].concat(), Value::construct),
            ));
        }
        // A key that is changed is much like one that is lost.
        let keys = usize::from(matches!(own.role, Some(Role::Set | Role::Map | Role::Text)));
        found.extend(
            in_parts(spec.item_sorts(chain), &items[last], keys)
                .into_iter()
                .map(|(slip, item)| (slip, with(last, &[item]))),
        );
        return found;
    }
    let changed = in_parts(&spec.functions[generator].arguments, parts, 0).into_iter();
    let mut found: Vec<_> =
        changed.map(|(slip, parts)| (slip, Value::construct(generator, parts))).collect();
    let constants = spec
        .generators(sort)
        .filter(|&other| other != generator && spec.functions[other].arguments.is_empty());
    found.extend(constants.take(6).map(|other| ((0, Slip::Other), Value::Atom(other))));
    found
}

/// The variants of a state, for the places that are `wanted`.
pub(super) fn variants(
    model: &Model,
    state: &State,
    picker: &mut Picker,
    wanted: impl Fn(PlaceId) -> bool,
) -> Vec<Variant> {
    let mut found = Vec::new();
    for alike in
        state.tokens().chunk_by(|a, b| (a.object, a.place) == (b.object, b.place)).take(TOKENS)
    {
        let (object, place) = (alike[0].object, alike[0].place);
        if wanted(place) {
            let at = state.on(object, place).start + picker.below(alike.len());
            for (slip, value) in
                slips(model, model.spec.places[place].sort, &state.tokens()[at].value, 0)
            {
                found.push(Variant { place, slip, state: state.with_token(at, Some(value)) });
            }
            found.extend((alike.len() > 1).then(|| Variant {
                place,
                slip: (0, Slip::Lost),
                state: state.with_token(at, None),
            }));
        }
    }
    found
}

/// The variants of a state in which the last call has left one place, of one token, as it was `before`.
pub(super) fn stale(before: &State, state: &State) -> Vec<Variant> {
    let unchanged = |(at, token): (usize, &Token<Value>)| {
        let [old] = &before.tokens()[before.on(token.object, token.place)] else { return None };
        (old.value != token.value && state.on(token.object, token.place).len() == 1).then(|| {
            Variant {
                place: token.place,
                slip: (0, Slip::Stale),
                state: state.with_token(at, Some(old.value.clone())),
            }
        })
    };
    state.tokens().iter().enumerate().take(TOKENS).filter_map(unchanged).collect()
}
