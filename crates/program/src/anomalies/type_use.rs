//! `type-use`: a subclass only adds methods, and one that it inherits changes the state that those rely on.

use super::{Anomaly, Search};
use crate::flow::{Call, Flows, Slot};
use crate::java::has;
use crate::outline::{Invocation, Place};
use crate::tree::Node;

impl Search<'_, '_, '_> {
    fn is_added(&self, method: usize) -> bool {
        self.flows.outline.methods[method].class == Some(self.class)
            && self.flows.outline.overridden(method).is_none()
    }

    /// The subclass keeps a field of its own in step with an inherited one, and an inherited method changes only that.
    fn bypass(&self, inherited: usize, change: usize) -> Option<Anomaly> {
        let (flows, outline, theirs) =
            (self.flows, self.flows.outline, self.flows.accesses[change].slot);
        let (summary, of) =
            (flows.summary(self.class, inherited), |method| flows.summary(self.class, method));
        let own = flows
            .entries(self.class)
            .into_iter()
            .filter(|&it| outline.methods[it].class == Some(self.class));
        let writers: Vec<usize> =
            own.filter(|&it| self.definition(&of(it), theirs).is_some()).collect();
        let keeper = *writers
            .first()
            .filter(|_| !summary.is_opaque && writers.iter().all(|&it| self.is_added(it)))?;
        // One that only resets the two does not tie them together.
        self.among(&of(keeper).exposed, theirs)?;
        let is_kept = |&slot: &Slot| {
            flows.accesses.iter().all(|it| it.slot != slot || it.class == self.class)
                && writers.iter().all(|&it| self.definition(&of(it), slot).is_some())
                && self.among(&summary.accesses, slot).is_none()
        };
        of(keeper).last.iter().map(|&at| flows.accesses[at].slot).filter(is_kept).find_map(|ours| {
            // A count of calls says nothing about the inherited state, unless the two are read in one statement.
            let is_relying = |&used: &usize| {
                let together = |it: usize| {
                    of(it).exposed.iter().any(|&other| {
                        flows.accesses[other].slot == theirs
                            && flows.place(other) == flows.place(used)
                    })
                };
                let calls_up = |it: usize| {
                    of(it).calls.iter().any(|&(call, callee)| {
                        flows.calls[call].node.line() == flows.place(used).line
                            && self.among(&of(callee).exposed, theirs).is_some()
                    })
                };
                flows.accesses[used].slot == ours
                    && flows.accesses[used].method.is_some_and(|it| together(it) || calls_up(it))
            };
            let mut readers = flows
                .entries(self.class)
                .into_iter()
                .filter(|&it| self.is_added(it) && it != keeper);
            let (reader, used) = readers
                .find_map(|it| Some((it, *of(it).exposed.iter().find(|used| is_relying(used))?)))?;
            let message = format!(
                "`{}` keeps `{}` in step with `{}`, but the inherited `{}` changes only `{}`",
                self.name(),
                ours.name,
                theirs.name,
                outline.qualified(inherited),
                theirs.name
            );
            let places = vec![
                self.at_access(used),
                self.at_access(self.definition(&of(keeper), ours)?),
                self.at_access(change),
            ];
            Some(self.anomaly("type-use", theirs, message, places, &[keeper, inherited, reader]))
        })
    }

    pub(super) fn bypasses(&self) -> Vec<Anomaly> {
        let outline = self.flows.outline;
        let is_open = |&at: &usize| {
            outline.methods[at].class != Some(self.class)
                && !has(outline.methods[at].node, "protected")
        };
        let bypass = |method| {
            self.flows
                .summary(self.class, method)
                .last
                .iter()
                .find_map(|&change| self.bypass(method, change))
        };
        self.flows.entries(self.class).into_iter().filter(is_open).filter_map(bypass).collect()
    }

    /// A client calls an added method, then an inherited one by way of the parent's type, then an added one.
    fn interleaved(&self, [before, between, after]: [&Call; 3]) -> Option<Anomaly> {
        let flows = self.flows;
        let only =
            |call| <[usize; 1]>::try_from(flows.callees(self.class, call)).ok().map(|[only]| only);
        let [first, second, third] = [only(before)?, only(between)?, only(after)?];
        if !self.is_added(first)
            || !self.is_added(third)
            || flows.outline.methods[second].class == Some(self.class)
        {
            return None;
        }
        let [made, changed, read] = [first, second, third].map(|it| flows.summary(self.class, it));
        let (change, used) = changed.last.iter().find_map(|&change| {
            let slot = flows.accesses[change].slot;
            self.among(&made.last, slot)
                .and(self.among(&read.exposed, slot))
                .map(|used| (change, used))
        })?;
        let slot = flows.accesses[change].slot;
        let message = format!(
            "between `{}` and `{}`, a `{}` is used as its parent, and `{}` changes the `{}` that they share",
            before.name,
            after.name,
            self.name(),
            flows.outline.qualified(second),
            slot.name
        );
        let client = between.method?;
        let place = Place { file: flows.outline.methods[client].file, line: between.node.line() };
        let misuse =
            (place, format!("`{}` calls `{}`", flows.outline.qualified(client), between.name));
        Some(self.anomaly(
            "type-use",
            slot,
            message,
            vec![misuse, self.at_access(change), self.at_access(used)],
            &[first, second, third],
        ))
    }
}

