"""The names that `import tracer` gives."""

from tracer.errors import Cancelled, TracerError, TracerWarning
from tracer.formats.load import load
from tracer.image.image import Image
from tracer.job import Job
from tracer.renderer import Renderer, render
from tracer.scene.backgrounds import Environment, Gradient
from tracer.scene.camera import AutoCamera, Camera
from tracer.scene.groups import Difference, Group, Instance, Intersection, Union
from tracer.scene.lights import AmbientLight, DirectionalLight, PointLight, SpotLight
from tracer.scene.materials import Checker, Material, Texture
from tracer.scene.scene import Scene
from tracer.scene.shapes import Box, Cone, Cones, Cylinder, Cylinders, Mesh, Plane, Polygon, Sphere, Spheres

__all__ = [
    "AmbientLight", "AutoCamera", "Box", "Camera", "Cancelled", "Checker", "Cone", "Cones", "Cylinder", "Cylinders",
    "Difference", "DirectionalLight", "Environment", "Gradient", "Group", "Image", "Instance", "Intersection", "Job",
    "Material", "Mesh", "Plane", "PointLight", "Polygon", "Renderer", "Scene", "Sphere", "Spheres", "SpotLight",
    "Texture", "TracerError", "TracerWarning", "Union", "load", "render",
]  # fmt: skip
