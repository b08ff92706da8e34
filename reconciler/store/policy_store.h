#pragma once

// Rates, payer rules, node sizes and decisions.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/charge.h"
#include "reconciler/store/database.h"

namespace jobmeter {

Policy read_policy(const Database& database);

// The last closed month, which closes all before it. Empty if there is none.
std::string closed_through(const Database& database);

std::optional<Currency> stored_currency(const Database& database);
void store_currency(Database& database, const Currency& currency);

// A rate or a rule with its history.
template <typename T>
struct Signed {
  std::int64_t id = 0;
  T value;
  Signature set;
  std::optional<Signature> removed;
};

std::vector<Signed<Rate>> read_rates(const Database& database);
std::int64_t add_rate(Database& database, const Rate& rate, const Signature& signature);
void remove_rate(Database& database, std::int64_t id, const Signature& signature);

std::vector<Signed<PayerRule>> read_payer_rules(const Database& database);
void add_payer_rule(Database& database, const PayerRule& rule, const Signature& signature);
void remove_payer_rule(Database& database, std::int64_t id, const Signature& signature);

std::vector<NodeSize> read_node_sizes(const Database& database);
void replace_imported_node_sizes(Database& database, const std::vector<NodeSize>& sizes);
// Takes sizes from the node records stored since the last call, and tells whether any was news.
bool learn_node_sizes(Database& database);

struct DecisionHistory {
  Decision decision;
  std::int64_t runs = 0;
  std::optional<Signature> revoked;
  std::string revoked_reason;
};

std::vector<DecisionHistory> read_decisions(const Database& database);
std::int64_t add_decision(Database& database, const Decision& decision,
                          const std::vector<DecidedRun>& runs);
void revoke_decision(Database& database, std::int64_t id, const std::string& reason,
                     const Signature& signature);

}  // namespace jobmeter
