//! How Rust spells the statements of a test, in reports and in exported tests.
//!
//! Rust makes a test say what other languages leave out: whether a value is borrowed, and how to
//! get it out of a future, a `Result` or an `Option`. The driver finds that out from the compiler,
//! and sends it as [`Fact`]s, with the name of each type as `std::any::type_name` gives it.

mod names;
mod values;

use pertinent_binding::protocol::Fact;
use pertinent_binding::source::text::{quoted, split_last};
use pertinent_binding::source::{Dialect, Expression, ValuePart};
use pertinent_binding::{Binding, BoundClass, BoundMethod, Crossing, Datum, ValueForm};
use serde_json::Value as Json;

pub use names::{imports, is_primitive, member, outline, short_name, unqualified};
pub use pertinent_binding::source::text::tuple;
pub use values::record;

pub struct Rust;

pub const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn \
    else enum extern false final fn for gen if impl in let loop macro match mod move mut override \
    priv pub ref return self static struct super trait true try type typeof unsafe unsized use \
    virtual where while yield";

impl Dialect for Rust {
    fn reserved(&self) -> &'static str {
        KEYWORDS
    }

    /// The implementation's name, with any type arguments in the form `Queue::<i64>` that an
    /// expression needs. They come from the class's `type`, if that is about the same name.
    fn class_name(&self, binding: &Binding, class: &BoundClass) -> String {
        let name = short_name(binding, &class.implementation);
        let bare_name = names::without_arguments(name);
        let stated_type = class.type_name.as_deref().unwrap_or(name);
        if let Some((_, arguments)) = stated_type.split_once('<')
            && unqualified(names::without_arguments(stated_type)) == unqualified(bare_name)
        {
            return format!("{bare_name}::<{arguments}");
        }
        name.to_owned()
    }

    fn imports(&self, binding: &Binding) -> Vec<String> {
        imports(binding).into_iter().map(|import| import.line).collect()
    }

    fn value(&self, binding: &Binding, datum: &Datum) -> String {
        values::spell(binding, datum)
    }

    fn sentinel(&self, sentinel: &Json) -> String {
        match sentinel {
            Json::String(text) => string(text),
            Json::Bool(_) | Json::Number(_) => sentinel.to_string(),
            _ => "None".to_owned(),
        }
    }

    fn call(&self, method: &BoundMethod, filled: String) -> String {
        // The template is searched, and not the call, in which a string might have these letters.
        if method.template.to_string().contains(".await") {
            format!("block_on(async {{ {filled} }})")
        } else {
            filled
        }
    }

    fn statement(&self, expression: &Expression) -> String {
        if expression.returns(Fact::Future) {
            format!("{};", awaited(expression))
        } else {
            format!("{};", expression.source)
        }
    }

    fn declaration(&self, name: &str, expression: &Expression) -> String {
        let source = unwrapped(expression);
        // With no form, the value is a new object, which later calls may change.
        let Some(form) = expression.form else { return format!("let mut {name} = {source};") };

        // A variable that borrowed from an object would keep later calls from changing it.
        let (references, _) = outline(form);
        let is_borrowed = references > 0 || expression.method.is_none();
        let source = match form.crossing {
            // An object that is not in an `Rc` or an `Arc` would lose its identity if copied.
            Crossing::Object(_) if !form.is(Fact::Counted) => source,
            Crossing::Captured | Crossing::Object(_) if is_borrowed => {
                operand(&source) + ".to_owned()"
            }
            Crossing::Collection { .. } if form.is(Fact::Iterator) => {
                operand(&source) + ".collect::<Vec<_>>()"
            }
            _ => source,
        };
        let mutability = if form.has(&is_owned_object) { "mut " } else { "" };
        format!("let {mutability}{name} = {source};")
    }

    /// An object that the whole owns is moved out of it. Any other part stays where it is.
    fn part(&self, whole: &str, form: ValueForm, part: ValuePart) -> String {
        let nth = |index: usize| format!("{whole}.iter().nth({index}).unwrap()");
        match part {
            ValuePart::Present if form.has(&is_owned_object) => format!("{whole}.unwrap()"),
            ValuePart::Present => format!("(*{whole}.as_ref().unwrap())"),
            // The items are taken in order, so the next one is always the first that is left.
            ValuePart::Item(_) if form.has(&is_owned_object) => format!("{whole}.remove(0)"),
            ValuePart::Item(index) => format!("(*{})", nth(index)),
            ValuePart::Key(index) => format!("{}.0", nth(index)),
            ValuePart::Value(index) => format!("{}.1", nth(index)),
            ValuePart::Component(index) => match form.crossing {
                Crossing::Record { fields: Some(fields), .. } => {
                    format!("{whole}.{}", fields[index])
                }
                _ => format!("{whole}.{index}"),
            },
        }
    }
}

/// A string literal.
pub fn string(text: &str) -> String {
    quoted(text, |character| character.escape_unicode().to_string())
}

/// An expression, in parentheses if a method could not otherwise be called on the whole of it.
pub fn operand(source: &str) -> String {
    let (before_last_word, _) = split_last(source, &[' ']);
    let binds_loosely =
        source.starts_with(['&', '*', '-', '!', '{']) || !before_last_word.is_empty();
    if binds_loosely { format!("({source})") } else { source.to_owned() }
}

/// Source as one expression. Several statements or lines become a block.
fn as_expression(source: &str) -> String {
    let (earlier_statements, _) = split_last(source, &[]);
    if source.contains('\n') {
        format!("{{\n    {}\n}}", source.replace('\n', "\n    "))
    } else if earlier_statements.is_empty() {
        source.to_owned()
    } else {
        format!("{{ {source} }}")
    }
}

/// An expression for what a call returns, once any future has been waited for.
pub fn awaited(expression: &Expression) -> String {
    let source = as_expression(&expression.source);
    if expression.returns(Fact::Future) { format!("block_on({source})") } else { source }
}

/// An expression for the value of a call that succeeds, out of any `Result` and `Option`.
pub fn unwrapped(expression: &Expression) -> String {
    // A `Result` whose error cannot be shown has no `unwrap`, so it becomes an `Option` first.
    let steps = [(Fact::Mute, ".ok()"), (Fact::Result, ".unwrap()"), (Fact::Option, ".unwrap()")];
    let mut source = awaited(expression);
    for (fact, step) in steps {
        if expression.returns(fact) {
            source = operand(&source) + step;
        }
    }
    source
}

/// Is a value an object that is held directly, and not through a reference, an `Rc` or an `Arc`?
pub fn is_owned_object(form: ValueForm) -> bool {
    let (references, _) = outline(form);
    matches!(form.crossing, Crossing::Object(_)) && !form.is(Fact::Counted) && references == 0
}
