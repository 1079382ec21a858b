"""The ways to run a network. Each is imported only when its device is chosen."""

BAD_MODEL_STATUS = 3  # the converter's exit status when the model is at fault; the reason is on its standard output
