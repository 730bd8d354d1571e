#!/usr/bin/env python3
"""cuda-figures.py FATBIN

Prints what the compiler made of the lookup kernel for sm_90: its registers, the warps that they
allow, and each of its inner loops. It needs NVIDIA's cuobjdump and nvdisasm, and no GPU.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass

KERNEL = "rw_cuda_pool"
INSTRUCTION = re.compile(r"/\*([0-9a-f]{4,})\*/\s+(?:@!?U?P\d )?(\S+)\s*(.*?)\s*;")
ROW_LOAD = re.compile(r"LDG\.E(?:\.(\d+))?")

# By the bits of a lane's load, and the values that it then adds.
FORMATS = {
    (128, 4): "fp32",
    (128, 8): "bf16",
    (128, 16): "int8",
    (64, 16): "int4",
    (32, 16): "int2",
}


@dataclass(frozen=True)
class Instruction:
    address: int
    name: str
    operands: str

    @property
    def registers(self) -> list[int]:
        return [int(number) for number in re.findall(r"\bR(\d+)", self.operands)]

    @property
    def load_bits(self) -> int:
        load = ROW_LOAD.fullmatch(self.name)
        return int(load[1] or 32) if load else 0


def dump(fatbin: str, option: str) -> str:
    command = ["cuobjdump", option, "-arch", "sm_90", "-fun", KERNEL, fatbin]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def split_at_branches(code: list[Instruction]) -> Iterator[list[Instruction]]:
    """A branch on a vote is never taken: it only keeps the loads ahead of the arithmetic."""
    targets = {int(each.operands.split()[-1], 16) for each in code if each.name == "BRA"}
    run: list[Instruction] = []
    has_vote = False
    for each in code:
        if each.address in targets:
            yield run
            run, has_vote = [], False
        run.append(each)
        if each.name == "BRA" and not has_vote:
            yield run
            run = []
        has_vote = each.name.startswith("VOTE") or (has_vote and each.name != "BRA")


def count_in_flight(run: list[Instruction], bits: int) -> int:
    """The most loads of that width that are issued before anything uses one of them."""
    pending: list[range] = []
    most = 0
    for each in run:
        pending = [load for load in pending if not any(used in load for used in each.registers)]
        if each.load_bits == bits:
            pending.append(range(each.registers[0], each.registers[0] + bits // 32))
        most = max(most, len(pending))
    return most


def describe(run: list[Instruction]) -> tuple[str, int, int, float] | None:
    """A run that loads rows and adds them: its format, rows, rows in flight and cost of each."""
    names = [each.name for each in run]
    bits = max((each.load_bits for each in run), default=0)
    loads_per_row = 2 if bits == 32 else 1  # there, scale and bias are as wide as the codes
    n_rows = sum(each.load_bits == bits for each in run) // loads_per_row
    n_products = sum(name.startswith("FFMA") for name in names)
    if bits == 0 or n_rows < 4 or (bits, n_products // n_rows) not in FORMATS:
        return None

    kind = FORMATS[bits, n_products // n_rows]
    if kind == "bf16" and "HADD2.F32" in names:
        kind = "fp16"
    if names.count("LDS") >= 2 * n_rows:
        kind += ", weighted"
    return kind, n_rows, count_in_flight(run, bits) // loads_per_row, len(run) / n_rows


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    usage = dump(sys.argv[1], "-res-usage").split(f"Function {KERNEL}:")[1]
    registers = int(re.findall(r"REG:(\d+)", usage)[0])
    code = [
        Instruction(int(address, 16), name, operands)
        for address, name, operands in INSTRUCTION.findall(dump(sys.argv[1], "-sass"))
    ]

    # Each quarter of a multiprocessor has 512 registers for each lane, and deals them in eights.
    warps = 4 * min(16, 512 // (-(-registers // 8) * 8))
    print(f"{registers} registers, {warps} warps on a multiprocessor, {len(code)} instructions")
    print(f"{'loop':16}{'rows':>6}{'in flight':>11}{'instructions a row':>20}")
    for kind, n_rows, in_flight, cost in sorted(
        filter(None, map(describe, split_at_branches(code)))
    ):
        print(f"{kind:16}{n_rows:6}{in_flight:11}{cost:20.1f}")


if __name__ == "__main__":
    main()
