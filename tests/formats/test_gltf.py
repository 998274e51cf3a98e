import DracoPy
import numpy as np
import pytest
import trimesh

from tests.formats.samples import CORNERS, FACES, Gltf, area_vectors, first_shape, png, points, triangles
from tracer.errors import TracerError, TracerWarning
from tracer.formats.load import describe, load


@pytest.fixture
def gltf():
    return Gltf()


def test_nodes_agree_with_trimesh_and_share_their_mesh(write, gltf):
    turn = np.divide((1, 2, 3, 4), 30**0.5).tolist()
    matrix = [0, 1, 0, 0, 2, 0, 0, 0, 0, 0, 1, 0, 5, 6, 7, 1]
    gltf.json["nodes"] = [
        {"children": [1, 2], "translation": [1, 2, 3], "rotation": turn, "scale": [1, 2, 3]},
        {"mesh": 0, "matrix": matrix},
        {"mesh": 0, "rotation": turn},
        {"mesh": 0},  # in no scene
    ]
    path = write("a.glb", gltf.glb())
    scene = load(path)
    assert describe(path)["triangles"] == 8
    assert scene.objects[0].model is scene.objects[1].model
    np.testing.assert_allclose(
        points(scene), np.unique(trimesh.load(path).to_mesh().vertices.round(6), axis=0), atol=1e-5
    )


def test_nodes_that_are_hidden_flattened_or_copied(write, gltf):
    copies = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": gltf.array([(0, 0, 10), (0, 0, 20)])}}}
    gltf.json["nodes"] = [
        {"mesh": 0, "scale": [0, 0, 0]},
        {"mesh": 0, "scale": [1, 1, 0]},
        {"mesh": 0, "extensions": copies},
    ]
    del gltf.json["scenes"]
    assert triangles(load(write("a.glb", gltf.glb())))[..., 2].reshape(3, -1).max(axis=1).tolist() == [0, 13, 23]


def test_colours_are_linear_and_textures_run_down(write, gltf):
    gltf.primitive["material"] = 0
    gltf.primitive["attributes"] |= {
        "TEXCOORD_1": gltf.array([(0, 0), (255, 0), (0, 255), (0, 0)], "u1", normalized=True),
        "COLOR_0": gltf.array([(1, 0.2158605, 1, 1)] * 4),
    }
    base = {"baseColorFactor": [0.2158605, 1, 0, 1], "baseColorTexture": {"index": 0, "texCoord": 1}}
    gltf.json |= {"materials": [{"pbrMetallicRoughness": base}], "textures": [{"source": 0}]}
    gltf.json["images"] = [{"bufferView": gltf.view(png([[(1, 2, 3)]]))}]
    mesh = first_shape(write("a.glb", gltf.glb()))
    np.testing.assert_allclose(np.multiply(mesh.material.color, 255), (128, 255, 0), atol=0.01)
    np.testing.assert_allclose(mesh.colors[0] * 255, (128, 128, 0), atol=0.01)
    assert (mesh.uvs[:3].tolist(), mesh.material.texture.image.tolist()) == ([[0, 1], [1, 1], [0, 0]], [[[1, 2, 3]]])

    gltf.json["images"] = [{"uri": "https://example.invalid/skin.png"}]
    with pytest.warns(TracerWarning, match=r"skin\.png' is missing"):
        assert first_shape(write("a.glb", gltf.glb())).material.texture is None


def test_interleaved_sparse_and_morphed_positions(write, gltf):
    position = gltf.json["accessors"][0]
    position |= {"bufferView": gltf.view(np.hstack((-CORNERS, CORNERS)).tobytes(), byteStride=24), "byteOffset": 12}
    position["sparse"] = {
        "count": 1,
        "indices": {"bufferView": gltf.view(bytes([3])), "componentType": 5121},
        "values": {"bufferView": gltf.view(np.float32([0, 0, 9]).tobytes())},
    }
    gltf.primitive["targets"] = [{"POSITION": gltf.array([(2, 0, 0)] * 4)}]
    gltf.json["meshes"][0]["weights"] = [0.5]
    assert describe(write("a.glb", gltf.glb()))["bounds"] == [[1, 0, 0], [2, 2, 9]]


def test_a_skin_follows_its_joints_not_its_node(write, gltf):
    gltf.primitive["attributes"] |= {
        "JOINTS_0": gltf.array(np.zeros((4, 4)), "u1"),
        "WEIGHTS_0": gltf.array([(1, 0, 0, 0)] * 4),
    }
    unbind = np.eye(4)
    unbind[3, 0] = -1  # stored by columns
    gltf.json["skins"] = [{"joints": [1], "inverseBindMatrices": gltf.array([unbind])}]
    gltf.json["nodes"] = [{"mesh": 0, "skin": 0, "scale": [9, 9, 9]}, {"translation": [5, 0, 0]}]
    assert describe(write("a.glb", gltf.glb()))["bounds"] == [[4, 0, 0], [5, 2, 3]]


@pytest.mark.parametrize(("mode", "order"), [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
def test_strips_and_fans(write, gltf, mode, order):
    square = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
    gltf.json["meshes"][0]["primitives"] = [{"mode": mode, "attributes": {"POSITION": gltf.array(square[order])}}]
    assert area_vectors(load(write("a.glb", gltf.glb())))[:, 2].tolist() == [0.5, 0.5]


def test_points(write, gltf):
    gltf.primitive["mode"] = 0
    assert describe(write("a.glb", gltf.glb()))["spheres"] == 4


def test_draco(write, gltf):
    packed = DracoPy.encode(CORNERS, FACES, quantization_bits=24)
    gltf.primitive["extensions"] = {
        "KHR_draco_mesh_compression": {"bufferView": gltf.view(packed), "attributes": {"POSITION": 0}}
    }
    for accessor in gltf.json["accessors"]:
        del accessor["bufferView"]
    scene = load(write("a.glb", gltf.glb()))
    np.testing.assert_allclose(points(scene), np.unique(CORNERS, axis=0), atol=1e-5)
    assert len(triangles(scene)) == 4


def test_a_buffer_beside_the_file(write, gltf):
    path = write("a.gltf", gltf.text("my%20data.bin"))
    with pytest.raises(TracerError, match=r"needs the file 'my%20data\.bin'"):
        load(path)
    write("my data.bin", gltf.binary[:-8])
    with pytest.raises(TracerError, match="cut short"):
        load(path)
    write("my data.bin", gltf.binary)
    assert describe(path)["triangles"] == 4


def test_a_node_inside_itself(write, gltf):
    gltf.json["nodes"][0]["children"] = [0]
    with pytest.raises(TracerError, match="inside itself"):
        load(write("a.glb", gltf.glb()))
