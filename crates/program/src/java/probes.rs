//! Adds probes to Java source: calls of the class in `drivers/java/PertinentProbes.java` that
//! record what the code does. No line is added, so the compiler's messages keep their places.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::syntax::store_to;
use crate::coverage::{ProbePlan, Rewriter};
use crate::flow::AccessTime;
use crate::tree::SyntaxNode;

const RUNTIME_SOURCE: &str =
    include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../drivers/java/PertinentProbes.java"));

const RUNTIME_CLASS: &str = "PertinentProbes";

/// The local variable whose object stands for one run of a method.
const FRAME: &str = "pertinent$frame";

/// Adds the probes, and gives the path and the source of the runtime.
pub fn add<'h>(plan: &ProbePlan<'_, 'h>, rewriter: &mut Rewriter<'h>) -> (PathBuf, String) {
    // The runtime goes beside a file of the subject. That file should be in a package, since no
    // code in a package can name a class that is in none.
    let subject = plan.flows.index.subject_texts().map(|(_, text)| &text.file);
    let Some(neighbour) = subject.min_by_key(|file| file.module.package.is_empty()) else {
        return Default::default();
    };
    let package = &neighbour.module.package;
    let (runtime, package_line) = if package.is_empty() {
        (RUNTIME_CLASS.to_owned(), String::new())
    } else {
        (format!("{package}.{RUNTIME_CLASS}"), format!("package {package};"))
    };

    let mut writer = ProbeWriter { plan, rewriter, runtime: &runtime };
    writer.probe_accesses();
    writer.probe_coupled_calls();
    writer.probe_exception_sites();
    writer.add_frames();

    let source = RUNTIME_SOURCE
        .replace("package pertinent.driver;", &package_line)
        .replace("\"FOLDER\"", &plan.quoted_folder());
    (neighbour.path.with_file_name(format!("{RUNTIME_CLASS}.java")), source)
}

struct ProbeWriter<'w, 'h> {
    plan: &'w ProbePlan<'w, 'h>,
    rewriter: &'w mut Rewriter<'h>,
    /// The full name of the runtime's class.
    runtime: &'w str,
}

impl<'h> ProbeWriter<'_, 'h> {
    /// Has a probe run once an expression has its value, and keeps that value.
    fn after_expression(&mut self, file: usize, expression: SyntaxNode<'h>, probe: &str) {
        let before = format!("{}.pass(", self.runtime);
        self.rewriter.wrap(file, expression, &before, &format!(", {probe})"));
    }

    fn probe_accesses(&mut self) {
        for probed in self.plan.accesses() {
            let file = probed.access.class.file_position();
            let node = probed.access.node;
            let open_call = format!("{}.{}", self.runtime, probed.open_call);
            let probe = format!("{open_call}this)");

            match probed.access.time {
                // The probe goes in an initialiser block after the declaration.
                AccessTime::Declared { declaration, .. } => {
                    self.rewriter.wrap(file, declaration, "", &format!(" {{ {probe}; }}"));
                }
                AccessTime::After(store) => self.after_expression(file, store, &probe),
                AccessTime::WithReceiver if store_to(node).is_none() => {
                    self.after_expression(file, node, &probe);
                }
                // What is stored to must stay a field, so the probe stands for its object.
                AccessTime::WithReceiver => match node.field("object") {
                    None => self.rewriter.wrap(file, node, &format!("{probe}."), ""),
                    Some(object) if object.is("super") => {}
                    Some(object) => self.rewriter.wrap(file, object, &open_call, ")"),
                },
                AccessTime::Generated => {}
            }
        }
    }

    /// Marks where each call of a coupling sequence begins and ends.
    fn probe_coupled_calls(&mut self) {
        let runtime = self.runtime;
        for (id, file) in self.plan.coupled_calls() {
            let call = &self.plan.flows.calls[id];
            let Some(receiver) = call.receiver() else { continue };
            self.rewriter.wrap(file, receiver, &format!("{runtime}.send({FRAME}, {id}, "), ")");

            // A call that stands alone may have no value to pass through a probe.
            let end_probe = format!("{runtime}.sent({FRAME}, {id})");
            let Some(parent) = call.node.parent() else { continue };
            match parent.kind() {
                // The statement of a `case .. ->` may be its value, which a block would lose.
                "expression_statement" if parent.parent_kind() == "switch_rule" => {}
                "expression_statement" => {
                    self.rewriter.wrap(file, parent, "{ ", &format!(" {end_probe}; }}"));
                }
                "for_statement" if call.node.field_name() != "condition" => {}
                _ => self.after_expression(file, call.node, &end_probe),
            }
        }
    }

    fn probe_exception_sites(&mut self) {
        for (number, site) in self.plan.exception_sites.iter().enumerate() {
            let statement = site.node.part("block").unwrap_or(site.node);
            let before = format!("{{ {}.reach({number}); ", self.runtime);
            self.rewriter.wrap(site.file, statement, &before, " }");
        }
    }

    /// Declares [`FRAME`] in each method that has a coupling sequence, and reports its end.
    fn add_frames(&mut self) {
        let sequences = self.plan.sequences.iter();
        let methods: BTreeSet<_> = sequences.map(|sequence| sequence.variable.method).collect();
        let opening = format!("Object {FRAME} = new Object(); try {{ ");
        let closing = format!(" }} finally {{ {}.leave({FRAME}); }}", self.runtime);

        for method in methods {
            // A call of `super(..)` or `this(..)` must stay outside the `try`.
            let mut statements = method.statements();
            statements.retain(|statement| !statement.is("explicit_constructor_invocation"));
            if let (Some(&first), Some(&last)) = (statements.first(), statements.last()) {
                self.rewriter.wrap(method.file_position, first, &opening, "");
                self.rewriter.wrap(method.file_position, last, "", &closing);
            }
        }
    }
}
