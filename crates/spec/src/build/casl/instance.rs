//! Instances of generic specifications: fits each parameter to its argument, and translates the body.

use std::rc::Rc;

use pertinent_syntax::casl::{Argument, Id, Mapping};
use pertinent_syntax::{Code, Diagnostic, Name, Span, listing};
use rustc_hash::FxHashMap;

use super::draft::{Draft, Key, Morphism, Symbol};
use super::libraries::needs;
use super::theory::Theory;
use super::{Context, Generic, Loader};
use crate::build::exchange::Exchange;
use crate::{FunctionId, SortId, deep};

/// Characters in a compound name, which each instance can double.
const LONGEST_NAME: usize = 1_000;

type Names = FxHashMap<Id, Id>;

/// An argument, with what says how the parameter fits it.
struct Actual<'a> {
    own: &'a Theory,
    /// With all that is in scope.
    all: Theory,
    /// The new names that `fit` gives.
    names: FxHashMap<Symbol, &'a Id>,
    span: Span,
}

impl Loader<'_> {
    pub(super) fn instance(
        &mut self,
        context: &mut Context,
        name: &Name,
        arguments: &[Argument],
        scope: &Theory,
    ) -> Result<Theory, Diagnostic> {
        let checked = self.reference(context, name)?;
        Ok(self.apply(context, &checked.generic, name, arguments, scope)?.0)
    }

    /// The instance, and the new name of each symbol of the parameters.
    fn apply(
        &mut self,
        context: &mut Context,
        generic: &Generic,
        name: &Name,
        arguments: &[Argument],
        scope: &Theory,
    ) -> Result<(Theory, Names), Diagnostic> {
        self.draft.charge(&generic.whole, name.span)?;
        if generic.parameters.len() != arguments.len() {
            let message = format!(
                "`{}` takes {} arguments in `[ ]`, not {}",
                name.text,
                generic.parameters.len(),
                arguments.len()
            );
            return Err(Diagnostic::new(Code::Module, name.span, message)
                .help("write one for each of its parameters"));
        }
        if arguments.is_empty() {
            return Ok((generic.whole.clone(), Names::default()));
        }
        let (scope, mut actuals, mut morphism) =
            (scope.with(&generic.given), Theory::default(), Morphism::default());
        for (formal, argument) in generic.parameters.iter().zip(arguments) {
            let (own, fitting, span) = self.argument(context, argument, &scope)?;
            let mut actual =
                Actual { own: &own, all: scope.with(&own), names: FxHashMap::default(), span };
            for mapping in &fitting {
                let to = mapping.to.as_ref().unwrap_or(&mapping.from);
                actual.names.extend(
                    self.draft
                        .named(&generic.given.with(formal), mapping)?
                        .into_iter()
                        .map(|own| (own, &to.id)),
                );
            }
            self.draft.fit(formal, &generic.given, &actual, &mut morphism)?;
            actuals.add(&own);
        }
        let changed = generic.whole.symbols().filter(|&own| morphism.symbol(own) != own);
        let id = |symbol| self.draft.key(symbol).id.clone();
        let names: Names = changed.map(|own| (id(own), id(morphism.symbol(own)))).collect();
        let body = self.draft.body(generic, morphism, &names, &scope.with(&actuals), name.span)?;
        Ok((actuals.with(&body), names))
    }

    fn argument(
        &mut self,
        context: &mut Context,
        argument: &Argument,
        scope: &Theory,
    ) -> Result<(Theory, Vec<Mapping>, Span), Diagnostic> {
        let (name, arguments) = match argument {
            Argument::Fitted(actual, fitting, span) => {
                return Ok((self.structure(context, actual, scope)?, fitting.clone(), *span));
            }
            Argument::View(name, arguments) => (name, arguments),
        };
        let entry = self.entry(context.shelf, name)?;
        let library = Rc::clone(&self.shelves[entry.0].library);
        let definition = &library.definitions[entry.1];
        let view = definition.text.as_ref().map_err(|cause| needs(name, cause))?;
        if !definition.is_view || self.results.insert(entry, None).is_some() {
            let message =
                format!("`{}` is not a view, or is defined in terms of itself", name.text);
            return Err(Diagnostic::new(Code::Module, name.span, message)
                .help("write a specification here, with `fit`"));
        }
        let home = std::mem::replace(&mut context.shelf, entry.0);
        let target = deep(|| self.generic(context, view));
        context.shelf = home;
        self.results.remove(&entry);
        let (target, names) = self.apply(context, &target?, name, arguments, scope)?;
        let mut fitting = view.fitting.clone();
        for mapping in &mut fitting {
            let to = mapping.to.get_or_insert_with(|| mapping.from.clone());
            to.id = fitted(&to.id, &names);
        }
        Ok((target, fitting, name.span))
    }
}

