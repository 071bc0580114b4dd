//! What the built-in drivers say beyond the protocol, so that source can be written in their
//! languages.
//!
//! A driver attaches these notes to its answer to `define`, and only its language's dialect and
//! exporter read them. Every key is optional, and each comment says which drivers send it.

use std::collections::BTreeMap;

use serde::Deserialize;

/// Notes about a whole binding, or about a class that is explored.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ProgramNotes {
    /// In Java, the class that each simple name stands for. In JavaScript, the source for each
    /// reference to a module's value.
    pub names: BTreeMap<String, String>,
    /// The source by which a test names each exception.
    pub exceptions: BTreeMap<String, String>,
    /// In Java, what follows `import`. In Python, whole lines.
    pub imports: Vec<String>,
    /// Java: the variables of `setup`, as fields.
    pub declarations: Vec<String>,
    /// Java: the package that tests belong in.
    pub package: Option<String>,
    /// Java: the class that each regression test loads anew.
    pub reloaded: Option<String>,
    /// Python: the packages whose state a regression test restores.
    pub packages: Vec<String>,
    /// JavaScript: the classes whose state a regression test restores.
    pub classes: Vec<String>,
    /// JavaScript: where each name in scope comes from.
    pub origins: BTreeMap<String, Import>,
}

/// The way to a value of a JavaScript module.
#[derive(Clone, Debug, Deserialize)]
pub struct Import {
    pub module: String,
    pub loader: Loader,
    /// The properties that lead from the module to the value.
    pub keys: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Loader {
    /// The module is loaded with `import`.
    Import,
    /// The module is loaded with `require`.
    Require,
}

/// Notes about one definition, or one method of a stub. Only Java sends more than `has_value`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct CallNotes {
    /// The call gives a value, as opposed to `void`.
    #[serde(rename = "hasValue")]
    pub has_value: bool,
    /// The type of the call's value.
    #[serde(rename = "type")]
    pub value_type: Option<String>,
    /// The type of a variable that keeps the value, if that is an object.
    #[serde(rename = "kept")]
    pub kept_type: Option<String>,
    /// The value is inside an `Optional`.
    pub unwraps: bool,
    /// The source ends with an expression.
    #[serde(rename = "expression")]
    pub is_expression: bool,
    /// Whether that expression can stand as a statement.
    #[serde(rename = "statement")]
    pub is_statement: Option<bool>,
    /// The value can be read only once, as an iterator can.
    #[serde(rename = "once")]
    pub is_read_once: bool,
    /// The interface that a stub implements.
    #[serde(rename = "stub")]
    pub stub_interface: Option<String>,
    /// The name of a stub's method in that interface.
    #[serde(rename = "name")]
    pub stub_method: String,
}

/// Notes about one of the program's types. Rust and C++ send only the facts, and Java and
/// JavaScript send only the spelling.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "SentTypeNotes")]
pub struct TypeNotes {
    /// A fact is repeated for each layer of the type that it is true of, as for two pointers.
    pub facts: Vec<Fact>,
    pub spelling: TypeSpelling,
}

/// [`TypeNotes`] as they are on the wire: an array of facts, or an object.
#[derive(Deserialize)]
#[serde(untagged)]
enum SentTypeNotes {
    Facts(Vec<Fact>),
    Spelling(TypeSpelling),
}

impl From<SentTypeNotes> for TypeNotes {
    fn from(sent: SentTypeNotes) -> Self {
        match sent {
            SentTypeNotes::Facts(facts) => TypeNotes { facts, ..TypeNotes::default() },
            SentTypeNotes::Spelling(spelling) => TypeNotes { spelling, ..TypeNotes::default() },
        }
    }
}

/// How Java or JavaScript builds a value of a type, and takes it apart.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct TypeSpelling {
    /// The name in the program of each constant of an enumeration.
    #[serde(alias = "keys")]
    pub constants: BTreeMap<String, String>,
    /// JavaScript: a record is made from one object, which has the fields as its keys.
    #[serde(rename = "keyed")]
    pub is_keyed: bool,
    /// Java: the class, such as `int`, `java.lang.Long` or `long[]`.
    pub class: String,
    /// Java: what reads each component of a record.
    pub accessors: Vec<String>,
    /// Java: the value is read with `get()`.
    #[serde(rename = "wrapped")]
    pub is_wrapped: bool,
    /// Java: the class to construct for a collection or a record.
    pub container: Option<String>,
    /// Java: that class has type parameters.
    #[serde(rename = "generic")]
    pub is_generic: bool,
}

/// What Rust's or C++'s driver has found of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    /// The value is reached through a pointer or a wrapper.
    Behind,
    /// A call gives something to wait for.
    Future,
    /// C++: a call gives its value inside a `std::optional`.
    Optional,
    /// Rust: a call gives its value inside an `Option`.
    Option,
    /// Rust: a call gives its value inside a `Result`.
    Result,
    /// Rust: the error of a `Result` cannot be shown.
    Mute,
    /// C++: a result can be compared with `true` or `false`.
    Boolean,
    /// C++: a result can be compared with "nothing".
    Nullable,
    /// C++: a result can be compared with a number.
    Number,
    /// C++: a result can be compared with a string.
    String,
    /// C++: a number that is built from its digits, and read as them.
    Digits,
    /// C++: a literal must be given this very type.
    Exact,
    /// C++: an object is passed or returned through a pointer.
    Pointer,
    /// C++: the variable for an object holds a pointer to it.
    #[serde(rename = "held by pointer")]
    HeldByPointer,
    /// Rust: an object in an `Rc` or an `Arc`.
    Counted,
    /// Rust: a collection is given as an iterator.
    Iterator,
    /// Rust: a result can be compared with a literal.
    Literal,
    /// Rust: the type is that of a result.
    Read,
    /// Rust: the driver chose the type, since the call leaves it open.
    Settled,
    /// Rust: a constant is known by how `Debug` shows it.
    Shown,
    /// A fact that only the driver uses.
    #[serde(other)]
    Other,
}
