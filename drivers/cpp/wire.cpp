#include "wire.hpp"

#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>

namespace pertinent {
namespace {

const Json& null() {
    static const Json value;
    return value;
}

bool skip(std::string_view& input, char expected) {
    const bool found = !input.empty() && input.front() == expected;
    input.remove_prefix(found ? 1 : 0);
    return found;
}

std::string_view take(std::string_view& input, std::size_t count) {
    const std::string_view taken = input.substr(0, count);
    input.remove_prefix(taken.size());
    return taken;
}

// Requests have `\u` for control characters alone, and so no surrogates.
std::string escape(std::string_view& input) {
    const std::string_view letter = take(input, 1);
    if (letter == "u") {
        return encoded(
            static_cast<char32_t>(std::strtoul(std::string(take(input, 4)).c_str(), nullptr, 16)));
    }
    const std::size_t at = std::string_view("btnfr").find(letter);
    return std::string(at == std::string_view::npos ? letter
                                                    : std::string_view("\b\t\n\f\r").substr(at, 1));
}

std::string string(std::string_view& input) {
    std::string text;
    while (!input.empty() && !skip(input, '"')) {
        text += skip(input, '\\') ? escape(input)
                                  : std::string(take(input, input.find_first_of("\\\"")));
    }
    return text;
}

// Requests have no space between their tokens.
Json value(std::string_view& input) {
    if (skip(input, '"')) {
        return {Json::Kind::string, string(input), {}, {}};
    }
    const bool is_object = skip(input, '{');
    if (!is_object && !skip(input, '[')) {
        return {Json::Kind::word, std::string(take(input, input.find_first_of(",]}", 1))), {}, {}};
    }
    Json whole{is_object ? Json::Kind::object : Json::Kind::array, "", {}, {}};
    while (!input.empty() && !skip(input, is_object ? '}' : ']')) {
        if (is_object) {
            whole.keys.push_back(value(input).text);
            skip(input, ':');
        }
        whole.items.push_back(value(input));
        skip(input, ',');
    }
    return whole;
}

struct Decoded {
    char32_t character;
    // 0 if the bytes are not UTF-8.
    std::size_t length;
};

Decoded decode(std::string_view bytes) {
    const auto first = static_cast<unsigned char>(bytes.front());
    if (first < 0x80) {
        return {first, 1};
    }
    const std::size_t length = 2 + std::size_t{first >= 0xe0} + std::size_t{first >= 0xf0};
    char32_t character = first & (0x7fU >> length);
    for (const char byte : bytes.substr(1, length - 1)) {
        character = character << 6U | (static_cast<unsigned char>(byte) & 0x3fU);
    }
    const bool is_scalar = character < 0xd800 || (character > 0xdfff && character < 0x110000);
    return {character, is_scalar && encoded(character) == bytes.substr(0, length) ? length : 0};
}

}  // namespace

Json Json::parse(std::string_view text) { return value(text); }

const Json& Json::at(std::size_t position) const {
    return position < items.size() ? items[position] : null();
}

const Json& Json::get(std::string_view key) const {
    std::size_t position = 0;
    while (position < keys.size() && keys[position] != key) {
        ++position;
    }
    return position < keys.size() ? items[position] : null();
}

std::string encoded(char32_t character) {
    const unsigned following =
        unsigned{character >= 0x80} + unsigned{character >= 0x800} + unsigned{character >= 0x10000};
    const unsigned marker = following == 0 ? 0 : 0xff80U >> following;
    std::string bytes(1, static_cast<char>(marker | character >> (6 * following)));
    for (unsigned left = following; left-- > 0;) {
        bytes += static_cast<char>(0x80U | (character >> (6 * left) & 0x3fU));
    }
    return bytes;
}

bool is_text(std::string_view bytes) {
    while (!bytes.empty() && decode(bytes).length > 0) {
        bytes.remove_prefix(decode(bytes).length);
    }
    return bytes.empty();
}

std::string in_quotes(std::string_view bytes) {
    std::string text = "\"";
    while (!bytes.empty()) {
        const auto [character, length] = decode(bytes);
        const std::string_view own = take(bytes, length == 0 ? 1 : length);
        if (length == 0) {
            text += "\\ufffd";
        } else if (character < ' ' || character == '"' || character == '\\') {
            const std::string_view digits = "0123456789abcdef";
            text += {'\\', 'u', '0', '0', digits[character / 16], digits[character % 16]};
        } else {
            text += own;
        }
    }
    return text + '"';
}

std::string array(const std::vector<std::string>& items) {
    std::string text = "[";
    for (const std::string& item : items) {
        text += text.size() > 1 ? "," + item : item;
    }
    return text + ']';
}

void unfit(std::string_view shown) { throw Answer{"{\"unfit\":" + in_quotes(shown) + '}'}; }

void impossible(std::string_view why) { throw Answer{"{\"error\":" + in_quotes(why) + '}'}; }

Whole to_whole(const Json& wire) {
    std::string_view digits = wire.text;
    const bool negative = skip(digits, '-');
    errno = 0;
    const unsigned long long magnitude = std::strtoull(std::string(digits).c_str(), nullptr, 0);
    if (errno != 0) {
        impossible(wire.text + " has more than 64 bits; bound it under [values]");
    }
    return {negative, magnitude};
}

std::string from_whole(Whole number) {
    const std::string text = (number.negative ? "-" : "") + std::to_string(number.magnitude);
    return number.magnitude <= 1ULL << 53U ? text : in_quotes(text);
}

long double to_decimal(const Json& wire) {
    // With an exponent for its point, the number reads the same in any locale that the program has
    // set.
    std::string text = wire.text;
    const std::size_t point = text.find('.');
    if (point != std::string::npos) {
        text.erase(point, 1);
        text += "e-" + std::to_string(text.size() - point);
    }
    return std::strtold(text.c_str(), nullptr);
}

std::string from_decimal(long double number) {
    if (!std::isfinite(number)) {
        unfit(std::to_string(number));
    }
    constexpr int places = 18;
    std::string text(static_cast<std::size_t>(std::snprintf(nullptr, 0, "%.*Lf", places, number)),
                     ' ');
    static_cast<void>(std::snprintf(text.data(), text.size() + 1, "%.*Lf", places, number));
    text[text.size() - places - 1] = '.';
    return in_quotes(text);
}

char32_t to_character(const Json& wire) {
    return wire.text.empty() ? 0 : decode(wire.text).character;
}

}  // namespace pertinent
