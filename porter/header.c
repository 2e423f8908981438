// Puts the generated header together from the parts that the ported code uses.
//
// In the files of parts/, a line that starts with `//:` begins a part, and names what it defines. A
// part is written if the ported code or a later part uses such a name. It goes into namespace
// `aten`, unless `global` is among its names. With `when:MACRO` among them, it is seen from the
// first inclusion of the header at which that macro is defined.
#include "porter/porter.h"
#include "rewriters/seal.h"

extern const unsigned char tm_header_parts[];

static const char part_mark[] = "\n//: ", condition_mark[] = "when:";

// Cuts the next part's names and text off `*rest`.
static bool next_part(const char **rest, TmStr *names, TmStr *text) {
  if (!**rest) ++*rest; // on to the next file
  const char *start = strstr(*rest, part_mark);
  if (!start) return false;
  start += strlen(part_mark);
  *names = (TmStr){start, strcspn(start, "\n")};
  start += names->len + 1;
  *rest = strstr(start, part_mark) ? strstr(start, part_mark) : start + strlen(start);
  *text = (TmStr){start, *rest - start};
  return true;
}

static bool is_global(TmStr names) { return tm_str_in_list(tm_str("global"), names); }

void tm_load_parts(TmPorter *porter) {
  TmStr names, text;
  for (const char *rest = (const char *)tm_header_parts; next_part(&rest, &names, &text);)
    tm_add_part(porter, (TmPart){tm_copy(porter->arena, names), is_global(names) ? NULL : "aten",
                                 tm_copy(porter->arena, text)});
}

bool tm_has_part(TmStr name) {
  TmStr names, text;
  for (const char *rest = (const char *)tm_header_parts; next_part(&rest, &names, &text);)
    if (!is_global(names) && tm_str_in_list(name, names)) return true;
  return false;
}

void tm_add_part(TmPorter *porter, TmPart part) {
  TM_EACH(known, porter->parts)
    if (strcmp(known->text, part.text) == 0) return;
  arrput(porter->parts, part);
}

void tm_want_part(TmPorter *porter, const char *name) {
  if (!tm_str_in_list(tm_str(name), tm_buffer_str(porter->wanted)))
    tm_appendf(&porter->wanted, "%s ", name);
}

// Notes each word of some code, and apart from those, each that may name a part. In the project's
// own code that takes `aten::`, unless it is a macro.
static void note_words(TmMemo *words, const TmSource *source, bool is_part) {
  TmTokens tokens = tm_lex_cpp(source, tm_source_body(source), NULL);
  const TmToken *runs[] = {tokens.code, tokens.macros};
  for (size_t i = 0; i < TM_COUNT(runs); i++)
    TM_EACH(token, runs[i]) {
      if (token->kind != TM_TOKEN_WORD || token[-1].symbol == '.') continue;
      TmStr word = tm_token_text(source, token);
      bool is_qualified = token[-1].symbol == TM_SYMBOL_SCOPE;
      if (!is_qualified || tm_token_in(source, token - 2, "std headeronly detail")) {
        bool is_standard = is_qualified || tm_str_is_capitals(word) || token[1].symbol == '(';
        tm_memo(words, "header", NULL, word)->yes |= is_standard;
      }
      if (is_qualified ? tm_token_is(source, token - 2, "aten")
                       : tm_str_is_capitals(word) ||
                             (is_part && (tm_token_among(token + 1, "(<") || *word.at < 'a')))
        tm_memo(words, "part", NULL, word)->yes = true;
    }
  TM_EACH(dropped, tokens.dropped) {
    TmSource *arm = tm_source_new(source->path, tm_source_text(source, *dropped));
    note_words(words, arm, is_part);
    tm_source_free(arm);
  }
  tm_tokens_free(&tokens);
}

static bool is_used(const TmPorter *porter, TmMemo *words, const TmPart *part) {
  for (TmStr rest = tm_str(part->names), name; tm_str_split(&rest, ' ', &name);)
    if (tm_memo(words, "part", NULL, name)->yes ||
        tm_str_in_list(name, tm_buffer_str(porter->wanted)))
      return true;
  return false;
}

static bool has_text(const TmSource *old, const char *text) {
  return tm_source_find(old, old->text, (TmStr){text, strcspn(text, "\n")}) &&
         tm_source_has(old, text);
}

