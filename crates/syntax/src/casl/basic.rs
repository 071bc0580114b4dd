//! The items of a basic specification: sorts, operations, predicates, types, variables and axioms.

use super::cursor::{Cursor, Parsed};
use super::formula::left_out;
use super::{
    Attribute, Component, Constructor, Datatype, Item, Named, Operation, Profile, Sentence,
};
use crate::ast::Part;
use crate::{Code, Diagnostic, Kind, Name, Token};

const TYPES: [&str; 2] = ["type", "types"];

impl Cursor<'_> {
    pub(super) fn is_at_item(&self) -> bool {
        let words = [
            "sort", "sorts", "op", "ops", "pred", "preds", "var", "vars", "forall", ".", "axiom",
            "axioms",
        ];
        self.is_at(0, &words)
            || self.is_at(0, &["generated", "type", "types"])
            || self.is_at(0, &["free"]) && self.is_at(1, &TYPES)
    }

    pub(super) fn items(&mut self) -> Parsed<Vec<Item>> {
        let mut items = Vec::new();
        while let Some(keyword) = self.peek().filter(|_| self.is_at_item()) {
            self.at += usize::from(!keyword.is("."));
            match keyword.text.as_str() {
                "sort" | "sorts" => self.each(&mut items, Self::sort_item)?,
                "op" | "ops" => self.each(&mut items, |cursor| cursor.operation_item(false))?,
                "pred" | "preds" => self.each(&mut items, |cursor| cursor.operation_item(true))?,
                "type" | "types" => items.push(Item::Types(self.datatypes()?)),
                "free" => {
                    self.at += 1;
                    items.push(Item::FreeTypes(self.datatypes()?));
                }
                "generated" if self.eat(&TYPES) => {
                    items.push(Item::Generated(vec![Item::Types(self.datatypes()?)]))
                }
                "generated" => {
                    self.expect("{")?;
                    items.push(Item::Generated(self.nested(Self::items)?));
                    self.expect("}")?;
                    self.eat(&[";"]);
                }
                "var" | "vars" => items.push(Item::Variables(self.variables()?)),
                "axiom" | "axioms" => loop {
                    self.eat(&["."]);
                    let ended = self.axiom(&[], &mut items)?;
                    if !ended
                        || !(self.is_at_name() || self.is_at(0, &["(", "not", "def", "exists"]))
                    {
                        break;
                    }
                },
                _ => {
                    let variables = if keyword.is(".") { Vec::new() } else { self.variables()? };
                    self.expect(".")?;
                    self.axiom(&variables, &mut items)?;
                    while self.eat(&["."]) {
                        self.axiom(&variables, &mut items)?;
                    }
                }
            }
        }
        Ok(items)
    }

    /// Says whether a `;` ended it.
    fn axiom(&mut self, variables: &[(Name, Named)], items: &mut Vec<Item>) -> Parsed<bool> {
        let mut new = [Item::Axiom(self.formula(variables.to_vec())?)];
        let ended = self.end_item(&mut new);
        items.extend(new);
        Ok(ended)
    }

    /// The items after one keyword.
    fn each(
        &mut self,
        items: &mut Vec<Item>,
        item: impl Fn(&mut Self) -> Parsed<Vec<Item>>,
    ) -> Parsed<()> {
        loop {
            let mut new = item(self)?;
            let ended = self.end_item(&mut new);
            items.append(&mut new);
            if !ended || !self.is_at_name() {
                return Ok(());
            }
        }
    }

    /// Takes a `;` if there is one, and gives the items the annotations on both sides of it.
    fn end_item(&mut self, items: &mut [Item]) -> bool {
        let before = self.annotations_here();
        let ended = self.eat(&[";"]);
        let annotations = || before.iter().chain(self.annotations_here());
        let label =
            annotations().find(|own| own.word.is_empty()).map(|own| self.sources.excerpt(own.text));
        let implied = annotations().any(|own| own.word == "implied");
        let annotate =
            |sentence: &mut Sentence| (sentence.label, sentence.implied) = (label.clone(), implied);
        for item in items {
            match item {
                Item::Axiom(sentence) => annotate(sentence),
                Item::Operation(Operation { definition, attributes, .. }) => {
                    definition
                        .iter_mut()
                        .chain(attributes.iter_mut().map(|(_, own)| own))
                        .for_each(annotate);
                }
                _ => {}
            }
        }
        ended
    }

    fn sort_item(&mut self) -> Parsed<Vec<Item>> {
        let start = self.at;
        let sorts = self.list(",", Self::sort)?;
        if self.eat(&["<"]) {
            let upper = self.sort()?;
            return Ok(sorts
                .into_iter()
                .map(|lower| Item::Subsort(lower, upper.clone()))
                .collect());
        }
        let ([first], true) = (&sorts[..], self.is_at(0, &["="])) else {
            return Ok(sorts.into_iter().map(Item::Sort).collect());
        };
        self.at += 1;
        if self.eat(&["{"]) {
            let variable = self.word("a variable")?;
            self.expect(":")?;
            let base = self.sort()?;
            self.expect(".")?;
            let mut sentence = self.formula(vec![(variable, base)])?;
            if let Some((inner, _)) = sentence.variables.drain(1..).next() {
                sentence.phrase = Err(left_out("it has a `forall` inside it", inner.span));
            }
            return self.expect("}").map(|()| vec![Item::Subset(first.clone(), sentence)]);
        }
        // Sorts that are said to be equal are each the whole of the first.
        let (others, span) = (self.list("=", Self::sort)?, self.since(start));
        let always = Token {
            kind: Kind::Word,
            text: "true".to_owned(),
            span,
            glued: false,
            starts_line: false,
        };
        let variables = vec![(Name { text: String::new(), span }, first.clone())];
        let whole =
            Sentence { variables, phrase: Ok(vec![always]), label: None, implied: false, span };
        let others = others.into_iter().map(|other| Item::Subset(other, whole.clone()));
        Ok(std::iter::once(Item::Sort(first.clone())).chain(others).collect())
    }

    fn operation_item(&mut self, is_predicate: bool) -> Parsed<Vec<Item>> {
        let start = self.at;
        let names = self.list(",", Self::name)?;
        let mut parameters = Vec::new();
        let has_head = names.len() == 1 && self.eat(&["("]);
        if has_head {
            parameters = self.variables()?;
            self.expect(")")?;
        }
        let mut profile = Profile::default();
        profile.arguments.extend(parameters.iter().map(|(_, sort)| sort.clone()));
        if !is_predicate || !(has_head || self.is_at(0, &["<=>"])) {
            let partial = self.colon()?;
            profile = if has_head {
                Profile { result: Some(self.sort()?), ..profile }
            } else {
                self.profile(is_predicate)?
            };
            profile.partial |= partial;
        }
        let sign = if is_predicate { "<=>" } else { "=" };
        let (mut definition, mut attributes) = (None, Vec::new());
        if has_head || (names.len() == 1 && profile.arguments.is_empty() && self.is_at(0, &[sign]))
        {
            self.expect(sign)?;
            let count = parameters.len();
            let mut body =
                if is_predicate { self.formula(parameters)? } else { self.term(parameters, &[])? };
            if let Some((inner, _)) = body.variables.drain(count..).next() {
                body.phrase = Err(left_out("it has a `forall` inside it", inner.span));
            }
            definition = Some(Sentence { span: self.since(start), ..body });
        } else if !is_predicate && self.eat(&[","]) {
            attributes = self.list(",", Self::attribute)?;
        }
        let operation = |name: Named| {
            check_places(&name, profile.arguments.len())?;
            let (profile, definition, attributes) =
                (profile.clone(), definition.clone(), attributes.clone());
            Ok(Item::Operation(Operation { name, profile, definition, attributes }))
        };
        names.into_iter().map(operation).collect()
    }

    fn attribute(&mut self) -> Parsed<(Attribute, Sentence)> {
        let start = self.at;
        if self.eat(&["unit"]) {
            let term = self.term(Vec::new(), &[","])?;
            return Ok((Attribute::Unit, Sentence { span: self.since(start), ..term }));
        }
        let known = [
            ("assoc", Attribute::Associative),
            ("comm", Attribute::Commutative),
            ("idem", Attribute::Idempotent),
        ];
        let found = known.into_iter().find(|(word, _)| self.eat(&[word]));
        let (_, attribute) =
            found.ok_or_else(|| self.expected("`assoc`, `comm`, `idem` or `unit`"))?;
        let span = self.since(start);
        Ok((
            attribute,
            Sentence {
                variables: Vec::new(),
                phrase: Ok(Vec::new()),
                label: None,
                implied: false,
                span,
            },
        ))
    }

    fn datatypes(&mut self) -> Parsed<Vec<Datatype>> {
        let mut datatypes = Vec::new();
        loop {
            let mut datatype =
                Datatype { sort: self.sort()?, constructors: Vec::new(), subsorts: Vec::new() };
            self.expect("::=")?;
            self.list("|", |cursor| {
                if cursor.eat(&["sort", "sorts"]) {
                    datatype.subsorts.extend(cursor.list(",", Self::sort)?);
                } else {
                    datatype.constructors.push(cursor.constructor()?);
                }
                Ok(())
            })?;
            datatypes.push(datatype);
            if !self.eat(&[";"]) || !self.is_at_name() {
                return Ok(datatypes);
            }
        }
    }

    fn constructor(&mut self) -> Parsed<Constructor> {
        let mut constructor =
            Constructor { name: self.name()?, components: Vec::new(), partial: false };
        if self.eat(&["("]) {
            constructor.components =
                self.list(";", Self::component)?.into_iter().flatten().collect();
            self.expect(")")?;
            constructor.partial = self.eat(&["?"]);
        }
        check_places(&constructor.name, constructor.components.len()).map(|()| constructor)
    }

    fn component(&mut self) -> Parsed<Vec<Component>> {
        let start = self.at;
        let selectors = self.list(",", Self::name)?;
        if !self.is_at(0, &[":", ":?"]) {
            self.at = start;
            let sort = self.sort()?;
            if self.is_at(0, &[","]) {
                return Err(self.expected("`;` between the sorts of a constructor"));
            }
            return Ok(vec![Component { sort, selector: None }]);
        }
        let (partial, sort) = (self.colon()?, self.sort()?);
        selectors.iter().try_for_each(|selector| check_places(selector, 1))?;
        Ok(selectors
            .into_iter()
            .map(|name| Component { sort: sort.clone(), selector: Some((name, partial)) })
            .collect())
    }
}

fn check_places(name: &Named, arguments: usize) -> Parsed<()> {
    let places = name.id.parts.iter().filter(|part| **part == Part::Operand).count();
    if name.id.parts == [Part::Operand] {
        return Err(Diagnostic::new(Code::Syntax, name.span, "`__` alone is no name")
            .help("add a word or a sign"));
    }
    if places == 0 || places == arguments {
        return Ok(());
    }
    let message = format!("`{}` has {places} `__`, but its sorts give it {arguments}", name.id);
    Err(Diagnostic::new(Code::Syntax, name.span, message)
        .help("write one `__` for each argument, or none"))
}
