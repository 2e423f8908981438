#include "cli/commands.h"

#include <errno.h>

// A broken configuration must not stop these.
static const char unconfigured_commands[] = "completions lsp manual merge";

static void write_usage(FILE *stream) {
  fputs("tensormod finds and rewrites layout-sensitive and outdated uses of PyTorch and Caffe2.\n"
        "\n"
        "Usage: tensormod COMMAND [FLAGS] [PATH...]\n"
        "\n",
        stream);
  for (size_t i = 0; tm_commands[i]; i++)
    fprintf(stream, "  %-12s %s\n", tm_commands[i]->name, tm_commands[i]->summary);
  fputs(
      "\n"
      "Start with `tensormod check .`, preview the rewrite with `tensormod fix --diff .`, and see\n"
      "`tensormod COMMAND --help` for the flags. `tensormod --version` prints the release.\n",
      stream);
}

static TmStatus run(const TmCliCommand *command, int argc, char **argv) {
  TmError err;
  TmOptions options;
  TmStatus status = TM_CLEAN;
  if (!tm_parse_options(argc, argv, command->own_flags, &options, &err) ||
      !(options.help || tm_str_in(tm_str(command->name), unconfigured_commands) ||
        tm_configure(&options, &err)))
    status = tm_complain(err.message);
  else if (options.help)
    fputs(command->help, stdout);
  else
    status = command->run(&options);
  tm_options_free(&options);
  return status;
}

static TmStatus run_command(int argc, char **argv) {
  for (size_t i = 0; tm_commands[i]; i++)
    if (strcmp(argv[0], tm_commands[i]->name) == 0) return run(tm_commands[i], argc, argv);
  TmError err;
  char *names = NULL;
  for (size_t i = 0; tm_commands[i]; i++)
    tm_appendf(&names, i ? " %s" : "%s", tm_commands[i]->name);
  tm_fail_unknown(&err, "command", tm_str(argv[0]), names);
  arrfree(names);
  return tm_complain(err.message);
}

int main(int argc, char **argv) {
  TmStr first = tm_str(argc > 1 ? argv[1] : "");
  TmStatus status = TM_CLEAN;
  if (tm_str_is(first, TM_CLANG_WORKER_COMMAND)) return tm_clang_worker_main();
  if (argc < 2) {
    write_usage(stderr);
    status = TM_FAILED;
  } else if (tm_str_in(first, "--help -h help")) {
    write_usage(stdout);
  } else if (tm_str_in(first, "--version -V")) {
    puts("tensormod " TM_VERSION);
  } else {
    status = run_command(argc - 1, argv + 1);
  }
  if (fflush(stdout) == 0 && !ferror(stdout)) return status;
  fprintf(stderr, "tensormod: error: cannot write the output: %s\n", strerror(errno));
  return TM_FAILED;
}
