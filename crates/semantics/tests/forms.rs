//! The tuned form of equations agrees with the literal form, which an engine runs when it probes.
//!
//! Random equations are written for a few operations on numbers and trees, and random terms are
//! evaluated in both forms.

use pertinent_semantics::{Concrete, Engine, Model, Picker, Run, Stop};
use pertinent_spec::{Spec, Term, Value};
use pertinent_syntax::{Sources, lex};

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Number,
    Tree,
    Truth,
}
use Sort::{Number, Tree, Truth};

impl Sort {
    /// The name of a variable of this sort. The module declares those with indices 0 to 5.
    fn variable(self, index: usize) -> String {
        let letter = ["n", "t", "b"][self as usize];
        format!("{letter}{index}")
    }
}

/// The name, argument sorts and result sort of each operation.
const OPERATIONS: [(&str, &[Sort], Sort); 5] = [
    ("f", &[Number, Number], Number),
    ("g", &[Tree], Number),
    ("h", &[Tree, Number, Tree], Tree),
    ("k", &[Number], Tree),
    ("p", &[Tree, Number], Truth),
];
/// The generators of trees. The first two are constants.
const GENERATORS: [(&str, &[Sort]); 6] = [
    ("tip", &[]),
    ("bud", &[]),
    ("leaf", &[Number]),
    ("wrap", &[Tree]),
    ("fork", &[Tree, Tree]),
    ("wide", &[Number, Tree, Truth, Number]),
];
const NUMBERS: [&str; 9] = ["0", "0", "1", "1", "2", "3", "5", "2000", "9223372036854775807"];

/// Writes equations and terms at random.
struct SpecWriter {
    picker: Picker,
    /// The variables of the equation so far.
    bound: Vec<(String, Sort)>,
}

impl SpecWriter {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.picker.below(options.len())]
    }

    /// `name` applied to an argument of each sort, which `part` writes.
    fn apply(
        &mut self,
        name: &str,
        sorts: &[Sort],
        mut part: impl FnMut(&mut Self, Sort) -> String,
    ) -> String {
        let parts: Vec<String> = sorts.iter().map(|&sort| part(self, sort)).collect();
        if parts.is_empty() { name.to_owned() } else { format!("{name} ({})", parts.join(", ")) }
    }

    /// A constant, or a generator whose arguments `part` writes. At depth 0 it is a constant.
    fn generated(
        &mut self,
        sort: Sort,
        depth: usize,
        mut part: impl FnMut(&mut Self, Sort) -> String,
    ) -> String {
        match sort {
            Truth => self.pick(&["true", "false"]).to_owned(),
            Number if depth > 0 && self.pick(&[true, false]) => {
                format!("succ ({})", part(self, Number))
            }
            Number => self.pick(&NUMBERS).to_owned(),
            Tree => {
                let generators = if depth == 0 { &GENERATORS[..2] } else { &GENERATORS[..] };
                let (name, sorts) = self.pick(generators);
                self.apply(name, sorts, part)
            }
        }
    }

    fn value(&mut self, sort: Sort, depth: usize) -> String {
        self.generated(sort, depth, |writer, sort| writer.value(sort, depth - 1))
    }

    fn pattern(&mut self, sort: Sort, depth: usize) -> String {
        if self.pick(&[true, false]) {
            return self.generated(sort, depth, |writer, sort| writer.pattern(sort, depth - 1));
        }
        // With few names, some are repeated.
        let name = sort.variable(self.picker.below(6));
        self.bound.push((name.clone(), sort));
        name
    }

    /// A term over the variables that are bound, with operations nested at most `depth` deep.
    fn term(&mut self, sort: Sort, depth: usize) -> String {
        let of_sort = self.bound.iter().filter(|&&(_, bound_sort)| bound_sort == sort);
        let variables: Vec<String> = of_sort.map(|(name, _)| name.clone()).collect();
        let part = |writer: &mut Self, sort| format!("({})", writer.term(sort, depth - 1));
        let infix = |writer: &mut Self, sort, signs: &[&str]| {
            format!("{} {} {}", part(writer, sort), writer.pick(signs), part(writer, sort))
        };
        match (self.picker.below(if depth == 0 { 3 } else { 10 }), sort) {
            (0..3, _) if !variables.is_empty() => {
                variables[self.picker.below(variables.len())].clone()
            }
            (3..5, _) => {
                let fitting: Vec<_> =
                    OPERATIONS.into_iter().filter(|operation| operation.2 == sort).collect();
                let (name, sorts, _) = self.pick(&fitting);
                self.apply(name, sorts, part)
            }
            (5, _) => format!(
                "if {} then {} else {}",
                part(self, Truth),
                part(self, sort),
                part(self, sort)
            ),
            (6, Number) => infix(self, Number, &["+", "-"]),
            (7, Number) => format!("at ([4, 7], {})", part(self, Number)),
            (6, Truth) => infix(self, Number, &["<", ">=", "=", "!="]),
            (7, Truth) => infix(self, Truth, &["and", "or", "implies"]),
            (8, Truth) => format!("not {}", part(self, Truth)),
            (9, Truth) if self.pick(&[true, false]) => infix(self, Tree, &["=", "!="]),
            (9, Truth) => format!("Def g {}", part(self, Tree)),
            _ => self.generated(sort, depth, part),
        }
    }

    /// One equation, or several with one left side whose conditions start alike.
    fn equations(&mut self, name: &str, sorts: &[Sort], result: Sort) -> String {
        self.bound.clear();
        let left = self.apply(name, sorts, |writer, sort| writer.pattern(sort, 2));
        let conditions = match self.picker.below(6) {
            0 => vec![format!("({}) => ", self.term(Truth, 2))],
            1 => {
                let subject = self.apply("g", &[Tree], |writer, sort| writer.term(sort, 1));
                ["= 0", "= 1", "> 2"].map(|test| format!("{subject} {test} => ")).into()
            }
            2 => {
                let subject = self.apply("p", &[Tree, Number], |writer, sort| {
                    format!("({})", writer.term(sort, 1))
                });
                vec![
                    format!("{subject} & ({}) => ", self.term(Truth, 1)),
                    format!("not {subject} => "),
                ]
            }
            3 => {
                let subject = self.term(Number, 1);
                self.bound.push(("m".to_owned(), Number));
                vec![format!("k ({subject}) = leaf (m) => ")]
            }
            _ => vec![String::new()],
        };
        conditions
            .iter()
            .map(|condition| format!("{condition}{left} = ({});\n", self.term(result, 2)))
            .collect()
    }

    fn module(&mut self) -> String {
        let mut axioms = String::new();
        for (name, sorts, result) in OPERATIONS {
            for _ in 0..self.picker.below(7) {
                axioms += &self.equations(name, sorts, result);
            }

            // Most operations end with an equation that always applies.
            self.bound.clear();
            if self.picker.below(5) > 0 {
                let mut indices = 0..;
                let left =
                    self.apply(name, sorts, |_, sort| sort.variable(indices.next().unwrap()));
                axioms += &format!("{left} = {};\n", self.value(result, 1));
            }
        }
        module(&axioms)
    }
}

