// Reads and writes as much of JSON as the driver protocol needs (see docs/protocol.md).
//
// Requests are parsed into a tree, and answers are written straight as text. The parser relies on
// how pertinent writes its requests, and reports no errors.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace pertinent {

// A JSON value. A `word` is a number, `true`, `false` or `null`.
struct Json {
    enum class Kind : char { word, string, array, object };

    Kind kind = Kind::word;
    // The content of a string, or the spelling of a word.
    std::string text = "null";
    // The items of an array, or the values of an object.
    std::vector<Json> items;
    // The keys of an object, one for each of `items`.
    std::vector<std::string> keys;

    static Json parse(std::string_view text);

    // The item at a position, or `null` if there is none.
    [[nodiscard]] const Json& at(std::size_t position) const;
    // The value of a key, or `null` if there is none.
    [[nodiscard]] const Json& get(std::string_view key) const;

    [[nodiscard]] bool is(std::string_view word) const {
        return kind == Kind::word && text == word;
    }
};

// Whether bytes are UTF-8.
bool is_utf8(std::string_view bytes);

// A JSON string, with U+FFFD for each byte that is not UTF-8.
std::string in_quotes(std::string_view bytes);

// A JSON array of items that are JSON text already.
std::string array(const std::vector<std::string>& items);

// Thrown to end a call at once, with this line as its answer.
struct EarlyAnswer {
    std::string line;
};

// Ends the call, because its result does not have the shape that was asked for.
[[noreturn]] void unfit(std::string_view shown);

// Ends the call, because there is no way to make it or to tell what it returned.
[[noreturn]] void impossible(std::string_view why);

// An integer of any built-in type, signed or not.
struct WholeNumber {
    bool negative;
    unsigned long long magnitude;
};

// Each `to_` function reads a value of a request, and each `from_` function gives JSON text.
WholeNumber to_whole(const Json& wire);
std::string from_whole(WholeNumber number);
long double to_decimal(const Json& wire);
std::string from_decimal(long double number);
char32_t to_character(const Json& wire);

std::string to_utf8(char32_t character);

}  // namespace pertinent
