//! Worked examples: from what a `case` lists to a batch and its expected results.

use super::Lowering;
use super::constant::Constant;
use crate::parse::print;
use crate::parse::report::{Site, counted};
use crate::parse::tree::{self, Expr, ExprKind, Loss, Name};
use crate::{ArgumentKind, Case, Expected, InputKind, Parameter};

/// What a case gives for one input, or expects for one prediction.
struct Column {
    /// The numbers of each sample.
    samples: Vec<Vec<Expected>>,
    /// Whether it is a list of samples. If not, its one sample stands for all.
    is_batch: bool,
    site: Site,
}

impl Column {
    fn sample(&self, position: usize) -> &[Expected] {
        &self.samples[if self.is_batch { position } else { 0 }]
    }
}

/// The left side of a case.
struct Given {
    parameters: Vec<f64>,
    inputs: Vec<Column>,
    weights: Option<Column>,
}

/// The number of samples and the length of the rows, once something has fixed them.
#[derive(Default)]
struct Shape {
    samples: Option<usize>,
    row: Option<usize>,
}

type Parameters<'p> = &'p [(Parameter, &'p Name, Site)];

impl<'a> Lowering<'a> {
    pub(super) fn cases(
        &mut self,
        loss: &Loss,
        cases: &[&'a tree::Case],
        parameters: Parameters,
    ) -> Option<Vec<Case>> {
        // Against a signature with a mistake, a right case would look wrong.
        let signature = &loss.signature;
        let is_unread = !signature.unread.is_empty() || signature.predictions == 0;
        if is_unread || self.is_exhausted || signature.arguments.iter().any(|a| a.is_broken) {
            return None;
        }
        let cases: Vec<_> = cases.iter().map(|case| self.case(loss, case, parameters)).collect();
        cases.into_iter().collect()
    }

    fn case(&mut self, loss: &Loss, case: &'a tree::Case, parameters: Parameters) -> Option<Case> {
        self.check_unique(&case.inputs)?;
        self.check_unique(&case.results)?;
        let Given { parameters, inputs, weights } = self.given(loss, case, parameters)?;
        let mut shape = Shape::default();
        for (position, column) in inputs.iter().enumerate() {
            let is_row = self.graph.inputs[position].kind == InputKind::Row;
            self.fit(column, is_row, &mut shape)?;
        }
        if let Some(weights) = &weights {
            self.fit(weights, false, &mut shape)?;
        }
        let count = *shape.samples.get_or_insert(1);
        let width: usize = inputs.iter().map(|c| c.samples.first().map_or(0, Vec::len)).sum();
        self.spend(count.saturating_mul(width), case.site)?;
        let values = |numbers: &[Expected]| numbers.iter().map(|n| n.value).collect::<Vec<_>>();
        let mut lowered = Case {
            text: print::case(case),
            parameters,
            samples: (0..count)
                .map(|i| inputs.iter().map(|c| values(c.sample(i))).collect())
                .collect(),
            weights: weights.map(|w| (0..count).map(|i| w.sample(i)[0].value).collect()),
            value: None,
            gradient: None,
            hessian: None,
        };
        for (name, expr) in &case.results {
            match &*name.text {
                "value" => lowered.value = self.expected_value(expr),
                "gradient" => lowered.gradient = self.derivatives(loss, expr, &mut shape),
                "hessian" => lowered.hessian = self.derivatives(loss, expr, &mut shape),
                other => {
                    let message =
                        format!("unknown result `{other}`: write `value`, `gradient` or `hessian`");
                    self.report.error(name.site, message);
                }
            }
        }
        Some(lowered)
    }

    fn check_unique(&mut self, assignments: &[(Name, Expr)]) -> Option<()> {
        let mut seen = std::collections::HashSet::new();
        match assignments.iter().find(|(name, _)| !seen.insert(&name.text)) {
            Some((name, _)) => {
                self.report.refuse(name.site, format!("`{}` is given twice: remove one", name.text))
            }
            None => Some(()),
        }
    }

    fn given(&mut self, loss: &Loss, case: &'a tree::Case, declared: Parameters) -> Option<Given> {
        let mut parameters: Vec<f64> = declared.iter().map(|(p, ..)| p.default).collect();
        let mut inputs: Vec<Option<Column>> = self.graph.inputs.iter().map(|_| None).collect();
        let mut weights = None;
        let mut is_sound = true;
        for (name, expr) in &case.inputs {
            let text = &*name.text;
            let outcome = if let Some(i) = self.graph.inputs.iter().position(|i| i.name == text) {
                self.column(expr, self.graph.inputs[i].kind).map(|column| inputs[i] = Some(column))
            } else if let Some(i) = declared.iter().position(|(p, ..)| p.name == text) {
                self.default(expr).map(|value| parameters[i] = value)
            } else if text == "weights" {
                self.weights(expr).map(|column| weights = Some(column))
            } else {
                self.unknown_input(loss, name, declared)
            };
            is_sound &= outcome.is_some();
        }
        if !is_sound {
            return None;
        }
        let missing = self.graph.inputs.iter().zip(&inputs).filter(|(_, column)| column.is_none());
        let missing: Vec<String> =
            missing.map(|(input, _)| format!("{} = …", input.name)).collect();
        if !missing.is_empty() {
            let site = case.inputs.first()?.0.site.to(case.inputs.last()?.1.site);
            let message = format!("a case gives every input: add `{}`", missing.join(", "));
            return self.report.refuse(site, message);
        }
        Some(Given { parameters, inputs: inputs.into_iter().flatten().collect(), weights })
    }

    fn unknown_input(&mut self, loss: &Loss, name: &Name, declared: Parameters) -> Option<()> {
        // A statement that could not be read may have been its `param`.
        if loss.body.statements.iter().any(|s| matches!(s, tree::Statement::Invalid(_))) {
            return None;
        }
        let inputs = self.graph.inputs.iter().map(|input| &*input.name);
        let known = inputs.chain(declared.iter().map(|(p, ..)| &*p.name)).chain(["weights"]);
        let fix = match self.similar(&name.text, known) {
            Some(similar) => format!("did you mean `{similar}`?"),
            None => "a case sets arguments, parameters and `weights`".to_owned(),
        };
        self.report.refuse(name.site, format!("unknown input `{}`: {fix}", name.text))
    }

    fn weights(&mut self, expr: &'a Expr) -> Option<Column> {
        let column = self.column(expr, InputKind::Real)?;
        if column.samples.iter().flatten().all(|w| w.value >= 0.0 && w.value.is_finite()) {
            return Some(column);
        }
        self.report.refuse(expr.site, "a weight must be finite and not negative")
    }

    fn column(&mut self, expr: &'a Expr, kind: InputKind) -> Option<Column> {
        let constant = self.constant(expr)?;
        let site = expr.site;
        if let Some(only) = sample(&constant, kind) {
            return Some(Column { samples: vec![only], is_batch: false, site });
        }
        if let Constant::List(items) = &constant
            && let Some(samples) = items.iter().map(|item| sample(item, kind)).collect()
        {
            return Some(Column { samples, is_batch: true, site });
        }
        let wanted = match kind {
            InputKind::Real => "a number",
            InputKind::Bool => "`true` or `false`",
            InputKind::Index => "a whole number",
            InputKind::Row => "a row such as `[1, 2]`",
        };
        self.report.refuse(site, format!("expected {wanted}, or a list with one for each sample"))
    }

    /// Holds a column against the shape that the earlier ones have.
    fn fit(&mut self, column: &Column, is_row: bool, shape: &mut Shape) -> Option<()> {
        let given = column.samples.len();
        if column.is_batch && *shape.samples.get_or_insert(given) != given {
            let (wanted, given) = (shape.samples?, counted(given, "sample"));
            return self
                .report
                .refuse(column.site, format!("this lists {given}, but the case has {wanted}"));
        }
        for given in column.samples.iter().map(Vec::len).filter(|_| is_row) {
            let wanted = *shape.row.get_or_insert(given);
            if given != wanted {
                let given = counted(given, "element");
                return self
                    .report
                    .refuse(column.site, format!("a row here has {given}, but needs {wanted}"));
            }
        }
        Some(())
    }

    fn expected_value(&mut self, expr: &'a Expr) -> Option<Expected> {
        match self.constant(expr)? {
            Constant::Number(number) if number.value.is_finite() => Some(number),
            Constant::Number(_) => self.report.refuse(expr.site, NOT_FINITE),
            _ => self
                .report
                .refuse(expr.site, "`value` is one number, the weighted mean of the batch"),
        }
    }

    /// A gradient or a Hessian, shaped like the prediction, or a tuple with one for each.
    fn derivatives(
        &mut self,
        loss: &Loss,
        expr: &'a Expr,
        shape: &mut Shape,
    ) -> Option<Vec<Expected>> {
        let predictions = &loss.signature.arguments[..loss.signature.predictions];
        let parts = match expr.bare() {
            ExprKind::Tuple(parts) => parts,
            _ => std::slice::from_ref(expr),
        };
        let by_argument = predictions.iter().map(|argument| argument.kind);
        let by_element = predictions.iter().flat_map(|argument| {
            let kind =
                if argument.kind == ArgumentKind::Row { argument.kind } else { ArgumentKind::Real };
            argument.names.iter().map(move |_| kind)
        });
        let kinds: Vec<_> = if parts.len() == predictions.len() {
            by_argument.collect()
        } else {
            by_element.collect()
        };
        if parts.len() != kinds.len() {
            let fix = match predictions.len() {
                1 => "write a number or a list, shaped like it",
                _ => "write a tuple, `(…, …)`, with an entry for each",
            };
            let message =
                format!("the loss has {}: {fix}", counted(predictions.len(), "prediction"));
            return self.report.refuse(expr.site, message);
        }
        let mut columns = Vec::new();
        for (part, kind) in parts.iter().zip(kinds) {
            let is_row = kind != ArgumentKind::Real;
            let column =
                self.column(part, if is_row { InputKind::Row } else { InputKind::Real })?;
            match kind {
                ArgumentKind::Fixed(length) => {
                    self.fit(&column, true, &mut Shape { row: Some(length), ..*shape })?;
                }
                _ => self.fit(&column, is_row, shape)?,
            }
            if column.samples.iter().flatten().any(|number| !number.value.is_finite()) {
                return self.report.refuse(part.site, NOT_FINITE);
            }
            columns.push(column);
        }
        let samples = 0..shape.samples?;
        Some(samples.flat_map(|i| columns.iter().flat_map(move |c| c.sample(i))).copied().collect())
    }
}

const NOT_FINITE: &str =
    "a batch call returns only finite numbers, so a case cannot expect another";

/// The numbers of one sample, if that is what `constant` is.
fn sample(constant: &Constant, kind: InputKind) -> Option<Vec<Expected>> {
    let number = match (constant, kind) {
        (Constant::List(items), InputKind::Row) if !items.is_empty() => {
            return items.iter().map(|item| Some(sample(item, InputKind::Real)?[0])).collect();
        }
        (&Constant::Truth(truth), InputKind::Bool) => {
            Expected { value: truth.into(), rounding: 0.0 }
        }
        (&Constant::Number(number), InputKind::Bool) if [0.0, 1.0].contains(&number.value) => {
            number
        }
        (&Constant::Number(number), InputKind::Index) if number.value.fract() == 0.0 => number,
        (&Constant::Number(number), InputKind::Real) => number,
        _ => return None,
    };
    Some(vec![number])
}
