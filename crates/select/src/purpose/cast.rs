//! Which classes a purpose is about, and the objects that its tests may use.

use pertinent_analysis::Cast;
use pertinent_spec::{ClassId, MethodId, MethodKind, Spec};

use super::Aim;
use super::aim::Receiver;
use crate::Options;

/// The classes of the focus that a purpose has the most patterns for, or else those of any class.
pub(super) fn subjects(spec: &Spec, options: &Options, aim: &Aim) -> Vec<ClassId> {
    let count = |class: ClassId| {
        aim.readings.iter().filter(|own| own.iter().any(|own| spec.methods[own.method].class == class)).count()
    };
    let mut classes = options.focus.clone();
    classes.retain(|&class| spec.classes[class].data_type.is_none());
    let most = classes.iter().map(|&class| count(class)).max().unwrap_or(0);
    classes.retain(|&class| count(class) == most);
    classes.extend(aim.all().map(|own| spec.methods[own.method].class).take(usize::from(classes.is_empty())));
    classes
}

/// The cast of a class, with whatever else the purpose calls, and with as many objects as it names or creates.
pub(super) fn cast(spec: &Spec, options: &Options, aim: &Aim, focus: ClassId) -> Cast {
    let (mut cast, class_of) = (Cast::of(spec, focus, &options.offer), |method: MethodId| spec.methods[method].class);
    for readings in &aim.readings {
        if let Some(first) =
            readings.first().filter(|_| readings.iter().all(|own| cast.part(class_of(own.method)).is_none()))
        {
            cast.join(Cast::of(spec, class_of(first.method), &options.offer));
        }
        for own in readings {
            if let Receiver::Static(object) = own.receiver
                && options.offer.objects.contains(&object)
                && cast.statics.iter().all(|&(other, _)| other != object)
            {
                cast.statics.push((object, class_of(own.method)));
            }
        }
    }
    for part in &mut cast.parts {
        let own = || aim.all().filter(|own| class_of(own.method) == part.class);
        let is_named =
            |&&variable: &&usize| own().any(|own| matches!(own.receiver, Receiver::Variable(at) if at == variable));
        let is_creation = |pattern: usize| {
            let creates =
                |method: MethodId| spec.methods[method].kind == MethodKind::Creation && class_of(method) == part.class;
            aim.readings[pattern].iter().all(|own| creates(own.method) || class_of(own.method) != part.class)
                && aim.readings[pattern].iter().any(|own| creates(own.method) && !own.refused)
        };
        // A refused creation needs room too.
        let refusals =
            usize::from(own().any(|own| own.refused && spec.methods[own.method].kind == MethodKind::Creation));
        let needed = aim.receivers.iter().filter(is_named).count().max(aim.purpose.fewest(is_creation).unwrap_or(0));
        part.most = part.most.max(needed + refusals);
    }
    cast
}
