"""Times the rasterizer beside Mesa's llvmpipe, the software OpenGL: python -m benchmarks.raster

Both draw the same smooth mesh at 1920×1080 with the book's illumination at every pixel, one sample a pixel and no
shadows. A frame ends with its pixels in a numpy array. Needs Xvfb, and Mesa's OpenGL drivers.
"""

import ctypes
import math
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import tracer as t
from tests.app.viewer.desktop import virtual_screen

SIZE = 1920, 1080
COUNTS = 1_000, 100_000, 1_000_000
VERTEX_SHADER = """#version 330 core
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
out vec3 P;
out vec3 N;
uniform mat4 projection;
void main() { P = position; N = normal; gl_Position = projection * vec4(position, 1.0); }
"""
FRAGMENT_SHADER = """#version 330 core
in vec3 P;
in vec3 N;
out vec4 pixel;
uniform vec3 color, point_light, to_sun, intensities;
uniform float specular;
float light(vec3 n, vec3 mirrored, vec3 l) {
    float n_dot_l = dot(n, l);
    return n_dot_l > 0.0 ? n_dot_l + pow(max(dot(mirrored, l), 0.0), specular) : 0.0;
}
void main() {
    vec3 n = normalize(N), mirrored = reflect(normalize(P), n);
    vec3 shares = vec3(1.0, light(n, mirrored, normalize(point_light - P)), light(n, mirrored, to_sun));
    pixel = vec4(color * dot(intensities, shares), 1.0);
}
"""


def rippled_torus(triangles):
    """It covers about half of the picture, seen from the origin."""
    across = round(math.sqrt(triangles / 5))
    around = triangles // (2 * across)
    u, v = np.meshgrid(*(np.arange(n) * 2 * np.pi / n for n in (around, across)), indexing="ij")
    tube = 0.62 + 0.05 * np.sin(7 * u) * np.sin(3 * v)
    x, y, z = (1.3 + tube * np.cos(v)) * np.cos(u), (1.3 + tube * np.cos(v)) * np.sin(u), tube * np.sin(v)
    points = np.stack((1.3 * x, 0.6 * y - 0.8 * z + 0.2, 0.8 * y + 0.6 * z + 3.7), axis=-1)
    normals = np.cross(*(np.roll(points, -1, axis) - np.roll(points, 1, axis) for axis in (0, 1)))
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    a = np.arange(around * across).reshape(around, across)
    b, c, d = np.roll(a, -1, 0), np.roll(a, (-1, -1), (0, 1)), np.roll(a, -1, 1)
    faces = np.stack((a, b, c, a, c, d), axis=-1).reshape(-1, 3)
    material = t.Material(color=(0.9, 0.5, 0.2), specular=50)
    return t.Mesh(points.reshape(-1, 3).astype(np.float32), faces, normals=normals.reshape(-1, 3), material=material)


def scene_of(triangles):
    lights = t.AmbientLight(0.2), t.PointLight((2, 1, 0), 0.6), t.DirectionalLight((-1, 4, -4), 0.2)
    return t.Scene([rippled_torus(triangles)], lights, t.Camera())


def tracer_drawing(scene, cull):
    renderer = t.Renderer(scene, engine="raster", size=SIZE, samples=1, shadows=False, cull=cull)
    return lambda: renderer.render().pixels


