// examples/nbody.cl in CUDA.

extern "C" __global__ void nbody(const float4 *bodies, int count, float softening, float4 *accelerations) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 position = bodies[i];
    float4 sum = {};
    for (int j = 0; j < count; j++) {
        float4 other = bodies[j];
        float dx = other.x - position.x, dy = other.y - position.y, dz = other.z - position.z;
        float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + softening * softening);
        float pull = other.w * inverse * inverse * inverse;
        sum.x += dx * pull;
        sum.y += dy * pull;
        sum.z += dz * pull;
    }
    accelerations[i] = sum;
}
