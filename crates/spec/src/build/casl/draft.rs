//! The *draft*: a scratch specification that stores the symbols and statements of all CASL
//! libraries, each once.
//!
//! A [`Theory`] is a set of indices into the draft. The draft is a whole [`Spec`] so that the
//! shared reader can resolve terms before it is known which module will own each symbol.
//!
//! What a symbol is like, such as whether it is a generator, depends on the theory.
//! [`Draft::enter`] sets that for one theory, and overwrites what the last one set.

use pertinent_syntax::ast::NotationPart;
use pertinent_syntax::casl::Id;
use pertinent_syntax::{Code, Diagnostic, Sources, Span};
use rustc_hash::FxHashMap;

use super::theory::{Generation, StatementId, Subset, Symbol, Theory};
use crate::build::ModuleOrigin;
use crate::build::scope::CaslSignature;
use crate::build::signature::too_many_supersorts;
use crate::build::translation::Translation;
use crate::limits::{COPIES, SUPERSORTS};
use crate::read::{Fixities, Grouping};
use crate::{
    Freedom, Function, FunctionId, Module, ModuleId, SortId, SortRole, Spec, Term, Theorem, library,
};

/// The number of one act of hiding. A name that is hidden gets it, and so differs from the same
/// name anywhere else.
pub(super) type Hiding = usize;

/// The name of a symbol.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct SymbolName {
    pub id: Id,
    pub hiding: Option<Hiding>,
}

impl SymbolName {
    pub(super) fn public(id: &Id) -> SymbolName {
        SymbolName { id: id.clone(), hiding: None }
    }
}

/// What tells one function from another. Overloads are different functions.
#[derive(PartialEq, Eq, Hash)]
struct FunctionKey {
    notation: Vec<NotationPart>,
    hiding: Option<Hiding>,
    arguments: Vec<SortId>,
    result: SortId,
}

impl FunctionKey {
    fn new(name: &SymbolName, arguments: &[SortId], result: SortId) -> FunctionKey {
        let notation = name.id.notation(arguments.len());
        FunctionKey { notation, hiding: name.hiding, arguments: arguments.to_vec(), result }
    }
}

/// An axiom or a claim.
pub(super) struct DraftStatement {
    pub theorem: Theorem,
    pub key: StatementKey,
}

/// What tells one statement from another. With it, an axiom that comes by two ways, renamed alike
/// on both, is one statement.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct StatementKey {
    /// The statement as it was written, of which this one may be a translation.
    pub original: StatementId,
    /// Whether it is only a claim to check, and not an axiom.
    pub implied: bool,
    /// The sort and the function of each subterm, in order, apart from the booleans.
    pub symbols: Vec<Symbol>,
}

pub(super) struct Draft {
    pub spec: Spec,
    /// The one module of `spec` that owns every symbol.
    pub module: ModuleId,
    sorts: FxHashMap<SymbolName, SortId>,
    functions: FxHashMap<FunctionKey, FunctionId>,
    /// The name of each symbol. The library's booleans have none.
    names: FxHashMap<Symbol, SymbolName>,
    pub statements: Vec<DraftStatement>,
    statement_ids: FxHashMap<StatementKey, StatementId>,
    last_hiding: Hiding,
    /// How many symbols and statements have been gone through, which counts against a limit.
    work: usize,
}

/// A map of symbols to symbols. One that it does not list stays as it is.
#[derive(Default)]
pub(super) struct Morphism {
    pub sorts: FxHashMap<SortId, SortId>,
    pub functions: FxHashMap<FunctionId, FunctionId>,
}

impl Morphism {
    /// The image of a symbol, if the symbol is listed.
    pub(super) fn get(&self, symbol: Symbol) -> Option<Symbol> {
        match symbol {
            Symbol::Sort(sort) => self.sorts.get(&sort).copied().map(Symbol::Sort),
            Symbol::Function(function) => {
                self.functions.get(&function).copied().map(Symbol::Function)
            }
        }
    }

    /// Lists a symbol with its image, which must be of the same kind.
    pub(super) fn insert(&mut self, symbol: Symbol, image: Symbol) {
        match (symbol, image) {
            (Symbol::Sort(sort), Symbol::Sort(image)) => {
                self.sorts.insert(sort, image);
            }
            (Symbol::Function(function), Symbol::Function(image)) => {
                self.functions.insert(function, image);
            }
            _ => unreachable!("a sort maps to a sort, and a function to a function"),
        }
    }

