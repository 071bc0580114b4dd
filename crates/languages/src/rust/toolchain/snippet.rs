//! Generates the code around one call of the binding: it fetches the objects, builds the arguments,
//! makes the call and reads the result.
//!
//! Each call is generated twice. One copy *performs* it. The other stands where it never runs, and
//! lets the runtime *describe* the types that the compiler has inferred. All generated names start
//! with `__`, which leaves every other name to the user's source. `__` itself is the runtime, and
//! `__call` is the request in hand.

use pertinent_binding::protocol::{DefinitionRole, WireShape};
use pertinent_binding::source::text::separated;
use pertinent_drive::toolchain::compiled::{DriverPlan, Snippet};
use serde_json::Value as Json;

use super::calls::{Hold, reassigns_receiver, receiver_holds};
use super::shapes::{ANY_TYPE, builder, objects_of, reader, type_samples};
use crate::rust::dialect::string;

/// The source of a set-up or a tear-down. The `;` is on a new line in case it ends with a comment.
pub(super) fn statements(plan: &DriverPlan, snippet: &Snippet) -> String {
    plan.filled(snippet, "", |_| String::new()) + "\n;"
}

/// A closure that performs a call, whichever classes the objects among its arguments are of.
pub(super) fn performing_closure(plan: &DriverPlan, snippet: &Snippet) -> String {
    let mut cases = String::new();
    for classes in &snippet.class_combinations() {
        cases += &CallWriter { plan, snippet, classes }.performing_case();
        cases += "\n";
    }
    format!("|__call| {{ {cases}__call.unknown_object() }}")
}

/// An expression that describes the types of a call, and how the call holds its objects.
pub(super) fn description(plan: &DriverPlan, snippet: &Snippet) -> String {
    CallWriter { plan, snippet, classes: &snippet.class_combinations()[0] }.description()
}

/// Writes the code of a call, for one class of each object that it takes.
struct CallWriter<'c> {
    plan: &'c DriverPlan,
    snippet: &'c Snippet,
    /// For each parameter, the class of its object, or `None` for a plain value.
    classes: &'c [Option<usize>],
}

/// How one argument reaches a call.
#[derive(Clone, Copy)]
enum ArgumentKind {
    /// A plain value, built with the type of the sample at this position in [`type_samples`].
    Value { sample: usize },
    /// An object that stays where the driver keeps it.
    Borrowed { class: usize, hold: Hold },
    /// An object that is given to the call.
    Moved { class: usize },
}

