//! The built-in modules, and what is native about them.
//!
//! The library is ordinary CO-OPN/2 and CASL text, embedded in the binary. This file marks, by
//! name, the sorts that have literals (a [`SortRole`]) and the operations that are computed
//! natively (a [`Primitive`]). The caller applies the marks only to the library's modules.

use crate::{Comparison, Primitive, SortRole};

/// The name and the text of each CO-OPN/2 file.
pub(crate) const FILES: [(&str, &str); 5] = [
    ("<library>/booleans.coopn", include_str!("../library/booleans.coopn")),
    ("<library>/numbers.coopn", include_str!("../library/numbers.coopn")),
    ("<library>/parameters.coopn", include_str!("../library/parameters.coopn")),
    ("<library>/list.coopn", include_str!("../library/list.coopn")),
    ("<library>/collections.coopn", include_str!("../library/collections.coopn")),
];

/// The name of the CASL library that is built in, for a project that has no file for it.
pub(crate) const CASL_NUMBERS_NAME: &str = "Basic/Numbers";
/// The file name and the text of that library.
pub(crate) const CASL_NUMBERS: (&str, &str) =
    ("<library>/numbers.casl", include_str!("../library/numbers.casl"));

/// The modules that a project may replace for the library too, by declaring a module of the same
/// name.
pub(crate) const SHARED: [&str; 2] = ["Booleans", "Naturals"];

/// The parameter modules whose operations an actual sort need not have. An instance then lacks the
/// functions that need them.
pub(crate) const OPTIONAL_PARAMETERS: [&str; 2] = ["Element", "Key"];

/// The most components of a tuple, and so of a token. Each width in use gets a generated module.
pub(crate) const TUPLE_WIDTH: usize = 16;

/// The name of the generic module for tuples of a width.
pub(crate) fn tuple_module(width: usize) -> String {
    if width == 2 { "Pair".to_owned() } else { format!("Tuple{width}") }
}

/// The text of the generic module for tuples of three or more components, after the text of its
/// parameter modules.
pub(crate) fn tuple_text(width: usize) -> String {
    let mut text = String::new();
    let mut formals = Vec::new();
    let mut sorts = Vec::new();
    for number in 1..=width {
        text +=
            &format!("Parameter ADT Part{number}Of{width}; Interface Sort part{number}; End;\n");
        formals.push(format!("Part{number}Of{width}"));
        sorts.push(format!("part{number}"));
    }

    let formals = formals.join(", ");
    let sorts = sorts.join(", ");
    format!(
        "{text}Generic ADT Tuple{width} ({formals}); \
         Interface Sort tuple; Generator tuple : {sorts} -> tuple; End;"
    )
}

/// The role of the library's sort of this name.
pub(crate) fn role(sort: &str) -> Option<SortRole> {
    Some(match sort {
        "integer" => SortRole::Integer,
        "decimal" => SortRole::Decimal,
        "character" => SortRole::Character,
        "string" => SortRole::Text,
        "list" => SortRole::List,
        "set" => SortRole::Set,
        "bag" => SortRole::Bag,
        "map" => SortRole::Map,
        "option" => SortRole::Option,
        "pair" | "tuple" => SortRole::Tuple,
        "unique" => SortRole::Unique,
        _ => return None,
    })
}

/// What computes an operation of a library module, if it is native.
pub(crate) fn primitive(module: &str, name: &str, operands: usize) -> Option<Primitive> {
    // Only on the naturals does division by 0 have a value.
    let total = module == "Naturals";
    Some(match (module, name, operands) {
        ("Booleans", "not", _) => Primitive::Not,
        ("Booleans", "and", _) => Primitive::And,
        ("Booleans", "or", _) => Primitive::Or,
        ("Booleans", "implies", _) => Primitive::Implies,
        _ if !matches!(module, "Naturals" | "Integers" | "Decimals" | "Characters") => return None,
        ("Decimals", "*", _) => Primitive::Product,
        ("Decimals", "/", _) => Primitive::Ratio,
        ("Naturals", "-", _) => Primitive::Monus,
        (_, "-", 1) => Primitive::Negate,
        (_, "-", _) => Primitive::Subtract,
        (_, "succ", _) => Primitive::Successor,
        (_, "+", _) => Primitive::Add,
        (_, "*", _) => Primitive::Multiply,
        (_, "/", _) => Primitive::Divide { total },
        (_, "%", _) => Primitive::Modulo { total },
        (_, "<", _) => Primitive::Compare(Comparison::Less),
        (_, "<=", _) => Primitive::Compare(Comparison::AtMost),
        (_, ">", _) => Primitive::Compare(Comparison::Greater),
        (_, ">=", _) => Primitive::Compare(Comparison::AtLeast),
        (_, "to-integer" | "to-natural" | "code-point" | "to-units" | "of-units", _) => {
            Primitive::Convert
        }
        _ => return None,
    })
}

/// The role of a sort of the built-in CASL library. `Nat` needs none, since its generators show
/// that it is numeric.
pub(crate) fn casl_role(sort: &str) -> Option<SortRole> {
    (sort == "Int").then_some(SortRole::Integer)
}

/// What computes an operation of the built-in CASL library, whose first argument is of this sort.
pub(crate) fn casl_primitive(sort: &str, name: &str, operands: usize) -> Option<Primitive> {
    match (sort, name) {
        ("Nat", "-!") => Some(Primitive::Monus),
        ("Nat", "div") | ("Int", "floor") => Some(Primitive::Divide { total: false }),
        ("Nat", "mod") => Some(Primitive::Modulo { total: false }),
        ("Int", "natural") => Some(Primitive::Convert),
        _ => primitive("Integers", name, operands),
    }
}
