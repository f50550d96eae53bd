// A map-only job: the rows of one symbol, in the order of the input.
// `prices.where("symbol = 'IBM'")` does the same, and converts only the rows that pass.

#include <quern/quern.h>

int main(int argc, char** argv) {
  return quern::run([&](quern::Context& context) {
    if (argc != 3) {
      throw quern::Error::usage("usage: one_symbol PRICES SYMBOL");
    }
    const std::string_view wanted = argv[2];
    const auto keep_wanted = [wanted](const quern::Batch& in, quern::BatchBuilder& out) {
      const quern::Column& symbols = in["symbol"];
      for (std::size_t row = 0; row < in.rows(); ++row) {
        if (symbols.text(row) == wanted) {
          out.add_row(in, row);
        }
      }
    };
    const quern::Dataset prices =
        quern::read(context, {argv[1]}).select("symbol, date, cast(close as float64) as close");
    quern::write(prices.map(prices.schema(), keep_wanted), "-");
  });
}
