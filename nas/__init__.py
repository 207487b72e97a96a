"""Decide what to train, and tell the user."""
