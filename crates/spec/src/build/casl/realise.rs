//! Makes a module of a theory.
//!
//! A symbol is shared with a specification that this one builds on if it means the same in both: it has the same
//! constructors or rules, and so has all that those mention. Any other is the module's own. So what an extension adds
//! never shows in what it extends.

use std::collections::BTreeMap;

use pertinent_syntax::{Code, Diagnostic, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::{Draft, Morphism, Symbol};
use super::theory::Theory;
use super::{Context, Loader, orient};
use crate::build::exchange::Exchange;
use crate::build::scope::Signature;
use crate::{
    Equality, Freedom, Function, FunctionId, Head, Module, ModuleId, Primitive, Role, SortId, Spec,
    Theorem,
};

pub(super) struct Realised {
    pub module: ModuleId,
    /// From the draft's symbols to those of the specification.
    symbols: Morphism,
    meanings: BTreeMap<Symbol, Meaning>,
    /// For each statement, its position among the laws, unless it is a theorem.
    statements: FxHashMap<usize, Option<usize>>,
}

/// All that the values of a symbol depend on.
#[derive(Default, PartialEq)]
struct Meaning {
    sort: (Freedom, Option<Role>),
    /// Whether it is a generator, whether it is partial, and what computes it.
    function: (bool, bool, Option<Primitive>),
    rules: Vec<usize>,
    needs: Vec<Symbol>,
}

/// From the draft into the specification.
struct Realising<'a>(&'a Spec, &'a Morphism);

impl Exchange for Realising<'_> {
    fn sort(&mut self, sort: SortId) -> SortId {
        self.1.sort(sort)
    }

    fn function(&mut self, function: FunctionId) -> FunctionId {
        self.1.function(function)
    }

    fn head(&mut self, function: FunctionId) -> Head {
        self.0.head_of(self.1.function(function))
    }
}

impl Morphism {
    fn get(&self, symbol: Symbol) -> Option<Symbol> {
        match symbol {
            Symbol::Sort(sort) => self.sorts.get(&sort).copied().map(Symbol::Sort),
            Symbol::Function(function) => {
                self.functions.get(&function).copied().map(Symbol::Function)
            }
        }
    }
}

impl Draft {
    /// The meaning of each symbol of the theory that has been entered.
    fn meanings(&self, theory: &Theory, statements: &[usize]) -> BTreeMap<Symbol, Meaning> {
        let mut meanings = BTreeMap::new();
        for (&id, sort) in theory
            .sorts
            .keys()
            .filter(|id| !theory.subsets.contains_key(id))
            .map(|id| (id, &self.spec.sorts[*id]))
        {
            let generators = sort.generators.iter().copied().map(Symbol::Function);
            let needs = generators.chain(sort.subsorts.iter().copied().map(Symbol::Sort)).collect();
            meanings.insert(
                Symbol::Sort(id),
                Meaning { sort: (sort.freedom, sort.role), needs, ..Meaning::default() },
            );
        }
        for (&id, own) in theory.functions.keys().map(|id| (id, &self.spec.functions[*id])) {
            let needs = self
                .profile(id)
                .filter(|&sort| sort != self.spec.boolean)
                .map(Symbol::Sort)
                .collect();
            let function = (own.generator, own.partial, own.primitive);
            meanings
                .insert(Symbol::Function(id), Meaning { function, needs, ..Meaning::default() });
        }
        let laws = statements
            .iter()
            .map(|&number| (number, &self.statements[number]))
            .filter(|(_, own)| !own.implied);
        for (number, function) in
            orient::rules(&self.spec, laws.map(|(number, own)| (number, &own.theorem)))
        {
            let meaning = meanings.entry(Symbol::Function(function)).or_default();
            meaning.rules.push(number);
            meaning.needs.extend(&self.statements[number].symbols);
        }
        for meaning in meanings.values_mut() {
            meaning.needs.sort();
            meaning.needs.dedup();
        }
        meanings
    }

