//! The source of the driver's binary. Its own names start with `__`, and leave the rest to the binding.

use pertinent_binding::protocol::{Role, Shape};
use pertinent_binding::source::text::separated;
use pertinent_drive::toolchain::compiled::{Listing, Origin, Plan, Snippet, Trial};
use serde_json::Value as Json;

use super::calls::{HOLDS, reassigns, receiver_holds};
use super::shapes::{builder, reader, samples};
use crate::rust::dialect::{imports, short_name, string};

/// The code of one call, for one class of each object that it takes.
struct Call<'c> {
    plan: &'c Plan,
    snippet: &'c Snippet,
    cast: &'c [Option<usize>],
}

impl Call<'_> {
    fn receiver_hold(&self) -> Option<&'static str> {
        receiver_holds(self.snippet).get(self.snippet.choices[0]).copied()
    }

    /// The class of a parameter that is a borrowed object, and how it is held.
    fn borrowed(&self, at: usize) -> Option<(usize, &'static str)> {
        Some((self.cast[at]?, HOLDS[self.snippet.choices[at + 1]]))
            .filter(|&(_, hold)| hold != "moved")
    }

    fn parameters(&self) -> String {
        let declaration = |(at, shape): (usize, &Shape)| {
            let (sample, shape) = match self.cast[at] {
                Some(_) if self.borrowed(at).is_some() => return String::new(),
                Some(class) => ("__::never()".to_owned(), format!("__objects{class}")),
                None => (
                    samples(shape).swap_remove(self.snippet.choices[at + 1]),
                    builder(self.plan, shape),
                ),
            };
            format!("let __parameter{at} = __::Parameter::new(|| {sample}, {shape}); ")
        };
        self.snippet.definition.parameters.iter().enumerate().map(declaration).collect()
    }

    /// Statements that make the call. They leave in `__read` what `then` makes of `__value`.
    fn made(&self, then: &str) -> String {
        let (hold, mut text) = (self.receiver_hold(), String::new());
        if let Some(hold) = hold {
            text += &format!(
                "let __slot = __objects{}.slot(&__call.handle)?; let mut __self = __slot.{hold}()?; ",
                self.snippet.class
            );
        }
        for (at, (class, hold)) in
            (0..self.cast.len()).filter_map(|at| Some((at, self.borrowed(at)?)))
        {
            text += &format!(
                "let __slot{at} = __objects{class}.slot(__call.arguments.at({at}))?; let mut __object{at} = __slot{at}.{hold}()?; "
            );
        }
        // The source may name a moved object twice, as in `$1.push($2); $1`.
        for at in (0..self.cast.len())
            .filter(|&at| self.cast[at].is_some() && self.borrowed(at).is_none())
        {
            text += &format!(
                "let mut __object{at} = __parameter{at}.build(__call.arguments.at({at})); "
            );
        }
        let argument = |at: usize| match self.borrowed(at) {
            Some(_) => format!("(*__object{at})"),
            None if self.cast[at].is_some() => format!("__object{at}"),
            None => format!("__parameter{at}.build(__call.arguments.at({at}))"),
        };
        let mut source = self.plan.filled(
            self.snippet,
            if hold == Some("moved") { "__self" } else { "(*__self)" },
            argument,
        );
        if source.contains(".await") {
            source = format!("__::wrappers::block_on(async {{ {source}\n}})");
        }
        text += &format!("let __read = match {{\n{source}\n}} {{ __value => {then} }};");
        if hold == Some("moved") && reassigns(&self.snippet.definition.source) {
            text += " __slot.put(__self);";
        }
        text
    }

    /// An expression that reads a `Got`. A new object is kept under `handle`.
    fn read(&self, got: &str, handle: &str) -> String {
        let (definition, class) = (&self.snippet.definition, self.snippet.class);
        let sentinels = string(&Json::from(definition.sentinels.clone()).to_string());
        let is_required = definition.role == Role::Create
            || definition
                .result
                .as_ref()
                .is_some_and(|shape| !matches!(shape, Shape::Option { .. } | Shape::Unit));
        let mut text = format!("{{ let mut __got = {got}.awaited()?.succeeded()?; ");
        if is_required || definition.sentinels.contains(&Json::Null) {
            text += &format!("let mut __got = __got.present({sentinels})?; ");
        }
        if definition.role != Role::Create
            && definition.sentinels.iter().any(|sentinel| !sentinel.is_null())
        {
            text += &format!("__got.no_sentinel({sentinels})?; ");
        }
        let reading = match &definition.result {
            _ if definition.role == Role::Create => {
                format!(
                    "__objects{class}.tie(&__got); __objects{class}.recognise(); __objects{class}.keep({handle}, __got)"
                )
            }
            Some(shape) => format!("let __read = {}; __read", reader(self.plan, shape)),
            None => "__got.ignored()".to_owned(),
        };
        format!("{text}{reading} }}")
    }

    fn performed(&self) -> String {
        let has = |(at, class): (usize, &Option<usize>)| {
            Some(format!("__objects{}.has(__call.arguments.at({at}))", (*class)?))
        };
        let tests: Vec<String> =
            self.cast.iter().enumerate().filter_map(has).chain(["true".to_owned()]).collect();
        let made = self.made(&self.read("__::Got::new(Some(__value))", "&__call.handle"));
        format!("if {} {{ {}{made} return __read; }}", tests.join(" && "), self.parameters())
    }

    /// An expression for its natives. The call stands where it never runs, after the set-up that it may need.
    fn described(&self) -> String {
        let setup: String = self
            .plan
            .with_role(Role::Setup)
            .map(|(_, own)| statements(self.plan, own) + "\n")
            .collect();
        let passing = |(at, shape): (usize, &Shape)| match (
            self.borrowed(at),
            self.cast[at].or(class_within(self.plan, shape)),
        ) {
            (Some((_, hold)), _) => string(hold),
            (None, Some(class)) => format!("__objects{class}.by_value()"),
            (None, None) => string("shared"),
        };
        let native = |at: usize| match self.borrowed(at) {
            Some(_) => "__::Json::Null".to_owned(),
            None => format!(
                "__parameter{at}.native({})",
                self.cast[at].is_none() && self.snippet.choices[at + 1] > 0
            ),
        };
        let definition = &self.snippet.definition;
        let receiver = if reassigns(&definition.source) {
            "exclusive"
        } else {
            self.receiver_hold().unwrap_or("shared")
        };
        format!(
            "(|| {{ {}let __type = __::Type::default();\nif false {{ {setup}let __call: &__::Call = __::never(); {} loop {{}} }}\n\
             let __result = {};\n__::natives(vec![{}], &[{}, {}], __result) }})()",
            self.parameters(),
            self.made("__type.tie(&__value)"),
            self.read("__type.result()", "&__::Json::Null"),
            separated(0..self.cast.len(), native),
            string(receiver),
            separated(definition.parameters.iter().enumerate(), passing),
        )
    }
}

