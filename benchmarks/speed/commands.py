"""Every command and every import format on ml-1m, as whole processes."""

import gzip
import json
import statistics
import subprocess

from openpyxl import Workbook

from benchmarks.speed import bare, stage
from benchmarks.speed.report import seconds, show
from tests.support.serving import COMMAND

REPEATS = 3


def write_formats(data, folder):
    rows = [
        line.split(",") for line in gzip.decompress(data.path.read_bytes()).decode().splitlines()
    ]
    records = [json.dumps({"user_id": u, "item_id": i, "rating": int(r)}) for u, i, r in rows[1:]]

    def joined(separator, lines=rows):
        return "".join(separator.join(line) + "\n" for line in lines)

    contents = {
        "CSV": joined(",").encode(),
        "CSV, quoted, UTF-16": joined(",", [[f'"{cell}"' for cell in row] for row in rows]).encode(
            "utf-16"
        ),
        "semicolons, decimal commas": joined(
            ";", [rows[0], *([u, i, f"{r},0"] for u, i, r in rows[1:])]
        ).encode(),
        "tabs": joined("\t").encode(),
        "::": joined("::", rows[1:]).encode(),
        "spaces": joined(" ", rows[1:]).encode(),
        "JSON Lines": "\n".join(records).encode(),
        "JSON array": f"[{','.join(records)}]".encode(),
    }
    for number, (name, content) in enumerate(contents.items()):
        (folder / str(number)).write_bytes(content)
        yield name, folder / str(number)
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(rows[0])
    for row in rows[1:]:
        sheet.append(list(map(int, row)))
    book.save(folder / "ratings.xlsx")
    yield "xlsx", folder / "ratings.xlsx"


def main(folder):
    help_ = [seconds(subprocess.check_output, [*COMMAND, "--help"]) for _ in range(9)]
    show("slopeone --help", statistics.median(help_), "s", at_most=0.3)
    data = stage.DataSet.named("ml-1m")
    formats = list(write_formats(data, folder))
    for kind, new_database in stage.databases(folder):
        theirs = min(bare.bulk_seconds(new_database(), data.rows) for _ in range(REPEATS))
        show(f"{kind}: bulk insert by the bare driver", theirs, "s")
        ours = min(data.import_into(url := new_database())[0] for _ in range(REPEATS))
        show(f"{kind}: import, gzip CSV", ours, "s")
        show("  over the bare driver", ours / theirs, "×", at_most=2)
        show(f"{kind}: the same import again", data.import_into(url)[0], "s")
        for name, path in formats:
            show(f"{kind}: import, {name}", stage.command(new_database(), "import", path)[0], "s")
        for name, target, arguments in (
            ("export, CSV", url, ["export", folder / "out.csv"]),
            ("export, JSON Lines", url, ["export", folder / "out.jsonl"]),
            ("backup", url, ["backup", folder / "backup"]),
            ("restore", new_database(), ["restore", folder / "backup"]),
        ):
            show(f"{kind}: {name}", stage.command(target, *arguments)[0], "s")
        with stage.served(url, folder) as server:
            show(f"{kind}: verify", stage.command(url, "verify", "--url", server.url)[0], "s")
        with stage.served(new_database(), folder) as server:
            body = data.path.read_bytes()
            upload = seconds(
                lambda s=server, b=body: s.client.post("/imports", content=b).raise_for_status()
            )
            show(f"{kind}: POST /imports, until visible in lists", upload, "s")
    small = stage.DataSet.named("ml-100k").path
    show("evaluate, ml-100k", stage.command("", "evaluate", small, "--scale", 1, 5)[0], "s")


if __name__ == "__main__":
    with stage.scratch() as scratch:
        main(scratch)
