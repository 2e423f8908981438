#include "porter/spellings.h"

#include <assert.h>

enum { LONGEST_EXACT_LITERAL = 15, LONGEST_MATCHED_CODE = 1000 };

extern const unsigned char tm_spellings_yaml[];

const TmYaml *tm_load_spellings(TmArena *arena) {
  TmError err;
  const TmYaml *spellings =
      tm_yaml_parse(arena, "spellings.yaml", tm_str((const char *)tm_spellings_yaml), &err);
  assert(spellings);
  return spellings;
}

const TmYaml *tm_spellings_section(const TmYaml *spellings, const char *section) {
  const TmYaml *found = spellings->items;
  while (strcmp(found->key, section) != 0) found++;
  return found;
}

bool tm_next_key(TmStr *rest, TmStr *key) {
  const char *bar = memmem(rest->at, rest->len, " | ", 3);
  *key = (TmStr){rest->at, bar ? (size_t)(bar - rest->at) : rest->len};
  *rest = tm_str_from(*rest, key->len + (bar ? 3 : 0));
  return key->len;
}

static const char *written_out(TmArena *arena, const char *text, TmStr name) {
  const struct {
    const char *abbreviation;
    TmStr meaning;
  } pairs[] = {{"ts::", tm_str("torch::stable::")},
               {"ho::", tm_str("torch::headeronly::")},
               {"$name", name}};
  for (size_t i = 0; i < TM_COUNT(pairs); i++)
    for (const char *at; (at = strstr(text, pairs[i].abbreviation));)
      text = tm_format(arena, "%.*s%.*s%s", (int)(at - text), text, TM_FMT(pairs[i].meaning),
                       at + strlen(pairs[i].abbreviation));
  return text;
}

const char *tm_stable_spelling(TmArena *arena, const TmYaml *spellings, const char *section,
                               const char *key) {
  TM_EACH_YAML(row, tm_spellings_section(spellings, section))
    for (TmStr rest = tm_str(row->key), each; tm_next_key(&rest, &each);)
      if (tm_str_is(each, key))
        return written_out(arena, row->text,
                           tm_str_last_part((TmStr){key, strcspn(key, "(<")}, ":"));
  return NULL;
}

const char *tm_fill_template(TmArena *arena, const char *template, const TmArguments *arguments) {
  const char *text = "";
  for (const char *hole; (hole = strchr(template, '$')); template = hole + 2) {
    const char *value = hole[1] == '*'   ? arguments->all
                        : hole[1] == 'T' ? arguments->types
                                         : arguments->numbered[hole[1] - '1'];
    if (!value) return NULL;
    // Only a name with its calls and members is safe before a dot, or in the place of a call.
    bool stands_alone = hole[2] == '.' || (!hole[2] && hole[1] != '*');
    bool is_wrapped =
        stands_alone && (*value == '*' || (strpbrk(value, "+?") && !strchr(value, '(')));
    text = tm_format(arena, is_wrapped ? "%s%.*s(%s)" : "%s%.*s%s", text, (int)(hole - template),
                     template, value);
  }
  return tm_format(arena, "%s%s", text, template);
}

static bool is_small_literal(TmStr text) {
  return text.len <= LONGEST_EXACT_LITERAL && strspn(text.at, "0123456789.f") >= text.len &&
         *text.at != 'f';
}

// A hole takes balanced code with no comma outside brackets.
static bool matches(TmArena *arena, const char *pattern, const char *code, TmArguments *holes) {
  for (; *pattern != '$' && *pattern != '#'; pattern++) {
    code += strspn(code, " \t\r\n\\");
    if (!*pattern) return !*code;
    if (*pattern != ' ' && *pattern != *code++) return false;
  }
  code += strspn(code, " \t\r\n\\");
  int depth = 0;
  for (const char *end = code; *end && (depth || *end != ',');) {
    depth += (strchr("([{", *end) != NULL) - (strchr(")]}", *end) != NULL);
    if (depth < 0) break;
    TmStr taken = {code, ++end - code};
    if (!depth && (*pattern == '$' || is_small_literal(taken)) &&
        matches(arena, pattern + 2, end, holes)) {
      holes->numbered[pattern[1] - '1'] = tm_copy(arena, taken);
      return true;
    }
  }
  return false;
}

const char *tm_respelled(TmArena *arena, const TmYaml *spellings, const char *section,
                         const char *code) {
  // Comments and strings may hold brackets.
  if (strlen(code) > LONGEST_MATCHED_CODE || strpbrk(code, "\"'") || strstr(code, "//") ||
      strstr(code, "/*"))
    return NULL;
  TM_EACH_YAML(row, tm_spellings_section(spellings, section)) {
    TmArguments holes = {0};
    if (matches(arena, row->key, code, &holes))
      return tm_fill_template(arena, written_out(arena, row->text, tm_str("")), &holes);
  }
  return NULL;
}
