"""A `handle_board` server to start from. Put your robot's own calls in `pick` and `place`."""

import rclpy
from pcb_inspection_msgs.action import HandleBoard
from rclpy.action import ActionServer, GoalResponse
from rclpy.node import Node

BINS = ("pass", "reject", "review")


class Robot(Node):
    def __init__(self, name="my_robot"):
        super().__init__(name, namespace="pcb_inspection")
        self.server = ActionServer(self, HandleBoard, "handle_board", self.handle_board, goal_callback=self.accept)

    def accept(self, goal):
        return GoalResponse.ACCEPT if goal.bin in BINS else GoalResponse.REJECT

    def handle_board(self, handle):
        try:
            self.pick(handle.request)
            self.place(handle.request.bin)
        except RuntimeError as error:
            handle.abort()  # the cell holds until a person has looked
            return HandleBoard.Result(message=str(error))
        handle.succeed()  # only once the board is in its bin
        return HandleBoard.Result()

    def pick(self, goal):
        if not goal.has_pose:  # the camera did not find the board: push it off the belt, or call for a person
            raise RuntimeError(f"board {goal.board_id} has no pose")
        position = goal.pick_pose.pose.position
        self.get_logger().info(f"picking at {position.x:.4f} {position.y:.4f} {position.z:.4f}")

    def place(self, bin_name):
        self.get_logger().info(f"placing in {bin_name}")


if __name__ == "__main__":
    rclpy.init()
    rclpy.spin(Robot())
