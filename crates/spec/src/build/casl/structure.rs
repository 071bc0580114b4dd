//! The meaning of a structured specification: the theory that it adds to what is already in scope.

use pertinent_syntax::ast::Part;
use pertinent_syntax::casl::{Id, Item, Mapping, Named, Profile, Structure, SymbolKind};
use pertinent_syntax::{Code, Diagnostic};
use rustc_hash::FxHashMap;

use super::declare::Basic;
use super::draft::{Draft, Key, Morphism, Symbol};
use super::theory::Theory;
use super::{Context, Loader};
use crate::build::exchange::Exchange;
use crate::deep;

impl Loader<'_> {
    /// What `structure` states. Its statements may mention symbols that only `scope` declares.
    pub(super) fn structure(
        &mut self,
        context: &mut Context,
        structure: &Structure,
        scope: &Theory,
    ) -> Result<Theory, Diagnostic> {
        let mut part = |loader: &mut Self, part: &Structure, scope: &Theory| {
            deep(|| loader.structure(context, part, scope))
        };
        let mut own = Theory::default();
        match structure {
            Structure::Basic(items) => return self.basic(context, items, scope, false),
            Structure::Reference(name, arguments) => {
                own = self.instance(context, name, arguments, scope)?
            }
            Structure::Free(inner) => match inner.as_basic() {
                Some(items) => return self.basic(context, items, scope, true),
                None => return part(self, inner, scope),
            },
            Structure::Closed(inner) => own = part(self, inner, &Theory::default())?,
            Structure::Union(parts) => {
                for next in parts {
                    own.add(&part(self, next, scope)?);
                }
            }
            Structure::Extension(parts) => {
                for (next, implied) in parts {
                    let before = scope.with(&own);
                    let added = part(self, next, &before)?;
                    own.add(&if *implied {
                        self.draft.as_consequence(added, &before)
                    } else {
                        added
                    });
                }
            }
            Structure::Renaming(inner, mappings) => {
                let (inner, mut keys) = (part(self, inner, scope)?, FxHashMap::default());
                let all = scope.with(&inner);
                for mapping in mappings {
                    for symbol in self.draft.named(&all, mapping)? {
                        let Some(to) = mapping.to.as_ref().filter(|to| to.id != mapping.from.id)
                        else {
                            continue;
                        };
                        self.draft.check_renaming(symbol, to, scope)?;
                        keys.insert(symbol, Key { id: to.id.clone(), hiding: None });
                    }
                }
                own = self.draft.rekeyed(&inner, Morphism::default(), &keys);
            }
            Structure::Hiding(inner, mappings) => {
                let inner = part(self, inner, scope)?;
                let listed = self.draft.all_named(&inner, mappings)?;
                own = self.draft.hidden(
                    &inner,
                    scope,
                    &|symbol| listed.contains(&symbol),
                    FxHashMap::default(),
                );
            }
            Structure::Revealing(inner, mappings) => {
                let inner = part(self, inner, scope)?;
                let (mut shown, mut keys) = (Vec::new(), FxHashMap::default());
                for mapping in mappings {
                    for symbol in self.draft.named(&scope.with(&inner), mapping)? {
                        shown.push(symbol);
                        if let Symbol::Function(function) = symbol {
                            shown.extend(self.draft.profile(function).map(Symbol::Sort));
                        }
                        if let Some(to) = mapping.to.as_ref().filter(|to| to.id != mapping.from.id)
                        {
                            self.draft.check_renaming(symbol, to, scope)?;
                            keys.insert(symbol, Key { id: to.id.clone(), hiding: None });
                        }
                    }
                }
                own = self.draft.hidden(&inner, scope, &|symbol| !shown.contains(&symbol), keys);
            }
            Structure::Local(hidden, within) => {
                let local = part(self, hidden, scope)?;
                let both = local.with(&part(self, within, &scope.with(&local))?);
                own = self.draft.hidden(
                    &both,
                    scope,
                    &|symbol| local.has(symbol),
                    FxHashMap::default(),
                );
            }
        }
        self.draft.erased(own, scope, context.span)
    }

    fn basic(
        &mut self,
        context: &mut Context,
        items: &[Item],
        scope: &Theory,
        free: bool,
    ) -> Result<Theory, Diagnostic> {
        self.draft.charge(scope, context.span)?;
        let (all, own) = (scope.clone(), Theory::default());
        let mut basic = Basic { draft: &mut self.draft, all, own, warnings: &mut context.warnings };
        basic.declare(items, free)?;
        basic.draft.enter(&basic.all, &self.shelves[context.shelf].fixities)?;
        basic.state(items)?;
        Ok(basic.own)
    }
}

