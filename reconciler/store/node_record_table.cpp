#include "reconciler/store/node_record_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

namespace jobmeter {
namespace {

using Names = std::vector<std::string>;

template <typename Record, typename Visitor>
void for_each_column(Record& record, Visitor visit) {
  visit("job_id", record.job_id);
  visit("host", record.host);
  visit("user", record.user);
  visit("opened_ms", record.opened_ms);
  visit("closed_ms", record.closed_ms);
  visit("closed_by", record.closed_by);
  visit("cpu_usec", record.cpu_usec);
  for_each_optional_field(record, visit);
}

// Each column's name, put into `pattern`.
std::string column_list(std::string_view pattern) {
  Names items;
  const NodeRecord any;
  for_each_column(any, [&](const char* name, const auto&) {
    items.push_back(fmt::format(fmt::runtime(pattern), name));
  });
  return fmt::format("{}", fmt::join(items, ", "));
}

template <typename T>
void bind_field(Query& query, const T& field) {
  query.also(field);
}

void bind_field(Query& query, const Names& names) {
  names.empty() ? query.also(std::nullopt) : query.also(fmt::format("{}", fmt::join(names, ",")));
}

template <typename T>
void read_field(Query& query, T& field) {
  query.read(field);
}

void read_field(Query& query, Names& names) {
  std::string_view list;
  query.read(list);
  names.clear();
  while (!list.empty()) {
    names.emplace_back(list.substr(0, list.find(',')));
    list.remove_prefix(std::min(list.size(), names.back().size() + 1));
  }
}

// The highest count stands. The rest only makes the choice the same in any order.
bool supersedes(const NodeRecord& one, const NodeRecord& other) {
  const auto rank = [](const NodeRecord& record) {
    return std::tuple(record.cpu_usec, !is_running_total(record), record.closed_ms,
                      !record.gaps.empty());
  };
  if (rank(one) != rank(other)) return rank(one) > rank(other);
  return one != other && to_json_line(one) > to_json_line(other);
}

}  // namespace

std::string node_record_columns() { return column_list("n.{}"); }

void read_node_record_columns(Query& query, NodeRecord& record) {
  for_each_column(record, [&](const char*, auto& field) { read_field(query, field); });
}

NodeRecordTable::NodeRecordTable(const Database& database, std::int64_t cluster_id)
    : cluster_id_(cluster_id),
      find_(database, fmt::format("SELECT {} FROM node_record AS n WHERE cluster_id = ? AND "
                                  "job_number = ? AND job_id = ? AND host = ? AND opened_ms = ?",
                                  node_record_columns())),
      write_(database, fmt::format("INSERT OR REPLACE INTO node_record (cluster_id, job_number, "
                                   "source_id, line, {}) VALUES (?, ?, ?, ?, {})",
                                   column_list("{}"), column_list("?"))),
      of_job_(database, fmt::format("SELECT id, source_id, line, {} FROM node_record AS n "
                                    "WHERE cluster_id = ? AND job_number = ?",
                                    node_record_columns())),
      assign_(database, "UPDATE node_record SET run_id = ?1 WHERE id = ?2 AND run_id IS NOT ?1") {}

bool NodeRecordTable::store(const SpooledRecord& spooled) {
  const NodeRecord& record = spooled.record;
  const std::string_view number = job_number(record.job_id);
  if (find_.with(cluster_id_, number, record.job_id, record.host, record.opened_ms).next()) {
    NodeRecord stored;
    read_node_record_columns(find_, stored);
    find_.with();
    if (!supersedes(record, stored)) return false;
  }
  write_.with(cluster_id_, number, spooled.location.source_id, spooled.location.line);
  for_each_column(record, [&](const char*, const auto& field) { bind_field(write_, field); });
  write_.run();
  return true;
}

std::vector<SpooledRecord> NodeRecordTable::of_job(std::string_view job_number) {
  std::vector<SpooledRecord> records;
  of_job_.with(cluster_id_, job_number);
  for (std::int64_t id = 0; of_job_.next(id);) {
    SpooledRecord& spooled = records.emplace_back();
    spooled.id = id;
    of_job_.read(spooled.location.source_id, spooled.location.line);
    read_node_record_columns(of_job_, spooled.record);
  }
  return records;
}

void NodeRecordTable::assign(const SpooledRecord& spooled, std::optional<std::int64_t> run_id) {
  assign_.run_with(run_id, spooled.id);
}

}  // namespace jobmeter
