"""What a browser asks for."""

from fastapi import APIRouter

from weldwatch.web import monitoring
from weldwatch.web.pages import (
    assigning,
    audit,
    examinations,
    job_setup,
    overview,
    people,
    pictures,
    queue,
    reports,
    search,
    sign_in,
    viewer,
    welds,
)

router = APIRouter()
for module in (
    sign_in,
    overview,
    queue,
    viewer,
    assigning,
    pictures,
    search,
    welds,
    examinations,
    job_setup,
    reports,
    audit,
    people,
    monitoring,
):
    router.include_router(module.router)