/// The class of the objects inside a value.
fn class_within(plan: &Plan, shape: &Shape) -> Option<usize> {
    plan.class_of(shape)
        .or_else(|| shape.parts().into_iter().find_map(|part| class_within(plan, part)))
}

fn statements(plan: &Plan, snippet: &Snippet) -> String {
    plan.filled(snippet, "", |_| String::new()) + "\n;"
}

/// A closure that performs a call.
fn closure(plan: &Plan, snippet: &Snippet) -> String {
    let cases: String = snippet
        .casts()
        .iter()
        .map(|cast| Call { plan, snippet, cast }.performed() + "\n")
        .collect();
    format!("|__call| {{ {cases}__call.unknown_object() }}")
}

fn head(plan: &Plan) -> Listing {
    let mut listing = Listing::default();
    listing.frame("#![allow(warnings)]\nuse pertinent_driver::{self as __, fallbacks::*};");
    imports(&plan.binding)
        .into_iter()
        .for_each(|(name, line)| listing.add(&Origin::Import(name), line));
    listing
}

/// Declares where the objects of each class are kept. `make` is an expression for that.
fn objects(listing: &mut Listing, plan: &Plan, make: &str) {
    for (at, class) in plan.binding.classes.iter().enumerate() {
        let stated = class
            .type_name
            .clone()
            .or(plan.unfounded().find(|(other, _)| *other == at).map(|(_, name)| name));
        let declaration = format!(
            "let __objects{at}: &__::Objects<{}> = {make};",
            stated.as_deref().unwrap_or("_")
        );
        let recognition =
            stated.map(|_| format!(" __objects{at}.recognise();")).unwrap_or_default();
        listing.add(&Origin::Class(at), declaration + &recognition);
    }
}