static int compare_lines(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void add_includes(TmPorter *porter, TmMemo *words, const TmSource *old, char **out) {
  const char **lines = NULL;
  TM_EACH_YAML(row, tm_spellings_section(porter->spellings, "includes"))
    for (TmStr rest = tm_str(row->key), word; tm_next_key(&rest, &word);)
      if (tm_memo(words, "header", NULL, word)->yes)
        arrput(lines, tm_format(porter->arena, "#include %s\n",
                                tm_stable_spelling(porter->arena, porter->spellings, "includes",
                                                   tm_copy(porter->arena, word))));
  TM_SORT(lines, compare_lines);
  TM_EACH(line, lines)
    if (!has_text(old, *line) && !tm_str_has(tm_buffer_str(*out), *line))
      tm_appendf(out, "%s", *line);
  arrfree(lines);
}

static void enter_space(char **out, const char **current, const char *space) {
  if (space && *current && strcmp(space, *current) == 0) return;
  if (*current) tm_appendf(out, "\nHIDDEN_NAMESPACE_END(%s)\n", *current);
  if (space) tm_appendf(out, "\nHIDDEN_NAMESPACE_BEGIN(%s)\n", space);
  *current = space;
}

static void add_opening(const TmPorter *porter, char **out) {
  TmRelease target = porter->job->target;
  tm_appendf(out,
             "// The oldest PyTorch that can load this extension is %d.%d.\n"
             "#if !defined(TORCH_TARGET_VERSION) && !defined(TORCH_ABI_VERSION)\n"
             "#define TORCH_TARGET_VERSION 0x%02x%02x000000000000\n"
             "#endif\n\n"
             "#include <torch/csrc/stable/ops.h>\n#include <torch/csrc/stable/tensor.h>\n",
             target / 100, target % 100, target / 100, target % 100);
}

const char *tm_header_addition(TmPorter *porter, const TmSource *old) {
  TmArena *arena = porter->arena;
  TmMemo words = {0};
  TM_EACH(file, porter->files) note_words(&words, file->rewrite->current, false);
  bool *is_new = tm_arena_alloc(arena, arrlenu(porter->parts) * sizeof *is_new);
  for (size_t i = arrlenu(porter->parts); i-- > 0;) {
    const TmPart *part = &porter->parts[i];
    if (!is_used(porter, &words, part)) continue;
    is_new[i] = !has_text(old, part->text);
    TmSource *text = tm_source_new(TM_PORT_HEADER, tm_str(part->text));
    note_words(&words, text, true);
    tm_source_free(text);
  }

  char *body = NULL;
  const char *space = NULL, *late = "";
  if (!old->size) add_opening(porter, &body);
  add_includes(porter, &words, old, &body);
  TM_EACH(part, porter->parts) {
    if (!is_new[part - porter->parts]) continue;
    // Another header may have included this one before the macro was defined.
    const char *when = strstr(part->names, condition_mark);
    if (when) {
      TmStr name = {part->names, strcspn(part->names, " ")};
      late = tm_format(arena,
                       "%s\n#if defined(%s) && !defined(STABLE_ATEN_%.*s)\n#define "
                       "STABLE_ATEN_%.*s\n\n%s\n#endif\n",
                       late, when + strlen(condition_mark), TM_FMT(name), TM_FMT(name), part->text);
      continue;
    }
    enter_space(&body, &space, part->space);
    tm_appendf(&body, "\n%s", part->text);
  }
  enter_space(&body, &space, NULL);

  const char *text = "",
             *guard = old->size ? tm_format(arena, "STABLE_ATEN_%u", old->size) : "STABLE_ATEN_H";
  if (body)
    text = tm_format(arena, "%s\n#ifndef %s\n#define %s\n\n%s\n#endif\n", text, guard, guard, body);
  text = tm_format(arena, "%s%s", text, late);
  arrfree(body);
  tm_memo_free(&words);
  const char *title = "// What this extension uses of ATen, on PyTorch's stable ABI.\n"
                      "// `tensormod port` wrote it, and only ever adds to it.\n";
  return *text ? tm_format(arena, "%s\n%s", old->size ? "" : title, tm_seal_code(arena, text)) : "";
}
