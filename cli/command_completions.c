// `completions`: scripts for bash, zsh and fish.
#include "cli/commands.h"
#include "cli/help.h"

#define SHELLS "bash zsh fish"

// The space-separated words that a flag's value or a command's operand can be; NULL for a path.
static const char *words_for(TmArena *arena, const TmCliCommand *command, TmStr flag) {
  if (!flag.len)
    return strcmp(command->name, "rules") == 0         ? tm_rule_names(arena)
           : strcmp(command->name, "completions") == 0 ? SHELLS
                                                       : NULL;
  if (tm_str_in(flag, "--select --extend-select --ignore")) return tm_rule_names(arena);
  if (tm_str_in(flag, "--clang --color")) return TM_WHEN;
  if (tm_str_is(flag, "--fail-on")) return TM_SEVERITIES;
  if (tm_str_is(flag, "--spelling")) return "preserve contiguous legacy";
  if (tm_str_is(flag, "--device")) return "cpu cuda";
  if (!tm_str_is(flag, "--format")) return NULL;
  return tm_str_in(tm_str(command->name), "check fix") ? tm_reporter_names(arena) : "text json";
}

// Leaves out the characters that zsh or fish would read as syntax.
static const char *plain(TmArena *arena, const char *description) {
  char *text = tm_copy(arena, tm_str(description)), *out = text;
  for (const char *in = text; *in; in++)
    if (!strchr("'`[]\\:", *in)) *out++ = *in;
  *out = 0;
  return text;
}

static void write_bash_command(TmArena *arena, const TmCliCommand *command,
                               const TmFlagHelp *flags) {
  TM_EACH(flag, flags) {
    const char *words = words_for(arena, command, flag->name);
    if (flag->value.len)
      printf("  '%s %.*s '*) words='%s' ;;\n", command->name, TM_FMT(flag->name),
             words ? words : "");
  }
  printf("  '%s '*' -'*) words='--help", command->name);
  TM_EACH(flag, flags) printf(" %.*s", TM_FMT(flag->name));
  const char *operands = words_for(arena, command, tm_str(""));
  printf("' ;;\n  '%s '*) words='%s' ;;\n", command->name, operands ? operands : "");
}

static void write_zsh_command(TmArena *arena, const TmCliCommand *command,
                              const TmFlagHelp *flags) {
  printf("%s)\n  _arguments \\\n", command->name);
  TM_EACH(flag, flags) {
    const char *words = words_for(arena, command, flag->name);
    printf("    '%.*s[%s]%s' \\\n", TM_FMT(flag->name), plain(arena, flag->description),
           words             ? tm_format(arena, ":value:(%s)", words)
           : flag->value.len ? ":value:_files"
                             : "");
  }
  const char *operands = words_for(arena, command, tm_str(""));
  printf("    '*:operand:%s' ;;\n", operands ? tm_format(arena, "(%s)", operands) : "_files");
}

static void write_fish_command(TmArena *arena, const TmCliCommand *command,
                               const TmFlagHelp *flags) {
  const char *start = tm_format(arena, "complete -c tensormod -n '__fish_seen_subcommand_from %s'",
                                command->name),
             *operands = words_for(arena, command, tm_str(""));
  printf("complete -c tensormod -n __fish_use_subcommand -f -a %s -d '%s'\n", command->name,
         plain(arena, command->summary));
  if (operands) printf("%s -f -a '%s'\n", start, operands);
  TM_EACH(flag, flags) {
    const char *words = words_for(arena, command, flag->name);
    bool is_long = tm_str_starts(flag->name, "--");
    printf("%s -%c %.*s%s -d '%s'\n", start, is_long ? 'l' : 's',
           TM_FMT(tm_str_from(flag->name, 1 + is_long)),
           words             ? tm_format(arena, " -x -a '%s'", words)
           : flag->value.len ? " -r"
                             : "",
           plain(arena, flag->description));
  }
}

// In the order of SHELLS. The commands' names follow `opening`.
static const struct {
  const char *opening, *after_names;
  void (*write_command)(TmArena *arena, const TmCliCommand *command, const TmFlagHelp *flags);
  const char *closing;
} shells[] = {
    {"_tensormod() {\n"
     "  local word=${COMP_WORDS[COMP_CWORD]} words\n"
     "  case \"${COMP_WORDS[1]} ${COMP_WORDS[COMP_CWORD - 1]} $word\" in\n"
     "  \"$word ${COMP_WORDS[0]} $word\") words='--help --version",
     "' ;;\n", write_bash_command,
     "  esac\n"
     "  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
     "}\n"
     "complete -o default -F _tensormod tensormod\n"},
    {"#compdef tensormod\n"
     "if ((CURRENT == 2)); then\n"
     "  compadd -- --help --version",
     "\n  return\nfi\nshift words\n((CURRENT--))\ncase $words[1] in\n", write_zsh_command,
     "esac\n"},
    {"# Commands:", "\n", write_fish_command, ""},
};

static TmStatus completions(const TmOptions *options) {
  TmError err;
  if (options->operand_count != 1) return tm_complain("name one shell: " SHELLS);
  int shell = tm_pick("shell", options->operands[0], SHELLS, &err);
  if (shell < 0) return tm_complain(err.message);
  fputs(shells[shell].opening, stdout);
  for (size_t i = 0; tm_commands[i]; i++) printf(" %s", tm_commands[i]->name);
  fputs(shells[shell].after_names, stdout);
  TmArena arena = {0};
  for (size_t i = 0; tm_commands[i]; i++) {
    TmFlagHelp *flags = tm_flags_in_help(&arena, tm_commands[i]->help);
    shells[shell].write_command(&arena, tm_commands[i], flags);
    arrfree(flags);
  }
  fputs(shells[shell].closing, stdout);
  tm_arena_free(&arena);
  return TM_CLEAN;
}

const TmCliCommand tm_command_completions = {
    "completions", "Print a shell's completion script",
    "Usage: tensormod completions bash|zsh|fish\n"
    "\n"
    "Prints the script. In bash, `source <(tensormod completions bash)` turns it on.\n",
    completions, ""};
