// Links names to variables: by block in C++, by function in Python.
#include "analyzer/syntax/parser.h"

#define HASH_FUNCTION(text, len, hash) ((hash) = tm_name_hash((TmStr){text, len}))
#include <uthash.h>

typedef struct Binding {
  TmVariable variable; // first, so that a variable leads back to its binding
  const TmNode *scope;
  TmNode *last_use;
  struct Binding *shadowed;
} Binding;

typedef struct {
  Binding *innermost;
  const TmNode *shared_by; // the function that last declared it `global` or `nonlocal`
  UT_hash_handle hh;
} Name;

typedef struct {
  TmArena *arena, scratch;
  const TmNode *root;
  Name *names;
  uint32_t count;
} Binder;

// The name's entry, without the bindings whose scope ends before `at`.
static Name *look_up(Binder *binder, TmStr text, const TmNode *at) {
  Name *name;
  HASH_FIND(hh, binder->names, text.at, text.len, name);
  if (!name) {
    name = TM_NEW(&binder->scratch, Name);
    HASH_ADD_KEYPTR(hh, binder->names, text.at, text.len, name);
  }
  while (name->innermost && !tm_contains(name->innermost->scope, at))
    name->innermost = name->innermost->shadowed;
  return name;
}

static TmVariable *declare(Binder *binder, const TmNode *node, const TmNode *scope,
                           const TmNode *declaration) {
  Name *name = look_up(binder, node->name, node);
  Binding *binding = name->innermost;
  // The arms of an #if may each declare it, and Python binds a name many times.
  if (binding && binding->scope == scope && binding->variable.declaration)
    return &binding->variable;
  binding = TM_NEW(binder->arena, Binding);
  *binding = (Binding){
      .variable = {.name = node->name, .declaration = declaration, .index = binder->count++},
      .scope = scope,
      .shadowed = name->innermost};
  name->innermost = binding;
  return &binding->variable;
}

static void use(Binder *binder, TmNode *node) {
  Binding *binding = look_up(binder, node->name, node)->innermost;
  // In a lambda's `[x = x.t()]`, the second `x` is the outer one.
  const TmNode *declaration = binding ? binding->variable.declaration : NULL;
  if (declaration && declaration->kind == TM_DECLARE && declaration->parent->kind == TM_FUNCTION &&
      tm_contains(declaration, node))
    binding = binding->shadowed;
  if (!binding) binding = (Binding *)declare(binder, node, binder->root, NULL);
  node->variable = &binding->variable;
  *(binding->last_use ? &binding->last_use->next_use : &binding->variable.first_use) = node;
  binding->last_use = node;
}

static void give_value(TmVariable *variable, const TmNode *value) {
  variable->value = variable->bindings++ || !variable->declaration ? NULL : value;
}

// The assignment that `node` is a target of, alone or in a list, or NULL.
static const TmNode *assignment_to(const TmNode *node) {
  while (node->parent->kind == TM_LIST || node->parent->kind == TM_SPLAT ||
         tm_is_call(node->parent, "tie"))
    node = node->parent;
  return node->parent->kind == TM_ASSIGN && node == node->parent + 1 ? node->parent : NULL;
}

static void note_binding(const TmNode *node) {
  const TmNode *assignment = assignment_to(node), *parent = node->parent;
  bool is_plain = assignment == parent && tm_str_is(parent->name, "=");
  if (assignment)
    give_value(node->variable, is_plain ? tm_next(node) : NULL);
  else if ((parent->kind == TM_UNARY && tm_str_in(parent->name, "++ --")) ||
           (parent->flags & TM_IMPORT && node->variable->declaration))
    give_value(node->variable, NULL);
  node->variable->is_shared |= (parent->flags & TM_SHARED) != 0;
}

// A comprehension binds the targets of its own `for`; its `:=` binds in the function.
static bool binds_in(const TmNode *node, const TmNode *scope) {
  if (node->kind != TM_NAME)
    return scope->kind == TM_FUNCTION && (node->kind == TM_PARAMETER || node->kind == TM_FUNCTION);
  const TmNode *assignment = assignment_to(node);
  return assignment &&
         (assignment->parent->kind == TM_COMPREHENSION && tm_str_is(assignment->name, "in")
              ? assignment->parent == scope
              : scope->kind == TM_FUNCTION);
}

// A Python name is local throughout the function that binds it anywhere.
static void declare_python_locals(Binder *binder, const TmNode *scope) {
  for (const TmNode *node = scope + 1; node < tm_after(scope);
       node = node->kind == TM_FUNCTION ? tm_after(node) : node + 1) {
    Name *name = node->parent->flags & TM_SHARED ? look_up(binder, node->name, node) : NULL;
    if (name) name->shared_by = scope;
    if (node->name.len && binds_in(node, scope) &&
        look_up(binder, node->name, node)->shared_by != scope)
      declare(binder, node, scope, node);
  }
}

static const TmNode *cpp_scope_of(const TmNode *node) {
  for (node = node->parent; node->parent; node = node->parent) {
    bool is_loop_header = node->parent->kind == TM_LOOP && node == node->parent + 1;
    if (node->kind >= TM_FUNCTION && node->kind <= TM_BRANCHES && node->kind != TM_STATEMENT &&
        !is_loop_header && !(node->flags & TM_PREPROCESSOR))
      break;
  }
  return node;
}

uint32_t tm_bind_variables(TmNode *root, TmLanguage language, TmArena *arena) {
  Binder binder = {.arena = arena, .root = root};
  for (TmNode *node = root; node < tm_after(root); node++) {
    bool is_definition = language == TM_PYTHON && node->kind == TM_FUNCTION && node != root;
    if (node->name.len && node->kind == TM_NAME && !node->scope.len) {
      use(&binder, node);
      note_binding(node);
    } else if (node->name.len &&
               (node->kind == TM_DECLARE || node->kind == TM_PARAMETER || is_definition)) {
      const TmNode *scope =
          language == TM_CPP ? cpp_scope_of(node) : tm_enclosing(node, TM_FUNCTION);
      node->variable = declare(&binder, node, scope, node);
      if (node->kind != TM_DECLARE)
        give_value(node->variable, is_definition ? node : NULL);
      else if (tm_first(node))
        give_value(node->variable, tm_first(node));
      else
        note_binding(node);
    }
    if (language == TM_PYTHON && (node->kind == TM_FUNCTION || node->kind == TM_COMPREHENSION))
      declare_python_locals(&binder, node);
  }
  HASH_CLEAR(hh, binder.names);
  tm_arena_free(&binder.scratch);
  return binder.count;
}
