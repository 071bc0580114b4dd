//! Summarises a symbolic state as a few hashes, its *features*, by which a search tells progress.
//!
//! A feature is coarse on purpose. A longer list or a higher count gives a new one, but the same
//! structure with other items in it does not. Features only order a search, so a collision costs
//! time and nothing else.

use std::hash::BuildHasher;

use pertinent_semantics::State;
use pertinent_semantics::symbolic::Sym;
use rustc_hash::FxBuildHasher;

/// How many parts of a value are counted, which bounds the time spent on a huge one.
const PARTS_COUNTED: usize = 2_000;

/// A structure with fewer parts than this is taken for a record, in which a number may be a count.
/// The numbers in a larger one are taken for the items of a collection.
const SMALL_STRUCTURE: usize = 8;

/// One feature for the shape of the whole state, one for the number of tokens on each place, and
/// one for the size of each token.
pub(super) fn of_state(state: &State<Sym>, named_objects: usize) -> Vec<u64> {
    let tokens = state.tokens();
    let by_place =
        tokens.chunk_by(|left, right| (left.object, left.place) == (right.object, right.place));

    // The shape says of each marked place whether it has one token or several, and how the first
    // one is built.
    let shape: Vec<_> = by_place
        .clone()
        .map(|tokens| (tokens[0].place, tokens.len().min(2), top_generators(&tokens[0].value, 1)))
        .collect();
    let mut features = vec![FxBuildHasher.hash_one((shape, named_objects))];

    for tokens in by_place {
        features.push(FxBuildHasher.hash_one((tokens[0].place, tokens.len())));
    }
    for token in tokens {
        features.push(FxBuildHasher.hash_one((token.place, 0, magnitude(&token.value))));
    }
    features
}

/// A hash of the generator of a value, and of those in the `depth` levels below it.
fn top_generators(value: &Sym, depth: usize) -> u64 {
    let (generator, arguments) = match value {
        Sym::Node(node) => (node.generator, node.arguments.clone()),
        Sym::Ground(value) => {
            let Some((generator, arguments)) = value.as_construction() else { return 0 };
            (generator, arguments.iter().cloned().map(Sym::Ground).collect())
        }
        _ => return 0,
    };

    let mut below = Vec::new();
    if depth > 0 {
        below.extend(arguments.iter().map(|argument| top_generators(argument, depth - 1)));
    }
    FxBuildHasher.hash_one((generator, below))
}

/// A hash of how large a value is: a number itself, how many unknowns a sum has, or how many parts
/// a structure has.
fn magnitude(value: &Sym) -> u64 {
    match value {
        Sym::Number(sum) => {
            // An unknown plus a constant is a count from an unknown start.
            let unknowns = sum.terms().len();
            let offset = if unknowns == 1 { sum.offset() } else { 0 };
            FxBuildHasher.hash_one((unknowns, offset))
        }
        Sym::Ground(value) if value.as_construction().is_none() => FxBuildHasher.hash_one(value),
        _ => structure_magnitude(value),
    }
}

fn structure_magnitude(structure: &Sym) -> u64 {
    let mut pending = vec![structure.clone()];
    let mut parts = 0;
    let mut largest_number = 0;
    while parts < PARTS_COUNTED
        && let Some(part) = pending.pop()
    {
        parts += 1;
        match part {
            Sym::Node(node) => pending.extend(node.arguments.iter().cloned()),
            Sym::Ground(value) => {
                if let Some((_, arguments)) = value.as_construction() {
                    pending.extend(arguments.iter().cloned().map(Sym::Ground));
                } else if let Some(number) = value.as_i128() {
                    largest_number = largest_number.max(number.unsigned_abs() as u64);
                }
            }
            _ => {}
        }
    }

    // A count inside a small structure, such as a tuple, is progress too.
    let count = if parts < SMALL_STRUCTURE { largest_number } else { 0 };
    FxBuildHasher.hash_one((parts, top_generators(structure, 1), count))
}
