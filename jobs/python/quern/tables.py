"""Looking after tables. `Dataset.import_into` fills one, and `quern.read` opens it."""

from __future__ import annotations

import os

from quern import _core
from quern._core import PartitionInfo, TableInfo
from quern._options import documented, keywords, path

TYPE_CHECKING = False  # Importing typing would slow every start.
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from typing_extensions import Unpack

    from quern import _keywords
    from quern._types import Path

__all__ = [
    "PartitionInfo",
    "TableInfo",
    "compact",
    "create",
    "delete",
    "drop",
    "index",
    "info",
    "remove_index",
    "verify",
]


def _names(columns: str | Sequence[str]) -> list[str]:
    return [name.strip() for name in columns.split(",")] if isinstance(columns, str) else [*columns]


@documented("table")
def create(
    folder: Path, schema: Mapping[str, str] | Path, **options: Unpack[_keywords.Table]
) -> None:
    """Makes a table with no rows. `schema` gives each column's type, or is a schema file."""
    columns = path(schema) if isinstance(schema, str | os.PathLike) else list(schema.items())
    _core.create_table(path(folder), columns, keywords(options))


def info(folder: Path) -> TableInfo:
    """A table's version, columns, partitions and sizes."""
    return _core.table_info(path(folder))


def verify(folder: Path) -> None:
    """Checks every file against its checksum, and raises an Error that names those that fail."""
    _core.verify_table(path(folder))


def index(folder: Path, on: str | Sequence[str], with_: str | Sequence[str] = ()) -> None:
    """Indexes a table by the columns `on`. With more columns, it alone can answer a query."""
    _core.index_table(path(folder), _names(on), _names(with_))


def remove_index(folder: Path, on: str | Sequence[str]) -> None:
    """Removes the index on these columns."""
    _core.remove_index(path(folder), _names(on))


def delete(folder: Path, where: str) -> int:
    """Removes the rows for which `where` is true, and returns how many."""
    return _core.delete_rows(path(folder), where)


def drop(folder: Path, where: str) -> int:
    """As `delete`, but it fails unless those rows make up whole partitions."""
    return _core.drop_partitions(path(folder), where)


def compact(folder: Path, keep: str | None = None) -> None:
    """Merges small files and changes. Old files stay for running jobs: by default for "48h"."""
    _core.compact_table(path(folder), keywords({"keep": keep}))
