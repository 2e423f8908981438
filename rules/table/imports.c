// Python's imports: those that a new name needs, and those of names that are gone.
#include "analyzer/meaning/names.h"
#include "rules/table/match.h"

static const TmSource *source_of(const TmLint *lint) { return lint->unit->outline->source; }

bool tm_is_local_name(const TmLint *lint, TmStr name) {
  const TmNode *root = lint->unit->kind == TM_UNIT_FUNCTION ? tm_model(lint->unit)->root : NULL;
  if (!root) return false;
  TmAnswer *answer = tm_memo(lint->unit->outline->memo, __func__, root, name);
  if (answer->is_known) return answer->yes;
  bool is_local = false;
  TM_EACH_NODE(node, root)
    is_local |=
        node->variable && node->variable->declaration && tm_str_equal(node->variable->name, name);
  return tm_remember(answer, is_local);
}

bool tm_is_bound_twice(const TmLint *lint, const TmAlias *alias, uint32_t offset) {
  TmOutline *outline = lint->unit->outline;
  const TmAliasGroup *group = tm_aliases_at(outline, alias->name, offset);
  TmAnswer *answer = tm_memo(outline->memo, __func__, group, (TmStr){0});
  if (answer->is_known) return answer->yes;
  size_t others = 0, assigned = 0;
  for (size_t i = 0; i < group->count; i++) {
    others += strcmp(group->aliases[i]->target, alias->target) != 0;
    assigned += group->aliases[i]->statement[1].symbol == '=';
  }
  TM_EACH(unit, tm_units_named(outline, alias->name)) others += !(*unit)->owner.len;
  const TmNode *root = tm_model(&outline->module)->root;
  if (root)
    TM_EACH_NODE(node, root) {
      if (node->variable && node->variable->declaration == node &&
          tm_str_equal(node->name, alias->name) && !tm_enclosing(node, TM_FUNCTION)->parent)
        others += node->variable->bindings > assigned;
    }
  return tm_remember(answer, others);
}

// Whether a variable or a definition may hide an import or a builtin. Outside functions, those of
// lambdas, comprehensions and classes count too.
static bool may_be_hidden(const TmLint *lint, TmStr name) {
  TmOutline *outline = lint->unit->outline;
  if (tm_is_local_name(lint, name)) return true;
  TmAnswer *answer = tm_memo(outline->memo, __func__, NULL, name);
  if (answer->is_known) return answer->yes;
  bool is_bound = false;
  TM_EACH(unit, tm_units_named(outline, name)) is_bound |= !(*unit)->owner.len;
  const TmNode *root = tm_model(&outline->module)->root;
  if (root)
    TM_EACH_NODE(node, root)
      is_bound |=
          node->variable && node->variable->declaration && tm_str_equal(node->variable->name, name);
  return tm_remember(answer, is_bound);
}

void tm_check_builtin(TmLint *lint, const TmMatch *match, TmStr name, TmFix *fix) {
  if (may_be_hidden(lint, name) ||
      tm_alias_at(lint->unit->outline, name, match->name.first->span.start))
    tm_withhold(fix, TM_FIX_NONE, TM_TEXT(lint, "the file has its own `%.*s`", TM_FMT(name)));
}

// Whether an import has run wherever the one of the old name, which may be NULL, is used.
static bool has_run(const TmToken *import, const TmToken *old, const TmToken *use) {
  if (import->indent == 1) return import < use;
  if (!old || !import->indent || import->indent != old->indent) return false;
  while (import < old && (!import->indent || import->indent == old->indent)) import++;
  return import == old;
}

// The name under an import that is there already, or NULL.
static const char *imported_spelling(TmLint *lint, const char *name, const TmToken *use,
                                     const TmToken *old) {
  const TmOutline *outline = lint->unit->outline;
  const TmAlias *best = NULL;
  TM_EACH(alias, outline->aliases) {
    size_t len = strlen(alias->target);
    if (strncmp(name, alias->target, len) != 0 || (name[len] && name[len] != '.') ||
        (best && len <= strlen(best->target)) || !tm_span_has(alias->scope, use->span.start))
      continue;
    if ((alias->statement == old &&
         tm_str_equal(tm_token_text(outline->source, use), alias->name)) ||
        (has_run(alias->statement, old, use) && !may_be_hidden(lint, alias->name) &&
         !tm_is_bound_twice(lint, alias, use->span.start)))
      best = alias;
  }
  return best ? TM_TEXT(lint, "%.*s%s", TM_FMT(best->name), name + strlen(best->target)) : NULL;
}

static size_t count_uses(const TmLint *lint, TmStr name) {
  size_t count = 0;
  for (const TmToken *token = lint->unit->outline->tokens.code + 1; token->kind; token++)
    count += token->symbol == TM_SYMBOL_F_STRING
                 ? tm_str_has_word(tm_token_text(source_of(lint), token), name)
                 : token[-1].symbol != '.' && !tm_token_is(source_of(lint), token - 1, "from") &&
                       tm_str_equal(tm_token_text(source_of(lint), token), name);
  return count;
}

// A statement goes before another, which may follow a colon or a semicolon.
static void insert_statement(TmLint *lint, const TmToken *before, const char *text, TmFix *fix) {
  uint32_t place = before->span.start;
  if (before->indent)
    tm_edit_insert_line(tm_editor(lint, fix), place, text);
  else
    tm_edit_replace(tm_editor(lint, fix), (TmSpan){place, place}, TM_TEXT(lint, "%s; ", text));
}

