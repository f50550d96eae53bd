#include "cluster/post.h"

#include <algorithm>
#include <cstdio>
#include <new>
#include <utility>

namespace quern::detail {

// A message that nobody takes could be mistaken for one of a later communicator.
Post::~Post() {
  if (pulse_) {
    {
      const std::scoped_lock lock(mutex_);
      is_closing_ = true;
      pulse_->stop();
    }
    wake_helper_.notify_one();
    helper_.join();
  }
  wait_until([this] { return !link_->is_busy() && (!pulse_ || pulse_->has_neighbour_stopped()); });
}

void Post::start_helper(std::chrono::seconds patience, std::string node_before) {
  pulse_.emplace(*link_, patience, std::move(node_before));
  helper_ = std::thread([this] { help(); });
}

// Each waking costs the rank some 30 microseconds, so it leaves requests to a rank that polls
// often.
void Post::help() {
  using namespace std::chrono_literals;
  std::unique_lock lock(mutex_);
  while (!is_closing_) {
    advance(false);
    is_helper_dozing_ = !link_->is_busy() && !answer_;
    const bool is_polled_often = link_->seconds() - polled_at_[0] < 0.012 && !link_->is_busy();
    wake_helper_.wait_for(lock, is_helper_dozing_ ? 100ms : is_polled_often ? 10ms : 1ms);
  }
}

void Post::advance(bool waits) {
  try {
    for (Message& message : link_->advance(waits)) {
      const std::uint64_t topic = message.topic;
      arrived_.emplace(topic, std::move(message));
    }
    reply();
    if (pulse_) {
      while (const auto beat = arrived_.extract(Pulse::topic)) {
        pulse_->hear(beat.mapped());
      }
      pulse_->tend();
    }
  } catch (const std::bad_alloc&) {  // The sender would wait for ever.
    std::fputs("quern: out of memory for a message from another rank\n", stderr);
    link_->abort(1);
  }
}

void Post::reply() {
  while (answer_ && arrived_.contains(answered_topic_)) {
    const std::size_t peer = arrived_.extract(answered_topic_).mapped().from;
    link_->send(peer, answered_topic_ + 1, std::make_shared<const Bytes>(answer_()));
  }
}

bool Post::do_chore(std::unique_lock<std::mutex>& lock) {
  if (!chore) {
    return false;
  }
  lock.unlock();
  const double start = link_->seconds();
  const bool has_worked = chore();
  waited_ -= has_worked ? link_->seconds() - start : 0;
  lock.lock();
  return has_worked;
}

// A blocking call would keep the helper from its pulse. A chore begins only if no quick reply
// comes, or the other ranks would wait for one at each of several meetings in a row. Only a long
// wait leaves the CPU to others, as a rank that shares it may not get it back for milliseconds.
void Post::wait_until(const std::function<bool()>& is_over) {
  constexpr double seconds_of_a_reply = 40e-6;
  constexpr double seconds_of_spinning = 0.02;
  const double start = link_->seconds();
  std::unique_lock lock(mutex_);
  for (bool has_time = !chore; !is_over();) {
    advance(has_time && !pulse_);
    if (is_over()) {
      break;
    }
    if (pulse_ && link_->seconds() - start < seconds_of_a_reply) {
      continue;
    }
    has_time = !do_chore(lock);
    if (has_time && pulse_ && !link_->is_busy() && link_->seconds() - start > seconds_of_spinning) {
      lock.unlock();
      std::this_thread::sleep_for(std::chrono::microseconds(50));
      lock.lock();
    }
  }
  waited_ += link_->seconds() - start;
}

void Post::send(std::size_t peer, std::uint64_t topic, const std::shared_ptr<const Bytes>& bytes) {
  const std::scoped_lock lock(mutex_);
  link_->send(peer, topic, bytes);
}

Message Post::receive(std::uint64_t topic, std::optional<std::size_t> from) {
  std::optional<Message> message;
  wait_until([&] {
    for (auto [each, end] = arrived_.equal_range(topic); !message && each != end; ++each) {
      if (each->second.from == from.value_or(each->second.from)) {
        message = std::move(arrived_.extract(each).mapped());
        break;
      }
    }
    return message.has_value();
  });
  return std::move(*message);
}

void Post::wait_until_sent(const std::weak_ptr<const Bytes>& bytes) {
  wait_until([&bytes] { return bytes.expired(); });
}

void Post::poll() {
  const std::scoped_lock lock(mutex_);
  advance(false);
  polled_at_ = {polled_at_[1], link_->seconds()};
  if ((link_->is_busy() || answer_) && std::exchange(is_helper_dozing_, false)) {
    wake_helper_.notify_one();
  }
}

void Post::answer(std::uint64_t topic, Answer answer) {
  const std::scoped_lock lock(mutex_);
  answered_topic_ = topic;
  answer_ = std::move(answer);
  reply();
}

}  // namespace quern::detail
