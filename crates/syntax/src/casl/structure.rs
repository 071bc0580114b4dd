//! Structured specifications: extension, union, renaming, hiding, parameters and views.

use super::cursor::{Cursor, Parsed};
use super::{Argument, Generic, Mapping, Structure, SymbolKind};
use crate::{Code, Diagnostic, Span};

pub(super) fn unsupported(what: &str, span: Span) -> Diagnostic {
    Diagnostic::new(
        Code::Unsupported,
        span,
        format!("{what} is outside the subset of CASL that is read"),
    )
}

impl Cursor<'_> {
    /// What follows the name of a specification or a view.
    pub(super) fn generic(&mut self, is_view: bool) -> Parsed<Generic> {
        let (mut parameters, mut fitting) = (Vec::new(), Vec::new());
        while self.eat(&["["]) {
            parameters.push(self.structure()?);
            self.expect("]")?;
        }
        let given = if self.eat(&["given"]) { self.list(",", Self::group)? } else { Vec::new() };
        let body = if is_view {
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
        if !self.eat(&["end"]) && self.peek().is_some() {
            let help = "put `;` between declarations, `.` before each axiom, and `then` after another specification";
            return Err(self.expected("a declaration, an axiom or `end`").help(help));
        }
        if self.peek().is_some() {
            return Err(self.expected("`spec`, `view` or `from` after `end`"));
        }
        Ok(Generic { parameters, given, body, fitting })
    }

    fn structure(&mut self) -> Parsed<Structure> {
        self.nested(|cursor| {
            let parts = cursor.list("then", |cursor| {
                let implied = cursor.annotations_here().iter().any(|own| own.word == "implies");
                Ok((Structure::Union(cursor.list("and", Self::translated)?), implied))
            })?;
            Ok(Structure::Extension(parts))
        })
    }

    fn translated(&mut self) -> Parsed<Structure> {
        if self.eat(&["local"]) {
            let hidden = self.structure()?;
            self.expect("within")?;
            return Ok(Structure::Local(
                Box::new(hidden),
                Box::new(self.nested(Self::translated)?),
            ));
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

    fn translations(&mut self, of: Structure) -> Parsed<Structure> {
        let kinds: [(_, fn(_, _) -> _); 3] = [
            ("with", Structure::Renaming),
            ("hide", Structure::Hiding),
            ("reveal", Structure::Revealing),
        ];
        let Some((_, translation)) = kinds.into_iter().find(|(word, _)| self.eat(&[word])) else {
            return Ok(of);
        };
        let translated = translation(Box::new(of), self.mappings()?);
        self.nested(|cursor| cursor.translations(translated))
    }

    fn group(&mut self) -> Parsed<Structure> {
        if let Some(token) =
            self.peek().filter(|_| self.is_at(0, &["cofree", "esort", "esorts", "etype", "etypes"]))
        {
            return Err(unsupported(&format!("`{}`", token.text), token.span)
                .help("write `sort`, `type` or `free type`"));
        }
        if self.eat(&["{"]) {
            let structure = if self.is_at(0, &["}"]) {
                Structure::Basic(Vec::new())
            } else {
                self.structure()?
            };
            return self.expect("}").map(|()| structure);
        }
        Ok(Structure::Reference(
            self.word("a declaration or the name of a specification")?,
            self.arguments()?,
        ))
    }

    fn arguments(&mut self) -> Parsed<Vec<Argument>> {
        let mut arguments = Vec::new();
        while self.eat(&["["]) {
            let start = self.at;
            arguments.push(if self.eat(&["view"]) {
                Argument::View(self.word("the name of a view")?, self.nested(Self::arguments)?)
            } else {
                let actual = self.structure()?;
                let fitting = if self.eat(&["fit"]) { self.mappings()? } else { Vec::new() };
                Argument::Fitted(actual, fitting, self.since(start))
            });
            self.expect("]")?;
        }
        Ok(arguments)
    }

    fn mappings(&mut self) -> Parsed<Vec<Mapping>> {
        let kinds = [
            (["sort", "sorts"], SymbolKind::Sort),
            (["op", "ops"], SymbolKind::Operation),
            (["pred", "preds"], SymbolKind::Predicate),
        ];
        let mut kind = None;
        self.list(",", |cursor| {
            kind =
                kinds.iter().find(|(words, _)| cursor.eat(words)).map(|&(_, kind)| kind).or(kind);
            let symbol = |cursor: &mut Self| -> Parsed<_> {
                let name = cursor.name()?;
                let has_profile = cursor.is_at(0, &[":", ":?"]) && cursor.colon().is_ok();
                Ok((
                    name,
                    has_profile
                        .then(|| cursor.profile(kind == Some(SymbolKind::Predicate)))
                        .transpose()?,
                ))
            };
            let (from, profile) = symbol(cursor)?;
            let to = if cursor.eat(&["|->"]) { Some(symbol(cursor)?.0) } else { None };
            Ok(Mapping { kind, from, profile, to })
        })
    }
}
