// The helpers of exported GoogleTest files. A test file gets a copy of each helper that it uses.
//
// The exporter cuts this file at each blank line that is followed by an unindented line, and fills
// in the tolerance.
#pragma once

#include <algorithm>
#include <cctype>
#include <cmath>
#include <iomanip>
#include <memory>
#include <optional>
#include <ostream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

// How far a decimal may be from the expected one: this much, or this fraction of it.
constexpr double kTolerance = 0.0;

// Equal to an expected decimal on its right that is within the tolerance.
struct Near {
    long double value;
    bool operator==(const Near& expected) const {
        return std::abs(value - expected.value) <=
               kTolerance * std::max(1.0L, std::abs(expected.value));
    }
    friend std::ostream& operator<<(std::ostream& out, const Near& number) {
        return out << std::setprecision(15) << number.value;
    }
};

// Equal to the same items in any order.
template <class T>
struct AnyOrder {
    using const_iterator = typename std::vector<T>::const_iterator;
    std::vector<T> items;
    [[nodiscard]] const_iterator begin() const { return items.begin(); }
    [[nodiscard]] const_iterator end() const { return items.end(); }
    bool operator==(const AnyOrder& expected) const {
        return std::is_permutation(begin(), end(), expected.begin(), expected.end());
    }
};

// Collects what `read` gives for each item of a range. It stops even if the range is endless.
template <class T, class Range, class Read>
std::vector<T> items_of(Range&& range, Read read) {
    std::vector<T> items;
    for (auto&& item : range) {
        items.push_back(read(item));
        if (items.size() > 100000) {
            break;
        }
    }
    return items;
}

// The value in a pointer or an optional, which must not be empty.
template <class T>
auto&& value_of(T&& holder) {
    if (!holder) {
        throw std::runtime_error("the result is empty");
    }
    return *holder;
}

// A name without its case and separators.
inline std::string folded(const std::string& name) {
    std::string letters;
    for (const char letter : name) {
        if (letter != '-' && letter != '_' && letter != ' ') {
            letters += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
        }
    }
    return letters;
}

// A number without zeros at the end of its fraction.
template <class T>
std::string digits_of(const T& number) {
    std::ostringstream out;
    out << std::fixed << std::setprecision(18) << number;
    std::string digits = out.str();
    while (digits.find('.') != std::string::npos &&
           (digits.back() == '0' || digits.back() == '.')) {
        digits.pop_back();
    }
    return digits;
}

// The address of the whole object, which is the same through each of its polymorphic bases.
template <class T>
const void* address_of(const T& object) {
    if constexpr (std::is_polymorphic_v<T>) {
        return dynamic_cast<const void*>(std::addressof(object));
    } else {
        return std::addressof(object);
    }
}

// Whether `refuses` throws one of the exceptions, or else returns true.
template <class Exception, class... Others, class Call>
bool throws_or(Call refuses) {
    try {
        if constexpr (sizeof...(Others) == 0) {
            return refuses();
        } else {
            return throws_or<Others...>(refuses);
        }
    } catch (const Exception&) {
        return true;
    }
}

// Runs statements when the test ends, however it does.
template <class Statements>
struct Finally {
    Statements statements;
    explicit Finally(Statements at_end) : statements(at_end) {}
    Finally(const Finally&) = delete;
    Finally& operator=(const Finally&) = delete;
    ~Finally() { statements(); }
};
