#include "exec/misread.h"

#include <algorithm>

#include "checkpoint/checkpoint.h"
#include "kernels/parse_value.h"

namespace quern::detail {
namespace {

std::optional<Field> misread_in(const std::exception_ptr& failure) {
  try {
    if (failure) {
      std::rethrow_exception(failure);
    }
  } catch (const RowError& error) {
    return error.fault.misread;
  } catch (const InputError& error) {
    return error.fault.misread;
  } catch (...) {
    return std::nullopt;  // The caller throws it.
  }
  return std::nullopt;
}

}  // namespace

std::optional<Retyping> retyping_for(const Field& misread, const Schema& schema,
                                     const SourceTraits& traits) {
  const auto field = std::ranges::find_if(
      schema, [&](const Field& own) { return own.name == misread.name && own.type == Type::Text; });
  const auto column = static_cast<std::size_t>(field - schema.begin());
  const std::vector<Type>& narrower = traits.narrower_types;
  if (column >= narrower.size() || narrower[column] == Type::Null || !traits.can_be_reread) {
    return std::nullopt;
  }
  const auto [likely, wanted] = std::pair(narrower[column], misread.type);
  return widest(likely, wanted) != Type::Text || (has_day(likely) && has_day(wanted))
             ? std::optional(Retyping{column, likely})
             : std::nullopt;
}

void start_over(Job& job, Source& source, const Retyping& retyping) {
  source.retype(retyping);
  if (job.checkpoint != nullptr) {
    job.checkpoint->start_over({job.number_of(source), retyping});
  }
  throw StartOver();
}

// The latest scan comes first, as it would have if the fault had reached it.
void start_over_if_misread(Job& job, const std::exception_ptr& failure) {
  Bytes own;
  if (const std::optional<Field> misread = misread_in(failure)) {
    put_text(own, misread->name);
    put(own, misread->type);
  }
  const Bytes told = job.cluster().greatest(std::move(own));
  if (told.empty()) {
    return;
  }
  WireReader in(told);
  const Field misread{std::string(in.get_text()), in.get<Type>()};
  for (auto scanned = job.scanned.rbegin(); scanned != job.scanned.rend(); ++scanned) {
    if (const std::optional<Retyping> retyping =
            retyping_for(misread, scanned->schema, scanned->traits)) {
      start_over(job, *scanned->source, *retyping);
    }
  }
}

}  // namespace quern::detail
