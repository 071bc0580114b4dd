//! Reads CO-OPN/2 modules: their headers and their sections.
//!
//! A module is a header such as `Class Stack;`, then sections, then `End`. A *section* is a keyword
//! such as `Methods`, and the statements after it. A *statement* ends at `;` or at a keyword. One
//! that is malformed is reported and dropped, and reading goes on with the next.
//!
//! This file finds the statements. Its submodules read each of them, and recover from common slips.

mod declaration;
mod keyword;
mod recovery;
mod statement;

use crate::ast::{Module, ModuleKind};
use crate::{Code, Diagnostic, FileId, Sources, Token, lex, limits, phrase};
use keyword::Keyword;

/// The modules of a file. Problems are added to `errors`, and a file with an unreadable character
/// gives no modules.
pub fn parse_modules(sources: &Sources, file: FileId, errors: &mut Vec<Diagnostic>) -> Vec<Module> {
    let errors_before = errors.len();
    let tokens = lex(sources, sources.whole(file), errors);
    if errors.len() > errors_before {
        return Vec::new();
    }

    let mut parser = ModuleParser { tokens: &tokens, position: 0, errors: Vec::new() };
    let mut modules = Vec::new();
    while parser.position < tokens.len() && parser.errors.len() < limits::ERRORS {
        modules.extend(parser.module());
    }
    errors.append(&mut parser.errors);
    modules
}

/// A position among the tokens of a file, and the errors that were found before it.
struct ModuleParser<'t> {
    tokens: &'t [Token],
    position: usize,
    errors: Vec<Diagnostic>,
}

impl<'t> ModuleParser<'t> {
    /// Takes the next token if it is `text`.
    fn skip(&mut self, text: &str) {
        if phrase::starts_with(&self.tokens[self.position..], text) {
            self.position += 1;
        }
    }

    /// The keyword at a position, unless the word there is used as a name.
    fn keyword_at(&self, position: usize) -> Option<Keyword> {
        let token = self.tokens.get(position)?;
        let keyword = Keyword::of(token)?;
        let previous = self.tokens[..position].last();
        let next = self.tokens.get(position + 1);

        // A module may be called `Place-List`, or even `Transition`.
        let starts_longer_name = next.is_some_and(|next| next.glued && next.is("-"));
        let ends_longer_name =
            token.glued && previous.is_some_and(|previous| previous.is_any(&["-", "."]));
        let names_module = !token.starts_line
            && previous.is_some_and(precedes_module_name)
            && next.is_some_and(|next| next.is_any(&[";", ",", "("]));
        if starts_longer_name || ends_longer_name || names_module {
            return None;
        }
        Some(keyword)
    }

    /// Whether the header of a module starts at a position.
    fn starts_module(&self, position: usize) -> bool {
        match self.keyword_at(position) {
            Some(Keyword::Modifier(_) | Keyword::Adt | Keyword::Class) => true,
            // `Object` also declares a static object, but then no `Interface` follows.
            Some(Keyword::Object) => matches!(
                self.keyword_before_colon(position + 1),
                Some(Keyword::Interface | Keyword::Inherit)
            ),
            _ => false,
        }
    }

    /// The first keyword from `start` on, unless a `:` comes before it.
    fn keyword_before_colon(&self, start: usize) -> Option<Keyword> {
        (start..self.tokens.len())
            .take_while(|&position| !self.tokens[position].is(":"))
            .find_map(|position| self.keyword_at(position))
    }

    /// Takes the tokens up to the next `;` or keyword. The `;` is passed, and not returned.
    fn take_statement(&mut self) -> Result<&'t [Token], Diagnostic> {
        let start = self.position;
        while self.position < self.tokens.len()
            && !self.tokens[self.position].is(";")
            && self.keyword_at(self.position).is_none()
        {
            self.position += 1;
        }
        let tokens = &self.tokens[start..self.position];
        self.skip(";");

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

