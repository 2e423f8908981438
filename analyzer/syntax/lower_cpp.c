// Lowers the CUDA grammar, which serves all C++, to the model.
#include "analyzer/syntax/chains.h"
#include "analyzer/syntax/render.h"

static const char specifiers[] =
    "type_qualifier storage_class_specifier attribute_declaration attribute_specifier";

static void lower_name(TmLowering *l, const TmSyntax *syntax) {
  tm_node_full_name(l, tm_node_open(l, TM_NAME, syntax), syntax->start, syntax->end);
}

static void lower_member(TmLowering *l, const TmSyntax *syntax) {
  size_t node = tm_node_open(l, TM_MEMBER, syntax);
  const TmSyntax *field = tm_syntax_last(syntax);
  if (field) {
    tm_node_full_name(l, node, field->start, field->end);
    if (tm_str_starts(tm_syntax_between(l, syntax[1].end, field->start), "->"))
      l->nodes[node].flags |= TM_ARROW;
    tm_lower(l, syntax + 1);
  }
  tm_node_close(l, node);
}

// Also `T{a, b}`, which is a call of T.
static void lower_call(TmLowering *l, const TmSyntax *syntax) {
  size_t node = tm_node_open(l, TM_CALL, syntax);
  const TmSyntax *callee = tm_syntax_child(syntax, 0);
  tm_lower(l, callee);
  tm_drop_cast_keyword(l, node);
  TM_EACH_SYNTAX(child, syntax) {
    if (tm_syntax_is(l, child, "kernel_call_syntax"))
      l->nodes[node].flags |= TM_LAUNCH;
    else if (child != callee)
      (tm_syntax_is(l, child, "initializer_list") ? tm_lower_children : tm_lower)(l, child);
  }
  tm_close_call(l, node, node + 1);
}

static void lower_cast(TmLowering *l, const TmSyntax *syntax) {
  size_t node = tm_node_open(l, TM_CAST, syntax);
  if (syntax->size > 1) l->nodes[node].type = tm_syntax_text(l, syntax + 1);
  tm_lower(l, tm_syntax_last(syntax));
  tm_node_close(l, node);
}

static void lower_pack(TmLowering *l, const TmSyntax *syntax) {
  size_t node = tm_node_open(l, TM_SPLAT, syntax);
  l->nodes[node].name = tm_str("*");
  tm_lower_children(l, syntax);
  tm_node_close(l, node);
}

// What a declaration's children say before its first declarator.
typedef struct {
  TmStr type;
  uint16_t flags;
  const TmSyntax *declarator; // past the end if there is none
} Specifiers;

static Specifiers read_specifiers(TmLowering *l, const TmSyntax *syntax, const TmSyntax *child) {
  Specifiers read = {0};
  for (; child < syntax + syntax->size; child += child->size) {
    if (tm_syntax_is(l, child, specifiers))
      read.flags |= tm_str_starts(tm_syntax_text(l, child), "const") ? TM_CONST : 0;
    else if (read.type.len)
      break;
    else
      read.type = tm_syntax_text(l, child);
  }
  read.declarator = child;
  return read;
}

// Returns the name, or the structured binding, inside pointers, references and arrays.
static const TmSyntax *unwrap(TmLowering *l, const TmSyntax *declarator, uint16_t *flags) {
  while (declarator &&
         !tm_syntax_is(
             l, declarator,
             "identifier field_identifier qualified_identifier structured_binding_declarator")) {
    if (tm_syntax_is(l, declarator, "pointer_declarator array_declarator")) *flags |= TM_POINTER;
    if (tm_syntax_is(l, declarator, "reference_declarator")) *flags |= TM_REFERENCE;
    if (tm_syntax_is(l, declarator, "variadic_declarator")) *flags |= TM_VARIADIC;
    declarator = tm_syntax_is(l, declarator, "pointer_declarator") ? tm_syntax_last(declarator)
                                                                   : tm_syntax_child(declarator, 0);
  }
  return declarator;
}

