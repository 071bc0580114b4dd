//! Reads the statements of Java and Python, and whatever else decides what runs next.

use super::{Moment, Reader, Slot, Step, Target};
use crate::tree::{Node, among};

type Steps<'a> = Vec<Step<'a>>;

/// Code that runs at another time, on another object, or not at all.
const APART: &str = "class_body class_declaration record_declaration enum_declaration interface_declaration \
    function_definition class_definition decorated_definition lambda type assert_statement";

fn maybe(steps: Steps) -> Step {
    Step::Either(vec![steps, Vec::new()])
}

impl<'a> Reader<'_, '_, 'a> {
    pub(super) fn steps(&mut self, nodes: impl IntoIterator<Item = Node<'a>>) -> Steps<'a> {
        nodes.into_iter().flat_map(|node| self.node(node)).collect()
    }

    pub(super) fn initialisers(&mut self) -> Steps<'a> {
        let (outline, mut steps) = (self.flows.outline, Vec::new());
        let Some(class) = self.class else { return steps };
        let members = outline.classes[class].node.children_of("body").into_iter();
        for member in members.flat_map(|it| {
            if it.kind() == "enum_body_declarations" { it.children() } else { vec![it] }
        }) {
            steps.extend(self.steps((member.kind() == "block").then_some(member)));
            let fields = outline.classes[class].fields.iter().map(|&at| &outline.fields[at]);
            for field in fields.filter(|it| it.declaration == member && !it.is_static) {
                let (slot, value) =
                    (Slot { owner: Some(class), name: field.variable.name }, field.variable.value);
                steps.extend(self.steps(value));
                let node = value.or(member.field("declarator")).unwrap_or(member);
                steps.extend(self.access(
                    slot,
                    true,
                    node,
                    Moment::Declared { declaration: member, is_blank: value.is_none() },
                ));
            }
        }
        steps
    }

