/* What OpenCL C predefines and clang leaves to a header. base_header.rs puts the tables before this. */

/* clang declares its builtins according to these two. */
#ifndef __opencl_c_generic_address_space
#define __opencl_c_named_address_space_builtins 1
#endif
#if defined cl_khr_subgroups || defined __opencl_c_subgroups
#define __opencl_subgroup_builtins 1
#endif

#ifdef __OPENCL_CPP_VERSION__
#define NULL nullptr
extern "C"
#else
#define NULL ((void *)0)
#endif
#if defined __OPENCL_CPP_VERSION__ || __OPENCL_C_VERSION__ >= 120
__attribute__((format(printf, 1, 2))) int printf(__constant const char *format, ...);
#endif

#define MAXFLOAT FLT_MAX
#define INFINITY __builtin_inff()
#define HUGE_VALF __builtin_huge_valf()
#define HUGE_VAL __builtin_huge_val()
#define NAN as_float(INT_MAX)
#define FP_ILOGB0 INT_MIN
#define FP_ILOGBNAN INT_MAX
#define CHAR_BIT 8
#define CHAR_MAX SCHAR_MAX
#define CHAR_MIN SCHAR_MIN

#define __kernel_exec(items, type) __kernel __attribute__((work_group_size_hint(items, 1, 1), vec_type_hint(type)))
#define kernel_exec __kernel_exec

typedef uint cl_mem_fence_flags;
#define CLK_LOCAL_MEM_FENCE 1
#define CLK_GLOBAL_MEM_FENCE 2

#if defined __OPENCL_CPP_VERSION__ || __OPENCL_C_VERSION__ >= 200
#define CLK_IMAGE_MEM_FENCE 4
#define ATOMIC_VAR_INIT(value) (value)
#define ATOMIC_FLAG_INIT 0

typedef enum memory_scope {
    memory_scope_work_item = __OPENCL_MEMORY_SCOPE_WORK_ITEM,
    memory_scope_sub_group = __OPENCL_MEMORY_SCOPE_SUB_GROUP,
    memory_scope_work_group = __OPENCL_MEMORY_SCOPE_WORK_GROUP,
    memory_scope_device = __OPENCL_MEMORY_SCOPE_DEVICE,
    memory_scope_all_devices = __OPENCL_MEMORY_SCOPE_ALL_SVM_DEVICES,
    memory_scope_all_svm_devices = memory_scope_all_devices
} memory_scope;

typedef enum memory_order {
    memory_order_relaxed = __ATOMIC_RELAXED,
    memory_order_acquire = __ATOMIC_ACQUIRE,
    memory_order_release = __ATOMIC_RELEASE,
    memory_order_acq_rel = __ATOMIC_ACQ_REL,
    memory_order_seq_cst = __ATOMIC_SEQ_CST
} memory_order;
#endif

/* A sampler is the sum of one of each kind, with the values of SPIR. */
#define CLK_NORMALIZED_COORDS_FALSE 0
#define CLK_NORMALIZED_COORDS_TRUE 1
#define CLK_ADDRESS_NONE 0
#define CLK_ADDRESS_CLAMP_TO_EDGE 2
#define CLK_ADDRESS_CLAMP 4
#define CLK_ADDRESS_REPEAT 6
#define CLK_ADDRESS_MIRRORED_REPEAT 8
#define CLK_FILTER_NEAREST 16
#define CLK_FILTER_LINEAR 32
