"""Times `loss!` beside its peers, and writes the figures of docs/benchmarks.md."""