    pub(super) fn image(&self, symbol: Symbol) -> Symbol {
        self.get(symbol).unwrap_or(symbol)
    }

    pub(super) fn sort_image(&self, sort: SortId) -> SortId {
        self.sorts.get(&sort).copied().unwrap_or(sort)
    }

    pub(super) fn function_image(&self, function: FunctionId) -> FunctionId {
        self.functions.get(&function).copied().unwrap_or(function)
    }

    pub(super) fn theorem_image(mut self: &Self, theorem: &Theorem) -> Theorem {
        self.theorem(theorem)
    }
}

impl Translation for &Morphism {
    fn sort(&mut self, sort: SortId) -> SortId {
        self.sort_image(sort)
    }

    fn function(&mut self, function: FunctionId) -> FunctionId {
        self.function_image(function)
    }
}

impl Draft {
    /// A draft that has only the library's booleans.
    pub(super) fn new() -> Draft {
        let (mut spec, _) = Spec::load(Sources::default(), &[]);
        let module = spec.new_module(Module::default(), ModuleOrigin::Project);
        spec.import(module, spec.booleans_module());
        Draft {
            spec,
            module,
            sorts: FxHashMap::default(),
            functions: FxHashMap::default(),
            names: FxHashMap::default(),
            statements: Vec::new(),
            statement_ids: FxHashMap::default(),
            last_hiding: 0,
            work: 0,
        }
    }

    /// The sort of this name, which is made if there is none yet.
    pub(super) fn intern_sort(&mut self, name: SymbolName) -> SortId {
        if let Some(&known) = self.sorts.get(&name) {
            return known;
        }
        let sort = self.spec.new_sort(self.module, name.id.to_string(), Span::default(), None);
        self.names.insert(Symbol::Sort(sort), name.clone());
        self.sorts.insert(name, sort);
        sort
    }

    /// The function of this name and these sorts, which is made if there is none yet.
    pub(super) fn intern_function(
        &mut self,
        name: SymbolName,
        arguments: Vec<SortId>,
        result: SortId,
    ) -> FunctionId {
        let key = FunctionKey::new(&name, &arguments, result);
        if let Some(&known) = self.functions.get(&key) {
            return known;
        }
        let function = Function::new(self.module, key.notation.clone(), arguments, result);
        let function = self.spec.new_function(function);
        self.names.insert(Symbol::Function(function), name);
        self.functions.insert(key, function);
        function
    }

    /// The function of this name and these sorts, if `theory` has one.
    pub(super) fn function_in(
        &self,
        theory: &Theory,
        name: &SymbolName,
        arguments: &[SortId],
        result: SortId,
    ) -> Option<FunctionId> {
        let function = *self.functions.get(&FunctionKey::new(name, arguments, result))?;
        theory.functions.contains_key(&function).then_some(function)
    }

    /// The name of a symbol that is not one of the booleans.
    pub(super) fn name_of(&self, symbol: Symbol) -> &SymbolName {
        &self.names[&symbol]
    }

    /// Whether a symbol belongs to the library's booleans, which every theory has without listing
    /// them.
    pub(super) fn is_of_booleans(&self, symbol: Symbol) -> bool {
        !self.names.contains_key(&symbol)
    }

    pub(super) fn is_public(&self, symbol: Symbol) -> bool {
        self.name_of(symbol).hiding.is_none()
    }

    pub(super) fn new_hiding(&mut self) -> Hiding {
        self.last_hiding += 1;
        self.last_hiding
    }

    /// The sorts of a function's arguments, and then that of its result.
    pub(super) fn profile(&self, function: FunctionId) -> impl Iterator<Item = SortId> {
        let function = &self.spec.functions[function];
        function.arguments.iter().copied().chain([function.result])
    }

    /// Adds a statement that is not a translation of another. It is a claim if `implied`, and
    /// otherwise an axiom.
    pub(super) fn state(&mut self, theorem: Theorem, implied: bool) -> StatementId {
        let mut symbols = Vec::new();
        for term in theorem.terms().flat_map(Term::subterms) {
            symbols.push(Symbol::Sort(term.sort));
            symbols.extend(term.function().map(Symbol::Function));
        }
        symbols.retain(|&symbol| !self.is_of_booleans(symbol));

        let key = StatementKey { original: self.statements.len(), implied, symbols };
        self.push_statement(DraftStatement { theorem, key })
    }

