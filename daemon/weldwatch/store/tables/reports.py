"""Reports written and mailed."""
