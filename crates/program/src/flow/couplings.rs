//! Coupling sequences, after Alexander and Offutt, *Criteria for testing polymorphic relationships*: two calls on one
//! variable in a method, of which the second can use what the first defined.

use std::collections::{BTreeMap, BTreeSet};

use super::{Call, Flows, Step, Target};
use crate::outline::{Invocation, Method, Role, Variable, created};
use crate::tree::{Node, among};

/// What Python's own types have. Calls of only these say nothing of an object's class.
const COMMON: &str = "add append clear close copy count discard extend format get index insert items join keys pop \
    read remove reverse setdefault sort split strip update values write";

pub struct Sequence {
    pub method: usize,
    pub calls: [usize; 2],
    /// The classes that the variable can hold.
    pub family: Vec<usize>,
    /// Each of those that couples the calls, with a last definition and a first use.
    pub paths: BTreeSet<(usize, usize, usize)>,
}

fn rebindings(steps: &[Step], name: &str) -> usize {
    let count = |step: &Step| match step {
        Step::Rebind(own) => usize::from(*own == name),
        Step::Either(ways) => ways.iter().map(|way| rebindings(way, name)).sum(),
        Step::Repeat(body, then) => rebindings(body, name) + rebindings(then, name),
        Step::Breakable(body) => rebindings(body, name),
        Step::Try { body, then, handlers, finally } => {
            handlers.iter().chain([body, then, finally]).map(|it| rebindings(it, name)).sum()
        }
        _ => 0,
    };
    steps.iter().map(count).sum()
}

impl<'a> Flows<'_, 'a> {
    /// A field of Python, as the constructor that assigns it has it.
    fn assigned(&self, method: &Method<'a>, field: Node) -> Option<(&Method<'a>, Variable<'a>)> {
        let outline = self.outline;
        let constructors = outline.classes[method.class?]
            .lineage
            .iter()
            .flat_map(|&class| outline.methods_of(class));
        constructors.filter(|(_, it)| it.role == Role::Constructor).find_map(|(_, constructor)| {
            let assignment = constructor
                .body?
                .descendants()
                .into_iter()
                .find(|it| it.kind() == "assignment" && it.text_of("left") == field.text())?;
            let (declared, value) = (assignment.field("type"), assignment.field("right"));
            let declared = declared.or_else(|| outline.variable(constructor, value?)?.declared);
            Some((constructor, Variable { name: "", declared, value, scope: 0..0 }))
        })
    }

    /// The classes of the objects that some calls on one variable can go to.
    pub fn family(&self, method: usize, name: &str, calls: &[&Call<'a>]) -> Vec<usize> {
        let (outline, own) = (self.outline, &self.outline.methods[method]);
        let Some(receiver) = Invocation::of(calls[0].node).and_then(|it| it.receiver) else {
            return Vec::new();
        };
        let known = outline
            .variable(own, receiver)
            .map(|it| (own, it.clone()))
            .or_else(|| self.assigned(own, receiver));
        let Some((holder, variable)) = known else { return Vec::new() };
        let is_fixed = own.locals.iter().any(|it| it.name == name)
            && rebindings(&self.routines[method], name) == 1;
        let made = variable
            .value
            .filter(|_| is_fixed)
            .and_then(created)
            .and_then(|it| outline.class_named(own.file, own.class, it));
        match (made, outline.class_of(holder, &variable)) {
            (Some(class), _) => vec![class],
            (_, Some(class)) if !outline.classes[class].is_protocol => outline.family(class),
            (_, class)
                if outline.is_java()
                    || (class.is_none()
                        && (variable.declared.is_some()
                            || calls.iter().all(|it| among(COMMON, it.name)))) =>
            {
                Vec::new()
            }
            _ => {
                let fits = |&class: &usize| {
                    !outline.classes[class].is_abstract
                        && calls.iter().all(|call| !self.callees(class, call).is_empty())
                };
                (0..outline.classes.len()).filter(fits).collect()
            }
        }
    }

    /// The calls on each variable of each method of the subject, in the order in which they are made.
    pub fn sends(&self) -> BTreeMap<(usize, &'a str), Vec<&Call<'a>>> {
        let mut all = BTreeMap::<_, Vec<_>>::new();
        for call in &self.calls {
            if let (Target::Variable(name), Some(method)) = (call.target, call.method) {
                all.entry((method, name)).or_default().push(call);
            }
        }
        all
    }

    pub fn sequences(&self) -> Vec<Sequence> {
        let mut found = Vec::new();
        for ((method, name), calls) in self.sends() {
            if !self.outline.is_wanted(self.outline.methods[method].file, calls[0].node) {
                continue;
            }
            let (family, mut sequences) =
                (self.family(method, name, &calls), BTreeMap::<_, BTreeSet<_>>::new());
            for &class in &family {
                for (first, second, definition, used) in self.coupled(method, name, class) {
                    sequences.entry([first, second]).or_default().insert((class, definition, used));
                }
            }
            found.extend(sequences.into_iter().map(|(calls, paths)| Sequence {
                method,
                calls,
                family: family.clone(),
                paths,
            }));
        }
        found.sort_by_key(|sequence| sequence.calls);
        found
    }
}
