//! How C++ spells the statements of a test, in reports and in exported tests.
//!
//! A test must know whether a call gives a value, a reference or a pointer, and whether that lies
//! in a future or a `std::optional`. The driver finds that out from the compiler, and sends it as
//! [`Fact`]s, with the name of each type as the compiler prints it.

mod names;
mod values;

use pertinent_binding::protocol::Fact;
use pertinent_binding::source::text::{is_word_character, separated, split_last};
use pertinent_binding::source::{Dialect, Expression, ValuePart};
use pertinent_binding::{Binding, BoundClass, Crossing, Datum, ValueForm};
use serde_json::Value as Json;

pub use names::{includes, member, plain_name, type_name, without_header};
pub use values::{integer, string, text};

pub struct Cpp;

pub const KEYWORDS: &str = "alignas alignof and asm auto bool break case catch char class concept \
    const constexpr continue decltype default delete do double else enum explicit export extern \
    false float for friend goto if inline int long mutable namespace new noexcept not nullptr \
    operator or private protected public register requires return short signed sizeof static \
    struct switch template this throw true try typedef typeid typename union unsigned using \
    virtual void volatile while xor";

impl Dialect for Cpp {
    fn reserved(&self) -> &'static str {
        KEYWORDS
    }

    /// The implementation's name, with the arguments of the class's `type` if that is an instance
    /// of the same template.
    fn class_name(&self, _binding: &Binding, class: &BoundClass) -> String {
        let name = without_header(&class.implementation);
        if let Some(stated_type) = &class.type_name
            && let Some((template, arguments)) = stated_type.split_once('<')
            && (name == template || name.ends_with(&format!("::{template}")))
        {
            return format!("{name}<{arguments}");
        }
        name.to_owned()
    }

    fn imports(&self, binding: &Binding) -> Vec<String> {
        includes(binding).into_iter().map(|include| include.line).collect()
    }

    fn value(&self, binding: &Binding, datum: &Datum) -> String {
        values::spell(binding, datum)
    }

    fn sentinel(&self, sentinel: &Json) -> String {
        match sentinel {
            Json::String(text) => string(text),
            Json::Bool(_) | Json::Number(_) => sentinel.to_string(),
            _ => "null".to_owned(),
        }
    }

    fn statement(&self, expression: &Expression) -> String {
        if expression.returns(Fact::Future) {
            return awaited(expression) + ";";
        }
        // The variables of a call with several statements must not clash with those of the next.
        let (earlier_statements, _) = split_last(&expression.source, &[]);
        if expression.method.is_some() && !earlier_statements.is_empty() {
            return format!("{{ {}; }}", expression.source);
        }
        format!("{};", expression.source)
    }

    fn declaration(&self, name: &str, expression: &Expression) -> String {
        let is_in_optional = expression.returns(Fact::Optional);
        let is_option =
            expression.form.is_some_and(|form| matches!(form.crossing, Crossing::Option { .. }));
        let mut source = awaited(expression);
        if is_in_optional && !is_option {
            source = operand(&source) + ".value()";
        }

        let by_value = format!("auto {name} = {source};");
        let by_reference = format!("auto&& {name} = {source};");
        // With no form, the value is a new object, or a static one that must not be copied.
        let Some(form) = expression.form else {
            return if expression.method.is_some() { by_value } else { by_reference };
        };
        match form.crossing {
            Crossing::Object(_) if form.is(Fact::HeldByPointer) => by_value,
            // The pointer gets a variable too, since it may be what keeps the object alive.
            Crossing::Object(_) if form.is(Fact::Pointer) => {
                format!("auto&& {name}_pointer = {source}; auto& {name} = *{name}_pointer;")
            }
            // A reference into an optional would outlive it.
            Crossing::Object(_) if !is_in_optional => by_reference,
            // A later call may change the characters that such a value points to.
            Crossing::Captured if is_borrowed_text(form) => {
                format!("std::string {name}({source});")
            }
            _ if expression.returns(Fact::Behind) && !is_in_optional => {
                format!("auto {name} = *{};", operand(&source))
            }
            _ => by_value,
        }
    }

    fn part(&self, whole: &str, form: ValueForm, part: ValuePart) -> String {
        let nth = |index: usize| format!("(*std::next(std::begin({whole}), {index}))");
        match part {
            ValuePart::Present if !form.is(Fact::Pointer) => format!("{whole}.value()"),
            // The option is a pointer. Its item is either what that points to, or the same pointer.
            ValuePart::Present if form.parts().iter().all(|item| item.is(Fact::Behind)) => {
                format!("(*{whole})")
            }
            ValuePart::Present => whole.to_owned(),
            ValuePart::Item(index) => nth(index),
            ValuePart::Key(index) => nth(index) + ".first",
            ValuePart::Value(index) => nth(index) + ".second",
            ValuePart::Component(index) => component(whole, form, index),
        }
    }
}

