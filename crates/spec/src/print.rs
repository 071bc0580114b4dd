//! Writes values and terms as text. The text of a value reads back as the same value.
//!
//! Each function is written in its declared notation, and the library's sorts as their literals. A
//! text is *open* if it begins or ends with an operand, as `a + b` does. An open text gets brackets
//! when it becomes an operand beside a keyword, so printing needs no precedence.

use std::fmt::Write;

use pertinent_syntax::ast::NotationPart;

use crate::{
    Chain, FunctionId, Head, ObjectId, Sort, SortId, SortRole, SortShape, Spec, Term, Value,
    decimal, deep,
};

/// A chain with more items prints as `[a, b, c]` even if it has a declared notation, which might
/// nest too deep to be read back.
const LONG_CHAIN: usize = 100;

/// An operand with this many generators and numbers prints as `..`, which keeps a message to a few
/// lines.
const LARGE_OPERAND: usize = 120;

impl Spec {
    /// The text of a value whose objects, if any, are static.
    pub fn show(&self, sort: SortId, value: &Value) -> String {
        let mut out = String::new();
        self.write_value(&mut out, sort, value, &|object| self.object_name(object, &[]));
        out
    }

    /// A value as an operand for [`Spec::write_application`]: its text, cut short if it is large,
    /// and whether that is open.
    pub fn operand(&self, sort: SortId, value: &Value) -> (String, bool) {
        let text = if value.is_smaller_than(LARGE_OPERAND) {
            self.show(sort, value)
        } else {
            "..".to_owned()
        };
        let is_open = text.starts_with('-')
            || value.generator().is_some_and(|generator| self.prints_open(generator));
        (text, is_open)
    }

    /// The text of a term, with `_` for each variable.
    pub fn show_term(&self, term: &Term) -> String {
        let (text, _) = self.term_operand(term);
        text
    }

