//! The compiler behind loss!: stabilise, derive, simplify, emit.
