"""Who may call the server, and what they may reach."""

import socket
import sqlite3
import tempfile
from pathlib import Path

import h5py

from support import server
from support.server import draft

ROWS = "x,y\n1,a\n2,b\n"


class Requests(server.TestCase):
    def test_each_needs_a_token(self):
        for path in (
            "/",
            "/api/session",
            "/api/imports",
            "/x",
            f"/api/imports?token={self.server.token}",
        ):
            for headers in (
                {},
                {"Authorization": "Bearer "},
                {"Authorization": "Bearer " + "0" * 64},
            ):
                self.assertEqual(self.server.send("GET", path, None, headers)[0].status, 401)
        page, text = self.server.send("GET", "/?" + self.server.link.query, None, {})
        self.assertEqual((page.status, self.server.link.hostname), (200, "127.0.0.1"))
        self.assertIn("frame-ancestors 'none'", page.headers["Content-Security-Policy"])
        self.assertNotIn(self.server.token.encode(), text)

    def test_a_token_is_not_stored_and_can_be_lost(self):
        first, second = self.token("ana"), self.token("ana", "--groups=a,b")
        stored = b"".join(path.read_bytes() for path in self.folder.rglob("*") if path.is_file())
        for token, status in ((first, 401), (second, 200), (self.server.token, 200)):
            self.assertEqual(self.server.ask("GET", "session", token=token)[0], status)
            self.assertNotIn(token.encode(), stored)
        self.assertEqual(self.output("token", "list", self.folder), "ana: a, b\n")
        self.output("token", "remove", self.folder, "ana")
        self.assertEqual(self.server.ask("GET", "session", token=second)[0], 401)
        self.error("token", "add", self.folder, "../x", status=2)

    def test_other_sites_and_large_requests_are_refused(self):
        for status, body, headers in [
            (403, b"{}", {"Origin": "http://127.0.0.1:1"}),
            (403, b"{}", {"Host": "elsewhere.test"}),
            (403, b"{}", {"Sec-Fetch-Site": "cross-site"}),
            (413, b" " * 300_000, {}),
            (411, b"{}", {"Content-Encoding": "gzip"}),
            (400, b"[" * 100_000, {}),
            (400, b'{"sql": 1}', {}),
            (200, b'{"sql": "select 1"}', {}),
        ]:
            own = {
                "Authorization": f"Bearer {self.server.token}",
                "Content-Type": "application/json",
            }
            response, _ = self.server.send("POST", "/api/sql", body, own | headers)
            self.assertEqual(response.status, status, headers)
            self.assertIsNone(response.headers["Access-Control-Allow-Origin"])
        with socket.create_connection(("127.0.0.1", self.server.link.port)) as endless:
            endless.sendall(b"GET / HTTP/1.1\r\n" + b"A: b\r\n" * 20_000)
            self.assertEqual(endless.recv(100), b"")

    def test_a_result_is_cut_and_its_numbers_stay_exact(self):
        self.file("data/n.csv", "n\n" + f"{2**62 + 1}\n" * 6000)
        result = self.server.call("POST", "sql", {"sql": "select * from 'data/n.csv'"})
        self.assertEqual(
            (result["rows"], result["is_cut_short"]), ([[str(2**62 + 1)]] * 5000, True)
        )


