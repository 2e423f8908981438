#include "tests/support/grammar.h"

#include "tests/support/scratch.h"

enum { DEEPEST_CHOICE = 7 };

typedef struct {
  TmStr name;
  const char **alternatives; // stb_ds array; the likelier ones stand several times
} Rule;

typedef struct {
  Rule *rules; // stb_ds array
  unsigned short seed[3];
  char *text; // a buffer
} Writer;

static Rule *read_rules(const char *path) {
  Rule *rules = NULL;
  for (TmStr rest = tm_str(get(path)), line; tm_str_split(&rest, '\n', &line);) {
    if (!line.len || tm_str_starts(line, "//")) continue;
    if (tm_str_starts(line, "== ")) {
      arrput(rules, ((Rule){tm_str_from(line, 3), NULL}));
      continue;
    }
    bool has_weight =
        line.at[0] > '1' && line.at[0] <= '9' && tm_str_starts(tm_str_from(line, 1), "* ");
    const char *text = tm_copy(scratch_arena(), tm_str_from(line, has_weight ? 3 : 0));
    for (TmStr more; tm_str_starts(rest, "| ") && tm_str_split(&rest, '\n', &more);)
      text = TEXT("%s\n%.*s", text, TM_FMT(tm_str_from(more, 2)));
    assert_non_null(rules);
    for (int copies = has_weight ? line.at[0] - '0' : 1; copies; copies--)
      arrput(arrlast(rules).alternatives, text);
  }
  return rules;
}

static const char *choose(Writer *writer, TmStr name, int depth) {
  TM_EACH(rule, writer->rules) {
    if (!tm_str_equal(rule->name, name) || !rule->alternatives) continue;
    const char *text = rule->alternatives[nrand48(writer->seed) % arrlen(rule->alternatives)];
    return depth > DEEPEST_CHOICE && strchr(text, '$') ? rule->alternatives[0] : text;
  }
  fail_msg("the grammar has no rule `%.*s`", TM_FMT(name));
  return "";
}

static void expand(Writer *writer, TmStr name, int margin, int depth) {
  const char *at = choose(writer, name, depth);
  int indentation = margin;
  while (*at) {
    TmStr part = {at, strcspn(at, "$\n")};
    tm_append(&writer->text, part);
    at += part.len;
    if (*at == '\n') {
      tm_appendf(&writer->text, "\n%*s", margin, "");
      indentation = margin + (int)strspn(++at, " ");
    } else if (*at) {
      TmStr inner = {at + 1, strspn(at + 1, "abcdefghijklmnopqrstuvwxyz_")};
      expand(writer, inner, indentation, depth + 1);
      at += 1 + inner.len;
    }
  }
}

void put_programs(const char *name, const char *extension, int count) {
  const char *given = getenv("TENSORMOD_TEST_SEED");
  unsigned long seed = given ? strtoul(given, NULL, 10) : 1;
  Writer writer = {read_rules(TEXT(PROJECT_ROOT "/tests/programs/%s.grammar", name)),
                   {0x330E, seed, seed >> 16},
                   NULL};
  for (int i = 0; i < count; i++) {
    TM_CLEAR(writer.text);
    expand(&writer, tm_str("program"), 0, 0);
    put(TEXT("programs/%d.%s", i, extension), TEXT("%s\n", writer.text));
  }
  TM_EACH(rule, writer.rules) arrfree(rule->alternatives);
  arrfree(writer.rules);
  arrfree(writer.text);
}

void expect_programs_to_end_cleanly(void) {
  assert_status(
      shell("SECONDS_FOR_A_RUN=120 " PROJECT_ROOT "/bench/survive " TENSORMOD " programs"), 0);
  assert_string_equal(
      shell("tensormod check --clang never --format concise programs | grep ': unparsed: '").out,
      "");
}

void fix_programs(const char *folder, const char *flags) {
  Result result =
      shell("cp -r programs %s && timeout 120 tensormod fix --clang never %s %s >/dev/null", folder,
            flags, folder);
  if (result.status) assert_status(result, 1);
}
