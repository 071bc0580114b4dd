//! Rewrites source so that it records what it does, through the `probes` of its language's driver.
//!
//! A probe gives back the value that it is passed, so it fits wherever that did.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::{Obligation, exceptions, obligations};
use crate::flow::{Flows, Moment, Sequence, Slot, storing};
use crate::outline::{Edit, Invocation, edited};
use crate::tree::Node;

const PYTHON: &str =
    include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../drivers/python/probes.py"));
const JAVA: &str =
    include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../drivers/java/PertinentProbes.java"));

pub struct Probed {
    pub obligations: Vec<Obligation>,
    /// The new source of some texts of the extent, by their positions.
    pub sources: Vec<(usize, String)>,
    /// One more file that those need. Python's must exist on the disk.
    pub runtime: (PathBuf, String),
}

/// Text before and after a node. Of two around one node, the later is outside.
struct Wrap<'a> {
    node: Node<'a>,
    before: String,
    after: String,
}

struct Rewriter<'f, 'o, 'a> {
    flows: &'f Flows<'o, 'a>,
    /// How source names the runtime.
    probes: String,
    wraps: BTreeMap<usize, Vec<Wrap<'a>>>,
}

impl<'a> Rewriter<'_, '_, 'a> {
    fn wrap(&mut self, file: usize, node: Node<'a>, before: String, after: &str) {
        self.wraps.entry(file).or_default().push(Wrap { node, before, after: after.to_owned() });
    }

    /// Has a probe of Java run once an expression has its value.
    fn follow(&mut self, file: usize, node: Node<'a>, probe: &str) {
        self.wrap(file, node, format!("{}.pass(", self.probes), &format!(", {probe})"));
    }

