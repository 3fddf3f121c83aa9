"""Benchmarks of nnlap against its targets. docs/benchmarks.md has the method and the figures."""
