//! Small changes to source that a good suite notices.
//!
//! The class-level operators are those of Ma, Kwon and Offutt, *Inter-class mutation operators for Java*. Types are
//! known only roughly here, so some mutants do not compile, and the caller leaves those out.

mod calls;
mod inheritance;
mod members;
mod objects;
mod statements;
mod types;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use crate::outline::{Edit, Extent, Outline, Text, edited};
use crate::tree::{Node, words};

/// The name of each operator, and what it does.
pub const OPERATORS: [(&str, &str); 32] = [
    ("AMC", "access modifier changed"),
    ("HVD", "hiding variable deleted"),
    ("HVI", "hiding variable inserted"),
    ("OMD", "overriding method deleted"),
    ("OMM", "call of the overridden method moved"),
    ("OMR", "overridden method renamed"),
    ("SKR", "`super` removed"),
    ("PCD", "call of the parent's constructor deleted"),
    ("ATC", "actual type changed"),
    ("DTC", "declared type changed"),
    ("RTC", "reference of another type assigned"),
    ("PTC", "parameter type changed"),
    ("OMC", "overloading method made to call another"),
    ("OLD", "overloading method deleted"),
    ("AOC", "arguments exchanged"),
    ("ANC", "argument dropped"),
    ("TKD", "field taken for a local variable"),
    ("SMV", "field shared or no longer shared"),
    ("VID", "initial value deleted"),
    ("JDC", "constructor left to the language"),
    ("EOA", "copy and reference exchanged"),
    ("EOC", "equality and identity exchanged"),
    ("EAM", "another accessor called"),
    ("EMM", "another modifier called"),
    ("AOR", "arithmetic changed"),
    ("BOR", "bitwise operator changed"),
    ("ROR", "comparison changed"),
    ("LCR", "`and` and `or` exchanged"),
    ("NEG", "condition negated"),
    ("CON", "constant changed"),
    ("RET", "result changed"),
    ("SDL", "statement deleted"),
];

#[derive(Clone, Debug)]
pub struct Mutant {
    /// It stays the same while the file's name, the member's name and the changed lines do.
    pub id: String,
    pub operator: &'static str,
    /// A position in [`Extent::texts`].
    pub file: usize,
    /// The method or class that it is in, if any.
    pub member: String,
    pub range: Range<usize>,
    pub replacement: String,
    /// The names whose declarations it changes.
    declares: Vec<String>,
    /// Nothing in the project can tell it from the original.
    pub is_idle: bool,
}

impl Mutant {
    pub fn description(&self) -> &'static str {
        OPERATORS
            .iter()
            .find(|(name, _)| *name == self.operator)
            .map_or("", |(_, description)| description)
    }

    pub fn source(&self, text: &Text) -> String {
        [&text.source[..self.range.start], &self.replacement, &text.source[self.range.end..]]
            .concat()
    }

    /// The other files that have to be compiled again. `None` if it changes nothing that other code compiles against.
    pub fn dependents<'e>(&self, extent: &'e Extent) -> Option<Vec<&'e Text>> {
        let others = extent
            .texts
            .iter()
            .enumerate()
            .filter(|(file, _)| *file != self.file)
            .map(|(_, text)| text);
        let depends = |text: &&Text| {
            words(&text.source).any(|word| self.declares.iter().any(|name| name == word))
        };
        (!self.declares.is_empty()).then(|| others.filter(depends).collect())
    }
}

/// Gathers the mutants of one file.
struct Maker<'o, 'a> {
    outline: &'o Outline<'a>,
    file: usize,
    found: Vec<Mutant>,
}

impl Maker<'_, '_> {
    fn edit(&mut self, operator: &'static str, edits: Vec<Edit>) -> &mut Mutant {
        let start = edits.iter().map(|(range, _)| range.start).min().unwrap_or(0);
        let range = start..edits.iter().map(|(range, _)| range.end).max().unwrap_or(0);
        let replacement = edited(&self.outline.units[self.file].text.source, range.clone(), edits);
        let (id, member, declares) = Default::default();
        self.found.push_mut(Mutant {
            id,
            operator,
            file: self.file,
            member,
            range,
            replacement,
            declares,
            is_idle: false,
        })
    }

