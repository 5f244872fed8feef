/* The order of commands, and their failures. */

#include "host.h"
#include <semaphore.h>

static cl_int status_of(cl_event event) {
    cl_int status;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

static cl_int announced;

static void announce(cl_event event, cl_int status, void *done) {
    announced = status;
    sem_post(done);
}

void a_user_event_holds_commands_back_and_its_failure_spreads(void) {
    char letters[] = "..";
    cl_mem buffer = lend(letters, 2);
    cl_event gate = MAKE(clCreateUserEvent, context), first, second;
    sem_t done;
    sem_init(&done, 0, 0);
    OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 1, "a", 1, &gate, &first));
    OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 1, 1, "b", 0, NULL, &second));
    OK(clSetEventCallback(first, CL_COMPLETE, announce, &done));
    EQUAL(status_of(second), CL_QUEUED);
    OK(clSetUserEventStatus(gate, -1000));
    EQUAL(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
    EQUAL(clWaitForEvents(1, &first), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    OK(clWaitForEvents(1, &second));
    sem_wait(&done);
    EQUAL(announced, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    EQUAL(strcmp(letters, ".b"), 0);
}

void an_out_of_order_queue_overtakes_up_to_a_barrier(void) {
    cl_queue_properties loose[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE, 0};
    queue = MAKE(clCreateCommandQueueWithProperties, context, device, loose);
    char letters[] = "..";
    cl_mem buffer = lend(letters, 2);
    cl_event gate = MAKE(clCreateUserEvent, context), held, last;
    OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 1, "a", 1, &gate, &held));
    OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 1, "b", NO_EVENTS));
    OK(clEnqueueBarrierWithWaitList(queue, NO_EVENTS));
    OK(clEnqueueCopyBuffer(queue, buffer, buffer, 0, 1, 1, 0, NULL, &last));
    EQUAL(status_of(last), CL_QUEUED);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    EQUAL(strcmp(letters, "aa"), 0);
    cl_ulong end, start;
    OK(clGetEventProfilingInfo(held, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    OK(clGetEventProfilingInfo(last, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    EQUAL(0 < end && end <= start, 1);
}

void a_trap_fails_its_event_and_is_reported(void) {
    cl_event event;
    cl_kernel kernel = build("kernel void k() { if (get_global_id(0) == 3) __builtin_trap(); }", "");
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){4}, NULL, 0, NULL, &event));
    OK(clFinish(queue));
    EQUAL(status_of(event), CL_OUT_OF_RESOURCES);
    EQUAL(strstr(reported, "__builtin_trap") != NULL, 1);
    run(kernel, 3);
}
