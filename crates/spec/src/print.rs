//! Values as text that reads back as the same value.

use std::fmt::Write;

use pertinent_syntax::ast::Part;

use crate::{
    Chain, FunctionId, Head, ObjectId, Role, Shape, SortId, Spec, Term, Value, decimal, deep,
};

/// A longer chain prints as `[a, b, c]` even if it has a notation of its own, which might nest too deep to read.
const LONG_CHAIN: usize = 100;

impl Spec {
    /// The text of a value whose objects, if any, are static.
    pub fn show(&self, sort: SortId, value: &Value) -> String {
        let mut out = String::new();
        self.write_value(&mut out, sort, value, &|object| self.object_name(object, &[]));
        out
    }

    /// A value as an operand for [`Spec::write_application`], cut short if it is large.
    pub fn operand(&self, sort: SortId, value: &Value) -> (String, bool) {
        const SHOWN: usize = 120;
        let text =
            if value.is_smaller_than(SHOWN) { self.show(sort, value) } else { "..".to_owned() };
        let open = text.starts_with('-')
            || value.as_construction().is_some_and(|(generator, _)| self.is_open(generator));
        (text, open)
    }

    /// The text of a term, with `_` for each variable.
    pub fn show_term(&self, term: &Term) -> String {
        self.term_operand(term).0
    }

    fn term_operand(&self, term: &Term) -> (String, bool) {
        let operands: Vec<(String, bool)> =
            term.arguments.iter().map(|part| deep(|| self.term_operand(part))).collect();
        let closed = |at: usize| {
            if operands[at].1 { format!("({})", operands[at].0) } else { operands[at].0.clone() }
        };
        match &term.head {
            Head::Variable(_) => ("_".to_owned(), false),
            Head::Constant(value) => {
                (self.show(term.sort, value), self.operand(term.sort, value).1)
            }
            Head::Apply(function) => {
                let mut out = String::new();
                let is_open = self.write_application(&mut out, *function, &operands);
                (out, is_open)
            }
            Head::If => (format!("if {} then {} else {}", closed(0), closed(1), closed(2)), true),
            Head::Equal(_) => (format!("{} = {}", closed(0), closed(1)), true),
            Head::Differ(_) => (format!("{} != {}", closed(0), closed(1)), true),
            Head::Defined => (format!("Def ({})", operands[0].0), true),
        }
    }

    /// Does an application of this function, as it is printed, begin or end with an operand?
    fn is_open(&self, function: FunctionId) -> bool {
        let function = &self.functions[function];
        is_open(&function.notation) && self.sorts[function.result].role.is_none()
    }

    /// The name of an object, where `names` has those that a test gives.
    pub fn object_name(&self, object: ObjectId, names: &[String]) -> String {
        let named = || names.get(object.0 as usize - self.objects.count());
        self.objects
            .get(object)
            .map(|object| &object.name)
            .or_else(named)
            .map_or_else(|| "new-object".to_owned(), String::clone)
    }

    pub fn write_value(
        &self,
        out: &mut String,
        sort: SortId,
        value: &Value,
        name: &dyn Fn(ObjectId) -> String,
    ) {
        Printer { spec: self, out, name }.value(sort, value);
    }

    /// The characters of a string, or `None` if one of them is no code point.
    pub fn text_of(&self, chain: Chain, value: &Value) -> Option<String> {
        chain.items(value).into_iter().map(|item| character(&item[0])).collect()
    }

    /// Writes a function in its own notation around operands that are text already. Each operand says whether
    /// it needs brackets beside a keyword. Returns the same for the whole.
    pub fn write_application(
        &self,
        out: &mut String,
        function: FunctionId,
        operands: &[(String, bool)],
    ) -> bool {
        let mut printer = Printer { spec: self, out, name: &|_| String::new() };
        printer.application(function, &mut |printer, index, exposed| match &operands[index] {
            (text, true) if exposed => _ = write!(printer.out, "({text})"),
            (text, _) => printer.out.push_str(text),
        });
        is_open(&self.functions[function].notation)
    }
}

fn character(value: &Value) -> Option<char> {
    char::from_u32(u32::try_from(value.as_i128()?).ok()?)
}

/// `name _ _` prints as a call.
fn is_call(notation: &[Part]) -> bool {
    matches!(notation, [Part::Keyword(name), operands @ ..] if !operands.is_empty()
        && name.starts_with(char::is_alphabetic)
        && operands.iter().all(|part| *part == Part::Operand))
}

fn is_open(notation: &[Part]) -> bool {
    // The reader cannot pair up the ends of `<__/__>` in a long term, as it does brackets.
    let is_unpaired = matches!(notation, [Part::Keyword(first), Part::Operand, ..] if ["<", "|"].contains(&first.as_str()));
    !is_call(notation)
        && (is_unpaired
            || notation.first() == Some(&Part::Operand)
            || notation.last() == Some(&Part::Operand))
}

