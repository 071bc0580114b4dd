//! Fresh symbolic values, and how they come to be known.
//!
//! A fresh number is a variable of the solver, and a fresh object is each known object in turn. Any
//! other fresh value is an *unknown*. When a rule looks at an unknown, it is *narrowed*: the path
//! forks, and on each side the unknown becomes one generator with fresh arguments. The `depth` of
//! an unknown counts the narrowings that led to it, and a path that goes too deep is cut.

use pertinent_spec::{
    Chain, ClassId, FunctionId, MethodId, ObjectId, SortId, SortRole, SortShape, Spec, Value,
};

use super::SymbolicEngine;
use super::store::{Sym, Unknown};
use crate::equality::Sameness;
use crate::{Range, Run, Stop};

/// How many sorts inside one another [`has_many_values`] looks through. Giving up is safe, since
/// the unknown is then narrowed.
const MAX_SORT_DEPTH: usize = 8;

impl SymbolicEngine<'_> {
    /// A value that stands for any of its sort.
    pub fn fresh(&mut self, sort: SortId) -> Run<Sym> {
        self.fresh_at(sort, 0)
    }

    pub(super) fn fresh_values(&mut self, sorts: impl Iterator<Item = SortId>) -> Run<Vec<Sym>> {
        sorts.map(|sort| self.fresh(sort)).collect()
    }

    /// Fresh arguments for the first `inputs` parameters of a method, and `None` for the rest.
    pub fn fresh_inputs(&mut self, method: MethodId, inputs: usize) -> Run<Vec<Option<Sym>>> {
        let sorts = &self.spec.methods[method].parameters;
        let mut arguments = vec![None; sorts.len()];
        for (index, &sort) in sorts.iter().enumerate().take(inputs) {
            arguments[index] = Some(if self.spec.sorts[sort].is_numeric() {
                let range = self.model.parameter_range(method, index);
                self.fresh_number(sort, range, self.model.step(sort))?
            } else {
                self.fresh(sort)?
            });
        }
        Ok(arguments)
    }

    fn fresh_at(&mut self, sort: SortId, depth: u32) -> Run<Sym> {
        match self.spec.sorts[sort].shape {
            SortShape::Numeric { least } => {
                let range = if self.domain.unbounded {
                    Range { min: least.map(i128::from), max: None }
                } else {
                    self.model.range(sort)
                };
                // What a test passes is a multiple of the sort's step, but a token or a program's
                // choice need not be.
                let is_from_test = !self.domain.unbounded && !self.domain.ignores_calls;
                let step = if is_from_test { self.model.step(sort) } else { 1 };
                self.fresh_number(sort, range, step)
            }
            SortShape::Object(class) => self.fresh_object(sort, class),
            _ => {
                let unknowns = &mut self.domain.store.unknowns;
                unknowns.push(Unknown { sort, depth, value: None });
                Ok(Sym::Unknown(unknowns.len() as u32 - 1))
            }
        }
    }

    /// Forks for each object of `sort`, which is the sort of `class`. The latest object comes
    /// first.
    fn fresh_object(&mut self, sort: SortId, class: ClassId) -> Run<Sym> {
        let spec = self.spec;
        let domain = &mut self.domain;
        if domain.ignores_calls {
            // Any object is one that has been met, or one more. A new object of a subclass is
            // passed over.
            let new = ObjectId((spec.objects.count() + 1 + domain.objects.len()) as u32);
            domain.objects.push((new, class));
            domain.is_exhaustive &= spec.sorts[sort].subsorts.is_empty();
        }

        let fitting: Vec<ObjectId> = (domain.objects.iter().rev())
            .filter(|&&(_, class)| spec.is_subsort(spec.classes[class].sort, sort))
            .map(|&(object, _)| object)
            .collect();
        let side = domain.fork(fitting.len())?;
        Ok(Sym::Ground(Value::Object(fitting[side])))
    }

    /// Decides the outermost form of an unknown that has no value yet.
    pub(super) fn narrow(&mut self, id: u32) -> Run<()> {
        let spec = self.spec;
        let Unknown { sort, depth, .. } = self.domain.store.unknowns[id as usize];

        // The simplest generators come first, and a number of a subsort comes last.
        let mut generators: Vec<FunctionId> = spec.generators(sort).collect();
        generators.sort_by_key(|&generator| spec.functions[generator].arguments.len());
        let numeric = spec.subsorts(sort).find(|&lower| spec.sorts[lower].is_numeric());
        let forms = if numeric.is_some() { generators.len() + 1 } else { generators.len() };
        if forms == 0 {
            return Err(Box::new(Stop::Cut));
        }

        let value = if let SortShape::Chain(chain) = spec.sorts[sort].shape
            && matches!(spec.sorts[sort].role, Some(SortRole::Set | SortRole::Map))
        {
            self.fresh_set_or_map(chain, depth)?
        } else {
            match generators.get(self.domain.fork(forms)?) {
                Some(&generator) => self.fresh_application(generator, depth)?,
                None => self.fresh_at(numeric.unwrap_or(sort), depth)?,
            }
        };
        self.bind(id, value)
    }

    /// Fresh arguments for a generator that takes the place of an unknown at `depth`.
    fn fresh_parts(&mut self, sorts: &[SortId], depth: u32) -> Run<Vec<Sym>> {
        if depth >= self.domain.max_narrowing && !sorts.is_empty() {
            return Err(Box::new(Stop::Cut));
        }
        sorts.iter().map(|&sort| self.fresh_at(sort, depth + 1)).collect()
    }

    fn fresh_application(&mut self, generator: FunctionId, depth: u32) -> Run<Sym> {
        let arguments = self.fresh_parts(&self.spec.functions[generator].arguments, depth)?;
        // What an equation would rewrite is no normal form.
        let rewrites = self.applies(generator, arguments.clone())?;
        self.require(!rewrites)?;
        Ok(Sym::construct(generator, arguments))
    }

    /// A whole set or map at once, since each key must differ from all the others.
    fn fresh_set_or_map(&mut self, chain: Chain, depth: u32) -> Run<Sym> {
        let sorts = self.spec.item_sorts(chain);
        let mut entries: Vec<Vec<Sym>> = Vec::new();
        // Side 0 ends the collection, and side 1 adds an entry.
        while self.domain.fork(2)? == 1 {
            let entry = self.fresh_parts(sorts, depth + entries.len() as u32)?;
            for earlier in &entries {
                let repeats = self.same(sorts[0], &earlier[0], &entry[0])?;
                self.require(!repeats)?;
            }
            entries.push(entry);
        }
        Ok(chain.fold(entries, Sym::construct))
    }

    /// Decides whether two resolved values, of which one is an unknown, are identical, without
    /// narrowing. Gives `None` if that cannot be done soundly.
    pub(super) fn unify(&mut self, sort: SortId, left: Sym, right: Sym) -> Run<Option<bool>> {
        let spec = self.spec;
        let store = &self.domain.store;
        let ((&Sym::Unknown(id), value) | (value, &Sym::Unknown(id))) = (&left, &right) else {
            return Ok(None);
        };

        // No finite value is a part of itself.
        if store.mentions(value, id) {
            return Ok(Some(false));
        }

        // The store takes it that values which must differ can be found later. That may be false of
        // a small sort.
        let has_one_sort =
            spec.sorts[sort].subsorts.is_empty() && store.unknowns[id as usize].sort == sort;
        let is_opaque = spec.sorts[sort].generators.is_empty();
        if !has_one_sort || !(is_opaque || has_many_values(spec, sort, &mut Vec::new())) {
            return Ok(None);
        }

        let known_to_differ = store.different.iter().any(|(_, first, second)| {
            (first, second) == (&left, &right) || (second, first) == (&left, &right)
        });
        if known_to_differ {
            return Ok(Some(false));
        }

        let identical = self.domain.fork(2)? == 1;
        if identical {
            self.bind(id, value.clone())?;
        } else {
            self.domain.store.different.push((sort, left, right));
        }
        Ok(Some(identical))
    }

    /// Gives an unknown its value, and keeps it apart from each value that it must differ from.
    fn bind(&mut self, id: u32, value: Sym) -> Run<()> {
        let store = &mut self.domain.store;
        store.unknowns[id as usize].value = Some(value);

        let bound = Sym::Unknown(id);
        let waiting: Vec<_> = (store.different)
            .extract_if(.., |(_, left, right)| *left == bound || *right == bound)
            .collect();
        for (sort, left, right) in waiting {
            let identical = self.equal(sort, &left, &right, Sameness::Identity)?;
            self.require(!identical)?;
        }
        Ok(())
    }
}

/// Whether a sort has so many values that an unknown can always be kept apart from a few others. It
/// has if it contains a number or recurs. `enclosing` has the sorts that the search is inside.
fn has_many_values(spec: &Spec, id: SortId, enclosing: &mut Vec<SortId>) -> bool {
    let sort = &spec.sorts[id];
    if sort.is_numeric() || enclosing.contains(&id) {
        return true;
    }
    // A set recurs, but there are only a few sets of a few items.
    let may_be_small = matches!(sort.role, Some(SortRole::Set | SortRole::Map))
        || matches!(sort.shape, SortShape::Object(_));
    if may_be_small || enclosing.len() > MAX_SORT_DEPTH {
        return false;
    }

    enclosing.push(id);
    let mut parts = spec.generators(id).flat_map(|generator| &spec.functions[generator].arguments);
    let has_many = parts.any(|&part| has_many_values(spec, part, enclosing));
    enclosing.pop();
    has_many
}
