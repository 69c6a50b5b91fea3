"""Terminal capabilities, themes, input and output. Every private Textual import is here."""
