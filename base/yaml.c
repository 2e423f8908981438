#include "base/yaml.h"

#include "base/files.h"

#include <errno.h>
#include <yaml.h>

// Aliases can make a short file stand for an endless or enormous tree.
enum { DEEPEST = 32, MOST_NODES = 1 << 20 };

typedef struct {
  TmArena *arena;
  yaml_document_t document;
  size_t nodes;
  TmError *err;
} Reader;

bool tm_yaml_blame(const TmYaml *node, TmError *err) {
  TmError cause = *err;
  return tm_fail(err, "%s:%u: %s", node->path, node->line, cause.message);
}

static bool refuse(const Reader *reader, const TmYaml *node, const char *cause) {
  return tm_fail(reader->err, "%s:%u: %s", node->path, node->line, cause);
}

static bool convert(Reader *reader, const yaml_node_t *from, TmYaml *to, int depth);

static bool convert_entry(Reader *reader, yaml_node_pair_t pair, TmYaml *map, TmYaml *entry,
                          int depth) {
  const yaml_node_t *key = yaml_document_get_node(&reader->document, pair.key);
  *entry = (TmYaml){.path = map->path, .line = key->start_mark.line + 1};
  if (key->type != YAML_SCALAR_NODE) return refuse(reader, entry, "a key must be plain text");
  entry->key = tm_arena_copy(reader->arena, key->data.scalar.value, key->data.scalar.length);
  for (const TmYaml *earlier = map->items; earlier < entry; earlier++)
    if (strcmp(earlier->key, entry->key) == 0)
      return refuse(reader, entry, tm_format(reader->arena, "`%s` is given twice", entry->key));
  return convert(reader, yaml_document_get_node(&reader->document, pair.value), entry, depth);
}

static bool convert(Reader *reader, const yaml_node_t *from, TmYaml *to, int depth) {
  if (!to->key) to->line = from->start_mark.line + 1;
  if (depth > DEEPEST || ++reader->nodes > MOST_NODES)
    return refuse(reader, to, "the document is nested too deeply or is too large");
  if (from->type == YAML_SCALAR_NODE) {
    to->text = tm_arena_copy(reader->arena, from->data.scalar.value, from->data.scalar.length);
    return true;
  }
  bool is_map = from->type == YAML_MAPPING_NODE;
  to->kind = is_map ? TM_YAML_MAP : TM_YAML_LIST;
  to->text = "";
  to->count = is_map ? from->data.mapping.pairs.top - from->data.mapping.pairs.start
                     : from->data.sequence.items.top - from->data.sequence.items.start;
  to->items = tm_arena_alloc(reader->arena, to->count * sizeof *to);
  bool ok = true;
  for (size_t i = 0; ok && i < to->count; i++) {
    TmYaml *item = &to->items[i];
    item->path = to->path;
    ok =
        is_map
            ? convert_entry(reader, from->data.mapping.pairs.start[i], to, item, depth + 1)
            : convert(reader,
                      yaml_document_get_node(&reader->document, from->data.sequence.items.start[i]),
                      item, depth + 1);
  }
  return ok;
}

// Fills `root` from the parser's next document, if there is one.
static bool load(Reader *reader, yaml_parser_t *parser, TmYaml *root) {
  if (!yaml_parser_load(parser, &reader->document)) {
    root->line = parser->problem_mark.line + 1;
    return refuse(reader, root,
                  tm_format(reader->arena, "invalid YAML: %s",
                            parser->problem ? parser->problem : "out of memory"));
  }
  const yaml_node_t *node = yaml_document_get_root_node(&reader->document);
  bool is_empty = !node || (node->type == YAML_SCALAR_NODE && !node->data.scalar.length);
  bool ok = is_empty || convert(reader, node, root, 0);
  yaml_document_delete(&reader->document);
  return ok;
}

const TmYaml *tm_yaml_parse(TmArena *arena, const char *path, TmStr text, TmError *err) {
  Reader reader = {.arena = arena, .err = err};
  TmYaml *root = TM_NEW(arena, TmYaml), next = {.path = tm_copy(arena, tm_str(path))};
  *root = (TmYaml){.path = next.path, .line = 1};
  yaml_parser_t parser;
  yaml_parser_initialize(&parser);
  yaml_parser_set_input_string(&parser, (const unsigned char *)text.at, text.len);
  bool ok = load(&reader, &parser, root) && load(&reader, &parser, &next) &&
            (!next.text || refuse(&reader, &next, "the file must hold one YAML document"));
  yaml_parser_delete(&parser);
  if (!root->text) root->kind = TM_YAML_MAP, root->text = "";
  return ok ? root : NULL;
}

const TmYaml *tm_yaml_read(TmArena *arena, const char *path, TmError *err) {
  char *text = NULL;
  const TmYaml *root = NULL;
  if (tm_read_file(path, &text))
    root = tm_yaml_parse(arena, path, tm_buffer_str(text), err);
  else
    tm_fail(err, "cannot read %s: %s", path, strerror(errno));
  arrfree(text);
  return root;
}
