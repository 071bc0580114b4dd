//! Patterns for one event, and what they mean for the label of a transition system.

use pertinent_syntax::aut::Label;
use pertinent_syntax::purpose::{Event, Spelling, bracketed};
use pertinent_syntax::{Code, Diagnostic, Name};

use crate::LabelRegex;

#[derive(Clone, Debug)]
pub struct Pattern {
    pub event: Event,
    regex: Option<LabelRegex>,
}

/// The comparisons that an argument may start with, the longer first.
pub const COMPARISONS: [&str; 6] = ["<=", ">=", "!=", "<", ">", "="];

/// The name of a label and its values: those in parentheses, or each after a space and `!` or `?`.
fn parts(label: &str) -> (&str, Vec<&str>) {
    let (name, rest) =
        label.split_at(label.find(|c: char| c == '(' || c.is_whitespace()).unwrap_or(label.len()));
    let rest = rest.trim();
    let values = match bracketed(rest).filter(|_| rest.starts_with('(')) {
        Some((items, _)) => items.into_iter().map(|item| rest[item].trim()).collect(),
        None => rest.split(['!', '?']).map(str::trim).filter(|value| !value.is_empty()).collect(),
    };
    (name, values)
}

fn matches_value(pattern: &str, value: &str) -> bool {
    let comparison =
        COMPARISONS.iter().find_map(|&symbol| Some((symbol, pattern.strip_prefix(symbol)?.trim())));
    let (symbol, other) = comparison.unwrap_or(("=", pattern));
    let is_same = || {
        value
            .split_whitespace()
            .flat_map(str::chars)
            .eq(other.split_whitespace().flat_map(str::chars))
    };
    let order = value
        .parse::<i128>()
        .ok()
        .zip(other.parse::<i128>().ok())
        .map(|(value, other)| value.cmp(&other));
    match symbol {
        _ if pattern == "_" || pattern == "*" => true,
        "=" => is_same(),
        "!=" => !is_same(),
        _ => {
            order.is_some_and(|order| symbol.contains(["<", "=", ">"][(order as i8 + 1) as usize]))
        }
    }
}

impl Pattern {
    pub(crate) fn new(event: Event) -> Result<Pattern, Diagnostic> {
        let regex = (event.spelling == Spelling::Regex).then(|| LabelRegex::new(&event.name.text));
        if regex.as_ref().is_some_and(|regex| !regex.is_valid()) {
            return Err(Diagnostic::new(
                Code::Syntax,
                event.name.span,
                "this is no regular expression",
            )
            .help("put a label in quotes to match it letter for letter"));
        }
        Ok(Pattern { event, regex })
    }

    pub(crate) fn of_label(&Label { ref text, span }: &Label) -> Pattern {
        let (name, spelling) = (Name { text: text.clone(), span }, Spelling::Regex);
        let event = Event {
            span,
            refused: false,
            name,
            spelling,
            axiom: None,
            arguments: None,
            condition: None,
        };
        Pattern { event, regex: Some(LabelRegex::new(text)) }
    }

    /// A label that equals the pattern letter for letter always matches.
    pub fn matches_label(&self, label: &str) -> bool {
        let Event { name, spelling, arguments, .. } = &self.event;
        match (spelling, arguments) {
            (_, None) if name.text == label => true,
            (Spelling::Regex, _) => self.regex.as_ref().is_some_and(|regex| regex.matches(label)),
            (Spelling::Quoted, None) => false,
            (_, None) => parts(label).0 == name.text,
            (_, Some(patterns)) => {
                let (own, values) = parts(label);
                own == name.text
                    && values.len() == patterns.len()
                    && patterns
                        .iter()
                        .zip(values)
                        .all(|(pattern, value)| matches_value(&pattern.text, value))
            }
        }
    }

    /// Refuses what only a class gives a meaning to.
    pub fn check_for_labels(&self) -> Result<(), Diagnostic> {
        let Event { refused, axiom, condition, span, .. } = &self.event;
        if !refused && axiom.is_none() && condition.is_none() {
            return Ok(());
        }
        Err(Diagnostic::new(
            Code::Syntax,
            *span,
            "`refused`, `#` and conditions are for the methods of a class",
        )
        .help("compare a value in place, as in `?coin(> 1)`, or put the label in quotes"))
    }
}
