//! The names that modules give to sorts, and the sort that a sort expression stands for in a
//! module.
//!
//! A name is apart from its sort, since an alias gives a sort a second name, and several modules
//! may use one name for different sorts. Then the nearest declaration wins, and a tie is an error.

use pertinent_syntax::ast::SortExpr;
use pertinent_syntax::{Code, Diagnostic, Name, Span, listing};

use super::visibility::ByModule;
use crate::{ModuleId, SortId, Spec};

/// One declaration of a name for a sort.
#[derive(Clone)]
pub(super) struct SortName {
    pub name: String,
    /// The module that declares the name.
    module: ModuleId,
    pub sort: SortId,
    pub public: bool,
}

/// How far a declaration is from a module that uses it. An earlier field weighs more, and `false`
/// is nearer.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Distance {
    is_in_another_module: bool,
    is_imported_indirectly: bool,
    is_outside_project: bool,
}

impl Spec {
    /// Declares a name for a sort in a module. Giving one name to two sorts is reported.
    pub(super) fn name_sort(&mut self, module: ModuleId, name: &Name, sort: SortId, public: bool) {
        let earlier =
            self.visible_sort_names(module, &name.text).find(|declared| declared.module == module);
        if let Some(earlier_sort) = earlier.map(|declared| declared.sort) {
            if earlier_sort != sort {
                let message = format!("sort `{}` is declared twice", name.text);
                let error = Diagnostic::new(Code::Duplicate, name.span, message);
                self.report(
                    module,
                    error.help("delete one, or `Rename` the one that is inherited"),
                );
            }
            return;
        }

        let declared = SortName { name: name.text.clone(), module, sort, public };
        self.scope_mut(module).sort_names.push(declared.clone());
        self.names.sorts.entry(name.text.clone()).or_default().insert(module, declared);
    }

    /// The declarations of a name in every module.
    fn all_sort_names(&self, name: &str) -> impl Iterator<Item = &SortName> {
        self.names.sorts.get(name).into_iter().flat_map(ByModule::all)
    }

    /// The declarations of a name in the modules that `module` sees, private ones included.
    fn visible_sort_names(&self, module: ModuleId, name: &str) -> impl Iterator<Item = &SortName> {
        let visible = &self.scope(module).visible;
        self.names.sorts.get(name).into_iter().flat_map(|declared| declared.within(visible))
    }

    /// The sorts that the nearest declarations of a name stand for in a module. More than one is an
    /// ambiguity.
    pub(super) fn sorts_named(&self, module: ModuleId, name: &str) -> Vec<SortId> {
        let usable: Vec<&SortName> = self
            .visible_sort_names(module, name)
            .filter(|declared| self.can_use(module, declared.module, declared.public))
            .collect();
        let distance = |declared: &SortName| Distance {
            is_in_another_module: declared.module != module,
            is_imported_indirectly: !self.scope(module).imports.contains(&declared.module),
            is_outside_project: !self.modules[declared.module].in_project,
        };

        let least_distance = usable.iter().map(|declared| distance(declared)).min();
        let nearest = usable.iter().filter(|declared| Some(distance(declared)) == least_distance);
        let mut sorts: Vec<SortId> = nearest.map(|declared| declared.sort).collect();
        sorts.dedup();
        sorts
    }

    /// The sorts that a name stands for outside any module, as in `pertinent.toml`. Spaces do not
    /// count, so `list(item)` finds `list (item)`.
    pub fn sorts_called(&self, name: &str) -> Vec<SortId> {
        let wanted = name.replace(' ', "");
        let mut sorts: Vec<SortId> = self
            .sorts
            .ids()
            .filter(|&sort| self.sorts[sort].name.replace(' ', "") == wanted)
            .collect();
        sorts.extend(self.all_sort_names(name).map(|alias| alias.sort));
        sorts.sort();
        sorts.dedup();
        sorts
    }

