#include "cluster/cluster.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdio>
#include <new>
#include <utility>

#include "cluster/call.h"
#include "cluster/exchange.h"
#include "cluster/launch.h"
#include "cluster/post.h"

namespace quern::detail {
namespace {

using CallKind = CollectiveCall::Kind;

// A rank's children in the tree are itself plus each power of two below this.
std::size_t reach_of(std::size_t rank, std::size_t size) {
  return std::min(rank == 0 ? size : std::size_t{1} << std::countr_zero(rank), size - rank);
}

Bytes word_bytes(std::uint64_t value) {
  Bytes bytes;
  put(bytes, value);
  return bytes;
}

std::uint64_t word_in(std::string_view bytes) { return WireReader(bytes).get<std::uint64_t>(); }

Bytes framed(const Bytes& text) {
  Bytes bytes;
  put_text(bytes, text);
  return bytes;
}

std::vector<Bytes> texts_in(std::string_view bytes) {
  std::vector<Bytes> texts;
  for (WireReader in(bytes); !in.done();) {
    texts.emplace_back(in.get_text());
  }
  return texts;
}

}  // namespace

void append_later(Bytes& value, std::string_view later) { value += later; }

void add_words(Bytes& value, std::string_view later) {
  for (std::size_t at = 0; at < value.size(); at += sizeof(std::uint64_t)) {
    const auto sum = word_in(std::string_view(value).substr(at)) + word_in(later.substr(at));
    std::memcpy(&value[at], &sum, sizeof sum);
  }
}

Error to_error(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error("out of memory", "a lower " + setting("memory") + " makes the job spill sooner");
  } catch (const std::exception& error) {
    return Error(marked_message(error));
  } catch (...) {
    return Error("an exception was thrown that is no std::exception");
  }
}

Cluster::Chore::Chore(Cluster& cluster, std::function<bool()> work) : post_(cluster.post_.get()) {
  if (post_ != nullptr) {
    outer_ = std::exchange(post_->chore, std::move(work));
  }
}

Cluster::Chore::~Chore() {
  if (post_ != nullptr) {
    post_->chore = std::move(outer_);
  }
}

Cluster::Cluster() = default;
Cluster::Cluster(Cluster&& other) noexcept = default;

Cluster::Cluster(std::unique_ptr<Link> link)
    : post_(std::make_unique<Post>(std::move(link))),
      rank_(post_->link().rank()),
      size_(post_->link().size()) {
  start_helper();
}

// The ranks go by the timeout of rank 0, as a launcher may give the variable to no other.
void Cluster::start_helper() {
  const std::uint64_t timeout = word_in(broadcast(word_bytes(rank_timeout())));
  if (min(post_->link().allows_threads() ? timeout : 0) != 0 && size_ > 1) {
    post_->start_helper(std::chrono::seconds(timeout),
                        all_gather(post_->link().node())[(rank_ + size_ - 1) % size_]);
  }
}

Cluster::~Cluster() {
  if (!post_ || has_parted_) {
    return;
  }
  const bool has_reported = failure_.has_value();
  try {
    finish();
  } catch (const std::exception& error) {
    if (!has_reported) {  // The ranks that throw it may leave the printing to this one.
      std::fprintf(stderr, "quern: %s\n", error.what());
    }
  }
}

double Cluster::seconds() const {
  const std::chrono::duration<double> own = std::chrono::steady_clock::now().time_since_epoch();
  return post_ ? post_->link().seconds() : own.count();
}

double Cluster::working_seconds() const { return post_ ? seconds() - post_->waited() : 0; }

void Cluster::poll() {
  if (size_ > 1) {
    post_->poll();
  }
}

void Cluster::offer_work(std::function<Bytes()> give) {
  give_work_ = std::move(give);
  post_->answer(topic(Purpose::Request), give_work_);
}

void Cluster::pass_down(Bytes& result) {
  auto shared = std::make_shared<const Bytes>(reach_of(rank_, size_) > 1 ? result : Bytes());
  for (std::size_t step = std::bit_ceil(reach_of(rank_, size_)) / 2; step != 0; step /= 2) {
    post_->send(rank_ + step, topic(Purpose::Down), shared);
    bytes_sent_ += shared->size();
  }
  const std::weak_ptr<const Bytes> sent = std::exchange(shared, nullptr);
  post_->wait_until_sent(sent);
}

