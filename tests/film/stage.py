"""Small scenes for films."""

import tracer as t

SIZE = 48, 32


def ball_at(x, color="red", **fields):
    ball = t.Sphere((x, 0, 0), 1, material=t.Material(color=color))
    fields = {"render": {"size": SIZE}, "background": "white"} | fields
    return t.Scene([ball], [t.AmbientLight(intensity=1)], **fields)


def rolling(count=5, **fields):
    return [ball_at(x, **fields) for x in range(count)]