static void lower_declarator(TmLowering *l, TmKind kind, Specifiers common, const TmSyntax *whole,
                             const TmSyntax *value) {
  const TmSyntax *name = unwrap(l, common.declarator, &common.flags);
  if (tm_syntax_is(l, name, "structured_binding_declarator")) {
    size_t assignment = value ? tm_node_open(l, TM_ASSIGN, whole) : 0,
           list = tm_node_open(l, TM_LIST, name);
    TM_EACH_SYNTAX(part, name)
      lower_declarator(l, kind, (Specifiers){common.type, 0, part}, part, NULL);
    tm_node_close(l, list);
    if (!value) return;
    l->nodes[assignment].name = tm_str("=");
    tm_lower(l, value);
    tm_node_close(l, assignment);
    return;
  }
  size_t node = tm_node_open(l, kind, whole);
  tm_node_name(l, node, name);
  l->nodes[node].type = common.type;
  l->nodes[node].flags = common.flags;
  if (tm_syntax_is(l, value, "argument_list initializer_list")) {
    size_t list = tm_node_open(l, TM_LIST, value);
    l->nodes[node].flags |= TM_CONSTRUCTED;
    tm_lower_children(l, value);
    tm_node_close(l, list);
  } else {
    tm_lower(l, value);
  }
  tm_node_close(l, node);
}

static void lower_declaration(TmLowering *l, const TmSyntax *syntax) {
  size_t node = tm_node_open(l, TM_STATEMENT, syntax);
  Specifiers common = read_specifiers(l, syntax, syntax + 1);
  for (const TmSyntax *end = syntax + syntax->size; common.declarator < end;
       common.declarator += common.declarator->size) {
    const TmSyntax *child = common.declarator, *next = child + child->size;
    if (tm_syntax_is(l, child, "ERROR")) {
      tm_lower(l, child);
    } else if (next < end && !tm_str_is(tm_syntax_between(l, child->end, next->start), ",") &&
               !tm_syntax_is(l, next, "ERROR")) {
      // A declaration in a condition, or of a member, has its value beside it.
      lower_declarator(l, TM_DECLARE, common, syntax, next);
      common.declarator = next;
    } else if (!tm_syntax_is(l, child, "function_declarator")) {
      lower_declarator(l, TM_DECLARE, common, child,
                       tm_syntax_is(l, child, "init_declarator") ? tm_syntax_last(child) : NULL);
    }
  }
  tm_node_close(l, node);
}

static void lower_parameter(TmLowering *l, const TmSyntax *syntax) {
  Specifiers common = read_specifiers(l, syntax, syntax + 1);
  const TmSyntax *value =
      tm_syntax_is(l, syntax, "optional_parameter_declaration") ? tm_syntax_last(syntax) : NULL;
  if (common.declarator == syntax + syntax->size || common.declarator == value)
    common.declarator = NULL;
  lower_declarator(l, TM_PARAMETER, common, syntax, value);
}

static void lower_function(TmLowering *l, const TmSyntax *syntax) {
  size_t node = tm_node_open(l, TM_FUNCTION, syntax);
  const TmSyntax *body = tm_syntax_last(syntax);
  for (const TmSyntax *inner = syntax + 1; body && inner < body;) {
    bool lowers =
        tm_syntax_is(l, inner, "parameter_list lambda_capture_initializer field_initializer");
    if (tm_syntax_is(l, inner, "function_declarator"))
      tm_node_name(l, node, tm_syntax_child(inner, 0));
    if (lowers) tm_lower(l, inner);
    inner += lowers ? inner->size : 1;
  }
  tm_lower_as_block(l, body);
  tm_node_close(l, node);
}

static void lower_block(TmLowering *l, const TmSyntax *syntax) {
  size_t node = tm_node_open(l, TM_BLOCK, syntax);
  l->nodes[node].flags = TM_BRACED;
  tm_lower_children(l, syntax);
  tm_node_close(l, node);
}

