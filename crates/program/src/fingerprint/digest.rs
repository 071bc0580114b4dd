//! Splits a file into *parts*: each function that runs only when something names it, and the rest.
//!
//! A part has a hash of its tokens and their nesting, so layout and comments do not count. It also
//! has the names that it mentions, which lead to further functions.

use std::collections::BTreeSet;
use std::path::Path;

use xxhash_rust::xxh3::Xxh3;

use super::Callbacks;
use crate::names::{among, words};
use crate::tree::SyntaxNode;

/// A string of this many bytes or more is not taken for the name of a file, module or member. File
/// systems commonly allow 255 bytes for a name.
const MAX_NAME_BYTES: usize = 256;

/// What fingerprints need to know about a language.
pub trait FingerprintRules: Sync {
    /// The name of the function that a node defines, if that runs only when something names it.
    fn named_function<'a>(&self, node: SyntaxNode<'a>) -> Option<&'a str>;

    fn is_class(&self, node: SyntaxNode) -> bool;

    /// Whether the functions under a node are handed to code that may call them without naming
    /// them, such as a decorator.
    fn hands_over_functions(&self, _node: SyntaxNode) -> bool {
        false
    }

    /// Whether the names under a node run nothing: they are only passed on under the same names, as
    /// in an import, or they are in code that does not run.
    fn is_idle(&self, node: SyntaxNode) -> bool;

    /// Whether a node has text that its children do not cover.
    fn has_uncovered_text(&self, _node: SyntaxNode) -> bool {
        false
    }

    /// The name of the function that an identifier can mean.
    fn mentioned_name<'a>(&self, identifier: &'a str) -> &'a str {
        identifier
    }

    /// The names through which any function can be reached, with spaces between them.
    fn reflective_names(&self) -> &'static str;

    /// Whether a node looks a member up by a name that is computed.
    fn is_reflective(&self, node: SyntaxNode) -> bool;

    /// Whether the source of a binding's call may look a member up by a name that is computed.
    fn is_reflective_call(&self, call: &str) -> bool {
        words(call).any(|word| among(self.reflective_names(), word))
    }

    /// The name that marks a method as abstract, if the language checks for those at run time.
    fn abstract_marker(&self) -> Option<&'static str> {
        None
    }

    /// The well-known library bases, with the methods of a subclass that they call.
    fn callbacks(&self) -> &'static [Callbacks];

    /// Whether the classes of a library's file call a subclass only as their methods show.
    fn has_only_visible_callbacks(&self, _path: &Path) -> bool {
        false
    }
}

#[derive(Default)]
pub struct DigestPart {
    pub hash: u128,
    pub mentions: BTreeSet<String>,
    /// Whether the part looks members up by names that are computed.
    pub is_reflective: bool,
}

/// A function that runs only when something names it.
pub struct NamedFunction {
    pub name: String,
    /// The classes around the function, each after a dot, as in `.Outer.Inner`. It may be empty.
    pub class: String,
    pub part: DigestPart,
}

/// The parts of one file.
#[derive(Default)]
pub struct Digest {
    pub functions: Vec<NamedFunction>,
    /// All that is in none of the `functions`.
    pub rest: DigestPart,
    /// The string literals that could be the names of files or modules.
    pub strings: BTreeSet<String>,
    /// The names in imports, exports and other code that by itself runs nothing.
    idle_names: BTreeSet<String>,
}

impl Digest {
    pub fn of(rules: &dyn FingerprintRules, root: SyntaxNode) -> Digest {
        let mut reader = DigestReader { rules, digest: Digest::default() };
        let rest = reader.read_part(root, SplitMode::Splitting { class: "" });
        Digest { rest, ..reader.digest }
    }

    /// Every name in the file.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let parts = self.functions.iter().map(|function| &function.part).chain([&self.rest]);
        parts.flat_map(|part| &part.mentions).chain(&self.idle_names).map(String::as_str)
    }
}

