"""The playground's state, its client of the trainer thread, messages and key bindings."""
