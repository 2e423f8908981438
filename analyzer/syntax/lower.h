// What the two lowerings share: a flat copy of tree-sitter's tree, and a builder of model nodes.
#pragma once

#include "analyzer/model.h"

// A named node of the syntax tree, followed by its descendants.
typedef struct {
  uint32_t start, end; // in the rendering
  uint32_t size;
  uint16_t form; // row of the grammar's table
} TmSyntax;

typedef struct TmLowering TmLowering;
typedef void TmLowerFunction(TmLowering *l, const TmSyntax *syntax);

// How one kind of syntax node is lowered. Without a function, it becomes a node of `kind` whose
// children are lowered in order. Row 0 serves every kind that has no row.
typedef struct {
  const char *symbol;
  TmKind kind;
  TmLowerFunction *lower;
} TmForm;

typedef struct {
  const TmForm *forms;
  size_t count;
} TmGrammar;

extern const TmGrammar tm_grammar_cpp, tm_grammar_python;

struct TmLowering {
  const TmGrammar *grammar;
  const char *text; // the rendering
  const uint32_t *origin;
  TmNode *nodes; // stb_ds array
};

#define TM_EACH_SYNTAX(child, syntax)                                                              \
  for (const TmSyntax *child = (syntax) + 1; (child) < (syntax) + (syntax)->size;                  \
       (child) += (child)->size)

const TmSyntax *tm_syntax_child(const TmSyntax *syntax, size_t position); // or NULL
const TmSyntax *tm_syntax_last(const TmSyntax *syntax);                   // or NULL
// Whether the node's symbol is one of the space-separated `symbols`, which must have rows.
bool tm_syntax_is(const TmLowering *l, const TmSyntax *syntax, const char *symbols);
TmStr tm_syntax_between(const TmLowering *l, uint32_t start, uint32_t end); // trimmed
static inline TmStr tm_syntax_text(const TmLowering *l, const TmSyntax *syntax) {
  return tm_syntax_between(l, syntax->start, syntax->end);
}

// Nodes are known by index while the array grows.
size_t tm_node_open(TmLowering *l, TmKind kind, const TmSyntax *syntax);
// Pads a node that lacks children that its kind promises, as happens next to parse errors.
void tm_node_close(TmLowering *l, size_t node);
void tm_node_name(TmLowering *l, size_t node, const TmSyntax *name);

// Splits `a::b<c>` into the node's scope, name and template arguments.
void tm_node_full_name(TmLowering *l, size_t node, uint32_t start, uint32_t end);

TmLowerFunction tm_lower;          // by the node's row; accepts NULL
TmLowerFunction tm_lower_children; // in place of the node
TmLowerFunction tm_lower_nothing;
TmLowerFunction tm_lower_leaf;        // named by its text
TmLowerFunction tm_lower_operator;    // named by the text before or after its first child
TmLowerFunction tm_lower_parentheses; // the child, with the wider span
TmLowerFunction tm_lower_branches;    // `switch`, `match` and `try`
TmLowerFunction tm_lower_root;        // makes one function
// A block, whether or not the syntax is one.
TmLowerFunction tm_lower_as_block;
// Lowers the children of `syntax` from `first` on, and stops before `stop`, which may be NULL.
void tm_lower_range(TmLowering *l, const TmSyntax *syntax, const TmSyntax *first,
                    const TmSyntax *stop);
// Turns a call of `static_cast<T>` or its kin, whose callee has just been lowered, into a cast.
void tm_drop_cast_keyword(TmLowering *l, size_t call);
// Closes a call, giving it the names of `callee`.
void tm_close_call(TmLowering *l, size_t call, size_t callee);

// Links each name to its variable. Returns the number of variables.
uint32_t tm_bind_variables(TmNode *root, TmLanguage language, TmArena *arena);
