//! How values flow through the fields of an object, from one method to the next.
//!
//! A change in place, such as `items.add(x)`, both uses and defines its field. Every branch is taken to be possible.
//! Static fields are left out, and so is what another object does to a field, be that of an inner class.

mod control;
mod couplings;
mod expression;
mod summary;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use crate::outline::{Outline, Place, Role};
use crate::tree::Node;
pub use couplings::Sequence;
pub use expression::storing;
pub use summary::Summary;

/// A field. In Python, only a private name has an owner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot<'a> {
    pub owner: Option<usize>,
    pub name: &'a str,
}

/// When an access happens, in terms of the source.
#[derive(Clone, Copy)]
pub enum Moment<'a> {
    /// As the object that has the field is evaluated.
    Receiver,
    After(Node<'a>),
    /// At the field's declaration, which may give it no value.
    Declared {
        declaration: Node<'a>,
        is_blank: bool,
    },
    /// In the constructor of a dataclass, which has no source.
    Generated,
}

pub struct Access<'a> {
    pub slot: Slot<'a>,
    pub is_definition: bool,
    pub class: usize,
    pub method: Option<usize>,
    pub node: Node<'a>,
    pub moment: Moment<'a>,
}

impl Access<'_> {
    pub fn gives_value(&self) -> bool {
        self.is_definition && !matches!(self.moment, Moment::Declared { is_blank: true, .. })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Target<'a> {
    This,
    /// What follows this class in the object's lineage.
    Above(usize),
    From(usize),
    Constructor(usize),
    /// Another object, by the name of its variable.
    Variable(&'a str),
}

pub struct Call<'a> {
    pub target: Target<'a>,
    pub name: &'a str,
    pub arguments: usize,
    pub class: Option<usize>,
    pub method: Option<usize>,
    pub node: Node<'a>,
}