impl Theory {
    pub(super) fn has(&self, symbol: Symbol) -> bool {
        match symbol {
            Symbol::Sort(sort) => self.sorts.contains_key(&sort),
            Symbol::Function(function) => self.functions.contains_key(&function),
        }
    }

    /// The sorts come first.
    pub(super) fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.sorts
            .keys()
            .copied()
            .map(Symbol::Sort)
            .chain(self.functions.keys().copied().map(Symbol::Function))
    }
}

impl Draft {
    /// After `then %implies`, what is new is only claimed, and makes no sort freer or more generated than it was.
    fn as_consequence(&mut self, mut added: Theory, before: &Theory) -> Theory {
        let statements = std::mem::take(&mut added.statements)
            .into_iter()
            .filter(|own| !before.statements.contains(own));
        added.statements = statements
            .map(|statement| self.restate(statement, &Morphism::default(), true))
            .collect();
        added.generation.retain(|sort, _| !before.sorts.contains_key(sort));
        for (_, declared) in added
            .functions
            .iter_mut()
            .filter(|(function, _)| before.functions.contains_key(function))
        {
            declared.constructor = false;
        }
        added
    }

    /// Is the symbol written with this name?
    pub(super) fn is_called(&self, symbol: Symbol, id: &Id) -> bool {
        self.is_public(symbol)
            && match symbol {
                Symbol::Sort(_) => self.key(symbol).id == *id,
                Symbol::Function(function) => {
                    let function = &self.spec.functions[function];
                    function.notation == id.notation(function.arguments.len())
                }
            }
    }

    /// The symbols of a theory that the left of a mapping names.
    pub(super) fn named(
        &self,
        theory: &Theory,
        mapping: &Mapping,
    ) -> Result<Vec<Symbol>, Diagnostic> {
        let Mapping { kind, from, profile, .. } = mapping;
        let fits = |&symbol: &Symbol| {
            let Symbol::Function(function) = symbol else {
                return profile.is_none() && kind.is_none_or(|kind| kind == SymbolKind::Sort);
            };
            let is_predicate = self.spec.functions[function].result == self.spec.boolean;
            let own = if is_predicate { SymbolKind::Predicate } else { SymbolKind::Operation };
            let sorts = || self.profile(function).filter(|&sort| sort != self.spec.boolean);
            let carrier = |name: &Named| {
                let sort =
                    theory.sorts.keys().find(|&&sort| self.is_called(Symbol::Sort(sort), &name.id));
                sort.map(|&sort| theory.carrier(sort))
            };
            // `0 : Int` names the `0 : Nat` that it was declared over.
            let has_sorts = |written: &Profile| {
                let result = written.result.as_ref().map_or(Some(self.spec.boolean), carrier);
                let function = &self.spec.functions[function];
                let is_exact = written
                    .arguments
                    .iter()
                    .chain(&written.result)
                    .map(carrier)
                    .eq(sorts().map(Some));
                let is_narrower = |result| {
                    let same = self.known_function(self.key(symbol), &function.arguments, result);
                    same.is_none_or(|same| !theory.functions.contains_key(&same))
                        && theory.is_subsort(function.result, result)
                };
                is_exact
                    || written.arguments.iter().map(carrier).eq(function
                        .arguments
                        .iter()
                        .copied()
                        .map(Some))
                        && result.is_some_and(is_narrower)
            };
            kind.is_none_or(|kind| kind == own) && profile.as_ref().is_none_or(has_sorts)
        };
        let found: Vec<Symbol> = theory
            .symbols()
            .filter(|&symbol| self.is_called(symbol, &from.id))
            .filter(fits)
            .collect();
        if !found.is_empty() {
            return Ok(found);
        }
        let known = theory
            .symbols()
            .filter(|&symbol| self.is_public(symbol))
            .map(|own| self.key(own).id.to_string());
        Err(Diagnostic::new(Code::UnknownName, from.span, format!("the specification has no such `{}`", from.id))
            .help("write the name as it is declared, with its `__`, and with its own kind and sorts if any")
            .suggest(&from.id.to_string(), known))
    }

