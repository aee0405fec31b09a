"""Data sets, the simulator, recipes and evaluation."""
