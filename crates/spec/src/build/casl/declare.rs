//! The declarations of a basic CASL specification: its sorts, subsorts, types, operations and
//! predicates.
//!
//! The order of the items does not matter. So all the sorts are declared first, then all the
//! functions, and only then is any axiom read. Declaring a symbol twice is allowed, and adds to
//! what is known of it.
//!
//! A *subset* is a sort that a formula defines, as in `Pos = { n : Nat . n > 0 }`. Its values are
//! those of its base sort, its *carrier*, and functions are declared on that.

use pertinent_syntax::casl::{
    Attribute, BasicItem, Constructor, Datatype, Operation, Profile, Selector, SpannedId,
};
use pertinent_syntax::{Code, Diagnostic};
use rustc_hash::FxHashSet;

use super::draft::{Draft, SymbolName};
use super::theory::{FunctionFacts, Generation, SortFacts, Subset, Symbol, Theory};
use crate::{Freedom, FunctionId, SortId};

/// One basic specification, while its items are being added to a theory.
pub(super) struct BasicSpec<'a> {
    pub draft: &'a mut Draft,
    /// All that the items can see: the enclosing scope, and what they have declared so far.
    pub visible: Theory,
    /// What the items themselves declare and state.
    pub added: Theory,
    pub warnings: &'a mut Vec<Diagnostic>,
}

/// Whether a basic specification stands in `free { .. }`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Semantics {
    Loose,
    Free,
}

/// How a function is declared.
#[derive(Clone, Copy, PartialEq, Eq)]
enum DeclaredAs {
    /// As an alternative of a `type`.
    Constructor,
    /// As an operation, a predicate or a selector.
    Operation,
}

/// The items, with those of each `generated { .. }` in its place.
pub(super) fn flattened(items: &[BasicItem]) -> Vec<&BasicItem> {
    let mut flat = Vec::new();
    for item in items {
        match item {
            BasicItem::Generated(inner) => flat.extend(flattened(inner)),
            _ => flat.push(item),
        }
    }
    flat
}

