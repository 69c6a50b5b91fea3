"""The result of an environment step. Learners bootstrap after TRUNCATED, since only a terminal state has value 0."""

RUNNING, TERMINATED, TRUNCATED, FAILED = range(4)