    fn accesses(&mut self, slots: &[Slot<'a>]) {
        let (flows, is_java) = (self.flows, self.flows.outline.is_java());
        for (at, access) in flows.accesses.iter().enumerate() {
            let Ok(slot) = slots.binary_search(&access.slot) else { continue };
            let (file, node) = (flows.place(at).file, access.node);
            let call = format!(
                "{}.{}({at}, {slot}, ",
                self.probes,
                if access.is_definition { "define" } else { "use" }
            );
            match (access.moment, node.field("object")) {
                (Moment::Declared { declaration, .. }, _) => {
                    self.wrap(file, declaration, String::new(), &format!(" {{ {call}this); }}"))
                }
                (Moment::After(store), _) => self.follow(file, store, &format!("{call}this)")),
                (Moment::Receiver, _) if is_java && storing(node).is_none() => {
                    self.follow(file, node, &format!("{call}this)"))
                }
                // What is assigned must stay a field.
                (Moment::Receiver, None) => self.wrap(file, node, format!("{call}this)."), ""),
                (Moment::Receiver, Some(object)) if object.kind() != "super" => {
                    self.wrap(file, object, call, ")")
                }
                (Moment::Receiver, Some(_)) | (Moment::Generated, _) => {}
            }
        }
    }

    /// Marks where each call of a coupling sequence begins and ends.
    fn sends(&mut self, sequences: &[Sequence]) {
        let (flows, outline, probes) = (self.flows, self.flows.outline, self.probes.clone());
        for at in sequences.iter().flat_map(|it| it.calls).collect::<BTreeSet<_>>() {
            let node = flows.calls[at].node;
            let Some((receiver, method)) =
                Invocation::of(node).and_then(|it| it.receiver).zip(flows.calls[at].method)
            else {
                continue;
            };
            let (file, frame) = (
                outline.methods[method].file,
                if outline.is_java() { "pertinent$frame, " } else { "" },
            );
            self.wrap(file, receiver, format!("{probes}.send({frame}{at}, "), ")");
            match node.parent().filter(|_| outline.is_java()) {
                // It may have no value.
                Some(statement)
                    if statement.kind() == "expression_statement"
                        && statement.role().0 != "switch_rule" =>
                {
                    self.wrap(
                        file,
                        statement,
                        "{ ".to_owned(),
                        &format!(" {probes}.sent({frame}{at}); }}"),
                    );
                }
                Some(other)
                    if other.kind() == "expression_statement"
                        || (other.kind() == "for_statement" && node.role().1 != "condition") => {}
                Some(_) => self.follow(file, node, &format!("{probes}.sent({frame}{at})")),
                None => self.wrap(file, node, format!("{probes}.sent({at}, "), ")"),
            }
        }
    }

    /// Gives each run of a Java method an object that stands for it. Python has its frames for that.
    fn frames(&mut self, sequences: &[Sequence]) {
        let (outline, probes) = (self.flows.outline, self.probes.clone());
        for method in sequences
            .iter()
            .map(|it| it.method)
            .filter(|_| outline.is_java())
            .collect::<BTreeSet<_>>()
        {
            let (own, mut statements) =
                (&outline.methods[method], outline.methods[method].statements());
            statements.retain(|it| it.kind() != "explicit_constructor_invocation");
            if let Some((&first, &last)) = statements.first().zip(statements.last()) {
                self.wrap(
                    own.file,
                    first,
                    "Object pertinent$frame = new Object(); try { ".to_owned(),
                    "",
                );
                self.wrap(
                    own.file,
                    last,
                    String::new(),
                    &format!(" }} finally {{ {probes}.leave(pertinent$frame); }}"),
                );
            }
        }
    }

    /// Has a line of Python run before a statement.
    fn precede(&mut self, file: usize, statement: Node<'a>, line: &str) {
        let separator = statement
            .indentation()
            .map_or("; ".to_owned(), |it| format!("\n{}", it.trim_start_matches('\u{feff}')));
        self.wrap(file, statement, format!("{line}{separator}"), "");
    }

    fn reach(&mut self, at: usize, file: usize, node: Node<'a>) {
        let (call, handler) = (format!("{}.reach({at})", self.probes), node.part("block"));
        if self.flows.outline.is_java() {
            self.wrap(file, handler.unwrap_or(node), format!("{{ {call}; "), " }");
        } else {
            self.precede(
                file,
                handler.and_then(|it| it.children().first().copied()).unwrap_or(node),
                &call,
            );
        }
    }

    fn source(&self, file: usize, wraps: &[Wrap]) -> String {
        let mut order: Vec<usize> = (0..wraps.len()).collect();
        order.sort_by_key(|&at| (wraps[at].node.range().len(), at));
        let closing = order.iter().map(|&at| (wraps[at].node.range().end, &wraps[at].after));
        let opening =
            order.iter().rev().map(|&at| (wraps[at].node.range().start, &wraps[at].before));
        let edits: Vec<Edit> =
            closing.chain(opening).map(|(at, text)| (at..at, text.clone())).collect();
        let source = &self.flows.outline.units[file].text.source;
        edited(source, 0..source.len(), edits)
    }
}

pub(crate) fn instrument(flows: &Flows, folder: &Path) -> Probed {
    let (outline, sequences, exceptions) = (flows.outline, flows.sequences(), exceptions(flows));
    let obligations = obligations(flows, &sequences, &exceptions);
    let quoted = serde_json::Value::from(folder.to_string_lossy()).to_string();
    // No other package can name a class of the one that has no name.
    let subjects = outline.units.iter().filter(|unit| unit.text.is_subject());
    let home = subjects.min_by_key(|unit| unit.package().is_empty()).filter(|_| outline.is_java());
    let (probes, runtime) = match home {
        Some(home) => {
            let package = Some(home.package()).filter(|it| !it.is_empty());
            let source = JAVA.replace(
                "package pertinent.driver;",
                &package.map(|it| format!("package {it};")).unwrap_or_default(),
            );
            let file = (
                home.text.path.with_file_name("PertinentProbes.java"),
                source.replace("\"FOLDER\"", &quoted),
            );
            (
                package.map_or("PertinentProbes".to_owned(), |it| format!("{it}.PertinentProbes")),
                file,
            )
        }
        None => ("_probes_".to_owned(), (folder.join("pertinent_probes.py"), PYTHON.to_owned())),
    };
    let mut rewriter = Rewriter { flows, probes, wraps: BTreeMap::new() };
    let pairs = flows.subjects().flat_map(|class| flows.pairs(class)).map(|(_, used)| used);
    let coupled = sequences.iter().flat_map(|it| &it.paths).map(|&(_, _, used)| used);
    let slots: BTreeSet<Slot> =
        pairs.chain(coupled).map(|used| flows.accesses[used].slot).collect();
    rewriter.accesses(&Vec::from_iter(slots));
    rewriter.sends(&sequences);
    exceptions.iter().enumerate().for_each(|(at, &(file, node))| rewriter.reach(at, file, node));
    rewriter.frames(&sequences);
    for file in Vec::from_iter(rewriter.wraps.keys().copied().filter(|_| !outline.is_java())) {
        let is_opening = |it: &Node| {
            it.kind() == "future_import_statement"
                || it.children().first().is_some_and(|own| own.kind() == "string")
        };
        if let Some(first) =
            outline.units[file].root.children().into_iter().find(|it| !is_opening(it))
        {
            rewriter.precede(
                file,
                first,
                &format!(
                    "__import__('sys').path.append({quoted}); import pertinent_probes as _probes_"
                ),
            );
        }
    }
    Probed {
        obligations,
        sources: rewriter
            .wraps
            .iter()
            .map(|(&file, wraps)| (file, rewriter.source(file, wraps)))
            .collect(),
        runtime,
    }
}
