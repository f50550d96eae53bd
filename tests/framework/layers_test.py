"""The build refuses an include that goes against the direction of the folders."""

import json
import shlex
import subprocess
import unittest
from pathlib import Path

from support import cli


def can_include(layer, header):
    commands = json.loads((Path(cli.QUERN).parent / "compile_commands.json").read_text())
    entry = next(each for each in commands if f"/quern_layer_{layer}.dir/" in each["command"])
    compiler, *words = shlex.split(entry["command"])
    flags = [word for word in words if word.startswith(("-I", "-std"))]
    probe = f"#if !__has_include({json.dumps(header)})\n#error\n#endif\n"
    command = [compiler, *flags, "-E", "-x", "c++", "-"]
    result = subprocess.run(command, input=probe, text=True, capture_output=True, check=False)
    return result.returncode == 0


class Layers(unittest.TestCase):
    def test_a_folder_sees_only_those_below_it(self):
        for layer, below, other in [
            ("kernels", "columns/rows.h", "expr/expr.h"),
            ("plan", "connector/splits.h", "optimizer/rules.h"),
            ("exec", "optimizer/rules.h", "api/run.h"),
            ("api", "exec/job.h", "quern/read.h"),
            ("csv", "connector/splits.h", "plan/plan.h"),
            ("csv", "connector/host.h", "cluster/cluster.h"),
            ("files", "expr/expr.h", "shuffle/block_store.h"),
            ("records", "kernels/parse_value.h", "aggregate/aggregates.h"),
            ("csv", "common/format.h", "formats/bloomberg/reply.h"),
            ("json", "typing/convert.h", "formats/csv/input.h"),
            ("database", "files/stream.h", "api/recipe.h"),
            ("table", "api/recipe.h", "formats/csv/input.h"),
        ]:
            with self.subTest(layer=layer, other=other):
                self.assertTrue(can_include(layer, below))
                self.assertFalse(can_include(layer, other))
