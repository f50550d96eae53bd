// usage: astray WAY RANK INPUT
// A program in which one rank goes its own way, for out_of_step_test.py.

#include <cstdio>
#include <string>
#include <thread>

#include "cluster/cluster.h"
#include "quern/quern.h"

namespace {

struct Arguments {
  std::string way;
  std::size_t rank;
  std::string input;
};

void make_context_on_a_thread() {
  std::exception_ptr failure;
  std::thread([&] {
    try {
      const quern::Context second;
    } catch (...) {
      failure = std::current_exception();
    }
  }).join();
  if (failure) {
    std::rethrow_exception(failure);
  }
}

void job(quern::Context& context, const Arguments& arguments) {
  const auto goes = [&](std::string_view way) {
    return context.rank() == arguments.rank && arguments.way.ends_with(way);
  };
  const quern::Dataset sums = quern::read(context, {arguments.input}).select("sum(n) as total");
  if (arguments.way == "thread") {
    make_context_on_a_thread();
  }
  if (goes("return")) {
    return;
  }
  if (goes("throw")) {
    throw quern::Error("this rank gives up");
  }
  if (goes("collect")) {
    quern::collect(sums);
    return;
  }
  try {
    quern::write(sums, "-");
  } catch (const quern::Error&) {
    if (arguments.way != "ignore and return") {
      throw;
    }
    return;
  }
  if (goes("more")) {
    quern::collect(sums);
  }
}

// Calls whose messages MPI would take for each other's.
void calls(const Arguments& arguments) {
  quern::detail::Cluster cluster = quern::detail::Cluster::from_launcher();
  const bool is_astray = cluster.rank() == arguments.rank;
  cluster.expect_agreement(is_astray && arguments.way == "cluster digest" ? 1 : 2, "plans");
  std::printf("%d\n", static_cast<int>(is_astray ? cluster.min(5) : cluster.sum(5)));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    return 2;
  }
  const Arguments arguments{argv[1], std::stoul(argv[2]), argv[3]};
  try {
    if (arguments.way.starts_with("cluster")) {
      calls(arguments);
    } else if (arguments.way.starts_with("own context")) {
      quern::Context context;
      job(context, arguments);
    } else {
      return quern::run([&](quern::Context& context) { job(context, arguments); });
    }
  } catch (const quern::Error& error) {
    std::fprintf(stderr, "caught: %s\n", error.what());
    return 1;
  }
}
