//! Instantiates generic CASL specifications, as in `List[Nat fit Elem |-> Nat]`.
//!
//! Each *formal* parameter is *fitted* to its argument: every symbol that it declares is mapped to
//! one of the argument's. The generic body is then translated by that map. A compound name changes
//! with its components, so the sort `List[Elem]` becomes `List[Nat]`.
//!
//! That an argument satisfies the axioms of its parameter is not assumed. They become claims, which
//! `check` tries to refute.

use std::rc::Rc;

use pertinent_syntax::casl::{FitArgument, Id, Mapping};
use pertinent_syntax::{Code, Diagnostic, Name, Span, listing};
use rustc_hash::FxHashMap;

use super::draft::{Draft, Morphism, SymbolName};
use super::libraries::needs_refused;
use super::mapping::NewNames;
use super::theory::{Symbol, Theory};
use super::{CaslLoader, CheckState, DefinitionContext, GenericTheory};
use crate::deep;

/// The most bytes in a compound name. Each instance can double the length, as `P[E,E]` does.
const LONGEST_NAME: usize = 1_000;

/// For each symbol of the parameters that is mapped to another, its name and the name of its image.
type FittedIds = FxHashMap<Id, Id>;

/// An argument of a generic specification, whether it is written out or comes from a view.
struct ActualArgument {
    theory: Theory,
    /// The mappings after `fit`.
    fitting: Vec<Mapping>,
    span: Span,
}

/// What is needed to fit one parameter to its argument.
struct Fit<'a> {
    /// What the generic specification imports with `given`, which is never mapped.
    given: &'a Theory,
    /// What the argument itself declares.
    argument: &'a Theory,
    /// The argument, and all that is in scope around it.
    visible: Theory,
    /// The name of the image that `fit` chooses for a symbol of the parameter.
    chosen: FxHashMap<Symbol, &'a Id>,
    span: Span,
}

impl CaslLoader<'_> {
    /// The theory of a named specification with its arguments, if it takes any.
    pub(super) fn instance(
        &mut self,
        context: &mut DefinitionContext,
        name: &Name,
        arguments: &[FitArgument],
        scope: &Theory,
    ) -> Result<Theory, Diagnostic> {
        let checked = self.reference(context, name)?;
        let (theory, _) = self.instantiate(context, &checked.generic, name, arguments, scope)?;
        Ok(theory)
    }

    /// The theory of an instance, which includes its arguments, and how the names of the parameters
    /// changed.
    fn instantiate(
        &mut self,
        context: &mut DefinitionContext,
        generic: &GenericTheory,
        name: &Name,
        arguments: &[FitArgument],
        scope: &Theory,
    ) -> Result<(Theory, FittedIds), Diagnostic> {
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
            return Ok((generic.whole.clone(), FittedIds::default()));
        }

        let scope = scope.with(&generic.given);
        let mut actuals = Theory::default();
        let mut morphism = Morphism::default();
        for (formal, argument) in generic.parameters.iter().zip(arguments) {
            let argument = self.argument(context, argument, &scope)?;
            self.draft.fit(formal, &generic.given, &argument, &scope, &mut morphism)?;
            actuals.add(&argument.theory);
        }

        let fitted = self.draft.fitted_ids(&generic.whole, &morphism);
        let new_names = self.draft.names_in_instance(generic, &fitted, name.span)?;
        let body = self.draft.instance_body(generic, morphism, &new_names, &scope.with(&actuals));
        Ok((actuals.with(&body), fitted))
    }

    fn argument(
        &mut self,
        context: &mut DefinitionContext,
        argument: &FitArgument,
        scope: &Theory,
    ) -> Result<ActualArgument, Diagnostic> {
        match argument {
            FitArgument::Fitted(structure, fitting, span) => Ok(ActualArgument {
                theory: self.theory_of(context, structure, scope)?,
                fitting: fitting.clone(),
                span: *span,
            }),
            FitArgument::View(name, arguments) => {
                self.view_argument(context, name, arguments, scope)
            }
        }
    }

    /// The argument `[view name arguments]`: the view's target, with the view's mappings as the
    /// fitting.
    fn view_argument(
        &mut self,
        context: &mut DefinitionContext,
        name: &Name,
        arguments: &[FitArgument],
        scope: &Theory,
    ) -> Result<ActualArgument, Diagnostic> {
        let id = self.look_up(context.library, name)?;
        let ast = Rc::clone(&self.libraries[id.library].ast);
        let definition = &ast.definitions[id.index];
        let view = definition.body.as_ref().map_err(|cause| needs_refused(name, cause))?;
        if !definition.is_view || self.states.contains_key(&id) {
            let message =
                format!("`{}` is not a view, or is defined in terms of itself", name.text);
            return Err(Diagnostic::new(Code::Module, name.span, message)
                .help("write a specification here, with `fit`"));
        }

        // A view is worked out anew at each use, with the names of its library, so that its user is
        // known to build on what the view does.
        self.states.insert(id, CheckState::InProgress);
        let home = std::mem::replace(&mut context.library, id.library);
        let target = deep(|| self.generic_theory(context, view));
        context.library = home;
        self.states.remove(&id);

        // A generic view maps to names that change with its arguments.
        let (theory, fitted) = self.instantiate(context, &target?, name, arguments, scope)?;
        let mut fitting = view.fitting.clone();
        for mapping in &mut fitting {
            let to = mapping.to.get_or_insert_with(|| mapping.from.clone());
            to.id = fitted_id(&to.id, &fitted);
        }
        Ok(ActualArgument { theory, fitting, span: name.span })
    }
}