    /// Refuses the theory that has been entered if its values have no form here.
    fn check_values(&self, theory: &Theory, name: &Name) -> Result<(), Diagnostic> {
        let refuse = |what: String, help: &str| {
            let message = format!("{what}; that is outside the subset of CASL that is read");
            Err(Diagnostic::new(Code::Unsupported, name.span, message).help(help))
        };
        let (sorts, statements) =
            (&self.spec.sorts, || theory.statements.iter().map(|&own| &self.statements[own]));
        let profiles =
            theory.functions.keys().flat_map(|&function| self.profile(function)).map(Symbol::Sort);
        let related =
            theory.subsorts.iter().flat_map(|&(lower, upper)| [lower, upper]).map(Symbol::Sort);
        for symbol in
            profiles.chain(related).chain(statements().flat_map(|own| own.symbols.iter().copied()))
        {
            if matches!(symbol, Symbol::Sort(sort) if theory.subsets.contains_key(&sort)) {
                let what = format!(
                    "a type is built on `{}`, a sort that a formula defines",
                    self.key(symbol).id
                );
                return refuse(what, "build it on the base sort");
            }
            if self.keys.contains_key(&symbol) && !theory.has(symbol) {
                return refuse(
                    format!("`{}` is used where it is hidden or renamed", self.key(symbol).id),
                    "leave it visible",
                );
            }
        }
        for sort in theory.sorts.keys().map(|&sort| &sorts[sort]).filter(|sort| !sort.is_numeric())
        {
            if sort
                .subsorts
                .iter()
                .filter(|&&lower| sorts[lower].is_numeric() && sorts[lower].subsorts.is_empty())
                .count()
                > 1
            {
                return refuse(
                    format!("`{}` has two subsorts whose values are numerals", sort.name),
                    "wrap one in a constructor",
                );
            }
        }
        let terms =
            statements().flat_map(|own| own.theorem.conditions.iter().chain([&own.theorem.claim]));
        let mut numerals = terms
            .flat_map(|term| term.subterms())
            .filter(|own| matches!(own.head, Head::Constant(_)));
        match numerals.find(|own| own.sort != self.spec.boolean && !sorts[own.sort].is_numeric()) {
            Some(own) => refuse(
                format!("the numbers of `{}` get a subsort", sorts[own.sort].name),
                "define it by a formula",
            ),
            None => Ok(()),
        }
    }
}

/// Adds to `shared` what means the same in `other`.
fn share(meanings: &BTreeMap<Symbol, Meaning>, other: &Realised, shared: &mut Morphism) {
    let mut users: FxHashMap<Symbol, Vec<Symbol>> = FxHashMap::default();
    let mut changed = Vec::new();
    for (&symbol, meaning) in meanings {
        meaning.needs.iter().for_each(|&needed| users.entry(needed).or_default().push(symbol));
        let is_taken = shared.get(symbol).is_some_and(|own| Some(own) != other.symbols.get(symbol));
        changed
            .extend((is_taken || other.meanings.get(&symbol) != Some(meaning)).then_some(symbol));
    }
    let mut lost = FxHashSet::default();
    while let Some(symbol) = changed.pop() {
        changed.extend(users.get(&symbol).filter(|_| lost.insert(symbol)).into_iter().flatten());
        lost.insert(symbol);
    }
    for &symbol in meanings.keys().filter(|symbol| !lost.contains(symbol)) {
        match symbol {
            Symbol::Sort(sort) => _ = shared.sorts.insert(sort, other.symbols.sorts[&sort]),
            Symbol::Function(function) => {
                _ = shared.functions.insert(function, other.symbols.functions[&function])
            }
        }
    }
}

