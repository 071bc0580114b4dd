//! Checks the variables of an axiom, an equation or a theorem for signs of a slip.
//!
//! Variables need no declaration, so any misspelt name is read as one, and the clause then says
//! something else than was meant. The checks here are guesses at that. Declaring a variable under
//! `Where` says that it is meant, and turns an error into a warning or into nothing.

use pertinent_syntax::{Code, Diagnostic, closest, listing};

use crate::read::{member_hint, written};
use crate::schedule::{self, Rule};
use crate::{Axiom, Function, Head, ModuleId, Spec, Term, Variable};

/// How many generators of a sort a variable's name is compared with. It keeps a huge enumeration
/// from making each clause slow.
const GENERATORS_COMPARED: usize = 500;

impl Spec {
    /// Warns of each undeclared variable that was probably meant as something else. `terms` are all
    /// the terms of the clause, its `conditions` included.
    pub(super) fn check_spelling<'t>(
        &mut self,
        module: ModuleId,
        variables: &[Variable],
        conditions: &[Term],
        terms: impl Iterator<Item = &'t Term>,
    ) {
        let mut uses = vec![0usize; variables.len()];
        for variable in terms.flat_map(Term::variables) {
            uses[variable] += 1;
        }
        let equations = conditions.iter().filter(|condition| condition.is_equation());
        let sides: Vec<&Term> = equations.flat_map(|equation| &equation.arguments).collect();

        for (index, variable) in variables.iter().enumerate() {
            let Variable { name, span, declared, .. } = variable;
            if *declared || written(name) == "_" {
                continue;
            }

            if let Some(help) = self.constant_meant(variable) {
                let message = format!("`{name}` is read as a variable, which matches any value");
                self.report(module, Diagnostic::new(Code::Spelling, *span, message).help(help));
            } else if uses[index] == 1
                && sides.iter().any(|side| side.head == Head::Variable(index))
            {
                let message = format!(
                    "`{name}` is a variable that stands only here, so this condition tests nothing"
                );
                let variable_names = variables.iter().map(|variable| variable.name.as_str());
                let warning = Diagnostic::new(Code::Spelling, *span, message)
                    .help("correct the name, or delete the condition")
                    .suggest(name, variable_names.chain(self.keywords(module)));
                self.report(module, warning);
            }
        }
    }

    /// A hint, if a variable is named almost like a constant of its sort, or exactly like one that
    /// is private.
    fn constant_meant(&self, variable: &Variable) -> Option<String> {
        let Variable { name, sort, .. } = variable;
        // Real variables mostly have one or two letters.
        if name.len() < 3 {
            return None;
        }

        if let Some(namesake) = self.any_function_with(name).map(|id| &self.functions[id])
            && !namesake.public
            && namesake.arguments.is_empty()
            && namesake.result == *sort
        {
            let owner = &self.modules[namesake.module].name;
            return Some(format!("the constant `{name}` is private to `{owner}`"));
        }

        let generators =
            self.generators(*sort).take(GENERATORS_COMPARED).map(|id| &self.functions[id]);
        let constants = generators.filter(|generator| generator.arguments.is_empty());
        let constant = closest(name, constants.map(Function::name))?;
        // Words of three letters are too often one letter apart by chance.
        if name.len() == 3 && !constant.eq_ignore_ascii_case(name) {
            return None;
        }
        Some(format!("did you mean `{constant}`? If not, declare it under `Where`"))
    }

    /// Checks each *free* variable of an axiom: one that nothing determines even when every
    /// argument is given, so that it stands for any value.
    ///
    /// A free variable is *constrained* if it stands in an argument, in a token that is taken or in
    /// an equation, as `k` does in `n = 2 * k`. The solver can then find its value, so it is
    /// usually meant.
    pub(super) fn check_bound(
        &mut self,
        module: ModuleId,
        axiom: &Axiom,
    ) -> Result<(), Diagnostic> {
        let all_given = vec![true; axiom.arguments.len()];
        let rules = schedule::axiom(self, axiom, &all_given, true);
        let mut free: Vec<usize> = rules.iter().flat_map(Rule::chosen).collect();
        free.sort();
        free.dedup();

        let tokens = axiom.pre.iter().map(|arc| &arc.token);
        let equations = axiom.conditions.iter().filter(|condition| condition.is_equation());
        let constraints = axiom.arguments.iter().chain(tokens).chain(equations);
        let constrained: Vec<usize> = constraints.flat_map(Term::variables).collect();

        for &index in &free {
            let variable = &axiom.variables[index];
            let is_constrained = constrained.contains(&index);
            if is_constrained && !looks_misspelt(axiom, index) {
                continue;
            }

            let bound = bound_names(axiom, &free);
            if variable.declared {
                self.report(module, free_variable_warning(variable, &bound));
            } else if !is_constrained && let Some(hint) = member_hint(self, module, &variable.name)
            {
                return Err(nothing_binds(Code::Unbound, variable).help(hint));
            } else {
                return Err(self.unbound_in_axiom(module, variable, &bound));
            }
        }
        Ok(())
    }

    /// The error for an undeclared free variable. `bound` are the variables that it may be a slip
    /// for.
    fn unbound_in_axiom(
        &self,
        module: ModuleId,
        variable: &Variable,
        bound: &[&str],
    ) -> Diagnostic {
        let error = nothing_binds(Code::Unbound, variable);
        let name = &variable.name;
        if written(name) == "_" {
            return error.help("`_` only matches; write a value here");
        }
        let help = format!(
            "this axiom binds {}; if any value is meant, add `Where {name} : {};`",
            listing(bound),
            self.sorts[variable.sort].name
        );
        error.help(help).suggest(name, bound.iter().copied().chain(self.keywords(module)))
    }
}

/// Whether a variable is an undeclared word of three letters or more that stands just once in its
/// axiom.
fn looks_misspelt(axiom: &Axiom, index: usize) -> bool {
    let Variable { name, declared, .. } = &axiom.variables[index];
    let uses = axiom.terms().flat_map(Term::variables).filter(|&used| used == index).count();
    !declared && written(name).len() > 2 && uses == 1
}

/// The written names of the variables of an axiom that are not `free`, apart from `Self` and `_`.
fn bound_names<'a>(axiom: &'a Axiom, free: &[usize]) -> Vec<&'a str> {
    let mut names = Vec::new();
    for (index, variable) in axiom.variables.iter().enumerate() {
        if index != Axiom::SELF && !free.contains(&index) && written(&variable.name) != "_" {
            names.push(variable.name.as_str());
        }
    }
    names
}

fn nothing_binds(code: Code, variable: &Variable) -> Diagnostic {
    let message =
        format!("nothing binds `{}`, so it stands for any value", written(&variable.name));
    Diagnostic::new(code, variable.span, message)
}

fn free_variable_warning(variable: &Variable, bound: &[&str]) -> Diagnostic {
    let help = format!(
        "take it from a parameter or a token, or give a condition `{} = ..`; this axiom binds {}",
        variable.name,
        listing(bound)
    );
    nothing_binds(Code::FreeVariable, variable).help(help)
}
