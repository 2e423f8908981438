#include "analyzer/meaning/names.h"

enum { LONGEST_ALIAS_CHAIN = 8 };

static bool is_assigned(const TmAlias *alias) { return alias->statement[1].symbol == '='; }

// Replaces the first part of a qualified name by what it is an alias of.
static const char *expand(TmAnalysis *analysis, const TmOutline *outline, const char *name,
                          uint32_t offset) {
  bool is_python = outline->language == TM_PYTHON;
  for (int step = 0; step < LONGEST_ALIAS_CHAIN; step++) {
    size_t len = strcspn(name, is_python ? "." : ":");
    const TmAlias *alias = tm_alias_at(outline, (TmStr){name, len}, offset);
    if (!alias) break;
    name =
        name[len] ? tm_format(&analysis->arena, "%s%s", alias->target, name + len) : alias->target;
    if (is_python && !is_assigned(alias)) break;
  }
  return name;
}

// A module's own assignments are aliases, which the outline has read.
static bool is_local(const TmUnit *unit, const TmNode *name) {
  const TmNode *declaration = name->variable ? name->variable->declaration : NULL;
  return declaration &&
         (unit->kind != TM_UNIT_STATEMENTS || tm_enclosing(declaration, TM_FUNCTION)->parent ||
          !tm_alias_at(unit->outline, name->name, name->span.start));
}

static const char *python_name(TmAnalysis *analysis, const TmUnit *unit, const TmNode *node,
                               int steps) {
  node = tm_definition(node);
  if (node->kind == TM_MEMBER && steps) {
    const char *object = python_name(analysis, unit, node + 1, steps - 1);
    return object ? tm_format(&analysis->arena, "%s.%.*s", object, TM_FMT(node->name)) : NULL;
  }
  if (node->kind != TM_NAME || is_local(unit, node)) return NULL;
  return expand(analysis, unit->outline, tm_copy(&analysis->arena, node->name), node->span.start);
}

const char *tm_python_name(TmAnalysis *analysis, const TmUnit *unit, const TmNode *node) {
  return python_name(analysis, unit, node, LONGEST_ALIAS_CHAIN);
}

static bool is_bound_in(const TmUnit *unit, TmStr name) {
  TmAnswer *answer = tm_memo(unit->outline->memo, __func__, unit->model, name);
  if (answer->is_known) return answer->yes;
  bool is_bound = false;
  TM_EACH_NODE(node, unit->model->root)
    is_bound |=
        node->variable && node->variable->declaration && tm_str_equal(node->variable->name, name);
  return tm_remember(answer, is_bound);
}

// The first import of `torch` under each name, up to a NULL.
static const TmAlias *const *torch_imports(const TmOutline *outline) {
  TmAnswer *answer = tm_memo(outline->memo, __func__, NULL, (TmStr){0});
  if (answer->found) return answer->found;
  const TmAlias **imports = NULL;
  TM_EACH(alias, outline->aliases) {
    if (strcmp(alias->target, "torch") != 0 || tm_str_is(alias->name, "*")) continue;
    TmAnswer *seen = tm_memo(outline->memo, __func__, outline, alias->name);
    if (!seen->is_known) arrput(imports, alias);
    seen->is_known = true;
  }
  arrput(imports, NULL);
  answer->found = tm_arena_copy(&outline->memo->arena, imports, arrlenu(imports) * sizeof *imports);
  arrfree(imports);
  return answer->found;
}

TmStr tm_torch_module_name(const TmUnit *unit, const TmNode *node) {
  for (const TmAlias *const *each = torch_imports(unit->outline); *each; each++) {
    const TmAlias *alias = tm_alias_at(unit->outline, (*each)->name, node->span.start);
    if (alias && strcmp(alias->target, "torch") == 0 && !is_bound_in(unit, alias->name) &&
        (alias->statement->indent == 1 || alias->statement->span.start < node->span.start))
      return alias->name;
  }
  return (TmStr){0};
}

static bool is_torch_package(const char *name) {
  return tm_str_starts(tm_str(name), "torch") && (!name[5] || name[5] == '.');
}

static bool names_torch(const TmOutline *outline) {
  const TmSource *source = outline->source;
  if (outline->language == TM_PYTHON) {
    TM_EACH(alias, outline->aliases)
      if (is_torch_package(alias->target)) return true;
    return outline->language != source->language;
  }
  TM_EACH(include, outline->tokens.includes)
    if (tm_str_hints(tm_source_text(source, *include), "torch/ aten/ c10/ caffe2/")) return true;
  for (const TmToken *token = outline->tokens.code + 1; token->kind; token++)
    if ((token[1].symbol == TM_SYMBOL_SCOPE || tm_token_is(source, token - 1, "namespace")) &&
        tm_token_in(source, token, "at torch c10 caffe2"))
      return true;
  return false;
}

