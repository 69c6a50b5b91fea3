"""Analysis of a run: snapshots, the coach's rules, optimal values and single-step inspection."""
