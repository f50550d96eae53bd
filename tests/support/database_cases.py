"""A base class for each way to reach a database. Each test starts with an empty one."""

import atexit
import functools
from typing import Any
from urllib.parse import quote

from support import cli, databases


@functools.cache
def mariadb() -> databases.Mariadb:
    server = databases.Mariadb()
    atexit.register(server.close)
    return server


@functools.cache
def postgres() -> databases.Postgres:
    server = databases.Postgres()
    atexit.register(server.close)
    return server


class DatabaseCase(cli.TestCase):
    database: Any
    url: str

    def at(self, table: str = "t") -> str:
        return self.with_table(quote(table, safe=""))

    def with_table(self, parameter: str) -> str:
        return f"{self.url}{'&' if '?' in self.url else '?'}table={parameter}"

    def loading(self, rows: str, *options: object, table: str = "t") -> list[object]:
        return ["import", self.file("in.csv", rows), "--into", self.at(table), *options]

    def load(self, rows: str, *options: object, table: str = "t", **how: Any) -> None:
        self.output(*self.loading(rows, *options, table=table), **how)

    def refusal(self, rows: str, *options: object, table: str = "t") -> str:
        return self.error(*self.loading(rows, *options, table=table))

    def sql(self, *statements: str) -> None:
        for statement in statements:
            self.database.sql(statement)

    def held(self, columns: str = "*", table: str = "t") -> Any:
        return self.database.sql(f"select {columns} from {table} order by 1")


class OnSqlite(DatabaseCase):
    def setUp(self) -> None:
        super().setUp()
        self.database = databases.Sqlite(self.folder / "prices.db")
        self.url = self.database.url()


class OnMariadb(DatabaseCase):
    def setUp(self) -> None:
        super().setUp()
        self.database = mariadb()
        self.sql("drop database if exists other; drop database test; create database test")
        self.url = self.database.url()


class OnPostgres(DatabaseCase):
    def setUp(self) -> None:
        super().setUp()
        self.database = postgres()
        self.sql("drop schema if exists other, public cascade; create schema public")
        self.url = self.database.odbc_url()


class ThroughOdbc(DatabaseCase):
    """Goes before OnSqlite or OnMariadb among a class's bases."""

    def setUp(self) -> None:
        super().setUp()
        self.url = self.database.odbc_url()
