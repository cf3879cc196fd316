//! Trains a small burn network to predict the width of an iris's petals and its own uncertainty,
//! with a loss of its own.
//!
//! The data are Edgar Anderson's, from R. A. Fisher, "The use of multiple measurements in taxonomic
//! problems", 1936.

use burn::module::Module;
use burn::nn::{Linear, LinearConfig};
use burn::optim::{AdamConfig, GradientsParams};
use burn::tensor::{Device, Tensor, TensorData};
use loss_burn::{Criterion, Error};
use loss_integrations::Flowers;

loss_core::loss! {
    /// The negative log-likelihood, less a constant, of Huber's density: normal near the centre,
    /// with exponential tails.
    HuberLikelihood((centre, log_scale), target) {
        param delta = 1.5;
        require delta > 0 && delta < 100;
        claim smooth;
        case centre = 1, log_scale = 0, target = 0 => value = 0.5, gradient = (1, 0);

        let z = (centre - target) / exp(log_scale);
        log_scale + if abs(z) <= delta { 0.5 * z * z } else { delta * (abs(z) - 0.5 * delta) }
    }
}

/// Three measurements, eight hidden units, and a centre and a log-scale for the fourth.
#[derive(Module, Debug)]
struct Network {
    hidden: Linear,
    output: Linear,
}

impl Network {
    fn new(device: &Device) -> Self {
        device.seed(1);
        let layer = |inputs, outputs| LinearConfig::new(inputs, outputs).init(device);
        Self { hidden: layer(3, 8), output: layer(8, 2) }
    }

    fn predict(&self, features: &Tensor<2>) -> (Tensor<2>, Tensor<2>) {
        let both = self.output.forward(self.hidden.forward(features.clone()).tanh());
        (both.clone().narrow(1, 0, 1), both.narrow(1, 1, 1))
    }
}

/// The other three measurements, and the petal's width.
fn tensors(flowers: &Flowers, device: &Device) -> (Tensor<2>, Tensor<2>) {
    let data = TensorData::new(flowers.features(), [flowers.species.len(), 4]);
    let all = Tensor::<2>::from_data(data, device);
    (all.clone().narrow(1, 0, 3), all.narrow(1, 3, 1))
}

/// Returns the mean absolute error on the held-out flowers.
fn train() -> Result<f32, Error> {
    let device = Device::flex().autodiff();
    let (training, held_out) = Flowers::split();
    let (features, width) = tensors(&training, &device);
    let mut network = Network::new(&device);
    let mut optimiser = AdamConfig::new().init();
    let criterion = Criterion::new(HuberLikelihood::default());

    for step in 0..=150 {
        let loss = criterion.forward(network.predict(&features), &width)?;
        let gradients = GradientsParams::from_grads(loss.backward(), &network);
        network = optimiser.step(0.02, network, gradients);
        if step % 30 == 0 {
            println!("step {step:3}: loss {:.4}", loss.into_scalar::<f32>());
        }
    }

    let (features, width) = tensors(&held_out, &device);
    Ok((network.predict(&features).0 - width).abs().mean().into_scalar())
}

fn main() -> Result<(), Error> {
    println!("held-out petal widths are off by {:.2} cm on average", train()?);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use loss_burn::Reduction;

    /// The best constant is off by 0.6 cm.
    #[test]
    fn the_network_learns() {
        assert!(train().unwrap() < 0.25);
    }

    /// The gradient of every parameter, end to end.
    fn gradient(network: &Network, loss: &Tensor<1>) -> Tensor<1> {
        let store = loss.backward();
        let parts = [&network.hidden, &network.output].map(|layer| {
            let (weight, bias) =
                (layer.weight.grad(&store), layer.bias.as_ref().unwrap().grad(&store));
            [weight.unwrap().flatten(0, 1), bias.unwrap()]
        });
        Tensor::cat(parts.concat(), 0)
    }

    fn assert_same(observed: Tensor<1>, expected: Tensor<1>) {
        let largest = |tensor: Tensor<1>| tensor.abs().max().into_scalar::<f32>();
        let error = largest(observed.clone() - expected.clone());
        assert!(error < 1e-5 * largest(expected.clone()), "{observed} for {expected}");
    }

    #[test]
    fn gradients_match_those_of_burns_own_operations() {
        let device = Device::flex().autodiff();
        let (network, (features, width)) =
            (Network::new(&device), tensors(&Flowers::all(), &device));
        let (centre, log_scale) = network.predict(&features);
        let size = ((centre - width.clone()) / log_scale.clone().exp()).abs();
        let inside = size.clone().lower_equal_elem(0.25);
        let count = inside.clone().int().sum().into_scalar::<i32>();
        assert!(0 < count && count < 150, "both pieces are reached");
        let huber = ((size.clone() - 0.125) * 0.25).mask_where(inside, size.square() * 0.5);
        let own = (log_scale + huber).mean();
        let own_gradient = gradient(&network, &own);

        let criterion = Criterion::new(HuberLikelihood::new(0.25).unwrap());
        for criterion in [criterion.clone(), criterion.without_kernel()] {
            let loss = criterion.forward(network.predict(&features), &width).unwrap();
            assert_same(gradient(&network, &loss), own_gradient.clone());
            assert!((loss - own.clone()).abs().into_scalar::<f32>() < 1e-6);
        }
    }

    #[test]
    fn gradients_of_unequal_micro_batches_add_up() {
        let device = Device::flex().autodiff();
        let (network, (features, width)) =
            (Network::new(&device), tensors(&Flowers::all(), &device));
        let weights = width.clone().abs();
        let total = Reduction::SumOver(weights.clone().sum().into_scalar());
        let criterion = Criterion::new(HuberLikelihood::default());
        let of = |first, len, reduction| {
            let part = |tensor: &Tensor<2>| tensor.clone().narrow(0, first, len);
            let batch = criterion.batch(network.predict(&part(&features)), part(&width));
            gradient(&network, &batch.weights(part(&weights)).reduction(reduction).value().unwrap())
        };
        let accumulated = of(0, 7, total) + of(7, 100, total) + of(107, 43, total);
        assert_same(accumulated, of(0, 150, Reduction::Mean));
    }
}
