"""Image files to pixels, and operations on pixels that need no model."""
