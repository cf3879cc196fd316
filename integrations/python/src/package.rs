//! Turns an extension module into a whole package.
//!
//! The package's Python half travels inside the library, so that a user's module needs no other.

use crate::kernel::Kernel;
use crate::register::Record;
use loss_core::Loss;
use pyo3::prelude::*;
use pyo3::types::PyDict;

macro_rules! sources {
    ($($file:literal),* $(,)?) => {
        [$(($file, include_str!(concat!("../python/loss_rs/", $file)))),*]
    };
}

const SOURCES: &[(&str, &str)] = &sources![
    "_arrays.py",
    "_audit.py",
    "_boosting.py",
    "_classes.py",
    "_labels.py",
    "_loss.py",
    "_native.pyi",
    "_operations.py",
    "_register.py",
    "lightgbm.py",
    "stubs.py",
    "torch.py",
    "xgboost.py",
];

/// Gives `module` a class for each loss, and the submodules.
pub fn export(module: &Bound<'_, PyModule>, losses: &[&dyn Loss]) -> PyResult<()> {
    let py = module.py();
    let native = PyModule::new(py, "_native")?;
    native.add_class::<Kernel>()?;
    native.add_class::<Record>()?;
    native.add("VERSION", env!("CARGO_PKG_VERSION"))?;

    let builtins = py.import("builtins")?;
    let source = include_str!("../python/loss_rs/_package.py");
    let code = builtins.call_method1("compile", (source, "<loss-python>/_package.py", "exec"))?;
    let scope = PyDict::new(py);
    scope.set_item("__name__", module.name()?)?;
    builtins.call_method1("exec", (code, &scope))?;
    let install = scope.as_any().get_item("install")?;
    let home: String = install.call1((module, native, SOURCES))?.extract()?;

    let convert = py.import(format!("{home}._arrays"))?.getattr("convert")?;
    let kernel = |loss: &&dyn Loss| Kernel::new(loss.boxed(), convert.clone().unbind());
    let kernels: Vec<_> = losses.iter().map(kernel).collect();
    py.import(format!("{home}._classes"))?.call_method1("export", (module, home, kernels))?;
    Ok(())
}
