"""What each network's outputs mean, in order."""

TILE_LABELS = ("crack", "pore", "lack_of_penetration", "no_defect")
LOCATOR_MAPS = ("film", "light_bead", "dark_bead", "marker")

# Every U-Net answers at half the resolution of its input. The outliner gives the four pixels of each 2x2 block their
# own flaw logit, followed by a logit for each kind that its manifest lists. So does the surveyor, but its four are for
# wide flaws, and one more logit, for a flaw of any width, comes before the kinds.
BLOCK_PIXELS = 4
UNET_STEP = 32
"""A U-Net's input is a multiple of this on both sides."""
