//! The procedural macro that loss-core exports as loss!.
