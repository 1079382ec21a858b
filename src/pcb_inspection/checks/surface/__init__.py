"""Compare every pixel's colour and height with what the good boards showed there."""