def llvmpipe_drawing(scene, cull):
    from pyglet import gl
    from pyglet.graphics.shader import Shader, ShaderProgram

    (mesh,), (ambient, lamp, sun) = scene.objects, scene.lights
    program = ShaderProgram(Shader(VERTEX_SHADER, "vertex"), Shader(FRAGMENT_SHADER, "fragment"))
    program.use()
    # Upside down, because OpenGL gives the bottom row first. Depth runs from 0.1 to infinity.
    program["projection"] = (2 * SIZE[1] / SIZE[0], 0, 0, 0, 0, -2, 0, 0, 0, 0, 1, 1, 0, 0, -0.2, 0)
    program["color"], program["specular"] = mesh.material.color, mesh.material.specular
    program["point_light"], program["to_sun"] = lamp.position, tuple(sun.direction / np.linalg.norm(sun.direction))
    program["intensities"] = ambient.intensity, lamp.intensity, sun.intensity

    def named(generate):
        name = gl.GLuint()
        generate(1, ctypes.byref(name))
        return name

    gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, named(gl.glGenFramebuffers))
    for attachment, kind in (gl.GL_COLOR_ATTACHMENT0, gl.GL_RGBA8), (gl.GL_DEPTH_ATTACHMENT, gl.GL_DEPTH_COMPONENT24):
        gl.glBindRenderbuffer(gl.GL_RENDERBUFFER, name := named(gl.glGenRenderbuffers))
        gl.glRenderbufferStorage(gl.GL_RENDERBUFFER, kind, *SIZE)
        gl.glFramebufferRenderbuffer(gl.GL_FRAMEBUFFER, attachment, gl.GL_RENDERBUFFER, name)
    gl.glBindVertexArray(named(gl.glGenVertexArrays))
    vertices = np.hstack((mesh.vertices, mesh.normals), dtype=np.float32)
    for target, array in (gl.GL_ARRAY_BUFFER, vertices), (gl.GL_ELEMENT_ARRAY_BUFFER, mesh.faces):
        gl.glBindBuffer(target, named(gl.glGenBuffers))
        gl.glBufferData(target, array.nbytes, array.ctypes.data, gl.GL_STATIC_DRAW)
    for location in range(2):
        gl.glEnableVertexAttribArray(location)
        gl.glVertexAttribPointer(location, 3, gl.GL_FLOAT, False, vertices[0].nbytes, location * vertices[0, :3].nbytes)
    gl.glViewport(0, 0, *SIZE)
    gl.glEnable(gl.GL_DEPTH_TEST)
    (gl.glEnable if cull else gl.glDisable)(gl.GL_CULL_FACE)
    pixels = np.empty((SIZE[1], SIZE[0], 4), np.uint8)

    def draw():
        program.use()
        gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT)
        gl.glDrawElements(gl.GL_TRIANGLES, mesh.faces.size, gl.GL_UNSIGNED_INT, 0)
        gl.glReadPixels(0, 0, *SIZE, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data)
        return pixels[..., :3]

    return draw


def _timed(draw):
    """Milliseconds on the clock, and of processor time in all threads."""
    started = np.array((time.perf_counter(), time.process_time()))
    draw()
    return 1000 * ((time.perf_counter(), time.process_time()) - started)


def _race(display, counts, frames):
    os.environ.update(DISPLAY=display, GALLIUM_DRIVER="llvmpipe", LIBGL_ALWAYS_SOFTWARE="1")
    import pyglet

    pyglet.options.debug_gl = False
    window = pyglet.window.Window(64, 64, visible=False)
    assert "llvmpipe" in window.context.get_info().get_renderer()
    rows = []
    for count in counts:
        scene = scene_of(count)
        for cull in False, True:
            drawings = {"tracer": tracer_drawing(scene, cull), "llvmpipe": llvmpipe_drawing(scene, cull)}
            ours, theirs = (draw().astype(int) for draw in drawings.values())
            times = np.array([[_timed(draw) for draw in drawings.values()] for _ in range(frames)])  # in turns
            (our_ms, our_cpu), (their_ms, their_cpu) = np.median(times, axis=0).tolist()
            row = {"triangles": len(scene.objects[0].faces), "cull": cull, "tracer_ms": our_ms, "llvmpipe_ms": their_ms}
            row |= {"ratio": their_ms / our_ms, "cpu_ratio": their_cpu / our_cpu}
            rows.append(row | {"pixels_alike": float((abs(ours - theirs).max(axis=2) <= 2).mean())})
    return rows


def measure(counts=COUNTS, frames=21):
    """A row for each count of triangles, without and with back-face culling. Times are medians."""
    # In a process of its own: OpenGL can't outlive its display.
    with virtual_screen() as display, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_race, display, counts, frames).result()


if __name__ == "__main__":
    print("| triangles | culling | tracer, ms | llvmpipe, ms | times as fast | by processor time | pixels alike |")
    print("|---" * 7 + "|")
    for row in measure():
        ratios = "{ratio:.1f} | {cpu_ratio:.1f} | {pixels_alike:.2%}"
        print(("| {triangles:,} | {cull} | {tracer_ms:.1f} | {llvmpipe_ms:.1f} | " + ratios + " |").format(**row))
