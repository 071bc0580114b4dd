//! The tables `[bind.Class]` of `pertinent.toml`: what stands for a class in the program.
//!
//! The *implementation* is the program's class, factory or object. A table may list several, and
//! each is then tested against the one specification. A *stub* has no code: the specification
//! answers its calls. Source in these tables has placeholders such as `$self` and `$1`.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use toml::de::DeValue;

use super::reader::{ConfigReader, TomlValue, elements, is_table};
use super::{Config, Located};
use crate::protocol;

/// One table `[bind.Class]`.
#[derive(Clone, Debug, Default)]
pub struct ClassConfig {
    /// The name of a class or a data type in the specification.
    pub name: Located<String>,
    /// The first implementation that is listed. It may be empty for a stub.
    pub implementation: Located<String>,
    /// The implementation with its type arguments.
    pub type_name: Option<Located<String>>,
    /// The implementations after the first.
    pub alternatives: Vec<Alternative>,
    /// The specification answers the calls of the class.
    pub stub: bool,
    /// The methods of the stub give something to wait for.
    pub awaited: bool,
    /// How the program refuses a call of any method that has no such list itself.
    pub refuses: Vec<Located<RefusalSignal>>,
    /// The source to run before each test.
    pub setup: Option<Located<String>>,
    /// The source to run after each test.
    pub teardown: Option<Located<String>>,
    /// The source that puts a static object back into its initial state.
    pub reset: Option<Located<String>>,
    /// A refused call leaves its object as it was.
    pub atomic: bool,
    /// The expression for each of the class's static objects, by name.
    pub objects: BTreeMap<String, Located<String>>,
    pub calls: Vec<CallConfig>,
    /// For a data type: the sort whose values the implementation has, if the user names it. An
    /// empty list says that the implementation is only a module of functions.
    pub sort: Option<Vec<Located<String>>>,
    /// For a data type: the operations that the program does not have.
    pub without: Vec<Located<String>>,
}

/// One of the implementations that a table lists.
#[derive(Clone, Debug)]
pub struct Alternative {
    pub implementation: Located<String>,
    pub type_name: Option<Located<String>>,
}

/// One entry under `[bind.Class.calls]`.
#[derive(Clone, Debug, Default)]
pub struct CallConfig {
    /// The key that names a method or an operation.
    pub name: Located<String>,
    /// The source of the call, if it is not the conventional one.
    pub call: Option<Located<String>>,
    /// How the program refuses this call, in place of the class's list.
    pub refuses: Option<Vec<Located<RefusalSignal>>>,
}

/// A way in which the program says that it refuses a call.
#[derive(Clone, Debug, PartialEq)]
pub enum RefusalSignal {
    /// It raises this exception, or a subclass.
    Exception(String),
    /// It returns this value.
    Value(Json),
}

impl Config {
    /// For each implementation after a class's first: the class's name, and a copy of the
    /// configuration in which that implementation comes first.
    pub fn alternatives(&self) -> impl Iterator<Item = (&str, Config)> {
        self.bind.iter().enumerate().flat_map(move |(index, table)| {
            table.alternatives.iter().map(move |alternative| {
                let mut config = self.clone();
                config.bind[index].implementation = alternative.implementation.clone();
                config.bind[index].type_name = alternative.type_name.clone();
                (table.name.value.as_str(), config)
            })
        })
    }

    /// The names of all the implementations that are real code.
    pub fn implementations(&self) -> impl Iterator<Item = &String> {
        self.bind.iter().filter(|table| !table.stub).flat_map(|table| {
            let others = table.alternatives.iter().map(|listed| &listed.implementation.value);
            std::iter::once(&table.implementation.value).chain(others)
        })
    }
}

impl ConfigReader {
    /// Reads the table `[bind.NAME]`.
    pub(super) fn class(&mut self, name: Located<String>, table: &TomlValue) -> ClassConfig {
        if !is_table(table) {
            self.error(
                name.span,
                "expected a table for each class",
                "write `[bind.ClassName]`, with `implementation` under it",
            );
            return ClassConfig::default();
        }
        let [
            implementation,
            type_name,
            refuses,
            setup,
            teardown,
            reset,
            atomic,
            objects,
            calls,
            stub,
            awaited,
            sort,
            without,
        ] = self.keys(
            table,
            [
                "implementation",
                "type",
                "refuses",
                "setup",
                "teardown",
                "reset",
                "atomic",
                "objects",
                "calls",
                "stub",
                "async",
                "sort",
                "without",
            ],
        );

        let stub = self.flag(stub).unwrap_or(false);
        let mut alternatives = Vec::new();
        if let Some(names) = implementation {
            alternatives = self.implementations(names, type_name);
        } else if !stub {
            self.missing(name.span, "implementation", "module.Class");
        }
        let first = if alternatives.is_empty() {
            Alternative {
                implementation: Located { value: String::new(), span: name.span },
                type_name: self.optional_string(type_name),
            }
        } else {
            alternatives.remove(0)
        };

        if stub && let Some(second) = alternatives.first() {
            self.error(second.implementation.span, "a stub stands for one type", "list only one");
        }
        if !stub && let Some(awaited) = awaited {
            let help = "delete it: a call is awaited if it can be";
            self.error(self.span(awaited), "`async` is for a stub", help);
        }

        ClassConfig {
            name,
            implementation: first.implementation,
            type_name: first.type_name,
            alternatives,
            stub,
            sort: sort.map(|names| self.strings(names)),
            without: self.strings_or_none(without),
            awaited: self.flag(awaited).unwrap_or(false),
            refuses: refuses.map(|signals| self.refusal_signals(signals)).unwrap_or_default(),
            setup: self.optional_string(setup),
            teardown: self.optional_string(teardown),
            reset: self.optional_string(reset),
            atomic: self.flag(atomic).unwrap_or(true),
            objects: objects.map(|table| self.objects(table)).unwrap_or_default(),
            calls: self.each_entry(calls, Self::call),
        }
    }

