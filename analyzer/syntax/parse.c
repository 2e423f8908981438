// Runs tree-sitter on a unit's rendering and turns the tree into a model.
#include "analyzer/syntax/lower.h"
#include "analyzer/syntax/parse_memory.h"
#include "analyzer/syntax/render.h"
#include "base/deadline.h"

#include <pthread.h>
#include <tree_sitter/api.h>

const TSLanguage *tree_sitter_cuda(void);
const TSLanguage *tree_sitter_python(void);

enum { MOST_SYMBOLS = 1024, ERROR_FORM = 1, PARSE_BYTES = 64 << 20, PARSE_BYTES_PER_BYTE = 500 };

typedef struct {
  const TSLanguage *(*language)(void);
  const TmGrammar *grammar;
  uint16_t form_of[MOST_SYMBOLS];
  TmWordSet *keywords;
} Dialect;

// Filled once, then only read.
static Dialect cpp = {tree_sitter_cuda, &tm_grammar_cpp, {0}, NULL},
               python = {tree_sitter_python, &tm_grammar_python, {0}, NULL};
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void map_symbols(Dialect *dialect) {
  dialect->keywords = tm_word_set_new();
  for (uint32_t symbol = 0; symbol < ts_language_symbol_count(dialect->language()); symbol++)
    if (ts_language_symbol_type(dialect->language(), symbol) == TSSymbolTypeAnonymous)
      tm_word_set_add(dialect->keywords,
                      tm_str(ts_language_symbol_name(dialect->language(), symbol)), 1);
  // The grammars give these nodes of their own, or need them after `unsigned`.
  for (TmStr rest = tm_str("true false True False None auto int char double "), word;
       tm_str_split(&rest, ' ', &word);)
    tm_word_set_add(dialect->keywords, word, 1);
  for (size_t form = ERROR_FORM + 1; form < dialect->grammar->count; form++) {
    const char *name = dialect->grammar->forms[form].symbol;
    dialect->form_of[ts_language_symbol_for_name(dialect->language(), name, strlen(name), true)] =
        form;
  }
}

static void set_up(void) {
  map_symbols(&cpp);
  map_symbols(&python);
  tm_parse_memory_install();
}

static bool is_past_a_limit(TSParseState *state) {
  return tm_parse_memory_held() > *(size_t *)state->payload || tm_deadline_passed();
}

static const char *read_text(void *payload, uint32_t offset, TSPoint point, uint32_t *length) {
  (void)point;
  TmStr *text = payload;
  *length = offset < text->len ? text->len - offset : 0;
  return *length ? text->at + offset : "";
}

static TSTree *parse(const Dialect *dialect, TmStr text) {
  TSParser *parser = ts_parser_new();
  ts_parser_set_language(parser, dialect->language());
  size_t most_bytes = PARSE_BYTES + PARSE_BYTES_PER_BYTE * text.len;
  bool has_own_deadline = tm_deadline_start(TM_SECONDS_FOR_A_FILE);
  TSTree *tree = ts_parser_parse_with_options(
      parser, NULL, (TSInput){&text, read_text, TSInputEncodingUTF8, NULL},
      (TSParseOptions){&most_bytes, is_past_a_limit});
  if (has_own_deadline) tm_deadline_stop();
  ts_parser_delete(parser);
  return tree;
}

// What tree-sitter reads: the rendering with each chain cut to one letter. It then has few bytes
// and tokens to scan and no `<` to wonder about.
typedef struct {
  char *text;       // a buffer
  uint32_t *origin; // for each byte and the end, an offset in the rendering
} Skeleton;

static Skeleton shorten_names(const TmRendering *rendering) {
  Skeleton skeleton = {0};
  size_t size = arrlenu(rendering->text), len = 0;
  arrsetlen(skeleton.text, size + arrlenu(rendering->names) + 1);
  arrsetlen(skeleton.origin, arrlenu(skeleton.text));
  const TmSpan *name = rendering->names, *end = name ? name + arrlen(name) : NULL;
  for (uint32_t at = 0; at < size; len++) {
    bool is_name = name != end && name->start == at;
    skeleton.origin[len] = at;
    skeleton.text[len] = is_name ? 'z' : rendering->text[at];
    at = is_name ? name++->end : at + 1;
    if (!is_name || at == size || !tm_is_word_byte(rendering->text[at])) continue;
    // As in `f(x)if`, the chain ended with a bracket.
    skeleton.origin[++len] = at;
    skeleton.text[len] = ' ';
  }
  skeleton.origin[len] = size;
  arrsetlen(skeleton.text, len);
  return skeleton;
}

