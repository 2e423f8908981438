// Reads and checks the entries of a table.
#include "analyzer/meaning/checkout.h"
#include "rules/table/table.h"

enum { MOST_ARGUMENTS = 63 };

static const char subjects[] = "call method symbol include";
static const char keys[] =
    "name language call method symbol include arguments type-arguments inside receiver deprecated "
    "removed severity message help source rename add-argument keyword position drop-argument "
    "remove needs-include unsafe expands-to printf-format needs-integers works-from "
    "parameters values keeps write shared-with gone-from declared-in help-by-ending";

#define REFUSE(node, err, ...) (tm_fail(err, __VA_ARGS__) || tm_yaml_blame(node, err))

static int position_in(const char *words, const char *word) {
  int position = 0;
  for (TmStr rest = tm_str(words), each; tm_str_split(&rest, ' ', &each); position++)
    if (tm_str_is(each, word)) return position;
  return -1;
}

static bool read_choice(const TmYaml *node, const char *choices, int *choice, TmError *err) {
  *choice = position_in(choices, node->text);
  return *choice >= 0 ||
         REFUSE(node, err, "`%s` must be one of: %s; not `%s`", node->key, choices, node->text);
}

static bool read_number(const TmYaml *node, const char *key, int least, int *number, TmError *err) {
  char *end;
  long value = strtol(node->text, &end, 10);
  *number = (int)value;
  return (*node->text && !*end && value >= least && value <= MOST_ARGUMENTS) ||
         REFUSE(node, err, "`%s` must be a number from %d to %d, not `%s`", key, least,
                MOST_ARGUMENTS, node->text);
}

static bool read_counts(const TmYaml *node, uint64_t *counts, TmError *err) {
  int count;
  TM_EACH_TEXT(item, node) {
    if (!read_number(item, node->key, 0, &count, err)) return false;
    *counts |= 1ULL << count;
  }
  return true;
}

static bool read_release(const TmYaml *node, TmRelease *release, TmError *err) {
  return (*release = tm_read_release(node->text)) ||
         REFUSE(node, err, "`%s` must be a release such as 2.10, not `%s`", node->key, node->text);
}

static bool check_shape(const TmYaml *node, TmError *err) {
  TmStr key = tm_str(node->key);
  if (!tm_str_in(key, keys))
    return REFUSE(node, err, "unknown key `%s`; expected one of: %s", node->key, keys);
  if (tm_str_is(key, "values"))
    return node->kind == TM_YAML_MAP || REFUSE(node, err, "`values` must be a map from parameters");
  if (tm_str_is(key, "help-by-ending")) {
    bool ok = node->kind == TM_YAML_MAP;
    TM_EACH_YAML(help, node) ok = ok && *help->text;
    return ok || REFUSE(node, err, "`help-by-ending` must be a map from the ends of names to text");
  }
  bool takes_list =
      tm_str_in(key, subjects) ||
      tm_str_in(key, "arguments type-arguments needs-include declared-in inside shared-with");
  if (node->kind == TM_YAML_MAP || (node->kind == TM_YAML_LIST && !takes_list))
    return REFUSE(node, err, "`%s` must be plain text%s", node->key,
                  takes_list ? " or a list" : "");
  TM_EACH_TEXT(item, node) {
    if (!*item->text) return REFUSE(item, err, "`%s` has no value", node->key);
  }
  return true;
}

static const char **text_field(TmEntry *entry, const char *key) {
  const char **fields[] = {&entry->name,       &entry->message, &entry->help,    &entry->source,
                           &entry->rename,     &entry->added,   &entry->keyword, &entry->unsafe,
                           &entry->parameters, &entry->keeps,   &entry->written, &entry->gone_from};
  int position = position_in("name message help source rename add-argument keyword unsafe "
                             "parameters keeps write gone-from",
                             key);
  return position < 0 ? NULL : fields[position];
}

