//! Answers the calls that the program makes on stubs.
//!
//! A *stub* is an object that a test passes to the program in place of real code. When the program
//! calls one, the driver asks here, and the specification of the stub's class gives the answer. If
//! it has none, the stub raises the language's plainest exception, with a message that says why.

use pertinent_binding::protocol::{StubAnswer, StubCall};
use pertinent_oracle::StubReply;
use pertinent_semantics::Call;
use pertinent_spec::{MethodId, ObjectId};

use super::Driver;
use crate::errors::set_up_error;

impl Driver<'_> {
    /// What a stub is to do about a call. The program made that call while the driver was running
    /// the definition at the position `running`.
    pub(super) fn answer_stub_call(&mut self, call: &StubCall, running: usize) -> StubAnswer {
        let failure = |message: String| StubAnswer::Raise { raise: None, message };
        let object = ObjectId(call.handle);
        let class = self.player.class_of(object);
        let stub = self.binding.stubs.iter().find(|stub| Some(stub.class) == class);
        let Some(&method) = stub.and_then(|stub| stub.methods.get(call.method)) else {
            return failure("this stub belongs to an earlier test".to_owned());
        };

        let bound = &self.binding.methods[&method];
        let name = self.spec.method_name(method);
        let arguments = call.arguments.as_ref().and_then(|inputs| bound.decode_inputs(inputs));
        let Some(arguments) = arguments else {
            return failure(format!(
                "the stub's `{name}` was passed values that its parameters cannot have"
            ));
        };

        match self.player.play(&Call { object, method, arguments }) {
            StubReply::Returned(results) => {
                StubAnswer::Value { value: bound.encode(self.spec, &results) }
            }
            StubReply::Refused(exception) => self.refusal(method, exception, running),
            StubReply::NoContract => {
                failure(format!("the stub's `{name}` was called outside its contract"))
            }
            StubReply::Unanswered(why) => {
                self.doubt = Some(why);
                failure(format!("the specification has no answer for this call of `{name}`"))
            }
        }
    }

    /// How a stub refuses a call: with the exception that the specification names, or else with
    /// the first exception or the first sentinel that the binding lists for the method.
    fn refusal(&mut self, id: MethodId, named: Option<String>, running: usize) -> StubAnswer {
        let bound = &self.binding.methods[&id];
        let name = self.spec.method_name(id);
        let message = format!("the specification of `{name}` refuses this call");
        if let Some(exception) = named.or_else(|| bound.exceptions.first().cloned()) {
            return StubAnswer::Raise { raise: Some(exception), message };
        }
        if let Some(sentinel) = bound.sentinels.first() {
            return StubAnswer::Literal { literal: sentinel.clone() };
        }

        // What follows is a guess, so a failure of this test must not be blamed on the program.
        let method = &self.spec.methods[id];
        let class = &self.spec.classes[method.class].name;
        let problem = format!("the stub had to refuse `{name}`, and nothing says how");
        let help = format!("under [bind.{class}], write `stub = true` and its `refuses`");
        self.doubt = Some(set_up_error(method.span, problem).help(help));

        // Most clients let a supplier's exception through, so the guess is the client's exception.
        let mut real_methods = self.binding.methods.values().filter(|bound| !bound.stubbed);
        let client = real_methods.find(|bound| bound.definition == running);
        let exception = client.and_then(|client| client.exceptions.first().cloned());
        StubAnswer::Raise { raise: exception, message }
    }
}
