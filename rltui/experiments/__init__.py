"""Experiments of many runs: jobs, worker pools, sweeps, ablations and their statistics."""
