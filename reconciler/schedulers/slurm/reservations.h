#pragma once

// Reservations and nodes that were down, as slurmdbd has them.

#include <string>
#include <vector>

#include "reconciler/model/capacity.h"
#include "reconciler/schedulers/slurm/programs.h"

namespace jobmeter {

// A row of `sacctmgr show reservation`. A reservation gets another whenever it is changed.
struct SlurmReservation {
  std::string id;
  Reservation stretch;  // Without its accounts.
  std::vector<std::string> association_ids;
};

// Those that reach into the period.
std::vector<SlurmReservation> slurm_reservations(const SlurmPrograms& programs,
                                                 const std::string& cluster, Period period);

// The same, each with the accounts that pay for it.
std::vector<Reservation> reservations_by_sacctmgr(const SlurmPrograms& programs,
                                                  const std::string& cluster, Period period);

std::vector<Outage> outages_by_sacctmgr(const SlurmPrograms& programs, const std::string& cluster,
                                        Period period);

}  // namespace jobmeter
