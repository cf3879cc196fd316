//! A register for a pull request or a review.

use super::lines;
use crate::{Register, Stream};
use std::fmt;

/// Someone's text, safe in a heading, a paragraph or a table cell.
fn escape(text: &str) -> String {
    let escape_line = |line: String| {
        let line = line.trim();
        // At the start of a line, these would begin a list or a rule.
        let marker = line.find(|c: char| !c.is_ascii_digit()).filter(|&at| {
            let rest = &line[at..];
            rest.starts_with(['-', '+', '.', ')'])
                && !rest[1..].starts_with(|c: char| c.is_ascii_digit())
        });
        let mut escaped = String::with_capacity(line.len());
        for (at, c) in line.char_indices() {
            match c {
                '<' => escaped.push_str("&lt;"),
                '>' => escaped.push_str("&gt;"),
                '&' => escaped.push_str("&amp;"),
                '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => {
                    escaped.extend(['\\', c])
                }
                _ if marker == Some(at) => escaped.extend(['\\', c]),
                _ => escaped.push(c),
            }
        }
        escaped
    };
    lines(text).map(escape_line).collect::<Vec<_>>().join("<br>")
}

fn write_table(
    f: &mut fmt::Formatter<'_>,
    heads: &[&str],
    rows: impl IntoIterator<Item = Vec<String>>,
) -> fmt::Result {
    writeln!(f, "\n| {} |\n|{}", heads.join(" | "), "---|".repeat(heads.len()))?;
    rows.into_iter().try_for_each(|row| {
        writeln!(f, "| {} |", row.iter().map(|cell| escape(cell)).collect::<Vec<_>>().join(" | "))
    })
}

struct Markdown<'a>(&'a Register);

impl fmt::Display for Markdown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (register, run) = (self.0, self.0.run());
        writeln!(f, "# {}: {}\n\n{}", escape(&run.loss), register.headline(), register.standing())?;
        let streams = Stream::ALL.map(|stream| {
            let probes =
                [vec![register.tally(stream)], register.doubts(stream)].concat().join("\n");
            vec![stream.to_string(), register.verdict_of(stream).to_string(), probes]
        });
        write_table(f, &["Stream", "Verdict", "Probes"], streams)?;

        if !register.findings().is_empty() {
            writeln!(f, "\n## Findings")?;
        }
        for finding in register.findings() {
            writeln!(
                f,
                "\n### {}: {}\n\n{}",
                escape(&finding.id),
                escape(&finding.title()),
                escape(&finding.summary)
            )?;
            let rows = finding.evidence().into_iter().chain([("disposition", finding.decision())]);
            let heads = [finding.severity.to_string(), format!("{} stream", finding.stream)];
            write_table(
                f,
                &[&heads[0], &heads[1]],
                rows.map(|(label, value)| vec![label.into(), value]),
            )?;
        }

        writeln!(f, "\n## Declaration\n")?;
        if !run.docs.is_empty() {
            writeln!(f, "{}\n", escape(&run.docs))?;
        }
        // A code block cannot escape anything, and a tool that scans for tags would trip on the doc
        // comments. They are shown above. No run of backticks in the rest is as long as the fence.
        let code: Vec<String> =
            lines(&run.formula).filter(|line| !line.trim_start().starts_with("///")).collect();
        let longest =
            code.iter().flat_map(|line| line.split(|c| c != '`')).map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        writeln!(f, "{fence}text\n{}\n{fence}\n\n## Coverage", code.join("\n"))?;
        let checks = register.coverage().iter().map(|check| {
            let names = [check.stream.to_string(), check.check.clone()].into_iter();
            names
                .chain(check.counts().map(|count| count.to_string()))
                .chain([check.reasons.join("\n")])
                .collect()
        });
        write_table(
            f,
            &["Stream", "Check", "Passed", "Failed", "Inconclusive", "Skipped", "Reasons"],
            checks,
        )?;

        writeln!(f, "\n## Run")?;
        let tolerances = run
            .tolerances
            .iter()
            .map(|each| vec![format!("tolerance: {}", each.name), each.rule.clone()]);
        let facts =
            register.provenance().into_iter().map(|(label, value)| vec![label.into(), value]);
        write_table(f, &["Setting", "Value"], facts.chain(tolerances))
    }
}

impl Register {
    /// The register as GitHub-flavoured Markdown.
    pub fn to_markdown(&self) -> String {
        Markdown(self).to_string()
    }
}
