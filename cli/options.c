#include "cli/options.h"

#include "base/parallel.h"
#include "rules/formats/add_format.h"

#include <getopt.h>
#include <unistd.h>

enum { MOST_JOBS = 1024, LONGEST_NAME = 64, NEAR_MISS = 3 };
enum {
  SELECT = 256,
  IGNORE,
  TORCH,
  ASSUME_STRIDED,
  UNSAFE_FIXES,
  SPELLING,
  FORMAT,

  CLANG,
  COLOR,
  OWN
};

static const struct option shared_options[] = {
    {"select", required_argument, NULL, SELECT},
    {"ignore", required_argument, NULL, IGNORE},
    {"torch", required_argument, NULL, TORCH},
    {"assume-strided", no_argument, NULL, ASSUME_STRIDED},
    {"unsafe-fixes", no_argument, NULL, UNSAFE_FIXES},
    {"spelling", required_argument, NULL, SPELLING},
    {"format", required_argument, NULL, FORMAT},
    {"clang", required_argument, NULL, CLANG},
    {"color", required_argument, NULL, COLOR},
    {"jobs", required_argument, NULL, 'j'},
    {"help", no_argument, NULL, 'h'},
};

static size_t edit_distance(TmStr a, TmStr b) {
  if (b.len >= LONGEST_NAME) return SIZE_MAX;
  size_t row[LONGEST_NAME];
  for (size_t j = 0; j <= b.len; j++) row[j] = j;
  for (size_t i = 0; i < a.len; i++) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.len; j++) {
      size_t replaced = diagonal + (a.at[i] != b.at[j - 1]),
             shifted = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
      diagonal = row[j];
      row[j] = replaced < shifted ? replaced : shifted;
    }
  }
  return row[b.len];
}

bool tm_fail_unknown(TmError *err, const char *what, TmStr given, const char *known) {
  TmStr nearest = {0}, name;
  size_t best = NEAR_MISS + 1;
  for (TmStr rest = tm_str(known); tm_str_split(&rest, ' ', &name);) {
    size_t distance = edit_distance(given, name);
    if (distance < best && distance < name.len / 2 + 1) best = distance, nearest = name;
  }
  if (nearest.len)
    return tm_fail(err, "unknown %s `%.*s`; did you mean `%.*s`?", what, TM_FMT(given),
                   TM_FMT(nearest));
  return tm_fail(err, "unknown %s `%.*s`; expected one of: %s", what, TM_FMT(given), known);
}

uint64_t tm_find_rule(TmStr name, TmError *err) {
  uint64_t bit = tm_rule_bit(name);
  char *names = NULL;
  for (int i = 0; !bit && tm_rules[i]; i++) tm_appendf(&names, i ? " %s" : "%s", tm_rules[i]->name);
  if (!bit) tm_fail_unknown(err, "rule", name, names);
  arrfree(names);
  return bit;
}

static bool parse_rules(const char *list, uint64_t *rules, TmError *err) {
  if (!*list) return tm_fail(err, "the list of rules is empty");
  for (TmStr rest = tm_str(list), name; tm_str_split(&rest, ',', &name);) {
    while (tm_str_starts(name, " ")) name = tm_str_from(name, 1);
    uint64_t bit = tm_find_rule(name, err);
    if (!bit) return false;
    *rules |= bit;
  }
  return true;
}

static bool parse_release(const char *text, TmRelease *release, TmError *err) {
  char *end;
  long major = strtol(text, &end, 10),
       minor = *end == '.' && end[1] >= '0' && end[1] <= '9' ? strtol(end + 1, &end, 10) : -1;
  if (end == text || major < 0 || major > 9 || minor < 0 || minor > 99 || (*end && *end != '.') ||
      major + minor == 0)
    return tm_fail(err, "--torch takes a release such as 1.4 or 2.10, not `%s`", text);
  *release = 100 * major + minor;
  return true;
}

static bool parse_jobs(const char *text, int *jobs, TmError *err) {
  char *end;
  long count = strtol(text, &end, 10);
  if (*end || count < 1 || count > MOST_JOBS)
    return tm_fail(err, "-j takes a number from 1 to %d, not `%s`", MOST_JOBS, text);
  *jobs = count;
  return true;
}

// In the order of TmClangMode.
static bool parse_when(const char *flag, const char *text, TmClangMode *when, TmError *err) {
  *when = strcmp(text, "always") == 0  ? TM_CLANG_ALWAYS
          : strcmp(text, "never") == 0 ? TM_CLANG_NEVER
                                       : TM_CLANG_AUTO;
  return *when != TM_CLANG_AUTO || strcmp(text, "auto") == 0 ||
         tm_fail_unknown(err, flag, tm_str(text), "auto always never");
}

