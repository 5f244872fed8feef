// Calls most kinds of builtin, so that its SPIR-V has most kinds of instruction.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_mipmap_image : enable
#pragma OPENCL EXTENSION cl_khr_mipmap_image_writes : enable
#pragma OPENCL EXTENSION cl_khr_gl_msaa_sharing : enable
typedef struct { int a; float b; } S;
global int counter = 3; constant char msg[] = "hi"; global int *global where = &counter;

__attribute__((reqd_work_group_size(4,2,1), vec_type_hint(uint4), intel_reqd_sub_group_size(8)))
kernel void atoms(volatile global atomic_int *a, global atomic_uint *u, local atomic_float *f,
    global atomic_flag *fl, global int *restrict p, const global ulong *l, S s, char c, memory_order o,
    memory_scope sc) {
  atomic_store_explicit(a, 1, memory_order_release, memory_scope_work_group);
  p[0] = atomic_load(a);
  atomic_exchange(f, 1.0f);
  int e = 1;
  p[1] = atomic_compare_exchange_strong(a, &e, 2);
  atomic_fetch_min(u, 2u);
  atomic_fetch_max(a, 2);
  atomic_fetch_or(a, 2);
  atomic_inc(p);
  atomic_cmpxchg(p, 1, 2);
  atom_add((global long*)l, 1L);
  atomic_flag_test_and_set(fl);
  atomic_flag_clear(fl);
  barrier(CLK_LOCAL_MEM_FENCE);
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acquire, memory_scope_device);
  sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
  p[2] = get_work_dim() + get_global_id(c) + get_sub_group_size() + get_local_linear_id()
      + get_sub_group_eq_mask().x + get_enqueued_num_sub_groups();
  int *g = p;
  p[3] = *to_global(g) + get_fence(g);
}

kernel void rel(global float4 *f, global int4 *i, global double *d, global uint *u, global long2 *l,
    local float4 *lf, global half *h) {
  i[0] = isnan(f[0]);
  i[1].x = isinf(d[0]);
  l[0] = signbit((double2)(d[1]));
  i[2].x = any(i[3]);
  i[2].y = all(l[1]);
  i[4] = isordered(f[1], f[2]);
  i[5] = islessgreater(f[1], f[2]);
  f[3].x = dot(f[4], f[5]);
  i[6] = convert_int4_sat_rte(f[6]);
  u[0] = convert_uint_sat(i[7].x);
  u[1] = convert_uchar_sat(u[2]);
  f[7].x = convert_float_rtz(u[3]);
  f[7].y = convert_float_rtp(d[3]);
  i[8].x = convert_int_sat(u[9]);
  i[8].y = convert_char_sat(i[9].x);
  f[8] = frexp(f[9], i);
  f[9] = ldexp(f[1], i[1]);
  f[10] = nan(as_uint4(i[2]));
  f[11] = select(f[1], f[2], i[1]);
  f[12] = shuffle(f[1], as_uint4(i[1]));
  f[12] = shuffle2(f[1], f[2], as_uint4(i[1]));
  u[4] = popcount(u[5]) + clz(u[6]) + abs(i[0].x) + abs(u[3]) + rotate(u[1], u[2]) + mul_hi(u[1], u[2])
      + mad24(u[1], u[2], u[3]) + abs_diff(u[1],u[2]) + bitselect(u[1],u[2],u[3]);
  f[13] = clamp(f[1], f[2], f[3]) + max(f[1], f[2]) + remquo(f[1], f[2], i) + fract(f[1], lf) + mix(f[1], f[2], f[3]);
  prefetch(f, 4);
  f[14].x = vload_half(1, h);
  f[15] = vloada_half4(1, h);
  vstorea_half4_rtz(f[1], 2, h);
  event_t e = async_work_group_copy(lf, f, 8, 0);
  e = async_work_group_strided_copy((global int*)i, (local int*)lf, 8, 2, e);
  wait_group_events(1, &e);
}

