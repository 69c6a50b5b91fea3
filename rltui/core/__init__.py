"""Interfaces that every other layer shares."""