static bool read_field(const TmYaml *node, TmEntry *entry, TmError *err) {
  if (!check_shape(node, err)) return false;
  TmStr key = tm_str(node->key);
  int choice = 0;
  bool ok = true;
  if (text_field(entry, node->key)) {
    *text_field(entry, node->key) = node->text;
  } else if (tm_str_in(key, subjects)) {
    if (entry->names)
      return REFUSE(node, err, "`%s` and `%s` need an entry each", entry->names->key, node->key);
    entry->subject = position_in(subjects, node->key);
    entry->names = node;
  } else if (tm_str_is(key, "language")) {
    ok = read_choice(node, "cpp python", &choice, err);
    entry->language = choice ? TM_PYTHON : TM_CPP;
  } else if (tm_str_is(key, "receiver")) {
    ok = read_choice(node, "any tensor likely-tensor caffe2-tensor", &choice, err);
    entry->receiver = choice;
  } else if (tm_str_is(key, "severity")) {
    ok = read_choice(node, "warning error", &choice, err);
    entry->severity = choice;
  } else if (tm_str_is(key, "remove")) {
    ok = read_choice(node, "false true", &choice, err);
    entry->removes = choice;
  } else if (tm_str_is(key, "needs-integers")) {
    ok = read_choice(node, "false true", &choice, err);
    entry->needs_integers = choice;
  } else if (tm_str_is(key, "expands-to")) {
    ok = read_choice(node, "expression statement block", &choice, err);
    entry->form = choice;
  } else if (tm_str_is(key, "printf-format")) {
    ok = read_number(node, node->key, 1, &entry->printf_format, err);
  } else if (tm_str_in(key, "needs-include declared-in")) {
    entry->headers = node;
    entry->lacks_header = *key.at == 'd';
  } else if (tm_str_is(key, "help-by-ending")) {
    entry->endings = node;
  } else if (tm_str_is(key, "inside")) {
    entry->inside = node;
  } else if (tm_str_is(key, "shared-with")) {
    entry->rivals = node;
  } else if (tm_str_is(key, "values")) {
    entry->values = node;
  } else if (tm_str_is(key, "works-from")) {
    ok = read_release(node, &entry->works_from, err);
  } else if (tm_str_ends(key, "arguments")) {
    ok = read_counts(node, *key.at == 'a' ? &entry->arguments : &entry->type_arguments, err);
  } else if (tm_str_in(key, "deprecated removed")) {
    ok = read_release(node, *key.at == 'd' ? &entry->deprecated : &entry->removed, err);
  } else {
    ok = read_number(node, node->key, 1, *key.at == 'p' ? &entry->position : &entry->dropped, err);
  }
  return ok;
}

// Words with `joint` between them.
static bool is_name(TmStr name, const char *joint) {
  for (size_t at = 0;; at += strlen(joint)) {
    size_t start = at;
    while (at < name.len && tm_is_word_byte(name.at[at]) && name.at[at] > 0) at++;
    if (at == start || (name.at[start] >= '0' && name.at[start] <= '9')) return false;
    if (at == name.len || !*joint || !tm_str_starts(tm_str_from(name, at), joint))
      return at == name.len;
  }
}

static bool is_header(const char *name) {
  return tm_is_word_byte(*name) && *name > 0 && !name[strcspn(name, "<>\" \r\n")];
}

static bool is_subject(const TmEntry *entry, const char *text) {
  TmStr name = tm_str(text);
  if (tm_str_ends(name, "*") && tm_str_last_part(name, ":.").len > 2) name.len--;
  if (entry->subject == TM_SUBJECT_INCLUDE) return is_header(text);
  if (entry->subject == TM_SUBJECT_METHOD)
    return is_name(name, "().") && strchr(text, '.') == strrchr(text, '.');
  return is_name(name, entry->language == TM_CPP ? "::" : ".");
}

static const TmYaml *field(const TmYaml *map, const char *key) {
  TM_EACH_YAML(item, map)
    if (strcmp(item->key, key) == 0) return item;
  return NULL;
}

