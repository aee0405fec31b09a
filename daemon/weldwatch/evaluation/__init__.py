"""Measures a model on labelled films and tiles."""
