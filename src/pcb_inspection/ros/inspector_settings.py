"""The inspector node's parameters."""

from pydantic import Field

from ..cameras.settings import CameraSettings
from ..cell.recipes import RecipeSettings
from ..cell.recorder import RecorderSettings


class InspectorSettings(CameraSettings, RecipeSettings, RecorderSettings):
    autostart: bool = Field(default=True, description="Configure and activate without a lifecycle manager")
    require_id: bool = Field(
        default=False, description="Every board has an id or a goal, so frames without one are strays and get no result"
    )
    queue_size: int = Field(default=32, ge=1, le=1000, description="Boards that may wait; further ones get queue_full")
    queue_mb: int = Field(
        default=300, ge=1, le=100_000, description="Megabytes of colour frames that may wait, and as many of depth"
    )
    trigger_service: str = Field(
        default="capture", description="The std_srvs/Trigger service that inspect_board calls, if it exists"
    )
    view_timeout_s: float = Field(
        default=30.0, ge=0.1, le=3600, description="How long a board of several views waits for its next"
    )
    metrics_port: int = Field(default=0, ge=0, le=65535, description="Serve Prometheus metrics on this port. 0: none")
    metrics_host: str = Field(default="127.0.0.1", min_length=1, description="And on this address of this machine")
    color_topic: str = Field(default="color/image", description="sensor_msgs/Image")
    compressed_topic: str = Field(default="color/image/compressed", description="sensor_msgs/CompressedImage")
    depth_topic: str = Field(default="depth/image", description="sensor_msgs/Image")
    points_topic: str = Field(default="depth/points", description="sensor_msgs/PointCloud2")
    color_info_topic: str = Field(default="color/camera_info", description="sensor_msgs/CameraInfo")
    depth_info_topic: str = Field(default="depth/camera_info", description="sensor_msgs/CameraInfo")
    board_id_topic: str = Field(default="board_id", description="std_msgs/String")
