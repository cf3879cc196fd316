//! Checks a long gradient along random directions, and bisects to the component at fault.

use super::derivative::Standard;
use super::ladder::Stencil;
use super::probe::{Direction, Probe, Scalar};
use super::{Check, Comparison, Reason};
use crate::Verdict;
use std::collections::VecDeque;

/// How many components are checked alone, beside those that stand out.
const SAMPLED: usize = 4;
/// How many parts of one direction are tried before it is given up.
const PARTS: usize = 15;
/// How far the point moves to get off its kinks.
const NUDGE: f64 = 1.0 / 1024.0;

pub(super) fn check<F: Scalar>(probe: &mut Probe<'_, F>, standard: Standard, seed: u64) -> Check {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut check = Check::open();
    let sizes: Vec<f64> = probe.point.iter().map(|&x| x.into().abs()).collect();
    let (regular, irregular): (Vec<usize>, Vec<usize>) =
        (0..sizes.len()).partition(|&i| sizes[i].is_finite() && probe.claimed[i].is_finite());

    let steepest = regular
        .iter()
        .copied()
        .max_by(|&a, &b| probe.claimed[a].abs().total_cmp(&probe.claimed[b].abs()));
    let sampled = (0..SAMPLED).map(|_| random.usize(..sizes.len()));
    for component in steepest.into_iter().chain(sampled) {
        check.record(component, probe.compare_component(component, standard));
    }
    for component in irregular {
        check.record(component, probe.compare_component(component, standard));
        if !check.passed() {
            return check;
        }
    }

    let mut nonzero: Vec<f64> =
        regular.iter().map(|&i| sizes[i]).filter(|&size| size > 0.0).collect();
    nonzero.sort_by(f64::total_cmp);
    let median = nonzero.get(nonzero.len() / 2).copied().unwrap_or(1.0);
    // Steps in proportion to each input stay inside domains such as x > 0. Steps of at least the
    // median size show the components whose inputs are tiny.
    let outcomes = [0.0, median].map(|least| {
        let speed = |i: usize| {
            let size = if sizes[i] > 0.0 { sizes[i].max(least) } else { median };
            (i, size * (0.5 + 0.5 * random.f64()) * if random.bool() { 1.0 } else { -1.0 })
        };
        let direction: Vec<(usize, f64)> = regular.iter().copied().map(speed).collect();
        search(probe, &direction, standard, &mut check)
    });
    match outcomes {
        _ if !check.passed() => check,
        [Err(Reason::NotLocated), _] | [_, Err(Reason::NotLocated)] => {
            Check::refused(Verdict::Inconclusive, Reason::NotLocated)
        }
        [Err(reason), Err(_)] => Check::refused(Verdict::Inconclusive, reason),
        outcomes => {
            let agreement = outcomes.into_iter().flatten().fold(f64::INFINITY, f64::min);
            Check { agreement: check.agreement.max(agreement), ..check }
        }
    }
}

/// How closely the gradient agrees along a direction. Only a component checked alone can fail it.
fn search<F: Scalar>(
    probe: &mut Probe<'_, F>,
    direction: &Direction,
    standard: Standard,
    check: &mut Check,
) -> Result<f64, Reason> {
    let mut parts = VecDeque::from([direction]);
    let (mut agreement, mut doubt) = (0.0_f64, Reason::Unresolved);
    for _ in 0..PARTS {
        let Some(part) = parts.pop_front().filter(|part| !part.is_empty()) else { break };
        let (mut comparison, mut suspect) = examine(probe, part, standard);
        if comparison.reason.is_kink() {
            // Between the slopes of many kinks there is room for any error. Beside them there is none.
            let beside = probe.beside(part, NUDGE, |probe| examine(probe, part, standard));
            if let Some(beside) = beside.filter(|beside| beside.0.verdict >= comparison.verdict) {
                (comparison, suspect) = beside;
            }
        }
        if comparison.verdict == Verdict::Pass {
            agreement = agreement.max(comparison.bound() / comparison.scale);
            continue;
        }
        if let Some(component) = suspect.or((part.len() == 1).then_some(part[0].0)) {
            check.record(component, probe.compare_component(component, standard));
        }
        if check.failed() {
            return Err(comparison.reason);
        }
        if doubt != Reason::NotLocated {
            doubt = if comparison.verdict == Verdict::Fail {
                Reason::NotLocated
            } else {
                comparison.reason
            };
        }
        if part.len() > 1 {
            parts.extend(<[_; 2]>::from(part.split_at(part.len() / 2)));
        }
    }
    if parts.is_empty() { Ok(agreement) } else { Err(doubt) }
}

/// The comparison along a direction and, if it fails, the component that is likely to be at fault.
fn examine<F: Scalar>(
    probe: &mut Probe<'_, F>,
    part: &Direction,
    standard: Standard,
) -> (Comparison, Option<usize>) {
    let (comparison, stencil) = probe.compare_along(part, standard);
    let stencil = match comparison.reason {
        Reason::Jump(_) => Some(Stencil::across_jump(F::PRECISION)),
        _ => stencil.filter(|_| comparison.verdict == Verdict::Fail),
    };
    (comparison, stencil.map(|stencil| bisect(probe, part, stencil)))
}

/// Follows the half that disagrees more, down to one component.
fn bisect<F: Scalar>(probe: &mut Probe<'_, F>, mut part: &Direction, stencil: Stencil) -> usize {
    while part.len() > 1 {
        let (low, high) = part.split_at(part.len() / 2);
        part = if probe.discrepancy(low, stencil) >= probe.discrepancy(high, stencil) {
            low
        } else {
            high
        };
    }
    part[0].0
}
