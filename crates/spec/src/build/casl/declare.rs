//! The declarations of a basic specification. All of them come before any of its axioms is read.

use pertinent_syntax::casl::{Attribute, Constructor, Datatype, Item, Named, Profile};
use pertinent_syntax::{Code, Diagnostic};

use super::draft::{Draft, Key, Symbol};
use super::theory::{Declared, Generation, Subset, Theory};
use crate::{Freedom, FunctionId, SortId};

/// One basic specification on its way into a theory.
pub(super) struct Basic<'a> {
    pub draft: &'a mut Draft,
    /// All that can be seen here, and the part of it that these items state.
    pub all: Theory,
    pub own: Theory,
    pub warnings: &'a mut Vec<Diagnostic>,
}

/// The items, with those of each `generated { .. }` in its place.
pub(super) fn flattened(items: &[Item]) -> Vec<&Item> {
    items
        .iter()
        .flat_map(
            |item| if let Item::Generated(inner) = item { flattened(inner) } else { vec![item] },
        )
        .collect()
}

impl Draft {
    pub(super) fn sort_in(&mut self, theory: &Theory, name: &Named) -> Result<SortId, Diagnostic> {
        let sort = self.sort(Key { id: name.id.clone(), hiding: None });
        if theory.sorts.contains_key(&sort) {
            return Ok(sort);
        }
        let known = theory.sorts.keys().filter(|&&sort| self.is_public(Symbol::Sort(sort)));
        Err(Diagnostic::new(
            Code::UnknownName,
            name.span,
            format!("there is no sort `{}`", name.id),
        )
        .help("declare it with `sort` or `type`, or extend a specification that has it")
        .suggest(&name.id.to_string(), known.map(|&sort| &self.spec.sorts[sort].name)))
    }
}

