// What the parts of the C++ parser need of one another. It knows no types, so it goes by shape.
#pragma once

#include "analyzer/syntax/parser.h"

typedef enum {
  TM_WORD_NAME,
  TM_WORD_BUILT_IN,  // `int`, `unsigned`, `auto`
  TM_WORD_SPECIFIER, // `const`, `static`, `typename`, `__restrict__`
  TM_WORD_ATTRIBUTE, // one that takes parentheses
  TM_WORD_LITERAL,
  TM_WORD_OPERATOR,  // `sizeof`, `new`, `not`
  TM_WORD_STATEMENT, // `if`, `return`, `using`
} TmWordKind;

// Any other token counts as TM_WORD_STATEMENT, since it is no part of a type.
TmWordKind tm_cpp_word(const TmParser *p, const TmToken *token);

// The token after a name such as `a::b<c>::d`. `last`, unless NULL, gets the word `d`. In a type,
// `<` always opens template arguments.
const TmToken *tm_cpp_name_end(const TmParser *p, const TmToken *token, bool is_type,
                               const TmToken **last);

typedef struct {
  const TmToken *first, *end; // of the type's name; NULL if there is none
  const TmToken *rest;        // after the specifiers that follow it
  uint16_t flags;
  bool is_certain; // no expression looks like it
} TmCppType;

TmCppType tm_cpp_type(const TmParser *p, const TmToken *token);
// Passes `*`, `&` and the specifiers among them, and adds their flags.
const TmToken *tm_cpp_skip_pointers(const TmParser *p, const TmToken *token, uint16_t *flags);

// Reads a declaration without its semicolon, if one starts here and its first name is followed by
// one of the `sequels`.
bool tm_cpp_declaration(TmParser *p, const char *sequels);
TmParseFunction tm_cpp_parameters; // with their parentheses
TmParseFunction tm_cpp_arguments;  // with their brackets
TmParseFunction tm_cpp_assignment; // an expression without commas
TmParseFunction tm_cpp_expression;
TmParseFunction tm_cpp_statement;
TmParseFunction tm_cpp_block;
