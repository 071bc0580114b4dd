//! Settles which sort and which operations of a data type the program implements.
//!
//! A table `[bind.Name]` may name a module of data or a sort, where it usually names a class. The
//! specification is then given a class for it, with a method for each implemented operation, so
//! that the rest of the tool can treat the data type as it treats a class.

use pertinent_spec::{ClassId, DataType, FunctionId, ModuleId, SAME_AS, SortId, Spec};
use pertinent_syntax::{Code, Diagnostic, listing};

use super::keys;
use crate::{CallConfig, ClassConfig, Config, Located};

/// The module that has a name, unless that module is a class.
pub fn data_module(spec: &Spec, name: &str) -> Option<ModuleId> {
    spec.module_named(name).filter(|&module| spec.modules[module].class.is_none())
}

impl Config {
    /// Adds a class to the specification for each data type that is bound, and for each of the
    /// `unbound` modules.
    pub fn declare_data_types(
        &self,
        spec: &mut Spec,
        unbound: &[ModuleId],
    ) -> Result<(), Diagnostic> {
        let mut classes = Vec::new();
        for table in &self.bind {
            if let Some(data_type) = data_type_of(spec, table)?
                && spec.class_named(&table.name.value).is_none()
            {
                classes.push(spec.add_data_type(&table.name.value, data_type));
            }
        }
        for &module in unbound {
            let name = spec.modules[module].name.clone();
            let sort = spec.sort_of_interest(module);
            classes.push(spec.add_data_type(&name, DataType { module, sort }));
        }

        // An operation may involve several implemented sorts, so all the classes must exist first.
        for class in classes {
            self.declare_operations(spec, class);
        }
        Ok(())
    }

    /// Gives a data type's class a method for each implemented operation that has none yet.
    fn declare_operations(&self, spec: &mut Spec, class: ClassId) {
        let Some(data_type) = spec.classes[class].data_type else { return };
        let mut sorts_in_calls = Vec::new();
        for function in spec.operations_in_reach(data_type.module) {
            if self.implements(spec, data_type, function) && spec.method_for(function).is_none() {
                sorts_in_calls.extend(profile(spec, function));
                spec.add_operation(function, class);
            }
        }
        spec.number_loose_sorts(&sorts_in_calls);
    }

    /// Is the program expected to have an operation?
    fn implements(&self, spec: &Spec, data_type: DataType, id: FunctionId) -> bool {
        let function = &spec.functions[id];
        // The values of a sort that the program does not implement cross as plain data.
        let builds_plain_data = function.generator && spec.class_for(function.result).is_none();
        if builds_plain_data || self.leaves_out(spec, id) {
            return false;
        }
        if self.operation_entry(spec, id).is_some() {
            return true;
        }

        let involves_implemented_sort =
            profile(spec, id).any(|sort| spec.class_for(sort).is_some());
        let is_in_module_of_functions =
            data_type.sort.is_none() && function.module == data_type.module && !function.generator;
        (involves_implemented_sort || is_in_module_of_functions) && !function.is_named("=")
    }

    /// Does any table list an operation under `without`?
    fn leaves_out(&self, spec: &Spec, function: FunctionId) -> bool {
        self.data_type_tables(spec).any(|(table, operations)| {
            table.without.iter().any(|key| keys::names(spec, &key.value, function, &operations))
        })
    }

