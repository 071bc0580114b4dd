//! What the source of a driver is generated from: the binding, and a snippet for each definition.
//!
//! A *definition* is one piece of the binding's source, such as the call of a method. Definitions
//! and classes are both known here by their positions in the binding.
//!
//! The user need not state the type of a class's objects, and often cannot, as when a factory
//! returns a smart pointer. The compiler infers it from one call that creates such an object,
//! which is the class's *defining creation*.

use pertinent_analysis::is_observer;
use pertinent_binding::protocol::{Definition, DefinitionRole, WireShape};
use pertinent_binding::{Binding, Config, Crossing, Template};
use pertinent_semantics::Model;
use pertinent_spec::{ClassId, MethodKind};

#[derive(Clone)]
pub struct DriverPlan {
    pub binding: Binding,
    /// One snippet for each of the binding's definitions.
    pub snippets: Vec<Snippet>,
    /// The defining creation of each class that has one. Each comes after those of the classes
    /// that it takes objects of, unless they form a cycle.
    pub defining_creations: Vec<usize>,
}

/// A definition, with all else that its generated code depends on.
#[derive(Clone)]
pub struct Snippet {
    pub definition: Definition,
    /// The class that `$class` and `$self` stand for.
    pub class: usize,
    /// For each parameter, the classes that its object may be of. A plain value has none.
    pub parameter_classes: Vec<Vec<usize>>,
    /// The specification says that the call changes nothing.
    pub observes: bool,
    /// The way in which the receiver is passed, and then each parameter. Each way is a number
    /// below its count in [`Compiler::passing_counts`](super::Compiler::passing_counts).
    pub passing: Vec<usize>,
}

impl Snippet {
    /// Is this a set-up or a tear-down, which has no object and no value?
    pub fn is_statement(&self) -> bool {
        matches!(self.definition.role, DefinitionRole::Setup | DefinitionRole::Teardown)
    }

    pub fn receiver_passing(&self) -> usize {
        self.passing[0]
    }

    pub fn parameter_passing(&self, position: usize) -> usize {
        self.passing[position + 1]
    }

    /// Each way to give every parameter one of its classes, with `None` for a plain value. Each
    /// combination needs separate code, since each class has a different type.
    pub fn class_combinations(&self) -> Vec<Vec<Option<usize>>> {
        cartesian_product(self.parameter_classes.iter().map(|classes| {
            if classes.is_empty() {
                vec![None]
            } else {
                classes.iter().copied().map(Some).collect()
            }
        }))
    }
}

/// Each way to take one element from every list. The last list varies fastest.
pub(super) fn cartesian_product<T: Clone>(lists: impl IntoIterator<Item = Vec<T>>) -> Vec<Vec<T>> {
    let mut combinations = vec![Vec::new()];
    for list in lists {
        let mut longer = Vec::new();
        for prefix in &combinations {
            for element in &list {
                let mut combination = prefix.clone();
                combination.push(element.clone());
                longer.push(combination);
            }
        }
        combinations = longer;
    }
    combinations
}

impl DriverPlan {
    /// A plan in which no way to pass any value has been chosen yet.
    pub(super) fn new(model: &Model, config: &Config, binding: Binding) -> DriverPlan {
        let snippets = snippets(model, config, &binding);
        DriverPlan { defining_creations: defining_creations(&snippets), binding, snippets }
    }

    /// The snippets that have a role, each with its position.
    pub fn with_role(
        &self,
        role: DefinitionRole,
    ) -> impl DoubleEndedIterator<Item = (usize, &Snippet)> {
        self.snippets.iter().enumerate().filter(move |(_, snippet)| snippet.definition.role == role)
    }

    /// The positions of the snippets that are neither statements nor defining creations.
    pub fn ordinary_calls(&self) -> impl Iterator<Item = usize> {
        (0..self.snippets.len()).filter(|position| {
            !self.defining_creations.contains(position) && !self.snippets[*position].is_statement()
        })
    }

    /// What `$class` stands for.
    pub fn class_name(&self, class: usize) -> String {
        self.binding.dialect().class_name(&self.binding, &self.binding.classes[class])
    }

