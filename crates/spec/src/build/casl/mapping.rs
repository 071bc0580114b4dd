//! Resolves the lists of symbols after `with`, `hide`, `reveal` and `fit`, and renames the symbols
//! of a theory.
//!
//! An entry of such a list is a *mapping*: `kind name : profile |-> new name`, where all but the
//! name may be missing. It may name several symbols, such as all the overloads of `__+__`.
//!
//! The [`Draft`] has one symbol for each name and profile. So to rename a symbol is to replace it
//! with the draft's symbol of the new name, and renaming a sort also replaces every function on it.

use pertinent_syntax::ast::{NotationPart, count_operands};
use pertinent_syntax::casl::{Id, Mapping, Profile, SpannedId, SymbolKind};
use pertinent_syntax::{Code, Diagnostic};
use rustc_hash::FxHashMap;

use super::draft::{Draft, Morphism, SymbolName};
use super::theory::{Symbol, Theory};
use crate::{FunctionId, SortId};

/// The new name of each symbol that is renamed or hidden.
pub(super) type NewNames = FxHashMap<Symbol, SymbolName>;

impl Draft {
    /// The symbols of `theory` and of its `scope` that some mappings name, and the new names that
    /// they give.
    pub(super) fn resolve_mappings(
        &self,
        theory: &Theory,
        mappings: &[Mapping],
        scope: &Theory,
    ) -> Result<(Vec<Symbol>, NewNames), Diagnostic> {
        let visible = scope.with(theory);
        let mut listed = Vec::new();
        let mut new_names = NewNames::default();

        for mapping in mappings {
            for symbol in self.symbols_named(&visible, mapping)? {
                listed.push(symbol);
                if let Some(to) = &mapping.to
                    && to.id != mapping.from.id
                {
                    self.check_renaming(symbol, to, scope)?;
                    new_names.insert(symbol, SymbolName::public(&to.id));
                }
            }
        }
        Ok((listed, new_names))
    }

    /// Whether a symbol is public, and is written with this name.
    pub(super) fn is_called(&self, symbol: Symbol, id: &Id) -> bool {
        if !self.is_public(symbol) {
            return false;
        }
        match symbol {
            Symbol::Sort(_) => self.name_of(symbol).id == *id,
            // `f` and `f__` are one name, so the notations are compared.
            Symbol::Function(function) => {
                let function = &self.spec.functions[function];
                function.notation == id.notation(function.arguments.len())
            }
        }
    }

    /// The symbols of a theory that the left of a mapping names. There must be at least one.
    pub(super) fn symbols_named(
        &self,
        theory: &Theory,
        mapping: &Mapping,
    ) -> Result<Vec<Symbol>, Diagnostic> {
        let SpannedId { id, span } = &mapping.from;
        let found: Vec<Symbol> = theory
            .symbols()
            .filter(|&symbol| {
                self.is_called(symbol, id) && self.has_kind_and_profile(theory, symbol, mapping)
            })
            .collect();
        if !found.is_empty() {
            return Ok(found);
        }

        let public = theory.symbols().filter(|&symbol| self.is_public(symbol));
        let known = public.map(|symbol| self.name_of(symbol).id.to_string());
        let help = "write the name as it is declared, with its `__`, \
                    and with its own kind and sorts if any";
        Err(Diagnostic::new(
            Code::UnknownName,
            *span,
            format!("the specification has no such `{id}`"),
        )
        .help(help)
        .suggest(&id.to_string(), known))
    }

    /// Whether a symbol has the kind and the profile that a mapping gives, where it gives them.
    fn has_kind_and_profile(&self, theory: &Theory, symbol: Symbol, mapping: &Mapping) -> bool {
        let kind = match symbol {
            Symbol::Sort(_) => SymbolKind::Sort,
            Symbol::Function(function)
                if self.spec.functions[function].result == self.spec.boolean =>
            {
                SymbolKind::Predicate
            }
            Symbol::Function(_) => SymbolKind::Operation,
        };
        if mapping.kind.is_some_and(|written| written != kind) {
            return false;
        }

        match (symbol, &mapping.profile) {
            (_, None) => true,
            (Symbol::Sort(_), Some(_)) => false,
            (Symbol::Function(function), Some(written)) => {
                self.has_profile(theory, function, written)
                    || self.has_narrower_result(theory, function, written)
            }
        }
    }

