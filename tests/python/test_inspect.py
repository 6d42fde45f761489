"""`headrace inspect` finds what was planted, and `exclude` leaves it out."""

import io
import json
import struct
import tarfile
import wave

import headrace
import numpy as np
import pytest


def photo(seed, side=96):
    """The same smooth picture at any size."""
    waves = np.random.default_rng(seed).normal(size=(12, 12))
    basis = np.cos(np.pi * np.outer((np.arange(side) + 0.5) / side, np.arange(12)))
    return np.clip(128 + 8 * basis @ waves @ basis.T, 0, 255).astype(np.uint8)


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"P5 %d %d 255\n" % pixels.shape[::-1] + pixels.tobytes())


@pytest.fixture
def photos(tmp_path):
    for number in range(61):
        save(tmp_path / "train" / ("rare" if number == 60 else "ab"[number % 2]) / f"{number}.pgm", photo(number))
    for number in range(100, 110):
        save(tmp_path / "val/a" / f"{number}.pgm", photo(number))
    save(tmp_path / "train/a/copy.pgm", photo(2))
    save(tmp_path / "train/a/resized.pgm", photo(5, 150) // 10 * 9 + 20)
    save(tmp_path / "val/a/leak.pgm", photo(7, 64))
    (tmp_path / "train/b/cut.pgm").write_bytes((tmp_path / "train/a/0.pgm").read_bytes()[:500])
    (tmp_path / "train/b/page.jpg").write_text("<html>Not found</html>")


@pytest.fixture
def inspected(cli, pipeline, tmp_path):
    def inspect(nodes, *flags):
        return json.loads(cli("inspect", pipeline(nodes).name, "--json", *flags, cwd=tmp_path).stdout)

    return inspect


TRAINING = """
val: {type: image_folder, path: val}
photos: {type: image_folder, path: train}
mixed: {type: shuffle, input: photos, buffer_size: all}
mine: {type: shard, input: mixed}
again: {type: repeat, input: mine}
crops: {type: map, input: again, fn: "lambda image: random_crop(decode_image(image), 32)"}
batches: {type: batch, input: crops, batch_size: 8}
"""


@pytest.mark.parametrize("node", ["photos", "batches"])
def test_it_finds_all_that_was_planted_and_nothing_else(photos, inspected, node):
    report = inspected(TRAINING, "--node", node, "--against", "val")
    assert (report["node"], report["count"], report["classes"]) == ("photos", 65, {"a": 32, "b": 32, "rare": 1})
    assert report["broken"] == ["train/b/cut.pgm", "train/b/page.jpg"]
    assert report["duplicates"] == [["train/a/2.pgm", "train/a/copy.pgm"], ["train/a/resized.pgm", "train/b/5.pgm"]]
    assert report["near_duplicates"] == report["duplicates"][1:]
    assert report["shared"] == [["train/b/7.pgm", "val/a/leak.pgm"]]
    assert report["sizes"]["image: width"] == {"min": 96, "median": 96, "p99": 96, "max": 150}
    findings = " ".join(report["findings"])
    assert "val lacks 2 of the 3 classes" in findings and "the labels differ" in findings and ": rare (1)." in findings


@pytest.mark.parametrize("step", ["decode_image({})", "random_crop(decode_image({}), 32)"])
def test_the_files_that_a_table_names_are_inspected(photos, inspected, tmp_path, step):
    rows = ["2,a", "4,a", "copy,a", "cut,b", "gone,b", "5,b", "resized,a"]
    (tmp_path / "labels.csv").write_text("\n".join(["name,label", *rows]))
    image = step.format('read_file(f"train/{label}/{name}.pgm")')
    report = inspected(f"""
rows: {{type: csv, path: labels.csv}}
mixed: {{type: shuffle, input: rows, buffer_size: all}}
images: {{type: map, input: mixed, fn: 'lambda name, label: {{"x": {image}}}'}}
""")
    assert (report["node"], report["classes"]) == ("rows", {"a": 4, "b": 3})
    assert report["broken"] == ["labels.csv line 5", "labels.csv line 6"]
    assert report["duplicates"] == [[f"labels.csv line {line}" for line in group] for group in [(2, 4), (7, 8)]]


@pytest.mark.parametrize(("decode", "word"), [("decode_mask({})", "PNG"), ("decode_audio({}, 8000)", "sound")])
def test_a_file_of_the_wrong_kind_is_broken_in_its_own_terms(inspected, tmp_path, decode, word):
    (tmp_path / "0").write_text("oops")
    report = inspected(f"""
rows: {{type: range, stop: 1}}
read: {{type: map, input: rows, fn: 'lambda n: {decode.format("read_file(str(n))")}'}}
""")
    assert report["broken_count"] == 1 and word in report["reasons"][0]


def test_a_video_with_no_frames_is_broken(inspected, tmp_path):
    def chunk(tag, body):
        return tag + struct.pack("<I", len(body)) + body

    stream = chunk(b"strh", b"vidsMJPG" + struct.pack("<12I", 0, 0, 0, 1, 25, *[0] * 7))
    stream += chunk(b"strf", struct.pack("<3I2H4s20x", 40, 16, 16, 1, 24, b"MJPG"))
    header = chunk(b"LIST", b"hdrl" + chunk(b"avih", bytes(56)) + chunk(b"LIST", b"strl" + stream))
    (tmp_path / "a.avi").write_bytes(chunk(b"RIFF", b"AVI " + header + chunk(b"LIST", b"movi") + bytes(64)))
    assert "no frames" in inspected("files: {type: list_files, pattern: a.avi}")["reasons"][0]


def test_a_file_that_every_row_reads_makes_no_duplicates(photos, inspected):
    report = inspected("""
rows: {type: range, stop: 5}
noisy: {type: map, input: rows, fn: 'lambda n: random_crop(decode_image(read_file("train/a/0.pgm")), 32 + n)'}
""")
    assert (report["count"], report["duplicates"]) == (5, [])


def test_classes_keep_their_names_through_a_lookup_and_copies_stand_under_the_first(cli, pipeline, tmp_path):
    (tmp_path / "rows.csv").write_text("n,kind\n0,owl\n" + "".join(f"{n % 19},cat\n" for n in range(20)))
    file = pipeline("""
rows: {type: csv, path: rows.csv}
named: {type: map, input: rows, fn: 'lambda n, kind: {"n": n, "label": lookup(kind, ["cat", "owl"])}'}
""")
    said = cli("inspect", file.name, cwd=tmp_path).stdout
    assert "a tenth of cat (20) or less: owl (1)." in said and "  rows.csv line 3\n    = rows.csv line 22\n" in said


def test_a_list_of_files_is_read_as_the_files(photos, inspected):
    report = inspected('files: {type: list_files, pattern: "train/*/*"}')
    assert (len(report["broken"]), len(report["duplicates"])) == (2, 2)


def test_excluded_samples_are_gone_and_the_rest_keep_their_count(photos, inspected, pipeline, tmp_path):
    nodes = """
    photos: {type: image_folder, path: train}
    kept: {type: exclude, input: photos, origins: [train/b/cut.pgm, b/page.jpg, train/a/copy.pgm, a/resized.pgm]}
    mixed: {type: shuffle, input: kept, buffer_size: all, method: permutation}
    """
    report = inspected(nodes)
    assert (report["count"], report["broken"], report["duplicates"]) == (61, [], [])
    loader = headrace.load(pipeline(nodes), text="str")
    assert len(loader) == 61
    assert sorted(int(each["path"].split("/")[-1][:-4]) for each in loader) == list(range(61))
    with pytest.warns(headrace.PipelineWarning, match="no file for 1 of these, such as age.jpg"):
        headrace.load(pipeline(nodes.replace("b/page.jpg", "age.jpg")))


def test_a_table_has_gaps_bad_rows_and_copies_under_other_ids(inspected, printed, pipeline, tmp_path):
    words = np.random.default_rng(0).integers(0, 5000, (3000, 200))
    rows = [f"{n},{' '.join(f'w{word}' for word in text)},{n / 4},{'xy'[n % 2]}" for n, text in enumerate(words)]
    rows[2500] = "2500" + rows[10][2:]
    rows[2600] = "2600" + rows[20][2:].upper().replace(",X", ",x")
    rows[7] = "7,,,y"
    rows[9] += ",one too many"
    (tmp_path / "rows.csv").write_text("id,text,size,label\n" + "\n".join(rows))
    source = "rows: {type: csv, path: rows.csv, defaults: {size: NaN}}\n"
    report = inspected(source)
    assert (report["count"], report["classes"], report["gaps"]) == (
        3000,
        {"x": 1500, "y": 1499},
        {"size": 1, "text": 1},
    )
    assert report["duplicates"] == [
        ["rows.csv line 12", "rows.csv line 2502"],
        ["rows.csv line 22", "rows.csv line 2602"],
    ]
    assert len(report["broken"]) == 1 and "line 11" in report["broken"][0]

    kept = (
        source.replace("}}", "}, on_error: skip}") + "kept: {type: exclude, input: rows, origins: [rows.csv line 2502]}"
    )
    assert [row["id"] for row in printed(pipeline(kept))] == [n for n in range(3000) if n not in (9, 2500)]
    assert inspected(kept)["broken_count"] == 1


def test_short_rows_are_duplicates_only_if_they_are_equal_throughout(inspected):
    report = inspected("rows: {type: values, fields: {id: [1, 2, 3, 3], age: [30, 30, 30, 30], label: [0, 0, 1, 1]}}")
    assert report["duplicates"] == [["rows row 2", "rows row 3"]]


def test_one_photo_with_other_questions_is_alike_but_no_copy(photos, inspected, tmp_path):
    rows = ["train/a/0.pgm,Who?", "train/a/0.pgm,Where?", "train/a/2.pgm,Who?", "train/a/copy.pgm,Who?"]
    (tmp_path / "a.csv").write_text("\n".join(["picture,question", *rows]))
    report = inspected(
        "a: {type: csv, path: a.csv}\nb: {type: map, input: a, fn: 'lambda picture: decode_image(read_file(picture))'}"
    )
    assert report["near_duplicates"] == [["a.csv line 2", "a.csv line 3"]]
    assert report["duplicates"] == [*report["near_duplicates"], ["a.csv line 4", "a.csv line 5"]]


def test_rows_that_name_other_photos_are_no_copies(inspected, tmp_path):
    rows = [f"https://example.org/{name}.jpg,A stock photo with a long and common caption" for name in "aba"]
    (tmp_path / "a.csv").write_text("\n".join(["url,caption", *rows]))
    assert inspected("a: {type: csv, path: a.csv}")["duplicates"] == [["a.csv line 2", "a.csv line 4"]]


def test_a_sample_is_excluded_by_its_key_and_not_its_place(pipeline, printed, tmp_path):
    keys = sorted(map(str, range(12)))
    with tarfile.open(tmp_path / "a.tar", "w") as tar:
        for key in keys:
            member = tarfile.TarInfo(f"{key}.txt")
            member.size = len(key)
            tar.addfile(member, io.BytesIO(key.encode()))
    file = pipeline("a: {type: webdataset, path: a.tar}\nb: {type: exclude, input: a, origins: [a.tar sample 2]}")
    assert [each["txt"] for each in printed(file)] == [key for key in keys if key != "2"]


def test_sounds_have_lengths(inspected, tmp_path):
    for name, samples in {"a": 8000, "b": 24000}.items():
        with wave.open(str(tmp_path / f"{name}.wav"), "wb") as sound:
            sound.setparams((1, 2, 16000, 0, "NONE", ""))
            sound.writeframes(bytes(2 * samples))
    (tmp_path / "c.wav").write_bytes(b"")
    report = inspected('files: {type: list_files, pattern: "*.wav"}')
    assert (report["sizes"]["file: milliseconds"]["max"], report["broken"]) == (1500, ["c.wav"])


def test_what_cannot_be_inspected_is_refused(photos, cli, pipeline):
    file = pipeline(TRAINING)
    assert "share everything" in cli("inspect", file, "--node", "crops", "--against", "mixed", status=2).stderr
    assert "Did you mean label?" in cli("inspect", file, "--node", "val", "--label", "lable", status=2).stderr


def test_stats_counts_a_few_hundred_files_exactly(cli, pipeline, tmp_path):
    for number in range(750):
        save(tmp_path / f"set/a/{number}.pgm", photo(number, 40))
    table = cli("stats", pipeline("photos: {type: image_folder, path: set}")).stdout
    assert next(line for line in table.split("\n") if line.startswith("image ")).endswith("  750")
