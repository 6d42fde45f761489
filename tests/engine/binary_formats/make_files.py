"""Write test files with the libraries that users write theirs with.

Usage: make_files.py arrays|tars|tables|shards, in the folder that is to hold them.
"""

import datetime
import decimal
import gzip
import io
import struct
import sys
import tarfile
import zipfile
from pathlib import Path


def write_npz(name: str, method: int, *members: str) -> None:
    """As numpy.savez does it, from .npy files that are there already."""
    with zipfile.ZipFile(name, "w", method, compresslevel=1) as archive:
        for member in members:
            with archive.open(f"{member}.npy", "w", force_zip64=True) as out:
                out.write(Path(f"{member}.npy").read_bytes())


def make_arrays() -> None:
    write_npz("stored.npz", zipfile.ZIP_STORED, "x", "é")
    write_npz("reversed.npz", zipfile.ZIP_STORED, "é", "x")
    write_npz("deflated.npz", zipfile.ZIP_DEFLATED, "x", "é")
    write_npz("uneven.npz", zipfile.ZIP_DEFLATED, "x", "fortran")
    Path("stored.npz.gz").write_bytes(gzip.compress(Path("stored.npz").read_bytes(), 1))


def write_tar(name: str, members: list[tuple[str, bytes | str]], style: int = tarfile.PAX_FORMAT) -> None:
    """Text in place of contents makes a link."""
    with tarfile.open(name, "w:gz" if name.endswith("gz") else "w", format=style) as archive:
        for member, contents in members:
            header = tarfile.TarInfo(member)
            if isinstance(contents, str):
                header.type, header.linkname = tarfile.SYMTYPE, contents
                archive.addfile(header)
            else:
                header.size = len(contents)
                archive.addfile(header, io.BytesIO(contents))


def samples(count: int, size: int = 1) -> list[tuple[str, bytes | str]]:
    return [(f"{key}.{end}", b"%d" % key * size) for key in range(count) for end in ("jpg", "cls")]


def make_tars() -> None:
    named: list[tuple[str, bytes | str]] = [("LICENSE", b"x"), ("__meta__/a.json", b"x")]
    for key in ("v1.0/dög", "deep/" * 30 + "b"):
        named += [(f"{key}.JPG", b"pixels"), (f"{key}.seg.png", b""), ("v1.0/._dög.JPG", b"fork")]
    for name, style in ("pax", tarfile.PAX_FORMAT), ("gnu", tarfile.GNU_FORMAT), ("ustar", tarfile.USTAR_FORMAT):
        write_tar(f"{name}.tar", named, style)
    write_tar("pax.tgz", named)
    write_tar("five.tar", samples(5))
    write_tar("many.tar", samples(300, 1000))
    write_tar("many.tgz", samples(300, 1000))
    write_tar("lacking.tar", [member for member in samples(5) if member[0] != "0.cls"])
    dotted = ["README.md", "v1.2 a.jpg", "v1.2 a.json", "v1.2 a.seg.png", "notes.md", "b.jpg", "b.seg.png"]
    write_tar("dotted.tar", [(name, name.encode()) for name in dotted])
    write_tar("odd.tar", [*samples(4), ("3.txt", b""), ("4.jpg", "0.jpg"), ("4.cls", b"4"), *[("5.cls", b"5")] * 2])


