"""The recipes' names, apart from the code that needs TensorFlow."""

from enum import StrEnum


class RecipeName(StrEnum):
    ADAPT = "adapt"
    FULL = "full"
    SIMULATED = "simulated"
    PAPER = "paper"
