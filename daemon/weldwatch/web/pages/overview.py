"""The first page: whether anything needs doing."""

from datetime import timedelta

from fastapi import APIRouter, Request, Response

from weldwatch.history.drift import read_drift
from weldwatch.monitoring.health import read_health
from weldwatch.reports.charts import pareto_chart, trend_chart
from weldwatch.store.figures import pareto, trend
from weldwatch.store.reports import list_reports
from weldwatch.store.review_queue import queue_size
from weldwatch.store.summaries import FileCounts, summaries_in
from weldwatch.web.rendering import render
from weldwatch.web.site import ThisSite

router = APIRouter()

TREND_DAYS = 30


@router.get("/")
def overview(request: Request, site: ThisSite) -> Response:
    calendar = site.calendar
    health = read_health(site.database)
    today = calendar.day_at(health.at)
    day = calendar.working_days(today)
    month = calendar.working_days(today - timedelta(days=TREND_DAYS - 1), today)
    with site.database.snapshot() as connection:
        return render(
            request,
            "overview.html",
            health=health,
            alert_gap=site.settings.alert_gap,
            drift=read_drift(connection, site.settings.archive_folder),
            today=today,
            day=day,
            counts=FileCounts.of(summaries_in(connection, day)),
            queue=queue_size(connection, site.settings.spot_check_share),
            days=TREND_DAYS,
            trend=trend_chart(trend(connection, calendar, today, TREND_DAYS)),
            pareto=pareto_chart(pareto(connection, month)),
            reports=list_reports(connection, limit=5),
        )
