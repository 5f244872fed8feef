/* Runs the case that its argument names, on the first device. */

#include "host.h"
#include <dlfcn.h>
#include <unistd.h>

cl_device_id device;
cl_context context;
cl_command_queue queue;
char reported[1000];

void expect(long long got, long long expected, const char *what, const char *file, int line) {
    if (got == expected) return;
    fprintf(stderr, "%s:%d: %s is %lld, not %lld\n%s\n", file, line, what, got, expected, reported);
    exit(1);
}

cl_program source(const char *text) {
    return MAKE(clCreateProgramWithSource, context, 1, &text, NULL);
}

cl_kernel build(const char *text, const char *options) {
    cl_program program = source(text);
    OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    cl_kernel kernel = MAKE(clCreateKernel, program, "k");
    OK(clReleaseProgram(program));
    return kernel;
}

cl_mem lend(void *bytes, size_t size) {
    return MAKE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, size, bytes);
}

void run(cl_kernel kernel, size_t count) {
    cl_event event;
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, &event));
    OK(clWaitForEvents(1, &event));
    OK(clReleaseEvent(event));
}

int result_of(cl_program program) {
    int result = -1;
    cl_kernel kernel = MAKE(clCreateKernel, program, "k");
    cl_mem out = lend(&result, sizeof result);
    SET(kernel, 0, out);
    run(kernel, 1);
    OK(clReleaseKernel(kernel));
    OK(clReleaseMemObject(out));
    return result;
}

static void note(const char *message, const void *details, size_t size, void *data) {
    snprintf(reported, sizeof reported, "%s", message);
}

int main(int count, char **words) {
    /* A case that hangs fails. */
    alarm(300);
    cl_platform_id platform;
    char name[20];
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL));
    EQUAL(strcmp(name, "kernlib"), 0);
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL));
    context = MAKE(clCreateContext, NULL, 1, &device, note, NULL);
    queue = MAKE(clCreateCommandQueueWithProperties, context, device, NULL);
    void (*chosen)(void) = dlsym(RTLD_DEFAULT, words[1]);
    EQUAL(chosen != NULL, 1);
    chosen();
}
