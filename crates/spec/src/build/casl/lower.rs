//! Makes a module of the real specification from the [`Theory`] of a CASL specification.
//!
//! A theory's symbols live in the [`Draft`], a scratch specification in which a name is one thing
//! for all libraries. Each is mapped to a real symbol here. It is *shared* with a specification
//! that this one builds on if it means the same in both, and otherwise the new module declares it.
//! So what an extension adds never shows in what it extends.

use pertinent_syntax::{Code, Diagnostic, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::{Draft, Morphism};
use super::libraries::LibraryOrigin;
use super::meaning::{Meanings, unchanged_symbols};
use super::theory::{StatementId, Symbol, Theory};
use super::{CaslLoader, DefinitionContext};
use crate::build::ModuleOrigin;
use crate::build::scope::CaslSignature;
use crate::build::translation::Translation;
use crate::{
    Equality, Freedom, Function, FunctionId, Head, Module, ModuleId, SortId, Spec, Term, Theorem,
};

/// A theory as a module, with what a later specification needs in order to share its parts.
pub(super) struct Lowered {
    pub module: ModuleId,
    /// The real symbol for each of the draft's.
    symbols: Morphism,
    meanings: Meanings,
    statements: FxHashMap<StatementId, LoweredStatement>,
}

/// What a statement of the draft became.
#[derive(Clone, Copy)]
enum LoweredStatement {
    /// An axiom, at this position in [`Spec::laws`].
    Law(usize),
    /// A claim, in [`Spec::theorems`].
    Theorem,
}

/// Carries terms from the draft into the real specification.
struct Lowering<'a> {
    spec: &'a Spec,
    symbols: &'a Morphism,
}

impl Translation for Lowering<'_> {
    fn sort(&mut self, sort: SortId) -> SortId {
        self.symbols.sort_image(sort)
    }

    fn function(&mut self, function: FunctionId) -> FunctionId {
        self.symbols.function_image(function)
    }

    fn head(&mut self, function: FunctionId) -> Head {
        // A constant of a parameter may have become a numeral, which stands in a term as its
        // number.
        self.spec.head_of(self.symbols.function_image(function))
    }
}

