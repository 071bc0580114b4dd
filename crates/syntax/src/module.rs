//! Reads modules: their headers and sections.
//!
//! A statement ends at `;` or at a keyword. One that is malformed is reported and dropped, and reading goes
//! on with the next.

mod declaration;
mod keyword;
mod recovery;

use crate::ast::{ClauseKind, MethodKind, Modifier, Module, ModuleKind, Parent, SortExpr};
use crate::phrase::{self, span_of};
use crate::{Code, Diagnostic, FileId, Name, Sources, Span, Token, clause, lex, limits};
use keyword::Keyword;

/// The modules of a file. Problems are added to `errors`.
pub fn parse_modules(sources: &Sources, file: FileId, errors: &mut Vec<Diagnostic>) -> Vec<Module> {
    let before = errors.len();
    let tokens = lex(sources, sources.whole(file), errors);
    if errors.len() > before {
        return Vec::new();
    }
    let mut parser = Parser { tokens: &tokens, at: 0, errors: Vec::new() };
    let mut modules = Vec::new();
    while parser.at < tokens.len() && parser.errors.len() < limits::ERRORS {
        modules.extend(parser.module());
    }
    errors.append(&mut parser.errors);
    modules
}

struct Parser<'t> {
    tokens: &'t [Token],
    at: usize,
    errors: Vec<Diagnostic>,
}

impl<'t> Parser<'t> {
    fn keyword_at(&self, at: usize) -> Option<Keyword> {
        let keyword = Keyword::of(self.tokens.get(at)?)?;
        let next = self.tokens.get(at + 1);
        let previous = at.checked_sub(1).map(|at| &self.tokens[at]);
        // A module may be called `Transition` or `Place-List`.
        let in_longer_name = next.is_some_and(|next| next.glued && next.is("-"))
            || previous.is_some_and(|previous| {
                self.tokens[at].glued && (previous.is("-") || previous.is("."))
            });
        let names_module = next.is_some_and(|next| next.is(";") || next.is(",") || next.is("("))
            && !self.tokens[at].starts_line
            && previous.is_some_and(|previous| {
                previous.is(",") || Keyword::of(previous).is_some_and(Keyword::takes_module)
            });
        (!in_longer_name && !names_module).then_some(keyword)
    }

    fn starts_module(&self, at: usize) -> bool {
        match self.keyword_at(at) {
            Some(Keyword::Modifier(_) | Keyword::Adt | Keyword::Class) => true,
            // `Object` also declares a static object, but then no `Interface` follows.
            Some(Keyword::Object) => {
                let next = (at + 1..self.tokens.len())
                    .find(|&at| self.tokens[at].is(":") || self.keyword_at(at).is_some());
                matches!(
                    next.and_then(|at| self.keyword_at(at)),
                    Some(Keyword::Interface | Keyword::Inherit)
                )
            }
            _ => false,
        }
    }

