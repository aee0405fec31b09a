"""Advice from acceptance standards."""