impl CaslLoader<'_> {
    /// Makes the module `name` from a theory, unless the theory's values have no form here.
    pub(super) fn lower(
        &mut self,
        context: &DefinitionContext,
        name: &Name,
        theory: &Theory,
    ) -> Result<Lowered, Diagnostic> {
        self.draft.charge(theory, name.span)?;
        self.draft.enter(theory, &self.libraries[context.library].fixities)?;
        self.draft.check_symbols_are_usable(theory, name)?;
        self.draft.check_numerals(theory, name)?;

        let mut statements: Vec<StatementId> = theory.statements.iter().copied().collect();
        statements.sort_by_key(|&statement| self.draft.statements[statement].key.original);
        let meanings = self.draft.meanings(theory, &statements);
        let symbols = self.shared_symbols(context, name, &meanings)?;

        let module = self.new_module(context, name);
        let mut lowered = Lowered { module, symbols, meanings, statements: FxHashMap::default() };
        let new_functions = self.declare_unshared_symbols(&mut lowered);

        let rules = new_functions
            .iter()
            .flat_map(|&function| &lowered.meanings[&Symbol::Function(function)].rules);
        let rules: FxHashSet<StatementId> = rules.copied().collect();
        let rule_laws = self.lower_statements(context, &statements, &rules, &mut lowered);
        self.spec.define_by_laws(&self.spec.modules[module].functions.clone(), &rule_laws);

        self.spec.scope_mut(module).finished = true;
        Ok(lowered)
    }

    /// Maps each symbol that can be shared to its real symbol: the booleans, and what is unchanged
    /// from a specification that this one builds on.
    fn shared_symbols(
        &self,
        context: &DefinitionContext,
        name: &Name,
        meanings: &Meanings,
    ) -> Result<Morphism, Diagnostic> {
        let mut shared = self.booleans(name)?;
        for reference in &context.references {
            let earlier = &reference.lowered;
            // Two references may each have a copy of one symbol. The first wins, and nothing that
            // needs the second's copy can be shared.
            let is_taken = |symbol| {
                shared.get(symbol).is_some_and(|real| Some(real) != earlier.symbols.get(symbol))
            };
            for symbol in unchanged_symbols(meanings, &earlier.meanings, is_taken) {
                shared.insert(symbol, earlier.symbols.image(symbol));
            }
        }
        Ok(shared)
    }

    /// Maps the draft's sort of booleans, its truth values and its connectives to the real ones.
    fn booleans(&self, name: &Name) -> Result<Morphism, Diagnostic> {
        let draft = &self.draft.spec;
        let real = &*self.spec;
        let mut booleans = Morphism::default();
        booleans.sorts.insert(draft.boolean, real.boolean);

        for &id in &draft.modules[draft.booleans_module()].functions {
            let wanted = &draft.functions[id];
            let found = real.modules[real.booleans_module()].functions.iter().find(|&&offered| {
                let offered = &real.functions[offered];
                offered.name() == wanted.name() && offered.primitive == wanted.primitive
            });
            let Some(&found) = found else {
                let message =
                    "CASL needs the library's `Booleans`, which a module of the project replaces";
                return Err(Diagnostic::new(Code::Module, name.span, message)
                    .help("give that module another name"));
            };
            booleans.functions.insert(id, found);
        }
        Ok(booleans)
    }

    /// Adds an empty module that imports the booleans, and the specifications that it builds on.
    fn new_module(&mut self, context: &DefinitionContext, name: &Name) -> ModuleId {
        let header = Module {
            name: name.text.clone(),
            span: name.span,
            in_project: self.libraries[context.library].origin == LibraryOrigin::Project,
            ..Module::default()
        };
        let module = self.spec.new_module(header, ModuleOrigin::Project);

        self.spec.import(module, self.spec.booleans_module());
        for reference in &context.references {
            self.spec.import(module, reference.lowered.module);
        }
        module
    }

    /// Declares in the module, in written order, each symbol that has no real symbol yet. Returns
    /// the draft's functions among them.
    fn declare_unshared_symbols(&mut self, lowered: &mut Lowered) -> Vec<FunctionId> {
        let mut sorts = Vec::new();
        let mut functions = Vec::new();
        for &symbol in lowered.meanings.keys() {
            match symbol {
                _ if lowered.symbols.get(symbol).is_some() => {}
                Symbol::Sort(sort) => sorts.push(sort),
                Symbol::Function(function) => functions.push(function),
            }
        }
        sorts.sort_by_key(|&sort| self.draft.spec.sorts[sort].span);
        functions.sort_by_key(|&function| self.draft.spec.functions[function].span);

        self.declare_sorts(&sorts, lowered);
        self.declare_functions(&functions, lowered);
        self.spec.scope_mut(lowered.module).signature = Some(self.real_signature(&lowered.symbols));

        let new_sorts = self.spec.modules[lowered.module].sorts.clone();
        for &sort in &new_sorts {
            self.spec.sorts[sort].shape = self.spec.shape_of(sort);
        }
        self.spec.settle_equalities_of(&new_sorts);
        functions
    }

    fn declare_sorts(&mut self, sorts: &[SortId], lowered: &mut Lowered) {
        let real_sorts = &mut lowered.symbols.sorts;
        for &id in sorts {
            let sort = &self.draft.spec.sorts[id];
            let real = self.spec.new_sort(lowered.module, sort.name.clone(), sort.span, sort.role);
            self.spec.sorts[real].freedom = sort.freedom;
            // Only in a free sort are different terms known to be different values.
            if sort.freedom != Freedom::Free {
                self.spec.sorts[real].equality = Equality::Open;
            }
            real_sorts.insert(id, real);
        }

        for upper in sorts {
            for lower in &self.draft.spec.sorts[*upper].subsorts {
                self.spec.add_subsort(real_sorts[lower], real_sorts[upper]);
            }
        }
    }

    fn declare_functions(&mut self, functions: &[FunctionId], lowered: &mut Lowered) {
        let symbols = &mut lowered.symbols;
        for &id in functions {
            let function = &self.draft.spec.functions[id];
            let real = self.spec.new_function(Function {
                module: lowered.module,
                arguments: function.arguments.iter().map(|sort| symbols.sorts[sort]).collect(),
                result: symbols.sorts[&function.result],
                public: self.draft.is_public(Symbol::Function(id)),
                ..function.clone()
            });
            symbols.functions.insert(id, real);
        }
    }

    /// What the theory that the draft has entered can name, as real symbols.
    fn real_signature(&self, symbols: &Morphism) -> CaslSignature {
        let entered =
            self.draft.spec.scope(self.draft.module).signature.clone().unwrap_or_default();
        CaslSignature {
            sorts: entered.sorts.iter().map(|sort| symbols.sorts[sort]).collect(),
            functions: entered
                .functions
                .iter()
                .map(|function| symbols.functions[function])
                .collect(),
            fixities: entered.fixities,
        }
    }

    /// Adds each statement to the real laws or theorems, unless it is shared, and records which
    /// laws hold in the module. Returns the new laws that are among `rules`.
    fn lower_statements(
        &mut self,
        context: &DefinitionContext,
        statements: &[StatementId],
        rules: &FxHashSet<StatementId>,
        lowered: &mut Lowered,
    ) -> Vec<Theorem> {
        let mut rule_laws = Vec::new();
        let mut visible_laws = Vec::new();
        for &statement in statements {
            let real = match self.shared_statement(context, statement, &lowered.symbols) {
                Some(shared) => shared,
                None => {
                    let mut lowering = Lowering { spec: self.spec, symbols: &lowered.symbols };
                    let theorem = lowering.theorem(&self.draft.statements[statement].theorem);
                    let theorem = Theorem { module: lowered.module, ..theorem };
                    if rules.contains(&statement) {
                        rule_laws.push(theorem.clone());
                    }
                    self.add_statement(statement, theorem)
                }
            };

            if let LoweredStatement::Law(position) = real {
                visible_laws.push(position);
            }
            lowered.statements.insert(statement, real);
        }

        self.spec.names.casl.laws.insert(lowered.module, visible_laws);
        rule_laws
    }

    /// What a statement became in a specification that this one builds on, if it is about the same
    /// real symbols there.
    fn shared_statement(
        &self,
        context: &DefinitionContext,
        statement: StatementId,
        symbols: &Morphism,
    ) -> Option<LoweredStatement> {
        let mentioned = &self.draft.statements[statement].key.symbols;
        for reference in &context.references {
            let earlier = &reference.lowered;
            if let Some(&real) = earlier.statements.get(&statement)
                && mentioned
                    .iter()
                    .all(|&symbol| earlier.symbols.get(symbol) == symbols.get(symbol))
            {
                return Some(real);
            }
        }
        None
    }

    /// Adds `theorem`, the real form of a statement, to the claims or to the laws.
    fn add_statement(&mut self, statement: StatementId, theorem: Theorem) -> LoweredStatement {
        if self.draft.statements[statement].key.implied {
            self.spec.theorems.push(theorem);
            return LoweredStatement::Theorem;
        }
        self.spec.laws.push(theorem);
        LoweredStatement::Law(self.spec.laws.len() - 1)
    }
}

