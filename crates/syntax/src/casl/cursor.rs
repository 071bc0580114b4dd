//! A position among the tokens of one CASL definition, and the parsers for the names and lists that
//! every part of the grammar has.
//!
//! The other files of this folder add methods to [`Cursor`], which together make a
//! recursive-descent parser. It stops at its first error.

use super::lexer::CaslAnnotation;
use super::{Id, Profile, SpannedId};
use crate::ast::NotationPart;
use crate::{Code, Diagnostic, Name, Span, Token, TokenKind, limits};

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

/// The other words and signs that cannot be part of a name. CASL reserves a few more, which cannot
/// be misread.
const RESERVED: [&str; 26] = [
    "within", "given", "as", "def", "else", "exists", "forall", "if", "in", "not", "when", ":",
    ":?", "::=", "=", "=>", "<=>", "=e=", ".", "|", "|->", "/\\", "\\/", ",", ";", "(",
];

pub(super) struct Cursor<'t> {
    /// The tokens of the file, up to the end of the definition.
    pub tokens: &'t [Token],
    /// The annotations of the file, in order.
    pub annotations: &'t [CaslAnnotation],
    pub sources: &'t crate::Sources,
    /// The position of the next token.
    pub position: usize,
    /// How many calls of [`Cursor::nested`] are in progress.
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
        self.tokens.get(self.position)
    }

    /// Whether the next token is one of `texts`.
    pub(super) fn is_at(&self, texts: &[&str]) -> bool {
        self.peek().is_some_and(|token| token.is_any(texts))
    }

    /// Whether the token after the next is one of `texts`.
    pub(super) fn second_is(&self, texts: &[&str]) -> bool {
        self.tokens.get(self.position + 1).is_some_and(|token| token.is_any(texts))
    }

    /// Takes the next token if it is one of `texts`.
    pub(super) fn eat(&mut self, texts: &[&str]) -> bool {
        let found = self.is_at(texts);
        if found {
            self.position += 1;
        }
        found
    }

    /// Takes the next token, which must be `text`.
    pub(super) fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(&[text]) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// The span of the next token, or of the end of the definition.
    pub(super) fn here(&self) -> Span {
        match (self.peek(), self.tokens.last()) {
            (Some(next), _) => next.span,
            (None, Some(last)) => last.span.after(),
            (None, None) => Span::default(),
        }
    }

    /// The span of the tokens that were taken since position `start`.
    pub(super) fn since(&self, start: usize) -> Span {
        crate::phrase::span_of(&self.tokens[start..self.position], self.here())
    }

    /// The error for a next token that is not `what` the grammar needs.
    pub(super) fn expected(&self, what: &str) -> Diagnostic {
        let found = match self.peek() {
            Some(token) if token.text.starts_with(char::REPLACEMENT_CHARACTER) => {
                return crate::lexer::not_utf8(token.span);
            }
            Some(token) => format!("`{}`", token.text.replace(char::is_control, "?")),
            None => "the end of the definition".to_owned(),
        };
        Diagnostic::new(Code::Syntax, self.here(), format!("expected {what}, found {found}"))
            .help(format!("write {what} here"))
    }

    /// The annotations that stand just before the next token.
    pub(super) fn annotations_here(&self) -> &'t [CaslAnnotation] {
        let all = self.annotations;
        let start = all.partition_point(|annotation| annotation.position < self.position);
        let end = all.partition_point(|annotation| annotation.position <= self.position);
        &all[start..end]
    }

    /// Runs a parser one level deeper, unless that passes the limit on nesting.
    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= limits::CASL_NESTING {
            return Err(too_deep(self.here()));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Reads one or more elements, with `separator` between them.
    pub(super) fn list<T>(
        &mut self,
        separator: &str,
        mut parse_element: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut elements = vec![parse_element(self)?];
        while self.eat(&[separator]) {
            elements.push(parse_element(self)?);
        }
        Ok(elements)
    }

    /// Can the next token be the start of a name?
    pub(super) fn is_at_name(&self) -> bool {
        self.peek().is_some_and(|token| token.kind != TokenKind::Text && !token.closes())
            && !self.is_at(&STRUCTURAL)
            && !self.is_at(&RESERVED)
    }

    /// Reads one word that is not reserved. `what` says, for an error, what it should name.
    pub(super) fn word(&mut self, what: &str) -> Parsed<Name> {
        match self.peek() {
            Some(token) if token.kind == TokenKind::Word && self.is_at_name() => {
                self.position += 1;
                Ok(Name { text: token.text.clone(), span: token.span })
            }
            _ => Err(self.expected(what)),
        }
    }

    /// Reads the name of a sort, which is one word with any components: `List[Elem]`.
    pub(super) fn sort(&mut self) -> Parsed<SpannedId> {
        let start = self.position;
        let parts = vec![NotationPart::Keyword(self.word("a sort")?.text)];
        let components = self.components()?;
        Ok(SpannedId { id: Id { parts, components }, span: self.since(start) })
    }

    /// Reads the `[a, b]` of a compound name, if there is one.
    fn components(&mut self) -> Parsed<Vec<Id>> {
        if !self.eat(&["["]) {
            return Ok(Vec::new());
        }
        let names = self.nested(|cursor| cursor.list(",", Self::name))?;
        self.expect("]")?;
        Ok(names.into_iter().map(|name| name.id).collect())
    }

    /// Reads the `[` after a keyword as the components of a compound name. If it belongs to the
    /// notation, as in `f[__]`, nothing is taken.
    fn try_components(&mut self) -> Parsed<Option<Vec<Id>>> {
        let start = self.position;
        match self.components() {
            Ok(components) if components.iter().all(|id| id.parts != [NotationPart::Operand]) => {
                Ok(Some(components))
            }
            Err(error) if error.code == Code::Limit => Err(error),
            _ => {
                self.position = start;
                Ok(None)
            }
        }
    }

    /// Reads the name of an operation or a predicate: keywords and brackets, with `__` for each
    /// operand.
    pub(super) fn name(&mut self) -> Parsed<SpannedId> {
        let start = self.position;
        let mut id = Id::default();
        // The closing brackets that the name still needs, innermost last.
        let mut closers = Vec::new();

        while let Some(token) = self.peek() {
            let after_keyword = ends_with_keyword(&id);
            let may_have_components =
                after_keyword && closers.is_empty() && id.components.is_empty();
            if may_have_components
                && token.is("[")
                && let Some(components) = self.try_components()?
            {
                id.components = components;
                continue;
            }

            if token.is("[") {
                closers.push("]");
            } else if token.is("{") {
                closers.push("}");
            } else if closers.last().is_some_and(|closer| token.is(closer)) {
                closers.pop();
            } else if !token.is("__") && (after_keyword || !self.is_at_name()) {
                // Two keywords never stand side by side in one name.
                break;
            }
            id.parts.push(if token.is("__") {
                NotationPart::Operand
            } else {
                NotationPart::Keyword(token.text.clone())
            });
            self.position += 1;

            if id.parts.len() > limits::CASL_NAME {
                let message =
                    format!("this name has more parts than the limit of {}", limits::CASL_NAME);
                return Err(
                    Diagnostic::new(Code::Limit, self.since(start), message).help("shorten it")
                );
            }
        }

        match closers.last() {
            Some(closer) => Err(self.expected(&format!("`{closer}`"))),
            None if id.parts.is_empty() => Err(self.expected("a name")),
            None => Ok(SpannedId { id, span: self.since(start) }),
        }
    }

    /// Reads `a * b -> c`, or with no arrow the sorts of a predicate or the sort of a constant.
    pub(super) fn profile(&mut self, is_predicate: bool) -> Parsed<Profile> {
        if is_predicate && self.is_at(&["("]) && self.second_is(&[")"]) {
            self.position += 2;
            return Ok(Profile::default());
        }
        let mut sorts = self.list("*", Self::sort)?;
        if is_predicate {
            return Ok(Profile { arguments: sorts, result: None, partial: false });
        }

        let partial = if self.eat(&["->?"]) {
            true
        } else if self.eat(&["->"]) {
            self.eat(&["?"])
        } else if sorts.len() == 1 {
            return Ok(Profile { arguments: Vec::new(), result: sorts.pop(), partial: false });
        } else {
            return Err(self.expected("`->`"));
        };
        Ok(Profile { arguments: sorts, result: Some(self.sort()?), partial })
    }

    /// Takes `:` or `:?`, and says whether it was `:?`, which declares something partial.
    pub(super) fn colon(&mut self) -> Parsed<bool> {
        if self.eat(&[":?"]) {
            return Ok(true);
        }
        self.expect(":")?;
        Ok(self.eat(&["?"]))
    }

    /// Reads `x, y : s; z : t`, with the `;` that may end it.
    pub(super) fn variables(&mut self) -> Parsed<Vec<(Name, SpannedId)>> {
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

/// Whether the last part of a name is a keyword other than a bracket.
fn ends_with_keyword(id: &Id) -> bool {
    matches!(id.parts.last(), Some(NotationPart::Keyword(last)) if !"[]{}".contains(last.as_str()))
}