/// Whether the functions under a node become parts to themselves.
#[derive(Clone, Copy)]
enum SplitMode<'c> {
    /// They do, as members of this class, which is spelt as in [`NamedFunction::class`].
    Splitting { class: &'c str },
    /// They stay in the part that is being read.
    Whole,
}

/// A part that is being read.
#[derive(Default)]
struct OpenPart {
    hasher: Xxh3,
    mentions: BTreeSet<String>,
    is_reflective: bool,
}

struct DigestReader<'r> {
    rules: &'r dyn FingerprintRules,
    digest: Digest,
}

impl DigestReader<'_> {
    fn read_part(&mut self, node: SyntaxNode, context: SplitMode) -> DigestPart {
        let mut part = OpenPart::default();
        self.visit(node, context, &mut part);
        let OpenPart { hasher, mentions, is_reflective } = part;
        DigestPart { hash: hasher.digest128(), mentions, is_reflective }
    }

    fn visit(&mut self, node: SyntaxNode, context: SplitMode, part: &mut OpenPart) {
        let SplitMode::Splitting { class } = context else {
            return self.absorb(node, SplitMode::Whole, part);
        };

        if let Some(name) = self.rules.named_function(node) {
            self.split_off(node, name, class);
        } else if self.rules.is_idle(node) {
            // The text counts, but its names reach no function.
            let idle = self.read_part(node, SplitMode::Whole);
            part.hasher.update(&idle.hash.to_le_bytes());
            self.digest.idle_names.extend(idle.mentions);
        } else if self.rules.hands_over_functions(node) {
            self.absorb(node, SplitMode::Whole, part);
        } else if self.rules.is_class(node) {
            let class = format!("{class}.{}", node.text_of("name"));
            self.absorb(node, SplitMode::Splitting { class: &class }, part);
        } else {
            self.absorb(node, context, part);
        }
    }

    fn split_off(&mut self, function: SyntaxNode, name: &str, class: &str) {
        let mut part = self.read_part(function, SplitMode::Whole);
        // Its declaration mentions its name, which must not lead to every function of that name.
        part.mentions.remove(name);
        self.digest.functions.push(NamedFunction { name: name.into(), class: class.into(), part });
    }

    /// Adds a node to a part, and visits its children in `context`.
    fn absorb(&mut self, node: SyntaxNode, context: SplitMode, part: &mut OpenPart) {
        part.hasher.update(node.kind().as_bytes());
        part.is_reflective |= self.rules.is_reflective(node);
        if node.is_string() {
            self.note_string(node, part);
        }

        let children = node.parts();
        if children.is_empty() || self.rules.has_uncovered_text(node) {
            // The style of line ends does not count.
            part.hasher.update(node.text().replace('\r', "").as_bytes());
            if node.kind().contains("identifier") {
                part.mentions.insert(self.rules.mentioned_name(node.text()).into());
            }
        }

        // These two bytes act as brackets, so that the nesting counts.
        part.hasher.update(&[1]);
        for child in children {
            self.visit(child, context, part);
        }
        part.hasher.update(&[0]);
    }

    /// Notes the names that a string literal may stand for.
    fn note_string(&mut self, string: SyntaxNode, part: &mut OpenPart) {
        if let Some(value) = string.string_value()
            && value.len() < MAX_NAME_BYTES
            && !value.contains('\n')
        {
            self.digest.strings.insert(value.into());
            part.mentions.insert(value.into());
        }
        // A string that is a statement by itself is documentation.
        if string.parent_kind() != "expression_statement" {
            part.mentions.extend(members_named_in(string.text()).map(String::from));
        }
    }
}

/// The names that a string would look up if it were a format or a path: the `cap` of `{0.cap}`,
/// `%(cap)s` or `owner.cap`.
fn members_named_in(text: &str) -> impl Iterator<Item = &str> {
    let after_openers = text.split(['.', '{', '[', '(']).skip(1);
    after_openers.filter_map(|piece| words(piece).next().filter(|word| piece.starts_with(word)))
}
