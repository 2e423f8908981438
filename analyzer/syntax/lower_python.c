// Lowers the Python grammar to the model.
#include "analyzer/syntax/chains.h"

static void lower_attribute(TmLowering *l, const TmSyntax *syntax) {
  size_t node = tm_node_open(l, TM_MEMBER, syntax);
  tm_node_name(l, node, tm_syntax_last(syntax));
  tm_lower(l, tm_syntax_child(syntax, 0));
  tm_node_close(l, node);
}

static void lower_call(TmLowering *l, const TmSyntax *syntax) {
  size_t node = tm_node_open(l, TM_CALL, syntax);
  tm_lower_children(l, syntax);
  bool is_launch = tm_syntax_is(l, tm_syntax_child(syntax, 0), "subscript");
  l->nodes[node].flags = is_launch ? TM_LAUNCH : 0;
  tm_close_call(l, node, node + 1 + is_launch);
}

static void lower_keyword(TmLowering *l, const TmSyntax *syntax) {
  size_t node = tm_node_open(l, TM_KEYWORD, syntax);
  tm_node_name(l, node, tm_syntax_child(syntax, 0));
  tm_lower(l, tm_syntax_child(syntax, 1));
  tm_node_close(l, node);
}

static void lower_slice(TmLowering *l, const TmSyntax *syntax) {
  size_t node = tm_node_open(l, TM_SLICE, syntax);
  tm_node_name(l, node, syntax);
  tm_lower_children(l, syntax);
  tm_node_close(l, node);
}

static void lower_conditional(TmLowering *l, const TmSyntax *syntax) {
  size_t node = tm_node_open(l, TM_CONDITIONAL, syntax);
  tm_lower(l, tm_syntax_child(syntax, 1));
  tm_lower(l, tm_syntax_child(syntax, 0));
  tm_lower(l, tm_syntax_child(syntax, 2));
  tm_node_close(l, node);
}

static void lower_binding(TmLowering *l, const TmSyntax *whole, const char *operator,
                          const TmSyntax * target, const TmSyntax *value) {
  size_t node = tm_node_open(l, TM_ASSIGN, whole);
  l->nodes[node].name = tm_str(operator);
  tm_lower(l, target);
  tm_lower(l, value);
  tm_node_close(l, node);
}

static void lower_assignment(TmLowering *l, const TmSyntax *syntax) {
  const TmSyntax *value = tm_syntax_last(syntax), *annotation = tm_syntax_child(syntax, 1);
  if (tm_syntax_is(l, value, "type")) return;
  size_t node = arrlenu(l->nodes);
  lower_binding(l, syntax, "=", tm_syntax_child(syntax, 0), value);
  if (tm_syntax_is(l, annotation, "type")) l->nodes[node].type = tm_syntax_text(l, annotation);
}

static void lower_as(TmLowering *l, const TmSyntax *syntax) {
  lower_binding(l, syntax, "as", tm_syntax_child(syntax, 1), tm_syntax_child(syntax, 0));
}

static void lower_for_clause(TmLowering *l, const TmSyntax *syntax) {
  lower_binding(l, syntax, "in", tm_syntax_child(syntax, 0), tm_syntax_child(syntax, 1));
}

static void lower_comprehension(TmLowering *l, const TmSyntax *syntax) {
  size_t node = tm_node_open(l, TM_COMPREHENSION, syntax);
  tm_lower_range(l, syntax, tm_syntax_child(syntax, 1), NULL);
  tm_lower(l, tm_syntax_child(syntax, 0));
  tm_node_close(l, node);
}

