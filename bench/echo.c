/*
 * echo SOCKET SIZE: the floor for a libuv server. It answers each read with a line of SIZE
 * bytes.
 */
#include <stdlib.h>
#include <string.h>
#include <uv.h>

static char input[1 << 16];
static char output[1 << 16];
static unsigned output_size;

static void on_allocate(uv_handle_t *handle, size_t size, uv_buf_t *buffer)
{
    (void)handle, (void)size;
    *buffer = uv_buf_init(input, sizeof(input));
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    (void)buffer;
    if (size < 0)
        exit(0);
    uv_try_write(stream, &(uv_buf_t){.base = output, .len = output_size}, 1);
}

static void on_connection(uv_stream_t *listener, int status)
{
    static uv_pipe_t client;

    uv_pipe_init(listener->loop, &client, 0);
    if (status < 0 || uv_accept(listener, (uv_stream_t *)&client) < 0)
        exit(1);
    uv_read_start((uv_stream_t *)&client, on_allocate, on_read);
}

int main(int argc, char **argv)
{
    static uv_pipe_t listener;

    output_size = argc == 3 ? (unsigned)strtoul(argv[2], NULL, 10) : 0;
    if (output_size < 1 || output_size > sizeof(output))
        return 2;
    memset(output, ' ', output_size);
    output[output_size - 1] = '\n';

    uv_pipe_init(uv_default_loop(), &listener, 0);
    if (uv_pipe_bind(&listener, argv[1]) < 0 ||
        uv_listen((uv_stream_t *)&listener, 1, on_connection))
        return 1;
    return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
