/* The driver as a guest in another's process. */

#include "host.h"
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static const char *COUNT = "kernel void k(global int *n) { atomic_inc(n); }";

void bad_handles_get_their_codes(void) {
    int number = 0;
    cl_mem buffer = lend(&number, sizeof number);
    /* The loader follows a handle's first word, so a forged one has that. */
    void *forged[4] = {*(void **)buffer};
    EQUAL(clRetainMemObject((cl_mem)forged), CL_INVALID_MEM_OBJECT);
    EQUAL(clRetainMemObject((cl_mem)queue), CL_INVALID_MEM_OBJECT);
    EQUAL(clFinish((cl_command_queue)buffer), CL_INVALID_COMMAND_QUEUE);
    EQUAL(clReleaseKernel((cl_kernel)context), CL_INVALID_KERNEL);
    EQUAL(clEnqueueMarkerWithWaitList(queue, 1, (cl_event *)&buffer, NULL), CL_INVALID_EVENT_WAIT_LIST);
    REFUSED(CL_INVALID_DEVICE, clCreateCommandQueueWithProperties, context, (cl_device_id)buffer, NULL);

    cl_kernel kernel = build(COUNT, "");
    size_t one = 1;
    SET(kernel, 0, buffer);
    OK(clReleaseMemObject(buffer));
    EQUAL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, &number, NO_EVENTS), CL_INVALID_MEM_OBJECT);
    EQUAL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, NO_EVENTS), CL_INVALID_KERNEL_ARGS);

    /* The queue keeps the context, which the program has no more references to. */
    OK(clReleaseContext(context));
    EQUAL(clReleaseContext(context), CL_INVALID_CONTEXT);
}

/* This runs before `main`, so that the driver's threads would inherit the mode. */
__attribute__((constructor)) static void round_upward(int count, char **words) {
    if (strstr(words[1], "float_modes")) fesetround(FE_UPWARD);
}

void the_callers_float_modes_stay_and_do_not_reach_a_kernel(void) {
    float numbers[2] = {1, 0x1p-30f};
    cl_kernel kernel = build("kernel void k(global float *x) { x[0] += x[1]; }", "");
    cl_mem buffer = lend(numbers, sizeof numbers);
    SET(kernel, 0, buffer);
    run(kernel, 1);
    EQUAL(numbers[0] == 1, 1);
    EQUAL(fegetround(), FE_UPWARD);
}

void no_signal_handler_is_installed(void) {
    cl_program program = source(COUNT);
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    EQUAL(result_of(program), 0);
    for (int number = 1; number < 32; number++) {
        struct sigaction action;
        EQUAL(sigaction(number, NULL, &action), 0);
        EQUAL(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN, 1);
    }
}

static long resident_bytes(void) {
    long pages;
    FILE *file = fopen("/proc/self/statm", "r");
    EQUAL(fscanf(file, "%*d %ld", &pages), 1);
    fclose(file);
    return pages * getpagesize();
}

void many_rounds_do_not_grow_the_process(void) {
    enum { WARMING = 1000, ROUNDS = 100000 };
    cl_program program = source(COUNT);
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    long before = 0;
    for (int round = -WARMING; round < ROUNDS; round++) {
        if (round == 0) before = resident_bytes();
        queue = MAKE(clCreateCommandQueueWithProperties, context, device, NULL);
        EQUAL(result_of(program), 0);
        OK(clReleaseCommandQueue(queue));
    }
    /* Less than the smallest allocation for each round. */
    EQUAL(resident_bytes() - before < 8 * ROUNDS, 1);
}

enum { THREADS = 4, LAUNCHES = 500, ITEMS = 1000 };
static int total;

static void *launch_many(void *program) {
    for (int launch = 0; launch < LAUNCHES; launch++) {
        cl_kernel kernel = MAKE(clCreateKernel, program, "k");
        OK(clSetKernelArgSVMPointer(kernel, 0, &total));
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ITEMS}, NULL, NO_EVENTS));
        OK(clReleaseKernel(kernel));
    }
    return NULL;
}

void threads_share_a_queue_and_a_program(void) {
    cl_program program = source(COUNT);
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    pthread_t threads[THREADS];
    for (int index = 0; index < THREADS; index++) pthread_create(&threads[index], NULL, launch_many, program);
    for (int index = 0; index < THREADS; index++) pthread_join(threads[index], NULL);
    OK(clFinish(queue));
    EQUAL(total, THREADS * LAUNCHES * ITEMS);
}
