//! Which classes and static objects a test may use, given what `pertinent.toml` binds.
//!
//! That set is the [`TestScope`] from which tests are selected. A class that is not bound can still
//! be offered as a *stub*, an object whose calls the specification answers.

use pertinent_analysis::{TestScope, reached_methods, types_within};
use pertinent_spec::{ClassId, MethodKind, ObjectId, Spec};

use super::Config;

impl Config {
    /// Is there a way to reach a static object in the program?
    pub fn binds_object(&self, spec: &Spec, id: ObjectId) -> bool {
        let object = &spec.objects[id];
        self.class(spec, object.class).is_some_and(|table| {
            spec.classes[object.class].singleton || table.objects.contains_key(&object.name)
        })
    }

    /// The classes that are bound to real code. If nothing is bound, that is all of them.
    pub fn implemented(&self, spec: &Spec) -> Vec<ClassId> {
        let is_real = |&class: &ClassId| {
            self.bind.is_empty() || self.class(spec, class).is_some_and(|table| !table.stub)
        };
        spec.concrete_classes().chain(spec.data_types()).filter(is_real).collect()
    }

    /// What is bound, with a stub for each type of parameter that no bound class has. If nothing
    /// is bound, everything is offered.
    pub fn offer(&self, spec: &Spec) -> TestScope {
        let mut offer = TestScope::everything(spec);
        offer.all_subtypes = self.all_subtypes;
        if self.bind.is_empty() {
            return offer;
        }
        let is_bound = |&class: &ClassId| self.class(spec, class).is_some();
        offer.classes.retain(is_bound);
        offer.objects.retain(|&object| self.binds_object(spec, object));
        if self.target.as_ref().is_some_and(|target| target.language.has_stubs) {
            add_stubs_for_parameters(spec, &mut offer);
        }

        // A stub cannot stand for an object that real code makes.
        let real = self.implemented(spec);
        let reached = reached_methods(spec, real.iter().flat_map(|&class| spec.callable(class)));
        let is_made_by_real_code = |class: ClassId| {
            let mut methods = reached.iter().map(|&id| &spec.methods[id]);
            methods.any(|method| method.class == class && method.kind == MethodKind::Creation)
        };
        offer.classes.retain(|&class| real.contains(&class) || !is_made_by_real_code(class));

        offer.classes.extend(spec.data_types().filter(is_bound));
        offer.classes.sort();
        offer
    }
}

/// Offers a class for each type that the offered classes take, where none is offered yet.
fn add_stubs_for_parameters(spec: &Spec, offer: &mut TestScope) {
    let everything = TestScope::everything(spec);
    // The list grows as it is read, since the methods of a stub may take further types.
    let mut next = 0;
    while let Some(&class) = offer.classes.get(next) {
        let parameters: Vec<_> =
            spec.callable(class).flat_map(|id| spec.methods[id].parameters.clone()).collect();
        for sort in types_within(spec, &parameters) {
            if offer.classes_for(spec, sort).is_empty() {
                offer.classes.extend(everything.classes_for(spec, sort));
            }
        }
        next += 1;
    }
}
