"""Proof that a change is faster and computes the same: timing, profiling and replay."""
