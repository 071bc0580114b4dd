//! Classes and methods that no text declares, so that a program can be called for what is no method of a net: the
//! operations of a data type, and a class's own equality.
//!
//! A sort that the program implements gets a class whose objects are its values. An operation that gives such a value
//! creates an object. Any other is a method of its first argument of such a sort, and has its result as last parameter.

use pertinent_syntax::Name;

use crate::{
    Class, ClassId, DataType, Equality, Freedom, FunctionId, MethodId, MethodKind, MethodMeaning,
    ModuleId, Shape, SortId, Spec,
};

/// The names of a class's own equality, and of the comparison of hashes.
pub const SAME_AS: &str = "same-as";
pub const HASHES_AS: &str = "hashes-as";

impl Spec {
    /// The sort that a module is about, if nothing says which: that of its name, or else the last that it declares and
    /// that is neither a number nor an enumeration.
    pub fn sort_of_interest(&self, module: ModuleId) -> Option<SortId> {
        let own = &self.modules[module];
        let is_built = |&sort: &SortId| {
            let mut functions = own.functions.iter().map(|&function| &self.functions[function]);
            !self.sorts[sort].is_numeric()
                && functions
                    .any(|function| function.result == sort && !function.arguments.is_empty())
        };
        let fold = |name: &str| {
            name.split('[').next().unwrap_or(name).to_lowercase().replace(['-', '_'], "")
        };
        let namesake =
            own.sorts.iter().copied().find(|&sort| fold(&self.sorts[sort].name) == fold(&own.name));
        namesake.or_else(|| own.sorts.iter().copied().rfind(is_built))
    }

    /// The public functions that a module can name, those that are evaluated natively aside.
    pub fn operations_in_reach(&self, module: ModuleId) -> Vec<FunctionId> {
        self.visible_functions(module)
            .into_iter()
            .filter(|&function| self.functions[function].primitive.is_none())
            .collect()
    }

    /// Adds a class, with no methods yet, for a data type and the sort of it that the program implements.
    pub fn add_data_type(&mut self, name: &str, data_type: DataType) -> ClassId {
        let (module, span) = (data_type.module, self.modules[data_type.module].span);
        let sort = self.new_sort(module, name.to_owned(), span, None);
        self.modules[module].sorts.pop();
        let (parents, methods, places, initial) = Default::default();
        let (concrete, singleton, opaque, name, data_type) =
            (false, false, false, name.to_owned(), Some(data_type));
        let class = self.classes.push(Class {
            name,
            module,
            span,
            sort,
            concrete,
            singleton,
            opaque,
            data_type,
            parents,
            methods,
            places,
            initial,
        });
        self.sorts[sort].shape = Shape::Object(class);
        class
    }

    pub fn data_types(&self) -> impl Iterator<Item = ClassId> {
        self.classes.ids().filter(|&class| self.classes[class].data_type.is_some())
    }

    /// The class for a sort that the program implements, and whose values are therefore not observable.
    pub fn class_for(&self, sort: SortId) -> Option<ClassId> {
        self.data_types()
            .find(|&class| self.classes[class].data_type.is_some_and(|own| own.sort == Some(sort)))
    }

    /// The method that performs an operation, if the program has to.
    pub fn method_for(&self, function: FunctionId) -> Option<MethodId> {
        self.operations.get(&function).copied()
    }

    /// The position of the argument that is the receiver of an operation's method, if that does not create.
    pub fn receiver_of(&self, function: FunctionId) -> Option<usize> {
        self.functions[function].arguments.iter().position(|&sort| self.class_for(sort).is_some())
    }

    /// Does an operation give a value of its receiver's sort, and so perhaps the receiver itself?
    pub fn may_change_argument(&self, function: FunctionId) -> bool {
        let own = &self.functions[function];
        self.receiver_of(function).is_some_and(|at| own.arguments[at] == own.result)
    }

    /// For the method of an operation, the class of the first argument that has one.
    pub fn owner_of(&self, method: MethodId) -> Option<ClassId> {
        let MethodMeaning::Operation(function) = self.methods[method].meaning else { return None };
        self.class_for(self.functions[function].arguments[self.receiver_of(function)?])
    }

    /// Has the program perform an operation. One that involves no implemented sort belongs to `home`. There is no
    /// method if an implemented sort lies inside another of its sorts.
    pub fn add_operation(&mut self, function: FunctionId, home: ClassId) -> Option<MethodId> {
        let own = self.functions[function].clone();
        let crossing = |&sort: &SortId| match self.class_for(sort) {
            Some(class) => Some(self.classes[class].sort),
            None => self
                .sorts_within(&[sort])
                .into_iter()
                .all(|inner| self.class_for(inner).is_none())
                .then_some(sort),
        };
        let mut parameters = own.arguments.iter().map(crossing).collect::<Option<Vec<SortId>>>()?;
        let (class, kind) = match self.class_for(own.result) {
            Some(class) => (class, MethodKind::Creation),
            None => {
                parameters.push(crossing(&own.result)?);
                let receiver = self.receiver_of(function);
                receiver.map(|at| parameters.remove(at));
                (
                    receiver.and_then(|at| self.class_for(own.arguments[at])).unwrap_or(home),
                    MethodKind::Method,
                )
            }
        };
        let method = self.new_method(
            class,
            &Name { text: own.name(), span: own.span },
            kind,
            parameters,
            true,
        );
        self.methods[method].meaning = MethodMeaning::Operation(function);
        self.operations.insert(function, method);
        Some(method)
    }

    /// Gives a class a method that compares one of its objects with another, unless it has that already.
    pub fn add_comparison(&mut self, class: ClassId, meaning: MethodMeaning) {
        let (own, text) = (
            &self.classes[class],
            if meaning == MethodMeaning::Hash { HASHES_AS } else { SAME_AS },
        );
        if self.methods_named(class, text).next().is_none() {
            let (name, parameters) =
                (Name { text: text.to_owned(), span: own.span }, vec![own.sort, self.boolean]);
            let method = self.new_method(class, &name, MethodKind::Method, parameters, true);
            self.methods[method].meaning = meaning;
        }
    }

    pub fn comparison(&self, class: ClassId, meaning: MethodMeaning) -> Option<MethodId> {
        self.classes[class]
            .methods
            .iter()
            .copied()
            .find(|&method| self.methods[method].meaning == meaning)
    }

    /// Has natural numbers stand for the values of each of these sorts that nothing builds and no program implements,
    /// such as the items of a generic container.
    pub fn number_loose_sorts(&mut self, sorts: &[SortId]) {
        let mut loose = self.sorts_within(sorts);
        loose.retain(|&sort| {
            let own = &self.sorts[sort];
            own.shape == Shape::Data
                && self.generators(sort).next().is_none()
                && own.subsorts.is_empty()
                && self.class_for(sort).is_none()
        });
        for &sort in &loose {
            (self.sorts[sort].shape, self.sorts[sort].freedom) =
                (Shape::Numeric { least: Some(0) }, Freedom::Free);
            self.sorts[sort].is_numbered = true;
        }
        // What was open only because of those sorts is settled now.
        for sort in self.sorts.ids().filter(|_| !loose.is_empty()) {
            let is_free = |inner: SortId| self.sorts[inner].freedom == Freedom::Free;
            if self.sorts[sort].equality == Equality::Open
                && self.sorts_within(&[sort]).into_iter().all(is_free)
            {
                self.sorts[sort].equality = Equality::Identity;
            }
        }
    }
}
