cmake_minimum_required(VERSION 3.20)
project(pcb_inspection_msgs)

find_package(ament_cmake REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  action/HandleBoard.action
  action/InspectBoard.action
  msg/BoardPose.msg
  msg/CellState.msg
  msg/Defect.msg
  msg/InspectionResult.msg
  msg/PartReading.msg
  msg/StageTime.msg
  srv/LoadRecipe.srv
  srv/Recall.srv
  srv/ResetCell.srv
  srv/Teach.srv
  DEPENDENCIES builtin_interfaces geometry_msgs std_msgs
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
