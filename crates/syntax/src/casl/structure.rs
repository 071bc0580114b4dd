//! Parses structured CASL specifications: extension, union, renaming, hiding, parameters and views.
//!
//! `then` binds loosest, then `and`, then the *translations* `with`, `hide` and `reveal`, which
//! follow what they apply to. The tightest form is a *group*: a specification in braces, or a name
//! with its arguments.

use super::cursor::{Cursor, Parsed};
use super::{DefinitionBody, ExtensionPart, FitArgument, Mapping, Profile, Structure, SymbolKind};
use crate::{Code, Diagnostic, Span};

/// The error for a construct that makes a whole specification unusable.
pub(super) fn unsupported(what: &str, span: Span) -> Diagnostic {
    let message = format!("{what} is outside the subset of CASL that is read");
    Diagnostic::new(Code::Unsupported, span, message)
}

impl Cursor<'_> {
    /// Reads all that follows the name of a specification or a view.
    pub(super) fn definition_body(&mut self, is_view: bool) -> Parsed<DefinitionBody> {
        let mut parameters = Vec::new();
        while self.eat(&["["]) {
            parameters.push(self.structure()?);
            self.expect("]")?;
        }
        let given = if self.eat(&["given"]) { self.list(",", Self::group)? } else { Vec::new() };

        let mut fitting = Vec::new();
        let structure = if is_view {
            // A view is used only as an argument, where the parameter stands in for its source.
            self.expect(":")?;
            self.group()?;
            self.expect("to")?;
            let target = self.group()?;
            if self.eat(&["="]) {
                fitting = self.mappings()?;
            }
            target
        } else {
            self.expect("=")?;
            self.structure()?
        };

        self.end_of_definition()?;
        Ok(DefinitionBody { parameters, given, structure, fitting })
    }

    /// Checks that nothing is left but an optional `end`.
    fn end_of_definition(&mut self) -> Parsed<()> {
        let has_end = self.eat(&["end"]);
        if self.peek().is_none() {
            return Ok(());
        }
        if has_end {
            return Err(self.expected("`spec`, `view` or `from` after `end`"));
        }
        let help = "put `;` between declarations, `.` before each axiom, \
                    and `then` after another specification";
        Err(self.expected("a declaration, an axiom or `end`").help(help))
    }

    /// Reads a whole specification. It is always an extension of unions, even if each has one part.
    fn structure(&mut self) -> Parsed<Structure> {
        let parts = self.nested(|cursor| cursor.list("then", Self::extension_part))?;
        Ok(Structure::Extension(parts))
    }

    fn extension_part(&mut self) -> Parsed<ExtensionPart> {
        let implied = self.annotations_here().iter().any(|annotation| annotation.word == "implies");
        let structure = Structure::Union(self.list("and", Self::union_part)?);
        Ok(ExtensionPart { structure, implied })
    }

    /// Reads one operand of `and`, with its translations.
    fn union_part(&mut self) -> Parsed<Structure> {
        if self.eat(&["local"]) {
            let hidden = self.structure()?;
            self.expect("within")?;
            let body = self.nested(Self::union_part)?;
            return Ok(Structure::Local(Box::new(hidden), Box::new(body)));
        }

        let structure = if self.is_at_item() {
            Structure::Basic(self.items()?)
        } else if self.eat(&["free"]) {
            Structure::Free(Box::new(self.group()?))
        } else if self.eat(&["closed"]) {
            Structure::Closed(Box::new(self.group()?))
        } else {
            self.group()?
        };
        self.translations(structure)
    }

    /// Wraps `inner` in each `with`, `hide` and `reveal` that follows.
    fn translations(&mut self, inner: Structure) -> Parsed<Structure> {
        let translated = if self.eat(&["with"]) {
            Structure::Renaming(Box::new(inner), self.mappings()?)
        } else if self.eat(&["hide"]) {
            Structure::Hiding(Box::new(inner), self.mappings()?)
        } else if self.eat(&["reveal"]) {
            Structure::Revealing(Box::new(inner), self.mappings()?)
        } else {
            return Ok(inner);
        };
        // Each translation makes the tree deeper, so it counts against the limit on nesting.
        self.nested(|cursor| cursor.translations(translated))
    }

    /// Reads `{ specification }`, or a name with its arguments.
    fn group(&mut self) -> Parsed<Structure> {
        if let Some(token) = self.peek()
            && token.is_any(&["cofree", "esort", "esorts", "etype", "etypes"])
        {
            return Err(unsupported(&format!("`{}`", token.text), token.span)
                .help("write `sort`, `type` or `free type`"));
        }

        if self.eat(&["{"]) {
            let structure =
                if self.is_at(&["}"]) { Structure::Basic(Vec::new()) } else { self.structure()? };
            self.expect("}")?;
            return Ok(structure);
        }

        let name = self.word("a declaration or the name of a specification")?;
        Ok(Structure::Reference(name, self.arguments()?))
    }

    /// Reads any number of arguments, each in its square brackets.
    fn arguments(&mut self) -> Parsed<Vec<FitArgument>> {
        let mut arguments = Vec::new();
        while self.eat(&["["]) {
            arguments.push(self.argument()?);
            self.expect("]")?;
        }
        Ok(arguments)
    }

    fn argument(&mut self) -> Parsed<FitArgument> {
        if self.eat(&["view"]) {
            let name = self.word("the name of a view")?;
            return Ok(FitArgument::View(name, self.nested(Self::arguments)?));
        }
        let start = self.position;
        let actual = self.structure()?;
        let fitting = if self.eat(&["fit"]) { self.mappings()? } else { Vec::new() };
        Ok(FitArgument::Fitted(actual, fitting, self.since(start)))
    }

    /// Reads a list such as `sort a |-> b, ops f, g : a -> a`. A keyword holds until the next one.
    fn mappings(&mut self) -> Parsed<Vec<Mapping>> {
        let mut kind = None;
        self.list(",", |cursor| {
            kind = cursor.symbol_kind().or(kind);
            cursor.mapping(kind)
        })
    }

    fn symbol_kind(&mut self) -> Option<SymbolKind> {
        if self.eat(&["sort", "sorts"]) {
            Some(SymbolKind::Sort)
        } else if self.eat(&["op", "ops"]) {
            Some(SymbolKind::Operation)
        } else if self.eat(&["pred", "preds"]) {
            Some(SymbolKind::Predicate)
        } else {
            None
        }
    }

    fn mapping(&mut self, kind: Option<SymbolKind>) -> Parsed<Mapping> {
        let from = self.name()?;
        let profile = self.optional_profile(kind)?;

        let mut to = None;
        if self.eat(&["|->"]) {
            to = Some(self.name()?);
            // The new profile follows from the old one, so it is read and dropped.
            self.optional_profile(kind)?;
        }
        Ok(Mapping { kind, from, profile, to })
    }

    fn optional_profile(&mut self, kind: Option<SymbolKind>) -> Parsed<Option<Profile>> {
        if !self.is_at(&[":", ":?"]) {
            return Ok(None);
        }
        self.colon()?;
        let is_predicate = kind == Some(SymbolKind::Predicate);
        Ok(Some(self.profile(is_predicate)?))
    }
}
