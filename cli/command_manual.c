// `manual`: the man page, in roff.
#include "cli/commands.h"
#include "cli/help.h"

static void write_text(const char *before, TmStr text, const char *after) {
  printf("%s\\&", before);
  for (size_t i = 0; i < text.len; i++) {
    char c = text.at[i];
    fputs(c == '-' ? "\\-" : c == '\\' ? "\\e" : c == '`' ? "\\(ga" : (char[]){c, 0}, stdout);
  }
  fputs(after, stdout);
}

static void write_command(TmArena *arena, const TmCliCommand *command) {
  printf(".SS %s\n", command->name);
  TmFlagHelp flag;
  for (TmStr rest = tm_str(command->help), line; rest.len;) {
    if (tm_read_flag_help(arena, &rest, &flag)) {
      write_text(".TP\n\\fB", flag.name, "\\fR");
      write_text(" \\fI", flag.value, "\\fR\n");
      write_text("", tm_str(flag.description), "\n");
    } else if (tm_str_split(&rest, '\n', &line) && line.len) {
      write_text(line.at[0] == ' ' ? ".br\n" : "", line, "\n");
    } else if (!tm_str_starts(rest, "  -")) {
      puts(".PP");
    }
  }
}

static TmStatus manual(const TmOptions *options) {
  (void)options;
  TmArena arena = {0};
  puts(".TH TENSORMOD 1 \"\" \"tensormod " TM_VERSION "\"\n"
       ".SH NAME\n"
       "tensormod \\- find and rewrite layout-sensitive and outdated uses of PyTorch and Caffe2\n"
       ".SH SYNOPSIS\n"
       "\\fBtensormod\\fR \\fICOMMAND\\fR [\\fIFLAGS\\fR] [\\fIPATH\\fR...]\n"
       ".SH COMMANDS");
  for (size_t i = 0; tm_commands[i]; i++) write_command(&arena, tm_commands[i]);
  puts(".SH RULES");
  for (size_t i = 0; tm_rules[i]; i++) {
    write_text(".TP\n\\fB", tm_str(tm_rules[i]->name), "\\fR\n");
    write_text("", tm_str(tm_rules[i]->summary), "\n");
  }
  puts(".SH FILES\n"
       ".TP\n.B " TM_CONFIG_NAME "\n"
       "The configuration. Each source file gets the nearest one in its folder or above.\n"
       ".SH ENVIRONMENT\n"
       ".TP\n.B TENSORMOD_CACHE_DIR\nWhere builds and precompiled headers are kept.\n"
       ".TP\n.B TENSORMOD_CLANG_FORMAT\nThe clang-format to run.\n"
       ".TP\n.B TENSORMOD_LIBCLANG\nThe libclang to load.\n"
       ".TP\n.B NO_COLOR\nTurns colour off.");
  tm_arena_free(&arena);
  return TM_CLEAN;
}

const TmCliCommand tm_command_manual = {
    "manual", "Print the man page",
    "Usage: tensormod manual\n"
    "\n"
    "Prints the man page's source. Read it with `tensormod manual | man -l -`.\n",
    manual, ""};
