// Scales a picture to the size of another. The sampler must be normalised.
kernel void resize(read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float2 centre = (convert_float2(pixel) + 0.5f) / convert_float2(get_image_dim(to));
    write_imagef(to, pixel, read_imagef(from, sampler, centre));
}
