"""Episode statistics, named metrics and the history of a run."""
