//! Resolves an `Inherit` or `As` clause: the parent module that it names, and what it renames,
//! redefines and undefines.
//!
//! Both clauses copy the parent into the module. A [`ModuleCopy`] is made here, is carried through
//! each phase of checking, and records what every copied sort, function, method and place became.

use pertinent_syntax::ast::{self, Modifier, ModuleKind, Notation, NotationPart, keywords};
use pertinent_syntax::{Code, Diagnostic, Span, listing};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{FunctionId, MethodId, ModuleId, PlaceId, SortId, Spec};

/// The copying of one module into another, while it is in progress.
pub(super) struct ModuleCopy {
    pub from: ModuleId,
    pub into: ModuleId,
    pub clause: ast::ParentClause,
    /// Whether only the places, methods and axioms are copied. A class that inherits shares its
    /// parent's sorts and operations.
    pub shares_data: bool,
    /// What each sort that was met so far becomes. The next three maps do the same for their kinds.
    pub sorts: FxHashMap<SortId, SortId>,
    pub functions: FxHashMap<FunctionId, FunctionId>,
    pub methods: FxHashMap<MethodId, MethodId>,
    pub places: FxHashMap<PlaceId, PlaceId>,
    /// The functions that are still to get their equations from this copy.
    pub awaiting_equations: Vec<CopiedFunction>,
    /// The spans of the clause's entries that have named something. Any other entry is an error in
    /// the end.
    used_entries: FxHashSet<Span>,
}

#[derive(Clone, Copy)]
pub(super) struct CopiedFunction {
    pub original: FunctionId,
    pub copy: FunctionId,
}

impl ModuleCopy {
    pub(super) fn new(from: ModuleId, into: ModuleId, clause: ast::ParentClause) -> ModuleCopy {
        ModuleCopy {
            from,
            into,
            clause,
            shares_data: false,
            sorts: FxHashMap::default(),
            functions: FxHashMap::default(),
            methods: FxHashMap::default(),
            places: FxHashMap::default(),
            awaiting_equations: Vec::new(),
            used_entries: FxHashSet::default(),
        }
    }

    /// Whether the clause is `As`, and not `Inherit`.
    pub(super) fn is_instance(&self) -> bool {
        self.clause.actuals.is_some()
    }

    /// Where the clause names the parent.
    pub(super) fn span(&self) -> Span {
        self.clause.name.span
    }

    /// Whether the module gets a copy of the parent's name for a sort, unchanged.
    pub(super) fn keeps_name(&self, sort: &str) -> bool {
        !self.shares_data && !self.clause.renames.iter().any(|(old, _)| old.name() == sort)
    }

    /// The new notation that `Rename` gives, if any. Like the next three methods, it notes the
    /// entry as used.
    pub(super) fn renamed(&mut self, notation: &[NotationPart]) -> Option<Notation> {
        look_up(&self.clause.renames, notation, &mut self.used_entries)
    }

    /// The actual name that `Morphism` gives to something of a parameter, if any.
    pub(super) fn actual_for(&mut self, notation: &[NotationPart]) -> Option<Notation> {
        look_up(&self.clause.morphism, notation, &mut self.used_entries)
    }

    pub(super) fn redefines(&mut self, notation: &[NotationPart]) -> bool {
        is_listed(&self.clause.redefined, notation, &mut self.used_entries)
    }

    pub(super) fn undefines(&mut self, notation: &[NotationPart]) -> bool {
        is_listed(&self.clause.undefined, notation, &mut self.used_entries)
    }

    /// The error for a name that this parent and an earlier one both give.
    pub(super) fn inherited_twice(&self, name: &str) -> Diagnostic {
        let message = format!("`{name}` is inherited twice, with different meanings");
        let help = format!(
            "after this parent, write `Rename {name} -> ..;`, `Redefine {name};` \
             or `Undefine {name};`"
        );
        Diagnostic::new(Code::Duplicate, self.span(), message).help(help)
    }
}

/// Whether an entry of a clause names what has this notation. The entry may leave the operands out.
fn entry_names(entry: &Notation, notation: &[NotationPart]) -> bool {
    entry.parts == notation
        || (entry.operands() == 0 && keywords(&entry.parts).eq(keywords(notation)))
}

fn look_up(
    mappings: &[(Notation, Notation)],
    notation: &[NotationPart],
    used: &mut FxHashSet<Span>,
) -> Option<Notation> {
    let (old, new) = mappings.iter().find(|(old, _)| entry_names(old, notation))?;
    used.insert(old.span);
    Some(new.clone())
}