    /// The source of a snippet, with `receiver` and each `argument` in place of its placeholder.
    pub fn filled(
        &self,
        snippet: &Snippet,
        receiver: &str,
        argument: impl FnMut(usize) -> String,
    ) -> String {
        match Template::parse(&snippet.definition.source, snippet.parameter_classes.len()) {
            Ok(template) => template.fill(&self.class_name(snippet.class), receiver, argument),
            Err(_) => String::new(),
        }
    }

    /// The class of the objects that have a shape. `None` for a plain value or an unbound class.
    pub fn class_of(&self, shape: &WireShape) -> Option<usize> {
        let WireShape::Object { implementation: Some(implementation) } = shape else { return None };
        self.binding.classes.iter().position(|class| class.implementation == *implementation)
    }

    /// The type of a class's objects, if the class has no defining creation to infer it from.
    pub fn type_without_creation(&self, class: usize) -> Option<String> {
        if self.defining_snippets().any(|creation| creation.class == class) {
            return None;
        }
        let bound = &self.binding.classes[class];
        Some(match &bound.type_name {
            Some(stated) => stated.clone(),
            None if bound.has_objects => self.class_name(class),
            // A module of functions is no type and has no objects, so any common type will do.
            None => "bool".to_owned(),
        })
    }

    /// The snippets of the defining creations, in their order.
    pub fn defining_snippets(&self) -> impl Iterator<Item = &Snippet> {
        self.defining_creations.iter().map(|&position| &self.snippets[position])
    }

    /// How many of the leading defining creations a trial of a snippet needs, for their types.
    ///
    /// A creation that takes no object of the class that it creates can define that class itself.
    /// It then needs only the classes before that one. Any other snippet needs them all.
    pub fn creations_needed_by(&self, snippet: &Snippet) -> usize {
        let takes_same_class =
            snippet.parameter_classes.iter().any(|classes| classes.contains(&snippet.class));
        if snippet.definition.role != DefinitionRole::Create || takes_same_class {
            return self.defining_creations.len();
        }
        self.defining_snippets().take_while(|creation| creation.class != snippet.class).count()
    }
}

fn snippets(model: &Model, config: &Config, binding: &Binding) -> Vec<Snippet> {
    let spec = model.spec;
    let offer = config.offer(spec);
    let position_of =
        |class: ClassId| binding.classes.iter().position(|bound| bound.class == class);

    let mut snippets = Vec::new();
    for definition in &binding.definitions {
        snippets.push(Snippet {
            definition: definition.value.clone(),
            class: 0,
            parameter_classes: Vec::new(),
            observes: false,
            passing: Vec::new(),
        });
    }
    for fixture in binding.fixtures() {
        snippets[fixture.definition].class = position_of(fixture.class).unwrap_or_default();
    }
    for (&id, bound) in &binding.methods {
        let method = &spec.methods[id];
        let classes_of = |position: usize| match bound.crossings[position] {
            Crossing::Object(_) => {
                let offered = offer.classes_for(spec, method.parameters[position]);
                offered.into_iter().filter_map(position_of).collect()
            }
            _ => Vec::new(),
        };
        let inputs = (0..bound.results.len()).filter(|&position| !bound.results[position]);

        let snippet = &mut snippets[bound.definition];
        snippet.class = position_of(method.class).unwrap_or_default();
        snippet.parameter_classes = inputs.map(classes_of).collect();
        snippet.observes = method.kind != MethodKind::Destruction
            && !method.only_refuses()
            && is_observer(spec, id);
    }
    snippets
}

/// Chooses and orders [`DriverPlan::defining_creations`].
fn defining_creations(snippets: &[Snippet]) -> Vec<usize> {
    let mut chosen: Vec<usize> = Vec::new();
    loop {
        let has_type = |class: &usize| chosen.iter().any(|&index| snippets[index].class == *class);
        let creates_new_class = |snippet: &Snippet| {
            snippet.definition.role == DefinitionRole::Create && !has_type(&snippet.class)
        };
        let is_ready = |snippet: &Snippet| {
            creates_new_class(snippet) && snippet.parameter_classes.iter().flatten().all(has_type)
        };
        // In a cycle no creation is ready, so the first is taken as it is.
        let ready = snippets.iter().position(is_ready);
        match ready.or_else(|| snippets.iter().position(creates_new_class)) {
            Some(next) => chosen.push(next),
            None => return chosen,
        }
    }
}
