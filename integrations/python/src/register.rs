//! The register, behind the package's `Register`.

use loss_verify::{Disposition, Register, RegisterError, Stream};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// A register. It comes as JSON, so one module can read what another has found.
#[pyclass]
pub struct Record(Register);

#[pymethods]
impl Record {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        Register::from_json(json).map(Self).map_err(refusal)
    }

    fn passed(&self) -> bool {
        self.0.passed()
    }

    fn is_complete(&self) -> bool {
        self.0.is_complete()
    }

    fn verdict(&self) -> String {
        self.0.verdict().to_string()
    }

    fn verdicts(&self) -> [(String, String); 3] {
        Stream::ALL.map(|stream| (stream.to_string(), self.0.verdict_of(stream).to_string()))
    }

    /// Each finding as it is printed.
    fn descriptions(&self) -> Vec<String> {
        self.0.findings().iter().map(ToString::to_string).collect()
    }

    fn dispose(&mut self, id: &str, changes_code: bool, note: String) -> PyResult<()> {
        let kind = if changes_code { Disposition::CodeChange } else { Disposition::Clarification };
        self.0.dispose(id, kind(note)).map_err(refusal)
    }

    fn to_text(&self) -> String {
        self.0.to_string()
    }

    fn to_markdown(&self) -> String {
        self.0.to_markdown()
    }

    fn to_json(&self) -> String {
        self.0.to_json()
    }

    fn to_html(&self) -> String {
        self.0.to_html()
    }
}

fn refusal(error: RegisterError) -> PyErr {
    PyValueError::new_err(error.to_string())
}
