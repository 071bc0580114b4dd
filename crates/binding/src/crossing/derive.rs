//! Works out how a sort is represented in the program, from the generators that build its values.
//!
//! Numbers, texts, collections and objects are marked as such in the specification. Any other sort
//! is judged by its generators: constants alone make names, one generator makes a record, and a
//! constant beside a generator of one argument makes an option. No other sort has a [`Crossing`].
//!
//! The program's type for a sort comes from `[values]` in `pertinent.toml`. Where that gives none,
//! a suitable type is taken from those that the program's signatures declare.

use std::collections::BTreeMap;

use pertinent_spec::{ClassId, FunctionId, SortId, SortRole, SortShape, Spec, decimal};

use super::{Crossing, folded};
use crate::Config;
use crate::config::ValueConfig;
use crate::protocol::Declared;

/// A crossing, or the sort at any depth that has none.
type Derived<T = Crossing> = Result<T, SortId>;

pub(crate) struct CrossingDeriver<'a> {
    spec: &'a Spec,
    config: &'a Config,
    /// The enumerations and records that the program's signatures declare, by name.
    declared: &'a BTreeMap<String, Declared>,
    /// The sorts whose parts are being derived. A sort that recurs among them contains itself.
    enclosing: Vec<SortId>,
}

impl<'a> CrossingDeriver<'a> {
    pub(crate) fn new(
        spec: &'a Spec,
        config: &'a Config,
        declared: &'a BTreeMap<String, Declared>,
    ) -> Self {
        CrossingDeriver { spec, config, declared, enclosing: Vec::new() }
    }

    /// The crossing of a sort, or the sort within it that has none.
    pub(crate) fn derive(&mut self, id: SortId) -> Derived {
        if self.enclosing.contains(&id) {
            return Err(id);
        }
        let spec = self.spec;
        let sort = &spec.sorts[id];
        match (sort.shape, sort.role) {
            (SortShape::Object(class), _) => Ok(self.object(class)),
            (SortShape::Numeric { .. }, Some(SortRole::Character)) => Ok(Crossing::Character),
            (SortShape::Numeric { least }, _) => Ok(self.number(id, least)),
            (SortShape::Chain(chain), Some(SortRole::Text)) => Ok(Crossing::Text(chain)),
            (SortShape::Chain(chain), role) => Ok(Crossing::Collection {
                role: role.unwrap_or(SortRole::List),
                chain,
                parts: self.parts(id, spec.item_sorts(chain))?,
            }),
            // The generators do not account for the numbers that such a sort includes.
            _ if sort.subsorts.iter().any(|&subsort| spec.sorts[subsort].is_numeric()) => Err(id),
            _ => self.by_generators(id),
        }
    }

    /// The crossings of the sorts that the values of `whole` are built from.
    fn parts(&mut self, whole: SortId, sorts: &[SortId]) -> Derived<Vec<Crossing>> {
        self.enclosing.push(whole);
        let parts = sorts.iter().map(|&sort| self.derive(sort)).collect();
        self.enclosing.pop();
        parts
    }

