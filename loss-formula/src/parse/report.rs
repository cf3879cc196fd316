//! Collects errors and warnings, each once, in the order of the source.

use crate::Location;
use proc_macro2::Span;
use std::collections::BTreeSet;

/// A run of tokens, by their numbers. Unlike spans, these can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    start: u32,
    end: u32,
}

impl Site {
    pub fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end }
    }

    pub fn last_token(self) -> Self {
        Self { start: self.end, end: self.end }
    }
}

/// Where a stage returns `None`, the cause is already in here, and later stages stay silent.
#[derive(Default)]
pub struct Report {
    spans: Vec<Span>,
    errors: BTreeSet<(Site, String)>,
    warnings: BTreeSet<(Site, String)>,
    raised: usize,
}

impl Report {
    /// Numbers the next token.
    pub fn site(&mut self, span: Span) -> Site {
        let number = self.spans.len() as u32;
        self.spans.push(span);
        Site { start: number, end: number }
    }

    pub fn location(&self, site: Site) -> Location {
        Location { start: self.spans[site.start as usize], end: self.spans[site.end as usize] }
    }

    pub fn error(&mut self, site: Site, message: impl Into<String>) {
        self.raised += 1;
        self.errors.insert((site, message.into()));
    }

    /// Reports an error and gives up on the construct.
    pub fn refuse<T>(&mut self, site: Site, message: impl Into<String>) -> Option<T> {
        self.error(site, message);
        None
    }

    pub fn warn(&mut self, site: Site, message: String) {
        self.warnings.insert((site, message));
    }

    /// How many errors were raised, repeats included: a helper's fails every loss that calls it.
    pub fn raised(&self) -> usize {
        self.raised
    }

    pub fn errors(&self) -> Vec<syn::Error> {
        self.errors.iter().map(|(site, message)| self.location(*site).error(message)).collect()
    }

    pub fn warnings(&self) -> Vec<(Span, String)> {
        self.warnings
            .iter()
            .map(|(site, text)| (self.location(*site).start, text.clone()))
            .collect()
    }
}

/// `1 argument`, `2 arguments`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
