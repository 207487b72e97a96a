"""Retrain the picks beside their controls, and say whether a gain is real."""
