"""Decide what to train. Nothing here starts Ray or trains a model."""
