//! `&dyn Loss`, and memory that another library has laid out.

use super::*;
use loss_core::ndarray::array;
use loss_core::{Buffer, Column, DynBatch, Evaluation, Input, Loss, Order, Reduction};

#[test]
fn parameters_can_be_read_and_replaced() {
    let loss: &dyn Loss = &Huber::default();
    assert_eq!((loss.declaration().name, loss.parameters()), ("Huber", vec![1.0]));
    let wide = loss.with_parameters(&[2.0]).unwrap().clone();
    assert_eq!(wide.sample(Order::Value, &[&[3.0], &[0.0]]).unwrap().value, 4.0);
    refused(loss.with_parameters(&[0.0]), ErrorKind::Parameter, &["delta > 0"]);
    refused(loss.with_parameters(&[]), ErrorKind::Parameter, &["[delta]"]);
}

#[test]
fn one_sample_has_a_derivative_per_prediction() {
    let loss: &dyn Loss = &Plane;
    let (gradient, hessian) = (vec![vec![1.0_f32, 4.0]], vec![vec![1.0, 2.0]]);
    let evaluation = loss.sample(Order::Hessian, &[&[1.0, 2.0], &[0.0, 0.0]]);
    assert_eq!(evaluation, Ok(Evaluation { value: 4.5, gradient, hessian }));
    let bad = loss.sample(Order::Gradient, &[&[1.0, f64::NAN], &[0.0, 0.0]]).unwrap();
    assert!(bad.value.is_nan() && bad.gradient[0][0].is_nan() && bad.hessian.is_empty());
    refused(loss.sample(Order::Value, &[&[1.0], &[0.0, 0.0]]), ErrorKind::Shape, &["needs 2"]);
    refused(loss.sample(Order::Value, &[&[1.0, 2.0]]), ErrorKind::Shape, &["but got 1"]);
}

#[test]
fn a_dynamic_batch_reads_and_writes_foreign_layouts() {
    // Two samples of three, column by column, after one element that belongs to someone else.
    let scores = [9.0_f64, 1.0, 4.0, 2.0, 5.0, 3.0, 6.0];
    let pred = Column::strided(&scores, 1, &[2, 3], &[1, 2]).unwrap();
    let target = Column::from_slice(&[1_u8, 1, 1], &[3]).unwrap().shared();
    let batch =
        DynBatch::<f32>::new(&Distance, [pred, target]).weights(&[1, 2]).reduction(Reduction::Sum);
    assert_eq!(batch.sample_shape(), Ok(vec![2]));
    assert_eq!(batch.per_sample(), Ok(array![2.5, 25.0].into_dyn()));
    assert_eq!(batch.gradient(), Ok(vec![array![[0.0, 1.0, 2.0], [6.0, 8.0, 10.0]].into_dyn()]));

    let (mut gradient, mut curvature) = ([7.0; 7], [0.0; 6]);
    let reversed = Buffer::strided(&mut gradient, 5, &[2, 3], &[-3, -1]).unwrap();
    let plain = Buffer::from_slice(&mut curvature, &[2, 3]).unwrap();
    assert_eq!(batch.newton_into(&mut [reversed], &mut [plain]), Ok(52.5));
    assert_eq!(gradient, [10.0, 8.0, 6.0, 2.0, 1.0, 0.0, 7.0]);
    assert_eq!(curvature, [1.0, 1.0, 1.0, 2.0, 2.0, 2.0]);
}

#[test]
fn a_layout_must_stay_inside_its_memory() {
    let (data, shape) = ([0.0_f32; 6], ErrorKind::Shape);
    refused(Column::from_slice(&data, &[2, 2]), shape, &["6 elements"]);
    refused(Column::strided(&data, 1, &[2, 3], &[3, 1]), shape, &["outside"]);
    refused(Column::strided(&data, 0, &[2], &[-1]), shape, &["outside"]);
    refused(Column::strided(&data, 0, &[2], &[isize::MAX]), shape, &["outside"]);
    refused(Column::strided(&data, 0, &[2], &[]), shape, &["differ in length"]);
    refused(Column::strided(&data, 0, &[usize::MAX, 2], &[0, 0]), shape, &["too many"]);
    refused(Buffer::strided(&mut data.clone(), 0, &[2, 3], &[2, 1]), shape, &["overlaps"]);
    refused(Buffer::strided(&mut data.clone(), 0, &[2], &[0]), shape, &["overlaps"]);
}

#[test]
fn a_result_larger_than_memory_is_an_error() {
    let huge = Column::strided(&[0.0], 0, &[usize::MAX / 4], &[0]).unwrap();
    let batch = DynBatch::<f64>::new(&Absolute, [huge.clone(), huge]);
    refused(batch.gradient(), ErrorKind::Shape, &["does not fit in memory"]);
}

#[test]
fn the_columns_must_match_the_signature() {
    let batch = DynBatch::<f64>::new(&Absolute, [(&[1.0]).into_column()]);
    refused(batch.value(), ErrorKind::Shape, &["[pred, target]", "but got 1"]);
    refused(DynBatch::<f64>::new(&Absolute, []).gradient(), ErrorKind::Shape, &["but got 0"]);
}
