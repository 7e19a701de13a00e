/*
 * Loads the CUDA runtime from wherever it is installed, and asks it for its version.
 *
 *     cc load.c $(pkg-config --cflags --libs cudaq-client)
 */
#include <cudaq-client.h>
#include <stdio.h>

int main(void)
{
    struct cudaq_client *client;
    int (*get_version)(int *);
    void *runtime;
    int version;
    int status = -1;

    if (cudaq_client_new(&client) < 0)
        return 1;
    if (cudaq_client_load(client, "cudart", 0, &runtime) < 0 ||
        cudaq_client_symbol(client, runtime, "cudaRuntimeGetVersion", (void **)&get_version) < 0)
        fprintf(stderr, "%s\n", cudaq_client_error(client));
    else if ((status = get_version(&version)))
        fprintf(stderr, "cudaRuntimeGetVersion failed with error %d\n", status);
    else
        printf("CUDA %d.%d\n", version / 1000, version % 1000 / 10);
    cudaq_client_free(client);
    return status ? 1 : 0;
}
