"""Generated C, wire bytes and idl/ against what is committed."""

import pytest
from generator import PROJECT_IDL, SOURCE, read_files, run, write_files
from goldens import GOLDEN, SNAPSHOT, main, make_goldens

ADVICE = "if the change is meant, run ./dev refresh-goldens"


def test_the_output_is_the_golden_output():
    made, committed = make_goldens(), read_files(GOLDEN)
    assert sorted(made) == sorted(committed), ADVICE
    for name, contents in made.items():
        assert contents.splitlines() == committed[name].splitlines(), f"{name}: {ADVICE}"
        assert contents == committed[name], f"{name}: {ADVICE}"


@pytest.mark.parametrize(
    "name", sorted({path.name for path in [*PROJECT_IDL, *SNAPSHOT.glob("*.thrift")]})
)
def test_the_idl_is_compatible_with_its_snapshot(name):
    if not (SNAPSHOT / name).exists():
        pytest.skip(f"idl/{name} is new: ./dev refresh-goldens takes its snapshot")
    result = run("check", "--fail-on=json", SNAPSHOT / name, SOURCE / "idl" / name)
    assert result.returncode == 0, f"{result.stdout.decode()}{result.stderr}"


def test_a_refresh_accepts_no_break(tmp_path, monkeypatch):
    released = {"device.thrift": "struct Gone { 1: i32 id }", "gone.thrift": ""}
    write_files(tmp_path / "snapshot", released)
    monkeypatch.setattr("goldens.SNAPSHOT", tmp_path / "snapshot")
    monkeypatch.setattr("goldens.GOLDEN", tmp_path / "golden")
    with pytest.raises(SystemExit, match=r"(?s)breaking: Gone.*gone\.thrift"):
        main()
    assert sorted(read_files(tmp_path / "snapshot")) == sorted(released)
