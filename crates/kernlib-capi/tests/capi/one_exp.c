#include <kernlib.h>
#include <stdio.h>

int main(void) {
    float x = 1;
    kernlib_exp_f32(1, &x, &x);
    printf("%f\n", x);
}
