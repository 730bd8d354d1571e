"""`recwire plan`: the plans that it makes, and what it says of plans that people have edited."""

import json
import re
from pathlib import Path

import pytest
from configs import ebc, fp_ebc, regroup, table
from harness import FIXTURES, call, read_json, refuse, succeed, write_json

DLRM = FIXTURES / "configs/dlrm-v2.json"
DLRM_IDS = [3, 2, 1, 2, 6, 1, 1, 1, 1, 7, 3, 8, 1, 6, 9, 5, 1, 1, 1, 12, 100, 27, 10, 3, 1, 1]
T, U = "embedding_bags.t.weight", "embedding_bags.u.weight"


@pytest.fixture(autouse=True)
def in_folder_with_config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_json(
        "config.json", ebc(table("t", 100, 8, "a"), table("u", 10, 8, "b", data_type="INT4"))
    )


def plan(model, *options):
    succeed("plan", model, *options, "-o", "plan.json")
    return read_json("plan.json")


def add_up(plan):
    """Each rank's bytes, and bytes read for a sample, if the tables are fp32."""
    held, read = [0] * plan["ranks"], [0] * plan["ranks"]
    for entry in plan["tables"]:
        replicas = [{"rank": rank} for rank in range(plan["ranks"])]
        for shard in entry.get("shards", replicas):
            rows = len(range(*shard.get("rows", [entry["rows"]])))
            row_bytes = 4 * len(range(*shard.get("columns", [entry["dim"]])))
            part = rows / entry["rows"] if "shards" in entry else 1 / plan["ranks"]
            held[shard["rank"]] += rows * row_bytes
            read[shard["rank"]] += entry["lookups"] * part * row_bytes
    return held, read


def test_dlrm_v2_fits_8_ranks_of_20_gb_evenly():
    ids = [f"--ids=cat_{i}={n}" for i, n in enumerate(DLRM_IDS)]
    made = plan(DLRM, "--ranks", 8, "--memory", "20G", *ids)
    held, read = add_up(made)
    assert 104.5e9 < sum(held) < 104.6e9
    assert max(held) < 1.125 * sum(held) / 8 < made["memory"] == 20e9
    assert max(read) < 1.15 * sum(read) / 8
    assert [entry["lookups"] for entry in made["tables"]] == DLRM_IDS
    assert {e["sharding"] for e in made["tables"]} == {"table", "row", "column", "replicated"}
    for entry in made["tables"]:
        assert (entry["sharding"] == "replicated") == (entry["rows"] < 2000)


def test_a_small_table_that_is_read_most_is_cut():
    tables = [table(name, 100_000, 16, name) for name in "abcd"]
    write_json("config.json", ebc(*tables))
    assert {e["sharding"] for e in plan("config.json", "--ranks", 4)["tables"]} == {"table"}

    made = plan("config.json", "--ranks", 4, "--ids", "c=1000", "--ids", 2)
    assert [entry["lookups"] for entry in made["tables"]] == [2, 2, 1000, 2]
    assert len(made["tables"][2]["shards"]) == 4


def test_a_model_files_bounds_are_the_expected_ids():
    bounds = ["--max-batch", 8, "--max-ids", 5, "--max-ids", "b=30"]
    succeed("export", "config.json", "--no-weights", *bounds, "-o", "model.rwm")
    assert [e["lookups"] for e in plan("model.rwm", "--ranks", 2)["tables"]] == [5, 30]


def test_prints_each_rank_and_writes_a_shard_on_each_line():
    options = ["--ranks", 2, "--sharding", "column", "--memory", "2k"]
    printed = succeed("plan", "config.json", *options, "-o", "plan.json").stdout
    assert printed.splitlines()[:5] + printed.splitlines()[-3:] == [
        "rank 0",
        "TABLE                    SHARDING  ROWS   COLUMNS  TYPE      SIZE  LOOKUPS     READS",
        "embedding_bags.t.weight  column    0:100  0:4      fp32    1.6 kB     1.00  16 bytes",
        "embedding_bags.u.weight  column    0:10   0:4      int4  60 bytes     1.00   6 bytes",
        "",
        "RANK  SHARDS    SIZE  LOOKUPS     READS  OF MEMORY",
        "0          2  1.7 kB     2.00  22 bytes        83%",
        "1          2  1.7 kB     2.00  22 bytes        83%",
    ]
    assert '\n    {"rank": 1, "columns": [4, 8]}\n' in Path("plan.json").read_text()
    assert succeed("plan", "config.json", "--check", "plan.json").stdout == printed
    assert succeed("plan", "config.json", *options).stdout == printed


