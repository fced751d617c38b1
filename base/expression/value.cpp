// Makes and reads the values of expressions.
#include "base/expression/value.hpp"

#include "base/expression/big_integer.hpp"

namespace tune::expression {
namespace {

struct ListObject {
  std::vector<Value> items;
  std::int64_t weight = 1;
};

}  // namespace

std::string_view describe(Error error) {
  switch (error) {
    case Error::division_by_zero:
      return "this divides by zero";
    case Error::outside_domain:
      return "this is not defined for these numbers";
    case Error::too_large:
      return "this gives too large a number";
    case Error::too_many_steps:
      return "this takes more than 2,000,000 steps";
    case Error::not_a_number:
      return "this needs numbers; text and lists can only be compared by == or !=";
    case Error::not_whole:
      return "this needs whole numbers";
    case Error::not_a_list:
      return "this needs a list or a range";
    case Error::empty_list:
      return "this needs a list that is not empty";
    case Error::index_out_of_range:
      return "the index is out of range";
    case Error::zero_step:
      return "the step of a range cannot be 0";
  }
  return {};
}

Value Value::integer(std::int64_t number) {
  const auto rounded = static_cast<double>(number);
  if (std::abs(rounded) < exact_limit) return {Kind::integer, rounded};
  return make_big_integer(number);
}

Value Value::big_integer(std::shared_ptr<const BigInteger> number) {
  return {Kind::big_integer, std::move(number)};
}

Value Value::text(std::string text) {
  return {Kind::text, std::make_shared<const std::string>(std::move(text))};
}

Value Value::list(std::vector<Value> items) {
  const auto list = std::make_shared<ListObject>();
  for (const Value& item : items) list->weight += item.weight();
  list->items = std::move(items);
  return {Kind::list, list};
}

Value Value::error(Error error, std::uint32_t position) {
  Value value(Kind::error, nullptr);
  value.error_ = error;
  value.error_position_ = position;
  return value;
}

std::int64_t Value::weight() const {
  return kind_ == Kind::list ? static_cast<const ListObject*>(object_.get())->weight : 1;
}

const BigInteger& Value::big_integer() const {
  return *static_cast<const BigInteger*>(object_.get());
}

const std::vector<Value>& Value::items() const {
  return static_cast<const ListObject*>(object_.get())->items;
}

bool Value::is_true_object() const {
  if (kind_ == Kind::text) return !text().empty();
  if (kind_ == Kind::list) return !items().empty();
  return kind_ != Kind::error;
}

}  // namespace tune::expression
