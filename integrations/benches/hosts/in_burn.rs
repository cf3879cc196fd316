//! The passes in burn, on Flex. Its own losses are those of burn-nn, where that has one.

use crate::{CLASSES, Pass, Subject};
use burn::nn::loss::{
    BinaryCrossEntropyLossConfig, CrossEntropyLossConfig, HuberLossConfig, MseLoss, Reduction,
};
use burn::tensor::{Device, Int, Tensor, TensorData};
use loss_burn::Criterion;
use std::hint::black_box;

fn pass<const D: usize>(pred: &Tensor<D>, loss: impl Fn(Tensor<D>) -> Tensor<1> + 'static) -> Pass {
    let pred = pred.clone().require_grad();
    Box::new(move |reads| {
        let value = loss(pred.clone());
        let gradient = black_box(pred.grad_remove(&mut value.backward())).expect("a gradient");
        if !reads {
            return Vec::new();
        }
        value.into_data().iter().chain(gradient.into_data().iter()).collect()
    })
}

/// burn's own, and ours.
pub fn passes(subject: Subject, elements: usize) -> [Pass; 2] {
    let device = Device::flex().autodiff();
    let tensor =
        |numbers: Vec<f32>| Tensor::<1>::from_data(TensorData::from(&numbers[..]), &device);
    let (pred, target) = subject.data(elements);
    let (pred, target) = (tensor(pred), tensor(target));
    let labels: Tensor<1, Int> = target.clone().int();
    let (criterion, our_target, our_labels) =
        (Criterion::from(subject.loss()), target.clone(), labels.clone());

    let own = match subject {
        Subject::SquaredError => {
            pass(&pred, move |pred| MseLoss::new().forward(pred, target.clone(), Reduction::Mean))
        }
        Subject::AsymmetricMse => pass(&pred, move |pred| {
            let cost = pred.clone().lower(target.clone()).float() + 1.0;
            ((pred - target.clone()).square() * cost).mean()
        }),
        Subject::Huber => {
            let huber = HuberLossConfig::new(1.0).init();
            pass(&pred, move |pred| huber.forward(pred, target.clone(), Reduction::Mean))
        }
        Subject::BinaryCrossEntropy => {
            let entropy = BinaryCrossEntropyLossConfig::new().with_logits(true).init(&device);
            pass(&pred, move |pred| entropy.forward(pred, labels.clone()))
        }
        Subject::CrossEntropy => {
            let logits = pred.reshape([elements / CLASSES, CLASSES]);
            let entropy = CrossEntropyLossConfig::new().init(&device);
            return [
                pass(&logits, move |logits| entropy.forward(logits, labels.clone())),
                pass(&logits, move |logits| criterion.forward(logits, &our_labels).unwrap()),
            ];
        }
    };
    [own, pass(&pred, move |pred| criterion.forward(pred, &our_target).unwrap())]
}
