//! What selection relies on in a CASL module, and no command prints: its laws, and what it owns.

use pertinent_spec::{Freedom, Spec};
use pertinent_syntax::Sources;

const LIBRARY: &str = "
spec Base =
  free type List ::= nil | cons(head :? Item; List); Item ::= a | b
  generated type Set ::= empty | add(Item; Set)
  type Tag ::= tag(Item)
  op size : List -> Item
end
spec Adds = Base then
  pred has : Set * Item
  forall s : Set; x, y : Item
  . not has(empty, x) /\\ has(add(x, s), x) %(both)%
  . has(add(y, s), x) if has(s, x) /\\ not x = y %(further)%
  . add(x, add(x, s)) = add(x, s) %(idle)%
end
spec Refines = Adds then . size(nil) = a %(refined)% end
";

fn load() -> Spec {
    let mut sources = Sources::default();
    let file = sources.add("test.casl", LIBRARY);
    let (spec, diagnostics) = Spec::load(sources, &[file]);
    assert_eq!((diagnostics, spec.refused.len()), (Vec::new(), 0));
    spec
}

#[test]
fn each_law_belongs_to_the_module_that_states_it() {
    let spec = load();
    let laws = spec.laws.iter().map(|law| {
        (&*spec.modules[law.module].name, law.label.as_deref().unwrap(), law.conditions.len())
    });
    let expected = [
        ("Base", "head of nil", 0),
        ("Base", "head of cons", 0),
        ("Adds", "both", 0),
        ("Adds", "both", 0),
        ("Adds", "further", 2),
        ("Adds", "idle", 0),
        ("Refines", "refined", 0),
    ];
    assert_eq!(laws.collect::<Vec<_>>(), expected);
    assert_eq!(spec.visible_laws(spec.module_named("Adds").unwrap()).count(), 6);
}

#[test]
fn a_module_owns_what_it_declares_or_says_more_about() {
    let spec = load();
    let module = |name| spec.module_named(name).unwrap();
    let owned = |name| {
        spec.modules[module(name)]
            .functions
            .iter()
            .map(|&own| spec.functions[own].name())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (owned("Adds"), owned("Refines")),
        (vec!["has".to_owned()], vec!["size".to_owned()])
    );
    let sizes = spec
        .visible_functions(module("Refines"))
        .into_iter()
        .filter(|&own| spec.functions[own].is_named("size"));
    assert_eq!(sizes.collect::<Vec<_>>(), spec.modules[module("Refines")].functions);

    let sorts = spec.modules[module("Base")]
        .sorts
        .iter()
        .map(|&own| (spec.sorts[own].freedom, spec.sorts[own].generators.len()));
    let expected =
        [(Freedom::Free, 2), (Freedom::Free, 2), (Freedom::Generated, 2), (Freedom::Loose, 1)];
    assert_eq!(sorts.collect::<Vec<_>>(), expected);
}
