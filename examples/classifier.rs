//! Trains a softmax classifier on Iris, with a smoothed cross-entropy from the catalogue.
//!
//! The data are Edgar Anderson's measurements of 150 flowers, from R. A. Fisher, "The use of
//! multiple measurements in taxonomic problems", 1936, as scikit-learn bundles them.

use loss_catalog::SmoothedCrossEntropy;
use ndarray::{Array1, Array2, Axis, s};
use std::error::Error;

const DATA: &str = include_str!("data/iris.csv");
const SPECIES: usize = 3;

struct Flowers {
    features: Array2<f32>,
    species: Vec<usize>,
}

/// The flowers to train on, and every third one held out.
fn split() -> Result<[Flowers; 2], Box<dyn Error>> {
    let cells = DATA.lines().skip(1).flat_map(|line| line.split(',')).map(str::parse);
    let cells = cells.collect::<Result<Vec<f32>, _>>()?;
    let table = Array2::from_shape_vec((cells.len() / 5, 5), cells)?;
    let mut parts = [false, true].map(|is_held_out| {
        let rows: Vec<_> = (0..table.nrows()).filter(|row| (row % 3 == 2) == is_held_out).collect();
        let part = table.select(Axis(0), &rows);
        let species = part.column(4).iter().map(|&code| code as usize).collect();
        Flowers { features: part.slice(s![.., ..4]).to_owned(), species }
    });
    let centre = parts[0].features.mean_axis(Axis(0)).ok_or("no data")?;
    let spread = parts[0].features.std_axis(Axis(0), 0.0);
    for part in &mut parts {
        part.features = (&part.features - &centre) / &spread;
    }
    Ok(parts)
}

struct Model {
    weights: Array2<f32>,
    bias: Array1<f32>,
}

impl Model {
    fn logits(&self, flowers: &Flowers) -> Array2<f32> {
        flowers.features.dot(&self.weights) + &self.bias
    }

    fn correct(&self, flowers: &Flowers) -> usize {
        let logits = self.logits(flowers);
        let guesses = logits.rows().into_iter().zip(&flowers.species);
        guesses.filter(|(row, species)| row.iter().all(|&logit| logit <= row[**species])).count()
    }
}

/// Gradient descent. The loss gives the gradient by the logits, and the chain rule the rest.
fn train(loss: SmoothedCrossEntropy, flowers: &Flowers) -> Result<Model, loss_core::Error> {
    let mut model = Model { weights: Array2::zeros((4, SPECIES)), bias: Array1::zeros(SPECIES) };
    for step in 0..=500 {
        let logits = model.logits(flowers);
        let (value, gradient) = loss.batch(&logits, &flowers.species).value_and_gradient()?;
        model.weights -= &flowers.features.t().dot(&gradient);
        model.bias -= &gradient.sum_axis(Axis(0));
        if step % 100 == 0 {
            println!("step {step:>3}  loss {value:.4}");
        }
    }
    Ok(model)
}

fn main() -> Result<(), Box<dyn Error>> {
    let [training, held_out] = split()?;
    let model = train(SmoothedCrossEntropy::new(0.01)?, &training)?;
    println!("{} of {} held-out flowers right", model.correct(&held_out), held_out.species.len());
    Ok(())
}

#[test]
fn nine_in_ten_held_out_flowers_are_right() {
    let [training, held_out] = split().unwrap();
    let model = train(SmoothedCrossEntropy::new(0.01).unwrap(), &training).unwrap();
    assert_eq!(held_out.species.len(), 50);
    assert!(model.correct(&held_out) >= 45);
}
