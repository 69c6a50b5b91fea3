"""An interactive run: its state machine, its thread and its speed limiter."""
