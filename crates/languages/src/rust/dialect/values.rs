//! Writes a value as a Rust expression of the type that the program has for it.
//!
//! The same list may have to be a `vec![..]`, an array or a `BTreeSet`, and the same text a `&str`
//! or a `String`. The name of the type, which the driver has sent, decides. If there is none, the
//! plainest literal is written.

use pertinent_binding::protocol::Fact;
use pertinent_binding::source::text::{separated, tuple};
use pertinent_binding::{Binding, Crossing, Datum, DatumKind, ValueForm};

use super::names::{is_primitive, item_to_import, member, outline, short_name, unqualified};
use super::string;

pub(super) fn spell(binding: &Binding, datum: &Datum) -> String {
    ValueWriter::new(binding, datum, Enclosing::default()).expression()
}

/// What a value inherits from the values that it lies in.
#[derive(Clone, Copy, Default)]
struct Enclosing {
    /// The call is generic and does not settle the type, so an empty value must state it.
    leaves_type_open: bool,
    /// The driver read the value through a reference to the whole. Its type then has one more
    /// reference than the program's value does.
    lends_parts: bool,
}

/// Writes one value, and has other writers do its parts.
struct ValueWriter<'w> {
    binding: &'w Binding,
    datum: &'w Datum<'w>,
    /// The name of the program's type, with no references, path or arguments.
    type_name: String,
    /// How many `&` the expression needs.
    references: usize,
    /// What the value's parts inherit.
    for_parts: Enclosing,
}

impl<'w> ValueWriter<'w> {
    fn new(binding: &'w Binding, datum: &'w Datum<'w>, enclosing: Enclosing) -> Self {
        let form = datum.form;
        let (mut references, type_name) = outline(form);
        let is_read_by_reference = references > 0
            || form.is(Fact::Behind)
            || matches!(datum.kind, DatumKind::Record { .. });
        let for_parts = Enclosing {
            leaves_type_open: enclosing.leaves_type_open || form.is(Fact::Settled),
            lends_parts: form.is(Fact::Read) && is_read_by_reference,
        };
        if enclosing.lends_parts {
            references = references.saturating_sub(1);
        }
        ValueWriter { binding, datum, type_name, references, for_parts }
    }

    fn part(&self, part: &Datum) -> String {
        ValueWriter::new(self.binding, part, self.for_parts).expression()
    }

    fn parts(&self, parts: &[Datum]) -> Vec<String> {
        parts.iter().map(|part| self.part(part)).collect()
    }

    fn expression(&self) -> String {
        let referent = match &self.datum.kind {
            DatumKind::Text(text) => return self.text(text),
            // The enumeration is not named in the binding, and is known only by how it is shown.
            DatumKind::Name(name, None) if self.datum.form.is(Fact::Shown) => {
                return (*name).to_owned();
            }
            DatumKind::Name(name, None) => return self.text(name),
            DatumKind::Name(constant, Some(enumeration)) => {
                member(self.binding, enumeration, constant)
            }
            DatumKind::Integer(digits) | DatumKind::Decimal(digits) => self.number(digits),
            DatumKind::Boolean(truth) => truth.to_string(),
            DatumKind::Character(character) => format!("{character:?}"),
            DatumKind::Unit => "()".to_owned(),
            DatumKind::Absent => format!("None{}", self.type_arguments()),
            DatumKind::Present(item) => format!("Some({})", self.part(item)),
            DatumKind::List(items) | DatumKind::Set(items) | DatumKind::Bag(items) => {
                self.collection(self.parts(items))
            }
            DatumKind::Map(entries) => {
                let pairs = entries
                    .iter()
                    .map(|(key, value)| tuple(vec![self.part(key), self.part(value)]));
                self.collection(pairs.collect())
            }
            DatumKind::Record { type_name: Some(path), fields, parts } => {
                let name = short_name(self.binding, path);
                record(name, fields.unwrap_or_default(), self.parts(parts))
            }
            DatumKind::Record { fields: Some(fields), parts, .. } if self.is_struct() => {
                record(&self.type_name, fields, self.parts(parts))
            }
            DatumKind::Tuple(parts) | DatumKind::Record { parts, .. } => self.tuple_or_range(parts),
            DatumKind::Variable(variable) => self.variable(variable),
        };
        "&".repeat(self.references) + &referent
    }