    /// The sort that holds the values of the sort of this name, if a theory has one.
    fn carrier_named(&self, theory: &Theory, name: &SpannedId) -> Option<SortId> {
        let sort =
            theory.sorts.keys().find(|&&sort| self.is_called(Symbol::Sort(sort), &name.id))?;
        Some(theory.carrier(*sort))
    }

    /// Whether a function has exactly the written sorts. The result of a predicate is not written.
    fn has_profile(&self, theory: &Theory, function: FunctionId, written: &Profile) -> bool {
        let written = written.arguments.iter().chain(&written.result);
        let declared = self.profile(function).filter(|&sort| sort != self.spec.boolean);
        written.map(|name| self.carrier_named(theory, name)).eq(declared.map(Some))
    }

    /// Whether a function stands for one with the written sorts, and a wider result. Declaring
    /// `0 : Int` over `0 : Nat` adds no function, so `0 : Int` names `0 : Nat`.
    fn has_narrower_result(&self, theory: &Theory, id: FunctionId, written: &Profile) -> bool {
        let function = &self.spec.functions[id];
        let written_arguments =
            written.arguments.iter().map(|name| self.carrier_named(theory, name));
        if !written_arguments.eq(function.arguments.iter().copied().map(Some)) {
            return false;
        }

        let written_result = match &written.result {
            Some(name) => self.carrier_named(theory, name),
            None => Some(self.spec.boolean),
        };
        let Some(written_result) = written_result else { return false };
        let name = self.name_of(Symbol::Function(id));
        let exact = self.function_in(theory, name, &function.arguments, written_result);
        exact.is_none() && theory.is_subsort(function.result, written_result)
    }

    /// Checks that a symbol is not of the enclosing scope, and that its new name has the right
    /// number of `__`.
    fn check_renaming(
        &self,
        symbol: Symbol,
        to: &SpannedId,
        scope: &Theory,
    ) -> Result<(), Diagnostic> {
        let name = &self.name_of(symbol).id;
        let error = |message: String| Diagnostic::new(Code::Module, to.span, message);
        if scope.has(symbol) {
            return Err(error(format!(
                "`{name}` is in scope already, so it cannot be renamed here"
            ))
            .help("rename it where it first comes in, or put `{ }` round both parts"));
        }

        let arguments = match symbol {
            Symbol::Sort(_) => 0,
            Symbol::Function(function) => self.spec.functions[function].arguments.len(),
        };
        let operands = count_operands(&to.id.parts);
        if (operands != 0 && operands != arguments) || to.id.parts == [NotationPart::Operand] {
            return Err(error(format!(
                "`{}` must have {arguments} `__`, as `{name}` takes",
                to.id
            ))
            .help("or leave every `__` out"));
        }
        Ok(())
    }

    /// Translates a theory. A symbol that `morphism` lists goes to its image. Any other gets its
    /// new name if it has one, and a function follows its sorts.
    pub(super) fn renamed(
        &mut self,
        theory: &Theory,
        mut morphism: Morphism,
        new_names: &NewNames,
    ) -> Theory {
        // The sorts come first, so their images are known when the functions need them.
        for symbol in theory.symbols() {
            if morphism.get(symbol).is_some() {
                continue;
            }
            let name = new_names.get(&symbol).unwrap_or(self.name_of(symbol)).clone();
            let image = match symbol {
                Symbol::Sort(_) => Symbol::Sort(self.intern_sort(name)),
                Symbol::Function(function) => {
                    let function = &self.spec.functions[function];
                    let arguments =
                        function.arguments.iter().map(|&sort| morphism.sort_image(sort)).collect();
                    let result = morphism.sort_image(function.result);
                    Symbol::Function(self.intern_function(name, arguments, result))
                }
            };
            morphism.insert(symbol, image);
        }
        self.translate(theory, &morphism)
    }
}