static void lower_if(TmLowering *l, const TmSyntax *syntax) {
  size_t node = tm_node_open(l, TM_IF, syntax);
  tm_lower(l, tm_syntax_child(syntax, 0));
  bool is_directive =
      node + 1 < arrlenu(l->nodes) && tm_str_is(l->nodes[node + 1].name, TM_PREPROCESSOR_CONDITION);
  TM_EACH_SYNTAX(child, syntax) {
    size_t arm = arrlenu(l->nodes);
    if (child > syntax + 1)
      tm_lower_as_block(l, tm_syntax_is(l, child, "else_clause") ? tm_syntax_last(child) : child);
    if (is_directive && arm < arrlenu(l->nodes))
      l->nodes[arm].flags = l->nodes[node].flags = TM_PREPROCESSOR;
  }
  tm_node_close(l, node);
}

static void lower_range_header(TmLowering *l, const TmSyntax *syntax) {
  const TmSyntax *first = syntax + 1;
  if (tm_syntax_is(l, first, "init_statement")) {
    tm_lower(l, first);
    first += first->size;
  }
  Specifiers common = read_specifiers(l, syntax, first);
  const TmSyntax *end = syntax + syntax->size, *name = common.declarator;
  if (name >= end || name + name->size >= end) return;
  size_t binding = tm_node_open(l, TM_ASSIGN, name);
  l->nodes[binding].name = tm_str("in");
  lower_declarator(l, TM_DECLARE, common, name, NULL);
  tm_lower(l, name + name->size);
  tm_node_close(l, binding);
}

static void lower_loop(TmLowering *l, const TmSyntax *syntax) {
  size_t node = tm_node_open(l, TM_LOOP, syntax), header = tm_node_open(l, TM_BLOCK, syntax);
  const TmSyntax *body = tm_syntax_last(syntax);
  if (tm_syntax_is(l, syntax, "for_range_loop") && body)
    lower_range_header(l, syntax);
  else
    tm_lower_range(l, syntax, syntax + 1, body);
  tm_node_close(l, header);
  tm_lower_as_block(l, body);
  tm_node_close(l, node);
}

// `do { ... } while (0)` is a block that a macro uses as one statement.
static void lower_do(TmLowering *l, const TmSyntax *syntax) {
  const TmSyntax *condition = tm_syntax_child(syntax, 1);
  if (condition && tm_str_in(tm_syntax_text(l, condition), "(0) (false)")) {
    tm_lower_as_block(l, syntax + 1);
    return;
  }
  size_t node = tm_node_open(l, TM_LOOP, syntax);
  tm_node_open(l, TM_BLOCK, syntax);
  size_t body = tm_node_open(l, TM_BLOCK, syntax);
  tm_lower_children(l, syntax);
  tm_node_close(l, body);
  tm_node_close(l, node);
}

static void lower_jump(TmLowering *l, const TmSyntax *syntax) {
  size_t node = tm_node_open(l, TM_JUMP, syntax);
  l->nodes[node].name = (TmStr){l->text + syntax->start, strcspn(l->text + syntax->start, " ;")};
}

