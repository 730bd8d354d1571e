"""The shapes in which the Triton kernels are timed. Listing them needs no Triton."""

Setting = dict[str, int]

POOLING = [
    {"BAGS": bags, "WAYS": ways, "DEPTH": depth, "num_warps": n_warps}
    for bags, ways, depth, n_warps in (
        (4, 1, 8, 4),  # long bags
        (4, 1, 8, 1),
        (1, 4, 4, 1),
        (16, 1, 4, 4),  # short bags
        (16, 1, 1, 4),
        (1, 16, 4, 4),  # few bags
    )
]
SEQUENCES = [{"ROWS": n_rows, "num_warps": 4} for n_rows in (8, 16, 64)]
