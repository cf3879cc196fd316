//! What is kept of a loss with a mistake.

use super::loss::argument;
use crate::parse::tree::{Loss, Name, Statement};
use crate::parse::{limits, names};
use crate::{Argument, Failed};
use proc_macro2::Ident;
use std::collections::HashSet;

/// A name that is itself the mistake is replaced, or rustc would object to it a second time.
pub fn remains(loss: &Loss) -> Option<Failed> {
    if loss.name.is_reserved() {
        return None;
    }
    let arguments =
        loss.signature.arguments.iter().map(argument).enumerate().map(|(position, read)| {
            let is_reserved =
                loss.signature.arguments[position].names.iter().any(Name::is_reserved);
            if is_reserved {
                Argument { name: format!("_argument_{position}"), ..read }
            } else {
                read
            }
        });
    let parameters = loss.body.statements.iter().filter_map(|statement| match statement {
        Statement::Param { name, .. } => Some(name),
        _ => None,
    });
    let mut methods: HashSet<String> = names::METHODS.iter().map(|&name| name.to_owned()).collect();
    let parameters = parameters.take(limits::PARAMETERS).enumerate().map(|(position, name)| {
        let is_free =
            methods.insert(name.text.clone()) && methods.insert(format!("with_{}", name.text));
        if is_free && !name.is_reserved() {
            name.ident.clone()
        } else {
            Ident::new(&format!("_parameter_{position}"), name.ident.span())
        }
    });
    Some(Failed {
        attributes: loss.attributes.passed_on.clone(),
        visibility: loss.visibility.clone(),
        name: loss.name.ident.clone(),
        arguments: arguments.collect(),
        predictions: loss.signature.predictions,
        parameters: parameters.collect(),
    })
}
