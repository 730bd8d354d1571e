"""MLPerf's DLRM-v2, which several benchmarks take their sizes from."""

import json
from pathlib import Path

CONFIG = Path(__file__).resolve().parents[1] / "tests/fixtures/configs/dlrm-v2.json"

# By table. A config does not say how many ids a bag has.
ROWS: tuple[int, ...] = tuple(
    table["num_embeddings"] for table in json.loads(CONFIG.read_bytes())["metadata_dict"]["tables"]
)
BAG_LENGTHS = (3, 2, 1, 2, 6, 1, 1, 1, 1, 7, 3, 8, 1, 6, 9, 5, 1, 1, 1, 12, 100, 27, 10, 3, 1, 1)