    /// The constructor of a Python class, if it is a dataclass that writes none.
    pub(super) fn generated(&mut self, class: usize) -> Steps<'a> {
        let (outline, mut steps) = (self.flows.outline, Vec::new());
        if outline.generating(&[class]).is_none() {
            return steps;
        }
        for field in outline.generated(class).into_iter().filter(|it| it.is_set).map(|it| it.field)
        {
            let name = field.variable.name;
            let slot = Slot { owner: field.is_private.then_some(field.class), name };
            self.class = Some(field.class);
            steps.extend(self.access(slot, true, field.declaration, Moment::Generated));
        }
        self.class = Some(class);
        let (own, hook) = (&outline.classes[class], "__post_init__");
        if outline.has_foreign_code(class) || !outline.callees(&own.lineage, hook, 0).is_empty() {
            steps.push(self.call(Target::This, hook, 0, own.node));
        }
        steps
    }

    /// Of Java. `node` is the class, if it declares none.
    pub(super) fn constructor(&mut self, node: Node<'a>, initialisers: &[Step<'a>]) -> Steps<'a> {
        let outline = self.flows.outline;
        let mut statements =
            if self.method.is_some() { node.children_of("body") } else { Vec::new() };
        let chained = statements
            .iter()
            .position(|it| it.kind() == "explicit_constructor_invocation")
            .map(|at| statements.remove(at));
        let arguments = chained.map(|it| it.children_of("arguments")).unwrap_or_default();
        let is_own = chained.is_some_and(|it| it.text_of("constructor") == "this");
        let parent = |class| {
            outline
                .ancestors(class)
                .iter()
                .copied()
                .find(|&it| outline.classes[it].node.kind() == "class_declaration")
        };
        let (count, mut steps) = (arguments.len(), self.steps(arguments));
        let next = if is_own { self.class } else { self.class.and_then(parent) };
        steps.extend(next.map(|class| {
            self.call(Target::Constructor(class), "", count, chained.unwrap_or(node))
        }));
        steps.extend_from_slice(if is_own { &[] } else { initialisers });
        steps.extend(self.steps(statements));
        steps
    }

    /// `branches` are the `elif` and `else` that follow it.
    fn choice(&mut self, node: Node<'a>, branches: &[Node<'a>]) -> Steps<'a> {
        let (mut steps, taken) =
            (self.steps(node.field("condition")), self.steps(node.field("consequence")));
        let other = match branches {
            [next, rest @ ..] if next.kind() == "elif_clause" => self.choice(*next, rest),
            _ => self.steps(branches.iter().copied()),
        };
        steps.push(Step::Either(vec![taken, other]));
        steps
    }

    fn repetition(&mut self, node: Node<'a>) -> Steps<'a> {
        let (condition, source) =
            (node.field("condition"), node.field("right").or(node.field("value")));
        let mut before = self.steps(node.fields("init").into_iter().chain(source));
        let mut test = self.steps(condition);
        if source.is_some()
            || condition.is_some_and(|it| !among("true True 1", it.text().trim_matches(['(', ')'])))
        {
            test.push(maybe([self.steps(node.field("alternative")), vec![Step::Break]].concat()));
        }
        test.extend(self.steps(node.field("left")));
        test.extend(node.field("name").map(|it| Step::Rebind(it.text())));
        let (body, update) = (self.steps(node.field("body")), self.steps(node.fields("update")));
        let repeated = if node.kind() == "do_statement" {
            Step::Repeat(body, test)
        } else {
            Step::Repeat([test, body].concat(), update)
        };
        before.push(Step::Breakable(vec![repeated]));
        before
    }

    fn switch(&mut self, node: Node<'a>) -> Steps<'a> {
        let mut steps = self.steps(node.field("condition").or(node.field("subject")));
        let (cases, mut ways) = (node.children_of("body"), Vec::<Steps>::new());
        for &case in cases.iter().rev() {
            let mut way = self.steps(
                case.children()
                    .into_iter()
                    .filter(|it| !among("switch_label case_pattern", it.kind())),
            );
            let ends = matches!(
                way.last(),
                Some(Step::Break | Step::Continue | Step::Return | Step::Throw)
            );
            way.extend(
                ways.last()
                    .filter(|_| !ends && case.kind() == "switch_block_statement_group")
                    .cloned()
                    .unwrap_or_default(),
            );
            ways.push(way);
        }
        let is_total =
            cases.iter().flat_map(|it| it.children()).any(|it| among("default _", it.text()));
        ways.extend((!is_total).then(Vec::new));
        steps.push(if self.flows.outline.is_java() {
            Step::Breakable(vec![Step::Either(ways)])
        } else {
            Step::Either(ways)
        });
        steps
    }

    fn attempt(&mut self, node: Node<'a>) -> Step<'a> {
        let of = |kinds: &'static str| {
            node.children().into_iter().filter(move |it| among(kinds, it.kind()))
        };
        Step::Try {
            body: self.steps(of("resource_specification block")),
            then: self.steps(of("else_clause")),
            handlers: of("catch_clause except_clause except_group_clause")
                .map(|it| self.steps(it.part("block")))
                .collect(),
            finally: self.steps(of("finally_clause")),
        }
    }

    fn node(&mut self, node: Node<'a>) -> Steps<'a> {
        let children = node.children();
        let ending = match node.kind() {
            // What it does to the object is not known.
            kind if among(APART, kind) => {
                return Vec::from_iter(
                    (kind != "type" && kind != "assert_statement").then_some(Step::Escape),
                );
            }
            "if_statement" | "ternary_expression" => {
                return self.choice(node, &node.fields("alternative"));
            }
            "conditional_expression" if children.len() == 3 => {
                return [
                    self.steps([children[1]]),
                    vec![Step::Either(vec![self.steps([children[0]]), self.steps([children[2]])])],
                ]
                .concat();
            }
            "while_statement" | "do_statement" | "for_statement" | "enhanced_for_statement" => {
                return self.repetition(node);
            }
            "switch_expression" | "match_statement" => return self.switch(node),
            "try_statement" | "try_with_resources_statement" => return vec![self.attempt(node)],
            "lambda_expression" => {
                let mut body = self.steps(node.field("body"));
                body.pop_if(|last| matches!(last, Step::Return));
                return vec![maybe(body)];
            }
            "list_comprehension"
            | "set_comprehension"
            | "dictionary_comprehension"
            | "generator_expression" => {
                let source = self.steps(children.get(1).and_then(|it| it.field("right")));
                return [
                    source,
                    vec![maybe(
                        self.steps(children.iter().skip(2).copied().chain(node.field("body"))),
                    )],
                ]
                .concat();
            }
            _ if among("&& || and or", node.text_of("operator"))
                && node.field("operator").is_some() =>
            {
                return [
                    self.steps(node.field("left")),
                    vec![maybe(self.steps(node.field("right")))],
                ]
                .concat();
            }
            "break_statement" => return vec![Step::Break],
            "continue_statement" => return vec![Step::Continue],
            "yield_statement" => Step::Break,
            "return_statement" => Step::Return,
            "throw_statement" | "raise_statement" => Step::Throw,
            _ => return self.expression(node).unwrap_or_else(|| self.steps(children)),
        };
        [self.steps(children), vec![ending]].concat()
    }
}
