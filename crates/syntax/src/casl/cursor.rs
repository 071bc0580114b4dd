//! A position among the tokens of one definition, and the names and lists that every part of the grammar has.

use super::lexer::Annotation;
use super::{Id, Named, Profile};
use crate::ast::Part;
use crate::{Code, Diagnostic, Kind, Name, Span, Token, limits};

pub(super) type Parsed<T> = Result<T, Diagnostic>;

/// Words that end a formula, because they start or join something larger.
pub(super) const STRUCTURAL: [&str; 28] = [
    "and",
    "axiom",
    "axioms",
    "closed",
    "cofree",
    "end",
    "esort",
    "esorts",
    "etype",
    "etypes",
    "fit",
    "free",
    "generated",
    "hide",
    "local",
    "op",
    "ops",
    "pred",
    "preds",
    "reveal",
    "sort",
    "sorts",
    "then",
    "type",
    "types",
    "var",
    "vars",
    "with",
];

/// Words and signs that are no part of a name. CASL reserves a few more, which cannot be misread.
const RESERVED: [&str; 26] = [
    "within", "given", "as", "def", "else", "exists", "forall", "if", "in", "not", "when", ":",
    ":?", "::=", "=", "=>", "<=>", "=e=", ".", "|", "|->", "/\\", "\\/", ",", ";", "(",
];

pub(super) struct Cursor<'t> {
    /// They end with the definition.
    pub tokens: &'t [Token],
    pub annotations: &'t [Annotation],
    pub sources: &'t crate::Sources,
    pub at: usize,
    pub depth: usize,
}

pub(super) fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::new(
        Code::Limit,
        span,
        format!("this nests deeper than the limit of {}", limits::CASL_NESTING),
    )
    .help("give a part of it a name")
}

