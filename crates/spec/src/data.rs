//! The algebraic half of a specification: modules, sorts, functions and equations.
//!
//! A *sort* is a type of values. A *function* is either a *generator*, which builds the values of
//! its sort, or an *operation*, which equations define. A sort's [`SortShape`] says what its
//! generators amount to, and its [`SortRole`] marks it as one of the library's.

use pertinent_syntax::Span;
use pertinent_syntax::ast::{Modifier, NotationPart, keywords};

use crate::schedule::Rule;
use crate::{
    ClassId, Comparison, FunctionId, Head, MethodId, ModuleId, ObjectId, SortId, Spec, Term, Value,
    Variable,
};

/// A checked module: of the project, of the library, or an instance of a generic one.
#[derive(Clone, Debug, Default)]
pub struct Module {
    pub name: String,
    pub span: Span,
    pub modifier: Modifier,
    /// Whether the project's files declare it. The library's modules and inline instances are not
    /// in the project.
    pub in_project: bool,
    /// The sorts that it inherits or declares, in that order.
    pub sorts: Vec<SortId>,
    /// The functions that it inherits or declares, in that order.
    pub functions: Vec<FunctionId>,
    /// Its class, unless it is an ADT.
    pub class: Option<ClassId>,
}

/// A type of values, or of the objects of a class.
#[derive(Clone, Debug)]
pub struct Sort {
    pub name: String,
    pub module: ModuleId,
    pub span: Span,
    pub shape: SortShape,
    pub role: Option<SortRole>,
    pub generators: Vec<FunctionId>,
    /// Every sort that includes this one, directly or not.
    pub supersorts: Vec<SortId>,
    /// Every sort that this one includes, directly or not.
    pub subsorts: Vec<SortId>,
    pub equality: Equality,
    pub freedom: Freedom,
    /// Whether numbers stand in for its values, because nothing builds them.
    pub is_numbered: bool,
}

/// How much a sort's generators say about its values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Freedom {
    /// Different normal forms are different values, unless the sort's module declares an `=`. All
    /// sorts of CO-OPN/2 are so.
    #[default]
    Free,
    /// Every value is built by the generators, but two ways to build may give one value.
    Generated,
    /// There may be values that nothing builds.
    Loose,
}

impl Sort {
    pub fn is_numeric(&self) -> bool {
        matches!(self.shape, SortShape::Numeric { .. })
    }

    /// Whether its values are the objects of a class.
    pub(crate) fn is_object(&self) -> bool {
        matches!(self.shape, SortShape::Object(_))
    }

    /// Whether it is a set, a bag or a map, whose literals are written in braces.
    pub(crate) fn is_unordered(&self) -> bool {
        matches!(self.role, Some(SortRole::Set | SortRole::Bag | SortRole::Map))
    }
}

/// What the values of a sort are made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SortShape {
    /// Whole numbers, from `least` up if there is a least.
    Numeric { least: Option<i64> },
    /// An empty value and a generator that adds one item.
    Chain(Chain),
    /// Any other generators, or none.
    Data,
    /// The objects of a class.
    Object(ClassId),
}

/// The two generators of a sort that is like a list: the empty value, and the `link` that adds an
/// item to a chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chain {
    pub empty: FunctionId,
    pub link: FunctionId,
    /// Whether the rest of the chain is the link's first argument, so that the link holds the last
    /// item.
    pub reversed: bool,
}

