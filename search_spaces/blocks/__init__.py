"""The blocks that a space can name, a file each. `docs/blocks.md` gives their equations."""

from search_spaces.blocks.assppf import ASSPPF
from search_spaces.blocks.c3k2_odconv import C3k2ODConv
from search_spaces.blocks.dimb import DIMB, C3k2DIMB
from search_spaces.blocks.dynamic_inception import DynamicInceptionDWConv2d
from search_spaces.blocks.head import SearchDetect
from search_spaces.blocks.idwfsppf import IDWFSPPF
from search_spaces.blocks.od_wt_fuse import ODWTFuse
from search_spaces.blocks.odconv import ODConv
from search_spaces.blocks.registry import BLOCKS, register
from search_spaces.blocks.wtconv import WTConv

__all__ = [
    "ASSPPF",
    "BLOCKS",
    "DIMB",
    "IDWFSPPF",
    "C3k2DIMB",
    "C3k2ODConv",
    "DynamicInceptionDWConv2d",
    "ODConv",
    "ODWTFuse",
    "SearchDetect",
    "WTConv",
    "register",
]
