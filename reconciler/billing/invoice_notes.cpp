#include "reconciler/billing/invoice_notes.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

namespace jobmeter {
namespace {

// Adds up the notes that say the same.
class Notes {
 public:
  explicit Notes(std::string month) : month_(std::move(month)) {}

  void add(LineKind kind, std::string topic, std::string description, const Charge& charge,
           Measure measure, std::optional<std::int64_t> count) {
    InvoiceLine& line = lines_[{kind, measure, topic, description}];
    line.kind = kind;
    line.for_month = month_;
    line.topic = std::move(topic);
    line.description = std::move(description);
    line.measure = measure;
    line.runs = line.runs.value_or(0) + charge.quantities.runs;
    if (count) line.count = checked_sum(line.count.value_or(0), *count);
  }

  std::vector<InvoiceLine> lines() const {
    std::vector<InvoiceLine> all;
    all.reserve(lines_.size());
    for (const auto& [key, line] : lines_) all.push_back(line);
    return all;
  }

 private:
  std::string month_;
  std::map<std::tuple<LineKind, Measure, std::string, std::string>, InvoiceLine> lines_;
};

std::optional<std::int64_t> known_count(const Charge& charge, Measure measure) {
  return charge.terms.knows(measure) ? std::optional(charge.quantities.counts[measure])
                                     : std::nullopt;
}

const char* meaning_of(Evidence evidence, const Terms& terms) {
  if (evidence == Evidence::kPartial && terms.has(kMayBeTooHigh))
    return "Measured in part: may include work of another job of the user";
  constexpr std::array kMeanings = {"Neither measured nor logged", "Measured on every node",
                                    "Measured in part: a lower bound", "As the scheduler logged it",
                                    "Estimated, as the log missed it"};
  return kMeanings.at(static_cast<std::size_t>(evidence));
}

std::string why_not_billed(const Terms& terms, const Policy& policy) {
  if (!terms.faults.empty()) return "Unpriced in " + terms.faults;
  if (terms.status == ChargeStatus::kUnpriced) return "Unpriced: no rate was in force at the start";
  if (terms.status == ChargeStatus::kHeld) return "Held until accepted: the log record is suspect";
  if (terms.status == ChargeStatus::kUnfinished) return "Requeued, or ended without an end record";
  return fmt::format("Waived (decision {}): {}", terms.waiver_id,
                     policy.decisions.at(terms.waiver_id).reason);
}

bool is_withheld(Measure measure, const Terms& terms) {
  return (measure == kCpuHour && terms.has(kCpuAwaitsAcceptance)) ||
         (measure == kKwh && terms.has(kEnergyAwaitsAcceptance));
}

void note_other_work(Notes& notes, const Charge& charge) {
  if (is_withheld(kCpuHour, charge.terms)) {
    notes.add(LineKind::kLeftOut, "other_work_not_billed",
              "CPU time beyond the logged, until accepted: it may be another job's", charge,
              kCpuHour, charge.quantities.unbilled_estimate_s);
  }
  if (is_withheld(kKwh, charge.terms)) {
    notes.add(LineKind::kLeftOut, "other_work_not_billed",
              "Energy, until accepted: some of it may be another job's", charge, kKwh, {});
  }
}

void note_gaps_in_billed(Notes& notes, const Charge& charge, const Policy& policy) {
  const Terms& terms = charge.terms;
  const Rate& rate = *policy.rate(terms.rate_id);
  if (!terms.faults.empty()) {
    notes.add(LineKind::kLeftOut, "formula_failed", why_not_billed(terms, policy), charge,
              kCoreHour, known_count(charge, kCoreHour));
  }
  for (const Measure measure : kMeasures) {
    if (terms.knows(measure) || !rate.price(measure) || is_withheld(measure, terms)) continue;
    notes.add(LineKind::kLeftOut, "unknown_quantity",
              fmt::format("Unpriced: the {} are unknown", kMeasureUnits[measure]), charge, measure,
              {});
  }
  if (terms.has(kEstimateNotBilled) && rate.uses(kCpuHour)) {
    notes.add(LineKind::kLeftOut, "estimate_not_billed",
              "Estimated beyond the logged CPU time, which alone is billed", charge, kCpuHour,
              charge.quantities.unbilled_estimate_s);
  }
  if (terms.has(kNodeSizeUnknown)) {
    notes.add(LineKind::kLeftOut, "node_size_unknown",
              "Unpriced: the rest of whole nodes whose size is unknown", charge, kCoreHour, {});
  } else if (terms.has(kWholeNode)) {
    notes.add(LineKind::kRemark, "whole_node", "Billed for all cores of the nodes held", charge,
              kCoreHour, known_count(charge, kCoreHour));
  }
}

}  // namespace

std::vector<InvoiceLine> evidence_lines(const std::string& month,
                                        const std::vector<Charge>& charges, const Policy& policy) {
  Notes notes(month);
  for (const Charge& charge : charges) {
    const Terms& terms = charge.terms;
    if (terms.status != ChargeStatus::kBilled) continue;
    auto cput_s = known_count(charge, kCpuHour);
    if (terms.bills_logged_cpu_only()) {
      cput_s = checked_sum(cput_s.value_or(0), charge.quantities.unbilled_estimate_s);
    }
    notes.add(LineKind::kEvidence, name_of(terms.cput_source), meaning_of(terms.cput_source, terms),
              charge, kCpuHour, cput_s);
    if (policy.rate(terms.rate_id)->uses(kKwh) && terms.knows(kKwh)) {
      notes.add(LineKind::kEvidence, name_of(terms.energy_source),
                meaning_of(terms.energy_source, terms), charge, kKwh, known_count(charge, kKwh));
    }
  }
  return notes.lines();
}

std::vector<InvoiceLine> left_out_lines(const std::string& month,
                                        const std::vector<Charge>& charges, const Policy& policy) {
  Notes notes(month);
  for (const Charge& charge : charges) {
    const Terms& terms = charge.terms;
    if (terms.status == ChargeStatus::kBilled) {
      note_gaps_in_billed(notes, charge, policy);
    } else if (terms.status == ChargeStatus::kReserved) {
      notes.add(LineKind::kRemark, name_of(terms.status),
                "Ran in a reservation, which is charged in their place", charge, kCoreHour,
                known_count(charge, kCoreHour));
    } else {
      notes.add(LineKind::kLeftOut, name_of(terms.status), why_not_billed(terms, policy), charge,
                kCoreHour, known_count(charge, kCoreHour));
    }
    if (terms.status != ChargeStatus::kHeld) note_other_work(notes, charge);
    if (terms.has(kNotMember)) {
      notes.add(LineKind::kRemark, "not_member",
                "Named another payer, which does not list the user as a member", charge, kCoreHour,
                known_count(charge, kCoreHour));
    }
  }
  return notes.lines();
}

}  // namespace jobmeter