impl Chain {
    /// Splits a link's arguments into those of the item and the rest of the chain.
    pub fn split<'a, T>(&self, arguments: &'a [T]) -> (&'a [T], &'a T) {
        let last = arguments.len() - 1;
        if self.reversed {
            (&arguments[1..], &arguments[0])
        } else {
            (&arguments[..last], &arguments[last])
        }
    }

    /// The items of a value in written order. An item of a map has two parts, and any other has
    /// one.
    pub fn items<'v>(&self, mut value: &'v Value) -> Vec<&'v [Value]> {
        let mut items = Vec::new();
        while let Some((generator, arguments)) = value.as_construction()
            && generator == self.link
        {
            let (item, rest) = self.split(arguments);
            items.push(item);
            value = rest;
        }
        if self.reversed {
            items.reverse();
        }
        items
    }

    /// Builds a chain from items in written order, with `construct` for each generator.
    pub fn fold<T>(
        &self,
        mut items: Vec<Vec<T>>,
        mut construct: impl FnMut(FunctionId, Vec<T>) -> T,
    ) -> T {
        if !self.reversed {
            items.reverse();
        }

        let mut chain = construct(self.empty, Vec::new());
        for mut arguments in items {
            let rest_position = if self.reversed { 0 } else { arguments.len() };
            arguments.insert(rest_position, chain);
            chain = construct(self.link, arguments);
        }
        chain
    }
}

/// Marks a sort of the library, or a copy of one, that has special literals and a special form in
/// programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SortRole {
    Integer,
    /// Its numbers are in units of `10^-18`.
    Decimal,
    Character,
    Text,
    List,
    Set,
    Bag,
    Map,
    Option,
    Tuple,
    Unique,
}

/// How two values of a sort are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Equality {
    /// Two values are equal exactly if they are identical.
    Identity,
    /// By the `=` that the sort's module declares.
    Declared(FunctionId),
    /// Generator by generator, because some part is not compared by identity.
    ByParts,
    /// Identical values are equal, and nothing is known of others. So are the sorts of CASL that
    /// are not free.
    Open,
}

/// A generator or an operation.
#[derive(Clone, Debug)]
pub struct Function {
    pub notation: Vec<NotationPart>,
    pub arguments: Vec<SortId>,
    pub result: SortId,
    pub module: ModuleId,
    pub span: Span,
    pub generator: bool,
    /// Whether it is declared with `->?`, or is the subject of a `Def` formula.
    pub partial: bool,
    pub public: bool,
    /// For a library operation that an instance cannot offer, the parameter's operation that the
    /// actual sort lacks.
    pub lacks: Option<FunctionId>,
    /// What computes it natively, in place of its equations.
    pub primitive: Option<Primitive>,
    /// Its equations, which are tried in order. A generator that none applies to builds its value.
    pub equations: Vec<Equation>,
}

impl Function {
    /// A public, total operation with no span and no equations yet.
    pub(crate) fn new(
        module: ModuleId,
        notation: Vec<NotationPart>,
        arguments: Vec<SortId>,
        result: SortId,
    ) -> Function {
        Function {
            notation,
            arguments,
            result,
            module,
            span: Span::default(),
            generator: false,
            partial: false,
            public: true,
            lacks: None,
            primitive: None,
            equations: Vec::new(),
        }
    }

    /// Whether its notation starts with an operand, as that of an infix or a postfix operator does.
    pub(crate) fn starts_with_operand(&self) -> bool {
        self.notation[0] == NotationPart::Operand
    }

    /// The keywords of its notation, with spaces between them.
    pub fn name(&self) -> String {
        keywords(&self.notation).collect::<Vec<_>>().join(" ")
    }

    /// Is `name` its one keyword?
    pub fn is_named(&self, name: &str) -> bool {
        keywords(&self.notation).eq([name])
    }
}

/// A function that is evaluated natively.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    Numeral(i64),
    Successor,
    Add,
    Subtract,
    /// Subtraction that stops at 0.
    Monus,
    Multiply,
    /// Rounds down. A total one gives 0 for a divisor of 0.
    Divide {
        total: bool,
    },
    /// A total one gives the dividend for a divisor of 0.
    Modulo {
        total: bool,
    },
    /// The product of two decimals, rounded down at the last place.
    Product,
    /// The quotient of two decimals.
    Ratio,
    Negate,
    /// The same number in another sort, if that sort has it.
    Convert,
    Compare(Comparison),
    Not,
    And,
    Or,
    Implies,
}

