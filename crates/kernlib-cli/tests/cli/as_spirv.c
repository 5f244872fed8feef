/* Preloaded into an OpenCL program, this gives the driver the SPIR-V in the file $MODULE in place of any source.
   If $CONSTANT is set, it becomes the 32-bit specialisation constant 7. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts, const size_t *lengths,
                                     cl_int *status) {
    static char module[1 << 24];
    FILE *file = fopen(getenv("MODULE"), "rb");
    size_t size = fread(module, 1, sizeof module, file);
    fclose(file);
    cl_program program = clCreateProgramWithIL(context, module, size, status);
    if (program && getenv("CONSTANT")) {
        float constant = atof(getenv("CONSTANT"));
        *status = clSetProgramSpecializationConstant(program, 7, sizeof constant, &constant);
    }
    return program;
}
