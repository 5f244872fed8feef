// One step of the heat equation on a plate whose edges keep their temperature.
//
//   kernlib run stencil.cl --global WIDTH,HEIGHT in:before.npy DIFFUSION out:after.npy

kernel void stencil(global const float *before, float diffusion, global float *after) {
    int x = get_global_id(0), width = get_global_size(0);
    int y = get_global_id(1), height = get_global_size(1);
    int i = y * width + x;

    float heat = before[i];
    if (x > 0 && x < width - 1 && y > 0 && y < height - 1)
        heat += diffusion * (before[i - 1] + before[i + 1] + before[i - width] + before[i + width] - 4.0f * heat);
    after[i] = heat;
}
