"""Studies of the flaws' shape features."""
