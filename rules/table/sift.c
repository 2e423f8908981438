// Dismisses hits by the bytes around them. Words such as `size` and `type` are in every file.
#include "analyzer/syntax/tokens.h"
#include "base/deadline.h"
#include "rules/table/table.h"

enum { LONGEST_ARGUMENTS = 512 };

// What is learnt about a file, each when first needed.
typedef struct {
  const TmSettings *settings;
  const TmSource *source;
  TmRelease release;
  TmCertainty has_aten, has_caffe2;
  TmStr *caffe2_names; // stb_ds array: whatever may be a Caffe2 tensor
  TmStr *imported;     // likewise: whatever Python may have imported
  TmStr *plain;        // and what it has not
} File;

// Where Caffe2 is about, a bare `Tensor` is its own unless ATen's is named too.
static bool has_aten(File *file) {
  const TmSource *source = file->source;
  if (file->has_aten == TM_MAYBE)
    file->has_aten = !tm_source_has(source, "caffe2") || tm_source_has(source, "at::Tensor") ||
                             tm_source_has(source, "torch::Tensor") ||
                             tm_source_has(source, "namespace at") ||
                             tm_source_has(source, "namespace torch")
                         ? TM_YES
                         : TM_NO;
  return file->has_aten;
}

static bool is_among(const TmStr *words, TmStr word) {
  TM_EACH(known, words)
    if (tm_str_equal(*known, word)) return true;
  return false;
}

static TmStr word_at_end(TmStr text) {
  size_t start = text.len;
  while (start && tm_is_word_byte(text.at[start - 1])) start--;
  return tm_str_from(text, start);
}

// The names that follow `Tensor`, or stand before the `=` of an `Input` or `Output`.
static void find_caffe2_names(File *file) {
  const char *text = file->source->text;
  for (const char *at = text; (at = tm_source_find(file->source, at, tm_str("Tensor")));) {
    while (tm_is_word_byte(*at)) at++;
    TmStr name = {at + strspn(at, " &*\r\n"), 0};
    while (tm_is_word_byte(name.at[name.len])) name.len++;
    if (name.len) arrput(file->caffe2_names, name);
  }
  for (const char *at = text; (at = tm_source_find(file->source, at, tm_str("put"))); at++) {
    if (at[3] != '(' && at[3] != '<') continue;
    const char *sign = at;
    while (sign > text && at - sign < LONGEST_ARGUMENTS && !strchr("=;(", *sign)) sign--;
    TmStr name = word_at_end(tm_text_before(file->source, sign - text));
    if (*sign == '=' && name.len) arrput(file->caffe2_names, name);
  }
}

static bool may_be_caffe2_tensor(File *file, TmStr before) {
  if (file->has_caffe2 == TM_MAYBE) {
    file->has_caffe2 = tm_source_has(file->source, "caffe2") ? TM_YES : TM_NO;
    if (file->has_caffe2) find_caffe2_names(file);
  }
  if (!file->has_caffe2) return false;
  TmStr object = tm_text_before(file->source, before.len - 1 - tm_str_ends(before, "->"));
  if (tm_str_ends(object, ")")) {
    const char *open = memrchr(object.at, '(', object.len);
    return open && tm_str_in(word_at_end((TmStr){object.at, open - object.at}), "Input Output");
  }
  TmStr name = word_at_end(object);
  return is_among(file->caffe2_names, name);
}

static bool may_be_inside(const TmYaml *calls, TmStr before) {
  size_t start = before.len;
  while (start && before.len - start < LONGEST_ARGUMENTS && before.at[start - 1] != ';') start--;
  TM_EACH_TEXT(call, calls) {
    if (memmem(before.at + start, before.len - start, call->text, strcspn(call->text, "*")))
      return true;
  }
  return false;
}

static void note_names(File *file, const char *at, const char *end) {
  for (; at < end; at++) {
    TmStr word = tm_leading_word(at);
    if (word.len || *at == '*') arrput(file->imported, word);
    at += word.len - (word.len > 0);
  }
}

// The words of a Python file's imports. A star is an empty word.
static void find_imported(File *file) {
  const TmSource *source = file->source;
  const char *text = source->text;
  arrput(file->imported, tm_str("import"));
  for (const char *at = text; (at = tm_source_find(source, at, tm_str("import"))); at++) {
    if (tm_is_word_byte(at[6]) || (at > text + 3 && tm_is_word_byte(at[-1]))) continue;
    const char *end = at + strcspn(at, "\r\n#"), *rest = tm_text_after(source, at + 6 - text);
    if (*rest == '(' || end[-1] == '\\') end = text + tm_python_line(source, at - text).end;
    note_names(file, at + 6, end);
    at = end - 1;
  }
}

