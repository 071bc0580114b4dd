//! Adds probes to Python source: calls of the module `drivers/python/probes.py` that record what
//! the code does.

use std::path::PathBuf;

use crate::coverage::{ProbePlan, Rewriter};
use crate::flow::AccessTime;
use crate::tree::SyntaxNode;

const RUNTIME_SOURCE: &str =
    include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../drivers/python/probes.py"));

/// The name that rewritten files import the runtime under. With one leading underscore, it is not
/// mangled inside a class, and `import *` does not pass it on.
const RUNTIME: &str = "_probes_";

/// Adds the probes, and gives the path and the source of the runtime.
pub fn add<'h>(plan: &ProbePlan<'_, 'h>, rewriter: &mut Rewriter<'h>) -> (PathBuf, String) {
    // `self.x` becomes `use(.., self).x`, which can still be assigned to.
    for probed in plan.accesses() {
        let access = probed.access;
        if let AccessTime::WithReceiver = access.time
            && let Some(object) = access.node.field("object")
        {
            let before = format!("{RUNTIME}.{}", probed.open_call);
            rewriter.wrap(access.class.file_position(), object, &before, ")");
        }
    }

    // `x.m()` becomes `sent(.., send(.., x).m())`, which marks where the call begins and ends.
    for (id, file) in plan.coupled_calls() {
        let call = &plan.flows.calls[id];
        if let Some(receiver) = call.receiver() {
            rewriter.wrap(file, receiver, &format!("{RUNTIME}.send({id}, "), ")");
            rewriter.wrap(file, call.node, &format!("{RUNTIME}.sent({id}, "), ")");
        }
    }

    for (number, site) in plan.exception_sites.iter().enumerate() {
        let first_in_handler = site.node.part("block").and_then(SyntaxNode::first_child);
        let statement = first_in_handler.unwrap_or(site.node);
        insert_before(rewriter, site.file, statement, &format!("{RUNTIME}.reach({number})"));
    }

    import_runtime(plan, rewriter);
    (plan.folder.join("pertinent_probes.py"), RUNTIME_SOURCE.to_owned())
}

/// Makes each file that has a probe import the runtime.
fn import_runtime<'h>(plan: &ProbePlan<'_, 'h>, rewriter: &mut Rewriter<'h>) {
    let import = format!(
        "__import__('sys').path.append({}); import pertinent_probes as {RUNTIME}",
        plan.quoted_folder()
    );
    let must_stay_first = |statement: &SyntaxNode| {
        statement.is("future_import_statement")
            || statement.first_child().is_some_and(|child| child.is("string"))
    };

    for file in rewriter.changed_files() {
        let statements = plan.flows.index.texts[file].file.tree.root().children();
        if let Some(first) = statements.into_iter().find(|statement| !must_stay_first(statement)) {
            insert_before(rewriter, file, first, &import);
        }
    }
}

/// Has a line of code run before a statement.
fn insert_before<'h>(
    rewriter: &mut Rewriter<'h>,
    file: usize,
    statement: SyntaxNode<'h>,
    line: &str,
) {
    let text = match statement.indentation() {
        // A byte-order mark must not be repeated on the next line.
        Some(indentation) => format!("{line}\n{}", indentation.trim_start_matches('\u{feff}')),
        None => format!("{line}; "),
    };
    rewriter.wrap(file, statement, &text, "");
}
