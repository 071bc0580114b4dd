//! The symbols and statements of all CASL libraries, each stored once, in a specification of their own.
//!
//! The draft exists so that the shared reader can resolve terms before it is known which module owns each symbol.
//! What a symbol is like, such as whether it is a generator, depends on the theory, and is set by [`Draft::enter`].

use pertinent_syntax::ast::Part;
use pertinent_syntax::casl::Id;
use pertinent_syntax::{Code, Diagnostic, Sources, Span};
use rustc_hash::FxHashMap;

use super::theory::{Generation, Subset, Theory};
use crate::build::exchange::Exchange;
use crate::build::scope::Signature;
use crate::limits::{COPIES, SUPERSORTS};
use crate::read::{Fixity, Grouping};
use crate::{
    Freedom, Function, FunctionId, Module, ModuleId, Role, SortId, Spec, Theorem, library,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Symbol {
    Sort(SortId),
    Function(FunctionId),
}

/// A name. Hiding gives it a number, so that it is no longer the same as any other.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub id: Id,
    pub hiding: Option<usize>,
}

/// What tells functions apart: the notation, the hiding, and the sorts of the arguments and of the result.
type Identity = (Vec<Part>, Option<usize>, Vec<SortId>, SortId);

pub(super) struct Statement {
    pub theorem: Theorem,
    pub implied: bool,
    /// The statement as it was written, of which this may be a translation.
    pub origin: usize,
    /// In the order in which they stand.
    pub symbols: Vec<Symbol>,
}

pub(super) struct Draft {
    pub spec: Spec,
    pub module: ModuleId,
    sorts: FxHashMap<Key, SortId>,
    functions: FxHashMap<Identity, FunctionId>,
    /// The library's booleans have none.
    pub keys: FxHashMap<Symbol, Key>,
    pub statements: Vec<Statement>,
    translations: FxHashMap<(usize, bool, Vec<Symbol>), usize>,
    hidings: usize,
    /// Symbols and statements that have been gone through.
    work: usize,
}

/// Symbols that change, with what they become.
#[derive(Default)]
pub(super) struct Morphism {
    pub sorts: FxHashMap<SortId, SortId>,
    pub functions: FxHashMap<FunctionId, FunctionId>,
}

impl Morphism {
    pub(super) fn symbol(&self, symbol: Symbol) -> Symbol {
        let mut own = self;
        match symbol {
            Symbol::Sort(sort) => Symbol::Sort(own.sort(sort)),
            Symbol::Function(function) => Symbol::Function(own.function(function)),
        }
    }
}

impl Exchange for &Morphism {
    fn sort(&mut self, sort: SortId) -> SortId {
        self.sorts.get(&sort).copied().unwrap_or(sort)
    }

    fn function(&mut self, function: FunctionId) -> FunctionId {
        self.functions.get(&function).copied().unwrap_or(function)
    }
}

impl Draft {
    pub(super) fn new() -> Draft {
        let (mut spec, _) = Spec::load(Sources::default(), &[]);
        let module = spec.new_module(Module::default(), false);
        spec.import(module, spec.sorts[spec.boolean].module);
        let (sorts, functions, keys, statements, translations) = Default::default();
        Draft {
            spec,
            module,
            sorts,
            functions,
            keys,
            statements,
            translations,
            hidings: 0,
            work: 0,
        }
    }

    pub(super) fn sort(&mut self, key: Key) -> SortId {
        *self.sorts.entry(key).or_insert_with_key(|key| {
            let sort = self.spec.new_sort(self.module, key.id.to_string(), Span::default(), None);
            self.keys.insert(Symbol::Sort(sort), key.clone());
            sort
        })
    }

    pub(super) fn function(
        &mut self,
        key: Key,
        arguments: Vec<SortId>,
        result: SortId,
    ) -> FunctionId {
        let notation = key.id.notation(arguments.len());
        *self
            .functions
            .entry((notation.clone(), key.hiding, arguments.clone(), result))
            .or_insert_with(|| {
                let function = self.spec.new_function(Function::plain(
                    self.module,
                    notation,
                    arguments,
                    result,
                ));
                self.keys.insert(Symbol::Function(function), key);
                function
            })
    }

