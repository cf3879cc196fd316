//! Seeded random declarations, as trees that can be shrunk.

use fastrand::Rng;

/// What an expression is known to be, whatever the inputs.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Real,
    Positive,
    /// Between 0 and 1.
    Unit,
    Condition,
    /// Exact on a grid of inputs, so that the boundaries built on it are hit exactly.
    Line,
    /// A literal, a parameter or data.
    Level,
    /// A row of reals.
    Row,
}

use Kind::{Condition as C, Level as K, Line as L, Positive as P, Real as R, Row as W, Unit as U};

/// A form with the kinds of its holes `$0`, `$1`, …
type Form = (&'static str, &'static [Kind]);

const ARITHMETIC: &[Form] = &[
    ("($0 + $1)", &[R, R]),
    ("($0 - $1)", &[R, R]),
    ("($0 * $1)", &[R, R]),
    ("($0 * $1)", &[K, R]),
    ("($0 * $1 + $2 * $3)", &[K, R, K, R]),
    ("($0 / $1)", &[R, P]),
    ("($0 / $1)", &[R, R]),
    ("(-$0)", &[R]),
    ("($0 * $0)", &[R]),
    ("powi($0, 2)", &[R]),
    ("powi($0, 3)", &[R]),
    ("powi($0, -2)", &[P]),
    ("powi($0, 5)", &[L]),
    ("$0", &[P]),
    ("$0", &[U]),
];

const PIECES: &[Form] = &[
    ("abs($0)", &[L]),
    ("abs($0)", &[R]),
    ("max($0, $1)", &[L, K]),
    ("max($0, $1)", &[R, R]),
    ("min($0, $1)", &[L, L]),
    ("min($0, $1)", &[R, R]),
    ("clamp($0, -1, 1)", &[R]),
    ("clamp($0, -a, a)", &[L]),
    ("(signum($0) * $1)", &[L, R]),
    ("(if $0 { $1 } else { $2 })", &[C, R, R]),
    ("(if $0 { $1 } else { $2 })", &[C, R, R]),
    ("(if $0 { $1 } else if $2 { $3 } else { $4 })", &[C, R, C, L, R]),
    ("(if abs($0) <= a { 0.5 * $0 * $0 } else { a * (abs($0) - 0.5 * a) })", &[L]),
    ("(if $0 > 0 { $1 * $0 } else { $2 * $0 })", &[L, K, K]),
    ("(if $0 >= 0 { $1 * $0 } else { $2 * $0 })", &[L, R, R]),
    ("(if $0 == 0 { 0 } else { $0 * $1 })", &[L, R]),
    ("(if $0 > 1 { 2 * sqrt($0) - 1.5 } else { $0 * $0 / 2 })", &[L]),
    ("(max($0, 0) - $0 * t + ln_1p(exp(-abs($0))))", &[L]),
    ("(max($0, 0) - 0.5 * abs($0) + $1)", &[L, R]),
    ("max(tau * $0, (tau - 1) * $0)", &[R]),
    ("powi(max(0, 1 - $0), 2)", &[L]),
    ("powf(abs($0), 2.5)", &[L]),
    ("(abs(abs($0) - $1) - abs($0 - $1))", &[L, K]),
];

const FUNCTIONS: &[Form] = &[
    ("exp_m1($0)", &[L]),
    ("ln($0)", &[P]),
    ("ln($0)", &[U]),
    ("ln($0)", &[R]),
    ("ln_1p($0)", &[P]),
    ("ln_1p($0)", &[R]),
    ("sqrt($0)", &[R]),
    ("powf($0, $1)", &[R, K]),
    ("hypot($0, $1)", &[R, R]),
    ("sinh($0)", &[L]),
    ("tanh($0)", &[R]),
    ("atan($0)", &[R]),
    ("sin($0)", &[R]),
    ("cos($0)", &[R]),
    ("erf($0)", &[R]),
    ("ln_gamma($0)", &[P]),
    ("(detach($0) * $1)", &[R, R]),
];