impl Draft {
    /// Adds to `morphism` the image of each symbol that the parameter `formal` declares.
    fn fit(
        &self,
        formal: &Theory,
        given: &Theory,
        argument: &ActualArgument,
        scope: &Theory,
        morphism: &mut Morphism,
    ) -> Result<(), Diagnostic> {
        let mut chosen = FxHashMap::default();
        for mapping in &argument.fitting {
            let to = mapping.to.as_ref().unwrap_or(&mapping.from);
            for symbol in self.symbols_named(&given.with(formal), mapping)? {
                chosen.insert(symbol, &to.id);
            }
        }
        let fit = Fit {
            given,
            argument: &argument.theory,
            visible: scope.with(&argument.theory),
            chosen,
            span: argument.span,
        };

        // The sorts come first, and their images then narrow down those of the functions.
        for symbol in
            formal.symbols().filter(|&symbol| self.is_public(symbol) && !given.has(symbol))
        {
            let image = self.image_in_argument(symbol, &fit, morphism)?;
            if morphism.get(symbol).is_some_and(|earlier| earlier != image) {
                let name = &self.name_of(symbol).id;
                let message = format!(
                    "two parameters share `{name}`, and their arguments give it different meanings"
                );
                return Err(Diagnostic::new(Code::Module, fit.span, message)
                    .help("give the parameters different names"));
            }
            morphism.insert(symbol, image);
        }
        Ok(())
    }

    /// The image of one symbol of a parameter. It is the argument's symbol of the same name, or of
    /// the name that `fit` chooses. Failing that, it is the only symbol of the argument that could
    /// be meant, or else a symbol of that name in scope.
    fn image_in_argument(
        &self,
        symbol: Symbol,
        fit: &Fit,
        morphism: &Morphism,
    ) -> Result<Symbol, Diagnostic> {
        let formal_name = &self.name_of(symbol).id;
        let chosen = fit.chosen.get(&symbol).copied();
        let name = chosen.unwrap_or(formal_name);
        let suits = |image: Symbol| self.can_be_image(symbol, image, morphism, &fit.visible);
        let namesake_in = |theory: &Theory| {
            theory.symbols().find(|&image| suits(image) && self.is_called(image, name))
        };
        if let Some(namesake) = namesake_in(fit.argument) {
            return Ok(namesake);
        }

        let mut candidates = Vec::new();
        if chosen.is_none() {
            let can_be_meant = |&image: &Symbol| {
                suits(image) && self.is_public(image) && !fit.visible.is_subset(image)
            };
            candidates.extend(fit.argument.symbols().filter(can_be_meant));
        }
        // What the generic specification imports anyway is meant only if there is nothing else.
        if candidates.iter().any(|&image| !fit.given.has(image)) {
            candidates.retain(|&image| !fit.given.has(image));
        }

        match candidates[..] {
            [only] => Ok(only),
            [] => namesake_in(&fit.visible).ok_or_else(|| {
                let message = format!(
                    "this argument has no `{name}` that fits the parameter's `{formal_name}`"
                );
                Diagnostic::new(Code::Module, fit.span, message)
                    .help(format!("declare one, or write `fit {formal_name} |-> ..`"))
            }),
            _ => {
                let names =
                    listing(candidates.iter().map(|&image| self.name_of(image).id.to_string()));
                let message = format!("the parameter's `{formal_name}` could be any of {names}");
                Err(Diagnostic::new(Code::Ambiguous, fit.span, message)
                    .help(format!("write `fit {formal_name} |-> ..`")))
            }
        }
    }