    pub(super) fn known_function(
        &self,
        key: &Key,
        arguments: &[SortId],
        result: SortId,
    ) -> Option<FunctionId> {
        self.functions
            .get(&(key.id.notation(arguments.len()), key.hiding, arguments.to_vec(), result))
            .copied()
    }

    pub(super) fn key(&self, symbol: Symbol) -> &Key {
        &self.keys[&symbol]
    }

    pub(super) fn is_public(&self, symbol: Symbol) -> bool {
        self.key(symbol).hiding.is_none()
    }

    pub(super) fn new_hiding(&mut self) -> Option<usize> {
        self.hidings += 1;
        Some(self.hidings)
    }

    pub(super) fn profile(&self, function: FunctionId) -> impl Iterator<Item = SortId> {
        let function = &self.spec.functions[function];
        function.arguments.iter().copied().chain([function.result])
    }

    pub(super) fn state(&mut self, theorem: Theorem, implied: bool) -> usize {
        let terms =
            || theorem.conditions.iter().chain([&theorem.claim]).flat_map(|term| term.subterms());
        let symbols = terms().flat_map(|term| {
            [Some(Symbol::Sort(term.sort)), term.function().map(Symbol::Function)]
        });
        let symbols: Vec<Symbol> =
            symbols.flatten().filter(|symbol| self.keys.contains_key(symbol)).collect();
        let origin = self.statements.len();
        self.translations.insert((origin, implied, symbols.clone()), origin);
        self.statements.push(Statement { theorem, implied, origin, symbols });
        origin
    }

    /// The statement with other symbols, and if `implied` as a theorem.
    pub(super) fn restate(
        &mut self,
        statement: usize,
        mut morphism: &Morphism,
        implied: bool,
    ) -> usize {
        let old = &self.statements[statement];
        let (origin, implied) = (old.origin, old.implied || implied);
        let symbols: Vec<Symbol> =
            old.symbols.iter().map(|&symbol| morphism.symbol(symbol)).collect();
        *self.translations.entry((origin, implied, symbols.clone())).or_insert_with(|| {
            let theorem = morphism.theorem(&self.statements[statement].theorem);
            self.work += symbols.len();
            self.statements.push(Statement { theorem, implied, origin, symbols });
            self.statements.len() - 1
        })
    }

    pub(super) fn translate(&mut self, theory: &Theory, mut morphism: &Morphism) -> Theory {
        let mut new = Theory::default();
        new.sorts.extend(theory.sorts.iter().map(|(&sort, &own)| (morphism.sort(sort), own)));
        theory
            .functions
            .iter()
            .for_each(|(&function, &declared)| new.declare(morphism.function(function), declared));
        let subsorts = theory
            .subsorts
            .iter()
            .map(|&(lower, upper)| (morphism.sort(lower), morphism.sort(upper)));
        new.subsorts.extend(subsorts.filter(|(lower, upper)| lower != upper));
        for (&sort, own) in &theory.generation {
            let constructors =
                own.constructors.iter().map(|&function| morphism.function(function)).collect();
            let subsorts = own.subsorts.iter().map(|&sort| morphism.sort(sort)).collect();
            new.generate(
                morphism.sort(sort),
                Generation { freedom: own.freedom, constructors, subsorts },
            );
        }
        for (&sort, &Subset { base, guard }) in &theory.subsets {
            let guard = guard.map(|guard| self.restate(guard, morphism, false));
            new.subsets.insert(morphism.sort(sort), Subset { base: morphism.sort(base), guard });
        }
        new.statements = theory
            .statements
            .iter()
            .map(|&statement| self.restate(statement, morphism, false))
            .collect();
        new
    }

    /// Marks what the built-in library computes with machine numbers.
    pub(super) fn make_native(&self, specification: &str, theory: &mut Theory) {
        for (&function, declared) in &mut theory.functions {
            let function = &self.spec.functions[function];
            let first = function.arguments.first().map_or("", |&sort| &self.spec.sorts[sort].name);
            declared.native =
                library::casl_primitive(first, &function.name(), function.arguments.len());
        }
        for (_, (_, role)) in theory
            .sorts
            .iter_mut()
            .filter(|(sort, _)| self.spec.sorts[**sort].name == specification)
        {
            *role = library::casl_role(specification);
        }
    }

