//! A program under test that is a Rust function, so that the oracle and the loop run with no
//! process.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pertinent_oracle::{Answer, CallingConvention, Evidence, Exception, Passing, Reply, Subject};
use pertinent_semantics::{Call, Model};
use pertinent_spec::{MethodId, MethodKind, ObjectId, Value};
use pertinent_syntax::Diagnostic;

/// The methods whose parameter is their result.
const GIVING: [&str; 4] = ["level", "rent", "quote", "side"];

/// The state of one object.
#[derive(Default)]
pub struct Object {
    pub counter: i128,
    pub items: Vec<i128>,
}

pub enum Outcome {
    Done,
    Gives(i128),
    Refuses,
    Crashes,
}

/// What a method, known by its name, does with an object and its inputs.
pub type Methods = fn(&mut Object, &str, &[i128]) -> Outcome;

pub struct Fake<'m> {
    model: &'m Model<'m>,
    methods: Methods,
    is_result: BTreeMap<MethodId, Vec<bool>>,
    objects: BTreeMap<ObjectId, Object>,
    pub calls: usize,
    pub exchanges: usize,
    /// Tests that have begun and not ended.
    pub open_tests: usize,
    /// After so many calls, it raises the user's signal.
    pub interruption: Option<(usize, Arc<AtomicBool>)>,
}

impl<'m> Fake<'m> {
    pub fn new(model: &'m Model<'m>, methods: Methods) -> Fake<'m> {
        let results_of = |method: MethodId| {
            let declared = &model.spec.methods[method];
            (method, vec![GIVING.contains(&declared.name.as_str()); declared.parameters.len()])
        };
        let is_result = model.spec.methods.ids().map(results_of).collect();
        let objects = BTreeMap::new();
        Fake {
            model,
            methods,
            is_result,
            objects,
            calls: 0,
            exchanges: 0,
            open_tests: 0,
            interruption: None,
        }
    }

    fn call(&mut self, call: &Call<Option<Value>>) -> Reply {
        self.calls += 1;
        if let Some((after, signal)) = &self.interruption {
            signal.store(self.calls >= *after, Ordering::Relaxed);
        }
        let method = &self.model.spec.methods[call.method];
        let object = self.objects.entry(call.object).or_default();
        if method.kind == MethodKind::Creation {
            return Reply::Returned(Vec::new());
        }
        let inputs: Vec<i128> =
            call.arguments.iter().flatten().map(|value| value.as_i128().unwrap()).collect();
        match (self.methods)(object, &method.name, &inputs) {
            Outcome::Done => Reply::Returned(Vec::new()),
            Outcome::Gives(result) => Reply::Returned(vec![Value::number(result)]),
            Outcome::Refuses => Reply::Raised(Exception {
                name: "Refused".to_owned(),
                listed: true,
                ..Default::default()
            }),
            Outcome::Crashes => Reply::Crashed("exit status: 1".to_owned()),
        }
    }

    fn calls_until_crash(&mut self, calls: &[Call<Option<Value>>]) -> Vec<Answer> {
        let mut replies = Vec::new();
        for call in calls {
            replies.push(Ok(self.call(call)));
            if matches!(replies.last(), Some(Ok(Reply::Crashed(_)))) {
                break;
            }
        }
        replies
    }
}

impl CallingConvention for Fake<'_> {
    fn results(&self, method: MethodId) -> Option<&[bool]> {
        self.is_result.get(&method).map(Vec::as_slice)
    }

    fn survives_refusal(&self, _: MethodId) -> bool {
        true
    }

    fn passing(&self, _: MethodId) -> Vec<Passing> {
        Vec::new()
    }
}

impl Subject for Fake<'_> {
    fn batch(&self) -> usize {
        256
    }

    fn begin(&mut self, _: bool) -> Result<(), Diagnostic> {
        self.objects.clear();
        self.open_tests += 1;
        Ok(())
    }

    fn perform(&mut self, calls: &[Call<Option<Value>>]) -> Result<Vec<Answer>, Diagnostic> {
        self.exchanges += 1;
        Ok(self.calls_until_crash(calls))
    }

    fn calls_at_once(&self) -> usize {
        200
    }

    fn perform_many(
        &mut self,
        tests: &[&[Call<Option<Value>>]],
    ) -> Result<Vec<Vec<Answer>>, Diagnostic> {
        self.exchanges += 1;
        let mut all: Vec<Vec<Answer>> = Vec::new();
        for calls in tests {
            self.objects.clear();
            all.push(self.calls_until_crash(calls));
            if matches!(all[all.len() - 1].last(), Some(Ok(Reply::Crashed(_)))) {
                break;
            }
        }
        Ok(all)
    }

    fn doubt(&mut self) -> Option<Diagnostic> {
        None
    }

    fn end(&mut self) -> Result<(), Diagnostic> {
        self.open_tests -= 1;
        Ok(())
    }

    fn is_past_grace(&self) -> bool {
        false
    }

    fn watch(&mut self) {}

    fn evidence(&mut self) -> Evidence {
        Evidence::default()
    }
}
