#include "formats/records/item_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "columns/names.h"
#include "expr/cast.h"
#include "expr/loops.h"
#include "formats/records/item_reading.h"
#include "kernels/format_value.h"

namespace quern::detail {
namespace {

using Kind = FormatItem::Kind;

void add_faults(ItemValues::Values& values, const Faults& faults) {
  for (const Fault& fault : faults) {
    values.faults.emplace(fault.row, fault);
  }
}

ColumnPtr one_row(const Column& column, std::size_t row) { return share(repeat(column, row, 1)); }

ColumnPtr as_working_type(const FormatItem& item, Column result) {
  return share(result.type() == item.working_type()
                   ? std::move(result)
                   : map_values<std::int64_t>(Type::Float64, result, [](std::int64_t value) {
                       return static_cast<double>(value);
                     }));
}

// Each row gets the value of the one before; the first of all, its own.
ColumnPtr shifted(const Column& values, ColumnPtr& last) {
  Column out = last ? *last : repeat(values, 0, 1);
  out.append(values, 0, values.size() - 1);
  last = one_row(values, values.size() - 1);
  return share(std::move(out));
}

// The usual S item adds the same whole number in each row. 0 for any other.
double stride_of(const FormatItem& item, const CompiledItem& compiled) {
  const std::string_view name = item.calls[0].converter->name;
  if (item.calls.size() != 1 || item.type->type != Type::Int64 ||
      (name != "ADD" && name != "SUBTRACT") || !compiled.steps[0].operands[0].literal) {
    return 0;
  }
  const double amount = compiled.steps[0].operands[0].literal->floats()[0];
  return amount != std::trunc(amount) ? 0 : amount * (name == "ADD" ? 1 : -1);
}

}  // namespace

ItemValues::ItemValues(const ItemProgram& program, const RecordBytes& bytes)
    : program_(program),
      in_(bytes),
      fields_(program.file, bytes.bytes, bytes.input.options()),
      read_(program.file.items.size()),
      results_(read_.size()) {}

void ItemValues::carry(Carried& carried) {
  carried.resize(program_.slots);
  carried_ = &carried;
  for (std::size_t item = 0; fields_.rows() != 0 && item < results_.size(); ++item) {
    if (program_.compiled[item].carries) {
      result(item);
    }
  }
  carried_ = nullptr;
}

std::string_view ItemValues::text_of(std::size_t item, std::size_t row) const {
  switch (program_.file.items[item].kind) {
    case Kind::Data: return fields_.of(item)[row];
    case Kind::Header: return in_.head.values[item];
    default: return program_.file.items[item].quoted;
  }
}

ItemValues::Values& ItemValues::as_read(std::size_t item) {
  const FormatItem& described = program_.file.items[item];
  const ReadOptions& options = in_.input.options();
  Values& out = read_[item];
  if (!out.column && described.kind != Kind::Data) {
    const Column value =
        read_one(described, text_of(item, 0),
                 described.kind == Kind::Header ? options.nulls : std::vector<std::string>());
    out.column = share(repeat(value, 0, fields_.rows()));
  } else if (Faults faults; !out.column) {
    out.column = share(read_fields(described, fields_.of(item), options.nulls, faults));
    if (!options.relaxed) {
      add_faults(out, faults);
    } else if (!faults.empty()) {
      replaced_[item] = faults.size();
    }
  }
  return out;
}

const ItemValues::Values& ItemValues::result(std::size_t item) {
  Values& out = results_[item];
  if (!out.column) {
    out.faults = as_read(item).faults;
    const std::vector<ColumnPtr> operands = operands_of(item, out);
    Faults faults;
    out.column =
        share(program_.compiled[item].slot ? convert_in_turn(item, operands, faults)
                                           : convert(item, read_[item].column, operands, faults));
    add_faults(out, faults);
  }
  return out;
}

// Of all steps, one after the other. A null pointer stands for a literal or the item itself.
std::vector<ColumnPtr> ItemValues::operands_of(std::size_t item, Values& out) {
  std::vector<ColumnPtr> operands;
  for (const ItemStep& step : program_.compiled[item].steps) {
    for (const ItemStep::Operand& operand : step.operands) {
      if (operand.literal || operand.item == item) {
        operands.emplace_back();
      } else {
        const Values& other = result(operand.item);
        operands.push_back(other.column);
        out.faults.insert(other.faults.begin(), other.faults.end());
      }
    }
  }
  return operands;
}

Column ItemValues::convert(std::size_t item, const ColumnPtr& read,
                           std::span<const ColumnPtr> operands, Faults& faults) {
  const FormatItem& described = program_.file.items[item];
  ColumnPtr value = read;
  auto given = operands.begin();
  for (const ItemStep& step : program_.compiled[item].steps) {
    Batch in(read->size(), {value});
    for (const ItemStep::Operand& operand : step.operands) {
      const ColumnPtr& other = *given++;
      in.add(operand.literal ? share(repeat(*operand.literal, 0, in.rows()))
                             : (other ? other : read));
    }
    const std::size_t known = faults.size();
    value = evaluate(*step.formula, in, faults);
    for (std::size_t i = known; i < faults.size(); ++i) {
      faults[i].cause.insert(0, described.label() + ": ");
    }
    value = step.slot ? shifted(*value, (*carried_)[*step.slot]) : value;
  }
  return as_item_type(described, *value, faults);
}

// A row with no result leaves the carried value as it was.
Column ItemValues::convert_in_turn(std::size_t item, const std::vector<ColumnPtr>& operands,
                                   Faults& faults) {
  constexpr std::size_t longest_text = 65'536;
  const FormatItem& described = program_.file.items[item];
  ColumnPtr& state = (*carried_)[*program_.compiled[item].slot];
  state = state ? state : one_row(*read_[item].column, 0);
  if (std::optional<Column> counted = count_up(item, state)) {
    return std::move(*counted);
  }
  Column starts(state->type());
  Column out(described.type->type);
  std::vector<ColumnPtr> own(operands.size());
  for (std::uint32_t row = 0; row < fields_.rows(); ++row) {
    std::ranges::transform(operands, own.begin(), [row](const ColumnPtr& column) {
      return column ? one_row(*column, row) : nullptr;
    });
    starts.append(*state, 0, 1);
    Faults its;
    Column value = convert(item, state, own, its);
    if (value.type() == Type::Text && value.text(0).size() > longest_text) {
      value = null_column(Type::Text, 1);
      add_fault(its, 0, described.label() + ": the text has grown past the limit of 65,536 bytes");
    }
    out.append(value, 0, 1);
    if (!its.empty()) {
      faults.push_back(its[0]);
      faults.back().row = row;
    } else if (!value.is_null(0)) {
      state = as_working_type(described, std::move(value));
    }
  }
  read_[item].column = share(std::move(starts));
  return out;
}

// A counter's rows all at once. Nothing if the item is none, or if it leaves its range.
std::optional<Column> ItemValues::count_up(std::size_t item, ColumnPtr& state) {
  const FormatItem& described = program_.file.items[item];
  const double stride = stride_of(described, program_.compiled[item]);
  if (stride == 0 || state->is_null(0) || state->floats()[0] != std::trunc(state->floats()[0])) {
    return std::nullopt;
  }
  const auto from = [&](double first) {
    return tabulate(Type::Float64, fields_.rows(),
                    [=](std::size_t row) { return first + stride * static_cast<double>(row); });
  };
  Faults faults;
  const Column reals = from(state->floats()[0] + stride);
  Column out = as_item_type(described, reals, faults);
  if (!faults.empty()) {
    return std::nullopt;
  }
  read_[item].column = share(from(state->floats()[0]));
  state = one_row(reals, reals.size() - 1);
  return out;
}

const ItemValues::Values& ItemValues::assertions() {
  if (!assertions_.column) {
    assertions_.column = share(tabulate(Type::Bool, fields_.rows(), [](std::size_t) { return 1; }));
    for (std::size_t item = 0; item < read_.size(); ++item) {
      if (!program_.compiled[item].conditions.empty()) {
        check(item, assertions_);
      }
    }
  }
  return assertions_;
}

void ItemValues::check(std::size_t item, Values& out) {
  const FormatItem& described = program_.file.items[item];
  const Values& read = as_read(item);
  out.faults.insert(read.faults.begin(), read.faults.end());
  for (std::size_t i = 0; i < described.assertions.size(); ++i) {
    const Assertion& assertion = *described.assertions[i];
    Faults faults;
    const ColumnPtr holds = evaluate(*program_.compiled[item].conditions[i],
                                     Batch(fields_.rows(), {read.column}), faults);
    for (std::size_t row = 0; const std::int64_t outcome : holds->ints()) {
      if (outcome == 0 && !holds->is_null(row) &&
          (!assertion.is_about_nan || spells_nan(trim_spaces(text_of(item, row))))) {
        const std::string shown = described.kind == Kind::Stored ? value_text(*read.column, row)
                                                                 : std::string(text_of(item, row));
        add_fault(faults, row,
                  fmt::format("{}: {} fails ASRT_{}", described.label(), in_quotes(shown),
                              assertion.name));
      }
      ++row;
    }
    add_faults(out, faults);
  }
}

}  // namespace quern::detail