/// The variables that are handed an object under an ancestor's type, each with its method and where that happens.
fn views<'a>(
    flows: &Flows<'_, 'a>,
    method: usize,
    name: &str,
    class: usize,
) -> Vec<((usize, &'a str), usize)> {
    let (outline, own) = (flows.outline, &flows.outline.methods[method]);
    let aliases = own
        .locals
        .iter()
        .filter_map(|local| Some((method, local, local.value.filter(|it| it.text() == name)?)));
    let passed = own
        .body
        .map(Node::descendants)
        .unwrap_or_default()
        .into_iter()
        .filter_map(Invocation::of)
        .filter_map(|call| {
            let (at, [callee]) = (
                call.arguments.iter().position(|it| it.text() == name)?,
                &outline.namesakes.get(call.name.text())?[..],
            ) else {
                return None;
            };
            Some((*callee, outline.methods[*callee].parameters.get(at)?, call.arguments[at]))
        });
    let is_wider = |holder: usize, variable| {
        outline
            .class_of(&outline.methods[holder], variable)
            .is_some_and(|it| outline.ancestors(class).contains(&it))
    };
    let all = aliases.chain(passed).filter(|&(holder, variable, _)| is_wider(holder, variable));
    all.map(|(holder, variable, node)| ((holder, variable.name), node.range().start)).collect()
}

pub fn at_clients(flows: &Flows) -> Vec<Anomaly> {
    let (outline, sends, mut found) = (flows.outline, flows.sends(), Vec::new());
    for (&(method, name), calls) in sends.iter().filter(|(_, calls)| calls.len() > 1) {
        let own = &outline.methods[method];
        let variable =
            Invocation::of(calls[0].node).and_then(|it| outline.variable(own, it.receiver?));
        let Some(class) = variable
            .and_then(|it| outline.class_of(own, it))
            .filter(|_| outline.is_wanted(own.file, own.node))
        else {
            continue;
        };
        let search = Search { flows, class };
        for (view, handed) in views(flows, method, name, class) {
            for &between in sends.get(&view).into_iter().flatten() {
                let at = if view.0 == method { between.node.range().start } else { handed };
                let (before, after) =
                    calls.split_at(calls.partition_point(|it| it.node.range().start < at));
                let mut around = before
                    .iter()
                    .flat_map(|&first| after.iter().map(move |&last| [first, between, last]));
                found.extend(around.find_map(|calls| search.interleaved(calls)));
            }
        }
    }
    found
}