impl Draft {
    /// Checks that a theory has every symbol that it mentions, and that none is a sort which a
    /// formula defines.
    fn check_symbols_are_usable(&self, theory: &Theory, name: &Name) -> Result<(), Diagnostic> {
        let in_profiles = theory.functions.keys().flat_map(|&function| self.profile(function));
        let in_subsorts = theory.subsorts.iter().flat_map(|&(lower, upper)| [lower, upper]);
        let in_statements =
            theory.statements.iter().flat_map(|&statement| &self.statements[statement].key.symbols);

        for symbol in in_profiles.chain(in_subsorts).map(Symbol::Sort).chain(in_statements.copied())
        {
            if theory.is_subset(symbol) {
                let id = &self.name_of(symbol).id;
                let what = format!("a type is built on `{id}`, a sort that a formula defines");
                return Err(unsupported(&what, name).help("build it on the base sort"));
            }
            if !theory.has(symbol) && !self.is_of_booleans(symbol) {
                let id = &self.name_of(symbol).id;
                let what = format!("`{id}` is used where it is hidden or renamed");
                return Err(unsupported(&what, name).help("leave it visible"));
            }
        }
        Ok(())
    }

    /// Checks that each number in the theory that was entered has just one meaning. A number does
    /// not record its sort.
    fn check_numerals(&self, theory: &Theory, name: &Name) -> Result<(), Diagnostic> {
        let sorts = &self.spec.sorts;
        let is_innermost_numeric =
            |&&lower: &&SortId| sorts[lower].is_numeric() && sorts[lower].subsorts.is_empty();
        for &sort in theory.sorts.keys() {
            let sort = &sorts[sort];
            if !sort.is_numeric() && sort.subsorts.iter().filter(is_innermost_numeric).count() > 1 {
                let what = format!("`{}` has two subsorts whose values are numerals", sort.name);
                return Err(unsupported(&what, name).help("wrap one in a constructor"));
            }
        }

        // An axiom was read when its sort had numbers, and an extension has since given that sort a
        // subsort.
        let terms = theory
            .statements
            .iter()
            .flat_map(|&statement| self.statements[statement].theorem.terms());
        for term in terms.flat_map(Term::subterms) {
            if term.is_constant()
                && term.sort != self.spec.boolean
                && !sorts[term.sort].is_numeric()
            {
                let what = format!("the numbers of `{}` get a subsort", sorts[term.sort].name);
                return Err(unsupported(&what, name).help("define it by a formula"));
            }
        }
        Ok(())
    }
}

/// The error that refuses the specification `name`.
fn unsupported(what: &str, name: &Name) -> Diagnostic {
    let message = format!("{what}; that is outside the subset of CASL that is read");
    Diagnostic::new(Code::Unsupported, name.span, message)
}
