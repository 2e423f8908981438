#include "analyzer/project/trace.h"

#include "base/memo.h"

_Thread_local TmTrace *tm_trace;

void tm_depend(TmDependenceKind kind, uint64_t on) {
  TmTrace *trace = tm_trace;
  if (!trace) return;
  uint64_t parts[] = {on, kind, trace->topic},
           hash = tm_name_hash((TmStr){(const char *)parts, sizeof parts});
  uint64_t *recent = &trace->recent[hash % TM_COUNT(trace->recent)];
  if (*recent != hash) arrput(trace->dependences, ((TmDependence){on, kind, trace->topic}));
  *recent = hash;
}

TmTopic tm_enter_topic(TmTopic topic) {
  if (!tm_trace) return 0;
  TmTopic outer = tm_trace->topic;
  if (topic != outer) tm_depend(TM_ON_TOPIC, topic);
  tm_trace->topic = topic;
  return outer;
}

static int compare_dependences(const void *left, const void *right) {
  const TmDependence *a = left, *b = right;
  if (a->kind != b->kind) return a->kind < b->kind ? -1 : 1;
  if (a->on != b->on) return a->on < b->on ? -1 : 1;
  return (a->topic > b->topic) - (a->topic < b->topic);
}

void tm_tidy_dependences(TmDependence **dependences) {
  TM_SORT(*dependences, compare_dependences);
  size_t kept = 0;
  TM_EACH(each, *dependences)
    if (!kept || compare_dependences(each, &(*dependences)[kept - 1]))
      (*dependences)[kept++] = *each;
  if (kept) arrsetlen(*dependences, kept);
}

typedef struct {
  TmTopic *topics; // stb_ds array
  TmMemo seen;
} Stale;

static void add_stale(Stale *stale, TmTopic topic) {
  TmAnswer *seen =
      tm_memo(&stale->seen, __func__, NULL, (TmStr){(const char *)&topic, sizeof topic});
  if (!seen->is_known && tm_remember(seen, true)) arrput(stale->topics, topic);
}

// A file whose definitions were never read did not hold any of the names that were sought.
static bool alters_answer(const TmEditedFile *edit, const TmDependence *search) {
  if (edit->is_test) return false;
  if (search->kind == TM_ON_BINDINGS)
    return search->on == edit->language && (tm_has_definition(edit->before, TM_ANY_BINDING) ||
                                            tm_has_definition(edit->after, TM_ANY_BINDING));
  return tm_has_definition(edit->before, search->on) != tm_has_definition(edit->after, search->on);
}

static bool is_below(const void *item, const void *key) {
  return compare_dependences(item, key) < 0;
}

static size_t first_on(const TmDependence *all, TmDependenceKind kind, uint64_t on) {
  TmDependence first = {on, kind, 0};
  return TM_COUNT_BELOW(all, &first, is_below);
}

static bool is_on(const TmDependence *all, size_t i, TmDependenceKind kind, uint64_t on) {
  return i < arrlenu(all) && all[i].kind == kind && all[i].on == on;
}

bool tm_is_sought(const TmDependence *dependences, uint64_t key) {
  return is_on(dependences, first_on(dependences, TM_ON_MENTIONS, key), TM_ON_MENTIONS, key);
}

static void add_dependents(Stale *stale, const TmDependence *all, TmDependenceKind kind,
                           uint64_t on) {
  for (size_t i = first_on(all, kind, on); is_on(all, i, kind, on); i++)
    add_stale(stale, all[i].topic);
}

static int compare_topics(const void *left, const void *right) {
  TmTopic a = *(const TmTopic *)left, b = *(const TmTopic *)right;
  return (a > b) - (a < b);
}

bool tm_is_among(const TmTopic *topics, TmTopic topic) {
  return topics && bsearch(&topic, topics, arrlenu(topics), sizeof topic, compare_topics);
}

TmTopic *tm_drop_stale(TmDependence **dependences, const TmEditedFile *edits) {
  TmDependence *all = *dependences;
  Stale stale = {0};
  TM_EACH(edit, edits) {
    for (TmTopicKind kind = TM_TEXT_OF; kind <= TM_REPORT_OF; kind++)
      add_stale(&stale, tm_topic(kind, edit->path_hash));
    TM_EACH(key, edit->mentions) add_dependents(&stale, all, TM_ON_MENTIONS, *key);
    for (size_t i = first_on(all, TM_ON_DEFINITIONS, 0); i < arrlenu(all); i++)
      if (alters_answer(edit, &all[i])) add_stale(&stale, all[i].topic);
  }
  for (size_t next = 0; next < arrlenu(stale.topics); next++)
    add_dependents(&stale, all, TM_ON_TOPIC, stale.topics[next]);
  tm_memo_free(&stale.seen);
  TM_SORT(stale.topics, compare_topics);
  size_t kept = 0;
  TM_EACH(each, all)
    if (!tm_is_among(stale.topics, each->topic)) all[kept++] = *each;
  if (all) arrsetlen(*dependences, kept);
  return stale.topics;
}
