"""What people decide about films: writing it, reading it back, and the queue of films that wait for it."""

from weldwatch.store.reviews.carrying import carry_decisions
from weldwatch.store.reviews.deciding import ConflictError, ReasonNeededError, Review

__all__ = ["ConflictError", "ReasonNeededError", "Review", "carry_decisions"]
