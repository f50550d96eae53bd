"""Imports are saved, checked, run and scheduled, whatever becomes of the server."""

import contextlib
import json
import os
import shlex
import time
import tomllib
import unittest
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from cluster import hosts
from support import cli, server
from support.server import draft, wait_for

PRICES = "symbol,date,close\nKO,2024-01-02,59.8\nPG,2024-01-02,148.7\n"


class Saving(server.TestCase):
    def test_an_import_is_a_job_that_a_person_can_run(self):
        self.file("data/p.csv", PRICES)
        odd = "note='a \"b\" $(c) \\ é'"
        self.create(
            "p", {"schedule": {"at": "02:30"}}, key="symbol,date", constant=odd, header="true"
        )
        self.output("import", "--config", "imports/p.toml", cwd=self.folder)
        self.assertEqual(self.rows("select distinct note from p"), [[odd[6:-1]]])

    def test_a_file_by_hand_keeps_its_other_options_and_is_not_overwritten(self):
        job = self.file(
            "imports/h.toml", 'inputs = "data/h.csv"\ninto = "data/h"\nsplit-size = 4096\nskip = 2'
        )
        opened = self.server.call("GET", "imports/h")
        self.assertEqual(opened["options"]["skip"], ["2"])
        self.server.call("PUT", "imports/h", opened | {"viewers": ["all"]})
        self.assertEqual(tomllib.loads(job.read_text())["split-size"], 4096)
        self.assertEqual(self.server.ask("PUT", "imports/h", opened)[0], 409)
        self.create("copy", {"copy_of": "h"})
        self.assertIn("split-size", (self.folder / "imports/copy.toml").read_text())
        for text, is_mended_by_saving in [
            ("inputs = [", False),
            ("explain = true", False),
            ('[serve]\nevry = "1s"', False),
            ("[serve]\nat = 02:30:00", False),
            ('[serve]\nat = "25:00"', True),
            ('[serve]\nlauncher = "slurm"', True),
        ]:
            job.write_text(text)
            broken = self.server.call("GET", "imports/h")
            self.assertTrue(broken["fault"], text)
            self.server.ask("PUT", "imports/h", opened | {"revision": broken["revision"]})
            self.assertEqual(job.read_text() != text, is_mended_by_saving, text)
        self.file("imports/my feed.toml", "")
        self.assertIn("rename", self.server.call("GET", "imports")[-1]["fault"])

    def test_a_file_that_no_longer_fits_shows_before_a_run(self):
        self.file("data/p.csv", "s,n\nA,10\n")
        self.create("p")
        self.server.run("p")
        self.file("data/p.csv", "t,n\nB,10.5\n")
        for field, options in [
            ("type", {"type": "s=text"}),
            ("inputs", {"select": "t as s, n", "type": "n=float64"}),
        ]:
            asked = {"import": draft("p", mode="append", **options), "is_new": False}
            answer = self.server.call("POST", "check", asked)
            self.assertEqual([each["field"] for each in answer["problems"]], [field], answer)
            self.assertEqual(answer["preview"]["rows"], [["B", "10.5"]])

    def test_no_table_takes_the_name_of_another(self):
        for name in ("a", "z"):
            self.file(f"data/{name}.csv", f"feed\n{name}\n")
            self.create(name, into=f"data/{name}/prices")
            self.server.run(name)
        self.assertEqual(self.server.ask("POST", "sql", {"sql": "select * from prices"})[0], 422)
        self.assertEqual(self.rows("select * from prices_z"), [["z"]])

    def test_a_mistake_is_at_its_field(self):
        self.file("data/p.csv", PRICES)
        self.file("data/dmy.csv", "date,x\n03/04/2020,1\n")
        for field, blocks, mistaken in [
            ("name", True, draft("p", {"name": "../p"})),
            ("skip", True, draft("p", skip="two")),
            ("memory", True, draft("p", memory="lots")),
            ("checkpoint", True, draft("p", checkpoint="data/c")),
            ("where", True, draft("p", where="clos > 0")),
            ("key", True, draft("p", key="ticker")),
            ("partition", True, draft("p", partition="value:year(day)")),
            ("mode", True, draft("p", mode="upsert")),
            ("into", True, draft("p", into="data")),
            ("zone", True, draft("p", {"schedule": {"zone": "/etc/localtime"}})),
            ("ranks", True, draft("p", {"ranks": 2})),
            ("inputs", False, draft("absent")),
            ("inputs", False, draft("dmy")),
        ]:
            with self.subTest(field):
                problems = self.server.call("POST", "check", {"import": mistaken})["problems"]
                self.assertEqual(
                    [(each["field"], each["blocks"]) for each in problems],
                    [(field, blocks)],
                    problems,
                )
        self.assertIn("dd/MM/yyyy", [each["value"] for each in problems[0]["remedies"]])
        self.assertEqual(self.server.call("POST", "check", {"import": draft("p")})["problems"], [])
        self.assertFalse((self.folder / "data/p").exists())

    def test_a_clock_change_neither_skips_nor_doubles_a_run(self):
        for name, at, start in [
            ("America/New_York", "02:30", "2025-03-08"),
            ("America/New_York", "01:30", "2025-11-01"),
            ("Australia/Lord_Howe", "02:15", "2025-10-04"),
            ("America/Santiago", "00:00", "2025-09-06"),
        ]:
            first = datetime.fromisoformat(f"{start} {at}").replace(tzinfo=ZoneInfo(name))
            wanted = [(first + timedelta(days)).timestamp() for days in range(3)]
            given = {
                "import": draft("p", {"schedule": {"at": at, "zone": name}}),
                "after": int(wanted[0]) - 1,
            }
            self.assertEqual(self.server.call("POST", "check", given)["upcoming"], wanted)
        given["import"]["schedule"] = {
            "at": "23:00",
            "zone": "Pacific/Auckland",
            "days": ["mon", "fri"],
        }
        times = self.server.call("POST", "check", given)["upcoming"]
        days = [
            f"{datetime.fromtimestamp(each, ZoneInfo('Pacific/Auckland')):%a %H}" for each in times
        ]
        self.assertEqual(days, ["Mon 23", "Fri 23", "Mon 23"])


