#pragma once

// Reservations, from the records that begin (B), alter (Y) and remove (K, k, A) them.

#include <string_view>
#include <vector>

#include "parsers/pbs/record.h"
#include "reconciler/model/batch.h"
#include "reconciler/model/capacity.h"

namespace jobmeter {

// Such as R62.server, which is the name of its queue too. S is for a standing one, and M for
// maintenance.
bool is_reservation_id(std::string_view id);

bool is_reservation_record(const Record& record);

// Why a reservation's record cannot be used. Empty if it can.
std::string_view flaw_in_reservation(const Record& record);

// The stretches in which the events' reservation was held. One that never began has none.
std::vector<Reservation> reservations_in(const std::vector<Event>& events,
                                         const Calendar& calendar);

}  // namespace jobmeter
