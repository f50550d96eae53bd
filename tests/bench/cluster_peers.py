"""usage: cluster_peers.py spark|dask FOLDER JOB

Runs a job of ranks.py in Spark or Dask on two cores. It prints its seconds, which leave out the
start of the cluster and a first run that warms it up, and leaves its rows in FOLDER/PEER-JOB.
"""

import sys
import time
from collections import Counter
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

Job = Callable[[Path, str], object]  # from a folder of inputs to a path

YEARLY = """select symbol, int(left(date, 4)) as year, count(*) as days, sum(open) as open_sum,
    sum(close) as close_sum from prices group by 1, 2 order by 1, 2"""
JOIN = """select symbol, count(*) as days, avg(a.close * b.volume) as value
    from prices a join more b using (symbol, date) group by 1 order by 1"""
SORT = "select symbol, date(date) as date, close from prices order by close, symbol, date"
WORDS = """select word, count(*) as times from (select explode(split(value, ' ')) as word from text)
    group by 1 order by 2 desc, 1"""


def spark_jobs(scratch: Path) -> dict[str, Job]:
    builder = import_module("pyspark.sql").SparkSession.builder.master("local[2]")
    for name, value in {
        "driver.memory": "10g",
        "driver.host": "127.0.0.1",
        "driver.bindAddress": "127.0.0.1",
        "local.dir": str(scratch),
        "log.level": "ERROR",
        "sql.shuffle.partitions": "8",
        "ui.enabled": "false",
        "ui.showConsoleProgress": "false",
    }.items():
        builder = builder.config(f"spark.{name}", value)
    spark = builder.getOrCreate()
    columns = """exchange string, symbol string, date string, open double, high double, low double,
        close double, volume long, adj_close double"""

    def job(query: str) -> Job:
        def run(inputs: Path, output: str) -> None:
            for name in ("prices", "more"):
                rows = spark.read.csv(str(inputs / f"{name}.csv"), schema=columns, header=True)
                rows.createOrReplaceTempView(name)
            spark.read.text(str(inputs / "text.txt")).createOrReplaceTempView("text")
            if query is SORT:  # or it would parse the file once more, to sample it
                narrow = spark.table("prices").select("symbol", "date", "close")
                narrow.cache().createOrReplaceTempView("prices")
            spark.sql(query).write.parquet(output, mode="overwrite")
            spark.catalog.clearCache()

        return run

    return {"yearly": job(YEARLY), "sort": job(SORT), "join": job(JOIN), "words": job(WORDS)}


def count_words(block: bytes) -> Counter[bytes]:
    return Counter(block.split())


def dask_jobs(scratch: Path) -> dict[str, Job]:
    dask, frames, pandas = map(import_module, ("dask", "dask.dataframe", "pandas"))
    import_module("distributed").Client(
        n_workers=2,
        threads_per_worker=1,
        memory_limit="8G",
        host="127.0.0.1",
        dashboard_address=None,
        local_directory=str(scratch),
    )

    def read(path: Path, **types: str) -> Any:
        types = {"symbol": "string[pyarrow]", "date": "string[pyarrow]", **types}
        return frames.read_csv(path, usecols=list(types), dtype=types)

    def store(rows: Any, output: str) -> None:
        Path(output).mkdir(exist_ok=True)
        rows.to_parquet(Path(output, "part.0.parquet"), index=False)

    def yearly(inputs: Path, output: str) -> None:
        rows = read(inputs / "prices.csv", open="float64", close="float64")
        groups = rows.assign(year=rows.date.str.slice(0, 4)).groupby(["symbol", "year"])
        sums = groups.agg(
            days=("open", "size"), open_sum=("open", "sum"), close_sum=("close", "sum")
        )
        store(sums.compute().sort_index().reset_index().astype({"year": "int64"}), output)

    def sort(inputs: Path, output: str) -> None:
        rows = read(inputs / "prices.csv", close="float64").persist()
        rows.sort_values(["close", "symbol", "date"]).to_parquet(
            output, write_index=False, overwrite=True, name_function="part.{:05}.parquet".format
        )

    def join(inputs: Path, output: str) -> None:
        left = read(inputs / "prices.csv", close="float64")
        rows = left.merge(read(inputs / "more.csv", volume="int64"), on=["symbol", "date"])
        groups = rows.assign(value=rows.close * rows.volume).groupby("symbol")
        means = groups.agg(days=("value", "size"), value=("value", "mean"))
        store(means.compute().sort_index().reset_index(), output)

    def words(inputs: Path, output: str) -> None:
        read_bytes = import_module("dask.bytes").read_bytes
        _, (blocks,) = read_bytes(str(inputs / "text.txt"), delimiter=b"\n", blocksize="16M")
        total: Counter[bytes] = Counter()
        for counts in dask.compute(*map(dask.delayed(count_words), blocks)):
            total.update(counts)
        rows = sorted(((w.decode(), n) for w, n in total.items()), key=lambda r: (-r[1], r[0]))
        store(pandas.DataFrame(rows, columns=["word", "times"]), output)

    return {"yearly": yearly, "sort": sort, "join": join, "words": words}


def main() -> None:
    peer, folder, name = sys.argv[1], Path(sys.argv[2]), sys.argv[3]
    job = {"spark": spark_jobs, "dask": dask_jobs}[peer](folder / "scratch")[name]
    output = str(folder / f"{peer}-{name}")
    job(folder, output)
    start = time.perf_counter()
    job(folder, output)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
