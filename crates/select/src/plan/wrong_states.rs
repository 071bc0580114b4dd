//! Makes up the states that a faulty program might be in instead of the right one. Each has one
//! small fault in one token, such as a count that is one too high.

use pertinent_semantics::{Model, Picker, State};
use pertinent_spec::{Chain, PlaceId, SortId, SortRole, SortShape, Value};

/// How many places, or tokens, of one state get faults. It is more than most classes have, and
/// bounds the cost in a state with many objects.
const PLACES_VARIED: usize = 24;

/// How many levels of a value get faults. That reaches the fields of a record in a collection.
const DEEPEST_PART: usize = 3;

/// The other constants that are put in place of a value. It is all of them for a small
/// enumeration, and a sample of a large one.
const OTHER_CONSTANTS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum FaultKind {
    /// A number is one step too high.
    TooHigh,
    /// A number is one step too low.
    TooLow,
    /// A value is another constant of its sort.
    OtherConstant,
    /// A token, or the last item of a collection, is missing.
    Lost,
    /// The last item of a collection comes first.
    Reordered,
    /// A token has the value from before the last call.
    Stale,
}

/// What is wrong with a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct TokenFault {
    /// Which part is wrong: 0 for the whole token, and otherwise a code for the path to the part.
    pub part: usize,
    pub kind: FaultKind,
}

impl TokenFault {
    fn of_whole(kind: FaultKind) -> TokenFault {
        TokenFault { part: 0, kind }
    }

    /// The same fault, seen from the value that has the faulty one as its part at `position`.
    fn within_part(self, position: usize) -> TokenFault {
        TokenFault { part: 1 + position + 8 * self.part, ..self }
    }
}

/// A state with a fault in one token of a place.
#[derive(Clone)]
pub(super) struct WrongState {
    pub place: PlaceId,
    pub fault: TokenFault,
    pub state: State,
}

/// The wrong states with a fault on a place that `is_wanted`. Where a place has several tokens, one
/// of them is picked to get the faults.
pub(super) fn wrong_states(
    model: &Model,
    state: &State,
    picker: &mut Picker,
    is_wanted: impl Fn(PlaceId) -> bool,
) -> Vec<WrongState> {
    let by_place = state
        .tokens()
        .chunk_by(|left, right| (left.object, left.place) == (right.object, right.place));
    let mut wrong_states = Vec::new();
    for tokens in by_place.take(PLACES_VARIED) {
        let place = tokens[0].place;
        if !is_wanted(place) {
            continue;
        }

        let index = state.on(tokens[0].object, place).start + picker.below(tokens.len());
        let sort = model.spec.places[place].sort;
        for (fault, value) in faulty_values(model, sort, &state.tokens()[index].value, 0) {
            let state = state.with_token(index, Some(value));
            wrong_states.push(WrongState { place, fault, state });
        }
        if tokens.len() > 1 {
            let fault = TokenFault::of_whole(FaultKind::Lost);
            wrong_states.push(WrongState { place, fault, state: state.with_token(index, None) });
        }
    }
    wrong_states
}

/// The wrong states in which the last call has left one place as it was `before`. Only a place with
/// exactly one token, before and after, gets this fault.
pub(super) fn stale_states(before: &State, state: &State) -> Vec<WrongState> {
    let mut wrong_states = Vec::new();
    for (index, token) in state.tokens().iter().enumerate().take(PLACES_VARIED) {
        let [old] = &before.tokens()[before.on(token.object, token.place)] else { continue };
        if old.value != token.value && state.on(token.object, token.place).len() == 1 {
            wrong_states.push(WrongState {
                place: token.place,
                fault: TokenFault::of_whole(FaultKind::Stale),
                state: state.with_token(index, Some(old.value.clone())),
            });
        }
    }
    wrong_states
}

/// Each value that differs from this one by one fault. `depth` is how deep it lies in its token.
fn faulty_values(
    model: &Model,
    sort: SortId,
    value: &Value,
    depth: usize,
) -> Vec<(TokenFault, Value)> {
    let spec = model.spec;
    let mut faulty = Vec::new();
    if let Some(number) = value.as_i128() {
        let step = model.step(sort);
        for (kind, offset) in [(FaultKind::TooHigh, step), (FaultKind::TooLow, -step)] {
            let wrong = number.saturating_add(offset);
            if model.range(sort).contains(wrong) {
                faulty.push((TokenFault::of_whole(kind), Value::number(wrong)));
            }
        }
        return faulty;
    }

    let Some((generator, parts)) = value.as_construction() else { return faulty };
    if depth >= DEEPEST_PART {
        return faulty;
    }
    if let SortShape::Chain(chain) = spec.sorts[sort].shape {
        return faulty_collections(model, sort, chain, value, depth);
    }

    let sorts = &spec.functions[generator].arguments;
    for (fault, parts) in faulty_parts(model, sorts, parts, 0, depth) {
        faulty.push((fault, Value::construct(generator, parts)));
    }
    let constants = spec.generators(sort).filter(|&id| spec.functions[id].arguments.is_empty());
    for constant in constants.filter(|&id| id != generator).take(OTHER_CONSTANTS) {
        faulty.push((TokenFault::of_whole(FaultKind::OtherConstant), Value::Atom(constant)));
    }
    faulty
}

/// Each collection that differs from this one by one fault, which is always in its last item.
fn faulty_collections(
    model: &Model,
    sort: SortId,
    chain: Chain,
    collection: &Value,
    depth: usize,
) -> Vec<(TokenFault, Value)> {
    let role = model.spec.sorts[sort].role;
    let items: Vec<Vec<Value>> =
        chain.items(collection).into_iter().map(<[Value]>::to_vec).collect();
    let Some((last, earlier)) = items.split_last() else { return Vec::new() };
    let build = |front: &[Vec<Value>], back: &[Vec<Value>]| {
        chain.fold([front, back].concat(), Value::construct)
    };

    let mut faulty = vec![(TokenFault::of_whole(FaultKind::Lost), build(earlier, &[]))];
    if !earlier.is_empty() && !matches!(role, Some(SortRole::Set | SortRole::Bag | SortRole::Text))
    {
        let reordered = build(std::slice::from_ref(last), earlier);
        faulty.push((TokenFault::of_whole(FaultKind::Reordered), reordered));
    }

    // A key that is changed is much like one that is lost, so keys are not varied.
    let starts_with_key = matches!(role, Some(SortRole::Set | SortRole::Map | SortRole::Text));
    let first_varied = if starts_with_key { 1 } else { 0 };
    for (fault, item) in
        faulty_parts(model, model.spec.item_sorts(chain), last, first_varied, depth)
    {
        faulty.push((fault, build(earlier, &[item])));
    }
    faulty
}

/// Each row of parts that differs from this one by one fault, in a part from `first_varied` on.
fn faulty_parts(
    model: &Model,
    sorts: &[SortId],
    parts: &[Value],
    first_varied: usize,
    depth: usize,
) -> Vec<(TokenFault, Vec<Value>)> {
    let mut faulty = Vec::new();
    for position in first_varied..parts.len() {
        for (fault, part) in faulty_values(model, sorts[position], &parts[position], depth + 1) {
            let mut changed = parts.to_vec();
            changed[position] = part;
            faulty.push((fault.within_part(position), changed));
        }
    }
    faulty
}
