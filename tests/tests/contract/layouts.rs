//! Any layout, length and element type gives the same numbers.

use super::*;
use loss_core::ndarray::{
    Array, Array2, ArrayD, ArrayRef1, Axis, IxDyn, ShapeBuilder, Slice, array,
};
use loss_core::{Float, InstructionSet, Reduction, Shared};

/// The same numbers in a random layout: axes in any order, some reversed and some with gaps.
fn scrambled<T: Copy + Default>(array: &ArrayD<T>, rng: &mut fastrand::Rng) -> ArrayD<T> {
    let mut order: Vec<usize> = (0..array.ndim()).collect();
    if rng.bool() {
        rng.shuffle(&mut order);
    }
    let steps: Vec<isize> = order.iter().map(|_| [1, 1, 1, 1, 2, -1][rng.usize(..6)]).collect();
    let margins: Vec<usize> = order.iter().map(|_| usize::from(rng.u8(..4) == 0)).collect();
    let len = |&axis: &usize| array.len_of(Axis(axis)) * steps[axis].unsigned_abs() + margins[axis];
    let inverse: Vec<_> =
        (0..order.len()).map(|axis| order.iter().position(|&a| a == axis).unwrap()).collect();
    let mut result =
        ArrayD::default(order.iter().map(len).collect::<Vec<_>>()).permuted_axes(inverse);
    result.slice_each_axis_inplace(|axis| {
        Slice::from(margins[axis.axis.0]..).step_by(steps[axis.axis.0])
    });
    result.assign(array);
    result
}

fn rows_in_any_layout<F: Float + From<i16> + Into<f64>>(seed: u64) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let sample_shapes: [&[usize]; 8] =
        [&[], &[1], &[7], &[32], &[45], &[3, 13], &[2, 1, 17], &[2, 1, 2, 1, 3]];
    for instructions in InstructionSet::available() {
        for len in [1, 2, 3, 4, 5, 7, 8, 11, 16, 19, 63, 64, 101] {
            for shape in sample_shapes
                .into_iter()
                .filter(|_| len < 60 || rng.u8(..3) == 0)
                .collect::<Vec<_>>()
            {
                let full = [shape, &[len]].concat();
                let pred = ArrayD::from_shape_simple_fn(IxDyn(&full), || rng.i16(-9..9));
                let target = pred.map(|_| rng.i16(-9..9));
                let weights = ArrayD::from_shape_simple_fn(shape, || rng.i16(0..4));
                let residual = (&pred - &target).mapv(f64::from);
                let spread = weights.mapv(f64::from).insert_axis(Axis(shape.len()));
                let gradient = &residual * &spread;

                let [pred, target, weights] = [pred, target, weights]
                    .map(|array| scrambled(&array.mapv(<F as From<i16>>::from), &mut rng));
                let mut buffer = scrambled(&pred, &mut rng);
                let batch =
                    Distance.batch(&pred, &target).weights(&weights).reduction(Reduction::Sum);
                let value = batch.instruction_set(instructions).gradient_into(&mut buffer).unwrap();
                let case =
                    format!("{instructions} {full:?} {:?} {:?}", pred.strides(), buffer.strides());
                assert_eq!(value.into(), 0.5 * (&gradient * &residual).sum(), "{case}");
                assert_eq!(buffer.mapv(Into::<f64>::into), gradient, "{case}");
            }
        }
    }
}

#[test]
fn f32_rows_of_any_length_in_any_layout() {
    rows_in_any_layout::<f32>(1);
}

#[test]
fn f64_rows_of_any_length_in_any_layout() {
    rows_in_any_layout::<f64>(2);
}

