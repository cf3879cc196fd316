//! Fits a mean and a variance together, so that each prediction comes with its own error bar.
//!
//! The data are petals of 150 irises: the longer they are, the wider, and the more their widths
//! vary. They are Edgar Anderson's measurements, from R. A. Fisher, "The use of multiple
//! measurements in taxonomic problems", 1936, as scikit-learn bundles them.

use loss_core::loss;
use ndarray::{Array1, Array2};
use std::error::Error;

loss! {
    /// The negative log-likelihood of a normal distribution.
    pub GaussianNll((mean, log_var), target) {
        claim smooth;
        case mean = 1, log_var = 0, target = 3 => value = 2 + ln(2 * PI) / 2, gradient = (-2, -1.5);

        0.5 * (ln(2 * PI) + log_var + (target - mean).powi(2) / exp(log_var))
    }
}

const DATA: &str = include_str!("data/iris.csv");

/// The lengths and the widths, in centimetres.
fn petals() -> Result<(Array1<f64>, Array1<f64>), Box<dyn Error>> {
    let cells = DATA.lines().skip(1).flat_map(|line| line.split(',')).map(str::parse);
    let cells = cells.collect::<Result<Vec<f64>, _>>()?;
    let table = Array2::from_shape_vec((cells.len() / 5, 5), cells)?;
    Ok((table.column(2).to_owned(), table.column(3).to_owned()))
}

#[derive(Default)]
struct Line {
    intercept: f64,
    slope: f64,
}

impl Line {
    fn at(&self, x: &Array1<f64>) -> Array1<f64> {
        x * self.slope + self.intercept
    }

    /// A damped Newton step, from the derivatives by the line's value at each `x`.
    fn step(&mut self, x: &Array1<f64>, gradient: &Array1<f64>, hessian: &Array1<f64>) {
        let centre = hessian.dot(x) / hessian.sum();
        let offset = x - centre;
        let turn = 0.5 * gradient.dot(&offset) / hessian.dot(&offset.pow2());
        self.intercept -= 0.5 * gradient.sum() / hessian.sum() - turn * centre;
        self.slope -= turn;
    }
}

/// A line for the mean and one for the logarithm of the variance.
fn fit(x: &Array1<f64>, y: &Array1<f64>) -> Result<(Line, Line), loss_core::Error> {
    let (mut mean, mut log_var) = (Line::default(), Line::default());
    for _ in 0..100 {
        let predicted = (mean.at(x), log_var.at(x));
        let batch = GaussianNll.batch((&predicted.0, &predicted.1), y);
        let (gradient, hessian) = (batch.gradient()?, batch.hessian()?);
        mean.step(x, &gradient.0, &hessian.0);
        log_var.step(x, &gradient.1, &hessian.1);
    }
    Ok((mean, log_var))
}

fn main() -> Result<(), Box<dyn Error>> {
    let (length, width) = petals()?;
    let (mean, log_var) = fit(&length, &width)?;
    let loss = GaussianNll.batch((&mean.at(&length), &log_var.at(&length)), &width).value()?;
    println!("mean loss {loss:.4}\npetal length  predicted width");
    let lengths = Array1::from(vec![1.5, 3.0, 4.5, 6.0]);
    for ((length, mean), log_var) in lengths.iter().zip(mean.at(&lengths)).zip(log_var.at(&lengths))
    {
        println!("{length:>9.1} cm  {mean:.2} ± {:.2} cm", (0.5 * log_var).exp());
    }
    Ok(())
}

/// The figures are from SciPy's `minimize` on `norm.logpdf`.
#[test]
fn the_fit_matches_another_solver() {
    let (length, width) = petals().unwrap();
    let (mean, log_var) = fit(&length, &width).unwrap();
    let found = [mean.intercept, mean.slope, log_var.intercept, log_var.slope];
    for (found, known) in found.into_iter().zip([-0.354601, 0.412596, -5.358245, 0.491516]) {
        assert!((found - known).abs() < 1e-5, "{found} is not {known}");
    }
}
