//! Local minimisation in several numbers.

use super::line::{self, Unbounded, dot};
use super::{Objective, Point};
use std::collections::VecDeque;

const ROUNDS: usize = 12;
/// A round that gains less than this share of the value is the last.
const SETTLED: f64 = 1e-13;
/// A Newton step that would gain less than this share moves no number beyond its tenth digit.
const CONVERGED: f64 = 1e-22;
/// Quasi-Newton steps come in cycles.
const CYCLES: usize = 12;
const CYCLE: usize = 24;
const SIGN_STEPS: usize = 400;
/// Up to this many numbers, each also gets a search of its own.
const FEW: usize = 16;

/// A smooth loss needs only the quasi-Newton steps. The other two methods get past kinks and edges.
pub(super) fn descend(objective: &Objective<'_>, mut point: Point) -> Result<Point, Unbounded> {
    for _ in 0..ROUNDS {
        let before = point.value;
        point = quasi_newton(objective, point)?;
        if decrement(&point, &objective.hessian(&point.x)) <= SETTLED * point.value.abs() {
            break;
        }
        point = by_signs(objective, point);
        if point.x.len() <= FEW {
            for coordinate in 0..point.x.len() {
                point = line::along_coordinate(objective, point, coordinate)?;
            }
        }
        if before - point.value <= SETTLED * point.value.abs() {
            break;
        }
    }
    Ok(point)
}

/// Twice what a diagonal Newton step would gain: infinite where a slope has no curvature.
fn decrement(point: &Point, hessian: &[f64]) -> f64 {
    let gain = |(&g, &h): (&f64, &f64)| if g == 0.0 { 0.0 } else { g * (g / h.max(0.0)) };
    point.gradient.iter().zip(hessian).map(gain).map(f64::abs).sum()
}

/// BFGS from the Hessian's diagonal, which gives each number its own scale. That scale moves with
/// the point, and old steps mislead under a new one, so each cycle starts afresh.
fn quasi_newton(objective: &Objective<'_>, mut point: Point) -> Result<Point, Unbounded> {
    for _ in 0..CYCLES {
        let (hessian, before) = (objective.hessian(&point.x), point.value);
        let mut history = VecDeque::new();
        while history.len() < CYCLE && decrement(&point, &hessian) > CONVERGED * point.value.abs() {
            let direction = direction(&point, &hessian, &history);
            if !(f64::MIN..0.0).contains(&dot(&direction, &point.gradient)) {
                break;
            }
            let next = line::roughly(objective, &point, &direction)?;
            // Once values tell no more, the gradient must: else the steps only follow rounding.
            let gains = point.value - next.value > f64::EPSILON * point.value.abs();
            if !gains && decrement(&next, &hessian) >= decrement(&point, &hessian) {
                break;
            }
            let minus =
                |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<_>>();
            let (step, change) = (minus(&next.x, &point.x), minus(&next.gradient, &point.gradient));
            point = next;
            if dot(&step, &change) <= 0.0 {
                break;
            }
            history.push_front((step, change));
        }
        if before - point.value <= SETTLED * point.value.abs() {
            break;
        }
    }
    Ok(point)
}

/// The two-loop recursion, over steps and changes of the gradient with the latest first.
fn direction(point: &Point, hessian: &[f64], history: &VecDeque<(Vec<f64>, Vec<f64>)>) -> Vec<f64> {
    let add = |to: &mut [f64], factor: f64, of: &[f64]| {
        to.iter_mut().zip(of).for_each(|(to, of)| *to += factor * of)
    };
    let mut direction: Vec<f64> = point.gradient.iter().map(|g| -g).collect();
    let mut shares = Vec::new();
    for (step, change) in history {
        let share = dot(step, &direction) / dot(step, change);
        add(&mut direction, -share, change);
        shares.push(share);
    }
    let flat = match history.front() {
        Some((step, change)) => dot(step, change) / dot(change, change),
        None => typical_step(point) / point.gradient.iter().fold(0.0, |a, g| g.abs().max(a)),
    };
    for (direction, &h) in direction.iter_mut().zip(hessian) {
        *direction *= if h >= f64::MIN_POSITIVE { 1.0 / h } else { flat };
    }
    for ((step, change), share) in history.iter().zip(shares).rev() {
        let back = dot(change, &direction) / dot(step, change);
        add(&mut direction, share - back, step);
    }
    direction
}

fn typical_step(point: &Point) -> f64 {
    let largest = point.x.iter().fold(0.0, |a, x| x.abs().max(a));
    if largest > 0.0 { 0.01 * largest } else { 0.01 }
}

/// Rprop: each number has a step that grows while its slope keeps its sign and halves when it
/// turns. That bisects all the kinks of a separable loss at once.
fn by_signs(objective: &Objective<'_>, start: Point) -> Point {
    let step = |&x: &f64| if x == 0.0 { typical_step(&start) } else { 0.01 * x.abs() };
    let mut steps: Vec<f64> = start.x.iter().map(step).collect();
    let mut signs = vec![0.0; steps.len()];
    let (mut point, mut best) = (start.clone(), start);
    for _ in 0..SIGN_STEPS {
        for ((sign, step), &g) in signs.iter_mut().zip(&mut steps).zip(&point.gradient) {
            let now = if g == 0.0 { 0.0 } else { g.signum() };
            (*sign, *step) = match now * *sign {
                1.0 => (now, *step * 1.3),
                -1.0 => (0.0, *step * 0.5),
                _ => (now, *step),
            };
        }
        let is_spent = |((x, step), g): ((&f64, &f64), &f64)| *g == 0.0 || x + step == *x;
        if point.x.iter().zip(&steps).zip(&point.gradient).all(is_spent) {
            break;
        }
        let x = point.x.iter().zip(&signs).zip(&steps).map(|((x, sign), step)| x - sign * step);
        if let Some(next) = objective.at(x.collect()) {
            point = next;
        } else {
            steps.iter_mut().for_each(|step| *step *= 0.25);
            signs.fill(0.0);
        }
        if point.value <= best.value {
            best = point.clone();
        }
    }
    best
}
