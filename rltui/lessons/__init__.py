"""Lessons, which are Markdown files, and the glossary."""
