"""The schema. Importing this declares every table on `metadata`."""

from weldwatch.store.tables import ledger, reports, results, reviews, welds
from weldwatch.store.tables.base import metadata

__all__ = ["ledger", "metadata", "reports", "results", "reviews", "welds"]
