//! Criteria inside each host's own layers and optimisers.

use crate::rig::Path;

const PATHS: [Path; 2] = [Path::Kernel, Path::Operations];

mod in_candle {
    use super::PATHS;
    use crate::candle_rig::criterion;
    use crate::results::Scaled;
    use candle_core::{DType, Device, Module, Result, Tensor, Var};
    use candle_nn::{Linear, Optimizer, SGD};
    use loss_catalog::{AsymmetricMse, SquaredError};

    #[test]
    fn a_linear_layer_learns_its_weight() -> Result<()> {
        for path in PATHS {
            let criterion = criterion(Box::new(AsymmetricMse::new(3.0).unwrap()), path);
            let weight = Var::new(&[[0.5_f32]], &Device::Cpu)?;
            let layer = Linear::new(weight.as_tensor().clone(), None);
            let points = Tensor::new(&[[1.0_f32], [2.0]], &Device::Cpu)?;
            let loss = || criterion.forward(layer.forward(&points)?, &points);

            assert_eq!(loss()?.to_scalar::<f32>()?, 1.875);
            assert_eq!(loss()?.backward()?.get(&weight).unwrap().to_vec2::<f32>()?, [[-7.5]]);

            let mut optimiser = SGD::new(vec![weight.clone()], 0.05)?;
            for _ in 0..20 {
                optimiser.backward_step(&loss()?)?;
            }
            assert!((weight.to_vec2::<f32>()?[0][0] - 1.0).abs() < 1e-6);
        }
        Ok(())
    }

    #[test]
    fn one_tensor_may_be_two_predictions_and_backward_may_run_twice() -> Result<()> {
        for path in PATHS {
            let x = Var::new(&[2.0], &Device::Cpu)?;
            let cube = criterion(Box::new(Scaled), path).forward((&x, &x), x.zeros_like()?)?;
            for _ in 0..2 {
                assert_eq!(cube.backward()?.get(&x).unwrap().to_vec1::<f64>()?, [12.0]);
            }
        }
        Ok(())
    }

    #[test]
    fn a_second_derivative_is_an_error() -> Result<()> {
        for path in PATHS {
            let x = Var::new(&[2.0], &Device::Cpu)?;
            let loss = criterion(Box::new(SquaredError), path).forward(&x, x.zeros_like()?)?;
            let penalty = loss.backward()?.get(&x).unwrap().sqr()?.sum_all()?;
            let error = penalty.backward().unwrap_err().to_string();
            assert!(error.contains("cannot be differentiated again"), "{error}");
        }
        Ok(())
    }

    #[test]
    fn a_mask_made_from_a_prediction_may_be_the_weights() -> Result<()> {
        for path in PATHS {
            let x = Var::new(&[2.0, -3.0], &Device::Cpu)?;
            let criterion = criterion(Box::new(SquaredError), path);
            let loss = criterion.batch(&x, x.zeros_like()?).weights(x.gt(0.0)?).value()?;
            assert_eq!(loss.to_scalar::<f64>()?, 4.0);
        }
        Ok(())
    }

    #[test]
    fn an_eight_bit_float_is_refused() -> Result<()> {
        for path in PATHS {
            let x = Tensor::zeros(2, DType::F8E4M3, &Device::Cpu)?;
            let error = criterion(Box::new(SquaredError), path).forward(&x, &x).unwrap_err();
            assert!(error.to_string().contains("`pred` holds f8e4m3"), "{error}");
        }
        Ok(())
    }
}

mod in_burn {
    use super::PATHS;
    use crate::burn_rig::criterion;
    use crate::results::Scaled;
    use burn::nn::{Initializer, LinearConfig};
    use burn::optim::{GradientsParams, SgdConfig};
    use burn::tensor::{Device, Tensor};
    use loss_catalog::{AsymmetricMse, SquaredError};

    #[test]
    fn a_linear_layer_learns_its_weight() {
        let autodiff = Device::flex().autodiff();
        for device in [autodiff.clone(), autodiff.gradient_checkpointing()] {
            for path in PATHS {
                let criterion = criterion(Box::new(AsymmetricMse::new(3.0).unwrap()), path);
                let half = Initializer::Constant { value: 0.5 };
                let mut layer =
                    LinearConfig::new(1, 1).with_bias(false).with_initializer(half).init(&device);
                let points = Tensor::<2>::from_floats([[1.0], [2.0]], &device);

                let loss = criterion.forward(layer.forward(points.clone()), &points).unwrap();
                assert_eq!(
                    loss.gradient_checkpointing_strategy(),
                    device.gradient_checkpointing_strategy()
                );
                let gradient = layer.weight.grad(&loss.backward()).unwrap();
                assert_eq!(
                    (loss.into_scalar::<f32>(), gradient.into_scalar::<f32>()),
                    (1.875, -7.5)
                );

                let mut optimiser = SgdConfig::new().init();
                for _ in 0..20 {
                    let loss = criterion.forward(layer.forward(points.clone()), &points).unwrap();
                    let gradients = GradientsParams::from_grads(loss.backward(), &layer);
                    layer = optimiser.step(0.05, layer, gradients);
                }
                assert!((layer.weight.val().into_scalar::<f32>() - 1.0).abs() < 1e-6);
            }
        }
    }

    #[test]
    fn one_tensor_may_be_two_predictions_of_a_recomputed_step() {
        for path in PATHS {
            let device = Device::flex().autodiff().gradient_checkpointing();
            let x = Tensor::<1>::from_floats([1.0], &device).require_grad();
            let twice = x.clone() * 2.0;
            let cube = criterion(Box::new(Scaled), path).forward((&twice, &twice), x.zeros_like());
            let cube = cube.unwrap() + 1.0;
            let gradient = x.grad(&(cube.clone() * cube).backward()).unwrap();
            assert_eq!(gradient.into_scalar::<f32>(), 2.0 * 9.0 * 24.0);
        }
    }

    #[test]
    fn a_device_without_autodiff_gives_a_result_without_it() {
        for path in PATHS {
            let x = Tensor::<1>::from_floats([3.0], &Device::flex());
            let loss = criterion(Box::new(SquaredError), path).forward(&x, x.zeros_like()).unwrap();
            assert!(!loss.is_autodiff());
            assert_eq!(loss.into_scalar::<f32>(), 9.0);
        }
    }

    #[test]
    fn the_advice_on_tracked_data_works() {
        for path in PATHS {
            let x = Tensor::<1>::from_floats([3.0], &Device::flex().autodiff()).require_grad();
            let criterion = criterion(Box::new(SquaredError), path);
            let error = criterion.forward(&x, &x).unwrap_err().to_string();
            assert!(error.contains("`without_autodiff()`"), "{error}");
            assert!(criterion.forward(&x, x.clone().without_autodiff()).unwrap().is_tracked());
        }
    }

    #[test]
    fn per_sample_needs_the_rank_of_the_samples() {
        for path in PATHS {
            let x = Tensor::<2>::zeros([2, 3], &Device::flex());
            let criterion = criterion(Box::new(SquaredError), path);
            let error = criterion.batch(&x, &x).per_sample::<1>().unwrap_err().to_string();
            assert!(error.contains("a Tensor<2> and not a Tensor<1>"), "{error}");
        }
    }
}
