//! Splits a file into the functions that run only when something names them, and the rest.
//!
//! Each part has a hash of its tokens and their nesting, and the names that it mentions.

use std::collections::BTreeSet;

use xxhash_rust::xxh3::Xxh3;

use crate::tree::{Node, among, last_name, words};
use crate::{Language, java, python};

/// What the language and its library call without the program naming it, besides Python's `__special__` methods.
const JAVA_IMPLICIT: &str = "toString equals hashCode clone finalize compareTo close readObject writeObject readResolve writeReplace";
const JAVASCRIPT_IMPLICIT: &str =
    "constructor toString valueOf toJSON then next return throw handleEvent";

/// Names through which any function can be reached.
pub fn looks_up(language: Language, name: &str) -> bool {
    let names = match language {
        Language::Python => {
            "getattr eval exec globals locals vars __dict__ __getattribute__ attrgetter methodcaller getmembers"
        }
        Language::Java => {
            "getMethod getMethods getDeclaredMethod getDeclaredMethods findVirtual findStatic Introspector"
        }
        Language::JavaScript => {
            "eval Function Reflect Proxy getOwnPropertyNames getOwnPropertyDescriptors"
        }
    };
    among(names, name)
}

#[derive(Default)]
pub struct Part {
    pub hash: u128,
    pub mentions: BTreeSet<String>,
    /// Whether it looks members up by names that are computed.
    pub dynamic: bool,
}

pub struct Function {
    pub name: String,
    /// The class that it is a member of, or nothing.
    pub class: String,
    pub part: Part,
}

#[derive(Default)]
pub struct Digest {
    pub functions: Vec<Function>,
    pub rest: Part,
    /// The string literals that could be the names of files or modules.
    pub strings: BTreeSet<String>,
    /// The names in imports and exports, which by themselves run nothing.
    passed_on: BTreeSet<String>,
}

impl Digest {
    pub fn of(language: Language, root: Node) -> Digest {
        let mut reader = Reader { language, digest: Digest::default() };
        let rest = reader.part(root, Some(""));
        Digest { rest, ..reader.digest }
    }

    /// Every name in the file.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let parts = self.functions.iter().map(|function| &function.part).chain([&self.rest]);
        parts.flat_map(|part| &part.mentions).chain(&self.passed_on).map(String::as_str)
    }
}

/// The names that a string would look up if it were a format or a path: `{0.cap}`, `%(cap)s`, `owner.cap`.
fn members_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(['.', '{', '[', '('])
        .skip(1)
        .filter_map(|rest| words(rest).next().filter(|it| rest.starts_with(it)))
}

struct Reader {
    language: Language,
    digest: Digest,
}

impl Reader {
    /// `class` is the enclosing one while functions are still being split off, and `None` inside a function.
    fn part(&mut self, node: Node, class: Option<&str>) -> Part {
        let (mut hasher, mut part) = (Xxh3::new(), Part::default());
        self.visit(node, class, &mut hasher, &mut part);
        Part { hash: hasher.digest128(), ..part }
    }

    fn visit(&mut self, node: Node, class: Option<&str>, hasher: &mut Xxh3, part: &mut Part) {
        if let Some((class, name)) = class.and_then(|class| Some((class, self.function(node)?))) {
            let mut part = self.part(node, None);
            part.mentions.remove(name);
            return self.digest.functions.push(Function {
                name: name.into(),
                class: class.into(),
                part,
            });
        }
        if class.is_some() && self.is_idle(node) {
            let idle = self.part(node, None);
            self.digest.passed_on.extend(idle.mentions);
            return hasher.update(&idle.hash.to_le_bytes());
        }
        let (kind, parts) = (node.kind(), node.parts());
        hasher.update(kind.as_bytes());
        part.dynamic |= self.is_dynamic(node);
        if let Some(text) = node.literal().filter(|it| it.len() < 256 && !it.contains('\n')) {
            self.digest.strings.insert(text.into());
            part.mentions.insert(text.into());
        }
        if among("string string_literal template_string", kind)
            && node.role().0 != "expression_statement"
        {
            part.mentions.extend(members_in(node.text()).map(String::from));
        }
        if parts.is_empty() || among("string_content format_specifier interpolation", kind) {
            hasher.update(node.text().replace('\r', "").as_bytes());
            if kind.contains("identifier") {
                part.mentions.insert(self.unmangled(node.text()).into());
            }
        }
        let declares = among("class_definition class_declaration class", kind)
            || among(java::DECLARATIONS, kind);
        let inner =
            class.filter(|_| declares).map(|outer| format!("{outer}.{}", node.text_of("name")));
        // What a decorator or the maker of an anonymous class is given, it may call.
        let is_given = among(
            "decorated_definition function_definition object_creation_expression enum_constant",
            kind,
        );
        let class = inner
            .as_deref()
            .or(class)
            .filter(|_| !is_given || node.text_of("definition").starts_with("class"));
        hasher.update(&[1]);
        parts.into_iter().for_each(|child| self.visit(child, class, hasher, part));
        hasher.update(&[0]);
    }

