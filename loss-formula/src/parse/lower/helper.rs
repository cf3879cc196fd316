//! Checks each helper once, whether or not it is called.

use super::{Context, Lowering};
use crate::parse::names;
use crate::parse::report::{Report, Site};
use crate::parse::tree::Helper;
use std::collections::HashMap;

pub struct Helpers<'a> {
    pub all: &'a [Helper],
    /// Those that must not be inlined. Every cycle of calls holds one.
    pub is_broken: Vec<bool>,
    by_name: HashMap<&'a str, usize>,
}

impl<'a> Helpers<'a> {
    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    pub fn check(all: &'a [Helper], report: &mut Report) -> Self {
        let mut helpers = Self { all, is_broken: Vec::new(), by_name: HashMap::new() };
        for (position, Helper { name, .. }) in all.iter().enumerate() {
            if names::function(&name.text).is_some() {
                let message =
                    format!("`{}` is built in: remove this helper or rename it", name.text);
                report.error(name.site, message);
            } else if *helpers.by_name.entry(&name.text).or_insert(position) != position {
                report.error(name.site, format!("`{}` is defined twice: rename one", name.text));
            }
        }
        let (mut calls, mut is_broken) = (Vec::new(), Vec::new());
        for helper in all {
            let raised = report.raised();
            calls.push(Lowering::new(&helpers, report).calls_of(helper));
            is_broken.push(helper.is_broken || report.raised() > raised);
        }
        helpers.is_broken = is_broken;
        helpers.break_cycles(&calls, report);
        helpers
    }

    /// A depth-first search with its own stack, since a chain of helpers can be of any length.
    fn break_cycles(&mut self, calls: &[Vec<(usize, Site)>], report: &mut Report) {
        let mut is_seen = vec![false; calls.len()];
        let mut is_open = vec![false; calls.len()];
        for root in 0..calls.len() {
            if std::mem::replace(&mut is_seen[root], true) {
                continue;
            }
            let mut stack = vec![(root, calls[root].iter())];
            while let Some((caller, rest)) = stack.last_mut() {
                let caller = *caller;
                is_open[caller] = true;
                let Some(&(callee, site)) = rest.next() else {
                    is_open[caller] = false;
                    stack.pop();
                    continue;
                };
                if !std::mem::replace(&mut is_seen[callee], true) {
                    stack.push((callee, calls[callee].iter()));
                } else if is_open[callee] && !std::mem::replace(&mut self.is_broken[caller], true) {
                    report.error(site, self.recursion(caller, callee));
                }
            }
        }
    }

    fn recursion(&self, caller: usize, callee: usize) -> String {
        let [from, to] = [caller, callee].map(|helper| &self.all[helper].name.text);
        let through = if caller == callee { String::new() } else { format!(" through `{from}`") };
        format!("`{to}` calls itself{through}: helpers are inlined, so write the steps out")
    }
}

impl<'a> Lowering<'a> {
    /// Lowers a helper with unknown arguments, which finds every mistake but those of shape.
    fn calls_of(mut self, helper: &'a Helper) -> Vec<(usize, Site)> {
        self.context = Context::Helper;
        self.calls = Some(Vec::new());
        for argument in &helper.arguments {
            self.declare(argument, None);
        }
        self.block(&helper.body);
        self.calls.unwrap_or_default()
    }
}
