//! The passes in candle. Its own losses are those of candle-nn, where that has one.

use crate::{CLASSES, Pass, Subject};
use candle_core::{DType, Device, Result, Tensor, Var};
use candle_nn::loss;
use loss_candle::Criterion;
use std::hint::black_box;

fn own(subject: Subject, pred: &Tensor, target: &Tensor) -> Result<Tensor> {
    match subject {
        Subject::SquaredError => loss::mse(pred, target),
        Subject::AsymmetricMse => {
            let cost = (pred.detach().lt(target)?.to_dtype(DType::F32)? + 1.0)?;
            ((pred - target)?.sqr()? * cost)?.mean_all()
        }
        Subject::Huber => loss::huber(pred, target, 1.0),
        Subject::BinaryCrossEntropy => loss::binary_cross_entropy_with_logit(pred, target),
        Subject::CrossEntropy => loss::cross_entropy(pred, target),
    }
}

fn pass(
    subject: Subject,
    elements: usize,
    loss: impl Fn(&Tensor, &Tensor) -> Result<Tensor> + 'static,
) -> Result<Pass> {
    let (pred, target) = subject.data(elements);
    let (mut pred, mut target) =
        (Tensor::new(pred, &Device::Cpu)?, Tensor::new(target, &Device::Cpu)?);
    if subject == Subject::CrossEntropy {
        (pred, target) = (pred.reshape(((), CLASSES))?, target.to_dtype(DType::U32)?);
    }
    let pred = Var::from_tensor(&pred)?;
    let run = move |reads| -> Result<Vec<f32>> {
        let value = loss(&pred, &target)?;
        let gradient = black_box(value.backward()?.remove(&pred)).expect("a gradient");
        if reads {
            Tensor::cat(&[value.unsqueeze(0)?, gradient.flatten_all()?], 0)?.to_vec1()
        } else {
            Ok(Vec::new())
        }
    };
    Ok(Box::new(move |reads| run(reads).unwrap()))
}

/// candle's own, and ours.
pub fn passes(subject: Subject, elements: usize) -> [Pass; 2] {
    let criterion = Criterion::from(subject.loss());
    [
        pass(subject, elements, move |pred, target| own(subject, pred, target)).unwrap(),
        pass(subject, elements, move |pred, target| criterion.forward(pred, target)).unwrap(),
    ]
}
