//! The catalogue as the Python package `loss_rs`.

loss_catalog::with_all_losses!(loss_python::module, loss_rs:);
