//! Classes and methods that no text declares. They let a program be called for what is not a method
//! of a net: the operations of a data type, and the equality of a class.
//!
//! An *implemented* sort is one whose values the program holds, so that a test cannot look into
//! them. It gets a class whose objects are those values. An operation that gives such a value
//! becomes a creation method. Any other becomes a method of its first argument of such a sort, and
//! has its result as its last parameter.
//!
//! All this is added after loading, once a binding says what the program implements.

use pertinent_syntax::Name;

use crate::{
    Class, ClassId, DataType, Equality, Freedom, FunctionId, MethodId, MethodKind, MethodMeaning,
    ModuleId, SortId, SortShape, Spec,
};

/// The name of the method that asks whether two objects are equal.
pub const SAME_AS: &str = "same-as";
/// The name of the method that asks whether two objects have the same hash.
pub const HASHES_AS: &str = "hashes-as";

impl Spec {
    /// The sort that a module is about, if nothing says which. It is the sort that is named like
    /// the module, or else the last that is neither a number nor an enumeration.
    pub fn sort_of_interest(&self, module: ModuleId) -> Option<SortId> {
        let module = &self.modules[module];
        let sorts = || module.sorts.iter().copied();
        let module_name = folded(&module.name);
        if let Some(namesake) = sorts().find(|&sort| folded(&self.sorts[sort].name) == module_name)
        {
            return Some(namesake);
        }

        let is_built_from_parts = |sort: SortId| {
            let mut functions = module.functions.iter().map(|&function| &self.functions[function]);
            functions.any(|function| function.result == sort && !function.arguments.is_empty())
        };
        sorts().rfind(|&sort| !self.sorts[sort].is_numeric() && is_built_from_parts(sort))
    }

    /// The public functions that a module can name, apart from those that are evaluated natively.
    pub fn operations_in_reach(&self, module: ModuleId) -> Vec<FunctionId> {
        let mut functions = self.visible_functions(module);
        functions.retain(|&function| self.functions[function].primitive.is_none());
        functions
    }

    /// Adds a class, with no methods yet, for a data type and the sort of it that the program
    /// implements.
    pub fn add_data_type(&mut self, name: &str, data_type: DataType) -> ClassId {
        let module = data_type.module;
        let span = self.modules[module].span;
        let sort = self.new_sort(module, name.to_owned(), span, None);
        // The class's type must not count among the sorts that the module declares.
        self.modules[module].sorts.pop();

        let class = Class::new(name.to_owned(), module, span, sort);
        self.new_class(Class { data_type: Some(data_type), ..class })
    }

    /// The classes that stand for data types.
    pub fn data_types(&self) -> impl Iterator<Item = ClassId> {
        self.classes.ids().filter(|&class| self.classes[class].data_type.is_some())
    }

    /// The class for a sort, if the program implements the sort.
    pub fn class_for(&self, sort: SortId) -> Option<ClassId> {
        self.classes.ids().find(|&class| {
            self.classes[class].data_type.is_some_and(|data_type| data_type.sort == Some(sort))
        })
    }

    /// The method that performs an operation, if the program has to perform it.
    pub fn method_for(&self, function: FunctionId) -> Option<MethodId> {
        self.operations.get(&function).copied()
    }

    /// The position of an operation's first argument of an implemented sort. That is the receiver
    /// of its method, unless the method creates.
    pub fn receiver_of(&self, function: FunctionId) -> Option<usize> {
        self.functions[function].arguments.iter().position(|&sort| self.class_for(sort).is_some())
    }

    /// Does an operation give a value of its receiver's sort, and so perhaps the receiver itself?
    pub fn may_change_argument(&self, function: FunctionId) -> bool {
        let operation = &self.functions[function];
        self.receiver_of(function)
            .is_some_and(|position| operation.arguments[position] == operation.result)
    }

    /// For the method of an operation, the class of the first argument that has one.
    pub fn owner_of(&self, method: MethodId) -> Option<ClassId> {
        let function = self.methods[method].meaning.operation()?;
        self.class_for(self.functions[function].arguments[self.receiver_of(function)?])
    }

