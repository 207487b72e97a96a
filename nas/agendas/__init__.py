"""One call's work on a run: which trial starts next, what to record, and when to stop."""