    fn all_named(&self, theory: &Theory, mappings: &[Mapping]) -> Result<Vec<Symbol>, Diagnostic> {
        Ok(mappings
            .iter()
            .map(|mapping| self.named(theory, mapping))
            .collect::<Result<Vec<_>, _>>()?
            .concat())
    }

    fn check_renaming(&self, symbol: Symbol, to: &Named, scope: &Theory) -> Result<(), Diagnostic> {
        let places = to.id.parts.iter().filter(|part| **part == Part::Operand).count();
        let (name, operands) = match symbol {
            Symbol::Sort(_) => (&self.key(symbol).id, 0),
            Symbol::Function(function) => {
                (&self.key(symbol).id, self.spec.functions[function].arguments.len())
            }
        };
        let error = |message: String| Diagnostic::new(Code::Module, to.span, message);
        if scope.has(symbol) {
            Err(error(format!("`{name}` is in scope already, so it cannot be renamed here"))
                .help("rename it where it first comes in, or put `{ }` round both parts"))
        } else if (places != 0 && places != operands) || to.id.parts == [Part::Operand] {
            Err(error(format!("`{}` must have {operands} `__`, as `{name}` takes", to.id))
                .help("or leave every `__` out"))
        } else {
            Ok(())
        }
    }

    /// Hides some symbols that `scope` lacks, and each function on a hidden sort.
    fn hidden(
        &mut self,
        theory: &Theory,
        scope: &Theory,
        hides: &dyn Fn(Symbol) -> bool,
        mut keys: FxHashMap<Symbol, Key>,
    ) -> Theory {
        let hiding = self.new_hiding();
        let is_hidden = |symbol: Symbol| theory.has(symbol) && !scope.has(symbol) && hides(symbol);
        for symbol in theory.symbols().filter(|&symbol| self.is_public(symbol)) {
            let on_hidden_sort =
                |function| self.profile(function).any(|sort| is_hidden(Symbol::Sort(sort)));
            if is_hidden(symbol)
                || matches!(symbol, Symbol::Function(function) if on_hidden_sort(function))
            {
                keys.insert(symbol, Key { id: self.key(symbol).id.clone(), hiding });
            }
        }
        self.rekeyed(theory, Morphism::default(), &keys)
    }

    /// Translates a theory by `morphism`, extended so that other symbols get their new keys, and functions follow
    /// their sorts.
    pub(super) fn rekeyed(
        &mut self,
        theory: &Theory,
        mut morphism: Morphism,
        keys: &FxHashMap<Symbol, Key>,
    ) -> Theory {
        for symbol in theory.symbols() {
            let key = keys.get(&symbol).unwrap_or(self.key(symbol)).clone();
            match symbol {
                Symbol::Sort(sort) => {
                    _ = morphism.sorts.entry(sort).or_insert_with(|| self.sort(key))
                }
                Symbol::Function(function) if !morphism.functions.contains_key(&function) => {
                    let mut profile: Vec<_> =
                        self.profile(function).map(|sort| (&morphism).sort(sort)).collect();
                    let result = profile.pop().unwrap_or_default();
                    morphism.functions.insert(function, self.function(key, profile, result));
                }
                Symbol::Function(_) => {}
            }
        }
        self.translate(theory, &morphism)
    }
}
