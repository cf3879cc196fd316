use crate::{
    HUBER, assert_no_control_characters, audited, divided_by_n, formula, hostile, recorder,
};
use loss_verify::{Cause, Register, RegisterError};
use pulldown_cmark::{Event, Options, Parser, Tag};

#[test]
fn text_and_markdown_give_the_evidence_and_the_run() {
    let register = audited();
    for output in [format!("{register:#}"), register.to_markdown().replace('\\', "")] {
        for expected in [
            "Huber: failed",
            "2 findings, 1 without a disposition. The register is not complete.",
            &register.findings()[0].id,
            "divided by N instead of Σw",
            "pred = [0.5, 2, -3], target = [0, 0, 0], weights = [1, 2, 0.5]",
            "1.166667",
            "code change: Divide by the total weight.",
            "delta = 1; 0.25",
            "AVX2",
            "32u·(",
            "large residual",
            "let r = pred - target;",
        ] {
            assert!(output.contains(expected), "no {expected:?} in\n{output}");
        }
    }
}

#[test]
fn a_long_input_is_cut_short_except_in_json() {
    let huber = formula(HUBER);
    let mut recorder = recorder(&huber);
    recorder.fail(
        "batch",
        divided_by_n(&huber).at(&huber, &[1.0], &vec![vec![vec![0.25], vec![0.0]]; 5000], None),
    );
    let register = recorder.finish();
    assert!(register.to_string().contains("… 5000 in all]") && register.to_string().len() < 2000);
    assert_eq!(
        Register::from_json(&register.to_json()).unwrap().findings()[0].inputs[0].values.len(),
        5000
    );
}

#[test]
fn the_same_run_gives_the_same_bytes() {
    let outputs =
        |register: Register| [register.to_string(), register.to_markdown(), register.to_json()];
    assert_eq!(outputs(audited()), outputs(audited()));
}

#[test]
fn json_reads_back_whole() {
    for register in [audited(), hostile()] {
        let read = Register::from_json(&register.to_json()).unwrap();
        assert_eq!(format!("{read:?}"), format!("{register:?}"));
        assert_eq!(read, register);
    }
}

#[test]
fn json_keeps_every_bit_of_a_number() {
    let mut random = fastrand::Rng::with_seed(3);
    let numbers = (0..2000).map(|_| f64::from_bits(random.u64(..))).filter(|x| !x.is_nan());
    let huber = formula(HUBER);
    let mut finding = divided_by_n(&huber);
    finding.observed = numbers
        .chain([-0.0, 5e-324, f64::MAX, f64::INFINITY, f64::NEG_INFINITY, f64::NAN])
        .collect();
    let mut recorder = recorder(&huber);
    recorder.fail("batch", finding.clone());
    let read = Register::from_json(&recorder.finish().to_json()).unwrap();
    let bits = |numbers: &[f64]| numbers.iter().map(|x| x.to_bits()).collect::<Vec<_>>();
    assert_eq!(bits(&read.findings()[0].observed), bits(&finding.observed));
}

#[test]
fn a_version_1_file_still_reads_and_its_ids_still_hold() {
    let register = Register::from_json(include_str!("version-1.json")).unwrap();
    assert_eq!((register.run().loss.as_str(), register.run().seed), ("Huber", 7));
    assert_eq!(register.findings()[0], audited().findings()[0]);
    assert_eq!(register.findings()[1].id, audited().findings()[1].id);
    assert_eq!(register.findings()[1].cause, Cause::NanAtZeroWeight);
    assert!(register.findings()[1].observed[0].is_nan());
}

#[test]
fn json_that_is_not_a_register_is_refused_with_the_reason() {
    let error = Register::from_json(r#"{"format_version": 2, "anything": []}"#).unwrap_err();
    assert_eq!(error, RegisterError::UnknownVersion(2));
    assert!(error.to_string().contains("format version 2"));
    let json = audited().to_json();
    let refusal = |json: &str| Register::from_json(json).unwrap_err().to_string();
    assert!(refusal("{}").contains("format_version"));
    assert!(refusal(&json[..200]).contains("not the JSON of a register"));
    assert!(refusal(&json.replace("code_change", "retrain")).contains("retrain"));
    assert!(refusal(&json.replace("Divide by the total weight.", "")).contains("needs a note"));
}

#[test]
fn hostile_text_cannot_steer_a_terminal_or_forge_a_line() {
    let text = format!("{:#}", hostile());
    assert_no_control_characters(&text);
    assert!(text.contains("<script>alert(1)</script> a|b `c`") && text.contains(r"\u{1b}[2J"));
    assert!(!text.lines().any(|line| line.starts_with(['#', '-', '1'])), "{text}");
}

#[test]
fn hostile_text_stays_text_in_json() {
    let json = hostile().to_json();
    assert_no_control_characters(&json);
    assert!(!json.contains('<'));
}

#[test]
fn hostile_text_stays_text_in_markdown() {
    let markdown = hostile().to_markdown();
    assert_no_control_characters(&markdown);
    assert!(!markdown.contains("<script"), "{markdown}");
    let (mut shown, mut headings, mut blocks) = (String::new(), 0, 0);
    for event in Parser::new_ext(&markdown, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
        match event {
            Event::Text(text) => shown.push_str(&text),
            Event::InlineHtml(tag) if &*tag == "<br>" => shown.push('\n'),
            Event::Start(Tag::Heading { .. }) => headings += 1,
            Event::Start(Tag::CodeBlock(_)) => blocks += 1,
            Event::Start(
                Tag::Paragraph | Tag::Table(_) | Tag::TableHead | Tag::TableRow | Tag::TableCell,
            )
            | Event::End(_) => {}
            other => panic!("{other:?} in\n{markdown}"),
        }
    }
    assert_eq!((headings, blocks), (6, 1));
    let (whole, _) = crate::HOSTILE.split_once('\u{1b}').unwrap();
    assert_eq!(shown.matches(whole).count(), shown.matches("<script>").count());
    assert!(shown.matches(whole).count() >= 14);
}
