// C = A B, a tile at a time through local memory. A is M x K and B is K x N, and TILE divides M, N and K.
//
//   kernlib run matmul.cl --global N,M in:a.npy in:b.npy K out:c.npy

#ifndef TILE
#define TILE 16
#endif

__attribute__((reqd_work_group_size(TILE, TILE, 1)))
kernel void matmul(global const float *a, global const float *b, int depth, global float *c) {
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1), width = get_global_size(0);

    float sum = 0.0f;
    for (int start = 0; start < depth; start += TILE) {
        a_tile[y][x] = a[row * depth + start + x];
        b_tile[y][x] = b[(start + y) * width + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * width + column] = sum;
}
