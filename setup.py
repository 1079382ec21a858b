from pathlib import Path

from setuptools import find_packages, setup

NODES = ("inspector", "camera", "cell", "robot_sim", "console")
# A GPU host's driver may hold torch back.
TORCH = ["torch>=2.11", "torchvision>=0.26", "ultralytics-opencv-headless>=8.4,<8.5"]

setup(
    name="pcb_inspection",
    version="0.2.0",
    description="Golden-board inspection of circuit boards from colour and depth, for ROS 2",
    license="AGPL-3.0-only",
    python_requires=">=3.12",
    package_dir={"": "src"},
    packages=find_packages("src"),
    package_data={
        "pcb_inspection.models": ["shipped/*/*"],
        "pcb_inspection.ros": ["config/*.*", "config/cameras/*"],
        "pcb_inspection.review": ["static/*", "templates/*"],
    },
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/pcb_inspection"]),
        ("share/pcb_inspection", ["package.xml"]),
        *(
            (f"share/pcb_inspection/{folder}", sorted(map(str, Path(folder).glob("*.*"))))
            for folder in ("launch", "config", "config/cameras", "config/systemd")
        ),
    ],
    install_requires=[
        "alembic>=1.20",
        "click>=8.5",
        "flask>=3.1",
        "gerbonara>=1.6",
        "huggingface_hub>=2.9",
        "imagecodecs>=2027.1.1",
        "matplotlib>=3.11",
        "numpy>=2.5",
        "opencv-python-headless>=5.1",
        "openvino>=2026.5,<2027",  # 2027 is to drop the mark that keeps a network's front in float32
        "openvino-telemetry>=2026.5",  # OpenVINO accepts older ones, which ignore the opt-out
        "pillow>=13.1",
        "pycocotools>=2.0.11",
        "pydantic>=2.14",
        "pymodbus>=3.17,<4",
        "pyyaml>=6",
        "rosbags>=0.11",
        "safetensors>=0.8",
        "simplejpeg>=1.9",
        "sqlalchemy>=2.1",
        "tifffile>=2027.1.1",
        "waitress>=3.1",
        "zxing-cpp>=3.2",
    ],
    extras_require={
        "clouds": ["open3d-cpu>=0.20; platform_machine == 'x86_64'", "open3d>=0.20; platform_machine != 'x86_64'"],
        "gpu": TORCH,
        "metrics": ["prometheus-client>=0.20"],
        "postgres": ["psycopg[binary]>=3.1"],
        "ray": ["ray>=2.61"],
        "train": TORCH,
    },
    entry_points={
        "console_scripts": [
            "pcb-inspect = pcb_inspection.cli.main:main",
            *(f"{node}_node = pcb_inspection.ros.main:{node}" for node in NODES),
        ]
    },
)
