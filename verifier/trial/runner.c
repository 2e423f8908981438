#include "verifier/trial/runner.h"

#include "base/files.h"
#include "base/process.h"
#include "verifier/inputs/input.h"
#include "verifier/python/server.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// The descriptors become its standard input, output and error.
static pid_t spawn(const TmProgram *program, const TmBuildUnit *unit, const int descriptors[3]) {
  pid_t process = 0;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; i++) posix_spawn_file_actions_adddup2(&actions, descriptors[i], i);
  TmArena arena = {0};
  const char **command = tm_runner_command(&arena, program, unit, "serve");
  int failure = posix_spawn(&process, command[0], &actions, NULL, (char *const *)command, environ);
  if (failure) dprintf(descriptors[2], "%s: %s\n", command[0], strerror(failure));
  posix_spawn_file_actions_destroy(&actions);
  arrfree(command);
  tm_arena_free(&arena);
  return process;
}

TmRunner tm_runner_start(const TmProgram *program, const TmBuildUnit *unit, size_t site_count) {
  TmRunner runner = {.errors = memfd_create("errors", MFD_CLOEXEC), .site_count = site_count};
  int shared = memfd_create("wire", MFD_CLOEXEC), ends[2];
  if (ftruncate(shared, sizeof(TmWire)) != 0 ||
      (runner.wire = mmap(NULL, sizeof(TmWire), PROT_READ | PROT_WRITE, MAP_SHARED, shared, 0)) ==
          MAP_FAILED ||
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    perror("tensormod: error: cannot share memory with the code under test");
    exit(2);
  }
  if (!tm_make_temporary_folder(runner.scratch_folder = tm_alloc(PATH_MAX))) {
    perror("tensormod: error: cannot make a temporary folder");
    exit(2);
  }
  const int descriptors[] = {ends[1], shared, runner.errors};
  if (program->python)
    tm_server_fork(program->python, unit->files[0]->real_path, descriptors);
  else
    runner.process = spawn(program, unit, descriptors);
  close(shared);
  close(ends[1]);
  runner.socket = ends[0];
  return runner;
}

void tm_runner_stop(TmRunner *runner) {
  close(runner->socket);
  close(runner->errors);
  munmap(runner->wire, sizeof(TmWire));
  if (runner->process) waitpid(runner->process, NULL, 0);
  tm_remove_tree(runner->scratch_folder);
  free(runner->scratch_folder);
}

static bool await(const TmRunner *runner) {
  char turn;
  ssize_t got;
  while ((got = read(runner->socket, &turn, 1)) < 0 && errno == EINTR) continue;
  return got == 1;
}

void tm_runner_restart(TmRunner *runner) {
  runner->wire->entry = TM_RESTART;
  if (send(runner->socket, "", 1, MSG_NOSIGNAL) == 1) await(runner);
}

void tm_runner_send(TmRunner *runner, TmCallRequest request) {
  TmWire *wire = runner->wire;
  if (request.fresh) tm_runner_restart(runner);
  memset(wire, 0, offsetof(TmWire, reached) + runner->site_count);
  wire->entry = request.entry->index;
  wire->poison = request.poison;
  wire->release = request.release;
  wire->device = request.device;
  wire->repeats = request.twice;
  wire->fence = request.fence;
  wire->omitted = request.omitted;
  wire->reports_side_effects = request.reports_side_effects;
  wire->most_blocks = request.most_blocks;
  snprintf(wire->scratch_folder, sizeof wire->scratch_folder, "%s", runner->scratch_folder);
  snprintf(wire->operator_name, sizeof wire->operator_name, "%s", request.entry->name);
  if (request.arguments.len > sizeof wire->request) {
    wire->entry = TM_RESTART;
    wire->ending = TM_UNMODELLED;
    snprintf(wire->message, sizeof wire->message, "the input is too large");
  } else {
    wire->request_bytes = (int64_t)request.arguments.len;
    memcpy(wire->request, request.arguments.at, request.arguments.len);
  }
  send(runner->socket, "", 1, MSG_NOSIGNAL);
}

