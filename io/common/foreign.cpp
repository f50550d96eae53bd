#include "common/foreign.h"

#include <algorithm>
#include <vector>

#include "columns/names.h"
#include "files/decode.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

using namespace std::string_view_literals;

struct ForeignKind {
  std::string_view name;
  std::string way_out;
  /// If a file begins with `magic` at `offset`, and where `needs_extension` also has one of them.
  std::vector<std::string_view> extensions;
  std::string_view magic;
  bool needs_extension = false;
  std::size_t offset = 0;
};

const std::vector<ForeignKind>& foreign_kinds() {
  const auto by_pandas = [](std::string_view reader) {
    return "convert it, as pandas." + std::string(reader) + "(FILE).to_parquet(...) does";
  };
  static const std::string as_csv = "save the sheet as CSV";
  static const std::string by_r = "save its table with arrow::write_parquet or write.csv in R";
  static const std::string by_name =
      "a name that ends in .gz, .zst, .bz2 or .xz has it decompressed";
  static const std::string as_zip = "unpack it, or pack it as .zip or .tar.gz";
  static const std::vector<ForeignKind> kinds = {
      {"an Excel workbook", as_csv, {".xlsx", ".xlsm", ".xlsb"}, "PK\x03\x04", true},
      {"an Excel workbook", as_csv, {".xls"}, "\xD0\xCF\x11\xE0"},
      {"an Excel workbook or another Office file", as_csv, {}, "[Content_Types].xml", false, 30},
      {"an OpenDocument spreadsheet", as_csv, {".ods"}, "PK\x03\x04", true},
      {"a NumPy array", "save it as Parquet or HDF5", {".npz"}, "PK\x03\x04", true},
      {"a NumPy array", "save it as Parquet or HDF5", {".npy"}, "\x93NUMPY"},
      {"a zip archive",
       "save it as a file of its own, whose name ends in .zip",
       {".zip"},
       "PK\x03\x04"},
      {"a tar archive",
       "save it as a file of its own, whose name ends in .tar or .tar.gz",
       {".tar", ".tgz"},
       "ustar\0"sv,
       false,
       257},
      {"a 7z archive", as_zip, {".7z"}, "7z\xBC\xAF"},
      {"a RAR archive", as_zip, {".rar"}, "Rar!\x1A"},
      {"compressed", by_name, {}, "\x1F\x8B"},
      {"compressed", by_name, {}, "\x28\xB5\x2F\xFD"},
      {"bzip2 data", by_name, {".bz2"}, "1AY&SY", false, 4},
      {"xz data",
       by_name,
       {".xz"},
       "\xFD"
       "7zXZ"},
      {"LZ4 data", "decompress it, or pipe it through lz4 -dc", {".lz4"}, "\x04\x22\x4D\x18"},
      {"Arrow IPC (Feather)",
       by_pandas("read_feather"),
       {".arrow", ".feather", ".ipc"},
       "ARROW1\0"sv},
      {"Arrow IPC (Feather)", by_pandas("read_feather"), {}, "FEA1\0"sv},
      {"an Arrow IPC stream",
       "convert it to Parquet, with pyarrow.ipc.open_stream",
       {".arrows"},
       "\xFF\xFF\xFF\xFF"},
      {"ORC", by_pandas("read_orc"), {".orc"}, "ORC"},
      {"Avro",
       "convert it, as polars.read_avro(FILE).write_parquet(...) does",
       {".avro"},
       "Obj\x01"},
      {"a Python pickle", by_pandas("read_pickle"), {".pkl", ".pickle"}, "\x80\x04\x95"},
      {"a Python pickle", by_pandas("read_pickle"), {}, "\x80\x05\x95"},
      {"a Stata file", by_pandas("read_stata"), {".dta"}, "<stata_dta>"},
      {"a SAS file", by_pandas("read_sas"), {".sas7bdat"}, "\xC2\xEA\x81\x60", false, 12},
      {"an SPSS file", by_pandas("read_spss"), {".sav"}, "$FL2"},
      {"an R data file", by_r, {".rds", ".rda", ".rdata"}, "", true},
      {"a DuckDB database",
       "export the table there, with copy TABLE to 'FILE.parquet'",
       {".duckdb"},
       "DUCK",
       false,
       8},
      {"a SQLite database",
       "read it as sqlite:FILE?table=NAME",
       {".sqlite", ".sqlite3"},
       "SQLite format 3\0"sv},
      {"HDF5", "save it as a plain file, whose name ends in .h5", {}, "\x89HDF\r\n"},
      {"Parquet",
       "save it as a plain file, or give it a name that ends in .parquet",
       {},
       "PAR1\x15"},
      {"a PDF document", "export its table as CSV", {".pdf"}, "%PDF-"},
  };
  return kinds;
}

// So that a header such as ORCL,MSFT is no ORC.
bool has_control_bytes(std::string_view bytes) {
  return std::ranges::any_of(bytes, [](char c) {
    return static_cast<unsigned char>(c) < ' ' && c != '\t' && c != '\n' && c != '\r';
  });
}

}  // namespace

std::optional<Fault> foreign_input(std::string_view path, std::string_view start) {
  for (const ForeignKind& kind : foreign_kinds()) {
    const auto ends_path = [name = uncompressed_name(path)](std::string_view extension) {
      return ends_with_ignoring_case(name, extension);
    };
    const bool is_named = std::ranges::any_of(kind.extensions, ends_path);
    if (start.substr(std::min(kind.offset, start.size())).starts_with(kind.magic) &&
        (is_named || !kind.needs_extension) &&
        (has_control_bytes(start) || (is_named && !kind.magic.empty()))) {
      return Fault{0, "the file is " + std::string(kind.name), kind.way_out};
    }
  }
  return std::nullopt;
}

std::string_view foreign_kind(std::string_view extension) {
  for (const ForeignKind& kind : foreign_kinds()) {
    if (std::ranges::count(kind.extensions, lower(extension)) != 0) {
      return kind.name;
    }
  }
  return {};
}

}  // namespace quern::detail
