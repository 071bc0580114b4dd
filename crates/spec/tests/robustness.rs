//! No text may make the loader panic, hang or overflow the stack.
//!
//! The first tests damage valid texts at random, and ask only that each *mutant* is either accepted
//! or explained by a printable error. The rest build a text just within each limit on size, and one
//! just past it.
//!
//! For a longer run, `MUTATIONS` sets the number of mutants in each test, and `MUTATION_SEED` the
//! first seed.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic, Sources, formula, lex, suite};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

const SPECIFICATIONS: [&str; 4] = [
    include_str!("specifications/cache.coopn"),
    include_str!("specifications/generics.coopn"),
    include_str!("specifications/heirs.coopn"),
    include_str!("specifications/purse.coopn"),
];

const LIBRARY: &str = include_str!("specifications/shelves.casl");

/// Tests of the last of the specifications, `purse.coopn`.
const SUITE: &str = ";;@ version 1
<p:Purse.create> <p.earn(2) .. p.earn(3 * 4)> not <p.spend(7)> T, true
;;@ purpose both ways
<p:Purse.create> <q:Purse.create> (<p.earn(1) // q.earn(2)> T and \
    <p.give(q) + Till.ring([1, 2], \"a\")> T), false
";
const TERM: &str =
    "if 2 in {1, 2} and Def head ([(1, \"a\")]) then sum (values ({1: -2})) else abs (3 - 4)";

/// Runs a test on the stack that the command line has.
fn on_large_stack(test: impl FnOnce() + Send + 'static) {
    let thread = std::thread::Builder::new().stack_size(256 << 20).spawn(test).unwrap();
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
}

fn load(text: &str) -> (Spec, Vec<Diagnostic>) {
    let mut sources = Sources::default();
    let file = sources.add("test.coopn", text);
    Spec::load(sources, &[file])
}

/// Loads a CASL library. The diagnostics include the error of each specification that is refused.
fn load_casl(text: &str) -> (Spec, Vec<Diagnostic>) {
    let mut sources = Sources::default();
    let file = sources.add("test.casl", text);
    let (spec, mut diagnostics) = Spec::load(sources, &[file]);
    diagnostics.extend(spec.refused.iter().map(|refused| refused.error.clone()));
    (spec, diagnostics)
}

/// Each diagnostic must point into a text, at whole characters, and say what to do.
fn assert_printable(spec: &Spec, diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        for span in diagnostic.span.iter().chain(diagnostic.related.iter().map(|(span, _)| span)) {
            assert!(spec.sources.text(span.file).get(span.range()).is_some(), "{diagnostic:?}");
        }
        assert!(diagnostic.span.is_some() && diagnostic.help.is_some(), "{diagnostic:?}");
    }
}

/// Makes random edits to a text.
struct Mutator(ChaCha8Rng);

impl Mutator {
    fn below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    /// Deletes, repeats, swaps and replaces a few pieces, with other pieces of the text or with
    /// `foreign` ones.
    fn edit<T: Clone>(&mut self, mut pieces: Vec<T>, foreign: &[T]) -> Vec<T> {
        for _ in 0..=self.below(4) {
            let first = self.below(pieces.len());
            let second = self.below(pieces.len());
            let run = first..pieces.len().min(first + 1 + self.below(6));
            match self.below(7) {
                0 if run.len() < pieces.len() => {
                    pieces.drain(run);
                }
                1 => {
                    pieces.splice(second..second, pieces[run].to_vec());
                }
                2 => pieces.swap(first, second),
                3 | 4 => pieces[first] = pieces[second].clone(),
                5 => pieces[first] = foreign[self.below(foreign.len())].clone(),
                _ => pieces.insert(first, foreign[self.below(foreign.len())].clone()),
            }
        }
        pieces
    }

    /// Edits whole tokens, each with the space after it.
    fn by_token(&mut self, text: &str) -> String {
        const FOREIGN: &str = "\
            ( ) [ ] { } () [] {} _ ? ; , : :: -> ->? => = - ' . .. // + & @ # 0 \"\" if then else \
            Def Self With Raises As End Body Inherit Rename Redefine Undefine Generic Parameter \
            Abstract Object Subsort Generators Theorems Booleans Naturals List Pair list natural \
            some __ |-> :? ::= <=> /\\ < | %implies %( %{ spec view with hide fit and free sort \
            when forall def in Pos ";
        let mut sources = Sources::default();
        let file = sources.add("", text);
        let tokens = lex(&sources, sources.whole(file), &mut Vec::new());
        let starts = tokens.iter().map(|token| token.span.start as usize);
        let cuts: Vec<usize> = [0].into_iter().chain(starts).chain([text.len()]).collect();
        let pieces = cuts.windows(2).map(|cut| &text[cut[0]..cut[1]]).collect();
        self.edit(pieces, &FOREIGN.split_inclusive(' ').collect::<Vec<_>>()).concat()
    }

    /// Edits single bytes, which may break a character.
    fn by_byte(&mut self, text: &str) -> String {
        let characters = "\0\n\r\t\"\\;é−“≥\u{301}\u{feff}😀".split_inclusive(|_| true);
        let foreign: Vec<&[u8]> = characters.map(str::as_bytes).chain([&[0xff][..]]).collect();
        String::from_utf8_lossy(&self.edit(text.as_bytes().chunks(1).collect(), &foreign).concat())
            .into_owned()
    }
}

/// The number in an environment variable, or else a default.
#[allow(clippy::disallowed_methods, reason = "only the test reads its environment")]
fn setting(name: &str, default: u64) -> u64 {
    match std::env::var(name) {
        Ok(value) => value.parse().unwrap(),
        Err(_) => default,
    }
}

/// Gives mutants of some texts to `accepts`, which must not panic. Some mutants must pass and some
/// must not, or the test would show nothing.
fn try_mutants(texts: &[&str], mut accepts: impl FnMut(&str) -> bool) {
    assert!(texts.iter().all(|text| accepts(text)), "the originals are valid");

    let first_seed = setting("MUTATION_SEED", 0);
    let count = setting("MUTATIONS", 400);
    let mut accepted = 0;
    for seed in first_seed..first_seed + count {
        let mut mutator = Mutator(ChaCha8Rng::seed_from_u64(seed));
        let text = texts[mutator.below(texts.len())];
        let mutant = if seed % 4 == 0 { mutator.by_byte(text) } else { mutator.by_token(text) };
        match catch_unwind(AssertUnwindSafe(|| accepts(&mutant))) {
            Ok(true) => accepted += 1,
            Ok(false) => {}
            Err(_) => panic!("seed {seed} gives:\n{mutant}"),
        }
    }
    assert!(0 < accepted && accepted < count, "{accepted} of {count} mutants were accepted");
}

#[track_caller]
fn assert_meets_limit(errors: &[Diagnostic], limit: &str) {
    let is_about_limit =
        |error: &Diagnostic| error.code == Code::Limit && error.message.contains(limit);
    assert!(errors.iter().any(is_about_limit), "{errors:?}");
}

#[test]
fn mutated_specifications_load_or_are_explained() {
    on_large_stack(|| {
        try_mutants(&SPECIFICATIONS, |text| {
            let (spec, diagnostics) = load(text);
            assert_printable(&spec, &diagnostics);
            !diagnostics.iter().any(Diagnostic::is_error)
        });
    });
}

#[test]
fn mutated_casl_loads_or_is_explained() {
    on_large_stack(|| {
        try_mutants(&[LIBRARY], |text| {
            let (spec, diagnostics) = load_casl(text);
            assert_printable(&spec, &diagnostics);
            !diagnostics.iter().any(Diagnostic::is_error)
        });
    });
}

#[test]
fn truncated_casl_keeps_the_specifications_before_the_cut() {
    on_large_stack(|| {
        let first_end = LIBRARY.find("\nend\n").unwrap() + "\nend\n".len();
        for (cut, _) in LIBRARY.char_indices().step_by(7) {
            let (spec, diagnostics) = load_casl(&LIBRARY[..cut]);
            assert_printable(&spec, &diagnostics);
            let cuts_a_keyword =
                LIBRARY[..cut].rsplit_once("\nend\n").is_some_and(|(_, rest)| rest.len() <= 4);
            assert!(
                cut < first_end || cuts_a_keyword || spec.module_named("Order").is_some(),
                "cut at {cut}"
            );
        }
    });
}

#[test]
fn casl_that_nests_or_grows_meets_a_limit() {
    let meets = |limit: &str, text: String| assert_meets_limit(&load_casl(&text).1, limit);
    on_large_stack(move || {
        meets("nests deeper", format!("spec A = {}", "{".repeat(100_000)));
        meets("nests deeper", format!("spec A = sort s {}", "with s ".repeat(100_000)));
        meets("nests deeper", format!("spec A = op {}", "f[".repeat(100_000)));
        meets("nests deeper", format!("spec A = . {} true", "not ".repeat(10_000)));

        // Each level doubles the length of a compound name.
        let doubling = |index| {
            format!(
                "spec S{0} [sort E] = S{index} [sort E] with T[E] |-> T[E] \
                 and S{index} [sort P[E,E]]\n",
                index + 1
            )
        };
        meets("longer than", format!("spec S0 [sort E] = sort T[E]\n{}", numbered(40, doubling)));

        // Hiding twice at each level must not double the theory.
        let hiding = |index| {
            format!(
                "spec S{0} = {{S{index} hide f}} and {{S{index} hide f}} then op f : s\n",
                index + 1
            )
        };
        assert_eq!(
            load_casl(&format!("spec S0 = sort s op f : s\n{}", numbered(40, hiding))).1,
            []
        );

        let wide = format!("spec W = sort s{}\n", numbered(2_000, |index| format!(", s{index}")));
        meets("copy more parts", format!("{wide} spec X = W{}", " and W".repeat(600)));
    });
}

#[test]
fn mutated_suites_are_read_or_explained() {
    on_large_stack(|| {
        let mut spec = load(SPECIFICATIONS[3]).0;
        try_mutants(&[SUITE], |text| {
            let file = spec.sources.add("test.hml", text);
            let mut errors = Vec::new();
            let mut formulas = Vec::new();
            suite::parse(&spec.sources, file, false, &mut errors, |line| {
                if let suite::SuiteStatement::Formula(formula) = line.statement {
                    formulas.push(formula);
                }
                Ok(())
            });
            errors.extend(
                formulas.iter().filter_map(|formula| spec.read_formula(formula, &[]).err()),
            );
            assert_printable(&spec, &errors);
            errors.is_empty()
        });
    });
}

#[test]
fn mutated_terms_and_formulas_are_read_or_explained() {
    on_large_stack(|| {
        try_mutants(&[TERM, "<p:Purse.create> not (<p.earn(1 + 2)> T and T)"], |text| {
            let mut spec = load(SPECIFICATIONS[3]).0;
            let file = spec.sources.add("term", text);
            let mut errors = Vec::new();
            let whole = spec.sources.whole(file);
            let tokens = lex(&spec.sources, whole, &mut errors);

            if formula::is_formula(&tokens) {
                let written = formula::parse(&tokens, whole);
                errors.extend(written.and_then(|written| spec.read_formula(&written, &[])).err());
            } else {
                errors.extend(spec.read_term(&tokens, whole).err());
            }
            assert_printable(&spec, &errors);
            errors.is_empty()
        });
    });
}

/// Checks that the text of size `within` loads, and that the text of size `past` gives an error
/// about a limit, with the words `limit` in it.
fn check_limit(within: usize, past: usize, limit: &'static str, text: fn(usize) -> String) {
    on_large_stack(move || {
        assert_eq!(load(&text(within)).1, []);
        assert_meets_limit(&load(&text(past)).1, limit);
    });
}

/// The pieces for the indices from 0 up to `count`, joined.
fn numbered(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

/// A module whose one equation has this term, of this sort, on its right. It may use `n`.
fn adt_defining(sort: &str, term: String) -> String {
    format!("ADT A; Operation f _ : natural -> {sort}; Axioms f (n) = {term}; End;")
}

#[test]
fn brackets() {
    check_limit(1_000, 1_001, "brackets nest", |n| {
        adt_defining("natural", format!("{}n{}", "(".repeat(n), ")".repeat(n)))
    });
}

#[test]
fn long_sums() {
    check_limit(1_999, 2_001, "term nests", |n| {
        adt_defining("natural", format!("n{}", " + 1".repeat(n)))
    });
}

#[test]
fn a_run_of_prefix_operators() {
    check_limit(100, 40_000, "too long", |n| {
        adt_defining("integer", format!("{}1", "- ".repeat(n)))
    });
}

#[test]
fn long_lists() {
    check_limit(24_000, 25_000, "50000 tokens", |n| {
        adt_defining("list (natural)", format!("[0{}]", ", 1".repeat(n)))
    });
    check_limit(1_990, 2_001, "term nests", |n| {
        adt_defining("list (natural)", format!("{}[]", "n ' ".repeat(n)))
    });
}

#[test]
fn long_numerals() {
    check_limit(10_000, 10_001, "10000 digits", |n| adt_defining("natural", "9".repeat(n)));
}

#[test]
fn nested_sorts() {
    check_limit(16, 17, "sorts nest", |n| {
        format!("ADT A; Sort s = {}natural{}; End;", "option (".repeat(n), ")".repeat(n))
    });
}

#[test]
fn wide_tuples_and_methods() {
    check_limit(16, 17, "more components", |n| {
        format!("Class C; Place p : {}; End;", "natural ".repeat(n))
    });
    check_limit(32, 33, "more parameters", |n| {
        format!("Class C; Method m : {}; End;", "natural ".repeat(n))
    });
}

#[test]
fn conditions_that_each_wait_for_the_next() {
    check_limit(256, 257, "more conditions", |n| {
        let conditions: Vec<String> =
            (0..n).map(|index| format!("x{index} = x{}", index + 1)).collect();
        format!(
            "Class C; Method m : natural, natural; Axioms {} => m (x{n}, x0); End;",
            conditions.join(" & ")
        )
    });
}

#[test]
fn alternatives() {
    check_limit(8, 9, "more alternatives", |n| {
        format!("Class C; Methods a; m; Axioms a; m With a{}; End;", " .. (a + a)".repeat(n))
    });
}

#[test]
fn a_chain_of_modules_that_each_need_the_next() {
    check_limit(20_000, 20_001, "more modules", |n| {
        numbered(n - 1, |index| format!("ADT A{index}; Use A{}; End;\n", index + 1))
            + &format!("ADT A{}; End;", n - 1)
    });
}

#[test]
fn a_chain_of_subsorts() {
    check_limit(100, 101, "more supersorts", |n| {
        format!(
            "ADT A; Sorts s{}; Subsort s{}; End;",
            numbered(n, |index| format!(", s{index}")),
            numbered(n, |index| format!(" < s{index}"))
        )
    });
}

#[test]
fn aliases_that_double_and_are_written_backwards() {
    check_limit(1_000, 2_100, "more instances", |n| {
        let aliases = numbered(n, |index| format!("a{index} = (a{0}, a{0});\n", index + 1));
        format!("ADT A; Sorts {aliases} a{n} = boolean; End;")
    });
}

#[test]
fn generics_that_double_their_instances() {
    check_limit(5, 40, "more instances", |n| {
        let level = |index| {
            let parts = format!("g{index} (option (elem)), g{index} ((elem, elem))");
            format!(
                "Generic ADT G{0} (Elem); Sort g{0}; Generator c : {parts} -> g{0}; End;\n",
                index + 1
            )
        };
        format!("Generic ADT G0 (Elem); Sort g0; End;\n{}", numbered(n, level))
    });
}

#[test]
fn a_chain_of_heirs_that_each_add_to_what_is_copied() {
    check_limit(100, 1_500, "copy more parts", |n| {
        let heir = |index| {
            format!("Class C{0}; Inherit C{index}; Method m{0}; Axioms m{0}; End;\n", index + 1)
        };
        format!("Class C0; End;\n{}", numbered(n, heir))
    });
}

#[test]
fn a_ladder_of_diamonds_has_each_method_once() {
    let rung = |index| {
        let sides = format!(
            "Class L{index}; Inherit C{index}; End; Class R{index}; Inherit C{index}; End;"
        );
        format!("{sides} Class C{}; Inherit L{index}, R{index}; End;", index + 1)
    };
    let (spec, diagnostics) =
        load(&format!("Class C0; Method m; Axioms m; End; {}", numbered(60, rung)));
    assert_eq!(diagnostics, []);
    let methods =
        spec.callable(spec.class_named("C60").unwrap()).map(|method| &spec.methods[method]);
    assert_eq!(
        methods.map(|method| (&*method.name, method.axioms.len())).collect::<Vec<_>>(),
        [("m", 1), ("create", 1)]
    );
}

#[test]
fn a_flood_of_errors_is_cut_short() {
    let (_, errors) =
        load(&format!("Class C; Axioms {} End;", numbered(5_000, |index| format!("m{index};\n"))));
    assert_eq!(errors.len(), 51);
    assert_eq!(errors[50].message, "checking stops here, at the limit of 50 errors");
}
