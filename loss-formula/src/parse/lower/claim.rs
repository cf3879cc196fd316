//! The items of a `claim` statement.

use super::Lowering;
use super::loss::Draft;
use crate::parse::print;
use crate::parse::report::Site;
use crate::parse::tree::{Expr, ExprKind};
use crate::{Claim, ClaimKind, NodeId, Statistic};

const CLAIMS: [&str; 5] = ["smooth", "convex", "nonnegative", "accurate", "estimates"];
const ESTIMATES: &str = "write `estimates(mean)`, `estimates(quantile(tau))`, \
                         or with a link `estimates(mean, exp(pred))`";

/// The name and the arguments of `name` or `name(a, b)`.
fn head(expr: &Expr) -> (&str, &[Expr]) {
    match expr.bare() {
        ExprKind::Name(name) => (&name.text, &[]),
        ExprKind::Call(name, arguments) => (&name.text, arguments),
        _ => ("", &[]),
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn claim(&mut self, expr: &'a Expr, draft: &mut Draft) {
        if let Some(kind) = self.claim_kind(expr) {
            draft.claims.push((Claim { kind, text: print::line(expr) }, expr.site));
        }
    }

    fn claim_kind(&mut self, expr: &'a Expr) -> Option<ClaimKind> {
        Some(match head(expr) {
            ("smooth", []) => ClaimKind::Smooth,
            ("convex", []) => ClaimKind::Convex,
            ("nonnegative", []) => ClaimKind::Nonnegative,
            ("accurate", []) => ClaimKind::Accurate,
            ("estimates", [statistic]) => self.estimates(statistic, None, expr.site)?,
            ("estimates", [statistic, link]) => self.estimates(statistic, Some(link), expr.site)?,
            ("estimates", _) => return self.report.refuse(expr.site, ESTIMATES),
            _ if matches!(expr.bare(), ExprKind::Invalid(_)) => return None,
            (name, _) => {
                let fix = match self.similar(name, CLAIMS) {
                    Some(similar) => format!("did you mean `{similar}`?"),
                    None => "write `smooth`, `convex`, `nonnegative`, `accurate` or `estimates(…)`"
                        .to_owned(),
                };
                let message = format!("unknown claim `{}`: {fix}", print::quoted(expr));
                return self.report.refuse(expr.site, message);
            }
        })
    }

    fn estimates(
        &mut self,
        statistic: &'a Expr,
        link: Option<&'a Expr>,
        site: Site,
    ) -> Option<ClaimKind> {
        let statistic = match head(statistic) {
            ("mean", []) => Some(Statistic::Mean),
            ("quantile", [level]) => self.level(level).map(Statistic::Quantile),
            ("median", []) => self.report.refuse(statistic.site, "the median is `quantile(0.5)`"),
            _ => self.report.refuse(statistic.site, format!("unknown statistic: {ESTIMATES}")),
        };
        let link = match link {
            Some(link) => Some(self.link(link)?),
            None => None,
        };
        let data = self.graph.inputs.iter().find(|input| input.argument >= self.graph.predictions);
        if data.is_none() {
            let message = "`estimates` speaks of the first data argument, and there is none";
            return self.report.refuse(site, message);
        }
        Some(ClaimKind::Estimates { statistic: statistic?, link })
    }

    fn level(&mut self, expr: &'a Expr) -> Option<NodeId> {
        let value = self.value(expr);
        let id = self.number(value)?;
        if self.graph.node(id).depends.prediction {
            let message = "a quantile's level cannot depend on the prediction: use a `param`";
            return self.report.refuse(expr.site, message);
        }
        Some(id)
    }

    fn link(&mut self, expr: &'a Expr) -> Option<NodeId> {
        let value = self.value(expr);
        let id = self.number(value)?;
        if !self.graph.node(id).depends.prediction {
            let message = "a link is a function of the prediction, such as `exp(pred)`";
            return self.report.refuse(expr.site, message);
        }
        Some(id)
    }
}
