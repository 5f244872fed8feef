// The acceleration of each body under the gravity of all. A body is (x, y, z, mass).
//
//   kernlib run nbody.cl --global BODIES in:bodies.npy BODIES SOFTENING out:accelerations.npy

kernel void nbody(global const float4 *bodies, int count, float softening, global float4 *accelerations) {
    size_t i = get_global_id(0);
    float3 position = bodies[i].xyz;
    float3 sum = 0.0f;
    for (int j = 0; j < count; j++) {
        float4 other = bodies[j];
        float3 d = other.xyz - position;
        float inverse = rsqrt(d.x * d.x + d.y * d.y + d.z * d.z + softening * softening);
        sum += d * (other.w * inverse * inverse * inverse);
    }
    accelerations[i] = (float4)(sum, 0.0f);
}