impl BasicSpec<'_> {
    /// Makes a change both to what is visible and to what the items add.
    fn record(&mut self, change: impl Fn(&mut Theory)) {
        change(&mut self.visible);
        change(&mut self.added);
    }

    /// The visible sort of this name.
    pub(super) fn sort(&mut self, name: &SpannedId) -> Result<SortId, Diagnostic> {
        let sort = self.draft.intern_sort(SymbolName::public(&name.id));
        if self.visible.sorts.contains_key(&sort) {
            return Ok(sort);
        }
        let public =
            self.visible.sorts.keys().filter(|&&sort| self.draft.is_public(Symbol::Sort(sort)));
        let known = public.map(|&sort| &self.draft.spec.sorts[sort].name);
        Err(Diagnostic::new(
            Code::UnknownName,
            name.span,
            format!("there is no sort `{}`", name.id),
        )
        .help("declare it with `sort` or `type`, or extend a specification that has it")
        .suggest(&name.id.to_string(), known))
    }

    /// Declares every sort and function of some items.
    pub(super) fn declare(
        &mut self,
        items: &[BasicItem],
        semantics: Semantics,
    ) -> Result<(), Diagnostic> {
        let sorts_in_scope: FxHashSet<SortId> = self.visible.sorts.keys().copied().collect();
        let flat = flattened(items);

        for item in &flat {
            self.declare_sorts_of(item);
        }
        for item in &flat {
            if let BasicItem::Subset(name, formula) = item {
                let (_, base) = &formula.variables[0];
                self.declare_subset(name, base)?;
            }
        }
        let functions = self.declare_functions(items)?;

        if semantics == Semantics::Free {
            let new_sorts =
                self.added.sorts.keys().copied().filter(|sort| !sorts_in_scope.contains(sort));
            for sort in new_sorts.collect::<Vec<_>>() {
                self.generate_freely(sort, &functions, &flat);
            }
        }
        Ok(())
    }

    fn declare_sorts_of(&mut self, item: &BasicItem) {
        match item {
            BasicItem::Sort(name) | BasicItem::Subset(name, _) => self.declare_sort(name),
            BasicItem::Subsort(lower, upper) => {
                self.declare_sort(upper);
                self.declare_sort(lower);
            }
            BasicItem::Types(types) | BasicItem::FreeTypes(types) => {
                for datatype in types {
                    self.declare_sort(&datatype.sort);
                }
            }
            _ => {}
        }
    }

    fn declare_sort(&mut self, name: &SpannedId) {
        let sort = self.draft.intern_sort(SymbolName::public(&name.id));
        let facts =
            *self.visible.sorts.entry(sort).or_insert(SortFacts { span: name.span, role: None });
        self.added.sorts.insert(sort, facts);
    }

    /// Records that a formula defines a sort. The formula itself is read with the axioms.
    fn declare_subset(&mut self, name: &SpannedId, base: &SpannedId) -> Result<(), Diagnostic> {
        let sort = self.sort(name)?;
        let base = self.sort(base)?;
        let base = self.visible.carrier(base);
        if sort != base {
            self.record(|theory| {
                theory.subsets.entry(sort).or_insert(Subset { base, guard: None });
            });
        }
        Ok(())
    }

    /// Declares `lower < upper`, where `name` is the text of `lower`.
    fn declare_subsort(
        &mut self,
        lower: SortId,
        upper: SortId,
        name: &SpannedId,
    ) -> Result<(), Diagnostic> {
        if self.visible.subsets.contains_key(&upper) {
            let message = "a subsort of a sort that a formula defines \
                           is outside the subset of CASL that is read";
            return Err(Diagnostic::new(Code::Unsupported, name.span, message)
                .help("define it by a formula too"));
        }
        let lower = self.visible.carrier(lower);
        if lower != upper {
            self.record(|theory| {
                theory.subsorts.insert((lower, upper));
            });
        }
        Ok(())
    }

    /// Declares the subsorts, functions and types of some items. Returns the functions that could
    /// generate a sort, which selectors cannot.
    fn declare_functions(&mut self, items: &[BasicItem]) -> Result<Vec<FunctionId>, Diagnostic> {
        let mut declared = Vec::new();
        for item in items {
            match item {
                BasicItem::Subsort(lower_name, upper_name) => {
                    let lower = self.sort(lower_name)?;
                    let upper = self.sort(upper_name)?;
                    self.declare_subsort(lower, upper, lower_name)?;
                }
                BasicItem::Operation(operation) => {
                    let function = self.operation(operation)?;
                    self.note_associativity(function, operation);
                    declared.push(function);
                }
                BasicItem::Types(types) | BasicItem::FreeTypes(types) => {
                    for datatype in types {
                        let sort = self.sort(&datatype.sort)?;
                        let constructors = self.declare_alternatives(sort, datatype)?;
                        declared.extend(&constructors);
                        if matches!(item, BasicItem::FreeTypes(_)) {
                            self.generate(sort, Freedom::Free, constructors);
                        }
                    }
                }
                BasicItem::Generated(inner) => {
                    let functions = self.declare_functions(inner)?;
                    for name in flattened(inner).into_iter().flat_map(sorts_to_generate) {
                        let sort = self.sort(name)?;
                        self.generate(sort, Freedom::Generated, self.with_result(sort, &functions));
                    }
                    declared.extend(functions);
                }
                _ => {}
            }
        }
        Ok(declared)
    }

    /// The functions, of those given, whose result is of a sort.
    fn with_result(&self, sort: SortId, functions: &[FunctionId]) -> Vec<FunctionId> {
        let all = functions.iter().copied();
        all.filter(|&function| self.draft.spec.functions[function].result == sort).collect()
    }

    /// Says what `free { items }` means for a sort that it introduces, where the items declare
    /// `functions`.
    fn generate_freely(&mut self, sort: SortId, functions: &[FunctionId], items: &[&BasicItem]) {
        let constructors = self.with_result(sort, functions);
        if !items.iter().any(|item| has_axioms(item)) {
            // With nothing to equate them, different terms are different values.
            self.generate(sort, Freedom::Free, constructors);
        } else if constructors.iter().all(|function| self.visible.functions[function].constructor) {
            self.generate(sort, Freedom::Generated, constructors);
        }
    }

    /// Records that some constructors, with the subsorts that the items declare, give every value
    /// of a sort.
    fn generate(&mut self, sort: SortId, freedom: Freedom, mut constructors: Vec<FunctionId>) {
        let mut seen = FxHashSet::default();
        constructors.retain(|&function| seen.insert(function));

        // A partial constructor does not always build a value. The sort then stays loose, which
        // claims less.
        if let Some(&partial) =
            constructors.iter().find(|function| self.visible.functions[function].partial)
        {
            self.warnings.push(self.stays_loose(sort, partial));
            return;
        }

        let below = self.added.subsorts.iter().filter(|(_, upper)| *upper == sort);
        let subsorts = below.map(|&(lower, _)| lower).collect();
        let generation = Generation { freedom, constructors, subsorts };
        self.record(|theory| theory.generate(sort, generation.clone()));
    }

    fn stays_loose(&self, sort: SortId, partial_constructor: FunctionId) -> Diagnostic {
        let sort = &self.draft.spec.sorts[sort].name;
        let name = self.draft.spec.functions[partial_constructor].name();
        let message = format!(
            "`{sort}` is taken to be loose, \
             because `{name}` does not build a value from all arguments"
        );
        Diagnostic::new(Code::LeftOut, self.visible.functions[&partial_constructor].span, message)
            .help("a constructor should be total, on sorts that no formula defines")
    }

    /// Declares the subsorts, constructors and selectors of a type, and returns the constructors.
    fn declare_alternatives(
        &mut self,
        sort: SortId,
        datatype: &Datatype,
    ) -> Result<Vec<FunctionId>, Diagnostic> {
        for name in &datatype.subsorts {
            let lower = self.sort(name)?;
            if self.visible.subsets.contains_key(&lower) {
                let message = "an alternative that a formula defines \
                               is outside the subset of CASL that is read";
                return Err(Diagnostic::new(Code::Unsupported, name.span, message)
                    .help("declare it as a type"));
            }
            self.declare_subsort(lower, sort, name)?;
        }

        let mut constructors = Vec::new();
        for constructor in &datatype.constructors {
            constructors.push(self.constructor(datatype, constructor)?);
        }
        for component in
            datatype.constructors.iter().flat_map(|constructor| &constructor.components)
        {
            if let Some(selector) = &component.selector {
                self.selector(datatype, selector, &component.sort)?;
            }
        }
        Ok(constructors)
    }

    /// Records whether an operation is `assoc`, which lets a chain of it be written with no
    /// brackets.
    fn note_associativity(&mut self, function: FunctionId, operation: &Operation) {
        let associative =
            operation.attributes.iter().any(|(attribute, _)| *attribute == Attribute::Associative);
        let facts = FunctionFacts { associative, ..self.visible.functions[&function] };
        self.record(|theory| theory.declare(function, facts));
    }

    /// The function for an operation or a predicate. Like the next two methods, this declares the
    /// function, and can be called again just to find it.
    pub(super) fn operation(&mut self, operation: &Operation) -> Result<FunctionId, Diagnostic> {
        self.function(&operation.name, &operation.profile, DeclaredAs::Operation)
    }

    /// The function for a constructor of a type.
    pub(super) fn constructor(
        &mut self,
        datatype: &Datatype,
        constructor: &Constructor,
    ) -> Result<FunctionId, Diagnostic> {
        let profile = Profile {
            arguments: constructor
                .components
                .iter()
                .map(|component| component.sort.clone())
                .collect(),
            result: Some(datatype.sort.clone()),
            partial: constructor.partial,
        };
        self.function(&constructor.name, &profile, DeclaredAs::Constructor)
    }

    /// The function for a selector of a type, which gives a component of the sort `result`.
    pub(super) fn selector(
        &mut self,
        datatype: &Datatype,
        selector: &Selector,
        result: &SpannedId,
    ) -> Result<FunctionId, Diagnostic> {
        let profile = Profile {
            arguments: vec![datatype.sort.clone()],
            result: Some(result.clone()),
            partial: selector.partial,
        };
        self.function(&selector.name, &profile, DeclaredAs::Operation)
    }

    /// Declares a function on the carriers of its written sorts. An operation that takes a subset
    /// is partial on the carrier.
    fn function(
        &mut self,
        name: &SpannedId,
        profile: &Profile,
        declared_as: DeclaredAs,
    ) -> Result<FunctionId, Diagnostic> {
        let written: Vec<SortId> =
            profile.arguments.iter().map(|sort| self.sort(sort)).collect::<Result<_, _>>()?;
        let arguments: Vec<SortId> =
            written.iter().map(|&sort| self.visible.carrier(sort)).collect();
        let result = self.result_sort(profile)?;
        let is_predicate = profile.result.is_none();
        let partial = !is_predicate && (profile.partial || arguments != written);

        let symbol_name = SymbolName::public(&name.id);
        let function = if declared_as == DeclaredAs::Operation
            && let Some(narrower) = self.with_narrower_result(&symbol_name, &arguments, result)
        {
            narrower
        } else {
            self.draft.intern_function(symbol_name, arguments, result)
        };

        let facts = FunctionFacts {
            span: self.visible.functions.get(&function).map_or(name.span, |earlier| earlier.span),
            partial,
            constructor: declared_as == DeclaredAs::Constructor && !partial,
            associative: false,
            native: None,
        };
        self.record(|theory| theory.declare(function, facts));
        Ok(function)
    }

    /// The carrier of a profile's result, or the booleans for a predicate.
    pub(super) fn result_sort(&mut self, profile: &Profile) -> Result<SortId, Diagnostic> {
        let Some(name) = &profile.result else { return Ok(self.draft.spec.boolean) };
        let sort = self.sort(name)?;
        Ok(self.visible.carrier(sort))
    }

    /// A visible function of this name and these arguments, whose result is a subsort of `result`.
    /// CASL makes the two one function, so `0 : Int` is the `0 : Nat` that is there already.
    fn with_narrower_result(
        &self,
        name: &SymbolName,
        arguments: &[SortId],
        result: SortId,
    ) -> Option<FunctionId> {
        let subsorts = self.visible.subsorts.iter().map(|&(lower, _)| lower);
        subsorts
            .filter(|&lower| self.visible.is_subsort(lower, result))
            .find_map(|lower| self.draft.function_in(&self.visible, name, arguments, lower))
    }
}

/// The sorts of an item that a `generated { .. }` around it is about. A free type is generated
/// already.
fn sorts_to_generate(item: &BasicItem) -> Vec<&SpannedId> {
    match item {
        BasicItem::Sort(name) => vec![name],
        BasicItem::Subsort(lower, upper) => vec![lower, upper],
        BasicItem::Types(types) => types.iter().map(|datatype| &datatype.sort).collect(),
        _ => Vec::new(),
    }
}

/// Whether an item states anything that could make two terms equal.
fn has_axioms(item: &BasicItem) -> bool {
    match item {
        BasicItem::Operation(operation) => {
            operation.definition.is_some() || !operation.attributes.is_empty()
        }
        BasicItem::Axiom(_) | BasicItem::Subset(..) => true,
        _ => false,
    }
}
