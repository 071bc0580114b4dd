//! How the values of a sort cross to a program and back, which follows from the sort's shape.

use std::collections::BTreeMap;

use dashu_int::IBig;
use pertinent_spec::{Chain, FunctionId, ObjectId, Role, Shape, SortId, Spec, Value, decimal};
use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use crate::protocol::{Declared, is_nothing};
use crate::{Config, protocol};

/// Larger numbers go as hexadecimal strings, since some JSON readers have only floats.
const EXACT: i64 = 1 << 53;

#[derive(Clone, Debug)]
pub enum Crossing {
    Integer {
        least: Option<i64>,
        type_name: Option<String>,
    },
    /// A number of units of `10^-places`.
    Decimal {
        places: u32,
        least: Option<i64>,
        type_name: Option<String>,
    },
    Character,
    Text(Chain),
    /// `false`, then `true`.
    Boolean([FunctionId; 2]),
    Unit(FunctionId),
    Names {
        constants: Vec<(FunctionId, String)>,
        enumeration: Option<String>,
    },
    /// A list, set, bag or map. An item of a map has two parts.
    Collection {
        role: Role,
        chain: Chain,
        parts: Vec<Crossing>,
    },
    Option {
        none: FunctionId,
        some: FunctionId,
        item: Box<Crossing>,
    },
    /// One generator with one argument, which crosses alone.
    Wrapper(FunctionId, Box<Crossing>),
    Record {
        generator: FunctionId,
        parts: Vec<Crossing>,
        fields: Option<Vec<String>>,
        type_name: Option<String>,
    },
    /// With the implementation of its class, if that is bound.
    Object(Option<String>),
    /// A value of an opaque sort, which only the program can make.
    Captured,
}

pub(crate) fn name_of<'c>(constants: &'c [(FunctionId, String)], value: &Value) -> Option<&'c str> {
    constants
        .iter()
        .find(|(constant, _)| Value::Atom(*constant) == *value)
        .map(|(_, name)| name.as_str())
}

/// A name without its case and separators, so that `on-hold`, `ON_HOLD` and `OnHold` agree.
pub fn folded(name: &str) -> String {
    name.chars()
        .filter(|&c| c != '-' && c != '_' && c != ' ')
        .flat_map(char::to_lowercase)
        .collect()
}

