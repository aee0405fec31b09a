"""Keeps each film's joint and advice in step with the log, the rules, the scale and the reviews."""
