"""What kernels are made of: jit decorators, SIMD lanes, vectors, tables and worker threads."""
