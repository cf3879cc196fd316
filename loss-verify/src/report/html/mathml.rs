//! Terms as MathML Core, which browsers typeset without scripts.

use super::term::Term;
use crate::report::{Figure, Plain};
use minijinja::HtmlEscape;
use std::f64::consts::{E, LN_2, PI};

/// How tightly a piece of notation holds together, the loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Cases,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Power,
    Atom,
}

const GREEK: [(&str, char); 20] = [
    ("alpha", 'α'),
    ("beta", 'β'),
    ("gamma", 'γ'),
    ("delta", 'δ'),
    ("epsilon", 'ε'),
    ("zeta", 'ζ'),
    ("eta", 'η'),
    ("theta", 'θ'),
    ("kappa", 'κ'),
    ("lambda", 'λ'),
    ("mu", 'μ'),
    ("nu", 'ν'),
    ("xi", 'ξ'),
    ("rho", 'ρ'),
    ("sigma", 'σ'),
    ("tau", 'τ'),
    ("phi", 'φ'),
    ("chi", 'χ'),
    ("psi", 'ψ'),
    ("omega", 'ω'),
];
const THIN: &str = r#"<mspace width="0.18em"/>"#;

fn token(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>", HtmlEscape(&Plain(text).to_string()))
}

/// `delta` as δ, and `x1` or `t_1` with a subscript.
pub(super) fn name(name: &str) -> String {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let (digits, stem) = (&name[stem.len()..], stem.trim_end_matches('_'));
    if !digits.is_empty() && !stem.is_empty() {
        return format!("<msub>{}<mn>{digits}</mn></msub>", self::name(stem));
    }
    match GREEK.iter().find(|(spelled, _)| *spelled == name) {
        Some((_, letter)) => format!("<mi>{letter}</mi>"),
        None => token("mi", name),
    }
}

pub(super) fn typeset(term: &Term) -> String {
    within(term, Binding::Cases)
}

/// The term, in brackets if it binds less tightly than this.
fn within(term: &Term, least: Binding) -> String {
    let (markup, binding) = notation(term);
    if binding < least { fenced('(', &markup, ')') } else { format!("<mrow>{markup}</mrow>") }
}

