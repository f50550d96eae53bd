"""Real databases for the tests and the benchmark, each with a client that is not quern."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path


class Sqlite:
    def __init__(self, path: Path) -> None:
        self.path = path

    def url(self) -> str:
        return f"sqlite:{self.path}"

    def odbc_url(self) -> str:
        return f"odbc:Driver=SQLite3;Database={self.path}"

    def sql(self, statement: str) -> list[list[str]]:
        """The rows as text, in which null is NULL."""
        with contextlib.closing(sqlite3.connect(self.path)) as connection, connection:
            rows = connection.execute(statement).fetchall()
        return [["NULL" if value is None else str(value) for value in row] for row in rows]

    def tables(self) -> list[str]:
        return [row[0] for row in self.sql("select name from sqlite_master where type = 'table'")]


class Mariadb:
    """A server of its own, on a socket in a temporary folder, with a database `test`."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="quern-db-", dir=folder))
        self.socket = self.folder / "socket"
        self.options = ["--no-defaults", f"--datadir={self.folder}/data"]
        self.options += ["--user=root"] if os.geteuid() == 0 else []
        install = ["--skip-test-db", "--auth-root-authentication-method=normal"]
        subprocess.run(
            ["mariadb-install-db", *self.options, *install], check=True, stdout=subprocess.DEVNULL
        )
        self.start()
        self.client("create database test", "mysql").check_returncode()

    def start(self) -> None:
        program = shutil.which("mariadbd") or "/usr/sbin/mariadbd"
        self.process = subprocess.Popen(
            [program, *self.options, f"--socket={self.socket}", "--skip-networking"],
            stderr=subprocess.DEVNULL,
        )
        deadline = time.monotonic() + 60
        while self.client("select 1", "mysql").returncode != 0:
            if time.monotonic() > deadline or self.process.poll() is not None:
                self.kill()
                raise OSError("MariaDB did not start")
            time.sleep(0.05)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def close(self) -> None:
        self.kill()
        shutil.rmtree(self.folder)

    def url(self, user: str = "root") -> str:
        return f"mysql://{user}@localhost/test?socket={self.socket}"

    def odbc_url(self) -> str:
        return f"odbc:Driver={{MariaDB Unicode}};Socket={self.socket};Database=test;User=root"

    def command(self, database: str = "test") -> list[str]:
        options = [f"--socket={self.socket}", "--user=root", "--default-character-set=utf8mb4"]
        return ["mariadb", "--no-defaults", *options, "--batch", "--skip-column-names", database]

    def client(self, statement: str, database: str = "test") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            self.command(database),
            input=f"set sql_mode = 'ANSI_QUOTES'; {statement}",
            capture_output=True,
            encoding="utf-8",
            check=False,
        )

    def sql(self, statement: str) -> list[list[str]]:
        """The rows as text, in which null is NULL. Double quotes enclose a name."""
        result = self.client(statement)
        if result.returncode != 0:
            raise OSError(result.stderr)
        return [line.split("\t") for line in result.stdout.split("\n")[:-1]]

    def tables(self) -> list[str]:
        return [row[0] for row in self.sql("show tables")]
