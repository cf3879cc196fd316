//! Tokens, bounded in number and depth before anything recurses into them.

use super::limits;
use super::report::{Report, Site};
use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

/// The operators of more than one character that the language has, or has a message for.
const COMPOUND: &[&str] =
    &["<=", ">=", "==", "!=", "&&", "||", "=>", "->", "**", "::", "..", "+=", "-=", "*=", "/="];

pub struct Token {
    /// As written, with any `r#`. For a group, its opening bracket.
    pub text: String,
    pub tree: TokenTree,
    /// What a group holds.
    pub inner: Vec<Token>,
    pub site: Site,
    /// Whether this is a group past a limit, which has been reported and left empty.
    pub refused: bool,
}

impl Token {
    pub fn is_word(&self) -> bool {
        matches!(self.tree, TokenTree::Ident(_))
    }

    /// Whether this is the invisible group that `macro_rules!` puts around a fragment.
    pub fn is_fragment(&self) -> bool {
        self.text.is_empty()
    }

    pub fn contents(&self) -> Cursor<'_> {
        Cursor::new(&self.inner, self.site.last_token())
    }
}

/// Reads the input of one `loss!`.
pub fn read(stream: TokenStream, report: &mut Report) -> Vec<Token> {
    let mut tokens = Vec::new();
    Reader { report, left: 0 }.stream(stream, 0, &mut tokens);
    tokens
}

struct Reader<'r> {
    report: &'r mut Report,
    left: usize,
}

impl Reader<'_> {
    fn stream(&mut self, stream: TokenStream, depth: usize, tokens: &mut Vec<Token>) -> Option<()> {
        for tree in stream {
            if depth == 0 {
                self.left = limits::TOKENS;
            }
            let site = self.report.site(match &tree {
                TokenTree::Group(group) => group.span_open(),
                other => other.span(),
            });
            if self.left == 0 || depth > limits::NESTING {
                return self.report.refuse(site, past_limit(self.left == 0));
            }
            self.left -= 1;
            let TokenTree::Group(group) = &tree else {
                push_leaf(tree, site, tokens);
                continue;
            };
            let mut inner = Vec::new();
            let refused = self.stream(group.stream(), depth + 1, &mut inner).is_none();
            if refused && depth > 0 {
                return None;
            } else if refused {
                inner.clear();
            }
            let site = site.to(self.report.site(group.span_close()));
            let text = match group.delimiter() {
                Delimiter::Parenthesis => "(",
                Delimiter::Bracket => "[",
                Delimiter::Brace => "{",
                // Only an expression of several tokens needs to be held together.
                Delimiter::None if inner.len() < 2 || matches!(&*inner[0].text, "pub" | "let") => {
                    tokens.append(&mut inner);
                    continue;
                }
                Delimiter::None => "",
            };
            tokens.push(Token { text: text.to_owned(), tree, inner, site, refused });
        }
        Some(())
    }
}

fn push_leaf(tree: TokenTree, site: Site, tokens: &mut Vec<Token>) {
    let text = tree.to_string();
    if let Some(last) = tokens.last_mut()
        && matches!(&last.tree, TokenTree::Punct(punct) if punct.spacing() == Spacing::Joint)
        && COMPOUND.iter().any(|operator| operator.strip_prefix(&last.text) == Some(&text))
    {
        last.text.push_str(&text);
        last.site = last.site.to(site);
    } else {
        tokens.push(Token { text, tree, inner: Vec::new(), site, refused: false });
    }
}

fn past_limit(is_size: bool) -> String {
    if is_size {
        format!("the declaration is too long: the limit is {} tokens", limits::TOKENS)
    } else {
        too_deep()
    }
}

pub fn too_deep() -> String {
    format!(
        "the expression is nested too deeply: the limit is {} levels; name a part of it with `let`",
        limits::NESTING
    )
}

/// The tokens of one group that are still to be parsed.
#[derive(Clone, Copy)]
pub struct Cursor<'t> {
    pub rest: &'t [Token],
    /// The token last taken.
    pub previous: Site,
    /// What an error points at when the tokens run out.
    end: Site,
}

impl<'t> Cursor<'t> {
    pub fn new(tokens: &'t [Token], end: Site) -> Self {
        Self { rest: tokens, previous: end, end }
    }

    pub fn peek(&self) -> Option<&'t Token> {
        self.rest.first()
    }

    /// The text of the token so many ahead, or a space past the end.
    pub fn ahead(&self, count: usize) -> &'t str {
        self.rest.get(count).map_or(" ", |token| &token.text)
    }

    pub fn at(&self, text: &str) -> bool {
        self.ahead(0) == text
    }

    pub fn is_done(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn take(&mut self) -> Option<&'t Token> {
        let (token, rest) = self.rest.split_first()?;
        self.rest = rest;
        self.previous = token.site;
        Some(token)
    }

    /// Takes the next token if it has this text.
    pub fn eat(&mut self, text: &str) -> Option<&'t Token> {
        if self.at(text) { self.take() } else { None }
    }

    /// Takes the tokens before the first of `stops`.
    pub fn take_until(&mut self, stops: &[&str]) -> &'t [Token] {
        let all = self.rest;
        while !stops.contains(&self.ahead(0)) && self.take().is_some() {}
        &all[..all.len() - self.rest.len()]
    }

    pub fn site(&self) -> Site {
        self.peek().map_or(self.end, |token| token.site)
    }

    /// Reports that the next token is not what the grammar wants.
    pub fn expected<T>(&self, wanted: &str, report: &mut Report) -> Option<T> {
        let message = match self.peek() {
            Some(token) if !token.is_fragment() => {
                format!("expected {wanted}, found `{}`", token.text)
            }
            _ => format!("expected {wanted}"),
        };
        report.refuse(self.site(), message)
    }
}