class Rights(server.TestCase):
    def setUp(self):
        super().setUp()
        for name in ("ours", "theirs"):
            self.file(f"data/{name}.csv", ROWS)
            self.create(name, {"admins": [name], "viewers": [f"{name}-fans"]})
            self.server.run(name)
        self.admin, self.viewer = (
            self.token("a", "--groups=ours"),
            self.token("v", "--groups=ours-fans"),
        )

    def test_a_viewer_changes_nothing_and_sees_only_theirs(self):
        own = self.server.call("GET", "imports/ours", token=self.viewer)
        for method, path in [
            ("PUT", "imports/ours"),
            ("DELETE", "imports/ours"),
            ("POST", "imports/ours/runs"),
            ("POST", "imports/ours/stop"),
            ("POST", "imports"),
            ("POST", "check"),
            ("POST", "files"),
        ]:
            self.assertEqual(self.server.ask(method, path, own, self.viewer)[0], 403, path)
        for path in ("imports/theirs", "imports/theirs/runs", "imports/theirs/runs/1"):
            self.assertEqual(self.server.ask("GET", path, token=self.viewer)[0], 404)
        for path in ("imports", "tables"):
            self.assertEqual(
                [each["name"] for each in self.server.call("GET", path, token=self.viewer)],
                ["ours"],
            )
        self.assertNotIn(
            "theirs", str(self.server.call("GET", "imports/ours/runs/1", token=self.viewer))
        )
        self.assertEqual(self.rows("select sum(x) from ours", self.viewer), [["3"]])
        for sql in (
            "select * from theirs",
            "select * from 'data/theirs'",
            "select * from 'data/ours.csv'",
            "select * from 'data/ours/../theirs'",
        ):
            for token in (self.viewer, self.token("nobody")):
                self.assertEqual(self.server.ask("POST", "sql", {"sql": sql}, token)[0], 422, sql)

    def test_an_admin_cannot_take_anothers_table(self):
        mine = {"admins": ["ours"]}
        self.output("import", self.folder / "data/ours.csv", "--into", self.folder / "data/stray")
        for wanted in [
            draft("n", mine, into="data/theirs"),
            draft("n", mine, into="data/theirs/in"),
            draft("n", mine, into="data/stray"),
            draft("n", mine, inputs="data/theirs"),
            draft("n", mine, inputs="data/theirs", into="data/theirs"),
            draft("n", mine, inputs="data/stray/../theirs/_manifest/latest"),
            draft("theirs", mine),
            draft("n"),
        ]:
            self.assertEqual(self.server.ask("POST", "imports", wanted, self.admin)[0], 422, wanted)
            self.assertNotIn(
                "preview", self.server.call("POST", "check", {"import": wanted}, self.admin)
            )
        self.server.call(
            "POST",
            "imports",
            draft("n", mine, inputs="data/thei*/_manifest/*", input_format="lines"),
            self.admin,
        )
        self.assertIn("outside", self.server.run("n")["message"])
        self.file("imports/theirs.toml", "broken = [")
        wanted = draft("m", mine, inputs="data/theirs")
        self.assertEqual(self.server.ask("POST", "imports", wanted, self.admin)[0], 422)


class Folders(server.TestCase):
    def test_nothing_outside_them_is_read_or_written(self):
        outside = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (outside / "s.csv").write_text("x\nsecret\n")
        self.output("import", outside / "s.csv", "--into", outside / "table")
        with h5py.File(outside / "s.h5", "w") as file:
            file["x"] = [1]
        with h5py.File(self.folder / "data/link.h5", "w") as file:
            file["x"] = h5py.ExternalLink(str(outside / "s.h5"), "x")
        sqlite3.connect(self.folder / "data/own.db").execute("create table t(x)").connection.close()
        (self.folder / "data/door").symlink_to(outside)
        (self.folder / "data/dangling").symlink_to(outside / "new")
        self.file("data/deep/a.csv", ROWS).with_name("b.csv").symlink_to(outside / "s.csv")
        self.token("ana")
        for path in [
            outside / "s.csv",
            f"data/../../{outside.name}/s.csv",
            "data/door/s.csv",
            "data/door/table",
            "data/do*/s.csv",
            "data/deep",
            "data/link.h5",
            "data/none/../door/s.csv",
            "people/ana.json",
            "data/../people/*",
            "sqlite:data/own.db?table=t",
        ]:
            with self.subTest(path):
                status, answer = self.server.ask("POST", "sql", {"sql": f"select * from '{path}'"})
                self.assertEqual(status, 422)
                self.assertRegex(answer["error"], "outside the folders|no database")
                self.assertNotIn(
                    "preview",
                    self.server.call("POST", "check", {"import": draft("p", inputs=str(path))}),
                )
        for sql in [
            "copy (select 1) to 'data/new.csv'",
            "copy (select 1 as a, 2 as b) to 'data/new.csv' (partition_by a)",
            "select * from read('data/deep/a.csv', rejects = 'data/new.csv')",
            f"select * from read('data/deep/a.csv', schema = '{outside}/s.csv')",
        ]:
            self.assertRegex(
                self.server.ask("POST", "sql", {"sql": sql})[1]["error"],
                "only read|outside the folders",
            )
        for target in ("data/door/new", "data/dangling", "data/none/../door/new", "runs/new"):
            self.assertEqual(self.server.ask("POST", "imports", draft("p", into=target))[0], 422)
            self.file(
                "imports/hand.toml", f'inputs = "data/deep/a.csv"\ninto = "{target}"\nwithin = "/"'
            )
            self.assertIn("outside the folders", self.server.run("hand")["message"])
        self.assertEqual(self.server.call("POST", "files", {"path": "data/door/"}), [])
        self.assertFalse((outside / "new").exists() or (self.folder / "data/new.csv").exists())

        self.start("--folder", outside, "--folder", self.folder)
        self.assertEqual(self.rows("select * from 'data/door/s.csv'"), [["secret"]])
        self.assertEqual(
            self.server.ask("POST", "sql", {"sql": "select * from 'people/ana.json'"})[0], 422
        )