Bytes Cluster::meet(const CollectiveCall& call, Bytes value, const Fold& fold,
                    const std::function<void(Bytes&)>& conclude, const Error* own) {
  if (size_ == 1) {
    if (conclude) {
      conclude(value);
    }
    return value;
  }
  if (has_parted_) {
    throw SharedError(own != nullptr ? *own : failure_.value());
  }
  // A rank that asks for work comes to the meeting only once it has a reply.
  post_->answer(
      topic(Purpose::Request), give_work_ ? give_work_ : [] { return Bytes(); });
  Attendance all{.call = call.bytes(),
                 .failure = own != nullptr ? std::optional(*own) : std::nullopt,
                 .is_one_leaving = call.kind == CallKind::End};
  const auto work_on_value = [&](const auto& work, auto... arguments) {
    try {
      if (work && all.is_in_order()) {
        work(value, arguments...);
      }
    } catch (...) {
      all.failure = to_error(std::current_exception());
    }
  };
  for (std::size_t step = 1; step < reach_of(rank_, size_); step *= 2) {
    Bytes later = post_->receive(topic(Purpose::Up), rank_ + step).bytes;
    all.add(rank_ + step, Attendance::take_from(later));
    work_on_value(fold, std::string_view(later));
  }
  if (rank_ == 0) {
    work_on_value(conclude);
  }
  all.append_to(value);
  if (rank_ != 0) {
    bytes_sent_ += value.size();
    post_->send(rank_ & (rank_ - 1), topic(Purpose::Up),
                std::make_shared<const Bytes>(std::move(value)));
    value = post_->receive(topic(Purpose::Down)).bytes;
  }
  pass_down(value);
  all = Attendance::take_from(value);
  ++messages_;
  ++meetings_;
  post_->answer(topic(Purpose::Request), give_work_);

  if (all.is_in_order()) {
    failure_.reset();
    return value;
  }
  has_parted_ = !all.failure || all.is_one_leaving;
  // Ranks that an error reached in different places unwind differently, and it stays the cause.
  if (all.failure || !failure_) {
    failure_ = all.failure ? *all.failure : all.out_of_step();
  }
  throw SharedError(failure_.value());
}

void Cluster::fail(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const SharedError&) {
    throw;
  } catch (...) {
    const Error error = to_error(exception);
    meet({}, {}, {}, {}, &error);
    throw SharedError(error);
  }
}

void Cluster::barrier() { meet({CallKind::Barrier}); }
void Cluster::finish() { meet({CallKind::End}); }

void Cluster::expect_agreement(std::uint64_t digest, std::string_view what) {
  meet({CallKind::Agreement, digest, std::string(what)});
}

std::uint64_t Cluster::min(std::uint64_t value) {
  return word_in(meet({CallKind::Min}, word_bytes(value), [](Bytes& least, std::string_view later) {
    least = word_bytes(std::min(word_in(least), word_in(later)));
  }));
}

std::uint64_t Cluster::sum(std::uint64_t value) {
  return word_in(meet({CallKind::Sum}, word_bytes(value), add_words));
}

Bytes Cluster::greatest(Bytes bytes) {
  return combine(std::move(bytes), [](Bytes& value, std::string_view later) {
    if (later > value) {
      value = later;
    }
  });
}

Bytes Cluster::broadcast(Bytes bytes) {
  return meet({CallKind::Broadcast}, rank_ == 0 ? std::move(bytes) : Bytes());
}

std::vector<Bytes> Cluster::gather(const CollectiveCall& call, const Bytes& bytes) {
  return size_ == 1 ? std::vector{bytes} : texts_in(meet(call, framed(bytes), append_later));
}

std::vector<Bytes> Cluster::all_gather(const Bytes& bytes) {
  return gather({CallKind::Gather}, bytes);
}

std::vector<Bytes> Cluster::all_gather_on_node(const Bytes& bytes) {
  const Bytes node = framed(post_ ? post_->link().node() : "");
  std::vector<Bytes> neighbours;
  for (const Bytes& theirs : gather({CallKind::GatherOnNode}, node + bytes)) {
    if (theirs.starts_with(node)) {
      neighbours.push_back(theirs.substr(node.size()));
    }
  }
  return neighbours;
}

Bytes Cluster::combine(Bytes value, const Fold& fold, const std::function<void(Bytes&)>& conclude) {
  return meet({CallKind::Combine}, std::move(value), fold, conclude);
}

Bytes Cluster::decide(const Bytes& bytes, const std::function<Bytes(std::vector<Bytes>)>& judge) {
  return combine(framed(bytes), append_later, [&](Bytes& all) { all = judge(texts_in(all)); });
}

std::vector<Bytes> Cluster::exchange(std::vector<Bytes> outgoing) {
  return Exchange(*this, std::move(outgoing)).finish();
}

}  // namespace quern::detail
