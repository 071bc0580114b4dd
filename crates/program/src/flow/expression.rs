//! Reads what expressions do to the object's fields, and the calls that they make.

use super::{Access, Call, Moment, Reader, Slot, Step, Target};
use crate::outline::{Invocation, Method, Role, bare, is_mangled};
use crate::python::is_target;
use crate::tree::{Node, among, last_name};

/// Methods of the usual containers that change them.
const CHANGING: &str = "add addAll addFirst addLast append appendleft clear compute computeIfAbsent computeIfPresent \
    decrementAndGet discard extend extendleft getAndIncrement incrementAndGet insert merge move_to_end offer offerFirst \
    offerLast poll pollFirst pollLast pop popitem popleft push put putAll putIfAbsent remove removeAll removeFirst \
    removeIf removeLast retainAll reverse rotate set setLength setdefault sort update";

/// What may stand between a place and the `++` on it.
const AROUND: &str = "cast_expression unary_expression parenthesized_expression";

/// Python's functions that only look at an object.
const LOOKING: &str = "isinstance type id super";

fn holds_part(node: Node) -> Option<Node> {
    node.parent().filter(|_| {
        matches!(
            node.role(),
            ("array_access", "array")
                | ("subscript", "value")
                | ("field_access" | "attribute", "object")
        )
    })
}

/// The assignment or update of Java that stores to a place.
pub fn storing(node: Node) -> Option<Node> {
    // The grammar takes `(int) x++` for `((int) x)++`.
    let whole = node.upwards().find(|it| !among(AROUND, it.role().0))?;
    whole.parent().filter(|_| {
        matches!(whole.role(), ("assignment_expression", "left") | ("update_expression", _))
    })
}

