//! The pattern for one event of a purpose, and how it matches a label of a transition system.
//!
//! How a pattern matches the call of a class is decided in the crate `select`, which knows the
//! specification.

use pertinent_syntax::aut::WrittenLabel;
use pertinent_syntax::purpose::{PurposeEvent, Spelling, bracketed};
use pertinent_syntax::{Code, Diagnostic, Name};

use crate::LabelRegex;

/// The comparisons that an argument of a pattern may start with. The longer come first, so that
/// `<=` is not read as `<`.
pub const COMPARISONS: [&str; 6] = ["<=", ">=", "!=", "<", ">", "="];

#[derive(Clone, Debug)]
pub struct Pattern {
    /// The pattern as it is written.
    pub event: PurposeEvent,
    /// The compiled name, if it is written as a regular expression.
    regex: Option<LabelRegex>,
}

impl Pattern {
    pub(crate) fn new(event: PurposeEvent) -> Result<Pattern, Diagnostic> {
        if event.spelling != Spelling::Regex {
            return Ok(Pattern { event, regex: None });
        }
        let regex = LabelRegex::new(&event.name.text);
        if !regex.is_valid() {
            let message = "this is no regular expression";
            return Err(Diagnostic::new(Code::Syntax, event.name.span, message)
                .help("put a label in quotes to match it letter for letter"));
        }
        Ok(Pattern { event, regex: Some(regex) })
    }

    /// The pattern for a label of a purpose's `.aut` file. A label that is no valid expression is
    /// no error, since it still matches letter for letter.
    pub(crate) fn of_label(label: &WrittenLabel) -> Pattern {
        let event = PurposeEvent {
            span: label.span,
            refused: false,
            name: Name { text: label.text.clone(), span: label.span },
            spelling: Spelling::Regex,
            axiom: None,
            arguments: None,
            condition: None,
        };
        Pattern { event, regex: Some(LabelRegex::new(&label.text)) }
    }

    /// Does a label of a transition system match? One that equals the pattern letter for letter
    /// always does. A bare name also matches the labels that add values to it.
    pub fn matches_label(&self, label: &str) -> bool {
        let PurposeEvent { name, spelling, arguments, .. } = &self.event;
        if arguments.is_none() && name.text == label {
            return true;
        }
        if let Some(regex) = &self.regex {
            return regex.matches(label);
        }

        let (label_name, values) = name_and_values(label);
        let Some(arguments) = arguments else {
            return *spelling != Spelling::Quoted && label_name == name.text;
        };
        label_name == name.text
            && values.len() == arguments.len()
            && arguments
                .iter()
                .zip(values)
                .all(|(argument, value)| matches_value(&argument.text, value))
    }

    /// Refuses the parts of a pattern that have a meaning only for the calls of a class.
    pub fn check_for_labels(&self) -> Result<(), Diagnostic> {
        let PurposeEvent { refused, axiom, condition, span, .. } = &self.event;
        if !refused && axiom.is_none() && condition.is_none() {
            return Ok(());
        }
        let message = "`refused`, `#` and conditions are for the methods of a class";
        Err(Diagnostic::new(Code::Syntax, *span, message)
            .help("compare a value in place, as in `?coin(> 1)`, or put the label in quotes"))
    }
}

/// Splits a label such as `send(1, 2)` or `send !1 !2` into its name and its values.
fn name_and_values(label: &str) -> (&str, Vec<&str>) {
    let end_of_name = label.find(|c: char| c == '(' || c.is_whitespace()).unwrap_or(label.len());
    let (name, rest) = label.split_at(end_of_name);
    let rest = rest.trim();

    let values = if rest.starts_with('(')
        && let Some((ranges, _)) = bracketed(rest)
    {
        ranges.into_iter().map(|range| rest[range].trim()).collect()
    } else {
        rest.split(['!', '?']).map(str::trim).filter(|value| !value.is_empty()).collect()
    };
    (name, values)
}

/// Does a value of a label match an argument of a pattern, such as `_`, `3` or `> 1`?
fn matches_value(argument: &str, value: &str) -> bool {
    if argument == "_" || argument == "*" {
        return true;
    }
    let (comparison, operand) = match COMPARISONS.iter().find(|&&sign| argument.starts_with(sign)) {
        Some(&sign) => (sign, argument[sign.len()..].trim()),
        None => ("=", argument),
    };
    match comparison {
        "=" => return is_same_but_for_spaces(value, operand),
        "!=" => return !is_same_but_for_spaces(value, operand),
        _ => {}
    }

    // Only whole numbers have an order.
    let (Ok(value), Ok(operand)) = (value.parse::<i128>(), operand.parse::<i128>()) else {
        return false;
    };
    match comparison {
        "<" => value < operand,
        "<=" => value <= operand,
        ">" => value > operand,
        _ => value >= operand,
    }
}

fn is_same_but_for_spaces(left: &str, right: &str) -> bool {
    let is_visible = |c: &char| !c.is_whitespace();
    left.chars().filter(is_visible).eq(right.chars().filter(is_visible))
}
