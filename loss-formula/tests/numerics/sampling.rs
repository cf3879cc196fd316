use crate::textbook::LOSSES;
use crate::{each, formula};
use loss_formula::{Point, Precision, Sampler, Spread};
use std::collections::BTreeSet;

const PRECISIONS: [Precision; 2] = [Precision::Single, Precision::Double];

#[test]
fn hard_domains_give_varied_valid_points() {
    #[rustfmt::skip]
    let table = [
        "L(p, y) { require 1000 < y && y < 1000.01; p * y }",
        "L(p, y) { require abs(y - 1e6) < 2; p * y }",
        "L(p, y) { require (y > 70 && y < 70.1) || y < -1e12; p * y }",
        "L(p, y) { require y == 1 || y == -1; p * y }",
        "L(p, y) { require 1e-30 < p && p < 1e-20; p * y }",
        "L(p, y) { require ln(y) > 20; p * y }",
        "L(p, a, b) { require 0 < a && a <= b && b < a + 0.001 && p > b; p }",
        "L(p, a, b) { require a + b == 1 && a > 0 && b > 0; p }",
        "L(p, t, seen: bool) { require if seen { t > 50 } else { t == 0 }; p }",
        "L(p, y) { param low = 5.0; param high = 6.0; require low < high && low <= y && y <= high; p * y }",
        "L(p: [_], y: [_]) { require p > 0 && sum(p) == 1; dot(p, y) }",
        "L(p: [_], y: [_]) { require y >= 0 && abs(sum(y) - 1) <= 1e-9; dot(p, y) }",
        "L(p: [_], y: [_]) { require abs(norm(y) - 1) < 1e-4; dot(p, y) }",
        "L(p: [_], y: [_]) { require (y == 0 || y == 1) && sum(y) == 1; dot(p, y) }",
        "L(p: [_], w: [_], k: usize) { require w[k] > 100 && len(p) == 10; p[k] }",
        "L(p: [_]) { p[6] }",
        "L([a, b, c], y) { require a > 0 && b > 0 && c > 0 && a + b + c == 1; a * y }",
    ];
    each(&table, |text| {
        let loss = formula(text);
        for precision in PRECISIONS {
            let mut sampler = Sampler::new(&loss, precision, 3);
            for parameters in sampler.parameter_sets(4) {
                for spread in [Spread::Ordinary, Spread::Extreme] {
                    let points = sampler.points(&parameters, spread, 20);
                    let is_sound = |point: &Point| {
                        loss.evaluate(&parameters, point).is_valid()
                            && point
                                .iter()
                                .flatten()
                                .all(|&x| x.is_finite() && precision.round(x) == x)
                    };
                    let distinct: BTreeSet<_> =
                        points.iter().map(|point| format!("{point:?}")).collect();
                    if distinct.len() < 10 || !points.iter().all(is_sound) {
                        return Some(format!("{text}: {precision:?} {spread:?} {distinct:?}"));
                    }
                }
            }
        }
        None
    });
}

#[test]
fn parameters_spread_over_their_range_its_edges_and_its_conditions() {
    let loss = formula(
        "L(p) { param a = 1.5; require 1 <= a && a <= 2; if a == 1.25 { p } else { a * p } }",
    );
    let sets = Sampler::new(&loss, Precision::Double, 0).parameter_sets(10).concat();
    assert_eq!((sets[0], sets.len()), (1.5, 10));
    assert!([1.0, 1.25, 2.0].iter().all(|special| sets.contains(special)), "{sets:?}");
    assert!(sets.iter().all(|a| (1.0..=2.0).contains(a)), "{sets:?}");
}

#[test]
fn points_reach_every_piece() {
    let loss = formula(
        "L(p, y) { if y == 42.5 { if p > 1e7 { 1 } else { 2 } } else if abs(p - y - 300) < 1e-3 { 3 }
            else if p < -1e5 { 4 } else if p == y { 5 } else { 6 } }",
    );
    for seed in 0..10 {
        for precision in PRECISIONS {
            let points = Sampler::new(&loss, precision, seed).points(&[], Spread::Ordinary, 8);
            let reached: BTreeSet<_> =
                points.iter().map(|point| loss.evaluate(&[], point).loss().value as u8).collect();
            assert_eq!(reached.len(), 6, "seed {seed}, {precision:?}: {reached:?}");
        }
    }
}

#[test]
fn crossings_lie_on_a_boundary_and_just_to_both_sides() {
    let loss = formula("L(p, y) { param d = 0.1; if abs(p - y) <= d { 0 } else { 1 } }");
    for precision in PRECISIONS {
        let d = precision.round(0.1);
        let crossings = Sampler::new(&loss, precision, 0).crossings(&[d], 4);
        let residual = |point: &Point| point[0][0] - point[1][0];
        let exact: Vec<_> =
            crossings.iter().filter_map(|crossing| crossing.on.as_ref()).map(residual).collect();
        assert!(
            exact.contains(&d) && exact.contains(&-d) && exact.iter().all(|r| r.abs() == d),
            "{exact:?}"
        );
        for crossing in &crossings {
            let [below, above] =
                [&crossing.below, &crossing.above].map(|side| side.clone().unwrap());
            assert_ne!(residual(&below).abs() <= d, residual(&above).abs() <= d);
            assert!(
                above[0][0] - below[0][0] <= 64.0 * precision.unit() * above[0][0].abs().max(d)
            );
        }
    }
}

#[test]
fn a_boundary_on_data_at_the_edge_of_the_domain_has_one_side() {
    let loss = formula("L(p, y) { require y >= 0; if y == 0 { p } else { p * ln(y) } }");
    let crossing = Sampler::new(&loss, Precision::Single, 0).crossings(&[], 1).remove(0);
    assert_eq!((crossing.input, crossing.in_prediction, crossing.below), (1, false, None));
    assert!(crossing.on.unwrap()[1][0] == 0.0 && crossing.above.unwrap()[1][0] > 0.0);
}

#[test]
fn every_point_drawn_for_a_textbook_loss_is_valid() {
    each(LOSSES, |(text, _)| {
        let loss = formula(text);
        let mut sampler = Sampler::new(&loss, Precision::Single, 11);
        let parameters = sampler.parameter_sets(3).pop()?;
        let mut points = sampler.points(&parameters, Spread::Extreme, 8);
        let is_short = points.len() < 8;
        let crossings = sampler.crossings(&parameters, 1).into_iter();
        points.extend(
            crossings.flat_map(|crossing| [crossing.below, crossing.on, crossing.above]).flatten(),
        );
        let invalid = points.iter().find(|point| !loss.evaluate(&parameters, point).is_valid());
        (is_short || invalid.is_some()).then(|| format!("{}: {invalid:?}", loss.name))
    });
}
