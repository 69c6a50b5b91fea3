"""Algorithms. Each package here that declares an `ALGORITHM` is in the registry."""
