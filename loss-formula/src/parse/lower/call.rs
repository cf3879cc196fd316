//! Calls of built-in functions and helpers, and indexing.

use super::{Context, Lowering, Value};
use crate::parse::names;
use crate::parse::report::{Site, counted};
use crate::parse::tree::{Expr, Name, Suffix};
use crate::{Function, NodeId, Op};

impl<'a> Lowering<'a> {
    pub(super) fn suffixed(&mut self, base: &'a Expr, suffixes: &'a [Suffix]) -> Option<NodeId> {
        let mut value = self.value(base);
        for suffix in suffixes {
            let (Suffix::Method(.., end) | Suffix::Index(_, end)) = suffix;
            let site = base.site.to(*end);
            let node = match suffix {
                Suffix::Method(name, arguments, _) => self.call(name, Some(value), arguments, site),
                Suffix::Index(index, _) => {
                    let index = self.value(index);
                    self.pick(value, index, site)
                }
            };
            value = Value { node, site };
        }
        value.node
    }

    pub(super) fn call(
        &mut self,
        name: &Name,
        receiver: Option<Value>,
        arguments: &'a [Expr],
        site: Site,
    ) -> Option<NodeId> {
        let mut values = Vec::from_iter(receiver);
        for argument in arguments {
            values.push(self.value(argument));
        }
        // A method without arguments visits no expression, yet makes a node.
        self.steps += 1;
        self.within_limits(site)?;
        if let Some(helper) = self.helpers.find(&name.text) {
            self.helper_call(helper, name, &values)
        } else if let Some(function) = names::function(&name.text) {
            self.built_in(function, name, &values, site)
        } else {
            self.unknown_function(name)
        }
    }

    fn helper_call(&mut self, position: usize, name: &Name, values: &[Value]) -> Option<NodeId> {
        let helper = &self.helpers.all[position];
        self.called.insert(position);
        if values.len() != helper.arguments.len() && !helper.is_broken {
            let names: Vec<&str> = helper.arguments.iter().map(|name| &*name.text).collect();
            let usage = format!("write `{}({})`", name.text, names.join(", "));
            return self.wrong_arity(name, names.len(), values.len(), &usage);
        }
        if let Some(calls) = &mut self.calls {
            calls.push((position, name.site));
            return None;
        }
        if self.helpers.is_broken[position] {
            self.calls_broken_helper = true;
            return None;
        }
        let key = (position, values.iter().map(|value| value.node).collect::<Vec<_>>());
        if let Some(&known) = self.graph.inlined.get(&key) {
            return known;
        }
        let result = self.apart(Context::Helper, |this| {
            for (argument, &node) in helper.arguments.iter().zip(&key.1) {
                this.scope.bind(argument, node, false);
            }
            this.block(&helper.body).node
        });
        self.graph.inlined.insert(key, result);
        result
    }

    fn wrong_arity(
        &mut self,
        name: &Name,
        wanted: usize,
        given: usize,
        fix: &str,
    ) -> Option<NodeId> {
        let wanted = counted(wanted, "argument");
        self.report.refuse(name.site, format!("`{}` takes {wanted}, not {given}: {fix}", name.text))
    }

    fn built_in(
        &mut self,
        function: Function,
        name: &Name,
        values: &[Value],
        site: Site,
    ) -> Option<NodeId> {
        if values.len() != function.arity() {
            let fix = match (function, values.len()) {
                (Function::Max, 1) => "a row's largest element is `row_max(row)`".to_owned(),
                (Function::Min, 1) => "a row's smallest element is `-row_max(-row)`".to_owned(),
                (Function::Max | Function::Min, 3..) => {
                    format!("write `a.{0}(b).{0}(c)`", name.text)
                }
                _ => format!("write `{}`", names::usage(function)),
            };
            return self.wrong_arity(name, function.arity(), values.len(), &fix);
        }
        let checked: Vec<_> = values.iter().map(|&value| self.number(value)).collect();
        let arguments: Vec<NodeId> = checked.into_iter().collect::<Option<_>>()?;
        if function.takes_rows()
            && let Some(number) = arguments.iter().position(|&id| !self.graph.node(id).is_row)
        {
            let fix = if matches!(function, Function::Sum | Function::Mean) {
                "a formula describes one sample, and the batch call reduces over samples"
            } else {
                "declare a row as `name: [_]`"
            };
            let message = format!("`{}` takes a row, but this is one number: {fix}", name.text);
            return self.report.refuse(values[number].site, message);
        }
        if function == Function::Powi && self.graph.whole_number(arguments[1]).is_none() {
            let message =
                "`powi` takes a whole literal, such as 2 or -1: for this exponent write `powf`";
            return self.report.refuse(values[1].site, message);
        }
        if function == Function::Clamp
            && let Some((low, high)) =
                self.graph.literal(arguments[1]).zip(self.graph.literal(arguments[2]))
            && low > high
        {
            let message = format!("the lower bound of `clamp` comes first: write `{high}, {low}`");
            return self.report.refuse(values[1].site.to(values[2].site), message);
        }
        Some(self.graph.add(Op::Call(function, arguments), site))
    }

    fn unknown_function(&mut self, name: &Name) -> Option<NodeId> {
        let text = &*name.text;
        let built_in = Function::ALL.iter().map(|function| function.name());
        let helpers = self.helpers.all.iter().map(|helper| &*helper.name.text);
        let fix = if let Some(binding) = self.scope.read(text) {
            // Without a node it may be a helper that was put in the wrong place.
            binding.node?;
            format!("`{text}` is a value, so for a product write `{text} * (…)`")
        } else if let Some(fix) = names::foreign_function(text) {
            fix.to_owned()
        } else if let Some(similar) =
            self.similar(text, helpers.chain(built_in.map(|name| name as &str)))
        {
            format!("did you mean `{similar}`?")
        } else {
            format!("define it in this `loss!` as `fn {text}(…) {{ … }}`")
        };
        self.report.refuse(name.site, format!("unknown function `{text}`: {fix}"))
    }

    fn pick(&mut self, row: Value, index: Value, site: Site) -> Option<NodeId> {
        let (row_id, index_id) = (self.number(row)?, index.node?);
        if !self.graph.node(row_id).is_row {
            let message = "this is one number and cannot be indexed: declare a row as `name: [_]`";
            return self.report.refuse(row.site, message);
        }
        let is_literal = self.graph.whole_number(index_id).is_some_and(|index| index >= 0);
        if is_literal || self.graph.is_index(index_id) {
            return Some(self.graph.add(Op::Pick(row_id, index_id), site));
        }
        let message = match self.graph.input(index_id) {
            Some(input) if input.argument >= self.graph.predictions => {
                format!("`{0}` is not an index: declare it as `{0}: usize`", input.name)
            }
            _ => "an index is a `usize` argument or a whole literal, counted from 0".to_owned(),
        };
        self.report.refuse(index.site, message)
    }
}