    /// The text of a term, and whether that is open.
    fn term_operand(&self, term: &Term) -> (String, bool) {
        let operands: Vec<(String, bool)> =
            term.arguments.iter().map(|part| deep(|| self.term_operand(part))).collect();
        let closed = |index: usize| {
            let (text, is_open) = &operands[index];
            if *is_open { format!("({text})") } else { text.clone() }
        };

        match &term.head {
            Head::Variable(_) => ("_".to_owned(), false),
            Head::Constant(value) => {
                let (_, is_open) = self.operand(term.sort, value);
                (self.show(term.sort, value), is_open)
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

    /// Whether a value with this generator prints open. The literals of the library never do.
    fn prints_open(&self, generator: FunctionId) -> bool {
        let generator = &self.functions[generator];
        is_open(&generator.notation) && self.sorts[generator.result].role.is_none()
    }

    /// The name of an object. `names` has the names that a test gives to the objects after the
    /// static ones.
    pub fn object_name(&self, object: ObjectId, names: &[String]) -> String {
        if let Some(static_object) = self.objects.get(object) {
            return static_object.name.clone();
        }
        match names.get(object.0 as usize - self.objects.count()) {
            Some(name) => name.clone(),
            None => "new-object".to_owned(),
        }
    }

    /// Appends the text of a value to `out`.
    pub fn write_value(
        &self,
        out: &mut String,
        sort: SortId,
        value: &Value,
        object_name: &dyn Fn(ObjectId) -> String,
    ) {
        ValuePrinter { spec: self, out, object_name }.value(sort, value);
    }

    /// The characters of a string, or `None` if one of them is not a code point.
    pub fn text_of(&self, chain: Chain, value: &Value) -> Option<String> {
        chain.items(value).into_iter().map(|item| character(&item[0])).collect()
    }

    /// Writes a function in its notation, around operands that are text already. Each operand comes
    /// with whether it is open, and the result says the same of the whole.
    pub fn write_application(
        &self,
        out: &mut String,
        function: FunctionId,
        operands: &[(String, bool)],
    ) -> bool {
        let notation = &self.functions[function].notation;
        write_notation(out, notation, &mut |out, index| {
            let (text, is_open) = &operands[index];
            if *is_open && !is_call(notation) {
                out.extend(["(", text, ")"]);
            } else {
                out.push_str(text);
            }
        });
        is_open(notation)
    }
}

fn character(value: &Value) -> Option<char> {
    char::from_u32(u32::try_from(value.as_i128()?).ok()?)
}

/// Whether a notation is `name _ _`, which prints as the call `name(a, b)`.
fn is_call(notation: &[NotationPart]) -> bool {
    let [NotationPart::Keyword(name), operands @ ..] = notation else { return false };
    !operands.is_empty()
        && name.starts_with(char::is_alphabetic)
        && operands.iter().all(|part| *part == NotationPart::Operand)
}

/// Whether an application in this notation needs brackets beside a keyword.
fn is_open(notation: &[NotationPart]) -> bool {
    match notation {
        _ if is_call(notation) => false,
        [NotationPart::Operand, ..] | [.., NotationPart::Operand] => true,
        // The reader cannot pair up the ends of `<__/__>` in a long term, as it does brackets.
        [NotationPart::Keyword(first), NotationPart::Operand, ..] => first == "<" || first == "|",
        _ => false,
    }
}

/// Writes the keywords of a notation, and has `write_operand` write the operand of each index.
fn write_notation(
    out: &mut String,
    notation: &[NotationPart],
    write_operand: &mut dyn FnMut(&mut String, usize),
) {
    let is_among = |part: &NotationPart, signs: &str| match part {
        NotationPart::Keyword(text) => signs.contains(text.as_str()),
        NotationPart::Operand => false,
    };
    let is_call = is_call(notation);

    let mut operands = 0;
    for (position, part) in notation.iter().enumerate() {
        let separator = match position {
            0 => "",
            1 if is_call => "(",
            _ if is_call => ", ",
            _ if is_among(&notation[position - 1], "([{") || is_among(part, ")]},") => "",
            _ => " ",
        };
        out.push_str(separator);

        match part {
            NotationPart::Keyword(keyword) => out.push_str(keyword),
            NotationPart::Operand => {
                write_operand(out, operands);
                operands += 1;
            }
        }
    }
    if is_call {
        out.push(')');
    }
}

/// Appends values to a text.
struct ValuePrinter<'a> {
    spec: &'a Spec,
    out: &'a mut String,
    object_name: &'a dyn Fn(ObjectId) -> String,
}

impl ValuePrinter<'_> {
    fn value(&mut self, sort: SortId, value: &Value) {
        if let Value::Object(object) = value {
            self.out.push_str(&(self.object_name)(*object));
            return;
        }
        let Some((generator, arguments)) = value.as_construction() else {
            self.number(sort, value);
            return;
        };

        // The generator may belong to a subsort of `sort`.
        let function = &self.spec.functions[generator];
        let exact_sort = &self.spec.sorts[function.result];
        if let SortShape::Chain(chain) = exact_sort.shape {
            self.chain(chain, exact_sort, value);
        } else if exact_sort.role == Some(SortRole::Tuple) {
            self.out.push('(');
            self.separated(&function.arguments, arguments, ", ");
            self.out.push(')');
        } else {
            self.construction(generator, arguments, None);
        }
    }

    /// Writes a number, which its sort may make a character or a decimal.
    fn number(&mut self, sort: SortId, value: &Value) {
        let role = self.spec.sorts[sort].role;
        if role == Some(SortRole::Character)
            && let Some(character) = character(value)
        {
            self.string(&character.to_string());
        } else if role == Some(SortRole::Decimal) {
            let units = value.as_number().unwrap_or_default();
            self.out.push_str(&decimal::show(&units, decimal::PLACES));
        } else if let Value::Small(number) = value {
            _ = write!(self.out, "{number}");
        } else {
            _ = write!(self.out, "{}", value.as_number().unwrap_or_default());
        }
    }

    fn separated(&mut self, sorts: &[SortId], values: &[Value], separator: &str) {
        for (index, (&sort, value)) in sorts.iter().zip(values).enumerate() {
            if index > 0 {
                self.out.push_str(separator);
            }
            deep(|| self.value(sort, value));
        }
    }

    /// Writes a value of a sort that is like a list: as a string, in the user's notation, or as a
    /// collection.
    fn chain(&mut self, chain: Chain, sort: &Sort, value: &Value) {
        if sort.role == Some(SortRole::Text)
            && let Some(text) = self.spec.text_of(chain, value)
        {
            self.string(&text);
            return;
        }

        let items = chain.items(value);
        if sort.role.is_none()
            && items.len() <= LONG_CHAIN
            && let Some((generator, arguments)) = value.as_construction()
        {
            self.construction(generator, arguments, Some(chain));
            return;
        }

        let (opener, closer) = if sort.is_unordered() { ('{', '}') } else { ('[', ']') };
        self.out.push(opener);
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.out.push_str(", ");
            }
            // Only an item of a map has two parts.
            self.separated(self.spec.item_sorts(chain), item, ": ");
        }
        self.out.push(closer);
    }

    /// Writes a generator in its notation. `chain` is given if the generator belongs to one.
    fn construction(&mut self, generator: FunctionId, arguments: &[Value], chain: Option<Chain>) {
        let ValuePrinter { spec, object_name, .. } = *self;
        let function = &spec.functions[generator];
        let is_call = is_call(&function.notation);

        write_notation(self.out, &function.notation, &mut |out, index| {
            let argument = &arguments[index];
            // The sorts leave only one reading of the rest of a chain, so it needs no brackets.
            let is_rest =
                chain.is_some_and(|chain| std::ptr::eq(chain.split(arguments).1, argument));
            let is_open = match argument.generator() {
                Some(inner) => spec.prints_open(inner),
                None => argument.as_number().is_some_and(|number| number < 0.into()),
            };
            let needs_brackets = is_open && !is_call && !is_rest;

            if needs_brackets {
                out.push('(');
            }
            deep(|| spec.write_value(out, function.arguments[index], argument, object_name));
            if needs_brackets {
                out.push(')');
            }
        });
    }

    /// Writes a string literal, with an escape for each character that might not be seen or read
    /// back.
    fn string(&mut self, text: &str) {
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
