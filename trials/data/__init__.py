"""Labelled images: readers, checks, the split and the cache. Nothing here imports torch."""
