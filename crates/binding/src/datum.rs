//! Values as the program under test has them, with nothing of the specification left.
//!
//! A [`Datum`] is such a value, and its [`ValueForm`] is what is known of its type. Each language's
//! dialect writes a datum as source.

use pertinent_spec::{ObjectId, SortRole, Spec, Value};

use crate::Crossing;
use crate::crossing::constant_name;
use crate::protocol::{Fact, Native};

/// What is known of the values at one place in a call, such as a parameter or an item inside one.
#[derive(Clone, Copy, Debug)]
pub struct ValueForm<'b> {
    /// How the values are represented. This is never a wrapper, which the program does not see.
    pub crossing: &'b Crossing,
    /// The program's type for the values, if its driver has told.
    pub native: Option<&'b Native>,
}

impl<'b> ValueForm<'b> {
    /// The form of what lies inside any wrappers of `crossing`.
    pub fn new(mut crossing: &'b Crossing, native: Option<&'b Native>) -> Self {
        while let Crossing::Wrapper(_, inner) = crossing {
            crossing = inner;
        }
        ValueForm { crossing, native }
    }

    /// The forms of an option's or a collection's item, of a map's key and value, or of the
    /// components of a tuple or a record.
    pub fn parts(self) -> Vec<ValueForm<'b>> {
        let parts = self.crossing.parts().iter().enumerate();
        parts.map(|(index, part)| ValueForm::new(part, native_part(self.native, index))).collect()
    }

    /// Has the driver noted this fact about the program's type?
    pub fn is(self, fact: Fact) -> bool {
        self.native.is_some_and(|native| native.is(fact))
    }

    /// Does this form, or a part of it at any depth, pass the test?
    pub fn has(self, test: &impl Fn(ValueForm<'b>) -> bool) -> bool {
        test(self) || self.parts().into_iter().any(|part| part.has(test))
    }

    /// Can a value of this form hold one of an opaque sort, which only the program can make?
    pub(crate) fn has_captured_value(self) -> bool {
        self.has(&|part| matches!(part.crossing, Crossing::Captured))
    }
}

/// The program's type for one part of a value, if the type of the whole is known.
pub(crate) fn native_part(whole: Option<&Native>, index: usize) -> Option<&Native> {
    whole?.parts.get(index)
}

/// A value as the program has it.
#[derive(Clone, Debug)]
pub struct Datum<'b> {
    pub form: ValueForm<'b>,
    pub kind: DatumKind<'b>,
}

/// The contents of a [`Datum`].
#[derive(Clone, Debug)]
pub enum DatumKind<'b> {
    /// A whole number of any size, in decimal digits.
    Integer(String),
    /// A number in plain notation, always with a point.
    Decimal(String),
    Boolean(bool),
    Character(char),
    Text(String),
    Unit,
    /// A constant as the specification spells it, and the enumeration that it is a member of.
    /// With no enumeration, the program gets the name as a string.
    Name(&'b str, Option<&'b str>),
    /// An option that has no item.
    Absent,
    /// An option that has an item.
    Present(Box<Datum<'b>>),
    List(Vec<Datum<'b>>),
    Set(Vec<Datum<'b>>),
    Bag(Vec<Datum<'b>>),
    Map(Vec<(Datum<'b>, Datum<'b>)>),
    Tuple(Vec<Datum<'b>>),
    /// A record has `fields`, a `type_name` or both. With neither, it would be a tuple.
    Record {
        type_name: Option<&'b str>,
        fields: Option<&'b [String]>,
        parts: Vec<Datum<'b>>,
    },
    /// An object or a captured value, by the name of the variable that holds it.
    Variable(String),
}

/// Gives the name of the variable that holds an object or a captured value.
type VariableNamer<'n> = dyn FnMut(ObjectId, &Crossing) -> String + 'n;

impl<'b> Datum<'b> {
    /// A value of the specification as the program has it. `variable_for` is asked about each
    /// object in the value, from left to right.
    pub(crate) fn of(
        spec: &Spec,
        crossing: &'b Crossing,
        native: Option<&'b Native>,
        value: &Value,
        variable_for: &mut VariableNamer,
    ) -> Datum<'b> {
        let arguments = match value.as_construction() {
            Some((_, arguments)) => arguments,
            None => &[],
        };
        let mut convert_parts =
            |values: &[Value]| Datum::parts_of(spec, crossing, native, values, variable_for);
        let wire_text = || crossing.encode(spec, value).as_str().unwrap_or_default().to_owned();

        let kind = match crossing {
            Crossing::Wrapper(_, inner) => {
                return Datum::of(spec, inner, native, &arguments[0], variable_for);
            }
            Crossing::Integer { .. } => {
                DatumKind::Integer(value.as_number().unwrap_or_default().to_string())
            }
            Crossing::Decimal { .. } => DatumKind::Decimal(wire_text()),
            Crossing::Character => {
                DatumKind::Character(wire_text().chars().next().unwrap_or_default())
            }
            Crossing::Text(_) => DatumKind::Text(wire_text()),
            Crossing::Boolean([_, truth]) => DatumKind::Boolean(*value == Value::Atom(*truth)),
            Crossing::Unit(_) => DatumKind::Unit,
            Crossing::Names { constants, enumeration } => {
                let name = constant_name(constants, value).unwrap_or_default();
                DatumKind::Name(name, enumeration.as_deref())
            }
            Crossing::Option { .. } => match convert_parts(arguments).pop() {
                Some(item) => DatumKind::Present(Box::new(item)),
                None => DatumKind::Absent,
            },
            Crossing::Collection { role, chain, .. } => {
                DatumKind::collection(*role, chain.items(value).into_iter().map(convert_parts))
            }
            Crossing::Record { fields: None, type_name: None, .. } => {
                DatumKind::Tuple(convert_parts(arguments))
            }
            Crossing::Record { fields, type_name, .. } => DatumKind::Record {
                type_name: type_name.as_deref(),
                fields: fields.as_deref(),
                parts: convert_parts(arguments),
            },
            Crossing::Object(_) | Crossing::Captured => match value.objects().first() {
                Some(&object) => DatumKind::Variable(variable_for(object, crossing)),
                None => DatumKind::Variable(String::new()),
            },
        };
        Datum { form: ValueForm::new(crossing, native), kind }
    }

    /// Converts one value for each part of the crossing `whole`.
    fn parts_of(
        spec: &Spec,
        whole: &'b Crossing,
        native: Option<&'b Native>,
        values: &[Value],
        variable_for: &mut VariableNamer,
    ) -> Vec<Datum<'b>> {
        let mut parts = Vec::with_capacity(values.len());
        for (index, (part, value)) in whole.parts().iter().zip(values).enumerate() {
            parts.push(Datum::of(spec, part, native_part(native, index), value, variable_for));
        }
        parts
    }
}

impl<'b> DatumKind<'b> {
    /// A collection of some entries. An entry of a map has two parts, and any other entry has one.
    fn collection(role: SortRole, entries: impl Iterator<Item = Vec<Datum<'b>>>) -> DatumKind<'b> {
        match role {
            SortRole::Map => DatumKind::Map(
                entries.map(|mut entry| (entry.remove(0), entry.remove(0))).collect(),
            ),
            SortRole::Set => DatumKind::Set(entries.flatten().collect()),
            SortRole::Bag => DatumKind::Bag(entries.flatten().collect()),
            _ => DatumKind::List(entries.flatten().collect()),
        }
    }
}
