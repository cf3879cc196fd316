//! Holds what the compiler derived against the reference.

use std::fmt;

use fastrand::Rng;
use loss_formula::{Formula, InputKind, Point};
use loss_tests::Results;
use loss_verify::reference::{Exact, Figure, Precision, Quantity, Rule, Verdict};

/// Parameters and one sample.
#[derive(Clone, Debug)]
pub struct Probe {
    pub parameters: Vec<f64>,
    pub point: Point,
}

impl Probe {
    /// Draws by the names that the grammar gives its inputs. On the grid, boundaries are hit exactly.
    pub fn random(formula: &Formula, random: &mut Rng, row_length: usize) -> Self {
        let style = random.u8(..16);
        let mut draw = |name: &str, kind: InputKind| {
            let on_grid = style < 9 || random.u8(..4) == 0;
            let options: &[f64] = match (name, kind) {
                (_, InputKind::Bool) => &[0.0, 1.0],
                (_, InputKind::Index) => return random.usize(..row_length) as f64,
                ("z", _) if style == 15 && random.u8(..3) == 0 => &[f64::NEG_INFINITY],
                ("p" | "q" | "z", _) if style == 14 => {
                    &[-95.0, -41.0, -20.0, 1e-6, -1e-3, 20.0, 41.0, 95.0]
                }
                ("a" | "s", _) if on_grid => &[0.5, 1.0, 1.0, 2.0],
                ("a" | "s", _) => return 0.1 + 3.0 * random.f64(),
                ("tau", _) if on_grid => &[0.25, 0.5, 0.75],
                ("t" | "v", _) if on_grid => &[0.0, 0.0, 0.25, 1.0, 1.0],
                ("tau" | "t" | "v", _) => return 0.01 + 0.98 * random.f64(),
                _ if on_grid => &[-2.0, -1.0, -1.0, -0.5, 0.0, 0.0, 0.0, 0.5, 1.0, 1.0, 2.0],
                _ => return 6.0 * random.f64() - 3.0,
            };
            options[random.usize(..options.len())]
        };
        let parameters = formula
            .parameters
            .iter()
            .map(|parameter| draw(&parameter.name, InputKind::Real))
            .collect();
        let point = formula.inputs.iter().map(|input| {
            let count = if input.kind == InputKind::Row { row_length } else { 1 };
            (0..count).map(|_| draw(&input.name, input.kind)).collect()
        });
        Self { parameters, point: point.collect() }
    }
}

/// A wrong result.
#[derive(Clone, Debug)]
pub struct Fault {
    pub quantity: Quantity,
    pub observed: f64,
    pub expected: Figure,
}

impl Fault {
    pub fn report(&self, formula: &Formula, probe: &Probe, precision: Precision) -> String {
        let Self { quantity, observed, expected: Figure { value, tolerance } } = self;
        let inputs = formula.describe(&probe.parameters, &probe.point);
        format!(
            "{precision:?} at {inputs}: {quantity:?} is {observed:e}, not {value:e} ± {tolerance:.1e}"
        )
    }
}

/// How the figures of a run were judged.
#[derive(Debug, Default)]
pub struct Tally {
    pub passed: usize,
    /// Those of `passed` that are on a boundary or within rounding of one.
    pub on_boundaries: usize,
    pub skipped: usize,
    pub inconclusive: usize,
    /// Wrong where the formula as written breaks down, or on a boundary that is only grazed.
    /// Verification reports these, and the compiler does not promise to mend them.
    pub unpromised: usize,
}

impl Tally {
    /// Judges the value and every derivative, and gives the first fault.
    pub fn judge(&mut self, exact: &Exact<'_>, results: &Results, rule: Rule) -> Result<(), Fault> {
        let passed = self.passed;
        let value =
            (Quantity::Value, results.value, exact.judge(Quantity::Value, results.value, rule));
        let gradient = exact.judge_gradient(&results.gradient, rule);
        let gradient =
            gradient.map(|(i, verdict)| (Quantity::Gradient(i), results.gradient[i], verdict));
        let hessian = results.hessian.iter().enumerate();
        let hessian = hessian
            .map(|(i, &x)| (Quantity::Hessian(i), x, exact.judge(Quantity::Hessian(i), x, rule)));
        for (quantity, observed, verdict) in [value].into_iter().chain(gradient).chain(hessian) {
            match verdict {
                Verdict::Pass => self.passed += 1,
                Verdict::Skipped => self.skipped += 1,
                Verdict::Inconclusive => self.inconclusive += 1,
                Verdict::Fail(_) if rule == Rule::Default && is_unpromised(exact, quantity) => {
                    self.unpromised += 1
                }
                Verdict::Fail(expected) => return Err(Fault { quantity, observed, expected }),
            }
        }
        self.on_boundaries += if exact.is_near_boundary() { self.passed - passed } else { 0 };
        Ok(())
    }

    /// Panics unless the run has really checked most figures, many of them on boundaries.
    pub fn assert_thorough(&self) {
        println!("{self}");
        let all = self.passed + self.skipped + self.inconclusive + self.unpromised;
        assert!(self.passed * 100 >= all * 85, "too few figures were checked: {self}");
        assert!(self.on_boundaries * 100 >= all * 10, "too few figures are on boundaries: {self}");
        assert!(
            (self.inconclusive + self.unpromised) * 100 <= all,
            "too many figures are unsettled: {self}"
        );
    }
}

fn is_unpromised(exact: &Exact<'_>, quantity: Quantity) -> bool {
    exact.breaks_down(quantity) || (quantity != Quantity::Value && exact.grazes_boundary())
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { passed, on_boundaries, skipped, inconclusive, unpromised } = self;
        write!(f, "{passed} passed ({on_boundaries} on boundaries), {skipped} skipped, ")?;
        write!(f, "{inconclusive} inconclusive, {unpromised} unpromised")
    }
}
