import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from pcb_inspection.ros.dds import segments
from pcb_inspection.ros.topology import CONFIG

NODE = """
import os, rclpy
from pcb_inspection.ros.dds import apply_dds_profile, segments
apply_dds_profile(3)
before = set(segments())
rclpy.init(args=[])
node = rclpy.create_node("node")
print(*(path for path in set(segments()) - before if path.stat().st_size >> 20 == 3), flush=True)
os.remove(next(value for name, value in os.environ.items() if name.endswith("PROFILES_FILE")))
os._exit(0)
"""


def test_the_profiles_of_both_versions_say_the_same():
    def settings(name):
        elements = ElementTree.parse(CONFIG / name).iter()
        return [(e.tag.partition("}")[2].replace("_", "").lower(), e.attrib, e.text.strip()) for e in elements]

    assert settings("fastdds.xml") == settings("fastdds3.xml")


def test_the_profile_is_taken_and_a_killed_nodes_memory_is_freed():
    def left_behind():
        done = subprocess.run([sys.executable, "-c", NODE], capture_output=True, text=True, check=True)
        assert done.stderr == ""
        (segment,) = done.stdout.split()
        return Path(segment)

    first = left_behind()
    assert first in segments()
    second = left_behind()
    assert first not in segments()
    second.unlink()
