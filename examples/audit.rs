//! Audits a hand-written Huber loss that has two defects, records what is done about them, and
//! writes the register as a page.

use loss_core::loss;
use loss_verify::{Audit, Cause, Disposition};
use std::error::Error;

loss! {
    /// Quadratic near zero, linear in the tails.
    pub Huber(pred, target) {
        param delta = 1.0;
        require delta > 0;
        case pred = [1, 2], target = [0, 0], weights = [1, 1] => value = 1.0;

        let r = pred - target;
        if abs(r) <= delta { 0.5 * r * r } else { delta * (abs(r) - 0.5 * delta) }
    }
}

fn my_huber(pred: &[f64], target: &[f64], weights: &[f64]) -> f64 {
    if pred.is_empty() {
        return 0.0;
    }
    let term = |i: usize| {
        let r = (pred[i] - target[i]).abs();
        weights[i] * if r <= 1.0 { 0.5 * r * r } else { r - 0.5 }
    };
    (0..pred.len()).map(term).sum::<f64>() / weights.iter().sum::<f64>()
}

fn my_huber_gradient(pred: &[f64], target: &[f64], weights: &[f64]) -> Vec<f64> {
    let n = pred.len();
    (0..n).map(|i| weights[i] * (pred[i] - target[i]).clamp(-1.0, 1.0) / n as f64).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut register = Audit::of(&Huber::default())
        .named("my_huber")
        .value(my_huber)
        .gradient(my_huber_gradient)
        .input(&[0.3, -1.4, 2.2], &[0.0; 3], &[1.0, 2.0, 0.5])
        .run();

    for finding in register.findings().to_vec() {
        let note = match finding.cause {
            Cause::DividedByN => "Divide the gradient by the total weight, as the value is.",
            Cause::NanAtZeroWeight => "Return 0 when the total weight is 0.",
            _ => continue,
        };
        register.dispose(&finding.id, Disposition::code_change(note))?;
    }
    println!("{register}");

    let page = std::env::temp_dir().join("huber-audit.html");
    std::fs::write(&page, register.to_html())?;
    println!("\nThe page is at {}", page.display());
    Ok(())
}
