//! `gradcheck` on functions whose derivatives are known by hand.

mod cases;
mod models;
mod seeded;