fn is_borrowed_text(form: ValueForm) -> bool {
    matches!(type_name(form).as_deref(), Some("const char*" | "std::string_view"))
}

/// An expression for one component of a tuple or a record.
fn component(whole: &str, form: ValueForm, index: usize) -> String {
    if let Crossing::Record { fields: Some(fields), .. } = form.crossing {
        return format!("{whole}.{}", fields[index]);
    }
    if type_name(form).is_some_and(|name| name.starts_with("std::")) {
        return format!("std::get<{index}>({whole})");
    }
    // The fields of this struct have no known names, so it is first taken apart as a tuple.
    let as_tuple = fields_of(&[], form.parts().len());
    format!("std::get<{index}>([](auto& whole) {{ {as_tuple} }}({whole}))")
}

/// The body of a function that gives the components of its parameter `whole` as a tuple. They are
/// the named `fields`, or with no names, all `count` of its members.
pub fn fields_of(fields: &[String], count: usize) -> String {
    if fields.is_empty() {
        let parts = separated(0..count, |index| format!("part{index}"));
        return format!("auto& [{parts}] = whole; return std::tie({parts});");
    }
    let parts = separated(fields, |field| format!("whole.{field}"));
    let has_getter = fields.iter().any(|field| field.ends_with(')'));
    if !has_getter {
        return format!("return std::tie({parts});");
    }
    // A getter may give a temporary, which `std::tie` cannot refer to.
    let types = separated(fields, |field| format!("decltype((whole.{field}))"));
    format!("return std::tuple<{types}>({parts});")
}

/// Is the last part of some source a statement, which has no value?
pub fn is_statement(last: &str) -> bool {
    let first_word =
        last.split(|character| !is_word_character(character)).next().unwrap_or_default();
    last.is_empty()
        || last.starts_with('{')
        || ["if", "else", "for", "while", "do", "switch", "try", "auto"].contains(&first_word)
}

/// An expression, in parentheses if a member could not otherwise be taken of the whole of it.
pub fn operand(source: &str) -> String {
    let (before_last_word, _) = split_last(source, &[' ']);
    let binds_loosely =
        source.starts_with(['&', '*', '-', '+', '!']) || !before_last_word.is_empty();
    if binds_loosely { format!("({source})") } else { source.to_owned() }
}

/// One expression for what a call returns, once any future has been waited for. Several statements
/// go into a lambda that is called at once.
pub fn awaited(expression: &Expression) -> String {
    let (earlier, last) = split_last(&expression.source, &[]);
    let source = if earlier.is_empty() {
        last.to_owned()
    } else if earlier.contains('\n') {
        format!("[&] {{\n    {}return {last};\n}}()", earlier.replace('\n', "\n    "))
    } else {
        format!("[&] {{ {earlier}return {last}; }}()")
    };
    if expression.returns(Fact::Future) { operand(&source) + ".get()" } else { source }
}
