"""The command that writes everyone's list."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from app.cli import terminal
from app.domain import limits
from app.domain.errors import InvalidInput
from app.domain.formats import ListForm

_FORMS: dict[str, ListForm] = {".csv": "csv", "": "csv", ".txt": "csv", ".parquet": "parquet"}
_FORMS |= dict.fromkeys(terminal.JSON_SUFFIXES, "jsonl")


def recommend(
    file: Annotated[Path, typer.Argument(help="A .csv, .jsonl or .parquet; - is standard output.")],
    users: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Only for these, one id a line or a table.")
    ] = None,
    k: Annotated[
        int | None,
        typer.Option(min=1, max=limits.LIST_DEPTH, help="Items for each: 10, or the placement's."),
    ] = None,
    placement: Annotated[
        str | None, typer.Option(metavar="NAME", help="Stored parameters to apply.")
    ] = None,
    form: Annotated[
        ListForm | None, typer.Option("--format", help="By default, as the name ends.")
    ] = None,
) -> None:
    """Write a list for every user, as the service would give it: a row for each item."""
    if not (form := form or _FORMS.get(file.suffix.lower())):
        raise InvalidInput(f"recommend writes .csv, .jsonl or .parquet, not {file.suffix}")
    if users and users != terminal.STANDARD_STREAM and users.resolve() == file.resolve():
        raise InvalidInput("the lists would replace the file of users; choose another name")

    from app.api.errors import InvalidFields
    from app.api.list_parameters import Filters
    from app.api.list_queries import personal, query_for
    from app.engine.names import did_you_mean
    from app.engine.notes import notes_on
    from app.service import bulk_lists
    from app.service.startup import check_settings, connect_to_existing
    from app.service.user_files import read_user_ids
    from app.settings import load_settings

    settings = load_settings()
    check_settings(settings)
    with terminal.readable(users) as path:
        user_ids = read_user_ids(path) if path else None
    with closing(connect_to_existing(settings)) as database:
        database.refuse_own_file(file)
        model = bulk_lists.load(database, settings)
    if placement is not None and placement not in model.placements:
        raise InvalidInput(f"there is no such placement{did_you_mean(placement, model.placements)}")
    try:
        given = Filters.model_validate({"placement": placement} | ({"k": k} if k else {}))
        query = personal(query_for(model, given, None, None), settings.algorithm)
    except InvalidFields as error:
        raise InvalidInput(error.problems[0]["msg"]) from None
    with closing(database), terminal.whole_file(file) as out:
        if bulk_lists.needs_fit(model, settings):
            print("Fitting, since the database has no recent fit", file=sys.stderr)
            model = bulk_lists.fitted(model, database)
        with terminal.progress_bar("Recommending") as progress:
            count = bulk_lists.write(database, model, query, user_ids, (out, form), progress)
    strangers = sum(not model.profile_size(user_id) for user_id in user_ids or ())
    notes = [f"{strangers:,} of them have no history, and got a newcomer's list"] * bool(strangers)
    summary = f"Wrote lists for {count:,} users, at position {model.mark.position}"
    print(summary, *notes, *notes_on(model, query), sep="\n  ", file=sys.stderr)
