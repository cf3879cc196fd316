use crate::{HUBER, audited, divided_by_n, formula, nan_at_zero_weight, recorder};
use loss_verify::{
    Cause, Disposition, Finding, Recorder, RegisterError, Severity, Stream, Verdict,
};

#[test]
fn a_minor_finding_does_not_fail_the_register() {
    for (severity, passed) in
        [(Severity::Minor, true), (Severity::Major, false), (Severity::Critical, false)]
    {
        let mut recorder = recorder(&formula(HUBER));
        recorder.fail(
            "reference",
            Finding::new(Stream::Analytical, severity, Cause::LostAccuracy, "Digits are lost."),
        );
        let register = recorder.finish();
        assert_eq!((register.passed(), register.is_complete()), (passed, passed));
        assert_eq!(register.verdict_of(Stream::Edge), Verdict::Pass);
    }
}

#[test]
fn an_inconclusive_check_is_no_pass_however_many_others_pass() {
    let mut recorder = recorder(&formula(HUBER));
    (0..100).for_each(|_| recorder.pass(Stream::Gradient, "slopes"));
    recorder.inconclusive(Stream::Gradient, "slopes", "too noisy");
    let register = recorder.finish();
    assert_eq!(register.verdict(), Verdict::Inconclusive);
    assert!(!register.passed() && !register.is_complete());
    assert!(register.to_string().contains("slopes: too noisy"));
}

#[test]
fn a_stream_that_judged_nothing_is_inconclusive() {
    let mut recorder = Recorder::new(&formula(HUBER), &[1.0], "code", 0, "scalar");
    recorder.pass(Stream::Analytical, "case");
    recorder.skip(Stream::Gradient, "slopes", "no gradient was given");
    let register = recorder.finish();
    let verdicts = Stream::ALL.map(|stream| register.verdict_of(stream));
    assert_eq!(verdicts, [Verdict::Pass, Verdict::Inconclusive, Verdict::Inconclusive]);
}

#[test]
fn dispositions_complete_a_register_but_do_not_pass_it() {
    let mut register = audited();
    assert!(!register.is_complete());
    let id = register.findings()[1].id.clone();
    register.dispose(&id, Disposition::clarification("Callers never pass zero weights.")).unwrap();
    assert!(register.is_complete() && !register.passed());
    assert_eq!(
        register.finding(&id).unwrap().disposition.as_ref().unwrap().note(),
        "Callers never pass zero weights."
    );
}

#[test]
fn a_disposition_needs_a_known_id_and_a_note() {
    let mut register = audited();
    let id = register.findings()[1].id.clone();
    assert_eq!(
        register.dispose(&id, Disposition::code_change(" \n")),
        Err(RegisterError::EmptyNote { id: id.clone() })
    );
    let unknown =
        register.dispose("F-1", Disposition::code_change("Fixed.")).unwrap_err().to_string();
    assert!(unknown.contains("F-1") && unknown.contains(&id), "{unknown}");
    assert_eq!(register, audited());
}

#[test]
fn an_id_survives_another_seed_another_input_and_other_findings() {
    let huber = formula(HUBER);
    let mut recorder = Recorder::new(&huber, &[2.0], "other code", 99, "NEON");
    recorder.fail(
        "another check",
        Finding::new(Stream::Edge, Severity::Critical, Cause::NanAtZeroWeight, "Reworded."),
    );
    assert_eq!(recorder.finish().findings()[0].id, audited().findings()[1].id);
}

#[test]
fn stream_cause_and_subject_each_tell_findings_apart() {
    let mut recorder = recorder(&formula(HUBER));
    let finding = |stream, cause, subject| {
        Finding::new(stream, Severity::Major, cause, "Wrong.").about(subject)
    };
    recorder.fail("check", finding(Stream::Edge, Cause::WrongPiece, "r < 0"));
    recorder.fail("check", finding(Stream::Edge, Cause::WrongPiece, "r > 0"));
    recorder.fail("check", finding(Stream::Edge, Cause::Overflow, "r > 0"));
    recorder.fail("check", finding(Stream::Gradient, Cause::Overflow, "r > 0"));
    assert_eq!(recorder.findings().len(), 4);
}

#[test]
fn one_defect_is_one_finding_with_its_smallest_input() {
    let huber = formula(HUBER);
    let mut recorder = recorder(&huber);
    let small =
        divided_by_n(&huber).at(&huber, &[1.0], &[vec![vec![0.5], vec![0.0]]], Some(&[2.0]));
    for finding in
        [divided_by_n(&huber), nan_at_zero_weight(&huber), small.clone(), divided_by_n(&huber)]
    {
        recorder.fail("batch", finding);
    }
    let register = recorder.finish();
    let [scale, _] = register.findings() else { panic!("{register}") };
    assert_eq!((scale.occurrences, &scale.inputs), (3, &small.inputs));
}
