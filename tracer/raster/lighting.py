"""Flat, Gouraud and Phong shading (chapter 13): one illumination model, used for each triangle, corner or sample."""

from tracer.compute.across import from_bits
from tracer.compute.jit import function, inline
from tracer.compute.lanes import Float, Mask, splat, where
from tracer.compute.tables import F32, F64, Flag, Record, Table, Vector, local
from tracer.compute.vec3 import Vec3, normalize
from tracer.raster.batch import DIFFUSE, NORMAL, PROJECTED, SPECULAR, Batch, get, put
from tracer.raster.canvas import FLAT, Canvas
from tracer.raster.instances import InstanceRow
from tracer.raster.projection import face_normals
from tracer.raster.shadow_maps import Shadows, unshadowed
from tracer.raster.triples import transformed_directions
from tracer.shading.illumination import compute_lighting, reflect_ray
from tracer.shading.lights import Lighting
from tracer.shading.materials import MaterialRow, Surface
from tracer.shading.sky import Sky
from tracer.shading.textures import Textures


class Look(Record):
    """All that shading needs. Its points are in a Space whose origin is the eye."""

    lighting: Lighting
    shadows: Shadows
    materials: Table[MaterialRow]
    textures: Textures
    sky: Sky
    scale: F64  # the Space's
    per_x: Vector  # how far a point moves for each step of X, Y and Z
    per_y: Vector
    per_z: Vector
    pixel: F32  # its width; in perspective, at a depth of 1
    sample_width: F32  # in pixels
    one_sample: Flag  # and no refining
    has_extras: Flag
    has_mirrors: Flag
    linear: Flag
    transparent: Flag


@inline
def unproject(look: Look, projected: Vec3) -> Vec3:
    return look.per_x * projected.x + look.per_y * projected.y + look.per_z * projected.z


@inline
def view_direction(look: Look, canvas: Canvas, point: Vec3) -> Vec3:
    return look.per_z if canvas.orthographic else normalize(point)


@inline
def pixel_width(look: Look, canvas: Canvas, depth: Float) -> Float:
    return splat(look.pixel) if canvas.orthographic else look.pixel * depth


@inline
def shadowed_light(
    look: Look, surface: Surface, mirrored: Vec3, lanes: Mask, ground: Vec3, pixel: Float
) -> tuple[Vec3, Vec3]:
    """The diffuse and the specular light. `ground` is the normal before any normal map."""
    context = look.shadows, surface.point, ground, pixel
    return compute_lighting(look.lighting.lights, surface, mirrored, lanes, unshadowed, context)


@inline
def _all_of_it(context: None, index: int, to_light: Vec3, distance: Float, lit: Mask) -> float:
    return 1.0


@function
def unshadowed_light(look: Look, surface: Surface, mirrored: Vec3, lanes: Mask) -> tuple[Vec3, Vec3]:
    return compute_lighting(look.lighting.lights, surface, mirrored, lanes, _all_of_it, None)


@function
def light_corners(batch: Batch, look: Look, canvas: Canvas, instance: InstanceRow) -> None:
    """Gouraud shading lights each corner. Flat shading gives them all the light at the triangle's centre."""
    surface = local(Surface)
    surface.specular = look.materials[instance.material].specular
    for corner in range(3):
        projected, normal = get(batch, PROJECTED, corner), get(batch, NORMAL, corner)
        if canvas.shading == FLAT:
            projected = (get(batch, PROJECTED, 0) + get(batch, PROJECTED, 1) + get(batch, PROJECTED, 2)) * (1 / 3)
            normal = normalize(face_normals(batch))
        normal = normalize(transformed_directions(instance.normals_to_scene, normal))
        surface.point, surface.normal = unproject(look, projected), where(from_bits(batch.backs), -normal, normal)
        mirrored = reflect_ray(view_direction(look, canvas, surface.point), surface.normal)
        diffuse, specular = unshadowed_light(look, surface, mirrored, splat(True))
        put(batch, DIFFUSE, corner, diffuse)
        put(batch, SPECULAR, corner, specular)
