//! A register as text, Markdown and HTML. This file holds what all three say; each says it its way.

#[cfg(feature = "html")]
mod html;
mod markdown;
mod text;

use crate::{Column, Coverage, Finding, Parameter, Register, Severity, Stream, Verdict};
use std::fmt::{self, Write};

/// How many numbers of a list are shown. The JSON has them all.
const MOST_NUMBERS: usize = 12;

/// A number in its shortest form, with an exponent if it is very large or small.
pub(crate) struct Figure(f64);

impl Figure {
    pub(crate) fn rounded(x: f64, digits: usize) -> Self {
        Self(format!("{x:.*e}", digits - 1).parse().unwrap_or(x))
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == 0.0 || (1e-4..1e7).contains(&self.0.abs()) {
            write!(f, "{}", self.0)
        } else {
            write!(f, "{:e}", self.0)
        }
    }
}

/// Whether a character could move the cursor, start a terminal escape or reorder a line.
pub(crate) fn steers(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line of someone's text, with a Rust escape for each character that [`steers`].
pub(crate) struct Plain<'a>(pub &'a str);

impl fmt::Display for Plain<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| {
            if steers(c) { write!(f, "{}", c.escape_default()) } else { f.write_char(c) }
        })
    }
}

/// Someone's text, line by line.
fn lines(text: &str) -> impl Iterator<Item = String> {
    text.lines().map(|line| Plain(&line.replace('\t', "    ")).to_string())
}

fn list(items: impl ExactSizeIterator<Item = String>) -> String {
    let count = items.len();
    let shown = items.take(MOST_NUMBERS).collect::<Vec<_>>().join(", ");
    if count > MOST_NUMBERS {
        format!("[{shown}, … {count} in all]")
    } else {
        format!("[{shown}]")
    }
}

fn numbers(values: &[f64]) -> String {
    list(values.iter().map(|&value| Figure(value).to_string()))
}

fn results(values: &[f64]) -> String {
    if let [value] = values { Figure(*value).to_string() } else { numbers(values) }
}

fn column(column: &Column) -> String {
    match column.row_len {
        Some(len) if len > 0 => {
            format!("{} = {}", column.name, list(column.values.chunks(len).map(numbers)))
        }
        _ => format!("{} = {}", column.name, numbers(&column.values)),
    }
}

fn assignments(parameters: &[Parameter]) -> String {
    let each = parameters
        .iter()
        .map(|parameter| format!("{} = {}", parameter.name, Figure(parameter.value)));
    each.collect::<Vec<_>>().join(", ")
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Labelled values. Those with nothing to say are left out.
type Facts = Vec<(&'static str, String)>;

fn facts<const N: usize>(all: [(&'static str, String); N]) -> Facts {
    all.into_iter().filter(|(_, value)| !value.is_empty()).collect()
}

impl Finding {
    fn title(&self) -> String {
        if self.subject.is_empty() {
            self.cause.to_string()
        } else {
            format!("{}: {}", self.cause, self.subject)
        }
    }

    fn evidence(&self) -> Facts {
        let unless_empty =
            |values: &[f64]| if values.is_empty() { String::new() } else { results(values) };
        let call = self.quantity.map(|quantity| quantity.to_string()).into_iter();
        let call: Vec<_> =
            call.chain(self.precision.map(|precision| precision.to_string())).collect();
        facts([
            ("call", call.join(" in ")),
            ("parameters", assignments(&self.parameters)),
            ("inputs", self.inputs.iter().map(column).collect::<Vec<_>>().join(", ")),
            ("observed", unless_empty(&self.observed)),
            ("expected", unless_empty(&self.expected)),
            (
                "factor",
                self.factor
                    .map(|factor| Figure::rounded(factor, 7).to_string())
                    .unwrap_or_default(),
            ),
            ("seen in", counted(self.occurrences, "probe")),
        ])
    }

    fn decision(&self) -> String {
        self.disposition
            .as_ref()
            .map_or("open".into(), |disposition| format!("{disposition}: {}", disposition.note()))
    }
}

impl Coverage {
    fn counts(&self) -> [u64; 4] {
        [self.passed, self.failed, self.inconclusive, self.skipped]
    }
}

impl Register {
    fn headline(&self) -> &'static str {
        match self.verdict() {
            Verdict::Pass => "passed",
            Verdict::Inconclusive => "inconclusive",
            Verdict::Fail => "failed",
        }
    }

    /// The findings, and whether anything is left to decide.
    fn standing(&self) -> String {
        let findings = self.findings();
        let open = findings.iter().filter(|finding| finding.disposition.is_none()).count();
        let count = counted(findings.len() as u64, "finding");
        let found = match open {
            _ if findings.is_empty() => "No findings".into(),
            _ if findings.iter().all(|finding| finding.severity == Severity::Minor) => {
                format!("{count}, none above minor")
            }
            0 if findings.len() == 1 => format!("{count}, with a disposition"),
            0 => format!("{count}, each with a disposition"),
            _ => format!("{count}, {open} without a disposition"),
        };
        format!(
            "{found}. The register is {}.",
            if self.is_complete() { "complete" } else { "not complete" }
        )
    }

    fn checks_in(&self, stream: Stream) -> impl Iterator<Item = &Coverage> {
        self.coverage().iter().filter(move |coverage| coverage.stream == stream)
    }

    /// How a stream's probes came out.
    fn tally(&self, stream: Stream) -> String {
        let total = |kind: usize| {
            self.checks_in(stream)
                .fold(0, |sum: u64, check| sum.saturating_add(check.counts()[kind]))
        };
        let kinds = ["passed", "failed", "inconclusive", "skipped"].into_iter().enumerate();
        let parts: Vec<_> = kinds
            .filter(|&(kind, _)| total(kind) > 0)
            .map(|(kind, name)| format!("{} {name}", total(kind)))
            .collect();
        if parts.is_empty() { "nothing was checked".into() } else { parts.join(", ") }
    }

    /// Why a stream is not a pass, other than its findings.
    fn doubts(&self, stream: Stream) -> Vec<String> {
        let is_blank = self.checks_in(stream).all(|check| check.passed == 0 && check.failed == 0);
        let checks = self.checks_in(stream).filter(|check| check.inconclusive > 0 || is_blank);
        checks.map(|check| format!("{}: {}", check.check, check.reasons.join("; "))).collect()
    }

    fn provenance(&self) -> Facts {
        let run = self.run();
        let names: Vec<&str> =
            run.parameters.iter().map(|parameter| parameter.name.as_str()).collect();
        let sets = run.parameter_sets.iter().filter(|set| !set.is_empty());
        let sets: Vec<String> = sets.map(|set| results(set)).collect();
        facts([
            ("code", run.code.clone()),
            ("parameters", assignments(&run.parameters)),
            (
                "probed at",
                if sets.is_empty() {
                    String::new()
                } else {
                    format!("{} = {}", names.join(", "), sets.join("; "))
                },
            ),
            ("loss-verify", run.crate_version.clone()),
            ("seed", run.seed.to_string()),
            ("instruction set", run.instruction_set.clone()),
        ])
    }
}
