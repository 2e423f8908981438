// A Python process that has imported PyTorch, and forks runners on request.
#pragma once

#include "base/json.h"

#include <sys/types.h>

typedef struct TmPythonServer {
  int socket, errors;
  pid_t process;
  bool replays; // its runners load recorded calls, not a file
} TmPythonServer;

// Writes the runner's package into a new temporary folder, and returns that or NULL.
const char *tm_install_runner(TmArena *arena, TmError *err);
// Writes one of the package's modules into `folder`, as a part of a package there.
bool tm_install_module(TmArena *arena, const char *folder, const char *name);
// Ours, with PYTHONPATH led by `folder` unless that is NULL. An stb_ds array that ends with NULL.
const char **tm_python_environment(TmArena *arena, const char *folder);

// Takes over `job`, which runner/serve.py reads. Stop the server either way.
void tm_server_start(TmPythonServer *server, const char *python, const char *folder, json_t *job);
// Waits until it is ready. Returns NULL, or why it is not.
const char *tm_server_await(TmPythonServer *server, TmArena *arena, const char *python);
// Starts a runner for the file, on its socket, its wire and the file for what it prints.
void tm_server_fork(const TmPythonServer *server, const char *path, const int descriptors[3]);
void tm_server_stop(TmPythonServer *server);
