"""Originals, pictures and models on disk."""
