#include "analyzer/syntax/aliases.h"

static int compare_names(TmStr a, TmStr b) {
  return a.len != b.len ? (a.len < b.len ? -1 : 1) : a.len ? memcmp(a.at, b.at, a.len) : 0;
}

// By name, and outer before inner.
static int compare_scopes(const TmAlias *a, const TmAlias *b) {
  int order = compare_names(a->name, b->name);
  if (!order) order = (a->scope.start > b->scope.start) - (a->scope.start < b->scope.start);
  return order ? order : (a->scope.end < b->scope.end) - (a->scope.end > b->scope.end);
}

static int compare_aliases(const void *left, const void *right) {
  const TmAlias *a = *(const TmAlias *const *)left, *b = *(const TmAlias *const *)right;
  int order = compare_scopes(a, b);
  return order ? order : (a > b) - (a < b);
}

// The innermost that holds `offset`, from `group` outwards.
static const TmAliasGroup *holding(const TmAliasGroup *group, TmStr name, uint32_t offset) {
  if (group && !tm_str_equal(group->aliases[0]->name, name)) return NULL;
  while (group && !tm_span_has(group->aliases[0]->scope, offset)) group = group->outer;
  return group;
}

typedef struct {
  size_t count;
  TmAliasGroup groups[];
} Index;

static const Index *index_of(const TmOutline *outline) {
  TmAnswer *answer = tm_memo(outline->memo, __func__, NULL, (TmStr){0});
  if (answer->found) return answer->found;
  size_t count = arrlenu(outline->aliases);
  Index *index =
      tm_arena_alloc(&outline->memo->arena, sizeof *index + count * sizeof *index->groups);
  const TmAlias **sorted = tm_arena_alloc(&outline->memo->arena, (count + 1) * sizeof *sorted);
  for (size_t i = 0; i < count; i++) sorted[i] = &outline->aliases[i];
  qsort(sorted, count, sizeof *sorted, compare_aliases);
  TmAliasGroup *last = NULL;
  for (const TmAlias **alias = sorted; *alias; alias++) {
    if (!last || compare_scopes(last->aliases[0], *alias) != 0) {
      const TmAliasGroup *outer = holding(last, (*alias)->name, (*alias)->scope.start);
      *(last = &index->groups[index->count++]) = (TmAliasGroup){alias, 0, outer};
    }
    last->count++;
  }
  return answer->found = index;
}

const TmAliasGroup *tm_aliases_at(const TmOutline *outline, TmStr name, uint32_t offset) {
  if (!outline->aliases) return NULL;
  const Index *index = index_of(outline);
  size_t low = 0, high = index->count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    const TmAlias *alias = index->groups[middle].aliases[0];
    int order = compare_names(alias->name, name);
    if (order < 0 || (!order && alias->scope.start <= offset))
      low = middle + 1;
    else
      high = middle;
  }
  return holding(low ? &index->groups[low - 1] : NULL, name, offset);
}

// The last import before `offset` counts, or else the first.
const TmAlias *tm_alias_at(const TmOutline *outline, TmStr name, uint32_t offset) {
  const TmAliasGroup *group = tm_aliases_at(outline, name, offset);
  if (!group) return NULL;
  size_t low = 1, high = group->count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (group->aliases[middle]->statement->span.start < offset)
      low = middle + 1;
    else
      high = middle;
  }
  return group->aliases[low - 1];
}

bool tm_has_star(const TmOutline *outline, const char *target, uint32_t offset) {
  for (const TmAliasGroup *stars = tm_aliases_at(outline, tm_str("*"), offset); stars;
       stars = stars->outer)
    for (size_t i = 0; i < stars->count; i++)
      if (strcmp(stars->aliases[i]->target, target) == 0) return true;
  return false;
}
