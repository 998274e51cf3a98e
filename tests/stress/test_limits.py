"""Small files that ask for far too much, or for what a scene must not have."""

import struct
import zlib

import pytest

import tracer as t
from tracer.formats import scene_file


def tenfold(levels):
    instances = (", ".join([f'{{ type = "instance", model = "m{level}" }}'] * 10) for level in range(levels))
    models = "".join(f'm{level} = {{ type = "group", objects = [{own}] }}\n' for level, own in enumerate(instances, 1))
    return f'objects = [{{ type = "instance", model = "m{levels}" }}]\n[models]\nm0 = {{ type = "sphere" }}\n{models}'


def textured(name):
    return f'objects = [{{ type = "sphere", material = {{ texture = "{name}" }} }}]'


PAST_A_LIMIT = {
    "instances.toml": (tenfold(12), "past 2,000,000 shapes"),
    "brackets.toml": ("a = " + "[" * 100_000 + "]" * 100_000, "not valid TOML"),
    "groups.toml": ("objects = [" + '{ type = "group", objects = [' * 35 + "]}" * 35 + "]", "nested more than 32"),
    "itself.toml": ('objects = [{ type = "file", path = "itself.toml" }]', "is a whole scene"),
    "address.toml": (textured("https://pictures.invalid/a.png"), "does not exist"),
    "doubling.level": ("0 0 1 circle " + "dup union " * 60, "at most 250,000 shapes"),
    "count.xyz": ("999999999999\n\nC 0 0 0\n", "but 1 follow"),
    "count.nff": ("p 1e20\n", "has 0 numbers"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_is_refused_by_name(name, tmp_path):
    text, message = PAST_A_LIMIT[name]
    (tmp_path / name).write_text(text)
    with pytest.raises(t.TracerError, match=f"{name}: .*{message}"):
        t.load(tmp_path / name)


@pytest.mark.parametrize("side", [12_000, 40_000])
def test_a_huge_texture_is_refused_from_its_header(side, tmp_path):
    chunks = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0), b"IDAT"
    body = b"".join(struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + body)
    (tmp_path / "a.toml").write_text(textured("a.png"))
    with pytest.raises(t.TracerError, match=r"a\.png: .*past 134,217,728 pixels; resize it"):
        t.load(tmp_path / "a.toml")


def test_a_file_that_memory_cannot_hold_is_named(monkeypatch):
    monkeypatch.setattr(scene_file, "read_text", lambda path: bytes(1 << 62))
    with pytest.raises(t.TracerError, match="book/spheres: is too large for the memory"):
        t.load("book/spheres")
