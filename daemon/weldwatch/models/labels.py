"""What each network's outputs mean, in order."""

TILE_LABELS = ("crack", "pore", "lack_of_penetration", "no_defect")
LOCATOR_MAPS = ("film", "light_bead", "dark_bead", "marker")
"""At half the resolution of the locator's input."""

# The outliner answers for each cell: a flaw logit for each of its pixels, then a logit for each kind in the manifest.
UNET_STEP = 32
"""The picture that a U-Net is shown is a multiple of this many pixels on both sides."""
