// The helpers of exported tests. A test file gets a copy of each that it uses. Blank lines set them
// apart.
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
    friend std::ostream& operator<<(std::ostream& out, const Near& own) {
        return out << std::setprecision(15) << own.value;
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

// It stops even if the range does not.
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

// What a pointer or an optional must hold.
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
    for (const char own : name) {
        if (own != '-' && own != '_' && own != ' ') {
            letters += static_cast<char>(std::tolower(static_cast<unsigned char>(own)));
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

template <class T>
const void* address_of(const T& object) {
    if constexpr (std::is_polymorphic_v<T>) {
        return dynamic_cast<const void*>(std::addressof(object));
    } else {
        return std::addressof(object);
    }
}

// Does the call throw one of the exceptions, or else say that it has refused?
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
    explicit Finally(Statements own) : statements(own) {}
    Finally(const Finally&) = delete;
    Finally& operator=(const Finally&) = delete;
    ~Finally() { statements(); }
};