impl CallWriter<'_> {
    /// How the receiver is held, if the call has one.
    fn receiver_hold(&self) -> Option<Hold> {
        receiver_holds(self.snippet).get(self.snippet.receiver_passing()).copied()
    }

    fn argument_kind(&self, position: usize) -> ArgumentKind {
        let way = self.snippet.parameter_passing(position);
        let Some(class) = self.classes[position] else {
            return ArgumentKind::Value { sample: way };
        };
        match Hold::ALL[way] {
            Hold::Moved => ArgumentKind::Moved { class },
            hold => ArgumentKind::Borrowed { class, hold },
        }
    }

    fn arguments(&self) -> impl Iterator<Item = (usize, ArgumentKind)> {
        (0..self.classes.len()).map(|position| (position, self.argument_kind(position)))
    }

    /// An `if` that performs the call and returns, if the arguments are of this writer's classes.
    fn performing_case(&self) -> String {
        let mut condition = String::new();
        for (position, class) in self.classes.iter().enumerate() {
            if let Some(class) = *class {
                condition += &format!("{}.has({}) && ", objects_of(class), wire_argument(position));
            }
        }
        let parameters = self.parameter_declarations();
        let reading = self.reading("__::Got::new(Some(__value))", "&__call.handle");
        let call = self.call_statements(&reading);
        format!("if {condition}true {{ {parameters}{call} return __read; }}")
    }

    /// An expression that describes the call. The call stands under `if false`, after the set-up
    /// whose variables it may need, only so that the compiler infers its types.
    fn description(&self) -> String {
        let parameters = self.parameter_declarations();
        let setups = self.plan.with_role(DefinitionRole::Setup);
        let setup: String = setups.map(|(_, setup)| statements(self.plan, setup) + "\n").collect();
        let call = self.call_statements("__type.tie(&__value)");
        let result = self.reading("__type.result()", "&__::Json::Null");

        let natives = separated(self.arguments(), |(position, kind)| match kind {
            ArgumentKind::Borrowed { .. } => "__::Json::Null".to_owned(),
            // The flag says whether a sample has settled the type, as any but the first does.
            ArgumentKind::Value { sample: 1.. } => format!("__parameter{position}.native(true)"),
            _ => format!("__parameter{position}.native(false)"),
        });
        // A receiver that is moved and then assigned again can still be used after the call.
        let receiver_hold = if reassigns_receiver(&self.snippet.definition.source) {
            Hold::Exclusive
        } else {
            self.receiver_hold().unwrap_or(Hold::Shared)
        };
        let receiver_hold = string(receiver_hold.name());
        let argument_holds = separated(0..self.classes.len(), |position| self.hold_name(position));

        format!(
            "(|| {{ {parameters}let __type = __::Type::default();\n\
             if false {{ {setup}let __call: &__::Call = __::never(); {call} loop {{}} }}\n\
             let __result = {result};\n\
             __::natives(vec![{natives}], &[{receiver_hold}, {argument_holds}], __result) }})()"
        )
    }

    /// An expression for the protocol's name of how the call holds the objects in an argument.
    fn hold_name(&self, position: usize) -> String {
        let class_by_value = match self.argument_kind(position) {
            ArgumentKind::Borrowed { hold, .. } => return string(hold.name()),
            ArgumentKind::Moved { class } => Some(class),
            ArgumentKind::Value { .. } => {
                class_within(self.plan, &self.snippet.definition.parameters[position])
            }
        };
        match class_by_value {
            // Only the runtime knows whether the type is one, such as `Rc`, that is cloned.
            Some(class) => format!("{}.by_value()", objects_of(class)),
            None => string(Hold::Shared.name()),
        }
    }

    /// Declares `__parameterN`, which builds the argument, for each one that is not borrowed.
    fn parameter_declarations(&self) -> String {
        let mut text = String::new();
        for (position, kind) in self.arguments() {
            let shape = &self.snippet.definition.parameters[position];
            let (sample, builder) = match kind {
                ArgumentKind::Borrowed { .. } => continue,
                ArgumentKind::Moved { class } => (ANY_TYPE.to_owned(), objects_of(class)),
                ArgumentKind::Value { sample } => {
                    (type_samples(shape).swap_remove(sample), builder(self.plan, shape))
                }
            };
            text += &format!(
                "let __parameter{position} = __::Parameter::new(|| {sample}, {builder}); "
            );
        }
        text
    }

    /// Declares `__self`, and `__objectN` for each argument that is an object.
    fn object_declarations(&self) -> String {
        let mut text = String::new();
        if let Some(hold) = self.receiver_hold() {
            text +=
                &format!("let __slot = {}.slot(&__call.handle)?; ", objects_of(self.snippet.class));
            text += &format!("let mut __self = __slot.{}()?; ", hold.name());
        }
        for (position, kind) in self.arguments() {
            if let ArgumentKind::Borrowed { class, hold } = kind {
                let slot = format!("{}.slot({})?", objects_of(class), wire_argument(position));
                text += &format!("let __slot{position} = {slot}; ");
                text +=
                    &format!("let mut __object{position} = __slot{position}.{}()?; ", hold.name());
            }
        }
        // A moved object needs a variable too, since the source may name it twice, as it does in
        // `$1.push($2); $1`.
        for (position, kind) in self.arguments() {
            if let ArgumentKind::Moved { .. } = kind {
                text += &format!("let mut __object{position} = {}; ", built_argument(position));
            }
        }
        text
    }

    /// Statements that make the call. The expression `use_value` gets the call's value as
    /// `__value`, and what it gives is left in `__read`.
    fn call_statements(&self, use_value: &str) -> String {
        let moves_receiver = self.receiver_hold() == Some(Hold::Moved);
        let receiver = if moves_receiver { "__self" } else { "(*__self)" };
        let argument = |position: usize| match self.argument_kind(position) {
            ArgumentKind::Borrowed { .. } => format!("(*__object{position})"),
            ArgumentKind::Moved { .. } => format!("__object{position}"),
            ArgumentKind::Value { .. } => built_argument(position),
        };
        let mut source = self.plan.filled(self.snippet, receiver, argument);
        if source.contains(".await") {
            source = format!("__::wrappers::block_on(async {{ {source}\n}})");
        }

        let mut text = self.object_declarations();
        // Unlike a `let`, a `match` keeps the call's temporaries alive while its value is read.
        text += &format!("let __read = match {{\n{source}\n}} {{ __value => {use_value} }};");
        if moves_receiver && reassigns_receiver(&self.snippet.definition.source) {
            text += " __slot.put(__self);";
        }
        text
    }

    /// An expression that makes the driver's answer from `got`, which is the runtime's wrapper
    /// around the call's value. A new object is kept under `handle`.
    fn reading(&self, got: &str, handle: &str) -> String {
        let definition = &self.snippet.definition;
        let creates = definition.role == DefinitionRole::Create;
        let sentinels = string(&Json::from(definition.sentinels.clone()).to_string());

        // Each step does nothing unless the value is a future, a `Result` or an `Option`.
        let mut steps = format!("let mut __got = {got}.awaited()?.succeeded()?; ");
        let can_be_absent =
            matches!(definition.result, None | Some(WireShape::Option { .. } | WireShape::Unit));
        if creates || !can_be_absent || definition.sentinels.contains(&Json::Null) {
            steps += &format!("let mut __got = __got.present({sentinels})?; ");
        }
        if !creates && definition.sentinels.iter().any(|sentinel| !sentinel.is_null()) {
            steps += &format!("__got.no_sentinel({sentinels})?; ");
        }

        let answer = if creates {
            let objects = objects_of(self.snippet.class);
            format!("{objects}.tie(&__got); {objects}.recognise(); {objects}.keep({handle}, __got)")
        } else if let Some(shape) = &definition.result {
            format!("let __read = {}; __read", reader(self.plan, shape))
        } else {
            "__got.ignored()".to_owned()
        };
        format!("{{ {steps}{answer} }}")
    }
}

/// An expression for the JSON of an argument.
fn wire_argument(position: usize) -> String {
    format!("__call.arguments.at({position})")
}

/// An expression that builds an argument from its JSON.
fn built_argument(position: usize) -> String {
    format!("__parameter{position}.build({})", wire_argument(position))
}

/// The class of the first object at any depth in a shape.
fn class_within(plan: &DriverPlan, shape: &WireShape) -> Option<usize> {
    let in_parts = || shape.parts().into_iter().find_map(|part| class_within(plan, part));
    plan.class_of(shape).or_else(in_parts)
}
