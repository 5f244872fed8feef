/* Buffers, images and shared memory. */

#include "host.h"
#include <stdint.h>

void bad_sizes_and_flags_get_their_codes(void) {
    char bytes[256];
    REFUSED(CL_INVALID_BUFFER_SIZE, clCreateBuffer, context, 0, 0, NULL);
    REFUSED(CL_INVALID_BUFFER_SIZE, clCreateBuffer, context, 0, SIZE_MAX, NULL);
    REFUSED(CL_INVALID_VALUE, clCreateBuffer, context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, NULL);
    REFUSED(CL_INVALID_HOST_PTR, clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, 4, NULL);

    cl_mem buffer = MAKE(clCreateBuffer, context, CL_MEM_HOST_READ_ONLY, 256, NULL);
    EQUAL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 1, 256, bytes, NO_EVENTS), CL_INVALID_VALUE);
    EQUAL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, SIZE_MAX, 2, bytes, NO_EVENTS), CL_INVALID_VALUE);
    EQUAL(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, bytes, NO_EVENTS), CL_INVALID_OPERATION);
    EQUAL(clEnqueueCopyBuffer(queue, buffer, buffer, 0, 7, 8, NO_EVENTS), CL_MEM_COPY_OVERLAP);
    EQUAL(clEnqueueFillBuffer(queue, buffer, bytes, 3, 0, 6, NO_EVENTS), CL_INVALID_VALUE);
    size_t zero[3] = {0}, huge[3] = {2, SIZE_MAX / 2 + 2, 1};
    EQUAL(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, zero, zero, huge, 0, 0, 0, 0, bytes, NO_EVENTS), CL_INVALID_VALUE);
    cl_buffer_region odd = {4, 4}, beyond = {128, 129};
    REFUSED(CL_MISALIGNED_SUB_BUFFER_OFFSET, clCreateSubBuffer, buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &odd);
    REFUSED(CL_INVALID_VALUE, clCreateSubBuffer, buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &beyond);

    cl_image_desc wide = {CL_MEM_OBJECT_IMAGE2D, SIZE_MAX, 1};
    REFUSED(CL_INVALID_IMAGE_SIZE, clCreateImage, context, 0, &(cl_image_format){CL_R, CL_FLOAT}, &wide, NULL);
    REFUSED(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, clCreateImage, context, 0, &(cl_image_format){1, 2}, &wide, NULL);
}

void host_memory_is_used_and_mapped_in_place(void) {
    char bytes[256];
    cl_mem part = MAKE(clCreateSubBuffer, lend(bytes, 256), 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){128, 64});
    char *mapped = MAKE(clEnqueueMapBuffer, queue, part, CL_TRUE, CL_MAP_READ, 5, 10, NO_EVENTS);
    EQUAL(mapped, bytes + 133);
    EQUAL(clEnqueueUnmapMemObject(queue, part, mapped + 1, NO_EVENTS), CL_INVALID_VALUE);
    OK(clEnqueueUnmapMemObject(queue, part, mapped, NO_EVENTS));
}

void buffers_may_alias_or_be_null(void) {
    int number = 0;
    cl_kernel kernel = build("kernel void k(global int *a, global int *b, global int *c) { *a = 1; *b = 20; *a += !c; }", "");
    cl_mem buffer = lend(&number, sizeof number), none = NULL;
    SET(kernel, 0, buffer);
    SET(kernel, 1, buffer);
    SET(kernel, 2, none);
    run(kernel, 1);
    EQUAL(number, 21);
}

void rectangles_and_fills_touch_only_their_bytes(void) {
    char rows[] = "ab....cd....ef....";
    cl_mem buffer = lend(rows, 18);
    /* The two interleave, and share no byte. */
    size_t from[3] = {0, 0, 0}, to[3] = {3, 1, 0}, region[3] = {2, 2, 1};
    OK(clEnqueueCopyBufferRect(queue, buffer, buffer, from, to, region, 6, 0, 6, 0, NO_EVENTS));
    OK(clEnqueueFillBuffer(queue, buffer, "xy", 2, 2, 4, NO_EVENTS));
    OK(clFinish(queue));
    EQUAL(strcmp(rows, "abxyxycd.ab.ef.cd."), 0);
    to[0] = 1;
    EQUAL(clEnqueueCopyBufferRect(queue, buffer, buffer, from, to, region, 6, 0, 6, 0, NO_EVENTS), CL_MEM_COPY_OVERLAP);
}

void a_kernel_samples_an_image_with_padded_rows(void) {
    float pixels[2][3] = {{1, 2, 1000}, {3, 0, 1000}}, mean = 0, colour[4] = {10};
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 2, 2, .image_row_pitch = sizeof pixels[0]};
    cl_mem image = MAKE(clCreateImage, context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_R, CL_FLOAT}, &shape, pixels);
    OK(clEnqueueFillImage(queue, image, colour, (size_t[]){1, 1, 0}, (size_t[]){1, 1, 1}, NO_EVENTS));
    cl_sampler_properties linear[] = {CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0};
    cl_sampler sampler = MAKE(clCreateSamplerWithProperties, context, linear);
    cl_kernel kernel =
        build("kernel void k(image2d_t in, sampler_t s, global float *out) { *out = read_imagef(in, s, (float2)0.5f).x; }", "");
    cl_mem out = lend(&mean, sizeof mean);
    EQUAL(clSetKernelArg(kernel, 0, sizeof out, &out), CL_INVALID_MEM_OBJECT);
    EQUAL(clSetKernelArg(kernel, 1, sizeof sampler, NULL), CL_INVALID_SAMPLER);
    SET(kernel, 0, image);
    SET(kernel, 1, sampler);
    SET(kernel, 2, out);
    run(kernel, 1);
    EQUAL(mean == 4, 1);
}

void shared_memory_holds_pointers(void) {
    int on_stack = 0, **shared = clSVMAlloc(context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, 8, 4096);
    EQUAL((size_t)shared % 4096, 0);
    *shared = &on_stack;
    cl_kernel kernel = build("kernel void k(global int *global *p) { **p = 9; }", "-cl-std=CL3.0");
    OK(clSetKernelArgSVMPointer(kernel, 0, shared));
    run(kernel, 1);
    EQUAL(on_stack, 9);
    clSVMFree(context, shared);
}
