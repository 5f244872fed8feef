// Takes each kind of argument, and shows it in its results. It runs as one work-group of six.

typedef float real;

kernel void arguments(constant real *table, char small, real factor, int3 digits, ulong large, local float *mirror,
                      local int *offset, global ushort *counts, global float4 *seen) {
    local int fixed_size[6];
    int i = get_global_id(0);
    mirror[i] = table[i % 3];
    fixed_size[i] = i;
    if (i == 0)
        *offset = 100;
    barrier(CLK_LOCAL_MEM_FENCE);
    counts[fixed_size[5 - i]] += *offset;
    seen[i] = (float4)(mirror[5 - i], small * factor, 100 * digits.x + 10 * digits.y + digits.z, large);
}

kernel void another(void) {}
