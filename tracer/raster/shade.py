"""Colouring a block of samples, once the depth buffer has settled what each one sees."""

from tracer.compute.across import any_lane, first_lane
from tracer.compute.functions import mix
from tracer.compute.jit import function, inline
from tracer.compute.lanes import Float, Mask, maximum, splat, sqrt, where
from tracer.compute.tables import Record
from tracer.compute.vec3 import Vec3, dot, normalize, vec3
from tracer.raster.batch import ALONG_U, ALONG_V, COLOR, DIFFUSE, NORMAL, SPECULAR, UV, has, load_vec3
from tracer.raster.canvas import PHONG, TILE_SIDE, Canvas
from tracer.raster.instances import PLANE, SPHERES, InstanceRow, Scenery
from tracer.raster.lighting import Look, light_at, unproject, unshadowed_light, view_direction
from tracer.raster.tile import BLOCKS, NOTHING, Buffers, Tile
from tracer.raster.triples import in_lanes, transformed, transformed_directions, triple
from tracer.shading.illumination import local_color, reflect_ray
from tracer.shading.materials import Surface, apply_material
from tracer.shading.patterns import Mapping, globe_mapping, paint_checker, paint_textures
from tracer.shading.sky import background_color


class Fragments(Record):
    """What a block's samples see."""

    surface: Surface
    direction: Vec3  # of the view
    ground: Vec3  # the normal before any normal map
    depth: Float


@inline
def _attribute(buffers: Buffers, what: int, block: int) -> Vec3:
    return load_vec3(buffers.attributes, what * BLOCKS + block)


@function
def _paint(
    seen: Fragments, buffers: Buffers, block: int, canvas: Canvas, look: Look, instance: InstanceRow, lanes: Mask
) -> None:
    """Checkers, textures and normal maps (chapters 14 and 15)."""
    surface, material = seen.surface, look.materials[instance.material]
    own_normal = normalize(_attribute(buffers, NORMAL, block))
    width = splat(look.pixel) if canvas.orthographic else look.pixel * seen.depth
    blur = width / sqrt(maximum(abs(dot(seen.direction, surface.normal)), 1e-4)) * (1 / look.scale)
    if material.checker_size:
        per_cube = 1 / material.checker_size
        eye = in_lanes(transformed(instance.from_scene, triple(canvas.eye), 1.0))
        cell = (eye + transformed_directions(instance.from_scene, surface.point * (1 / look.scale))) * per_cube
        paint_checker(surface, material, lanes, cell, own_normal, blur * (per_cube / instance.most_stretch))
    if has(instance.attributes, UV):
        uv = _attribute(buffers, UV, block)
        if instance.kind == SPHERES:
            own = globe_mapping(own_normal, -look.sky.ahead)
        else:
            own = Mapping(uv.x, uv.y, _attribute(buffers, ALONG_U, block), _attribute(buffers, ALONG_V, block))
        along_u = transformed_directions(instance.to_scene, own.along_u * uv.z) * look.scale
        along_v = transformed_directions(instance.to_scene, own.along_v * uv.z) * look.scale
        paint_textures(
            surface, look.textures, material, lanes, Mapping(own.u, own.v, along_u, along_v), blur * look.scale
        )


@inline
def _find_surfaces(
    seen: Fragments, buffers: Buffers, block: int, canvas: Canvas, scenery: Scenery, look: Look, hit: Mask
) -> Mask:
    """One instance at a time. Gives the samples that are on planes."""
    surface, owners, remaining, on_planes = seen.surface, buffers.owners[block], hit, splat(False)
    while any_lane(remaining):
        index = owners[first_lane(remaining)] >> 1
        instance, lanes = scenery.instances[index], remaining & (owners >> 1 == index)
        remaining &= ~lanes
        on_planes |= lanes & (instance.kind == PLANE)

        normal = normalize(transformed_directions(instance.normals_to_scene, _attribute(buffers, NORMAL, block)))
        normal *= where(owners & 1 == 0, 1.0, -1.0)
        surface.normal, seen.ground = where(lanes, normal, surface.normal), where(lanes, normal, seen.ground)
        material = look.materials[instance.material]
        if look.has_extras:
            apply_material(surface, material, lanes, True)
        else:
            apply_material(surface, material, lanes, None)
        if has(instance.attributes, COLOR):
            surface.color = where(lanes, _attribute(buffers, COLOR, block), surface.color)
        if material.checker_size or has(instance.attributes, UV):
            _paint(seen, buffers, block, canvas, look, instance, lanes)
    return on_planes


@inline
def _interpolated(buffers: Buffers, what: int, block: int, shadowed: Vec3, whole: Vec3) -> Vec3:
    """The light from a triangle's corners, dimmed as much as shadows dim the sample's own."""
    return _attribute(buffers, what, block) * (shadowed + 1e-6) / (whole + 1e-6)


@inline
def shade_block(
    seen: Fragments, tile: Tile, buffers: Buffers, row: int, column: int, canvas: Canvas, scenery: Scenery, look: Look
) -> tuple[Vec3, Mask]:
    """The samples' colours, and which of them see anything."""
    block, surface = row * TILE_SIDE + column, seen.surface
    x, y = tile.sample_x + float(column * tile.block_side), tile.sample_y + float(row * tile.block_side)
    nearness = buffers.nearness[block]
    hit = nearness > NOTHING
    if canvas.orthographic:
        seen.depth = where(hit, -nearness, 1.0)
        surface.point = unproject(look, vec3(x, y, seen.depth))
    else:
        seen.depth = where(hit, 1.0 / nearness, 1.0)
        surface.point = unproject(look, vec3(x, y, 1.0)) * seen.depth
    view = seen.direction = view_direction(look, canvas, surface.point)
    color = vec3(0.0, 0.0, 0.0)
    if any_lane(~hit):
        color = background_color(look.sky, look.textures, view, splat(look.spread))
    if not any_lane(hit):
        return color, hit

    on_planes = _find_surfaces(seen, buffers, block, canvas, scenery, look, hit)
    mirrored = reflect_ray(view, surface.normal)
    diffuse, specular = light_at(look, surface, mirrored, hit, seen.ground, True)
    if canvas.shading != PHONG:
        whole = unshadowed_light(look, surface, mirrored, hit)[0]
        specular = where(on_planes, specular, _interpolated(buffers, SPECULAR, block, diffuse, whole))
        diffuse = where(on_planes, diffuse, _interpolated(buffers, DIFFUSE, block, diffuse, whole))
    if look.has_extras:
        own = local_color(surface, look.lighting.ambient, diffuse, specular, True)
    else:
        own = local_color(surface, look.lighting.ambient, diffuse, specular, None)

    # Environment mapping (chapter 15): a mirror shows the background.
    if look.has_mirrors and any_lane(hit & (surface.reflective > 0.0)):
        own = mix(own, background_color(look.sky, look.textures, mirrored, splat(look.spread)), surface.reflective)
    return where(hit, own, color), hit
