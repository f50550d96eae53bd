#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/lenient_input.h"
#include "typing/convert.h"

namespace quern::detail {

/// The columns of an input whose values are text, and what is known of their types.
class TypedColumns {
 public:
  TypedColumns() = default;
  /// Of `files`, whose own columns are `names`.
  TypedColumns(const std::vector<std::string>& names, const ReadOptions& options,
               const std::vector<InputFile>& files);

  const std::vector<ColumnFormat>& formats() const { return formats_; }
  std::vector<ColumnFormat>& formats() { return formats_; }
  std::vector<ColumnSpec> specs() const { return specs_of(formats_, options_); }

  /// Gives all ranks the spellings that rank 0 has found. Collective.
  void share_spellings(Host& host, bool can_start_over);
  void retype(const Retyping& retyping);

  /// Those, then hidden ones: the file functions, and the `utc_offset` of each column of instants
  /// that are written with one.
  Schema schema() const;
  /// As in SourceTraits.
  std::vector<Type> narrower_types() const;
  /// What was guessed, if a person might have guessed otherwise. Each note follows a comma.
  std::string notes() const;

  /// Which of the formats a column of the schema is read from, unless it is a file function.
  std::optional<std::size_t> source_of(std::size_t column) const;
  /// A column of the schema, from the fields of that source; from a null pointer, nulls.
  Column convert(std::size_t column, const FieldTexts* texts, std::size_t rows,
                 bool may_sample_more, Faults& faults) const;

 private:
  std::vector<std::size_t> with_offsets() const;

  ReadOptions options_;
  std::vector<ColumnFormat> formats_;
};

}  // namespace quern::detail
