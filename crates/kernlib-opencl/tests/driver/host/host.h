/* What the cases share. */

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern cl_device_id device;
extern cl_context context;
extern cl_command_queue queue;
/* The last message that the context's callback got. */
extern char reported[1000];

void expect(long long got, long long expected, const char *what, const char *file, int line);
#define EQUAL(got, expected) expect((long long)(got), (long long)(expected), #got, __FILE__, __LINE__)
#define OK(call) EQUAL(call, CL_SUCCESS)
/* For a function that makes an object: its arguments but the last. */
#define MAKE(function, ...) ({ cl_int code = 1; __auto_type made = function(__VA_ARGS__, &code); OK(code); made; })
#define REFUSED(expected, function, ...) ({ cl_int code = 1; EQUAL(function(__VA_ARGS__, &code), 0); EQUAL(code, expected); })
#define SET(kernel, index, value) OK(clSetKernelArg(kernel, index, sizeof(value), &(value)))
#define NO_EVENTS 0, NULL, NULL

cl_program source(const char *text);
/* The kernel `k` of this source. */
cl_kernel build(const char *text, const char *options);
/* A buffer that is these bytes. */
cl_mem lend(void *bytes, size_t size);
/* Returns when it has finished. */
void run(cl_kernel kernel, size_t count);
/* What one work-item of the kernel `k` of a built program stores through its one argument. */
int result_of(cl_program program);
