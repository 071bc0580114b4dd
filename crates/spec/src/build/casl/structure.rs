//! Works out the meaning of a structured CASL specification, as a [`Theory`]: flat sets of symbols
//! and statements.
//!
//! Each part is read in a *scope*, the theory of all that comes before it, and gives the theory of
//! what it adds. That may mention symbols which only the scope declares.
//!
//! Hiding does not remove a symbol, since statements still need it. It gives the symbol a name that
//! no text can spell.

use pertinent_syntax::Diagnostic;
use pertinent_syntax::casl::{BasicItem, ExtensionPart, Mapping, Structure};

use super::declare::{BasicSpec, Semantics};
use super::draft::{Draft, Morphism, SymbolName};
use super::mapping::NewNames;
use super::theory::{Symbol, Theory};
use super::{CaslLoader, DefinitionContext};
use crate::deep;

impl CaslLoader<'_> {
    /// The theory that a specification adds to `scope`.
    pub(super) fn theory_of(
        &mut self,
        context: &mut DefinitionContext,
        structure: &Structure,
        scope: &Theory,
    ) -> Result<Theory, Diagnostic> {
        deep(|| self.theory_by_cases(context, structure, scope))
    }

    fn theory_by_cases(
        &mut self,
        context: &mut DefinitionContext,
        structure: &Structure,
        scope: &Theory,
    ) -> Result<Theory, Diagnostic> {
        let theory = match structure {
            Structure::Basic(items) => return self.basic(context, items, scope, Semantics::Loose),
            // Around anything but a basic specification, `free` is ignored, which claims less.
            Structure::Free(inner) => {
                return match inner.as_basic() {
                    Some(items) => self.basic(context, items, scope, Semantics::Free),
                    None => self.theory_of(context, inner, scope),
                };
            }
            Structure::Reference(name, arguments) => {
                self.instance(context, name, arguments, scope)?
            }
            Structure::Closed(inner) => self.theory_of(context, inner, &Theory::default())?,
            Structure::Union(parts) => {
                let mut union = Theory::default();
                for part in parts {
                    union.add(&self.theory_of(context, part, scope)?);
                }
                union
            }
            Structure::Extension(parts) => self.extension(context, parts, scope)?,
            Structure::Renaming(inner, mappings) => {
                let inner = self.theory_of(context, inner, scope)?;
                self.draft.rename(&inner, mappings, scope)?
            }
            Structure::Hiding(inner, mappings) => {
                let inner = self.theory_of(context, inner, scope)?;
                self.draft.hide(&inner, mappings, scope)?
            }
            Structure::Revealing(inner, mappings) => {
                let inner = self.theory_of(context, inner, scope)?;
                self.draft.reveal(&inner, mappings, scope)?
            }
            Structure::Local(local, body) => {
                let local = self.theory_of(context, local, scope)?;
                let body = self.theory_of(context, body, &scope.with(&local))?;
                self.draft.with_hidden(
                    &local.with(&body),
                    scope,
                    |symbol| local.has(symbol),
                    NewNames::default(),
                )
            }
        };
        // Putting theories together may leave a function on a sort that a formula defines.
        self.draft.erase_subsets(theory, scope, context.span)
    }

    /// The theory of `a then b`, where each part sees those before it.
    fn extension(
        &mut self,
        context: &mut DefinitionContext,
        parts: &[ExtensionPart],
        scope: &Theory,
    ) -> Result<Theory, Diagnostic> {
        let mut theory = Theory::default();
        for part in parts {
            let before = scope.with(&theory);
            let mut added = self.theory_of(context, &part.structure, &before)?;
            if part.implied {
                self.draft.weaken_to_claims(&mut added, &before);
            }
            theory.add(&added);
        }
        Ok(theory)
    }

    /// The theory of some declarations and axioms. An axiom may use a name that is declared after
    /// it.
    fn basic(
        &mut self,
        context: &mut DefinitionContext,
        items: &[BasicItem],
        scope: &Theory,
        semantics: Semantics,
    ) -> Result<Theory, Diagnostic> {
        self.draft.charge(scope, context.span)?;
        let mut basic = BasicSpec {
            draft: &mut self.draft,
            visible: scope.clone(),
            added: Theory::default(),
            warnings: &mut context.warnings,
        };
        basic.declare(items, semantics)?;
        basic.draft.enter(&basic.visible, &self.libraries[context.library].fixities)?;
        basic.state(items)?;
        Ok(basic.added)
    }
}

impl Draft {
    /// Applies `%implies` to what is `added`. Its new axioms become claims, and it makes no sort of
    /// `before` freer or more generated than that was.
    fn weaken_to_claims(&mut self, added: &mut Theory, before: &Theory) {
        let new_statements = added.statements.difference(&before.statements);
        added.statements = new_statements.map(|&statement| self.claim_of(statement)).collect();

        added.generation.retain(|sort, _| !before.sorts.contains_key(sort));
        for (function, facts) in &mut added.functions {
            if before.functions.contains_key(function) {
                facts.constructor = false;
            }
        }
    }

    /// The theory of `inner with mappings`.
    fn rename(
        &mut self,
        inner: &Theory,
        mappings: &[Mapping],
        scope: &Theory,
    ) -> Result<Theory, Diagnostic> {
        let (_, new_names) = self.resolve_mappings(inner, mappings, scope)?;
        Ok(self.renamed(inner, Morphism::default(), &new_names))
    }

    /// The theory of `inner hide symbols`.
    fn hide(
        &mut self,
        inner: &Theory,
        symbols: &[Mapping],
        scope: &Theory,
    ) -> Result<Theory, Diagnostic> {
        let mut listed = Vec::new();
        for symbol in symbols {
            listed.extend(self.symbols_named(inner, symbol)?);
        }
        Ok(self.with_hidden(inner, scope, |symbol| listed.contains(&symbol), NewNames::default()))
    }

    /// The theory of `inner reveal mappings`, which hides all but the listed symbols and the sorts
    /// of the listed functions.
    fn reveal(
        &mut self,
        inner: &Theory,
        mappings: &[Mapping],
        scope: &Theory,
    ) -> Result<Theory, Diagnostic> {
        let (listed, new_names) = self.resolve_mappings(inner, mappings, scope)?;
        let mut shown = listed.clone();
        for symbol in listed {
            if let Symbol::Function(function) = symbol {
                shown.extend(self.profile(function).map(Symbol::Sort));
            }
        }
        Ok(self.with_hidden(inner, scope, |symbol| !shown.contains(&symbol), new_names))
    }

    /// Hides the symbols that `hides` accepts and each function on a hidden sort, and gives the
    /// others their `new_names`. A symbol of `scope` cannot be hidden by name.
    fn with_hidden(
        &mut self,
        theory: &Theory,
        scope: &Theory,
        hides: impl Fn(Symbol) -> bool,
        mut new_names: NewNames,
    ) -> Theory {
        let hiding = Some(self.new_hiding());
        let is_hidden = |symbol: Symbol| theory.has(symbol) && !scope.has(symbol) && hides(symbol);

        for symbol in theory.symbols().filter(|&symbol| self.is_public(symbol)) {
            let is_on_hidden_sort = match symbol {
                Symbol::Function(function) => {
                    self.profile(function).map(Symbol::Sort).any(is_hidden)
                }
                Symbol::Sort(_) => false,
            };
            if is_hidden(symbol) || is_on_hidden_sort {
                new_names
                    .insert(symbol, SymbolName { id: self.name_of(symbol).id.clone(), hiding });
            }
        }
        self.renamed(theory, Morphism::default(), &new_names)
    }
}
