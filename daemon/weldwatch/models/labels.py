"""What each network's outputs mean, in order."""

from weldwatch.domain import Kind

TILE_LABELS = ("crack", "pore", "lack_of_penetration", "no_defect")
OUTLINE_KINDS = (Kind.CRACK, Kind.LACK_OF_FUSION, Kind.LACK_OF_PENETRATION, Kind.SLAG, Kind.UNDERCUT, Kind.PORE)
LOCATOR_MAPS = ("film", "light_bead", "dark_bead", "marker")

# Both U-Nets answer at half the resolution of their input. The outliner gives the four pixels
# of each 2x2 block their own flaw logit, followed by one logit a kind for the block.
BLOCK_PIXELS = 4
UNET_STEP = 32
"""A U-Net's input is a multiple of this on both sides."""