fn setup(listing: &mut Listing, plan: &Plan) {
    for (at, snippet) in plan.with_role(Role::Setup) {
        listing.add(
            &Origin::Definition(at),
            format!("__session.begin({at}); {}", statements(plan, snippet)),
        );
    }
}

pub(super) fn probe(plan: &Plan, trials: &[&Trial]) -> Listing {
    let mut listing = head(plan);
    for (at, trial) in trials.iter().enumerate() {
        listing.frame(format!("fn __trial{at}(__session: &mut __::Session) {{"));
        match trial {
            Trial::Call(snippet) => {
                setup(&mut listing, plan);
                let start = listing.lines();
                objects(&mut listing, plan, "&Default::default()");
                listing.blame_from(start, &Origin::Trial(at));
                let founders: Vec<&Snippet> = plan.founders_before(snippet).collect();
                for founder in &founders {
                    listing.add(
                        &Origin::Premise,
                        format!("__session.perform({});", closure(plan, founder)),
                    );
                }
                listing.add(
                    &Origin::Trial(at),
                    format!("__session.perform({});", closure(plan, snippet)),
                );
                // The classes that are founded later have no part in this trial.
                for founder in
                    plan.founders.iter().skip(founders.len()).map(|&at| &plan.snippets[at])
                {
                    if founder.class != snippet.class
                        && plan.binding.classes[founder.class].type_name.is_none()
                    {
                        listing.frame(format!(
                            "__objects{}.tie(&__::Got::new(Some(())));",
                            founder.class
                        ));
                    }
                }
            }
            Trial::Member(enumeration, name) => {
                listing.add(
                    &Origin::Trial(at),
                    format!("_ = {}::r#{name};", short_name(&plan.binding, enumeration)),
                );
            }
            Trial::Exception(_) => {}
        }
        listing.frame("}");
    }
    listing.frame("fn main() {}");
    listing
}

pub(super) fn program(plan: &Plan) -> Listing {
    let others = (0..plan.snippets.len())
        .filter(|at| !plan.founders.contains(at) && !plan.snippets[*at].is_statement());
    let calls: Vec<usize> = plan.founders.iter().copied().chain(others).collect();
    let mut listing = head(plan);
    listing.frame("fn __test(__session: &mut __::Session) {");
    setup(&mut listing, plan);
    listing.frame("{");
    objects(&mut listing, plan, "&Default::default()");
    listing.frame("loop { match __session.next_definition() {");
    for &at in &calls {
        listing.add(
            &Origin::Definition(at),
            format!("Some({at}) => __session.perform({}),", closure(plan, &plan.snippets[at])),
        );
    }
    plan.with_role(Role::Setup)
        .for_each(|(at, _)| listing.frame(format!("Some({at}) => __session.end(),")));
    listing.frame("_ => break,\n} }\n}");
    for (at, snippet) in plan.with_role(Role::Teardown).rev() {
        let run = format!("__session.begin({at}); {} __session.end();", statements(plan, snippet));
        listing.add(
            &Origin::Definition(at),
            format!("if __session.next_definition() == Some({at}) {{ {run} }}"),
        );
    }
    listing.frame("}\n\nfn __natives() -> Vec<__::Outcome> {");
    listing.frame(format!(
        "let mut __all: Vec<_> = (0..{}).map(|_| Ok(__::Json::Null)).collect();",
        plan.snippets.len()
    ));
    objects(&mut listing, plan, "__::Objects::leaked()");
    for &at in &calls {
        let snippet = &plan.snippets[at];
        let call = Call { plan, snippet, cast: &snippet.casts()[0] };
        listing.add(&Origin::Definition(at), format!("__all[{at}] = {};", call.described()));
    }
    listing.frame("__all\n}\n\nfn main() { __::serve(__natives, __test) }");
    listing
}
