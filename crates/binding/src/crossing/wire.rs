//! Converts between values of the specification and the JSON that a driver reads and writes.
//!
//! `docs/protocol.md` gives the JSON for each shape. Encoding trusts that the value has the
//! crossing's sort. Decoding trusts nothing, since the JSON comes from the program under test.

use dashu_int::IBig;
use pertinent_spec::{Chain, FunctionId, ObjectId, SortRole, Spec, Value, decimal};
use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use super::{Crossing, constant_name, folded};
use crate::protocol::is_nothing;

/// The largest magnitude that goes as a JSON number. Some readers of JSON have only 64-bit floats,
/// which hold every integer up to this one. A larger integer goes as a hexadecimal string.
const LARGEST_JSON_INTEGER: i64 = 1 << 53;

impl Crossing {
    /// The JSON for a value of the sort.
    pub fn encode(&self, spec: &Spec, value: &Value) -> Json {
        let (generator, arguments) = match value.as_construction() {
            Some((generator, arguments)) => (Some(generator), arguments),
            None => (None, &[][..]),
        };
        match self {
            Crossing::Integer { .. } => encode_integer(value),
            Crossing::Decimal { places, .. } => {
                Json::from(decimal::show(&value.as_number().unwrap_or_default(), *places))
            }
            Crossing::Character => {
                let character = value.as_i128().and_then(|code| char::from_u32(code as u32));
                Json::from(character.map(String::from))
            }
            Crossing::Text(chain) => Json::from(spec.text_of(*chain, value)),
            Crossing::Boolean([_, truth]) => Json::from(generator == Some(*truth)),
            Crossing::Unit(_) => Json::Null,
            Crossing::Names { constants, .. } => Json::from(constant_name(constants, value)),
            Crossing::Collection { chain, parts, .. } => {
                let encode_entry = |entry: &[Value]| match &parts[..] {
                    [item] => item.encode(spec, &entry[0]),
                    _ => encode_array(spec, parts, entry),
                };
                chain.items(value).into_iter().map(encode_entry).collect()
            }
            Crossing::Option { .. } | Crossing::Record { .. } => {
                encode_array(spec, self.parts(), arguments)
            }
            Crossing::Wrapper(_, inner) => inner.encode(spec, &arguments[0]),
            Crossing::Object(_) | Crossing::Captured => match value {
                Value::Object(object) => Json::from(object.0),
                _ => Json::Null,
            },
        }
    }

    /// The value that a driver reports, or `None` if the sort has no such value.
    pub fn decode(&self, json: &Json) -> Option<Value> {
        match self {
            Crossing::Integer { least, .. } => decode_integer(json, *least),
            Crossing::Decimal { places, least, .. } => {
                number_from(decimal::parse(json.as_str()?, *places)?, *least)
            }
            Crossing::Character => Some(code_point(json.as_str()?.parse().ok()?)),
            Crossing::Text(chain) => {
                let entries = json.as_str()?.chars().map(|character| vec![code_point(character)]);
                Some(chain.fold(entries.collect(), Value::construct))
            }
            Crossing::Boolean([falsity, truth]) => {
                Some(Value::Atom(if json.as_bool()? { *truth } else { *falsity }))
            }
            Crossing::Unit(only) => Some(Value::Atom(*only)),
            Crossing::Names { constants, .. } => decode_name(constants, json.as_str()?),
            Crossing::Collection { role, chain, parts } => {
                decode_collection(*role, *chain, parts, json.as_array()?)
            }
            Crossing::Option { none, .. } if json.as_array()?.is_empty() => {
                Some(Value::Atom(*none))
            }
            Crossing::Option { some: generator, .. } | Crossing::Record { generator, .. } => {
                Some(Value::construct(*generator, decode_array(self.parts(), json)?))
            }
            Crossing::Wrapper(generator, inner) => {
                Some(Value::construct(*generator, vec![inner.decode(json)?]))
            }
            Crossing::Object(_) | Crossing::Captured => {
                let handle = u32::try_from(json.as_u64()?).ok()?;
                Some(Value::Object(ObjectId(handle)))
            }
        }
    }

    /// Could a successful call return this literal? If so, the literal cannot mean a refusal.
    pub(crate) fn can_be(&self, literal: &Json) -> bool {
        match self {
            Crossing::Option { item, .. } => is_nothing(literal) || item.can_be(literal),
            Crossing::Wrapper(_, inner) => inner.can_be(literal),
            Crossing::Unit(_) => is_nothing(literal),
            Crossing::Object(_) | Crossing::Captured => false,
            // A decimal goes on the wire as a string, though the program has a number.
            Crossing::Decimal { .. } => {
                literal.is_number() && self.decode(&Json::from(literal.to_string())).is_some()
            }
            Crossing::Integer { .. } => literal.is_number() && self.decode(literal).is_some(),
            _ => self.decode(literal).is_some(),
        }
    }
}

fn encode_integer(value: &Value) -> Json {
    match *value {
        Value::Small(number)
            if (-LARGEST_JSON_INTEGER..=LARGEST_JSON_INTEGER).contains(&number) =>
        {
            Json::from(number)
        }
        _ => Json::from(format!("{:#x}", value.as_number().unwrap_or_default())),
    }
}

/// An array with each value encoded by the crossing at its position.
fn encode_array(spec: &Spec, parts: &[Crossing], values: &[Value]) -> Json {
    parts.iter().zip(values).map(|(part, value)| part.encode(spec, value)).collect()
}

/// The values in an array that must have exactly one element for each crossing.
fn decode_array(parts: &[Crossing], json: &Json) -> Option<Vec<Value>> {
    let elements = json.as_array()?;
    if elements.len() != parts.len() {
        return None;
    }
    parts.iter().zip(elements).map(|(part, element)| part.decode(element)).collect()
}

fn decode_integer(json: &Json, least: Option<i64>) -> Option<Value> {
    let Some(small) = json.as_i64() else {
        let (large, _radix) = IBig::from_str_with_radix_prefix(json.as_str()?).ok()?;
        return number_from(large, least);
    };
    if least.is_some_and(|least| small < least) {
        return None;
    }
    Some(Value::Small(small))
}

/// A number as a value, unless it lies below the least value of its sort.
fn number_from(number: IBig, least: Option<i64>) -> Option<Value> {
    if least.is_some_and(|least| number < IBig::from(least)) {
        return None;
    }
    Some(Value::number(number))
}

fn code_point(character: char) -> Value {
    Value::Small(i64::from(u32::from(character)))
}

/// The constant that is spelt exactly so, or else one that differs only in case and separators.
fn decode_name(constants: &[(FunctionId, String)], reported: &str) -> Option<Value> {
    let exact = constants.iter().find(|(_, name)| name == reported);
    let similar = || constants.iter().find(|(_, name)| folded(name) == folded(reported));
    let (constant, _) = exact.or_else(similar)?;
    Some(Value::Atom(*constant))
}

/// A collection in the program's order. A set or a map with a repeated key is no value.
fn decode_collection(
    role: SortRole,
    chain: Chain,
    parts: &[Crossing],
    elements: &[Json],
) -> Option<Value> {
    let decode_entry = |element| match parts {
        [item] => Some(vec![item.decode(element)?]),
        _ => decode_array(parts, element),
    };
    let entries: Vec<Vec<Value>> = elements.iter().map(decode_entry).collect::<Option<_>>()?;

    if matches!(role, SortRole::Set | SortRole::Map) {
        let mut keys = FxHashSet::default();
        for entry in &entries {
            if !keys.insert(&entry[0]) {
                return None;
            }
        }
    }
    Some(chain.fold(entries, Value::construct))
}
