"""Slows the guessing of passwords."""

import math
import threading
import time
from collections.abc import Callable

from fastapi import HTTPException, status
from limits import parse
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from weldwatch.records.users import canonical_name
from weldwatch.store.users import User

# The tightest limit needs both, so that a stranger's guesses do not lock a person out at their own desk.
_FOR_NAME_AT_ADDRESS = parse("5 per 5 minutes")
_FOR_ADDRESS = parse("30 per 15 minutes")
_FOR_NAME = parse("100 per hour")


class Throttle:
    def __init__(self) -> None:
        self._limiter = MovingWindowRateLimiter(MemoryStorage())
        # One check at a time: parallel guesses cannot slip past the count, and each hash takes 64 MB.
        self._lock = threading.Lock()

    def attempt(self, name: str, address: str, check: Callable[[], User | None]) -> User | None:
        name = canonical_name(name)
        counters = [
            (_FOR_NAME_AT_ADDRESS, f"{address} {name}"),
            (_FOR_ADDRESS, address),
            (_FOR_NAME, name),
        ]
        with self._lock:
            for limit, key in counters:
                if not self._limiter.test(limit, key):
                    seconds = max(1, math.ceil(self._limiter.get_window_stats(limit, key).reset_time - time.time()))
                    raise HTTPException(
                        status.HTTP_429_TOO_MANY_REQUESTS,
                        f"Too many wrong passwords. Try again in {math.ceil(seconds / 60)} min.",
                        headers={"Retry-After": str(seconds)},
                    )
            user = check()
            if user:
                self._limiter.clear(*counters[0])
            else:
                for limit, key in counters:
                    self._limiter.hit(limit, key)
            return user
