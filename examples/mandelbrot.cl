// How many steps of z -> z^2 + c each pixel takes to leave the circle of radius 2, over [-2, 1] x [-1.5, 1.5].
//
//   kernlib run mandelbrot.cl --global WIDTH,HEIGHT LIMIT out:steps.npy

kernel void mandelbrot(int limit, global int *steps) {
    int column = get_global_id(0), width = get_global_size(0);
    int row = get_global_id(1), height = get_global_size(1);
    float c_re = -2.0f + 3.0f * column / width;
    float c_im = -1.5f + 3.0f * row / height;

    float re = 0.0f, im = 0.0f;
    int step = 0;
    while (step < limit && re * re + im * im <= 4.0f) {
        float next_re = re * re - im * im + c_re;
        im = 2.0f * re * im + c_im;
        re = next_re;
        step++;
    }
    steps[row * width + column] = step;
}
