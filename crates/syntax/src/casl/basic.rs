//! Parses the items of a basic CASL specification: sorts, operations, predicates, types, variables
//! and axioms.
//!
//! One keyword may introduce several items, with `;` between them. One written item may also
//! declare several names, and then becomes one [`BasicItem`] for each.

use super::cursor::{Cursor, Parsed};
use super::formula::left_out;
use super::{
    Attribute, BasicItem, Component, Constructor, Datatype, Operation, Profile, Selector, Sentence,
    SpannedId,
};
use crate::ast::{NotationPart, count_operands};
use crate::{Code, Diagnostic, Name, Span, Token, TokenKind};

const TYPE_KEYWORDS: [&str; 2] = ["type", "types"];

/// The tokens that always start an item.
const ITEM_KEYWORDS: [&str; 15] = [
    "sort",
    "sorts",
    "op",
    "ops",
    "pred",
    "preds",
    "var",
    "vars",
    "forall",
    ".",
    "axiom",
    "axioms",
    "generated",
    "type",
    "types",
];

impl Cursor<'_> {
    /// Whether an item starts here. `free` starts one only before `type`, and otherwise applies to
    /// a whole specification.
    pub(super) fn is_at_item(&self) -> bool {
        self.is_at(&ITEM_KEYWORDS) || (self.is_at(&["free"]) && self.second_is(&TYPE_KEYWORDS))
    }

    /// Reads items for as long as there are any.
    pub(super) fn items(&mut self) -> Parsed<Vec<BasicItem>> {
        let mut items = Vec::new();
        while self.is_at_item() {
            if self.eat(&["sort", "sorts"]) {
                items.extend(self.declarations(Self::sort_item)?);
            } else if self.eat(&["op", "ops"]) {
                items.extend(self.declarations(Self::operation_item)?);
            } else if self.eat(&["pred", "preds"]) {
                items.extend(self.declarations(Self::predicate_item)?);
            } else if self.eat(&TYPE_KEYWORDS) {
                items.push(BasicItem::Types(self.datatypes()?));
            } else if self.eat(&["free"]) {
                self.eat(&TYPE_KEYWORDS);
                items.push(BasicItem::FreeTypes(self.datatypes()?));
            } else if self.eat(&["generated"]) {
                items.push(BasicItem::Generated(self.generated_items()?));
            } else if self.eat(&["var", "vars"]) {
                items.push(BasicItem::Variables(self.variables()?));
            } else if self.eat(&["axiom", "axioms"]) {
                items.extend(self.axioms_after_keyword()?);
            } else {
                items.extend(self.dotted_axioms()?);
            }
        }
        Ok(items)
    }

    /// Reads what follows `generated`: types, or any items in braces.
    fn generated_items(&mut self) -> Parsed<Vec<BasicItem>> {
        if self.eat(&TYPE_KEYWORDS) {
            return Ok(vec![BasicItem::Types(self.datatypes()?)]);
        }
        self.expect("{")?;
        let items = self.nested(Self::items)?;
        self.expect("}")?;
        self.eat(&[";"]);
        Ok(items)
    }

    /// Reads the formulas after `axiom`, which `;` separates.
    fn axioms_after_keyword(&mut self) -> Parsed<Vec<BasicItem>> {
        let mut axioms = Vec::new();
        loop {
            self.eat(&["."]);
            let mut axiom = [BasicItem::Axiom(self.formula(Vec::new())?)];
            let has_semicolon = self.end_item(&mut axiom);
            axioms.extend(axiom);

            let is_at_formula = self.is_at_name() || self.is_at(&["(", "not", "def", "exists"]);
            if !has_semicolon || !is_at_formula {
                return Ok(axioms);
            }
        }
    }

    /// Reads `forall variables . formula . formula`, where the `forall` part may be missing.
    fn dotted_axioms(&mut self) -> Parsed<Vec<BasicItem>> {
        let variables = if self.eat(&["forall"]) { self.variables()? } else { Vec::new() };
        self.expect(".")?;
        self.list(".", |cursor| {
            let mut axiom = BasicItem::Axiom(cursor.formula(variables.clone())?);
            cursor.end_item(std::slice::from_mut(&mut axiom));
            Ok(axiom)
        })
    }

    /// Reads the declarations after one keyword, which `;` separates.
    fn declarations(
        &mut self,
        parse: fn(&mut Self) -> Parsed<Vec<BasicItem>>,
    ) -> Parsed<Vec<BasicItem>> {
        let mut items = Vec::new();
        loop {
            let mut declared = parse(self)?;
            let has_semicolon = self.end_item(&mut declared);
            items.append(&mut declared);
            if !has_semicolon || !self.is_at_name() {
                return Ok(items);
            }
        }
    }

    /// Takes a `;` if there is one, and says whether there was. The sentences of `items` get the
    /// label and the `%implied` that stand on either side of it.
    fn end_item(&mut self, items: &mut [BasicItem]) -> bool {
        let before = self.annotations_here();
        let has_semicolon = self.eat(&[";"]);
        let annotations = || before.iter().chain(self.annotations_here());

        let label = annotations().find(|annotation| annotation.is_label());
        let label = label.map(|label| self.sources.excerpt(label.text));
        let implied = annotations().any(|annotation| annotation.word == "implied");
        for sentence in items.iter_mut().flat_map(labelled_sentences) {
            sentence.label = label.clone();
            sentence.implied = implied;
        }
        has_semicolon
    }

    /// Reads `a, b`, `a, b < c`, `a = { x : b . formula }` or `a = b = c`.
    fn sort_item(&mut self) -> Parsed<Vec<BasicItem>> {
        let start = self.position;
        let mut sorts = self.list(",", Self::sort)?;
        if self.eat(&["<"]) {
            let upper = self.sort()?;
            return Ok(sorts
                .into_iter()
                .map(|lower| BasicItem::Subsort(lower, upper.clone()))
                .collect());
        }
        if sorts.len() > 1 || !self.eat(&["="]) {
            return Ok(sorts.into_iter().map(BasicItem::Sort).collect());
        }

        let first = sorts.remove(0);
        if self.eat(&["{"]) {
            return Ok(vec![BasicItem::Subset(first, self.subset_formula()?)]);
        }

        // Sorts that are said to be equal are each the whole of the first.
        let equal_sorts = self.list("=", Self::sort)?;
        let every_value = always_true(first.clone(), self.since(start));
        let mut items = vec![BasicItem::Sort(first)];
        for sort in equal_sorts {
            items.push(BasicItem::Subset(sort, every_value.clone()));
        }
        Ok(items)
    }

    /// Reads `x : base . formula }`.
    fn subset_formula(&mut self) -> Parsed<Sentence> {
        let variable = self.word("a variable")?;
        self.expect(":")?;
        let base = self.sort()?;
        self.expect(".")?;
        let sentence = self.formula(vec![(variable, base)])?;
        self.expect("}")?;
        Ok(without_quantifier(sentence, 1))
    }

    /// Reads `f, g : profile, attributes`, `c : sort = term` or `f (x : s) : sort = term`.
    fn operation_item(&mut self) -> Parsed<Vec<BasicItem>> {
        let start = self.position;
        let names = self.list(",", Self::name)?;
        let parameters = self.parameters(&names)?;

        let partial = self.colon()?;
        let mut profile = match &parameters {
            Some(parameters) => Profile {
                arguments: sorts_of(parameters),
                result: Some(self.sort()?),
                partial: false,
            },
            None => self.profile(false)?,
        };
        profile.partial |= partial;

        let defines_constant =
            names.len() == 1 && profile.arguments.is_empty() && self.is_at(&["="]);
        if parameters.is_some() || defines_constant {
            self.expect("=")?;
            let term = self.term(parameters.unwrap_or_default(), &[])?;
            let definition = Sentence { span: self.since(start), ..term };
            return operations(names, &profile, Some(&definition), &[]);
        }

        let attributes =
            if self.eat(&[","]) { self.list(",", Self::attribute)? } else { Vec::new() };
        operations(names, &profile, None, &attributes)
    }

    /// Reads `p, q : sorts`, `p <=> formula` or `p (x : s) <=> formula`.
    fn predicate_item(&mut self) -> Parsed<Vec<BasicItem>> {
        let start = self.position;
        let names = self.list(",", Self::name)?;
        let parameters = self.parameters(&names)?;

        let profile = match &parameters {
            Some(parameters) => Profile { arguments: sorts_of(parameters), ..Profile::default() },
            None if self.is_at(&["<=>"]) => Profile::default(),
            None => {
                let partial = self.colon()?;
                Profile { partial, ..self.profile(true)? }
            }
        };

        let defines_constant =
            names.len() == 1 && profile.arguments.is_empty() && self.is_at(&["<=>"]);
        if parameters.is_none() && !defines_constant {
            return operations(names, &profile, None, &[]);
        }
        self.expect("<=>")?;
        let formula = self.formula(parameters.unwrap_or_default())?;
        let formula = without_quantifier(formula, profile.arguments.len());
        let definition = Sentence { span: self.since(start), ..formula };
        operations(names, &profile, Some(&definition), &[])
    }

    /// Reads the `(x : s; y : t)` of a definition, which can follow only a single name.
    fn parameters(&mut self, names: &[SpannedId]) -> Parsed<Option<Vec<(Name, SpannedId)>>> {
        if names.len() > 1 || !self.eat(&["("]) {
            return Ok(None);
        }
        let parameters = self.variables()?;
        self.expect(")")?;
        Ok(Some(parameters))
    }

    fn attribute(&mut self) -> Parsed<(Attribute, Sentence)> {
        let start = self.position;
        if self.eat(&["unit"]) {
            let term = self.term(Vec::new(), &[","])?;
            return Ok((Attribute::Unit, Sentence { span: self.since(start), ..term }));
        }

        let attribute = if self.eat(&["assoc"]) {
            Attribute::Associative
        } else if self.eat(&["comm"]) {
            Attribute::Commutative
        } else if self.eat(&["idem"]) {
            Attribute::Idempotent
        } else {
            return Err(self.expected("`assoc`, `comm`, `idem` or `unit`"));
        };
        Ok((attribute, Sentence::empty(self.since(start))))
    }

    /// Reads the types after `type`, which `;` separates.
    fn datatypes(&mut self) -> Parsed<Vec<Datatype>> {
        let mut datatypes = vec![self.datatype()?];
        while self.eat(&[";"]) && self.is_at_name() {
            datatypes.push(self.datatype()?);
        }
        Ok(datatypes)
    }

    /// Reads `sort ::= alternative | alternative`.
    fn datatype(&mut self) -> Parsed<Datatype> {
        let mut datatype =
            Datatype { sort: self.sort()?, constructors: Vec::new(), subsorts: Vec::new() };
        self.expect("::=")?;
        loop {
            if self.eat(&["sort", "sorts"]) {
                datatype.subsorts.extend(self.list(",", Self::sort)?);
            } else {
                datatype.constructors.push(self.constructor()?);
            }
            if !self.eat(&["|"]) {
                return Ok(datatype);
            }
        }
    }

    fn constructor(&mut self) -> Parsed<Constructor> {
        let mut constructor =
            Constructor { name: self.name()?, components: Vec::new(), partial: false };
        if self.eat(&["("]) {
            let groups = self.list(";", Self::component_group)?;
            constructor.components = groups.into_iter().flatten().collect();
            self.expect(")")?;
            constructor.partial = self.eat(&["?"]);
        }
        check_operands(&constructor.name, constructor.components.len())?;
        Ok(constructor)
    }

    /// Reads `selector, selector : sort`, or a sort alone.
    fn component_group(&mut self) -> Parsed<Vec<Component>> {
        let start = self.position;
        let selectors = self.list(",", Self::name)?;
        if !self.is_at(&[":", ":?"]) {
            // With no colon, what was read as selectors is a sort.
            self.position = start;
            let sort = self.sort()?;
            if self.is_at(&[","]) {
                return Err(self.expected("`;` between the sorts of a constructor"));
            }
            return Ok(vec![Component { sort, selector: None }]);
        }

        let partial = self.colon()?;
        let sort = self.sort()?;
        let mut components = Vec::new();
        for name in selectors {
            check_operands(&name, 1)?;
            components
                .push(Component { sort: sort.clone(), selector: Some(Selector { name, partial }) });
        }
        Ok(components)
    }
}

