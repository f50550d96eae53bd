// How chunks of many ranks become one output.

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <random>
#include <set>
#include <thread>

#include "connector/chunk_writer.h"
#include "exec/engine.h"
#include "support/files.h"
#include "support/layouts.h"

namespace quern::test {
namespace {

using detail::Bytes;
using detail::ChunkWriter;

constexpr std::size_t page = 64 << 10;

/// What a rank has written, by offset.
struct Written {
  auto writer() {
    return [this](std::uint64_t offset, std::string_view bytes) { parts.emplace(offset, bytes); };
  }

  std::multimap<std::uint64_t, Bytes> parts;
};

// Returns what is wrong with it. Collective.
std::string check_output(detail::Host& host, const Written& own, const Bytes& expected) {
  std::vector<Bytes> outgoing(host.ranks());
  for (const auto& [offset, bytes] : own.parts) {
    detail::put(outgoing[0], offset);
    detail::put_text(outgoing[0], bytes);
  }
  Bytes output(expected.size(), '\0');
  std::size_t total = 0;
  std::map<std::uint64_t, std::set<std::size_t>> writers;
  for (std::size_t rank = 0; const Bytes& theirs : host.exchange(std::move(outgoing))) {
    for (detail::WireReader in(theirs); !in.done();) {
      const auto offset = in.get<std::uint64_t>();
      const std::string_view bytes = in.get_text();
      output.replace(offset, bytes.size(), bytes);
      total += bytes.size();
      writers[offset / page].insert(rank);
      writers[(offset + bytes.size() - 1) / page].insert(rank);
    }
    ++rank;
  }
  if (std::ranges::any_of(writers, [](const auto& each) { return each.second.size() > 1; })) {
    return "a page has two writers";
  }
  if (writers.contains(0) && !writers[0].contains(0)) {
    return "the first page is not rank 0's";
  }
  return output == expected && total == expected.size() ? "" : "other bytes";
}

// All ranks draw the same chunks. A rank has several in a row, and adds them in any order.
void write_round(detail::Host& host, ChunkWriter& writer, std::mt19937& random,
                 std::uint64_t& number, Bytes& expected) {
  std::vector<std::pair<std::uint64_t, Bytes>> round;
  std::vector<std::size_t> owners;
  for (std::size_t count = random() % 12, owner = random(); round.size() < count;) {
    const std::size_t size =
        std::array<std::size_t, 6>{0, 0, 7, 30'000, page, 200'000}[random() % 6];
    number += random() % 20 == 0 ? 5U : 0U;
    owner = random() % 3 == 0 ? random() : owner;
    round.emplace_back(number++, Bytes(size, static_cast<char>('a' + (random() % 26))));
    owners.push_back(owner % host.ranks());
    expected += round.back().second;
  }
  std::vector<std::size_t> order(round.size());
  std::ranges::generate(order, [next = 0U]() mutable { return next++; });
  std::ranges::shuffle(order, random);
  for (const std::size_t index : order) {
    if (owners[index] == host.rank()) {
      writer.add(round[index].first, std::move(round[index].second));
    }
    if (random() % 4 == 0) {
      writer.fill_wait();
    }
  }
  writer.send();
}

TEST(ChunkWriter, WritesEachByteOnceAndEachPageFromOneRank) {
  const TextJob job = [](Context& context) {
    detail::Host& host = context.engine();
    std::string faults;
    for (unsigned seed = 0; seed < 30; ++seed) {
      std::mt19937 random(seed);
      Written written;
      ChunkWriter writer(host);
      Bytes expected(std::array<std::size_t, 3>{0, 10, page}[seed % 3], 'h');
      writer.start(expected, seed % 5 != 0, written.writer());
      for (std::uint64_t round = 0, number = 0; round < 8; ++round) {
        write_round(host, writer, random, number, expected);
      }
      writer.write_all();
      faults += check_output(host, written, expected);
    }
    return faults;
  };
  EXPECT_EQ(run(job, {{1}, {1, 1, 0, 1 << 20}, {2}, {3, 1, 0, 1 << 20}, {5}}), "");
}

TEST(ChunkWriter, OnlyAFileGetsChunksBeforeTheirRoundHasEnded) {
  const TextJob job = [](Context& context) {
    std::string counts;
    for (const bool writes_anywhere : {true, false}) {
      Written written;
      ChunkWriter writer(context.engine());
      writer.start({}, writes_anywhere, written.writer());
      writer.add(0, "first");
      writer.add(2, "third");
      writer.write_if_free();
      counts += std::to_string(written.parts.size());
    }
    return counts;
  };
  EXPECT_EQ(run(job), "10");
}

TEST(WriteQueue, WritesOutOfTurnOnlyWhatItMust) {
  const std::uint32_t key = std::random_device()();  // Other tests run on this machine.
  const detail::WriteTurn other(key);
  Written written;
  detail::WriteQueue queue(written.writer(), detail::WriteTurn(key));
  for (const std::uint64_t offset : {20U, 0U, 10U}) {
    queue.add(offset, "--0123456789", 2);
  }
  ASSERT_TRUE(other.try_take());
  EXPECT_FALSE(queue.write_a_little());
  queue.shorten(0, 25);
  EXPECT_EQ(written.parts, (decltype(written.parts){{0, "0123456789"}}));
  other.give_back();
  queue.shorten(10, 25);
  EXPECT_EQ(written.parts.size(), 2U);
  EXPECT_TRUE(queue.write_a_little());
  EXPECT_FALSE(queue.write_a_little());
  EXPECT_TRUE(other.try_take());
}

TEST(WriteQueue, WritesNothingAfterAFailureAndThrowsItLater) {
  int writes = 0;
  detail::WriteQueue queue(
      [&](std::uint64_t, std::string_view) {
        ++writes;
        throw Error("the disk is full");
      },
      {});
  queue.add(0, "a");
  queue.add(1, "b");
  queue.shorten(0, 0);
  EXPECT_FALSE(queue.write_a_little());
  EXPECT_EQ(writes, 1);
  EXPECT_THROW(queue.rethrow_failure(), Error);
}

// Rank 1 comes to the meeting only when the chore of rank 0 lets it.
TEST(Chore, IsDoneWhileARankWaits) {
  const std::string sign = temp_folder() + "/done";
  const TextJob job = [&](Context& context) {
    detail::Cluster& cluster = context.engine().cluster();
    int steps = 0;
    const detail::Cluster::Chore chore(cluster, [&] {
      if (cluster.rank() == 0 && ++steps == 100) {
        std::filesystem::create_directory(sign);
      }
      return steps < 100;
    });
    for (int naps = 0; cluster.rank() == 1 && naps < 20'000 && !std::filesystem::exists(sign);
         ++naps) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    cluster.barrier();
    return cluster.size() == 1 || steps >= 100 ? "done" : "not done";
  };
  EXPECT_EQ(run(job, Layout{2}), "done");
}

}  // namespace
}  // namespace quern::test
