"""Copy a station's records, and the recipes and models that they name, while the line runs; and put them back."""

import json
import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import sqlalchemy as sql

from ..errors import InputError
from ..support.atomic import drafted
from . import tables
from .database import DATABASE_FILE, open_for_reading

CONTENTS_FILE = "backup.json"


def back_up(records: Path, out: Path, with_captures: bool) -> list[str]:
    """All or nothing. Returns the folders that the records name and that are gone."""
    engine = open_for_reading(records, None)
    with drafted(out) as draft:
        with engine.connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(draft / DATABASE_FILE),))
            named = connection.execute(sql.select(tables.recipes.c.folder, tables.recipes.c.settings)).all()
        paths = {path for folder, settings in named for path in (folder, settings.get("model", ""))}
        folders = sorted(path for path in paths if Path(path).is_absolute())
        present = [folder for folder in folders if Path(folder).is_dir()]
        for number, folder in enumerate(present):
            shutil.copytree(folder, draft / "folders" / str(number), ignore=shutil.ignore_patterns(".*"))
        for capture in records.glob("captures/*/[0-9a-f]*") if with_captures else ():
            copy = draft / capture.relative_to(records)
            try:
                shutil.copytree(capture, copy)
            except OSError:
                if capture.exists():
                    raise
                shutil.rmtree(copy, ignore_errors=True)  # the line has pruned it meanwhile
        (draft / CONTENTS_FILE).write_text(json.dumps({"format_version": 1, "folders": present}, indent=2))
        os.sync()
    return [folder for folder in folders if folder not in present]


def restore(backup: Path, records: Path) -> tuple[list[str], list[str]]:
    """Nothing is overwritten. Returns the folders that were put back, and those that were there and are left."""
    try:
        contents = json.loads((backup / CONTENTS_FILE).read_bytes())
        if contents["format_version"] != 1:
            raise ValueError(f"its format_version is {contents['format_version']}, and this release reads 1")
        with closing(
            sqlite3.connect(f"{(backup / DATABASE_FILE).resolve().as_uri()}?immutable=1", uri=True)
        ) as database:
            if (verdict := database.execute("PRAGMA integrity_check").fetchone()[0]) != "ok":
                raise ValueError(verdict)
    except (OSError, ValueError, LookupError, sqlite3.Error) as error:
        raise InputError(f"{backup} is not a sound backup: {error}") from error
    with drafted(records) as draft:
        shutil.copy(backup / DATABASE_FILE, draft)
        with suppress(FileNotFoundError):
            shutil.copytree(backup / "captures", draft / "captures")
    left = [folder for folder in contents["folders"] if Path(folder).exists()]
    for number, folder in enumerate(contents["folders"]):
        if folder not in left:
            with drafted(Path(folder)) as draft:
                shutil.copytree(backup / "folders" / str(number), draft, dirs_exist_ok=True)
    return [folder for folder in contents["folders"] if folder not in left], left
