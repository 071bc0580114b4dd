//! The type in the driver's runtime for each shape of value.
//!
//! A *shape* says that a value is, say, a list of integers. The runtime has a template for each
//! kind of shape, which builds arguments and reads results. A record or an enumeration also needs
//! a *helper*: a generated struct that tells the template about its fields or its members.

use pertinent_binding::protocol::WireShape;
use pertinent_binding::source::text::separated;
use pertinent_drive::toolchain::compiled::DriverPlan;

use crate::cpp::dialect::{fields_of, member, string, without_header};

/// A type that does not exist. The compiler's error about it then says what is wrong.
const UNBOUND_CLASS: &str = "AClassThatIsBound";

/// The name of the shape that the objects of a class have.
pub(super) fn objects_of(class: usize) -> String {
    format!("PertinentObjects{class}")
}

/// Writes the types of shapes, and gathers what must be declared before them.
pub(super) struct ShapeWriter<'p> {
    plan: &'p DriverPlan,
    /// The body of each helper so far. A helper is named after its position.
    helper_bodies: Vec<String>,
    /// The binding names the type of some number, for which the runtime has a separate header.
    pub has_named_numbers: bool,
}

impl<'p> ShapeWriter<'p> {
    pub(super) fn new(plan: &'p DriverPlan) -> Self {
        ShapeWriter { plan, helper_bodies: Vec::new(), has_named_numbers: false }
    }

    /// The declarations of the helpers for all the shapes that have been written.
    pub(super) fn helper_declarations(&self) -> impl Iterator<Item = String> {
        let bodies = self.helper_bodies.iter().enumerate();
        bodies.map(|(index, body)| format!("struct {} {{ {body} }};", helper_name(index)))
    }

    /// The runtime's type for a shape.
    pub(super) fn type_of(&mut self, shape: &WireShape) -> String {
        let unqualified = match shape {
            WireShape::Integer { r#type } => self.number("Integer", r#type.as_deref()),
            WireShape::Decimal { r#type } => self.number("Decimal", r#type.as_deref()),
            WireShape::Boolean => "Boolean".to_owned(),
            WireShape::Character => "Character".to_owned(),
            WireShape::Unit => "Unit".to_owned(),
            WireShape::Captured => "Captured".to_owned(),
            WireShape::String | WireShape::Name { r#enum: None, .. } => "Text".to_owned(),
            WireShape::Name { names, r#enum: Some(enumeration) } => {
                self.enumeration(enumeration, names)
            }
            WireShape::List { item } | WireShape::Set { item } | WireShape::Bag { item } => {
                format!("List<{}>", self.type_of(item))
            }
            WireShape::Map { key, value } => {
                format!("Map<{}, {}>", self.type_of(key), self.type_of(value))
            }
            WireShape::Option { item } => format!("Optional<{}>", self.type_of(item)),
            WireShape::Tuple { items } => self.record(&[], items, None),
            WireShape::Record { fields, items, r#type } => {
                self.record(fields, items, r#type.as_deref())
            }
            WireShape::Object { .. } => {
                return self.plan.class_of(shape).map_or(UNBOUND_CLASS.to_owned(), objects_of);
            }
        };
        format!("pertinent::{unqualified}")
    }

    fn number(&mut self, kind: &str, type_name: Option<&str>) -> String {
        let Some(type_name) = type_name else { return kind.to_owned() };
        self.has_named_numbers = true;
        format!("Number<pertinent::{kind}, {}>", without_header(type_name))
    }

    fn enumeration(&mut self, enumeration: &str, constants: &[String]) -> String {
        let pairs = separated(constants, |constant| {
            let member = member(&self.plan.binding, enumeration, constant);
            format!("{{{}, {member}}}", string(constant))
        });
        let type_name = without_header(enumeration);
        let members = self.helper(format!(
            "static inline const std::pair<const char*, {type_name}> all[] = {{{pairs}}};"
        ));
        format!("Enumeration<{members}>")
    }

    /// A tuple or a record. With no `type_name`, its type is left to the call.
    fn record(
        &mut self,
        fields: &[String],
        items: &[WireShape],
        type_name: Option<&str>,
    ) -> String {
        let body = fields_of(fields, items.len());
        let accessor =
            self.helper(format!("template <class T> static auto of(T& whole) {{ {body} }}"));
        let parts = separated(items, |item| self.type_of(item));
        format!("Record<{accessor}, {}, {parts}>", type_name.map_or("void", without_header))
    }

    /// The name of the helper with a body. The helper is added unless there is one already.
    fn helper(&mut self, body: String) -> String {
        if let Some(index) = self.helper_bodies.iter().position(|known| *known == body) {
            return helper_name(index);
        }
        self.helper_bodies.push(body);
        helper_name(self.helper_bodies.len() - 1)
    }
}

fn helper_name(index: usize) -> String {
    format!("PertinentShape{index}")
}
