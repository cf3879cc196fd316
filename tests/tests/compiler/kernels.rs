//! Random formulas through rustc and the real kernels, against the reference.
//!
//! After a change to the grammar, `LOSS_WRITE=1` makes the test of `declared.rs` write it anew.

use fastrand::Rng;
use loss_core::{Column, DynBatch, Float, Kind, Loss, Order, Reduction};
use loss_formula::Formula;
use loss_tests::Results;
use loss_verify::reference::{Precision, Reference, Rule};

use crate::grammar::Declaration;
use crate::trial::{Probe, Tally};

const COUNT: usize = 50;

/// Far from the seeds that the interpreted formulas have.
const FIRST_SEED: u64 = 1 << 32;

/// Enough to fill the widest vector and leave a tail.
const SAMPLES: usize = 19;

/// The first formulas that compile without a warning.
fn source() -> String {
    let compiles = |text: &String| {
        let parsed = loss_formula::parse(text.parse().unwrap());
        let is_clean = parsed.errors.is_empty() && parsed.warnings.is_empty();
        is_clean && loss_formula::analyse(&parsed.losses[0].formula).problems.is_empty()
    };
    let texts = (FIRST_SEED..)
        .map(|seed| Declaration::random(seed).text("$"))
        .filter(|text| text.len() < 700);
    let texts = texts.filter(|text| compiles(&text.replace('$', "Random"))).take(COUNT);
    let losses = texts
        .enumerate()
        .map(|(i, text)| format!("    #[no_tests] {}\n", text.replace('$', &format!("Random{i}"))));
    let list = (0..COUNT).map(|i| format!("        Box::<Random{i}>::default(),\n"));
    format!(
        "//! Random losses, written by `kernels.rs`.\n\nloss_core::loss! {{\n{}}}\n\n\
         pub fn all() -> Vec<Box<dyn loss_core::Loss>> {{\n    vec![\n{}    ]\n}}\n",
        losses.collect::<String>(),
        list.collect::<String>(),
    )
}

#[test]
fn the_declared_losses_are_those_that_the_grammar_gives() {
    if std::env::var_os("LOSS_WRITE").is_some() {
        std::fs::write(
            concat!(env!("CARGO_MANIFEST_DIR"), "/tests/compiler/declared.rs"),
            source(),
        )
        .unwrap();
    } else {
        assert!(
            include_str!("declared.rs").lines().eq(source().lines()),
            "run this test with LOSS_WRITE=1"
        );
    }
}

/// The numbers of each argument.
fn arguments<F: Float>(formula: &Formula, probe: &Probe) -> Vec<Vec<F>> {
    let mut arguments = vec![Vec::new(); formula.arguments.len()];
    for (input, numbers) in formula.inputs.iter().zip(&probe.point) {
        arguments[input.argument].extend(numbers.iter().map(|x| F::nearest(*x)));
    }
    arguments
}

fn alone<F: Float>(loss: &dyn Loss, arguments: &[Vec<F>]) -> Results {
    let slices: Vec<&[F]> = arguments.iter().map(Vec::as_slice).collect();
    let [value, gradient, hessian] = [Order::Value, Order::Gradient, Order::Hessian]
        .map(|order| loss.sample(order, &slices).unwrap());
    let flat = |derivatives: Vec<Vec<F>>| derivatives.into_iter().flatten().map(F::exact).collect();
    Results {
        value: F::exact(value.value),
        gradient: flat(gradient.gradient),
        hessian: flat(hessian.hessian),
    }
}

/// Each sample's results from one batch, in which the samples that are not `present` have weight 0.
fn together<F: Float>(loss: &dyn Loss, samples: &[Vec<Vec<F>>], present: &[bool]) -> Vec<Results> {
    let declaration = loss.declaration();
    let kinds = declaration.predictions.iter().chain(declaration.data).map(|(_, kind)| kind);
    let numbers: Vec<Vec<F>> = (0..samples[0].len())
        .map(|i| samples.iter().flat_map(|sample| sample[i].clone()).collect())
        .collect();
    let columns = numbers.iter().zip(kinds).map(|(numbers, kind)| {
        let shape = [samples.len(), numbers.len() / samples.len()];
        let axes = if matches!(kind, Kind::Row | Kind::Fixed(_)) { 2 } else { 1 };
        Column::from_slice(numbers, &shape[..axes]).unwrap()
    });
    let batch = DynBatch::<F>::new(loss, columns).weights(present).reduction(Reduction::Sum);
    let failed = |error| panic!("{}: {error}", declaration.source);
    let values = batch.per_sample().unwrap_or_else(failed);
    let [gradient, hessian] = [batch.gradient(), batch.hessian()]
        .map(|result| result.unwrap_or_else(|error| vec![failed(error)]));
    let of = |derivatives: &[ndarray::ArrayD<F>], i: usize| {
        let rows = derivatives.iter().map(|array| array.index_axis(ndarray::Axis(0), i));
        rows.flatten().map(|x| F::exact(*x)).collect()
    };
    (0..samples.len())
        .map(|i| Results {
            value: F::exact(values[i]),
            gradient: of(&gradient, i),
            hessian: of(&hessian, i),
        })
        .collect()
}

fn try_loss<F: Float>(
    loss: &dyn Loss,
    precision: Precision,
    seed: u64,
    tally: &mut Tally,
) -> Result<(), String> {
    let formula: Formula = loss.declaration().source.parse().unwrap();
    let (reference, mut random) = (Reference::new(&formula), Rng::with_seed(seed));
    for row_length in [3, 2] {
        let mut probes: Vec<Probe> =
            (0..SAMPLES).map(|_| Probe::random(&formula, &mut random, row_length)).collect();
        let parameters = probes[0].parameters.clone();
        probes.iter_mut().for_each(|probe| probe.parameters.clone_from(&parameters));
        let loss = loss.with_parameters(&parameters).unwrap();
        let samples: Vec<_> = probes.iter().map(|probe| arguments::<F>(&formula, probe)).collect();
        let singles: Vec<Results> = samples.iter().map(|sample| alone(&*loss, sample)).collect();
        let is_tame = |x: &Results| {
            x.gradient.iter().chain(&x.hessian).chain([&x.value]).all(|x| x.abs() < 1e30)
        };
        let present: Vec<bool> = singles.iter().map(is_tame).collect();
        let batched = together(&*loss, &samples, &present);
        for (i, probe) in probes.iter().enumerate() {
            let exact = reference.at(&parameters, &probe.point, precision);
            for (call, results) in [("alone", &singles[i]), ("in a batch", &batched[i])]
                .into_iter()
                .take(1 + usize::from(present[i]))
            {
                let judged = tally.judge(&exact, results, Rule::Default);
                judged.map_err(|fault| {
                    format!(
                        "{}\n    {call}, {}",
                        formula.source,
                        fault.report(&formula, probe, precision)
                    )
                })?;
            }
        }
    }
    Ok(())
}

#[test]
fn compiled_random_formulas_agree_with_the_reference() {
    let (losses, mut tally, mut faults) = (crate::declared::all(), Tally::default(), Vec::new());
    assert_eq!(losses.len(), COUNT);
    for (seed, loss) in (0..).zip(&losses) {
        faults.extend(try_loss::<f32>(&**loss, Precision::Single, 2 * seed, &mut tally).err());
        faults.extend(try_loss::<f64>(&**loss, Precision::Double, 2 * seed + 1, &mut tally).err());
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    tally.assert_thorough();
}
