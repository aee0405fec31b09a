"""The schema. Importing this declares every table on `metadata`."""

from weldwatch.store.tables import joints, ledger, reports, results, reviews, welds
from weldwatch.store.tables.base import metadata

__all__ = ["joints", "ledger", "metadata", "reports", "results", "reviews", "welds"]