const TEXTBOOK: &[Form] = &[
    ("ln($0 * $1)", &[P, P]),
    ("ln($0 * $1)", &[R, R]),
    ("ln($0 / $1)", &[P, P]),
    ("ln(powf($0, $1))", &[P, K]),
    ("ln(powi($0, 2))", &[R]),
    ("ln(cosh($0))", &[R]),
    ("ln(1 + $0)", &[P]),
    ("ln(1 + exp($0))", &[R]),
    ("ln(exp($0) + exp($1))", &[R, R]),
    ("ln(1 - $0)", &[U]),
    ("ln(1 - exp(-$0))", &[P]),
    ("ln(exp($0) - 1)", &[P]),
    ("exp(ln($0))", &[R]),
    ("(exp($0) - 1)", &[R]),
    ("(exp($0) - $0 - 1)", &[L]),
    ("(sqrt(1 + $0) - 1)", &[P]),
    ("(sqrt(1 + $0 * $0) - 1)", &[R]),
    ("sqrt($0 * $0 + $1 * $1)", &[R, R]),
    ("($0 / exp($1))", &[R, R]),
    ("(-t * ln($0) - (1 - t) * ln(1 - $0))", &[U]),
    ("(-powf(1 - $0, a) * ln($0))", &[U]),
    ("(t * ln(t / $0))", &[P]),
    ("(t * (ln(t) - $0))", &[R]),
    ("ln(normal_cdf($0 + $1) - normal_cdf($0))", &[L, P]),
    ("(ln_gamma($0 + s) - ln_gamma($0))", &[P]),
];

const REDUCTIONS: &[Form] = &[
    ("sum($0)", &[W]),
    ("mean($0)", &[W]),
    ("dot($0, $1)", &[W, W]),
    ("norm($0)", &[W]),
    ("sqrt(sum($0 * $0))", &[W]),
    ("row_max($0)", &[W]),
    ("logsumexp($0)", &[W]),
    ("ln(sum(exp($0)))", &[W]),
    ("$0[label]", &[W]),
    ("$0[0]", &[W]),
    ("(logsumexp($0) - $0[label])", &[W]),
    ("ln(softmax($0)[label])", &[W]),
    ("(-sum(v * log_softmax($0)))", &[W]),
    ("sum(softmax($0) * log_softmax($0))", &[W]),
    ("sum(v * (ln(v) - ln(softmax($0))))", &[W]),
    ("(sum($0) / len(z))", &[W]),
];

const ROWS: &[Form] = &[
    ("z", &[]),
    ("z", &[]),
    ("(z - w)", &[]),
    ("(z / a)", &[]),
    ("($0 * $1)", &[W, R]),
    ("($0 + $1)", &[W, R]),
    ("($0 * v)", &[W]),
    ("softmax($0)", &[W]),
    ("log_softmax($0)", &[W]),
    ("abs($0)", &[W]),
    ("max(0, 1 + $0 - $0[label])", &[W]),
    ("(if z > $0 { $1 } else { $2 })", &[K, R, R]),
    ("(exp($0) / sum(exp($0)))", &[W]),
];

const POSITIVES: &[Form] = &[
    ("exp($0)", &[L]),
    ("exp($0)", &[R]),
    ("cosh($0)", &[L]),
    ("softplus($0)", &[R]),
    ("erfc($0)", &[L]),
    ("(1 + $0 * $0)", &[R]),
    ("(abs($0) + $1)", &[R, P]),
    ("max($0, 0.25)", &[R]),
    ("($0 + $1)", &[P, P]),
    ("($0 * $1)", &[P, P]),
    ("($0 / $1)", &[P, P]),
    ("sqrt($0)", &[P]),
    ("powf($0, $1)", &[P, K]),
    ("powf($0, $1)", &[P, L]),
    ("hypot($0, $1)", &[R, P]),
    ("(if $0 { $1 } else { $2 })", &[C, P, P]),
];