#[derive(Clone)]
enum Step<'a> {
    Access(usize),
    Call(usize),
    /// A variable is given another object.
    Rebind(&'a str),
    /// Code that cannot be followed gets hold of the object.
    Escape,
    Either(Vec<Vec<Step<'a>>>),
    /// For ever: a body, and what follows it or a `continue`.
    Repeat(Vec<Step<'a>>, Vec<Step<'a>>),
    /// What a `break` leaves.
    Breakable(Vec<Step<'a>>),
    Try {
        body: Vec<Step<'a>>,
        then: Vec<Step<'a>>,
        handlers: Vec<Vec<Step<'a>>>,
        finally: Vec<Step<'a>>,
    },
    Break,
    Continue,
    Return,
    Throw,
}

/// A method, or after all those the constructor that Java or `@dataclass` gives a class.
pub type Routine = usize;

/// `None` while it is worked out.
type Known<'a> = Option<Rc<Summary<'a>>>;

pub struct Flows<'o, 'a> {
    pub outline: &'o Outline<'a>,
    pub accesses: Vec<Access<'a>>,
    pub calls: Vec<Call<'a>>,
    routines: Vec<Vec<Step<'a>>>,
    /// By the object's class.
    summaries: RefCell<HashMap<(usize, Routine), Known<'a>>>,
}

/// Reads the code of one method, or the initialisers of a class.
struct Reader<'f, 'o, 'a> {
    flows: &'f mut Flows<'o, 'a>,
    class: Option<usize>,
    method: Option<usize>,
}

impl<'o, 'a> Flows<'o, 'a> {
    pub fn of(outline: &'o Outline<'a>) -> Self {
        let (accesses, calls, routines, summaries) = Default::default();
        let mut flows = Flows { outline, accesses, calls, routines, summaries };
        let classes = || (0..outline.classes.len()).filter(|_| outline.is_java());
        let initialisers: Vec<_> = classes()
            .map(|class| {
                Reader { flows: &mut flows, class: Some(class), method: None }.initialisers()
            })
            .collect();
        for (at, method) in outline.methods.iter().enumerate() {
            let mut reader = Reader { flows: &mut flows, class: method.class, method: Some(at) };
            let steps = match method.class.and_then(|class| initialisers.get(class)) {
                Some(initialisers) if method.role == Role::Constructor => {
                    reader.constructor(method.node, initialisers)
                }
                _ => reader.steps(method.body),
            };
            flows.routines.push(steps);
        }
        for (class, own) in outline.classes.iter().enumerate() {
            let mut reader = Reader { flows: &mut flows, class: Some(class), method: None };
            let steps = match initialisers.get(class) {
                Some(initialisers) => reader.constructor(own.node, initialisers),
                None => reader.generated(class),
            };
            flows.routines.push(steps);
        }
        flows
    }

    pub fn constructors(&self, class: usize) -> Vec<Routine> {
        let outline = self.outline;
        if let Some(dataclass) = outline.generating(&outline.classes[class].lineage) {
            return vec![outline.methods.len() + dataclass];
        }
        let mut all = outline.visible(class);
        all.retain(|&at| outline.methods[at].role == Role::Constructor);
        all.extend((all.is_empty() && outline.is_java()).then_some(outline.methods.len() + class));
        all
    }

    /// The methods that other code can call on an object that has been made.
    pub fn entries(&self, class: usize) -> Vec<usize> {
        let mut all = self.outline.visible(class);
        all.retain(|&at| {
            let own = &self.outline.methods[at];
            own.body.is_some()
                && !own.is_private
                && !matches!(own.role, Role::Constructor | Role::Function)
        });
        all
    }

    /// The classes of which some part is the subject.
    pub fn subjects(&self) -> impl Iterator<Item = usize> {
        let outline = self.outline;
        (0..outline.classes.len())
            .filter(|&at| outline.is_wanted(outline.classes[at].file, outline.classes[at].node))
    }

    pub fn place(&self, access: usize) -> Place {
        let own = &self.accesses[access];
        Place { file: self.outline.classes[own.class].file, line: own.node.line() }
    }

    /// The method that has an access, or else the class.
    pub fn member(&self, access: usize) -> String {
        let own = &self.accesses[access];
        own.method.map_or_else(
            || self.outline.classes[own.class].name.clone(),
            |method| self.outline.qualified(method),
        )
    }

    /// What a call may run on an object of a class.
    pub fn callees(&self, class: usize, call: &Call) -> Vec<Routine> {
        let (outline, lineage) = (self.outline, &self.outline.classes[class].lineage[..]);
        let among = |lineage: &[usize]| outline.callees(lineage, call.name, call.arguments);
        let upwards = |lineage: &[usize]| match outline
            .generating(lineage)
            .filter(|_| call.name == "__init__")
        {
            Some(dataclass) => vec![outline.methods.len() + dataclass],
            None => among(lineage),
        };
        match call.target {
            Target::Above(own) if outline.is_java() => among(outline.ancestors(own)),
            Target::Above(own) => {
                upwards(lineage.rsplit(|&it| it == own).next().unwrap_or_default())
            }
            Target::From(own) => upwards(&outline.classes[own].lineage),
            Target::Constructor(own) => {
                let takes = |at: &Routine| {
                    outline
                        .methods
                        .get(*at)
                        .is_none_or(|it| it.parameters.len() == call.arguments || it.is_variadic)
                };
                self.constructors(own).into_iter().filter(takes).collect()
            }
            Target::This | Target::Variable(_) => {
                let written = call
                    .class
                    .filter(|_| call.target == Target::This)
                    .map(|own| among(&outline.classes[own].lineage));
                let is_bound =
                    |at: &usize| !outline.is_like(&outline.methods[*at], &outline.methods[*at]);
                written
                    .filter(|all| !all.is_empty() && all.iter().all(is_bound))
                    .unwrap_or_else(|| among(lineage))
            }
        }
    }
}
