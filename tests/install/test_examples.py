"""The commands of README.md and examples/README.md, run as they stand on an installed recwire."""

import json

import pytest
from installations import README_DEV, README_USE, ROOT, SANITIZERS, code_blocks

EXPORT, LOOKUP_C, LOOKUP_CXX, OWN_IDL, OWN_SERVICE, OWN_MODULE, SHARDED = code_blocks(
    ROOT / "examples/README.md"
)
TORCHRECS = json.loads((ROOT / "examples/demo/expected.json").read_text())
FIRST, _, THIRD = TORCHRECS["outputs"]["pooled"]["values"]


def numbers(words):
    return [float(word) for word in words]


def test_the_readme_gives_torchrecs_outputs(run):
    lines = run(README_USE).splitlines()
    result, from_c = lines[-len(FIRST) - 1], lines[-len(FIRST) :]
    assert (json.loads(result), numbers(from_c)) == (TORCHRECS, FIRST)


def test_ci_runs_the_readmes_test_command():
    """No test can, since it is what runs them."""
    _, test = README_DEV.splitlines()
    assert test.split("#")[0].strip() in (ROOT / ".ci/run").read_text().splitlines()


def test_the_demo_matches_torchrec(run):
    assert "Largest difference from TorchRec" in run("examples/demo/run.sh")


@pytest.mark.parametrize("commands", [LOOKUP_C, LOOKUP_CXX], ids=["c", "c++"])
def test_lookup_gives_torchrecs_first_sample(run, commands):
    run(EXPORT)
    assert numbers(run(commands).split()) == FIRST


def test_the_c_program_is_under_forty_lines():
    assert len((ROOT / "examples/lookup/lookup.c").read_text().splitlines()) < 40


def test_own_idl_round_trips(run):
    assert run(OWN_IDL) == '14 bytes: {"user": 7, "pages": ["/", "/tea"], "source": "DIRECT"}\n'


def test_own_service_answers_its_client_and_the_command(run):
    assert run(OWN_SERVICE).splitlines() == ["Hello, Ada", '"Hello, Grace"']


def test_own_module_round_trips_and_runs(run):
    assert run(OWN_MODULE).splitlines() == [
        "meta: the same JSON, no weights",
        "cpu: the same JSON, with weights",
        "clicked: 1.5 1.5",
        "bought: 0.5 0.5",
    ]


def test_each_rank_pools_its_own_sample(installation, run):
    if "recwire-mpi" not in installation.packages:
        pytest.skip("this build has no MPI")
    if "thread" in SANITIZERS:
        pytest.skip("Open MPI is not built for ThreadSanitizer")
    run(EXPORT)
    rows = [numbers(line.split()[2:]) for line in sorted(run(SHARDED).splitlines())]

    # Rank 3 has the demo's first sample, and rank 0 differs in having the user of its third.
    assert (rows[0], rows[3]) == (THIRD[:4] + FIRST[4:], FIRST)