    /// Adds the method by which the program performs an operation. If the operation involves no
    /// implemented sort, the method belongs to `home`.
    ///
    /// There is no method if an implemented sort lies inside another of the operation's sorts.
    pub fn add_operation(&mut self, function: FunctionId, home: ClassId) -> Option<MethodId> {
        let operation = &self.functions[function];
        let name = Name { text: operation.name(), span: operation.span };
        let mut parameters: Vec<SortId> = operation
            .arguments
            .iter()
            .map(|&sort| self.parameter_sort(sort))
            .collect::<Option<_>>()?;

        let (class, kind) = if let Some(class) = self.class_for(operation.result) {
            (class, MethodKind::Creation)
        } else {
            parameters.push(self.parameter_sort(operation.result)?);
            let mut class = home;
            if let Some(receiver) = self.receiver_of(function) {
                parameters.remove(receiver);
                class = self.class_for(operation.arguments[receiver])?;
            }
            (class, MethodKind::Method)
        };

        let method = self.new_method(class, &name, kind, parameters, true);
        self.methods[method].meaning = MethodMeaning::Operation(function);
        self.operations.insert(function, method);
        Some(method)
    }

    /// The sort of the parameter that passes a value of a sort to the program: the type of its
    /// class if it is implemented, and otherwise the sort itself. A sort that holds an implemented
    /// one cannot be passed.
    fn parameter_sort(&self, sort: SortId) -> Option<SortId> {
        if let Some(class) = self.class_for(sort) {
            return Some(self.classes[class].sort);
        }
        let holds_implemented =
            self.sorts_within(&[sort]).into_iter().any(|inner| self.class_for(inner).is_some());
        if holds_implemented { None } else { Some(sort) }
    }

    /// Gives a class a method that compares one of its objects with another, by equality or by
    /// hash, unless it has a method of that name already.
    pub fn add_comparison(&mut self, class: ClassId, meaning: MethodMeaning) {
        let text = if meaning == MethodMeaning::Hash { HASHES_AS } else { SAME_AS };
        if self.has_method(class, text) {
            return;
        }
        let name = Name { text: text.to_owned(), span: self.classes[class].span };
        let parameters = vec![self.classes[class].sort, self.boolean];
        let method = self.new_method(class, &name, MethodKind::Method, parameters, true);
        self.methods[method].meaning = meaning;
    }

    /// The method that [`Spec::add_comparison`] gave a class for this meaning, if it gave one.
    pub fn comparison(&self, class: ClassId, meaning: MethodMeaning) -> Option<MethodId> {
        let mut methods = self.classes[class].methods.iter().copied();
        methods.find(|&method| self.methods[method].meaning == meaning)
    }

    /// Makes natural numbers stand for the values of each sort within `sorts` that nothing builds
    /// and no program implements, such as the items of a generic container.
    pub fn number_loose_sorts(&mut self, sorts: &[SortId]) {
        let mut loose = self.sorts_within(sorts);
        loose.retain(|&sort| self.has_no_values(sort) && self.class_for(sort).is_none());
        if loose.is_empty() {
            return;
        }

        for sort in loose {
            let sort = &mut self.sorts[sort];
            sort.shape = SortShape::Numeric { least: Some(0) };
            sort.freedom = Freedom::Free;
            sort.is_numbered = true;
        }

        // An equality that was open only because of those sorts is settled now.
        for sort in self.sorts.ids() {
            let is_free = |inner: SortId| self.sorts[inner].freedom == Freedom::Free;
            if self.sorts[sort].equality == Equality::Open
                && self.sorts_within(&[sort]).into_iter().all(is_free)
            {
                self.sorts[sort].equality = Equality::Identity;
            }
        }
    }
}

/// A name without its letter case, its `-` and `_`, and the `[..]` of a CASL name. So the module
/// `Bounded_Stack` is named like the sort `BoundedStack[Elem]`.
fn folded(name: &str) -> String {
    let stem = name.split('[').next().unwrap_or(name);
    stem.to_lowercase().replace(['-', '_'], "")
}