static const TmForm forms[] = {
    {"", TM_OTHER, NULL},
    {"ERROR", TM_ERROR, NULL},

    {"identifier", TM_NAME, tm_lower_chain},
    {"field_identifier", TM_NAME, tm_lower_chain},
    {"type_identifier", TM_NAME, tm_lower_chain},
    {"primitive_type", TM_NAME, tm_lower_leaf},
    {"this", TM_NAME, tm_lower_chain},
    {"qualified_identifier", TM_NAME, lower_name},
    {"template_function", TM_NAME, lower_name},
    {"template_method", TM_NAME, lower_name},
    {"template_type", TM_NAME, lower_name},
    {"number_literal", TM_LITERAL, tm_lower_leaf},
    {"true", TM_LITERAL, tm_lower_leaf},
    {"false", TM_LITERAL, tm_lower_leaf},
    {"null", TM_LITERAL, tm_lower_leaf},
    {"sizeof_expression", TM_LITERAL, tm_lower_leaf},
    {"string_literal", TM_STRING, tm_lower_leaf},
    {"concatenated_string", TM_STRING, tm_lower_leaf},

    {"field_expression", TM_MEMBER, lower_member},
    {"call_expression", TM_CALL, lower_call},
    {"compound_literal_expression", TM_CALL, lower_call},
    {"kernel_call_syntax", TM_OTHER, tm_lower_nothing},
    {"argument_list", TM_OTHER, tm_lower_children},
    {"subscript_expression", TM_INDEX, NULL},
    {"subscript_argument_list", TM_OTHER, tm_lower_children},
    {"unary_expression", TM_UNARY, tm_lower_operator},
    {"pointer_expression", TM_UNARY, tm_lower_operator},
    {"update_expression", TM_UNARY, tm_lower_operator},
    {"binary_expression", TM_BINARY, tm_lower_operator},
    {"comma_expression", TM_BINARY, tm_lower_operator},
    {"assignment_expression", TM_ASSIGN, tm_lower_operator},
    {"conditional_expression", TM_CONDITIONAL, NULL},
    {"cast_expression", TM_CAST, lower_cast},
    {"initializer_list", TM_LIST, NULL},
    {"parameter_pack_expansion", TM_SPLAT, lower_pack},
    {"parenthesized_expression", TM_OTHER, tm_lower_parentheses},
    {"condition_clause", TM_OTHER, tm_lower_parentheses},

    {"declaration", TM_STATEMENT, lower_declaration},
    {"field_declaration", TM_STATEMENT, lower_declaration},
    {"init_statement", TM_OTHER, tm_lower_children},
    {"parameter_list", TM_OTHER, tm_lower_children},
    {"parameter_declaration", TM_PARAMETER, lower_parameter},
    {"optional_parameter_declaration", TM_PARAMETER, lower_parameter},
    {"variadic_parameter_declaration", TM_PARAMETER, lower_parameter},
    {"function_definition", TM_FUNCTION, lower_function},
    {"lambda_expression", TM_FUNCTION, lower_function},
    {"lambda_capture_initializer", TM_OTHER, NULL},
    {"field_initializer", TM_OTHER, NULL},
    {"type_qualifier", TM_OTHER, tm_lower_nothing},
    {"storage_class_specifier", TM_OTHER, tm_lower_nothing},
    {"attribute_declaration", TM_OTHER, tm_lower_nothing},
    {"attribute_specifier", TM_OTHER, tm_lower_nothing},
    {"init_declarator", TM_OTHER, NULL},
    {"pointer_declarator", TM_OTHER, NULL},
    {"array_declarator", TM_OTHER, NULL},
    {"reference_declarator", TM_OTHER, NULL},
    {"variadic_declarator", TM_OTHER, NULL},
    {"function_declarator", TM_OTHER, NULL},
    {"structured_binding_declarator", TM_OTHER, NULL},

    {"expression_statement", TM_STATEMENT, NULL},
    {"compound_statement", TM_BLOCK, lower_block},
    {"case_statement", TM_BLOCK, NULL},
    {"catch_clause", TM_BLOCK, NULL},
    {"if_statement", TM_IF, lower_if},
    {"else_clause", TM_OTHER, tm_lower_children},
    {"for_statement", TM_LOOP, lower_loop},
    {"for_range_loop", TM_LOOP, lower_loop},
    {"while_statement", TM_LOOP, lower_loop},
    {"do_statement", TM_LOOP, lower_do},
    {"switch_statement", TM_BRANCHES, tm_lower_branches},
    {"try_statement", TM_BRANCHES, tm_lower_branches},
    {"return_statement", TM_RETURN, NULL},
    {"throw_statement", TM_THROW, NULL},
    {"break_statement", TM_JUMP, lower_jump},
    {"continue_statement", TM_JUMP, lower_jump},
    {"goto_statement", TM_JUMP, lower_jump},
};

const TmGrammar tm_grammar_cpp = {forms, TM_COUNT(forms)};