    /// Pairs each entry of `implementation` with its entry of `type`, or with the only such entry.
    fn implementations(
        &mut self,
        names: &TomlValue,
        types: Option<&TomlValue>,
    ) -> Vec<Alternative> {
        let implementations = self.strings(names);
        let type_names = self.strings_or_none(types);
        if elements(names).is_empty() {
            let help = "write it as in `\"module.Class\"`";
            self.error(self.span(names), "this lists no implementation", help);
        }
        if let Some(types) = types
            && type_names.len() != 1
            && type_names.len() != implementations.len()
        {
            let message = format!(
                "`type` has {} entries, and `implementation` has {}",
                type_names.len(),
                implementations.len()
            );
            self.error(self.span(types), message, "give one type for them all, or one for each");
        }

        let mut listed: Vec<Alternative> = Vec::new();
        for (index, implementation) in implementations.into_iter().enumerate() {
            let name = &implementation.value;
            if listed.iter().any(|earlier| earlier.implementation.value == *name) {
                self.error(implementation.span, format!("`{name}` is listed twice"), "delete one");
            }
            let type_name = type_names.get(index).or(type_names.first()).cloned();
            listed.push(Alternative { implementation, type_name });
        }
        listed
    }

    fn objects(&mut self, table: &TomlValue) -> BTreeMap<String, Located<String>> {
        let entries = self.entries(table).into_iter();
        entries.filter_map(|(name, source)| Some((name.value, self.string(source)?))).collect()
    }

    /// Reads an entry of `calls`, which is the source of the call or a table.
    fn call(&mut self, name: Located<String>, value: &TomlValue) -> CallConfig {
        if !is_table(value) {
            return CallConfig { name, call: self.string(value), refuses: None };
        }
        let [call, refuses] = self.keys(value, ["call", "refuses"]);
        CallConfig {
            name,
            call: self.optional_string(call),
            refuses: refuses.map(|signals| self.refusal_signals(signals)),
        }
    }

    fn refusal_signals(&mut self, list: &TomlValue) -> Vec<Located<RefusalSignal>> {
        let mut signals = Vec::new();
        for element in elements(list) {
            if let Some(signal) = self.refusal_signal(element) {
                signals.push(Located { value: signal, span: self.span(element) });
            }
        }
        signals
    }

    /// Reads an entry of `refuses`. A string names an exception, unless it is some language's word
    /// for falsity or for nothing.
    fn refusal_signal(&mut self, entry: &TomlValue) -> Option<RefusalSignal> {
        if let Some(truth) = entry.get_ref().as_bool() {
            return Some(RefusalSignal::Value(Json::Bool(truth)));
        }
        if is_table(entry) {
            return self.sentinel(entry).map(RefusalSignal::Value);
        }
        let example = "[\"KeyError\", \"None\", { value = -1 }]";
        let word =
            self.expect(entry, entry.get_ref().as_str(), "an exception or a value", example)?;
        Some(match word {
            "false" | "False" => RefusalSignal::Value(Json::Bool(false)),
            "None" | "null" | "nullopt" | "nullptr" => RefusalSignal::Value(Json::Null),
            "undefined" => RefusalSignal::Value(protocol::undefined()),
            name => RefusalSignal::Exception(name.to_owned()),
        })
    }

    /// Reads the returned value in an entry such as `{ value = -1 }`.
    fn sentinel(&mut self, table: &TomlValue) -> Option<Json> {
        let [value] = self.keys(table, ["value"]);
        let value = self.expect(table, value, "a `value`", "{ value = -1 }")?;
        match value.get_ref() {
            DeValue::String(text) => Some(Json::from(text.as_ref())),
            DeValue::Boolean(truth) => Some(Json::Bool(*truth)),
            _ => {
                let number = i64::try_from(self.integer(value)?).ok();
                self.expect(value, number, "a smaller number", "-1").map(Json::from)
            }
        }
    }
}