    /// Counts the work of going through a theory, which repeated instantiation can make grow without end.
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

    /// Gives the symbols of a theory the properties that it states, and makes them the only ones that can be read.
    pub(super) fn enter(
        &mut self,
        theory: &Theory,
        fixities: &FxHashMap<String, Fixity>,
    ) -> Result<(), Diagnostic> {
        let mut signature = Signature { fixities: fixities.clone(), ..Signature::default() };
        for (&id, &(span, role)) in &theory.sorts {
            let is_visible = self.is_public(Symbol::Sort(id)) && !theory.subsets.contains_key(&id);
            signature.sorts.extend(is_visible.then_some(id));
            let (sort, generation) = (&mut self.spec.sorts[id], theory.generation.get(&id));
            sort.generators = generation.map(|own| own.constructors.clone()).unwrap_or_default();
            sort.freedom = generation.map_or(Freedom::Loose, |own| own.freedom);
            (sort.span, sort.role, sort.subsorts, sort.supersorts) =
                (span, role, Vec::new(), Vec::new());
        }
        let mut functions: Vec<_> = theory.functions.iter().collect();
        functions.sort_by_key(|(_, declared)| declared.span);
        for &(&id, declared) in &functions {
            signature.functions.extend(self.is_public(Symbol::Function(id)).then_some(id));
            let function = &mut self.spec.functions[id];
            let sort = &mut self.spec.sorts[function.result];
            if declared.constructor && sort.freedom == Freedom::Loose && sort.role.is_none() {
                sort.generators.push(id);
            }
            (function.generator, function.partial) =
                (sort.generators.contains(&id), declared.partial);
            (function.span, function.primitive) = (declared.span, declared.native);
            if declared.associative {
                let fixity = signature.fixities.entry(function.name()).or_default();
                fixity.grouping = fixity.grouping.or(Some(Grouping::Left));
            }
        }
        self.relate_sorts(theory)?;
        for &sort in theory.sorts.keys() {
            self.spec.sorts[sort].shape = self.spec.shape_of(sort);
        }
        functions.into_iter().for_each(|(&function, _)| self.spec.settle_primitive(function));
        self.spec.scope_mut(self.module).signature = Some(signature);
        Ok(())
    }

    fn relate_sorts(&mut self, theory: &Theory) -> Result<(), Diagnostic> {
        let spec = &mut self.spec;
        for &(lower, upper) in &theory.subsorts {
            let (small, large) = (&spec.sorts[lower], &spec.sorts[upper]);
            if spec.is_subsort(upper, lower) {
                let message =
                    format!("`{}` and `{}` would each be below the other", small.name, large.name);
                return Err(Diagnostic::new(Code::Subtype, small.span, message)
                    .help("use one sort for both"));
            }
            if small.supersorts.len() + large.supersorts.len() >= SUPERSORTS {
                let message =
                    format!("a sort would have more supersorts than the limit of {SUPERSORTS}");
                return Err(
                    Diagnostic::new(Code::Limit, small.span, message).help("merge some of them")
                );
            }
            spec.relate(lower, upper);
        }
        for (&sort, (_, role)) in &theory.sorts {
            // A value of a subsort that the type does not list may be any of the type's own.
            let listed = theory.generation.get(&sort).map_or(&[][..], |own| &own.subsorts);
            let is_listed = |lower: SortId| listed.iter().any(|&own| spec.is_subsort(lower, own));
            let is_foreign =
                |&lower: &SortId| !is_listed(lower) && !spec.sorts[lower].generators.is_empty();
            if *role == Some(Role::Integer) {
                spec.sorts[sort].freedom = Freedom::Free;
            } else if spec.sorts[sort].freedom == Freedom::Free
                && spec.sorts[sort].subsorts.iter().any(is_foreign)
            {
                spec.sorts[sort].freedom = Freedom::Generated;
            }
        }
        Ok(())
    }
}
