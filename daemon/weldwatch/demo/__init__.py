"""The demo: simulated films through the real daemon, on top of a simulated history."""
