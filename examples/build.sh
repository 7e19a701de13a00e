#!/bin/sh
# Builds and runs a C program against whichever CUDA runtime this environment has.
set -eu

headers=$(cudaq where --kind header cudart)
library=$(cudaq where cudart)
program=$(mktemp)
trap 'rm -f "$program"' EXIT

cc -x c - -x none "$library" -I "$headers" -o "$program" <<'END'
#include <cuda_runtime_api.h>
#include <stdio.h>

int main(void)
{
    int version;
    int status = cudaRuntimeGetVersion(&version);

    if (status)
        fprintf(stderr, "cudaRuntimeGetVersion failed with error %d\n", status);
    else
        printf("CUDA %d.%d\n", version / 1000, version % 1000 / 10);
    return status ? 1 : 0;
}
END
cudaq exec cudart -- "$program"