class Running(server.TestCase):
    def slow_import(self, name, more=None):
        """It waits on a pipe until the test writes to that."""
        os.mkfifo(pipe := self.folder / f"data/{name}.csv")
        self.create(name, more, mode="append")
        self.addCleanup(lambda: os.close(os.open(pipe, os.O_RDWR)))
        return pipe

    def test_a_run_has_its_day_its_summary_and_its_rejects(self):
        self.file("data/p_20240102.csv", PRICES + "KO,2024-01-03\n")
        self.create(
            "p",
            inputs="data/p_{d:yyyyMMdd}.csv",
            constant="d=today()",
            rejects="r.csv",
            header="true",
        )
        run = self.server.run("p", "2024-01-02")
        self.assertEqual((run["summary"]["rows_written"], run["summary"]["table_version"]), (2, 1))
        self.assertEqual(
            self.server.call("GET", "imports/p/runs/1/rejects")["rows"][0][-1], "KO,2024-01-03"
        )
        self.assertIn("p_20240103.csv", self.server.run("p", "2024-01-03")["message"])
        (table,) = self.server.call("GET", "tables")
        self.assertEqual((table["facts"]["rows"], table["versions"][0]["run"]), (2, 1))
        self.file("data/p_20240104.csv", PRICES.partition("\n")[0] + "\nKO,2024-01-04\n")
        self.assertEqual(self.server.run("p", "2024-01-04")["state"], "failed")
        self.server.call("DELETE", "imports/p")
        self.assertEqual(
            sorted(os.listdir(self.folder / "runs")), [".server", ".tables", ".trials"]
        )
        self.assertTrue((self.folder / "data/p/_manifest").exists())

    def test_ranks_report_each_for_itself(self):
        self.output("generate", "prices", "-o", self.folder / "data/p.csv")
        self.start(env={"OMPI_MCA_rmaps_base_oversubscribe": "1", "ASAN_OPTIONS": "detect_leaks=0"})
        self.create("p", {"launcher": "mpirun", "ranks": 3}, threads="1")
        run = self.server.run("p")
        self.assertEqual(run["state"], "succeeded", run)
        self.assertEqual([each["rank"] for each in run["ranks"]], [0, 1, 2])
        self.assertEqual(self.rows("select count(*) from p"), [["252000"]])

    def test_a_run_outlives_the_server_and_is_never_doubled(self):
        pipe = self.slow_import("p", {"schedule": {"every": "1s"}})
        wait_for(lambda: len(self.server.runs("p")) == 2)
        self.server.kill()
        time.sleep(2.2)
        self.start()
        states = lambda: [run["state"] for run in self.server.runs("p")]  # noqa: E731
        wait_for(lambda: states()[-1] == "skipped" and "missed" in states())
        self.assertEqual(set(states()[1:]), {"skipped", "missed"})
        self.assertEqual(self.server.ask("POST", "imports/p/runs")[0], 409)
        self.assertEqual(self.server.ask("DELETE", "imports/p")[0], 409)
        self.server.call(
            "PUT", "imports/p", self.server.call("GET", "imports/p") | {"schedule": {}}
        )
        pipe.write_text(PRICES)
        self.assertEqual(self.server.ended("p", 1)["summary"]["rows_written"], 2)

    def test_a_run_for_another_day_only_delays_the_schedule(self):
        self.slow_import("p")
        self.server.call("POST", "imports/p/runs", {"day": "2024-01-02"})
        often = self.server.call("GET", "imports/p") | {"schedule": {"every": "1s"}}
        self.server.call("PUT", "imports/p", often)
        time.sleep(2.2)
        self.assertEqual(len(self.server.runs("p")), 1)
        self.server.call("POST", "imports/p/stop")
        wait_for(lambda: any(run["due"] and run["process"] for run in self.server.runs("p")))

    def test_a_run_is_stopped_or_killed_and_the_server_goes_on(self):
        self.slow_import("p")
        self.server.call("POST", "imports/p/runs")
        self.start()
        self.server.call("POST", "imports/p/stop")
        self.assertEqual(self.server.ended("p", 1)["state"], "stopped")
        os.kill(self.server.call("POST", "imports/p/runs")["process"], 9)
        self.assertIn("killed", self.server.ended("p", 2)["message"])

    def test_a_failure_is_retried_so_many_times_for_the_same_day(self):
        now = datetime.now(UTC)
        due = (now - timedelta(minutes=1)).replace(second=0, microsecond=0)
        schedule = {"at": f"{due:%H:%M}", "retries": 2, "retry_after": "1s"}
        self.create("p", {"schedule": schedule})
        self.server.kill()
        # As if its time had come while a server was up.
        failed = {"number": 1, "state": "failed", "may_be_retried": True, "day": "2024-01-02"}
        self.file("runs/p/1/run.json", json.dumps(failed | {"due": int(due.timestamp())}))
        other = {"number": 2, "state": "succeeded", "by": "ana", "day": "2023-12-29"}
        self.file("runs/p/2/run.json", json.dumps(other))
        self.start()
        wait_for(lambda: len(self.server.runs("p")) == 4 and self.server.ended("p", 4))
        runs = [(run["state"], run["attempt"], run["day"]) for run in self.server.runs("p")]
        self.assertEqual(runs[2:], [("failed", attempt, "2024-01-02") for attempt in (2, 3)])
        self.assertEqual(
            self.server.call("GET", "imports/p")["next"], (due + timedelta(1)).timestamp()
        )

    def test_a_second_server_is_refused(self):
        self.assertIn("another server", self.error("serve", self.folder))
        self.assertIn(
            "cannot listen",
            self.error("serve", self.folder / "other", "--port", self.server.link.port),
        )

    @unittest.skipUnless(os.geteuid() == 0, "a private Slurm needs root")
    def test_sbatch(self):
        stack = self.enterContext(contextlib.ExitStack())
        (self.folder / "slurm").mkdir()
        self.folder.chmod(0o755)
        slurm = hosts.Slurm(self.folder / "slurm", stack, os.environ | cli.ENVIRONMENT)
        for program in ("sbatch", "scancel", "squeue"):  # It has a network of its own.
            words = shlex.join([*slurm.space.enter(), f"/usr/bin/{program}"])
            self.file(f"bin/{program}", f'#!/bin/sh\nexec {words} "$@"\n').chmod(0o755)
        self.start(
            env=slurm.env
            | {"PATH": f"{self.folder}/bin:{os.environ['PATH']}", "ASAN_OPTIONS": "detect_leaks=0"}
        )
        self.file("data/p.csv", PRICES)
        self.create("p", {"launcher": "sbatch", "ranks": 2})
        run = self.server.run("p")
        self.assertEqual((run["state"], len(run["ranks"])), ("succeeded", 2), run)
        self.slow_import("slow", {"launcher": "sbatch"})
        submitter = self.server.call("POST", "imports/slow/runs")["process"]
        wait_for(lambda: slurm.call("squeue", "--noheader", "--states=running"))
        os.kill(submitter, 9)
        self.assertEqual(self.server.ask("POST", "imports/slow/runs")[0], 409)
        self.server.call("POST", "imports/slow/stop")
        self.assertEqual(self.server.ended("slow", 1)["state"], "stopped")