def test_awkward_names_survive_the_line_breaks():
    name = 'a"{}]\\'
    write_json("config.json", ebc(table(name, 4, 4, "a")))
    assert plan("config.json", "--ranks", 2)["tables"][0]["name"] == f"embedding_bags.{name}.weight"


def test_position_weights_count_and_tables_that_nothing_reads_do_not():
    modules = fp_ebc("fp", [table("t", 10, 1, "a"), table("u", 999, 9, "b")], {"a": 5, "b": 5})
    write_json("config.json", {"modules": modules | {"r": regroup({"g": ["a"]})}})
    assert len(plan("config.json", "--ranks", 1, "--memory", 80)["tables"]) == 1
    refuse("plan", "config.json", "--ranks", 1, "--memory", 79, naming=["at least 80 bytes"])


@pytest.mark.parametrize(
    ("text", "n_bytes"),
    [("5000", 5000), ("20G", 20e9), ("20 gb", 20e9), ("1.5T", 1.5e12), ("80GiB", 80 << 30)],
)
def test_memory_units(text, n_bytes):
    assert plan("config.json", "--ranks", 2, "--memory", text)["memory"] == n_bytes


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--ranks", 0],
        ["--ranks", 4097],
        *(["--ranks", 2, "--memory", m] for m in ["", "0", "-1G", "20X", "1,5G", "1e30", "nan"]),
        ["--ranks", 2, "--memory", 2**63 - 1],
        *(["--ranks", 2, "--ids", ids] for ids in ["a", "a=", "a=-1", "1,5", "1e999"]),
        ["--ranks", 2, "--sharding", "grid"],
        ["--ranks", 2, "-o", "config.json"],
        ["--ranks", 2, "--check", "plan.json"],
    ],
    ids=str,
)
def test_bad_usage(options):
    result = call("plan", "config.json", *options)
    assert result.returncode == 2
    assert "recwire plan --help" in result.stderr


def test_what_cannot_fit_says_why():
    def refuse_dlrm(*options, naming):
        refuse("plan", DLRM, *options, "-o", "plan.json", naming=naming)

    refuse_dlrm("--ranks", 4, "--memory", "20G", naming=["104.5 GB", "4 ranks", "least 26.1 GB"])
    whole = ["--sharding", "table"]
    refuse_dlrm("--ranks", 8, "--memory", "20G", *whole, naming=["t_cat_0", "20.5 GB", "by row"])
    refuse_dlrm("--ranks", 4, "--memory", "30G", *whole, naming=["closest puts 41.0 GB"])
    refuse_dlrm("--ranks", 8, "--ids", "cat0=2", naming=["'cat0'", "did you mean 'cat_0'"])


def test_too_many_shards():
    write_json("config.json", ebc(*(table(f"t{i}", 5000, 1) for i in range(129))))
    refuse("plan", "config.json", "--ranks", 4096, "--sharding", "row", naming=[524288])


def test_its_own_plan_for_1300_tables_on_4096_ranks_is_within_the_limit_on_replicas():
    tiny = [table(f"t{i}", 1, 1) for i in range(1299)]
    write_json("config.json", ebc(table("large", 10**9, 128), *tiny))
    made = plan("config.json", "--ranks", 4096)
    assert sum(entry["sharding"] == "replicated" for entry in made["tables"]) == 1024

    del made["tables"][1]["shards"]
    made["tables"][1]["sharding"] = "replicated"
    command = ["plan", "config.json", "--check", write_json("plan.json", made)]
    refuse(*command, naming=[1025, "limit of 4194304 replicas"])


def test_a_large_plan_is_summed_up():
    mine = edited(by_row([0, 70], [70, 100]), ranks=17)
    command = ["plan", "config.json", "--check", write_json("plan.json", mine)]
    assert succeed(*command).stdout.splitlines() == [
        "2 tables on 17 ranks; --each-rank lists every shard",
        "",
        "SHARDING    TABLES  SHARDS    SIZE",
        "row              1       2  3.2 kB",
        "replicated       1      17  1.4 kB",
        "",
        "RANK              SHARDS      SIZE  LOOKUPS     READS",
        "0    holds most        2    2.3 kB     0.76  23 bytes",
        "2    holds least       1  80 bytes     0.06   0 bytes",
        "0    reads most        2    2.3 kB     0.76  23 bytes",
        "2    reads least       1  80 bytes     0.06   0 bytes",
    ]
    assert succeed(*command, "--each-rank").stdout.count(U) == 17


def by_row(*ranges):
    return {"sharding": "row", "shards": [{"rank": i % 2, "rows": r} for i, r in enumerate(ranges)]}