    /// Is the program's type a struct, and not a tuple, a range or unknown?
    fn is_struct(&self) -> bool {
        self.type_name.starts_with(char::is_alphabetic) && !self.type_name.starts_with("Range")
    }

    /// The type's arguments, as in `::<i32>`, if nothing else would settle them.
    fn type_arguments(&self) -> String {
        if self.for_parts.leaves_type_open
            && let Some(native) = self.datum.form.native
            && let Some((_, arguments)) = native.name.split_once('<')
        {
            return format!("::<{}", unqualified(arguments));
        }
        String::new()
    }

    fn number(&self, digits: &str) -> String {
        if self.type_name.starts_with("NonZero") {
            return format!("std::num::NonZero::new({digits}).unwrap()");
        }
        let form = self.datum.form;
        match stated_number_type(form) {
            Some(name) if !is_primitive(name) => format!("\"{digits}\".parse::<{name}>().unwrap()"),
            Some(name) if form.is(Fact::Settled) => format!("{digits}_{name}"),
            _ => digits.to_owned(),
        }
    }

    /// A text, with all the references that it needs.
    fn text(&self, text: &str) -> String {
        let literal = string(text);
        let borrow = "&".repeat(self.references);
        match self.type_name.as_str() {
            "" => literal,
            // The literal is a reference already.
            "str" => "&".repeat(self.references.saturating_sub(1)) + &literal,
            "[u8]" => format!("{literal}.as_bytes()"),
            "Path" => format!("std::path::Path::new({literal})"),
            "PathBuf" => format!("{borrow}std::path::PathBuf::from({literal})"),
            "String" => format!("{borrow}{literal}.to_string()"),
            _ => format!("{borrow}{literal}.into()"),
        }
    }

    fn collection(&self, items: Vec<String>) -> String {
        let array = format!("[{}]", items.join(", "));
        match self.type_name.as_str() {
            "Vec" if items.is_empty() && self.for_parts.leaves_type_open => {
                format!("Vec{}::new()", self.type_arguments())
            }
            name @ ("VecDeque" | "LinkedList" | "BinaryHeap" | "BTreeSet" | "BTreeMap"
            | "HashSet" | "HashMap") => format!("std::collections::{name}::from_iter({array})"),
            "Box" => format!("Box::new({array})"),
            name if name.starts_with('[') => array,
            _ => format!("vec!{array}"),
        }
    }

    fn tuple_or_range(&self, parts: &[Datum]) -> String {
        let parts = self.parts(parts);
        let range = match self.type_name.as_str() {
            "Range" => parts.join(".."),
            "RangeInclusive" => parts.join("..="),
            _ => return tuple(parts),
        };
        if self.references > 0 { format!("({range})") } else { range }
    }

    /// A variable. One that is passed by value is cloned, where that keeps its identity, so that
    /// the test can use it again.
    fn variable(&self, variable: &str) -> String {
        let form = self.datum.form;
        let clone_is_same = matches!(form.crossing, Crossing::Captured) || form.is(Fact::Counted);
        // A report has words such as "a new value" where no variable holds the value.
        let is_description = variable.contains(' ');
        let is_consumed = self.references == 0 && !is_primitive(&self.type_name);
        if clone_is_same && is_consumed && !is_description {
            format!("{variable}.clone()")
        } else {
            variable.to_owned()
        }
    }
}

/// The type that the user has stated for a number, under `[values]`.
fn stated_number_type(form: ValueForm<'_>) -> Option<&str> {
    match form.crossing {
        Crossing::Integer { type_name, .. } | Crossing::Decimal { type_name, .. } => {
            type_name.as_deref()
        }
        _ => None,
    }
}

/// An expression that builds a record from its parts. `name` is its type, or a function of that.
pub fn record(name: &str, fields: &[String], parts: Vec<String>) -> String {
    let is_function = item_to_import(name) != name && !name.contains('<');
    if is_function || fields.is_empty() {
        format!("{name}({})", parts.join(", "))
    } else if fields[0].ends_with(')') {
        // The fields are getters, so the struct's real fields are private.
        format!("{name}::new({})", parts.join(", "))
    } else {
        let initialisers = fields.iter().zip(parts);
        format!(
            "{name} {{ {} }}",
            separated(initialisers, |(field, part)| format!("{field}: {part}"))
        )
    }
}