def make_tables() -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    point = pa.struct([("x", pa.int16()), ("tags", pa.list_(pa.string()))])
    grid = pa.fixed_shape_tensor(pa.int8(), [2, 2])
    types = {
        "flag": pa.array([True, False]),
        "wide": pa.array([0, 2**32 - 1], pa.uint32()),
        "day": pa.array([datetime.date(1970, 1, 2), datetime.date(1969, 12, 31)]),
        "when": pa.array([1, 2], pa.timestamp("ms")),
        "price": pa.array([decimal.Decimal("12.00"), decimal.Decimal("-3.00")]),
        "kind": pa.array(["cat", None]).dictionary_encode(),
        "nothing": pa.nulls(2),
        "pair": pa.array([[1, 2], [3, 4]], pa.list_(pa.float32(), 2)),
        "boxes": pa.array([[[1, 2], [3, 4], [5, 6]], []], pa.large_list(pa.list_(pa.int32()))),
        "point": pa.array([{"x": 7, "tags": ["a", "b"]}, {"x": 8, "tags": []}], point),
        "words": pa.array([[{"n": 1}, {"n": 2}], [{"n": 3}]], pa.list_view(pa.struct([("n", pa.int64())]))),
        "counts": pa.array([[("a", 1)], [("b", 2), ("c", 3)]], pa.map_(pa.string(), pa.int64())),
        "grid": pa.ExtensionArray.from_storage(grid, pa.array([[1, 2, 3, 4], [5, 6, 7, 8]], grid.storage_type)),
    }
    pq.write_table(pa.table(types), "types.parquet")
    Path("types.parquet.gz").write_bytes(gzip.compress(Path("types.parquet").read_bytes()))
    flawed = {
        "n": [1, None, 3],
        "list": [[1, None], None, [3]],
        "box": [{"w": 1}, {"w": 2}, None],
        "ragged": [[[1], [2]], [[1], [2, 3]], [[4]]],
        "hash": pa.array([1, 2**63, 3], pa.uint64()),
    }
    pq.write_table(pa.table(flawed), "flawed.parquet")
    pq.write_table(pa.table({"b": [2], "a": [1]}), "ba.parquet")
    pq.write_table(pa.table({"a": [3], "b": [4]}), "ab.parquet")
    pq.write_table(pa.table({"a": [0.5], "b": [4], "c": [5]}), "abc.parquet")
    pq.write_table(pa.table({"a": [5], "b": [6], "__index_level_0__": [9]}), "indexed.parquet")
    for unit, zone in ("ms", None), ("ms", "UTC"), ("ns", None):
        pq.write_table(
            pa.table({"a": [1], "t": pa.array([1], pa.timestamp(unit, zone))}), f"{unit}{zone or ''}.parquet"
        )

    many = pa.table({"value": range(6000), "text": [str(row) * 100 for row in range(6000)]})
    pq.write_table(many, "many.parquet", row_group_size=500)
    wide = pa.table({f"c{column}": range(20_000) for column in range(30)})
    pq.write_table(wide, "wide.parquet", row_group_size=10_000, compression="none")
    options = {"compression": "none", "use_dictionary": False, "write_page_checksum": True}
    pq.write_table(many.slice(0, 30), "damaged.parquet", row_group_size=10, **options)
    whole = Path("damaged.parquet").read_bytes()
    Path("damaged.parquet").write_bytes(whole.replace(struct.pack("<2q", 14, 15), struct.pack("<2q", 14, 99)))

    make_untidy_tables()


def make_untidy_tables() -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    columns = {
        "untyped": pa.nulls(1),
        "no_text": pa.array([None], pa.string()),
        "int8": pa.array([-3], pa.int8()),
        "uint16": pa.array([65535], pa.uint16()),
        "int64": pa.array([2**53 + 1]),
        "float32": pa.array([0.5], pa.float32()),
        "text": pa.array(["a"]),
        "empty": pa.array([[]]),
        "list": pa.array([[3, 1]]),
        "square": pa.array([[[1, 2], [3, 4]]]),
        "ragged": pa.array([[[1.5, None], [], None]]),
        "id": pa.array([decimal.Decimal(2**63 - 1)], pa.decimal128(38, 0)),
        "long_id": pa.array([decimal.Decimal(-(10**30))], pa.decimal128(38, 0)),
        "map": pa.array([[(1, ['"'])], None], pa.map_(pa.int8(), pa.list_(pa.string()))),
    }
    for name, column in columns.items():
        pq.write_table(pa.table({"x": column}), f"{name}.parquet")

    parts = pa.table({"x": [1, 2, 3], "kind": ["a/b é", None, "a/b é"], "year": [7, 7, 10]})
    pq.write_to_dataset(parts, "_hive", partition_cols=["year", "kind"])
    Path("_hive/_SUCCESS").touch()
    Path("_hive/_temporary").mkdir()
    pq.write_table(parts, "_hive/_temporary/0.parquet")

    rows = range(5000)
    paged = {f"n{column}": [row * column if row % 50 else None for row in rows] for column in range(8)}
    nested = {"text": [str(row // 2) for row in rows], "list": [[row] * (row % 4) for row in rows]}
    pages = {"data_page_size": 500, "write_batch_size": 70, "dictionary_pagesize_limit": 4000}
    pq.write_table(
        pa.table({**paged, **nested}), "paged.parquet", compression="none", write_page_checksum=True, **pages
    )


def with_checksum(data: bytes) -> bytes:
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ (0x82F63B78 * (crc & 1))
    crc ^= 0xFFFFFFFF
    return data + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def make_shards() -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    for shard in range(3):
        numbers = range(7 * shard, 7 * shard + 7)
        write_tar(f"{shard}.tar", [(f"{number}.cls", b"%d" % number) for number in numbers])
        pq.write_table(pa.table({"x": numbers}), f"{shard}.parquet", row_group_size=3)
        records = (with_checksum(struct.pack("<Q", 1)) + with_checksum(bytes([number])) for number in numbers)
        Path(f"{shard}.tfrecord").write_bytes(b"".join(records))


if __name__ == "__main__":
    {"arrays": make_arrays, "tars": make_tars, "tables": make_tables, "shards": make_shards}[sys.argv[1]]()
