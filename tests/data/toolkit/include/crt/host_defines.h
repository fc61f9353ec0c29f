// Marks the folder above as a CUDA toolkit's headers.
