"""Screens: they compose widgets and route messages."""
