"""Documents on joints: the examination report, the repair notice and the dossier."""
