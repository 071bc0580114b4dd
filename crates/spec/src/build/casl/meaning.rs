//! Decides which symbols of a CASL specification mean the same as in another that it builds on.
//!
//! An extension may add a constructor to an imported sort, or a rule to an imported operation. That
//! must not show in the specification that it extends, so the extension then needs a copy of the
//! symbol, and of every symbol that depends on it. A symbol whose [`Meaning`] is unchanged, with
//! all that it needs, can be shared.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::Draft;
use super::orient::choose_rules;
use super::theory::{StatementId, Symbol, Theory};
use crate::{Freedom, Primitive, SortRole};

/// All that the values of one symbol depend on directly, in one theory.
#[derive(PartialEq)]
pub(super) struct Meaning {
    properties: Properties,
    /// The laws that are used as the rules of a function.
    pub rules: Vec<StatementId>,
    /// The generators and subsorts of a sort, or the symbols in the profile and the rules of a
    /// function. They are in order, each once.
    needs: Vec<Symbol>,
}

#[derive(PartialEq)]
enum Properties {
    Sort { freedom: Freedom, role: Option<SortRole> },
    Function { generator: bool, partial: bool, primitive: Option<Primitive> },
}

/// The meaning of each symbol of a theory.
pub(super) type Meanings = BTreeMap<Symbol, Meaning>;

impl Draft {
    /// The meanings in the theory that the draft has entered last, whose `statements` are given in
    /// written order. A sort that a formula defines has none, since it has no separate values.
    pub(super) fn meanings(&self, theory: &Theory, statements: &[StatementId]) -> Meanings {
        let mut meanings = Meanings::new();
        for symbol in theory.symbols().filter(|&symbol| !theory.is_subset(symbol)) {
            meanings.insert(symbol, self.meaning_without_rules(symbol));
        }

        let axioms =
            statements.iter().filter(|&&statement| !self.statements[statement].key.implied);
        let laws = axioms.map(|&statement| (statement, &self.statements[statement].theorem));
        for (statement, function) in choose_rules(&self.spec, laws) {
            let meaning = meanings.get_mut(&Symbol::Function(function));
            let meaning = meaning.expect("a theory is checked to have every symbol of its laws");
            meaning.rules.push(statement);
            meaning.needs.extend(&self.statements[statement].key.symbols);
        }

        for meaning in meanings.values_mut() {
            meaning.needs.sort();
            meaning.needs.dedup();
        }
        meanings
    }

    fn meaning_without_rules(&self, symbol: Symbol) -> Meaning {
        let mut needs = Vec::new();
        let properties = match symbol {
            Symbol::Sort(id) => {
                let sort = &self.spec.sorts[id];
                needs.extend(sort.generators.iter().copied().map(Symbol::Function));
                needs.extend(sort.subsorts.iter().copied().map(Symbol::Sort));
                Properties::Sort { freedom: sort.freedom, role: sort.role }
            }
            Symbol::Function(id) => {
                let function = &self.spec.functions[id];
                needs.extend(
                    self.profile(id).filter(|&sort| sort != self.spec.boolean).map(Symbol::Sort),
                );
                Properties::Function {
                    generator: function.generator,
                    partial: function.partial,
                    primitive: function.primitive,
                }
            }
        };
        Meaning { properties, rules: Vec::new(), needs }
    }
}

/// The symbols of `meanings` that mean the same in `earlier`, as does all that they need, directly
/// or not. A symbol that `is_excluded` counts as changed.
pub(super) fn unchanged_symbols(
    meanings: &Meanings,
    earlier: &Meanings,
    is_excluded: impl Fn(Symbol) -> bool,
) -> Vec<Symbol> {
    let mut users: FxHashMap<Symbol, Vec<Symbol>> = FxHashMap::default();
    let mut pending = Vec::new();
    for (&symbol, meaning) in meanings {
        for &needed in &meaning.needs {
            users.entry(needed).or_default().push(symbol);
        }
        if is_excluded(symbol) || earlier.get(&symbol) != Some(meaning) {
            pending.push(symbol);
        }
    }

    // A change spreads to every symbol that needs the changed one.
    let mut changed = FxHashSet::default();
    while let Some(symbol) = pending.pop() {
        if changed.insert(symbol)
            && let Some(users) = users.get(&symbol)
        {
            pending.extend(users);
        }
    }
    meanings.keys().copied().filter(|symbol| !changed.contains(symbol)).collect()
}
