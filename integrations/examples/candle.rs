//! Trains a small candle network to tell three species of iris apart, with a loss of its own.
//!
//! The data are Edgar Anderson's, from R. A. Fisher, "The use of multiple measurements in taxonomic
//! problems", 1936.

use candle_core::{DType, Device, Module, Result, Tensor, Var};
use candle_nn::{AdamW, Linear, Optimizer};
use loss_candle::Criterion;
use loss_integrations::Flowers;

loss_core::loss! {
    /// The squared shortfalls of the label's lead over each other class.
    SquaredMargin(scores: [_], label: usize) {
        param margin = 1.0;
        require margin > 0 && margin < 100;
        claim smooth, convex;
        case scores = [2, 1.5, 0], label = 0 => value = 0.25, gradient = [-1, 1, 0];

        // The label's own term is the square of the margin.
        sum(max(0, margin + scores - scores[label]).powi(2)) - margin.powi(2)
    }
}

/// Four measurements, eight hidden units, three scores.
struct Network {
    hidden: Linear,
    output: Linear,
    parameters: Vec<Var>,
}

impl Network {
    fn new() -> Result<Self> {
        // candle cannot seed its generator on the CPU, so a wave stands in for random weights.
        let wave = |shape: &[usize]| {
            let numbers = (1..=shape.iter().product()).map(|i: usize| 0.3 * ((i * i) as f32).sin());
            Var::from_vec(numbers.collect(), shape, &Device::Cpu)
        };
        let parameters = vec![wave(&[8, 4])?, wave(&[8])?, wave(&[3, 8])?, wave(&[3])?];
        let tensor = |index: usize| parameters[index].as_tensor().clone();
        let layer = |first| Linear::new(tensor(first), Some(tensor(first + 1)));
        Ok(Self { hidden: layer(0), output: layer(2), parameters })
    }

    fn scores(&self, features: &Tensor) -> Result<Tensor> {
        self.output.forward(&self.hidden.forward(features)?.tanh()?)
    }
}

fn tensors(flowers: &Flowers) -> Result<(Tensor, Tensor)> {
    let features = Tensor::from_vec(flowers.features(), ((), 4), &Device::Cpu)?;
    Ok((features, Tensor::new(&flowers.species[..], &Device::Cpu)?))
}

/// Returns how many of the held-out flowers the network gets right.
fn train() -> Result<u32> {
    let (training, held_out) = Flowers::split();
    let (features, species) = tensors(&training)?;
    let network = Network::new()?;
    let mut optimiser = AdamW::new_lr(network.parameters.clone(), 0.03)?;
    let criterion = Criterion::new(SquaredMargin::default());

    for step in 0..=100 {
        let loss = criterion.forward(network.scores(&features)?, &species)?;
        optimiser.backward_step(&loss)?;
        if step % 20 == 0 {
            println!("step {step:3}: loss {:.4}", loss.to_scalar::<f32>()?);
        }
    }

    let (features, species) = tensors(&held_out)?;
    network.scores(&features)?.argmax(1)?.eq(&species)?.to_dtype(DType::U32)?.sum_all()?.to_scalar()
}

fn main() -> Result<()> {
    println!("{} of 30 held-out flowers are classified correctly", train()?);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use candle_core::backprop::GradStore;
    use loss_candle::Reduction;

    #[test]
    fn the_network_learns() {
        assert!(train().unwrap() >= 28);
    }

    fn assert_same(network: &Network, observed: &GradStore, expected: &GradStore) -> Result<()> {
        for parameter in &network.parameters {
            let [a, b] = [observed, expected].map(|store| store.get(parameter).unwrap());
            let largest = |tensor: Tensor| tensor.abs()?.max_all()?.to_scalar::<f32>();
            assert!(largest((a - b)?)? < 1e-5 * largest(b.clone())?, "{a} for {b}");
        }
        Ok(())
    }

    #[test]
    fn gradients_match_those_of_candles_own_operations() -> Result<()> {
        let (network, (features, species)) = (Network::new()?, tensors(&Flowers::all())?);
        let scores = network.scores(&features)?;
        let leads = scores.broadcast_sub(&scores.gather(&species.unsqueeze(1)?, 1)?)?;
        let shortfalls = (leads + 0.25)?;
        assert!(shortfalls.min_all()?.to_scalar::<f32>()? < 0.0, "both pieces are reached");
        let own = (shortfalls.relu()?.sqr()?.sum(1)? - 0.0625)?.mean_all()?;

        let criterion = Criterion::new(SquaredMargin::new(0.25).unwrap());
        for criterion in [criterion.clone(), criterion.without_kernel()] {
            let loss = criterion.forward(&scores, &species)?;
            assert!((loss.to_scalar::<f32>()? / own.to_scalar::<f32>()? - 1.0).abs() < 1e-5);
            assert_same(&network, &loss.backward()?, &own.backward()?)?;
        }
        Ok(())
    }

    #[test]
    fn gradients_of_unequal_micro_batches_add_up() -> Result<()> {
        let (network, (features, species)) = (Network::new()?, tensors(&Flowers::all())?);
        let weights = species.to_dtype(DType::F32)?;
        let total = Reduction::SumOver(weights.sum_all()?.to_scalar::<f32>()?.into());
        let criterion = Criterion::new(SquaredMargin::default());
        let gradients = |first, len, reduction| {
            let part = |tensor: &Tensor| tensor.narrow(0, first, len);
            let batch = criterion.batch(network.scores(&part(&features)?)?, part(&species)?);
            batch.weights(part(&weights)?).reduction(reduction).value()?.backward()
        };
        let mut accumulated = gradients(0, 7, total)?;
        accumulated.extend(gradients(7, 100, total)?)?;
        accumulated.extend(gradients(107, 43, total)?)?;
        assert_same(&network, &accumulated, &gradients(0, 150, Reduction::Mean)?)
    }
}
