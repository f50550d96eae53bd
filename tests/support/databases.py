"""Real databases for the tests and the benchmark, each with a client that is not quern."""

import contextlib
import os
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any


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
        return rows_printed(self.client(statement))

    def tables(self) -> list[str]:
        return [row[0] for row in self.sql("show tables")]


class Postgres:
    """A server of its own, on a socket in a temporary folder."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="quern-db-"))
        installed = Path("/usr/lib/postgresql").glob("*/bin/initdb")
        initdb = max(installed, key=lambda path: float(path.parts[-3]), default=None)
        self.programs = Path(initdb or shutil.which("initdb") or "initdb").parent
        self.as_owner: dict[str, Any] = {"cwd": self.folder}
        if os.geteuid() == 0:  # which the server refuses
            shutil.chown(self.folder, "nobody", "nogroup")
            self.as_owner |= {"user": "nobody", "group": "nogroup", "extra_groups": []}
        options = ["--username=root", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]
        subprocess.run(
            [self.programs / "initdb", *options, "data"],
            check=True,
            stdout=subprocess.DEVNULL,
            **self.as_owner,
        )
        self.start()

    def start(self) -> None:
        # The zone is not UTC, so that a time which is taken for local shows.
        settings = ["--listen_addresses=", "--fsync=off", "--timezone=Asia/Kolkata", "--port=5432"]
        self.process = subprocess.Popen(
            [self.programs / "postgres", "-D", "data", "-k", self.folder, *settings],
            stderr=subprocess.DEVNULL,
            **self.as_owner,
        )
        deadline = time.monotonic() + 60
        while self.client("select 1").returncode != 0:
            if time.monotonic() > deadline or self.process.poll() is not None:
                self.kill()
                raise OSError("PostgreSQL did not start")
            time.sleep(0.05)

    def kill(self) -> None:
        """As in a crash, except that the server's other processes go too."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def close(self) -> None:
        self.kill()
        shutil.rmtree(self.folder)

    def odbc_url(self, driver: str = "PostgreSQL Unicode") -> str:
        server = f"Server={self.folder};Port=5432;Database=postgres;UID=root"
        return f"odbc:Driver={{{driver}}};{server};CommLog=0"

    def client(self, statement: str) -> subprocess.CompletedProcess[str]:
        server = [f"--host={self.folder}", "--port=5432", "--username=root", "postgres"]
        layout = ["--no-align", "--tuples-only", "--field-separator=\t", "--pset=null=NULL"]
        return subprocess.run(
            [
                self.programs / "psql",
                "--no-psqlrc",
                "--quiet",
                "-vON_ERROR_STOP=1",
                *layout,
                *server,
            ],
            env=os.environ | {"PGCLIENTENCODING": "UTF8"},
            input=statement,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )

    def sql(self, statement: str) -> list[list[str]]:
        """The rows as text, in which null is NULL."""
        return rows_printed(self.client(statement))

    def tables(self) -> list[str]:
        names = self.sql("select tablename from pg_tables where schemaname = 'public'")
        return [row[0] for row in names]


def rows_printed(result: subprocess.CompletedProcess[str]) -> list[list[str]]:
    if result.returncode != 0:
        raise OSError(result.stderr)
    return [line.split("\t") for line in result.stdout.split("\n")[:-1]]
