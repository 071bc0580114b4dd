//! The objects that take part in the tests of a class: its own, and those that its methods need.

use pertinent_spec::{ClassId, Head, MethodId, MethodKind, ObjectId, Shape, SortId, Spec, Value};

use crate::methods::mutators_behind;
use crate::reached_methods;

/// What tests may create and call.
#[derive(Clone, Debug, Default)]
pub struct Offer {
    pub classes: Vec<ClassId>,
    pub objects: Vec<ObjectId>,
    /// Use every subtype where a type is needed, not just one class.
    pub all_subtypes: bool,
    /// Classes, each with a subtype that it stands for even so.
    pub alike: Vec<(ClassId, ClassId)>,
    /// Methods that a plan does not call.
    pub left_out: Vec<MethodId>,
    /// An operational profile: how often walks call a method, if not as often as one of weight 1.
    pub weights: Vec<(MethodId, usize)>,
}

impl Offer {
    pub fn everything(spec: &Spec) -> Offer {
        Offer {
            classes: spec.concrete_classes().collect(),
            objects: spec.objects.ids().collect(),
            ..Offer::default()
        }
    }

    /// The classes whose objects are to stand for a type.
    pub fn classes_for(&self, spec: &Spec, sort: SortId) -> Vec<ClassId> {
        let classes = spec.subsorts(sort).filter_map(|sort| {
            if let Shape::Object(class) = spec.sorts[sort].shape { Some(class) } else { None }
        });
        let mut classes: Vec<ClassId> =
            classes.filter(|class| self.classes.contains(class)).collect();
        if let Some(&first) = classes.first() {
            classes.retain(|&class| {
                class == first || self.all_subtypes && !self.alike.contains(&(first, class))
            });
        }
        classes
    }
}

/// A class in the tests of a focus.
#[derive(Clone, Debug)]
pub struct Participant {
    pub class: ClassId,
    /// How many of its objects a test creates at most.
    pub most: usize,
    pub creations: Vec<MethodId>,
    pub mutators: Vec<MethodId>,
    pub observers: Vec<MethodId>,
}

#[derive(Clone, Debug)]
pub struct Participants {
    pub focus: ClassId,
    /// In the order of the classes, so each after those that it needs.
    pub parts: Vec<Participant>,
    /// The static objects that tests call or pass.
    pub statics: Vec<(ObjectId, ClassId)>,
    /// Types that a method needs an object of, and that no offered class has; and opaque sorts that none makes.
    pub lacking: Vec<SortId>,
    /// Those of the offer that are for its methods.
    pub weights: Vec<(MethodId, usize)>,
}

/// The class types that values of these sorts can hold.
pub fn types_within(spec: &Spec, sorts: &[SortId]) -> Vec<SortId> {
    let is_type = |&sort: &SortId| matches!(spec.sorts[sort].shape, Shape::Object(class) if !spec.classes[class].opaque);
    spec.sorts_within(sorts).into_iter().filter(is_type).collect()
}

/// Can a call of one of a class's methods come to make a new value of an opaque sort?
fn makes(spec: &Spec, class: ClassId, sort: SortId) -> bool {
    let mut axioms = reached_methods(spec, spec.callable(class))
        .into_iter()
        .flat_map(|own| &spec.methods[own].axioms);
    axioms.any(|&axiom| {
        let mut variables = spec.axioms[axiom].variables.iter().enumerate();
        variables.any(|(at, variable)| variable.sort == sort && spec.generates(axiom, at))
    })
}

