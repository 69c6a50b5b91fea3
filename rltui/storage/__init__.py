"""Agent files, where they are kept, and autosaves."""