impl Draft {
    /// Finds the image of each symbol of a parameter: the one that `fit` names, else one of the same name, else the
    /// only one that could be meant.
    fn fit(
        &self,
        formal: &Theory,
        given: &Theory,
        actual: &Actual,
        morphism: &mut Morphism,
    ) -> Result<(), Diagnostic> {
        for symbol in
            formal.symbols().filter(|&symbol| self.is_public(symbol) && !given.has(symbol))
        {
            let suits = |&other: &Symbol| match (symbol, other) {
                (Symbol::Sort(_), Symbol::Sort(_)) => true,
                (Symbol::Function(own), Symbol::Function(other)) => {
                    self.follows(own, other, morphism, &actual.all)
                }
                _ => false,
            };
            let chosen = actual.names.get(&symbol).copied();
            let name = chosen.unwrap_or(&self.key(symbol).id);
            let called = |theory: &Theory| {
                theory.symbols().filter(suits).find(|&other| self.is_called(other, name))
            };
            let is_subset = |other: Symbol| matches!(other, Symbol::Sort(sort) if actual.all.subsets.contains_key(&sort));
            let others = actual
                .own
                .symbols()
                .filter(suits)
                .filter(|&other| self.is_public(other) && !is_subset(other));
            let mut others: Vec<Symbol> = others.filter(|_| chosen.is_none()).collect();
            if others.iter().any(|&other| !given.has(other)) {
                others.retain(|&other| !given.has(other));
            }
            let only = others.first().copied().filter(|_| others.len() == 1);
            let image =
                called(actual.own).or(only).or(called(&actual.all).filter(|_| others.is_empty()));
            let own = &self.key(symbol).id;
            let error = |code, message: String| Diagnostic::new(code, actual.span, message);
            let earlier = match (symbol, image) {
                (Symbol::Sort(own), Some(Symbol::Sort(image))) => {
                    morphism.sorts.insert(own, image).map(Symbol::Sort)
                }
                (Symbol::Function(own), Some(Symbol::Function(image))) => {
                    morphism.functions.insert(own, image).map(Symbol::Function)
                }
                _ if others.is_empty() => {
                    let message =
                        format!("this argument has no `{name}` that fits the parameter's `{own}`");
                    return Err(error(Code::Module, message)
                        .help(format!("declare one, or write `fit {own} |-> ..`")));
                }
                _ => {
                    let names = listing(others.iter().map(|&other| self.key(other).id.to_string()));
                    let message = format!("the parameter's `{own}` could be any of {names}");
                    return Err(
                        error(Code::Ambiguous, message).help(format!("write `fit {own} |-> ..`"))
                    );
                }
            };
            if earlier.is_some() && earlier != image {
                let message = format!(
                    "two parameters share `{own}`, and their arguments give it different meanings"
                );
                return Err(
                    error(Code::Module, message).help("give the parameters different names")
                );
            }
        }
        Ok(())
    }

    /// Has `other` the sorts that those of `own` are fitted to?
    fn follows(
        &self,
        own: FunctionId,
        other: FunctionId,
        mut morphism: &Morphism,
        theory: &Theory,
    ) -> bool {
        self.profile(own)
            .map(|sort: SortId| theory.carrier(morphism.sort(sort)))
            .eq(self.profile(other))
    }

    /// The generic specification for these arguments. What its parameters require, and `known` does not state
    /// already, becomes theorems.
    fn body(
        &mut self,
        generic: &Generic,
        morphism: Morphism,
        names: &Names,
        known: &Theory,
        span: Span,
    ) -> Result<Theory, Diagnostic> {
        let mut keys = FxHashMap::default();
        for symbol in generic
            .whole
            .symbols()
            .filter(|&symbol| !generic.given.has(symbol) && !names.is_empty())
        {
            let id = compounded(&self.key(symbol).id, names);
            if id.to_string().len() > LONGEST_NAME {
                let message =
                    format!("a name in this instance is longer than the limit of {LONGEST_NAME}");
                return Err(
                    Diagnostic::new(Code::Limit, span, message).help("rename a sort with `with`")
                );
            }
            keys.insert(symbol, Key { id, hiding: self.key(symbol).hiding });
        }
        // What is hidden in one instance is not the same as in another.
        let mut hidings = FxHashMap::default();
        for key in keys.values_mut().filter(|key| key.hiding.is_some()) {
            key.hiding = *hidings.entry(key.hiding).or_insert_with(|| self.new_hiding());
        }
        let (mut body, mut required) = (generic.whole.clone(), Theory::default());
        generic.parameters.iter().for_each(|formal| required.add(formal));
        required.statements.retain(|statement| !generic.given.statements.contains(statement));
        body.statements.retain(|statement| !required.statements.contains(statement));
        body.generation.retain(|sort, _| {
            !required.generation.contains_key(sort) || generic.given.generation.contains_key(sort)
        });
        for statement in required.statements {
            let is_fitted = |symbol: &Symbol| self.is_public(*symbol);
            if self.statements[statement].symbols.iter().all(is_fitted)
                && !known.statements.contains(&self.restate(statement, &morphism, false))
            {
                body.statements.insert(self.restate(statement, &Morphism::default(), true));
            }
        }
        for function in morphism.functions.keys() {
            body.functions.remove(function);
        }
        let mut body = self.rekeyed(&body, morphism, &keys);
        body.sorts
            .iter_mut()
            .for_each(|(sort, own)| *own = known.sorts.get(sort).copied().unwrap_or(*own));
        Ok(body)
    }
}

/// The name with each component that is fitted replaced.
fn compounded(id: &Id, names: &Names) -> Id {
    Id {
        parts: id.parts.clone(),
        components: id.components.iter().map(|own| fitted(own, names)).collect(),
    }
}

fn fitted(id: &Id, names: &Names) -> Id {
    names.get(id).cloned().unwrap_or_else(|| compounded(id, names))
}