const UNITS: &[Form] = &[
    ("sigmoid($0)", &[R]),
    ("sigmoid($0)", &[L]),
    ("(1 / (1 + exp(-$0)))", &[R]),
    ("(exp($0) / (1 + exp($0)))", &[L]),
    ("normal_cdf($0)", &[L]),
    ("(0.5 * (1 + erf($0)))", &[L]),
    ("(1 - $0)", &[U]),
    ("($0 * $1)", &[U, U]),
    ("(t * $0 + (1 - t) * (1 - $0))", &[U]),
    ("(tau + (1 - tau) * $0)", &[U]),
    ("($0 / ($0 + $1))", &[P, P]),
    ("exp(-$0)", &[P]),
    ("powf($0, a)", &[U]),
    ("clamp($0, 0.25, 0.75)", &[U]),
    ("(if $0 { $1 } else { 1 - $1 })", &[C, U]),
];

const CONDITIONS: &[Form] = &[
    ("$0 < $1", &[L, K]),
    ("$0 <= $1", &[L, K]),
    ("$0 > $1", &[L, L]),
    ("$0 >= $1", &[L, K]),
    ("$0 == $1", &[L, K]),
    ("$0 != $1", &[L, K]),
    ("abs($0) <= $1", &[L, P]),
    ("$0 < $1", &[R, R]),
    ("$0 >= 0.5", &[U]),
    ("($0 && $1)", &[C, C]),
    ("($0 || $1)", &[C, C]),
    ("!($0)", &[C]),
    ("flag", &[]),
    ("y > b", &[]),
];

const LINES: &[&str] = &[
    "#",
    "#",
    "(# - y)",
    "(# - y)",
    "(y - #)",
    "(# * y)",
    "(2 * # - 1)",
    "((# - y) / a)",
    "(# + b)",
];
const LEVELS: &[&str] =
    &["0", "0", "1", "(-1)", "2", "0.5", "0.3", "a", "b", "tau", "y", "t", "(1 - t)"];

/// The predictions that a declaration may use.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    One,
    Pair,
    Fixed,
    Row,
    RowAndOne,
}

#[derive(Clone, Debug)]
struct Tree {
    kind: Kind,
    form: String,
    holes: Vec<Tree>,
}

/// A random loss.
#[derive(Clone, Debug)]
pub struct Declaration {
    shape: Shape,
    body: Tree,
}

struct Grower {
    random: Rng,
    shape: Shape,
}

impl Grower {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.random.usize(..options.len())]
    }

    fn prediction(&mut self, in_row: bool) -> &'static str {
        self.pick(match (self.shape, in_row) {
            (Shape::One, _) => &["p"],
            (Shape::Pair | Shape::Fixed, _) => &["p", "p", "q", "q", "(p - q)"],
            (Shape::Row, true) => &["z"],
            (Shape::Row, false) => &["z[label]", "sum(z)"],
            (Shape::RowAndOne, true) => &["z", "z", "p"],
            (Shape::RowAndOne, false) => &["p"],
        })
    }

    fn grow(&mut self, kind: Kind, depth: usize, in_row: bool) -> Tree {
        let leaf = |form: &str| Tree { kind, form: form.to_owned(), holes: Vec::new() };
        let has_rows = matches!(self.shape, Shape::Row | Shape::RowAndOne);
        let (form, holes) = match (kind, depth) {
            (K, _) => return leaf(self.pick(LEVELS)),
            (L, _) | (R, 0) => {
                return leaf(&self.pick(LINES).replace('#', self.prediction(in_row)));
            }
            (P, 0) => {
                return leaf(
                    &self.pick(&["a", "s", "2", "exp(#)"]).replace('#', self.prediction(in_row)),
                );
            }
            (U, 0) => self.pick(&UNITS[..6]),
            (C, 0) => self.pick(&CONDITIONS[..6]),
            (W, 0) => self.pick(&ROWS[..4]),
            (R, _) if has_rows && self.random.u8(..10) < if in_row { 1 } else { 6 } => {
                self.pick(REDUCTIONS)
            }
            (R, _) => {
                let group =
                    self.pick(&[ARITHMETIC, ARITHMETIC, PIECES, PIECES, FUNCTIONS, TEXTBOOK]);
                self.pick(group)
            }
            (U, _) if has_rows && self.random.u8(..3) == 0 => ("softmax($0)[label]", &[W][..]),
            (P, _) => self.pick(POSITIVES),
            (U, _) => self.pick(UNITS),
            (C, _) => self.pick(CONDITIONS),
            (W, _) => self.pick(ROWS),
        };
        let holes = holes.iter().map(|&hole| {
            let depth = depth.saturating_sub(1 + usize::from(self.random.u8(..3) == 0));
            self.grow(hole, depth, in_row || hole == W)
        });
        Tree { kind, form: form.to_owned(), holes: holes.collect() }
    }
}

