/* Standard streams that are closed, or whose reader has gone. A lost stderr stops nothing. */
#pragma once

/* The first call of main(). A program that cudaq runs still gets the streams as cudaq got them. */
void streams_guard(void);

/*
 * Flushes stdout, and returns EXIT_YES if all of it was written. If its reader has gone, as in
 * `cudaq list | head`, this dies of SIGPIPE. It reports any other failure and returns its status.
 */
int streams_flush(void);

/* The last call of main(). Returns @status, unless it hides a failure that nobody has reported. */
int streams_finish(int status);
