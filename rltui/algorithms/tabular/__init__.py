"""What the tabular learners share: their settings, the Q-table and the compiled step loop."""
