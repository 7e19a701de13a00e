/*
 * How a worker is run. Private to one installation: no outside program may rely on it.
 *
 * The worker reads one line of JSON, the job, from standard input:
 *
 *   method, params  The question, as in the protocol.
 *   root            The directory that is "/" to it. Absent for the machine itself.
 *   config_file     The configuration to read in place of the default one.
 *   by_timer        Nobody asked just now: an answer is being kept up to date.
 *   probe           The machine's last probe, if it may be used again; see daemon/probe/record.h.
 *   daemon          Present when the daemon, not the caller, runs the worker:
 *     config          The text of the configuration in force.
 *     trusted         This caller may name paths.
 *     probe_due       The last probe should be repeated.
 *
 * The job {"identify": [PATH, ...]} asks for nothing but the "view" of these paths.
 *
 * It prints one line with "result" or "error". If a caller's own worker probed the machine, the
 * line has the record as "probe". For the daemon, the line also has:
 *
 *   footprint       {watches: [{watch, path, names}], complete, reads_kernel, out_of_watches}
 *   uses_probe      The answer depends on the last probe.
 *   needs_probe     {key, arguments}. The answer is what files alone show.
 *   driver_state    One line for the log.
 */
#pragma once

#define WORKER_NAME "cudaq-worker"
#define PROBE_NAME "cudaq-probe"

/*
 * The whole environment of a probe of the machine. CUDA joins MPS through this directory, and a
 * client of another user makes the MPS server shut down. Nobody can make this path.
 */
#define PROBE_ENVIRONMENT ((const char *[]){"CUDA_MPS_PIPE_DIRECTORY=/proc/no-mps", NULL})

/* Where a worker of the daemon finds the inotify instance. */
#define JOB_INOTIFY_FD 3

/* Among a watch's names: the directory was listed. No entry can have this name. */
#define JOB_ANY_NAME "/"