#[test]
fn scalars_in_any_layout() {
    let mut rng = fastrand::Rng::with_seed(3);
    let shapes: [&[usize]; 9] =
        [&[900, 3], &[17, 1100], &[1], &[15], &[16], &[33], &[9001], &[70, 90], &[40, 3, 50]];
    for instructions in InstructionSet::available() {
        for shape in shapes {
            let plain = ArrayD::from_shape_simple_fn(shape, || f32::from(rng.i8(..)));
            let (pred, mut buffer) = (scrambled(&plain, &mut rng), scrambled(&plain, &mut rng));
            let target = scrambled(&plain.mapv(|x| 3 * x as i64), &mut rng);
            let batch = Absolute.batch(&pred, &target).instruction_set(instructions);
            batch.per_sample_into(&mut buffer).unwrap();
            assert_eq!(
                buffer,
                plain.mapv(|x| 2.0 * x.abs()),
                "{instructions} {:?}",
                pred.strides()
            );
        }
    }
}

#[test]
fn a_transposed_batch_gives_results_in_the_order_of_its_axes() {
    let pred = Array2::from_shape_fn((70, 90).f(), |(i, j)| (i * 90 + j) as f32);
    let losses = Absolute.batch(&pred, Shared(0)).weights(&pred).per_sample().unwrap();
    assert_eq!(losses, pred);
    let mut flat = vec![0.0; pred.len()];
    Absolute.batch(&pred, Shared(0)).per_sample_into(&mut flat).unwrap();
    assert!(flat.iter().enumerate().all(|(i, &x)| x == i as f32));
}

#[test]
fn softmax_matches_its_definition_on_short_and_long_rows() {
    for instructions in InstructionSet::available() {
        for len in [1, 3, 17, 64, 333] {
            let logits = Array::from_shape_vec((19, len), numbers(19 * len, -5.0, 5.0, 4)).unwrap();
            let labels: Vec<usize> = (0..19).map(|i| (len - 1) * i / 18).collect();
            let mut expected = logits.mapv(|x| f64::from(x).exp());
            for (mut row, &label) in expected.rows_mut().into_iter().zip(&labels) {
                row /= row.sum();
                row[label] -= 1.0;
            }
            let batch = CrossEntropy.batch(&logits, &labels).reduction(Reduction::Sum);
            let gradient = batch.instruction_set(instructions).gradient().unwrap();
            assert_close(&gradient, expected.as_slice().unwrap(), 2e-6);
        }
    }
}

#[test]
fn data_and_weights_may_be_of_any_primitive_type() {
    macro_rules! check {
        ($($type:ty)*) => {$(
            let column: [$type; 19] = std::array::from_fn(|i| (i % 3) as $type);
            let single = Absolute.batch(&[0.0_f32; 19], &column).weights(&column).reduction(Reduction::Sum);
            let double = Absolute.batch(&[0.0_f64; 19], &column).weights(&column).reduction(Reduction::Sum);
            assert_eq!((single.value(), double.value()), (Ok(30.0), Ok(30.0)));
        )*};
    }
    check!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);
    assert_eq!(Absolute.batch(&[0.0, 0.0], &[-128_i8, 127]).per_sample(), Ok(array![128.0, 127.0]));
    assert_eq!(Absolute.batch(&[0.0, 0.0], &[true, false]).per_sample(), Ok(array![1.0, 0.0]));
}

#[test]
fn the_usual_containers_are_accepted() {
    let (mut vec, array) = (vec![1.0, 3.0], array![1.0, 3.0]);
    let (reference, slice): (&ArrayRef1<f64>, &[f64]) = (&array, &[1.0, 3.0]);
    let zeros = [0, 0];
    let values = [
        Absolute.batch(&vec, &zeros).value(),
        Absolute.batch(&mut vec[..], &zeros[..]).value(),
        Absolute.batch(slice, &zeros).value(),
        Absolute.batch(&array, &zeros).value(),
        Absolute.batch(array.view(), &zeros).value(),
        Absolute.batch(&array.view(), &zeros).value(),
        Absolute.batch(&array.to_shared(), &zeros).value(),
        Absolute.batch(reference, &zeros).value(),
        Absolute.batch(&vec![[1.0, 3.0]], &[zeros]).value(),
    ];
    assert!(values.iter().all(|value| *value == Ok(2.0)), "{values:?}");
}