    /// The tokens up to the next `;` or keyword, and the `;` too is passed.
    fn statement(&mut self) -> Result<&'t [Token], Diagnostic> {
        let start = self.at;
        while self.at < self.tokens.len()
            && !self.tokens[self.at].is(";")
            && self.keyword_at(self.at).is_none()
        {
            self.at += 1;
        }
        let tokens = &self.tokens[start..self.at];
        self.at += usize::from(self.tokens.get(self.at).is_some_and(|token| token.is(";")));
        phrase::check_balance(tokens)?;
        if tokens.len() > limits::STATEMENT_TOKENS {
            let message = format!(
                "this statement is longer than the limit of {} tokens",
                limits::STATEMENT_TOKENS
            );
            return Err(Diagnostic::new(Code::Limit, tokens[0].span, message)
                .help("split it, with operations for its parts"));
        }
        Ok(tokens)
    }

    fn module(&mut self) -> Option<Module> {
        let mut module = Module::default();
        let first = &self.tokens[self.at];
        if self.skip_foreign_comment(Keyword::End) {
            return None;
        }
        if let Some(Keyword::Modifier(modifier)) = self.keyword_at(self.at) {
            module.modifier = modifier;
            self.at += 1;
        }
        module.kind = match self.keyword_at(self.at).or_else(|| self.miscased_header()) {
            Some(Keyword::Adt) => ModuleKind::Adt,
            Some(Keyword::Class) => ModuleKind::Class,
            Some(Keyword::Object) => ModuleKind::Object,
            _ => {
                let found = self.tokens.get(self.at).unwrap_or(first);
                let message = format!("expected a module, found `{}`", found.text);
                self.errors.push(
                    Diagnostic::new(Code::Syntax, found.span, message)
                        .help("a module starts with `Class`, `ADT` or `Object`, and a comment with `;;`")
                        .suggest(&found.text, ["Class", "ADT", "Object", "Generic", "Abstract", "Parameter"]),
                );
                self.at = (self.at + 1..self.tokens.len())
                    .find(|&at| self.starts_module(at))
                    .unwrap_or(self.tokens.len());
                return None;
            }
        };
        self.at += 1;
        module.span = self.tokens[self.at - 1].span;
        if let Err(error) = self.statement().and_then(|tokens| header(&mut module, tokens)) {
            self.errors.push(error);
        }
        self.sections(&mut module);
        Some(module).filter(|module| !module.name.is_empty())
    }

    fn sections(&mut self, module: &mut Module) {
        let (mut section, mut public, mut lost) = (Keyword::Interface, true, false);
        while self.errors.len() < limits::ERRORS {
            if self.at == self.tokens.len() || self.starts_module(self.at) {
                let last = self.tokens[self.at - 1].span.after();
                let error = Diagnostic::new(
                    Code::Syntax,
                    last,
                    format!("module `{}` is never ended", module.name),
                );
                return self.errors.push(error.help(format!("add `End {};`", module.name)));
            }
            if self.skip_foreign_comment(section) {
                continue;
            }
            if let Some(keyword) =
                self.keyword_at(self.at).or_else(|| self.misspelt_keyword(module, section))
            {
                self.at += 1;
                match keyword {
                    Keyword::End => return self.end(module),
                    Keyword::Interface | Keyword::Body => public = keyword == Keyword::Interface,
                    _ => {}
                }
                // `Methods:` is a natural slip, and harmless.
                self.at += usize::from(self.tokens.get(self.at).is_some_and(|token| token.is(":")));
                (section, lost) = (keyword, false);
                continue;
            }
            let start = self.at;
            let read = self.statement().and_then(|tokens| match tokens {
                [] => Ok(()),
                _ => {
                    section = self.section_for(section, tokens);
                    statement(module, section, public, tokens)
                }
            });
            if let Err(error) = read {
                if !matches!(section, Keyword::Clauses(_) | Keyword::Initial) {
                    module.dropped.extend(
                        phrase::names_in(&self.tokens[start..self.at]).map(|name| name.text),
                    );
                }
                // One error is enough for all the statements that stand in no section.
                if !std::mem::replace(
                    &mut lost,
                    matches!(section, Keyword::Interface | Keyword::Body),
                ) {
                    self.errors.push(error);
                }
            }
        }
    }

    fn end(&mut self, module: &Module) {
        let named = self.statement().and_then(|tokens| match tokens {
            [] => Ok(()),
            _ => match phrase::name(tokens, "the module's name", module.span)? {
                name if name.text == module.name || module.name.is_empty() => Ok(()),
                name => Err(Diagnostic::new(
                    Code::Syntax,
                    name.span,
                    format!("`End {}` ends `{}`", name.text, module.name),
                )
                .help(format!("write `End {};`", module.name))),
            },
        });
        self.errors.extend(named.err());
    }
}

/// `Name`, `Name (Parameters)` or `Name As Generic (Actuals)`.
fn header(module: &mut Module, tokens: &[Token]) -> Result<(), Diagnostic> {
    let (own, instance_of) = phrase::cut(tokens, &["As"]);
    let (name, parameters) = applied_module(own, module.span.after(), |inner| {
        declaration::names(inner, "a module's name")
    })?;
    (module.name, module.span, module.parameters) = (name.text, name.span, parameters);
    if let Some(tokens) = instance_of {
        let (generic, actuals) =
            applied_module(tokens, module.span.after(), |inner| declaration::sort_list(inner, 0))?;
        module.parents.push(parent(generic, Some(actuals)));
    }
    if module.parameters.is_empty() == (module.modifier == Modifier::Generic) {
        return Err(Diagnostic::new(
            Code::Syntax,
            module.span,
            "a generic module, and no other, has parameters",
        )
        .help(format!(
            "write `Generic ADT {} (Elem);` or `Generic Class {0} (Elem);`",
            module.name
        )));
    }
    Ok(())
}

