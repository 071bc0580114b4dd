//! Checks the variables of a rule. They need no declaration, so any misspelt name is read as one.

use pertinent_syntax::{Code, Diagnostic, closest, listing};

use crate::read::{member_hint, written};
use crate::{Axiom, Head, ModuleId, Spec, Term, Variable, schedule};

/// Generators of a sort that a variable's name is compared with.
const COMPARED: usize = 500;

impl Spec {
    /// Warns of each undeclared variable that was probably meant as something else. `terms` are all of the rule's.
    pub(super) fn check_spelling<'t>(
        &mut self,
        module: ModuleId,
        variables: &[Variable],
        conditions: &[Term],
        terms: impl Iterator<Item = &'t Term>,
    ) {
        let mut uses = vec![0usize; variables.len()];
        terms.flat_map(Term::variables).for_each(|variable| uses[variable] += 1);
        let equated = conditions
            .iter()
            .filter(|condition| matches!(condition.head, Head::Equal(_)))
            .flat_map(|equation| &equation.arguments);
        let equated: Vec<&Head> = equated.map(|side| &side.head).collect();
        for (at, variable) in variables
            .iter()
            .enumerate()
            .filter(|(_, variable)| !variable.declared && written(&variable.name) != "_")
        {
            let Variable { name, span, .. } = variable;
            let warning = |message: String| Diagnostic::new(Code::Spelling, *span, message);
            if let Some(help) = self.constant_meant(variable) {
                self.report(
                    module,
                    warning(format!("`{name}` is read as a variable, which matches any value"))
                        .help(help),
                );
            } else if uses[at] == 1 && equated.contains(&&Head::Variable(at)) {
                let known =
                    variables.iter().map(|other| other.name.as_str()).chain(self.keywords(module));
                let warning = warning(format!(
                    "`{name}` is a variable that stands only here, so this condition tests nothing"
                ))
                .help("correct the name, or delete the condition")
                .suggest(name, known);
                self.report(module, warning);
            }
        }
    }

    /// A hint, if the variable is named almost like a constant of its sort, or like one that is private.
    fn constant_meant(&self, Variable { name, sort, .. }: &Variable) -> Option<String> {
        let is_constant =
            |function: &&crate::Function| function.arguments.is_empty() && function.result == *sort;
        if name.len() < 3 {
            return None;
        }
        if let Some(hidden) = self
            .hidden_function(name)
            .map(|id| &self.functions[id])
            .filter(is_constant)
            .filter(|hidden| !hidden.public)
        {
            return Some(format!(
                "the constant `{name}` is private to `{}`",
                self.modules[hidden.module].name
            ));
        }
        let constants = self
            .generators(*sort)
            .take(COMPARED)
            .map(|id| &self.functions[id])
            .filter(|function| function.arguments.is_empty());
        // Short words are too often one letter apart by chance.
        let constant = closest(name, constants.map(crate::Function::name))
            .filter(|constant| name.len() > 3 || constant.eq_ignore_ascii_case(name))?;
        Some(format!("did you mean `{constant}`? If not, declare it under `Where`"))
    }

    /// A variable that nothing determines stands for any value. That is a slip unless it is declared.
    pub(super) fn check_bound(
        &mut self,
        module: ModuleId,
        axiom: &Axiom,
    ) -> Result<(), Diagnostic> {
        let rules = schedule::axiom(self, axiom, &vec![true; axiom.arguments.len()], true);
        let mut free: Vec<usize> = rules.iter().flat_map(schedule::Rule::chosen).collect();
        free.sort();
        free.dedup();
        // The solver finds a variable that stands in an argument, a token or an equation, as in `n = 2 * k`.
        let equations =
            axiom.conditions.iter().filter(|condition| matches!(condition.head, Head::Equal(_)));
        let constraining =
            axiom.arguments.iter().chain(axiom.pre.iter().map(|arc| &arc.token)).chain(equations);
        let constrained: Vec<usize> = constraining.flat_map(Term::variables).collect();
        for variable in free.iter().filter(|&variable| {
            !constrained.contains(variable) || !axiom.variables[*variable].declared
        }) {
            let Variable { name, declared, span, sort } = &axiom.variables[*variable];
            let bound = axiom
                .variables
                .iter()
                .enumerate()
                .skip(1)
                .filter(|(at, _)| !free.contains(at))
                .map(|(_, other)| other.name.as_str());
            let bound: Vec<&str> = bound.filter(|name| written(name) != "_").collect();
            let message = format!("nothing binds `{}`, so it stands for any value", written(name));
            if let Some(hint) = member_hint(self, module, name)
                .filter(|_| !declared && !constrained.contains(variable))
            {
                return Err(Diagnostic::new(Code::Unbound, *span, message).help(hint));
            }
            if written(name) == "_" {
                if constrained.contains(variable) {
                    continue;
                }
                return Err(Diagnostic::new(Code::Unbound, *span, message)
                    .help("`_` only matches; write a value here"));
            }
            if *declared {
                let help = format!(
                    "take it from a parameter or a token, or give a condition `{name} = ..`; this axiom binds {}",
                    listing(&bound)
                );
                self.report(module, Diagnostic::new(Code::FreeVariable, *span, message).help(help));
            } else if !constrained.contains(variable)
                || axiom.terms().flat_map(Term::variables).filter(|used| used == variable).count()
                    == 1
                    && name.len() > 2
            {
                return Err(Diagnostic::new(Code::Unbound, *span, message)
                    .help(format!(
                        "this axiom binds {}; if any value is meant, add `Where {name} : {};`",
                        listing(&bound),
                        self.sorts[*sort].name
                    ))
                    .suggest(name, bound.iter().copied().chain(self.keywords(module))));
            }
        }
        Ok(())
    }
}
