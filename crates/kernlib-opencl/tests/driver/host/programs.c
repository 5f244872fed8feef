/* Building, and what reaches a kernel. */

#include "host.h"

static const char *ANSWER = "kernel void k(global int *out) { *out = 42; }";

static const char *log_of(cl_program program) {
    static char log[4000];
    OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    return log;
}

#define LOGGED(program, words) EQUAL(strstr(log_of(program), words) != NULL, 1)

void a_failed_build_has_clangs_messages_in_its_log(void) {
    cl_program program = source("int absent(void);\nkernel void k(global int *out) { *out = VALUE; }");
    EQUAL(clBuildProgram(program, 0, NULL, "", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    LOGGED(program, ":2:41: error: use of undeclared identifier 'VALUE'");
    REFUSED(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel, program, "k");
    EQUAL(clBuildProgram(program, 0, NULL, "-DVALUE=absent()", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    LOGGED(program, "`absent`");
    EQUAL(clBuildProgram(program, 0, NULL, "-DVALUE=1 -frobnicate", NULL, NULL), CL_INVALID_BUILD_OPTIONS);
    LOGGED(program, "`-frobnicate`");
    OK(clBuildProgram(program, 0, NULL, "-D VALUE=\"3 + 4\"", NULL, NULL));
    EQUAL(result_of(program), 7);
}

void objects_link_with_headers_and_share_variables(void) {
    cl_program header = source("extern global int count;\nint next(void);");
    cl_program objects[] = {
        source("#include \"lib/count.h\"\nglobal int count = 10;\nint next(void) { return ++count; }"),
        source("#include \"lib/count.h\"\nkernel void k(global int *out) { *out = next(); *out += count; }"),
    };
    const char *name = "lib/count.h", *outside = "../count.h";
    EQUAL(clCompileProgram(objects[0], 0, NULL, "", 1, &header, &outside, NULL, NULL), CL_COMPILE_PROGRAM_FAILURE);
    LOGGED(objects[0], "must be relative");
    for (int index = 0; index < 2; index++)
        OK(clCompileProgram(objects[index], 0, NULL, "-cl-std=CL3.0", 1, &header, &name, NULL, NULL));
    cl_int status;
    cl_program alone = clLinkProgram(context, 0, NULL, "", 1, objects + 1, NULL, NULL, &status);
    EQUAL(status, CL_LINK_PROGRAM_FAILURE);
    LOGGED(alone, "`next`");
    cl_program linked = MAKE(clLinkProgram, context, 0, NULL, "", 2, objects, NULL, NULL);
    EQUAL(result_of(linked), 22);
    EQUAL(result_of(linked), 24);
}

void a_binary_runs_and_a_damaged_one_is_refused(void) {
    cl_program program = source(ANSWER);
    size_t size;
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *bytes = malloc(size);
    const unsigned char *given = bytes, *foreign = (const unsigned char *)ANSWER;
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL));
    for (size_t place = 1; place < size; place += 7) {
        REFUSED(CL_INVALID_BINARY, clCreateProgramWithBinary, context, 1, &device, &place, &given, NULL);
        bytes[place] ^= 1;
        REFUSED(CL_INVALID_BINARY, clCreateProgramWithBinary, context, 1, &device, &size, &given, NULL);
        bytes[place] ^= 1;
    }
    REFUSED(CL_INVALID_BINARY, clCreateProgramWithBinary, context, 1, &device, &(size_t){40}, &foreign, NULL);
    program = MAKE(clCreateProgramWithBinary, context, 1, &device, &size, &given, NULL);
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    EQUAL(result_of(program), 42);
}

void numbers_vectors_structs_and_local_memory_reach_a_kernel(void) {
    cl_kernel kernel = build(
        "typedef struct { char c; double d; } pair;"
        "kernel void k(global int *out, char c, short3 v, pair p, local int *ids) {"
        "    size_t id = get_local_id(0);"
        "    ids[id] = id; p.d += id;"
        "    barrier(CLK_LOCAL_MEM_FENCE);"
        "    out[get_global_id(0) - 2] = c + v.z + p.c + p.d + 2 * ids[3 - id];"
        "}",
        "");
    int results[8];
    cl_mem out = lend(results, sizeof results);
    cl_char c = -10;
    cl_short3 v = {{1, 2, 110}};
    struct { char c; double d; } p = {20, 3000};
    size_t offset = 2, global = 8, local = 4;
    SET(kernel, 0, out);
    SET(kernel, 1, c);
    EQUAL(clSetKernelArg(kernel, 2, 6, &v), CL_INVALID_ARG_SIZE);
    SET(kernel, 2, v);
    SET(kernel, 3, p);
    OK(clSetKernelArg(kernel, 4, (size_t)1 << 40, NULL));
    EQUAL(clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &global, &local, NO_EVENTS), CL_OUT_OF_RESOURCES);
    OK(clSetKernelArg(kernel, 4, 4 * sizeof(int), NULL));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &global, &local, NO_EVENTS));
    OK(clFinish(queue));
    for (int item = 0; item < 8; item++) EQUAL(results[item], 3126 - item % 4);
}

void the_last_group_may_be_smaller_from_opencl_c_2(void) {
    const char *text = "kernel void k(global int *out) { out[get_global_id(0)] = get_local_size(0); }";
    int sizes[7];
    size_t global = 7, local = 4;
    cl_mem out = lend(sizes, sizeof sizes);
    cl_kernel old = build(text, ""), new = build(text, "-cl-std=CL3.0");
    SET(old, 0, out);
    SET(new, 0, out);
    EQUAL(clEnqueueNDRangeKernel(queue, old, 1, NULL, &global, &local, NO_EVENTS), CL_INVALID_WORK_GROUP_SIZE);
    OK(clEnqueueNDRangeKernel(queue, new, 1, NULL, &global, &local, NO_EVENTS));
    OK(clFinish(queue));
    for (int item = 0; item < 7; item++) EQUAL(sizes[item], item < 4 ? 4 : 3);
}

void print(void) {
    run(build("kernel void k() { if (get_global_id(0) == 7) printf(\"item %d: %.1v2hlf\\n\", 7, (float2)(1.5f, 2.5f)); }", ""), 9);
}

void build_and_run(void) {
    cl_program program = source(ANSWER);
    if (clBuildProgram(program, 0, NULL, "", NULL, NULL) == CL_SUCCESS) printf("%d\n", result_of(program));
    else puts(log_of(program));
}

void run_spirv(void) {
    char module[4000];
    size_t size = fread(module, 1, sizeof module, stdin);
    REFUSED(CL_INVALID_VALUE, clCreateProgramWithIL, context, module, size - 8);
    cl_program program = MAKE(clCreateProgramWithIL, context, module, size);
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    int usual = result_of(program), chosen = 1234;
    EQUAL(clSetProgramSpecializationConstant(program, 4, sizeof chosen, &chosen), CL_INVALID_SPEC_ID);
    OK(clSetProgramSpecializationConstant(program, 3, sizeof chosen, &chosen));
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    printf("%d then %d\n", usual, result_of(program));
}