fn applied_module<T>(
    tokens: &[Token],
    near: Span,
    arguments: fn(&[Token]) -> Result<Vec<T>, Diagnostic>,
) -> Result<(Name, Vec<T>), Diagnostic> {
    let (name, rest) = phrase::leading_name(tokens)
        .ok_or_else(|| phrase::expected(tokens, "a module's name", near))?;
    match (rest.first(), phrase::inside(rest, "(")) {
        (_, Some(inner)) => Ok((name, arguments(inner)?)),
        (Some(extra), None) => Err(phrase::unexpected(extra, "`;`", name.span)),
        (None, None) => Ok((name, Vec::new())),
    }
}

fn parent(name: Name, actuals: Option<Vec<SortExpr>>) -> Parent {
    Parent {
        name,
        actuals,
        morphism: Vec::new(),
        renames: Vec::new(),
        redefined: Vec::new(),
        undefined: Vec::new(),
    }
}

fn statement(
    module: &mut Module,
    section: Keyword,
    public: bool,
    tokens: &[Token],
) -> Result<(), Diagnostic> {
    let span = span_of(tokens, module.span);
    let in_class = module.kind != ModuleKind::Adt;
    if section.needs_class() && !in_class {
        return Err(Diagnostic::new(
            Code::Syntax,
            span,
            "an ADT has no types, objects, methods or places",
        )
        .help(format!(
            "declare `Sorts`, `Generators` and `Operations`, or make `{}` a `Class`",
            module.name
        )));
    }
    let orphan = || {
        Diagnostic::new(Code::Syntax, span, "this needs a parent module")
            .help("put it after `Inherit` or `As`")
    };
    let last_parent = module.parents.last_mut().ok_or_else(orphan);
    match section {
        Keyword::Use => module.uses.extend(declaration::names(tokens, "a module's name")?),
        Keyword::Inherit => {
            module.parents.extend(
                declaration::names(tokens, "a module's name")?
                    .into_iter()
                    .map(|name| parent(name, None)),
            );
        }
        Keyword::Rename => last_parent?.renames.extend(declaration::mappings(tokens)?),
        Keyword::Morphism => last_parent?.morphism.extend(declaration::mappings(tokens)?),
        Keyword::Redefine => last_parent?.redefined.extend(declaration::notations(tokens, span)?),
        Keyword::Undefine => last_parent?.undefined.extend(declaration::notations(tokens, span)?),
        Keyword::Sort => module.sorts.extend(declaration::sorts(tokens, public)?),
        Keyword::Subsort => module.subsorts.extend(declaration::subsorts(tokens)?),
        Keyword::Generator | Keyword::Operation => {
            module.functions.extend(declaration::functions(
                tokens,
                section == Keyword::Generator,
                public,
            )?);
        }
        Keyword::Type if module.type_name.is_some() => {
            return Err(Diagnostic::new(Code::Duplicate, span, "a class has one type")
                .help("is a keyword missing before this?"));
        }
        Keyword::Type => module.type_name = Some(phrase::name(tokens, "the name of a type", span)?),
        Keyword::Object => module.objects.extend(declaration::objects(tokens)?),
        Keyword::Methods(kind) => {
            module.methods.extend(declaration::methods(
                tokens,
                kind,
                public && kind != MethodKind::Transition,
            )?);
        }
        Keyword::Place => module.places.extend(declaration::places(tokens)?),
        Keyword::Initial => module.initial.extend(clause::tokens_of_places(tokens)?),
        Keyword::Clauses(kind) => module.clauses.push(clause::clause(tokens, kind, in_class)?),
        Keyword::Where => module.variables.extend(declaration::variables(tokens)?),
        _ => {
            let sections = if in_class {
                "`Methods`, `Places` or `Axioms`"
            } else {
                "`Sorts`, `Operations` or `Axioms`"
            };
            return Err(Diagnostic::new(
                Code::Syntax,
                tokens[0].span,
                format!("expected a section, found `{}`", tokens[0].text),
            )
            .help(format!("start one with a keyword such as {sections}"))
            .suggest(&tokens[0].text, Keyword::spellings()));
        }
    }
    Ok(())
}

impl Keyword {
    fn needs_class(self) -> bool {
        use ClauseKind::{Assumption, Refusal};
        use Keyword::{Clauses, Initial, Methods, Object, Place, Type};
        matches!(self, Type | Object | Methods(_) | Place | Initial | Clauses(Assumption | Refusal))
    }
}
