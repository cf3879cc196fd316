//! A register for the terminal.

use super::{Plain, lines};
use crate::{Finding, Register, Stream};
use std::fmt;

/// Later lines of a value are indented, so that they cannot pass for the report's own.
fn write_fact(f: &mut fmt::Formatter<'_>, label: &str, value: &str) -> fmt::Result {
    let mut label = Plain(label).to_string();
    lines(value).try_for_each(|line| write!(f, "\n  {:<16} {line}", std::mem::take(&mut label)))
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} [{}, {}] {}",
            Plain(&self.id),
            self.severity,
            self.stream,
            Plain(&self.title())
        )?;
        lines(&self.summary).try_for_each(|line| write!(f, "\n  {line}"))?;
        self.evidence().iter().try_for_each(|(label, value)| write_fact(f, label, value))?;
        write_fact(f, "disposition", &self.decision())
    }
}

/// The verdict, the findings and the run. `{:#}` adds the declaration and every check.
impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}. {}", Plain(&self.run().loss), self.headline(), self.standing())?;
        for stream in Stream::ALL {
            write_fact(
                f,
                &stream.to_string(),
                &format!("{:<13} {}", self.verdict_of(stream), self.tally(stream)),
            )?;
            self.doubts(stream).iter().try_for_each(|doubt| write_fact(f, "", doubt))?;
        }
        self.findings().iter().try_for_each(|finding| write!(f, "\n\n{finding}"))?;
        f.write_str("\n\nRun")?;
        self.provenance().iter().try_for_each(|(label, value)| write_fact(f, label, value))?;
        for tolerance in &self.run().tolerances {
            write_fact(f, "tolerance", &format!("{}: {}", tolerance.name, tolerance.rule))?;
        }
        if f.alternate() {
            f.write_str("\n\nDeclaration")?;
            lines(&self.run().formula).try_for_each(|line| write!(f, "\n  {line}"))?;
            f.write_str("\n\nCoverage            passed  failed  inconclusive  skipped")?;
            for check in self.coverage() {
                let [passed, failed, inconclusive, skipped] = check.counts();
                let counts = format!("{passed:>7} {failed:>7} {inconclusive:>13} {skipped:>8}");
                write_fact(
                    f,
                    &check.stream.to_string(),
                    &format!("{counts}  {}", Plain(&check.check)),
                )?;
            }
        }
        Ok(())
    }
}
