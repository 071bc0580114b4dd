//! The runtime's type for each shape, and what records and enumerations need declared for it.

use pertinent_binding::protocol::Shape;
use pertinent_binding::source::text::separated;
use pertinent_drive::toolchain::compiled::Plan;

use crate::cpp::dialect::{fields_of, string, without_header};

/// Declarations, each named after its position, for the shapes that have been written so far.
#[derive(Default)]
pub(super) struct Shapes {
    pub bodies: Vec<String>,
    pub has_own_numbers: bool,
}

impl Shapes {
    pub(super) fn name(at: usize) -> String {
        format!("PertinentShape{at}")
    }

    fn declared(&mut self, body: String) -> String {
        self.bodies.extend((!self.bodies.contains(&body)).then(|| body.clone()));
        Self::name(self.bodies.iter().position(|own| *own == body).unwrap_or_default())
    }

    fn record(
        &mut self,
        plan: &Plan,
        fields: &[String],
        items: &[Shape],
        name: Option<&str>,
    ) -> String {
        let fields = self.declared(format!(
            "template <class T> static auto of(T& whole) {{ {} }}",
            fields_of(fields, items.len())
        ));
        let parts = separated(items, |item| self.written(plan, item));
        format!("Record<{fields}, {}, {parts}>", name.map_or("void", without_header))
    }

    pub(super) fn written(&mut self, plan: &Plan, shape: &Shape) -> String {
        let own = match shape {
            Shape::Integer { r#type } | Shape::Decimal { r#type } => {
                let kind =
                    if matches!(shape, Shape::Integer { .. }) { "Integer" } else { "Decimal" };
                self.has_own_numbers |= r#type.is_some();
                r#type.as_ref().map_or(kind.to_owned(), |name| {
                    format!("Number<pertinent::{kind}, {}>", without_header(name))
                })
            }
            Shape::Boolean => "Boolean".to_owned(),
            Shape::Character => "Character".to_owned(),
            Shape::Unit => "Unit".to_owned(),
            Shape::Captured => "Captured".to_owned(),
            Shape::String | Shape::Name { r#enum: None, .. } => "Text".to_owned(),
            Shape::Name { names, r#enum: Some(enumeration) } => {
                let kind = without_header(enumeration);
                let member = |name: &String| {
                    format!(
                        "{{{}, {kind}::{}}}",
                        string(name),
                        plan.binding.member(enumeration, name).unwrap_or(name)
                    )
                };
                let all = format!(
                    "static inline const std::pair<const char*, {kind}> all[] = {{{}}};",
                    separated(names, member)
                );
                format!("Enumeration<{}>", self.declared(all))
            }
            Shape::List { item } | Shape::Set { item } | Shape::Bag { item } => {
                format!("List<{}>", self.written(plan, item))
            }
            Shape::Map { key, value } => {
                format!("Map<{}, {}>", self.written(plan, key), self.written(plan, value))
            }
            Shape::Option { item } => format!("Optional<{}>", self.written(plan, item)),
            Shape::Tuple { items } => self.record(plan, &[], items, None),
            Shape::Record { fields, items, r#type } => {
                self.record(plan, fields, items, r#type.as_deref())
            }
            Shape::Object { .. } => {
                return plan.class_of(shape).map_or("AClassThatIsBound".to_owned(), objects);
            }
        };
        format!("pertinent::{own}")
    }
}

/// The shape of the objects of a class.
pub(super) fn objects(class: usize) -> String {
    format!("PertinentObjects{class}")
}
