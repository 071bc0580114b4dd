//! Tests what selection relies on in a CASL module, and no command prints: which laws hold in it,
//! and which symbols it owns and does not share.

use pertinent_spec::{Freedom, Module, Spec};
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
    assert_eq!(diagnostics, []);
    assert!(spec.refused.is_empty(), "{:?}", spec.refused);
    spec
}

fn module<'s>(spec: &'s Spec, name: &str) -> &'s Module {
    &spec.modules[spec.module_named(name).unwrap()]
}

#[test]
fn each_law_belongs_to_the_module_that_states_it() {
    let spec = load();

    // Each row is a law's module, its label and the number of its conditions.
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

    // `Adds` sees the laws of `Base` too, but not that of `Refines`.
    assert_eq!(spec.visible_laws(spec.module_named("Adds").unwrap()).count(), 6);
}

#[test]
fn a_module_owns_what_it_declares_or_says_more_about() {
    let spec = load();
    let owned_by = |name| -> Vec<String> {
        let functions = module(&spec, name).functions.iter();
        functions.map(|&function| spec.functions[function].name()).collect()
    };
    assert_eq!(owned_by("Adds"), ["has"]);
    assert_eq!(owned_by("Refines"), ["size"]);

    // The copy of `size` hides the one that `Base` declares.
    let mut sizes = spec.visible_functions(spec.module_named("Refines").unwrap());
    sizes.retain(|&function| spec.functions[function].is_named("size"));
    assert_eq!(sizes, module(&spec, "Refines").functions);
}

#[test]
fn each_kind_of_type_gives_its_freedom_and_its_generators() {
    let spec = load();
    let sorts = module(&spec, "Base").sorts.iter().map(|&sort| &spec.sorts[sort]);
    let found: Vec<_> = sorts.map(|sort| (sort.freedom, sort.generators.len())).collect();
    let expected =
        [(Freedom::Free, 2), (Freedom::Free, 2), (Freedom::Generated, 2), (Freedom::Loose, 1)];
    assert_eq!(found, expected);
}
