"""Environment definitions, tasks and tabular MDPs."""
