//! `verify`, the generated tests and `Audit`, as a user meets them.

mod audit;
mod corpus;
mod generated;
mod lookalikes;
mod seeded;