    fn push_statement(&mut self, statement: DraftStatement) -> StatementId {
        let id = self.statements.len();
        self.statement_ids.insert(statement.key.clone(), id);
        self.statements.push(statement);
        id
    }

    /// A statement with its symbols mapped.
    pub(super) fn translate_statement(
        &mut self,
        statement: StatementId,
        morphism: &Morphism,
    ) -> StatementId {
        let old = &self.statements[statement].key;
        let symbols = old.symbols.iter().map(|&symbol| morphism.image(symbol)).collect();
        self.variant_of(statement, StatementKey { symbols, ..*old }, morphism)
    }

    /// A statement as a claim to check, even if it is an axiom.
    pub(super) fn claim_of(&mut self, statement: StatementId) -> StatementId {
        let key = StatementKey { implied: true, ..self.statements[statement].key.clone() };
        self.variant_of(statement, key, &Morphism::default())
    }

    /// The statement with this key. If there is none yet, it is made by mapping `statement`.
    fn variant_of(
        &mut self,
        statement: StatementId,
        key: StatementKey,
        morphism: &Morphism,
    ) -> StatementId {
        if let Some(&known) = self.statement_ids.get(&key) {
            return known;
        }
        self.work += key.symbols.len();
        let theorem = morphism.theorem_image(&self.statements[statement].theorem);
        self.push_statement(DraftStatement { theorem, key })
    }

    /// A theory with its symbols mapped. Two symbols may become one.
    pub(super) fn translate(&mut self, theory: &Theory, morphism: &Morphism) -> Theory {
        let mut image = Theory::default();
        for (&sort, &facts) in &theory.sorts {
            image.sorts.insert(morphism.sort_image(sort), facts);
        }
        for (&function, &facts) in &theory.functions {
            image.declare(morphism.function_image(function), facts);
        }
        for &(lower, upper) in &theory.subsorts {
            let (lower, upper) = (morphism.sort_image(lower), morphism.sort_image(upper));
            if lower != upper {
                image.subsorts.insert((lower, upper));
            }
        }

        for (&sort, Generation { freedom, constructors, subsorts }) in &theory.generation {
            let generation = Generation {
                freedom: *freedom,
                constructors: constructors
                    .iter()
                    .map(|&function| morphism.function_image(function))
                    .collect(),
                subsorts: subsorts.iter().map(|&sort| morphism.sort_image(sort)).collect(),
            };
            image.generate(morphism.sort_image(sort), generation);
        }
        for (&sort, &Subset { base, guard }) in &theory.subsets {
            let guard = guard.map(|guard| self.translate_statement(guard, morphism));
            let subset = Subset { base: morphism.sort_image(base), guard };
            image.subsets.insert(morphism.sort_image(sort), subset);
        }
        for &statement in &theory.statements {
            image.statements.insert(self.translate_statement(statement, morphism));
        }
        image
    }

    /// Marks what is computed with machine numbers in a specification of the built-in library,
    /// whose main sort has the specification's name.
    pub(super) fn make_native(&self, specification: &str, theory: &mut Theory) {
        for (&function, facts) in &mut theory.functions {
            let function = &self.spec.functions[function];
            let first_sort =
                function.arguments.first().map_or("", |&sort| &self.spec.sorts[sort].name);
            facts.native =
                library::casl_primitive(first_sort, &function.name(), function.arguments.len());
        }
        for (&sort, facts) in &mut theory.sorts {
            if self.spec.sorts[sort].name == specification {
                facts.role = library::casl_role(specification);
            }
        }
    }

    /// Counts the work of going through a theory, which repeated instantiation can make grow
    /// without end. Past the limit, `span` is blamed.
    pub(super) fn charge(&mut self, theory: &Theory, span: Span) -> Result<(), Diagnostic> {
        self.work += 1 + theory.sorts.len() + theory.functions.len() + theory.statements.len();
        if self.work <= COPIES {
            return Ok(());
        }
        let message =
            format!("the specifications import and copy more parts than the limit of {COPIES}");
        Err(Diagnostic::new(Code::Limit, span, message)
            .help("list only the files that are needed under `spec`"))
    }