impl Basic<'_> {
    fn both(&mut self, change: impl Fn(&mut Theory)) {
        change(&mut self.all);
        change(&mut self.own);
    }

    pub(super) fn sort(&mut self, name: &Named) -> Result<SortId, Diagnostic> {
        self.draft.sort_in(&self.all, name)
    }

    fn declare_sort(&mut self, name: &Named) -> SortId {
        let sort = self.draft.sort(Key { id: name.id.clone(), hiding: None });
        let known = self.all.sorts.get(&sort).copied().unwrap_or((name.span, None));
        self.both(|theory| _ = theory.sorts.insert(sort, known));
        sort
    }

    fn relate(&mut self, lower: SortId, upper: SortId, name: &Named) -> Result<(), Diagnostic> {
        if self.all.subsets.contains_key(&upper) {
            let message = "a subsort of a sort that a formula defines is outside the subset of CASL that is read";
            return Err(Diagnostic::new(Code::Unsupported, name.span, message)
                .help("define it by a formula too"));
        }
        let lower = self.all.carrier(lower);
        if lower != upper {
            self.both(|theory| _ = theory.subsorts.insert((lower, upper)));
        }
        Ok(())
    }

    /// With `free`, the items stand in `free { .. }`.
    pub(super) fn declare(&mut self, items: &[Item], free: bool) -> Result<(), Diagnostic> {
        let (known, flat) = (self.all.clone(), flattened(items));
        for item in &flat {
            match item {
                Item::Sort(name) | Item::Subset(name, _) => _ = self.declare_sort(name),
                Item::Subsort(lower, upper) => {
                    _ = [upper, lower].map(|name| self.declare_sort(name))
                }
                Item::Types(types) | Item::FreeTypes(types) => {
                    types.iter().for_each(|datatype| _ = self.declare_sort(&datatype.sort));
                }
                _ => {}
            }
        }
        for item in &flat {
            if let Item::Subset(name, sentence) = item {
                let (sort, base) = (self.sort(name)?, self.sort(&sentence.variables[0].1)?);
                let base = self.all.carrier(base);
                if sort != base {
                    self.both(|theory| {
                        _ = theory.subsets.entry(sort).or_insert(Subset { base, guard: None })
                    });
                }
            }
        }
        let declared = self.declare_functions(items)?;
        if free {
            // With nothing to equate them, different terms are different values.
            let is_plain = flat.iter().all(|item| match item {
                Item::Operation(operation) => {
                    operation.definition.is_none() && operation.attributes.is_empty()
                }
                other => !matches!(other, Item::Axiom(_) | Item::Subset(..)),
            });
            let new: Vec<SortId> = self
                .own
                .sorts
                .keys()
                .copied()
                .filter(|own| !known.sorts.contains_key(own))
                .collect();
            for sort in new {
                let constructors = self.building(sort, &declared);
                let are_listed = constructors.iter().all(|own| self.all.functions[own].constructor);
                if is_plain || are_listed {
                    self.generate(
                        sort,
                        if is_plain { Freedom::Free } else { Freedom::Generated },
                        constructors,
                    );
                }
            }
        }
        Ok(())
    }

    /// Returns the operations that could generate, which selectors cannot.
    fn declare_functions(&mut self, items: &[Item]) -> Result<Vec<FunctionId>, Diagnostic> {
        let mut declared = Vec::new();
        for item in items {
            match item {
                Item::Subsort(lower, upper) => {
                    let (small, large) = (self.sort(lower)?, self.sort(upper)?);
                    self.relate(small, large, lower)?;
                }
                Item::Operation(operation) => {
                    let function = self.function(&operation.name, &operation.profile, false)?;
                    let associative =
                        operation.attributes.iter().any(|(own, _)| *own == Attribute::Associative);
                    let own = Declared { associative, ..self.all.functions[&function] };
                    self.both(|theory| theory.declare(function, own));
                    declared.push(function);
                }
                Item::Types(types) | Item::FreeTypes(types) => {
                    for datatype in types {
                        let (sort, constructors) =
                            (self.sort(&datatype.sort)?, self.datatype(datatype)?);
                        declared.extend(&constructors);
                        if matches!(item, Item::FreeTypes(_)) {
                            self.generate(sort, Freedom::Free, constructors);
                        }
                    }
                }
                Item::Generated(inner) => {
                    let functions = self.declare_functions(inner)?;
                    for name in flattened(inner).into_iter().flat_map(sorts_of) {
                        let sort = self.sort(name)?;
                        self.generate(sort, Freedom::Generated, self.building(sort, &functions));
                    }
                    declared.extend(functions);
                }
                _ => {}
            }
        }
        Ok(declared)
    }

    fn building(&self, sort: SortId, functions: &[FunctionId]) -> Vec<FunctionId> {
        functions
            .iter()
            .copied()
            .filter(|&own| self.draft.spec.functions[own].result == sort)
            .collect()
    }

    /// A partial constructor does not always build a value, so its sort stays loose, which claims less.
    fn generate(&mut self, sort: SortId, freedom: Freedom, mut constructors: Vec<FunctionId>) {
        let mut seen = rustc_hash::FxHashSet::default();
        constructors.retain(|&function| seen.insert(function));
        if let Some(partial) = constructors.iter().find(|own| self.all.functions[own].partial) {
            let (name, sort) =
                (self.draft.spec.functions[*partial].name(), &self.draft.spec.sorts[sort].name);
            let message = format!(
                "`{sort}` is taken to be loose, because `{name}` does not build a value from all arguments"
            );
            let warning = Diagnostic::new(Code::LeftOut, self.all.functions[partial].span, message);
            return self.warnings.push(
                warning.help("a constructor should be total, on sorts that no formula defines"),
            );
        }
        let subsorts = self
            .own
            .subsorts
            .iter()
            .filter(|(_, upper)| *upper == sort)
            .map(|&(lower, _)| lower)
            .collect();
        let generation = Generation { freedom, constructors, subsorts };
        self.both(|theory| theory.generate(sort, generation.clone()));
    }

    fn datatype(&mut self, datatype: &Datatype) -> Result<Vec<FunctionId>, Diagnostic> {
        let sort = self.sort(&datatype.sort)?;
        for name in &datatype.subsorts {
            let lower = self.sort(name)?;
            if self.all.subsets.contains_key(&lower) {
                let message = "an alternative that a formula defines is outside the subset of CASL that is read";
                return Err(Diagnostic::new(Code::Unsupported, name.span, message)
                    .help("declare it as a type"));
            }
            self.relate(lower, sort, name)?;
        }
        let constructors = datatype.constructors.iter().map(|own| self.constructor(datatype, own));
        let constructors = constructors.collect::<Result<Vec<_>, _>>()?;
        for component in
            datatype.constructors.iter().flat_map(|constructor| &constructor.components)
        {
            if let Some((name, partial)) = &component.selector {
                self.selector(datatype, name, &component.sort, *partial)?;
            }
        }
        Ok(constructors)
    }

    pub(super) fn constructor(
        &mut self,
        datatype: &Datatype,
        own: &Constructor,
    ) -> Result<FunctionId, Diagnostic> {
        let arguments = own.components.iter().map(|component| component.sort.clone()).collect();
        self.function(
            &own.name,
            &Profile { arguments, result: Some(datatype.sort.clone()), partial: own.partial },
            true,
        )
    }

    pub(super) fn selector(
        &mut self,
        datatype: &Datatype,
        name: &Named,
        result: &Named,
        partial: bool,
    ) -> Result<FunctionId, Diagnostic> {
        let (arguments, result) = (vec![datatype.sort.clone()], Some(result.clone()));
        self.function(name, &Profile { arguments, result, partial }, false)
    }

    /// Declares a function, unless it is known. One on a sort that a formula defines is partial on the base sort.
    pub(super) fn function(
        &mut self,
        name: &Named,
        profile: &Profile,
        constructs: bool,
    ) -> Result<FunctionId, Diagnostic> {
        let written =
            profile.arguments.iter().map(|sort| self.sort(sort)).collect::<Result<Vec<_>, _>>()?;
        let arguments: Vec<SortId> = written.iter().map(|&sort| self.all.carrier(sort)).collect();
        let result = profile.result.as_ref().map(|sort| self.sort(sort)).transpose()?;
        let partial = result.is_some() && (profile.partial || arguments != written);
        let result = result.map_or(self.draft.spec.boolean, |sort| self.all.carrier(sort));
        let key = Key { id: name.id.clone(), hiding: None };
        // `0 : Int` is the `0 : Nat` that is there already.
        let lower: Vec<SortId> = self.all.subsorts.iter().map(|&(lower, _)| lower).collect();
        let lower =
            lower.into_iter().filter(|&lower| self.all.is_subsort(lower, result) && !constructs);
        let mut narrower =
            lower.filter_map(|lower| self.draft.known_function(&key, &arguments, lower));
        let known = narrower.find(|function| self.all.functions.contains_key(function));
        let function = known.unwrap_or_else(|| self.draft.function(key, arguments, result));
        let span = self.all.functions.get(&function).map_or(name.span, |declared| declared.span);
        let declared = Declared {
            span,
            partial,
            constructor: constructs && !partial,
            associative: false,
            native: None,
        };
        self.both(|theory| theory.declare(function, declared));
        Ok(function)
    }
}

fn sorts_of(item: &Item) -> Vec<&Named> {
    match item {
        Item::Sort(name) => vec![name],
        Item::Subsort(lower, upper) => vec![lower, upper],
        Item::Types(types) => types.iter().map(|datatype| &datatype.sort).collect(),
        _ => Vec::new(),
    }
}
