//! How classes depend on each other: by inheritance, by subtyping, and as clients of suppliers.

use pertinent_spec::{ClassId, SortId, SortShape, Spec};

use crate::{statics_behind, types_within};

/// Does `heir` inherit from `ancestor`, at any distance?
pub fn descends(spec: &Spec, heir: ClassId, ancestor: ClassId) -> bool {
    let mut ancestors = Vec::new();
    // A class comes after its parents, so one pass from the last class finds them all.
    for class in spec.classes.ids().rev() {
        if class == heir || ancestors.contains(&class) {
            ancestors.extend(&spec.classes[class].parents);
        }
    }
    ancestors.contains(&ancestor)
}

/// Is `lower` declared to be a proper subtype of `upper`, at any distance?
pub fn is_subtype(spec: &Spec, lower: ClassId, upper: ClassId) -> bool {
    lower != upper && spec.is_subsort(spec.classes[lower].sort, spec.classes[upper].sort)
}

/// The class whose objects are the values of a sort, if it is a class type.
pub(crate) fn class_of_sort(spec: &Spec, sort: SortId) -> Option<ClassId> {
    match spec.sorts[sort].shape {
        SortShape::Object(class) => Some(class),
        _ => None,
    }
}

/// A function that gives the *firewall* of a class: the other classes that a change to it can
/// affect, in the order of testing (section 3.1.6 of Barbey's thesis). A client of a type is
/// affected by each subtype of that type.
pub fn firewall(spec: &Spec) -> impl Fn(ClassId) -> Vec<ClassId> {
    let mut dependants = vec![Vec::new(); spec.classes.count()];
    for class in spec.classes.ids() {
        for dependency in direct_dependencies(spec, class) {
            dependants[dependency.0 as usize].push(class);
        }
    }

    move |changed| {
        let mut is_affected = vec![false; dependants.len()];
        let mut pending = vec![changed];
        while let Some(class) = pending.pop() {
            let index = class.0 as usize;
            if !is_affected[index] {
                is_affected[index] = true;
                pending.extend(&dependants[index]);
            }
        }
        spec.concrete_classes()
            .filter(|&class| class != changed && is_affected[class.0 as usize])
            .collect()
    }
}

/// The parents and supertypes of a class, and every class whose objects it can be given or name.
fn direct_dependencies(spec: &Spec, class: ClassId) -> Vec<ClassId> {
    let class = &spec.classes[class];
    let mut used_sorts: Vec<SortId> =
        class.places.iter().map(|&place| spec.places[place].sort).collect();
    for method in class.methods.iter().map(|&method| &spec.methods[method]) {
        used_sorts.extend(&method.parameters);
        for &axiom in &method.axioms {
            used_sorts.extend(spec.axioms[axiom].variables.iter().map(|variable| variable.sort));
        }
    }
    used_sorts.retain(|&sort| sort != class.sort);

    let suppliers =
        types_within(spec, &used_sorts).into_iter().flat_map(|sort| spec.subsorts(sort));
    let supertypes = spec.sorts[class.sort].supersorts.iter().copied();
    let mut dependencies: Vec<ClassId> =
        suppliers.chain(supertypes).filter_map(|sort| class_of_sort(spec, sort)).collect();
    dependencies.extend(&class.parents);
    for object in statics_behind(spec, class.methods.iter().copied()) {
        dependencies.push(spec.objects[object].class);
    }
    dependencies
}