static void lower_parameters(TmLowering *l, const TmSyntax *syntax) {
  TM_EACH_SYNTAX(parameter, syntax) {
    const TmSyntax *name = parameter;
    while (name->size > 1) name++;
    if (!tm_syntax_is(l, name, "identifier")) continue;
    size_t node = tm_node_open(l, TM_PARAMETER, parameter);
    tm_node_name(l, node, name);
    l->nodes[node].flags = l->text[parameter->start] == '*' ? TM_VARIADIC : 0;
    TM_EACH_SYNTAX(part, parameter) {
      if (tm_syntax_is(l, part, "type"))
        l->nodes[node].type = tm_syntax_text(l, part);
      else if (part > name)
        tm_lower(l, part);
    }
    tm_node_close(l, node);
  }
}

static void lower_function(TmLowering *l, const TmSyntax *syntax) {
  size_t node = tm_node_open(l, TM_FUNCTION, syntax);
  if (tm_syntax_is(l, syntax, "decorated_definition") && syntax->size > 1) {
    tm_lower_range(l, syntax, syntax + 1, tm_syntax_last(syntax));
    syntax = tm_syntax_last(syntax);
  }
  const TmSyntax *last = tm_syntax_last(syntax);
  bool is_lambda = tm_syntax_is(l, syntax, "lambda");
  if (tm_syntax_is(l, syntax, "class_definition")) l->nodes[node].flags = TM_CLASS;
  if (!is_lambda) tm_node_name(l, node, tm_syntax_child(syntax, 0));
  TM_EACH_SYNTAX(child, syntax)
    if (child != last && tm_syntax_is(l, child, "parameters lambda_parameters ERROR"))
      tm_lower(l, child);
  if (is_lambda && last) {
    size_t block = tm_node_open(l, TM_BLOCK, last), result = tm_node_open(l, TM_RETURN, last);
    tm_lower(l, last);
    tm_node_close(l, result);
    tm_node_close(l, block);
  } else {
    tm_lower_as_block(l, last);
  }
  tm_node_close(l, node);
}

// Each `elif` becomes an `if` in the `else` of the one before.
static void lower_if(TmLowering *l, const TmSyntax *syntax) {
  size_t *open = NULL;
  arrput(open, tm_node_open(l, TM_IF, syntax));
  TM_EACH_SYNTAX(child, syntax) {
    if (tm_syntax_is(l, child, "elif_clause")) {
      arrput(open, tm_node_open(l, TM_BLOCK, child));
      arrput(open, tm_node_open(l, TM_IF, child));
    }
    tm_lower(l, child);
  }
  while (arrlen(open)) tm_node_close(l, arrpop(open));
  arrfree(open);
}

static void lower_loop(TmLowering *l, const TmSyntax *syntax) {
  size_t node = tm_node_open(l, TM_LOOP, syntax), header = tm_node_open(l, TM_BLOCK, syntax);
  bool is_for = tm_syntax_is(l, syntax, "for_statement");
  if (is_for)
    lower_for_clause(l, syntax);
  else
    tm_lower(l, tm_syntax_child(syntax, 0));
  tm_node_close(l, header);
  tm_lower_range(l, syntax, tm_syntax_child(syntax, is_for ? 2 : 1), NULL);
  tm_node_close(l, node);
}