fn fenced(open: char, markup: &str, close: char) -> String {
    // Around a subscript or a square, a bracket that stretches looks too large.
    let stretchy = markup.contains("<mfrac>") || markup.contains("<mtable");
    let fence = |c| format!(r#"<mo stretchy="{stretchy}" lspace="0" rspace="0">{c}</mo>"#);
    format!("<mrow>{}{markup}{}</mrow>", fence(open), fence(close))
}

fn number(x: f64) -> (String, Binding) {
    if x < 0.0 {
        return (format!("<mo>−</mo>{}", number(-x).0), Binding::Sum);
    }
    let text = Figure::rounded(x, 10).to_string();
    match text.split_once('e') {
        _ if x == PI => ("<mi>π</mi>".into(), Binding::Atom),
        _ if x == E => ("<mi>e</mi>".into(), Binding::Atom),
        _ if x == LN_2 => (format!("<mi>ln</mi>{THIN}<mn>2</mn>"), Binding::Product),
        _ if x == f64::INFINITY => ("<mn>∞</mn>".into(), Binding::Atom),
        _ if x == 0.5 => ("<mn>½</mn>".into(), Binding::Atom),
        Some((digits, exponent)) => {
            let factor =
                if digits == "1" { String::new() } else { format!("<mn>{digits}</mn><mo>×</mo>") };
            (
                format!("{factor}<msup><mn>10</mn><mn>{}</mn></msup>", exponent.replace('-', "−")),
                Binding::Product,
            )
        }
        None => (token("mn", &text), Binding::Atom),
    }
}

fn notation(term: &Term) -> (String, Binding) {
    match term {
        Term::Number(x) => number(*x),
        Term::Name(text) => match text.as_str() {
            "PI" => number(PI),
            "E" => number(E),
            "LN_2" => number(LN_2),
            "INFINITY" => number(f64::INFINITY),
            _ => (name(text), Binding::Atom),
        },
        Term::Apply(operator, operands) => {
            operation(operator, operands).unwrap_or_else(|| function(operator, operands))
        }
        Term::Cases(cases, otherwise) => {
            let row = |result, condition: String| {
                format!("<mtr><mtd>{}</mtd><mtd>{condition}</mtd></mtr>", typeset(result))
            };
            let rows = cases.iter().map(|(condition, result)| {
                row(result, format!("<mtext>if&#160;</mtext>{}", typeset(condition)))
            });
            let rows: String =
                rows.chain([row(otherwise, "<mtext>otherwise</mtext>".into())]).collect();
            (format!(r#"<mo>{{</mo><mtable class="cases">{rows}</mtable>"#), Binding::Cases)
        }
    }
}

fn operation(operator: &str, operands: &[Term]) -> Option<(String, Binding)> {
    use Binding::{And, Atom, Comparison, Or, Power, Product, Sum};
    let infix = |a, sign: &str, b, binding, right| {
        (format!("{}{sign}{}", within(a, binding), within(b, right)), binding)
    };
    let word = |word| format!("<mtext>&#160;{word}&#160;</mtext>");
    Some(match (operator, operands) {
        ("-", [a]) => (format!("<mo>−</mo>{}", within(a, Product)), Sum),
        ("!", [a]) => (format!("<mo>¬</mo>{}", within(a, Atom)), Power),
        ("+", [a, b]) => infix(a, "<mo>+</mo>", b, Sum, Product),
        ("-", [a, b]) => infix(a, "<mo>−</mo>", b, Sum, Product),
        ("*", [a, b]) => product(a, b),
        ("/", [a, b]) => (format!("<mfrac>{}{}</mfrac>", typeset(a), typeset(b)), Power),
        ("&&", [a, b]) => infix(a, &word("and"), b, And, And),
        ("||", [a, b]) => infix(a, &word("or"), b, Or, Or),
        ("[]", [row, index]) => {
            (format!("<msub>{}{}</msub>", within(row, Atom), typeset(index)), Atom)
        }
        (_, [a, b]) => {
            let signs =
                [("<", "&lt;"), ("<=", "≤"), (">", "&gt;"), (">=", "≥"), ("==", "="), ("!=", "≠")];
            let (_, sign) = signs.into_iter().find(|(spelled, _)| *spelled == operator)?;
            (format!("{}<mo>{sign}</mo>{}", within(a, Sum), within(b, Sum)), Comparison)
        }
        _ => return None,
    })
}

fn product(a: &Term, b: &Term) -> (String, Binding) {
    // `r * r` and `0.5 * r * r` are how code spells a square.
    let square = || Term::Apply("powi".into(), vec![b.clone(), Term::Number(2.0)]);
    match a {
        _ if a == b => return notation(&square()),
        Term::Apply(operator, factors) if operator == "*" && factors.last() == Some(b) => {
            return product(&factors[0], &square());
        }
        _ => {}
    }
    let (left, binding) = match a {
        // -a b needs no brackets, but holds together only as a sum does.
        Term::Number(_) => number_or_negation(a),
        Term::Apply(operator, operands)
            if operator == "-" && operands.len() == 1 || operator == "*" =>
        {
            number_or_negation(a)
        }
        _ => (within(a, Binding::Product), Binding::Product),
    };
    let right = within(b, Binding::Product);
    let starts_with_digit = right.find("<mn>").is_some_and(|digit| {
        right.find("<mi>").into_iter().chain(right.find("<mo")).all(|other| digit < other)
    });
    let is_word = |term: &Term| matches!(term, Term::Name(text) if name(text).chars().count() > "<mi>x</mi>".len());
    let sign = if starts_with_digit || is_word(a) || is_word(b) { "<mo>⋅</mo>" } else { THIN };
    (format!("{left}{sign}{right}"), binding)
}

fn number_or_negation(term: &Term) -> (String, Binding) {
    let (markup, binding) = notation(term);
    (
        format!("<mrow>{markup}</mrow>"),
        if binding == Binding::Sum { binding } else { Binding::Product },
    )
}

fn function(function: &str, operands: &[Term]) -> (String, Binding) {
    use Binding::{Atom, Power};
    let call = |head: &str, inside: String| (format!("{head}{}", fenced('(', &inside, ')')), Power);
    let power =
        |base: &Term, exponent: String| format!("<msup>{}{exponent}</msup>", within(base, Atom));
    let all = || operands.iter().map(typeset).collect::<Vec<_>>().join("<mo>,</mo>");
    let upright = |letter: &str| format!(r#"<mi mathvariant="normal">{letter}</mi>"#);
    match (function, operands) {
        ("abs", [x]) => (fenced('|', &typeset(x), '|'), Atom),
        ("norm", [x]) => (fenced('‖', &typeset(x), '‖'), Atom),
        ("dot", [_, _]) => (fenced('⟨', &all(), '⟩'), Atom),
        ("sqrt", [x]) => (format!("<msqrt>{}</msqrt>", typeset(x)), Power),
        ("powi" | "powf", [x, n]) => (power(x, typeset(n)), Power),
        ("sum", [x]) => call(r#"<mo largeop="false" lspace="0" rspace="0">∑</mo>"#, typeset(x)),
        ("signum", [_]) => call("<mi>sgn</mi>", all()),
        ("normal_cdf", [_]) => call(&upright("Φ"), all()),
        ("ln_gamma", [_]) => call(&format!("<mi>ln</mi>{THIN}{}", upright("Γ")), all()),
        ("normal_pdf", [_]) => call(&upright("φ"), all()),
        ("trigamma", [_]) => call(&upright("ψ′"), all()),
        ("digamma", [_]) => call(&upright("ψ"), all()),
        _ => call(&token("mi", function), all()),
    }
}
