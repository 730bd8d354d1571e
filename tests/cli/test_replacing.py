"""No command destroys a file that it was not asked to replace."""

import os
import shutil
import struct
from pathlib import Path

import pytest
from harness import ROOT, call, export, refuse, succeed

COMMANDS = {
    "m.rwm": "export ebc.json --no-weights -o",
    "w.safetensors": "weights model.rwm -o",
    "c.compact": "convert ebc.json --to compact -o",
    "plan.json": "plan model.rwm --ranks 2 -o",
    "remote.rwm": "split model.rwm --compute compute.rwm --remote",
}
each_command = pytest.mark.parametrize("output", COMMANDS)


@pytest.fixture(autouse=True)
def inputs(in_empty_folder):
    for name in ("ebc.json", "ebc.safetensors", "batch.json"):
        shutil.copy(ROOT / "examples/demo" / name, name)
    export("ebc.json", "ebc.safetensors")


@each_command
def test_a_file_of_another_kind_is_kept(output):
    for name, command in COMMANDS.items():
        succeed(*command.split(), name)
    Path("notes").write_text("Mine.\n")
    Path("link.rwm").symlink_to("notes")
    others = [name for name in COMMANDS if Path(name).suffix != Path(output).suffix]
    for other in [*others, "batch.json", "notes", "link.rwm"]:
        refuse(*COMMANDS[output].split(), other, naming=[other, "will not be replaced"])


@each_command
def test_an_empty_file_or_one_of_the_same_kind_is_replaced(output):
    Path("out").touch()
    for _ in range(2):
        before = Path("out").stat().st_ino
        succeed(*COMMANDS[output].split(), "out")
        assert Path("out").stat().st_ino != before


@each_command
@pytest.mark.parametrize("stream", ["/dev/fd/1", "/proc/self/fd/1"])
def test_a_file_that_the_shell_opened_is_kept(output, stream):
    succeed(*COMMANDS[output].split(), output)
    before = Path(output).stat()
    with Path(output).open("a") as log:
        result = call(*COMMANDS[output].split(), stream, stdout=log)
    assert result.returncode == 1 and "an open stream" in result.stderr
    assert Path(output).stat()[:7] == before[:7]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to another user")
@each_command
def test_the_owner_and_group_are_kept(output):
    Path(output).touch(0o640)
    os.chown(output, 1234, 5678)
    succeed(*COMMANDS[output].split(), output)
    status = Path(output).stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (1234, 5678, 0o640)


def test_an_access_control_list_is_kept():
    # Its version, then the owner, user 1234, the group, the mask and the others.
    entries = [(1, 6, -1), (2, 4, 1234), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr("model.rwm", "system.posix_acl_access", acl)
    except OSError as error:
        pytest.skip(f"this file system takes no such list: {error}")
    export("ebc.json", "ebc.safetensors")
    assert os.getxattr("model.rwm", "system.posix_acl_access") == acl