const char *tm_python_spelling(TmLint *lint, const TmMatch *match, const char *name, bool is_bare,
                               TmFix *fix) {
  const TmToken *first = match->name.first;
  const TmAlias *old =
      tm_alias_at(lint->unit->outline, tm_token_text(source_of(lint), first), first->span.start);
  const TmToken *statement = match->import ? match->import : old ? old->statement : NULL;
  const char *spelling = imported_spelling(lint, name, first, statement), *dot = strrchr(name, '.');
  if (spelling || !dot) return spelling ? spelling : name;
  if (!statement) {
    tm_withhold(fix, TM_FIX_UNSAFE, TM_TEXT(lint, "`%s` may not be imported here", name));
    return name;
  }
  // The old import would hide a new one of the same name.
  is_bare = is_bare && !tm_token_is(source_of(lint), first, dot + 1);
  TmStr root = tm_leading_word(name);
  // PyTorch imports its own packages.
  int package =
      (int)(!is_bare && tm_str_is(root, "torch") && !lint->rule->is_users ? root.len
                                                                          : (size_t)(dot - name));
  if (count_uses(lint, is_bare ? tm_str(dot + 1) : root))
    tm_withhold(fix, TM_FIX_UNSAFE, "the new import would take a name that the file uses");
  insert_statement(lint, statement,
                   is_bare ? TM_TEXT(lint, "from %.*s import %s", package, name, dot + 1)
                           : TM_TEXT(lint, "import %.*s", package, name),
                   fix);
  return is_bare ? dot + 1 : name;
}

static bool starts_statement(const TmToken *token) {
  return token->indent || tm_token_among(token - 1, ";:");
}

const TmToken *tm_import_around(const TmLint *lint, const TmToken *token) {
  while (!starts_statement(token) && token > lint->unit->first) token--;
  return tm_token_in(source_of(lint), token, "import from") ? token : NULL;
}

// The `import` of `from a.b import c`, or the statement itself.
static const TmToken *keyword_of(const TmLint *lint, const TmToken *token) {
  while (token->kind && !tm_token_is(source_of(lint), token, "import")) token++;
  return token;
}

const char *tm_imported_name(TmLint *lint, const TmToken *statement, const TmToken *word) {
  const TmToken *keyword = keyword_of(lint, statement), *first = word;
  if (tm_token_is(source_of(lint), word - 1, "as")) return NULL;
  while (first[-1].symbol == '.') first -= 2;
  if (first <= statement) return NULL; // it is relative
  TmStr name = tm_phrase_text(lint->unit, (TmPhrase){first, word + 1}),
        package = tm_phrase_text(lint->unit,
                                 (TmPhrase){statement + 1, word > keyword ? keyword : statement});
  return tm_format(&lint->analysis.arena, "%.*s%s%.*s", TM_FMT(package), package.len ? "." : "",
                   TM_FMT(name));
}

// A statement that gives `bound` the meaning that the entry writes.
static const char *rebinding(TmLint *lint, const TmMatch *match, TmStr bound, TmFix *fix) {
  const char *code = match->pattern->entry->written, *dot = strrchr(code, '.');
  if (!dot || strpbrk(code, "( "))
    return TM_TEXT(lint, "%.*s = %s", TM_FMT(bound), tm_symbol_code(lint, match, fix));
  const char *import = TM_TEXT(lint, "from %.*s import %s", (int)(dot - code), code, dot + 1);
  return tm_str_is(bound, dot + 1) ? import : TM_TEXT(lint, "%s as %.*s", import, TM_FMT(bound));
}

void tm_rewrite_import(TmLint *lint, const TmMatch *match, TmFix *fix) {
  const TmToken *statement = match->import, *keyword = keyword_of(lint, statement),
                *word = match->name.first, *end = word + 1, *last = keyword;
  if (keyword == statement || word < keyword) return;
  end += tm_token_is(source_of(lint), end, "as") && end[1].kind ? 2 : 0;
  TmStr bound = tm_token_text(source_of(lint), end - 1);
  while (last[1].kind && !last[1].indent && last[1].symbol != ';') last++;
  const char *instead = match->pattern->entry->written ? rebinding(lint, match, bound, fix) : NULL;
  if (!instead && count_uses(lint, bound) > 1) {
    tm_withhold(fix, TM_FIX_NONE, "the name is still used");
    return;
  }
  if (!instead) tm_withhold(fix, TM_FIX_UNSAFE, "another module may import the name from this one");

  TmEditor editor = tm_editor(lint, fix);
  TmSpan whole = {statement->span.start, last->span.end};
  bool has_next = end <= last && end->symbol == ',' && end[1].kind == TM_TOKEN_WORD;
  if (has_next || word[-1].symbol == ',') {
    tm_edit_remove_items(editor, (TmPhrase){word, end});
    uint32_t removal = arrlast(fix->edits).span.start;
    if (instead) insert_statement(lint, statement, instead, fix);
    // Two names that went in one pass could leave the list empty, so these fixes overlap.
    TmSpan before = {keyword->span.start, removal};
    tm_edit_replace(editor, before, tm_copy(editor.arena, tm_source_text(source_of(lint), before)));
  } else if (instead) {
    tm_edit_replace(editor, whole, instead);
  } else {
    tm_edit_delete_python_statement(editor, (TmPhrase){statement, last + 1});
  }
}
