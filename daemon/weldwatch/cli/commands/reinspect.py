import sys
from typing import Annotated

import typer

from weldwatch.cli.options import ConfigOption, DataOption
from weldwatch.errors import InputError

app = typer.Typer()


@app.command()
def reinspect(
    failed: Annotated[bool, typer.Option("--failed", help="Only files that could not be inspected.")] = False,
    everything: Annotated[bool, typer.Option("--all", help="Every film.")] = False,
    other_model: Annotated[
        bool, typer.Option("--other-model", help="Only films whose latest result is not from the model in use.")
    ] = False,
    other_scale: Annotated[
        bool, typer.Option("--other-scale", help="Only films inspected with no scale, or another than today's.")
    ] = False,
    since: Annotated[str | None, typer.Option(metavar="WHEN", help="Digitized since, as in 7d or 2026-03-01.")] = None,
    until: Annotated[str | None, typer.Option(metavar="WHEN", help="Digitized until.")] = None,
    name: Annotated[str | None, typer.Option(metavar="TEXT", help="Part of the path. * and ? are wildcards.")] = None,
    status: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="suspect, clear or not_evaluable.")] = None,
    line: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="Films of this line.")] = None,
    joint: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="Films of this joint.")] = None,
    welder: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="Films of this welder.")] = None,
    data: DataOption = None,
    config: ConfigOption = None,
) -> None:
    """Inspect films again, with the model in use and today's scale. Earlier results and reviews stay."""
    from dataclasses import replace

    from weldwatch.admin.reinspection import ask_for_reinspection, only_of_other_models, only_of_other_scales
    from weldwatch.cli.progress import progress_bar, tally
    from weldwatch.config import load_settings
    from weldwatch.domain import FileState
    from weldwatch.history import HistoryFilter, iter_films, parse_filter
    from weldwatch.service.logs import configure_logs
    from weldwatch.service.signals import stop_on_signals
    from weldwatch.store.database import opened

    settings = load_settings(config, data=data)
    typed = {"since": [since or ""], "until": [until or ""], "name": [name or ""], "status": status or []}
    typed |= {"line": line or [], "joint": joint or [], "welder": welder or []}
    where = parse_filter(typed, settings.calendar, date_order=settings.date_order)
    if where == HistoryFilter() and not (failed or everything or other_model or other_scale):
        raise InputError(
            "say which films: --failed, --other-model, --other-scale, a filter such as --since 7d, or --all"
        )
    where = replace(where, states=(FileState.FAILED,) if failed else (FileState.INSPECTED, FileState.FAILED))

    with opened(settings, create=False) as database:
        films = iter_films(database, where, settings.calendar)
        if other_model:
            films = only_of_other_models(settings, database, films)
        if other_scale:
            films = only_of_other_scales(settings, database, films)
        request = ask_for_reinspection(settings, database, films)
    if request.without_copy:
        print(f"Left out, since neither the archive nor the share has them: {request.without_copy}", file=sys.stderr)
    if not request.films:
        print("no films to inspect again")
        return

    from weldwatch.data_folder import DataFolderBusyError
    from weldwatch.service.batch import drain

    try:
        with progress_bar() as on_progress:
            configure_logs(settings)
            unwatched = settings.model_copy(update={"watch": (), "shares": ()})
            batch = drain(unwatched, on_progress, stop=stop_on_signals(exit_code_if_stuck=1))
    except DataFolderBusyError:
        print(f"{request.films} queued for the running daemon, behind new arrivals")
        return
    print(tally(batch.states.values()) if batch.states else "no new results")
    if not batch.finished:
        raise typer.Exit(1)
