#include "shuffle/parcels.h"

#include <utility>

namespace quern::detail {

void Parcels::add(std::size_t rank, Bytes head, SharedBytes tail) {
  const std::scoped_lock lock(mutex_);
  by_rank_[rank].emplace_back(std::move(head), std::move(tail));
}

std::vector<Bytes> Parcels::take() {
  std::vector<Bytes> messages(by_rank_.size());
  for (std::size_t rank = 0; rank < messages.size(); ++rank) {
    std::size_t size = 0;
    for (const auto& [head, tail] : by_rank_[rank]) {
      size += sizeof size + head.size() + tail.view.size();
    }
    messages[rank].reserve(size);
    for (const auto& [head, tail] : std::exchange(by_rank_[rank], {})) {
      put(messages[rank], head.size() + tail.view.size());
      messages[rank].append(head).append(tail.view);
    }
  }
  return messages;
}

std::vector<std::string_view> Parcels::in(const std::vector<Bytes>& messages) {
  std::vector<std::string_view> parcels;
  for (const Bytes& message : messages) {
    for (WireReader reader(message); !reader.done();) {
      parcels.push_back(reader.get_text());
    }
  }
  return parcels;
}

}  // namespace quern::detail
