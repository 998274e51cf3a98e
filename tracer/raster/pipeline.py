"""Drawing the scene on a tile: the book's RenderScene, RenderModel and RenderTriangle."""

from tracer.compute.across import lowest_bit
from tracer.compute.jit import function, inline
from tracer.compute.tables import local
from tracer.compute.vec3 import vec3
from tracer.compute.workers import Tasks, cancelled
from tracer.raster.batch import DIFFUSE, SPECULAR, UV, Batch, has
from tracer.raster.canvas import PHONG, Canvas
from tracer.raster.clipping import draw_clipped
from tracer.raster.instances import PLANE, SPHERES, TRIANGLES, InstanceRow, Scenery
from tracer.raster.lighting import Look, light_corners
from tracer.raster.lines import ALL_EDGES, fill_or_outline
from tracer.raster.meshes import mesh_attributes, mesh_positions
from tracer.raster.profiles import SEGMENTS_A_BATCH, Profile, cone_profile, plane_profile, sphere_profile
from tracer.raster.projection import Pose, measure_from, project_triangles, start_instance
from tracer.raster.tessellation import Spokes, aim_spokes, band_attributes, band_positions, map_band, map_plane
from tracer.raster.tile import Buffers, Tile
from tracer.raster.triples import triple
from tracer.raster.walk import FINISHED, Walk, next_leaf, start_walk


@inline
def attributes_of(instance: InstanceRow, canvas: Canvas) -> int:
    # A plane has no corners to light.
    lit_at_corners = canvas.shading != PHONG and instance.kind != PLANE
    return 0 if canvas.depth_only else instance.attributes | (1 << DIFFUSE | 1 << SPECULAR) * lit_at_corners


@function
def _render_triangles(
    tile: Tile,
    buffers: Buffers,
    canvas: Canvas,
    look: Look,
    instance: InstanceRow,
    pose: Pose,
    batch: Batch,
    lanes: int,
) -> None:
    if has(tile.attributes, DIFFUSE):
        light_corners(batch, look, canvas, instance)
    fill_or_outline(tile, buffers, canvas, batch, lanes & ~batch.to_clip, ALL_EDGES)
    lanes &= batch.to_clip
    while lanes:
        draw_clipped(tile, buffers, canvas, pose, batch, lowest_bit(lanes))
        lanes &= lanes - 1


@function
def _render_curved(
    tile: Tile, buffers: Buffers, canvas: Canvas, scenery: Scenery, look: Look, pose: Pose, index: int
) -> None:
    """Draws one sphere, cone or plane."""
    instance, profile, spokes, batch = scenery.instances[tile.instance], local(Profile), local(Spokes), local(Batch)
    color, middle = vec3(0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
    if instance.kind == PLANE:
        middle = plane_profile(profile, pose, canvas, instance, scenery.planes[index])
    elif instance.kind == SPHERES:
        sphere_profile(profile, pose, canvas, instance, scenery.spheres[index])
        color = scenery.spheres[index].color
    else:
        cone_profile(profile, pose, canvas, instance, scenery.cones[index], look.sky.ahead)
        color = scenery.cones[index].color

    for first_segment in range(0, profile.segments, SEGMENTS_A_BATCH):
        aim_spokes(spokes, profile, first_segment)
        for band in range(profile.count - 1):
            upper, lower = profile.rings[band], profile.rings[band + 1]
            if upper.radius == lower.radius and upper.height == lower.height:  # the crease around a cap
                continue
            lanes = band_positions(batch, spokes, profile.axis, upper, lower)
            lanes &= project_triangles(tile, buffers, canvas, pose, batch)
            if lanes:
                band_attributes(batch, spokes, profile, band, color)
                if instance.kind == PLANE and has(tile.attributes, UV):
                    map_plane(batch, scenery.planes[index], middle, profile.unit)
                elif has(tile.attributes, UV):
                    map_band(batch, spokes, profile, band, look.sky.ahead)
                _render_triangles(tile, buffers, canvas, look, instance, pose, batch, lanes)


@function
def _render_instance(tile: Tile, buffers: Buffers, canvas: Canvas, scenery: Scenery, look: Look, index: int) -> None:
    instance, pose, walk, batch = scenery.instances[index], local(Pose), local(Walk), local(Batch)
    tile.instance, tile.attributes, tile.culls = index, attributes_of(instance, canvas), canvas.cull & instance.has_back
    start_instance(pose, canvas, instance)
    if instance.kind == PLANE:
        _render_curved(tile, buffers, canvas, scenery, look, pose, instance.tree.root)
        return

    measure_from(pose, canvas, triple(instance.tree.origin), instance.tree.unit)
    start_walk(walk, tile, canvas, scenery.nodes, instance.tree, pose.projection)
    while True:
        leaf = next_leaf(walk, tile, buffers, canvas, scenery.nodes)
        if leaf == FINISHED:
            return
        if instance.kind != TRIANGLES:
            _render_curved(tile, buffers, canvas, scenery, look, pose, leaf)
            continue
        mesh_positions(batch, scenery.triangles, leaf)
        lanes = project_triangles(tile, buffers, canvas, pose, batch)
        if lanes:
            if tile.attributes:
                mesh_attributes(batch, scenery.triangles, leaf, instance)
            _render_triangles(tile, buffers, canvas, look, instance, pose, batch, lanes)


@function
def render_scene(tile: Tile, buffers: Buffers, canvas: Canvas, scenery: Scenery, look: Look, tasks: Tasks) -> None:
    if scenery.bounded:
        walk = local(Walk)
        start_walk(walk, tile, canvas, scenery.nodes, scenery.tree, canvas.projection)
        while not cancelled(tasks):
            index = next_leaf(walk, tile, buffers, canvas, scenery.nodes)
            if index == FINISHED:
                break
            _render_instance(tile, buffers, canvas, scenery, look, index)
    for index in range(scenery.bounded, len(scenery.instances)):
        _render_instance(tile, buffers, canvas, scenery, look, index)