// Code that writes wildly may have written over its own reply.
static bool is_sound(const TmDatum *value, size_t room) {
  if (room < sizeof *value || value->bytes < 0 || value->bytes > TM_WIRE_BYTES ||
      (size_t)tm_datum_size(value->bytes) > room || (unsigned)value->rank > TMR_MAX_RANK ||
      (unsigned)value->dtype >= TMR_DTYPE_END || (unsigned)value->layout > TMR_MKLDNN ||
      value->label[sizeof value->label - 1])
    return false;
  double last = 0, numel = 1;
  for (int d = 0; d < value->rank; d++) {
    if (value->sizes[d] < 0 || value->strides[d] < 0) return false;
    last += ((double)value->sizes[d] - 1) * (double)value->strides[d];
    numel *= (double)value->sizes[d];
  }
  return !value->bytes || (numel <= TM_WIRE_BYTES &&
                           last * (double)tm_dtype_size(value->dtype) < (double)value->bytes);
}

static bool read_values(const TmWire *wire, TmCallResult *result) {
  if (wire->reply_bytes < 0 || wire->reply_bytes > TM_WIRE_BYTES) return false;
  tm_append(&result->reply, (TmStr){(const char *)wire->reply, wire->reply_bytes});
  for (size_t at = 0; at < arrlenu(result->reply);) {
    const TmDatum *value = (const TmDatum *)(result->reply + at);
    if (!is_sound(value, arrlenu(result->reply) - at)) return false;
    arrput(result->values, value);
    at += tm_datum_size(value->bytes);
  }
  return true;
}

// The loader's complaint, or else the last thing that was printed.
static void explain_failure(const TmRunner *runner, TmCallResult *result) {
  char *printed = NULL, *plain = NULL;
  lseek(runner->errors, 0, SEEK_SET);
  tm_read_all(runner->errors, &printed);
  TmStr last = {0};
  for (TmStr rest = tm_buffer_str(printed), line; tm_str_split(&rest, '\n', &line);) last = line;
  if (tm_str_has(last, "undefined symbol: ")) {
    TmStr symbol = tm_str_last_part(last, " ");
    if (tm_run((TmCommand){.argv = TM_ARGV("c++filt", "-p"), .input = symbol}, &plain) == 0)
      symbol = tm_buffer_str(plain);
    snprintf(result->message, sizeof result->message,
             "it needs `%.*s`, which none of the files defines; name that file too",
             TM_FMT(symbol));
  } else {
    snprintf(result->message, sizeof result->message, "it could not be loaded%s%.*s",
             last.len ? ": " : "", TM_FMT(last));
  }
  arrfree(printed);
  arrfree(plain);
}

void tm_runner_receive(TmRunner *runner, TmCallResult *result) {
  const TmWire *wire = runner->wire;
  bool answered = await(runner);
  TM_CLEAR(result->reply);
  TM_CLEAR(result->values);
  result->ending = !answered                                ? TM_UNMODELLED
                   : (unsigned)wire->ending > TM_UNMODELLED ? TM_OVERRAN
                                                            : (TmEnding)wire->ending;
  result->blames_temporary = wire->blames_temporary;
  snprintf(result->message, sizeof result->message, "%.*s", (int)sizeof wire->message - 1,
           wire->message);
  snprintf(result->error_type, sizeof result->error_type, "%.*s", (int)sizeof wire->error_type - 1,
           wire->error_type);
  if (result->ending == TM_RETURNED && !read_values(wire, result)) {
    result->ending = TM_OVERRAN;
    TM_CLEAR(result->values);
    snprintf(result->message, sizeof result->message, "its results are damaged");
  }
  if (result->ending == TM_UNMODELLED && !*result->message) explain_failure(runner, result);
  char *backtrace = strstr(result->message, "\nException raised from");
  if (backtrace) *backtrace = 0;
  for (char *c = result->message; (c = strchr(c, '\n'));) *c = ' ';
  if (answered && lseek(runner->errors, 0, SEEK_CUR) > 0 && ftruncate(runner->errors, 0) == 0)
    lseek(runner->errors, 0, SEEK_SET);
}

bool tm_ended_itself(const TmCallResult *result) {
  return result->ending == TM_CRASHED && (tm_str_starts(tm_str(result->message), "exit") ||
                                          strcmp(result->message, strsignal(SIGABRT)) == 0);
}

void tm_call_result_free(TmCallResult *result) {
  arrfree(result->reply);
  arrfree(result->values);
}