impl Crossing {
    /// The crossing of a sort, or the sort within it that has none. Where `[values]` gives a sort no form, it takes
    /// that of a `declared` type which suits it.
    pub(crate) fn of(
        spec: &Spec,
        config: &Config,
        declared: &BTreeMap<String, Declared>,
        id: SortId,
        open: &mut Vec<SortId>,
    ) -> Result<Crossing, SortId> {
        if open.contains(&id) {
            return Err(id);
        }
        let (sort, bound) = (&spec.sorts[id], config.value(spec, id));
        let generators: Vec<FunctionId> = spec.generators(id).collect();
        let parts_of = |generator: FunctionId| &spec.functions[generator].arguments[..];
        let mut inner = |sorts: &[SortId]| {
            open.push(id);
            let parts = sorts
                .iter()
                .map(|&part| Crossing::of(spec, config, declared, part, open))
                .collect::<Result<Vec<_>, _>>();
            open.pop();
            parts
        };
        let named = |name: &str| {
            generators
                .iter()
                .copied()
                .find(|&generator| folded(&spec.functions[generator].name()) == name)
        };
        let (mut fields, mut type_name) = (
            bound.and_then(|bound| bound.fields.clone()),
            bound.and_then(|bound| bound.type_name.clone()),
        );
        let enumeration = bound.and_then(|bound| bound.enumeration.clone());
        let is_called = |dotted: &str, name: &str| {
            dotted
                .rsplit(['.', ':', '#', '$'])
                .next()
                .is_some_and(|last| folded(last) == folded(name))
        };
        let enumerations = declared.iter().filter(|(_, kind)| {
            let has = |members: &[String], &constant: &FunctionId| {
                members.iter().any(|member| folded(member) == folded(&spec.functions[constant].name()))
            };
            matches!(kind, Declared::Enum(members) if generators.iter().all(|constant| has(members, constant)))
        });
        let suiting =
            enumerations.map(|(name, _)| name).min_by_key(|name| !is_called(name, &sort.name));
        for (name, kind) in declared {
            if let (Declared::Record(own), &[generator], None, None) =
                (kind, &generators[..], &fields, &type_name)
                && own.len() == parts_of(generator).len()
                && (is_called(name, &sort.name)
                    || is_called(name, &spec.functions[generator].name()))
            {
                (fields, type_name) = (Some(own.clone()), Some(name.clone()));
            }
        }
        Ok(match (sort.shape, sort.role, &generators[..]) {
            (Shape::Object(class), ..) if spec.classes[class].opaque => Crossing::Captured,
            (Shape::Object(class), ..) => {
                let implementation =
                    config.class(spec, class).map(|own| own.implementation.value.clone());
                Crossing::Object(implementation.filter(|name| !name.is_empty()))
            }
            (Shape::Numeric { .. }, Some(Role::Character), _) => Crossing::Character,
            (Shape::Numeric { least }, Some(Role::Decimal), _) => {
                Crossing::Decimal { places: decimal::PLACES, least, type_name }
            }
            (Shape::Numeric { least }, ..) => match bound.and_then(|bound| bound.scale) {
                Some(places) => Crossing::Decimal { places, least, type_name },
                None => Crossing::Integer { least, type_name },
            },
            (Shape::Chain(chain), Some(Role::Text), _) => Crossing::Text(chain),
            (Shape::Chain(chain), role, _) => Crossing::Collection {
                role: role.unwrap_or(Role::List),
                chain,
                parts: inner(spec.item_sorts(chain))?,
            },
            _ if sort.subsorts.iter().any(|&lower| spec.sorts[lower].is_numeric()) => {
                return Err(id);
            }
            (_, Some(Role::Unique), &[only]) => Crossing::Unit(only),
            (_, _, [_, ..])
                if generators.iter().all(|&generator| parts_of(generator).is_empty()) =>
            {
                match (named("false"), named("true")) {
                    (Some(no), Some(yes)) if generators.len() == 2 && enumeration.is_none() => {
                        Crossing::Boolean([no, yes])
                    }
                    _ => Crossing::Names {
                        constants: generators
                            .iter()
                            .map(|&constant| (constant, spec.functions[constant].name()))
                            .collect(),
                        enumeration: enumeration.or(suiting.cloned()),
                    },
                }
            }
            (_, _, &[generator]) => match inner(parts_of(generator))? {
                mut parts if parts.len() == 1 && fields.is_none() && type_name.is_none() => {
                    Crossing::Wrapper(generator, Box::new(parts.remove(0)))
                }
                parts => Crossing::Record { generator, parts, fields, type_name },
            },
            (_, _, &[one, other]) => {
                let (none, some) =
                    if parts_of(one).is_empty() { (one, other) } else { (other, one) };
                match (parts_of(none), &mut inner(parts_of(some))?[..]) {
                    // A program has only one way to say "nothing".
                    ([], [item])
                        if !matches!(item, Crossing::Option { .. } | Crossing::Unit(_)) =>
                    {
                        Crossing::Option { none, some, item: Box::new(item.clone()) }
                    }
                    _ => return Err(id),
                }
            }
            _ => return Err(id),
        })
    }

