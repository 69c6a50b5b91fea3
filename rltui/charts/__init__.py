"""Pure functions from data to cells."""