static bool fail_on_flag(const struct option *known_options, const char *word, TmError *err) {
  TmStr flag, rest = tm_str(word);
  tm_str_split(&rest, '=', &flag);
  char *names = NULL;
  for (const struct option *option = known_options; option->name; option++)
    tm_appendf(&names, "--%s ", option->name);
  if (tm_str_in(flag, names))
    tm_fail(err, "`%.*s` takes no value", TM_FMT(flag));
  else
    tm_fail_unknown(err, "flag", flag, names);
  arrfree(names);
  return false;
}

// What is known only once every flag has been read.
typedef struct {
  struct option *known; // stb_ds array
  uint64_t selected, ignored;
  TmClangMode color;
} Pending;

static bool apply(int option, const char *word, TmOptions *options, Pending *pending,
                  TmError *err) {
  TmSettings *settings = &options->settings;
  if (option >= OWN) {
    arrput(options->own_flags,
           ((struct TmOwnFlag){pending->known[option - OWN].name, optarg ? optarg : ""}));
    return true;
  }
  switch (option) {
  case SELECT: return parse_rules(optarg, &pending->selected, err);
  case IGNORE: return parse_rules(optarg, &pending->ignored, err);
  case TORCH: return parse_release(optarg, &settings->release, err);
  case ASSUME_STRIDED: return settings->assume_strided = true;
  case UNSAFE_FIXES: return settings->unsafe_fixes = true;
  case SPELLING: return tm_parse_spelling(optarg, &settings->spelling, err);
  case FORMAT: return (options->reporter = tm_find_reporter(optarg, err)) != NULL;
  case CLANG: return parse_when("value of --clang", optarg, &settings->clang, err);
  case COLOR: return parse_when("value of --color", optarg, &pending->color, err);
  case 'p': return (settings->compile_commands = optarg) != NULL;
  case 'j': return parse_jobs(optarg, &settings->jobs, err);
  case 'h': return options->help = true;
  case ':': return tm_fail(err, "`%s` needs a value", word);
  default:
    return fail_on_flag(pending->known,
                        optopt && optopt < SELECT ? (char[]){'-', (char)optopt, 0} : word, err);
  }
}

static struct option *list_options(TmArena *arena, const char *own_flags) {
  struct option *known = NULL;
  for (TmStr rest = tm_str(own_flags), flag; tm_str_split(&rest, ' ', &flag);) {
    bool takes_value = tm_str_ends(flag, "=");
    struct option own = {tm_copy(arena, (TmStr){flag.at, flag.len - takes_value}), takes_value,
                         NULL, OWN + (int)arrlen(known)};
    arrput(known, own);
  }
  for (size_t i = 0; i < TM_COUNT(shared_options); i++) arrput(known, shared_options[i]);
  arrput(known, (struct option){0});
  return known;
}

bool tm_parse_options(int argc, char **argv, const char *own_flags, TmOptions *options,
                      TmError *err) {
  *options = (TmOptions){.settings = {.release = TM_CURRENT_RELEASE, .jobs = tm_core_count()},
                         .reporter = tm_find_reporter("text", err)};
  Pending pending = {.known = list_options(&options->arena, own_flags)};
  bool ok = true;
  for (int option; ok && (option = getopt_long(argc, argv, ":p:j:h", pending.known, NULL)) != -1;)
    ok = apply(option, argv[optind - 1], options, &pending, err);
  arrfree(pending.known);
  if (!ok) return false;

  TmSettings *settings = &options->settings;
  settings->rules = pending.selected ? pending.selected | tm_rule_bit(tm_str("unparsed"))
                                     : tm_default_rules(settings->release);
  settings->rules &= ~pending.ignored;
  if (!settings->spelling.cpp) settings->spelling = tm_default_spelling(settings->release);
  const char *no_color = getenv("NO_COLOR");
  options->color = pending.color == TM_CLANG_AUTO
                       ? isatty(STDOUT_FILENO) && !(no_color && *no_color)
                       : pending.color == TM_CLANG_ALWAYS;
  options->operands = (const char *const *)argv + optind;
  options->operand_count = argc - optind;
  return true;
}

void tm_options_free(TmOptions *options) {
  arrfree(options->own_flags);
  tm_arena_free(&options->arena);
}

const char *tm_own_flag(const TmOptions *options, const char *name) {
  const char *value = NULL;
  TM_EACH(flag, options->own_flags)
    if (strcmp(flag->name, name) == 0) value = flag->value;
  return value;
}
