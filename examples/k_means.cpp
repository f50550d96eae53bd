// Finds the centres of K clusters among points with the columns x and y. The centres are a small
// dataset that every map gets. usage: k_means POINTS K ROUNDS

#include <quern/quern.h>

#include <cmath>

namespace {

void assign(const quern::Batch& centres, const quern::Batch& in, quern::BatchBuilder& out) {
  for (std::size_t row = 0; row < in.rows(); ++row) {
    const double x = in[0].floats()[row];
    const double y = in[1].floats()[row];
    const auto distance = [&](std::size_t centre) {
      return std::hypot(x - centres[0].floats()[centre], y - centres[1].floats()[centre]);
    };
    std::size_t nearest = 0;
    for (std::size_t centre = 1; centre < centres.rows(); ++centre) {
      nearest = distance(centre) < distance(nearest) ? centre : nearest;
    }
    out.add({nearest, x, y});
  }
}

}  // namespace

int main(int argc, char** argv) {
  return quern::run([&](quern::Context& context) {
    using quern::Type;
    if (argc != 4) {
      throw quern::Error::usage("usage: k_means POINTS K ROUNDS");
    }
    const quern::Dataset given =
        quern::read(context, {argv[1]}, {.types = {{"x", Type::Float64}, {"y", Type::Float64}}});
    const quern::Dataset points =
        quern::materialize(given.select("x, y").where("x + y is not null")).rows;
    quern::Dataset centres = points.limit(std::stoul(argv[2]));
    for (int round = std::stoi(argv[3]); round > 0; --round) {
      centres = points
                    .map({{"centre", Type::Int64}, {"x", Type::Float64}, {"y", Type::Float64}},
                         std::bind_front(assign, quern::collect(centres)))
                    .group_by("centre")
                    .aggregate("mean(x) as x, mean(y) as y")
                    .select("x, y");
    }
    quern::write(centres, "-");
  });
}