impl Loader<'_> {
    pub(super) fn realise(
        &mut self,
        context: &Context,
        name: &Name,
        theory: &Theory,
    ) -> Result<Realised, Diagnostic> {
        let shelf = &self.shelves[context.shelf];
        self.draft.charge(theory, name.span)?;
        self.draft.enter(theory, &shelf.fixities)?;
        self.draft.check_values(theory, name)?;
        let mut numbers: Vec<usize> = theory.statements.iter().copied().collect();
        numbers.sort_by_key(|&number| self.draft.statements[number].origin);
        let (meanings, mut symbols) = (self.draft.meanings(theory, &numbers), self.booleans(name)?);
        context.references.iter().for_each(|other| share(&meanings, &other.realised, &mut symbols));

        let header = Module {
            name: name.text.clone(),
            span: name.span,
            in_project: shelf.in_project,
            ..Module::default()
        };
        let module = self.spec.new_module(header, false);
        self.spec.import(module, self.spec.sorts[self.spec.boolean].module);
        context.references.iter().for_each(|other| self.spec.import(module, other.realised.module));
        let own = self.declare(module, &meanings, &mut symbols);

        let (mut statements, mut rules) = (FxHashMap::default(), Vec::new());
        let chosen: FxHashSet<usize> =
            own.iter().flat_map(|&own| &meanings[&Symbol::Function(own)].rules).copied().collect();
        for &number in &numbers {
            let statement = &self.draft.statements[number];
            let is_alike = |other: &&Realised| {
                statement.symbols.iter().all(|&own| other.symbols.get(own) == symbols.get(own))
            };
            let others = context.references.iter().map(|other| &other.realised);
            let known =
                others.filter(|other| other.statements.contains_key(&number)).find(is_alike);
            let position = known.map(|other| other.statements[&number]).unwrap_or_else(|| {
                let theorem = Theorem {
                    module,
                    ..Realising(self.spec, &symbols).theorem(&statement.theorem)
                };
                rules.extend(chosen.contains(&number).then(|| theorem.clone()));
                if statement.implied { &mut self.spec.theorems } else { &mut self.spec.laws }
                    .push(theorem);
                (!statement.implied).then(|| self.spec.laws.len() - 1)
            });
            statements.insert(number, position);
        }
        self.spec
            .names
            .casl
            .laws
            .insert(module, numbers.iter().filter_map(|number| statements[number]).collect());
        self.spec.define_by_laws(&self.spec.modules[module].functions.clone(), &rules);
        self.spec.scope_mut(module).finished = true;
        Ok(Realised { module, symbols, meanings, statements })
    }

    /// The connectives and truth values of the specification, for those of the draft.
    fn booleans(&self, name: &Name) -> Result<Morphism, Diagnostic> {
        let (draft, spec, mut booleans) = (&self.draft.spec, &*self.spec, Morphism::default());
        booleans.sorts.insert(draft.boolean, spec.boolean);
        for &id in &draft.modules[draft.sorts[draft.boolean].module].functions {
            let wanted = &draft.functions[id];
            let mut own = spec.modules[spec.sorts[spec.boolean].module].functions.iter().copied();
            let found = own.find(|&own| {
                (spec.functions[own].name(), spec.functions[own].primitive)
                    == (wanted.name(), wanted.primitive)
            });
            let message =
                "CASL needs the library's `Booleans`, which a module of the project replaces";
            let missing = || {
                Diagnostic::new(Code::Module, name.span, message)
                    .help("give that module another name")
            };
            booleans.functions.insert(id, found.ok_or_else(missing)?);
        }
        Ok(booleans)
    }

    /// Declares the symbols that are not shared, and returns the draft's functions among them.
    fn declare(
        &mut self,
        module: ModuleId,
        meanings: &BTreeMap<Symbol, Meaning>,
        symbols: &mut Morphism,
    ) -> Vec<FunctionId> {
        let (draft, spec) = (&self.draft.spec, &mut *self.spec);
        let (mut sorts, mut functions) = (Vec::new(), Vec::new());
        for &symbol in meanings.keys().filter(|&&symbol| symbols.get(symbol).is_none()) {
            match symbol {
                Symbol::Sort(sort) => sorts.push(sort),
                Symbol::Function(function) => functions.push(function),
            }
        }
        sorts.sort_by_key(|&sort| draft.sorts[sort].span);
        functions.sort_by_key(|&function| draft.functions[function].span);
        for &id in &sorts {
            let old = &draft.sorts[id];
            let new = spec.new_sort(module, old.name.clone(), old.span, old.role);
            spec.sorts[new].freedom = old.freedom;
            spec.sorts[new].equality =
                if old.freedom == Freedom::Free { Equality::Identity } else { Equality::Open };
            symbols.sorts.insert(id, new);
        }
        for &upper in &sorts {
            draft.sorts[upper]
                .subsorts
                .iter()
                .for_each(|lower| spec.relate(symbols.sorts[lower], symbols.sorts[&upper]));
        }
        for &id in &functions {
            let old = &draft.functions[id];
            let new = spec.new_function(Function {
                module,
                arguments: old.arguments.iter().map(|sort| symbols.sorts[sort]).collect(),
                result: symbols.sorts[&old.result],
                public: self.draft.is_public(Symbol::Function(id)),
                ..old.clone()
            });
            symbols.functions.insert(id, new);
        }
        let entered = draft.scope(self.draft.module).signature.clone().unwrap_or_default();
        spec.scope_mut(module).signature = Some(Signature {
            sorts: entered.sorts.iter().map(|sort| symbols.sorts[sort]).collect(),
            functions: entered
                .functions
                .iter()
                .map(|function| symbols.functions[function])
                .collect(),
            fixities: entered.fixities,
        });
        for sort in sorts {
            spec.sorts[symbols.sorts[&sort]].shape = spec.shape_of(symbols.sorts[&sort]);
        }
        spec.settle_equalities_of(&spec.modules[module].sorts.clone());
        functions
    }
}