static const TmForm forms[] = {
    {"", TM_OTHER, NULL},
    {"ERROR", TM_ERROR, NULL},
    {"module", TM_BLOCK, NULL},

    {"identifier", TM_NAME, tm_lower_chain},
    {"integer", TM_LITERAL, tm_lower_leaf},
    {"float", TM_LITERAL, tm_lower_leaf},
    {"true", TM_LITERAL, tm_lower_leaf},
    {"false", TM_LITERAL, tm_lower_leaf},
    {"none", TM_LITERAL, tm_lower_leaf},
    {"ellipsis", TM_SLICE, tm_lower_leaf},
    {"string", TM_STRING, NULL},
    {"concatenated_string", TM_STRING, NULL},
    {"string_start", TM_OTHER, tm_lower_nothing},
    {"string_content", TM_OTHER, tm_lower_nothing},
    {"string_end", TM_OTHER, tm_lower_nothing},
    {"type", TM_OTHER, tm_lower_nothing},

    {"attribute", TM_MEMBER, lower_attribute},
    {"call", TM_CALL, lower_call},
    {"argument_list", TM_OTHER, tm_lower_children},
    {"keyword_argument", TM_KEYWORD, lower_keyword},
    {"list_splat", TM_SPLAT, tm_lower_operator},
    {"list_splat_pattern", TM_SPLAT, tm_lower_operator},
    {"dictionary_splat", TM_SPLAT, tm_lower_operator},
    {"subscript", TM_INDEX, NULL},
    {"slice", TM_SLICE, lower_slice},
    {"unary_operator", TM_UNARY, tm_lower_operator},
    {"not_operator", TM_UNARY, tm_lower_operator},
    {"binary_operator", TM_BINARY, tm_lower_operator},
    {"boolean_operator", TM_BINARY, tm_lower_operator},
    {"comparison_operator", TM_BINARY, tm_lower_operator},
    {"conditional_expression", TM_CONDITIONAL, lower_conditional},
    {"parenthesized_expression", TM_OTHER, tm_lower_parentheses},
    {"list", TM_LIST, NULL},
    {"tuple", TM_LIST, NULL},
    {"expression_list", TM_LIST, NULL},
    {"pattern_list", TM_LIST, NULL},
    {"list_pattern", TM_LIST, NULL},
    {"tuple_pattern", TM_LIST, NULL},
    {"list_comprehension", TM_COMPREHENSION, lower_comprehension},
    {"set_comprehension", TM_COMPREHENSION, lower_comprehension},
    {"dictionary_comprehension", TM_COMPREHENSION, lower_comprehension},
    {"generator_expression", TM_COMPREHENSION, lower_comprehension},
    {"for_in_clause", TM_ASSIGN, lower_for_clause},

    {"assignment", TM_ASSIGN, lower_assignment},
    {"named_expression", TM_ASSIGN, lower_assignment},
    {"augmented_assignment", TM_ASSIGN, tm_lower_operator},
    {"as_pattern", TM_ASSIGN, lower_as},
    {"as_pattern_target", TM_OTHER, tm_lower_parentheses},
    {"decorator", TM_DECORATOR, NULL},
    {"parameters", TM_OTHER, lower_parameters},
    {"lambda_parameters", TM_OTHER, lower_parameters},
    {"decorated_definition", TM_FUNCTION, lower_function},
    {"function_definition", TM_FUNCTION, lower_function},
    {"class_definition", TM_FUNCTION, lower_function},
    {"lambda", TM_FUNCTION, lower_function},

    {"expression_statement", TM_STATEMENT, NULL},
    {"block", TM_BLOCK, NULL},
    {"with_statement", TM_BLOCK, NULL},
    {"except_clause", TM_BLOCK, NULL},
    {"finally_clause", TM_BLOCK, NULL},
    {"case_clause", TM_BLOCK, NULL},
    {"if_statement", TM_IF, lower_if},
    {"elif_clause", TM_OTHER, tm_lower_children},
    {"else_clause", TM_OTHER, tm_lower_children},
    {"for_statement", TM_LOOP, lower_loop},
    {"while_statement", TM_LOOP, lower_loop},
    {"try_statement", TM_BRANCHES, tm_lower_branches},
    {"match_statement", TM_BRANCHES, tm_lower_branches},
    {"return_statement", TM_RETURN, NULL},
    {"raise_statement", TM_THROW, NULL},
    {"assert_statement", TM_ASSERT, NULL},
    {"break_statement", TM_JUMP, tm_lower_leaf},
    {"continue_statement", TM_JUMP, tm_lower_leaf},
    {"pass_statement", TM_OTHER, tm_lower_nothing},
    {"import_statement", TM_OTHER, tm_lower_nothing},
    {"import_from_statement", TM_OTHER, tm_lower_nothing},
};

const TmGrammar tm_grammar_python = {forms, TM_COUNT(forms)};
