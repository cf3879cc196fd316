//! Seeded properties over mutated and generated declarations.

use crate::formula;
use fastrand::Rng;
use loss_formula::Formula;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::quote;

const SEEDS: [&str; 4] = [
    "/// Robust.\n pub Huber(pred, target) { /** Width. */ param delta = 1.0; require delta > 0;
        claim smooth, estimates(quantile(0.5), exp(pred)); let r = pred - target; curvature gradient / r;
        case pred = [1, 2], target = 0, weights = [1; 2] => value = 1.0, gradient = [1, 1] / 2;
        if abs(r) <= delta { 0.5 * r * r } else { delta * (r.abs() - 0.5 * delta) } }",
    "fn pick(row, at) { let all = log_softmax(row); all[at] } #[no_tests] #[cfg(unix)]
     pub(crate) Entropy(z: [_], k: usize) { case z = [[0, 1]], k = 1 => hessian = [[ln(2), 1]];
        -pick(z, k) + z[1] * mean(z).powi(-2) }",
    "Normal((m, s), y, seen: bool) { allow jump, domain; curvature (1, hessian);
        case m = 0, s = 1, y = 2, seen = true => gradient = (1, 2.123456e-3);
        if seen && !(y < 0) || m == s { hypot(m, s) } else if y > 1 { { let d = detach(m); d * PI } } else { 0 } }",
    "Boxes([a, b], [c, d]) { case a = 1, b = 2, c = 3, d = 4 => gradient = [1, 2]; min(b, d) - max(a, c) }",
];

fn all_trees(stream: TokenStream, pool: &mut Vec<TokenTree>) {
    for tree in stream {
        if let TokenTree::Group(group) = &tree {
            all_trees(group.stream(), pool);
        }
        pool.push(tree);
    }
}

/// Drops, doubles, replaces, wraps or follows about one token in `rarity`.
fn mutate(stream: TokenStream, pool: &[TokenTree], rarity: usize, rng: &mut Rng) -> TokenStream {
    let mut trees = Vec::new();
    for mut tree in stream {
        if let TokenTree::Group(group) = &tree {
            tree = Group::new(group.delimiter(), mutate(group.stream(), pool, rarity, rng)).into();
        }
        let other = pool[rng.usize(..pool.len())].clone();
        match rng.usize(..6 * rarity) {
            0 => {}
            1 => trees.extend([tree.clone(), tree]),
            2 => trees.push(other),
            3 => trees.extend([tree, other]),
            4 => trees.push(Group::new(Delimiter::None, tree.into()).into()),
            5 => break,
            _ => trees.push(tree),
        }
    }
    trees.into_iter().collect()
}

fn assert_round_trip(formula: &Formula) {
    assert_eq!(&crate::formula(&formula.source), formula);
}

#[test]
fn a_mutated_declaration_is_accepted_whole_or_refused_with_a_message() {
    let seeds = SEEDS.map(|seed| seed.parse::<TokenStream>().unwrap());
    let mut pool = Vec::new();
    all_trees(
        quote!(#(#seeds)* "text" 'c' 1e999 2x r#if self _ ^ ** :: .. & | % fn mut as () [] {}),
        &mut pool,
    );
    let mut rng = Rng::with_seed(1);
    let (mut accepted, mut refused) = (0, 0);
    for round in 0..4000 {
        let input = mutate(seeds[round % 4].clone(), &pool, [10, 60, 120][round % 3], &mut rng);
        let parsed = loss_formula::parse(input.clone());
        assert!(parsed.failed.is_empty() || !parsed.errors.is_empty(), "no message for {input}");
        for declared in &parsed.losses {
            let nodes = &declared.formula.nodes;
            assert!(
                nodes.iter().enumerate().all(|(id, node)| node.op.operands().all(|o| o.0 < id))
            );
            assert_eq!(declared.syntax.nodes.len(), nodes.len());
            assert_round_trip(&declared.formula);
        }
        accepted += parsed.losses.len();
        refused += parsed.failed.len();
    }
    assert!(accepted > 400 && refused > 400, "{accepted} accepted, {refused} refused");
}

/// A random expression whose operands are fragments, so that only the printer adds parentheses.
fn expression(depth: usize, rng: &mut Rng) -> Group {
    let choice = if depth == 0 { rng.usize(..4) } else { rng.usize(4..13) };
    let mut next = || expression(rng.usize(depth / 2..depth), rng);
    let tokens = match choice {
        0 => quote!(p),
        1 => quote!(y),
        2 => quote!(2.),
        3 => quote!(-0.5),
        _ => {
            let (a, b) = (next(), next());
            match choice {
                4 => quote!(#a + #b),
                5 => quote!(#a - #b),
                6 => quote!(#a * #b),
                7 => quote!(#a / #b),
                8 => quote!(-#a),
                9 => quote!(#a.max(#b)),
                10 => quote!(if #a < y || !(p == 1) { #b } else { p }),
                11 => quote!({ let y = #a; y - #b }),
                _ => quote!(twice(#a)),
            }
        }
    };
    Group::new(Delimiter::None, tokens)
}

#[test]
fn the_source_parses_back_to_the_same_formula() {
    SEEDS.iter().for_each(|seed| assert_round_trip(&formula(seed)));
    assert_round_trip(&formula("#[doc = \"/ a\\r*/\\n\\n\\t\\\"b\"] L(p) { p }"));
    let mut rng = Rng::with_seed(2);
    for _ in 0..500 {
        let body = expression(5, &mut rng);
        let parsed = loss_formula::parse(quote!(fn twice(x) { x + x } L(p, y) { p * #body }));
        assert_round_trip(&parsed.losses[0].formula);
    }
}
