#include "device/executor/buffers.h"

#include <algorithm>
#include <list>
#include <set>

namespace nnlap {
namespace {

// Where many tensors are alive at once, looking at every room for each would take too long.
constexpr int kMostRoomsLookedAt = 64;

struct Room {
  std::size_t size = 0;
  std::vector<std::pair<Port, std::size_t>> tenants;  // Each with its size.
  std::vector<std::size_t> readers;                   // Of the latest tenant.
};

}  // namespace

SharedBuffers::SharedBuffers(const Plan& plan, const Roster& roster) {
  std::map<Port, std::vector<std::size_t>> readers;
  for (const Link& link : plan.wiring.links) {
    if (link.fixed) readers[link.from].push_back(link.to.segment);
  }
  for (const Link& link : plan.wiring.links) {
    if (!link.fixed) readers.erase(link.from);
  }

  const std::set<Port> outputs(plan.wiring.outputs.begin(), plan.wiring.outputs.end());
  std::list<Room> taken_for_good;
  std::list<Room> rooms;  // The most recently used first, since it is the likeliest to be in cache.
  for (const std::size_t segment : roster.order) {
    const auto is_free = [&](const Room& room) {
      return std::ranges::all_of(
          room.readers, [&](std::size_t reader) { return roster.precedes(reader, segment); });
    };
    for (auto entry = readers.lower_bound({segment, 0});
         entry != readers.end() && entry->first.segment == segment; ++entry) {
      const Port port = entry->first;
      const TensorSpec& spec = plan.segments[segment].outputs[port.index];
      const auto last = std::ranges::next(rooms.begin(), kMostRoomsLookedAt, rooms.end());
      const auto free = std::find_if(rooms.begin(), last, is_free);
      if (free == last) {
        rooms.emplace_front();
      } else {
        rooms.splice(rooms.begin(), rooms, free);
      }
      Room& room = rooms.front();
      room.size = std::max(
          room.size, room.tenants.emplace_back(port, byte_size(spec.type, *spec.shape)).second);
      room.readers = entry->second;
      if (outputs.contains(port)) taken_for_good.splice(taken_for_good.end(), rooms, rooms.begin());
    }
  }
  rooms.splice(rooms.end(), taken_for_good);
  for (const Room& room : rooms) {
    const std::span<std::byte> bytes = buffers_.emplace_back(room.size).bytes();
    for (const auto& [port, size] : room.tenants) memory_[port] = bytes.first(size);
  }
}

}  // namespace nnlap
