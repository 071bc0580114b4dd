//! Works out which classes and objects take part in the tests of a class.
//!
//! The class under test is the *focus*. The other participants are the classes whose objects its
//! methods take, those that make the opaque values that they take, and those of the static objects
//! that they call, and so on for the methods of each of these.

use pertinent_spec::{ClassId, Head, MethodId, MethodKind, ObjectId, SortId, Spec};

use crate::methods::{mutators_behind, transitions_of};
use crate::reached_methods;
use crate::relations::class_of_sort;

/// What tests may create and call.
#[derive(Clone, Debug, Default)]
pub struct TestScope {
    pub classes: Vec<ClassId>,
    /// The static objects that tests may name.
    pub objects: Vec<ObjectId>,
    /// Where a type is needed, tests pass objects of each of its subtypes, and not of just one.
    pub all_subtypes: bool,
    /// Pairs of a class and a subtype that does not differ from it. Even with `all_subtypes`, tests
    /// do not pass such a subtype where they pass the class.
    pub unchanged_subtypes: Vec<(ClassId, ClassId)>,
    /// The methods that a plan does not call.
    pub left_out: Vec<MethodId>,
    /// An operational profile: how often walks call some methods. Any other method has weight 1.
    pub weights: Vec<(MethodId, usize)>,
}

impl TestScope {
    /// Every concrete class and every static object.
    pub fn everything(spec: &Spec) -> TestScope {
        TestScope {
            classes: spec.concrete_classes().collect(),
            objects: spec.objects.ids().collect(),
            ..TestScope::default()
        }
    }

    /// The classes whose objects tests pass where a type is needed.
    pub fn classes_for(&self, spec: &Spec, sort: SortId) -> Vec<ClassId> {
        let subtypes = spec.subsorts(sort).filter_map(|subsort| class_of_sort(spec, subsort));
        let mut classes: Vec<ClassId> =
            subtypes.filter(|class| self.classes.contains(class)).collect();
        if !self.all_subtypes {
            classes.truncate(1);
        } else if let Some(&first) = classes.first() {
            classes.retain(|&class| {
                class == first || !self.unchanged_subtypes.contains(&(first, class))
            });
        }
        classes
    }
}

/// One class that takes part in the tests of a focus, with the methods that they may call.
#[derive(Clone, Debug)]
pub struct Participant {
    pub class: ClassId,
    /// The most objects of the class that one test creates.
    pub most_objects: usize,
    pub creations: Vec<MethodId>,
    pub mutators: Vec<MethodId>,
    pub observers: Vec<MethodId>,
}

/// All that takes part in the tests of one class.
#[derive(Clone, Debug)]
pub struct Participants {
    /// The class under test.
    pub focus: ClassId,
    /// In the order of the classes, so each comes after those that it needs.
    pub classes: Vec<Participant>,
    /// The static objects that tests call or pass.
    pub statics: Vec<(ObjectId, ClassId)>,
    /// The sorts that a method of the focus takes and that tests cannot supply: a type with no
    /// class in scope, or an opaque sort whose values no class makes.
    pub unsupplied_sorts: Vec<SortId>,
    /// The weights of the operational profile, for the methods of these classes.
    pub weights: Vec<(MethodId, usize)>,
}

impl Participants {
    pub fn of(spec: &Spec, focus: ClassId, scope: &TestScope) -> Participants {
        let mut needs = Needs { classes: vec![focus], ..Needs::default() };
        let mut next = 0;
        while let Some(&class) = needs.classes.get(next) {
            needs.add_needs_of(spec, scope, class, focus);
            next += 1;
        }
        needs.classes.sort();

        // The one object of a singleton class takes part even if no method names it.
        let mut statics = std::mem::take(&mut needs.statics);
        statics.extend(spec.objects.ids().filter(|&object| {
            let class = spec.objects[object].class;
            spec.classes[class].singleton && needs.classes.contains(&class)
        }));
        statics.sort();
        statics.dedup();

        let participant = |&class: &ClassId| {
            Participant::of(spec, scope, class, needs.most_objects(class, focus))
        };
        let mut weights = scope.weights.clone();
        weights.retain(|&(method, _)| needs.classes.contains(&spec.methods[method].class));
        Participants {
            focus,
            classes: needs.classes.iter().map(participant).collect(),
            statics: statics.iter().map(|&object| (object, spec.objects[object].class)).collect(),
            unsupplied_sorts: needs.lacking,
            weights,
        }
    }

    /// Adds the classes and static objects that take part in the tests of another focus.
    pub fn join(&mut self, mut further: Participants) {
        further.classes.retain(|participant| self.for_class(participant.class).is_none());
        further.statics.retain(|object| !self.statics.contains(object));
        self.classes.append(&mut further.classes);
        self.statics.append(&mut further.statics);
        self.classes.sort_by_key(|participant| participant.class);
    }

    /// The participant for a class, if that class takes part.
    pub fn for_class(&self, class: ClassId) -> Option<&Participant> {
        self.classes.iter().find(|participant| participant.class == class)
    }
}

