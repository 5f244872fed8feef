/*!
[config]
name: What Mesa takes from the library and piglit does not test
dimensions: 1
global_size: 1 0 0

[test]
name: second results keep their lanes, in each address space
kernel_name: second_results
arg_in: 0 buffer float[8] 1.5 -2.25 4.75 8.5 -17 33.125 70 0.375
arg_out: 1 buffer float[8] 0.75 -0.5625 0.59375 0.53125 -0.53125 0.517578125 0.546875 0.75
arg_out: 2 buffer int[8] 1 2 3 4 5 6 7 -1
arg_out: 3 buffer float[8] 0.5 -0.25 0.75 0.5 1 -2 4 8
arg_out: 4 buffer int[3] 1 -1 2

[test]
name: geometry does not overflow or underflow on the way
kernel_name: geometry
arg_in: 0 buffer float[4] 3 4 12 84
arg_out: 1 buffer float[8] 5 13e30 85e-30 10 0.6 0.8 0 -1 tolerance 5 ulp

[test]
name: async copies gather and scatter
kernel_name: copies
global_size: 2 3 0
local_size: 2 3 0
dimensions: 2
arg_in: 0 buffer short[32] 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
arg_out: 1 buffer short[16] 0 1 4 5 8 9 12 13 16 17 20 21 24 25 28 29
arg_in: 2 buffer short[7] -1 -1 -1 -1 -1 -1 -1
arg_out: 2 buffer short[7] 0 -1 -1 1 -1 -1 4
!*/

kernel void second_results(global float8 *x, global float8 *mantissas, global int8 *exponents, global float8 *parts,
                           global int *quotients) {
    *mantissas = frexp(*x, exponents);

    local float4 whole;
    float4 fraction = modf(x->lo, &whole);
    *parts = (float8)(fraction, whole);

    int3 quotient;
    remquo(x->s012, (float3)2, &quotient);
    vstore3(quotient, 0, quotients);
}

kernel void geometry(global float4 *p, global float8 *out) {
    float4 lengths = (float4)(fast_length(p->xy), length(p->xyz * 1e30f), length(*p * 1e-30f), distance(p->xy, -p->xy));
    *out = (float8)(lengths, fast_normalize(p->xy), normalize((float2)(0, -p->x)));
}

kernel void copies(global short2 *in, global short2 *gathered, global short *scattered) {
    local short2 shared[8];
    event_t event = async_work_group_strided_copy(shared, in, 8, 2, 0);
    wait_group_events(1, &event);
    event = async_work_group_copy(gathered, shared, 8, 0);
    event = async_work_group_strided_copy(scattered, (local short *)shared, 3, 3, event);
    wait_group_events(1, &event);
}
