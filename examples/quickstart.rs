//! Declares Huber's loss, fits a linear model with it, and verifies the generated code.
//!
//! The data are 21 days of a plant that oxidises ammonia, with well-known outliers. They are in the
//! public domain, from K. A. Brownlee, *Statistical Theory and Methodology in Science and
//! Engineering*, 2nd edition, 1965.

use loss_core::loss;
use ndarray::{Array1, Array2, Axis, s};
use std::error::Error;

loss! {
    /// Quadratic near zero, linear in the tails.
    pub Huber(pred, target) {
        param delta = 1.0;
        require delta > 0;
        claim smooth, convex, nonnegative;
        case pred = [1, 2], target = [0, 0], weights = [1, 1] => value = 1.0;

        let r = pred - target;
        if abs(r) <= delta { 0.5 * r * r } else { delta * (abs(r) - 0.5 * delta) }
    }
}

const DATA: &str = include_str!("data/stackloss.csv");

struct Fit {
    /// The intercept, and then one for each feature.
    coefficients: Vec<f64>,
    loss: f64,
    /// The days, counted from 1, that end on the linear piece.
    outliers: Vec<usize>,
}

/// The last column is the target.
fn table() -> Result<Array2<f64>, Box<dyn Error>> {
    let cells = DATA.lines().skip(1).flat_map(|line| line.split(',')).map(str::parse);
    let cells = cells.collect::<Result<Vec<f64>, _>>()?;
    Ok(Array2::from_shape_vec((cells.len() / 4, 4), cells)?)
}

/// Gradient descent on standardised features.
fn fit(huber: Huber, table: &Array2<f64>) -> Result<Fit, Box<dyn Error>> {
    let (features, target) = (table.slice(s![.., ..3]), table.column(3));
    let centre = features.mean_axis(Axis(0)).ok_or("no data")?;
    let spread = features.std_axis(Axis(0), 0.0);
    let x = (&features - &centre) / &spread;

    let (mut intercept, mut slopes) = (0.0, Array1::zeros(3));
    for _ in 0..10_000 {
        let pred = x.dot(&slopes) + intercept;
        let (loss, gradient) = huber.batch(&pred, target).value_and_gradient()?;
        let (by_intercept, by_slopes) = (gradient.sum(), x.t().dot(&gradient));
        if by_intercept.hypot(by_slopes.dot(&by_slopes).sqrt()) < 1e-11 {
            let slopes = slopes / &spread;
            let is_linear = |day: &usize| huber.hessian(pred[day - 1], target[day - 1]) == 0.0;
            return Ok(Fit {
                coefficients: [intercept - slopes.dot(&centre)].into_iter().chain(slopes).collect(),
                loss,
                outliers: (1..=pred.len()).filter(is_linear).collect(),
            });
        }
        intercept -= 0.8 * by_intercept;
        slopes.scaled_add(-0.8, &by_slopes);
    }
    Err("the fit did not converge".into())
}

fn main() -> Result<(), Box<dyn Error>> {
    let huber = Huber::new(2.0)?;
    let fit = fit(huber, &table()?)?;
    println!("stack_loss, fitted with {huber:?}");
    let names = ["intercept"].into_iter().chain(DATA.split(','));
    for (name, coefficient) in names.zip(&fit.coefficients) {
        println!("  {name:<11}{coefficient:>11.6}");
    }
    println!("  mean loss  {:>13.8}", fit.loss);
    println!("  days on the linear piece: {:?}\n", fit.outliers);

    let register = loss_verify::verify(&huber);
    println!("{register}");
    let page = std::env::temp_dir().join("huber-register.html");
    std::fs::write(&page, register.to_html())?;
    println!("The register as a page: {}", page.display());
    if register.passed() { Ok(()) } else { Err("verification failed".into()) }
}

/// The figures are from reweighted least squares, and SciPy's `least_squares` agrees with them.
#[test]
fn the_fit_matches_other_solvers() {
    let fit = fit(Huber::new(2.0).unwrap(), &table().unwrap()).unwrap();
    for (found, known) in fit.coefficients.iter().zip([-39.501486, 0.828085, 0.772668, -0.109427]) {
        assert!((found - known).abs() < 1e-6, "{found} is not {known}");
    }
    assert!((fit.loss - 2.70104305).abs() < 1e-8);
    assert_eq!(fit.outliers, [1, 3, 4, 6, 13, 21]);
}
