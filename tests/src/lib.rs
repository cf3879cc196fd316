//! End-to-end tests of loss!.
