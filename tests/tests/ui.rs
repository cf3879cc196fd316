//! Each diagnostic, as rustc shows it. To accept new wording, run with `TRYBUILD=overwrite`.

#[test]
fn mistakes_are_reported_at_the_users_tokens() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
