"""Shift and nightly reports."""