/// The static objects that calls of these methods can come to touch.
pub fn statics_behind(spec: &Spec, methods: impl IntoIterator<Item = MethodId>) -> Vec<ObjectId> {
    let mut found = Vec::new();
    let mut classes: Vec<ClassId> = Vec::new();
    let mut methods = reached_methods(spec, methods);
    while !methods.is_empty() {
        let known = classes.len();
        for method in methods.iter().map(|&method| &spec.methods[method]) {
            classes.extend((!classes.contains(&method.class)).then_some(method.class));
        }
        let axioms = methods
            .iter()
            .flat_map(|&method| &spec.methods[method].axioms)
            .flat_map(|&axiom| spec.axioms[axiom].terms());
        let initial = classes[known..]
            .iter()
            .flat_map(|&class| &spec.classes[class].initial)
            .map(|arc| &arc.token);
        for term in axioms.chain(initial).flat_map(|term| term.subterms()) {
            if let Head::Constant(value) = &term.head {
                found.extend(Value::objects(value));
            }
        }
        let transitions = classes[known..].iter().flat_map(|&class| &spec.classes[class].methods);
        methods = reached_methods(
            spec,
            transitions
                .copied()
                .filter(|&method| spec.methods[method].kind == MethodKind::Transition),
        );
    }
    found.sort();
    found.dedup();
    found
}

impl Participants {
    pub fn of(spec: &Spec, focus: ClassId, offer: &Offer) -> Participants {
        let (mut classes, mut passed, mut lacking) = (vec![focus], Vec::new(), Vec::new());
        let (mut statics, mut makers) = (Vec::<ObjectId>::new(), Vec::new());
        let mut at = 0;
        while let Some(&class) = classes.get(at) {
            at += 1;
            let parameters: Vec<SortId> = spec
                .callable(class)
                .flat_map(|method| spec.methods[method].parameters.clone())
                .collect();
            let mut needed = Vec::new();
            for sort in types_within(spec, &parameters) {
                let offered = offer.classes_for(spec, sort);
                lacking.extend((offered.is_empty() && class == focus).then_some(sort));
                needed.extend(offered);
            }
            passed.extend(needed.iter().copied());
            for sort in spec
                .sorts_within(&parameters)
                .into_iter()
                .filter(|&sort| spec.opaque_class(sort).is_some())
            {
                let mut candidates = classes.iter().chain(&needed).chain(&offer.classes).copied();
                let maker = candidates.find(|&other| makes(spec, other, sort));
                lacking.extend((maker.is_none() && class == focus).then_some(sort));
                makers.extend(maker);
                needed.extend(maker);
            }
            statics.extend(
                statics_behind(spec, spec.callable(class))
                    .into_iter()
                    .filter(|object| offer.objects.contains(object)),
            );
            for other in
                needed.into_iter().chain(statics.iter().map(|&object| spec.objects[object].class))
            {
                classes.extend((!classes.contains(&other)).then_some(other));
            }
        }
        classes.sort();
        let is_only_object = |&object: &ObjectId| {
            spec.classes[spec.objects[object].class].singleton
                && classes.contains(&spec.objects[object].class)
        };
        statics.extend(spec.objects.ids().filter(is_only_object));
        statics.sort();
        statics.dedup();
        let part = |&class: &ClassId| {
            let offered = spec.callable(class).filter(|method| !offer.left_out.contains(method));
            let (creations, lasting): (Vec<_>, Vec<_>) =
                offered.partition(|&method| spec.methods[method].kind == MethodKind::Creation);
            let changing = mutators_behind(spec, lasting.iter().copied());
            let (mutators, observers) =
                lasting.into_iter().partition(|method| changing.contains(method));
            Participant {
                class,
                most: if passed.contains(&class) {
                    2
                } else {
                    usize::from(class == focus || makers.contains(&class))
                },
                creations,
                mutators,
                observers,
            }
        };
        Participants {
            focus,
            parts: classes.iter().map(part).collect(),
            statics: statics
                .into_iter()
                .map(|object| (object, spec.objects[object].class))
                .collect(),
            lacking,
            weights: offer
                .weights
                .iter()
                .copied()
                .filter(|&(own, _)| classes.contains(&spec.methods[own].class))
                .collect(),
        }
    }

    /// Adds the classes and objects of another participants.
    pub fn join(&mut self, mut other: Participants) {
        other.parts.retain(|part| self.part(part.class).is_none());
        other.statics.retain(|object| !self.statics.contains(object));
        self.parts.append(&mut other.parts);
        self.statics.append(&mut other.statics);
        self.parts.sort_by_key(|part| part.class);
    }

    pub fn part(&self, class: ClassId) -> Option<&Participant> {
        self.parts.iter().find(|part| part.class == class)
    }
}
