// `rules`. The explanations are Markdown, and make up docs/rules.md.
#include "cli/commands.h"

static void explain(const TmRule *rule) {
  printf("## %s\n\n%s. ", rule->name, rule->summary);
  if (rule->default_below < 0)
    fputs("Off by default; `--extend-select` turns it on", stdout);
  else if (rule->default_below)
    printf("On by default below `--torch %d.%d`", rule->default_below / 100,
           rule->default_below % 100);
  else
    fputs("On by default", stdout);
  printf(", as %s %s", rule->severity == TM_WARNING ? "a" : "an", tm_severity_name(rule->severity));
  if (rule->group) printf(", in `%s`", rule->group);
  printf(".\n\n%s", rule->details);
}

static TmStatus rules(const TmOptions *options) {
  for (int i = 0; !options->operand_count && tm_rules[i]; i++)
    printf("%-25s %-13s %s%s\n", tm_rules[i]->name, tm_rules[i]->group ? tm_rules[i]->group : "",
           tm_rules[i]->summary, tm_set_has(&options->settings.rules, i) ? "" : " (off)");
  for (size_t i = 0, explained = 0; i < options->operand_count; i++) {
    TmError err;
    TmRuleSet named = {0};
    if (!tm_find_rule(tm_str(options->operands[i]), &named, &err)) return tm_complain(err.message);
    for (int k = 0; tm_rules[k]; k++) {
      if (!tm_set_has(&named, k)) continue;
      if (explained++) putchar('\n');
      explain(tm_rules[k]);
    }
  }
  return TM_CLEAN;
}

const TmCliCommand tm_command_rules = {
    "rules", "List the rules, or explain one",
    "Usage: tensormod rules [NAME...]\n"
    "\n"
    "Lists the rules, or explains the named ones, or those of a group, with an example.\n",
    rules, ""};
