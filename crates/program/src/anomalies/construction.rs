//! `construction`: an ancestor's constructor calls an override, which uses a field that is only set later.

use super::{Anomaly, Search};
use crate::flow::{Routine, Target};
use crate::outline::Place;
use crate::tree::{Node, among, last_name};

/// Does a method allow for a field that has no value yet?
fn is_guarded(body: Node, name: &str) -> bool {
    let is_field = |it: &Node| last_name(it.text()) == name;
    body.descendants().into_iter().any(|node| {
        let parts = node.children();
        let is_flag = among("if_statement ternary_expression", node.kind())
            && node.field("condition").is_some_and(|it| {
                last_name(it.text().trim_matches(['(', ')', '!'])) == name
                    && it.kind() == "parenthesized_expression"
            });
        is_flag
            || (node.kind() == "binary_expression"
                && parts.iter().any(is_field)
                && parts.iter().any(|it| it.kind() == "null_literal"))
            || (node.kind() == "except_clause" && node.text().contains("AttributeError"))
    })
}

impl Search<'_, '_, '_> {
    fn early_use(&self, constructor: Routine, used: usize) -> Option<Anomaly> {
        let (flows, outline, summary) =
            (self.flows, self.flows.outline, self.flows.summary(self.class, constructor));
        let (slot, user) = (flows.accesses[used].slot, flows.accesses[used].method?);
        let definition = self.among(
            summary.last.iter().filter(|&&at| {
                flows.accesses[at].class == self.class && flows.accesses[at].gives_value()
            }),
            slot,
        )?;
        let field = outline
            .field(
                slot.owner
                    .map_or(outline.classes[self.class].lineage.clone(), |it| vec![it])
                    .as_slice(),
                slot.name,
            )
            .map(|at| &outline.fields[at]);
        // Java copies a constant to where it is used, and Python falls back on the class's attribute.
        let has_value = field.is_some_and(|it| {
            outline.has_class_value(it)
                || it.is_constant()
                || (it.is_final
                    && it.variable.value.is_some_and(|value| {
                        value.kind().ends_with("_literal") || among("true false", value.kind())
                    }))
        });
        if has_value
            || (summary.is_opaque && !outline.is_java())
            || is_guarded(outline.methods[user].body?, slot.name)
        {
            return None;
        }
        let &(call, callee) = summary.calls.iter().find(|&&(call, callee)| {
            let (call, below) =
                (&flows.calls[call], outline.methods.get(callee).and_then(|it| it.class));
            let goes_down = call
                .class
                .zip(below)
                .is_some_and(|(above, below)| above != below && outline.is_a(below, above));
            call.target == Target::This
                && goes_down
                && flows.summary(self.class, callee).unset.contains(&used)
        })?;
        let (call, above) = (&flows.calls[call], &outline.classes[flows.calls[call].class?]);
        let message = format!(
            "the constructor of `{}` calls `{}`, which reads `{}` before `{}` has set it",
            above.name,
            outline.qualified(callee),
            slot.name,
            self.name()
        );
        let early = (
            Place { file: above.file, line: call.node.line() },
            format!("`{}` calls `{}`", above.name, call.name),
        );
        Some(self.anomaly(
            "construction",
            slot,
            message,
            vec![self.at_access(used), early, self.at_access(definition)],
            &[constructor],
        ))
    }

    pub(super) fn early_uses(&self) -> Vec<Anomaly> {
        let unset = |constructor| {
            self.flows
                .summary(self.class, constructor)
                .unset
                .clone()
                .into_iter()
                .map(move |used| (constructor, used))
        };
        self.flows
            .constructors(self.class)
            .into_iter()
            .flat_map(unset)
            .filter_map(|(constructor, used)| self.early_use(constructor, used))
            .collect()
    }
}
