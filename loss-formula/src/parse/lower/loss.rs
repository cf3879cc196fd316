//! One loss: its signature and its statements.

use super::{Context, Lowering, Value, usage};
use crate::parse::report::{Site, counted};
use crate::parse::tree::{self, Expr, ExprKind, Loss, Name, Signature, Statement};
use crate::parse::{limits, names, print};
use crate::{
    Allowed, Argument, ArgumentKind, Claim, ClaimKind, Declared, Formula, Input, InputKind, NodeId,
    Op, Parameter, Requirement, Statistic, Syntax,
};

/// What the statements have declared so far, each with its tokens.
#[derive(Default)]
pub(super) struct Draft<'a> {
    pub parameters: Vec<(Parameter, &'a Name, Site)>,
    requirements: Vec<(Requirement, Site)>,
    pub claims: Vec<(Claim, Site)>,
    cases: Vec<&'a tree::Case>,
    allowed: Allowed,
    allowances: Vec<&'a Name>,
    curvature: Option<(Vec<NodeId>, Site)>,
}

impl Draft<'_> {
    fn roots<'d>(&'d mut self, value: &'d mut NodeId) -> Vec<&'d mut NodeId> {
        let mut roots = vec![value];
        roots.extend(self.requirements.iter_mut().map(|(required, _)| &mut required.condition));
        roots.extend(self.curvature.iter_mut().flat_map(|(nodes, _)| nodes));
        for (claim, _) in &mut self.claims {
            if let ClaimKind::Estimates { statistic, link } = &mut claim.kind {
                roots.extend(link);
                if let Statistic::Quantile(level) = statistic {
                    roots.push(level);
                }
            }
        }
        roots
    }
}

pub(super) fn argument(argument: &tree::Argument) -> Argument {
    let names: Vec<&str> = argument.names.iter().map(|name| &*name.text).collect();
    let name = match argument.kind {
        ArgumentKind::Fixed(_) => format!("[{}]", names.join(", ")),
        _ => names.concat(),
    };
    Argument { name, kind: argument.kind }
}

impl<'a> Lowering<'a> {
    pub(super) fn loss(&mut self, loss: &'a Loss) -> Option<Declared> {
        let raised = self.report.raised();
        self.signature(&loss.signature)?;
        self.defined.extend(loss.body.statements.iter().filter_map(|statement| match statement {
            Statement::Let(name, _) | Statement::Param { name, .. } => Some(&*name.text),
            _ => None,
        }));
        let mut draft = Draft::default();
        for statement in &loss.body.statements {
            self.statement(statement, &mut draft);
        }
        let result = self.value(&loss.body.result);
        // A statement that could not be read may have been the one to use the prediction.
        let value = if loss.is_broken { None } else { self.result(result) };
        self.leave(0);
        self.check_parameter_names(&draft);
        let cases = self.cases(loss, &draft.cases, &draft.parameters);
        let is_sound =
            !loss.is_broken && !self.calls_broken_helper && self.report.raised() == raised;
        let (value, cases) = value.zip(cases).filter(|_| is_sound)?;
        Some(self.finish(loss, draft, value, cases))
    }

    fn signature(&mut self, signature: &'a Signature) -> Option<()> {
        self.check_size(signature)?;
        self.graph.predictions = signature.predictions;
        let has_row = signature.arguments.iter().any(|a| a.kind == ArgumentKind::Row);
        for (position, argument) in signature.arguments.iter().enumerate() {
            let kind = match argument.kind {
                ArgumentKind::Real | ArgumentKind::Fixed(_) => InputKind::Real,
                ArgumentKind::Bool => InputKind::Bool,
                ArgumentKind::Index => InputKind::Index,
                ArgumentKind::Row => InputKind::Row,
            };
            for name in &argument.names {
                let is_adrift = kind == InputKind::Index && !has_row && signature.unread.is_empty();
                if is_adrift {
                    let message = format!(
                        "`{0}` is an index, but there is no row: declare one as `name: [_]`, \
                         or for a count write `{0}` without a type",
                        name.text
                    );
                    self.report.error(name.site, message);
                }
                let op = Op::Input(self.graph.inputs.len());
                self.graph.inputs.push(Input { name: name.text.clone(), kind, argument: position });
                let is_sound = !argument.is_broken && !is_adrift;
                let node = is_sound.then(|| self.graph.add(op, name.site));
                self.declare(name, node);
                self.defined.insert(&name.text);
            }
        }
        self.excuse(&signature.unread);
        Some(())
    }

