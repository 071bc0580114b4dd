//! Works out which classes a purpose is about, and which objects its tests may use.

use pertinent_analysis::{Participants, TestScope, statics_behind, types_within};
use pertinent_spec::{ClassId, MethodKind, SortShape, Spec};

use super::ClassPurpose;
use super::class_purpose::{CallPattern, Receiver};
use crate::SelectionOptions;

fn class_of(spec: &Spec, pattern: &CallPattern) -> ClassId {
    spec.methods[pattern.method].class
}

fn creates(spec: &Spec, pattern: &CallPattern) -> bool {
    spec.methods[pattern.method].kind == MethodKind::Creation
}

/// The classes of the focus that most of a purpose's patterns fit. If the focus has no class, it is
/// the first class that a pattern fits.
pub(super) fn classes_concerned(
    spec: &Spec,
    options: &SelectionOptions,
    purpose: &ClassPurpose,
) -> Vec<ClassId> {
    let patterns_fitting = |class: ClassId| {
        let fits = |pattern: &CallPattern| class_of(spec, pattern) == class;
        purpose.call_patterns.iter().filter(|fitting| fitting.iter().any(fits)).count()
    };

    let mut classes = options.focus.clone();
    classes.retain(|&class| spec.classes[class].data_type.is_none());
    match classes.iter().map(|&class| patterns_fitting(class)).max() {
        Some(most) => classes.retain(|&class| patterns_fitting(class) == most),
        None => classes.extend(purpose.all_patterns().next().map(|first| class_of(spec, first))),
    }
    classes
}

/// The participants in the tests of a class, together with whatever else the purpose calls, and
/// with room for as many objects as it names or creates.
pub(super) fn participants_for(
    spec: &Spec,
    options: &SelectionOptions,
    purpose: &ClassPurpose,
    focus: ClassId,
) -> Participants {
    // A purpose may be within reach of only one subtype, however alike they look.
    let scope =
        TestScope { all_subtypes: true, unchanged_subtypes: Vec::new(), ..options.scope.clone() };
    let mut participants = Participants::of(spec, focus, &scope);

    for fitting in &purpose.call_patterns {
        let takes_part = |pattern| participants.for_class(class_of(spec, pattern)).is_some();
        if let Some(first) = fitting.first()
            && !fitting.iter().any(takes_part)
        {
            participants.join(Participants::of(spec, class_of(spec, first), &scope));
        }
        for pattern in fitting {
            if let Receiver::Static(object) = pattern.receiver
                && scope.objects.contains(&object)
                && participants.statics.iter().all(|&(known, _)| known != object)
            {
                participants.statics.push((object, class_of(spec, pattern)));
            }
        }
    }

    // What a static object does may depend on any class that calls it.
    let named_classes: Vec<ClassId> =
        purpose.all_patterns().map(|pattern| class_of(spec, pattern)).collect();
    for &class in &scope.classes {
        if participants.for_class(class).is_some() {
            continue;
        }
        let statics = statics_behind(spec, spec.callable(class));
        if statics.iter().any(|&object| named_classes.contains(&spec.objects[object].class)) {
            participants.join(Participants::of(spec, class, &scope));
        }
    }

    for participant in &mut participants.classes {
        let needed = objects_needed(spec, purpose, participant.class);
        participant.most_objects = participant.most_objects.max(needed);
    }
    participants
}

/// How many objects of a class a test must be able to create, by the look of a purpose.
fn objects_needed(spec: &Spec, purpose: &ClassPurpose, class: ClassId) -> usize {
    let is_of_class = |pattern: &&CallPattern| class_of(spec, pattern) == class;
    let patterns = || purpose.all_patterns().filter(is_of_class);

    let is_receiver = |&&variable: &&usize| {
        patterns().any(|pattern| pattern.receiver == Receiver::Variable(variable))
    };
    let named = purpose.receivers.iter().filter(is_receiver).count();

    let must_create = |index: usize| {
        let fitting = || purpose.call_patterns[index].iter().filter(is_of_class);
        fitting().all(|pattern| creates(spec, pattern)) && fitting().any(|pattern| !pattern.refused)
    };
    let created = purpose.automaton.fewest(must_create).unwrap_or(0);

    // A creation is only tried while there is room for its object, even if it is to be refused.
    let has_refused_creation = patterns().any(|pattern| pattern.refused && creates(spec, pattern));
    if has_refused_creation { named.max(created) + 1 } else { named.max(created) }
}

/// The participants with room for some `further` objects of each class that their methods take.
/// `None` if no test could make use of more objects.
pub(super) fn with_more_objects(
    spec: &Spec,
    participants: &Participants,
    further: usize,
) -> Option<Participants> {
    let mut parameters = Vec::new();
    for participant in &participants.classes {
        for method in spec.callable(participant.class).map(|method| &spec.methods[method]) {
            for &sort in &method.parameters {
                // An object is created once, so only a collection can bring it many objects.
                let is_one_object = matches!(spec.sorts[sort].shape, SortShape::Object(_));
                if method.kind != MethodKind::Creation || !is_one_object {
                    parameters.push(sort);
                }
            }
        }
    }
    let scope = TestScope { all_subtypes: true, ..TestScope::everything(spec) };
    let types = types_within(spec, &parameters).into_iter();
    let passed: Vec<ClassId> = types.flat_map(|sort| scope.classes_for(spec, sort)).collect();

    let mut wider = participants.clone();
    let mut has_grown = false;
    for participant in &mut wider.classes {
        if passed.contains(&participant.class) && !participant.creations.is_empty() {
            participant.most_objects += further;
            has_grown = true;
        }
    }
    has_grown.then_some(wider)
}
