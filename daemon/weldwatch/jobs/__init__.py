"""Inspects and records one film at a time, in a process whose death costs only that film."""
