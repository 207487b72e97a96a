"""Decide what to train, and tell the user."""

import os

# torch reads this as it loads. Its threads otherwise spin long while they wait for each other,
# which makes a step many times slower as soon as another program takes one core.
os.environ.setdefault("GOMP_SPINCOUNT", "1000")