kernel void groups(global int *p, global float *f, global uint4 *b, global ushort *s) {
  p[0] = work_group_all(p[1]) + work_group_broadcast(p[2], 1, 2) + work_group_scan_inclusive_add(p[3])
      + sub_group_scan_exclusive_min((uint)p[3]) + sub_group_broadcast(p[1], 2u);
  p[1] = sub_group_elect() + sub_group_non_uniform_all(p[1]) + sub_group_non_uniform_all_equal(p[2])
      + sub_group_non_uniform_broadcast(p[1], 2) + sub_group_broadcast_first(p[1]);
  b[0] = sub_group_ballot(p[1]);
  p[2] = sub_group_inverse_ballot(b[1]) + sub_group_ballot_bit_extract(b[1], 2)
      + sub_group_ballot_bit_count(b[1]) + sub_group_ballot_inclusive_scan(b[1]) + sub_group_ballot_find_lsb(b[1]);
  p[3] = sub_group_shuffle(p[1], 1) + sub_group_shuffle_xor(p[1], 1) + sub_group_shuffle_up(p[1], 1)
      + sub_group_non_uniform_reduce_mul(p[1]) + sub_group_non_uniform_reduce_max(s[1])
      + sub_group_non_uniform_scan_inclusive_xor(p[1]) + sub_group_non_uniform_reduce_logical_or(p[1])
      + sub_group_clustered_reduce_add(p[1], 4) + sub_group_clustered_reduce_logical_and(p[1], 4)
      + sub_group_clustered_reduce_min(s[1], 4);
}

kernel void images(read_only image2d_t a, write_only image3d_t w, read_write image1d_array_t r, image2d_depth_t dp,
    image2d_msaa_t ms, image1d_buffer_t bf, image2d_array_t ar, write_only image2d_t w2, sampler_t s,
    global float4 *f, global uint4 *u, global int *p) {
  f[0] = read_imagef(a, s, (float2)(1));
  u[0] = read_imageui(a, s, (int2)(1));
  f[1] = read_imagef(a, s, (float2)(1), 2.0f);
  f[2] = read_imagef(a, s, (float2)(1), (float2)(2), (float2)(3));
  u[1] = as_uint4(read_imagei(r, (int2)(1)));
  f[3].x = read_imagef(dp, s, (int2)(1));
  f[4] = read_imagef(ms, (int2)(1), 2);
  f[5] = convert_float4(read_imageh(bf, 1));
  write_imageui(w, (int4)(1), u[2]);
  write_imagef(w2, (int2)(1), 3, f[2]);
  p[0] = get_image_width(a) + get_image_depth(w) + get_image_dim(w).x + get_image_array_size(r)
      + get_image_array_size(ar) + get_image_width(bf) + get_image_channel_order(a) + get_image_num_mip_levels(a)
      + get_image_num_samples(ms);
}

kernel void pipes(read_only pipe int in, write_only pipe float4 out, global int *p, global float4 *f) {
  read_pipe(in, p);
  write_pipe(out, f);
  reserve_id_t r = reserve_read_pipe(in, 2);
  if (is_valid_reserve_id(r)) read_pipe(in, r, 1, p);
  commit_read_pipe(in, r);
  r = work_group_reserve_write_pipe(out, 2);
  write_pipe(out, r, 1, f);
  sub_group_commit_write_pipe(out, r);
  p[1] = get_pipe_num_packets(in) + get_pipe_max_packets(out);
}

kernel void queues(global int *p) {
  queue_t q = get_default_queue();
  size_t g[2] = {1,2};
  ndrange_t n = ndrange_1D(4), m = ndrange_2D(g, g);
  clk_event_t e = create_user_event(), d;
  retain_event(e);
  set_user_event_status(e, 0);
  p[0] = is_valid_event(e);
  capture_event_profiling_info(e, 1, p);
  enqueue_marker(q, 1, &e, &d);
  release_event(e);
  enqueue_kernel(q, CLK_ENQUEUE_FLAGS_NO_WAIT, n, ^{ p[1] = 1; });
  enqueue_kernel(q, CLK_ENQUEUE_FLAGS_NO_WAIT, m, 1, &e, &d, ^(local void *l){ p[1] = 2; }, 16u);
  p[2] = get_kernel_work_group_size(^{ p[1] = 3; }) + get_kernel_sub_group_count_for_ndrange(n, ^{ p[1] = 4; });
  #pragma unroll 2
  for (int i = 0; i < p[5]; i++) p[i] = i;
}