    fn replace(
        &mut self,
        operator: &'static str,
        node: Node,
        text: impl Into<String>,
    ) -> &mut Mutant {
        self.edit(operator, vec![(node.range(), text.into())])
    }

    /// Deletes a statement or a member.
    fn delete(&mut self, operator: &'static str, node: Node) -> &mut Mutant {
        let is_listed =
            node.parent().is_some_and(|it| it.kind() == "block" || it.kind().contains("_body"));
        self.replace(
            operator,
            node,
            if !self.outline.is_java() {
                "pass"
            } else if is_listed {
                ""
            } else {
                "{}"
            },
        )
    }

    /// Notes that the last mutant changes the declaration of a member.
    fn redeclares(&mut self, class: usize, member: &str, is_idle: bool) {
        if let Some(last) = self.found.last_mut().filter(|_| self.outline.is_java()) {
            (last.declares, last.is_idle) =
                (vec![self.outline.short_name(class).into(), member.into()], is_idle);
        }
    }

    /// What separates two statements or members that are laid out as this one is.
    fn separator(&self, node: Node) -> String {
        let end =
            if self.outline.units[self.file].text.source.contains("\r\n") { "\r\n" } else { "\n" };
        let inline = if self.outline.is_java() { " " } else { "; " };
        node.indentation().map_or(inline.to_owned(), |indentation| format!("{end}{indentation}"))
    }

    fn make(&mut self) {
        let (outline, file) = (self.outline, self.file);
        for class in (0..outline.classes.len()).filter(|&class| outline.classes[class].file == file)
        {
            inheritance::of_class(self, class);
            members::of_class(self, class);
        }
        for (at, method) in
            outline.methods.iter().enumerate().filter(|(_, method)| method.file == file)
        {
            inheritance::of_method(self, at);
            members::of_method(self, at);
            types::of_parameters(self, at);
            calls::of_overload(self, at);
            for node in method.body.map(statements::mutable).unwrap_or_default() {
                for visit in
                    [inheritance::visit, members::visit, types::visit, calls::visit, objects::visit]
                {
                    visit(self, method, node);
                }
            }
        }
        statements::mutable(outline.units[file].root)
            .into_iter()
            .for_each(|node| statements::visit(self, node));
    }
}

/// In the order of the source. A change that two operators make is the first's.
pub(crate) fn all(outline: &Outline, operators: &[&str]) -> Vec<Mutant> {
    let mut all = Vec::new();
    for (file, unit) in outline.units.iter().enumerate().filter(|(_, unit)| unit.text.is_subject())
    {
        let (mut maker, text) = (Maker { outline, file, found: Vec::new() }, unit.text);
        maker.make();
        let (mut found, mut seen, mut alike) =
            (maker.found, HashSet::new(), HashMap::<u64, u64>::new());
        found.retain(|own| {
            operators.contains(&own.operator)
                && text.is_wanted(own.range.start)
                && text.source[own.range.clone()] != own.replacement
                && seen.insert((own.range.clone(), own.replacement.clone()))
        });
        found.sort_by_key(|own| own.range.start);
        for own in &mut found {
            own.member = outline.member_at(file, own.range.start);
            let start = text.source[..own.range.start].rfind('\n').map_or(0, |at| at + 1);
            let end = text.source[own.range.end..]
                .find('\n')
                .map_or(text.source.len(), |at| own.range.end + at);
            let parts = [
                &text.label,
                &own.member,
                own.operator,
                &text.source[start..own.range.start],
                &own.replacement,
                &text.source[own.range.start..end],
            ];
            let hash = xxh3_64(parts.join("\0").split_whitespace().collect::<String>().as_bytes());
            let earlier = alike.entry(hash).and_modify(|count| *count += 1).or_default();
            own.id = format!("{:08x}", hash.wrapping_add(*earlier) as u32);
        }
        all.append(&mut found);
    }
    all
}