impl Tree {
    fn text(&self) -> String {
        let holes = self.holes.iter().enumerate();
        holes
            .fold(self.form.clone(), |text, (i, hole)| text.replace(&format!("${i}"), &hole.text()))
    }

    /// Every tree that has one part replaced by a simpler one of its kind.
    fn simpler(&self) -> Vec<Self> {
        let leaves: &[&str] = match self.kind {
            R | L => &["1", "p", "z", "q"],
            K | P => &["1"],
            U => &["0.5"],
            C => &["flag"],
            W => &["z"],
        };
        let is_simple = self.holes.is_empty() && self.form.len() <= leaves[0].len().max(1)
            || leaves.contains(&&*self.form);
        let leaves = leaves.iter().filter(|_| !is_simple);
        let mut trees: Vec<Self> = leaves
            .map(|form| Self { kind: self.kind, form: (*form).to_owned(), holes: Vec::new() })
            .collect();
        let stands_in = |hole: &&Self| hole.kind == self.kind || (self.kind == R && hole.kind != C);
        trees.extend(self.holes.iter().filter(stands_in).cloned());
        for (i, hole) in self.holes.iter().enumerate() {
            trees.extend(hole.simpler().into_iter().map(|simpler| {
                let mut tree = self.clone();
                tree.holes[i] = simpler;
                tree
            }));
        }
        trees
    }
}

impl Declaration {
    pub fn random(seed: u64) -> Self {
        use Shape::{Fixed, One, Pair, Row, RowAndOne};
        let mut grower = Grower { random: Rng::with_seed(seed), shape: One };
        grower.shape = grower.pick(&[One, One, One, One, One, Pair, Fixed, Row, Row, RowAndOne]);
        let depth = grower.pick(&[1, 2, 2, 3, 3]);
        let (form, holes) = grower.pick(PIECES);
        let body = if grower.random.bool() {
            grower.grow(R, depth + 1, false)
        } else {
            let holes = holes.iter().map(|&hole| grower.grow(hole, depth, false)).collect();
            Tree { kind: R, form: form.to_owned(), holes }
        };
        Self { shape: grower.shape, body }
    }

    pub fn simpler(&self) -> impl Iterator<Item = Self> {
        self.body.simpler().into_iter().map(|body| Self { shape: self.shape, body })
    }

    /// The declaration, with only the arguments and parameters that its body names.
    pub fn text(&self, name: &str) -> String {
        let body = self.body.text();
        let is_used = |name: &str| {
            body.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name)
        };
        let used = |items: &[(&str, &'static str)]| -> Vec<&str> {
            items.iter().filter(|(name, _)| is_used(name)).map(|(_, text)| *text).collect()
        };
        let predictions = match (&used(&[("z", "z: [_]"), ("p", "p"), ("q", "q")])[..], self.shape)
        {
            (["p", "q"], Shape::Fixed) => "[p, q]".to_owned(),
            ([one], _) => (*one).to_owned(),
            (several, _) => format!("({})", several.join(", ")),
        };
        let data = used(&[
            ("y", ", y"),
            ("s", ", s"),
            ("t", ", t"),
            ("w", ", w: [_]"),
            ("v", ", v: [_]"),
            ("flag", ", flag: bool"),
            ("label", ", label: usize"),
        ]);
        let statements = used(&[
            ("a", "param a = 1.0; require a > 0; "),
            ("b", "param b = 0.5; "),
            ("tau", "param tau = 0.25; require tau > 0 && tau < 1; "),
            ("s", "require s > 0; "),
            ("t", "require t >= 0 && t <= 1; "),
            ("v", "require v >= 0 && v <= 1; "),
        ]);
        let (data, statements) = (data.concat(), statements.concat());
        format!(
            "{name}({predictions}{data}) {{ {statements}allow jump; allow domain; allow clamp; {body} }}"
        )
    }
}
