"""What the line keeps: a record of every board, the cell's moves, and some whole captures."""
