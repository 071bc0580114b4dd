//! How classes depend on each other: by inheritance, by subtyping, and as clients of suppliers.

use pertinent_spec::{ClassId, Shape, SortId, Spec};

use crate::{statics_behind, types_within};

/// Does `heir` inherit from `ancestor`, at any distance?
pub fn descends(spec: &Spec, heir: ClassId, ancestor: ClassId) -> bool {
    let mut line = vec![heir];
    // A class comes after its parents, so one pass finds them all.
    for class in spec.classes.ids().rev() {
        if line.contains(&class) {
            line.extend(&spec.classes[class].parents);
        }
    }
    line[1..].contains(&ancestor)
}

/// Is `lower` declared to be a proper subtype of `upper`, at any distance?
pub fn is_subtype(spec: &Spec, lower: ClassId, upper: ClassId) -> bool {
    lower != upper && spec.is_subsort(spec.classes[lower].sort, spec.classes[upper].sort)
}

/// The classes that one relies on directly: its parents and supertypes, and all whose objects it can be given.
fn relied_on(spec: &Spec, class: ClassId) -> Vec<ClassId> {
    let own = &spec.classes[class];
    let methods = || own.methods.iter().map(|&method| &spec.methods[method]);
    let axioms = || methods().flat_map(|method| &method.axioms).map(|&axiom| &spec.axioms[axiom]);
    let variables = axioms().flat_map(|axiom| &axiom.variables).map(|variable| variable.sort);
    let places = own.places.iter().map(|&place| spec.places[place].sort);
    let mut sorts: Vec<SortId> = methods()
        .flat_map(|method| method.parameters.iter().copied())
        .chain(places)
        .chain(variables)
        .collect();
    sorts.retain(|&sort| sort != own.sort);
    let types = types_within(spec, &sorts).into_iter().flat_map(|sort| spec.subsorts(sort));
    let classes = types.chain(spec.sorts[own.sort].supersorts.iter().copied()).filter_map(|sort| {
        if let Shape::Object(class) = spec.sorts[sort].shape { Some(class) } else { None }
    });
    let statics = statics_behind(spec, own.methods.iter().copied()).into_iter();
    classes
        .chain(own.parents.iter().copied())
        .chain(statics.map(|object| spec.objects[object].class))
        .collect()
}

/// For each class, the others that a change to it can affect, in the order of testing (section 3.1.6 of Barbey's
/// thesis). A client of a type is affected by each of its subtypes.
pub fn firewall(spec: &Spec) -> impl Fn(ClassId) -> Vec<ClassId> {
    let mut dependants = vec![Vec::new(); spec.classes.count()];
    for class in spec.classes.ids() {
        relied_on(spec, class)
            .into_iter()
            .for_each(|other| dependants[other.0 as usize].push(class));
    }
    move |changed| {
        let (mut affected, mut pending) = (vec![false; dependants.len()], vec![changed]);
        while let Some(class) = pending.pop() {
            if !std::mem::replace(&mut affected[class.0 as usize], true) {
                pending.extend(&dependants[class.0 as usize]);
            }
        }
        spec.concrete_classes()
            .filter(|&class| class != changed && affected[class.0 as usize])
            .collect()
    }
}