static bool check_names(const TmEntry *entry, TmError *err) {
  static const char *const examples[][2] = {{"at::zeros", "torch.zeros"},
                                            {"resize_", "resize_"},
                                            {"c10::optional", "torch.float32"},
                                            {"ATen/ATen.h", ""}};
  const char *example = examples[entry->subject][entry->language == TM_PYTHON];
  TM_EACH_TEXT(name, entry->names) {
    if (!is_subject(entry, name->text))
      return REFUSE(name, err, "`%s` is not a name such as `%s`", name->text, example);
  }
  if (entry->rename && (!is_subject(entry, entry->rename) || strpbrk(entry->rename, "*(")))
    return REFUSE(field(entry->place, "rename"), err, "`%s` is not a name such as `%s`",
                  entry->rename, example);
  if (entry->keyword && !is_name(tm_str(entry->keyword), ""))
    return REFUSE(field(entry->place, "keyword"), err, "`%s` is not a keyword", entry->keyword);
  if (entry->headers)
    TM_EACH_TEXT(header, entry->headers) {
      if (!is_header(header->text))
        return REFUSE(header, err, "`%s` is not a header such as `ATen/ATen.h`", header->text);
    }
  return true;
}

// Returns why the key makes no sense in this entry, or NULL.
static const char *misfit(const TmEntry *entry, TmStr key) {
  bool is_call = entry->subject == TM_SUBJECT_CALL || entry->subject == TM_SUBJECT_METHOD;
  if (!is_call && tm_str_in(key, "arguments type-arguments inside add-argument drop-argument"))
    return "needs `call` or `method`";
  if (entry->language == TM_PYTHON &&
      tm_str_in(key, "include type-arguments needs-include declared-in remove"))
    return "is for `language: cpp`";
  if (tm_str_in(key, "expands-to printf-format needs-integers") &&
      (entry->subject != TM_SUBJECT_CALL || entry->language != TM_CPP || !entry->rename))
    return "needs `call`, `rename` and `language: cpp`";
  if (tm_str_is(key, "write") &&
      (entry->language != TM_PYTHON || entry->subject == TM_SUBJECT_METHOD))
    return "needs `call` or `symbol`, and `language: python`";
  if (tm_str_is(key, "write") && (entry->rename || entry->added || entry->dropped))
    return "does not go with `rename`, `add-argument` or `drop-argument`";
  if (tm_str_in(key, "parameters values keeps") && (!entry->written || !is_call))
    return "needs `call` and `write`";
  if (tm_str_in(key, "keyword position") && !entry->added) return "needs `add-argument`";
  if (tm_str_is(key, "keyword") && entry->language == TM_CPP) return "is for `language: python`";
  if (tm_str_is(key, "receiver") && entry->subject != TM_SUBJECT_METHOD) return "needs `method`";
  if (tm_str_is(key, "remove") && (is_call || entry->rename))
    return "needs `include` or `symbol`, and no `rename`";
  if (tm_str_in(key, "needs-include declared-in shared-with") &&
      entry->subject == TM_SUBJECT_INCLUDE)
    return "does not go with `include`";
  if (tm_str_is(key, "add-argument") && entry->dropped) return "does not go with `drop-argument`";
  // Without these, a second run would change the call again.
  if (tm_str_ends(key, "-argument") && !entry->arguments && !entry->keyword && !entry->rename)
    return "needs `arguments`, the count in the calls to change, or in Python `keyword`";
  if (tm_str_ends(key, "-argument") && !entry->keyword && !entry->rename &&
      entry->arguments & entry->arguments << 1)
    return "would match its own result: `arguments` must not hold two counts in a row";
  if (tm_str_is(key, "rename"))
    TM_EACH_TEXT(name, entry->names) {
      if (strcmp(name->text, entry->rename) == 0) return "is the old name";
    }
  return NULL;
}

