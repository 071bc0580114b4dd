//! Values as a program has them, with nothing of the specification left. A dialect writes them as source.

use pertinent_spec::{ObjectId, Role, Spec, Value};

use crate::protocol::{Fact, Native};
use crate::{Crossing, crossing};

/// What is known of the values at one place in a call.
#[derive(Clone, Copy, Debug)]
pub struct Form<'b> {
    /// Never a wrapper, which the program does not see.
    pub crossing: &'b Crossing,
    /// The program's own type, if its driver has told.
    pub native: Option<&'b Native>,
}

impl<'b> Form<'b> {
    pub fn new(mut crossing: &'b Crossing, native: Option<&'b Native>) -> Self {
        while let Crossing::Wrapper(_, inner) = crossing {
            crossing = inner;
        }
        Form { crossing, native }
    }

    /// Of an option's or a collection's item, a map's key and value, or the components of a tuple or record.
    pub fn parts(self) -> Vec<Form<'b>> {
        let native = |at: usize| self.native.and_then(|native| native.parts.get(at));
        self.crossing
            .parts()
            .iter()
            .enumerate()
            .map(|(at, part)| Form::new(part, native(at)))
            .collect()
    }

    /// Does the driver note this of the program's type?
    pub fn is(self, fact: Fact) -> bool {
        self.native.is_some_and(|native| native.is(fact))
    }

    /// Does it, or a part at any depth, pass the test?
    pub fn has(self, test: &impl Fn(Form<'b>) -> bool) -> bool {
        test(self) || self.parts().into_iter().any(|part| part.has(test))
    }
}

#[derive(Clone, Debug)]
pub struct Datum<'b> {
    pub form: Form<'b>,
    pub kind: Kind<'b>,
}

#[derive(Clone, Debug)]
pub enum Kind<'b> {
    /// In decimal digits, of any size.
    Integer(String),
    /// In plain notation, always with a point.
    Decimal(String),
    Boolean(bool),
    Character(char),
    Text(String),
    Unit,
    /// A constant as the specification spells it, with the enumeration that it is a member of.
    Name(&'b str, Option<&'b str>),
    Absent,
    Present(Box<Datum<'b>>),
    List(Vec<Datum<'b>>),
    Set(Vec<Datum<'b>>),
    Bag(Vec<Datum<'b>>),
    Map(Vec<(Datum<'b>, Datum<'b>)>),
    Tuple(Vec<Datum<'b>>),
    /// It has `fields`, a `type_name` or both.
    Record {
        type_name: Option<&'b str>,
        fields: Option<&'b [String]>,
        parts: Vec<Datum<'b>>,
    },
    /// An object or a captured value, by the variable that holds it.
    Variable(String),
}

impl<'b> Datum<'b> {
    /// `name` gives the variable of an object or captured value.
    pub(crate) fn of(
        spec: &Spec,
        crossing: &'b Crossing,
        native: Option<&'b Native>,
        value: &Value,
        name: &mut dyn FnMut(ObjectId, &Crossing) -> String,
    ) -> Datum<'b> {
        let (form, arguments) =
            (Form::new(crossing, native), value.as_construction().unzip().1.unwrap_or_default());
        let mut each = |values: &[Value]| -> Vec<Datum<'b>> {
            let native = |at: usize| native.and_then(|native| native.parts.get(at));
            let parts = crossing.parts().iter().zip(values).enumerate();
            parts
                .map(|(at, (part, value))| Datum::of(spec, part, native(at), value, name))
                .collect()
        };
        let text = || crossing.encode(spec, value).as_str().unwrap_or_default().to_owned();
        let kind = match crossing {
            Crossing::Wrapper(_, inner) => {
                return Datum::of(spec, inner, native, &arguments[0], name);
            }
            Crossing::Integer { .. } => {
                Kind::Integer(value.as_number().unwrap_or_default().to_string())
            }
            Crossing::Decimal { .. } => Kind::Decimal(text()),
            Crossing::Character => Kind::Character(text().chars().next().unwrap_or_default()),
            Crossing::Text(_) => Kind::Text(text()),
            Crossing::Boolean([_, yes]) => Kind::Boolean(*value == Value::Atom(*yes)),
            Crossing::Unit(_) => Kind::Unit,
            Crossing::Names { constants, enumeration } => Kind::Name(
                crossing::name_of(constants, value).unwrap_or_default(),
                enumeration.as_deref(),
            ),
            Crossing::Option { .. } => {
                each(arguments).pop().map_or(Kind::Absent, |item| Kind::Present(Box::new(item)))
            }
            Crossing::Collection { role, chain, .. } => {
                let items = chain.items(value).into_iter().map(each);
                match role {
                    Role::Map => {
                        Kind::Map(items.map(|mut pair| (pair.remove(0), pair.remove(0))).collect())
                    }
                    Role::Set => Kind::Set(items.flatten().collect()),
                    Role::Bag => Kind::Bag(items.flatten().collect()),
                    _ => Kind::List(items.flatten().collect()),
                }
            }
            Crossing::Record { fields: None, type_name: None, .. } => Kind::Tuple(each(arguments)),
            Crossing::Record { fields, type_name, .. } => Kind::Record {
                type_name: type_name.as_deref(),
                fields: fields.as_deref(),
                parts: each(arguments),
            },
            Crossing::Object(_) | Crossing::Captured => Kind::Variable(
                value.objects().first().map(|&object| name(object, crossing)).unwrap_or_default(),
            ),
        };
        Datum { form, kind }
    }
}
