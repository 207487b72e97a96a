"""The most that a dataset may hold. Each is checked before the memory or time is spent."""

MAX_PIXELS = 80_000_000
MAX_BOXES_PER_IMAGE = 5_000
MAX_TEXT_BYTES = 32 * 2**20
MAX_XML_ELEMENTS = 500_000
MAX_JSON_BYTES = 256 * 2**20
MAX_FILES = 2_000_000
MAX_UNPACKED_BYTES = 100 * 2**30
# Photographs hardly shrink in a zip and labels about tenfold. Small archives are not judged.
MAX_UNPACK_RATIO = 100
RATIO_EXEMPT_BYTES = 256 * 2**20