static bool has_parameter(const TmEntry *entry, TmStr name) {
  TmParameter parameter;
  for (TmStr rest = tm_str(entry->parameters ? entry->parameters : "");
       tm_next_parameter(&rest, &parameter);)
    if (tm_str_equal(parameter.name, name)) return true;
  return false;
}

static bool check_template(const TmEntry *entry, TmError *err) {
  TmParameter parameter;
  int count = 0;
  for (TmStr rest = tm_str(entry->parameters ? entry->parameters : "");
       tm_next_parameter(&rest, &parameter);)
    if (!is_name(parameter.name, "") || ++count > TM_MOST_PARAMETERS ||
        (!parameter.is_required && parameter.name.at[parameter.name.len] != '='))
      return REFUSE(field(entry->place, "parameters"), err,
                    "`parameters` must be up to %d, as in `input, dim=0, out=`",
                    TM_MOST_PARAMETERS);
  if (entry->values)
    TM_EACH_YAML(value, entry->values) {
      if (!has_parameter(entry, tm_str(value->key)))
        return REFUSE(value, err, "`%s` is not one of the `parameters`", value->key);
      if (value->kind == TM_YAML_LIST)
        return REFUSE(value, err, "`%s` takes one value, or a map from values to code", value->key);
    }
  if (entry->keeps && (*entry->keeps < '0' || *entry->keeps > '9'))
    return REFUSE(field(entry->place, "keeps"), err,
                  "`keeps` must be an index and a field, as in `0 values`");
  for (const char *at = entry->written; at && (at = strchr(at, '$'));)
    if (!has_parameter(entry, tm_leading_word(++at)))
      return REFUSE(field(entry->place, "write"), err, "`$%.*s` is not one of the `parameters`",
                    TM_FMT(tm_leading_word(at)));
  return true;
}

static bool read_entry(const TmYaml *map, TmEntry *entry, TmError *err) {
  entry->place = map;
  if (map->kind != TM_YAML_MAP)
    return REFUSE(map, err, "a rule must be a map, with keys such as `name` and `call`");
  TM_EACH_YAML(node, map)
    if (!read_field(node, entry, err)) return false;
  if (!entry->names) return REFUSE(map, err, "the rule needs one of: %s", subjects);
  if (!entry->language) return REFUSE(map, err, "the rule needs `language`: cpp or python");
  TM_EACH_YAML(node, map) {
    const char *cause = misfit(entry, tm_str(node->key));
    if (cause) return REFUSE(node, err, "`%s` %s", node->key, cause);
  }
  if (entry->gone_from && !entry->removed) entry->removed = 1; // before every PyTorch
  return check_names(entry, err) && check_template(entry, err);
}

bool tm_read_entries(TmArena *arena, const TmYaml *root, TmEntry ***entries, TmError *err) {
  const TmYaml *version = root->kind == TM_YAML_MAP ? field(root, "version") : NULL;
  if (!version) return REFUSE(root, err, "a rule file starts with `version: 1`, then `rules:`");
  if (strcmp(version->text, "1") != 0)
    return REFUSE(version, err, "this tensormod reads rule files of version 1, not `%s`",
                  version->text);
  TmEntry defaults = {0};
  TM_EACH_YAML(node, root) {
    if (!tm_str_in(tm_str(node->key), "version language rules"))
      return REFUSE(node, err, "unknown key `%s`; expected one of: version language rules",
                    node->key);
    if (strcmp(node->key, "language") == 0 && !read_field(node, &defaults, err)) return false;
  }
  const TmYaml *rules = field(root, "rules");
  if (!rules || rules->kind != TM_YAML_LIST)
    return REFUSE(rules ? rules : root, err, "`rules` must be a list");
  TM_EACH_YAML(map, rules) {
    TmEntry *entry = tm_arena_copy(arena, &defaults, sizeof defaults);
    if (!read_entry(map, entry, err)) return false;
    arrput(*entries, entry);
  }
  return true;
}
