//! The algebraic half of a specification: modules, sorts, functions and equations.

use pertinent_syntax::Span;
use pertinent_syntax::ast::{Modifier, Part, keywords};

use crate::schedule::Rule;
use crate::{
    ClassId, Comparison, FunctionId, Head, MethodId, ModuleId, ObjectId, SortId, Spec, Term, Value,
    Variable,
};

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub name: String,
    pub span: Span,
    pub modifier: Modifier,
    /// It is declared in the project's own files, not in the library nor by an inline instantiation.
    pub in_project: bool,
    /// The sorts and functions that it declares or inherits, in that order.
    pub sorts: Vec<SortId>,
    pub functions: Vec<FunctionId>,
    pub class: Option<ClassId>,
}

#[derive(Clone, Debug)]
pub struct Sort {
    pub name: String,
    pub module: ModuleId,
    pub span: Span,
    pub shape: Shape,
    pub role: Option<Role>,
    pub generators: Vec<FunctionId>,
    /// Both are transitive.
    pub supersorts: Vec<SortId>,
    pub subsorts: Vec<SortId>,
    pub equality: Equality,
    pub freedom: Freedom,
    /// Nothing builds its values, so numbers stand in for them.
    pub is_numbered: bool,
}

/// How much a sort's generators say about its values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Freedom {
    /// Different normal forms are different values, unless the sort has its own `=`. All sorts of CO-OPN/2 are so.
    #[default]
    Free,
    /// Every value is built by the generators, but two ways to build may give one value.
    Generated,
    /// There may be values that nothing builds.
    Loose,
}

impl Sort {
    pub fn is_numeric(&self) -> bool {
        matches!(self.shape, Shape::Numeric { .. })
    }
}

/// What the values of a sort are made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Whole numbers, from `least` up if there is a least.
    Numeric {
        least: Option<i64>,
    },
    /// An empty value and a generator that adds one item.
    Chain(Chain),
    /// Any other generators, or none.
    Data,
    Object(ClassId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chain {
    pub empty: FunctionId,
    pub link: FunctionId,
    /// The rest of the chain is the link's first argument, so the link holds the last item.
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

    /// The items of a value in written order. An item of a map has two parts, and any other has one.
    pub fn items<'v>(&self, mut value: &'v Value) -> Vec<&'v [Value]> {
        let mut items = Vec::new();
        while let Some((_, arguments)) =
            value.as_construction().filter(|(generator, _)| *generator == self.link)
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
        let empty = construct(self.empty, Vec::new());
        items.into_iter().fold(empty, |rest, mut arguments| {
            arguments.insert(if self.reversed { 0 } else { arguments.len() }, rest);
            construct(self.link, arguments)
        })
    }
}

/// Marks a sort of the library, or a copy of one, that has its own literals and its own form in programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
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
    Identity,
    /// By the sort's own `=`.
    Declared(FunctionId),
    /// Generator by generator, because a part has its own `=`.
    ByParts,
    /// Identical values are equal, and nothing is known of others. So are the sorts of CASL that are not free.
    Open,
}

/// A generator or an operation.
#[derive(Clone, Debug)]
pub struct Function {
    pub notation: Vec<Part>,
    pub arguments: Vec<SortId>,
    pub result: SortId,
    pub module: ModuleId,
    pub span: Span,
    pub generator: bool,
    /// Declared with `->?`, or the subject of a `Def` formula.
    pub partial: bool,
    pub public: bool,
    /// For a library operation that an instance cannot offer: the operation that the actual sort lacks.
    pub lacks: Option<FunctionId>,
    pub primitive: Option<Primitive>,
    /// Tried in order. A generator that none applies to builds its value.
    pub equations: Vec<Equation>,
}

impl Function {
    /// A public, total operation with no equations yet.
    pub(crate) fn plain(
        module: ModuleId,
        notation: Vec<Part>,
        arguments: Vec<SortId>,
        result: SortId,
    ) -> Function {
        let (span, generator, partial, lacks, primitive, equations) = Default::default();
        Function {
            notation,
            arguments,
            result,
            module,
            span,
            generator,
            partial,
            public: true,
            lacks,
            primitive,
            equations,
        }
    }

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
    /// Of two decimals, rounded down at the last place.
    Product,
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
    pub rule: Rule,
}

/// A claim that should follow from the equations.
#[derive(Clone, Debug)]
pub struct Theorem {
    pub module: ModuleId,
    pub label: Option<String>,
    pub variables: Vec<Variable>,
    pub conditions: Vec<Term>,
    pub claim: Term,
    pub span: Span,
}

impl Spec {
    /// What stands in a term for an application of a function. A numeral is its number.
    pub(crate) fn head_of(&self, function: FunctionId) -> Head {
        match self.functions[function].primitive {
            Some(Primitive::Numeral(number)) => Head::Constant(Value::Small(number)),
            _ => Head::Apply(function),
        }
    }

    /// The sorts of the parts of an item of a chain.
    pub fn item_sorts(&self, chain: Chain) -> &[SortId] {
        chain.split(&self.functions[chain.link].arguments).0
    }

    /// As in `Wallet.deposit`.
    pub fn method_name(&self, method: MethodId) -> String {
        format!("{}.{}", self.classes[self.methods[method].class].name, self.methods[method].name)
    }

    /// The objects in a value, each with the class that its place there declares.
    pub fn objects_in(&self, sort: SortId, value: &Value) -> Vec<(ObjectId, ClassId)> {
        let (mut found, mut pending) = (Vec::new(), vec![(sort, value)]);
        while let Some((sort, value)) = pending.pop() {
            if let (Shape::Object(class), &Value::Object(object)) = (self.sorts[sort].shape, value)
            {
                found.push((object, class));
            } else if let Some((generator, parts)) =
                value.as_construction().filter(|_| value.holds_objects())
            {
                pending
                    .extend(self.functions[generator].arguments.iter().copied().zip(parts).rev());
            }
        }
        found
    }

    /// Does the span lie in the project's own files?
    pub fn in_project(&self, span: Span) -> bool {
        self.names.is_project_file(span.file)
    }
}
