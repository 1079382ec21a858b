from setuptools import find_packages, setup

setup(
    name="pcb_inspection",
    version="0.1.0",
    description="Golden-board inspection of circuit boards from colour and depth, for ROS 2",
    license="AGPL-3.0-only",
    python_requires=">=3.10",
    package_dir={"": "src"},
    packages=find_packages("src"),
    package_data={"pcb_inspection.models": ["shipped/*/*"]},
    install_requires=[
        "click>=8.1",
        "huggingface_hub>=0.26",
        "numpy>=1.26",
        "opencv-python-headless>=4.8",
        "openvino>=2025.1",
        "pillow>=10",
        "pydantic>=2.6",
        "safetensors>=0.4",
        "torch>=2.11",
        "torchvision>=0.26",
        "ultralytics-opencv-headless>=8.4,<8.5",
    ],
    entry_points={"console_scripts": ["pcb-inspect = pcb_inspection.cli.main:main"]},
)
