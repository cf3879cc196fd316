//! From the syntax tree to formulas: names are resolved, helpers inlined and shapes checked.

mod call;
mod case;
mod claim;
mod constant;
mod expression;
mod graph;
mod helper;
mod loss;
mod scope;
mod stub;
mod usage;

use super::report::{Report, Site};
use super::tree::{Items, Loss};
use crate::{Declared, Failed, NodeId};
use graph::Graph;
use helper::Helpers;
use scope::Scope;
use std::collections::{BTreeSet, HashMap};

/// Lowers every loss of one `loss!`.
pub fn items(items: &Items, report: &mut Report) -> (Vec<Declared>, Vec<Failed>) {
    let helpers = Helpers::check(&items.helpers, report);
    let (mut declared, mut failed) = (Vec::new(), Vec::new());
    let mut earlier: HashMap<&str, &Loss> = HashMap::new();
    let mut used = BTreeSet::new();
    for loss in &items.losses {
        if let Some(other) = earlier.insert(&loss.name.text, loss)
            && !(has_cfg(other) && has_cfg(loss))
        {
            let message = format!("`{}` is declared twice: rename one", loss.name.text);
            report.error(loss.name.site, message);
            continue;
        }
        let mut lowering = Lowering::new(&helpers, report);
        match lowering.loss(loss) {
            Some(loss) => declared.push(loss),
            None => failed.extend(stub::remains(loss)),
        }
        used.append(&mut lowering.called);
    }
    if report.raised() == 0 {
        usage::warn_of_helpers(&items.helpers, &used, report);
    }
    (declared, failed)
}

/// Two losses under `cfg` may share a name, since only one of them need exist.
fn has_cfg(loss: &Loss) -> bool {
    loss.attributes.passed_on.iter().any(|attribute| attribute.path().is_ident("cfg"))
}

/// A lowered expression and where it is written. Without a node it had a mistake, which has been
/// reported.
#[derive(Clone, Copy)]
struct Value {
    node: Option<NodeId>,
    site: Site,
}

/// What the expression being lowered belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    Loss,
    Helper,
    /// A default, or a number in a case.
    Constant,
    /// The curvature for this prediction input.
    Curvature(usize),
}

/// The state of lowering one loss, or of checking one helper.
struct Lowering<'a> {
    helpers: &'a Helpers<'a>,
    report: &'a mut Report,
    graph: Graph,
    scope: Scope<'a>,
    context: Context,
    /// Every name that the loss defines, to tell a use that comes too early from a typo.
    defined: BTreeSet<&'a str>,
    /// The unknown names that have been reported, each at its first use.
    unknown: BTreeSet<String>,
    /// The helpers called, by position.
    called: BTreeSet<usize>,
    /// While a helper is only checked, its calls are listed here and not inlined.
    calls: Option<Vec<(usize, Site)>>,
    /// Whether a helper with a mistake was called.
    calls_broken_helper: bool,
    /// Whether a limit was passed. Nothing more is lowered or reported.
    is_exhausted: bool,
    depth: usize,
    steps: usize,
    /// How many numbers the constants have made.
    numbers: usize,
}

impl<'a> Lowering<'a> {
    fn new(helpers: &'a Helpers<'a>, report: &'a mut Report) -> Self {
        Self {
            helpers,
            report,
            graph: Graph::default(),
            scope: Scope::default(),
            context: Context::Loss,
            defined: BTreeSet::new(),
            unknown: BTreeSet::new(),
            called: BTreeSet::new(),
            calls: None,
            calls_broken_helper: false,
            is_exhausted: false,
            depth: 0,
            steps: 0,
            numbers: 0,
        }
    }

    /// Runs `lower` with none of the present names in sight.
    fn apart<T>(&mut self, context: Context, lower: impl FnOnce(&mut Self) -> T) -> T {
        let scope = std::mem::take(&mut self.scope);
        let context = std::mem::replace(&mut self.context, context);
        let result = lower(self);
        (self.scope, self.context) = (scope, context);
        result
    }

    fn exhaust<T>(&mut self, site: Site, message: String) -> Option<T> {
        if !std::mem::replace(&mut self.is_exhausted, true) {
            self.report.error(site, message);
        }
        None
    }
}
