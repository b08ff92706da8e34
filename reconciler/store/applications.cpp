#include "reconciler/store/applications.h"

namespace jobmeter {
namespace {

std::optional<std::string_view> pattern_of(const NamedProgram& named) {
  return named.rule != nullptr ? std::optional<std::string_view>(named.rule->pattern)
                               : std::nullopt;
}

}  // namespace

ApplicationRules read_application_rules(const Database& database) {
  ApplicationRules rules;
  Query query(database, "SELECT pattern, application FROM application_rule ORDER BY position");
  for (ApplicationRule rule; query.next(rule.pattern, rule.application);) rules.push_back(rule);
  return rules;
}

void replace_application_rules(Database& database, const ApplicationRules& rules) {
  Query(database, "DELETE FROM application_rule").run();
  Query insert(database, "INSERT INTO application_rule VALUES (NULL, ?, ?)");
  for (const ApplicationRule& rule : rules) insert.run_with(rule.pattern, rule.application);
}

std::int64_t name_programs_again(Database& database) {
  const ApplicationRules rules = read_application_rules(database);
  Query programs(database, R"(
      SELECT id, path, application, pattern, ifnull(runs, 0) FROM program
      LEFT JOIN (SELECT program_id AS id, count(*) AS runs FROM figure
                 WHERE program_id IS NOT NULL GROUP BY 1) USING (id))");
  Query update(database, "UPDATE program SET application = ?, pattern = ? WHERE id = ?");
  std::int64_t renamed_runs = 0;
  ProgramUse stored;
  for (std::int64_t id = 0;
       programs.next(id, stored.path, stored.application, stored.pattern, stored.runs);) {
    const NamedProgram named = name_program(rules, stored.path);
    if (named.application != stored.application) renamed_runs += stored.runs;
    if (named.application != stored.application || pattern_of(named) != stored.pattern)
      update.run_with(named.application, pattern_of(named), id);
  }
  return renamed_runs;
}

ProgramTable::ProgramTable(const Database& database)
    : rules_(read_application_rules(database)),
      find_(database, "SELECT id FROM program WHERE path = ?"),
      insert_(database, "INSERT INTO program VALUES (NULL, ?, ?, ?)") {}

std::int64_t ProgramTable::id_of(const std::string& path) {
  if (const auto id = find_.with(path).single<std::int64_t>()) return *id;
  const NamedProgram named = name_program(rules_, path);
  insert_.run_with(path, named.application, pattern_of(named));
  return find_.with(path).single<std::int64_t>().value();
}

std::string application_of_program(const Database& database, std::int64_t id) {
  return Query(database, "SELECT application FROM program WHERE id = ?")
      .with(id)
      .single<std::string>()
      .value_or("");
}

std::vector<ProgramUse> use_by_program(const Database& database, Period ended) {
  Query query(database, R"(
      SELECT path, application, pattern, count(*), count(DISTINCT user), sum(core_s)
      FROM run AS r JOIN figure AS f ON f.run_id = r.id JOIN program AS p ON p.id = f.program_id
      WHERE end_time >= ? AND end_time < ? GROUP BY p.id ORDER BY sum(core_s) DESC, path)");
  query.with(ended.begin, ended.end);
  std::vector<ProgramUse> uses;
  for (ProgramUse use;
       query.next(use.path, use.application, use.pattern, use.runs, use.users, use.core_s);)
    uses.push_back(use);
  return uses;
}

}  // namespace jobmeter
