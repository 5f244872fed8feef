#include <math.h>

double x[1000];

int main(void) {
    for (int i = 0; i < 1000; i++) x[i] = exp(x[i]);
    return x[999] != 1;
}
