#include "formats/parquet/read/group_rows.h"

#include <algorithm>

#include "formats/parquet/read/notes.h"

namespace quern::detail::parquet {

/// A batch of rows that moves through a part of the group. A column is decoded once it is asked
/// for.
class OpenGroup::Window final : public TextRows {
 public:
  Window(OpenGroup& owner, bool is_shared, LazyScan* scan)
      : owner_(owner),
        input_(owner.input_),
        path_(input_.files()[owner.group_.file].path),
        is_shared_(is_shared),
        scan_(scan),
        lanes_(input_.width()) {}

  /// About what a row takes once it is decoded.
  std::uint64_t row_bytes(std::uint64_t first) {
    constexpr std::uint64_t most_bytes = 1 << 30;
    begin_ = first;
    std::uint64_t bytes = 1;
    for (std::size_t column = 0; column < lanes_.size(); ++column) {
      if (const FileColumn* own = owner_.used_[column] ? owner_.file_->matches[column] : nullptr) {
        const ColumnMetadata& chunk =
            owner_.file_->metadata.groups[owner_.group_.number].columns[own->leaf].metadata;
        bytes += sizeof(std::uint64_t) +
                 std::min(static_cast<std::uint64_t>(chunk.plain_bytes) / owner_.group_.rows,
                          most_bytes);
        bytes += own->type.width == 0
                     ? naming_file([&] { return cursor_of(column).longest_text(); })
                     : 0;
      }
    }
    return bytes;
  }

  void move_to(std::uint64_t begin, std::size_t size) {
    begin_ = begin;
    size_ = size;
  }

  /// Returns how many stored bytes it has read.
  std::uint64_t finish() {
    std::uint64_t bytes = 0;
    for (std::size_t column = 0; column < lanes_.size(); ++column) {
      if (std::optional<ColumnCursor>& cursor = lanes_[column].cursor) {
        bytes += cursor->take_bytes_read();
        if (Shelf& shelf = owner_.shelves_[column]; is_shared_) {
          const std::scoped_lock lock(shelf.mutex);
          owner_.shelve(shelf, std::move(*cursor));
        }
      }
    }
    return bytes;
  }

  std::size_t size() const override { return size_; }
  std::uint64_t position(std::size_t row) const override {
    return owner_.group_.start + begin_ + row;
  }
  std::string_view text(std::size_t /*row*/) const override { return {}; }

  ColumnPtr convert(std::size_t column, RowSpan rows, Faults& faults) const override {
    const std::optional<std::size_t> source = input_.source_of(column);
    if (!source) {
      return file_column(column - input_.width(), path_, rows.size());
    }
    const FileColumn* own = owner_.file_->matches[*source];
    if (own == nullptr) {
      return share(null_column(input_.type_of(column), rows.size()));
    }
    if (Faults of_instants; column != *source) {
      const ColumnPtr instants = stretch_of(*source).convert(rows, of_instants);
      return naming_file([&] { return share(offsets_in(own->note, *instants)); });
    }
    ColumnPtr values = stretch_of(column).convert(rows, faults);
    if (!faults.empty()) {
      Column mended = *values;
      input_.relax(own->type.name, mended, faults, *scan_);
      values = share(std::move(mended));
    }
    return values;
  }

  const Dictionary* codes(std::size_t column, RowSpan& codes) const override {
    if (column >= lanes_.size() || owner_.file_->matches[column] == nullptr) {
      return nullptr;
    }
    const PageStretch& stretch = stretch_of(column);
    const PageDictionary* dictionary = stretch.dictionary.get();
    codes = stretch.codes;
    const bool is_short =
        dictionary != nullptr && dictionary->values().size() <= owner_.group_.rows / 4;
    return is_short && dictionary->faults.empty() ? dictionary : nullptr;
  }

 private:
  struct Lane {
    std::optional<ColumnCursor> cursor;
    PageStretch stretch;
  };

  template <class Work>
  std::invoke_result_t<Work> naming_file(Work work) const {
    try {
      return work();
    } catch (const Error& error) {
      expect_as_listed(input_.files()[owner_.group_.file]);  // A change explains any failure.
      throw error.at(printable(path_));
    }
  }

  static Scratch& scratch() {
    thread_local Scratch own;
    return own;
  }

  ColumnCursor& cursor_of(std::size_t column) const {
    std::optional<ColumnCursor>& cursor = lanes_[column].cursor;
    return cursor ? *cursor
                  : cursor.emplace(owner_.cursor_at(column, begin_, is_shared_, scratch()));
  }

  const PageStretch& stretch_of(std::size_t column) const {
    PageStretch& stretch = lanes_[column].stretch;
    naming_file([&] {
      if (ColumnCursor& cursor = cursor_of(column); cursor.row() <= begin_) {
        cursor.seek(begin_, scratch());
        cursor.read(size_, stretch, scratch());
      }
    });
    return stretch;
  }

  OpenGroup& owner_;
  const ParquetInput& input_;
  const std::string& path_;
  bool is_shared_;
  LazyScan* scan_;
  mutable std::vector<Lane> lanes_;
  std::uint64_t begin_ = 0;
  std::size_t size_ = 0;
};

OpenGroup::OpenGroup(const ParquetInput& input, const ParquetInput::Group& group,
                     const std::vector<bool>& used, std::size_t threads)
    : input_(input),
      group_(group),
      file_(input.open(group.file)),
      used_(used),
      threads_(threads),
      shelves_(input.width()) {}

std::uint64_t OpenGroup::row_bytes() { return Window(*this, false, nullptr).row_bytes(0); }

std::uint64_t OpenGroup::read(std::uint64_t begin, std::uint64_t end, LazyScan& scan) {
  constexpr std::uint64_t batch_bytes = 4 << 20;
  Window window(*this, end - begin != group_.rows, &scan);
  const std::size_t step =
      std::clamp<std::uint64_t>(batch_bytes / window.row_bytes(begin), 1, batch_rows);
  for (; begin < end && scan.wanted_rows() != 0; begin += step) {
    window.move_to(begin, std::min<std::uint64_t>(step, end - begin));
    scan.emit_lazily(window);
  }
  return window.finish();
}

ColumnCursor OpenGroup::cursor_at(std::size_t column, std::uint64_t row, bool is_shared,
                                  Scratch& scratch) {
  const FileColumn& own = *file_->matches[column];
  Shelf& shelf = shelves_[column];
  const std::scoped_lock lock(shelf.mutex);
  const auto after = shelf.cursors.upper_bound(row);
  ColumnCursor cursor =
      after != shelf.cursors.begin()
          ? std::prev(after)->second
          : ColumnCursor(*file_->bytes, file_->pages_end,
                         file_->metadata.groups[group_.number].columns[own.leaf].metadata,
                         own.type);
  cursor.seek(row, scratch);
  if (is_shared) {
    shelve(shelf, cursor);
  }
  return cursor;
}

void OpenGroup::shelve(Shelf& shelf, ColumnCursor cursor) const {
  cursor.take_bytes_read();
  const std::uint64_t row = cursor.row();
  shelf.cursors.emplace(row, std::move(cursor));
  if (shelf.cursors.size() > threads_ + 1) {
    shelf.cursors.erase(shelf.cursors.begin());
  }
}

}  // namespace quern::detail::parquet