    fn check_size(&mut self, signature: &Signature) -> Option<()> {
        let all = &signature.arguments;
        let first_name = |argument: &tree::Argument| argument.names[0].site;
        let mut scalars = all.iter().filter(|a| a.kind != ArgumentKind::Row).flat_map(|a| &a.names);
        let predictions = &all[..signature.predictions];
        let excess = [
            (
                predictions.get(limits::PREDICTIONS).map(first_name),
                limits::PREDICTIONS,
                "predictions",
            ),
            (all.get(limits::ARGUMENTS).map(first_name), limits::ARGUMENTS, "arguments"),
            (scalars.nth(limits::SCALARS).map(|name| name.site), limits::SCALARS, "named inputs"),
        ];
        match excess.into_iter().find_map(|(site, limit, what)| Some((site?, limit, what))) {
            Some((site, limit, what)) => self.report.refuse(
                site,
                format!("a loss takes at most {limit} {what}: gather some in a row, `name: [_]`"),
            ),
            None => Some(()),
        }
    }

    /// Binds an argument or a parameter, which unlike a `let` cannot reuse a name.
    pub(super) fn declare(&mut self, name: &'a Name, node: Option<NodeId>) {
        let is_taken = match self.context {
            Context::Helper => self.scope.contains(&name.text),
            _ => self.scope.read(&name.text).is_some_and(|binding| binding.node.is_some()),
        };
        if is_taken && name.text != "_" {
            self.report.error(name.site, format!("`{}` is declared twice: rename one", name.text));
        }
        self.scope.bind(name, node.filter(|_| !is_taken), false);
    }

    fn statement(&mut self, statement: &'a Statement, draft: &mut Draft<'a>) {
        match statement {
            Statement::Param { docs, name, default } => self.parameter(docs, name, default, draft),
            Statement::Require(expr) => {
                let value = self.value(expr);
                if let Some(condition) = self.condition(value) {
                    let required = Requirement { condition, text: print::line(expr) };
                    draft.requirements.push((required, expr.site));
                }
            }
            Statement::Claim(claims) => claims.iter().for_each(|claim| self.claim(claim, draft)),
            Statement::Allow(words) => words.iter().for_each(|word| self.allow(word, draft)),
            Statement::Curvature(expr) => {
                if draft.curvature.is_some() {
                    let message =
                        "a loss has one `curvature`: for several predictions write a tuple";
                    self.report.error(expr.site, message);
                }
                draft.curvature = Some((self.curvature(expr).unwrap_or_default(), expr.site));
            }
            Statement::Case(case) => draft.cases.push(case),
            Statement::Let(..) | Statement::Invalid(_) => self.definition(statement),
        }
    }

    fn parameter(&mut self, docs: &str, name: &'a Name, default: &'a Expr, draft: &mut Draft<'a>) {
        if draft.parameters.len() == limits::PARAMETERS {
            let message = format!("a loss takes at most {} parameters", limits::PARAMETERS);
            self.exhaust::<()>(name.site, message);
            return;
        }
        let value = self.default(default).unwrap_or(f64::NAN);
        let node = self.graph.add(Op::Parameter(draft.parameters.len()), name.site);
        self.declare(name, Some(node));
        let parameter =
            Parameter { name: name.text.clone(), docs: docs.to_owned(), default: value };
        draft.parameters.push((parameter, name, default.site));
    }

    /// Each parameter becomes two methods, `name` and `with_name`.
    fn check_parameter_names(&mut self, draft: &Draft) {
        for (_, name, _) in &draft.parameters {
            let text = &*name.text;
            let set = text.strip_prefix("with_");
            let clash = if names::METHODS.contains(&text) {
                "that every loss has".to_owned()
            } else if let Some((other, ..)) =
                draft.parameters.iter().find(|p| Some(&*p.0.name) == set)
            {
                format!("that sets `{}`", other.name)
            } else {
                continue;
            };
            let message = format!("`{text}` is the name of a method {clash}: rename the parameter");
            self.report.error(name.site, message);
        }
    }

    fn allow(&mut self, word: &'a Name, draft: &mut Draft<'a>) {
        match &*word.text {
            "jump" => draft.allowed.jump = true,
            "domain" => draft.allowed.domain = true,
            "clamp" => draft.allowed.clamp = true,
            other => {
                let message = format!("cannot allow `{other}`: write `jump`, `domain` or `clamp`");
                self.report.error(word.site, message);
            }
        }
        draft.allowances.push(word);
    }

