"""Train and score one design."""