// Copies the named nodes in order, and lists where errors start. Returns NULL if they nest past the
// limit.
static TmSyntax *flatten(const Dialect *dialect, TSTree *tree, const uint32_t *origin,
                         uint32_t **errors) {
  TmSyntax *flat = NULL;
  uint32_t open[TM_MAX_DEPTH], depth = 0;
  TSTreeCursor cursor = ts_tree_cursor_new(ts_tree_root_node(tree));
  bool has_errors = ts_node_has_error(ts_tree_root_node(tree));
  do {
    TSNode node = ts_tree_cursor_current_node(&cursor);
    if (has_errors && (ts_node_is_error(node) || ts_node_is_missing(node)))
      arrput(*errors, origin[ts_node_start_byte(node)]);
    if (ts_node_is_named(node)) {
      TSSymbol symbol = ts_node_symbol(node);
      uint16_t form = symbol < MOST_SYMBOLS ? dialect->form_of[symbol] : ERROR_FORM;
      arrput(flat, ((TmSyntax){origin[ts_node_start_byte(node)], origin[ts_node_end_byte(node)], 1,
                               form}));
      if (ts_tree_cursor_goto_first_child(&cursor)) {
        open[depth++] = arrlen(flat) - 1;
        continue;
      }
    }
    while (depth && !ts_tree_cursor_goto_next_sibling(&cursor)) {
      ts_tree_cursor_goto_parent(&cursor);
      depth--;
      flat[open[depth]].size = arrlen(flat) - open[depth];
    }
  } while (depth && depth < TM_MAX_DEPTH);
  ts_tree_cursor_delete(&cursor);
  if (depth) arrfree(flat);
  return flat;
}

// Returns false if the model nests past the limit, as a long `elif` chain can.
static bool link_parents(TmNode *root) {
  TmNode *parent = root;
  uint32_t depth = 0;
  for (TmNode *node = root + 1; node < tm_after(root) && depth < TM_MAX_DEPTH;
       parent = node++, depth++) {
    for (; !tm_contains(parent, node); depth--) parent = (TmNode *)parent->parent;
    node->parent = parent;
  }
  return depth < TM_MAX_DEPTH;
}

static const char *build(TmUnit *unit, const Dialect *dialect, TmRendering *rendering) {
  static const char too_deep[] = "it nests more than 4000 deep";
  if (!tm_render(unit, dialect->keywords, rendering)) return "it is indented more than 100 levels";
  arrput(rendering->origin, tm_unit_span(unit).end);
  TmArena *arena = &unit->outline->arena;
  Skeleton skeleton = shorten_names(rendering);
  TSTree *tree = parse(dialect, tm_buffer_str(skeleton.text));
  uint32_t *errors = NULL;
  TmSyntax *syntax = tree ? flatten(dialect, tree, skeleton.origin, &errors) : NULL;
  TM_EACH(error, errors) *error = rendering->origin[*error];
  unit->model->errors = arrlenu(errors);
  unit->model->error_offsets = tm_arena_copy(arena, errors, arrlenu(errors) * sizeof *errors);
  arrfree(errors);
  tm_parse_memory_release();
  arrfree(skeleton.text);
  arrfree(skeleton.origin);
  if (!tree) return "parsing it takes too much time or memory";
  if (!syntax) return too_deep;

  TmLowering lowering = {dialect->grammar, tm_copy(arena, tm_buffer_str(rendering->text)),
                         rendering->origin, NULL};
  arrsetcap(lowering.nodes, arrlenu(syntax) + 2);
  tm_lower_root(&lowering, syntax);
  TmNode *root = tm_arena_copy(arena, lowering.nodes, arrlenu(lowering.nodes) * sizeof(TmNode));
  arrfree(lowering.nodes);
  arrfree(syntax);
  if (!link_parents(root)) return too_deep;
  unit->model->root = root;
  unit->model->variable_count = tm_bind_variables(root, unit->outline->language, arena);
  return NULL;
}

const TmModel *tm_model(TmUnit *unit) {
  if (unit->model) return unit->model;
  pthread_once(&once, set_up);
  unit->model = TM_NEW(&unit->outline->arena, TmModel);
  TmRendering rendering = {0};
  unit->model->refusal =
      build(unit, unit->outline->language == TM_CPP ? &cpp : &python, &rendering);
  arrfree(rendering.text);
  arrfree(rendering.origin);
  arrfree(rendering.names);
  return unit->model;
}
