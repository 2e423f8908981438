// What each result was worked out from, so that a later run can keep those that an edit leaves
// alone.
#pragma once

#include "analyzer/project/project.h"

// A piece of work, or a file's text. Two that share a number only make each other stale.
typedef uint32_t TmTopic;
typedef enum { TM_TEXT_OF, TM_SUMMARIES_OF, TM_REPORT_OF, TM_USES_OF } TmTopicKind;

// `hash` is that of the absolute path, or of the name.
static inline TmTopic tm_topic(TmTopicKind kind, uint64_t hash) {
  return (uint32_t)hash << 2 | kind;
}
// Everything that rules have read through a TmLibrary.
enum { TM_LIBRARY_TOPIC = TM_USES_OF };

typedef enum {
  TM_ON_TOPIC,
  TM_ON_MENTIONS,    // a file that comes to hold a word; those that held it are noted by their text
  TM_ON_DEFINITIONS, // the files that define or bind a name, by its key
  TM_ON_BINDINGS,    // every file that binds a name, by its language
} TmDependenceKind;

// What a word is sought as. Only the last is sought in tests too.
typedef enum { TM_AS_FUNCTION, TM_AS_METHOD, TM_AS_BINDING, TM_AS_WORD, TM_AS_ANY_TEXT } TmSense;

typedef struct {
  TmStr text;
  TmLanguage language;
  TmSense kind;
} TmSought;

static inline uint64_t tm_mention_key(TmSought word) {
  return tm_word_hash(word.text) + (uint64_t)(TM_AS_ANY_TEXT + 1) * word.language + word.kind;
}

// Among the definitions of a file that binds some name, or puts some together.
enum { TM_ANY_BINDING = 1 };

typedef struct {
  uint64_t on;
  uint32_t kind;
  TmTopic topic;
} TmDependence;

// One thread's notes. A zeroed one is ready for use.
typedef struct {
  TmTopic topic;             // that is being worked out
  TmDependence *dependences; // stb_ds array, with some repeats
  uint64_t recent[1024];
} TmTrace;

// Where this thread's notes go. While it is NULL, none are made.
extern _Thread_local TmTrace *tm_trace;

void tm_depend(TmDependenceKind kind, uint64_t on);
// The work at hand rests on `topic`, which is worked out next. Returns the topic to go back to.
TmTopic tm_enter_topic(TmTopic topic);
static inline void tm_leave_topic(TmTopic outer) {
  if (tm_trace) tm_trace->topic = outer;
}

typedef struct {
  uint64_t path_hash;
  TmLanguage language;
  bool is_test;
  TmDefinitions before, after;
  uint64_t *mentions; // an stb_ds array: the keys of the searches that would find the new text
} TmEditedFile;

// Sorts the stb_ds array, and drops its repeats.
void tm_tidy_dependences(TmDependence **dependences);
// Whether a tidy stb_ds array has a dependence on the mentions with this key.
bool tm_is_sought(const TmDependence *dependences, uint64_t key);
// Takes the dependences of the topics that the edits reach out of a tidy stb_ds array, and returns
// those topics as a sorted one.
TmTopic *tm_drop_stale(TmDependence **dependences, const TmEditedFile *edits);
bool tm_is_among(const TmTopic *topics, TmTopic topic);