    /// The sort's entry under `[values]`.
    fn entry(&self, sort: SortId) -> Option<&'a ValueConfig> {
        self.config.value(self.spec, sort)
    }

    fn arguments(&self, generator: FunctionId) -> &'a [SortId] {
        &self.spec.functions[generator].arguments
    }

    fn object(&self, class: ClassId) -> Crossing {
        if self.spec.classes[class].opaque {
            return Crossing::Captured;
        }
        let bound = self.config.class(self.spec, class);
        let implementation = bound.map(|bound| bound.implementation.value.clone());
        // A stub may have an empty name for its implementation.
        Crossing::Object(implementation.filter(|name| !name.is_empty()))
    }

    fn number(&self, sort: SortId, least: Option<i64>) -> Crossing {
        let entry = self.entry(sort);
        let type_name = entry.and_then(|entry| entry.type_name.clone());
        let places = if self.spec.sorts[sort].role == Some(SortRole::Decimal) {
            Some(decimal::PLACES)
        } else {
            entry.and_then(|entry| entry.scale)
        };
        match places {
            Some(places) => Crossing::Decimal { places, least, type_name },
            None => Crossing::Integer { least, type_name },
        }
    }

    fn by_generators(&mut self, sort: SortId) -> Derived {
        let generators: Vec<FunctionId> = self.spec.generators(sort).collect();
        let are_constants =
            generators.iter().all(|&generator| self.arguments(generator).is_empty());
        match generators[..] {
            [] => Err(sort),
            [only] if self.spec.sorts[sort].role == Some(SortRole::Unique) => {
                Ok(Crossing::Unit(only))
            }
            _ if are_constants => Ok(self.constants(sort, &generators)),
            [generator] => self.record(sort, generator),
            [none, some] if self.arguments(none).is_empty() => self.option(sort, none, some),
            [some, none] => self.option(sort, none, some),
            _ => Err(sort),
        }
    }

    /// A sort of constants alone is a Boolean if they are `true` and `false`, and otherwise names.
    fn constants(&self, sort: SortId, constants: &[FunctionId]) -> Crossing {
        let name_of = |constant: FunctionId| self.spec.functions[constant].name();
        let find = |name: &str| {
            constants.iter().copied().find(|&constant| folded(&name_of(constant)) == name)
        };
        let enumeration = self.entry(sort).and_then(|entry| entry.enumeration.clone());
        if constants.len() == 2
            && enumeration.is_none()
            && let (Some(falsity), Some(truth)) = (find("false"), find("true"))
        {
            return Crossing::Boolean([falsity, truth]);
        }
        Crossing::Names {
            constants: constants.iter().map(|&constant| (constant, name_of(constant))).collect(),
            enumeration: enumeration.or_else(|| self.declared_enumeration(sort, constants)),
        }
    }

    /// A declared enumeration with a member for each constant, preferably one named like the sort.
    fn declared_enumeration(&self, sort: SortId, constants: &[FunctionId]) -> Option<String> {
        let mut suitable = Vec::new();
        for (type_name, declared) in self.declared {
            let Declared::Enum(members) = declared else { continue };
            let has_member = |&constant: &FunctionId| {
                let name = folded(&self.spec.functions[constant].name());
                members.iter().any(|member| folded(member) == name)
            };
            if constants.iter().all(has_member) {
                suitable.push(type_name);
            }
        }
        let sort_name = &self.spec.sorts[sort].name;
        let namesake = suitable.iter().find(|type_name| is_called(type_name, sort_name));
        namesake.or(suitable.first()).map(|&type_name| type_name.clone())
    }

    fn record(&mut self, sort: SortId, generator: FunctionId) -> Derived {
        let entry = self.entry(sort);
        let mut fields = entry.and_then(|entry| entry.fields.clone());
        let mut type_name = entry.and_then(|entry| entry.type_name.clone());
        if fields.is_none() && type_name.is_none() {
            (type_name, fields) = self.declared_record(sort, generator).unzip();
        }

        let mut parts = self.parts(sort, self.arguments(generator))?;
        if parts.len() == 1 && fields.is_none() && type_name.is_none() {
            return Ok(Crossing::Wrapper(generator, Box::new(parts.remove(0))));
        }
        Ok(Crossing::Record { generator, parts, fields, type_name })
    }

    /// The name and the fields of a declared record that is named like the sort or its generator,
    /// and that has a field for each of the generator's arguments.
    fn declared_record(
        &self,
        sort: SortId,
        generator: FunctionId,
    ) -> Option<(String, Vec<String>)> {
        for (type_name, declared) in self.declared {
            if let Declared::Record(fields) = declared
                && fields.len() == self.arguments(generator).len()
                && (is_called(type_name, &self.spec.sorts[sort].name)
                    || is_called(type_name, &self.spec.functions[generator].name()))
            {
                return Some((type_name.clone(), fields.clone()));
            }
        }
        None
    }

    fn option(&mut self, sort: SortId, none: FunctionId, some: FunctionId) -> Derived {
        let parts = self.parts(sort, self.arguments(some))?;
        match (self.arguments(none), &parts[..]) {
            // A program has only one way to say "nothing", so the item must not need it too.
            (_, [Crossing::Option { .. } | Crossing::Unit(_)]) => Err(sort),
            ([], [item]) => Ok(Crossing::Option { none, some, item: Box::new(item.clone()) }),
            _ => Err(sort),
        }
    }
}

/// Is the last word of a qualified type name this name, whatever the case and the separators?
fn is_called(qualified: &str, name: &str) -> bool {
    let last_word = qualified.rsplit(['.', ':', '#', '$']).next();
    last_word.is_some_and(|word| folded(word) == folded(name))
}
