// What a version offers to Python, however it is spelled. Registrations are never run, so a port's
// are compared by what they say.
#pragma once

#include "verifier/program/program.h"

typedef struct {
  TmStr library;        // empty in a pybind11 module
  TmStr name;           // with its overload
  TmStr key;            // the dispatch key; empty if it serves all
  TmStr function;       // empty if it gives only a schema
  TmStr schema;         // from its parenthesis on, or empty
  const char *keywords; // pybind11's, as in "x=,by=2,"
  bool defines, is_boxed;
  bool hides_autograd; // autograd saw the operations of its function before the port, and no longer
                       // does
  TmStr new_schema;    // of a port's function, if the old version left its schema to be inferred
  const TmFile *file;
  const TmToken *call; // its parenthesis
} TmRegistration;

// Appends a file's registrations, and the spans that say nothing else, to stb_ds arrays.
void tm_read_registrations(TmArena *arena, const TmFile *file, bool with_modules,
                           TmRegistration **registrations, TmSpan **spans);
// Why a registration has no equal among the other version's, or NULL. Notes what a port changed.
const char *tm_match_registration(TmArena *arena, TmRegistration *registration,
                                  const TmRegistration *own, const TmRegistration *others,
                                  bool is_new);

// What an entry was seen to do with its parameters, as masks of them.
typedef struct {
  uint64_t written, real;
} TmUses;

// Why a call through the dispatcher would not be as it was, or NULL.
const char *tm_misboxing(TmArena *arena, const TmRegistration *registration, const TmEntry *entry,
                         TmUses uses);