    /// Whether two symbols are both sorts, or are functions whose sorts `morphism` maps from the
    /// first to the second.
    fn can_be_image(
        &self,
        symbol: Symbol,
        image: Symbol,
        morphism: &Morphism,
        visible: &Theory,
    ) -> bool {
        match (symbol, image) {
            (Symbol::Sort(_), Symbol::Sort(_)) => true,
            (Symbol::Function(function), Symbol::Function(image)) => {
                let mapped =
                    self.profile(function).map(|sort| visible.carrier(morphism.sort_image(sort)));
                mapped.eq(self.profile(image))
            }
            _ => false,
        }
    }

    /// The old and the new name of each symbol of a theory that a morphism changes.
    fn fitted_ids(&self, theory: &Theory, morphism: &Morphism) -> FittedIds {
        let mut fitted = FittedIds::default();
        for symbol in theory.symbols() {
            let image = morphism.image(symbol);
            if image != symbol {
                fitted.insert(self.name_of(symbol).id.clone(), self.name_of(image).id.clone());
            }
        }
        fitted
    }

    /// The name that each symbol of a generic specification has in an instance. `span` is blamed
    /// for one that is too long.
    fn names_in_instance(
        &mut self,
        generic: &GenericTheory,
        fitted: &FittedIds,
        span: Span,
    ) -> Result<NewNames, Diagnostic> {
        let mut new_names = NewNames::default();
        if fitted.is_empty() {
            return Ok(new_names);
        }

        // What is hidden in one instance is not the same as in another, so each hiding is replaced
        // by a new one.
        let mut new_hidings = FxHashMap::default();
        for symbol in generic.whole.symbols().filter(|&symbol| !generic.given.has(symbol)) {
            let old = self.name_of(symbol);
            let id = with_fitted_components(&old.id, fitted);
            if id.to_string().len() > LONGEST_NAME {
                let message =
                    format!("a name in this instance is longer than the limit of {LONGEST_NAME}");
                return Err(
                    Diagnostic::new(Code::Limit, span, message).help("rename a sort with `with`")
                );
            }
            let hiding = old
                .hiding
                .map(|hiding| *new_hidings.entry(hiding).or_insert_with(|| self.new_hiding()));
            new_names.insert(symbol, SymbolName { id, hiding });
        }
        Ok(new_names)
    }

    /// The body of a generic specification, translated for its arguments. `known` is the arguments
    /// with their scope.
    fn instance_body(
        &mut self,
        generic: &GenericTheory,
        morphism: Morphism,
        new_names: &NewNames,
        known: &Theory,
    ) -> Theory {
        let given = &generic.given;
        let mut required = Theory::default();
        for parameter in &generic.parameters {
            required.add(parameter);
        }
        required.statements.retain(|statement| !given.statements.contains(statement));

        // What the parameters say must not be added to the arguments as a fact.
        let mut body = generic.whole.clone();
        body.statements.retain(|statement| !required.statements.contains(statement));
        body.generation.retain(|sort, _| {
            !required.generation.contains_key(sort) || given.generation.contains_key(sort)
        });
        body.functions.retain(|function, _| !morphism.functions.contains_key(function));

        // Their axioms are claimed instead, unless the arguments state them already. An axiom about
        // a hidden symbol has no image to check.
        for statement in required.statements {
            let is_fitted =
                self.statements[statement].key.symbols.iter().all(|&symbol| self.is_public(symbol));
            if is_fitted
                && !known.statements.contains(&self.translate_statement(statement, &morphism))
            {
                body.statements.insert(self.claim_of(statement));
            }
        }

        // An actual sort keeps its span and its role, and does not take those of the formal sort.
        let mut body = self.renamed(&body, morphism, new_names);
        for (sort, facts) in &mut body.sorts {
            if let Some(&known_facts) = known.sorts.get(sort) {
                *facts = known_facts;
            }
        }
        body
    }
}

/// A name with each of its components replaced that is fitted, at any depth.
fn with_fitted_components(id: &Id, fitted: &FittedIds) -> Id {
    let components = id.components.iter().map(|component| fitted_id(component, fitted)).collect();
    Id { parts: id.parts.clone(), components }
}

/// What a name becomes in an instance, where the name itself may be fitted.
fn fitted_id(id: &Id, fitted: &FittedIds) -> Id {
    match fitted.get(id) {
        Some(image) => image.clone(),
        None => with_fitted_components(id, fitted),
    }
}
