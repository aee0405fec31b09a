"""The weld log, which film shows which joint, and acceptance advice."""
