// One model of a function for C++, CUDA, Python and TorchScript. Rules see only this.
#pragma once

#include "analyzer/syntax/outline.h"

enum { TM_MAX_DEPTH = 4000 };

// Children are in brackets.
typedef enum {
  TM_NAME,          // `scope::name<type>`
  TM_LITERAL,       // `name` is a number, or true, false or null in the language's spelling
  TM_STRING,        // [the fields of an f-string]
  TM_MEMBER,        // [object] `name`, `type` for template arguments
  TM_CALL,          // [callee, arguments...] with the callee's `name`, `scope` and `type`
  TM_KEYWORD,       // [value] `name`
  TM_SPLAT,         // [value] `name` is "*" or "**"; a C++ pack expansion is "*"
  TM_INDEX,         // [object, indices...]
  TM_SLICE,         // [bounds...] `name` is its text
  TM_UNARY,         // [operand] `name` is the operator
  TM_BINARY,        // [left, right...] likewise
  TM_CONDITIONAL,   // [condition, then, else]
  TM_CAST,          // [value] `type`
  TM_LIST,          // [items...]: braces, tuples, lists, and the arguments of `T name(...)`
  TM_ASSIGN,        // [target, value] `name` is the operator; "in" binds each element
  TM_DECLARE,       // [initial value?] `type name`
  TM_PARAMETER,     // [default?] `type name`
  TM_DECORATOR,     // [expression]
  TM_FUNCTION,      // [decorators..., parameters..., block]: also lambdas and nested classes
  TM_COMPREHENSION, // [clauses..., element]
  TM_STATEMENT,     // [expressions or declarations...], with the semicolon
  TM_BLOCK,         // [statements...]
  TM_IF,            // [condition, block, block?]
  TM_LOOP,          // [header block, block, block for Python's `else`?]
  TM_BRANCHES,      // [subject or protected block, blocks...]: `switch`, `match` and `try`
  TM_RETURN,        // [value?]
  TM_THROW,         // [value?]
  TM_JUMP,          // `name` is break, continue or goto
  TM_ASSERT,        // [condition, message?]
  TM_OTHER,         // [anything]
  TM_ERROR,         // [what could be parsed]
} TmKind;

typedef enum {
  TM_ARROW = 1 << 0,        // a member or method reached through a pointer
  TM_LAUNCH = 1 << 1,       // `kernel<<<...>>>(...)` or `kernel[grid](...)`
  TM_POINTER = 1 << 2,      // of a declaration
  TM_REFERENCE = 1 << 3,    // likewise
  TM_CONSTRUCTED = 1 << 4,  // `T name(...)` or `T name{...}`: the child is a list
  TM_BRACED = 1 << 5,       // a block with braces of its own
  TM_PREPROCESSOR = 1 << 6, // an #if and its arms, which open no scope
  TM_VARIADIC = 1 << 7,     // `*args`, `**kwargs` or `...`
  TM_TRY = 1 << 8,
  TM_CLASS = 1 << 9,
  TM_CONST = 1 << 10,
  TM_STEPPED = 1 << 11, // a slice
  TM_WITH = 1 << 12,    // a block: [its items, its body]
  TM_ELSE = 1 << 13,    // a block of a `try`
  TM_FINALLY = 1 << 14, // likewise
  TM_YIELD = 1 << 15,   // these three are of kind TM_OTHER
  TM_IMPORT = 1 << 16,  // [the names that it binds]
  TM_SHARED = 1 << 17,  // [the names that are `global` or `nonlocal`]
} TmFlag;

typedef struct TmNode TmNode;

typedef struct {
  TmStr name;
  const TmNode *declaration; // the parameter, declaration or first binding; NULL if not local
  const TmNode *value;       // what it is bound to, if that happens once
  const TmNode *first_use;
  uint32_t index;    // among the model's variables
  uint32_t bindings; // how often it is given a value
  bool is_shared;    // it is `global` or `nonlocal`, so any call may change it
} TmVariable;

// Nodes lie in source order, each followed by its descendants, so walks need no recursion.
struct TmNode {
  uint32_t kind : 8, flags : 24;
  uint32_t size; // with its descendants
  TmSpan span;
  TmSpan name_span;
  TmStr name, scope, type;
  const TmNode *parent;
  TmVariable *variable; // of an unqualified name, a declaration or a parameter
  const TmNode *next_use;
};

struct TmModel {
  const TmNode *root;  // a function; NULL if the unit was refused
  const char *refusal; // which limit it passed
  uint32_t errors;     // places that did not parse
  const uint32_t *error_offsets;
  uint32_t variable_count;
};

// Parses the unit on first use. The outline owns the result.
const TmModel *tm_model(TmUnit *unit);

static inline const TmNode *tm_after(const TmNode *node) { return node + node->size; }
static inline const TmNode *tm_first(const TmNode *node) {
  return node->size > 1 ? node + 1 : NULL;
}
static inline const TmNode *tm_next(const TmNode *node) {
  return node->parent && tm_after(node) < tm_after(node->parent) ? tm_after(node) : NULL;
}
static inline bool tm_contains(const TmNode *outer, const TmNode *inner) {
  return outer <= inner && inner < tm_after(outer);
}

#define TM_EACH_CHILD(child, node)                                                                 \
  for (const TmNode *child = tm_first(node); child; (child) = tm_next(child))
#define TM_EACH_NODE(inner, node)                                                                  \
  for (const TmNode *inner = (node); (inner) < tm_after(node); (inner)++)
#define TM_EACH_ARGUMENT(argument, call)                                                           \
  for (const TmNode *argument = (call)->kind == TM_CALL ? tm_next((call) + 1) : NULL; argument;    \
       (argument) = tm_next(argument))

// These return NULL when there is no such node.
const TmNode *tm_child(const TmNode *node, size_t position);
const TmNode *tm_last(const TmNode *node);
const TmNode *tm_enclosing(const TmNode *node, TmKind kind);
const TmNode *tm_argument(const TmNode *call, size_t position); // keywords are not counted
const TmNode *tm_keyword(const TmNode *call, const char *name); // the value
const TmNode *tm_receiver(const TmNode *call);                  // of a method
// The method call that `node` is the receiver of.
const TmNode *tm_method_on(const TmNode *node);
// The value of a variable that is bound once, followed as far as it goes; or else `node`.
const TmNode *tm_definition(const TmNode *node);

size_t tm_child_count(const TmNode *node);
static inline size_t tm_argument_count(const TmNode *call) { return tm_child_count(call) - 1; }
// Whether `node` calls a function or method with one of the space-separated `names`.
static inline bool tm_is_call(const TmNode *node, const char *names) {
  return node && node->kind == TM_CALL && tm_str_in(node->name, names);
}
// Reads an integer literal, with or without a minus sign.
bool tm_integer(const TmNode *node, int64_t *value);
bool tm_is_null(const TmNode *node);
// Whether two expressions are spelled alike and name the same variables.
bool tm_same_expression(const TmNode *a, const TmNode *b);

static inline TmStr tm_node_text(const TmUnit *unit, const TmNode *node) {
  return tm_source_text(unit->outline->source, node->span);
}
// The parenthesis that opens a call's arguments, or NULL inside an f-string.
const TmToken *tm_open_parenthesis(const TmUnit *unit, const TmNode *call);
