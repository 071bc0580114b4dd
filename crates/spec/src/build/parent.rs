//! An `Inherit` or `As` clause: the module that it names, and what it renames, redefines and undefines.

use pertinent_syntax::ast::{self, Modifier, ModuleKind, Notation, Part, keywords};
use pertinent_syntax::{Code, Diagnostic, Span, listing};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{FunctionId, MethodId, ModuleId, PlaceId, SortId, Spec};

/// One module on its way into another.
pub(super) struct Copy {
    pub from: ModuleId,
    pub into: ModuleId,
    pub clause: ast::Parent,
    /// A class that inherits shares its parent's sorts and operations, and copies only the net.
    pub shares_data: bool,
    pub sorts: FxHashMap<SortId, SortId>,
    pub functions: FxHashMap<FunctionId, FunctionId>,
    pub methods: FxHashMap<MethodId, MethodId>,
    pub places: FxHashMap<PlaceId, PlaceId>,
    /// The functions that get their equations from this copy, after their originals.
    pub made: Vec<(FunctionId, FunctionId)>,
    /// The items of the clause that have named something.
    applied: FxHashSet<Span>,
}

/// Does an item of `Rename`, `Redefine` or `Undefine` name this? It may leave the operands out.
fn names(item: &Notation, notation: &[Part]) -> bool {
    item.parts == notation || (item.operands() == 0 && keywords(&item.parts).eq(keywords(notation)))
}

pub(super) fn plain(name: &str, operands: usize) -> Vec<Part> {
    std::iter::once(Part::Keyword(name.to_owned()))
        .chain(std::iter::repeat_n(Part::Operand, operands))
        .collect()
}

impl Copy {
    pub(super) fn new(from: ModuleId, into: ModuleId, clause: ast::Parent) -> Copy {
        let (sorts, functions, methods, places, made, applied) = Default::default();
        Copy {
            from,
            into,
            clause,
            shares_data: false,
            sorts,
            functions,
            methods,
            places,
            made,
            applied,
        }
    }

    pub(super) fn is_instance(&self) -> bool {
        self.clause.actuals.is_some()
    }

    pub(super) fn keeps_name(&self, sort: &str) -> bool {
        !self.shares_data && !self.clause.renames.iter().any(|(old, _)| old.name() == sort)
    }

    fn find(
        &mut self,
        list: fn(&ast::Parent) -> &Vec<(Notation, Notation)>,
        notation: &[Part],
    ) -> Option<Notation> {
        let (old, new) = list(&self.clause).iter().find(|(old, _)| names(old, notation))?;
        self.applied.insert(old.span);
        Some(new.clone())
    }

    fn lists(&mut self, list: fn(&ast::Parent) -> &Vec<Notation>, notation: &[Part]) -> bool {
        let found = list(&self.clause).iter().find(|item| names(item, notation));
        self.applied.extend(found.map(|item| item.span));
        found.is_some()
    }

    pub(super) fn renamed(&mut self, notation: &[Part]) -> Option<Notation> {
        self.find(|clause| &clause.renames, notation)
    }

    pub(super) fn actual_for(&mut self, notation: &[Part]) -> Option<Notation> {
        self.find(|clause| &clause.morphism, notation)
    }

    pub(super) fn redefines(&mut self, notation: &[Part]) -> bool {
        self.lists(|clause| &clause.redefined, notation)
    }

    pub(super) fn undefines(&mut self, notation: &[Part]) -> bool {
        self.lists(|clause| &clause.undefined, notation)
    }
}

impl Spec {
    /// Resolves an `Inherit` or `As` clause, up to the sorts of its actual parameters.
    pub(super) fn plan_copy(
        &mut self,
        module: ModuleId,
        ast: &ast::Module,
        clause: &ast::Parent,
    ) -> Option<Copy> {
        let from = self.module_used(module, &clause.name).filter(|_| !self.names.given_up)?;
        let mut copy = Copy::new(from, module, clause.clone());
        let (name, is_class) = (&clause.name.text, self.modules[from].class.is_some());
        let (formals, actuals) =
            (self.scope(from).formals.clone(), clause.actuals.clone().unwrap_or_default());
        let inherits_parameters = !copy.is_instance()
            && formals.iter().all(|formal| self.scope(module).formals.contains(formal));
        let problem = if is_class != (ast.kind != ModuleKind::Adt) {
            Some((
                format!("`{}` and `{name}` are not the same kind of module", ast.name),
                "an ADT comes from ADTs, and a class from classes".to_owned(),
            ))
        } else if formals.len() != actuals.len() && !inherits_parameters {
            let help = if formals.is_empty() {
                format!("write `Inherit {name};`")
            } else {
                format!("write `{} As {name} (..)` with a module for each", ast.name)
            };
            Some((
                format!(
                    "`{name}` takes {} parameter modules, not {}",
                    formals.len(),
                    actuals.len()
                ),
                help,
            ))
        } else {
            None
        };
        if let Some((message, help)) = problem {
            self.report(
                module,
                Diagnostic::new(Code::Module, clause.name.span, message).help(help),
            );
            return None;
        }
        copy.shares_data = is_class && !copy.is_instance();
        if copy.shares_data {
            self.import_ancestor(module, from);
        }
        for used in self.scope(from).imports.clone() {
            if self.modules[used].modifier != Modifier::Parameter
                && self.scope(used).instance.is_none()
            {
                self.import(module, used);
            }
        }
        for (formal, actual) in formals.into_iter().zip(&actuals) {
            let actual_sorts = self.actual_sorts(module, actual)?;
            for sort in self.modules[formal].sorts.clone() {
                let found = self.actual_sort(&mut copy, sort, &actual_sorts, actual);
                let found = self.reported(module, found)?;
                copy.sorts.insert(sort, found);
            }
        }
        Some(copy)
    }

    /// Reports each item of `Rename`, `Morphism`, `Redefine` and `Undefine` that named nothing.
    pub(super) fn check_clauses_apply(&mut self, copy: &Copy) {
        let ast::Parent { renames, morphism, redefined, undefined, name, .. } = &copy.clause;
        let items =
            renames.iter().chain(morphism).map(|(old, _)| old).chain(redefined).chain(undefined);
        for item in items.filter(|item| !copy.applied.contains(&item.span)) {
            let mut known = Vec::new();
            for &module in self.scope(copy.from).formals.iter().chain([&copy.from]) {
                known.extend(self.scope(module).sort_names.iter().map(|(name, ..)| name.clone()));
                known.extend(
                    self.modules[module]
                        .functions
                        .iter()
                        .map(|&function| self.functions[function].name()),
                );
            }
            known.extend(
                self.modules[copy.from].class.iter().flat_map(|&class| self.member_names(class)),
            );
            let help = if known.contains(&item.name()) {
                "it is not inherited in a way that this clause can change".to_owned()
            } else {
                format!("`{}` has {}", name.text, listing(&known))
            };
            let error = Diagnostic::new(
                Code::UnknownName,
                item.span,
                format!("`{}` has no `{}` to change", name.text, item.name()),
            );
            self.report(copy.into, error.help(help).suggest(&item.name(), &known));
        }
    }
}

pub(super) fn inherited_twice(name: &str, copy: &Copy) -> Diagnostic {
    Diagnostic::new(
        Code::Duplicate,
        copy.clause.name.span,
        format!("`{name}` is inherited twice, with different meanings"),
    )
    .help(format!(
        "after this parent, write `Rename {name} -> ..;`, `Redefine {name};` or `Undefine {name};`"
    ))
}
