"""One synchronous, seeded run: a pure function of its configuration, seed and setting changes."""
