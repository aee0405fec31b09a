"""The daemon's wiring, schedule, health and notifications."""