impl<'t> Cursor<'t> {
    pub(super) fn peek(&self) -> Option<&'t Token> {
        self.tokens.get(self.at)
    }

    pub(super) fn is_at(&self, ahead: usize, texts: &[&str]) -> bool {
        self.tokens
            .get(self.at + ahead)
            .is_some_and(|token| texts.iter().any(|text| token.is(text)))
    }

    pub(super) fn eat(&mut self, texts: &[&str]) -> bool {
        let found = self.is_at(0, texts);
        self.at += usize::from(found);
        found
    }

    pub(super) fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(&[text]) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// The next token, or the end of the text.
    pub(super) fn here(&self) -> Span {
        self.peek().map_or_else(
            || self.tokens.last().map(|last| last.span.after()).unwrap_or_default(),
            |own| own.span,
        )
    }

    pub(super) fn since(&self, start: usize) -> Span {
        crate::phrase::span_of(&self.tokens[start..self.at], self.here())
    }

    pub(super) fn expected(&self, what: &str) -> Diagnostic {
        let error = |found: String| {
            Diagnostic::new(Code::Syntax, self.here(), format!("expected {what}, found {found}"))
        };
        match self.peek() {
            Some(token) if token.text.starts_with(char::REPLACEMENT_CHARACTER) => {
                crate::lexer::not_utf8(token.span)
            }
            Some(token) => error(format!("`{}`", token.text.replace(char::is_control, "?")))
                .help(format!("write {what} here")),
            None => {
                error("the end of the definition".to_owned()).help(format!("write {what} here"))
            }
        }
    }

    /// The annotations that stand just before the next token.
    pub(super) fn annotations_here(&self) -> &'t [Annotation] {
        let rest =
            &self.annotations[self.annotations.partition_point(|own| own.position < self.at)..];
        &rest[..rest.partition_point(|own| own.position == self.at)]
    }

    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= limits::CASL_NESTING {
            return Err(too_deep(self.here()));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    pub(super) fn list<T>(
        &mut self,
        separator: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(&[separator]) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Can the next token be the start of a name?
    pub(super) fn is_at_name(&self) -> bool {
        self.peek().is_some_and(|token| token.kind != Kind::Text && !token.closes())
            && !self.is_at(0, &STRUCTURAL)
            && !self.is_at(0, &RESERVED)
    }

    pub(super) fn word(&mut self, what: &str) -> Parsed<Name> {
        let token = self.peek().filter(|token| token.kind == Kind::Word && self.is_at_name());
        let token = token.ok_or_else(|| self.expected(what))?;
        self.at += 1;
        Ok(Name { text: token.text.clone(), span: token.span })
    }

    pub(super) fn sort(&mut self) -> Parsed<Named> {
        let start = self.at;
        let parts = vec![Part::Keyword(self.word("a sort")?.text)];
        let components = self.components()?;
        Ok(Named { id: Id { parts, components }, span: self.since(start) })
    }

    fn components(&mut self) -> Parsed<Vec<Id>> {
        if !self.eat(&["["]) {
            return Ok(Vec::new());
        }
        let components = self.nested(|cursor| cursor.list(",", |cursor| Ok(cursor.name()?.id)))?;
        self.expect("]").map(|()| components)
    }

    /// The name of an operation or a predicate: keywords and brackets, with `__` for each operand.
    pub(super) fn name(&mut self) -> Parsed<Named> {
        let (start, mut id, mut open) = (self.at, Id::default(), Vec::new());
        while let Some(token) = self.peek() {
            let after_keyword = matches!(id.parts.last(), Some(Part::Keyword(last)) if !"[]{}".contains(last.as_str()));
            if token.is("__") {
                id.parts.push(Part::Operand);
            } else if token.is("[") && after_keyword && open.is_empty() && id.components.is_empty()
            {
                let before = self.at;
                match self.components() {
                    Ok(components) if components.iter().all(|own| own.parts != [Part::Operand]) => {
                        id.components = components;
                        continue;
                    }
                    Err(error) if error.code == Code::Limit => return Err(error),
                    _ => self.at = before,
                }
                open.push("]");
                id.parts.push(Part::Keyword(token.text.clone()));
            } else if token.is("[") || token.is("{") {
                open.push(if token.is("[") { "]" } else { "}" });
                id.parts.push(Part::Keyword(token.text.clone()));
            } else if open.pop_if(|closer| token.is(closer)).is_some()
                || (self.is_at_name() && !after_keyword)
            {
                id.parts.push(Part::Keyword(token.text.clone()));
            } else {
                break;
            }
            self.at += 1;
            if id.parts.len() > limits::CASL_NAME {
                let message =
                    format!("this name has more parts than the limit of {}", limits::CASL_NAME);
                return Err(
                    Diagnostic::new(Code::Limit, self.since(start), message).help("shorten it")
                );
            }
        }
        match open.last() {
            Some(closer) => Err(self.expected(&format!("`{closer}`"))),
            None if id.parts.is_empty() => Err(self.expected("a name")),
            None => Ok(Named { id, span: self.since(start) }),
        }
    }

    /// `a * b -> c`, or with no arrow the sorts of a predicate or of a constant.
    pub(super) fn profile(&mut self, is_predicate: bool) -> Parsed<Profile> {
        if self.is_at(0, &["("]) && self.is_at(1, &[")"]) && is_predicate {
            self.at += 2;
            return Ok(Profile::default());
        }
        let mut arguments = self.list("*", Self::sort)?;
        if is_predicate {
            return Ok(Profile { arguments, result: None, partial: false });
        }
        let partial = self.eat(&["->?"]);
        if partial || self.eat(&["->"]) {
            let partial = partial || self.eat(&["?"]);
            return Ok(Profile { arguments, result: Some(self.sort()?), partial });
        }
        match arguments.pop().filter(|_| arguments.is_empty()) {
            Some(result) => Ok(Profile { arguments, result: Some(result), partial: false }),
            None => Err(self.expected("`->`")),
        }
    }

    /// Takes `:` or `:?`, and says whether it was the second.
    pub(super) fn colon(&mut self) -> Parsed<bool> {
        Ok(self.eat(&[":?"]) || self.expect(":").map(|()| self.eat(&["?"]))?)
    }

    /// `x, y : s; z : t`, with the `;` that may end it.
    pub(super) fn variables(&mut self) -> Parsed<Vec<(Name, Named)>> {
        let mut variables = Vec::new();
        loop {
            let names = self.list(",", |cursor| cursor.word("a variable"))?;
            self.expect(":")?;
            let sort = self.sort()?;
            variables.extend(names.into_iter().map(|name| (name, sort.clone())));
            if !self.eat(&[";"]) || !self.is_at_name() {
                return Ok(variables);
            }
        }
    }
}