    /// Reads one module. If there is none, or it has no name, that is reported, and the parser
    /// still moves on.
    fn module(&mut self) -> Option<Module> {
        // Between modules, the last keyword was an `End`.
        if self.skip_foreign_comment(Keyword::End) {
            return None;
        }

        let mut module = Module::default();
        if let Some(Keyword::Modifier(modifier)) = self.keyword_at(self.position) {
            module.modifier = modifier;
            self.position += 1;
        }
        module.kind = match self.keyword_at(self.position).or_else(|| self.miscased_header()) {
            Some(Keyword::Adt) => ModuleKind::Adt,
            Some(Keyword::Class) => ModuleKind::Class,
            Some(Keyword::Object) => ModuleKind::Object,
            _ => {
                self.skip_to_next_module();
                return None;
            }
        };
        // The keyword stands in for the name until that is read.
        module.span = self.tokens[self.position].span;
        self.position += 1;

        let header = self.take_statement();
        if let Err(error) = header.and_then(|tokens| statement::read_header(&mut module, tokens)) {
            self.errors.push(error);
        }
        self.sections(&mut module);
        if module.name.is_empty() { None } else { Some(module) }
    }

    /// Reports that no module starts here, and moves to where the next one does.
    fn skip_to_next_module(&mut self) {
        // A modifier may be the last token of the file.
        let found = &self.tokens[self.position.min(self.tokens.len() - 1)];
        let message = format!("expected a module, found `{}`", found.text);
        let error = Diagnostic::new(Code::Syntax, found.span, message)
            .help("a module starts with `Class`, `ADT` or `Object`, and a comment with `;;`")
            .suggest(&found.text, ["Class", "ADT", "Object", "Generic", "Abstract", "Parameter"]);
        self.errors.push(error);

        self.position = (self.position + 1..self.tokens.len())
            .find(|&position| self.starts_module(position))
            .unwrap_or(self.tokens.len());
    }

    /// Reads the sections of a module, up to and including its `End`.
    fn sections(&mut self, module: &mut Module) {
        let mut section = Keyword::Interface;
        let mut public = true;
        // One error is enough for a run of statements that stand in no section.
        let mut reported_stray_statement = false;

        while self.errors.len() < limits::ERRORS {
            if self.position == self.tokens.len() || self.starts_module(self.position) {
                self.report_unended(module);
                return;
            }
            if self.skip_foreign_comment(section) {
                continue;
            }

            let keyword =
                self.keyword_at(self.position).or_else(|| self.misspelt_keyword(module, section));
            if let Some(keyword) = keyword {
                self.position += 1;
                match keyword {
                    Keyword::End => {
                        if let Err(error) = self.name_after_end(module) {
                            self.errors.push(error);
                        }
                        return;
                    }
                    Keyword::Interface => public = true,
                    Keyword::Body => public = false,
                    _ => {}
                }
                // `Methods:` is a natural slip, and harmless.
                self.skip(":");
                section = keyword;
                reported_stray_statement = false;
                continue;
            }

            let start = self.position;
            let Err(error) = self.statement(module, &mut section, public) else { continue };
            if !matches!(section, Keyword::Clauses(_) | Keyword::Initial) {
                let names = phrase::names_in(&self.tokens[start..self.position]);
                module.dropped.extend(names.map(|name| name.text));
            }
            if !reported_stray_statement {
                self.errors.push(error);
            }
            reported_stray_statement = matches!(section, Keyword::Interface | Keyword::Body);
        }
    }

    /// Reads one statement into the module. A misplaced axiom changes `section`.
    fn statement(
        &mut self,
        module: &mut Module,
        section: &mut Keyword,
        public: bool,
    ) -> Result<(), Diagnostic> {
        let tokens = self.take_statement()?;
        if tokens.is_empty() {
            return Ok(());
        }
        *section = self.section_for(*section, tokens);
        statement::read_statement(module, *section, public, tokens)
    }

    fn report_unended(&mut self, module: &Module) {
        let end = self.tokens[self.position - 1].span.after();
        let message = format!("module `{}` is never ended", module.name);
        let help = format!("add `End {};`", module.name);
        self.errors.push(Diagnostic::new(Code::Syntax, end, message).help(help));
    }

    /// Reads what follows `End`, which is nothing or the module's name.
    fn name_after_end(&mut self, module: &Module) -> Result<(), Diagnostic> {
        let tokens = self.take_statement()?;
        if tokens.is_empty() {
            return Ok(());
        }
        let name = phrase::name(tokens, "the module's name", module.span)?;
        // A module with no name had an error in its header, which is reported already.
        if name.text == module.name || module.name.is_empty() {
            return Ok(());
        }
        let message = format!("`End {}` ends `{}`", name.text, module.name);
        Err(Diagnostic::new(Code::Syntax, name.span, message)
            .help(format!("write `End {};`", module.name)))
    }
}

/// Whether the name of a module may follow this token.
fn precedes_module_name(token: &Token) -> bool {
    token.is(",") || Keyword::of(token).is_some_and(Keyword::takes_module)
}
