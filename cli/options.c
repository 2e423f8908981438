#include "cli/options.h"

#include "base/parallel.h"

#include <getopt.h>
#include <unistd.h>

enum { MOST_JOBS = 1024, MOST_SHARDS = 100000, MOST_SECONDS = 86400, FIRST_LONG_FLAG = 256 };

// A flag that takes a value ends with `=`. Those that apply_shared does not name go to tm_choose.
static const char shared_flags[] =
    "select= extend-select= ignore= torch= spelling= assume-strided clang-format unsafe-fixes "
    "format= clang= color= jobs= help config= no-config exclude= baseline= no-baseline since= "
    "shard= fail-on= rules= time-limit= views-of-parameters";

bool tm_parse_count(const char *flag, const char *text, int most, int *count, TmError *err) {
  char *end;
  long number = strtol(text, &end, 10);
  if (*end || number < 1 || number > most)
    return tm_fail(err, "%s takes a number from 1 to %d, not `%s`", flag, most, text);
  *count = number;
  return true;
}

static bool parse_shard(const char *text, TmShard *shard, TmError *err) {
  char *end;
  long index = strtol(text, &end, 10), count = *end == '/' ? strtol(end + 1, &end, 10) : 0;
  *shard = (TmShard){index, count};
  return (!*end && index >= 1 && index <= count && count <= MOST_SHARDS) ||
         tm_fail(err, "--shard takes I/N with I from 1 to N, such as 1/4, not `%s`", text);
}

static bool parse_color(const char *text, bool *color, TmError *err) {
  const char *no_color = getenv("NO_COLOR");
  int when = tm_pick("value of --color", text, "never always auto", err);
  *color = when == 2 ? isatty(STDOUT_FILENO) && !(no_color && *no_color) : when == 1;
  return when >= 0;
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

// `value` is "" for a flag that takes none.
static bool apply_shared(const struct option *flag, const char *value, TmOptions *options,
                         TmError *err) {
  TmSettings *settings = &options->settings;
  TmConfigFlags *flags = &options->config_flags;
  TmStr name = tm_str(flag->name);
  const struct {
    const char *name, **value;
  } texts[] = {{"config", &flags->config},
               {"baseline", &flags->baseline},
               {"clang", &flags->clang},
               {"fail-on", &flags->fail_on},
               {"since", &settings->since}};
  const struct {
    const char *name;
    bool *value;
  } switches[] = {{"unsafe-fixes", &settings->unsafe_fixes},
                  {"help", &options->help},
                  {"no-config", &flags->no_config},
                  {"no-baseline", &flags->no_baseline}};
  for (size_t i = 0; i < TM_COUNT(texts); i++)
    if (tm_str_is(name, texts[i].name))
      return *(*texts[i].value = value) || tm_fail(err, "`--%s` needs a value", flag->name);
  for (size_t i = 0; i < TM_COUNT(switches); i++)
    if (tm_str_is(name, switches[i].name)) return *switches[i].value = true;
  if (tm_str_is(name, "format")) return (options->reporter = tm_find_reporter(value, err)) != NULL;
  if (tm_str_is(name, "color")) return parse_color(value, &options->color, err);
  if (tm_str_is(name, "jobs"))
    return tm_parse_count("--jobs", value, MOST_JOBS, &settings->jobs, err);
  if (tm_str_is(name, "time-limit"))
    return tm_parse_count("--time-limit", value, MOST_SECONDS, &settings->seconds, err);
  if (tm_str_is(name, "shard")) return parse_shard(value, &settings->shard, err);
  if (tm_str_is(name, "exclude"))
    for (TmStr rest = tm_str(value), pattern; tm_str_split(&rest, ',', &pattern);)
      arrput(flags->excluded, tm_copy(&options->arena, pattern));
  else
    arrput(flags->choices, ((struct TmFlag){flag->name, flag->has_arg ? value : "true"}));
  return true;
}

static bool apply_short(int letter, const char *word, const struct option *known,
                        TmOptions *options, TmError *err) {
  switch (letter) {
  case 'p': return (options->config_flags.compile_commands = optarg) != NULL;
  case 'j': return tm_parse_count("-j", optarg, MOST_JOBS, &options->settings.jobs, err);
  case 'h': return options->help = true;
  case ':': return tm_fail(err, "`%s` needs a value", word);
  default:
    return fail_on_flag(
        known, optopt && optopt < FIRST_LONG_FLAG ? (char[]){'-', (char)optopt, 0} : word, err);
  }
}

static void add_flags(struct option **known, TmArena *arena, const char *flags) {
  for (TmStr rest = tm_str(flags), flag; tm_str_split(&rest, ' ', &flag);) {
    bool takes_value = tm_str_ends(flag, "=");
    struct option option = {tm_copy(arena, (TmStr){flag.at, flag.len - takes_value}), takes_value,
                            NULL, FIRST_LONG_FLAG + (int)arrlen(*known)};
    arrput(*known, option);
  }
}

// For plain `fix`, `--` still only ends the flags.
static bool runs_code(char **words, int count) {
  while (count--)
    if (strcmp(words[count], count ? "--verify" : "verify") == 0) return true;
  return false;
}

bool tm_parse_options(int argc, char **argv, const char *own_flags, TmOptions *options,
                      TmError *err) {
  *options = (TmOptions){.settings = {.jobs = tm_core_count(), .seconds = TM_SECONDS_FOR_A_FILE},
                         .reporter = tm_find_reporter("text", err)};
  struct option *known = NULL;
  add_flags(&known, &options->arena, own_flags);
  int own_count = arrlen(known);
  add_flags(&known, &options->arena, shared_flags);
  arrput(known, (struct option){0});
  for (int i = 1; i < argc; i++)
    if (strcmp(argv[i], "--") == 0 && runs_code(argv, i))
      options->command = (const char *const *)argv + i + 1, argc = i;
  bool ok = parse_color("auto", &options->color, err);
  for (int code; ok && (code = getopt_long(argc, argv, ":p:j:h", known, NULL)) != -1;) {
    int index = code - FIRST_LONG_FLAG;
    const char *value = optarg ? optarg : "";
    if (index < 0)
      ok = apply_short(code, argv[optind - 1], known, options, err);
    else if (index < own_count)
      arrput(options->own_flags, ((struct TmOwnFlag){known[index].name, value}));
    else
      ok = apply_shared(&known[index], value, options, err);
  }
  arrfree(known);
  options->operands = (const char *const *)argv + optind;
  options->operand_count = argc - optind;
  return ok;
}

bool tm_configure(TmOptions *options, TmError *err) {
  const char *path = tm_own_flag(options, "stdin-filename");
  if (!path) path = options->operand_count ? options->operands[0] : ".";
  options->config_flags.no_baseline |= tm_own_flag(options, "write-baseline") != NULL;
  options->config = tm_config_new(&options->config_flags, path, &options->settings, err);
  return options->config;
}

void tm_options_free(TmOptions *options) {
  tm_config_free(options->config);
  arrfree(options->config_flags.choices);
  arrfree(options->config_flags.excluded);
  arrfree(options->own_flags);
  tm_arena_free(&options->arena);
}

const char *tm_own_flag(const TmOptions *options, const char *name) {
  const char *value = NULL;
  TM_EACH(flag, options->own_flags)
    if (strcmp(flag->name, name) == 0) value = flag->value;
  return value;
}
