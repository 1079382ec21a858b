string stage
float32 ms
