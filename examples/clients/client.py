"""Pools one sample on a server of the demo's model, with Apache Thrift's own Python library.

mkdir generated && thrift -r --gen py -out generated idl/lookup.thrift
PYTHONPATH=generated python3 client.py HOST PORT [compact]
"""

import struct
import sys

from lookup import LookupService
from lookup.ttypes import IntegerType, LookupRequest, PackedBatch, PackedIntegers, Refusal
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.protocol.TCompactProtocol import TCompactProtocol
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TFramedTransport


def pack(*numbers: int) -> PackedIntegers:
    return PackedIntegers(IntegerType.INT64, struct.pack(f"<{len(numbers)}q", *numbers))


def main(host: str, port: str, protocol: str = "binary") -> None:
    socket = TSocket(host, int(port))
    socket.setTimeout(10_000)
    transport = TFramedTransport(socket)
    client = LookupService.Client(
        TCompactProtocol(transport) if protocol == "compact" else TBinaryProtocol(transport)
    )
    batch = PackedBatch(
        keys=["user", "movie", "watched", "genres"],
        lengths=pack(1, 1, 3, 2),
        values=pack(3, 12, 2, 5, 17, 0, 4),
    )

    transport.open()
    try:
        print("model", client.health().model_id)
        print("features", *(feature.name for feature in client.describe().features))
        for output in client.lookup(LookupRequest(batch)).outputs:
            print(output.name, *struct.unpack(f"<{output.rows * output.columns}f", output.data))
        print("lookups", client.counters().lookups)
    except Refusal as refusal:
        sys.exit(f"refused: {refusal.message}")
    finally:
        transport.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