bool tm_uses_torch(const TmOutline *outline) {
  TmAnswer *answer = tm_memo(outline->memo, __func__, NULL, (TmStr){0});
  return answer->is_known ? answer->yes : tm_remember(answer, names_torch(outline));
}

// Whether the name is imported from several places, as in a fallback for a missing package.
static bool has_rival_imports(const TmOutline *outline, const TmNode *name, bool *any_is_torch) {
  const TmAliasGroup *group = tm_aliases_at(outline, name->name, name->span.start);
  if (!group || group->count == 1) return false;
  TmAnswer *answer = tm_memo(outline->memo, __func__, group, (TmStr){0});
  for (size_t i = 0; !answer->is_known && i < group->count; i++) {
    answer->yes |= strcmp(group->aliases[i]->target, group->aliases[0]->target) != 0;
    if (is_torch_package(group->aliases[i]->target)) answer->found = group->aliases[i];
  }
  answer->is_known = true;
  *any_is_torch = answer->found;
  return answer->yes;
}

// For a bare name that no import spells out. Python has star imports only outside functions.
static TmCertainty star_import_gives_torch(TmOutline *outline, const TmNode *call) {
  const TmAliasGroup *stars = tm_aliases_at(outline, tm_str("*"), call->span.start);
  if (!stars || tm_alias_at(outline, call->name, call->span.start)) return TM_NO;
  TmUnit **own = tm_units_named(outline, call->name);
  TM_EACH(unit, own)
    if (!(*unit)->owner.len) return TM_NO;
  TmCertainty result = TM_YES;
  for (size_t i = stars->count; i--; result = TM_MAYBE) {
    TmStr target = tm_str(stars->aliases[i]->target);
    if (tm_str_is(target, "torch")) return result;
    if (tm_str_in(target, "numpy jax.numpy cupy pylab")) break;
  }
  return TM_NO;
}

static TmCallee python_callee(TmAnalysis *analysis, const TmUnit *unit, const TmNode *call) {
  const char *full = tm_python_name(analysis, unit, call + 1);
  if (!full) return (TmCallee){TM_NO, call->name, false};
  TmCallee callee = {TM_NO, tm_str_last_part(tm_str(full), "."), false};
  TmStr package = {full, callee.name.at - full};
  if (!package.len)
    callee.is_torch = star_import_gives_torch(unit->outline, call);
  else if (tm_str_in(package, "torch. torch._C._VariableFunctions. torch._VF."))
    callee.is_torch = TM_YES;

  const TmNode *root = call + 1;
  while (root->kind == TM_MEMBER) root++;
  bool any_is_torch = false;
  if (root - call <= 2 && has_rival_imports(unit->outline, root, &any_is_torch))
    callee.is_torch = any_is_torch ? TM_MAYBE : TM_NO;
  return callee;
}

bool tm_is_inside_space(const char *space, const char *outer) {
  size_t len = strlen(outer);
  return strncmp(space, outer, len) == 0 && (!space[len] || space[len] == ':');
}

bool tm_sees_space(const TmUnit *unit, uint32_t offset, const char *space) {
  return tm_has_star(unit->outline, space, offset) || tm_is_inside_space(unit->space, space);
}

static const char *without_spaces(TmArena *arena, TmStr name) {
  char *copy = tm_copy(arena, name), *end = copy;
  for (const char *at = copy; *at; at++)
    if (*at != ' ') *end++ = *at;
  *end = 0;
  return copy + strspn(copy, ":");
}

static TmCallee cpp_callee(TmAnalysis *analysis, const TmUnit *unit, const TmNode *call) {
  TmCallee callee = {TM_NO, call->name, false};
  uint32_t offset = call->span.start;
  if (call[1].kind != TM_NAME || (call[1].variable && call[1].variable->declaration)) return callee;
  const char *space = without_spaces(&analysis->arena, call->scope);
  const TmAlias *using = *space ? NULL : tm_alias_at(unit->outline, call->name, offset);
  if (using && strchr(using->target, ':'))
    space = tm_copy(&analysis->arena,
                    (TmStr){using->target, strrchr(using->target, ':') - using->target - 1});
  if (!*space) {
    callee.is_torch = TM_MAYBE;
    return callee;
  }
  space = expand(analysis, unit->outline, space, offset);
  if (strcmp(space, "native") == 0 && tm_sees_space(unit, offset, "at")) space = "at::native";
  callee.is_torch = tm_is_torch_space(tm_str(space)) ? TM_YES : TM_NO;
  callee.is_native = !using && strcmp(space, "at::native") == 0;
  return callee;
}

TmCallee tm_spelled_callee(TmAnalysis *analysis, const TmUnit *unit, const TmNode *call) {
  return (unit->outline->language == TM_PYTHON ? python_callee : cpp_callee)(analysis, unit, call);
}