    /// `__secret` of `_Account__secret`.
    fn unmangled<'a>(&self, name: &'a str) -> &'a str {
        let mangled =
            self.language == Language::Python && name.starts_with('_') && !name.starts_with("__");
        name.find("__").filter(|_| mangled && !name.ends_with("__")).map_or(name, |at| &name[at..])
    }

    /// The name of the function that this node defines, if it runs only when it is named.
    fn function<'a>(&self, node: Node<'a>) -> Option<&'a str> {
        match self.language {
            Language::Python => {
                let definition = node.field("definition").unwrap_or(node);
                let name = Some(definition)
                    .filter(|it| it.kind() == "function_definition")?
                    .text_of("name");
                let plain = python::decorators(node)
                    .iter()
                    .all(|it| among(python::PLAIN_DECORATORS, last_name(it)));
                // Default values are computed when the file is loaded.
                let computes = definition
                    .field("parameters")?
                    .descendants()
                    .iter()
                    .any(|it| it.kind() == "call");
                (plain && !computes && !(name.starts_with("__") && name.ends_with("__")))
                    .then(|| self.unmangled(name))
            }
            Language::Java => {
                let plain =
                    node.kind() == "method_declaration" && java::active_annotation(node).is_none();
                Some(node.text_of("name")).filter(|name| plain && !among(JAVA_IMPLICIT, name))
            }
            Language::JavaScript => {
                let holds_function = |field| {
                    node.field(field)
                        .is_some_and(|it| among("arrow_function function_expression", it.kind()))
                };
                let name = match node.kind() {
                    "function_declaration" | "generator_function_declaration" => node
                        .field("name")
                        .filter(|_| node.parent().is_some_and(|it| it.part("default").is_none())),
                    "method_definition"
                        if node.role().0 == "class_body" && node.part("decorator").is_none() =>
                    {
                        node.field("name")
                    }
                    "field_definition"
                        if holds_function("value") && node.part("decorator").is_none() =>
                    {
                        node.field("property")
                    }
                    "variable_declarator" if holds_function("value") => node.field("name"),
                    _ => None,
                };
                name.filter(|it| it.kind().ends_with("identifier"))
                    .map(Node::text)
                    .filter(|it| !among(JAVASCRIPT_IMPLICIT, it))
            }
        }
    }

    /// Whether the names in a statement are only passed on under the same names, or are in code that does not run.
    fn is_idle(&self, node: Node) -> bool {
        let renames = || node.descendants().iter().any(|it| it.field("alias").is_some());
        match node.kind() {
            "import_from_statement" | "import_declaration" | "named_imports" | "export_clause" => {
                !renames()
            }
            "assignment" => node.text_of("left") == "__all__",
            "shorthand_property_identifier" => node
                .parent()
                .and_then(Node::parent)
                .is_some_and(|it| it.text_of("left") == "module.exports"),
            "shorthand_property_identifier_pattern" => {
                let value = node.parent().and_then(Node::parent).and_then(|it| it.field("value"));
                value.is_some_and(|it| it.text_of("function") == "require")
            }
            _ => self.language == Language::Python && python::is_main_block(node),
        }
    }

    fn is_dynamic(&self, node: Node) -> bool {
        match node.kind() {
            "identifier" | "property_identifier" if looks_up(self.language, node.text()) => {
                let call = node.parent().filter(|_| node.text() == "getattr");
                call.and_then(|it| it.children_of("arguments").get(1)?.literal()).is_none()
            }
            "subscript_expression"
                if node
                    .field("index")
                    .is_some_and(|it| it.literal().is_none() && it.kind() != "number") =>
            {
                let object = node.text_of("object");
                let invoked = node
                    .parent()
                    .is_some_and(|it| among("call apply bind", it.text_of("property")));
                let is_whole = among("this super", object)
                    || object.ends_with("prototype")
                    || object.ends_with("constructor");
                !node.text_of("index").starts_with("Symbol.")
                    && (is_whole || invoked || node.role().1 == "function")
            }
            _ => false,
        }
    }
}