/// The sentences of an item that a label after it applies to.
fn labelled_sentences(item: &mut BasicItem) -> Vec<&mut Sentence> {
    match item {
        BasicItem::Axiom(sentence) => vec![sentence],
        BasicItem::Operation(Operation { definition, attributes, .. }) => {
            let attributes = attributes.iter_mut().map(|(_, sentence)| sentence);
            definition.iter_mut().chain(attributes).collect()
        }
        _ => Vec::new(),
    }
}

fn sorts_of(parameters: &[(Name, SpannedId)]) -> Vec<SpannedId> {
    parameters.iter().map(|(_, sort)| sort.clone()).collect()
}

/// One item for each name of a declaration.
fn operations(
    names: Vec<SpannedId>,
    profile: &Profile,
    definition: Option<&Sentence>,
    attributes: &[(Attribute, Sentence)],
) -> Parsed<Vec<BasicItem>> {
    let mut items = Vec::new();
    for name in names {
        check_operands(&name, profile.arguments.len())?;
        items.push(BasicItem::Operation(Operation {
            name,
            profile: profile.clone(),
            definition: definition.cloned(),
            attributes: attributes.to_vec(),
        }));
    }
    Ok(items)
}

/// The formula `true`, about one variable of a sort.
fn always_true(sort: SpannedId, span: Span) -> Sentence {
    let token = Token {
        kind: TokenKind::Word,
        text: "true".to_owned(),
        span,
        glued: false,
        starts_line: false,
    };
    let variable = Name { text: String::new(), span };
    Sentence { variables: vec![(variable, sort)], phrase: Ok(vec![token]), ..Sentence::empty(span) }
}

/// Leaves out a defining formula that binds more variables than the definition's `parameters`.
/// Unlike that of an axiom, its leading `forall` cannot be moved outside.
fn without_quantifier(mut sentence: Sentence, parameters: usize) -> Sentence {
    if let Some((quantified, _)) = sentence.variables.get(parameters) {
        sentence.phrase = Err(left_out("it has a `forall` inside it", quantified.span));
        sentence.variables.truncate(parameters);
    }
    sentence
}

/// Checks that a name has one `__` for each of its arguments, or none at all.
fn check_operands(name: &SpannedId, arguments: usize) -> Parsed<()> {
    if name.id.parts == [NotationPart::Operand] {
        return Err(Diagnostic::new(Code::Syntax, name.span, "`__` alone is no name")
            .help("add a word or a sign"));
    }
    let operands = count_operands(&name.id.parts);
    if operands == 0 || operands == arguments {
        return Ok(());
    }
    let message = format!("`{}` has {operands} `__`, but its sorts give it {arguments}", name.id);
    Err(Diagnostic::new(Code::Syntax, name.span, message)
        .help("write one `__` for each argument, or none"))
}
