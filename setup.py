from pathlib import Path

from setuptools import find_packages, setup

NODES = ("inspector", "camera", "cell", "robot_sim", "console")

setup(
    name="pcb_inspection",
    version="0.1.0",
    description="Golden-board inspection of circuit boards from colour and depth, for ROS 2",
    license="AGPL-3.0-only",
    python_requires=">=3.10",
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
        "alembic>=1.13",
        "click>=8.2",
        "flask>=3.1",
        "gerbonara>=1.5",
        "huggingface_hub>=0.26",
        "imagecodecs>=2024.1.1",
        "matplotlib>=3.6",
        "numpy>=1.26",
        "opencv-python-headless>=4.8",
        "openvino>=2025.1",
        "pillow>=10",
        "pycocotools>=2.0.8",
        "pydantic>=2.6",
        "pymodbus>=3.13,<4",
        "pyyaml>=6",
        "rosbags>=0.11",
        "safetensors>=0.4",
        "simplejpeg>=1.7.6",
        "sqlalchemy>=2.0",
        "tifffile>=2024.1.30",
        "torch>=2.11",
        "torchvision>=0.26",
        "ultralytics-opencv-headless>=8.4,<8.5",
        "waitress>=3.0.1",
        "zxing-cpp>=2.2",
    ],
    extras_require={
        "clouds": ["open3d-cpu>=0.19"],
        "metrics": ["prometheus-client>=0.20"],
        "postgres": ["psycopg[binary]>=3.1"],
        "ray": ["ray>=2.40"],
    },
    entry_points={
        "console_scripts": [
            "pcb-inspect = pcb_inspection.cli.main:main",
            *(f"{node}_node = pcb_inspection.ros.main:{node}" for node in NODES),
        ]
    },
)
