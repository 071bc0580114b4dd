//! Lowers a ground term of a data type to calls of the program.
//!
//! The program implements some sorts, and each operation on those is bound as a method. An
//! operation that gives a value of an implemented sort *creates* an object. Any other takes its
//! first argument of such a sort as its receiver, and returns an observable value.
//!
//! The oracle makes the calls and the exporter writes them down. Both implement [`Lowering`], so
//! they agree on which calls a term stands for, and on their order: innermost first, and from left
//! to right. Each use of a value builds it anew, so an operation may change its argument in place.

use pertinent_semantics::Call;
use pertinent_semantics::instance::constant;
use pertinent_spec::{
    Head, MethodId, MethodKind, MethodMeaning, ObjectId, SortId, Spec, Term, Value, deep,
};

use crate::OpenCall;

/// The method by which the program performs the outermost operation of a term.
#[derive(Clone, Copy)]
pub struct ProgramOperation {
    method: MethodId,
    /// Whether the method creates an object, and so has neither a receiver nor a result.
    creates: bool,
    /// The position of the term's argument that is the receiver.
    receiver: Option<usize>,
}

impl ProgramOperation {
    /// The operation at the top of a term, if the program is the one to perform it.
    pub fn of(spec: &Spec, term: &Term) -> Option<Self> {
        match term.head {
            Head::Apply(function) => {
                Some(Self::new(spec, spec.method_for(function)?, spec.receiver_of(function)))
            }
            Head::Equal(sort) => Self::equality(spec, sort),
            _ => None,
        }
    }

    /// The program's equality on a sort, if the program implements the sort and has one.
    pub fn equality(spec: &Spec, sort: SortId) -> Option<Self> {
        let method = spec.comparison(spec.class_for(sort)?, MethodMeaning::Equality)?;
        Some(Self::new(spec, method, Some(0)))
    }

    fn new(spec: &Spec, method: MethodId, receiver: Option<usize>) -> Self {
        let creates = spec.methods[method].kind == MethodKind::Creation;
        ProgramOperation { method, creates, receiver: if creates { None } else { receiver } }
    }
}

/// The call for the outermost operation of a term.
pub struct LoweredCall<Operand> {
    /// An input whose value is not known is left open here, as the result is.
    pub call: OpenCall,
    /// The inputs of the call, which do not include its receiver.
    pub inputs: Vec<Operand>,
    /// Whether the term's value is the new object `call.object`, and not the call's result.
    pub creates: bool,
}

/// Gives out identities for the objects of one test.
pub struct NewObjects {
    next: u32,
}

impl NewObjects {
    /// The identities start after those of the specification's static objects.
    pub fn after_statics(spec: &Spec) -> Self {
        NewObjects { next: spec.objects.count() as u32 }
    }

    fn take(&mut self) -> ObjectId {
        let object = ObjectId(self.next);
        self.next += 1;
        object
    }
}

/// Something that does the calls of terms, by making them or by writing them.
pub trait Lowering {
    /// What stands for the value of a term. The value of an implemented sort is an object.
    type Operand: From<Value>;
    /// Why a term has no operand.
    type Error;

    fn spec(&self) -> &Spec;

    fn new_objects(&mut self) -> &mut NewObjects;

    /// The value of an operand, unless only running the program can tell it.
    fn known_value(operand: &Self::Operand) -> Option<&Value>;

    /// Does the call for the outermost operation of `term`.
    fn perform(
        &mut self,
        term: &Term,
        call: LoweredCall<Self::Operand>,
    ) -> Result<Self::Operand, Self::Error>;

    /// Works out a term whose outermost operation is the specification's, such as a sum. Its
    /// arguments have not been lowered, and may need calls.
    fn compute(&mut self, term: &Term) -> Result<Self::Operand, Self::Error>;

    /// Does all the calls of a term, and gives what stands for its value.
    fn lower(&mut self, term: &Term) -> Result<Self::Operand, Self::Error> {
        if let Head::Constant(value) = &term.head {
            return Ok(value.clone().into());
        }
        deep(|| match ProgramOperation::of(self.spec(), term) {
            Some(operation) => {
                let call = self.lower_call(operation, &term.arguments)?;
                self.perform(term, call)
            }
            None => self.compute(term),
        })
    }

    /// Does the calls of an operation's arguments, and gives the operation's call, still undone.
    fn lower_call(
        &mut self,
        ProgramOperation { method, creates, receiver }: ProgramOperation,
        arguments: &[Term],
    ) -> Result<LoweredCall<Self::Operand>, Self::Error> {
        let mut inputs = Vec::with_capacity(arguments.len());
        for argument in arguments {
            inputs.push(self.lower(argument)?);
        }

        // Every call names an object, so even a function with no receiver gets a new identity.
        let receiver = receiver.map(|position| inputs.remove(position));
        let object = match receiver.as_ref().and_then(Self::known_value) {
            Some(&Value::Object(object)) => object,
            _ => self.new_objects().take(),
        };

        let mut arguments: Vec<Option<Value>> =
            inputs.iter().map(|input| Self::known_value(input).cloned()).collect();
        if !creates {
            arguments.push(None);
        }
        Ok(LoweredCall { call: Call { object, method, arguments }, inputs, creates })
    }
}

/// The outermost operation of a term applied to values, for the specification to evaluate.
pub fn applied_to_values(term: &Term, values: Vec<Value>) -> Term {
    let arguments = term.arguments.iter().zip(values);
    let arguments = arguments.map(|(argument, value)| constant(argument.sort, value)).collect();
    Term { head: term.head.clone(), arguments, ..*term }
}