fn is_listed(entries: &[Notation], notation: &[NotationPart], used: &mut FxHashSet<Span>) -> bool {
    let Some(entry) = entries.iter().find(|entry| entry_names(entry, notation)) else {
        return false;
    };
    used.insert(entry.span);
    true
}

impl Spec {
    /// Resolves an `Inherit` or `As` clause, as far as the sorts of its actual parameters. A
    /// failure is reported.
    pub(super) fn plan_copy(
        &mut self,
        module: ModuleId,
        ast: &ast::Module,
        clause: &ast::ParentClause,
    ) -> Option<ModuleCopy> {
        let parent = self.module_used(module, &clause.name)?;
        if self.names.given_up {
            return None;
        }
        let mut copy = ModuleCopy::new(parent, module, clause.clone());
        self.reported(module, self.check_parent_suits(ast, &copy))?;

        copy.shares_data = self.modules[parent].class.is_some() && !copy.is_instance();
        if copy.shares_data {
            self.import_ancestor(module, parent);
        }
        // The copy needs what the parent imports, except that parameters and instances are
        // replaced.
        for imported in self.scope(parent).imports.clone() {
            if self.modules[imported].modifier != Modifier::Parameter
                && self.scope(imported).instance.is_none()
            {
                self.import(module, imported);
            }
        }

        let actuals = clause.actuals.as_deref().unwrap_or_default();
        for (formal, actual) in self.scope(parent).formals.clone().into_iter().zip(actuals) {
            self.map_formal_sorts(&mut copy, formal, actual)?;
        }
        Some(copy)
    }

    /// Checks that the parent is the right kind of module, and gets an actual for each of its
    /// parameters.
    fn check_parent_suits(&self, ast: &ast::Module, copy: &ModuleCopy) -> Result<(), Diagnostic> {
        let parent = &copy.clause.name.text;
        let error = |message: String| Diagnostic::new(Code::Module, copy.span(), message);

        let parent_is_class = self.modules[copy.from].class.is_some();
        if parent_is_class != (ast.kind != ModuleKind::Adt) {
            return Err(error(format!(
                "`{}` and `{parent}` are not the same kind of module",
                ast.name
            ))
            .help("an ADT comes from ADTs, and a class from classes"));
        }

        // A generic module may inherit from another whose parameters it has too.
        let formals = &self.scope(copy.from).formals;
        let shares_parameters = !copy.is_instance()
            && formals.iter().all(|formal| self.scope(copy.into).formals.contains(formal));
        let actuals = copy.clause.actuals.as_ref().map_or(0, Vec::len);
        if formals.len() == actuals || shares_parameters {
            return Ok(());
        }

        let help = if formals.is_empty() {
            format!("write `Inherit {parent};`")
        } else {
            format!("write `{} As {parent} (..)` with a module for each", ast.name)
        };
        Err(error(format!("`{parent}` takes {} parameter modules, not {actuals}", formals.len()))
            .help(help))
    }

    /// Reports each entry of `Rename`, `Morphism`, `Redefine` and `Undefine` that named nothing.
    pub(super) fn check_clauses_apply(&mut self, copy: &ModuleCopy) {
        let ast::ParentClause { renames, morphism, redefined, undefined, name: parent, .. } =
            &copy.clause;
        let entries =
            renames.iter().chain(morphism).map(|(old, _)| old).chain(redefined).chain(undefined);

        for entry in entries.filter(|entry| !copy.used_entries.contains(&entry.span)) {
            let name = entry.name();
            let known = self.names_declared_by(copy.from);
            let help = if known.contains(&name) {
                "it is not inherited in a way that this clause can change".to_owned()
            } else {
                format!("`{}` has {}", parent.text, listing(&known))
            };
            let message = format!("`{}` has no `{name}` to change", parent.text);
            let error = Diagnostic::new(Code::UnknownName, entry.span, message);
            self.report(copy.into, error.help(help).suggest(&name, &known));
        }
    }

    /// The names of the sorts, functions, methods and places of a module and of its parameters.
    fn names_declared_by(&self, module: ModuleId) -> Vec<String> {
        let mut names = Vec::new();
        for &owner in self.scope(module).formals.iter().chain([&module]) {
            names.extend(self.scope(owner).sort_names.iter().map(|sort| sort.name.clone()));
            names.extend(
                self.modules[owner]
                    .functions
                    .iter()
                    .map(|&function| self.functions[function].name()),
            );
        }

        if let Some(class) = self.modules[module].class {
            let class = &self.classes[class];
            let methods = class.methods.iter().map(|&method| &self.methods[method]);
            names.extend(
                methods.filter(|method| !method.implicit).map(|method| method.name.clone()),
            );
            names.extend(class.places.iter().map(|&place| self.places[place].name.clone()));
        }
        names
    }
}
