//! Fits a robust linear model with argmin's L-BFGS: the width of an iris's petals, from its other
//! measurements. argmin needs no adapter, only the loss's value and gradient.
//!
//! The data are Edgar Anderson's, from R. A. Fisher, "The use of multiple measurements in taxonomic
//! problems", 1936.

use argmin::core::{CostFunction, Error, Executor, Gradient, State};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;
use loss_catalog::Huber;
use loss_core::ndarray::{Array1, Array2, aview1};
use loss_integrations::Flowers;

/// The coefficients are a `Vec`, since argmin's arithmetic does not cover the newest ndarray.
struct Regression {
    loss: Huber,
    features: Array2<f64>,
    target: Array1<f64>,
}

impl CostFunction for Regression {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, coefficients: &Vec<f64>) -> Result<f64, Error> {
        let pred = self.features.dot(&aview1(coefficients));
        Ok(self.loss.batch(&pred, &self.target).value()?)
    }
}

impl Gradient for Regression {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, coefficients: &Vec<f64>) -> Result<Vec<f64>, Error> {
        let pred = self.features.dot(&aview1(coefficients));
        let by_pred = self.loss.batch(&pred, &self.target).gradient()?;
        Ok(by_pred.dot(&self.features).to_vec())
    }
}

/// The coefficients, with the intercept last, and their loss.
fn fit() -> Result<(Vec<f64>, f64), Error> {
    let mut features = Array2::from(Flowers::all().measurements);
    let target = features.column(3).to_owned();
    features.column_mut(3).fill(1.0);

    let problem = Regression { loss: Huber::new(0.1)?, features, target };
    let solver = LBFGS::new(MoreThuenteLineSearch::new(), 7);
    let start = vec![0.0; 4];
    let run =
        Executor::new(problem, solver).configure(|it| it.param(start).max_iters(200)).run()?;
    let best = run.state().get_best_param().ok_or_else(|| Error::msg("L-BFGS took no step"))?;
    Ok((best.clone(), run.state().get_best_cost()))
}

fn main() -> Result<(), Error> {
    let (coefficients, loss) = fit()?;
    for (name, value) in
        ["sepal length", "sepal width", "petal length", "1"].iter().zip(coefficients)
    {
        println!("{value:+.4} × {name}");
    }
    println!("mean Huber loss {loss:.6}");
    Ok(())
}

/// The figures are from SciPy 1.18's `least_squares(loss="huber", f_scale=0.1)`.
#[test]
fn the_fit_is_scipys() {
    let (coefficients, loss) = fit().unwrap();
    assert!((loss - 0.010_134_021_433_012).abs() < 1e-12, "{loss}");
    for (a, b) in coefficients.iter().zip([-0.217_665_4, 0.235_804_8, 0.530_996_5, -0.250_556]) {
        assert!((a - b).abs() < 1e-5, "{coefficients:?}");
    }
}
