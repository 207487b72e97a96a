"""Keep Ultralytics off the network, quiet, and away from the user's own settings."""

import os

from trials.files import cache_root


def keep_ultralytics_private() -> None:
    """Call this before Ultralytics is imported: it reads these once. Workers inherit them."""
    settings = cache_root() / "ultralytics"
    settings.mkdir(parents=True, exist_ok=True)
    os.environ.update(
        YOLO_OFFLINE="true",
        YOLO_AUTOINSTALL="false",
        YOLO_VERBOSE="false",
        YOLO_CONFIG_DIR=str(settings),
    )