    pub fn shape(&self) -> protocol::Shape {
        use protocol::Shape;
        let boxed = |crossing: &Crossing| Box::new(crossing.shape());
        match self {
            Crossing::Integer { type_name, .. } => Shape::Integer { r#type: type_name.clone() },
            Crossing::Decimal { type_name, .. } => Shape::Decimal { r#type: type_name.clone() },
            Crossing::Character => Shape::Character,
            Crossing::Text(_) => Shape::String,
            Crossing::Captured => Shape::Captured,
            Crossing::Boolean(_) => Shape::Boolean,
            Crossing::Unit(_) => Shape::Unit,
            Crossing::Names { constants, enumeration } => Shape::Name {
                names: constants.iter().map(|(_, name)| name.clone()).collect(),
                r#enum: enumeration.clone(),
            },
            Crossing::Collection { role: Role::Map, parts, .. } => {
                Shape::Map { key: boxed(&parts[0]), value: boxed(&parts[1]) }
            }
            Crossing::Collection { role: Role::Set, parts, .. } => {
                Shape::Set { item: boxed(&parts[0]) }
            }
            Crossing::Collection { role: Role::Bag, parts, .. } => {
                Shape::Bag { item: boxed(&parts[0]) }
            }
            Crossing::Collection { parts, .. } => Shape::List { item: boxed(&parts[0]) },
            Crossing::Option { item, .. } => Shape::Option { item: boxed(item) },
            Crossing::Wrapper(_, inner) => inner.shape(),
            Crossing::Record { parts, fields: None, type_name: None, .. } => {
                Shape::Tuple { items: parts.iter().map(Crossing::shape).collect() }
            }
            Crossing::Record { parts, fields, type_name, .. } => Shape::Record {
                fields: fields.clone().unwrap_or_default(),
                items: parts.iter().map(Crossing::shape).collect(),
                r#type: type_name.clone(),
            },
            Crossing::Object(implementation) => {
                Shape::Object { implementation: implementation.clone() }
            }
        }
    }

    pub fn encode(&self, spec: &Spec, value: &Value) -> Json {
        let (generator, arguments) = value
            .as_construction()
            .map_or((None, &[][..]), |(generator, arguments)| (Some(generator), arguments));
        let all = |parts: &[Crossing], values: &[Value]| -> Json {
            parts.iter().zip(values).map(|(part, value)| part.encode(spec, value)).collect()
        };
        match (self, value) {
            (Crossing::Integer { .. }, &Value::Small(number))
                if (-EXACT..=EXACT).contains(&number) =>
            {
                Json::from(number)
            }
            (Crossing::Integer { .. }, _) => {
                Json::from(format!("{:#x}", value.as_number().unwrap_or_default()))
            }
            (Crossing::Decimal { places, .. }, _) => {
                Json::from(decimal::show(&value.as_number().unwrap_or_default(), *places))
            }
            (Crossing::Character, _) => Json::from(
                value.as_i128().and_then(|code| char::from_u32(code as u32)).map(String::from),
            ),
            (Crossing::Text(chain), _) => Json::from(spec.text_of(*chain, value)),
            (Crossing::Boolean([_, yes]), _) => Json::from(generator == Some(*yes)),
            (Crossing::Names { constants, .. }, _) => Json::from(name_of(constants, value)),
            (Crossing::Collection { chain, parts, .. }, _) => chain
                .items(value)
                .into_iter()
                .map(|item| {
                    if let [part] = &parts[..] {
                        part.encode(spec, &item[0])
                    } else {
                        all(parts, item)
                    }
                })
                .collect(),
            (Crossing::Option { item, .. }, _) => all(std::slice::from_ref(item), arguments),
            (Crossing::Wrapper(_, inner), _) => inner.encode(spec, &arguments[0]),
            (Crossing::Record { parts, .. }, _) => all(parts, arguments),
            (Crossing::Object(_) | Crossing::Captured, Value::Object(object)) => {
                Json::from(object.0)
            }
            (Crossing::Unit(_) | Crossing::Object(_) | Crossing::Captured, _) => Json::Null,
        }
    }

    /// The value that a driver reports, or `None` if the sort has no such value.
    pub fn decode(&self, json: &Json) -> Option<Value> {
        let all = |parts: &[Crossing], json: &Json| -> Option<Vec<Value>> {
            parts
                .iter()
                .zip(json.as_array().filter(|items| items.len() == parts.len())?)
                .map(|(part, item)| part.decode(item))
                .collect()
        };
        let character = |character: char| Value::Small(i64::from(u32::from(character)));
        let number = |number: IBig, least: &Option<i64>| {
            least.is_none_or(|least| number >= IBig::from(least)).then(|| Value::number(number))
        };
        Some(match self {
            Crossing::Integer { least, .. } => match json.as_i64() {
                Some(small) => {
                    least.is_none_or(|least| small >= least).then_some(Value::Small(small))?
                }
                None => number(IBig::from_str_with_radix_prefix(json.as_str()?).ok()?.0, least)?,
            },
            Crossing::Decimal { places, least, .. } => {
                number(decimal::parse(json.as_str()?, *places)?, least)?
            }
            Crossing::Character => character(json.as_str()?.parse().ok()?),
            Crossing::Text(chain) => chain.fold(
                json.as_str()?.chars().map(|each| vec![character(each)]).collect(),
                Value::construct,
            ),
            Crossing::Boolean(truths) => Value::Atom(truths[usize::from(json.as_bool()?)]),
            Crossing::Unit(only) => Value::Atom(*only),
            Crossing::Names { constants, .. } => {
                let name = json.as_str()?;
                let exact = constants.iter().find(|(_, own)| own == name);
                Value::Atom(
                    exact
                        .or_else(|| constants.iter().find(|(_, own)| folded(own) == folded(name)))?
                        .0,
                )
            }
            Crossing::Collection { role, chain, parts } => {
                let item = |json| {
                    if let [part] = &parts[..] {
                        Some(vec![part.decode(json)?])
                    } else {
                        all(parts, json)
                    }
                };
                let items: Vec<Vec<Value>> =
                    json.as_array()?.iter().map(item).collect::<Option<_>>()?;
                let mut seen = FxHashSet::default();
                let distinct = !matches!(role, Role::Set | Role::Map)
                    || items.iter().all(|item| seen.insert(item[0].clone()));
                distinct.then(|| chain.fold(items, Value::construct))?
            }
            Crossing::Option { none, .. } if json.as_array()?.is_empty() => Value::Atom(*none),
            Crossing::Option { some, item, .. } => {
                Value::construct(*some, all(std::slice::from_ref(item), json)?)
            }
            Crossing::Wrapper(generator, inner) => {
                Value::construct(*generator, vec![inner.decode(json)?])
            }
            Crossing::Record { generator, parts, .. } => {
                Value::construct(*generator, all(parts, json)?)
            }
            Crossing::Object(_) | Crossing::Captured => {
                Value::Object(ObjectId(u32::try_from(json.as_u64()?).ok()?))
            }
        })
    }

    /// Of an option's or a collection's item, a map's key and value, or the arguments of its one generator.
    pub fn parts(&self) -> &[Crossing] {
        match self {
            Crossing::Option { item: inner, .. } | Crossing::Wrapper(_, inner) => {
                std::slice::from_ref(inner)
            }
            Crossing::Collection { parts, .. } | Crossing::Record { parts, .. } => parts,
            _ => &[],
        }
    }

    /// The program's enumerations and record types that it names, at any depth.
    pub fn types(&self) -> Vec<&String> {
        let own = match self {
            Crossing::Names { enumeration: name, .. }
            | Crossing::Record { type_name: name, .. } => name.as_ref(),
            _ => None,
        };
        own.into_iter().chain(self.parts().iter().flat_map(Crossing::types)).collect()
    }

    /// Could a result be this literal of the program's?
    pub(crate) fn can_be(&self, literal: &Json) -> bool {
        match self {
            Crossing::Option { item, .. } => is_nothing(literal) || item.can_be(literal),
            Crossing::Wrapper(_, inner) => inner.can_be(literal),
            Crossing::Unit(_) => is_nothing(literal),
            Crossing::Object(_) | Crossing::Captured => false,
            Crossing::Decimal { .. } => {
                literal.is_number() && self.decode(&Json::from(literal.to_string())).is_some()
            }
            Crossing::Integer { .. } => literal.is_number() && self.decode(literal).is_some(),
            _ => self.decode(literal).is_some(),
        }
    }
}
