#include "rules/stable/schema.h"

static size_t length_before(TmStr text, const char *stops) {
  size_t length = 0;
  for (int depth = 0; length < text.len && (depth || !strchr(stops, text.at[length])); length++)
    depth += !!strchr("([", text.at[length]) - !!strchr(")]", text.at[length]);
  return length;
}

TmSchema tm_schema_in(TmArena *arena, const TmUnit *unit, const TmToken *open) {
  TmPhrase item = tm_item(unit, open, 0);
  if (item.first && item.first->kind == TM_TOKEN_WORD && item.first[1].symbol == '(')
    item = tm_item(unit, item.first + 1, 0); // TORCH_SELECTIVE_SCHEMA(...)
  const char *joined = "";
  for (const TmToken *token = item.first; token != item.end; token++) {
    TmStr text = tm_token_text(unit->outline->source, token);
    if (*text.at != '"' || text.len < 2) return (TmSchema){0};
    joined = tm_format(arena, "%s%.*s", joined, (int)text.len - 2, text.at + 1);
  }
  if (!*joined) return (TmSchema){0};
  TmStr head = {joined, strcspn(joined, "( ")};
  TmSchema schema = {tm_str_last_part(head, ":"), .place.span = tm_phrase_span(item)};
  const char *arguments = strchr(joined, '(');
  if (arguments)
    schema.arguments = (TmStr){arguments + 1, length_before(tm_str(arguments + 1), ")")};
  return schema;
}

bool tm_next_schema_type(TmStr *arguments, TmStr *type) {
  while (arguments->len && strchr(" ,*", *arguments->at)) *arguments = tm_str_from(*arguments, 1);
  *type = (TmStr){arguments->at, length_before(*arguments, " ,")};
  *arguments = tm_str_from(*arguments, length_before(*arguments, ","));
  return type->len;
}

const char *tm_wide_type_for(TmStr type) {
  if (tm_str_has_word(type, tm_str("float"))) return "double";
  for (TmStr rest = tm_str("int short int8_t int16_t int32_t uint8_t uint16_t uint32_t"), word;
       tm_str_split(&rest, ' ', &word);)
    if (tm_str_has_word(type, word) && !tm_str_has_word(type, tm_str("long"))) return "int64_t";
  return NULL;
}

static void read_module(TmSchemas *schemas, const TmModule *module) {
  TmAnswer *read = tm_memo(&schemas->read, __func__, NULL, tm_str(module->path));
  if (read->is_known) return;
  tm_remember(read, true);
  tm_consult(module);
  if (!tm_source_has(module->source, ".def(")) return;
  TmOutline *outline = tm_outline_of_file(module->source);
  TM_EACH(unit, outline->units)
    for (const TmToken *token = unit->first; token + 1 < unit->end; token++) {
      if (token[1].symbol != '(' || !tm_token_is(module->source, token, "def")) continue;
      TmSchema schema = tm_schema_in(&schemas->arena, unit, token + 1);
      schema.place.module = module;
      if (schema.arguments.at) arrput(schemas->schemas, schema);
    }
  tm_outline_free(outline);
}

const TmSchema *tm_schema_named(TmSchemas *schemas, TmStr name) {
  read_module(schemas, schemas->view->module);
  TmModules holders =
      tm_modules_with(schemas->view, (TmStr){name.at, length_before(name, ".")}, TM_CPP);
  TM_EACH_IN(holder, holders) read_module(schemas, *holder);
  const TmSchema *found = NULL;
  TM_EACH(schema, schemas->schemas) {
    if (!tm_str_equal(schema->name, name)) continue;
    if (schema->place.module == schemas->view->module) return schema;
    if (found && !tm_str_equal(found->arguments, schema->arguments)) return NULL;
    found = schema;
  }
  return found;
}

void tm_schemas_free(TmSchemas *schemas) {
  arrfree(schemas->schemas);
  tm_memo_free(&schemas->read);
  tm_arena_free(&schemas->arena);
}
