"""Small files of every format, and ways to look inside the scenes that they give."""

import base64
import io
import json
import struct

import numpy as np
import PIL.Image

from tracer.formats.load import load
from tracer.scene.shapes import Mesh, Spheres
from tracer.scene.transform import apply

CORNERS = np.array([(0, 0, 0), (1, 0, 0), (0, 2, 0), (0, 0, 3)], np.float32)  # unlike its mirror image
FACES = np.array([(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)])


def rows(values, before="", after=""):
    return "".join(before + " ".join(f"{value:g}" for value in row) + after + "\n" for row in values)


def atom_line(name, residue, position, element="", chain="A", record="ATOM", altloc=" ", b_factor=0.0):
    x, y, z = position
    place = f"{x:8.3f}{y:8.3f}{z:8.3f}{1:6.2f}{b_factor:6.2f}"
    return f"{record:6}{1:5} {name:4}{altloc}{residue:4}{chain}{1:4}    {place}{element:>12}\n"


def dump_frame(columns, values, bounds="pp pp pp\n0 10\n0 20\n0 30"):
    heading = f"ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n{len(values)}\nITEM: BOX BOUNDS {bounds}\n"
    return f"{heading}ITEM: ATOMS {columns}\n{rows(values)}"


def png(pixels):
    file = io.BytesIO()
    PIL.Image.fromarray(np.array(pixels, np.uint8)).save(file, "PNG")
    return file.getvalue()


def binary_stl(title=b"solid, though binary"):
    facets = (struct.pack("<12fH", 0, 0, 0, *CORNERS[face].ravel(), 0) for face in FACES)
    return title.ljust(80) + struct.pack("<I", len(FACES)) + b"".join(facets)


def ply(encoding, *elements):
    """Each element is its name, its properties' lines, the struct codes of each row, and its rows."""
    header, body = f"ply\nformat {encoding} 1.0\n", b""
    for name, properties, codes, values in elements:
        header += f"element {name} {len(values)}\n" + "".join(f"property {line}\n" for line in properties)
        for row in values:
            packing = ("<" if "little" in encoding else ">") + (codes(row) if callable(codes) else codes)
            body += rows([row]).encode() if encoding == "ascii" else struct.pack(packing, *row)
    return f"{header}end_header\n".encode() + body


def ply_vertices(points=CORNERS):
    return "vertex", ["float x", "float y", "float z"], "fff", points


def ply_faces(faces=FACES):
    return "face", ["list uchar int vertex_indices"], lambda row: f"B{len(row) - 1}i", [(len(f), *f) for f in faces]


class Gltf:
    def __init__(self):
        self.json, self.binary = {"asset": {"version": "2.0"}, "bufferViews": [], "accessors": []}, b""
        self.primitive = {"attributes": {"POSITION": self.array(CORNERS)}, "indices": self.array(FACES.ravel(), "u2")}
        self.json |= {"meshes": [{"primitives": [self.primitive]}], "nodes": [{"mesh": 0}], "scenes": [{"nodes": [0]}]}

    def view(self, data, **more):
        self.json["bufferViews"].append({"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data), **more})
        self.binary += data + bytes(-len(data) % 4)
        return len(self.json["bufferViews"]) - 1

    def array(self, values, dtype="f4", **more):
        values = np.asarray(values, dtype).reshape(len(values), -1)
        kind = {1: "SCALAR", 16: "MAT4"}.get(values.shape[1], f"VEC{values.shape[1]}")
        accessor = {"count": len(values), "type": kind, "componentType": {"f4": 5126, "u2": 5123, "u1": 5121}[dtype]}
        self.json["accessors"].append(accessor | {"bufferView": self.view(values.tobytes())} | more)
        return len(self.json["accessors"]) - 1

    def text(self, uri=None):
        uri = uri or "data:application/octet-stream;base64," + base64.b64encode(self.binary).decode()
        return json.dumps(self.json | {"buffers": [{"uri": uri, "byteLength": len(self.binary)}]}, indent=1)

    def glb(self):
        text = json.dumps(self.json | {"buffers": [{"byteLength": len(self.binary)}]}).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.binary), b"BIN\0")
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks) + len(self.binary)) + chunks + self.binary


def _saved(save, *arrays, **named):
    file = io.BytesIO()
    save(file, *arrays, **named)
    return file.getvalue()


_FACETS = "".join(f"facet normal 0 0 0\nouter loop\n{rows(CORNERS[f], 'vertex ')}endloop\nendfacet\n" for f in FACES)
_CIF_TAGS = "group_PDB", "type_symbol", "label_atom_id", "auth_asym_id", "Cartn_x", "Cartn_y", "Cartn_z"
NFF_VIEW = "v\nfrom 0 0 9\nat 0 0 0\nup 0 1 0\nangle 45\nhither 1\nresolution 33 33\nl 4 4 9\n"

# Every one of these holds the four CORNERS, as vertices or as centres.
TEXT_FILES = {
    "a.obj": "# a tetrahedron\n" + rows(CORNERS, "v ") + rows(FACES + 1, "f "),
    "text.stl": f"solid vertex 1 2 3\n{_FACETS}endsolid vertex 1 2 3\n",
    "text.ply": ply("ascii", ply_vertices(), ply_faces()).decode(),
    "a.gltf": Gltf().text(),
    "a.nff": NFF_VIEW + "f 1 0 0 1 0 1 0 0\n" + "".join(f"p 3\n{rows(CORNERS[face])}" for face in FACES),
    "a.pdb": "MODEL        1\n" + "".join(atom_line(" CA", "GLY", p, "C") for p in CORNERS) + "ENDMDL\nEND\n",
    "a.cif": "data_a\nloop_\n" + "".join(f"_atom_site.{tag}\n" for tag in _CIF_TAGS) + rows(CORNERS, "ATOM C CA A "),
    "a.xyz": "4\n\n" + rows(CORNERS, "C "),
    "a.extxyz": '4\nLattice="4 0 0 0 4 0 0 0 4" Properties=species:S:1:pos:R:3:q:R:1\n' + rows(CORNERS, "C ", " 0.5"),
    "a.lammpstrj": dump_frame("x y z", CORNERS),
    "a.csv": "x,y,z\n" + rows(CORNERS).replace(" ", ","),
}
FILES = {name: text.encode() for name, text in TEXT_FILES.items()} | {
    "binary.STL": binary_stl(),
    "little.ply": ply("binary_little_endian", ply_vertices(), ply_faces()),
    "big.ply": ply("binary_big_endian", ply_vertices(), ply_faces()),
    "a.glb": Gltf().glb(),
    "a.npy": _saved(np.save, CORNERS),
    "a.npz": _saved(np.savez_compressed, positions=CORNERS, radii=np.ones(4)),
}


def triangles(scene):
    """Every triangle's corners, where they stand in the scene."""
    meshes = [placed for placed in scene.placements if isinstance(placed.shape, Mesh)]
    return np.concatenate([apply(placed.matrix, placed.shape.vertices)[placed.shape.faces] for placed in meshes])


def area_vectors(scene):
    a, b, c = triangles(scene).transpose(1, 0, 2)
    return np.cross(b - a, c - a) / 2


def points(scene):
    """The different vertices or centres, sorted."""
    first = scene.placements[0]
    found = apply(first.matrix, first.shape.centers) if isinstance(first.shape, Spheres) else triangles(scene)
    return np.unique(found.reshape(-1, 3).round(6), axis=0)


def first_shape(source, **options):
    return load(source, **options).placements[0].shape
