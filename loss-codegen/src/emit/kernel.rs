//! The formula's two functions: `prepare`, run once a call, and `evaluate`, run on every vector.

use super::cases::{Case, cases};
use super::early::Step;
use super::expression::{Printer, slot};
use super::identifier;
use super::nan::showing_nan;
use super::plan::{Order, Pass, Plan, Stage, row_results};
use super::usual::{Usual, usual};
use crate::Compiled;
use crate::graph::{Expr, Map, Op, Reduce, below};
use crate::names::Names;
use crate::schedule::Statement;
use loss_formula::{Formula, InputKind};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;
use std::collections::BTreeSet;

/// An expression of more operations than this gets a `let`, so that lines stay readable.
const LONGEST: usize = 9;

/// The items of `impl Formula` that come from the body of the declaration.
pub(super) fn kernel(formula: &Formula, compiled: &Compiled<'_>) -> TokenStream {
    let mut cases = cases(compiled);
    let showing: Option<Vec<_>> = cases.iter().map(|case| showing_nan(&case.compiled)).collect();
    let shows_nan = showing.is_some();
    for (case, compiled) in cases.iter_mut().zip(showing.into_iter().flatten()) {
        case.compiled = compiled;
    }
    let plans: Vec<_> = cases.iter().map(|case| Plan::new(&case.compiled)).collect();
    let usuals: Vec<_> = cases.iter().map(|case| usual(&case.compiled)).collect();
    let conditions = cases.iter().filter_map(|case| case.condition);
    let hoisted = plans.iter().flat_map(|plan| plan.hoisted.iter().copied()).chain(conditions);
    let hoisted = Vec::from_iter(hoisted.collect::<BTreeSet<_>>());
    let mut names = Names::new(formula);
    let [sample, at] = ["sample", "at"].map(|name| identifier(&names.fresh(name)));
    let printer = Printer { sample, at, bound: Map::default() };
    let mut writer = Writer { printer, names, sizes: Map::default(), plan: &plans[0], passes: 0 };
    let prepare = writer.prepare(compiled, &hoisted);
    let evaluate = writer.evaluate(&cases, &plans, &usuals, &hoisted);

    let types =
        hoisted.iter().map(|x| if x.op().is_condition() { quote!(bool) } else { quote!(f64) });
    let most = |name: &str, of: fn(&Plan<'_>) -> usize| {
        let most = plans.iter().map(of).max().filter(|&most| most > 0)?;
        let (name, most) = (identifier(name), Literal::usize_unsuffixed(most));
        Some(quote!(const #name: usize = #most;))
    };
    let kept = most("KEPT", |plan| plan.kept.len());
    let early = most("EARLY", |plan| plan.early.slots());
    let stages = most("STAGES", |plan| plan.early.stages());
    let cost = most("COST", |plan| plan.cost as usize);
    let shows_nan = shows_nan.then(|| {
        quote!(
            const SHOWS_NAN: bool = true;
        )
    });
    quote! {
        #kept
        #early
        #stages
        #cost
        #shows_nan
        type Constants = (#(#types,)*);
        #prepare
        #evaluate
    }
}

#[derive(Clone)]
struct Writer<'a, 'g> {
    printer: Printer<'g>,
    names: Names,
    /// How many operations each expression without a variable has.
    sizes: Map<'g, usize>,
    plan: &'a Plan<'g>,
    /// How many passes are written.
    passes: usize,
}

impl<'a, 'g> Writer<'a, 'g> {
    fn prepare(&mut self, compiled: &Compiled<'g>, hoisted: &[Expr<'g>]) -> TokenStream {
        let graph = compiled.value.graph;
        let parameters: Vec<_> =
            graph.formula.parameters.iter().map(|x| identifier(&x.name)).collect();
        let nodes = (0..).map(|i| graph.node(Op::Parameter(i)));
        self.printer.bound.extend(nodes.zip(parameters.clone()));

        let checks: Vec<_> =
            compiled.requirements.iter().filter(|entry| entry.1.is_uniform()).collect();
        let roots = checks.iter().map(|entry| entry.1).chain(hoisted.iter().copied());
        let nodes = below(roots.clone());
        let mut uses = Map::<usize>::default();
        // What is handed on needs a name, as if it were used twice.
        let shared = hoisted.iter().copied();
        for x in nodes.iter().flat_map(|x| x.op().operands()).chain(roots).chain(shared) {
            *uses.entry(x).or_default() += 1;
        }
        let steps: Vec<_> = nodes.iter().map(|&x| self.step(x, uses[&x] > 1)).collect();
        let checks = checks.iter().map(|&&(index, holds)| {
            let (index, holds) = (Literal::usize_unsuffixed(index), self.printer.tokens(holds));
            quote!(formula::require(#index, #holds)?;)
        });
        let constants = hoisted.iter().map(|&x| self.printer.tokens(x));
        let code = quote! {
            #[inline]
            fn prepare([#(#parameters),*]: Self::Parameters) -> Result<Self::Constants, usize> {
                #(#steps)*
                #(#checks)*
                Ok((#(#constants,)*))
            }
        };
        self.printer.bound.retain(|x, _| hoisted.contains(x));
        code
    }

    fn evaluate(
        &mut self,
        cases: &[Case<'g>],
        plans: &'a [Plan<'g>],
        usuals: &[Option<Usual<'g>>],
        hoisted: &[Expr<'g>],
    ) -> TokenStream {
        let graph = cases[0].compiled.value.graph;
        let constants: Vec<_> = hoisted.iter().map(|&x| self.printer.tokens(x)).collect();
        let mut scalars = Vec::new();
        for (i, input) in
            graph.formula.inputs.iter().enumerate().filter(|x| x.1.kind != InputKind::Row)
        {
            scalars.push(identifier(&input.name));
            self.printer.bound.insert(graph.node(Op::Input(i)), identifier(&input.name));
        }
        let sample = self.printer.sample.clone();
        let scalars =
            (!scalars.is_empty()).then(|| quote!(let [#(#scalars),*] = #sample.scalars();));
        let has_early = plans.iter().any(|plan| plan.early.slots() > 0);
        let bodies = cases.iter().zip(plans).zip(usuals).map(|((case, plan), usual)| {
            let mut writer = Self { plan, ..self.clone() };
            let mut body = writer.statements(&plan.early.statements, &plan.scope.uses);
            body.extend(has_early.then(|| {
                quote!(if S::EARLY {
                    return;
                })
            }));
            body.extend(usual.as_ref().map(|usual| writer.usual(usual)));
            body.extend(plan.stages.iter().map(|stage| writer.stage(stage, &case.compiled)));
            match case.condition.map(|condition| self.printer.tokens(condition)) {
                Some(condition) => quote!(if #condition { #body } else),
                None if cases.len() > 1 => quote!({ #body }),
                None => body,
            }
        });
        quote! {
            #[inline(always)]
            fn evaluate<S: formula::Sample>((#(#constants,)*): Self::Constants, #sample: &mut S) {
                #scalars
                #(#bodies)*
            }
        }
    }

    /// The short cut for a vector of usual samples.
    fn usual(&self, usual: &Usual<'g>) -> TokenStream {
        let plan = &Plan::usual(usual, self.printer.bound.keys().copied().collect());
        let (printer, names, sizes) =
            (self.printer.clone(), self.names.clone(), self.sizes.clone());
        let mut writer = Writer { printer, names, sizes, plan, passes: 0 };
        let test = writer.statements(&plan.test, &plan.scope.uses);
        let holds = usual.assumed.iter().map(|&(x, truth)| writer.printer.all(x, truth));
        let holds: Vec<_> = holds.collect();
        let stages = plan.stages.iter().map(|stage| writer.stage(stage, &usual.compiled));
        quote!(if S::SHORT_CUT { #test if #(#holds)&&* { #(#stages)* return; } })
    }

    fn stage(&mut self, stage: &Stage<'g>, compiled: &Compiled<'g>) -> TokenStream {
        let (plan, sample) = (self.plan, self.printer.sample.clone());
        let (outer, first_pass) = (self.printer.bound.clone(), self.passes);
        let mut code = self.statements(&stage.statements, &plan.scope.uses);
        let rows = row_results(stage.order, &stage.results);
        let formula = compiled.value.graph.formula;
        let [by_scalar, by_element] = match stage.order {
            Order::Gradient => ["gradient", "row_gradient"].map(identifier),
            _ => ["hessian", "row_hessian"].map(identifier),
        };
        if stage.order == Order::Value {
            for &(index, holds) in
                compiled.requirements.iter().filter(|entry| !entry.1.is_uniform())
            {
                let (index, holds) = (Literal::usize_unsuffixed(index), self.printer.lanes(holds));
                code.extend(quote!(#sample.require(#index, #holds);));
            }
            let value = self.printer.lanes(compiled.value);
            return quote!(#code #sample.value(#value););
        }
        for (input, &x) in
            stage.results.iter().enumerate().filter(|x| rows.iter().all(|row| row.0 != x.0))
        {
            let (scalar, x) = (slot(formula, input), self.printer.lanes(x));
            code.extend(quote!(#sample.#by_scalar(#scalar, #x);));
        }
        if !rows.is_empty() {
            let visit = self.pass(|printer| {
                let handed = rows.iter().map(|&(input, x)| {
                    let (row, at, x) = (slot(formula, input), &printer.at, printer.lanes(x));
                    quote!(#sample.#by_element(#row, #at, #x);)
                });
                handed.collect()
            });
            code.extend(quote!(#sample.each(#visit);));
        }
        // The optimiser drops a few unwanted operations by itself, but no call of a function's rare
        // path, and an unoptimised build drops none.
        let is_plain = |statement: &Statement<'g>| match statement {
            Statement::Let(x) => x.op().cost() <= 1 || matches!(x.op(), Op::Div(..)),
            _ => false,
        };
        let is_cheap = self.passes == first_pass
            && stage.statements.len() <= LONGEST
            && stage.statements.iter().all(is_plain);
        let wanted = is_wanted(stage.order);
        match stage.order {
            Order::Curvature => {
                self.printer.bound = outer;
                quote!(if #wanted { #code return; })
            }
            _ if is_cheap => code,
            _ => quote!(if !#wanted { return; } #code),
        }
    }

    fn statements(&mut self, statements: &[Statement<'g>], uses: &Map<'g, usize>) -> TokenStream {
        statements.iter().map(|statement| self.statement(statement, uses, &[])).collect()
    }

    /// `results` leave the block that the statement is in.
    fn statement(
        &mut self,
        statement: &Statement<'g>,
        uses: &Map<'g, usize>,
        results: &[Expr<'g>],
    ) -> TokenStream {
        let sample = self.printer.sample.clone();
        match statement {
            Statement::Let(x) => {
                if let Some((slot, step)) = self.plan.early.slot_of(*x) {
                    let value = self.early(*x, slot, step);
                    let name = self.bind(*x);
                    return quote!(let #name = #sample.#value;);
                }
                let is_shared = uses[x] > 1 || results.contains(x) || self.plan.shared.contains(x);
                self.step(*x, is_shared)
            }
            Statement::Pass(reductions) => {
                let is_max = matches!(reductions[0].op(), Op::Reduce(Reduce::Max, _));
                let print = if is_max { Printer::lanes } else { Printer::addend };
                let terms = self.pass(|printer| {
                    let terms = reductions
                        .iter()
                        .flat_map(|x| x.op().operands())
                        .map(|x| print(printer, x));
                    quote!([#(#terms),*])
                });
                let method = identifier(if is_max { "max" } else { "sum" });
                let names = reductions.iter().map(|&x| self.bind(x));
                quote!(let [#(#names),*] = #sample.#method(#terms);)
            }
            Statement::Guarded { condition, when, body, results } => {
                let test = self.printer.any(*condition, *when);
                let ends_in_result = matches!((body.last(), &results[..]), (Some(Statement::Let(x)), [y]) if x == y && self.plan.early.slot_of(*x).is_none());
                let body = &body[..body.len() - usize::from(ends_in_result)];
                let body: TokenStream =
                    body.iter().map(|inner| self.statement(inner, uses, results)).collect();
                let values = tuple(results.iter().map(|&x| self.printer.tokens(x)));
                if ends_in_result {
                    self.bind(results[0]);
                }
                let names = tuple(results.iter().map(|&x| self.printer.tokens(x)));
                for local in statement.nodes().iter().filter(|x| !results.contains(x)) {
                    self.printer.bound.remove(local);
                }
                let unused = tuple(results.iter().map(|&x| self.printer.unused(x)));
                quote!(let #names = if #test { #body #values } else { #unused };)
            }
        }
    }

    /// The call that computes a number in an early stage.
    fn early(&self, x: Expr<'g>, slot: usize, step: Step<'g>) -> TokenStream {
        let [slot, stage] = [slot, step.stage].map(Literal::usize_unsuffixed);
        let Some(function) = step.halves.map(identifier) else {
            let value = self.printer.tokens(x);
            return quote!(early::<#stage>(#slot, #[inline(always)] || #value));
        };
        let mut operands = x.op().operands().into_iter().map(|x| self.printer.tokens(x));
        let argument = operands.next();
        let function = quote!(formula::#function #((#operands))*);
        quote!(halved::<#stage, _>(#slot, #function, #[inline(always)] || #argument))
    }

    /// The arguments of the next pass: what it is given, and a closure that ends in what `end` writes.
    fn pass(&mut self, end: impl FnOnce(&Printer<'g>) -> TokenStream) -> TokenStream {
        let plan = self.plan;
        let Pass { scope, statements, given, loads, offers } = &plan.passes[self.passes];
        self.passes += 1;
        let outer = (self.printer.bound.clone(), self.names.clone());
        let (sample, at) = (self.printer.sample.clone(), self.printer.at.clone());
        let mut body = TokenStream::new();
        let (mut numbers, mut names) = (Vec::new(), Vec::new());
        for &x in given {
            let name = self.printer.tokens(x);
            if x.op().is_condition() {
                numbers.push(quote!(#name.select(1.0, 0.0)));
                body.extend(quote!(let #name = #name.gt(0.0);));
            } else {
                numbers.push(name.clone());
            }
            names.push(name);
        }
        for &x in loads {
            let (name, slot) = (self.bind(x), Literal::usize_unsuffixed(plan.kept[&x].0));
            body.extend(quote!(let #name = #sample.kept(#slot, #at);));
        }
        body.extend(self.statements(statements, &scope.uses));
        for (x, &(slot, reader)) in offers.iter().filter_map(|x| Some((*x, plan.kept.get(x)?))) {
            let (slot, x) = (Literal::usize_unsuffixed(slot), self.printer.tokens(x));
            let store = quote!(#sample.keep(#slot, #at, #x););
            let wanted = is_wanted(reader.min(Order::Gradient));
            body.extend(if reader == Order::Value { store } else { quote!(if #wanted { #store }) });
        }
        let end = end(&self.printer);
        (self.printer.bound, self.names) = outer;
        quote!([#(#numbers),*], #[inline(always)] |#sample, #at, [#(#names),*]| { #body #end })
    }

    /// A `let`, unless the expression is better written where it is used.
    fn step(&mut self, x: Expr<'g>, is_shared: bool) -> TokenStream {
        if self.printer.bound.contains_key(&x) || matches!(x.op(), Op::Number(_) | Op::Truth(_)) {
            return TokenStream::new();
        }
        let inlined = x.op().operands().into_iter().filter(|x| !self.printer.bound.contains_key(x));
        let size = 1 + inlined.filter_map(|x| self.sizes.get(&x)).sum::<usize>();
        if !(is_shared || size > LONGEST || x.name().is_some() || matches!(x.op(), Op::Input(_))) {
            self.sizes.insert(x, size);
            return TokenStream::new();
        }
        let value = self.printer.tokens(x);
        let name = self.bind(x);
        quote!(let #name = #value;)
    }

    fn bind(&mut self, x: Expr<'g>) -> Ident {
        let name = match x.op() {
            Op::Input(i) => identifier(&x.graph.formula.inputs[i].name),
            _ => identifier(&self.names.of(x)),
        };
        self.printer.bound.insert(x, name.clone());
        name
    }
}

fn is_wanted(order: Order) -> TokenStream {
    match order {
        Order::Value => quote!(true),
        Order::Gradient => quote!(S::GRADIENT),
        Order::Curvature => quote!(S::CURVATURE),
        Order::Hessian => quote!(S::HESSIAN),
    }
}

fn tuple(parts: impl ExactSizeIterator<Item = TokenStream>) -> TokenStream {
    if parts.len() == 1 { parts.collect() } else { quote!((#(#parts),*)) }
}
