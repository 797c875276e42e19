"""Small Tiled projects, and Tiled itself as the judge of what is written."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from tests.runtimes.tools import need

FLIP_X, FLIP_Y, DIAGONAL = 1 << 31, 1 << 30, 1 << 29

TILESET = """<tileset name="land" tilewidth="16" tileheight="16" spacing="2" margin="1">
 <image source="land.png" width="72" height="36"/>
 <tile id="0" type="ground"/>
 <tile id="5"><properties><property name="cls" value="slime"/></properties></tile>
</tileset>"""
PROPS = """<tileset name="props" tilewidth="32" tileheight="48" objectalignment="bottom">
 <tileoffset x="0" y="4"/>
 <tile id="0"><image source="lamp.png" width="32" height="48"/></tile>
 <tile id="7" class="chest"><image source="lamp.png" width="32" height="48"/></tile>
</tileset>"""
TEMPLATE = """<template><tileset firstgid="1" source="props.tsx"/>
<object name="treasure" gid="8" width="16" height="32"/></template>"""
EVERYTHING = f"""<?xml version="1.0" encoding="UTF-8"?>
<map version="1.8" orientation="orthogonal" width="6" height="4" tilewidth="16" tileheight="16" nextobjectid="10">
 <properties>
  <property name="script" type="file" value="../art/land.tsx"/>
  <property name="title" value="&lt;b&gt; &amp; &quot;ü&quot;&#10;"/>
 </properties>
 <tileset firstgid="1" source="../art/land.tsx"/>
 <tileset firstgid="20" source="../art/props.tsx"/>
 <imagelayer id="1" name="sky" offsetx="48" offsety="0">
  <image source="../art/lamp.png" width="32" height="48"/>
 </imagelayer>
 <group id="2" name="world">
  <layer id="3" name="ground" width="6" height="4">
   <data encoding="csv">
0,0,0,0,0,0,
0,{2 + FLIP_X},0,0,0,0,
0,{2 + DIAGONAL + FLIP_Y},0,0,3,0,
1,1,1,0,1,1
</data>
  </layer>
 </group>
 <objectgroup id="4" name="things" offsetx="16" offsety="0">
  <object id="1" gid="{6 + FLIP_X}" x="16" y="48" width="16" height="16"/>
  <object id="2" template="../art/chest.tx" x="72" y="44"/>
  <object id="3" type="switch" x="0" y="0" width="8" height="8">
   <properties>
    <property name="opens" type="object" value="2"/>
    <property name="delay" type="float" value="0.5"/>
    <property name="note">two
lines</property>
   </properties>
   <ellipse/>
  </object>
  <object id="4" name="patrol" x="32" y="8">
   <polyline points="0,0 -16,8"/>
  </object>
 </objectgroup>
</map>
"""


def write_art(folder):
    folder.mkdir(parents=True)
    noise = np.random.default_rng(0).integers(0, 256, (48, 72, 3), np.uint8)
    Image.fromarray(noise[:36]).save(folder / "land.png")
    Image.fromarray(noise[:, :32]).save(folder / "lamp.png")
    for name, text in {"land.tsx": TILESET, "props.tsx": PROPS, "chest.tx": TEMPLATE}.items():
        (folder / name).write_text(text)


def map_with(body, size='width="3" height="2"', tilesets='<tileset firstgid="1" source="../art/land.tsx"/>'):
    return f'<map orientation="orthogonal" {size} tilewidth="16" tileheight="16">{tilesets}{body}</map>'


def layer(gids, name="ground", attributes='encoding="csv"', size='width="3" height="2"'):
    return f'<layer name="{name}" {size}><data {attributes}>{gids}</data></layer>'


def _tiled(*command):
    need(command[0])
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"QT_QPA_PLATFORM": "offscreen"})
    assert result.returncode == 0, result.stderr


def rendered(path, *options):
    with tempfile.TemporaryDirectory() as folder:
        _tiled("tmxrasterizer", "--no-smoothing", *options, path, picture := Path(folder, "map.bmp"))
        return np.array(Image.open(picture).convert("RGB"))


def export(path, target, *options):
    _tiled("tiled", "--export-map", *options, "json" if target.suffix != ".tmx" else "tmx", path, target)
    return target


def as_tiled_reads(path, folder):
    """All that Tiled understands of a map, with paths from one folder."""
    return json.loads(export(path, folder / "export.json").read_text(encoding="utf-8"))
