//! Faults of inheritance that show in how fields are defined and used, after Offutt and others, *A fault model for
//! subtype inheritance and polymorphism*. Where code cannot be followed, nothing is reported.

mod construction;
mod overriding;
mod type_use;

use std::collections::HashSet;

use crate::flow::{Flows, Routine, Slot, Summary};
use crate::outline::{Place, Role};

pub struct Anomaly {
    /// `type-use`, `state-definition`, `hidden-variable`, `construction` or `visibility`
    pub kind: &'static str,
    pub class: String,
    pub field: String,
    pub message: String,
    /// Each with what happens there.
    pub places: Vec<(Place, String)>,
    /// Source that would show it, with the parameters' names for arguments.
    pub calls: Vec<String>,
}

/// Looks at one class.
struct Search<'f, 'o, 'a> {
    flows: &'f Flows<'o, 'a>,
    class: usize,
}

impl<'a> Search<'_, '_, 'a> {
    fn name(&self) -> &str {
        &self.flows.outline.classes[self.class].name
    }

    fn among<'i>(
        &self,
        accesses: impl IntoIterator<Item = &'i usize>,
        slot: Slot,
    ) -> Option<usize> {
        accesses.into_iter().copied().find(|&at| self.flows.accesses[at].slot == slot)
    }

    /// A definition of a field that gives it a value, at any point of a call.
    fn definition(&self, summary: &Summary, slot: Slot) -> Option<usize> {
        self.among(
            summary.accesses.iter().filter(|&&at| self.flows.accesses[at].gives_value()),
            slot,
        )
    }

    /// A method that uses what earlier calls have left in a field, with that use. One that changes nothing comes first.
    fn reader(&self, slot: Slot, is_fit: impl Fn(usize) -> bool) -> Option<(usize, usize)> {
        let read = |method| {
            Some((method, self.among(&self.flows.summary(self.class, method).exposed, slot)?))
        };
        let readers =
            self.flows.entries(self.class).into_iter().filter(|&it| is_fit(it)).filter_map(read);
        readers.min_by_key(|&(method, _)| self.flows.summary(self.class, method).last.len())
    }

    fn at_access(&self, access: usize) -> (Place, String) {
        let own = &self.flows.accesses[access];
        let verb = if own.is_definition { "sets" } else { "reads" };
        (
            self.flows.place(access),
            format!("`{}` {verb} `{}`", self.flows.member(access), own.slot.name),
        )
    }

    fn at_method(&self, method: usize, what: &str) -> (Place, String) {
        let (outline, own) = (self.flows.outline, &self.flows.outline.methods[method]);
        let line = own
            .node
            .field("definition")
            .unwrap_or(own.node)
            .field("name")
            .unwrap_or(own.node)
            .line();
        (Place { file: own.file, line }, format!("`{}` {what}", outline.qualified(method)))
    }

    /// Makes an object, with the constructor if that comes first, and calls the methods.
    fn calls(&self, routines: &[Routine]) -> Vec<String> {
        let outline = self.flows.outline;
        let constructors = self.flows.constructors(self.class);
        let names = |at: Routine| -> Vec<String> {
            if let Some(method) = outline.methods.get(at) {
                return method.parameters.iter().map(|it| it.name.to_owned()).collect();
            }
            let mut fields = outline.generated(at - outline.methods.len());
            fields.sort_by_key(|it| it.is_keyword);
            let required = fields
                .iter()
                .filter(|it| it.is_required)
                .map(|it| (it.field.variable.name, it.is_keyword));
            required
                .map(
                    |(name, is_keyword)| {
                        if is_keyword { format!("{name}={name}") } else { name.into() }
                    },
                )
                .collect()
        };
        let constructor = routines
            .first()
            .filter(|it| constructors.contains(it))
            .or(constructors.iter().min_by_key(|&&it| names(it).len()));
        let arguments = constructor.map(|&it| names(it).join(", ")).unwrap_or_default();
        let creation = format!(
            "o = {}{}({arguments})",
            if outline.is_java() { "new " } else { "" },
            self.name()
        );
        let call = |&at: &Routine| match (outline.methods[at].role, outline.methods[at].name) {
            (Role::Getter, name) => format!("o.{name}"),
            (Role::Setter, name) => format!("o.{name} = value"),
            (_, name) => format!("o.{name}({})", names(at).join(", ")),
        };
        std::iter::once(creation)
            .chain(routines.iter().filter(|it| !constructors.contains(it)).map(call))
            .collect()
    }

    fn anomaly(
        &self,
        kind: &'static str,
        slot: Slot,
        message: String,
        places: Vec<(Place, String)>,
        routines: &[Routine],
    ) -> Anomaly {
        Anomaly {
            kind,
            class: self.name().into(),
            field: slot.name.into(),
            message,
            places,
            calls: self.calls(routines),
        }
    }
}

pub(crate) fn all(flows: &Flows) -> Vec<Anomaly> {
    let mut found = Vec::new();
    for class in flows.subjects().filter(|&class| !flows.outline.ancestors(class).is_empty()) {
        let search = Search { flows, class };
        found.extend(search.hidden_variables());
        found.extend(search.undefined_state());
        found.extend(search.early_uses());
        found.extend(search.bypasses());
    }
    found.extend(type_use::at_clients(flows));
    let mut seen = HashSet::new();
    found.retain(|own| seen.insert((own.kind, own.class.clone(), own.places[0].0.clone())));
    found
}