impl Participant {
    fn of(spec: &Spec, scope: &TestScope, class: ClassId, most_objects: usize) -> Participant {
        let in_scope = spec.callable(class).filter(|method| !scope.left_out.contains(method));
        let (creations, methods): (Vec<_>, Vec<_>) =
            in_scope.partition(|&method| spec.methods[method].kind == MethodKind::Creation);
        let changing = mutators_behind(spec, methods.iter().copied());
        let (mutators, observers) =
            methods.into_iter().partition(|method| changing.contains(method));
        Participant { class, most_objects, creations, mutators, observers }
    }
}

/// What the classes that have been examined so far need in their tests.
#[derive(Default)]
struct Needs {
    /// In the order in which they were found.
    classes: Vec<ClassId>,
    /// The classes whose objects some method takes.
    passed: Vec<ClassId>,
    /// The classes that make an opaque value which some method takes.
    makers: Vec<ClassId>,
    statics: Vec<ObjectId>,
    /// See [`Participants::lacking`].
    lacking: Vec<SortId>,
}

impl Needs {
    /// Adds what the methods of one class need.
    fn add_needs_of(&mut self, spec: &Spec, scope: &TestScope, class: ClassId, focus: ClassId) {
        let methods = spec.callable(class).map(|method| &spec.methods[method]);
        let parameters: Vec<SortId> =
            methods.flat_map(|method| &method.parameters).copied().collect();

        let mut needed = Vec::new();
        for sort in types_within(spec, &parameters) {
            let suppliers = scope.classes_for(spec, sort);
            if suppliers.is_empty() && class == focus {
                self.lacking.push(sort);
            }
            needed.extend(suppliers);
        }
        self.passed.extend(&needed);

        for sort in spec.sorts_within(&parameters) {
            if spec.opaque_class(sort).is_none() {
                continue;
            }
            // A class that takes part already is preferred to a further one.
            let mut candidates = self.classes.iter().chain(&needed).chain(&scope.classes).copied();
            if let Some(maker) = candidates.find(|&candidate| makes(spec, candidate, sort)) {
                self.makers.push(maker);
                needed.push(maker);
            } else if class == focus {
                self.lacking.push(sort);
            }
        }

        let statics = statics_behind(spec, spec.callable(class));
        self.statics.extend(statics.into_iter().filter(|object| scope.objects.contains(object)));
        needed.extend(self.statics.iter().map(|&object| spec.objects[object].class));
        for class in needed {
            if !self.classes.contains(&class) {
                self.classes.push(class);
            }
        }
    }

    /// How many objects of a class a test creates at most. Two of a class that is passed are enough
    /// to tell one argument from another. A class with only static objects needs none.
    fn most_objects(&self, class: ClassId, focus: ClassId) -> usize {
        if self.passed.contains(&class) {
            2
        } else if class == focus || self.makers.contains(&class) {
            1
        } else {
            0
        }
    }
}

/// The class types that values of these sorts can hold. An opaque sort is not one.
pub fn types_within(spec: &Spec, sorts: &[SortId]) -> Vec<SortId> {
    let mut types = spec.sorts_within(sorts);
    types
        .retain(|&sort| class_of_sort(spec, sort).is_some_and(|class| !spec.classes[class].opaque));
    types
}

/// Can a call of one of a class's methods make a new value of an opaque sort?
fn makes(spec: &Spec, class: ClassId, sort: SortId) -> bool {
    let methods = reached_methods(spec, spec.callable(class));
    let mut axioms = methods.into_iter().flat_map(|method| &spec.methods[method].axioms);
    axioms.any(|&axiom| {
        let mut variables = spec.axioms[axiom].variables.iter().enumerate();
        variables.any(|(index, variable)| variable.sort == sort && spec.generates(axiom, index))
    })
}

/// The static objects that calls of these methods can touch, directly or through the transitions
/// that they set off.
pub fn statics_behind(spec: &Spec, methods: impl IntoIterator<Item = MethodId>) -> Vec<ObjectId> {
    let mut statics = Vec::new();
    let mut classes: Vec<ClassId> = Vec::new();
    let mut methods = reached_methods(spec, methods);
    while !methods.is_empty() {
        let known_classes = classes.len();
        let mut terms = Vec::new();
        for method in methods.iter().map(|&method| &spec.methods[method]) {
            terms.extend(method.axioms.iter().flat_map(|&axiom| spec.axioms[axiom].terms()));
            if !classes.contains(&method.class) {
                classes.push(method.class);
                terms.extend(spec.classes[method.class].initial.iter().map(|arc| &arc.token));
            }
        }
        for term in terms.into_iter().flat_map(|term| term.subterms()) {
            if let Head::Constant(value) = &term.head {
                statics.extend(value.objects());
            }
        }

        let new_classes = classes[known_classes..].iter();
        methods = reached_methods(spec, new_classes.flat_map(|&class| transitions_of(spec, class)));
    }
    statics.sort();
    statics.dedup();
    statics
}
