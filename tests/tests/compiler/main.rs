//! The compiler against the reference, on random formulas and on textbook spellings.

#[rustfmt::skip]
mod declared;
mod grammar;
mod graphs;
mod kernels;
mod stability;
mod trial;