impl<'o, 'a> Reader<'_, 'o, 'a> {
    fn own(&self) -> Option<&'o Method<'a>> {
        self.method.map(|at| &self.flows.outline.methods[at])
    }

    /// What the code calls its object, if it has one.
    fn this(&self) -> Option<&'a str> {
        self.own().map_or(Some("this"), |own| (own.role != Role::Function).then_some(own.this))
    }

    pub(super) fn access(
        &mut self,
        slot: Slot<'a>,
        is_definition: bool,
        node: Node<'a>,
        moment: Moment<'a>,
    ) -> Option<Step<'a>> {
        self.flows.accesses.push(Access {
            slot,
            is_definition,
            class: self.class?,
            method: self.method,
            node,
            moment,
        });
        Some(Step::Access(self.flows.accesses.len() - 1))
    }

    pub(super) fn call(
        &mut self,
        target: Target<'a>,
        name: &'a str,
        arguments: usize,
        node: Node<'a>,
    ) -> Step<'a> {
        self.flows.calls.push(Call {
            target,
            name,
            arguments,
            class: self.class,
            method: self.method,
            node,
        });
        Step::Call(self.flows.calls.len() - 1)
    }

    fn is_local(&self, node: Node) -> bool {
        node.kind() == "identifier"
            && self.own().is_some_and(|own| own.variable(node.text(), node.range().start).is_some())
    }

    /// The field of the object that an expression names, and whether its value may be a container.
    fn slot(&self, node: Node<'a>) -> Option<(Slot<'a>, bool)> {
        let (outline, class, this, object) =
            (self.flows.outline, self.class?, self.this()?, node.text_of("object"));
        let lineage = &outline.classes[class].lineage[..];
        let (name, lineage) = match node.kind() {
            "attribute" if object == this => {
                let name = node.text_of("attribute");
                return Some((Slot { owner: is_mangled(name).then_some(class), name }, true));
            }
            "field_access" if object == this => (node.text_of("field"), lineage),
            "field_access" if object == "super" => (node.text_of("field"), &lineage[1..]),
            "identifier"
                if outline.is_java() && !self.is_local(node) && node.role().1 != "name" =>
            {
                (node.text(), lineage)
            }
            _ => return None,
        };
        let field = outline
            .field(lineage, name)
            .map(|at| &outline.fields[at])
            .filter(|it| !it.is_static)?;
        // An object of the project has fields of its own, and its `add` may do anything.
        let written = field.declaration.text_of("type");
        let is_own = outline
            .class_named(outline.classes[field.class].file, Some(field.class), written)
            .is_some();
        Some((
            Slot { owner: Some(field.class), name },
            !is_own && !among("String BigDecimal BigInteger", last_name(bare(written))),
        ))
    }

    fn field(&mut self, node: Node<'a>, slot: Slot<'a>, can_change: bool) -> Vec<Step<'a>> {
        let chain: Vec<Node> = std::iter::successors(Some(node), |&it| holds_part(it)).collect();
        let whole = chain[chain.len() - 1];
        let name = match whole.role() {
            ("call", "function") => whole.text_of("attribute"),
            ("method_invocation", "object") => whole.parent().map_or("", |it| it.text_of("name")),
            _ => "",
        };
        let is_changed = can_change
            && !name.is_empty()
            && among(CHANGING, name)
            && (whole != node || self.flows.outline.is_java());
        let is_replaced = |it: Node| match storing(it) {
            Some(store) => store.text_of("operator") == "=",
            None => is_target(it) && it.role().0 != "augmented_assignment",
        };
        let mut steps = Vec::new();
        if !is_replaced(node) {
            steps.extend(self.access(slot, false, node, Moment::Receiver));
        }
        // In Java, a store is recorded once its value has been worked out.
        if is_changed || (is_target(whole) && !self.flows.outline.is_java()) {
            steps.extend(self.access(slot, true, node, Moment::Receiver));
        }
        steps
    }

    fn store(&mut self, node: Node<'a>, target: Node<'a>) -> Vec<Step<'a>> {
        let mut steps = self.steps(node.children());
        let mut inwards = std::iter::successors(Some(target), |it| match it.kind() {
            "array_access" | "field_access" => it.children().first().copied(),
            kind => it.children().pop().filter(|_| among(AROUND, kind)),
        });
        if let Some((field, (slot, _))) = inwards.find_map(|it| Some((it, self.slot(it)?))) {
            steps.extend(self.access(slot, true, field, Moment::After(node)));
        }
        steps.extend(self.variable(target).map(Step::Rebind));
        steps
    }

    /// The name of a local variable, or of a field.
    fn variable(&self, node: Node<'a>) -> Option<&'a str> {
        if self.is_local(node) {
            Some(node.text())
        } else {
            self.slot(node).map(|(slot, _)| slot.name)
        }
    }

    fn invocation(&mut self, node: Node<'a>, call: &Invocation<'a>) -> Vec<Step<'a>> {
        let (outline, name) = (self.flows.outline, call.name.text());
        let ancestor = self.own().and_then(|own| outline.named_ancestor(own, call));
        let target = match call.receiver {
            Some(receiver) if call.is_on_super() => {
                let named = receiver
                    .children_of("arguments")
                    .first()
                    .and_then(|it| outline.class_named(self.own()?.file, self.class, it.text()));
                named.or(self.class).map(Target::Above)
            }
            _ if ancestor.is_some() => ancestor.map(Target::From),
            None => self.this().filter(|_| outline.is_java()).map(|_| Target::This),
            Some(receiver) if Some(receiver.text()) == self.this() => Some(Target::This),
            Some(_)
                if node.upwards().any(|it| {
                    among("lambda_expression generator_expression", it.kind())
                        || it.kind().ends_with("comprehension")
                }) =>
            {
                None
            }
            Some(receiver) => self.variable(receiver).map(Target::Variable),
        };
        let receiver = call.receiver.filter(|_| matches!(target, None | Some(Target::Variable(_))));
        let mut steps = self.steps(
            receiver.into_iter().chain(call.arguments.iter().copied().skip(ancestor.iter().len())),
        );
        steps.extend(target.map(|target| self.call(target, name, call.arguments.len(), node)));
        steps
    }

    /// What comes of using the object itself as a value.
    fn object(&mut self, node: Node<'a>) -> Option<Step<'a>> {
        let parent = node.parent()?;
        let function = parent
            .parent()
            .filter(|_| parent.kind() == "argument_list")
            .map_or("", |it| it.text_of("function"));
        let name = match (node.role(), function) {
            (("subscript", "value"), _) if parent.role().0 == "delete_statement" => "__delitem__",
            (("subscript", "value"), _) if is_target(parent) => "__setitem__",
            (("subscript", "value"), _) => "__getitem__",
            (("for_statement" | "for_in_clause", "right"), _) | (_, "iter") => "__iter__",
            (("comparison_operator", _), _)
                if parent.parts().last() == Some(&node)
                    && parent.parts().iter().any(|it| it.kind().ends_with("in")) =>
            {
                "__contains__"
            }
            (_, "len") => "__len__",
            (("return_statement" | "field_access", _), _) => return None,
            _ if among("== !=", parent.text_of("operator"))
                && parent.kind() == "binary_expression" =>
            {
                return None;
            }
            _ if !function.is_empty() && among(LOOKING, function) => return None,
            _ => return Some(Step::Escape),
        };
        Some(self.call(Target::This, name, 0, parent))
    }

    /// `None` if only its parts matter.
    pub(super) fn expression(&mut self, node: Node<'a>) -> Option<Vec<Step<'a>>> {
        if let Some((slot, can_change)) = self.slot(node) {
            let mut steps = self.field(node, slot, can_change);
            steps.extend(
                (is_target(node) && !self.flows.outline.is_java())
                    .then_some(Step::Rebind(slot.name)),
            );
            steps.extend((slot.name == "__dict__").then_some(Step::Escape));
            return Some(steps);
        }
        if let Some(call) = Invocation::of(node) {
            return Some(self.invocation(node, &call));
        }
        Some(match node.kind() {
            "assignment_expression" | "update_expression" => {
                self.store(node, *node.children().first()?)
            }
            "assignment" => self.steps(
                node.field("right")
                    .into_iter()
                    .flat_map(|value| [Some(value), node.field("left")])
                    .flatten(),
            ),
            "variable_declarator" => {
                [self.steps(node.field("value")), vec![Step::Rebind(node.text_of("name"))]].concat()
            }
            "field_access" | "attribute" => self.steps(node.field("object")),
            "keyword_argument" => self.steps(node.field("value")),
            "method_reference" | "labeled_statement" => {
                let parts = node.children();
                self.steps(
                    if node.kind() == "method_reference" { parts.first() } else { parts.last() }
                        .copied(),
                )
            }
            "annotation" | "marker_annotation" => Vec::new(),
            // `{self.x=}` prints its own source.
            "interpolation" if node.part("=").is_some() => Vec::new(),
            "this" | "identifier" if Some(node.text()) == self.this() => {
                Vec::from_iter(self.object(node))
            }
            "identifier"
                if self.is_local(node) && !self.flows.outline.is_java() && is_target(node) =>
            {
                vec![Step::Rebind(node.text())]
            }
            _ => return None,
        })
    }
}
