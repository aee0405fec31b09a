"""The two addresses that monitoring systems poll."""

from fastapi import APIRouter, Response

from weldwatch.web import monitoring
from weldwatch.web.site import ThisSite

router = APIRouter()


@router.get("/healthz")
def healthz(site: ThisSite) -> Response:
    return monitoring.healthz(site.database)


@router.get("/metrics")
def metrics(site: ThisSite) -> Response:
    return monitoring.metrics(site.database)
