"""Environments. The registry includes every package here that defines an `ENVIRONMENTS` tuple."""
