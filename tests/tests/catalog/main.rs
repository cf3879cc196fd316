//! The catalogue against other libraries, and as a whole. Each loss's generated tests are in its
//! own crate.

mod paths;

use loss_core::{Curvature, Loss, Order};
use rayon::prelude::*;
use serde_json::{Value, from_value};
use std::collections::BTreeSet;

fn named<'a>(all: &'a [Box<dyn Loss>], name: &str) -> &'a dyn Loss {
    &**all.iter().find(|loss| loss.declaration().name == name).expect(name)
}

fn names(all: &[Box<dyn Loss>]) -> BTreeSet<String> {
    all.iter().map(|loss| loss.declaration().name.to_owned()).collect()
}

/// The stored figures come from `scripts/catalog_peers.py`.
#[test]
fn values_and_gradients_match_pytorch_optax_and_scikit_learn() {
    type Arrays = Vec<Vec<Vec<f64>>>;
    let stored: Value = serde_json::from_str(include_str!("../../data/peers.json")).unwrap();
    let records = stored["records"].as_array().unwrap();
    assert!(!records.is_empty());
    let all = loss_catalog::all();
    for record in records {
        let list = |key: &str| from_value::<Vec<f64>>(record[key].clone()).unwrap();
        let arrays = |key: &str| from_value::<Arrays>(record[key].clone()).unwrap();
        let loss = named(&all, record["loss"].as_str().unwrap());
        let loss = loss.with_parameters(&list("parameters")).unwrap();
        let (arguments, gradients) = (arrays("arguments"), arrays("gradients"));
        let factor = record["factor"].as_f64().unwrap();
        for (i, (value, offset)) in list("values").into_iter().zip(list("offsets")).enumerate() {
            let sample: Vec<&[f64]> = arguments.iter().map(|argument| &argument[i][..]).collect();
            let ours = loss.sample(Order::Gradient, &sample).unwrap();
            let theirs = gradients.iter().flat_map(|gradient| gradient[i].iter().copied());
            let pairs = ours.gradient.concat().into_iter().zip(theirs);
            for (ours, theirs) in pairs.chain([(ours.value, value + offset)]) {
                let expected = factor * theirs;
                assert!(
                    (ours - expected).abs() <= 1e-12 * (1.0 + expected.abs()),
                    "{loss:?} gives {ours} at {sample:?}, and {} implies {expected}",
                    record["peer"]
                );
            }
        }
    }
}

#[test]
fn the_list_and_the_page_hold_every_declared_loss() {
    let sources = [
        include_str!("../../../loss-catalog/src/regression.rs"),
        include_str!("../../../loss-catalog/src/likelihood.rs"),
        include_str!("../../../loss-catalog/src/binary.rs"),
        include_str!("../../../loss-catalog/src/rows.rs"),
    ];
    let declared = sources.iter().flat_map(|source| source.lines());
    let declared = declared.filter_map(|line| line.strip_prefix("    pub ")?.split('(').next());
    let declared: BTreeSet<String> = declared.map(str::to_owned).collect();
    assert_eq!(names(&loss_catalog::all()), declared);
    let page = include_str!("../../../docs/catalog.md");
    for name in declared {
        assert!(page.contains(&format!("`{name}(")), "the page lacks {name}");
    }
}

#[test]
fn every_loss_of_a_score_against_a_target_can_train_a_booster() {
    let mut all = loss_catalog::all();
    all.retain(|loss| loss.declaration().curvature == Curvature::Missing);
    let others = ["ClippedPpo", "Contrastive", "Dice", "Giou", "Triplet", "Tversky"];
    let missing = names(&all);
    assert!(missing.iter().all(|name| others.contains(&&**name)), "{missing:?}");
}

#[test]
fn a_robust_newton_step_reaches_the_target_at_any_scale() {
    let all = loss_catalog::all();
    for scale in [1.0, 1e4] {
        let losses =
            [("Huber", scale), ("PseudoHuber", scale), ("Cauchy", scale), ("Pinball", 0.5)];
        for (name, parameter) in losses {
            let loss = named(&all, name).with_parameters(&[parameter]).unwrap();
            for residual in [-30.0 * scale, 0.2 * scale] {
                let at =
                    loss.sample::<f64>(Order::Curvature, &[&[scale + residual], &[scale]]).unwrap();
                let step = at.gradient[0][0] / at.hessian[0][0];
                assert!(
                    (step / residual - 1.0).abs() < 1e-12,
                    "{loss:?} steps {step} for {residual}"
                );
            }
        }
    }
}

#[test]
fn margin_losses_refuse_a_label_of_zero() {
    let all = loss_catalog::all();
    for name in ["Hinge", "SquaredHinge", "SmoothedHinge", "ModifiedHuber", "Exponential"] {
        let value = named(&all, name).sample::<f64>(Order::Value, &[&[2.0], &[0.0]]).unwrap().value;
        assert!(value.is_nan(), "{name} gives {value}");
    }
    let error = loss_catalog::Hinge.batch(&[2.0, -3.0], &[0, 0]).value().unwrap_err();
    assert!(error.to_string().contains("label == -1 || label == 1"), "{error}");
}

#[test]
fn every_loss_passes_verification() {
    let registers: Vec<_> =
        loss_catalog::all().par_iter().map(|loss| loss_verify::verify(&**loss)).collect();
    let failed = registers.iter().filter(|register| !register.passed());
    let report: String = failed.map(ToString::to_string).collect();
    assert!(report.is_empty(), "{report}");
}