struct Printer<'a> {
    spec: &'a Spec,
    out: &'a mut String,
    name: &'a dyn Fn(ObjectId) -> String,
}

impl Printer<'_> {
    fn value(&mut self, sort: SortId, value: &Value) {
        let Some((generator, arguments)) = value.as_construction() else {
            return match (
                value,
                character(value).filter(|_| self.spec.sorts[sort].role == Some(Role::Character)),
            ) {
                (_, Some(character)) => self.text(&character.to_string()),
                (Value::Object(object), _) => self.out.push_str(&(self.name)(*object)),
                _ if self.spec.sorts[sort].role == Some(Role::Decimal) => self.out.push_str(
                    &decimal::show(&value.as_number().unwrap_or_default(), decimal::PLACES),
                ),
                (Value::Small(number), _) => _ = write!(self.out, "{number}"),
                _ => _ = write!(self.out, "{}", value.as_number().unwrap_or_default()),
            };
        };
        let function = &self.spec.functions[generator];
        let own = &self.spec.sorts[function.result];
        match (own.shape, own.role) {
            (Shape::Chain(chain), role) => self.chain(chain, role, value),
            (_, Some(Role::Tuple)) => {
                self.out.push('(');
                self.parts(&function.arguments, arguments, ", ");
                self.out.push(')');
            }
            _ => self.construction(generator, arguments, None),
        }
    }

    fn parts(&mut self, sorts: &[SortId], values: &[Value], separator: &str) {
        for (index, (&sort, value)) in sorts.iter().zip(values).enumerate() {
            self.out.push_str(if index == 0 { "" } else { separator });
            deep(|| self.value(sort, value));
        }
    }

    fn chain(&mut self, chain: Chain, role: Option<Role>, value: &Value) {
        let items = chain.items(value);
        if let Some(text) =
            role.filter(|role| *role == Role::Text).and_then(|_| self.spec.text_of(chain, value))
        {
            return self.text(&text);
        }
        if let Some((generator, arguments)) =
            value.as_construction().filter(|_| role.is_none() && items.len() <= LONG_CHAIN)
        {
            return self.construction(generator, arguments, Some(chain));
        }
        let braces = matches!(role, Some(Role::Set | Role::Bag | Role::Map));
        self.out.push(if braces { '{' } else { '[' });
        for (index, item) in items.into_iter().enumerate() {
            self.out.push_str(if index == 0 { "" } else { ", " });
            self.parts(self.spec.item_sorts(chain), item, ": ");
        }
        self.out.push(if braces { '}' } else { ']' });
    }

    fn construction(&mut self, generator: FunctionId, arguments: &[Value], chain: Option<Chain>) {
        let spec = self.spec;
        self.application(generator, &mut |printer, index, exposed| {
            let argument = &arguments[index];
            // The sorts leave only one reading of the rest of a chain.
            let is_rest =
                chain.is_some_and(|chain| std::ptr::eq(chain.split(arguments).1, argument));
            let open = match argument.as_construction() {
                Some((inner, _)) => spec.is_open(inner),
                None => argument.as_number().is_some_and(|number| number < 0.into()),
            };
            let brackets = exposed && open && !is_rest;
            printer.out.push_str(if brackets { "(" } else { "" });
            deep(|| printer.value(spec.functions[generator].arguments[index], argument));
            printer.out.push_str(if brackets { ")" } else { "" });
        });
    }

    /// `operand` writes an operand, and is told whether a keyword or another operand stands right beside it.
    fn application(
        &mut self,
        function: FunctionId,
        operand: &mut dyn FnMut(&mut Self, usize, bool),
    ) {
        let notation = &self.spec.functions[function].notation;
        let call = is_call(notation);
        let mut operands = 0;
        for (at, part) in notation.iter().enumerate() {
            let is = |part: &Part, brackets: &str| matches!(part, Part::Keyword(text) if brackets.contains(text.as_str()));
            self.out.push_str(match at {
                0 => "",
                1 if call => "(",
                _ if call => ", ",
                _ if is(&notation[at - 1], "([{") || is(part, ")]},") => "",
                _ => " ",
            });
            match part {
                Part::Keyword(keyword) => self.out.push_str(keyword),
                Part::Operand => {
                    operand(self, operands, !call);
                    operands += 1;
                }
            }
        }
        self.out.push_str(if call { ")" } else { "" });
    }

    fn text(&mut self, text: &str) {
        self.out.push('"');
        for character in text.chars() {
            match character {
                '"' | '\\' => self.out.extend(['\\', character]),
                '\n' => self.out.push_str("\\n"),
                ' '..='~' => self.out.push(character),
                _ if character.is_alphanumeric() => self.out.push(character),
                _ => self.out.extend(character.escape_unicode()),
            }
        }
        self.out.push('"');
    }
}