    pub(super) fn resolve_sorts(
        &mut self,
        module: ModuleId,
        sorts: &[SortExpr],
    ) -> Result<Vec<SortId>, Diagnostic> {
        sorts.iter().map(|sort| self.resolve_sort(module, sort)).collect()
    }

    /// The sort that an expression stands for in a module. For a tuple or `name (sorts)`, that
    /// makes an instance if there is none yet.
    pub(super) fn resolve_sort(
        &mut self,
        module: ModuleId,
        sort: &SortExpr,
    ) -> Result<SortId, Diagnostic> {
        let arguments = self.resolve_sorts(module, &sort.arguments)?;
        match &sort.name {
            None => self.tuple(module, &arguments, sort.span),
            Some(name) if arguments.is_empty() => self.resolve_sort_name(module, name, sort.span),
            Some(name) => self.inline_instance(module, name, arguments, sort.span),
        }
    }

    /// The sort that a name with no arguments stands for in a module.
    pub(super) fn resolve_sort_name(
        &self,
        module: ModuleId,
        name: &str,
        span: Span,
    ) -> Result<SortId, Diagnostic> {
        match &self.sorts_named(module, name)[..] {
            [only] => Ok(*only),
            [] => self
                .sort_of_module(module, name)
                .ok_or_else(|| self.unknown_sort(module, name, span)),
            several => {
                let owners = listing(
                    several.iter().map(|&sort| &self.modules[self.sorts[sort].module].name),
                );
                Err(Diagnostic::new(
                    Code::Ambiguous,
                    span,
                    format!("`{name}` is a sort of {owners}"),
                )
                .help("`Use` only the one that is meant, or rename the other"))
            }
        }
    }

    /// The sort that the name of `module`, or of a direct import, stands for, if that module has
    /// just one.
    fn sort_of_module(&self, module: ModuleId, name: &str) -> Option<SortId> {
        let mut candidates = self.scope(module).imports.iter().copied().chain([module]);
        let owner = candidates.find(|&candidate| self.modules[candidate].name == name)?;
        match self.modules[owner].sorts[..] {
            [sort] => Some(sort),
            _ => None,
        }
    }

    /// The error for a name that stands for no sort, with the most specific help that applies.
    fn unknown_sort(&self, module: ModuleId, name: &str, span: Span) -> Diagnostic {
        let error = Diagnostic::new(Code::UnknownName, span, format!("there is no sort `{name}`"));
        // This error will be dropped, so no time is spent on its help.
        if self.names.given_up || self.names.poisoned.contains(name) {
            return error;
        }

        if let Some(private) = self.all_sort_names(name).find(|declared| !declared.public) {
            let owner = &self.modules[private.module].name;
            return error.help(format!(
                "it is private to `{owner}`; declare it in that module's `Interface`"
            ));
        }
        if self.generic_declaring(module, name).is_some() {
            let example =
                if matches!(name, "map" | "pair") { "string, natural" } else { "natural" };
            return error.help(format!("say what it holds, as in `{name} ({example})`"));
        }
        if let Some(meant) = sort_for_foreign_type(name) {
            return error.help(format!("did you mean `{meant}`?"));
        }

        let help = "declare it under `Sorts`, or use `natural`, `integer`, `boolean`, `string`, \
                    `list (..)` or `map (.., ..)`";
        error.help(help).suggest(name, self.names.declarers.sort_names())
    }
}

/// The library's sort for a type that programming languages have.
fn sort_for_foreign_type(name: &str) -> Option<&'static str> {
    Some(match name.to_lowercase().as_str() {
        "int" | "long" | "number" => "integer",
        "nat" | "uint" | "unsigned" => "natural",
        "bool" => "boolean",
        "str" | "text" => "string",
        "char" => "character",
        "dict" | "dictionary" => "map (key, value)",
        "array" | "vector" | "seq" => "list (item)",
        "float" | "double" | "real" => "decimal",
        _ => return None,
    })
}