/// `conditions => function (arguments) = right`
#[derive(Clone, Debug)]
pub struct Equation {
    pub label: Option<String>,
    pub variables: Vec<Variable>,
    pub arguments: Vec<Term>,
    pub conditions: Vec<Term>,
    pub right: Term,
    pub span: Span,
    /// The order in which its arguments are matched and its conditions are tested.
    pub rule: Rule,
}

impl Equation {
    /// The terms that are evaluated once the arguments match: the conditions, then the right side.
    pub(crate) fn evaluated_terms(&self) -> impl Iterator<Item = &Term> {
        self.conditions.iter().chain([&self.right])
    }

    /// The equation with the label, the variables and the conditions of a theorem. It has no rule
    /// yet.
    pub(crate) fn unscheduled(theorem: &Theorem, arguments: Vec<Term>, right: Term) -> Equation {
        Equation {
            label: theorem.label.clone(),
            variables: theorem.variables.clone(),
            arguments,
            conditions: theorem.conditions.clone(),
            right,
            span: theorem.span,
            rule: Rule::default(),
        }
    }
}

/// `conditions => claim`: a claim that should follow from the equations, or an axiom of CASL.
#[derive(Clone, Debug)]
pub struct Theorem {
    pub module: ModuleId,
    pub label: Option<String>,
    pub variables: Vec<Variable>,
    pub conditions: Vec<Term>,
    pub claim: Term,
    pub span: Span,
}

impl Theorem {
    /// The conditions, then the claim.
    pub(crate) fn terms(&self) -> impl Iterator<Item = &Term> {
        self.conditions.iter().chain([&self.claim])
    }
}

/// The notation `name _ _`, with so many operands.
pub(crate) fn prefix_notation(name: &str, operands: usize) -> Vec<NotationPart> {
    let mut notation = vec![NotationPart::Keyword(name.to_owned())];
    notation.extend(std::iter::repeat_n(NotationPart::Operand, operands));
    notation
}

impl Spec {
    /// What stands in a term for an application of a function. A numeral is its number.
    pub(crate) fn head_of(&self, function: FunctionId) -> Head {
        match self.functions[function].primitive {
            Some(Primitive::Numeral(number)) => Head::Constant(Value::Small(number)),
            _ => Head::Apply(function),
        }
    }

    /// The term `true` or `false`.
    pub(crate) fn truth_term(&self, truth: bool, span: Span) -> Term {
        Term::leaf(Head::Constant(self.truth(truth)), self.boolean, span)
    }

    /// The module that declares the booleans.
    pub(crate) fn booleans_module(&self) -> ModuleId {
        self.sorts[self.boolean].module
    }

    /// The sorts of the parts of an item of a chain.
    pub fn item_sorts(&self, chain: Chain) -> &[SortId] {
        chain.split(&self.functions[chain.link].arguments).0
    }

    /// A method's name with that of its class, as in `Wallet.deposit`.
    pub fn method_name(&self, method: MethodId) -> String {
        format!("{}.{}", self.classes[self.methods[method].class].name, self.methods[method].name)
    }

    /// The objects in a value, in written order, each with the class that is declared for its
    /// position.
    pub fn objects_in(&self, sort: SortId, value: &Value) -> Vec<(ObjectId, ClassId)> {
        let mut found = Vec::new();
        let mut pending = vec![(sort, value)];
        while let Some((sort, value)) = pending.pop() {
            if let SortShape::Object(class) = self.sorts[sort].shape
                && let Value::Object(object) = *value
            {
                found.push((object, class));
            } else if value.holds_objects()
                && let Some((generator, parts)) = value.as_construction()
            {
                let part_sorts = self.functions[generator].arguments.iter().copied();
                pending.extend(part_sorts.zip(parts).rev());
            }
        }
        found
    }

    /// Whether a span lies in one of the project's files.
    pub fn in_project(&self, span: Span) -> bool {
        self.names.is_project_file(span.file)
    }
}