def by_column(*ranges):
    shards = [{"rank": i % 2, "columns": r} for i, r in enumerate(ranges)]
    return {"sharding": "column", "shards": shards}


def edited(t=None, u=None, **fields):
    tables = [
        {"name": T, "rows": 100, "dim": 8, "sharding": "table", "shards": [{"rank": 1}]}
        | (t or {}),
        {"name": U, "rows": 10, "dim": 8, "sharding": "replicated"} | (u or {}),
    ]
    return {"ranks": 2, "tables": tables} | fields


def test_a_plan_by_hand_may_be_uneven_unordered_and_leave_ranks_empty():
    mine = edited(by_row([7, 100], [7, 7], [0, 7]), by_column([2, 8], [0, 2]), ranks=3)
    printed = succeed("plan", "config.json", "--check", write_json("plan.json", mine)).stdout
    assert re.findall(r"(\d+:\d+) +(\d+:\d+)", printed) == [
        ("0:7", "0:8"),
        ("7:100", "0:8"),
        ("0:10", "2:8"),
        ("0:10", "0:2"),
    ]
    assert "rank 2 holds no table" in printed


BAD_PLANS = [
    (edited(by_row([0, 40], [50, 100])), [T, "gap", "rows [40, 50]"]),
    (edited(by_row([0, 49], [50, 99])), ["rows [49, 50]", "starts where the last one stops"]),
    (edited(by_row([1, 100])), ["rows [0, 1]"]),
    (edited(by_row([0, 60])), ["rows [60, 100]"]),
    (edited(by_row()), ["rows [0, 100]"]),
    (edited(by_row([0, 60], [50, 100])), [T, "ranks 0 and 1 overlap in rows [50, 60]"]),
    (edited(by_row([0, 100], [20, 30])), ["overlap in rows [20, 30]"]),
    (edited(by_row([0, 50], [50, 101])), ["shards[1]", "[50, 101]", "100 rows"]),
    (edited(by_row([-1, 100])), ["[-1, 100]"]),
    (edited(by_row([100, 0])), ["[100, 0]"]),
    (edited(by_row([0])), ["tables[0].shards[0].rows"]),
    (edited(by_column([0, 4], [5, 8])), ["gap", "columns [4, 5]"]),
    (edited(u=by_column([0, 3], [3, 8])), [U, "column 3", "int4", "multiples of 2"]),
    (edited(by_row([0, 50], [50, 100]) | {"sharding": "column"}), ['"sharding": "row"']),
    (edited({"shards": [{"rank": 0, "columns": [0, 4]}]}), ['"sharding": "column"']),
    (edited({"shards": [{"rank": 0}, {"rank": 1}]}), ["one shard, not 2"]),
    (edited({"shards": [{"rank": 2}]}), ["rank 2", "ranks are 0 to 1"]),
    (edited({"shards": [{"rank": -1}]}), ["rank -1"]),
    (edited({"shards": [{"rank": 0, "row": [0, 100]}]}), ["did you mean 'rows'"]),
    (edited({"sharding": "replicated"}), ["lists no shards"]),
    (edited({"sharding": "grid"}), ["tables[0].sharding", "grid"]),
    (edited({"sharding": 9}), ["sharding 9 is unknown"]),
    (edited({"lookups": -1}), ["-1 lookups"]),
    (edited({"rows": 200}), [T, "200 rows of dim 8", "100 rows of dim 8"]),
    (edited({"dim": 16}), ["dim 16"]),
    (edited({"name": "embedding_bag.t.weight"}), ["no such table", f"did you mean '{T}'"]),
    (edited({"name": T + "\0x"}), ["NUL"]),
    (edited(u={"name": T}), [T, "listed twice"]),
    (edited(tables=edited()["tables"][:1]), ["does not place", U]),
    (edited(ranks=0), ["ranks, not 0"]),
    (edited(memory=3279), ["3280 bytes", "rank 1", "3279 bytes"]),
    (edited(memory=-5), ["-5 bytes"]),
    ({"tables": []}, ["ranks"]),
]


@pytest.mark.parametrize(("mine", "naming"), BAD_PLANS, ids=[case[1][-1] for case in BAD_PLANS])
def test_a_bad_plan_says_what_is_wrong(mine, naming):
    write_json("plan.json", mine)
    refuse("plan", "config.json", "--check", "plan.json", naming=["plan.json: ", *naming])


def test_a_syntax_error_gives_its_line():
    Path("plan.json").write_text(
        json.dumps(edited(), indent=1).replace('"ranks": 2,', '"ranks": 2')
    )
    refuse("plan", "config.json", "--check", "plan.json", naming=["line 3"])