// `word = ...` at the start of a line may be an alias.
static bool is_assigned(const TmSource *source, TmStr word) {
  for (const char *at = source->text; (at = tm_source_find(source, at, word)); at += word.len)
    if ((at == source->text + tm_source_begin(source) || at[-1] == '\n' || at[-1] == '\r') &&
        at[word.len + strspn(at + word.len, " \t")] == '=')
      return true;
  return false;
}

static bool is_imported(File *file, TmStr word) {
  if (is_among(file->plain, word)) return false;
  if (!file->imported) find_imported(file);
  if (is_among(file->imported, word)) return true;
  bool is_alias = word.len && is_assigned(file->source, word);
  if (is_alias)
    arrput(file->imported, word);
  else
    arrput(file->plain, word);
  return is_alias;
}

// Words such as `range` and `normal` are in every file, but seldom as PyTorch's.
static bool may_be_python_name(File *file, const TmPattern *pattern, TmSpan span) {
  if (!pattern->qualifier.len) return true;
  TmStr before = tm_text_before(file->source, span.start);
  TmStr owner = tm_str_ends(before, ".") ? word_at_end(tm_text_before(file->source, before.len - 1))
                                         : tm_str(""),
        wanted = word_at_end((TmStr){pattern->qualifier.at, pattern->qualifier.len - 1});
  // A comment above may end in a full stop.
  bool is_member = owner.len && before.len == span.start;
  if (tm_str_equal(owner, wanted) || (owner.len && is_imported(file, owner))) return true;
  return !is_member &&
         (is_imported(file, tm_source_text(file->source, span)) || is_imported(file, tm_str("")));
}

// A comment next to the name may hide anything, so a `/` passes.
static bool is_in_context(File *file, const TmPattern *pattern, TmSpan span) {
  const TmEntry *entry = pattern->entry;
  if (entry->subject == TM_SUBJECT_INCLUDE)
    return span.start && strchr("<\"", file->source->text[span.start - 1]);
  if (entry->language == TM_PYTHON && entry->subject != TM_SUBJECT_METHOD)
    return may_be_python_name(file, pattern, span);
  TmStr before = tm_text_before(file->source, span.start);
  if (entry->subject == TM_SUBJECT_SYMBOL)
    return !pattern->qualifier.len || tm_str_ends(before, "::");
  const char *after = tm_text_after(file->source, span.end);
  if (*after != '/' && (*after == '(' ? entry->type_arguments > 1 && !(entry->type_arguments & 1)
                                      : *after != '<' || entry->type_arguments == 1))
    return false;
  if (entry->arguments == 1 && *after == '(' &&
      !strchr(")/#", *tm_text_after(file->source, after + 1 - file->source->text)))
    return false;
  if (entry->subject == TM_SUBJECT_CALL) return true;
  if (tm_str_ends(before, "template")) before = tm_text_before(file->source, before.len - 8);
  if (!tm_str_ends(before, ".") && !tm_str_ends(before, "->")) return tm_str_ends(before, "/");
  if (pattern->qualifier.len && !tm_str_ends(tm_text_before(file->source, before.len - 1), ")"))
    return false;
  if (entry->inside && !may_be_inside(entry->inside, before)) return false;
  return entry->receiver == TM_RECEIVER_CAFFE2_TENSOR ? may_be_caffe2_tensor(file, before)
                                                      : !entry->receiver || has_aten(file);
}

static bool may_match(File *file, const TmTable *table, TmSpan span) {
  TmStr word = tm_source_text(file->source, span);
  TM_EACH(pattern, tm_patterns_for(table, word)) {
    const TmEntry *entry = pattern->entry;
    if (!tm_fits(word, pattern->word, pattern->is_prefix) ||
        entry->language != file->source->language || !is_in_context(file, pattern, span))
      continue;
    if (!file->release) file->release = tm_target_release(file->settings, file->source);
    if (tm_entry_holds(entry, file->release)) return true;
  }
  return false;
}

void tm_table_sift(TmSieve sieve) {
  const TmTable *table = sieve.rule->table(sieve.rule);
  File file = {sieve.settings, sieve.source, 0, TM_MAYBE, TM_MAYBE, NULL, NULL, NULL};
  TM_EACH(hit, sieve.hits)
    if (hit->tags & sieve.bit && !tm_deadline_passed() && !may_match(&file, table, hit->span))
      hit->tags &= ~sieve.bit;
  arrfree(file.caffe2_names);
  arrfree(file.imported);
  arrfree(file.plain);
}