/// The text of the module, with these axioms.
fn module(axioms: &str) -> String {
    format!(
        "ADT Trees; Interface Use Naturals; Sort tree;
         Generators tip, bud : -> tree; leaf _ : natural -> tree; wrap _ : tree -> tree;
           fork _ _ : tree, tree -> tree;
           wide _ _ _ _ : natural, tree, boolean, natural -> tree;
         Operations f _ _ : natural, natural -> natural; g _ : tree -> natural;
           k _ : natural -> tree; h _ _ _ : tree, natural, tree -> tree;
           p _ _ : tree, natural -> boolean; all : -> list (natural);
         Body Axioms all = []; wrap (wrap (bud)) = tip;\n{axioms}
         Where m, n0, n1, n2, n3, n4, n5 : natural; t0, t1, t2, t3, t4, t5 : tree;
           b0, b1, b2, b3, b4, b5 : boolean;
         End Trees;"
    )
}

/// The outcome of each term under each budget. Both forms must give it, and leave the same fuel.
#[track_caller]
fn check(text: &str, terms: &[String], budgets: &[u64]) -> Vec<Run<Value>> {
    let mut sources = Sources::default();
    let file = sources.add("trees.coopn", text);
    let (mut spec, diagnostics) = Spec::load(sources, &[file]);
    assert!(!diagnostics.iter().any(|diagnostic| diagnostic.is_error()), "{diagnostics:?}\n{text}");
    let read = |written: &String| {
        let file = spec.sources.add("term", written);
        let whole = spec.sources.whole(file);
        spec.read_term(&lex(&spec.sources, whole, &mut Vec::new()), whole).unwrap()
    };
    let parsed: Vec<Term> = terms.iter().map(read).collect();

    let model = Model::new(&spec, Default::default());
    let mut outcomes = Vec::new();
    for (term, written) in parsed.iter().zip(terms) {
        for &budget in budgets {
            let [tuned, literal] = [false, true].map(|probing| {
                let mut engine = Engine::new(&model, Concrete, budget);
                engine.probing = probing;
                (engine.evaluate(term, &[]), engine.fuel)
            });
            assert_eq!(tuned, literal, "{written} in {budget} steps of\n{text}");
            outcomes.push(tuned.0);
        }
    }
    outcomes
}

#[test]
fn both_forms_give_one_outcome_for_the_same_fuel() {
    let mut outcomes = Vec::new();
    for seed in 0..300 {
        let mut writer = SpecWriter { picker: Picker::new(seed, 0), bound: Vec::new() };
        let text = writer.module();
        let call =
            |(name, sorts, _)| writer.apply(name, sorts, |writer, sort| writer.value(sort, 2));
        let terms: Vec<String> = OPERATIONS.into_iter().cycle().take(40).map(call).collect();
        outcomes.extend(check(&text, &terms, &[3, 7, 40]));
    }

    // The test says little unless all three kinds of outcome are common.
    let stops = || outcomes.iter().filter_map(|outcome| outcome.as_ref().err());
    let stuck = stops().filter(|stop| matches!(***stop, Stop::Stuck { .. })).count();
    let spent = stops().filter(|stop| stop.is_runaway()).count();
    assert!(
        stuck > 1000 && spent > 1000 && stops().count() < outcomes.len() / 2,
        "{stuck} stuck, {spent} spent"
    );
}

#[test]
fn a_pattern_may_be_deeper_than_an_occurrence() {
    let nested = |inner: &str| format!("g ({}{inner}{})", "fork (tip, ".repeat(12), ")".repeat(12));
    let text = module(&format!("{} = n0; g (t0) = 9;", nested("leaf (succ (n0))")));
    let outcomes = check(&text, &[nested("leaf (5)"), nested("leaf (0)"), nested("bud")], &[10]);
    assert_eq!(outcomes, [4, 9, 9].map(|number| Ok(Value::Small(number))));
}

#[test]
fn a_table_may_be_too_large_for_a_tree() {
    for rows in [50, 1500] {
        let axioms: String =
            (0..rows).map(|row| format!("f ({}, n0) = {row};", row * 100)).collect();
        let outcomes =
            check(&module(&axioms), &["f (4200, 1)".to_owned(), "f (4201, 1)".to_owned()], &[10]);
        assert!(outcomes[0] == Ok(Value::Small(42)) && outcomes[1].is_err());
    }
}
