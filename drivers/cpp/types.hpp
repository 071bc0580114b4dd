// What can be told of a type of the program's.
#pragma once

#include <iterator>
#include <optional>
#include <type_traits>
#include <utility>

#include "wire.hpp"

namespace pertinent {

template <class T>
using Bare = std::remove_cv_t<std::remove_reference_t<T>>;

template <template <class> class Test, class T, class = void>
inline constexpr bool passes = false;
template <template <class> class Test, class T>
inline constexpr bool passes<Test, T, std::void_t<Test<T>>> = true;

template <class T>
using Pointee = decltype(*std::declval<T&>());
template <class T>
using SmartPointer = std::pair<typename T::element_type*, decltype(std::declval<T&>().get())>;
template <class T>
using Maybe = std::pair<decltype(std::declval<T&>().has_value()), Bare<Pointee<T>>*>;
template <class T>
using Future = std::void_t<decltype(std::declval<T&>().wait()), decltype(std::declval<T&>().get())>;
template <class T>
using Item = decltype(*std::begin(std::declval<T&>()));
template <class T>
using Growable = decltype(T().insert(T().end(), std::declval<typename T::value_type>()));
template <class T>
using TupleSize = decltype(std::tuple_size<T>::value);

template <class T>
inline constexpr bool is_pointer = std::is_pointer_v<Bare<T>> || passes<SmartPointer, Bare<T>>;
template <class T>
inline constexpr bool is_maybe = passes<Maybe, Bare<T>>;
template <class T>
inline constexpr bool is_nullable = is_pointer<T> || is_maybe<T>;
template <class T>
inline constexpr bool is_future = passes<Future, Bare<T>>;
template <class T>
inline constexpr bool is_string =
    std::is_convertible_v<T, std::string_view> && !std::is_null_pointer_v<Bare<T>>;
template <class T>
inline constexpr bool is_character = std::is_same_v<T, char> || std::is_same_v<T, wchar_t> ||
                                     std::is_same_v<T, char16_t> || std::is_same_v<T, char32_t>;

// GCC and Clang both end a function's name with its `T = type]`.
template <class T>
const char* signature() {
    return static_cast<const char*>(__PRETTY_FUNCTION__);
}

template <class T>
std::string type_name() {
    const std::string_view whole = signature<Bare<T>>();
    const std::size_t start = whole.find("T = ") + 4;
    return std::string(whole.substr(start, whole.size() - start - 1));
}

// The protocol's account of a type.
struct Native {
    std::string name;
    // More keys, each after a comma.
    std::string limits = {};
    std::vector<std::string> parts = {};
    std::vector<std::string> notes = {};

    [[nodiscard]] Native noting(const char* note, bool holds = true) const {
        Native noted = *this;
        noted.notes.insert(noted.notes.begin(), holds ? 1 : 0, in_quotes(note));
        return noted;
    }

    [[nodiscard]] std::string json() const {
        return "{\"name\":" + in_quotes(name) + limits + ",\"parts\":" + array(parts) +
               ",\"notes\":" + array(notes) + '}';
    }
};

}  // namespace pertinent
