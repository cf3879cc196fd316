//! The names in sight.

use crate::NodeId;
use crate::parse::tree::Name;
use std::collections::HashMap;

pub struct Binding<'a> {
    pub name: &'a Name,
    /// Nothing where its definition had a mistake.
    pub node: Option<NodeId>,
    /// Whether it is a `let` that nothing has read yet.
    pub is_unread: bool,
    /// The binding of the same name that it hides.
    hides: Option<usize>,
}

#[derive(Default)]
pub struct Scope<'a> {
    bindings: Vec<Binding<'a>>,
    latest: HashMap<&'a str, usize>,
}

impl<'a> Scope<'a> {
    pub fn bind(&mut self, name: &'a Name, node: Option<NodeId>, is_let: bool) {
        let hides = self.latest.insert(&name.text, self.bindings.len());
        self.bindings.push(Binding { name, node, is_unread: is_let, hides });
    }

    pub fn contains(&self, name: &str) -> bool {
        self.latest.contains_key(name)
    }

    pub fn read(&mut self, name: &str) -> Option<&Binding<'a>> {
        let binding = &mut self.bindings[*self.latest.get(name)?];
        binding.is_unread = false;
        Some(binding)
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.bindings.iter().map(|binding| &*binding.name.text)
    }

    /// A mark to [`leave`](Self::leave) a block by.
    pub fn mark(&self) -> usize {
        self.bindings.len()
    }

    /// Forgets the names bound since `mark`, and gives those that were never read.
    pub fn leave(&mut self, mark: usize) -> Vec<&'a Name> {
        let mut unread = Vec::new();
        for binding in self.bindings.drain(mark..).rev() {
            match binding.hides {
                Some(hidden) => self.latest.insert(&binding.name.text, hidden),
                None => self.latest.remove(&*binding.name.text),
            };
            unread.extend(binding.is_unread.then_some(binding.name));
        }
        unread
    }
}
