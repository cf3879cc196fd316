//! The compiler against the reference, on random formulas and on textbook spellings.

mod grammar;
mod graphs;
mod stability;
mod trial;
