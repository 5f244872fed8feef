/* Launches 100 tasks as ISPC would, and prints the sum of their indices. */

#include <stdio.h>

typedef void Task(void *, int, int, int, int, int, int, int, int, int, int);
void ISPCLaunch(void **handle, Task *task, void *data, int columns, int rows, int layers);
void ISPCSync(void *handle);

static void add(void *sum, int thread, int threads, int index, int count, int x, int y, int z, int a, int b, int c) {
    __atomic_fetch_add((int *)sum, index, __ATOMIC_RELAXED);
}

int main(void) {
    void *handle = NULL;
    int sum = 0;
    ISPCLaunch(&handle, add, &sum, 100, 1, 1);
    ISPCSync(handle);
    printf("%d\n", sum);
}
