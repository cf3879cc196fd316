//! Ready-made losses, each one a loss! declaration.
