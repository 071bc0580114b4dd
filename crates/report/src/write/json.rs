//! Writes a report as JSON, and writes the schema of that JSON.
//!
//! Both are derived from the types in `result`, so they cannot drift apart.

use pertinent_oracle::Halt;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::verdict_name;
use crate::diagnostics::DiagnosticRecord;
use crate::result::{
    Account, ClassAccount, ExplorationAccount, ReactiveAccount, Report, RunOutline,
};

/// The `$comment` that marks a definition of the schema as derived from a type.
const DERIVED: &str = "derived";

// The JSON of a report: the counts and findings of its kind of run, and what all kinds share.
#[derive(Serialize, JsonSchema)]
struct Document<A> {
    #[serde(flatten)]
    account: A,
    /// Why the run ended before its last test
    halt: Option<HaltName>,
    /// Sentences that say why the verdict is undecided
    undecided: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename = "Halt", rename_all = "snake_case")]
enum HaltName {
    Interrupted,
    OutOfTime,
}

impl Report {
    /// The report as JSON. The caller adds `verdict` and `diagnostics`, as for every command.
    pub fn json(&self) -> Json {
        match &self.runs[0].account {
            Account::Classes(first) => self.document(self.combined(first)),
            Account::Reactive(account) => self.document(account),
            Account::Exploration(account) => self.document(account),
        }
    }

    fn document(&self, account: impl Serialize) -> Json {
        // A signal ends the last run that had begun, and outweighs an earlier run's want of time.
        let last_halt = self.runs.iter().rev().find_map(|run| run.halt);
        let halt = last_halt.map(|halt| match halt {
            Halt::Interrupted => HaltName::Interrupted,
            Halt::OutOfTime => HaltName::OutOfTime,
        });

        let mut undecided = Vec::new();
        for run in &self.runs {
            undecided.extend(run.undecided.iter().map(|sentence| match &run.title {
                Some(title) => format!("{title}: {sentence}"),
                None => sentence.clone(),
            }));
        }
        json!(Document { account, halt, undecided })
    }

    /// The first run's account, with the counts and the lists of all the runs.
    fn combined(&self, first: &ClassAccount) -> ClassAccount {
        let mut combined = first.clone();
        if self.runs.len() == 1 {
            return combined;
        }

        for (position, run) in self.runs.iter().enumerate() {
            let Account::Classes(account) = &run.account else { continue };
            if position > 0 {
                combined.add(account);
            }
            combined.runs.push(RunOutline {
                implementations: account.implementations.clone(),
                verdict: verdict_name(run.verdict),
                tests: account.tests,
                calls: account.calls,
            });
        }
        combined
    }
}

/// The schema of `--format json`, with its derived definitions made anew. Its other definitions,
/// for the commands whose JSON has no type, stay as they are.
pub fn with_derived_definitions(mut schema: Json) -> Json {
    let mut generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let outputs = [
        ("test", Document::<ClassAccount>::json_schema(&mut generator)),
        ("reactive_test", Document::<ReactiveAccount>::json_schema(&mut generator)),
        ("explore", Document::<ExplorationAccount>::json_schema(&mut generator)),
        ("diagnostic", DiagnosticRecord::json_schema(&mut generator)),
    ];
    let outputs = outputs.map(|(name, definition)| (name.to_owned(), definition.to_value()));

    if let Some(definitions) = schema["$defs"].as_object_mut() {
        definitions.retain(|_, definition| definition["$comment"] != DERIVED);
        for (name, mut definition) in outputs.into_iter().chain(generator.take_definitions(true)) {
            definition["$comment"] = json!(DERIVED);
            definitions.insert(name, definition);
        }
    }
    schema
}
