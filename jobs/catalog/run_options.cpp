#include "catalog/run_options.h"

#include <algorithm>

#include "quern/launch.h"
#include "quern/schema_file.h"

namespace quern::catalog {

OptionGroup output_options(WriteOptions& options) {
  return {
      "Output",
      {
          {"output_format", "FORMAT",
           "csv, tsv, jsonl, parquet, lines, pretty, excel (a .csv for Excel), hdf5 or records. "
           "Default: by the file's name; pretty on a terminal; else csv",
           store(options.format)},
          {.name = "partition_by",
           .value_name = "A,B,...",
           .help = "Make the output a folder, with files in folders such as A=1/B=x",
           .set = append_list(options.partition_by),
           .repeats = true},
          {"file_per", "COLUMN",
           "Make the output a folder, with one file such as KO.csv for each value",
           store(options.file_per)},
          {"output_schema", "FILE", "The fields of binary records",
           [&](const std::string& text) { options.schema = read_schema_file(text); }},
          {"output_byte_order", "ORDER",
           "Of those, little or big. Default: as " + setting("byte_order"),
           [&](const std::string& text) { options.byte_order = text; }},
          {"mode", "MODE",
           "For a database: safe fails if the table has rows; or append, replace or upsert. "
           "For " +
               setting("partition_by") + ": safe or replace. Default: safe",
           [&](const std::string& text) { options.mode = parse_mode(text); }},
          {.name = "key",
           .value_name = "A,B,...",
           .help = "For a database: a new table's primary key, and what an upsert goes by",
           .set = append_list(options.key),
           .repeats = true},
      }};
}

OptionGroup running_options(Settings& settings) {
  return {
      "Running (none of these changes the result)",
      {
          {"threads", "N", "Threads on each rank. Default: OMP_NUM_THREADS, else its CPUs",
           [&](const std::string& text) { settings.threads = parse_count(text, 1); }},
          {"memory", "SIZE",
           "What a rank may hold before it spills, such as 512M. Default: a share of the "
           "machine's",
           [&](const std::string& text) { settings.memory = parse_size(text); }},
          {"scratch", "DIR", "Where to spill. Default: TMPDIR, else /tmp", store(settings.scratch)},
          {"split_size", "SIZE", "The bytes of input that a thread takes at a time",
           [&](const std::string& text) { settings.split_size = parse_size(text); }},
          {"no_mpi", "", "Run on this process alone, whatever started it. Also: QUERN_NO_MPI=1",
           [](const std::string&) { turn_off_mpi(); }},
      }};
}

OptionGroup checkpoint_options(CheckpointOptions& options) {
  return {"Resuming",
          {
              {"checkpoint", "DIR", "Save progress there, and go on from what is saved",
               store(options.folder)},
              {"checkpoint_every", "SECONDS",
               "The time between saves. Default: a 25th of the time so far, up to 600",
               [&](const std::string& text) {
                 constexpr std::uint64_t year = 365 * 86'400ULL;
                 options.every = std::chrono::seconds(std::min(parse_count(text, 0), year));
               }},
          }};
}

void check(const CheckpointOptions& options) {
  if (options.every && options.folder.empty()) {
    throw Error::usage(setting("checkpoint_every") + " needs " + setting("checkpoint", "DIR"));
  }
}

}  // namespace quern::catalog
