"""Reads the weights from a file that `tilepack pack` wrote; see docs/packed-file.md."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tilepack
from checkpoint import InputError, TensorFile, blaming, check_shape, positive_integer
from model import EMBEDDING, POSITIONS, Config, Floats, linear_layers, tensor_shapes

FORMATS = ("1", "2", "3")
RECORD_FIELDS = {"dtype", "shape", "order", "layout"}
LAYOUT_FIELDS = {"type", "k_group", "panel_width", "ld", "panel_stride", "k_align", "tail"}
OPTIONAL_LAYOUT_FIELDS = {"k_block", "k_block_stride", "last_block", "column_interleave"}
LAYOUT_NAMES = {
    "type": list(tilepack.TYPES),
    "tail": ["zero_filled", "untouched", "narrowed"],
    "last_block": ["shortened", "full_stride"],
}


@dataclass(frozen=True)
class PackedFile:
    plain: dict[str, Floats]
    packed: dict[str, tilepack.PackedMatrix]  # The weights that can be multiplied as they are.
    type_name: str  # bf16 if any tensor is packed as that.


@dataclass(frozen=True)
class Record:
    order: str
    layout: dict[str, int | str]


def check_fields(what: str, fields: Any, required: set[str], optional: set[str]) -> None:
    if not isinstance(fields, dict):
        raise InputError(f"{what} must be a JSON object")
    if missing := required - fields.keys():
        raise InputError(f"{what} lacks the field {min(missing)!r}")
    if unknown := fields.keys() - required - optional:
        raise InputError(f"{what} has the field {min(unknown)!r}, which this program does not know")


def check_name(field: str, value: object, names: list[str]) -> None:
    if value not in names:
        raise InputError(f"{field} is {value!r}, but must be {' or '.join(names)}")


def parse_record(text: str, shape: tuple[int, ...]) -> Record:
    with blaming("its record"):
        record = json.loads(text)
    check_fields("its record", record, RECORD_FIELDS, set())
    check_shape(record["shape"], shape)
    check_name("order", record["order"], list(tilepack.ORDERS))
    layout = record["layout"]
    check_fields("its layout", layout, LAYOUT_FIELDS, OPTIONAL_LAYOUT_FIELDS)
    for field, value in layout.items():
        if field in LAYOUT_NAMES:
            check_name(f"layout.{field}", value, LAYOUT_NAMES[field])
        else:
            positive_integer(layout, field)
    return Record(record["order"], layout)


def check_format(file: TensorFile) -> None:
    version = file.metadata.get("tilepack.format")
    if version is None:
        raise InputError("it is not packed; make it with `tilepack pack IN OUT`")
    check_name("tilepack.format", version, list(FORMATS))


def read_packed_file(library: tilepack.Library, path: Path, config: Config) -> PackedFile:
    orders = {layer.weight: layer.order for layer in linear_layers(config)}
    plain, packed, type_names = {}, {}, set()
    with blaming(path):
        file = TensorFile(path)
        check_format(file)
        for name, shape in tensor_shapes(config).items():
            with blaming(name):
                text = file.metadata.get(f"tilepack.tensor.{file.stored_name(name)}")
                if text is None:
                    plain[name] = file.read_floats(name, shape)
                    continue

                record = parse_record(text, shape)
                type_names.add(record.layout["type"])
                k, n = shape if record.order == "k_by_n" else shape[::-1]
                matrix = library.adopt(k, n, record.layout, file.read(name, "U8"))
                if record.order == orders.get(name):
                    packed[name] = matrix
                # Tables are looked up by row. A head in the wrong order gets packed again from its
                # table.
                if name in (EMBEDDING, POSITIONS):
                    plain[name] = library.unpack(matrix, record.order)
                elif name not in packed:
                    raise InputError(f"its order is {record.order}; pack with --order k_by_n")
    return PackedFile(plain, packed, "bf16" if "bf16" in type_names else "f32")