    fn curvature(&mut self, expr: &'a Expr) -> Option<Vec<NodeId>> {
        let predictions = self.graph.predictions;
        let inputs = self.graph.inputs.partition_point(|input| input.argument < predictions);
        let parts = match expr.bare() {
            ExprKind::Tuple(parts) | ExprKind::List(parts) => Some(parts),
            _ => None,
        };
        if let Some(given) = parts.map(Vec::len).filter(|&n| n != inputs && n != predictions) {
            let message = format!(
                "the loss has {}, but this gives {given}: write one for each, or one for all",
                counted(inputs, "prediction")
            );
            return self.report.refuse(expr.site, message);
        }
        let mut nodes = Vec::new();
        for input in 0..inputs {
            let part = match parts {
                Some(parts) if parts.len() == inputs => &parts[input],
                Some(parts) => &parts[self.graph.inputs[input].argument],
                None => expr,
            };
            self.context = Context::Curvature(input);
            let value = self.value(part);
            self.context = Context::Loss;
            nodes
                .push(self.number(value).and_then(|id| self.curvature_shape(id, input, part.site)));
        }
        nodes.into_iter().collect()
    }

    fn curvature_shape(&mut self, id: NodeId, input: usize, site: Site) -> Option<NodeId> {
        if self.graph.literal(id).is_some_and(|number| number <= 0.0) {
            let message = "a booster divides by the curvature: write a positive one, such as 1";
            return self.report.refuse(site, message);
        }
        let input = &self.graph.inputs[input];
        if !self.graph.node(id).is_row || input.kind == InputKind::Row {
            return Some(id);
        }
        let message = format!(
            "`{}` is one number, but this curvature is a row: reduce it with `sum`",
            input.name
        );
        self.report.refuse(site, message)
    }

    fn result(&mut self, result: Value) -> Option<NodeId> {
        let id = self.number(result)?;
        let node = self.graph.node(id);
        if node.is_row {
            let message =
                "the loss is a row, but must be one number: reduce it with `sum` or `mean`";
            return self.report.refuse(result.site, message);
        }
        let prediction = self.graph.inputs.first()?;
        if node.depends.prediction {
            return Some(id);
        }
        let message = format!(
            "the loss ignores its prediction, so its gradient is always 0: use `{}`, \
             the first argument, outside `detach`",
            prediction.name
        );
        self.report.refuse(result.site, message)
    }

    fn finish(
        &mut self,
        loss: &Loss,
        mut draft: Draft,
        mut value: NodeId,
        cases: Vec<crate::Case>,
    ) -> Declared {
        let roots: Vec<NodeId> = draft.roots(&mut value).into_iter().map(|root| *root).collect();
        if let Some((condition, text)) = self.graph.length_requirement(&roots) {
            draft
                .requirements
                .push((Requirement { condition, text }, self.graph.sites[condition.0]));
        }
        self.graph.prune(draft.roots(&mut value));
        let at = |site: &Site| self.report.location(*site);
        let inputs: Vec<&Name> = loss.signature.arguments.iter().flat_map(|a| &a.names).collect();
        let parameters: Vec<&Name> = draft.parameters.iter().map(|(_, name, _)| *name).collect();
        let idents = |names: &[&Name]| names.iter().map(|name| name.ident.clone()).collect();
        let syntax = Syntax {
            attributes: loss.attributes.passed_on.clone(),
            visibility: loss.visibility.clone(),
            name: loss.name.ident.clone(),
            no_tests: loss.attributes.no_tests,
            inputs: idents(&inputs),
            parameters: idents(&parameters),
            defaults: draft.parameters.iter().map(|(.., site)| at(site)).collect(),
            nodes: self.graph.sites.iter().map(at).collect(),
            requirements: draft.requirements.iter().map(|(_, site)| at(site)).collect(),
            cases: draft.cases.iter().map(|case| at(&case.site)).collect(),
            claims: draft.claims.iter().map(|(_, site)| at(site)).collect(),
            allowances: idents(&draft.allowances),
            curvature: draft.curvature.as_ref().map(|(_, site)| at(site)),
        };
        let helpers: Vec<_> = self.called.iter().map(|&helper| &self.helpers.all[helper]).collect();
        let formula = Formula {
            name: loss.name.text.clone(),
            docs: loss.attributes.docs.join("\n"),
            source: print::source(loss, &helpers),
            arguments: loss.signature.arguments.iter().map(argument).collect(),
            predictions: loss.signature.predictions,
            inputs: std::mem::take(&mut self.graph.inputs),
            parameters: draft.parameters.into_iter().map(|(parameter, ..)| parameter).collect(),
            nodes: std::mem::take(&mut self.graph.nodes),
            value,
            requirements: draft.requirements.into_iter().map(|(required, _)| required).collect(),
            cases,
            claims: draft.claims.into_iter().map(|(claim, _)| claim).collect(),
            allowed: draft.allowed,
            curvature: draft.curvature.map(|(nodes, _)| nodes),
        };
        usage::warn_of_loss(&formula, &inputs, &parameters, &self.graph.unread, self.report);
        Declared { formula, syntax }
    }
}
