"""What an offline W&B run has recorded, read from the file that `wandb sync` would upload."""

import json
import struct

from wandb.proto.wandb_internal_pb2 import Record

_BLOCK, _HEADER = 32768, 7
_WHOLE, _LAST = 1, 4


class Recorded:
    """The one run in a folder. `logged` has each key's last value; nested keys are dotted."""

    def __init__(self, folder):
        (file,) = folder.glob("wandb/offline-run-*/*.wandb")
        self.files, self.logged, self.exit_code = file.parent / "files", {}, None
        for record in map(Record.FromString, _entries(file.read_bytes())):
            if record.HasField("run"):
                self.run = record.run
            if record.HasField("exit"):
                self.exit_code = record.exit.exit_code
            for item in record.history.item:
                self.logged[item.key or ".".join(item.nested_key)] = json.loads(item.value_json)

    def file(self, key):
        return self.files / self.logged[f"{key}.path"]

    def table(self, key):
        table = json.loads(self.file(key).read_bytes())
        return [dict(zip(table["columns"], row, strict=True)) for row in table["data"]]


def _entries(log):
    """LevelDB's log format: an entry is cut into pieces, so that none crosses a block's edge."""
    at, entry = _HEADER, b""
    while at + _HEADER <= len(log):
        if (room := _BLOCK - at % _BLOCK) < _HEADER:
            at += room
            continue
        _, length, kind = struct.unpack_from("<IHB", log, at)
        at += _HEADER + length
        entry += log[at - length : at]
        if kind in (_WHOLE, _LAST):
            yield entry
            entry = b""