    /// Gives the symbols of a theory the properties that it states, and makes its public symbols
    /// the only ones that a term can name.
    pub(super) fn enter(&mut self, theory: &Theory, fixities: &Fixities) -> Result<(), Diagnostic> {
        let mut signature =
            CaslSignature { fixities: fixities.clone(), ..CaslSignature::default() };
        self.enter_sorts(theory, &mut signature);
        self.enter_functions(theory, &mut signature);
        self.enter_subsorts(theory)?;

        for &sort in theory.sorts.keys() {
            self.settle_freedom(theory, sort);
            self.spec.sorts[sort].shape = self.spec.shape_of(sort);
        }
        for &function in theory.functions.keys() {
            self.spec.settle_primitive(function);
        }
        self.spec.scope_mut(self.module).signature = Some(signature);
        Ok(())
    }

    fn enter_sorts(&mut self, theory: &Theory, signature: &mut CaslSignature) {
        for (&id, facts) in &theory.sorts {
            if self.is_public(Symbol::Sort(id)) && !theory.subsets.contains_key(&id) {
                signature.sorts.insert(id);
            }

            let sort = &mut self.spec.sorts[id];
            sort.span = facts.span;
            sort.role = facts.role;
            sort.subsorts.clear();
            sort.supersorts.clear();
            (sort.freedom, sort.generators) = match theory.generation.get(&id) {
                Some(generation) => (generation.freedom, generation.constructors.clone()),
                None => (Freedom::Loose, Vec::new()),
            };
        }
    }

    fn enter_functions(&mut self, theory: &Theory, signature: &mut CaslSignature) {
        // The generators of a sort are listed in written order.
        let mut functions: Vec<_> = theory.functions.iter().collect();
        functions.sort_by_key(|(_, facts)| facts.span);

        for (&id, facts) in functions {
            if self.is_public(Symbol::Function(id)) {
                signature.functions.insert(id);
            }

            // The alternatives of a plain `type` build values too, though its sort may have others.
            let function = &mut self.spec.functions[id];
            let sort = &mut self.spec.sorts[function.result];
            if facts.constructor && sort.freedom == Freedom::Loose && sort.role.is_none() {
                sort.generators.push(id);
            }
            function.generator = sort.generators.contains(&id);
            function.partial = facts.partial;
            function.span = facts.span;
            function.primitive = facts.native;

            // `a + b + c` needs no brackets if `+` is associative.
            if facts.associative {
                let fixity = signature.fixities.entry(function.name()).or_default();
                fixity.grouping.get_or_insert(Grouping::Left);
            }
        }
    }

    fn enter_subsorts(&mut self, theory: &Theory) -> Result<(), Diagnostic> {
        for &(lower, upper) in &theory.subsorts {
            let (small, large) = (&self.spec.sorts[lower], &self.spec.sorts[upper]);
            if self.spec.is_subsort(upper, lower) {
                let message =
                    format!("`{}` and `{}` would each be below the other", small.name, large.name);
                return Err(Diagnostic::new(Code::Subtype, small.span, message)
                    .help("use one sort for both"));
            }
            if small.supersorts.len() + large.supersorts.len() >= SUPERSORTS {
                return Err(too_many_supersorts(small.span));
            }
            self.spec.add_subsort(lower, upper);
        }
        Ok(())
    }

    /// Corrects the freedom of a sort, once its subsorts are known.
    fn settle_freedom(&mut self, theory: &Theory, sort: SortId) {
        let spec = &mut self.spec;
        // The built-in integers are native, whatever their text says.
        if spec.sorts[sort].role == Some(SortRole::Integer) {
            spec.sorts[sort].freedom = Freedom::Free;
            return;
        }
        let Some(generation) = theory.generation.get(&sort) else { return };

        // A value of a subsort that a free type does not list must equal one that the type's
        // constructors build. So different terms may then be one value.
        let is_listed = |lower: SortId| {
            generation.subsorts.iter().any(|&listed| spec.is_subsort(lower, listed))
        };
        let adds_terms =
            |&lower: &SortId| !is_listed(lower) && !spec.sorts[lower].generators.is_empty();
        if generation.freedom == Freedom::Free && spec.sorts[sort].subsorts.iter().any(adds_terms) {
            spec.sorts[sort].freedom = Freedom::Generated;
        }
    }
}