    /// The tables that bind data types, each with the operations that its keys can name.
    fn data_type_tables<'c>(
        &'c self,
        spec: &'c Spec,
    ) -> impl Iterator<Item = (&'c ClassConfig, Vec<FunctionId>)> {
        self.bind.iter().filter_map(|table| {
            let class = spec.class_named(&table.name.value)?;
            let data_type = spec.classes[class].data_type?;
            Some((table, spec.operations_in_reach(data_type.module)))
        })
    }

    /// The entry for an operation under `calls`, in the first table that has one.
    pub(crate) fn operation_entry<'c>(
        &'c self,
        spec: &'c Spec,
        function: FunctionId,
    ) -> Option<&'c CallConfig> {
        self.data_type_tables(spec).find_map(|(table, operations)| {
            let entries = table.calls.iter().map(|entry| (entry.name.value.as_str(), entry));
            keys::closest(spec, entries, function, &operations)
        })
    }

    /// Has the user written the call of an operation?
    pub fn gives_call(&self, spec: &Spec, function: FunctionId) -> bool {
        self.operation_entry(spec, function).is_some_and(|entry| entry.call.is_some())
    }

    /// The errors for the keys of a data type's table that name no operation, or several.
    pub(crate) fn check_operation_names(
        &self,
        spec: &Spec,
        table: &ClassConfig,
        data_type: DataType,
    ) -> Vec<Diagnostic> {
        let operations = spec.operations_in_reach(data_type.module);
        let call_keys = table.calls.iter().map(|entry| &entry.name);
        let mut errors = Vec::new();
        for Located { value: key, span } in call_keys.chain(&table.without) {
            let mut named = keys::named(spec, key, &operations);
            if named.is_empty() && key != SAME_AS {
                let known = names_in_project(spec, &operations);
                let message = format!("`{}` has no operation `{key}`", table.name.value);
                let error = Diagnostic::new(Code::Config, *span, message);
                errors.push(error.help(format!("it has {}", listing(&known))).suggest(key, &known));
            }

            // A key is ambiguous only among the operations that no more precise key has taken.
            named.retain(|&function| {
                let entry = self.operation_entry(spec, function);
                spec.method_for(function).is_some()
                    && entry.is_some_and(|entry| entry.name.span == *span)
            });
            if named.len() > 1 {
                let message = format!("`{key}` names {} operations", named.len());
                let full_keys = listing(named.iter().map(|&function| keys::full(spec, function)));
                let error = Diagnostic::new(Code::Config, *span, message);
                errors.push(error.help(format!("give each its own key: {full_keys}")));
            }
        }
        errors
    }
}

/// The sorts of an operation's arguments, and then the sort of its result.
fn profile(spec: &Spec, id: FunctionId) -> impl Iterator<Item = SortId> {
    let function = &spec.functions[id];
    function.arguments.iter().copied().chain([function.result])
}

/// The names of those operations that the user's files declare, as opposed to the library.
fn names_in_project(spec: &Spec, operations: &[FunctionId]) -> Vec<String> {
    let functions = operations.iter().map(|&id| &spec.functions[id]);
    let declared = functions.filter(|function| spec.in_project(function.span));
    declared.map(|function| function.name()).collect()
}

/// The data type that a table binds, if the table is named after a module of data or a sort.
fn data_type_of(spec: &Spec, table: &ClassConfig) -> Result<Option<DataType>, Diagnostic> {
    let name = &table.name.value;
    if let Some(module) = data_module(spec, name) {
        return Ok(Some(DataType { module, sort: implemented_sort(spec, module, table)? }));
    }
    let sort = spec.sorts.ids().find(|&id| {
        let sort = &spec.sorts[id];
        sort.name == *name && spec.in_project(sort.span)
    });
    Ok(sort.map(|sort| DataType { module: spec.sorts[sort].module, sort: Some(sort) }))
}

/// The sort whose values the implementation of a module has. A module of functions has none.
fn implemented_sort(
    spec: &Spec,
    module: ModuleId,
    table: &ClassConfig,
) -> Result<Option<SortId>, Diagnostic> {
    let operations = spec.operations_in_reach(module);
    let Some(listed) = &table.sort else {
        // If the user has given the call of a generator, the program builds that generator's sort.
        let is_listed_generator = |&function: &FunctionId| {
            let is_key_for_it =
                |entry: &CallConfig| keys::names(spec, &entry.name.value, function, &operations);
            spec.functions[function].generator && table.calls.iter().any(is_key_for_it)
        };
        return Ok(match operations.iter().copied().rfind(is_listed_generator) {
            Some(generator) => Some(spec.functions[generator].result),
            None => spec.sort_of_interest(module),
        });
    };
    let Some(Located { value: name, span }) = listed.first() else { return Ok(None) };

    let result_sorts = operations.iter().map(|&function| spec.functions[function].result);
    if let Some(sort) = result_sorts.clone().find(|&sort| spec.sorts[sort].name == *name) {
        return Ok(Some(sort));
    }
    let message = format!("no operation of `{}` gives a `{name}`", table.name.value);
    Err(Diagnostic::new(Code::Config, *span, message)
        .help("name the sort whose values the implementation has")
        .suggest(name, result_sorts.map(|sort| &spec.sorts[sort].name)))
}
