"""Keep Ultralytics and ONNX Runtime off the network, quiet, and away from the user's settings."""

import os

from trials.files import cache_root


def keep_ultralytics_private() -> None:
    """Call this before either is imported: they read these once. Workers inherit them."""
    settings = cache_root() / "ultralytics"
    settings.mkdir(parents=True, exist_ok=True)
    os.environ.update(
        ORT_DISABLE_TELEMETRY="1",  # ONNX Runtime, which it exports with, reports to its maker.
        YOLO_OFFLINE="true",
        YOLO_AUTOINSTALL="false",
        YOLO_VERBOSE="false",
        YOLO_CONFIG_DIR=str(settings),
    )
