"""A plain float64 ray tracer, straight from the book's formulas: no packets, no tree, no tricks.

It is vectorised over pixels only so that it finishes. It reads the scene's values and shares no other code with tracer.
"""

import numpy as np

import tracer as t

EPSILON = 1e-7


def dot(a, b):
    return (a * b).sum(axis=-1)


def unit(v):
    return v / np.linalg.norm(v, axis=-1, keepdims=True)


def primitives(scene):
    """Each one's kind, geometry, colour and material."""
    for shape in scene.objects:
        material = shape.material
        if isinstance(shape, t.Sphere):
            yield "sphere", (np.array(shape.center), shape.radius), material.color, material
        elif isinstance(shape, t.Spheres):
            for i, center in enumerate(shape.centers):
                color = material.color if shape.colors is None else shape.colors[i]
                yield "sphere", (center, shape.radii[i % len(shape.radii)]), color, material
        else:
            for corners in shape.vertices[shape.faces]:
                yield "triangle", corners, material.color, material


def intersect_sphere(origin, direction, center, radius):
    co = origin - center
    a, b, c = dot(direction, direction), 2 * dot(co, direction), dot(co, co) - radius * radius
    root = np.sqrt(b * b - 4 * a * c)
    near, far = (-b - root) / (2 * a), (-b + root) / (2 * a)
    return np.where(near > EPSILON, near, far)


def intersect_triangle(origin, direction, a, b, c):
    normal = np.cross(b - a, c - a)
    distance = dot(a - origin, normal) / dot(direction, normal)
    point = origin + distance[:, None] * direction
    inside = np.all([dot(np.cross(q - p, point - p), normal) >= 0 for p, q in ((a, b), (b, c), (c, a))], axis=0)
    return np.where(inside, distance, np.inf)


def closest_intersection(things, origin, direction, t_max):
    closest, which = np.full(len(origin), np.inf), np.full(len(origin), -1)
    for index, (kind, geometry, _, _) in enumerate(things):
        distance = (intersect_sphere if kind == "sphere" else intersect_triangle)(origin, direction, *geometry)
        closer = (distance > EPSILON) & (distance < t_max) & (distance < closest)
        closest, which = np.where(closer, distance, closest), np.where(closer, index, which)
    return closest, which


def reflect_ray(ray, normal):
    return 2 * normal * dot(normal, ray)[:, None] - ray


def compute_lighting(scene, things, point, normal, view, specular, shadows):
    total = np.zeros_like(point)
    for light in scene.lights:
        intensity = light.intensity * np.array(light.color)
        if isinstance(light, t.AmbientLight):
            total += intensity
            continue
        if isinstance(light, t.PointLight):
            to_light, t_max = light.position - point, 1
        else:
            to_light, t_max = np.broadcast_to(light.direction, point.shape), np.inf
        lit = dot(normal, to_light) > 0
        if shadows:
            lit &= closest_intersection(things, point, to_light, t_max)[1] < 0
        r_dot_v = dot(unit(reflect_ray(to_light, normal)), unit(view))
        shine = np.where((specular != -1) & (r_dot_v > 0), r_dot_v**specular, 0)
        total += np.where(lit, dot(normal, unit(to_light)) + shine, 0)[:, None] * intensity
    return total


def trace_ray(scene, things, origin, direction, depth, shadows):
    color = np.tile(np.array(scene.background), (len(origin), 1))
    distance, which = closest_intersection(things, origin, direction, np.inf)
    hit = which >= 0
    if not hit.any():
        return color
    which, view, point = which[hit], -direction[hit], (origin + distance[:, None] * direction)[hit]
    normal, own = np.zeros_like(point), np.zeros_like(point)
    specular, reflective = np.zeros(len(point)), np.zeros((len(point), 1))
    for index in np.unique(which):
        (kind, geometry, paint, material), here = things[index], which == index
        a, b = geometry[:2]
        normal[here] = point[here] - a if kind == "sphere" else np.cross(b - a, geometry[2] - a)
        own[here], specular[here], reflective[here] = paint, material.specular, material.reflective
    normal = unit(normal) * np.sign(dot(normal, view))[:, None]
    local = own * compute_lighting(scene, things, point, normal, view, specular, shadows)
    if depth > 0:
        reflected = trace_ray(scene, things, point, reflect_ray(view, normal), depth - 1, shadows)
        local = local * (1 - reflective) + reflected * reflective
    color[hit] = local
    return color


def eye_rays(camera, size, corner=False):
    width, height = size
    forward = unit(np.subtract(camera.look_at, camera.position))
    right = unit(np.cross(camera.up, forward))
    column, row = np.meshgrid(np.arange(width) + 0.5 - 0.5 * corner, np.arange(height) + 0.5 + 0.5 * corner)
    x, y = (column - width / 2).reshape(-1, 1), (height / 2 - row).reshape(-1, 1)
    pixel = 2 * np.tan(np.radians(camera.fov) / 2) / height
    direction = forward + pixel * (x * right + y * np.cross(forward, right))
    return np.broadcast_to(camera.position, direction.shape), direction


def render(scene, size, depth=3, shadows=True, corner=False):
    with np.errstate(all="ignore"):
        color = trace_ray(scene, list(primitives(scene)), *eye_rays(scene.camera, size, corner), depth, shadows)
    return np.rint(255 * color.clip(0, 1)).astype(np.uint8).reshape(size[1], size[0], 3)
