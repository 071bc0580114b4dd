//! Which classes a purpose is about, and the objects that its tests may use.

use pertinent_analysis::{Offer, Participants, statics_behind, types_within};
use pertinent_spec::{ClassId, MethodId, MethodKind, Shape, SortId, Spec};

use super::Aim;
use super::aim::Receiver;
use crate::Options;

/// The classes of the focus that a purpose has the most patterns for, or else those of any class.
pub(super) fn subjects(spec: &Spec, options: &Options, aim: &Aim) -> Vec<ClassId> {
    let count = |class: ClassId| {
        aim.readings
            .iter()
            .filter(|own| own.iter().any(|own| spec.methods[own.method].class == class))
            .count()
    };
    let mut classes = options.focus.clone();
    classes.retain(|&class| spec.classes[class].data_type.is_none());
    let most = classes.iter().map(|&class| count(class)).max().unwrap_or(0);
    classes.retain(|&class| count(class) == most);
    classes.extend(
        aim.all().map(|own| spec.methods[own.method].class).take(usize::from(classes.is_empty())),
    );
    classes
}

/// The participants of a class, with whatever else the purpose calls, and with as many objects as it names or creates.
pub(super) fn participants(
    spec: &Spec,
    options: &Options,
    aim: &Aim,
    focus: ClassId,
) -> Participants {
    // A purpose may be within reach of only one subtype, however alike they look.
    let offer = Offer { all_subtypes: true, alike: Vec::new(), ..options.offer.clone() };
    let (mut participants, class_of) =
        (Participants::of(spec, focus, &offer), |method: MethodId| spec.methods[method].class);
    for readings in &aim.readings {
        if let Some(first) = readings.first().filter(|_| {
            readings.iter().all(|own| participants.part(class_of(own.method)).is_none())
        }) {
            participants.join(Participants::of(spec, class_of(first.method), &offer));
        }
        for own in readings {
            if let Receiver::Static(object) = own.receiver
                && options.offer.objects.contains(&object)
                && participants.statics.iter().all(|&(other, _)| other != object)
            {
                participants.statics.push((object, class_of(own.method)));
            }
        }
    }
    // What a static object does may depend on any class that calls it.
    let is_shared =
        |object: &_| aim.all().any(|own| spec.objects[*object].class == class_of(own.method));
    for &class in &offer.classes {
        if participants.part(class).is_none()
            && statics_behind(spec, spec.callable(class)).iter().any(is_shared)
        {
            participants.join(Participants::of(spec, class, &offer));
        }
    }
    for part in &mut participants.parts {
        let own = || aim.all().filter(|own| class_of(own.method) == part.class);
        let is_named = |&&variable: &&usize| {
            own().any(|own| matches!(own.receiver, Receiver::Variable(at) if at == variable))
        };
        let is_creation = |pattern: usize| {
            let creates = |method: MethodId| {
                spec.methods[method].kind == MethodKind::Creation && class_of(method) == part.class
            };
            aim.readings[pattern]
                .iter()
                .all(|own| creates(own.method) || class_of(own.method) != part.class)
                && aim.readings[pattern].iter().any(|own| creates(own.method) && !own.refused)
        };
        // A refused creation needs room too.
        let refusals = usize::from(
            own().any(|own| own.refused && spec.methods[own.method].kind == MethodKind::Creation),
        );
        let needed = aim
            .receivers
            .iter()
            .filter(is_named)
            .count()
            .max(aim.purpose.fewest(is_creation).unwrap_or(0));
        part.most = part.most.max(needed + refusals);
    }
    participants
}

/// The same participants with more of the objects that its methods take, if a test could make use of more.
pub(super) fn crowded(
    spec: &Spec,
    participants: &Participants,
    more: usize,
) -> Option<Participants> {
    let methods = participants
        .parts
        .iter()
        .flat_map(|part| spec.callable(part.class))
        .map(|method| &spec.methods[method]);
    let parameters = methods.flat_map(|method| {
        // An object is created once, so only a collection can bring it many.
        let is_once = |sort: SortId| {
            method.kind == MethodKind::Creation
                && matches!(spec.sorts[sort].shape, Shape::Object(_))
        };
        method.parameters.iter().copied().filter(move |&sort| !is_once(sort))
    });
    let offer = Offer { all_subtypes: true, ..Offer::everything(spec) };
    let types = types_within(spec, &parameters.collect::<Vec<_>>());
    let passed: Vec<ClassId> =
        types.into_iter().flat_map(|sort| offer.classes_for(spec, sort)).collect();
    let (mut wider, mut is_wider) = (participants.clone(), false);
    for part in wider
        .parts
        .iter_mut()
        .filter(|part| passed.contains(&part.class) && !part.creations.is_empty())
    {
        (part.most, is_wider) = (part.most + more, true);
    }
    is_wider.then_some(wider)
}
