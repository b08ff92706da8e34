#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "reconciler/billing/reservations.h"
#include "reconciler/store/database.h"

namespace jobmeter {

std::vector<Reservation> read_reservations(const Database& database);

// All the stretches of the reservation `id`. It marks the days that change by this.
void replace_reservation(Database& database, const Cluster& cluster, const std::string& id,
                         std::vector<Reservation> stretches);
void delete_reservations_of(Database& database, std::int64_t source_id);

// With the runs that name them, and the running jobs up to `period`'s end.
ReservedDays reserved_days(const Database& database, const Reservations& reservations,
                           Period period);

}  // namespace jobmeter
